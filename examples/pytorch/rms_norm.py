"""Builds the RMS norm extension, checks it against PyTorch, and times it beside PyTorch and Triton.

usage: python3 rms_norm.py [blockfit's include folder]
"""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType

import torch
import triton
import triton.language as tl
from torch.utils.cpp_extension import load

HERE = Path(__file__).resolve().parent
EPSILON = 1e-5
TOLERANCES = {torch.float32: 1e-5, torch.float16: 1e-3, torch.bfloat16: 8e-3}
TIMED_SHAPES = [(1, 4096), (32, 4096), (512, 768), (4096, 1024), (262144, 128), (16384, 4096), (2048, 32768)]

Norm = Callable[[torch.Tensor, torch.Tensor, float], torch.Tensor]


def groups_of_short_rows(
    configs: list[triton.Config], arguments: dict[str, int], **_: object
) -> list[triton.Config]:
    return [each for each in configs if each.kwargs["group"] <= max(1, 4096 // arguments["padded"])]


@triton.autotune(
    configs=[triton.Config({"group": 1}, num_warps=warps) for warps in (1, 2, 4, 8, 16, 32)]
    + [
        triton.Config({"group": group}, num_warps=warps) for group in (2, 4, 8, 16, 32) for warps in (2, 4, 8)
    ],
    key=["rows", "length"],
    prune_configs_by={"early_config_prune": groups_of_short_rows},
)
@triton.jit
def triton_kernel(
    source: tl.tensor,
    weight: tl.tensor,
    out: tl.tensor,
    rows: int,
    length: int,
    epsilon: float,
    padded: tl.constexpr,
    group: tl.constexpr,
) -> None:
    index = tl.program_id(0).to(tl.int64) * group + tl.arange(0, group)[:, None]
    columns = tl.arange(0, padded)[None, :]
    inside = (index < rows) & (columns < length)
    at = index * length + columns
    row = tl.load(source + at, mask=inside, other=0).to(tl.float32)
    scale = tl.rsqrt(tl.sum(row * row, axis=1, keep_dims=True) / length + epsilon)
    tl.store(out + at, row * scale * tl.load(weight + columns, mask=columns < length), mask=inside)


def triton_norm(source: torch.Tensor, weight: torch.Tensor, epsilon: float) -> torch.Tensor:
    out = torch.empty_like(source)
    rows, length = source.shape
    triton_kernel[lambda chosen: (triton.cdiv(rows, chosen["group"]),)](
        source, weight, out, rows, length, epsilon, triton.next_power_of_2(length)
    )
    return out


def torch_norm(source: torch.Tensor, weight: torch.Tensor, epsilon: float) -> torch.Tensor:
    return torch.rms_norm(source, weight.shape, weight, epsilon)


def random_problem(rows: int, length: int, dtype: torch.dtype) -> tuple[torch.Tensor, torch.Tensor]:
    return torch.randn(rows, length, device="cuda", dtype=dtype), torch.randn(
        length, device="cuda", dtype=dtype
    )


def expect_right(out: torch.Tensor, source: torch.Tensor, weight: torch.Tensor) -> None:
    reference = torch_norm(source.double(), weight.double(), EPSILON)
    tolerance = TOLERANCES[source.dtype]
    torch.testing.assert_close(out.double(), reference, rtol=tolerance, atol=tolerance)


def check(ours: Norm) -> None:
    for dtype in TOLERANCES:
        for rows, length in [
            (0, 64),
            (1, 1),
            (7, 33),
            (300, 768),
            (50_001, 24),
            (50_001, 31),
            (50_001, 128),
            (50_001, 200),
            (3, 50257),
            (64, 65536),
        ]:
            source, weight = random_problem(rows, length, dtype)
            expect_right(ours(source, weight, EPSILON), source, weight)
        source, weight = random_problem(9, 129, dtype)
        expect_right(ours(source[:, 1:], weight[1:], EPSILON), source[:, 1:], weight[1:])

        source, weight = random_problem(128, 2048, dtype)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            out = ours(source, weight, EPSILON)
        source.normal_()
        graph.replay()
        expect_right(out, source, weight)
    print("Equal to PyTorch in all three types, and under torch.cuda.graph.")


def microseconds(call: Callable[[], object]) -> float:
    """End to end: the wall time of a call from Python, among many, until the GPU is done."""
    calls = 200
    torch.cuda.synchronize()
    began = time.perf_counter()
    for _ in range(calls):
        call()
    torch.cuda.synchronize()
    return (time.perf_counter() - began) / calls * 1e6


def compare(norms: dict[str, Norm]) -> None:
    print(f"\n{torch.cuda.get_device_name()}, microseconds a call")
    print(f"{'dtype':<16}{'rows x length':>16}" + "".join(f"{name:>10}" for name in norms))
    for dtype in TOLERANCES:
        for rows, length in TIMED_SHAPES:
            source, weight = random_problem(rows, length, dtype)
            calls = [partial(norm, source, weight, EPSILON) for norm in norms.values()]
            for call in calls:
                expect_right(call(), source, weight)
            rounds = [[microseconds(call) for call in calls] for _ in range(7)]
            medians = "".join(f"{statistics.median(times):10.1f}" for times in zip(*rounds, strict=True))
            print(f"{dtype!s:<16}{f'{rows} x {length}':>16}{medians}")


def build_extension() -> ModuleType:
    include = sys.argv[1] if len(sys.argv) > 1 else str(HERE.parent.parent / "include")
    extension: ModuleType = load(
        name="blockfit_rms_norm",
        sources=[str(HERE / "binding.cpp"), str(HERE / "rms_norm.cu")],
        extra_include_paths=[include],
        extra_cflags=["-O2"],
        extra_cuda_cflags=["-O2", "-U__CUDA_NO_HALF_CONVERSIONS__", "-U__CUDA_NO_BFLOAT16_CONVERSIONS__"],
    )
    return extension


def main() -> None:
    extension = build_extension()
    check(extension.rms_norm)
    compare({"blockfit": extension.rms_norm, "PyTorch": torch_norm, "Triton": triton_norm})


if __name__ == "__main__":
    main()
