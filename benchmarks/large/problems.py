"""The kernels that both tuners get, their spaces, and the record of a tuner's run."""

import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any

import numpy

BENCHMARKS = Path(__file__).resolve().parent.parent
BLOCKFIT = "blockfit-tune"
Point = tuple[int, ...]
Times = dict[str, dict[str, float]]  # microseconds, by compiler and then by label

POINT_LISTER = """
#include <cstdio>
#include <initializer_list>
int main() {{
  const auto is_valid = {predicate};
  {loops} if (is_valid({names})) std::printf("{formats}\\n", {names});
}}
"""


@dataclass
class Problem:
    """KERNEL.cuh holds the kernel, and KERNEL.cu the program for blockfit-tune.

    The space is read from that program. The other fields repeat how the program launches the kernel.
    """

    kernel: str  # its template takes the axes in order, of which the first two are the block's sides
    is_large: bool
    size: tuple[int, ...]
    tile: list[list[str]]  # for each dimension, the axes whose product a block covers
    array_floats: list[int]  # the last array is the output
    scalars: list[int]  # they follow the arrays

    @property
    def program(self) -> Path:
        return BENCHMARKS / ("large" if self.is_large else "wide/standalone") / f"{self.kernel}.cu"

    @property
    def source(self) -> str:
        return self.program.with_suffix(".cuh").read_text().replace("#pragma once", "")

    @cached_property
    def axes(self) -> dict[str, list[int]]:
        found = re.findall(
            r'::(?:block_sizes|values)<(.*?)>(?:\.named\("(\w+)"\))?', self.program.read_text()
        )
        return {name or "block_x": list(map(int, values.split(","))) for values, name in found}

    @cached_property
    def points(self) -> list[Point]:
        """Those that the program's own predicate accepts."""
        (predicate,) = re.findall(r"such_that(\(.*\)),\s*blockfit_baked::", self.program.read_text(), re.S)
        loops = [f"for (int {name} : {{{str(values)[1:-1]}}})" for name, values in self.axes.items()]
        source = POINT_LISTER.format(
            predicate=predicate,
            loops=" ".join(loops),
            names=", ".join(self.axes),
            formats="%d " * len(self.axes),
        )
        with tempfile.TemporaryDirectory() as folder:
            lister = Path(folder, "lister")
            subprocess.run(["g++", "-xc++", "-", "-o", lister], input=source, text=True, check=True)
            lines = subprocess.check_output(lister, text=True).splitlines()
        return [tuple(map(int, line.split())) for line in lines]

    def instantiation(self, template_arguments: Point | list[str]) -> str:
        namespace = "large" if self.is_large else "wide"
        return f"bench::{namespace}::{self.kernel}<{', '.join(map(str, template_arguments))}>"

    def grid(self, point: Point) -> tuple[int, ...]:
        values = dict(zip(self.axes, point, strict=True))
        sides = [prod(values[name] for name in names) for names in self.tile]
        return tuple(-(-items // side) for items, side in zip(self.size, sides, strict=True))

    def arguments(self) -> list[Any]:
        random = numpy.random.default_rng(1)
        arrays = [2 * random.random(count, dtype=numpy.float32) - 1 for count in self.array_floats]
        return [*arrays, *map(numpy.uint32, self.scalars)]


PER_THREAD = [["block_x", "columns"], ["block_y", "rows"]]
PROBLEMS = [
    Problem("gemm", True, (2048, 2048), PER_THREAD, [2048 * 512, 512 * 2048, 2048 * 2048], [2048, 512]),
    Problem("convolve_15x15", True, (4096, 3072), PER_THREAD, [4110 * 3086, 225, 4096 * 3072], [4096, 3072]),
    Problem(
        "stencil_3d",
        True,
        (512, 512, 128),
        [*PER_THREAD, ["planes"]],
        [520 * 520 * 136, 512 * 512 * 128],
        [512, 512],
    ),
    Problem("convolve_7x7", False, (3840, 2160), PER_THREAD, [3846 * 2166, 49, 3840 * 2160], [3840, 2160]),
    Problem("gravity", False, (6000, 1), [["block_x", "bodies"], []], [4 * 6000, 3 * 6000], [6000]),
    Problem(
        "transpose_tiles", False, (1920, 1080), [["tile_x"], ["tile_y"]], [1920 * 1080] * 2, [1920, 1080]
    ),
]


@dataclass
class Run:
    tuner: str  # BLOCKFIT, or one of Kernel Tuner's strategies
    seconds: float = 0
    tries: int = 0
    failures: int = 0
    bests: list[tuple[float, Point]] = field(default_factory=list)  # when each took the lead
    notes: list[str] = field(default_factory=list)
    error: str = ""


def label(point: Point) -> str:
    return ":".join(map(str, point))
