"""An index's descriptors as CSV, for other programs."""

import csv
import io
from pathlib import Path

from sketchrnn.errors import InputError
from sketchrnn.files import PathLike, check_output, replacing
from sketchrnn.formats.kaggle_csv import guarded
from sketchrnn.search import methods
from sketchrnn.search.gallery import Gallery
from sketchrnn.search.scorers import ShapeScorer

_COLUMNS = ("path", "number", "word")


def check_table(path: Path, force: bool = False) -> None:
    """Lets a table replace an earlier one, but not a CSV of drawings or of anything else."""
    if path.suffix.lower() != ".csv":
        raise InputError(f"{path}: the table's name must end in .csv")
    check_output(path, force=force)
    if path.exists() and not force:
        with path.open("rb") as file:
            if (start := file.read(64)) and not start.startswith(",".join(_COLUMNS).encode()):
                raise InputError(f"{path}: exists and is another table; add --force to replace it")


def write_table(gallery: Gallery, path: PathLike) -> None:
    """A row for each item. The default search is represented by its shape part."""
    name = gallery.methods[0]
    scorer = ShapeScorer(gallery.contents, methods.BEST if name == methods.DEFAULT else name)
    with replacing(Path(path)) as file:
        text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
        table = csv.writer(text)
        table.writerow([*_COLUMNS, *(f"d{i}" for i in range(scorer.rows.shape[1]))])
        items = gallery.contents.items(scorer.numbers.tolist())
        for (source, number, word), row in zip(items, scorer.rows):
            values = (f"{value:.5g}" for value in row.tolist())
            table.writerow([guarded(str(source)), number, guarded(word), *values])
        text.detach()
