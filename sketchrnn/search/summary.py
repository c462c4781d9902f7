"""What indexing tells its caller."""

from collections.abc import Callable
from dataclasses import dataclass, field

from sketchrnn.errors import InputError

Progress = Callable[[str, int, int], None]  # what is being done, how much is done, and of how much


def unwatched(doing: str, done: int, total: int) -> None:
    """The `Progress` of a run that nobody is waiting for."""


@dataclass
class Summary:
    """Counts are of pictures and drawings, but `skipped` is of files."""

    added: int = 0  # new or changed
    unchanged: int = 0  # moved and renamed pictures too
    removed: int = 0
    skipped: int = 0  # neither pictures nor drawings, or they do not open
    problems: list[str] = field(default_factory=list)  # why pictures and folders could not be read
    bad_records: list[InputError] = field(default_factory=list)  # in files of drawings
