"""How a result object shows itself at a prompt and in a notebook."""

from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


class Shown:
    """Shows a line that sums the result up and, in a notebook, its main table below that.

    A dataclass that inherits this needs `repr=False`.
    """

    def _headline(self) -> str:
        raise NotImplementedError

    def _main_table(self) -> "pd.DataFrame":
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<{self._headline()}>"

    def _repr_html_(self) -> str:
        table = self._main_table().to_html(max_rows=20, max_cols=20, na_rep="", notebook=True)
        return f"<p><strong>{escape(self._headline())}</strong></p>{table}"
