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
        import pandas as pd

        frame, headline = self._main_table(), f"<p><strong>{escape(self._headline())}</strong></p>"
        if frame.empty:
            return headline
        with pd.option_context("display.max_colwidth", 200):
            return headline + frame.to_html(
                max_rows=20, max_cols=20, na_rep="", float_format="{:.6g}".format, notebook=True
            )
