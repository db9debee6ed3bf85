"""Runs Kernel Tuner's strategies with NVRTC, side by side, and charges each as if it ran alone.

A run's clock starts after its imports, its set-up and one warm-up point. Only one run uses the GPU at a
time, and the others' clocks stop while they wait for it.
"""

# ruff: noqa: ANN401  (Kernel Tuner has no annotations)
import contextlib
import math
import multiprocessing
import os
import random
import statistics
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any, ClassVar

import cupy  # type: ignore[import-not-found]
import kernel_tuner
import numpy
from kernel_tuner import util

from .problems import Point, Problem, Run

FORK = multiprocessing.get_context("fork")
SET_UP_LIMIT_SECONDS = 60
TRIES_PER_SECOND = 8  # roughly; annealing fits its schedule to the number of tries that it expects
CROWDING_SAMPLES = 8
FAILURE_COST = 1e20  # bayes_opt takes any other cost for a real time, which ruins its model


@dataclass(eq=False)
class Search:
    """To Kernel Tuner this is a strategy. It runs one of Kernel Tuner's own, and keeps the clock."""

    # The processes inherit these.
    problem: ClassVar[Problem]
    arguments: ClassVar[list[Any]]
    functions: ClassVar[dict[str, Any]]  # the strategies, already imported
    gpu_lock: ClassVar[Any]
    barrier: ClassVar[Any]

    strategy: str
    seed: int
    cap_seconds: float

    def __call__(self) -> tuple[Run, float]:
        """Also returns how many times longer it took to compile than it does alone, or 1 if unknown."""
        problem, names, points = self.problem, list(self.problem.axes), set(self.problem.points)

        def is_valid(configuration: dict[str, Any]) -> bool:
            return self.point_of(configuration) in points

        warnings.simplefilter("ignore", RuntimeWarning)  # strategies overflow on the cost of a failure
        self.run = Run(self.strategy)
        self.crowding = 1.0
        expected_tries = max(100, int(TRIES_PER_SECOND * self.cap_seconds))
        try:
            kernel_tuner.tune_kernel(
                problem.instantiation(names),
                problem.source,
                problem.size,
                self.arguments,
                problem.axes,
                **{f"grid_div_{axis}": sides for axis, sides in zip("xyz", problem.tile, strict=False)},
                block_size_names=names[:2],
                restrictions=is_valid,
                defines={},
                lang="cupy",
                compiler_options=["--std=c++17"],
                strategy=self,
                strategy_options={} if self.strategy == "brute_force" else {"max_fevals": expected_tries},
                quiet=True,
            )
        except Exception:
            self.barrier.abort()
            raise
        return self.run, self.crowding

    def point_of(self, configuration: dict[str, Any]) -> Point:
        return tuple(int(configuration[name]) for name in self.problem.axes)

    def tune(self, space: Any, runner: Any, options: Any) -> list[Any]:
        if set(space.list) != set(self.problem.points):
            raise RuntimeError(f"Kernel Tuner has {space.size} points, and not {len(self.problem.points)}")
        self.options = options
        self.evaluate = runner.dev.compile_and_benchmark
        self.benchmark = runner.dev.benchmark
        runner.dev.compile_and_benchmark = self.evaluate_and_record
        runner.dev.benchmark = self.benchmark_in_turn
        self.best_ms = math.inf
        self.compile_ms: dict[Point, float] = {}

        def compile_ms_of(point: Point) -> float:
            configuration = dict(zip(self.problem.axes, point, strict=True))
            inputs = runner.kernel_source, runner.gpu_args, configuration, runner.kernel_options, options
            return float(self.evaluate(*inputs)["compile_time"])

        compile_ms_of(self.problem.points[0])
        runner.warmed_up = True
        cupy.clear_memo()
        random.seed(self.seed)
        numpy.random.seed(self.seed)
        self.barrier.wait(SET_UP_LIMIT_SECONDS)
        self.search(space, runner)
        if self.barrier.wait() == 0:
            cupy.clear_memo()
            samples = random.sample(list(self.compile_ms), min(CROWDING_SAMPLES, self.run.tries))
            self.crowding = statistics.median(self.compile_ms[each] / compile_ms_of(each) for each in samples)
        self.barrier.wait()
        return []

    def search(self, space: Any, runner: Any) -> None:
        """A strategy that ends before the cap starts again, and is not charged for points that it knows."""
        cost_of = util.get_result_cost
        if self.strategy == "bayes_opt":
            util.get_result_cost = lambda *result: [min(cost, FAILURE_COST) for cost in cost_of(*result)]
        self.options["budget"] = util.TuningBudget(self.cap_seconds)
        while self.run.tries < space.size and not self.options.budget.is_done():
            with contextlib.suppress(util.StopCriterionReached):
                self.functions[self.strategy](space, runner, self.options)
        self.run.seconds = self.seconds()

    def seconds(self) -> float:
        return float(self.options.budget.get_time_spent().total_seconds())

    def benchmark_in_turn(self, *arguments: Any, **keywords: Any) -> Any:
        asked = time.perf_counter()
        with self.gpu_lock:
            self.options.budget.add_time(asked - time.perf_counter())
            return self.benchmark(*arguments, **keywords)

    def evaluate_and_record(self, source: Any, arrays: Any, configuration: dict[str, Any], *rest: Any) -> Any:
        result = self.evaluate(source, arrays, configuration, *rest)
        point = self.point_of(configuration)
        self.run.tries += 1
        self.compile_ms[point] = result["compile_time"]
        if "__error__" in result:
            self.run.failures += 1
        elif result["time"] < self.best_ms:
            self.best_ms = result["time"]
            self.run.bests.append((self.seconds(), point))
        return result


def run_side_by_side(
    problem: Problem, strategies: list[str], seeds: int, cap_seconds: float
) -> Iterator[Run]:
    """The caller must not have used CUDA, since this forks."""
    searches = [Search(name, seed, cap_seconds) for seed in range(seeds) for name in strategies]
    Search.problem, Search.arguments, Search.gpu_lock = problem, problem.arguments(), FORK.Lock()
    Search.functions = {name: kernel_tuner.interface.strategy_map[name].tune for name in strategies}
    processes = max(1, len(os.sched_getaffinity(0)) - 1)
    for first in range(0, len(searches), processes):
        batch = searches[first : first + processes]
        Search.barrier = FORK.Barrier(len(batch))
        with ProcessPoolExecutor(len(batch), FORK) as pool:
            futures = [pool.submit(search) for search in batch]
        errors = [error for future in futures if (error := future.exception())]
        if errors:
            raise RuntimeError("; ".join(sorted(set(map(repr, errors))))) from errors[0]
        crowding = max(future.result()[1] for future in futures)
        for future in futures:
            run = future.result()[0]
            run.seconds /= crowding
            run.bests = [(seconds / crowding, point) for seconds, point in run.bests]
            run.notes.append(
                f"Its times are divided by {crowding:.2f}, since it compiles that much faster alone."
            )
            yield run
