#!/usr/bin/env python3
"""Builds, tunes and bakes the transformer, and times its prompts and its decoding in four ways.

With no GPU it bakes from a recorded tuning file, builds the baked program, and times nothing.
"""

import argparse
import csv
import ctypes
import io
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypeVar

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
WAYS = ["hand_picked", "best_fit", "tuned", "baked"]
RECORDED = HERE / "recorded/h100.tuning"
RECORDED_ARCHITECTURE = 90
TIMED_PASSES = 20
DECODING_PASSES = 2
RUN_LIMIT_SECONDS = 600


@dataclass
class Build:
    program: Path
    cpu_seconds: float


@dataclass
class PromptRun:
    first_pass_ms: float
    pass_ms: float
    error: float
    process_s: float


@dataclass
class DecodingRun:
    capture_ms: float
    settling_steps: float
    settling_ms: float
    slowest_settling_step_ms: float
    step_ms: float
    error: float
    process_s: float


Run = TypeVar("Run", PromptRun, DecodingRun)


def gpu_architecture() -> int | None:
    """That of the GPU which the programs will use, such as 90."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    major, minor = ctypes.c_int(), ctypes.c_int()
    failed = driver.cuInit(0) or driver.cuDeviceComputeCapability(ctypes.byref(major), ctypes.byref(minor), 0)
    return None if failed else major.value * 10 + minor.value


def quietly(*command: str | Path) -> float:
    """Shows the command's output only if it fails, and returns its CPU seconds."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{output}\nThis failed: {' '.join(map(str, command))}")
    return usage.ru_utime + usage.ru_stime


def install_checkout(folder: Path) -> Path:
    print("Installing this checkout's blockfit into", folder / "prefix")
    set_up = 'source "$0"; need_cuda; need_packages cmake make g++ libboost-dev'
    subprocess.run(["bash", "-c", set_up, ROOT / "tools/set-up.sh"], check=True)
    left_out = [f"-DBLOCKFIT_BUILD_{part}=OFF" for part in ["TESTS", "EXAMPLES", "BENCHMARKS", "INSPECT"]]
    quietly("cmake", "-S", ROOT, "-B", folder / "package", *left_out)
    quietly("cmake", "--build", folder / "package")
    quietly("cmake", "--install", folder / "package", "--prefix", folder / "prefix")
    return folder / "prefix"


@dataclass
class Project:
    """A copy of the example, so that baking leaves the original's header alone."""

    folder: Path
    prefix: Path
    architecture: int

    def __post_init__(self) -> None:
        self.source = self.folder / "source/transformer"
        shutil.copytree(HERE, self.source, dirs_exist_ok=True)
        shutil.copy(HERE.parent / "support.hpp", self.source.parent)

    def configure(self, way: str) -> Path:
        tree = self.folder / way
        shutil.rmtree(tree, ignore_errors=True)
        settings = {
            "BUILD_TYPE": "Release",
            "PREFIX_PATH": self.prefix,
            "CUDA_ARCHITECTURES": self.architecture,
        }
        quietly("cmake", "-S", self.source, "-B", tree, *(f"-DCMAKE_{k}={v}" for k, v in settings.items()))
        return tree

    def build(self, way: str) -> Build:
        tree = self.configure(way)
        cpu_seconds = quietly("cmake", "--build", tree, "--target", way)
        print(f"Built {way} in {cpu_seconds:.1f} CPU seconds.")
        return Build(tree / way, cpu_seconds)

    def tune(self) -> Path:
        """One command tunes the prompts and the decoding step, and writes the header."""
        tree = self.configure("searched")
        tuning = self.folder / "transformer.tuning"
        for old in (tuning, self.source / "baked.hpp"):
            old.unlink(missing_ok=True)
        build = shlex.join(["cmake", "--build", str(tree), "--target", "searched", "-j"])
        both = f'"$0" {TIMED_PASSES} && "$0" --decode 1'
        command: list[str | Path] = [
            self.prefix / "bin/blockfit-tune",
            tuning,
            "-o",
            self.source / "baked.hpp",
        ]
        subprocess.run([*command, "--build", build, "--", "sh", "-c", both, tree / "searched"], check=True)
        return tuning

    def bake(self, tuning: Path) -> Build:
        print("\nBaking from", tuning)
        header = self.source / "baked.hpp"
        subprocess.run([self.prefix / "bin/blockfit-bake", tuning, "-o", header], check=True)
        return self.build("baked")


