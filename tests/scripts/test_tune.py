"""blockfit-tune, on programs that the stand-in runtime runs."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path
from xml.etree import ElementTree

from support import ROOT, InFolder, Word, program, run

SEARCHED = ROOT / "tests/programs/searched.cpp"
HEADER = "searched_baked.hpp"
TO_TUNE = ("app.tuning", "-o", HEADER)
LIBRARIES = [program("COMPILED"), program("STAND_IN")]
FLAGS = ["-std=c++17", "-DBLOCKFIT_COMPILED", f"-I{ROOT}/include", *shlex.split(program("HANA_FLAGS"))]
HOST_FLAGS = [*FLAGS, f"-I{program('CUDA_INCLUDE')}"]


class Tuning(InFolder):
    """Each test has a folder of its own, in which `app` is built from searched.cpp."""

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        common = cls.folder / "common.hpp"
        common.write_text("".join(re.findall(r"^#include <.*\n", SEARCHED.read_text(), re.MULTILINE)))
        run(program("CXX"), *HOST_FLAGS, "-x", "c++-header", common, "-o", f"{common}.gch")

    def setUp(self) -> None:
        self.here = Path(tempfile.mkdtemp(dir=self.folder))
        self.variables: dict[str, str] = {}

    def build(self, *flags: str) -> str:
        words = [program("CXX"), *HOST_FLAGS, "-include", f"{self.folder}/common.hpp", "-I.", *flags]
        return shlex.join([*words, str(SEARCHED), *LIBRARIES, "-o", "app"])

    def command(self, *words: Word) -> list[str]:
        return ["env", *(f"{name}={value}" for name, value in self.variables.items()), *map(str, words)]

    def tune(self, *words: Word, status: int = 0) -> str:
        done = run(*self.command(program("TUNE"), *words), status=status, cwd=self.here)
        self.assertEqual(list(self.here.glob("*.blockfit-*")), [])
        return done.stdout + done.stderr

    def search(self, *words: Word, status: int = 0) -> str:
        return self.tune(*TO_TUNE, "--build", self.build(), *words, status=status)

    def build_whole(self) -> None:
        """The family is whole, so that tuning it needs no build."""
        whole = self.folder / "whole"
        if not whole.exists():
            tables = "".join(
                f"constexpr blockfit::baked_table<blockfit::starting_set<0>> {name}{{}};"
                for name in ("product", "scale")
            )
            (self.here / HEADER).write_text(
                f"#include <blockfit/baked.hpp>\nnamespace blockfit_baked {{{tables}}}"
            )
            run("sh", "-c", self.build(), cwd=self.here)
            (self.here / "app").rename(whole)
        (self.here / "app").symlink_to(whole)

    def launched(self, mode: str, *variables: str, app: str = "./app") -> list[str]:
        log = self.here / "launches"
        log.write_text("")
        run(*self.command(f"LAUNCH_LOG={log}", *variables, app, mode, "1"), cwd=self.here)
        return log.read_text().split()

    def listed(self, field: str, kernel: str = "product") -> list[str]:
        lines = (self.here / "app.tuning").read_text().splitlines()
        lists = [re.search(rf" {field}=(\S+)", line) for line in lines if f'kernel="{kernel}"' in line]
        return [each.split("@")[0] for found in lists if found for each in found[1].split(",")]


class Search(Tuning):
    def test_one_command_ships_the_best_of_every_kernel_and_a_second_has_nothing_to_try(self) -> None:
        said = self.search("--batch", "24", "--plot", "tries.svg", "--", "./app", "all", "300")
        self.assertEqual(self.launched("all"), ["256:5:7", "512:2", "64:2"])
        self.assertRegex(
            said, r"product +elements\(1048576\) +\d+ +64:1:1 +230.0 us +256:5:7 +100.0 us +2.30x"
        )
        self.assertRegex(said, r"Took [\d.]+ s: [\d.]+ s in \d+ builds, [\d.]+ s in \d+ runs")
        tried = self.listed("built")
        self.assertLess(len(tried), 250)
        self.assertTrue(
            all(int(rows) <= int(depth) for _, rows, depth in (each.split(":") for each in tried))
        )
        drawn = ElementTree.parse(self.here / "tries.svg").findall("{*}circle")
        self.assertEqual(len(drawn), len(tried) + 2 * 8)
        header = (self.here / HEADER).read_text()
        self.assertEqual(run(program("BAKE"), "app.tuning", cwd=self.here).stdout, header)

        self.assertNotIn("new candidate", self.search("--", "./app", "all", "300"))
        self.assertEqual(self.listed("built"), tried)

    def test_it_continues_from_the_file_and_starts_again_from_its_best_after_an_edit(self) -> None:
        self.variables["CRASHES"] = "64:1"
        self.search("--max-tries", "9", "--", "./app", "all", "99")
        first = self.listed("built")
        self.assertEqual((len(first), self.listed("failed", "scale[float]")), (9, ["64:1"]))
        file = self.here / "app.tuning"
        file.write_text(re.sub(r'(kernel="product" gpu=.*)', r"# measured at night\n\1", file.read_text()))

        said = self.search("--max-tries", "14", "--kernel", "product", "--", "./app", "all", "99")
        self.assertIn("building with 5 new candidates", said)
        self.assertIn("more tries may help", said)
        self.assertEqual(self.listed("built")[:9], first)
        self.assertEqual(len(self.listed("ns")), 14)
        self.assertIn('# measured at night\nkernel="product" gpu=', file.read_text())
        self.assertEqual(self.launched("all")[1:], ["512:2", "64:2"])

        [best] = self.listed("best")
        self.variables = {"REGISTERS": "40"}
        self.search("--max-tries", "9", "--", "./app", "all", "99")
        self.assertEqual(self.listed("failed", "scale[float]"), [])
        self.assertEqual(self.listed("ns").count(best), 2)
        self.assertEqual(len(self.listed("ns")), 14 + 9)

    def test_a_bad_starting_point_and_candidates_that_do_not_build_are_passed_over(self) -> None:
        self.variables["CRASHES"] = "64:1:1"
        build = self.build("-DBROKEN=ROWS%8==2")
        self.tune(
            *TO_TUNE,
            "--build",
            build,
            "--max-tries",
            "13",
            "--kernel",
            "product",
            "--",
            "./app",
            "large",
            "99",
        )
        failed = [tuple(map(int, each.split(":"))) for each in self.listed("failed") if each != "64:1:1"]
        self.assertTrue(failed)
        self.assertTrue(all(rows % 8 == 2 for _, rows, _ in failed))
        self.assertIn("64:1:1", self.listed("failed"))
        self.assertEqual(self.launched("large"), self.listed("best"))

    def test_work_that_the_starting_point_does_not_fit_is_tuned_and_a_preference_is_tried(self) -> None:
        self.search("--max-tries", "30", "--", "./app", "narrow", "99")
        self.assertEqual({each.split(":")[0] for each in self.listed("ns")}, {"320"})
        self.assertEqual(self.launched("narrow"), self.listed("best"))
        self.search("--max-tries", "2", "--", "./app", "preferring", "99")
        self.assertIn("384:16:16", self.listed("ns"))

    def test_a_winner_of_one_size_does_not_serve_another_where_it_never_ran_alone(self) -> None:
        self.variables = {"SIZE": "1001", "SLYLY_WRONG": "64:1", "CHANGED": "64:1", "CHANGED_NS": "101000"}
        odd = self.variables
        self.search("--kernel", "scale", "--", "./app", "small", "300")
        self.variables = {"CHANGED": "64:1", "CHANGED_NS": "50000"}
        self.search("--kernel", "scale", "--", "./app", "small", "300")
        self.assertEqual(self.launched("small"), ["64:1"])
        self.variables = odd
        self.assertEqual(self.launched("small"), ["512:2"])

        header = (self.here / HEADER).read_text()
        (self.here / "app.tuning").unlink()
        self.assertIn("has results for scale", self.search("--", "./app", "large", "99", status=2))
        self.assertEqual((self.here / HEADER).read_text(), header)

    def test_a_stored_winner_that_turns_out_wrong_is_replaced_even_if_it_was_kept_alone(self) -> None:
        self.variables = {"CHANGED": "256:2", "CHANGED_NS": "50000"}
        self.search("--max-candidates", "1", "--", "./app", "small", "99")
        self.assertEqual(self.launched("small"), ["256:2"])
        self.variables["SLYLY_WRONG"] = "256:2"
        self.search("--", "./app", "small", "99")
        self.assertEqual(self.listed("failed", "scale[float]"), ["256:2"])
        self.assertEqual(self.launched("small"), ["512:2"])

        self.variables = {"CHANGED": "256:2", "CHANGED_NS": "50000", "REGISTERS": "40"}
        said = self.search("--", "./app", "small", "99")
        self.assertIn("keeps 256:2, which failed before the kernel was edited", said)

        self.variables = {"SIZE": "4096", "CHANGED": "512:2", "CHANGED_NS": "99000", "REGISTERS": "40"}
        said = self.search("--max-candidates", "1", "--", "./app", "small", "99")
        self.assertEqual(self.launched("small"), ["256:2"])
        self.assertRegex(said, r"elements\(4096\) .* 256:2 +140.0 us +[\d.]+x")

    def test_nvcc_s_errors_name_the_culprits_so_that_few_builds_clear_a_batch(self) -> None:
        words = [program("NVCC"), *FLAGS, "-arch=sm_90", "-I.", "-cudart=none", "--no-device-link"]
        build = shlex.join([*words, str(ROOT / "tests/programs/misbuilt.cu"), *LIBRARIES, "-o", "app"])
        header = ("-o", "misbuilt_baked.hpp")
        said = self.tune("app.tuning", *header, "--build", build, "--max-tries", "25", "--", "./app")
        failed = [tuple(map(int, each.split(":"))) for each in self.listed("failed", "reverse")]
        self.assertEqual({copies == 3 for _, _, copies, _ in failed}, {True, False})
        for block, items, copies, padding in failed:
            self.assertTrue(copies == 3 or 4 * (block * items * copies + padding) > 48 * 1024)
        self.assertEqual(len(failed) + len(self.listed("ns", "reverse")), 25)
        # One learns the kernel's name, one is the start, and one is the last.
        self.assertLessEqual(int(re.findall(r" in (\d+) builds", said)[0]), 3 + 5)

    def test_it_works_through_blockfit_bake_and_a_later_build_has_no_trials(self) -> None:
        (self.here / "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 3.22)
            project(user CXX)
            include("{ROOT}/cmake/blockfit-bake.cmake")
            add_executable(app "{SEARCHED}")
            target_link_libraries(app {" ".join(f'"{each}"' for each in LIBRARIES)})
            target_compile_options(app PRIVATE -include "{self.folder}/common.hpp")
            blockfit_bake(app app.tuning HEADER {HEADER})""")
        flags = shlex.join(HOST_FLAGS)
        settings = [f"-DCMAKE_CXX_FLAGS={flags}", f"-DBLOCKFIT_BAKE_EXECUTABLE={program('BAKE')}"]
        run(program("CMAKE"), "-B", "out", f"-DCMAKE_CXX_COMPILER={program('CXX')}", *settings, cwd=self.here)
        build = [program("CMAKE"), "--build", "out"]
        self.tune(
            "app.tuning", "--build", shlex.join(build), "--max-tries", "20", "--", "out/app", "all", "99"
        )
        self.assertEqual(len(self.listed("ns")), 20)
        self.assertEqual(self.launched("all", app="out/app"), [*self.listed("best"), "512:2", "64:2"])
        header = self.here / "out/app-baked" / HEADER
        shipped = header.read_text()
        run(*build, cwd=self.here)
        self.assertEqual(header.read_text(), shipped)
        self.assertNotIn("on trial", shipped)


