"""Asks a web service for JSON, patiently."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from time import sleep
from typing import Any

import httpx

from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes

ATTEMPTS = 7
MAX_WAIT = 900.0
# 501 (not implemented) and OPTIMADE's 553 (no such version) would only come again.
_PASSING = {408, 425, 429, 500, 502, 503, 504, *range(520, 530)}


class FetchError(InputError):
    """A service that refuses, fails or makes no sense. `status` is the HTTP status, if any."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Web:
    """One connection, with retries. A secret in `headers` goes to no host but the one asked."""

    def __init__(self, headers: Mapping[str, str]) -> None:
        self._secrets = list(headers.values())
        self._client = httpx.Client(
            headers={"User-Agent": f"elemap/{version('elemap')}", **headers},
            timeout=httpx.Timeout(180, connect=20),
            follow_redirects=not headers,  # httpx would send custom headers on to the new host.
        )

    def close(self) -> None:
        self._client.close()

    def get(self, url: httpx.URL) -> dict[str, Any]:
        """Return the JSON object at `url`. Passing faults are retried, after 1, 2, 4... seconds."""
        for attempt in range(ATTEMPTS):
            wait, status = 2.0**attempt, None
            try:
                response = self._client.get(url)
                status = response.status_code
                if response.is_success:
                    if isinstance(answer := response.json(), dict):
                        return answer
                    raise ValueError
            except (httpx.TooManyRedirects, httpx.UnsupportedProtocol, httpx.InvalidURL):
                raise FetchError(f"{url.host} redirects to nowhere. Check the URL.") from None
            except httpx.RequestError as error:
                fault = f"cannot be reached ({self._clean(str(error) or type(error).__name__)})"
            except (ValueError, RecursionError):
                fault = "did not answer with a JSON object"
                if attempt:  # Once may be an answer cut short; twice is a web page.
                    raise FetchError(f"{url.host} {fault}. Check the URL.") from None
            else:
                fault = f"answered {status} ({self._clean(_reason(response))})"
                if status not in _PASSING:
                    raise FetchError(f"{url.host} {fault}.", status)
                wait = max(wait, _retry_after(response))
            if wait > MAX_WAIT:
                fault += f" and asks for a wait of {wait / 60:,.0f} minutes"
                break
            if attempt + 1 < ATTEMPTS:
                notes.info("%s %s; trying again in %.0f s.", url.host, fault, wait)
                sleep(wait)
        raise FetchError(f"{url.host} {fault}. Run this again later: it resumes where it stopped.")

    def pause(self, seconds: float) -> None:
        """Wait between pages, as long as a service asks within reason."""
        if seconds > 0:
            sleep(min(seconds, MAX_WAIT))

    def _clean(self, text: str) -> str:
        """Make a service's words fit for a message: one short line, with no key in it."""
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip(" .")[:300]


def _reason(response: httpx.Response) -> str:
    try:
        body = response.json()
        said = body["errors"][0] if "errors" in body else body
        return str(said.get("detail") or said.get("message") or said["title"])
    except (ValueError, LookupError, TypeError, AttributeError):
        return response.reason_phrase


def _retry_after(response: httpx.Response) -> float:
    """Read `Retry-After`, which is in seconds or a date."""
    text = response.headers.get("Retry-After", "")
    if re.fullmatch(r"[0-9.]+", text) and text.count(".") < 2 and text != ".":
        return float(text)
    try:
        return (parsedate_to_datetime(text) - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError):
        return 0.0
