"""The guessing game: a word, a clock, and the pad guessing as you draw."""

import math
import random
import time
from collections.abc import Callable, Sequence

from sketchrnn import Guesses

ROUNDS, SECONDS = 6, 20

_PAUSE = 2.0  # seconds between rounds


class Game:
    """Attributes:
    results: for each round that is over, whether the word was guessed.
    """

    def __init__(
        self, words: Sequence[str], seed: int, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.words = random.Random(seed).sample(list(words), min(ROUNDS, len(words)))
        self.results: list[bool] = []
        self._clock = clock
        self._round, self._since = 0, clock()

    @property
    def word(self) -> str:
        return self.words[self._round]

    @property
    def playing(self) -> bool:
        return len(self.results) == self._round

    @property
    def over(self) -> bool:
        return len(self.results) == len(self.words)

    @property
    def seconds_left(self) -> int:
        return max(0, math.ceil(self._since + SECONDS - self._clock()))

    @property
    def banner(self) -> str:
        if self.over:
            return f"The pad guessed {sum(self.results)} of your {len(self.words)} drawings"
        if self.playing:
            return f"Draw: {self.word}"
        return f"Yes, {self.word}!" if self.results[-1] else "Time is up"

    def hear(self, guesses: Guesses) -> None:
        if self.playing and guesses and guesses[0].word == self.word and not guesses.unknown:
            self._end_round(True)

    def tick(self) -> bool:
        """Returns whether a new round has just begun."""
        if self.playing and not self.seconds_left:
            self._end_round(False)
        if self.playing or self.over or self._clock() < self._since + _PAUSE:
            return False
        self._round, self._since = self._round + 1, self._clock()
        return True

    def _end_round(self, guessed: bool) -> None:
        self.results.append(guessed)
        self._since = self._clock()
