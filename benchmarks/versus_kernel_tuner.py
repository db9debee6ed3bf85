"""Runs Kernel Tuner beside blockfit's tune(), on the same kernel sources and the same candidates.

Every pick is scored by the sweep's graph replays. It needs a GPU, nvcc, and
`pip install kernel_tuner cupy-cuda13x`.

usage: versus_kernel_tuner.py SWEEP_WHOLE [NVCC_FLAG...]
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy
from recording import Case, Point, read_cases

BENCHMARKS = Path(__file__).resolve().parent
BAYESIAN_EVALUATIONS = 30  # about a third of each table; its first 20 are a Latin hypercube


@dataclass
class Problem:
    kernel: str  # its template takes the axes in order, of which the first two are the block's sides
    size: tuple[int, ...]  # follows the arrays as its arguments
    array_floats: list[int]


PROBLEMS = [
    Problem("convolve_7x7", (3840, 2160), [3846 * 2166, 49, 3840 * 2160]),
    Problem("gravity", (6000,), [4 * 6000, 3 * 6000]),
    Problem("transpose_tiles", (1920, 1080), [1920 * 1080, 1920 * 1080]),
]


@dataclass
class Outcome:
    pick: Point
    search_seconds: float
    compile_seconds: float


def sweep(program: str, problem: Problem, folder: Path) -> Case:
    size = "x".join(map(str, problem.size))
    command = [program, "--only", "wide", "--filter", problem.kernel, "--size", size, "--tuner"]
    run = subprocess.run([*command, "--csv", folder / "sweep.csv"], capture_output=True, text=True)
    if run.returncode != 0:
        sys.exit(run.stdout + run.stderr)
    return read_cases(folder / "sweep-wide.csv")[problem.kernel, size]


def table_compile_seconds(problem: Problem, flags: list[str], folder: Path) -> float:
    """Of the file that holds the whole table, with its reference."""
    command = ["nvcc", "-std=c++17", "-O2", "-arch=native", "--extended-lambda", *flags]
    command += ["-DBLOCKFIT_COMPILED", "-DBENCH_WHOLE_TABLES", f"-I{BENCHMARKS.parent / 'include'}"]
    source = folder / f"{problem.kernel}.cu"
    source.write_text(f'#include "{BENCHMARKS / "wide" / problem.kernel}.cuh"\n')
    began = time.perf_counter()
    subprocess.run([*command, "-c", source, "-o", source.with_suffix(".o")], check=True)
    return time.perf_counter() - began


def run_kernel_tuner(problem: Problem, case: Case, strategy: str, options: dict[str, int]) -> Outcome:
    import kernel_tuner  # here, so that CuPy starts after main() has turned its caches off

    names = list(case.table.axes)
    points = case.table.points()
    candidates = {points[index]: case.table.candidates[index] for index in case.timings}

    def point_of(configuration: dict[str, Any]) -> Point:
        return tuple(int(configuration[name]) for name in names)

    def is_candidate(configuration: dict[str, Any]) -> bool:
        return point_of(configuration) in candidates

    def tile_x(configuration: dict[str, Any]) -> int:
        return int(candidates[point_of(configuration)]["tile_x"])

    def tile_y(configuration: dict[str, Any]) -> int:
        return int(candidates[point_of(configuration)]["tile_y"])

    random = numpy.random.default_rng(1)
    arrays = [random.random(count, dtype=numpy.float32) for count in problem.array_floats]
    source = (BENCHMARKS / "wide/standalone" / f"{problem.kernel}.cuh").read_text()
    results, _ = kernel_tuner.tune_kernel(
        f"bench::wide::{problem.kernel}<{', '.join(names)}>",
        f"// {strategy}: no other run's compiled code may serve.\n{source.replace('#pragma once', '')}",
        problem.size,
        [*arrays, *map(numpy.uint32, problem.size)],
        case.table.axes,
        grid_div_x=tile_x,
        grid_div_y=tile_y,
        block_size_names=names[:2],
        restrictions=is_candidate,
        defines={},
        lang="cupy",
        compiler_options=["--std=c++17"],
        strategy=strategy,
        strategy_options=options,
        quiet=True,
    )
    timed = [each for each in results if each and isinstance(each.get("time"), float)]
    if strategy == "brute_force" and {point_of(each) for each in timed} != set(candidates):
        sys.exit(f"Kernel Tuner timed {len(timed)} of {problem.kernel}'s {len(candidates)} candidates")

    def seconds_of(*parts: str) -> float:
        return sum(float(each.get(part, 0)) for each in timed for part in parts) / 1000

    # By its own accounts, which leave out its set-up, as prepare() is left out of tune()'s time.
    return Outcome(
        point_of(min(timed, key=lambda each: each["time"])),
        seconds_of("benchmark_time", "strategy_time"),
        seconds_of("compile_time"),
    )


def compare(problem: Problem, case: Case, compile_seconds: float) -> None:
    tuned = case.choice("tuned")
    assert tuned is not None
    outcomes = {
        "blockfit's tune": Outcome(tuned, float(case.fields["tune_ns"]) / 1e9, compile_seconds),
        "Kernel Tuner, exhaustive": run_kernel_tuner(problem, case, "brute_force", {}),
        f"Kernel Tuner, Bayesian of {BAYESIAN_EVALUATIONS}": run_kernel_tuner(
            problem, case, "bayes_opt", {"max_fevals": BAYESIAN_EVALUATIONS}
        ),
    }
    scores = case.scores()
    title = f"{problem.kernel} {case.fields['size']}, {len(scores)} candidates"
    print(f"\n{title:44}{'pick':>16}{'score':>8}{'search, s':>12}{'with compiling':>16}")
    for name, outcome in outcomes.items():
        print(
            f"{name:44}{':'.join(map(str, outcome.pick)):>16}{scores[outcome.pick]:8.3f}"
            f"{outcome.search_seconds:12.3f}{outcome.search_seconds + outcome.compile_seconds:16.1f}",
            flush=True,
        )


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.update(CUPY_CACHE_DIR=name, CUDA_CACHE_DISABLE="1")
        with ThreadPoolExecutor() as pool:  # one core each, and before anything is timed on the GPU
            seconds = list(pool.map(lambda each: table_compile_seconds(each, sys.argv[2:], folder), PROBLEMS))
        for problem, compile_seconds in zip(PROBLEMS, seconds, strict=True):
            compare(problem, sweep(sys.argv[1], problem, folder), compile_seconds)


if __name__ == "__main__":
    main()
