"""Answers searches in batches: one costs over twice as much alone as among others."""

import asyncio
from collections import defaultdict
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.composition import Composition
from elemap.chemistry.compositions import Compositions
from elemap.chemistry.elements import NUMBERS, SYMBOLS
from elemap.database.database import SEARCH_COLUMNS, Database
from elemap.files.serialise import json_text
from elemap.metric.catalog import DEFAULT_METRIC, as_metric
from elemap.metric.index import Index
from elemap.runtime.threads import spans
from elemap.web.refusals import Refused


class Terms(NamedTuple):
    """All of a search but its formula."""

    k: int
    include: str = ""
    exclude: str = ""
    elements: int | None = None
    experimental: bool = False


class Finder:
    """Gathers the searches that arrive in one turn of the event loop. None waits for others."""

    def __init__(self, database: Database) -> None:
        metric = as_metric(DEFAULT_METRIC)
        self._lacking = {SYMBOLS[number] for number in np.flatnonzero(~metric.covered)}
        supported = metric.supports(database.compositions)
        self._database = database
        self._indexed = slice(None) if supported.all() else supported
        self._index = Index(database.compositions[self._indexed], metric)
        self._waiting: list[tuple[Composition, Terms, asyncio.Future[bytes]]] = []
        # Each compound's JSON is written once, less the brace that opens it.
        self._records: list[bytes] = []
        rows = np.flatnonzero(supported)
        for start, stop in spans(len(rows), 8192):
            text = b"".join(json_text(database.compounds_at(rows[start:stop], SEARCH_COLUMNS)))
            self._records += [line[1:].rstrip(b",") for line in text.split(b"\n")[1:-2]]
        # Load the kernels now, and not during the first search.
        self._search((Composition({"O": 1}),), (Terms(1),))

    def find(self, query: Composition, terms: Terms) -> "asyncio.Future[bytes]":
        """Return the rows of `Database.search` as JSON objects, with commas between."""
        if not self._lacking.isdisjoint(query):
            missing = ", ".join(sorted(self._lacking.intersection(query)))
            raise Refused(f"the element scale has no place for {missing}.", field="q")
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._answer)
        answer = loop.create_future()
        self._waiting.append((query, terms, answer))
        return answer

    def _answer(self) -> None:
        queries, terms, answers = zip(*self._waiting, strict=True)
        self._waiting.clear()
        try:
            for answer, found in zip(answers, self._search(queries, terms), strict=True):
                if not answer.done():
                    answer.set_result(found)
        except Exception as error:
            for answer in answers:
                if not answer.done():
                    answer.set_exception(error)

    def _search(self, queries: tuple[Composition, ...], terms: tuple[Terms, ...]) -> list[bytes]:
        # `Compositions(queries)` would also print each one, which takes as long as its search.
        batch = Compositions.from_arrays(
            [NUMBERS[symbol] for query in queries for symbol in query],
            [amount for query in queries for amount in query.values()],
            list(accumulate(map(len, queries), initial=0)),
        )
        sharing: dict[Terms, list[int]] = defaultdict(list)
        for place, each in enumerate(terms):
            sharing[each].append(place)
        groups = ((places, each.k, self._among(each)) for each, places in sharing.items())
        answers = [b""] * len(queries)
        for places, (distances, rows) in zip(
            sharing.values(), self._index.query_groups(batch, groups), strict=True
        ):
            for place, *found in zip(places, distances.tolist(), rows.tolist(), strict=True):
                answers[place] = b",".join(
                    [
                        b'{"rank": %d, "distance": %r, %b' % (rank, distance, self._records[row])
                        for rank, (distance, row) in enumerate(zip(*found, strict=True), 1)
                    ]
                )
        return answers

    def _among(self, terms: Terms) -> NDArray[np.bool_] | None:
        if terms == Terms(terms.k):
            return None
        filters = terms._asdict()
        del filters["k"]
        return self._database.passes(**filters)[self._indexed]
