"""A loaded model, and everything that it can be asked to do."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from sketchrnn.categories import Categories
from sketchrnn.errors import InputError
from sketchrnn.inference import completion, selection, variations
from sketchrnn.inference.best_of_n import (
    CANDIDATES,
    QUALITY,
    TEMPERATURE,
    Candidates,
    Sampler,
    SamplingOptions,
    check_count,
)
from sketchrnn.inference.completion import Pen
from sketchrnn.inference.encoding import Encoder
from sketchrnn.inference.live import LivePen
from sketchrnn.inference.recognizer import Guess, Guesses, Recognizer
from sketchrnn.inference.runtime import Arrays, Runtime, in_batches
from sketchrnn.inference.sampling import Cancellable, Condition, Decoder, OnnxDecoder, score
from sketchrnn.parallel import chunks, in_parallel
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.prepare import prepare
from sketchrnn.sketch.sketch import Bools, Floats, Ints, Sketch
from sketchrnn.sketch.stroke5 import to_stroke5
from sketchrnn.spec.conditioning import NO_CATEGORY
from sketchrnn.spec.model_file import ModelFile

_CHUNK = 1024  # drawings recognised together


class Model:
    """Get one from `load`. One model can serve several threads at once.

    The methods that draw share three arguments. `temperature` runs from 0, which always gives the
    same drawing, to about 1, which samples what the model learnt. `candidates` drawings are made
    for each one returned, and the most recognisable and varied are kept; 1 gives raw samples. A
    `seed` makes the result repeatable.

    `generate`, `complete` and `vary` also take a list, and return `n` drawings for each of its
    items in turn. That is several times faster than a loop.
    """

    def __init__(
        self, categories: Sequence[str], decoder: Decoder | None, runtime: Runtime | None = None
    ) -> None:
        self.categories = Categories(categories)
        self._decoder = decoder
        self.abilities = frozenset(runtime.manifest.abilities if runtime else ["draw"])
        self._runtime = runtime
        self._allowed: Bools | None = None
        self._recognizer = Recognizer(runtime) if runtime and runtime.manifest.recognizes else None
        self._encoder = Encoder(runtime) if runtime and runtime.manifest.encodes else None

    @classmethod
    def from_file(cls, file: ModelFile) -> "Model":
        runtime = Runtime(file)
        return cls(file.manifest.categories, OnnxDecoder(runtime), runtime)

    @property
    def decoder(self) -> Decoder:
        if self._decoder is None:
            raise InputError("this model was taught to recognise, and cannot draw")
        return self._decoder

    @property
    def recognizer(self) -> Recognizer:
        if self._recognizer is None:
            raise InputError("this model only draws; recognising needs one of several categories")
        return self._recognizer

    @property
    def encoder(self) -> Encoder:
        if self._encoder is None:
            raise InputError("this model has no encoder, so it cannot read a drawing into z")
        return self._encoder

    def interruptible(self, check: Callable[[], None]) -> "Model":
        """The same model, calling `check` before each sampled row so that it may raise."""
        other = copy(self)
        other._decoder = self._decoder and Cancellable(self._decoder, check)
        return other

    def limited_to(self, categories: Iterable[str]) -> "Model":
        """The same model, guessing among these categories alone."""
        other = copy(self)
        other._allowed = np.zeros(len(self.categories), bool)
        other._allowed[[self.categories.require(name) for name in categories]] = True
        return other

    def probabilities(self, sketches: Sequence[Sketch], unfinished: bool = False) -> Floats:
        """(sketches, categories), in the order of `categories`."""
        if not (listed := _listed(sketches)):
            return np.empty((0, len(self.categories)))
        return self.assess(listed, unfinished)[0]

    def probabilities_by_look(self, batch: Batch) -> Floats:
        """Whatever the order of the strokes, and in half the time."""
        return self.recognizer.probabilities(batch, traced=True)

    def assess(self, sketches: Sequence[Sketch], unfinished: bool = False) -> tuple[Floats, Bools]:
        """The probabilities, and for each sketch whether it is probably none of the categories."""
        batch = Batch.of(sketches)
        probabilities = self.recognizer.probabilities(batch, _traced(sketches), unfinished)
        best = (probabilities if self._allowed is None else probabilities * self._allowed).max(
            axis=1
        )
        return self._limited(probabilities), best < self.recognizer.unknown_below

    def recognize(self, sketch: Sketch, top: int = 5, *, unfinished: bool = False) -> Guesses:
        """The `top` likeliest categories as (word, p), best first.

        Any drawing may be a beginning; `unfinished` says that this one probably is.
        """
        return next(self.recognize_all([sketch], top, unfinished=unfinished))[1]

    def recognize_all(
        self, sketches: Iterable[Sketch], top: int = 5, *, unfinished: bool = False
    ) -> Iterator[tuple[Sketch, Guesses]]:
        """Pairs each sketch with its guesses. It is faster than `recognize` in a loop."""
        if top < 1:
            raise InputError(f"top must be at least 1, not {top}")
        for chunk in chunks(sketches, _CHUNK):
            for sketch, row, unknown in zip(chunk, *self.assess(_listed(chunk), unfinished)):
                best = np.argsort(-row, kind="stable")[:top]
                best = best if self._allowed is None else best[self._allowed[best]]
                guesses = Guesses(Guess(self.categories[i], float(row[i])) for i in best)
                guesses.unknown = bool(unknown)
                yield sketch, guesses

    def generate(
        self,
        category: str | Iterable[str] | None = None,
        n: int = 1,
        *,
        temperature: float = TEMPERATURE,
        candidates: int = CANDIDATES,
        seed: int | None = None,
    ) -> list[Sketch]:
        """`n` new drawings, from 0 to 255. A model of one category need not be told which."""
        sampler = self._sampler(n, temperature, candidates, seed)
        names = [category] if category is None or isinstance(category, str) else list(category)
        if not names:
            return []
        indices = np.array([self._index(name) for name in names])

        def propose(slots: Ints, rng: np.random.Generator) -> Candidates:
            state = self.decoder.start(indices[slots // n], Condition(quality=QUALITY))
            return sampler.draw(state, rng)

        return sampler.best(indices[:, None].repeat(n, axis=1), propose)

    def complete(
        self,
        sketch: Sketch | Iterable[Sketch],
        n: int = 1,
        *,
        category: str | None = None,
        unconditional: bool = False,
        insist: bool = False,
        pen: Pen = None,
        strokes: int | None = None,
        size: float | None = None,
        temperature: float = TEMPERATURE,
        candidates: int = CANDIDATES,
        seed: int | None = None,
    ) -> list[Sketch]:
        """`n` endings, best first: the sketch's own strokes, then new ones in its coordinates.

        Each has its category in `word`; without `category`, those follow the guesses. Where the
        sketch looks finished as that category, nothing is added unless you `insist`.
        `pen` says whether the last stroke is still being drawn, if that is known. `strokes` is the
        most to add, and `size` how large the drawing will be. `unconditional` keeps the sketch's z
        from a decoder that takes it, which is the paper's.
        """
        completion.check_options(pen, strokes, size)
        sampler = self._sampler(n, temperature, candidates, seed)
        if not (sketches := _listed(sketch)):
            return []
        prefixes = self.prefixes(sketches, n, category, unconditional)._replace(pen=pen, size=size)
        return completion.complete(sampler, prefixes, insist, strokes)

    def prefixes(
        self, sketches: Sequence[Sketch], n: int, category: str | None, unconditional: bool
    ) -> completion.Prefixes:
        """Encodes unfinished sketches once: `n` categories for each, and its size as each."""
        batch, encoder, posterior = Batch.of(sketches), self._encoder, None
        summary = encoder.summarise(batch) if encoder else None
        wanted = self._categories_of(sketches, category, n, summary, unfinished=True)
        if encoder and summary:
            size_logits = encoder.size_logits(summary["features"], wanted)
            if encoder.reads_prefixes and not unconditional:
                posterior = encoder.posterior(batch, summary["features"])
        else:
            by_likelihood = partial(completion.size_logits_by_likelihood, self.decoder)
            pairs = list(zip(sketches, wanted))
            size_logits = np.array(in_parallel(lambda pair: by_likelihood(*pair), pairs))
        return completion.Prefixes(sketches, wanted, size_logits, posterior)

    def live(
        self,
        category: str | None = None,
        size: float | None = None,
        *,
        temperature: float = TEMPERATURE,
        candidates: int = CANDIDATES,
        seed: int | None = None,
    ) -> LivePen:
        """A pen that takes points as they come. `size` is how large the drawing will be."""
        completion.check_options(None, None, size)
        sampler = self._sampler(1, temperature, candidates, seed)
        guessing = category is None and self._recognizer is not None
        return LivePen(self, sampler, None if guessing else self._index(category), size)

    def vary(
        self,
        sketch: Sketch | Iterable[Sketch],
        n: int = 1,
        *,
        category: str | None = None,
        temperature: float = TEMPERATURE,
        candidates: int = CANDIDATES,
        seed: int | None = None,
    ) -> list[Sketch]:
        """`n` redrawings of a finished sketch from its z, as its best guess or as `category`."""
        sampler = self._sampler(n, temperature, candidates, seed)
        if not (sketches := _listed(sketch)):
            return []
        posterior = self.encoder.posterior(Batch.of(sketches))
        wanted = self._categories_of(sketches, category)[:, 0]
        return variations.vary(sampler, sketches, wanted, posterior, n)

    def interpolate(
        self,
        first: Sketch,
        last: Sketch,
        n: int = 8,
        *,
        temperature: float = TEMPERATURE,
        candidates: int = CANDIDATES,
        seed: int | None = None,
    ) -> list[Sketch]:
        """`n` drawings that turn from a redrawing of `first` into one of `last`."""
        sampler, ends = self._sampler(n, temperature, candidates, seed, least=2), [first, last]
        posterior = self.encoder.posterior(Batch.of(ends))
        return variations.morph(sampler, ends, self._categories_of(ends, None)[:, 0], posterior, n)

    def encode(self, sketches: Sketch | Iterable[Sketch]) -> Floats:
        """(sketches, Z): the mean of each sketch's posterior over z."""
        encoder, listed = self.encoder, _listed(sketches)
        parts = [encoder.posterior(Batch.of(chunk)).mean for chunk in chunks(listed, _CHUNK)]
        return np.concatenate([np.empty((0, encoder.latent), np.float32), *parts])

    def decode(
        self,
        z: ArrayLike,
        category: str | None = None,
        *,
        temperature: float = TEMPERATURE,
        candidates: int = CANDIDATES,
        seed: int | None = None,
    ) -> list[Sketch]:
        """A drawing for each row of (n, Z) `z`. Without a `category`, z alone decides."""
        rows, width = np.atleast_2d(np.asarray(z, np.float32)), self.encoder.latent
        if rows.ndim != 2 or rows.shape[1] != width or not np.isfinite(rows).all():
            raise InputError(f"z must be rows of {width} finite numbers, as `encode` returns")
        if not len(rows):
            return []
        sampler = self._sampler(len(rows), temperature, candidates, seed)
        # Only a decoder with an encoder of its own has learnt to draw with no category.
        unnamed = category is None and len(self.categories) > 1 and not self.encoder.reads_prefixes
        index = NO_CATEGORY if unnamed else self._index(category)
        return variations.decode(sampler, rows, np.full(len(rows), index))

    def log_likelihood(
        self, sketches: Sketch | Iterable[Sketch], category: str | Iterable[str] | None = None
    ) -> Floats:
        """(sketches,) nats: the log density of each as one `category`, or as its own of several.

        It is of the points and pen states once the sketch is scaled to 255 and simplified, given
        no z. It falls with each point, so divide by their number to compare drawings.
        """
        decoder, listed = self.decoder, _listed(sketches)
        names = [category] if category is None or isinstance(category, str) else list(category)
        if len(names) not in (1, len(listed)):
            raise InputError(f"give one category, or one for each of the {len(listed)} sketches")
        if not listed:
            return np.empty(0)
        indices = np.broadcast_to([self._index(name) for name in names], len(listed))
        batch = prepare(Batch.of(listed), decoder.tolerance)

        def run(group: Ints) -> Arrays:
            state = decoder.start(indices[group], Condition())
            return {"nats": np.sum(score(decoder, state, to_stroke5(batch.take(group))), (0, 2))}

        return -in_batches(run, batch.lengths)["nats"]

    def _limited(self, probabilities: Floats) -> Floats:
        if self._allowed is None:
            return probabilities
        kept = (probabilities + 1e-20) * self._allowed
        return kept / kept.sum(axis=1, keepdims=True)

    def _sampler(
        self, n: int, temperature: float, candidates: int, seed: int | None, least: int = 1
    ) -> Sampler:
        check_count(n, least)
        options = SamplingOptions(temperature, candidates, seed)
        return Sampler(self.decoder, self._recognizer, self.categories, options)

    def _index(self, name: str | None) -> int:
        if name is not None:
            return self.categories.require(name)
        if len(self.categories) > 1:
            raise InputError(f"name a category, such as {self.categories[0]!r}")
        return 0

    def _categories_of(
        self,
        sketches: Sequence[Sketch],
        name: str | None,
        n: int = 1,
        summary: Arrays | None = None,
        unfinished: bool = False,
    ) -> Ints:
        """(sketches, n) categories: the one that is named, or else shares of the guesses."""
        if name is None and self._recognizer:
            batch, traced = Batch.of(sketches), _traced(sketches)
            guesses = self._recognizer.probabilities(batch, traced, unfinished, summary)
            return np.array([selection.share_out(row, n) for row in self._limited(guesses)])
        return np.full((len(sketches), n), self._index(name))


def _traced(sketches: Sequence[Sketch]) -> Bools:
    return np.array([sketch.traced for sketch in sketches])


def _listed(sketches: Sketch | Iterable[Sketch]) -> list[Sketch]:
    listed = [sketches] if isinstance(sketches, Sketch) else list(sketches)
    if not all(isinstance(sketch, Sketch) for sketch in listed):
        raise InputError("a drawing must be a Sketch; make one with Sketch(strokes)")
    return listed