class Editing(Tuning):
    """The source changes between two searches of `product`, whose first finds 256:5:7."""

    first: Path | None = None

    def setUp(self) -> None:
        super().setUp()
        if Editing.first is None:
            self.search("--batch", "48", "--max-candidates", "1", "--", "./app", "large", "300")
            self.assertEqual(self.listed("best"), ["256:5:7"])
            Editing.first = shutil.copytree(self.here, self.folder / "first")
        shutil.copytree(Editing.first, self.here, dirs_exist_ok=True)

    def after_edit(self, flag: str, mode: str = "large", status: int = 0) -> str:
        words = ("--build", self.build(flag), "--max-tries", "9", "--", "./app", mode, "99")
        return self.tune(*TO_TUNE, *words, status=status)

    def assert_next_best_ships(self, said: str) -> None:
        self.assertRegex(said, rf" {self.launched('large')[0]} +110.0 us +[\d.]+x")

    def test_a_winner_that_is_now_skipped_gives_way_to_the_next_best(self) -> None:
        self.assert_next_best_ships(self.after_edit("-DSKIPPED=rows==5&&depth==7&&block==256"))

    def test_a_winner_that_no_longer_compiles_gives_way_to_the_next_best(self) -> None:
        self.assert_next_best_ships(self.after_edit("-DBROKEN=ROWS==5&&DEPTH==7&&BLOCK==256"))
        self.assertEqual(self.listed("failed"), ["256:5:7"])

    def test_a_kept_candidate_that_is_now_excluded_is_named(self) -> None:
        self.variables = {"SIZE": "4096"}
        said = self.after_edit("-DEXCLUDED=rows==5&&depth==7")
        self.assertIn("keeps 256:5:7, which such_that now excludes", said)

    def test_outdated_results_of_a_kernel_that_is_not_searched_are_named_as_the_cause(self) -> None:
        self.assertIn("a kernel that was not searched", self.after_edit("-DBLOCKS=64,128", "small", status=1))

    def test_a_failure_outlasts_edits_of_an_axis(self) -> None:
        self.variables = {"SLYLY_WRONG": "256:5:7"}
        self.after_edit("-DBLOCKS=64,128,192,256,320,384")
        self.variables = {}
        for blocks in ("64,128", "32,256"):
            self.after_edit(f"-DBLOCKS={blocks}")
            self.assertEqual(self.listed("failed"), ["256:5:7"])


