"""Baked headers under nvcc, whose front end and host compiler each match them to the declaration."""

import re
import shutil

from support import ROOT, InFolder, nvcc, program, run

SOURCE = ROOT / "tests/scripts/baked_declarations.cu"
KEPT = ["128", "128", "64", "64 128", "64", "128", "64", "128", "64"]


class Declarations(InFolder):
    def loops_under(self, first: str, second: str, results: str, *flags: str) -> list[tuple[str, str]]:
        """Checks the family and the axes, and gives each loop's name and baked block size."""
        names, built, app = self.folder / "names.h", self.folder / "app.o", self.folder / "app"
        names.write_text(
            f'#define FIRST_LOOP "{first}"\n#define SECOND_LOOP "{second}"\n#define LOOP_RESULTS {results}\n'
        )
        own = ["--extended-lambda", "-DBLOCKFIT_COMPILED", "-Xcompiler=-ffunction-sections,-fdata-sections"]
        nvcc("-arch=sm_90", "--no-compress", *own, *flags, f"-I{self.folder}", "-include=names.h", "-c", SOURCE, "-o", built)
        link = [program("CXX"), built, program("COMPILED"), program("STAND_IN"), "-Wl,--gc-sections"]
        said = run(*link, "-Wl,-u,use_misnamed_constant", "-o", app, status=1).stderr
        self.assertIn("an_axis_was_renamed_or_moved_since_baking", said)
        run(*link, "-o", app)

        lines = [line.strip() for line in run(app).stdout.splitlines()]
        self.assertEqual(lines[3:-2], KEPT)
        self.assertIn("candidates for [shapes::options~0000, gelu], which is another member", lines[-2])
        self.assertIn('the axis "width" was renamed or moved', lines[-1])
        # The front end has compiled no more than the host compiler uses: these, and two that are refused.
        kernels = set(re.findall(rb"\.nv\.info\.(_Z5typed\w+)", built.read_bytes()))
        self.assertEqual(len(kernels), len(" ".join(KEPT).split()) + 2)
        return re.findall(r"(.*)=(\d+)", "\n".join(lines[:3]))

    def test_members_axes_and_lambdas_go_by_name_under_each_host_compiler(self) -> None:
        whole = self.loops_under("", "", "not_tuned", "-O0")
        self.assertEqual([size for _, size in whole], ["0", "0", "0"])

        clang = shutil.which("clang++-14") or shutil.which("clang++")
        host = ["-ccbin", clang] if clang else []
        baked = self.loops_under(whole[0][0], whole[1][0], "loop_results", "-O2", *host)
        self.assertNotEqual(baked[0][0], whole[0][0])
        self.assertEqual([size for _, size in baked], ["128", "64", "0"])
