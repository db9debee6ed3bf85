"""The headers that blockfit-bake writes, compiled and run."""

import ctypes
import random
import shutil

from baking import DATA, OTHER_CODE, Baking, result
from support import ROOT, nvcc, program, run

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Wconversion", "-Wsign-conversion", "-Wshadow", "-Werror"]
HOSTILE = [
    '"; #error\n#error',
    "ends in \\",
    "??/",
    "*/ /* {}",
    "\0é%41",
    "",
    "9",
    "class",
    "linux",
    "__x",
    "x",
    "X",
]

PLAIN_USER = """
#include "pick.h"
#include "pick.h"
#include <cstdio>
const gemm_choice* kept_elsewhere();
template <int BLOCK_SIZE, int TILE> void launch() { std::printf("%d:%d ", BLOCK_SIZE, TILE); }
int main() {
#define CASE(index, block, tile) case index: launch<block, tile>(); break;
  switch (gemm_pick(90, 5).index) { GEMM_CANDIDATES(CASE) }
  for (const gemm_choice& each : gemm_kept()) std::printf("%d:%d ", each.block_size, each.tile);
  std::printf("%d %lld", gemm_kept() == kept_elsewhere(), norm_float_true_pick_rows(90, 1, 2).value_0);
}
"""

LIBRARY_USER = r"""
#include <blockfit/family.hpp>
#include <blockfit/offline.hpp>
#include <cstdio>
#include "version-1.baked.hpp"
#include "version-2.baked.hpp"
#include "baked.hpp"
#include "hostile.hpp"
#include "pick.h"
using namespace blockfit;

template <int BLOCK_SIZE, int TILE, class T = float> __global__ void sample(T*) {}
constexpr auto sizes = block_sizes<32, 64, 96, 256>;
constexpr auto tiles = values<1, 2>;
constexpr auto describe = [](auto block, auto tile) { return sample<block, tile>; };
constexpr auto typed = [](auto type, auto block, auto tile) {
  return sample<block, tile, typename decltype(type)::type>;
};
const auto gemm = make_kernel(sizes, tiles, blockfit_baked::gemm, describe);
const auto sums = make_family(types<float, int>, sizes, tiles, blockfit_baked::sum, typed);
const auto old_scale = make_kernel(sizes, tiles, blockfit_baked::scale, describe);
const auto old_norms = make_family(types<float, int>, sizes, tiles, blockfit_baked::norm, typed);
const auto stored = make_family(types<int, float>, sizes, tiles.named("tile"), blockfit_baked::clear, typed);
template <class T>
const auto old_typed = make_kernel(sizes, tiles, blockfit_baked::sample,
                                   [](auto block, auto tile) { return sample<block, tile, T>; });

template <class Kernel>
void show(const Kernel& kernel, const work& problem) {
  const auto seen = offline(kernel, "h100-sxm");
  const auto plan = seen.plan(problem);
  std::printf("%d:%d of %zu\n", plan.block_size(), int(plan.value(0)), seen.plans(problem).size());
}

int main() {
  show(old_scale, rows(5, 5));
  show(old_norms.select(type<int>), elements(5));
  show(old_typed<float>, elements(5));
  show(old_typed<int>, elements(5));
  show(stored.select(type<float>), elements(5));
  show(stored.select(type<float>), elements(1 << 24));
  std::printf("%zu\n", offline(old_norms.select(type<float>), "h100-sxm").plans(elements(5)).size());

  std::vector<long long> counts;
  for (long long n = 1; n < 60000; n += 1 + n / 3) counts.push_back(n);
  for (long long n = 16; n < 60000; n *= 2) counts.insert(counts.end(), {n - 1, n, n + 1});
  long compared = 0;
  for (const known_gpu& gpu : known_gpus()) {
    const int arch = gpu.limits.architecture;
    const int sms = gpu.limits.sm_count;
    if (arch < 80 || arch > 90) continue;
    const auto compare = [&](const offline_kernel& kernel, const work& problem, auto picked, auto x, auto y) {
      const auto plan = kernel.plan(problem);
      ++compared;
      if (plan.block_size() != picked.block_size || plan.value(0) != picked.tile)
        std::printf("%s differs at %lld, %lld\n", gpu.id, x, y);
    };
    const auto kernel = offline(gemm, gpu.limits);
    const auto member = offline(sums.select(type<int>), gpu.limits);
    for (const long long x : counts) for (const long long y : counts) {
      compare(kernel, elements(x, y), gemm_pick_elements(arch, x, y, 1, sms), x, y);
      compare(kernel, elements(x, 3, y), gemm_pick_elements(arch, x, 3, y, sms), x, y);
      compare(kernel, rows(x, y), gemm_pick_rows(arch, x, y, 1, sms), x, y);
      compare(kernel, rows(x, y).batch_invariant(), gemm_pick_invariant_rows(arch, x, y, 1, sms), x, y);
      compare(kernel, grid_stride(x).batches(y), gemm_pick_grid_stride(arch, x, y, 1, sms), x, y);
      compare(member, elements(x, y), sum_int_pick(arch, x, y, 1, sms), x, y);
    }
  }
  std::printf("%s\n", compared > 50000 ? "compared" : "too few");
}
"""


def hostile_lines() -> list[str]:
    axes = "block:index:block_size:a%3Ab:a b::int:9:%0A%5C"
    return [
        result(
            9,
            "64:1:2:3:4:5:6:7:8@9",
            kernel=text,
            tag=text,
            table=text,
            gpu=f"{text}, sm_90, {text}",
            axes=axes,
        ).replace("%25", "%")
        for text in [*HOSTILE, "x_results", "blockfit", "n[\\\n]"]
    ]


