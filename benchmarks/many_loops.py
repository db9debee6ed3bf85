"""Times many_loops.cu with <<<>>>, untimed, while it learns and with stored results. Needs a GPU.

Each round runs every way once, in a new order, and the figures are the medians of the rounds' ratios.
"""

import argparse
import os
import random
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
RATIOS = [("untimed", "raw"), ("stored", "untimed"), ("learning", "untimed")]


def build(folder: Path, level: str) -> Path:
    program = folder / f"many_loops{level}"
    flags = ["-std=c++17", "-arch=native", "--extended-lambda", level, f"-I{HERE.parent / 'include'}"]
    subprocess.run(["nvcc", *flags, HERE / "many_loops.cu", "-o", program], check=True)
    return program


def run(program: Path, way: str) -> tuple[float, str]:
    """The milliseconds and the checksum. The run that is "first" leaves the stored results."""
    stored, fresh = program.with_suffix(".stored"), program.with_suffix(".fresh")
    fresh.unlink(missing_ok=True)
    variables = {
        "first": {"BLOCKFIT_TUNE": str(stored)},
        "learning": {"BLOCKFIT_TUNE": str(fresh)},
        "stored": {"BLOCKFIT_RESULTS": str(stored)},
    }.get(way, {})
    done = subprocess.run(
        [program, way], env=os.environ | variables, check=True, capture_output=True, text=True, timeout=60
    )
    if way == "first":
        print(done.stderr, end="")
    ms, checksum = done.stdout.split()
    return float(ms), checksum


def compare(program: Path, rounds: int) -> None:
    _, expected = run(program, "first")
    times: dict[str, list[float]] = {way: [] for way in ("raw", "untimed", "stored", "learning")}
    draw = random.Random(1)
    for _ in range(rounds):
        for way in draw.sample(list(times), len(times)):
            ms, checksum = run(program, way)
            if checksum != expected:
                raise SystemExit(f"{way} gave the checksum {checksum}, and not {expected}.")
            times[way].append(ms)
    print(program.name, ", ".join(f"{way} {statistics.median(ms):.1f} ms" for way, ms in times.items()))
    for way, base in RATIOS:
        ratios = [a / b for a, b in zip(times[way], times[base], strict=True)]
        print(
            f"  {way} over {base}: {statistics.median(ratios):.3f} ({min(ratios):.2f} to {max(ratios):.2f})"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        for program in list(pool.map(lambda level: build(Path(folder), level), ["-O2", "-O0"])):
            compare(program, rounds)


if __name__ == "__main__":
    main()
