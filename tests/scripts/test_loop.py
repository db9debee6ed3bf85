"""Real programs on the stand-in runtime: tune, bake and rebuild, through public names alone."""

import re
import subprocess
from pathlib import Path

from support import ROOT, InFolder, Word, nvcc, program, run

PROGRAMS = ROOT / "tests/programs"


class OnStandIn(InFolder):
    def launches(self, *command: Word, fast: str = "") -> list[tuple[str, int, int]]:
        """The signature, blocks and threads of each kernel that the command runs."""
        log = self.folder / "launches"
        log.write_text("")
        self.done: subprocess.CompletedProcess[str] = run(
            "env", f"STAND_IN_LOG={log}", f"STAND_IN_FAST={fast}", *command
        )
        rows = (line.split("\t") for line in log.read_text().splitlines())
        return [(re.sub(r"\(.*", "", name), int(blocks), int(threads)) for name, blocks, threads in rows]


class Loop(OnStandIn):
    def build(self) -> Path:
        """With each library's baked header, once there is one."""
        flags = ["-arch=sm_90", "-DBLOCKFIT_COMPILED"]
        objects = [self.folder / f"{library}.o" for library in ("solver", "imaging")]
        for each in objects:
            own = [f"-DLIBRARY={each.stem}", f"-I{self.folder / each.stem}"]
            nvcc(*flags, *own, "-c", PROGRAMS / "loop.cu", "-o", each)
        switch = self.folder / "autotune.cpp"
        switch.write_text("#include <blockfit/autotune.hpp>\n")
        libraries = ["-cudart=none", program("COMPILED"), program("STAND_IN")]
        nvcc(*flags, PROGRAMS / "loop_main.cpp", switch, *objects, *libraries, "-o", self.folder / "app")
        return self.folder / "app"

    def test_what_was_tuned_runs_from_the_file_and_from_each_library_s_baked_header(self) -> None:
        app, file = self.build(), self.folder / "app.tuning"
        winners = [
            ("solver::fill<64, 2>", 8192, 64),
            ("solver::clear<float, 64, 2>", 8192, 64),
            ("imaging::fill<512, 1>", 2048, 512),
            ("imaging::clear<float, 512, 1>", 2048, 512),
        ]
        self.assertEqual(set(self.launches(app, "1", "1")) & set(winners), set())

        tuned = self.launches(f"BLOCKFIT_TUNE={file}", app, "600", "0", fast="64, 2>")
        self.assertEqual(len(tuned), 1200)
        self.assertEqual(tuned[-2:], winners[:2])
        self.assertRegex(self.done.stderr, r"solver::fill +600 .* 64:2 +2.00x")
        self.launches(f"BLOCKFIT_TUNE={file}", app, "0", "600", fast="512, 1>")
        self.assertEqual(self.launches(f"BLOCKFIT_RESULTS={file}", app, "1", "1"), winners)

        for library in ("solver", "imaging"):
            (self.folder / library).mkdir()
            kernels = [f"--kernel={library}::{name}" for name in ("fill", "clear")]
            run(program("BAKE"), file, *kernels, "-o", self.folder / library / "baked.hpp")
        self.assertEqual(self.launches(self.build(), "1", "1"), winners)
        self.assertNotIn(b"fillILi128", app.read_bytes())


class GenericLaunchers(OnStandIn):
    def build(self) -> Path:
        flags = ["-arch=sm_90", "--extended-lambda", "-DBLOCKFIT_COMPILED", f"-I{self.folder}"]
        libraries = ["-cudart=none", program("COMPILED"), program("STAND_IN")]
        nvcc(*flags, PROGRAMS / "generic_launchers.cu", *libraries, "-o", self.folder / "app")
        return self.folder / "app"

    def test_each_lambda_and_traits_type_runs_its_own_winner_once_baked(self) -> None:
        file, header = self.folder / "app.tuning", self.folder / "loops_baked.hpp"
        run(program("BAKE"), file, "--allow-untuned=each", "--allow-untuned=attend", "-o", header)
        app = self.build()
        fastest = ["each<1024,", "each<64,", "each<1024,", "64, 1024, 128>", "256, 64, 32>"]
        winners = [
            self.launches(f"BLOCKFIT_TUNE={file}", app, str(which), "400", fast=fast)[-1]
            for which, fast in enumerate(fastest)
        ]
        self.assertEqual([threads for *_, threads in winners], [1024, 64, 1024, 1024, 64])
        summary = run(program("BAKE"), file, "-o", header).stdout
        self.assertLess(max(map(len, summary.splitlines())), 200)
        app = self.build()
        self.assertEqual([self.launches(app, str(which), "1")[0] for which in range(5)], winners)


class Repair(OnStandIn):
    def test_a_check_of_the_same_work_clears_a_failure_once_an_instruction_has_changed(self) -> None:
        flags = ["-arch=sm_90", "--extended-lambda", "-DBLOCKFIT_COMPILED", str(PROGRAMS / "repaired.cu")]
        libraries = ["-cudart=none", program("COMPILED"), program("STAND_IN")]
        for repaired in "01":
            nvcc(*flags, f"-DREPAIRED={repaired}", *libraries, "-o", self.folder / repaired)
        for repaired, items, wrong in (("0", 999, 1), ("1", 9, 1), ("1", 999, 0), ("1", 9, 0), ("0", 9, 1)):
            said = run(self.folder / repaired, self.folder / "app.tuning", str(items)).stdout
            self.assertRegex(said, rf"^{wrong} each\[main#1~\w{{4}}\]$")


class TableInAHeader(OnStandIn):
    variable = "TWO_FILES"

    def assert_agreement(self, variable: str, before: int) -> int:
        """The last launch before the plan, and all those after it. Returns their blocks."""
        launches = self.launches(variable, program(self.variable), str(before), "100", fast="<64>")
        self.assertEqual({blocks for _, blocks, _ in launches[max(before - 1, 0) :]}, {int(self.done.stdout)})
        return int(self.done.stdout)

    def test_a_plan_in_one_file_and_launches_in_another_agree_while_tuning(self) -> None:
        blocks = {
            self.assert_agreement(f"BLOCKFIT_TUNE={self.folder}/{before}.tuning", before)
            for before in (0, 1, 2, 3, 5, 300)
        }
        self.assertGreater(len(blocks), 1)
        self.assertEqual(self.done.stderr.count("plan() was called"), 2)

    def test_they_agree_with_stored_results(self) -> None:
        file = self.folder / "stored.tuning"
        self.launches(f"BLOCKFIT_TUNE={file}", program(self.variable), "300", fast="<64>")
        self.assert_agreement(f"BLOCKFIT_RESULTS={file}", 0)
        self.assertEqual(self.assert_agreement(f"BLOCKFIT_RESULTS={file}", 1), 16384)


class TableInTwoLibraries(TableInAHeader):
    variable = "TWO_LIBRARIES"
