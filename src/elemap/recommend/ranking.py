"""Reduces a space of any size to its best candidates, chunk by chunk, and resumes if stopped."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions
from elemap.chemistry.identity import composition_keys, distinct
from elemap.chemistry.stoichiometry import reduced
from elemap.database.refined import RefinedForms
from elemap.recommend import cache
from elemap.recommend.models.model import Model
from elemap.recommend.spaces import Chunk, Space
from elemap.runtime.errors import InputError
from elemap.runtime.executors import Workers
from elemap.runtime.progress import notes, progress

SECONDS_BETWEEN_SAVES = 5.0


@dataclass(frozen=True)
class Shortlist:
    """The best candidates so far, best first, out of `scored`; `skipped` more were known."""

    batch: Compositions
    scores: NDArray[np.float64]
    scored: int = 0
    skipped: int = 0

    @classmethod
    def empty(cls) -> Self:
        return cls(Compositions.from_arrays([], [], [0]), np.empty(0))

    def merged(self, other: "Shortlist", top: int | None) -> "Shortlist":
        """Return the `top` of both. Equal scores go by fewer atoms, then by a fixed hash."""
        batch = Compositions.concatenate([self.batch, other.batch])
        scores, keys = np.concatenate([self.scores, other.scores]), composition_keys(batch)
        order = np.lexsort((keys, batch.row_sums(batch.amounts), -scores))
        order = order[distinct(keys[order])[0][:top]]
        counts = self.scored + other.scored, self.skipped + other.skipped
        return Shortlist(batch[order], scores[order], *counts)

    def floor(self, top: int | None) -> float:
        """Return the least score that could still enter the list."""
        return float(self.scores[-1]) if len(self.scores) == top else 0.0


@dataclass(frozen=True)
class Search:
    """What every chunk needs: the model, the compounds to leave out, and how many to keep."""

    model: Model
    unwanted: RefinedForms
    top: int | None
    version: str = field(default_factory=cache.code_version)

    def of_batch(self, batch: Compositions, floor: float = 0.0) -> Shortlist:
        fresh = batch[self.unwanted.locate(batch) < 0]
        scores = self.model.score(fresh)
        if self.top is not None and len(scores) > self.top:
            floor = max(floor, np.partition(scores, -self.top)[-self.top])
        kept = scores >= floor
        found = Shortlist(reduced(fresh[kept]), scores[kept], len(fresh), len(batch) - len(fresh))
        return Shortlist.empty().merged(found, self.top)

    def of_chunk(self, space: Space, chunk: Chunk, floor: float) -> Shortlist:
        if self.version != cache.code_version():
            raise InputError(
                "a worker has another version of elemap. Install this one on them all."
            )
        best = Shortlist.empty()
        for batch in space.candidates(chunk):
            best = best.merged(self.of_batch(batch, max(floor, best.floor(self.top))), self.top)
        return best


def rank_space(search: Search, space: Space, workers: Workers, checkpoint: Path) -> Shortlist:
    """Return the best of `space`. The result is the same on any workers, resumed or not."""
    total = space.chunk_count()
    done, best = state = _resume(checkpoint)
    if done:
        notes.info(f"Resuming an interrupted run at chunk {done + 1:,} of {total:,}.")
    shared = workers.share(search)
    # Each task starts from the best floor known by then, which saves work and changes nothing.
    tasks = (
        (shared, space, chunk, best.floor(search.top))
        for chunk in islice(space.chunks(), done, None)
    )
    saved = time.monotonic()
    try:
        for found in progress(
            workers.map(Search.of_chunk, tasks), "Scoring", total - done, "chunk"
        ):
            done, best = state = done + 1, best.merged(found, search.top)
            if time.monotonic() - saved > SECONDS_BETWEEN_SAVES:
                _save(checkpoint, *state)
                saved = time.monotonic()
    except BaseException:
        if done and _save(checkpoint, *state):
            notes.warning(f"Stopped after {done:,} of {total:,} chunks. Run it again to resume.")
        raise
    with suppress(OSError):
        checkpoint.unlink()
    return best


def _save(path: Path, done: int, best: Shortlist) -> bool:
    arrays: cache.Arrays = {n: getattr(best.batch, n) for n in ("elements", "amounts", "offsets")}
    counts = np.array([done, best.scored, best.skipped])
    return cache.store(path, arrays | {"scores": best.scores, "counts": counts})


def _resume(path: Path) -> tuple[int, Shortlist]:
    if (saved := cache.load(path)) is None:
        return 0, Shortlist.empty()
    done, scored, skipped = saved["counts"].tolist()
    batch = Compositions.from_arrays(saved["elements"], saved["amounts"], saved["offsets"])
    return done, Shortlist(batch, saved["scores"], scored, skipped)
