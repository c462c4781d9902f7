"""Building an index of pictures and drawings, and bringing one up to date."""

import os
import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sketchrnn.errors import InputError
from sketchrnn.files import PathLike, files_under, is_read_only, locked
from sketchrnn.formats import registry
from sketchrnn.inference.model import Model
from sketchrnn.search import descriptors, methods, store
from sketchrnn.search.drawing_indexing import DrawingIndexer
from sketchrnn.search.methods.method import Method
from sketchrnn.search.picture_indexing import PictureIndexer
from sketchrnn.search.pictures import EXTENSIONS
from sketchrnn.search.summary import Progress, Summary, unwatched


class _Found(NamedTuple):
    places: list[Path]  # the folders and files that were given
    pictures: dict[Path, Path]  # each with the place that it was found in, like the drawings
    drawings: dict[Path, Path]
    others: int
    unreadable: dict[Path, str]  # folders and links, with why
    forgotten: list[Path]

    @classmethod
    def under(
        cls, paths: Sequence[PathLike], forget: Sequence[PathLike], without: list[Path]
    ) -> "_Found":
        places = list(dict.fromkeys(Path(path).resolve(strict=True) for path in paths))
        unreadable: dict[Path, str] = {}
        files = {
            file: place
            for place in places
            for file in (
                files_under(place, unreadable.__setitem__, without) if place.is_dir() else [place]
            )
            if file.is_file()
        }
        pictures = {file: at for file, at in files.items() if file.suffix.lower() in EXTENSIONS}
        drawings = {
            file: place
            for file, place in files.items()
            if file not in pictures and registry.extension(file) in registry.READERS
        }
        others = len(files) - len(pictures) - len(drawings)
        return cls(
            places, pictures, drawings, others, unreadable, [Path(p).resolve() for p in forget]
        )

    def is_gone(self, file: Path) -> bool:
        """Whether an indexed file that was not found is known to be no more.

        It is not if its folder could not be read, or is empty, as a disk's is until it is mounted.
        """
        if any(map(file.is_relative_to, self.forgotten)):
            return True
        if not any(map(file.is_relative_to, self.places)) or any(
            map(file.is_relative_to, self.unreadable)
        ):
            return False
        folder = next(parent for parent in file.parents if parent.is_dir())
        if not any(folder.iterdir()):
            self.unreadable[folder] = (
                "is empty, so what it held is kept; if that is gone, --forget it"
            )
        return folder not in self.unreadable


def index(
    paths: Sequence[PathLike],
    output: PathLike,
    model: Model,
    *,
    method: str | None = None,
    learnt: Method | None = None,
    embedder: str | None = None,
    forget: Sequence[PathLike] = (),
    without: Sequence[PathLike] = (),
    on_progress: Progress = unwatched,
) -> Summary:
    """Adds the pictures and drawings under `paths` to `output`, and forgets those gone from there.

    Those from other folders stay, unless they are under one in `forget`. Files in `without` are
    not read. `method` is added to the ones that the index has, and becomes the one that `search`
    uses; so does `learnt`, from `learn_pairs`.
    """
    output = Path(output)
    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    left_out = [output, store.vector_folder(output), *map(Path, [*without, *forget])]
    found = _Found.under(paths, forget, left_out)
    method = methods.LEARNT if learnt else method or (methods.DEFAULT if embedder else None)
    methods.check(method or methods.DEFAULT)
    nothing = f"nothing to index in {', '.join(map(str, paths))}; give photos, or files of drawings"
    if not found.pictures and not found.drawings and not forget:
        raise InputError(next((f"{at}: {why}" for at, why in found.unreadable.items()), nothing))
    if is_read_only(output):
        raise InputError(f"{output}: is read-only; make it writable, or index a copy")
    with locked(output):
        if fresh := not output.exists():
            store.create(output)
        empty = False
        try:
            with store.opened(output) as database:
                try:
                    embedder = _embedder_for(database, embedder, output)
                    held = _methods_to_hold(database, method, learnt)
                    summary = _update(database, output, found, held, model, embedder, on_progress)
                finally:
                    empty = _is_empty(database)
        finally:
            if empty and fresh:  # once it is closed, which Windows insists on
                output.unlink()
    if empty and not forget:
        causes = [*map(str, summary.bad_records), *summary.problems, nothing]
        raise InputError(causes[0])
    return summary


def _update(
    database: sqlite3.Connection,
    output: Path,
    found: _Found,
    held: list[str],
    model: Model,
    embedder: str,
    on_progress: Progress,
) -> Summary:
    summary, by_category = Summary(skipped=found.others), methods.DEFAULT in held
    pictures = PictureIndexer(database, embedder if by_category else None, summary)
    if by_category and (found.pictures or store.categories(database)):
        pictures.name_categories(model.categories)
    if not store.held_methods(database):  # so that what a killed first run did can be searched
        store.hold_methods(database, held)
    pictures.update(found.pictures, on_progress)
    pictures.forget(found.pictures, found.is_gone)
    drawings = DrawingIndexer(database, output, summary, held != [methods.DEFAULT])
    drawings.update(found.drawings, found.is_gone, on_progress)
    summary.problems += [f"{place}: {why}" for place, why in found.unreadable.items()]
    if not _is_empty(database):
        _describe(database, held, on_progress)
        store.hold_methods(database, held)
    if by_category:
        drawings.describe(model, on_progress)
    drawings.sweep()
    return summary


def _methods_to_hold(
    database: sqlite3.Connection, method: str | None, learnt: Method | None
) -> list[str]:
    """The one to search by comes first."""
    held = store.held_methods(database)
    if learnt:
        descriptors.keep_method(database, methods.LEARNT, learnt, 0)
    elif method == methods.LEARNT and method not in held:
        raise InputError(f"{method} is learnt from pairs; give --pairs")
    return list(dict.fromkeys([method, *held])) if method else held or [methods.DEFAULT]


def _embedder_for(database: sqlite3.Connection, wanted: str | None, output: Path) -> str:
    """The index's own, which is settled once anything has been embedded."""
    own = store.settings(database).get("embedder", store.DEFAULT_EMBEDDER)
    name = str(Path(wanted).resolve()) if wanted and Path(wanted).is_dir() else wanted or own
    if name != own and store.categories(database):
        raise InputError(f"{output} was made with {own}; write a new index")
    with database:
        database.execute("REPLACE INTO settings VALUES ('embedder', ?)", [name])
    return name


def _describe(database: sqlite3.Connection, held: list[str], on_progress: Progress) -> None:
    digests = [digest for (digest,) in database.execute("SELECT digest FROM files ORDER BY path")]
    for name in held:
        if name != methods.DEFAULT:
            keys = [*digests, *descriptors.drawing_keys(database)]
            descriptors.keep_descriptors(database, name, keys, on_progress)
        elif digests:
            descriptors.keep_descriptors(database, methods.BEST, digests, on_progress)


def _is_empty(database: sqlite3.Connection) -> bool:
    return not database.execute("SELECT 1 FROM files UNION ALL SELECT 1 FROM sources").fetchone()
