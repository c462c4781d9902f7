"""What a recipe means for a given dataset: the stages, and the settings left open."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from sketchrnn.network import losses
from sketchrnn.network.network import DRAWING_PARTS, Network
from sketchrnn.training.batches import (
    FEW_LENGTHS,
    PADDED_LENGTHS,
    BatchMaker,
    DecoderInputs,
    Halves,
    Packing,
)
from sketchrnn.training.dataset import Dataset
from sketchrnn.training.recipe import DEFAULT_MINUTES, Recipe

Loss = Callable[[Network, losses.Tensors], losses.Tensors]

FEWEST_STEPS = 100  # a part that starts from nothing is of no use after fewer

_HEAD_RATE = 5e-3
_SCARCE = 50_000  # drawings; with fewer, a network soon learns them by heart
_SHORT_MINUTES, _SHORT_STEPS = 4, 50  # of a stage
_WARM_UP_STEPS = 20
_DECAY_SHARE = 0.6
_ANNEAL_SHARE, _ANNEAL_STEPS = 0.3, 4000  # whichever comes first


@dataclass(frozen=True)
class Stage:
    name: str
    share: float  # of the run's minutes or steps
    loss: Loss
    parts: tuple[str, ...]  # of the network; the rest stay as they are
    batch: int
    batches: Callable[[BatchMaker], Iterator[Halves]]
    validation_drawings: int
    learning_rate: float
    weight_decay: float
    fresh: bool  # whether its parts, or some category in them, start from nothing
    kept_categories: int = 0  # the first so many, which a head must go on scoring as it did
    new_from: int | None = None  # the first category whose embedding has everything to learn

    def lengths(self, recipe: Recipe) -> tuple[int, ...]:
        if recipe.steps:
            short = self.share * recipe.steps < _SHORT_STEPS
        else:
            short = self.share * (recipe.minutes or DEFAULT_MINUTES) < _SHORT_MINUTES
        return FEW_LENGTHS if short else PADDED_LENGTHS

    def rate(self, step: int, progress: float) -> float:
        """Warms up, holds, then falls in a straight line to nothing."""
        return self.learning_rate * min(
            (step + 1) / _WARM_UP_STEPS, 1, (1 - progress) / _DECAY_SHARE
        )


def kl_weight(recipe: Recipe, step: int, progress: float) -> float:
    """Rises from a fiftieth of its value, so that the decoder learns to use z while z is cheap."""
    return recipe.kl_weight * min(1, 0.02 + max(progress / _ANNEAL_SHARE, step / _ANNEAL_STEPS))


def choose_size(recipe: Recipe, drawings: int) -> str:
    return recipe.size or ("small" if drawings < _SCARCE else "standard")


def plan_stages(
    recipe: Recipe, network: Network, dataset: Dataset, kept: int, known: int
) -> list[Stage]:
    """The recogniser learns several times faster than the decoder, so it goes first, alone.

    `known` categories come from an earlier model. With `kept` categories to protect, only the new
    categories' part of the recogniser's heads may change.
    """
    scarce, paper = len(dataset) < _SCARCE, recipe.size == "paper"
    batch = recipe.batch or (100 if paper else 64 if scarce else 128)
    dropout = (0.1 if scarce or paper else 0.0) if recipe.dropout is None else recipe.dropout
    decay = (0.1 if scarce else 0.02) if recipe.weight_decay is None else recipe.weight_decay
    tuning = bool(known) and not recipe.new_decoder
    rate = (3e-4 if scarce else 1.5e-3) if tuning else 3e-3 * (1 + scarce)
    grown = 0 < known < len(dataset.categories)
    # Guesses depend on the size head, so with a recogniser it changes only for new categories.
    sizing = network.encodes and ((bool(kept) and grown) or not network.recognizes)
    packing = Packing.of(dataset, batch, network.sizes)
    inputs = DecoderInputs(packing, network.encodes, sizing, dropout)
    drawing = Stage(
        "drawing",
        share=1,
        loss=partial(losses.drawing_loss, free_nats=recipe.free_nats),
        parts=(*DRAWING_PARTS, *["size"] * sizing),
        batch=batch,
        batches=lambda maker: maker.drawings(batch, inputs),
        validation_drawings=512 if scarce else 2048,
        learning_rate=recipe.learning_rate or rate,
        weight_decay=decay,
        fresh=grown or not tuning,
        new_from=known if grown and tuning else None,
    )
    if not network.recognizes:  # no guess depends on the encoder, so it learns here
        return [replace(drawing, parts=(*drawing.parts, "encoder"))]

    size = recipe.recognizer_batch
    branch = replace(drawing, batch=size, validation_drawings=8192, new_from=None)
    branch = replace(branch, fresh=grown or not known)
    strokes = replace(
        branch,
        name="strokes",
        share=recipe.strokes_share,
        loss=losses.stroke_loss,
        parts=("stroke_head", "encoder", "size"),
        batches=lambda maker: maker.strokes(size, recipe.strokes_unfinished),
    )
    image = replace(
        branch,
        name="image",
        share=recipe.image_share,
        loss=losses.image_loss,
        parts=("image_head", "image"),
        batches=lambda maker: maker.images(size, recipe.image_unfinished),
    )
    branches = [strokes, image]
    if kept:
        time_share = 0.3 if len(dataset.categories) > kept else 0
        branches = [
            replace(
                b,
                parts=b.parts[:1],
                share=b.share * time_share,
                kept_categories=kept,
                learning_rate=_HEAD_RATE,
            )
            for b in branches
        ]
    drawing = replace(drawing, share=1 - sum(stage.share for stage in branches))
    return [stage for stage in (*branches, drawing) if stage.share > 1e-9]
