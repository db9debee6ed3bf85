"""Which tool blockfit_bake and blockfit_check_resources run, and what they hand it."""

import json
import os
import shutil
import sys
from pathlib import Path

from support import ROOT, InFolder, program, run

PROJECT = f"""
cmake_minimum_required(VERSION 3.22)
project(user LANGUAGES CXX)
include("{ROOT}/cmake/blockfit-bake.cmake")
include("{ROOT}/cmake/blockfit-check.cmake")
add_library(app STATIC app.cpp)
"""
BOTH = "blockfit_bake(app app.tuning)\nblockfit_check_resources(app MAX_REGISTERS 9)\n"
BUILT_HERE = "".join(
    f"add_executable({name} app.cpp)\nadd_executable(blockfit::{name} ALIAS {name})\n"
    for name in ("bake", "inspect")
)
CROSS = "-DCMAKE_SYSTEM_NAME=Linux"

# Stands in for a tool or an emulator, and notes each call.
RECORDER = f"""#!{sys.executable}
import json, pathlib, sys
if "-o" in sys.argv:
    pathlib.Path(sys.argv[sys.argv.index("-o") + 1]).touch()
if "--version" not in sys.argv:
    with open(pathlib.Path(__file__).parents[1] / "calls", "a") as calls:
        print(json.dumps(sys.argv), file=calls)
"""

TEXTS = ["(2,8]", "[", "x;y", "x\\;y", "end\\", "$(HOME)", "$<CONFIG>", "${x}", "@quoted@", "CACHE"]
TEXTS += ['say "so"', "it's #1 & more", " two\nlines ", "é%"]


def installed(folder: Path) -> str:
    return "".join(
        f"add_executable(blockfit::{name} IMPORTED)\n"
        f'set_target_properties(blockfit::{name} PROPERTIES IMPORTED_LOCATION "{folder}/blockfit-{name}")\n'
        for name in ("bake", "inspect")
    )


