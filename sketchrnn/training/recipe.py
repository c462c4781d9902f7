"""The settings of one run of training. Imports nothing heavy, so mistakes are caught at once."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from sketchrnn.errors import InputError
from sketchrnn.inference.sizes import PRESETS

Share = Annotated[float, Meta(ge=0, le=1)]
DEFAULT_MINUTES = 10.0


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """None means "chosen to suit the data"; docs/training.md describes each setting."""

    size: str | None = None
    minutes: Annotated[float, Meta(gt=0, le=1e6)] | None = None
    steps: Annotated[int, Meta(gt=0)] | None = None
    decoder_only: bool = False
    recognized_only: bool = False
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    # Shares of the run for the two recogniser branches; the decoder gets the rest.
    strokes_share: Share = 0.2
    image_share: Share = 0.25
    batch: Annotated[int, Meta(ge=2, multiple_of=2)] | None = None  # the decoder's
    recognizer_batch: Annotated[int, Meta(ge=2, multiple_of=2)] = 256
    learning_rate: Annotated[float, Meta(gt=0)] | None = None
    weight_decay: Share | None = None
    dropout: Annotated[float, Meta(ge=0, lt=1)] | None = None  # the share dropped, not kept
    kl_weight: Annotated[float, Meta(ge=0)] = 0.5
    bfloat16: bool | None = None

    def __post_init__(self) -> None:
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


def make_recipe(path: Path | None = None, **settings: Any) -> Recipe:
    """Reads a TOML recipe, if there is one, and overrides it with any settings but None."""
    given = {name: value for name, value in settings.items() if value is not None}
    try:
        base = msgspec.toml.decode(path.read_text("utf-8-sig")) if path else {}
        if given.keys() & {"minutes", "steps"}:
            base |= {"minutes": None, "steps": None}
        return msgspec.convert(base | given, Recipe)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path or 'training settings'}: {error}") from None
