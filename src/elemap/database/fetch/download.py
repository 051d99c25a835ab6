"""Runs a download from its first page, or from where it stopped, to a table of entries."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from elemap.database.fetch.journal import Journal
from elemap.database.fetch.materials_project import MaterialsProject
from elemap.database.fetch.optimade import Optimade, provider_at
from elemap.database.fetch.providers import NAMED
from elemap.database.fetch.service import Entry, Page, Service
from elemap.database.fetch.web import FetchError, Web
from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes, progress

PROVIDERS = (*NAMED, "mp-experimental")
_OPTIONAL = {
    "space_group": "Int64",
    "e_above_hull": "float64",
    "year": "Int64",
    "ordered": "boolean",
}


def fetch_entries(
    provider: str,
    *,
    folder: str | os.PathLike[str],
    filter: str | None = None,
    limit: int | None = None,
    api_key: str | None = None,
    status: str | None = None,
) -> pd.DataFrame:
    """Download the entries of `provider`: one of `PROVIDERS`, or the base URL of an OPTIMADE API.

    The columns are `formula`, `status`, `source`, `id`, `space_group`, `e_above_hull` (eV/atom),
    `year` and `ordered`, with missing values where the provider does not say. A provider given by
    URL needs a `status`, `experimental` or `computed`. `api_key` (by default `MP_API_KEY`) is for
    `mp-experimental` alone.

    Pages are kept in `folder`, so the same call resumes after an interruption. Call `clear_fetch`
    once the result is safe.
    """
    if limit is not None and limit < 1:
        raise InputError(f"the limit must be at least 1, not {limit}.")
    service = _service(provider, filter, status, api_key)
    with closing(service.connect()) as web:
        pages = _pages(service, web, _journal(service, folder, status))
        first = next(pages)
        faults = Counter[str]()
        usable = _usable(chain([first], pages), faults)
        total = min((count for count in (first.total, limit) if count), default=None)
        entries = list(progress(islice(usable, limit), service.source, total, "entry"))
    for fault, count in faults.items():
        notes.warning("%s: left out %s entries (%s).", service.source, f"{count:,}", fault)
    if not entries:
        _journal(service, folder, status).clear()
        matching = f" that match {filter!r}" if filter else ""
        raise InputError(f"{service.source} has no usable entries{matching}.")
    frame = pd.DataFrame(entries).assign(source=service.source).astype(_OPTIONAL)
    return frame[["formula", "status", "source", "id", *_OPTIONAL]]


def clear_fetch(
    provider: str,
    *,
    folder: str | os.PathLike[str],
    filter: str | None = None,
    status: str | None = None,
) -> None:
    """Delete the pages that `fetch_entries` kept for these arguments, and nothing else."""
    _journal(_service(provider, filter, status, None), folder, status).clear()


def _service(provider: str, filter: str | None, status: str | None, api_key: str | None) -> Service:
    name = provider.strip().lower()
    if name.startswith(("http://", "https://")):
        known = provider_at(provider.strip(), status)
        if known not in NAMED.values():
            return Optimade(known, filter)
        name = next(key for key, named in NAMED.items() if named == known)
    if name not in PROVIDERS:
        raise InputError(
            f"unknown provider {provider!r}. Choose from {', '.join(PROVIDERS)}, "
            "or give the https:// address of an OPTIMADE API."
        )
    if status is not None:
        raise InputError(f"{name} tells the status of each entry. Leave out --status.")
    return Optimade(NAMED[name], filter) if name in NAMED else MaterialsProject(filter, api_key)


def _journal(service: Service, folder: str | os.PathLike[str], status: str | None) -> Journal:
    return Journal(Path(folder), f"{service.start} {status}")


def _pages(service: Service, web: Web, journal: Journal) -> Iterator[Page]:
    """Yield the saved pages, then fetch and save the rest."""
    page, done, seen = Page(next=service.start), 0, set[tuple[str, ...]]()
    for page in journal.pages():
        done += len(page.entries)
        seen.add(_mark(page))
        yield page
    if resumed := done:
        notes.info("%s: resuming after %s entries.", service.source, f"{done:,}")
    while page.next:
        web.pause(page.pause)
        try:
            page = service.page(web, page.next, done)
        except FetchError as error:
            if error.status and resumed and done == resumed:  # The link may have expired.
                raise FetchError(f"{error} To start afresh, delete {journal.path}.") from None
            raise
        if page.next and _mark(page) in seen:
            raise FetchError(
                f"{service.source} sends the same page again, so its paging is broken."
            )
        seen.add(_mark(page))
        journal.add(page)
        done += len(page.entries)
        yield page
    if page.total is not None and done < page.total:
        notes.warning(
            "%s announced %s entries but sent %s.", service.source, f"{page.total:,}", f"{done:,}"
        )


def _mark(page: Page) -> tuple[str, ...]:
    return tuple(entry.id for entry in page.entries[:1] + page.entries[-1:])


def _usable(pages: Iterator[Page], faults: Counter[str]) -> Iterator[Entry]:
    """Yield each entry once, as pages overlap when a database grows, and count those left out."""
    seen = set()
    for entry in chain.from_iterable(page.entries for page in pages):
        if entry.id not in seen:
            seen.add(entry.id)
            if entry.formula:
                yield entry
            else:
                faults[entry.fault] += 1
