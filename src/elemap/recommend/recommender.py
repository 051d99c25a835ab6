"""Trains on a database of known compounds, and answers which others are worth trying."""

import hashlib
from collections.abc import Iterable
from importlib.util import find_spec
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from elemap.chemistry.charges import customary
from elemap.chemistry.compositions import Compositions, CompositionsLike, as_batch
from elemap.chemistry.end_members import EndMembers
from elemap.chemistry.identity import composition_keys
from elemap.chemistry.ions import IonsLike, as_ions
from elemap.chemistry.properties import check_properties
from elemap.chemistry.stoichiometry import parents
from elemap.database.database import Database
from elemap.database.refined import RefinedForms
from elemap.recommend import cache
from elemap.recommend.landscape import Landscape, survey
from elemap.recommend.models.known import Known
from elemap.recommend.models.model import Model
from elemap.recommend.names import DEFAULT_MODEL, DEFAULT_TOP, MODELS
from elemap.recommend.questions import Question, Rule, mixtures_of
from elemap.recommend.ranking import Search, Shortlist, rank_space
from elemap.recommend.reasons import Reasons
from elemap.recommend.spaces import Space
from elemap.runtime.errors import InputError
from elemap.runtime.executors import open_workers
from elemap.runtime.progress import notes
from elemap.runtime.threads import map_spans

Doubles = NDArray[np.float64]


