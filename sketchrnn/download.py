"""Fetching Quick, Draw! files from Google's bucket, with retries and resuming."""

import http.client
import shutil
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

from sketchrnn.errors import InputError
from sketchrnn.files import check_output, locked
from sketchrnn.formats.reading import Reader
from sketchrnn.sketch.sketch import Sketch

BASE_URL = "https://storage.googleapis.com/quickdraw_dataset/"
KINDS = {
    "simplified": "full/simplified/{}.ndjson",
    "raw": "full/raw/{}.ndjson",
    "binary": "full/binary/{}.bin",
    "npz": "sketchrnn/{}.npz",
}
RETRY_WAITS = (0.5, 1, 2, 4, 8)  # seconds; the count starts again whenever bytes arrive

OnProgress = Callable[[int, int | None], None]  # done and total: drawings if limited, else bytes

_ELSEWHERE = "choose another folder, or add --force to replace it"
_TIMEOUT = 30
_BLOCK = 1 << 16


def download(
    category: str,
    folder: Path,
    kind: str = "simplified",
    limit: int | None = None,
    base_url: str = BASE_URL,
    on_progress: OnProgress = lambda done, total: None,
    force: bool = False,
) -> Path:
    """Returns the file. It gets its final name only once it is whole and its drawings read.

    `category` must be spelt as Google does. A file that already holds what is asked for is kept,
    and only `force` replaces one that holds anything but the start of it.
    """
    if kind not in KINDS:
        raise InputError(f"no kind is called {kind!r}; choose {', '.join(KINDS)}")
    if limit is not None and (limit < 1 or not KINDS[kind].endswith(".ndjson")):
        raise InputError("a limit must be at least 1, and works for simplified and raw files only")
    if urllib.parse.urlsplit(base_url).scheme not in ("http", "https"):
        raise InputError(f"{base_url}: the address must begin with http:// or https://")
    url = f"{base_url.rstrip('/')}/{KINDS[kind].format(urllib.parse.quote(category, safe=''))}"
    target = folder / (urllib.parse.quote(category, safe=" ") + Path(KINDS[kind]).suffix)
    check_output(target, force=force)
    held = _first_drawing(target, target) if target.exists() else None
    other = held and target.suffix == ".ndjson" and (held.times is not None) != (kind == "raw")
    if other and not force:
        raise InputError(f"{target}: holds another kind than {kind}; {_ELSEWHERE}")
    with locked(target):
        _retried(_Transfer(url, target, kind, limit, on_progress, force), url)
    return target


def _retried(transfer: "_Transfer", url: str) -> None:
    failures = 0
    while True:
        before = transfer.size()
        try:
            transfer.run()
            return
        except (OSError, http.client.HTTPException) as error:
            status = error.code if isinstance(error, urllib.error.HTTPError) else 500
            final = status < 500 and status not in (408, 429)
            failures = 0 if transfer.size() > before else failures
            if final or failures == len(RETRY_WAITS):
                raise InputError(f"{url}: {error}") from error
            time.sleep(RETRY_WAITS[failures])
            failures += 1


class _Transfer:
    """One file on its way. What has arrived waits in a hidden file, beside the server's tag."""

    def __init__(
        self,
        url: str,
        target: Path,
        kind: str,
        limit: int | None,
        on_progress: OnProgress,
        force: bool,
    ) -> None:
        self._url, self._target, self._limit, self._on_progress = url, target, limit, on_progress
        self._force = force
        self._part = target.with_name(f".{target.name}.{kind}.part")
        self._tag = self._part.with_suffix(".tag")

    def size(self) -> int:
        return self._part.stat().st_size if self._part.exists() else 0

    def run(self) -> None:
        with self._open() as response:
            start = self.size() if response.status == http.HTTPStatus.PARTIAL_CONTENT else 0
            if (
                start
                and self._tag.exists()
                and self._tag.read_text() != response.headers.get("ETag", "")
            ):
                self._part.unlink()  # a server may ignore If-Range, and send part of another file
                raise ConnectionError("the file changed on the server")
            total = None if response.length is None else start + response.length
            if self._already_there(total):
                return
            self._tag.write_text(response.headers.get("ETag", ""))
            self._receive(response, start, total)
        self._tag.unlink()
        self._check()
        if self._target.exists():
            if not self._force and not _begins_with(self._part, self._target):
                raise InputError(f"{self._target}: holds other drawings; {_ELSEWHERE}")
            shutil.copymode(self._target, self._part)
        self._part.replace(self._target)

    def _open(self) -> Any:
        headers = {}
        if self.size() > 1:  # one byte is asked for again, so that a whole part is no bad range
            with self._part.open("r+b") as part:
                part.truncate(self.size() - 1)
            headers["Range"] = f"bytes={self.size()}-"
            if self._tag.exists() and (tag := self._tag.read_text()):
                headers["If-Range"] = tag  # if the file has changed, it comes from the start
        return urllib.request.urlopen(
            urllib.request.Request(self._url, None, headers), None, _TIMEOUT
        )

    def _already_there(self, total: int | None) -> bool:
        if self._force or not self._target.exists():
            return False
        if self._limit is None:
            return self._target.stat().st_size == total
        with self._target.open("rb") as lines:
            return sum(1 for _ in islice(lines, self._limit)) == self._limit

    def _receive(self, response: Any, start: int, total: int | None) -> None:
        with self._part.open("a+b") as part:
            part.truncate(start)
            part.seek(0)
            lines = sum(block.count(b"\n") for block in iter(lambda: part.read(_BLOCK), b""))
            while (not self._limit or lines < self._limit) and (block := response.read1(_BLOCK)):
                part.write(block)
                lines += block.count(b"\n")
                self._on_progress(*((lines, self._limit) if self._limit else (part.tell(), total)))
            if self._limit and lines >= self._limit:
                part.seek(0)
                part.truncate(sum(map(len, islice(part, self._limit))))
            elif total is not None and part.tell() < total:
                raise ConnectionError("the connection closed early")

    def _check(self) -> None:
        """A proxy or a sign-in page can answer with anything, and call it success."""
        if not _first_drawing(self._part, self._target):
            self._part.unlink()
            raise InputError(f"{self._url}: the server sent something other than drawings")


def _first_drawing(path: Path, name: Path) -> Sketch | None:
    with path.open("rb") as file:
        first = next(Reader().stream(file, name, str(name)), None)
    return first if isinstance(first, Sketch) else None


def _begins_with(whole: Path, start: Path) -> bool:
    with whole.open("rb") as new, start.open("rb") as old:
        return all(new.read(len(block)) == block for block in iter(lambda: old.read(_BLOCK), b""))
