"""`sketchrnn serve`."""

from typing import Annotated

from typer import Option

import sketchrnn
from sketchrnn import extras

from . import options
from .console import say


def serve(
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    allow_origin: Annotated[
        list[str] | None,
        Option(help="A site whose pages may call it, such as https://editor.p5js.org."),
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(help="Another name by which browsers reach this machine.")
    ] = None,
    model: options.ModelPath = None,
    gallery: options.GalleryPath = None,
) -> None:
    """Answer recognize, generate, complete and search as JSON, with a page to draw on."""
    extras.require("serve", "serving")
    from ..server.api import make_app
    from ..server.listening import listen, run

    names = [host, *(allow_host or ())]
    app = make_app(sketchrnn.load(model), sketchrnn.Gallery(gallery), names, allow_origin or ())
    with listen(host, port) as listener:
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        say(f"Draw at {address}/ and see {address}/docs for the API. Ctrl-C stops it.")
        run(app, listener)
