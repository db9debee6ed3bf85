"""Draws speed against block size for some cases of a sweep, with each rule's choice marked.

usage: plot_sweep.py SWEEP.csv PICTURE.svg
"""

import csv
import sys

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Held-out kernels of each kind of work, and the one where best_fit loses most.
CASES = [
    ("gelu", "8000000"),
    ("cub_scan", "160000"),
    ("softmax", "65536x256"),
    ("wide_histogram", "1000000x16384"),
    ("coupled_ring_150", "3000000"),
    ("count_above", "8000000"),
]
RULES = [
    ("best_fit", "best_fit", "o", "#c2410c", 15),
    ("always 256", None, "s", "#2563eb", 9),
    ("toolkit", "toolkit", "v", "#6b7280", 9),
    ("max_occupancy", "max_occupancy", "x", "#111111", 9),
    ("tune", "tuned", "*", "#15803d", 9),
]


def draw(axes: Axes, rows: list[dict[str, str]]) -> None:
    times = {int(row["block_size"]): float(row["ns"]) for row in rows if float(row["ns"]) > 0}
    speeds = {block: min(times.values()) / ns for block, ns in times.items()}
    axes.plot(list(speeds), list(speeds.values()), ".-", color="#9ca3af")
    for label, column, marker, colour, size in RULES:
        block = int(rows[0][column]) if column else 256
        if block in speeds:
            axes.plot(
                block, speeds[block], marker, color=colour, markersize=size, fillstyle="none", label=label
            )
    axes.set(title=f"{rows[0]['kernel']}, {rows[0]['size']}", ylim=(0, 1.1))
    axes.set_xscale("log", base=2)
    ticks = [32, 64, 128, 256, 512, 1024]
    axes.set_xticks(ticks, [str(tick) for tick in ticks])


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with open(sys.argv[1], newline="") as file:
        rows = list(csv.DictReader(file))
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "blockfit", "axes.titlesize": 10})
    figure = Figure(figsize=(10, 6), layout="constrained")
    for place, case in enumerate(CASES):
        found = [row for row in rows if (row["kernel"], row["size"]) == case]
        if not found:
            sys.exit(f"{sys.argv[1]} has no case {case}: run the sweep without --filter")
        draw(figure.add_subplot(2, 3, place + 1), found)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=len(RULES))
    figure.supxlabel("block size")
    figure.supylabel("speed, relative to the best")
    figure.savefig(sys.argv[2], metadata={"Date": None})


if __name__ == "__main__":
    main()
