"""The settings of one run of training. Imports nothing heavy, so mistakes are caught at once."""

import math
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from sketchrnn.errors import InputError
from sketchrnn.spec.config import PRESETS

Share = Annotated[float, Meta(ge=0, le=1)]
DEFAULT_MINUTES = 10.0


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """None means "chosen to suit the data"; docs/training.md describes each setting."""

    size: str | None = None
    minutes: Annotated[float, Meta(gt=0, le=1e6)] | None = None
    steps: Annotated[int, Meta(gt=0)] | None = None
    decoder_only: bool = False
    new_decoder: bool = False  # keep only the recogniser of the model to go on from
    recognized_only: bool = False
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    # Shares of the run for the two recogniser branches; the decoder gets the rest.
    strokes_share: Share = 0.2
    image_share: Share = 0.25
    # Shares of what each branch is shown that are only the beginnings of drawings.
    strokes_unfinished: Share = 0.4
    image_unfinished: Share = 0.25
    # The share of each category that the decoder learns from.
    clearest: Annotated[float, Meta(gt=0, le=1)] = 1.0
    batch: Annotated[int, Meta(ge=2, multiple_of=2)] | None = None  # the decoder's
    recognizer_batch: Annotated[int, Meta(ge=2, multiple_of=2)] = 256
    learning_rate: Annotated[float, Meta(gt=0)] | None = None
    weight_decay: Share | None = None
    dropout: Annotated[float, Meta(ge=0, lt=1)] | None = None  # the share dropped, not kept
    kl_weight: Annotated[float, Meta(ge=0)] = 0.3
    # For each dimension of z; KL below this costs nothing, as in the paper.
    free_nats: Annotated[float, Meta(ge=0)] = 0.4
    bfloat16: bool | None = None

    def __post_init__(self) -> None:
        for field in msgspec.structs.fields(self):  # msgspec checks only what it decodes
            try:
                value = getattr(self, field.name)
                msgspec.convert(value.item() if hasattr(value, "item") else value, field.type)
            except msgspec.ValidationError as error:
                raise InputError(f"{field.name} cannot be {value!r}: {error}") from None
        if self.size is not None and self.size not in PRESETS:
            raise InputError(f"no size is called {self.size!r}; choose {', '.join(PRESETS)}")
        if self.minutes is not None and self.steps is not None:
            raise InputError("give minutes or steps, not both")
        if self.strokes_share + self.image_share > 1:
            raise InputError("strokes_share and image_share add up to more than 1")

    def updated(self, other: "Recipe") -> "Recipe":
        """For resuming: takes the length and the tuning that `other` sets, and keeps the rest."""
        tuning = ("batch", "learning_rate", "weight_decay", "dropout", "bfloat16")
        changes = {name: value for name in tuning if (value := getattr(other, name)) is not None}
        if other.minutes or other.steps:
            changes |= {"minutes": other.minutes, "steps": other.steps}
        return msgspec.structs.replace(self, **changes)


def make_recipes(path: Path | None = None, **settings: Any) -> list[Recipe]:
    """Reads a TOML recipe, if there is one, and overrides it with any settings but None.

    Each `[[run]]` table is one run, with the settings above the first as its defaults. A length
    that is given is shared between the runs as their minutes are.
    """
    given = {name: value for name, value in settings.items() if value is not None}
    try:
        common = msgspec.toml.decode(path.read_text("utf-8-sig")) if path else {}
        tables = msgspec.convert(common.pop("run", None) or [{}], list[dict[str, Any]])
        runs = [msgspec.convert(common | table, Recipe) for table in tables]
        lengths = [run.minutes or DEFAULT_MINUTES for run in runs]
        return [_overridden(run, given, n / sum(lengths)) for run, n in zip(runs, lengths)]
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path or 'training settings'}: {error}") from None


def _overridden(recipe: Recipe, given: dict[str, Any], share: float) -> Recipe:
    if given.keys() & {"minutes", "steps"}:
        minutes, steps = given.get("minutes"), given.get("steps")
        given = given | {
            "minutes": minutes and minutes * share,
            "steps": steps and math.ceil(steps * share),
        }
    return msgspec.convert(msgspec.structs.asdict(recipe) | given, Recipe)
