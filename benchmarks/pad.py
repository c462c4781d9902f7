"""The real window, with people's strokes replayed into it at their own pace. Needs a display."""

import json
import os
import re
import statistics
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import cycle, pairwise
from pathlib import Path

import numpy as np
import pygame

import sketchrnn
from sketchrnn import Sketch
from sketchrnn.parallel import chunks
from sketchrnn.sketch.measure import resample
from sketchrnn_app.pad.finder import Finder, drawn_in
from sketchrnn_app.pad.scene import Fill, Object, State, Stroke
from sketchrnn_app.pad.vocabulary import Vocabulary
from sketchrnn_app.pad.window import PadWindow
from sketchrnn_app.pad.worker import Answer

from .common import SCRATCH, SPLIT, beginnings, data, drawings, median_run, report, run
from .doodles import doodles

os.environ["SKETCHRNN_STATE"] = str(SCRATCH)
_LONGEST_PAUSE = 0.6  # seconds between strokes; people's longer ones are shortened


class TimedWindow(PadWindow):
    """Notes how long each frame takes, and when each kind of answer is first on the screen."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.frames: list[float] = []
        self.waits: dict[str, list[float]] = {"guesses": [], "ghost": [], "endings": []}
        self.lifted = 0.0
        self._taken: list[str] = []
        super().__init__(sketchrnn.load(), None, sketchrnn.Gallery(), size)
        take = self.session._take

        def noting(answer: Answer) -> None:
            take(answer)
            if not self.session.active_stroke and answer.topic in self.waits:
                self._taken.append(answer.topic)

        self.session._take = noting

    def frame(self, events: list[pygame.Event]) -> None:
        start = time.perf_counter()
        super().frame(events)
        end = time.perf_counter()
        self.frames.append(end - start)
        while self._taken:
            self.waits[self._taken.pop()].append(end - self.lifted)


def _post(kind: int, **details: object) -> None:
    pygame.event.post(pygame.Event(kind, details))


def _replay(window: TimedWindow, seconds: float, memory: list[float], crowd: bool) -> None:
    files = sorted(data("formats/raw").glob("*.ndjson"), reverse=True)
    records = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    canvas, end = window.layout.canvas, time.monotonic() + seconds
    for record in cycle(np.random.default_rng(0).permutation(records)):
        strokes = [np.array(stroke).T for stroke in record["drawing"]]
        every = np.concatenate(strokes)[:, :2]
        zoom = 0.6 * canvas.height / np.ptp(every, axis=0).max()
        shift = canvas.center - (every.min(axis=0) + every.max(axis=0)) / 2 * zoom
        _post(pygame.KEYDOWN, key=pygame.K_n, mod=pygame.KMOD_CTRL, unicode="")
        pauses = [(b[0, 2] - a[-1, 2]) / 1000 for a, b in pairwise(strokes)]
        for stroke, pause in zip(strokes, [*pauses, _LONGEST_PAUSE]):
            began = time.monotonic() - stroke[0, 2] / 1000
            places = (stroke[:, :2] * zoom + shift).round().tolist()
            _post(pygame.MOUSEBUTTONDOWN, pos=places[0], button=1)
            for place, milliseconds in zip(places, stroke[:, 2]):
                time.sleep(max(0, began + milliseconds / 1000 - time.monotonic()))
                _post(pygame.MOUSEMOTION, pos=place, rel=(0, 0), buttons=(1, 0, 0))
            window.lifted = time.perf_counter()
            _post(pygame.MOUSEBUTTONUP, pos=places[-1], button=1)
            time.sleep(np.clip(pause, 0.05, _LONGEST_PAUSE))
        _post(pygame.KEYDOWN, key=pygame.K_DELETE, mod=pygame.KMOD_CTRL * (not crowd), unicode="")
        memory.append(
            int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6
        )
        if time.monotonic() > end:
            break
    time.sleep(1)
    before = time.process_time()
    time.sleep(3)
    report("processor use when idle", f"{(time.process_time() - before) / 3:.1%}")
    _post(pygame.QUIT)


def _crowd(window: PadWindow) -> State:
    """Thirty coloured objects round the edge of the page: filled drawings and pictures."""
    session, rng = window.session, np.random.default_rng(0)
    items = session.gallery.contents.items(session.gallery.contents.picture_numbers[::80].tolist())
    corners = [(20 + 88 * (n % 10), (5, 450, 495)[n // 10] - 45 * (n >= 10)) for n in range(30)]
    objects = []
    for number, (corner, sketch) in enumerate(zip(corners, drawings()[::1000])):
        box, colour = corner + np.array([[0], [80]]), tuple(rng.integers(0, 255, 3).tolist())
        pen = Stroke(box, colour, 3)
        drawn = drawn_in(sketch, box, pen, session.canvas)
        outline = Fill(drawn.parts[0].points, (len(drawn.parts[0].points),), colour[::-1])
        picture = session.finder.placed(items[number // 2], box, pen, session.canvas)
        objects.append(picture if number % 2 else Object((outline, *drawn.parts)))
    return State(tuple(objects))


def _session(
    size: tuple[int, int], seconds: float, crowd: bool = False
) -> tuple[TimedWindow, list[float]]:
    window, memory = TimedWindow(size), []
    window.session.open(_crowd(window) if crowd else State())
    threading.Thread(target=_replay, args=(window, seconds, memory, crowd), daemon=True).start()
    window.run()
    return window, memory


def replay() -> None:
    """Frame times, and the wait after the pen lifts, over 40 s."""
    _report_replay((1280, 720), crowd=False)


def replay_among_30_objects() -> None:
    """The same in a full-HD window with a coloured scene. Run it alone, for its memory's sake."""
    _report_replay((1920, 1080), crowd=True)


