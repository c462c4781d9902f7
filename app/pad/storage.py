"""The pad's own files: the drawing that it keeps between runs, and examples for training."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import platformdirs

import sketchrnn
from sketchrnn import InputError, Sketch
from sketchrnn.files import check_output
from sketchrnn.formats import json_records


class Keeper:
    """Saves the canvas after every change, off the UI thread, so that a crash loses nothing."""

    def __init__(self, on_error: Callable[[str], None]) -> None:
        folder = os.environ.get("SKETCHRNN_STATE") or platformdirs.user_state_path("sketchrnn")
        self._path = Path(folder, "canvas.ndjson")
        self._on_error = on_error
        self._writer = ThreadPoolExecutor(1)
        self._latest: Future[None] | None = None

    def restore(self) -> list[Sketch]:
        if not self._path.exists():
            return []
        return list(sketchrnn.read(self._path, on_error=lambda error: self._on_error(str(error))))

    def keep(self, things: Sequence[Sketch]) -> None:
        if self._latest:
            self._latest.cancel()
        self._latest = self._writer.submit(self._write, things)

    def close(self) -> None:
        self._writer.shutdown()

    def _write(self, things: Sequence[Sketch]) -> None:
        try:
            if things:
                sketchrnn.write(things, self._path)
            else:
                self._path.unlink(missing_ok=True)
        except (InputError, OSError) as error:
            self._on_error(f"The drawing is not being kept: {error}")


def add_example(sketch: Sketch, word: str, path: Path) -> None:
    """Appends one line, simplified as Quick, Draw! would have it."""
    if not word.strip():
        raise InputError("an example needs a label")
    if path.suffix.lower() != ".ndjson":
        raise InputError(f"{path.name}: examples go in a file whose name ends in .ndjson")
    example = sketchrnn.simplify(sketch)
    example.word = word.strip()
    check_output(path)
    with path.open("a+b") as file:
        file.seek(max(0, file.tell() - 1))
        if file.read(1) not in (b"", b"\n"):
            file.write(b"\n")
        json_records.write_lines([example], file)