def scattered_lines() -> list[str]:
    """Sizes that are powers of two, and these architectures, put many problems on a tie."""
    draw = random.Random(4)
    lines = []
    for architecture, sms in ((75, 9), (85, 90), (85, 60), (87, 100), (90, 132), (90, 78)):
        gpu = f"GPU, sm_{architecture}, {sms} SMs"
        for _ in range(8):
            x, y = (draw.choice([2 ** draw.randrange(16), draw.randrange(1, 9999)]) for _ in range(2))
            ns = [f"{draw.choice([32, 64, 256])}:{draw.choice([1, 2])}@9" for _ in range(7)]
            lines += [
                result(f"{x}x{y}", ns[0], gpu=gpu),
                result(f"{x}x2x{y}", ns[1], gpu=gpu),
                result(f"{x},{y}", ns[2], "rows", gpu=gpu),
                result(f"0,{y}", ns[3], "rows", gpu=gpu, rules="batch_invariant"),
                result(f"{x}x{y}", ns[4], "grid_stride", gpu=gpu),
                result(f"{x}x{y}", ns[5], gpu=gpu, kernel="sum[float]", member="0/2"),
                result(f"{x}x{y}", ns[6], gpu=gpu, kernel="sum[int]", member="1/2"),
            ]
    return lines


class Headers(Baking):
    def write(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text)
        return str(self.folder / name)

    def test_a_plain_header_is_clean_cpp11_whatever_the_names(self) -> None:
        member = {"kernel": "norm[float, true]", "member": "1/2", "axes": "block:"}
        lines = [
            *hostile_lines(),
            result(9, "64:2@9"),
            result(900, "96:1@9"),
            result(90000, "96:1@9"),
            result("9,9", f"32:{-(2**63)}@9", "rows", **member),
            result("0,9", "32:1@9", "rows", rules="batch_invariant", **member),
        ]
        baked = self.bake(lines, "--plain")
        self.assertNotIn("#include", baked.header)
        self.assertRegex(baked.header + baked.summary, r"\A[ -~\n]*\Z")
        self.write("pick.h", baked.header)
        other = self.write(
            "other.cpp", '#include "pick.h"\nconst gemm_choice* kept_elsewhere() { return gemm_kept(); }\n'
        )
        for compiler in filter(shutil.which, (program("CXX"), "clang++")):
            run(
                compiler,
                "-std=c++11",
                *STRICT,
                self.write("user.cpp", PLAIN_USER),
                other,
                "-o",
                self.folder / "user",
            )
            self.assertEqual(run(self.folder / "user").stdout, f"64:2 96:1 64:2 1 {-(2**63)}")

    def test_plain_headers_of_one_name_stay_apart_in_plugins_and_in_one_program(self) -> None:
        compile_ = [program("CXX"), "-std=c++11", "-fPIC"]
        sizes = {"small": 32, "large": 768}
        objects = []
        for name, size in sizes.items():
            self.write(f"{name}.h", self.bake([result(9, f"{size}:1@9")], "--plain").header)
            source = self.write(
                f"{name}.cpp",
                f'#include "{name}.h"\n'
                f'extern "C" int {name}() {{\n'
                "  return gemm_pick(90, 9).block_size + gemm_kept()[0].block_size; }",
            )
            objects.append(self.folder / f"{name}.o")
            run(*compile_, "-c", source, "-o", objects[-1])
            run(*compile_, "-shared", objects[-1], "-o", self.folder / f"{name}.so")
        run(*compile_, "-shared", *objects, "-o", self.folder / "both.so")
        for name, size in sizes.items():
            for library in (name, "both"):
                self.assertEqual(ctypes.CDLL(str(self.folder / f"{library}.so"))[name](), 2 * size)

    def test_a_signature_survives_as_a_literal(self) -> None:
        lines = [
            result(9, "64:1@9", table=text, code=f"{index:016}") for index, text in enumerate(HOSTILE[:4])
        ]
        self.write("tables.hpp", self.bake([*lines, result(9, "64:1@9", table="é7", code=OTHER_CODE)]).header)
        user = self.write(
            "tables.cpp",
            '#include "tables.hpp"\n#include <cstdio>\n'
            "int main() { for (auto& each : blockfit_baked::gemm_results::tables)\n"
            '  std::printf("%s|", each.signature); }',
        )
        run(
            program("CXX"),
            "-std=c++17",
            "-trigraphs",
            *STRICT,
            f"-I{ROOT}/include",
            "-isystem",
            program("CUDA_INCLUDE"),
            user,
            "-o",
            self.folder / "tables",
        )
        self.assertEqual(
            sorted(run(self.folder / "tables").stdout.split("|")[:-1]), sorted([*HOSTILE[:4], "é7"])
        )

    def test_the_library_reads_old_and_new_tables_and_picks_as_the_plain_header_does(self) -> None:
        self.write("hostile.hpp", self.bake(hostile_lines()).header)
        self.write("baked.hpp", self.bake(scattered_lines()).header)
        self.write("pick.h", self.bake(scattered_lines(), "--plain").header)
        nvcc(
            *(f"-gencode=arch=compute_{number},code=sm_{number}" for number in (80, 90)),
            "--Werror=all-warnings",
            "-DBLOCKFIT_COMPILED",
            f"-I{DATA}",
            self.write("library.cu", LIBRARY_USER),
            program("COMPILED"),
            "-o",
            self.folder / "library",
        )
        self.assertEqual(
            run(self.folder / "library").stdout.splitlines()[:20],
            ["96:1 of 3", "256:2 of 1", "32:1 of 2", "64:2 of 2", "64:1 of 2", "256:2 of 2", "8", "compared"],
        )