def _report_replay(size: tuple[int, int], crowd: bool) -> None:
    window, memory = _session(size, 40, crowd)
    report("peak memory", f"{max(memory):.0f} MB")
    frames = np.array(window.frames) * 1000
    figures = f"{np.mean(frames <= 16.7):.1%}; {np.percentile(frames, 99):.1f} ms"
    report("frames within 16.7 ms; 99th percentile", figures)
    for topic, waits in window.waits.items():  # pictures always come before the endings
        figures = "{:.0f}, {:.0f} ms".format(*np.percentile(waits, [50, 95]) * 1000)
        report(f"{topic} ({len(waits)}), median and 95th", figures)


def start_up() -> None:
    """From process start to the first frame."""
    script = """
from sketchrnn_app.cli.main import main
from sketchrnn_app.pad.window import PadWindow
import os
PadWindow._wait = lambda self: os._exit(0)
main(["pad"])
"""
    report("ready for ink", f"{median_run(sys.executable, '-c', script):.2f} s")


def ten_minutes() -> None:
    """Resident memory over a ten-minute replay."""
    _, memory = _session((1280, 720), 600)
    marks = np.interp([0.1, 0.5, 1], np.linspace(0, 1, len(memory)), memory)
    report(
        "after 1, 5 and 10 minutes; peak",
        "{:.0f}, {:.0f}, {:.0f}; {:.0f} MB".format(*marks, max(memory)),
    )


def beyond_the_345() -> None:
    """How often the row of pictures has what was drawn, for 20 things that are no category."""
    model, vocabulary = sketchrnn.load(), Vocabulary()
    finder, hits = Finder(sketchrnn.Gallery(), vocabulary), defaultdict(list)
    for sketch, wanted in doodles():
        sure = model.recognize(sketch, unfinished=True)[0].p >= 0.5
        row = finder.matching(model, sketch, vocabulary.offered(model.categories), sure, None)
        hits[sketch.word].append(any(re.fullmatch(wanted, item.name) for item, _ in row))
    report("in the row", f"{np.mean(list(hits.values())):.0%}")
    report("of five", ", ".join(f"{word} {sum(own)}" for word, own in hits.items()))


def on_the_pad() -> None:
    """Each of the pad's waits, for half a drawing and for ten halves on top of each other."""
    runs = [run(sys.executable, "-m", __name__, factor) for factor in (1, 10)]
    small, large = (json.loads(done.messages.splitlines()[-1]) for done in runs)
    for topic in small:
        report(topic, f"{small[topic]:.0f}, {large[topic]:.0f} ms")
    report("peak memory", ", ".join(f"{done.megabytes:.0f}" for done in runs) + " MB")


def _waits(factor: int) -> dict[str, float]:
    """Medians over seven drawings, in ms, until the answer has been drawn in the window."""
    window = PadWindow(sketchrnn.load(), None, sketchrnn.Gallery())
    session, waits = window.session, defaultdict(list)
    files = sorted(data(f"quickdraw/{SPLIT}").iterdir())[::4][: 7 * factor]
    halves = beginnings([next(sketchrnn.read(file)) for file in files], 0.5)

    def wait(action: Callable[[], object], **conditions: Callable[[], object]) -> None:
        start = time.perf_counter()
        action()
        window.frame([])
        for topic, met in conditions.items():
            while not met():
                window.frame([pygame.event.wait(), *pygame.event.get()])
            waits[topic].append(1000 * (time.perf_counter() - start))

    for number, some in enumerate(chunks(halves, factor)):
        # A pen gives a point every few pixels.
        sketchrnn.write(resample(Sketch(k for s in some for k in s.strokes), 3), SCRATCH / "a.json")
        wait(
            partial(window.commands.open, SCRATCH / "a.json"),
            opening=lambda: True,
            guesses=lambda: session.guesses,
            ghost=lambda: session.ghost,
            pictures=lambda: session.pictures,
            endings=lambda: session.fresh,
        )
        wait(lambda: None, frame=lambda: True)
        wait(partial(session.offer, "variations"), variations=lambda: session.fresh)
        wait(partial(window.commands.save, SCRATCH / f"{number}.svg"), saving=lambda: True)
        session.open(State())
        wait(partial(session.offer, "ideas"), ideas=lambda: session.fresh)
    window.close()
    return {topic: statistics.median(each) for topic, each in waits.items()}


BENCHMARKS = (replay, replay_among_30_objects, start_up, ten_minutes, beyond_the_345)

if __name__ == "__main__":  # in a process of its own, so that its memory can be read
    print(json.dumps(_waits(int(sys.argv[1]))), file=sys.stderr)
