"""nvcc's CPU time and memory for a table, against a hand-written array of the same instantiations.

usage: compile_time.py [nvcc options]     the default is -O2
"""

import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

INCLUDE = Path(__file__).resolve().parent.parent / "include"
PARAMETERS = "const float* in, float* out, std::int64_t n"

KERNEL = f"""
#include <cstdint>
template <int BLOCK_SIZE, int ITEMS>
__global__ void __launch_bounds__(BLOCK_SIZE) smooth({PARAMETERS}) {{
  __shared__ float tile[BLOCK_SIZE + 2];
  const std::int64_t i = std::int64_t{{blockIdx.x}} * BLOCK_SIZE + threadIdx.x;
  tile[threadIdx.x + 1] = i < n ? in[i] : 0;
  __syncthreads();
  if (i < n) out[i] = (tile[threadIdx.x] + tile[threadIdx.x + 1] + tile[threadIdx.x + 2]) / ITEMS;
}}
"""

# What else the file holds. With nothing, all of blockfit's standard headers count against it.
SURROUNDINGS = {
    "nothing": "",
    "<iostream> and <vector>": "#include <iostream>\n#include <vector>\n",
    "CUB's BlockReduce": "#include <cub/block/block_reduce.cuh>\n",
}


def by_hand(blocks: list[int], items: list[int]) -> str:
    entries = ", ".join(f"{{{b}, smooth<{b}, {i}>}}" for b, i in itertools.product(blocks, items))
    return f"""{KERNEL}
static const struct {{ int threads; void (*function)({PARAMETERS}); }} table[] = {{{entries}}};
void run(int k, {PARAMETERS}) {{
  table[k].function<<<n / table[k].threads + 1, table[k].threads>>>(in, out, n);
}}
"""


def by_blockfit(blocks: list[int], items: list[int]) -> str:
    axes = f"blockfit::block_sizes<{str(blocks)[1:-1]}>, blockfit::values<{str(items)[1:-1]}>"
    return f"""#include <blockfit/blockfit.hpp>{KERNEL}
static const auto kernel = blockfit::make_kernel(
  {axes}, [](auto block, auto items) {{ return smooth<block, items>; }});
void run({PARAMETERS}) {{ kernel.launch(blockfit::elements(n), nullptr, in, out, n); }}
"""


def compile_once(source: str) -> tuple[float, float]:
    """CPU seconds, and the peak megabytes of the largest process."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "table.cu").write_text(source)
        options = sys.argv[1:] or ["-O2"]
        child = subprocess.Popen(
            ["nvcc", "-std=c++17", "-arch=sm_90", f"-I{INCLUDE}", *options, "-c", "table.cu"], cwd=folder
        )
        _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode != 0:
        sys.exit("nvcc failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def compare(block_count: int, item_count: int, beside: str, rounds: int) -> None:
    blocks = [32 * (k + 1) for k in range(block_count)]
    items = list(range(1, item_count + 1))
    ours = SURROUNDINGS[beside] + by_blockfit(blocks, items)
    sources = [SURROUNDINGS[beside] + by_hand(blocks, items), ours, "#define BLOCKFIT_COMPILED\n" + ours]
    runs = [[compile_once(source) for source in sources] for _ in range(rounds)]
    (hand, _), *modes = (min(column) for column in zip(*runs, strict=True))
    figures = (
        f"{mode} {seconds:5.2f} s ({seconds / hand:.2f}x, {megabytes:.0f} MB)"
        for mode, (seconds, megabytes) in zip(("header-only", "compiled"), modes, strict=True)
    )
    print(
        f"{len(blocks) * len(items):5} candidates, beside {beside:24} by hand {hand:5.2f} s",
        *figures,
        sep=", ",
        flush=True,
    )


if __name__ == "__main__":
    for surroundings in SURROUNDINGS:
        compare(10, 1, surroundings, rounds=5)
    compare(32, 32, "nothing", rounds=2)
