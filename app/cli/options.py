"""The arguments that several commands share."""

import dataclasses
import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sketchrnn.inference.best_of_n import CANDIDATES, TEMPERATURE, SamplingOptions
from sketchrnn.search import methods

Paths = Annotated[
    list[Path],
    Argument(help="Files of drawings, folders of them, or - for standard input.", readable=False),
]
File = Annotated[
    Path,
    Argument(help="A file of drawings in any format, or - for standard input.", readable=False),
]
Format = Annotated[
    str | None,
    Option("--format", help="The format of a folder's files (svg), or of - (ndjson)."),
]
Force = Annotated[
    bool, Option("--force", help="Let the output replace an input, a model or a read-only file.")
]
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
Seed = Annotated[int | None, Option("--seed", help="Makes the result repeatable.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
RecognizedOnly = Annotated[
    bool, Option("--recognized-only", help="Leave out drawings that the game did not recognise.")
]


@dataclasses.dataclass(frozen=True)
class Sampling(SamplingOptions):
    temperature: Annotated[
        float, Option("-t", "--temperature", help="0 always draws the same; 1 is loose.")
    ] = TEMPERATURE
    candidates: Annotated[
        int, Option("--candidates", help="How many to draw for each one kept; 1 gives raw samples.")
    ] = CANDIDATES
    seed: Seed = None


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer each field of a parameter that is a dataclass, as an option of its own."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        n: p.annotation for n, p in own.items() if dataclasses.is_dataclass(p.annotation)
    }
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}
    shown = {name: parameter for name, parameter in own.items() if name not in groups}
    for parameters in fields.values():
        shown = shown | {n: p for n, p in parameters.items() if n not in shown}

    @wraps(command)
    def run(**given: Any) -> None:
        built = {n: group(**{f: given[f] for f in fields[n]}) for n, group in groups.items()}
        command(**{name: given[name] for name in own if name not in groups}, **built)

    keywords = [p.replace(kind=inspect.Parameter.KEYWORD_ONLY) for p in shown.values()]
    run.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    run.__annotations__ = {name: parameter.annotation for name, parameter in shown.items()}
    return run
