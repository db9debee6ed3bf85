"""Draws speed against block size for some cases of a sweep, with each rule's choice marked.

usage: plot_sweep.py SWEEP.csv PICTURE.svg
"""

import sys
from pathlib import Path

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from recording import Case, read_cases

# Kernels of each kind of work.
CASES = [
    ("gelu", "8000000"),
    ("cub_scan", "160000"),
    ("softmax", "65536x256"),
    ("wide_histogram", "1000000x16384"),
    ("coupled_ring_150", "3000000"),
    ("monte_carlo", "1000000"),
]
RULES = [
    ("best_fit", "best_fit", "o", "#c2410c", 15),
    ("always 256", None, "s", "#2563eb", 9),
    ("toolkit", "toolkit", "v", "#6b7280", 9),
    ("max_occupancy", "max_occupancy", "x", "#111111", 9),
    ("tune", "tuned", "*", "#15803d", 9),
]


def draw(axes: Axes, case: Case) -> None:
    speeds = {point[0]: score for point, score in case.scores().items()}
    axes.plot(list(speeds), list(speeds.values()), ".-", color="#9ca3af")
    for label, rule, marker, colour, size in RULES:
        point = case.choice(rule) if rule else (256,)
        block = point[0] if point else 0
        if block in speeds:
            axes.plot(
                block, speeds[block], marker, color=colour, markersize=size, fillstyle="none", label=label
            )
    axes.set(title=f"{case.table.kernel}, {case.fields['size']}", ylim=(0, 1.1))
    axes.set_xscale("log", base=2)
    ticks = [32, 64, 128, 256, 512, 1024]
    axes.set_xticks(ticks, [str(tick) for tick in ticks])


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    cases = read_cases(Path(sys.argv[1]))
    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "blockfit", "axes.titlesize": 10})
    figure = Figure(figsize=(10, 6), layout="constrained")
    for place, case in enumerate(CASES):
        if case not in cases:
            sys.exit(f"{sys.argv[1]} has no case {case}: run the sweep without --filter")
        draw(figure.add_subplot(2, 3, place + 1), cases[case])
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=len(RULES))
    figure.supxlabel("block size")
    figure.supylabel("speed, relative to the best")
    figure.savefig(sys.argv[2], metadata={"Date": None})


if __name__ == "__main__":
    main()
