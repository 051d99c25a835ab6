"""Pages through the structures of an OPTIMADE provider."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Any

import httpx

from elemap.database.fetch.providers import NAMED, Provider, standard_entry
from elemap.database.fetch.service import Page, number, whole_number
from elemap.database.fetch.web import FetchError, Web
from elemap.database.storage import STATUSES
from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes


def provider_at(address: str, status: str | None) -> Provider:
    """Return the provider whose base URL, versioned or not, is `address`."""
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL as error:
        raise InputError(f"cannot use that URL: {error}.") from None
    if url.userinfo or url.query or not url.host:
        raise InputError("give the provider's base URL alone, with no password and no ?query.")
    path = url.path.rstrip("/").removesuffix("/structures")
    base = re.sub(r"/v\d[\d.]*$", "", path)
    for provider in NAMED.values():
        known = httpx.URL(provider.endpoint)
        same_host = known.host.removeprefix("www.") == url.host.removeprefix("www.")
        if same_host and known.path == f"{base}/v1/structures":
            return provider
    if status not in STATUSES:
        raise InputError(
            f"{url.host} does not say whether its entries have been made. "
            "Add --status experimental or --status computed."
        )
    endpoint = url.copy_with(path=f"{path}{'/v1' * (path == base)}/structures", fragment=None)
    source = url.netloc.decode() + base
    return Provider(source, str(endpoint), partial(standard_entry, status=status))


@dataclass(frozen=True)
class Optimade:
    provider: Provider
    filter: str | None

    @property
    def source(self) -> str:
        return self.provider.source

    @property
    def start(self) -> str:
        query = {"response_fields": ",".join(self.provider.fields)}
        query |= {"page_limit": str(self.provider.page_limit)}
        query |= {"filter": self.filter} if self.filter else {}
        return str(httpx.URL(self.provider.endpoint, params=query))

    def connect(self) -> Web:
        return Web({})

    def page(self, web: Web, url: str, done: int) -> Page:
        address, answer = _get(web, httpx.URL(url))
        data, meta = answer.get("data"), answer.get("meta")
        if not isinstance(data, list) or not all(isinstance(e, dict) and "id" in e for e in data):
            raise FetchError(f"{address.host} did not answer with OPTIMADE entries. Check the URL.")
        meta = meta if isinstance(meta, dict) else {}
        if not done:  # Such as a filter on an unknown property, which then matches nothing.
            for warning in meta.get("warnings") or ():
                detail = warning.get("detail") if isinstance(warning, dict) else warning
                notes.info("%s warns: %.300r", self.source, detail)
        entries = [
            self.provider.read(str(item["id"]), _object(item, "attributes")) for item in data
        ]
        following = _next_link(address, answer)
        more = meta.get("more_data_available")
        if following is None and more:
            following = address.copy_set_param("page_offset", done + len(data))
        finished = following is None or more is False or not (data or more)
        return Page(
            entries,
            None if finished else str(following),
            whole_number(meta, "data_returned"),
            number(meta, "request_delay") or 0.0,
        )


def _get(web: Web, url: httpx.URL) -> tuple[httpx.URL, dict[str, Any]]:
    """Get a page, asking for fewer entries while the answer is 403, the sign of too many."""
    while True:
        try:
            return url, web.get(url)
        except FetchError as error:
            size = whole_number(url.params, "page_limit") or 0
            if error.status != 403 or size < 2:
                raise
            url = url.copy_set_param("page_limit", 100 if size > 100 else size // 2)


def _object(parent: dict[str, Any], key: str) -> dict[str, Any]:
    return value if isinstance(value := parent.get(key), dict) else {}


def _next_link(current: httpx.URL, answer: dict[str, Any]) -> httpx.URL | None:
    """Return `links.next`, a URL or an object with one, kept on the host that the user chose."""
    link = _object(answer, "links").get("next")
    link = link.get("href") if isinstance(link, dict) else link
    if not link or not isinstance(link, str):
        return None
    try:
        url = current.join(link)
    except httpx.InvalidURL:
        raise FetchError(
            f"{current.host} gave a link to its next page that is not a URL."
        ) from None
    # A server behind a proxy may give its inner address.
    path = url.path if url.netloc == current.netloc else current.path
    return current.copy_with(path=path, query=url.query or None)
