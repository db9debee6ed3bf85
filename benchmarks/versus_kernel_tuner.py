"""Races blockfit-tune against Kernel Tuner, on the same sources and spaces, with compiling included.

On the large spaces Kernel Tuner runs several strategies, and on the small ones its exhaustive search.
Every point that ever led a run is then timed again, and the fastest is the best known. It needs an idle
machine with a GPU, nvcc, and `pip install kernel_tuner cupy-cuda13x`.
"""

import argparse
import io
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

# NumPy and CuPy read these as they load. Each of Kernel Tuner's runs has one core, and no cache.
os.environ.update(
    OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", CUPY_CACHE_IN_MEMORY="1", CUDA_CACHE_DISABLE="1"
)

from large.problems import BLOCKFIT, PROBLEMS, Problem, Run, Times, label
from large.run_blockfit_tune import Tuner
from large.scores import show

STRATEGIES = [
    "bayes_opt",
    "genetic_algorithm",
    "simulated_annealing",
    "hybrid_vndx",
    "adaptive_tabu_greywolf",
]
SMALL_CAP_SECONDS = 60


@dataclass
class Results:
    runs: list[Run] = field(default_factory=list)
    microseconds: Times = field(default_factory=dict)


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add, kernels = parser.add_argument, [problem.kernel for problem in PROBLEMS]
    add("--tune", default=BLOCKFIT, metavar="COMMAND", help="blockfit-tune's path, and any options for it")
    add("--only", choices=[BLOCKFIT, "kernel_tuner"], help="run just this tuner")
    add("--kernels", nargs="+", choices=["large", "small", *kernels], default=kernels, help="the problems")
    add("--cap", type=int, default=30, help="seconds for one run on a large space")
    add("--strategies", nargs="+", default=STRATEGIES, help="Kernel Tuner's, for the large spaces")
    add("--seeds", type=int, default=3, help="runs of each strategy")
    add("--repeats", type=int, default=1, help="runs of blockfit-tune")
    add("--launches", type=int, default=500, help="in each run of the program that blockfit-tune builds")
    add("--nvcc-flags", default="", help="more flags for that build, as in --nvcc-flags=-O2")
    add("--output", type=Path, default="versus_kernel_tuner.json", help="saved after every step")
    add("--reuse", type=Path, help="an earlier output, to supply the tuner that --only leaves out")
    options = parser.parse_args()
    if min(options.cap, options.seeds, options.repeats, options.launches) < 1:
        parser.error("--cap, --seeds, --repeats and --launches must be at least 1")
    if options.reuse and not (options.only and options.reuse.is_file()):
        parser.error("--reuse needs --only, and a file that exists")
    options.tune = shlex.split(options.tune)
    if options.only != "kernel_tuner":
        if not options.tune or not (path := shutil.which(options.tune[0])):
            parser.error("there is no blockfit-tune; give its path with --tune")
        options.tune[0] = os.path.abspath(path)
    return options


def gpu_architecture() -> int:
    query = ["nvidia-smi", "--id=0", "--query-gpu=name,compute_cap", "--format=csv,noheader"]
    name, capability = subprocess.check_output(query, text=True).strip().split(", ")
    print(f"{name}, with {len(os.sched_getaffinity(0))} cores")
    return int(capability.replace(".", ""))


class Benchmark:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.architecture = gpu_architecture()
        self.began = time.perf_counter()
        self.has_failed = False
        self.results = {problem.kernel: Results() for problem in PROBLEMS}
        earlier = json.loads(options.reuse.read_text()) if options.reuse else {}
        for kernel, results in earlier.items():
            for run in (Run(**fields) for fields in results["runs"]):
                run.bests = [(seconds, tuple(point)) for seconds, point in run.bests]
                if (run.tuner == BLOCKFIT) != (options.only == BLOCKFIT):
                    self.results[kernel].runs.append(run)

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        """A step that fails does not stop the others."""
        print(f"\n[{time.perf_counter() - self.began:.0f} s] {title}")
        try:
            yield
        except Exception:
            traceback.print_exc()
            self.has_failed = True
        saved = {kernel: asdict(results) for kernel, results in self.results.items()}
        self.options.output.write_text(json.dumps(saved) + "\n")

    def add(self, problem: Problem, run: Run) -> None:
        self.results[problem.kernel].runs.append(run)
        best = label(run.bests[-1][1]) if run.bests else "none"
        print(f"{run.tuner:24}{run.seconds:6.1f} s{run.tries:5} tried{run.failures:4} failed; best {best}")
        if run.error:
            print(f"That run is left out, since {run.error}.")
            self.has_failed = True

    def run_kernel_tuner(self, problem: Problem) -> None:
        from large.run_kernel_tuner import run_side_by_side

        options = self.options
        large, small = (
            (options.strategies, options.seeds, options.cap),
            (["brute_force"], 1, SMALL_CAP_SECONDS),
        )
        for run in run_side_by_side(problem, *(large if problem.is_large else small)):
            self.add(problem, run)
        print(run.notes[-1])

    def score(self, problem: Problem) -> None:
        from large.retime import retime

        results = self.results[problem.kernel]
        runs = [run for run in results.runs if run.bests and not run.error]
        if points := sorted({point for run in runs for _, point in run.bests}):
            results.microseconds = retime(problem, points, self.architecture)
            show(problem, runs, results.microseconds)

    def run(self, folder: Path) -> None:
        options, tuner = self.options, None
        if options.only != "kernel_tuner":
            with self.step("Building the library"):
                flags = shlex.split(options.nvcc_flags)
                tuner = Tuner(options.tune, self.architecture, options.launches, folder, flags)
        for problem in PROBLEMS:
            if not {problem.kernel, "large" if problem.is_large else "small"} & set(options.kernels):
                continue
            title = f"{problem.kernel}, {len(problem.points)} points"
            for _ in range(options.repeats):
                if tuner:
                    with self.step(f"{title}: blockfit-tune"):
                        self.add(
                            problem,
                            tuner.run(problem, options.cap if problem.is_large else SMALL_CAP_SECONDS),
                        )
            if options.only != BLOCKFIT:
                with self.step(f"{title}: Kernel Tuner"):
                    self.run_kernel_tuner(problem)
            with self.step(f"{title}: timing the bests again"):
                self.score(problem)
        print(f"\nThat took {time.perf_counter() - self.began:.0f} s. Every run is in {options.output}.")


def main() -> None:
    assert isinstance(sys.stdout, io.TextIOWrapper)
    sys.stdout.reconfigure(line_buffering=True)
    benchmark = Benchmark(read_options())
    with tempfile.TemporaryDirectory() as folder:
        benchmark.run(Path(folder))
    sys.exit(benchmark.has_failed)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.SubprocessError) as failure:
        sys.exit(str(failure))
