"""No gate of blockfit-inspect passes what it did not check."""

import json
from pathlib import Path

from support import InFolder, Word, nvcc, program, run
from test_inspect import inspect

SPILL = "int t[100]; for (int k = 0; k < 100; ++k) t[o[k]] = k; *o = t[o[1]];"
CLEAN = "*o = 1;"


class Gates(InFolder):
    clean: Path

    @classmethod
    def build(cls, name: str, source: str, *flags: str) -> Path:
        (cls.folder / f"{name}.cu").write_text(source)
        nvcc(*(flags or ("-arch=sm_90", "-cubin")), cls.folder / f"{name}.cu", "-o", cls.folder / name)
        return cls.folder / name

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.clean = cls.build("clean", f"__global__ void clean(int* o) {{ {CLEAN} }}")

    def saved(self, *arguments: Word) -> Path:
        (self.folder / "baseline.json").write_text(inspect("--json", *arguments))
        return self.folder / "baseline.json"

    def expect_unchecked(self, words: str, *arguments: Word) -> None:
        printed = inspect("--quiet", *arguments, status=2)
        self.assertIn(words, printed)
        self.assertIn("--allow-unchecked", printed)
        self.assertEqual(inspect("--quiet", "--allow-unchecked", *arguments), "")

    def test_code_without_final_figures(self) -> None:
        spills = f"__global__ void spills(int* o) {{ {SPILL} }}"
        calls = "__device__ void f(int*); __global__ void caller(int* o) { f(o); }"
        for name, source, flags, words in [
            ("ptx_in_a_long_name.o", spills, "-c -arch=compute_90", "name.o): it is only PTX"),
            ("lto.o", spills, "-dc -gencode=arch=compute_90,code=lto_90", "(lto.o): it is only LTO IR"),
            ("rdc.o", calls, "-dc -arch=sm_90", "caller(int*) on sm_90: it awaits the device link"),
        ]:
            with self.subTest(name):
                archive = self.folder / f"{name}.a"
                run("ar", "rc", archive, self.clean, self.build(name, source, *flags.split()))
                self.expect_unchecked(words, archive, "--max-local-bytes", "0")
                inspect(archive)
        inspect(self.folder / "ptx_in_a_long_name.o.a", "--max-local-bytes", "0", "--filter", "clean")
        inspect(self.folder / "rdc.o.a", "--max-registers", "1", status=1)
        no_kernels = self.build("empty", "", "-fatbin", "-arch=compute_90")
        inspect(self.clean, no_kernels, "--max-local-bytes", "0")

    def test_code_that_the_device_would_compile_itself(self) -> None:
        older = self.build("older", f"__global__ void old(int* o) {{ {CLEAN} }}", "-fatbin", "-arch=sm_80")
        gate = ("--device", "h200", "--threads", "256", "--min-occupancy", "50")
        self.expect_unchecked("no machine code for sm_90", self.clean, older, *gate)

    def test_a_kernel_whose_name_has_changed(self) -> None:
        baseline = self.saved(self.clean, self.build("k", f"__global__ void k(int* o) {{ {CLEAN} }}"))
        wider = self.build("wider", f"__global__ void k(int* o, int) {{ {SPILL} }}")
        self.assertIn("400 local bytes", inspect(self.clean, wider, "--baseline", baseline, status=1))
        renamed = self.build("renamed", f"__global__ void other(int* o) {{ {CLEAN} }}")
        self.expect_unchecked("may once have been k", self.clean, renamed, "--baseline", baseline)

        baseline = self.saved(self.clean)
        self.assertIn("is new", inspect(self.clean, renamed, "--baseline", baseline))
        self.expect_unchecked("has 400 local bytes", self.clean, wider, "--baseline", baseline)

    def test_namesakes(self) -> None:
        lean = self.build("lean", f"__global__ void k(int* o) {{ {CLEAN} }}")
        heavy = self.build("heavy", f"__global__ void k(int* o) {{ {SPILL} }}")
        baseline = self.saved(lean, lean, heavy)
        inspect(heavy, lean, lean, "--baseline", baseline)
        inspect(lean, lean, lean, "--baseline", baseline)
        self.assertIn("400 local bytes", inspect(lean, heavy, heavy, "--baseline", baseline, status=1))
        self.expect_unchecked("several kernels have this name", heavy, "--baseline", baseline)

        listing = json.loads(baseline.read_text())
        for kernel in listing["kernels"]:
            del kernel["copies"]
        baseline.write_text(json.dumps(listing))
        inspect(heavy, lean, lean, "--baseline", baseline)
        inspect(heavy, heavy, "--baseline", baseline, status=1)

    def test_other_launch_settings_than_the_baselines(self) -> None:
        device = (self.clean, "--device", "h100-sxm")
        baseline = self.saved(*device, "--threads", "256")
        inspect(*device, "--threads", "1024", "--baseline", baseline)
        printed = inspect(*device, "--threads", "256", "--shared", "200000", "--baseline", baseline, status=1)
        self.assertIn("1 blocks per SM at 256 threads, down from the baseline's 8", printed)
        self.assertIn(
            "lower occupancy", inspect(*device, "--threads", "32", "--baseline", baseline, status=1)
        )

        baseline = self.saved(*device, "--threads", "1024", "--shared", "115712")
        body = "__shared__ volatile int s[9]; s[*o] = 1; *o = s[1];"
        grown = self.build("grown", f"__global__ void clean(int* o) {{ {body} }}")
        self.assertIn("down from the baseline's 2", inspect(grown, "--baseline", baseline, status=1))

    def test_a_conflict_in_the_baseline_is_named(self) -> None:
        baseline = self.saved(self.clean)
        baseline.write_text(baseline.read_text().replace("\n", "\n<<<<<<< HEAD\n", 1))
        self.assertIn("line 2: it is a Git conflict", inspect(self.clean, "--baseline", baseline, status=2))

    def test_tegra_and_other_gpus_take_only_their_own_code(self) -> None:
        codes = (f"-gencode=arch=compute_{a},code=sm_{a}" for a in (80, 86, 87))
        fatbin = self.build("three", f"__global__ void k(int* o) {{ {CLEAN} }}", "-fatbin", *codes)
        listing = run(program("INSPECT"), fatbin, "--json", "--device", "rtx-4090", "--threads", "64")
        self.assertEqual(
            [k["code"] for k in json.loads(listing.stdout)["kernels"] if "threads" in k], ["sm_86"]
        )

        orin = self.folder / "orin.device"
        limits = "architecture = 87, sm_count = 16, threads_per_sm = 1536, blocks_per_sm = 16, "
        limits += "registers_per_sm = 65536, shared_bytes_per_sm = 167936, shared_bytes_per_block = 166912, "
        orin.write_text(
            f"blockfit-device 1, name = Orin, {limits}reserved_shared_bytes = 1024".replace(",", "\n")
        )
        inspect(fatbin, "--device", orin)
        desktop = self.build("desktop", f"__global__ void k(int* o) {{ {CLEAN} }}", "-cubin", "-arch=sm_86")
        self.assertIn("code=sm_87", inspect(desktop, "--device", orin, status=2))
