"""`sketchrnn pad`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument

import sketchrnn

from . import options


def pad(
    file: Annotated[Path | None, Argument(help="A drawing to start from.", readable=False)] = None,
    gallery: options.GalleryPath = None,
    method: options.Method = None,
    model: options.ModelPath = None,
) -> None:
    """Open the drawing pad."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    from ..pad.window import PadWindow

    # Mistakes in the arguments are told here, where they were typed.
    sketch = next(sketchrnn.read(file)) if file else None
    pictures = sketchrnn.Gallery(gallery)
    if method:
        pictures.prefer(method)
    window = PadWindow(sketchrnn.load(model), model, pictures)
    if sketch:
        window.session.place(sketch)
    window.run()
