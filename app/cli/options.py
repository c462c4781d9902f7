"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sketchrnn.search import methods

Paths = Annotated[
    list[Path], Argument(help="Files of drawings, or folders of them.", readable=False)
]
File = Annotated[Path, Argument(help="A file of drawings, in any format.", readable=False)]
Output = Annotated[
    str,
    Option(
        "-o",
        "--output",
        help="The file to write, in the format that its extension names; or a folder, "
        "ending in /, to get a file for each drawing.",
    ),
]
Each = Annotated[str, Option("--format", help="The format of each file, when writing to a folder.")]
Animate = Annotated[bool, Option("--animate", help="Make an SVG draw itself.")]
ModelPath = Annotated[
    Path | None,
    Option("--model", help="A model file, or Google's .gen.json.", show_default="bundled"),
]
GalleryPath = Annotated[
    Path | None, Option("--gallery", help="An index of pictures.", show_default="OpenMoji")
]
Method = Annotated[
    str | None,
    Option("--method", help=f"One of {', '.join(methods.NAMES)}.", show_default="the index's own"),
]
Category = Annotated[
    str | None, Option("--category", help="What to draw it as.", show_default="the guesses")
]
Temperature = Annotated[
    float, Option("-t", "--temperature", help="0 always draws the same; 1 is loose.")
]
Candidates = Annotated[
    int, Option("--candidates", help="How many to draw for each one kept; 1 gives raw samples.")
]
Seed = Annotated[int | None, Option("--seed", help="Makes the result repeatable.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
RecognizedOnly = Annotated[
    bool, Option("--recognized-only", help="Leave out drawings that the game did not recognise.")
]