class Running(Tuning):
    def setUp(self) -> None:
        super().setUp()
        self.build_whole()

    def tune_scale(self, *words: Word, status: int = 0) -> str:
        return self.tune("app.tuning", "--kernel", "scale", *words, status=status)

    def assert_choice(self, best: str, failed: list[str]) -> None:
        self.assertEqual(sorted(self.listed("failed", "scale[double]")), failed)
        self.assertEqual(self.launched("all", "BLOCKFIT_RESULTS=app.tuning")[2], best)

    def test_crashes_hangs_and_wrong_results_are_recorded_and_the_best_of_the_rest_wins(self) -> None:
        self.variables = {"CRASHES": "256:1,128:2", "HANGS": "256:2", "WRONG": "64:2"}
        said = self.tune_scale("--timeout", "1s", "--", "./app", "all", "99")
        self.assert_choice("64:1", ["128:2", "256:1", "256:2", "64:2"])
        self.assertIn("scale[double]: 1 candidate failed, since the program hung for 1.0 s: 256:2", said)

    def test_a_table_whose_untuned_choice_crashes_is_tuned_all_the_same(self) -> None:
        self.variables = {"CRASHES": self.launched("all")[2]}
        self.tune_scale("--", "./app", "all", "99")
        self.assertEqual(self.listed("failed", "scale[double]"), [self.variables["CRASHES"]])
        self.assertEqual(len(self.listed("ns", "scale[double]")), 7)

    def test_crashes_in_several_kernels_do_not_end_the_first_runs(self) -> None:
        crashing = ["256:2", "512:1", "512:2"]
        self.variables = {"CRASHES": ",".join(crashing)}
        self.tune_scale("--", "./app", "all", "99")
        self.assert_choice("64:2", crashing)

    def test_a_winner_that_fails_only_once_alone_is_not_kept(self) -> None:
        script = """LAUNCH_LOG=log ./app small 99; ran=$(sort -u log); rm log
            test "$ran" = 256:2 && mkdir once && exit 1; exit 0"""
        self.variables = {"CHANGED": "256:2", "CHANGED_NS": "50000"}
        said = self.tune_scale("--", "sh", "-c", script)
        self.assertEqual(self.listed("best", "scale[float]"), ["512:2"])
        self.assertIn("exited with 1, though not every time: 256:2", said)
        self.assertIn("Look for a race", said)

    def test_a_check_reads_the_output_of_a_program_that_has_none(self) -> None:
        self.variables = {"WRONG": "256:2"}
        said = self.tune_scale("--check", "grep -qx right", "--", "./app", "unchecked", "99")
        self.assertEqual(
            (self.listed("failed", "scale[float]"), self.listed("best", "scale[float]")),
            (["256:2"], ["512:2"]),
        )
        self.assertIn("since the check exited with 1", said)

    def test_a_check_that_is_added_later_judges_the_stored_winner(self) -> None:
        self.variables = {"WRONG": "256:2"}
        self.tune_scale("--", "./app", "unchecked", "99")
        self.assertEqual(self.listed("best", "scale[float]"), ["256:2"])
        self.tune_scale("--check", "grep -qx right", "--", "./app", "unchecked", "99")
        self.assertEqual(self.listed("best", "scale[float]"), ["512:2"])

    def test_a_build_that_leaves_a_wrong_choice_in_the_program_is_no_success(self) -> None:
        self.variables = {"WRONG": self.launched("small")[0]}
        said = self.tune_scale("--build", "true", "--", "./app", "small", "99", status=2)
        self.assertIn(f"still has the candidate {self.variables['WRONG']}, which failed", said)

    def test_a_first_run_that_outlasts_max_time_is_told_so(self) -> None:
        said = self.tune_scale("--max-time", "0.1s", "--", "sleep", "9", status=1)
        self.assertIn("--max-time limits the first run", said)

    def test_a_kernel_that_is_launched_once_is_tuned_over_many_runs(self) -> None:
        self.tune_scale("--", "./app", "all", "1")
        self.assertEqual(len(self.listed("ns", "scale[double]")), 8)
        self.assert_choice("64:2", [])

    def test_a_planned_kernel_agrees_with_its_plan_in_every_run(self) -> None:
        self.tune_scale("--", "./app", "planned", "20")
        self.assertEqual(
            (len(self.listed("ns", "scale[float]")), self.listed("failed", "scale[float]")), (8, [])
        )

    def test_a_script_can_start_the_program_and_gets_its_arguments_untouched(self) -> None:
        odd = ["--help", "-o", "", "a b", "$HOME;*", "--"]
        script = (
            f"import subprocess, sys; assert sys.argv[1:] == {odd}; subprocess.run(['./app', 'all', '99'])"
        )
        self.tune_scale("--", sys.executable, "-c", script, *odd)
        self.assert_choice("64:2", [])

    @unittest.skipUnless(program("MPIEXEC"), "needs MPI")
    def test_ranks_add_their_timings_up(self) -> None:
        self.variables = {"CRASHES": "128:1"}
        ranks = [program("MPIEXEC"), "--allow-run-as-root", "--oversubscribe", "-n", "2"]
        self.tune_scale("--", *ranks, "./app", "all", "99")
        self.assert_choice("64:2", ["128:1"])

    def test_an_edited_choice_stays(self) -> None:
        self.tune_scale("--", "./app", "all", "99")
        file = self.here / "app.tuning"
        file.write_text(file.read_text().replace("best=64:2", "best=256:1"))
        self.assertIn("best= was edited", self.tune_scale("--", "./app", "all", "99"))
        self.assert_choice("256:1", [])

    def test_a_program_that_begins_to_fail_by_itself_condemns_no_candidate(self) -> None:
        script = "./app all 99; test -e once && { echo no space left; exit 3; }; touch once"
        said = self.tune_scale("--", "sh", "-c", script, status=1)
        self.assertIn("no space left\nblockfit-tune: the program exited with 3, and no new candidate", said)
        self.assertNotIn("failed=", (self.here / "app.tuning").read_text())

    def test_a_program_with_nothing_to_tune_is_told_why(self) -> None:
        self.assertIn("Link blockfit::autotune", self.tune("app.tuning", "--", "true", status=2))
        self.assertIn("cannot run ./none", self.tune("app.tuning", "--", "./none", status=1))
        self.assertIn("Give --build", self.tune("app.tuning", "--", "./app", "all", "1", status=2))
        said = self.tune("app.tuning", "--kernel", "scael", "--", "./app", "all", "1", status=2)
        self.assertIn('launched no "scael"', said)
        self.assertFalse((self.here / "app.tuning").exists())