class Tools(InFolder):
    def setUp(self) -> None:
        self.source = self.folder / self.id()
        self.tools = self.source / "tools"
        self.tools.mkdir(parents=True)
        for name in ("blockfit-bake", "blockfit-inspect", "emulator"):
            (self.tools / name).write_text(RECORDER)
            (self.tools / name).chmod(0o755)
        (self.source / "app.cpp").write_text("int main() {}\n")
        (self.source / "app.tuning").touch()

    def configure(self, lines: str, *settings: str, status: int = 0, path: str = "") -> str:
        """Its errors, on one line. Any blockfit that the machine has is hidden."""
        (self.source / "CMakeLists.txt").write_text(PROJECT + lines)
        hidden = "".join(f'list(APPEND CMAKE_IGNORE_PATH "{each}")\n' for each in self.folders_with_tools())
        (self.source / "hide.cmake").write_text(hidden)
        command = [program("CMAKE"), "-S", str(self.source), "-B", str(self.source / "build"), *settings]
        command += [f"-DCMAKE_PROJECT_INCLUDE={self.source}/hide.cmake"]
        return " ".join(
            run("env", f"PATH={os.environ['PATH']}{path}", *command, status=status).stderr.split()
        )

    @staticmethod
    def folders_with_tools() -> list[str]:
        return [each for each in os.get_exec_path() if any(Path(each).glob("blockfit-*"))]

    def calls(self, lines: str, *settings: str, path: str = "") -> list[list[str]]:
        self.configure(lines, *settings, path=path)
        return self.build()

    def build(self) -> list[list[str]]:
        (self.source / "calls").write_text("")
        run(program("CMAKE"), "--build", self.source / "build")
        return [json.loads(line) for line in (self.source / "calls").read_text().splitlines()]

    def assert_runs_the_recorders(self, lines: str, *settings: str, path: str = "") -> None:
        started = [Path(call[0]) for call in self.calls(lines, *settings, path=path)]
        self.assertEqual(started, [self.tools / "blockfit-bake", self.tools / "blockfit-inspect"])

    def test_text_arrives_as_written(self) -> None:
        quoted = [f"[=[{text}]=]" for text in TEXTS]
        lines = installed(self.tools)
        lines += (
            f"blockfit_bake(app app.tuning KEY [=[a;[b]=] TABLE {' '.join(quoted)} PLAIN WITHIN $<1:3%>)\n"
        )
        lines += "blockfit_check_resources(app FILTER [=[$(a);[]=] MAX_REGISTERS $<1:9>)\n"
        for generator, maker in (("Unix Makefiles", "make"), ("Ninja", "ninja")):
            if shutil.which(maker):
                shutil.rmtree(self.source / "build", ignore_errors=True)
                bake, inspect = self.calls(lines, "-G", generator)
                self.assertEqual(bake[1:3], [str(self.source / "app.tuning"), "--within=3%"])
                self.assertEqual(bake[5:], ["--key=a;[b", *(f"--table={text}" for text in TEXTS), "--plain"])
                self.assertEqual(inspect[2:4] + inspect[5:], ["--max-registers", "9", "--filter=$(a);["])

    def test_another_key_bakes_again_and_the_same_does_not(self) -> None:
        for key, expected in (("a", ["--key=a"]), ("a", []), ("", ["--key="])):
            calls = self.calls(installed(self.tools) + f'blockfit_bake(app app.tuning KEY "{key}")')
            self.assertEqual([call[-1] for call in calls], expected)

    @staticmethod
    def untuned_in(calls: list[list[str]]) -> list[list[str]]:
        return [[word for word in call if word.startswith("--allow-untuned")] for call in calls]

    def test_a_project_builds_before_its_first_tuning_and_bakes_again_after_it(self) -> None:
        tuning, source = self.source / "app.tuning", self.source / "app.cpp"
        (self.source / "kernels.cuh").write_text("f(blockfit_baked::norm, blockfit_baked::own);\n")
        (self.source / "own.hpp").write_text("constexpr blockfit::baked_table<own_results> own{};\n")
        (self.source / "unused.cu").write_text("blockfit_baked::unused\n")
        bare, gemm, norm = "--allow-untuned", "--allow-untuned=gemm", "--allow-untuned=norm"
        for generator, maker in (("Unix Makefiles", "make"), ("Ninja", "ninja")):
            if not shutil.which(maker):
                continue
            shutil.rmtree(self.source / "build", ignore_errors=True)
            tuning.unlink()
            source.write_text("int main() {}\n")
            calls = self.calls(installed(self.tools) + "blockfit_bake(app app.tuning)", "-G", generator)
            self.assertEqual(self.untuned_in(calls), [[bare, norm]])
            self.assertEqual(self.build(), [])
            tuning.write_text("first")
            self.assertEqual(self.untuned_in(self.build()), [[bare, norm]])
            tuning.write_text("second")
            self.assertEqual(self.untuned_in(self.build()), [[bare, norm]])
            source.write_text("int main() {}  // blockfit_baked::gemm, blockfit_baked::norm\n")
            self.assertEqual(self.untuned_in(self.build()), [[bare, gemm, norm]])

    def test_each_of_several_headers_gets_only_its_own_untuned_kernels(self) -> None:
        (self.source / "one.h").write_text('#include "app_baked.hpp"\nblockfit_baked::one\n')
        (self.source / "two.h").write_text('#include "new_baked.hpp"\nblockfit_baked::two\n')
        lines = installed(self.tools) + (
            "add_custom_command(OUTPUT made.tuning COMMAND ${CMAKE_COMMAND} -E touch made.tuning)\n"
            "blockfit_bake(app app.tuning ${CMAKE_BINARY_DIR}/made.tuning)\n"
            "blockfit_bake(app new.tuning KERNEL two PLOT two.svg)\n"
        )
        first, second = sorted(self.calls(lines))
        self.assertEqual(
            self.untuned_in([first, second]),
            [["--allow-untuned", "--allow-untuned=one"], ["--allow-untuned"]],
        )
        self.assertIn("--plot=two.svg", second)

    def test_what_cannot_arrive_as_written_is_refused(self) -> None:
        for call, cause in (
            ("blockfit_bake(app app.tuning KEY GPU H100)", "KEY is missing its value"),
            ("blockfit_bake(app app.tuning KERNEL)", "KERNEL is missing its value"),
            ("blockfit_bake(app KEY a)", "names no tuning file"),
            ('blockfit_bake(app "$(x).tuning")', "cannot go into a build rule"),
            ('blockfit_bake(app app.tuning HEADER "a[.h")', "HEADER .* cannot go into a build rule"),
            ('blockfit_check_resources(app BASELINE "a;b")', "BASELINE takes one value"),
            ("blockfit_check_resources(app MAX_REGISTERS 9 10)", "unknown: 10"),
            ("blockfit_check_resources(app FILTER a)", "checks nothing"),
        ):
            self.assertRegex(self.configure(installed(self.tools) + call, status=1), cause)

    def test_cross_compiling_says_what_to_do_and_each_remedy_works(self) -> None:
        said = self.configure(BUILT_HERE + BOTH, CROSS, status=1)
        self.assertRegex(said, "blockfit_bake: cross-compiling .* BLOCKFIT_BAKE_EXECUTABLE")
        self.assert_runs_the_recorders(BUILT_HERE + BOTH, path=f":{self.tools}")

        emulator = f'set(CMAKE_CROSSCOMPILING_EMULATOR "{self.tools}/emulator" --quietly)\n'
        self.assertEqual(
            [call[1:3] for call in self.calls(emulator + BUILT_HERE + BOTH)],
            [["--quietly", str(self.source / "build" / name)] for name in ("bake", "inspect")],
        )

        named = [
            f"-DBLOCKFIT_{name.upper()}_EXECUTABLE={self.tools}/blockfit-{name}"
            for name in ("bake", "inspect")
        ]
        self.assert_runs_the_recorders(BUILT_HERE + BOTH, *named)
        said = self.configure(BOTH, f"-DBLOCKFIT_BAKE_EXECUTABLE={self.source}/app.cpp", status=1)
        self.assertIn("must be the full path of a blockfit-bake that runs", said)

    def test_cross_compiling_uses_the_installed_tools_only_if_they_run_here(self) -> None:
        self.assert_runs_the_recorders(installed(self.tools) + BOTH, CROSS)
        (self.tools / "blockfit-inspect").write_bytes(b"\x7fELF\0 of another machine")
        said = self.configure(installed(self.tools) + BOTH, status=1)
        self.assertRegex(said, "blockfit_check_resources: cross-compiling .* BLOCKFIT_INSPECT_EXECUTABLE")
