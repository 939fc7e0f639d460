"""Fetching entities from Wikidata's Action API, politely, and each only once."""

import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from time import sleep
from typing import Any

import requests

from corpora.errors import DsreError
from corpora.progress import progress

_BATCH = 50
_TRIES = 8
_MAXLAG, _USUAL_WAIT = 5, 5.0
_TRIMMED = {
    "action": "wbgetentities",
    "format": "json",
    "props": "labels|aliases|claims|sitelinks",
    "languages": "en|mul",
    "sitefilter": "enwiki",
}

Record = dict[str, Any]


class WikidataApi:
    def __init__(self, url: str, contact: str | None, cache: Path) -> None:
        if not contact or not contact.isascii() or not contact.isprintable():
            raise DsreError(
                "--kg wikidata",
                "Wikimedia's policy wants your email address or URL in each request.",
                "Give it, in ASCII, with --contact.",
            )
        self._url, self._cache = url, cache
        self._headers = {"User-Agent": f"dsre/{version('dsre')} ({contact})"}

    def entities(self, kind: str, keys: Iterable[str]) -> Iterable[tuple[str, Record]]:
        """The record for each of the "ids" or "titles" that has one. Its id may be a redirect's."""
        keys = sorted(set(keys))
        self._cache.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self._cache, timeout=60)) as cache, requests.Session() as web:
            cache.execute(
                "CREATE TABLE IF NOT EXISTS answers"
                " (url, kind, key, record, UNIQUE (url, kind, key))"
            )
            find = "SELECT record FROM answers WHERE url = ? AND kind = ? AND key = ?"
            new = [
                key for key in keys if not cache.execute(find, (self._url, kind, key)).fetchall()
            ]
            with progress(f"Fetching {kind}", len(new), "entities") as bar:
                for batch in (new[start : start + _BATCH] for start in range(0, len(new), _BATCH)):
                    found = self._fetch(web, kind, batch)
                    rows = [(self._url, kind, key, json.dumps(found.get(key))) for key in batch]
                    with cache:
                        cache.executemany(
                            "INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?)", rows
                        )
                    bar.update(len(batch))
            for key in keys:
                [(text,)] = cache.execute(find, (self._url, kind, key)).fetchall()
                if record := json.loads(text):
                    yield key, record

    def _fetch(self, web: requests.Session, kind: str, keys: list[str]) -> dict[str, Record]:
        query = (
            _TRIMMED | {kind: "|".join(keys)} | ({"sites": "enwiki"} if kind == "titles" else {})
        )
        found = {k: r for k, r in self._ask(web, query)["entities"].items() if "missing" not in r}
        if kind == "ids":
            return found
        return {r["sitelinks"]["enwiki"]["title"]: r for r in found.values() if r.get("sitelinks")}

    def _ask(self, web: requests.Session, query: dict[str, str]) -> Record:
        """One request at a time. A server that lags or limits is left alone as long as it says."""
        for attempt in range(_TRIES):
            wait = _USUAL_WAIT * 2**attempt
            try:
                reply = web.get(
                    self._url,
                    params=query | {"maxlag": str(_MAXLAG)},
                    headers=self._headers,
                    timeout=60,
                )
                if (asked := reply.headers.get("Retry-After", "")).isdecimal():
                    wait = float(asked)
                if reply.status_code != 429 and reply.status_code < 500:
                    reply.raise_for_status()
                    answer: Record = reply.json()
                    if "entities" in answer:
                        return answer
                    error = answer.get("error", {})
                    if error.get("code") != "maxlag":
                        raise DsreError(
                            self._url, f"the API answered: {error or answer}.", "Check the address."
                        )
            except requests.RequestException as error:
                fix = "Check the network, then run the same command: what was fetched is kept."
                raise DsreError(
                    self._url, f"the request failed ({type(error).__name__}).", fix
                ) from None
            if attempt < _TRIES - 1:
                sleep(wait)
        raise DsreError(
            self._url,
            f"the server was still busy after {_TRIES} tries.",
            "Run the same command later: what was fetched is kept.",
        )
