"""A loaded model, and everything that it can be asked to do."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from sketchrnn.categories import Categories
from sketchrnn.errors import InputError
from sketchrnn.inference import final_size, latent, selection
from sketchrnn.inference.artist import CANDIDATES, TEMPERATURE, Artist, Style, check_count
from sketchrnn.inference.completion import Completer, size_logits_by_likelihood
from sketchrnn.inference.model_file import ModelFile
from sketchrnn.inference.recognizer import Guess, Guesses, Recognizer
from sketchrnn.inference.runtime import Runtime
from sketchrnn.inference.sampling import Decoder, OnnxDecoder, Pen, Watched
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.measure import chamfer
from sketchrnn.sketch.prepare import prepare
from sketchrnn.sketch.sketch import Bools, Floats, Ints, Sketch

_CHUNK = 1024  # drawings recognised together
_LIKENESS_BONUS = 2.0  # in probability, for a step of a morph that looks just like an end
_CHAMFER_SPACING = 6.0  # px of 255


class Model:
    """Get one from `load`. One model can serve several threads at once.

    The methods that draw share three arguments. `temperature` runs from 0, which always gives the
    same drawing, to about 1, which is as loose as the people were. `candidates` drawings are made
    for each one returned, and the most recognisable and varied are kept; 1 gives raw samples. A
    `seed` makes the result repeatable.
    """

    def __init__(
        self, categories: Sequence[str], decoder: Decoder, runtime: Runtime | None = None
    ) -> None:
        self.categories = Categories(categories)
        self.decoder = decoder
        self.abilities = frozenset(runtime.manifest.abilities if runtime else ["draw"])
        self._runtime = runtime
        judge = Recognizer(runtime) if runtime and "recognize" in self.abilities else None
        self._artist = Artist(decoder, judge, self.categories)

    @classmethod
    def from_file(cls, file: ModelFile) -> "Model":
        runtime = Runtime(file)
        return cls(file.manifest.categories, OnnxDecoder(runtime), runtime)

    @property
    def recognizer(self) -> Recognizer:
        if self._artist.judge is None:
            raise InputError("this model only draws; recognising needs one of several categories")
        return self._artist.judge

    def interruptible(self, check: Callable[[], None]) -> "Model":
        """The same model, calling `check` before each sampled row so that it may raise."""
        return Model(self.categories, Watched(self.decoder, check), self._runtime)

    def probabilities(self, sketches: Sequence[Sketch]) -> Floats:
        """(sketches, categories), in the order of `categories`."""
        return self.assess(sketches)[0]

    def probabilities_by_look(self, batch: Batch) -> Floats:
        """Whatever the order of the strokes, and in half the time."""
        return self.recognizer.probabilities(batch, traced=True)

    def assess(self, sketches: Sequence[Sketch]) -> tuple[Floats, Bools]:
        """The probabilities, and for each sketch whether it is probably none of the categories."""
        traced = np.array(["traced" in sketch.info for sketch in sketches])
        probabilities = self.recognizer.probabilities(Batch.of(sketches), traced)
        return probabilities, probabilities.max(axis=1) < self.recognizer.unknown_below

    def recognize(self, sketch: Sketch, top: int = 5) -> Guesses:
        """The `top` likeliest categories as (word, p), best first."""
        return next(self.recognize_all([sketch], top))[1]

    def recognize_all(
        self, sketches: Iterable[Sketch], top: int = 5
    ) -> Iterator[tuple[Sketch, Guesses]]:
        """Pairs each sketch with its guesses. It is faster than `recognize` in a loop."""
        if top < 1:
            raise InputError(f"top must be at least 1, not {top}")
        stream = iter(sketches)
        while chunk := list(islice(stream, _CHUNK)):
            for sketch, row, unknown in zip(chunk, *self.assess(chunk)):
                best = np.argsort(-row, kind="stable")[:top]
                guesses = Guesses(Guess(self.categories[i], float(row[i])) for i in best)
                guesses.unknown = bool(unknown)
                yield sketch, guesses

    def generate(
        self,
        category: str | None = None,
        n: int = 1,
        *,
        temperature: float = TEMPERATURE,
        candidates: int = CANDIDATES,
        seed: int | None = None,
    ) -> list[Sketch]:
        """`n` new drawings, from 0 to 255. A model of one category need not be told which."""
        check_count(n)
        wanted = np.full(n, self._category(category))

        def propose(slots: Ints, rng: np.random.Generator) -> tuple[list[Sketch], Floats]:
            return self._artist.from_nothing(self.decoder.start(wanted[slots]), temperature, rng)

        return self._artist.best(wanted, wanted, propose, Style(temperature, candidates, seed))

    def complete(
        self,
        sketch: Sketch,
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
        check_count(n)
        style = Style(temperature, candidates, seed)
        if category is None and self._artist.judge:
            wanted = np.array(selection.share_out(self.probabilities([sketch])[0], n))
        else:
            wanted = np.full(n, self._category(category))
        if "encode" in self.abilities:
            reading = self._read(sketch, wanted)
            size_logits, given = reading.size_logits, None if unconditional else reading
        else:
            size_logits, given = size_logits_by_likelihood(self.decoder, sketch, wanted), None
        if insist or pen == "down":
            size_logits[:, final_size.FINISHED] = -np.inf
        propose = Completer(self.decoder, sketch, wanted, size_logits, given, pen, temperature)
        return self._artist.best(wanted, wanted, propose, style)

    def vary(
        self,
        sketch: Sketch,
        n: int = 1,
        *,
        category: str | None = None,
        temperature: float = TEMPERATURE,
        candidates: int = CANDIDATES,
        seed: int | None = None,
    ) -> list[Sketch]:
        """`n` redrawings of a finished sketch from its z, as its best guess or as `category`."""
        check_count(n)
        wanted = np.full(n, self._category(category, sketch))
        reading = self._read(sketch, wanted[:1])
        (original,) = prepare(Batch.of([sketch])).sketches()

        def propose(slots: Ints, rng: np.random.Generator) -> tuple[list[Sketch], Floats]:
            z = latent.flagged(reading.sample(slots * 0, temperature, rng), latent.WHOLE)
            state = self.decoder.start(wanted[slots], z)
            drawn, bonuses = self._artist.from_nothing(state, temperature, rng)
            gaps = [chamfer(redrawn, original, _CHAMFER_SPACING) for redrawn in drawn]
            return drawn, bonuses - np.log1p(gaps)  # half as far is worth about 0.6 in probability

        return self._artist.best(wanted, wanted, propose, Style(temperature, candidates, seed))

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
        check_count(n, least=2)
        ends = np.array([self._category(None, sketch) for sketch in (first, last)])
        shares = np.linspace(0, 1, n)
        z = latent.slerp(self._read(first, ends).mean[0], self._read(last, ends).mean[0], shares)
        originals = selection.silhouettes(Batch.of([first, last]))

        def propose(slots: Ints, rng: np.random.Generator) -> tuple[list[Sketch], Floats]:
            share = shares[slots, None].astype(np.float32)
            given = latent.flagged(z[slots], latent.WHOLE)
            # The state is linear in the category's embedding, so blending states blends categories.
            a, b = (self.decoder.start(np.full(len(slots), end), given) for end in ends)
            state = [x + share * (y - x) for x, y in zip(a, b)]
            drawn, bonuses = self._artist.from_nothing(state, temperature, rng)
            likeness = selection.silhouettes(Batch.of(drawn)) @ originals.T
            return drawn, bonuses + _LIKENESS_BONUS * (
                likeness * np.hstack([1 - share, share])
            ).sum(1)

        wanted = ends[(shares > 0.5).astype(int)]
        return self._artist.best(
            wanted, np.arange(n), propose, Style(temperature, candidates, seed)
        )

    def _category(self, name: str | None, sketch: Sketch | None = None) -> int:
        if "draw" not in self.abilities:
            raise InputError("this model was taught to recognise, and cannot draw")
        if name is not None:
            return self.categories.require(name)
        if len(self.categories) == 1:
            return 0
        if sketch is not None and self._artist.judge:
            return int(self.probabilities([sketch]).argmax())
        raise InputError(f"name a category, such as {self.categories[0]!r}")

    def _read(self, sketch: Sketch, categories: Ints) -> latent.Reading:
        if self._runtime is None or "encode" not in self.abilities:
            raise InputError("this model is only a decoder, so it cannot read a drawing into z")
        return latent.Reading.of(self._runtime, sketch, categories)
