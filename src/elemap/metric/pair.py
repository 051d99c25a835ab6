"""The distance of one pair, and the transport plan that explains it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from elemap.chemistry.coercion import as_composition
from elemap.chemistry.composition import Composition
from elemap.chemistry.formula.quick import read_plain
from elemap.metric.base import Move
from elemap.metric.catalog import DEFAULT_METRIC, MetricLike, as_metric
from elemap.runtime.notebook import Shown

if TYPE_CHECKING:
    import pandas as pd

# Where two sides run out together, rounding can leave a move this small.
ROUNDING = 1e-15


@dataclass(frozen=True, repr=False)
class TransportPlan(Shown):
    """The cheapest way to turn `source` into `target`. Amounts times costs sum to `distance`."""

    source: Composition
    target: Composition
    metric: str
    distance: float
    moves: tuple[Move, ...]

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each move, with its `contribution` to the distance."""
        import pandas as pd

        frame = pd.DataFrame(self.moves)
        return frame.assign(contribution=frame["amount"] * frame["cost"])

    def _headline(self) -> str:
        route = f"from {self.source} to {self.target}"
        return f"TransportPlan {route}: distance {self.distance:.4g} by {self.metric}"

    _main_table = to_frame


def distance(a: Any, b: Any, metric: MetricLike = DEFAULT_METRIC) -> float:
    """Return the element mover's distance between two formulas or compositions.

    On the default scale it is the mean number of modified Pettifor steps that an atom moves.

    >>> import elemap as em
    >>> em.distance("LiF", "BeO")
    35.0
    """
    # Making a `Composition` of a plain formula would take a quarter of the time.
    source = (type(a) is str and read_plain(a)) or as_composition(a)
    target = (type(b) is str and read_plain(b)) or as_composition(b)
    return as_metric(metric).distance(source, target)


def explain(a: Any, b: Any, metric: MetricLike = DEFAULT_METRIC) -> TransportPlan:
    """Return which element goes to which, how much of it, and at what cost.

    >>> import elemap as em
    >>> em.explain("LiF", "BeO").moves[0]
    Move(source='Li', target='Be', amount=0.5, cost=65.0)
    """
    source, target, chosen = as_composition(a), as_composition(b), as_metric(metric)
    moves = [Move(*move) for move in chosen.moves(source, target)]
    kept = tuple(move for move in moves if move.amount > ROUNDING)
    return TransportPlan(source, target, chosen.name, chosen.distance(source, target), kept)
