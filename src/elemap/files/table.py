"""A user's table, with what messages need to point into its file."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from elemap.runtime.notebook import Shown


@dataclass(frozen=True, eq=False, repr=False)
class Table(Shown):
    """The cells of a file, unchanged and in order. Column names may repeat or be blank."""

    frame: pd.DataFrame
    name: str
    # For each row of `frame`, its line, row or record (the `unit`) in the file, from 1.
    numbers: NDArray[np.int64]
    unit: str = "row"
    # False where the file has no header, so that the names are `column 1`, `column 2`, ...
    has_header: bool = True
    # The text above the header.
    title: str = ""
    # Rows with more cells than the header, which an unquoted separator may have shifted.
    overfull: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    # The workbook's other visible sheets.
    other_sheets: tuple[str, ...] = ()
    # What stands between the cells of a text file.
    separator: str = ""

    @classmethod
    def of(
        cls, frame: pd.DataFrame, name: str, unit: str = "row", has_header: bool = True
    ) -> "Table":
        """Wrap a frame whose rows count from 1."""
        return cls(frame, name, np.arange(1, len(frame) + 1), unit, has_header)

    def where(self, row: int) -> str:
        """Name the place of `frame.iloc[row]`, as in `samples.xlsx, row 14`."""
        return f"{self.name}, {self.unit} {self.numbers[row]}"

    def _headline(self) -> str:
        return f"{self.name}: {len(self.frame):,} rows of {self.frame.shape[1]:,} columns"

    def _main_table(self) -> pd.DataFrame:
        return self.frame
