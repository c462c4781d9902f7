"""Reading, tracing and converting: fidelity, speed, growth and limits."""

import gzip
import json
import shlex
import subprocess
import zipfile

import cv2
import numpy as np
from PIL import Image
from scipy.spatial import KDTree

import sketchrnn
from sketchrnn.sketch.batch import Batch
from sketchrnn.sketch.measure import chamfer, resample
from sketchrnn.sketch.stroke5 import to_stroke5

from .common import SCRATCH, SKETCHRNN, data, report, run, setting, timed

_CATS = "quickdraw/ndjson/cat.ndjson"


def fidelity() -> None:
    """Simplifying beside Google's own, and how much of a picture's ink tracing covers."""
    twins = {s.info["key_id"]: s for s in sketchrnn.read(data("formats/simplified"))}
    raw = [s for s in sketchrnn.read(data("formats/raw")) if s.info["key_id"] in twins]
    gaps = [chamfer(sketchrnn.simplify(s), twins[s.info["key_id"]]) for s in raw]
    report(
        f"chamfer to Google's twin ({len(raw)}): mean, worst",
        f"{np.mean(gaps):.2f}, {max(gaps):.2f} px",
    )
    covered = []
    for path in sorted(data("tuberlin").glob("*/*.png"))[::10]:
        ink = np.argwhere(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE).T < 128)
        lines = resample(next(sketchrnn.read(path)), 0.25).points
        covered.append(np.mean(KDTree(lines).query(ink)[0] <= 2))
    report(
        f"ink within 2 px ({len(covered)}): mean, worst",
        f"{np.mean(covered):.1%}, {min(covered):.1%}",
    )


def reading() -> None:
    """Simplified ndjson to stroke-5, beside `json.loads` and Magenta's `lines_to_strokes`."""
    script = """
import importlib.util, json, pathlib, sys, timeit
root = pathlib.Path(importlib.util.find_spec("magenta").submodule_search_locations[0])
sys.path.insert(0, str(root / "models/sketch_rnn"))
from utils import lines_to_strokes
def read():
    for line in open(sys.argv[1]):
        lines_to_strokes([list(zip(*stroke)) for stroke in json.loads(line)["drawing"]])
print(sorted(timeit.repeat(read, "import gc; gc.enable()", number=1, repeat=9))[4])
"""
    python = shlex.split(setting("SKETCHRNN_PEER"))[0]
    theirs = float(subprocess.check_output([python, "-c", script, data(_CATS)]))
    ours = timed(lambda: to_stroke5(Batch.of(list(sketchrnn.read(data(_CATS))))), times=9)
    report("Magenta, 4,000 cats", f"{theirs * 1000:.0f} ms")
    report("sketchrnn", f"{ours * 1000:.0f} ms ({theirs / ours:.1f}x)")


def growth() -> None:
    """`convert` on an input, and on one of ten times the size."""
    cats = list(sketchrnn.read(data(_CATS)))
    for kind in ("ndjson", "json", "csv", "bin", "npz", "svg", "inkml", "png"):
        runs = []
        for factor in (1, 10):
            path = SCRATCH / f"{factor}.{kind}"
            if kind == "png":
                sketchrnn.write(cats[0], path)
                Image.open(path).resize((round(1000 * factor**0.5),) * 2).save(path)
            elif kind in ("svg", "inkml"):
                sketchrnn.write(
                    sketchrnn.Sketch(s for cat in cats[: 100 * factor] for s in cat.strokes), path
                )
            else:
                sketchrnn.write(cats * factor, path)
            runs.append(run(SKETCHRNN, "convert", path, "-o", SCRATCH / "out.ndjson"))
        report(kind, " to ".join(f"{r.seconds:.2f} s, {r.megabytes:.0f} MB" for r in runs))


def refusals() -> None:
    """Time and memory to refuse a file that is past a limit."""
    uses = "".join(f'<g id="u{n + 1}">' + f'<use href="#u{n}"/>' * 10 + "</g>" for n in range(20))
    texts = {
        "points.ndjson": json.dumps({"drawing": [[[1] * 3_000_000] * 2]}),
        "strokes.ndjson": json.dumps({"drawing": [[[1], [1]]] * 1_200_000}, separators=(",", ":")),
        "points.inkml": f"<ink><trace>{'1 2,' * 3_000_000}</trace></ink>",
        "points.svg": f'<svg><polyline points="{"1,2 " * 3_000_000}"/></svg>',
        "nested.svg": f"<svg>{'<g>' * 90_000}{'</g>' * 90_000}</svg>",
        "uses.svg": f'<svg><path id="u0" d="M0 0L9 9"/>{uses}</svg>',
    }
    for name, text in texts.items():
        (SCRATCH / name).write_text(text)
    zeros = bytes(1 << 29)
    (SCRATCH / "packed.json.gz").write_bytes(gzip.compress(zeros, 1))
    with zipfile.ZipFile(
        SCRATCH / "packed.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        archive.writestr("train.npy", zeros)
    Image.new("1", (12_000, 12_000)).save(SCRATCH / "pixels.png")
    for name in (*texts, "packed.json.gz", "packed.npz", "pixels.png"):
        result = run(SKETCHRNN, "convert", SCRATCH / name, "-o", SCRATCH / "out.svg", code=2)
        report(name, f"{result.seconds:.2f} s, {result.megabytes:.0f} MB")


BENCHMARKS = (fidelity, reading, growth, refusals)
