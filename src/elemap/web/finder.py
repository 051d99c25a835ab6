"""Answers searches in batches: one costs six times as much alone as among others."""

import asyncio
from typing import NamedTuple

import numpy as np

from elemap.chemistry.composition import Composition
from elemap.chemistry.elements import SYMBOLS
from elemap.database.database import SEARCH_COLUMNS, Database
from elemap.files.serialise import json_text
from elemap.metric.catalog import DEFAULT_METRIC, as_metric
from elemap.metric.index import Index
from elemap.web.refusals import Refused


class Terms(NamedTuple):
    """What searches must have in common to share a batch."""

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
        self._database, self._indexed = database, metric.supports(database.compositions)
        # One index serves every filter, where `Database.search` would build one for each.
        self._index = Index(database.compositions[self._indexed], metric)
        self._batches: dict[Terms, list[tuple[Composition, asyncio.Future[bytes]]]] = {}
        # Each compound's JSON is written once, less the brace that opens it.
        compounds = database.compounds_at(np.flatnonzero(self._indexed), SEARCH_COLUMNS)
        text = b"".join(json_text(compounds))
        self._records = [line[1:].rstrip(b",") for line in text.split(b"\n")[1:-2]]
        # Load the kernels now, and not during the first search.
        self._search([Composition({"O": 1})], Terms(1))

    def find(self, query: Composition, terms: Terms) -> "asyncio.Future[bytes]":
        """Return the rows of `Database.search` as JSON objects, with commas between."""
        if not self._lacking.isdisjoint(query):
            missing = ", ".join(sorted(self._lacking.intersection(query)))
            raise Refused(f"the element scale has no place for {missing}.", field="q")
        loop = asyncio.get_running_loop()
        if terms not in self._batches:
            self._batches[terms] = []
            loop.call_soon(self._answer, terms)
        answer = loop.create_future()
        self._batches[terms].append((query, answer))
        return answer

    def _answer(self, terms: Terms) -> None:
        queries, answers = zip(*self._batches.pop(terms), strict=True)
        try:
            for answer, found in zip(answers, self._search(list(queries), terms), strict=True):
                if not answer.done():
                    answer.set_result(found)
        except Exception as error:
            for answer in answers:
                if not answer.done():
                    answer.set_exception(error)

    def _search(self, queries: list[Composition], terms: Terms) -> list[bytes]:
        filters = terms._asdict()
        k = filters.pop("k")
        among = self._database.passes(**filters)[self._indexed] if any(filters.values()) else None
        distances, rows = self._index.query(queries, k, among)
        records, ranks = self._records, range(1, rows.shape[1] + 1)
        return [
            b",".join(
                [
                    b'{"rank": %d, "distance": %r, %b' % (rank, distance, records[row])
                    for rank, distance, row in zip(ranks, *found, strict=True)
                ]
            )
            for found in zip(distances.tolist(), rows.tolist(), strict=True)
        ]
