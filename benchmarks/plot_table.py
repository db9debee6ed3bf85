"""Draws the times of the sweep's sgemm over two of its axes, at each of its sizes.

usage: plot_table.py WIDE_SWEEP.csv PICTURE.svg
"""

import sys
from pathlib import Path

from matplotlib import colormaps, rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from recording import Case, read_cases

KERNEL = "sgemm"
ACROSS = "block"
UP = "rows"


def fastest_microseconds(case: Case) -> dict[tuple[int, int], float]:
    """For each pair of places on the two axes, over all values of the other axes."""
    axes = case.table.axes
    points = case.table.points()
    times: dict[tuple[int, int], float] = {}
    for index, timing in case.timings.items():
        point = dict(zip(axes, points[index], strict=True))
        cell = axes[ACROSS].index(point[ACROSS]), axes[UP].index(point[UP])
        times[cell] = min(times.get(cell, float("inf")), float(timing["ns"]) / 1000)
    return times


def draw(axes: Axes, case: Case) -> None:
    times = fastest_microseconds(case)
    best = min(times.values())
    for (x, y), time in times.items():
        shade = colormaps["Oranges"](min(time / best - 1, 1) * 0.7)
        axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=shade, edgecolor="white"))
        weight = "bold" if time == best else "normal"
        axes.text(x, y, f"{time:.3g}", ha="center", va="center", weight=weight)
    across, up = case.table.axes[ACROSS], case.table.axes[UP]
    axes.set_xticks(range(len(across)), map(str, across))
    axes.set_yticks(range(len(up)), map(str, up))
    axes.set(title=case.fields["size"], xlim=(-0.5, len(across) - 0.5), ylim=(-0.5, len(up) - 0.5))


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    cases = [case for (kernel, _), case in read_cases(Path(sys.argv[1])).items() if kernel == KERNEL]
    if not cases:
        sys.exit(f"{sys.argv[1]} has no case of {KERNEL}")
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "blockfit", "axes.titlesize": 10})
    figure = Figure(figsize=(10, 2.9), layout="constrained")
    for place, case in enumerate(cases):
        draw(figure.add_subplot(1, len(cases), place + 1), case)
    figure.suptitle(
        f"{KERNEL} in microseconds, with the best values of its other axes; darker is slower", size=11
    )
    figure.supxlabel("block size", size=10)
    figure.supylabel("rows per thread", size=10)
    figure.savefig(sys.argv[2], metadata={"Date": None})


if __name__ == "__main__":
    main()
