"""A whole program under BLOCKFIT_TUNE, on a real GPU."""

import os
import re
import signal
import subprocess

from support import InFolder, program, run

AS_ANYONE = ["--allow-run-as-root", "--oversubscribe"]


class Autotune(InFolder):
    def setUp(self) -> None:
        self.file = self.folder / f"{self.id()}.tuning"
        if subprocess.run(program("AUTOTUNED"), capture_output=True, check=False).returncode == 77:
            self.skipTest("there is no GPU")

    def settled(self) -> list[tuple[str, str]]:
        return sorted(re.findall(r'kernel="(.*?)".* size=(\d+) state=settled', self.file.read_text()))

    def test_a_link_line_is_enough_and_a_killed_job_keeps_its_results(self) -> None:
        self.assertEqual(run(program("AUTOTUNED")).stderr, "")
        tune = ["env", f"BLOCKFIT_TUNE={self.file}", program("AUTOTUNED")]
        run(*tune, "die", status=-signal.SIGKILL)
        self.assertIn(("count_up[int]", "2097152"), self.settled())
        self.assertRegex(run(*tune).stderr, r"count_up\[int\] +2000 .* 1 stored")
        used = run("env", f"BLOCKFIT_RESULTS={self.file}", "BLOCKFIT_LOG=1", program("AUTOTUNED")).stderr
        self.assertEqual(re.findall(r" by ([^,]*),", used), ["the tuner"] * 2)

    def test_blockfit_tune_passes_over_candidates_that_fault_stall_or_are_wrong(self) -> None:
        if not program("TUNE"):
            self.skipTest("blockfit-tune is not built")
        said = run(program("TUNE"), self.file, "--timeout", "6s", "--", program("FAULTY")).stdout
        lists = re.findall(r" failed=(\S+)", self.file.read_text())
        self.assertEqual(sorted(map(int, ",".join(lists).split(","))), [64, 128, 512, 1024], said)
        self.assertIn(" best=256 ", self.file.read_text())

    def test_ranks_share_one_file(self) -> None:
        if not os.environ["MPIEXEC"]:
            self.skipTest("MPI is not installed")
        run(
            program("MPIEXEC"),
            *AS_ANYONE,
            "-n",
            "4",
            "env",
            f"BLOCKFIT_TUNE={self.file}",
            program("AUTOTUNED"),
        )
        sizes = re.findall(r'kernel="count_up\[float\]".* size=(\d+)', self.file.read_text())
        self.assertEqual(sorted(map(int, sizes)), [1 << 20, 1 << 21, 1 << 22, 1 << 23])
