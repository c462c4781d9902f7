"""A model that was taught from examples, and keeps them."""

from __future__ import annotations

import io
import zlib
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np
from threadpoolctl import threadpool_limits

from sketchrnn.categories import Categories
from sketchrnn.errors import InputError
from sketchrnn.files import PathLike, check_output
from sketchrnn.formats import json_records
from sketchrnn.inference.model import Model
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.sketch import Bools, Floats, Sketch
from sketchrnn.spec import archive
from sketchrnn.symbols.classifier import Classifier
from sketchrnn.symbols.features import METHODS, bundled_file
from sketchrnn.symbols.spotter import Spotter, marked_symbols

KIND = "taught"
MAX_CATEGORIES = 400
MAX_EXAMPLES = 100_000

_REVISION = 1  # of the features; a model fitted to others is fitted again when it is opened


class _Manifest(archive.Header, frozen=True, kw_only=True):
    categories: list[str]
    method: str
    any_rotation: bool
    features: str  # what the fitted arrays were made with


class TaughtModel(Model):
    """Recognises, but does not draw. Make one with `teach`.

    Attributes:
        examples: the drawings that it was taught from.
        spotter: finds symbols in diagrams, if any example was a diagram with labelled symbols.
    """

    def __init__(
        self,
        categories: Sequence[str],
        examples: list[Sketch],
        classifier: Classifier,
        spotter: Spotter | None,
    ) -> None:
        super().__init__(categories, None)
        self.abilities = frozenset(["recognize"])
        self.examples = examples
        self.spotter = spotter
        self._classifier = classifier

    def assess(self, sketches: Sequence[Sketch], unfinished: bool = False) -> tuple[Floats, Bools]:
        probabilities, unknown = self._classifier.assess(sketches)
        return self._limited(probabilities), unknown

    def probabilities_by_look(self, batch: Batch) -> Floats:
        return self.probabilities(batch.sketches())

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Only `force` replaces a file that is there already."""
        check_output(Path(path), force=force, is_model=True)
        describer, examples = self._classifier.describer, io.BytesIO()
        json_records.write_lines(self.examples, examples)
        manifest = _Manifest(
            kind=KIND,
            categories=list(self.categories),
            method=describer.method,
            any_rotation=describer.any_rotation,
            features=_features_version(describer.method),
        )
        members: dict[str, bytes | np.ndarray] = {"examples.ndjson": examples.getvalue()}
        members |= {f"classifier/{name}": a for name, a in self._classifier.arrays().items()}
        members |= {
            f"spotter/{name}": a
            for name, a in (self.spotter.arrays if self.spotter else {}).items()
        }
        archive.write_archive(Path(path), manifest, members)

    @classmethod
    def load(cls, path: Path) -> TaughtModel:
        with archive.open_archive(path) as (file, _):
            manifest = msgspec.json.decode(file.read(archive.MANIFEST), type=_Manifest)
            records = json_records.read_lines(io.BytesIO(file.read("examples.ndjson")))
            examples = [record for record in records if isinstance(record, Sketch)]
            style = (manifest.method, manifest.any_rotation)
            if manifest.features != _features_version(manifest.method):
                return teach(examples, *style)
            classifier = Classifier.from_arrays(archive.read_arrays(file, "classifier"), *style)
            spotter = archive.read_arrays(file, "spotter")
            return cls(
                manifest.categories, examples, classifier, Spotter(spotter) if spotter else None
            )


def teach(
    examples: Iterable[Sketch], method: str = METHODS[0], any_rotation: bool = False
) -> TaughtModel:
    """Learns each example as its `word`; five or so of each category are enough.

    An example with `info["symbols"]` is a diagram: its symbols are learnt, and how to find them.
    `method` is "embedding", "parts" or "both". `any_rotation` makes orientation irrelevant.
    """
    if method not in METHODS:
        raise InputError(f"no method is called {method!r}; choose {', '.join(METHODS)}")
    kept = list(islice(examples, MAX_EXAMPLES + 1))
    diagrams = [example for example in kept if example.info.get("symbols")]
    symbols = [s for e in kept for s in (marked_symbols(e) if e.info.get("symbols") else [e])]
    if any(symbol.word is None for symbol in symbols):
        raise InputError("an example has no `word` to learn it as")
    words = [symbol.word or "" for symbol in symbols]
    categories = Categories([]).extended(words)
    if len(kept) > MAX_EXAMPLES or len(categories) > MAX_CATEGORIES:
        raise InputError(
            f"teach takes up to {MAX_EXAMPLES:,} examples of {MAX_CATEGORIES} categories; use train"
        )
    if len(categories) < 2:
        raise InputError(
            f"teaching needs examples of two categories or more, and has {len(categories)}"
        )
    labels = np.array([categories.place(word) for word in words])
    # The matrices are small, and on a busy machine BLAS's threads would mostly wait for each other.
    with threadpool_limits(1, "blas"):
        classifier = Classifier.fit(symbols, labels, method, any_rotation)
        spotter = Spotter.fit(diagrams, categories) if diagrams else None
    return TaughtModel(categories, kept, classifier, spotter)


def _features_version(method: str) -> str:
    if method == "parts":
        return str(_REVISION)
    return f"{_REVISION}-{zlib.crc32(bundled_file().weights['image/summary/kernel'].tobytes()):08x}"