class Recommender:
    """Scores compositions, from 0 to 1, by how likely they are to be real compounds.

    `model` is `analogy`, or one of the paper's `logistic`, `boosting` and `forest`, for which
    `ions` replaces the paper's Table 1 in training. The same `seed` gives the same ranking on
    any number of cores.

    >>> import elemap as em
    >>> table = em.Recommender().fit().recommend(["Li2S", "GeS2", "P2S5"], top=50)
    >>> "Li7GePS8" in table["formula"].tolist()
    True
    """

    def __init__(self, model: str = DEFAULT_MODEL, seed: int = 0, ions: IonsLike | None = None):
        if model not in MODELS:
            raise InputError(f"there is no model {model!r}. Choose one of {', '.join(MODELS)}.")
        if not 0 <= seed < 2**30:
            raise InputError(f"the seed must be a whole number from 0 to {2**30 - 1}, not {seed}.")
        if model == "boosting" and find_spec("lightgbm") is None:
            raise InputError('boosting needs LightGBM. In the clone: pip install ".[boosting]"')
        self.model, self.seed = model, int(seed)
        self.ions = None if ions is None or model == DEFAULT_MODEL else as_ions(ions)
        self._fitted: Model | None = None

    def __repr__(self) -> str:
        state = "not trained"
        if self._fitted is not None:
            count = len(self._fitted.evidence.rows)
            state = f"trained on {count:,} compounds of {self.database.name}"
        return f"<Recommender: the {self.model} model with seed {self.seed}, {state}>"

    def fit(self, database: Database | None = None, *, hide: Iterable[int] = ()) -> Self:
        """Learn from the experimental compounds of `database` (default: the bundled one).

        The model is kept in the cache folder, and loaded from there the next time. The rows in
        `hide` (numbers, or a mask) are neither learned from nor counted as known, and such a
        model is not kept.
        """
        database = Database.bundled() if database is None else database
        visible = np.ones(len(database), bool)
        visible[list(hide)] = False
        digest = hashlib.sha256(visible.tobytes()).hexdigest()
        settings = (self.model, self.seed, self.ions)
        path = cache.cache_path("models", database.fingerprint, digest, settings)
        if arrays := cache.load(path):
            self._fitted = Model.from_arrays(self.model, arrays)
        else:
            known = Known.of(database, visible)
            notes.info(f"Training the {self.model} model on {len(known):,} compounds.")
            self._fitted = Model.train(self.model, known, self.ions, self.seed)
            if visible.all() and not cache.store(path, self._fitted.arrays()):
                notes.warning(
                    f"Cannot keep the model in {path.parent}, so every run trains it again. Set"
                    " ELEMAP_CACHE to a folder that can be written."
                )
        self.database, self._visible, self._key = database, visible, path.stem
        self._reasons = Reasons(database, self._fitted.evidence)
        return self

    @property
    def _model(self) -> Model:
        if self._fitted is None:
            raise InputError("this Recommender is not trained yet. Call .fit(database) first.")
        return self._fitted

    def recommend(
        self,
        end_members: "CompositionsLike | Question | None" = None,
        *,
        top: int | None = DEFAULT_TOP,
        unlisted_only: bool = False,
        keep_known: bool = False,
        scheduler: str | None = None,
        **question: Any,
    ) -> pd.DataFrame:
        """Return the `top` candidates (None: all), best first, each with its reasons.

        Give two to four `end_members`, `elements=` or `space=`; `Question` lists the keywords.
        Experimental compounds are left out unless `keep_known`; `unlisted_only` leaves out
        computed ones too. `scheduler` is the address of a Dask scheduler to score a space on.
        """
        asked = (
            end_members if isinstance(end_members, Question) else Question(end_members, **question)
        )
        check_selection(top, unlisted_only, keep_known)
        habits = self._model.evidence.habits
        known = len(self.database) if unlisted_only else self.database.experimental_count
        best = self.shortlist(asked.candidates, top, 0 if keep_known else known, scheduler)
        word = "listed" if unlisted_only else "known"
        if best.scored:
            left_out = f", leaving out {best.skipped:,} already {word}" * bool(best.skipped)
            notes.info(f"Scored {best.scored:,} candidates in {asked.name}{left_out}.")
        elif best.skipped:
            notes.warning(
                f"Nothing is left to recommend: every candidate in {asked.name} is already {word}"
                f" ({best.skipped:,} in all). --keep-known scores them."
            )
        else:
            raise InputError(f"{asked.name} has no charge-neutral candidate with these ions.")
        batch = customary(best.batch, habits)
        return self._reasons.table(batch, best.scores, batch)

    def shortlist(
        self, candidates: Compositions | Space, top: int | None, known: int, scheduler: str | None
    ) -> Shortlist:
        """Return the `top` of `candidates`, less those among the database's first `known` rows."""
        model = self._model
        unwanted = self.database.compositions[np.flatnonzero(self._visible[:known])]
        search = Search(model, RefinedForms(unwanted, len(unwanted)), top)
        if isinstance(candidates, Compositions):
            return search.of_batch(candidates)
        with open_workers(scheduler) as workers:
            checkpoint = cache.cache_path("runs", self._key, candidates, top, known)
            return rank_space(search, candidates, workers, checkpoint)

    def score(self, compositions: CompositionsLike) -> Doubles:
        """Return the score of each composition, in order. A doped one may get its parent's."""
        return self._score_with_parents(as_batch(compositions))[0]

    def rank(
        self, compositions: CompositionsLike, *, top: int | None = None, unlisted_only: bool = False
    ) -> pd.DataFrame:
        """Return your own candidates, known or not, best first. The index is their old position.

        `scored_as` names the undoped parent where it gave the score.
        """
        check_selection(top, unlisted_only, keep_known=False)
        batch = as_batch(compositions)
        scores, scored_as = self._score_with_parents(batch)
        order = np.argsort(-scores, kind="stable")
        if unlisted_only:
            order = order[self.database.locate_refined(batch)[order] < 0]
        order = order[:top]
        batch, scored_as = batch[order], scored_as[order]
        table = self._reasons.table(batch, scores[order], scored_as)
        changed = np.flatnonzero(composition_keys(batch) != composition_keys(scored_as))
        table["scored_as"] = pd.Series(scored_as[changed].formulas, changed, "string")
        return table.set_axis(order)

    def _score_with_parents(self, batch: Compositions) -> tuple[Doubles, Compositions]:
        check_properties(batch)
        model = self._model
        # Halves round either way, and mostly stand for a whole formula: CaFeO2.5 is Ca2Fe2O5.
        doped = np.flatnonzero(batch.row_sums(batch.amounts % 0.5) > 0)
        both = Compositions.concatenate([batch, parents(batch[doped])])
        parts = map_spans(lambda start, stop: model.score(both[start:stop]), len(both), 8192)
        scores = np.concatenate([np.empty(0), *parts])
        rows = np.arange(len(batch))
        better = scores[len(batch) :] > scores[doped]
        rows[doped[better]] = len(batch) + np.flatnonzero(better)
        return scores[rows], both[rows]

    def landscape(self, end_members: CompositionsLike, max_amount: int | None = None) -> Landscape:
        """Return every mixture's score and place, for `em.plots.landscape`."""
        members = EndMembers(end_members)
        mixtures = mixtures_of(members, Rule(max_amount=max_amount))
        mixtures = customary(mixtures, self._model.evidence.habits)
        return survey(members, mixtures, self.score(mixtures), self.database)

    def accuracy_rate(self) -> float:
        """Return the paper's equation 1: the share of training compounds that score over a half."""
        evidence = self._model.evidence
        return float(
            np.mean(self.score(self.database.compositions[evidence.rows[evidence.ordered]]) > 0.5)
        )


def check_selection(top: int | None, unlisted_only: bool, keep_known: bool) -> None:
    """Refuse a choice of rows that contradicts itself."""
    if top is not None and top < 1:
        raise InputError(f"top must be at least 1, not {top}.")
    if unlisted_only and keep_known:
        raise InputError("known compounds are listed, so choose unlisted only or keep known.")
