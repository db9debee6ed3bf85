#!/usr/bin/env python3
"""Builds, tunes and bakes the transformer, and times it in four ways.

With no GPU it bakes from a recorded tuning file, builds the baked program, and times nothing.
"""

import argparse
import csv
import ctypes
import io
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
WAYS = ["hand_picked", "best_fit", "tuned", "baked"]
RECORDED = HERE / "recorded/h100.tuning"
RECORDED_ARCHITECTURE = 90
TUNING_PASSES = 300
TIMED_PASSES = 20
RUN_LIMIT_SECONDS = 600


@dataclass
class Build:
    program: Path
    cpu_seconds: float


@dataclass
class Run:
    first_pass_ms: float
    pass_ms: float
    error: float
    process_seconds: float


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

    def build(self, way: str) -> Build:
        tree = self.folder / way
        shutil.rmtree(tree, ignore_errors=True)
        settings = {
            "BUILD_TYPE": "Release",
            "PREFIX_PATH": self.prefix,
            "CUDA_ARCHITECTURES": self.architecture,
        }
        quietly("cmake", "-S", self.source, "-B", tree, *(f"-DCMAKE_{k}={v}" for k, v in settings.items()))
        cpu_seconds = quietly("cmake", "--build", tree, "--target", way)
        print(f"Built {way} in {cpu_seconds:.1f} CPU seconds.")
        return Build(tree / way, cpu_seconds)

    def bake(self, tuning: Path) -> Build:
        print("\nBaking from", tuning)
        header = self.source / "baked.hpp"
        subprocess.run([self.prefix / "bin/blockfit-bake", tuning, "-o", header], check=True)
        return self.build("baked")


def run(build: Build, passes: int, **variables: str) -> Run:
    """The program fails, and so does this, unless every pass agrees with the reference."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("BLOCKFIT_")}
    start = time.monotonic()
    output = subprocess.check_output(
        [build.program, str(passes)], env={**environment, **variables}, text=True, timeout=RUN_LIMIT_SECONDS
    )
    first_pass_ms, pass_ms, error = map(float, re.findall(r": (\S+)", output))
    return Run(first_pass_ms, pass_ms, error, time.monotonic() - start)


def save(path: Path, builds: dict[str, Build], runs: dict[str, list[Run]]) -> None:
    with path.open("w", newline="") as file:
        lines = csv.writer(file, lineterminator="\n")
        lines.writerow(["way", "build_cpu_s", "bytes", "first_pass_ms", "pass_ms", "error", "process_s"])
        for way, build in builds.items():
            for each in runs[way]:
                figures = [each.first_pass_ms, each.pass_ms, each.error, f"{each.process_seconds:.2f}"]
                lines.writerow([way, f"{build.cpu_seconds:.1f}", build.program.stat().st_size, *figures])


def show(builds: dict[str, Build], runs: dict[str, list[Run]]) -> None:
    print(
        f"\n{'way':12} {'pass, ms (range)':>24} {'first pass, ms':>15} {'build, CPU s':>13} {'size, MB':>9}"
    )
    for way in WAYS:
        times = [each.pass_ms for each in runs[way]]
        spread = f"{statistics.median(times):.2f} ({min(times):.2f} to {max(times):.2f})"
        first = statistics.median(each.first_pass_ms for each in runs[way])
        megabytes = builds[way].program.stat().st_size / 1e6
        print(f"{way:12} {spread:>24} {first:15.1f} {builds[way].cpu_seconds:13.1f} {megabytes:9.2f}")
    worst = max(each.error for way in runs.values() for each in way)
    print(f"Every pass agreed with the reference; the worst error was {worst:.1e}.")


def measure(project: Project, jobs: int, rounds: int) -> None:
    print("Building three ways; two of them compile the whole tables, which takes minutes.")
    with ThreadPoolExecutor(jobs) as pool:
        builds = dict(zip(WAYS[:3], pool.map(project.build, WAYS[:3]), strict=True))

    tuning = project.folder / "transformer.tuning"
    tuning.unlink(missing_ok=True)
    print(f"\nTuning for {TUNING_PASSES} passes.")
    learning = run(builds["tuned"], TUNING_PASSES, BLOCKFIT_TUNE=str(tuning))
    print(f"That took {learning.process_seconds:.1f} s, with {learning.pass_ms:.2f} ms for the mean pass.")
    builds["baked"] = project.bake(tuning)

    runs: dict[str, list[Run]] = {way: [] for way in WAYS}
    for turn in range(rounds):
        for way in WAYS[turn % len(WAYS) :] + WAYS[: turn % len(WAYS)]:
            variables = {"BLOCKFIT_RESULTS": str(tuning)} if way == "tuned" else {}
            runs[way].append(run(builds[way], TIMED_PASSES, **variables))
    runs["tuning_run"] = [learning]
    save(project.folder / "times.csv", builds | {"tuning_run": builds["tuned"]}, runs)
    show(builds, runs)
    print("Each run's figures are in", project.folder / "times.csv")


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
    if options.prefix and not (options.prefix / "bin/blockfit-bake").exists():
        parser.error(f"{options.prefix} has no bin/blockfit-bake: is blockfit installed there?")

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
