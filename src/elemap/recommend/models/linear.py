"""Ridge logistic regression whose result does not depend on the number of cores."""

import numpy as np
from numpy.typing import NDArray

from elemap.runtime.threads import map_spans

Doubles = NDArray[np.float64]


def logistic(log_odds: NDArray[np.floating]) -> Doubles:
    return np.asarray(1 / (1 + np.exp(-log_odds.astype(float).clip(min=-700))))


def fit_logistic(
    columns: NDArray[np.float32],
    labels: NDArray[np.bool_],
    offsets: Doubles | None = None,
    ridge: float = 1.0,
) -> Doubles:
    """Return a weight for each row of `columns` (one feature each), and then the intercept.

    `offsets` are added to the log odds while fitting. `ridge` acts on standardised features.
    """
    mean = columns.mean(axis=1, dtype=float)
    spread = np.array([row.std(dtype=float) or 1.0 for row in columns])
    shift = np.zeros(len(labels)) if offsets is None else offsets
    centre, scale = mean[:, None].astype(np.float32), spread[:, None].astype(np.float32)

    def terms(start: int, stop: int) -> tuple[float, Doubles, Doubles]:
        part = np.ones((len(columns) + 1, stop - start), np.float32)
        np.subtract(columns[:, start:stop], centre, out=part[:-1])
        part[:-1] /= scale
        odds = weights.astype(np.float32) @ part + shift[start:stop]
        chance, truth = logistic(odds), labels[start:stop]
        loss = np.logaddexp(0, np.where(truth, -odds, odds)).sum()
        gradient = part @ (chance - truth).astype(np.float32)
        part *= np.sqrt(chance * (1 - chance) + 1e-9).astype(np.float32)
        return loss, gradient.astype(float), (part @ part.T).astype(float)

    weights, step, least = np.zeros(len(columns) + 1), np.zeros(len(columns) + 1), np.inf
    weights[-1] = np.log(labels.mean()) - np.median(shift)
    # Fixed pieces give every sum one order, provided that BLAS has one thread.
    for _ in range(60):
        pieces = map_spans(terms, len(labels), 8192)
        loss, gradient, curvature = (sum(piece[n] for piece in pieces) for n in range(3))
        loss += ridge * (weights[:-1] @ weights[:-1]) / 2
        if abs(least - loss) < 1e-4 * loss:
            break
        if loss > least:  # Newton's step overshot.
            step /= 2
            weights += step
            continue
        least = float(loss)
        gradient += ridge * np.append(weights[:-1], 0)
        step = np.linalg.solve(curvature + ridge * np.eye(len(weights)), gradient)
        weights -= step
    slopes = weights[:-1] / spread
    return np.append(slopes, weights[-1] - (slopes * mean).sum())
