"""Other linkers, another host compiler, and files with other ABI flags, without CMake."""

import re
import shutil
from pathlib import Path

from support import ROOT, InFolder, Word, nvcc, program, run

PROBE = ROOT / "tests/package/probe.cpp"
LINKERS = [name for name in ("bfd", "gold", "lld") if shutil.which(f"ld.{name}")]

NAMED = r"""
#include <blockfit/family.hpp>
#include <cstdio>
using namespace blockfit;
template <class T, int BLOCK_SIZE, int STEP> __global__ void spread(T*) {}
extern const kernel_handle<float*>& declared_later;
static const std::string early_name = declared_later.name();
static const auto kernel = make_kernel(block_sizes<32, 64>, values<1, 2>,
                                       [](auto block, auto step) { return spread<float, block, step>; });
const kernel_handle<float*>& declared_later = kernel;
static const auto members = make_family(types<float, int>, cases<1, 2>, block_sizes<32>,
    [](auto type, auto step, auto block) { return spread<typename decltype(type)::type, block, step>; });
int main() { std::printf("%s %s", early_name.c_str(), members.select(type<int>, 2).name().c_str()); }
"""


class Linking(InFolder):
    def compiled(self, source: Path, name: str, *flags: str) -> Path:
        nvcc(
            "-DBLOCKFIT_COMPILED",
            "-Xcompiler=-fPIC,-ffunction-sections",
            *flags,
            "-c",
            source,
            "-o",
            self.folder / name,
        )
        return self.folder / name

    def link(self, linker: str, name: str, *inputs: Word, status: int = 0) -> str:
        bodies = Path(program("BUILD_DIR")) / "libblockfit_compiled.a"
        flags = [f"-Xcompiler=-fuse-ld={linker}", "-Xlinker=--gc-sections"]
        return run(program("NVCC"), *flags, *inputs, bodies, "-o", self.folder / name, status=status).stderr

    def answer(self, *variables: str) -> str:
        return run("env", *variables, self.folder / "program").stdout

    def test_autotuning_is_on_before_main_in_just_the_binaries_that_ask(self) -> None:
        source = self.folder / "switch.cpp"
        source.write_text("#include <blockfit/autotune.hpp>\n")
        switch = self.compiled(source, "switch.o")
        again = shutil.copy(switch, self.folder / "again.o")
        probe = self.compiled(PROBE, "probe.o")
        for linker in LINKERS:
            with self.subTest(linker):
                self.link(linker, "program", probe, switch, again)
                self.assertEqual(self.answer("BLOCKFIT_TUNE=unused"), "autotuned\n")
                self.assertEqual(self.answer(), "plain\n")

                self.link(linker, "tuned.so", "-shared", switch)
                exported = run("readelf", "--dyn-syms", "-WC", self.folder / "tuned.so").stdout
                self.assertNotRegex(exported, "find_autotune|blockfit_autotune|abi_needed")
                self.link(linker, "program", probe, "-Xlinker=--no-as-needed", self.folder / "tuned.so")
                self.assertEqual(self.answer("BLOCKFIT_TUNE=unused"), "plain\n")

    def test_other_abi_flags_fail_to_link_and_are_named(self) -> None:
        for flag, named in (
            ("-D_GLIBCXX_USE_CXX11_ABI=0", "GLIBCXX_USE_CXX11_ABI<0>"),
            ("-D_GLIBCXX_DEBUG", "GLIBCXX_DEBUG<true>"),
        ):
            probe = self.compiled(PROBE, "other.o", flag, "-DBLOCKFIT_LINKS_AUTOTUNE")
            for linker in LINKERS:
                said = self.link(linker, "program", probe, status=1)
                for part in ("compiled", "autotune"):
                    self.assertRegex(said, f"blockfit.*abi_needed_of_{part}.*{re.escape(named)}", linker)

    def test_kernels_are_constants_with_names_under_clang_as_the_host_compiler(self) -> None:
        clang = shutil.which("clang++-14") or shutil.which("clang++")
        if clang is None:
            self.skipTest("Clang is not installed")
        source = self.folder / "named.cu"
        source.write_text(NAMED)
        self.link("bfd", "program", self.compiled(source, "named.o", "-ccbin", clang))
        self.assertEqual(self.answer("CUDA_VISIBLE_DEVICES=-1"), "spread[float] spread[int, 2]")
