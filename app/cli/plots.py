"""The plots that `evaluate` writes."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sketchrnn.files import replacing
from sketchrnn.inference.evaluation import Evaluation
from sketchrnn.search.evaluation import SearchEvaluation


def plot_recognition(result: Evaluation, folder: Path) -> None:
    if result.top1_by_share:
        axes = _axes("Share of the points drawn", "Top-1 accuracy")
        axes.plot([*map(float, result.top1_by_share)], [*result.top1_by_share.values()], "o-")
        axes.set(xlim=(0, 1.02), ylim=(0, 1))
        _save(axes, folder / "accuracy_by_share.png")
    if result.confused:
        axes = _axes("Drawings", "")
        names = [f"{pair.word} taken for {pair.taken_for}" for pair in result.confused]
        axes.barh(range(len(names)), [pair.count for pair in result.confused])
        axes.set_yticks(range(len(names)), names, parse_math=False)
        axes.invert_yaxis()
        _save(axes, folder / "confused_pairs.png")


def plot_search(result: SearchEvaluation, folder: Path) -> None:
    axes, curve = _axes("Recall", "Precision"), result.precision_by_recall
    axes.plot([*map(float, curve)], [*curve.values()], "o-")
    axes.set(xlim=(0, 1.02), ylim=(0, 1.02), title=f"mAP {result.map:.3f}")
    _save(axes, folder / "precision_recall.png")


def _axes(across: str, up: str) -> Axes:
    axes = Figure(figsize=(7, 4.5), layout="constrained").subplots()
    axes.set(xlabel=across, ylabel=up)
    axes.grid(alpha=0.25)
    return axes


def _save(axes: Axes, path: Path) -> None:
    figure = axes.get_figure(root=True)
    with replacing(path) as file:
        assert figure is not None
        figure.savefig(file, format="png", dpi=120)
