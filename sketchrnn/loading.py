"""Opening any kind of model."""

from pathlib import Path

from sketchrnn.files import MODEL_SUFFIXES, PathLike
from sketchrnn.inference.magenta import MagentaDecoder
from sketchrnn.inference.model import Model
from sketchrnn.spec.archive import open_archive
from sketchrnn.spec.model_file import ModelFile, model_path
from sketchrnn.symbols import taught


def load(path: PathLike | None = None) -> Model:
    """Opens a trained or taught model, or Google's `.gen.json`; by default, the bundled model."""
    found = model_path(path)
    if found.suffix.lower() in (".json", ".js"):
        decoder = MagentaDecoder.load(found)
        return Model([decoder.name], decoder)
    with open_archive(found) as (_, kind):
        is_taught = kind == taught.KIND
    return taught.TaughtModel.load(found) if is_taught else Model.from_file(ModelFile.load(found))


def is_model_file(path: Path) -> bool:
    return path.name.lower().endswith(MODEL_SUFFIXES)
