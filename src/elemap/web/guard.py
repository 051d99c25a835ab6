"""Keeps other sites out: checks who is asking, and tells browsers what the page may do."""

import ipaddress
import re
from collections.abc import Iterable
from functools import lru_cache

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from elemap.web.refusals import Refused, refusal

# For every response that does not set its own.
_HEADERS = {
    b"content-security-policy": (
        b"default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none';"
        b" form-action 'self'; frame-ancestors 'none'"
    ),
    b"x-content-type-options": b"nosniff",
    b"cross-origin-resource-policy": b"same-origin",
    # A link to COD must not tell it what the group was searching for.
    b"referrer-policy": b"same-origin",
    b"cache-control": b"no-cache",
}


class Guard:
    """Answers only to `localhost`, IP addresses and `names`, and keeps the API to its own page.

    Another site can point a name that it owns at this server, and so pass for the page itself. It
    cannot do that with an IP address.
    """

    def __init__(self, app: ASGIApp, names: Iterable[str]) -> None:
        self._app = app
        self._names = frozenset(["localhost", *(_without_port(name) for name in names)])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = list((_HEADERS | dict(message["headers"])).items())
            await send(message)

        headers = dict(scope["headers"])
        answer = self._app
        if not _is_ours(headers.get(b"host", b""), self._names):
            advice = "Use its IP address, or start it with `elemap serve --allow-host NAME`."
            answer = refusal(Refused(f"this server does not answer to that name. {advice}", 403))
        elif scope["path"].startswith("/api/") and _is_cross_site(headers):
            answer = refusal(Refused("the API does not answer the pages of other sites.", 403))
        return await answer(scope, receive, send_guarded)


def _without_port(host: str) -> str:
    return re.sub(r":\d+$", "", host).lower()


@lru_cache(maxsize=16)
def _is_ours(host: bytes, names: frozenset[str]) -> bool:
    name = _without_port(host.decode("latin-1"))
    try:
        ipaddress.ip_address(name.removeprefix("[").removesuffix("]"))
    except ValueError:
        return name in names
    return True


def _is_cross_site(headers: dict[bytes, bytes]) -> bool:
    """Browsers send `Origin` with every POST, so whatever starts heavy work is a POST."""
    if site := headers.get(b"sec-fetch-site"):
        return site not in (b"same-origin", b"none")
    origin = headers.get(b"origin")
    return origin is not None and origin.partition(b"://")[2] != headers[b"host"]
