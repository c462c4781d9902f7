"""A loaded model, and everything that it can be asked to do."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from sketchrnn.categories import Categories
from sketchrnn.errors import InputError
from sketchrnn.inference import latent, selection, variations
from sketchrnn.inference.best_of_n import (
    CANDIDATES,
    TEMPERATURE,
    Sampler,
    SamplingOptions,
    check_count,
)
from sketchrnn.inference.completion import Completer, size_logits_by_likelihood
from sketchrnn.inference.recognizer import Guess, Guesses, Recognizer
from sketchrnn.inference.runtime import Runtime
from sketchrnn.inference.sampling import Cancellable, Decoder, OnnxDecoder, Pen
from sketchrnn.parallel import chunks, in_parallel
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.sketch import Bools, Floats, Ints, Sketch
from sketchrnn.spec import final_size
from sketchrnn.spec.model_file import ModelFile

_CHUNK = 1024  # drawings recognised together


class Model:
    """Get one from `load`. One model can serve several threads at once.

    The methods that draw share three arguments. `temperature` runs from 0, which always gives the
    same drawing, to about 1, which is as loose as the people were. `candidates` drawings are made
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
        self._judge = Recognizer(runtime) if runtime and "recognize" in self.abilities else None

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
        if self._judge is None:
            raise InputError("this model only draws; recognising needs one of several categories")
        return self._judge

    def interruptible(self, check: Callable[[], None]) -> "Model":
        """The same model, calling `check` before each sampled row so that it may raise."""
        return Model(self.categories, Cancellable(self.decoder, check), self._runtime)

    def probabilities(self, sketches: Sequence[Sketch], unfinished: bool = False) -> Floats:
        """(sketches, categories), in the order of `categories`."""
        return self.assess(sketches, unfinished)[0]

    def probabilities_by_look(self, batch: Batch) -> Floats:
        """Whatever the order of the strokes, and in half the time."""
        return self.recognizer.probabilities(batch, traced=True)

    def assess(self, sketches: Sequence[Sketch], unfinished: bool = False) -> tuple[Floats, Bools]:
        """The probabilities, and for each sketch whether it is probably none of the categories."""
        traced = np.array(["traced" in sketch.info for sketch in sketches])
        probabilities = self.recognizer.probabilities(Batch.of(sketches), traced, unfinished)
        return probabilities, probabilities.max(axis=1) < self.recognizer.unknown_below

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
            for sketch, row, unknown in zip(chunk, *self.assess(chunk, unfinished)):
                best = np.argsort(-row, kind="stable")[:top]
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
        places = np.array([self._place(name) for name in names])

        def propose(slots: Ints, rng: np.random.Generator) -> tuple[list[Sketch], Floats]:
            return sampler.from_nothing(self.decoder.start(places[slots // n]), rng)

        return sampler.best(places[:, None].repeat(n, axis=1), propose)

    def complete(
        self,
        sketch: Sketch | Iterable[Sketch],
        n: int = 1,
        *,
        category: str | None = None,
        unconditional: bool = False,
        insist: bool = False,
        pen: Pen = None,
        temperature: float = TEMPERATURE,
        candidates: int = CANDIDATES,
        seed: int | None = None,
    ) -> list[Sketch]:
        """`n` endings, best first: the sketch's own strokes, then new ones in its coordinates.

        Each has its category in `word`; without `category`, those follow the guesses. Where the
        sketch looks finished as that category, nothing is added unless you `insist`.
        `unconditional` keeps z from the decoder. `pen` says whether the last stroke is still being
        drawn, if that is known.
        """
        sampler = self._sampler(n, temperature, candidates, seed)
        if not (sketches := _listed(sketch)):
            return []
        wanted = self._places(category, sketches, n, unfinished=True)
        if "encode" in self.abilities:
            reading = self._read(sketches, wanted)
            size_logits, given = reading.size_logits, None if unconditional else reading
        else:
            pairs = list(zip(sketches, wanted))
            each = in_parallel(lambda pair: size_logits_by_likelihood(self.decoder, *pair), pairs)
            size_logits, given = np.concatenate(each), None
        if insist or pen == "down":
            size_logits[:, final_size.FINISHED] = -np.inf
        propose = Completer(sampler, sketches, n, wanted.ravel(), size_logits, given, pen)
        return sampler.best(wanted, propose)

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
        wanted = self._places(category, sketches, 1)
        reading = self._read(sketches, wanted)
        propose = variations.variations(sampler, sketches, wanted[:, 0], reading, n)
        return sampler.best(wanted.repeat(n, axis=1), propose)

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
        places, shares = self._places(None, ends, 1), np.linspace(0, 1, n)
        propose = variations.morph(sampler, ends, places[:, 0], self._read(ends, places), shares)
        return sampler.best(places[(shares > 0.5).astype(int)], propose)

    def _sampler(
        self, n: int, temperature: float, candidates: int, seed: int | None, least: int = 1
    ) -> Sampler:
        check_count(n, least)
        style = SamplingOptions(temperature, candidates, seed)
        return Sampler(self.decoder, self._judge, self.categories, style)

    def _place(self, name: str | None) -> int:
        if name is not None:
            return self.categories.require(name)
        if len(self.categories) > 1:
            raise InputError(f"name a category, such as {self.categories[0]!r}")
        return 0

    def _places(
        self, name: str | None, sketches: Sequence[Sketch], n: int, unfinished: bool = False
    ) -> Ints:
        """(sketches, n) categories: the one that is named, or else shares of the guesses."""
        if name is None and self._judge:
            guesses = self.probabilities(sketches, unfinished)
            return np.array([selection.share_out(row, n) for row in guesses])
        return np.full((len(sketches), n), self._place(name))

    def _read(self, sketches: Sequence[Sketch], categories: Ints) -> latent.Encoding:
        if self._runtime is None or "encode" not in self.abilities:
            raise InputError("this model is only a decoder, so it cannot read a drawing into z")
        return latent.Encoding.of(self._runtime, Batch.of(sketches), categories)


def _listed(sketches: Sketch | Iterable[Sketch]) -> list[Sketch]:
    return [sketches] if isinstance(sketches, Sketch) else list(sketches)
