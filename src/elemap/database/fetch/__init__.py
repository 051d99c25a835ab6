"""Downloads lists of compounds from OPTIMADE providers and the Materials Project."""

from elemap.database.fetch.download import PROVIDERS, clear_fetch, fetch_entries
from elemap.database.fetch.web import FetchError

__all__ = ["PROVIDERS", "FetchError", "clear_fetch", "fetch_entries"]
