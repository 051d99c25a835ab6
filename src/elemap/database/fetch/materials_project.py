"""Pages through the Materials Project's experimental entries, with the user's key."""

import os
from dataclasses import dataclass, field
from typing import Any

import httpx

from elemap.database.fetch.service import Entry, Page, number, readable, whole_number
from elemap.database.fetch.web import FetchError, Web
from elemap.runtime.errors import InputError

ENDPOINT = "https://api.materialsproject.org/materials/summary/"
_QUERY = {
    "theoretical": "false",
    "deprecated": "false",
    "_fields": "material_id,formula_pretty,theoretical,symmetry,energy_above_hull",
    "_sort_fields": "material_id",  # Pages by offset need one order.
    "_limit": "1000",
}
_KEY_ADVICE = "Set MP_API_KEY to the key shown at https://next-gen.materialsproject.org/api."


@dataclass(frozen=True)
class MaterialsProject:
    filter: str | None
    api_key: str | None = field(repr=False)
    source = "Materials Project"

    @property
    def start(self) -> str:
        pairs = [part.partition("=") for part in self.filter.split("&")] if self.filter else []
        query = {name.strip(): value.strip() for name, _, value in pairs}
        if not all(
            n.isidentifier() and n[0] != "_" and n not in _QUERY and query[n] for n in query
        ):
            raise InputError(
                "mp-experimental takes a filter in the Materials Project's own terms, "
                "such as 'elements=Li,O&nelements_max=4'."
            )
        return str(httpx.URL(ENDPOINT, params=query | _QUERY))

    def connect(self) -> Web:
        key = (self.api_key or os.environ.get("MP_API_KEY", "")).strip()
        if not key:
            raise InputError(f"mp-experimental needs your Materials Project key. {_KEY_ADVICE}")
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"the key holds a character that no key has. {_KEY_ADVICE}")
        return Web({"X-API-KEY": key})

    def page(self, web: Web, url: str, done: int) -> Page:
        # The address is built afresh, so that nothing read from a file or a reply directs the key.
        address = httpx.URL(self.start).copy_set_param("_skip", done)
        try:
            answer = web.get(address)
        except FetchError as error:
            if error.status in (401, 403):
                raise FetchError(f"{error} {_KEY_ADVICE}") from None
            raise
        data, total = answer.get("data"), whole_number(answer, "meta", "total_doc")
        if not isinstance(data, list) or not all(isinstance(item, dict) for item in data):
            raise FetchError(f"{address.host} did not answer with entries. Try again later.")
        more = bool(data) if total is None else done + len(data) < total
        return Page([_entry(item) for item in data], url if more else None, total)


def _entry(item: dict[str, Any]) -> Entry:
    return Entry(
        str(item.get("material_id")),
        readable(item.get("formula_pretty")),
        "experimental" if item.get("theoretical") is False else "computed",
        whole_number(item, "symmetry", "number"),
        number(item, "energy_above_hull"),
    )
