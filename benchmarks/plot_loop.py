"""Draws the four ways to build the transformer, from what examples/transformer/loop.py writes.

usage: plot_loop.py PROMPTS.csv DECODING.csv PICTURE.svg
"""

import csv
import statistics
import sys
from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure

WAYS = {"hand_picked": "hand-picked", "best_fit": "best_fit", "tuned": "tuned", "baked": "baked"}
COLOURS = ["#9ca3af", "#2563eb", "#15803d", "#c2410c"]
PANELS = [
    ("a pass over the prompts, ms", "pass_ms", 1, "%.2f"),
    ("a decoding step, ms", "step_ms", 1, "%.2f"),
    ("build time, CPU seconds", "build_cpu_s", 1, "%.1f"),
    ("size of the executable, MB", "bytes", 1e6, "%.2f"),
]


def read_runs(path: str) -> list[dict[str, str]]:
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    all_runs = read_runs(sys.argv[1]) + read_runs(sys.argv[2])
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "blockfit", "axes.titlesize": 10})
    figure = Figure(figsize=(12, 2.2), layout="constrained")
    for place, (title, column, unit, pattern) in enumerate(PANELS):
        runs = [run for run in all_runs if column in run]
        medians = [statistics.median(float(run[column]) for run in runs if run["way"] == way) for way in WAYS]
        axes = figure.add_subplot(1, len(PANELS), place + 1)
        bars = axes.barh(list(WAYS.values()), [median / unit for median in medians], color=COLOURS)
        axes.bar_label(bars, fmt=pattern, padding=3)
        axes.set(title=title, xticks=[], xmargin=0.2)
        axes.invert_yaxis()
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(sys.argv[3], metadata={"Date": None})


if __name__ == "__main__":
    main()
