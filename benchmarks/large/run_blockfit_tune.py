"""Runs blockfit-tune on a problem's program, from no results, with the quickest build."""

import os
import re
import shlex
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .problems import BENCHMARKS, BLOCKFIT, Problem, Run

ROUND = re.compile(r"([\d.]+) s +\S+: ([\d,]+) of ([\d,]+) tried(?:, ([\d,]+) failed)?(?:.*best ([\d:]+))?")
OVERTIME_SECONDS = 45  # for the round that passes the cap, and the last build


def device_flags(architecture: int) -> list[str]:
    """CuPy always gives NVRTC -ftz."""
    return ["-std=c++17", f"-gencode=arch=compute_{architecture},code=sm_{architecture}", "-ftz=true"]


@dataclass
class Tuner:
    command: list[str]  # blockfit-tune, with any options of the caller's
    architecture: int
    launches: int
    folder: Path
    nvcc_flags: list[str]

    def __post_init__(self) -> None:
        """Builds the two files of the library that no round changes."""
        self.nvcc = ["nvcc", *device_flags(self.architecture), *self.nvcc_flags, "-DBLOCKFIT_COMPILED"]
        self.nvcc += ["-DBLOCKFIT_LINKS_AUTOTUNE", f"-I{BENCHMARKS.parent / 'include'}"]
        with ThreadPoolExecutor() as pool:
            self.objects = list(pool.map(self.build_once, ["compiled", "autotune"]))

    def build_once(self, header: str) -> str:
        source = self.folder / f"{header}.cpp"
        source.write_text(f"#include <blockfit/{header}.hpp>\n")
        subprocess.run([*self.nvcc, "-c", source, "-o", source.with_suffix(".o")], check=True)
        return str(source.with_suffix(".o"))

    def run(self, problem: Problem, cap_seconds: int) -> Run:
        """Prints the command's output as it comes. A failure is recorded in the run."""
        build = [*self.nvcc, "--split-compile=0", "--no-device-link", "-I.", str(problem.program)]
        command = ["timeout", "--kill-after=5", str(cap_seconds + OVERTIME_SECONDS), *self.command]
        command += ["app.tuning", "--kernel", problem.kernel, "-o", f"{problem.kernel}_baked.hpp"]
        command += ["--build", shlex.join([*build, *self.objects, "-o", "app"])]
        command += ["--max-time", str(cap_seconds), "--", "./app", str(self.launches)]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("BLOCKFIT_")}
        folder = tempfile.mkdtemp(dir=self.folder)

        run = Run(BLOCKFIT)
        began = time.perf_counter()
        with subprocess.Popen(
            command, cwd=folder, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as process:
            assert process.stdout is not None
            for line in process.stdout:
                print("   ", line, end="")
                run.notes.append(line.rstrip())
                if found := ROUND.search(line):
                    record_round(run, problem, found)
        run.seconds = time.perf_counter() - began
        if process.returncode != 0:
            run.error = f"it exited with {process.returncode}"
        elif not run.bests:
            run.error = "it printed no best"
        return run


def record_round(run: Run, problem: Problem, line: re.Match[str]) -> None:
    run.tries, points, run.failures = (int((line[group] or "0").replace(",", "")) for group in (2, 3, 4))
    if points != len(problem.points):
        run.error = f"it counted {points} points, and not {len(problem.points)}"
    if line[5]:
        best = tuple(map(int, line[5].split(":")))
        if not run.bests or run.bests[-1][1] != best:
            run.bests.append((float(line[1]), best))
