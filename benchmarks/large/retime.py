"""Times the tuners' picks again, all in one way, so that no tuner's own timings decide its score.

NVRTC and nvcc often give different machine code, so each point is timed as each of them builds it.
"""

import multiprocessing
import os
import re
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cupy  # type: ignore[import-not-found]

from .problems import Point, Problem, Times, label
from .run_blockfit_tune import device_flags

COMPILERS = ["nvcc", "NVRTC"]
GRAPH_MICROSECONDS = 1000
ROUNDS = 2
CLOSE_ROUNDS = 9  # more, for those within CLOSE of the fastest
CLOSE = 1.12


@dataclass
class Module:
    problem: Problem
    compiler: str
    points: list[Point]
    path: Path

    def build(self, architecture: int) -> dict[Point, str]:
        """Returns the kernels' symbols."""
        names = [self.problem.instantiation(point) for point in self.points]
        if self.compiler == "NVRTC":
            options = ("--std=c++17", "-ftz=true")
            code, _ = cupy.cuda.compiler.compile_using_nvrtc(
                self.problem.source, options, str(architecture), name_expressions=names
            )
            self.path.write_bytes(code + b"\0")  # CuPy strips a last zero, as from a string
        else:
            source = self.path.with_suffix(".cu")
            uses = ", ".join(f"(void*){name}" for name in names)
            source.write_text(f"{self.problem.source}\nvoid* kernels[] = {{{uses}}};\n")
            subprocess.run(
                ["nvcc", *device_flags(architecture), "-cubin", source, "-o", self.path], check=True
            )
        pattern = rf"\.text\.(_ZN5bench\w+?{self.problem.kernel}I((?:Li\d+E)+)E\w+)"
        found = re.findall(pattern, self.path.read_bytes().decode("latin-1"))
        return {tuple(map(int, re.findall(r"\d+", values))): symbol for symbol, values in found}


class Replay:
    """Launches of one kernel in a graph, which leaves out the host's share of their time."""

    def __init__(self, launch: Callable[[], None]) -> None:
        self.stream = cupy.cuda.get_current_stream()
        self.launch = launch
        self.capture(1)
        self.capture(max(1, int(GRAPH_MICROSECONDS / self.microseconds())))
        self.samples: list[float] = []

    def capture(self, launches: int) -> None:
        self.launches = launches
        self.stream.begin_capture()
        for _ in range(launches):
            self.launch()
        self.graph = self.stream.end_capture()

    def microseconds(self) -> float:
        start, stop = cupy.cuda.Event(), cupy.cuda.Event()
        self.graph.launch(self.stream)  # warms the caches, and keeps the GPU busy while the rest is queued
        start.record()
        self.graph.launch(self.stream)
        stop.record()
        stop.synchronize()
        return float(1000 * cupy.cuda.get_elapsed_time(start, stop) / self.launches)

    def median(self) -> float:
        return statistics.median(self.samples)


def measure(problem: Problem, modules: list[Module], symbols: list[dict[Point, str]]) -> Times:
    """Fails unless all the points write the whole output, and agree on it."""
    stream = cupy.cuda.Stream(non_blocking=True)
    stream.use()
    arguments = tuple(cupy.asarray(each) if each.ndim else each for each in problem.arguments())
    out, expected = arguments[len(problem.array_floats) - 1], None
    replays: dict[tuple[str, Point], Replay] = {}
    for module, symbol_of in zip(modules, symbols, strict=True):
        loaded = cupy.RawModule(path=str(module.path))
        for point in module.points:
            out.fill(cupy.nan)
            function = loaded.get_function(symbol_of[point])
            replays[module.compiler, point] = Replay(
                partial(function, problem.grid(point), point[:2], arguments)
            )
            expected = out.copy() if expected is None else expected
            if not abs(out - expected).max() <= 1e-4 * abs(expected).max():
                raise RuntimeError(f"{label(point)} gives a wrong result, as {module.compiler} builds it")

    contenders = list(replays.values())
    for rounds in (ROUNDS, CLOSE_ROUNDS):
        for _ in range(rounds):
            for replay in contenders:
                replay.samples.append(replay.microseconds())
        fastest = {
            name: min(min(r.samples) for (c, _), r in replays.items() if c == name) for name in COMPILERS
        }
        contenders = [r for (c, _), r in replays.items() if min(r.samples) <= CLOSE * fastest[c]]
    return {name: {label(p): r.median() for (c, p), r in replays.items() if c == name} for name in COMPILERS}


def retime(problem: Problem, points: list[Point], architecture: int) -> Times:
    """The caller must not have used CUDA, since this forks."""
    cores = len(os.sched_getaffinity(0))
    shares = min(cores, len(points))
    with tempfile.TemporaryDirectory() as folder:
        modules = [
            Module(problem, compiler, points[share::shares], Path(folder, f"{compiler}_{share}.cubin"))
            for compiler in COMPILERS
            for share in range(shares)
        ]
        with ProcessPoolExecutor(cores, multiprocessing.get_context("fork")) as pool:
            symbols = list(pool.map(Module.build, modules, [architecture] * len(modules)))
            return pool.submit(measure, problem, modules, symbols).result()
