"""`sketchrnn info`."""

import shutil
import textwrap
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

import sketchrnn
from sketchrnn.search import store
from sketchrnn.spec.model_file import ModelFile, model_path

from . import options
from .console import print_json, printable


def info(
    path: Annotated[
        Path | None, Argument(help="A model or an index.", show_default="the bundled model")
    ] = None,
    json: options.Json = False,
) -> None:
    """Say what a model or an index holds, with every category."""
    path = model_path(path)
    with path.open("rb") as file:
        is_index = file.read(15) == b"SQLite format 3"
    facts = {"path": str(path), "bytes": path.stat().st_size}
    facts |= _of_index(path) if is_index else _of_model(path)
    if json:
        print_json(facts)
        return
    width = shutil.get_terminal_size().columns
    for name, value in facts.items():
        text = f"{value:,}" if isinstance(value, int) else str(value)
        if isinstance(value, list):
            # A name is never split between lines.
            text = ", ".join(printable(item).replace(" ", "\0") for item in value)
            name = f"{len(value)} {name}" if name == "categories" else name
        options_ = {
            "subsequent_indent": " " * 16,
            "break_on_hyphens": False,
            "break_long_words": False,
        }
        shown = text if isinstance(value, list) else printable(text).replace(" ", "\0")
        print(textwrap.fill(f"{name:<16}{shown}", width, **options_).replace("\0", " "))  # type: ignore[arg-type]


def _of_model(path: Path) -> dict[str, Any]:
    model = sketchrnn.load(path)
    facts: dict[str, Any] = {"kind": "Google's Sketch-RNN", "abilities": sorted(model.abilities)}
    if isinstance(model, sketchrnn.TaughtModel):
        facts |= {"kind": "taught", "examples": len(model.examples)}
    elif path.suffix.lower() not in (".json", ".js"):
        file = ModelFile.load(path)
        steps = sum(sum(recipe["steps_done"].values()) for recipe in file.manifest.recipes)
        facts |= {"kind": "network", "format": file.manifest.format, "steps": steps}
        facts |= {
            "weights": sum(w.size for w in file.weights.values()),
            "z": file.manifest.sizes.latent,
        }
    return facts | {"categories": list(model.categories)}


def _of_index(path: Path) -> dict[str, Any]:
    gallery = sketchrnn.Gallery(path)
    with store.opened(path) as database:
        counts = {
            "pictures": len(gallery.contents.paths),
            "drawings": store.drawing_count(database),
        }
        held = store.held_methods(database)
    places = list(map(str, gallery.contents.places))
    return {
        "kind": "index",
        **counts,
        "methods": held,
        "places": places,
        "categories": gallery.contents.labels(),
    }