class Ending(Tuning):
    def test_a_build_that_fails_by_itself_stops_the_search_and_is_shown(self) -> None:
        said = self.tune(*TO_TUNE, "--build", "echo no rule to make app; exit 2", "--", "./app", status=1)
        self.assertIn(
            "no rule to make app\nblockfit-tune: the build exited with 2, and no new candidate", said
        )

    def test_a_build_that_ignores_the_header_is_told_so(self) -> None:
        said = self.tune(
            *TO_TUNE, "--build", f"test -e app || {self.build()}", "--", "./app", "large", "99", status=2
        )
        self.assertIn("the build did not give product its new candidates", said)
        self.assertIn("build the program again", said)
        self.assertNotIn("on trial", (self.here / HEADER).read_text())

    def test_a_build_that_stops_following_the_header_loses_no_time_and_ships_no_failure(self) -> None:
        self.search("--", "./app", "small", "99")
        stale = (*TO_TUNE, "--build", "true")
        said = self.tune(*stale, "--keep", "128:1", "--", "./app", "small", "99", status=2)
        self.assertIn("the build did not give scale[float] its new candidates", said)
        self.assertIn("128:1", self.listed("ns", "scale[float]"))
        self.variables = {"SLYLY_WRONG": "64:2"}
        said = self.tune(*stale, "--", "./app", "small", "99", status=2)
        self.assertIn("still has the candidate 64:2, which failed", said)

    def test_bad_arguments_change_nothing(self) -> None:
        (self.here / "main.cu").write_text("int main() {}")
        for cause, *words in (
            ("name one tuning file", "app.tuning", "./app"),
            ("is no baked header", "app.tuning", "-o", "main.cu", "--", "true"),
            ("-o names the tuning file", "app.tuning", "-o", "app.tuning", "--", "true"),
            ("is no SVG picture", "app.tuning", "--plot", "main.cu", "--", "true"),
            ("name one file", *TO_TUNE, "--plot", f"./{HEADER}", "--", "true"),
            ("folder does not exist", "app.tuning", "--plot", "none/tries.svg", "--", "true"),
            ("such as 90s", "app.tuning", "--max-time", "soon", "--", "true"),
            ("whole number", "app.tuning", "--max-tries", "0", "--", "true"),
            ("blockfit-tuning", "main.cu", "--", "true"),
        ):
            self.assertIn(cause, self.tune(*words, status=2))
        self.assertEqual([each.read_text() for each in self.here.iterdir()], ["int main() {}"])

    def test_any_signal_leaves_a_header_to_ship_and_no_process(self) -> None:
        # Once a header has trials, the build starts a daemon that ignores SIGTERM, and waits.
        linger = (
            "setsid sh -c 'trap \"\" TERM; echo $$ > stray.new; mv stray.new stray; exec sleep 99' & wait"
        )
        build = f"if grep -q 'on trial' {HEADER}; then {linger}; fi; {self.build()}"
        words = [program("TUNE"), *TO_TUNE, "--build", build, "--", "./app", "all", "99"]
        stray = self.here / "stray"
        for ending in (signal.SIGINT, signal.SIGKILL):
            stray.unlink(missing_ok=True)
            with subprocess.Popen(
                words, cwd=self.here, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True
            ) as tuning:
                while not stray.exists():
                    self.assertIsNone(tuning.poll())
                    time.sleep(0.02)
                os.killpg(tuning.pid, ending)
                self.assertIn(b"interrupted", tuning.communicate(timeout=30)[1])
            self.assertEqual(tuning.returncode, -ending)
            self.assertFalse(Path("/proc", stray.read_text().strip()).exists())
            self.assertNotIn("on trial", (self.here / HEADER).read_text())
            self.assertEqual(list(self.here.glob("*.blockfit-*")), [])
        run("sh", "-c", self.build(), cwd=self.here)
        self.assertEqual(self.launched("all"), ["64:1:1", "512:2", "64:2"])
