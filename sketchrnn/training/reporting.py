"""What a run tells its caller. The library prints nothing itself."""

from typing import NamedTuple


class Status(NamedTuple):
    stage: str
    step: int  # within the stage
    done: float  # of the whole run, from 0 to 1
    seconds_left: float
    sketches: int  # in this step, over all replicas
    terms: dict[str, float]


class Reporter:
    """Ignores everything; override what you want to hear."""

    def note(self, message: str) -> None:
        """Something that happens once, such as how many drawings were read."""

    def began(self, stage: str, parts: tuple[str, ...]) -> None:
        """Before a stage, with the parts of the network that learn in it."""

    def stepped(self, status: Status) -> None:
        """After every batch."""

    def validated(self, status: Status, terms: dict[str, float], best: bool) -> None:
        """After every checkpoint, with the terms on held-out drawings."""

    def undertrained(self, stage: str, steps: int, needed: int) -> None:
        """A stage that started from nothing was given too few `steps` to be of use."""
        self.note(f"Not trained: the {stage} stage took {steps} steps, and needs {needed} or more.")


class DivergedError(ArithmeticError):
    """The loss stopped being finite. The last checkpoint is from before that."""
