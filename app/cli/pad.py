"""`sketchrnn pad`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sketchrnn

from . import options


def pad(
    file: Annotated[Path | None, Argument(help="A drawing to start from.", readable=False)] = None,
    gallery: options.GalleryPath = None,
    method: options.Method = None,
    model: options.ModelPath = None,
    categories: Annotated[
        Path | None, Option(help="A text file of the only words to offer, one a line.")
    ] = None,
) -> None:
    """Open the drawing pad."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    from ..pad import scene_file
    from ..pad.vocabulary import Vocabulary
    from ..pad.window import PadWindow

    # Mistakes in the arguments are told here, where they were typed.
    if file and not scene_file.load(file):
        next(sketchrnn.read(file))
    pictures, loaded = sketchrnn.Gallery(gallery), sketchrnn.load(model)
    taught = isinstance(loaded, sketchrnn.TaughtModel)  # its symbols add to the bundled model's
    loaded = sketchrnn.load() if taught else loaded
    if method:
        pictures.prefer(method)
    names = (sketchrnn.Item(path).name for path in pictures.contents.paths)
    vocabulary = Vocabulary.read(categories, loaded, names) if categories else None
    window = PadWindow(loaded, None if taught else model, pictures, vocabulary=vocabulary)
    for path in filter(None, (model if taught else None, file)):
        window.commands.open(path)
    window.run()
