"""What one request may ask of a server that a whole group shares."""

from pydantic import BaseModel, Field


class Limits(BaseModel, frozen=True):
    formula_characters: int = 300
    k: int = Field(default=100, description="Results of a search.")
    top: int = Field(default=500, description="Recommended candidates.")
    end_members: int = 4
    elements: int = Field(default=6, description="Of a system to recommend in.")
    upload_bytes: int = 20 * 2**20
    unpacked_bytes: int = Field(
        default=200 * 2**20, description="A workbook or gzip file, unpacked."
    )
    upload_rows: int = 100_000
    upload_cells: int = 2_000_000
    map_samples: int = 5_000
    waiting: int = Field(default=8, description="Requests in the queue of one worker.")
    seconds: float = Field(default=120, description="To send an upload, and again to work on it.")
    memory_bytes: int = Field(default=2 * 2**30, description="To work on an upload.")


LIMITS = Limits()
