"""Scores what blockfit-bake keeps of the wide kernels against the recorded sweep. It needs no GPU.

It prints only aggregates, so the held-out kernels' timings stay unread.
"""

import argparse
import math
import re
import resource
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from recording import Case, Point, read_cases

HERE = Path(__file__).resolve().parent
Sizes = tuple[int, ...]


@dataclass
class Baked:
    header: str
    kept: list[Point]
    choices: list[tuple[Point, Sizes]]


def bake(tool: Path, lines: list[str]) -> Baked:
    with tempfile.NamedTemporaryFile("w") as file:
        print("blockfit-tuning 2", *lines, sep="\n", file=file, flush=True)
        done = subprocess.run([tool, file.name], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr)

    def numbers(text: str) -> tuple[int, ...]:
        return tuple(int(number) for number in text.split(","))

    kept = [numbers(row) for row in re.findall(r"\{0, ([-\d, ]+)\}", done.stdout)]
    choices = re.findall(r'\{(\d+), \d+, "\w+", ([\d, ]+)\}', done.stdout)
    return Baked(done.stdout, kept, [(kept[int(row)], numbers(sizes)) for row, sizes in choices])


def work_of(case: Case) -> tuple[list[int], int]:
    """Its counts, and the length of its rows or else 0."""
    return [int(case.fields[f"count_{side}"]) for side in "xyz"], int(case.fields["row_length"])


def is_line_of(case: Case, line: str) -> bool:
    counts, length = work_of(case)
    size = re.sub(r"(x1)+$", "", "x".join(map(str, counts))) + (f",{length}" if length else "")
    return f" size={size} " in line


def score(baked: Baked, case: Case) -> float | None:
    """Of the nearest choice that fits, as in the library, or else of the worst kept one that does."""
    counts, length = work_of(case)
    sizes = [math.prod(counts), length, 1] if length else counts
    scores = case.scores()

    def distance(choice: tuple[Point, Sizes]) -> float:
        return round(sum(abs(math.log2(a / b)) for a, b in zip(sizes, choice[1], strict=True)), 9)

    for point, _ in sorted(baked.choices, key=distance):
        if point in scores:
            return scores[point]
    return min((scores[point] for point in baked.kept if point in scores), default=None)


def best_kept(baked: Baked, case: Case) -> float | None:
    return max((each for point, each in case.scores().items() if point in baked.kept), default=None)


def recorded(rule: str, case: Case) -> float | None:
    return case.scores().get(case.choice(rule) or ())


def report(title: str, scores: list[float | None]) -> None:
    known = [each for each in scores if each is not None]
    unfit = f"; nothing fits in {len(scores) - len(known)} more" if len(known) < len(scores) else ""
    print(
        f"{title}: {statistics.geometric_mean(known):.3f}, worst {min(known):.2f}, {len(known)} cases{unfit}"
    )


def report_untuned(title: str, untuned: list[tuple[Baked, Case]], rules: dict[str, str]) -> None:
    report(title, [score(*each) for each in untuned])
    report("  there, the best of the kept candidates", [best_kept(*each) for each in untuned])
    for rule, name in rules.items():
        report(f"  {name} with the whole table", [recorded(rule, case) for _, case in untuned])


def score_kernels(
    tool: Path, lines: dict[str, list[str]], cases: dict[str, list[Case]], between: dict[str, list[Case]]
) -> None:
    tuned, left_out, midway, kept = [], [], [], []
    for kernel, own in cases.items():
        baked = bake(tool, lines[kernel])
        kept.append(len(baked.kept))
        midway += [(baked, case) for case in between[kernel]]
        for place, case in enumerate(own):
            others = [line for line in lines[kernel] if not is_line_of(case, line)]
            if len(others) != len(lines[kernel]) - 1:
                sys.exit(f"{kernel} has no single result for the size {case.fields['size']}")
            tuned.append(score(baked, case))
            if place in (len(own) // 2 - 1, len(own) // 2):
                left_out.append((bake(tool, others), case))
    model = {"best_fit": "best_fit"}
    report("tuned sizes (target 0.97)", tuned)
    report_untuned("middle sizes, each left out in turn", left_out, {"nearest": "a frozen tuner"} | model)
    print(f"kept (target 4): median {statistics.median(kept):g}, most {max(kept)}, {len(kept)} kernels")
    report_untuned("midway between the tuned sizes (target 0.92)", midway, model)


def cases_by_kernel(recording: str) -> dict[str, list[Case]]:
    cases: dict[str, list[Case]] = {}
    for part in ("", "-held-out"):
        for (kernel, _), case in read_cases(Path(f"{recording}{part}.csv")).items():
            cases.setdefault(kernel, []).append(case)
    return cases


def compile_seconds(folder: Path, *options: str) -> float:
    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    flags = ["-std=c++17", "-O3", "-arch=sm_90", "--extended-lambda", "-DBENCH_WHOLE_TABLES", *options]
    includes = [f"-I{HERE.parent}/include", f"-I{HERE}/wide"]
    subprocess.run(["nvcc", *flags, *includes, "-c", "sgemm.cu"], cwd=folder, check=True)
    return used() - before


def time_compiling(baked: Baked) -> None:
    source, edits = re.subn(
        r"(?=\[\]\(auto block,)", "blockfit_baked::sgemm, ", (HERE / "wide/sgemm.cuh").read_text()
    )
    if edits != 1:
        sys.exit("sgemm.cuh has no single describe to put the baked table before")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sgemm.cu").write_text((baked.header + source).replace("#pragma once", ""))
        for mode, options in (("header-only", []), ("compiled mode", ["-DBLOCKFIT_COMPILED"])):
            few = compile_seconds(Path(folder), *options)
            whole = compile_seconds(Path(folder), *options, "-DBLOCKFIT_IGNORE_BAKED")
            print(f"compiling sgemm, {mode} (target 0.2): {few / whole:.2f}, {few:.1f} s of {whole:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bake", type=Path, default=HERE.parent / "build/tools/bake/blockfit-bake")
    parser.add_argument(
        "--recording",
        default=f"{HERE}/recorded/h200",
        help="NAME, for NAME-wide.tuning and the sweeps written with --csv NAME.csv and NAME-between.csv",
    )
    parser.add_argument(
        "--compile", action="store_true", help="also time nvcc on sgemm's baked and whole tables"
    )
    given = parser.parse_args()

    # A mark has no tag, so it goes with the results of its kernel.
    text = Path(f"{given.recording}-wide.tuning").read_text()
    kernels = {tag: kernel for kernel, tag in re.findall(r'(kernel=".*?") .* tag="(\w+)"', text)}
    lines = {tag: re.findall(f"{re.escape(kernel)} .*", text) for tag, kernel in kernels.items()}
    cases, between = (cases_by_kernel(f"{given.recording}{part}-wide") for part in ("", "-between"))
    score_kernels(given.bake, lines, cases, between)
    if given.compile:
        time_compiling(bake(given.bake, lines["sgemm"]))


if __name__ == "__main__":
    main()
