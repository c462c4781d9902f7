"""The live pen, and the server on loopback."""

import http.client
import json
import re
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

import numpy as np

import sketchrnn
from sketchrnn.formats import record
from sketchrnn.sketch.measure import resample

from .common import SKETCHRNN, beginnings, drawings, magenta, report, timed

_CLIENTS, _SECONDS = 20, 60


def pen() -> None:
    """People's drawings, a point every 3 px of 255, and a next stroke after each lift."""
    model, adds, densities, seconds, points = sketchrnn.load(), [], [], [], []
    for sketch in drawings()[:: len(drawings()) // 60]:
        live, probe = (model.live(sketch.word, size=255, seed=0) for _ in range(2))
        for stroke in resample(sketch, 3).strokes:
            for index, (x, y) in enumerate(stroke, 1):
                adds.append(timed(lambda: live.add(x, y, index == len(stroke))))
                densities.append(
                    timed(lambda: (probe.add(x, y, index == len(stroke)), probe.density()))
                )
            seconds.append(timed(live.next_stroke))
            points.append(len(live.next_stroke()))
    for name, times in (
        ("a point", adds),
        ("a point and its density", densities),
        ("a next stroke", seconds),
    ):
        report(
            f"{name}: median, 99th",
            "{:.2f}, {:.2f} ms".format(*np.percentile(times, [50, 99]) * 1e3),
        )
    theirs = sum(points) / magenta()["sample_points_per_s"]
    report("next strokes, over Magenta's time for as many points", f"{sum(seconds) / theirs:.2f}")


@contextmanager
def _server() -> Iterator[tuple[int, int]]:
    with subprocess.Popen(
        [SKETCHRNN, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            yield int(re.search(r":(\d+)/", server.stderr.readline())[1]), server.pid
        finally:
            server.terminate()


def _post(connection: http.client.HTTPConnection, path: str, body: dict[str, object]) -> int:
    connection.request(
        "POST", path, json.dumps(body).encode(), {"Content-Type": "application/json"}
    )
    reply = connection.getresponse()
    reply.read()
    return reply.status


def overhead() -> None:
    """The median time that the server adds to each Python call."""
    model, gallery = sketchrnn.load(), sketchrnn.Gallery()
    calls = {
        "/recognize": model.recognize,
        "/search": lambda sketch: gallery.search(model, sketch),
        "/generate": lambda sketch: model.generate(sketch.word, seed=0),
        "/complete": lambda sketch: model.complete(sketch, seed=0),
    }
    with _server() as (port, _):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        for path, call in calls.items():
            pairs = []
            for start in beginnings(drawings()[::700], 0.5):
                body = record.to_fields(start) | {"seed": 0}
                pairs.append(
                    (timed(lambda: call(start)), timed(lambda: _post(connection, path, body)))
                )
            own, added = np.median([(a, b - a) for a, b in pairs], axis=0) * 1e3
            report(f"{path}: in Python; added", f"{own:.1f}; {added:.1f} ms")


def load() -> None:
    """Twenty clients at once for a minute, each asking for everything in turn."""
    bodies = list(map(record.to_fields, beginnings(drawings()[::100], 0.5)))
    with _server() as (port, pid), ThreadPoolExecutor(_CLIENTS) as pool:
        end = time.monotonic() + _SECONDS

        def client(number: int) -> list[int]:
            connection, statuses = http.client.HTTPConnection("127.0.0.1", port, timeout=30), []
            paths = cycle(("/recognize", "/complete", "/search", "/generate"))
            for path, body in zip(paths, cycle(bodies[number::_CLIENTS])):
                if time.monotonic() > end:
                    break
                statuses.append(_post(connection, path, body))
            return statuses

        running, memory = [pool.submit(client, number) for number in range(_CLIENTS)], []
        for _ in range(4):
            time.sleep(_SECONDS / 4)
            memory.append(
                int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) >> 10
            )
        statuses = [status for each in running for status in each.result()]
    report("requests; errors", f"{len(statuses):,}; {sum(status != 200 for status in statuses)}")
    report("memory at each quarter of the minute", f"{', '.join(map(str, memory))} MB")


BENCHMARKS = (pen, overhead, load)