def figures_of(build: Build, arguments: list[str], variables: Mapping[str, Path]) -> list[float]:
    """What the program prints, and then its seconds. It fails unless it agrees with the reference."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("BLOCKFIT_")}
    environment |= {name: str(path) for name, path in variables.items()}
    start = time.monotonic()
    output = subprocess.check_output(
        [build.program, *arguments], env=environment, text=True, timeout=RUN_LIMIT_SECONDS
    )
    return [*map(float, re.findall(r": (\S+)", output)), round(time.monotonic() - start, 2)]


def read_prompts(build: Build, passes: int, **variables: Path) -> PromptRun:
    return PromptRun(*figures_of(build, [str(passes)], variables))


def decode(build: Build, **variables: Path) -> DecodingRun:
    return DecodingRun(*figures_of(build, ["--decode", str(DECODING_PASSES)], variables))


def interleave(rounds: int, run: Callable[[str], Run]) -> dict[str, list[Run]]:
    runs: dict[str, list[Run]] = {way: [] for way in WAYS}
    for turn in range(rounds):
        for way in WAYS[turn % len(WAYS) :] + WAYS[: turn % len(WAYS)]:
            runs[way].append(run(way))
    return runs


def save(path: Path, builds: dict[str, Build], runs: dict[str, list[Run]]) -> None:
    rows = [
        {"way": way, "build_cpu_s": f"{build.cpu_seconds:.1f}", "bytes": build.program.stat().st_size}
        | asdict(each)
        for way, build in builds.items()
        for each in runs[way]
    ]
    with path.open("w", newline="") as file:
        lines = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        lines.writeheader()
        lines.writerows(rows)
    worst = max(each.error for way in runs.values() for each in way)
    print(f"The worst error was {worst:.1e}. Each run's figures are in {path}")


def spread(figures: Iterable[float], decimals: int) -> str:
    ordered = sorted(figures)
    return (
        f"{statistics.median(ordered):.{decimals}f} ({ordered[0]:.{decimals}f} to {ordered[-1]:.{decimals}f})"
    )


def show_prompts(builds: dict[str, Build], runs: dict[str, list[PromptRun]]) -> None:
    print(f"\n{'prompts':12} {'pass, ms (range)':>24} {'first pass, ms':>15}  build, CPU s  size, MB")
    for way in WAYS:
        times = spread((each.pass_ms for each in runs[way]), 2)
        first = statistics.median(each.first_pass_ms for each in runs[way])
        megabytes = builds[way].program.stat().st_size / 1e6
        print(f"{way:12} {times:>24} {first:15.1f} {builds[way].cpu_seconds:13.1f} {megabytes:9.2f}")


def show_decoding(runs: dict[str, list[DecodingRun]]) -> None:
    print(f"\n{'decoding':12} {'step, ms (range)':>24} {'capture, ms':>15}")
    for way in WAYS:
        times = spread((each.step_ms for each in runs[way]), 3)
        print(f"{way:12} {times:>24} {statistics.median(each.capture_ms for each in runs[way]):15.1f}")
    untuned_ms = statistics.median(each.step_ms for each in runs["best_fit"])
    steps = spread((each.settling_steps for each in runs["tuned"]), 0)
    milliseconds = spread((each.settling_ms for each in runs["tuned"]), 0)
    slowest = spread((each.slowest_settling_step_ms / untuned_ms for each in runs["tuned"]), 2)
    print(f"The tuned graph settled in {steps} replays and {milliseconds} ms.")
    print(f"The slowest of those took {slowest} times as long as a step of best_fit.")


def measure(project: Project, jobs: int, rounds: int) -> None:
    print("Building three ways; two of them compile the whole tables, which takes minutes.")
    with ThreadPoolExecutor(jobs) as pool:
        builds = dict(zip(WAYS[:3], pool.map(project.build, WAYS[:3]), strict=True))

    print("\nTuning.")
    tuning = project.tune()
    builds["baked"] = project.build("baked")

    def time_prompts(way: str) -> PromptRun:
        variables = {"BLOCKFIT_RESULTS": tuning} if way == "tuned" else {}
        return read_prompts(builds[way], TIMED_PASSES, **variables)

    def time_decoding(way: str) -> DecodingRun:
        """The tuned graph starts from no results each time, so that its learning is measured too."""
        scratch = project.folder / "scratch.tuning"
        scratch.unlink(missing_ok=True)
        return decode(builds[way], **({"BLOCKFIT_TUNE": scratch} if way == "tuned" else {}))

    prompts = interleave(rounds, time_prompts)
    decoding = interleave(rounds, time_decoding)
    show_prompts(builds, prompts)
    save(project.folder / "prompts.csv", builds, prompts)
    show_decoding(decoding)
    save(project.folder / "decoding.csv", builds, decoding)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--prefix", type=Path, help="where blockfit is installed (default: install this checkout)"
    )
    parser.add_argument("--folder", type=Path, default=ROOT / "build/loop", help="for all that this makes")
    parser.add_argument("--jobs", type=int, default=3, help="builds at a time (default: 3)")
    parser.add_argument("--rounds", type=int, default=5, help="timed runs of each way (default: 5)")
    options = parser.parse_args()
    if min(options.jobs, options.rounds) < 1:
        parser.error("--jobs and --rounds must be at least 1")
    if options.prefix and not (options.prefix / "bin/blockfit-tune").exists():
        parser.error(f"{options.prefix} has no bin/blockfit-tune: is blockfit installed there?")

    os.environ["PATH"] += ":/usr/local/cuda/bin"
    folder = options.folder.resolve()
    prefix = options.prefix.resolve() if options.prefix else install_checkout(folder)
    architecture = gpu_architecture()
    project = Project(folder, prefix, architecture or RECORDED_ARCHITECTURE)
    if architecture:
        measure(project, options.jobs, options.rounds)
    else:
        program = project.bake(RECORDED).program
        print(f"There is no GPU, so nothing was run or timed. The baked program is {program}")


if __name__ == "__main__":
    assert isinstance(sys.stdout, io.TextIOWrapper)
    sys.stdout.reconfigure(line_buffering=True)
    try:
        main()
    except (OSError, subprocess.SubprocessError) as failure:
        sys.exit(str(failure))
