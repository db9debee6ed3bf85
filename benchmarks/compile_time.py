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


FAMILY_KERNEL = """
#include <cstdint>
template <class T, bool FUSED, int HEAD, int BLOCK_SIZE>
__global__ void __launch_bounds__(BLOCK_SIZE) norm(const void* in, void* out, int length) {
  __shared__ float parts[BLOCK_SIZE];
  const T* row = static_cast<const T*>(in) + std::int64_t{blockIdx.x} * length;
  float sum = 0;
  for (int k = threadIdx.x; k < length; k += BLOCK_SIZE) sum += row[k] * row[k % HEAD];
  parts[threadIdx.x] = sum;
  for (int half = BLOCK_SIZE / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) parts[threadIdx.x] += parts[threadIdx.x + half];
  }
  if (threadIdx.x == 0) static_cast<T*>(out)[blockIdx.x] = FUSED ? rsqrtf(parts[0]) : parts[0];
}
"""
FAMILY_RUN = (
    "void run(int type, bool fused, int head, int block, const void* in, void* out, int rows, int length)"
)
TYPES = ["float", "double", "int", "short"]
HEADS = [32, 64, 128, 256]
BLOCKS = [32, 64, 128, 256, 512, 1024]


def family_by_hand() -> str:
    def switch(value: str, cases: dict[int, str]) -> str:
        return f"switch ({value}) {{ {' '.join(f'case {k}: {body} break;' for k, body in cases.items())} }}"

    def member(arguments: str) -> str:
        return switch(
            "block", {b: f"norm<{arguments}, {b}><<<rows, {b}>>>(in, out, length);" for b in BLOCKS}
        )

    def of_type(name: str) -> str:
        return switch(
            "+fused", {f: switch("head", {h: member(f"{name}, {f}, {h}") for h in HEADS}) for f in (0, 1)}
        )

    return f"{FAMILY_KERNEL}{FAMILY_RUN} {{ {switch('type', dict(enumerate(map(of_type, TYPES))))} }}"


def family_by_blockfit() -> str:
    return f"""#include <blockfit/family.hpp>{FAMILY_KERNEL}
static const auto norms = blockfit::make_family(
  blockfit::types<{", ".join(TYPES)}>, blockfit::cases<false, true>, blockfit::up_to<{str(HEADS)[1:-1]}>,
  blockfit::block_sizes<{str(BLOCKS)[1:-1]}>, [](auto type, auto fused, auto head, auto block) {{
    return norm<typename decltype(type)::type, fused, head, block>; }});
{FAMILY_RUN} {{
  norms.visit(type, fused, head, [&](auto, auto, auto, const auto& kernel) {{
    kernel.launch(blockfit::rows(rows, length), nullptr, in, out, length); }});
}}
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


def compare(title: str, hand_written: str, ours: str, beside: str, rounds: int) -> None:
    ours = SURROUNDINGS[beside] + ours
    sources = [SURROUNDINGS[beside] + hand_written, ours, "#define BLOCKFIT_COMPILED\n" + ours]
    runs = [[compile_once(source) for source in sources] for _ in range(rounds)]
    (hand, _), *modes = (min(column) for column in zip(*runs, strict=True))
    figures = (
        f"{mode} {seconds:5.2f} s ({seconds / hand:.2f}x, {megabytes:.0f} MB)"
        for mode, (seconds, megabytes) in zip(("header-only", "compiled"), modes, strict=True)
    )
    print(
        f"{title:>16}, beside {beside:24} by hand {hand:5.2f} s",
        *figures,
        sep=", ",
        flush=True,
    )


def compare_table(block_count: int, item_count: int, beside: str, rounds: int) -> None:
    axes = [32 * (k + 1) for k in range(block_count)], list(range(1, item_count + 1))
    compare(f"{block_count * item_count} candidates", by_hand(*axes), by_blockfit(*axes), beside, rounds)


def compare_family(rounds: int) -> None:
    compare("32 members of 6", family_by_hand(), family_by_blockfit(), "nothing", rounds)


def space(axes: list[list[int]], middle: str, describe: str = "return smooth<block, items>;") -> str:
    """`middle` stands between the axes and `describe`."""
    listed = ", ".join(
        f"{'values' if at else 'block_sizes'}<{str(axis)[1:-1]}>" for at, axis in enumerate(axes)
    )
    return f"""#include <blockfit/blockfit.hpp>{KERNEL}
using namespace blockfit;
static const auto kernel = make_kernel({listed}, {middle}
  [](auto block, auto items, [[maybe_unused]] auto... rest) {{ {describe} }});
void run({PARAMETERS}) {{ kernel.launch(elements(n), nullptr, in, out, n); }}
"""


def baked_header(kept: list[list[int]]) -> str:
    rows = ", ".join(f"{{0, {str(point)[1:-1]}}}" for point in kept)
    return f"""#include <blockfit/baked.hpp>
struct results {{
  static constexpr int version = 2;
  static constexpr blockfit::baked_axis axes[] = {{{'{"", ""}, ' * len(kept[0])}}};
  static constexpr blockfit::baked_member members[] = {{{{0, ""}}}};
  static constexpr long long kept[][{len(kept[0]) + 1}] = {{{rows}}};
  static constexpr blockfit::baked_gpu gpus[] = {{{{"", 90, 132}}}};
  static constexpr blockfit::baked_name tables[] = {{{{0, "", "", ""}}}};
  static constexpr blockfit::baked_region regions[] = {{{{0, 0, "elements", 9, 9, 9, 0, 0}}}};
}};
"""


def compare_spaces(rounds: int) -> None:
    """Spaces that compile the same eight candidates as a plain table."""
    blocks, items = [64, 128, 192, 256], [1, 2]
    ten = list(range(1, 11))
    wide = [[32 * k for k in ten[:9]], *[ten[:4]] * 4]
    rule = "block % 64 == 0 && items < 3 && (rest + ...) == 3"
    such_that = f"such_that([](int block, int items, auto... rest) {{ return {rule}; }}),"
    skip = f"if constexpr ({rule.replace('rest', 'decltype(rest)::value')}) return smooth<block, items>; else return skip;"
    kept = [[block, each, 1, 1, 1, 1] for block, each in itertools.product(blocks, items)]
    million = [[32 * k for k in ten], *[ten] * 5]
    sources = {
        "a plain table of 8": space([blocks, items], ""),
        "2,304 points, by skip": space(wide, "", skip),
        "2,304 points, by such_that": space(wide, such_that),
        "a million points, baked": baked_header(kept)
        + space(million, such_that.replace("== 3", "< 9") + "baked_table<results>{},"),
    }
    for mode, first_line in (("header-only", ""), ("compiled", "#define BLOCKFIT_COMPILED\n")):
        runs = [[compile_once(first_line + each)[0] for each in sources.values()] for _ in range(rounds)]
        least = [min(column) for column in zip(*runs, strict=True)]
        for title, seconds in zip(sources, least, strict=True):
            print(f"{title:>28}, {mode:11} {seconds:5.2f} s ({seconds / least[0]:.2f}x)", flush=True)


if __name__ == "__main__":
    for surroundings in SURROUNDINGS:
        compare_table(10, 1, surroundings, rounds=5)
    compare_table(32, 32, "nothing", rounds=2)
    compare_family(rounds=3)
    compare_spaces(rounds=3)
