"""Tunes the RMS norm extension on a step of a PyTorch program, and then captures that step.

usage: BLOCKFIT_TUNE=norm.tuning python3 warm_up.py [blockfit's include folder]
"""

import time

import torch
from rms_norm import EPSILON, build_extension, expect_right, random_problem

SHAPES = [(32, 4096), (4096, 1024), (65536, 128)]


def main() -> None:
    extension = build_extension()
    problems = [random_problem(rows, length, torch.bfloat16) for rows, length in SHAPES]
    steps = 0

    def step() -> list[torch.Tensor]:
        nonlocal steps
        steps += 1
        return [extension.rms_norm(source, weight, EPSILON) for source, weight in problems]

    began = time.perf_counter()
    if not extension.warm_up(step):
        raise SystemExit(f"The warm-up had not settled after {steps} steps.")
    print(f"The warm-up took {steps} steps and {time.perf_counter() - began:.2f} s.")

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        outputs = step()

    for source, _ in problems:
        source.normal_()
    graph.replay()
    for out, (source, weight) in zip(outputs, problems, strict=True):
        expect_right(out, source, weight)
    print("The graph's replay is equal to PyTorch.")


if __name__ == "__main__":
    main()
