"""Building an index of pictures and drawings, and bringing one up to date."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

from sketchrnn.errors import InputError
from sketchrnn.files import PathLike
from sketchrnn.formats import registry
from sketchrnn.inference.model import Model
from sketchrnn.search import descriptors, methods, store
from sketchrnn.search.drawing_indexing import DrawingIndexer
from sketchrnn.search.methods.method import Method
from sketchrnn.search.picture_indexing import PictureIndexer
from sketchrnn.search.pictures import EXTENSIONS
from sketchrnn.search.summary import Progress, Summary, unwatched


def index(
    paths: Sequence[PathLike],
    output: PathLike,
    model: Model,
    *,
    method: str | None = None,
    learnt: Method | None = None,
    embedder: str | None = None,
    on_progress: Progress = unwatched,
) -> Summary:
    """Adds the pictures and drawings under `paths` to `output`, and forgets those gone from there.

    Those from other folders stay. `method` is added to the ones that the index has, and becomes
    the one that `search` uses; so does `learnt`, from `learn_pairs`.
    """
    output, summary = Path(output), Summary()
    method = methods.LEARNT if learnt else method or (methods.DEFAULT if embedder else None)
    methods.check(method or methods.DEFAULT)
    folders = list({Path(path).resolve(strict=True): None for path in paths})
    files = {file: folder for folder in folders for file in _files_under(folder)}
    pictures = {file: folder for file, folder in files.items() if file.suffix.lower() in EXTENSIONS}
    drawings = {
        file: folder
        for file, folder in files.items()
        if file not in pictures and registry.extension(file) in registry.READERS
    }
    summary.skipped = len(files) - len(pictures) - len(drawings)
    nothing = f"nothing to index in {', '.join(map(str, paths))}; give photos, or files of drawings"
    if not pictures and not drawings:
        raise InputError(nothing)
    if fresh := not output.exists():
        store.create(output)
    with store.opened(output) as database:
        embedder = _embedder_for(database, embedder, output)
        held = list(dict.fromkeys([*filter(None, [method]), *store.held_methods(database)]))
        held = held or [methods.DEFAULT]
        by_category = methods.DEFAULT in held
        try:
            if (
                method == methods.LEARNT
                and not learnt
                and method not in store.held_methods(database)
            ):
                raise InputError(f"{method} is learnt from pairs; give --pairs")
            if learnt:
                descriptors.keep_method(database, methods.LEARNT, learnt, 0)
            indexer = PictureIndexer(database, embedder if by_category else None, summary)
            if by_category and (pictures or store.categories(database)):
                indexer.name_categories(model.categories)
            if fresh:  # so that what a killed run has done can be searched
                store.hold_methods(database, held)
            indexer.update(pictures, on_progress)
            indexer.forget(pictures, folders)
            drawing_indexer = DrawingIndexer(database, output, summary, held != [methods.DEFAULT])
            drawing_indexer.update(drawings, folders, on_progress)
            if not _is_empty(database):
                _describe(database, held, on_progress)
                store.hold_methods(database, held)
            if by_category:
                drawing_indexer.describe(model, on_progress)
            drawing_indexer.sweep()
        finally:
            if (empty := _is_empty(database)) and fresh:
                output.unlink()
    if empty:
        raise InputError(str(summary.bad_records[0]) if summary.bad_records else nothing)
    return summary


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
            descriptors.describe(database, name, keys, True, on_progress)
        elif digests:
            descriptors.describe(database, methods.BEST, digests, True, on_progress)


def _is_empty(database: sqlite3.Connection) -> bool:
    return not database.execute("SELECT 1 FROM files UNION ALL SELECT 1 FROM sources").fetchone()


def _files_under(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    visible = (
        f for f in path.rglob("*") if not any(p[0] == "." for p in f.relative_to(path).parts)
    )
    return sorted(file for file in visible if file.is_file())
