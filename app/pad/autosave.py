"""The canvases that the pad keeps, so that neither a crash nor a new drawing loses one."""

import os
import secrets
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import platformdirs

import sketchrnn
from sketchrnn import InputError

from . import scene_file
from .scene import Object, State, Stroke

_MOST_KEPT = 200
_PAUSE = 0.25  # seconds; a burst of changes is saved once, after the model has answered


def state_folder() -> Path:
    return Path(os.environ.get("SKETCHRNN_STATE") or platformdirs.user_state_path("sketchrnn"))


class Autosave:
    """Saves after every change, off the UI thread. It only ever writes files that it began, so two
    pads cannot undo each other's work.
    """

    def __init__(self, on_error: Callable[[str], None]) -> None:
        self._folder = state_folder()
        self._on_error = on_error
        self._writer = ThreadPoolExecutor(1)
        self._latest: Future[None] | None = None
        self.begin_another()

    def begin_another(self) -> None:
        """What has been saved so far stays as it is, among the earlier canvases."""
        name = f"{time.strftime('%Y-%m-%d %H.%M.%S')} {secrets.token_hex(2)}.svg"
        self._path, self._latest = self._folder / "canvases" / name, None

    def earlier(self) -> list[Path]:
        """Newest first. Version 0.1 kept one canvas, as ndjson."""
        times = {}
        for path in [*self._folder.glob("canvases/*.svg"), *self._folder.glob("canvas.ndjson")]:
            with suppress(OSError):  # another pad may have just removed it
                times[path] = path.stat().st_mtime_ns
        return sorted(times.keys() - {self._path}, key=times.__getitem__, reverse=True)

    def restore(self) -> State:
        for path in self.earlier()[:1]:
            try:
                return read_canvas(path, self._on_error)
            except (InputError, OSError) as error:
                self._on_error(f"The last canvas could not be read, and is left as it is: {error}")
        return State()

    def keep(self, state: State) -> None:
        if self._latest:
            self._latest.cancel()
        self._latest = self._writer.submit(self._write, state, self._path)

    def close(self) -> None:
        self._writer.shutdown()
        for path in self.earlier()[_MOST_KEPT:]:
            path.unlink(missing_ok=True)

    def _write(self, state: State, path: Path) -> None:
        time.sleep(_PAUSE)
        try:
            scene_file.save(state, path)
        except (InputError, OSError) as error:
            self._on_error(f"The drawing is not being kept: {error}")


def read_canvas(path: Path, on_error: Callable[[str], None]) -> State:
    if path.suffix == ".svg" and (state := scene_file.load(path)):
        return state._replace(selected=(len(state.objects) - 1,) * bool(state.objects))
    sketches = sketchrnn.read(path, on_error=lambda error: on_error(f"Left as it is: {error}"))
    objects = tuple(Object(tuple(map(Stroke, sketch.strokes))) for sketch in sketches)
    return State(objects, (len(objects) - 1,) * bool(objects))
