"""Baked headers under nvcc, whose front end and host compiler each match them to the declaration."""

import re
import shutil

from support import ROOT, InFolder, Word, nvcc, program, run

SOURCE = ROOT / "tests/scripts/baked_declarations.cu"
FLAGS = ["-arch=sm_90", "--no-compress", "--extended-lambda", "--Werror=all-warnings", "-DBLOCKFIT_COMPILED"]
FLAGS += ["-Xcompiler=-ffunction-sections,-fdata-sections,-Wall,-Wextra,-Wconversion,-Wno-unused-function"]
KEPT = ["128", "128", "64", "64 128", "64", "128", "64", "128", "64"]


class Declarations(InFolder):
    def loops_under(self, *flags: Word) -> list[tuple[str, str]]:
        """Checks the family and the axes, and gives each loop's name and baked block size."""
        built, app = self.folder / "app.o", self.folder / "app"
        nvcc(*FLAGS, *flags, "-c", SOURCE, "-o", built)
        self.assertEqual(re.findall(r"UNIQUE +DEFAULT +\S+ (.*)", run("readelf", "-sWC", built).stdout), [])
        # The front end has compiled only what the host compiler uses, and two kernels that are refused.
        kernels = set(re.findall(rb"\.nv\.info\.(_Z5typed\w+)", built.read_bytes()))
        self.assertEqual(len(kernels), len(" ".join(KEPT).split()) + 2)

        link: list[Word] = [program("CXX"), built, program("COMPILED"), program("STAND_IN"), "-o", app]
        said = run(*link, status=1).stderr
        self.assertIn("an_axis_was_renamed_or_moved_since_baking", said)
        run(*link, "-Wl,--gc-sections")

        lines = [line.strip() for line in run(app).stdout.splitlines()]
        self.assertEqual(lines[3:-2], KEPT)
        self.assertIn("candidates for [shapes::options~0000, gelu], which is another member", lines[-2])
        self.assertIn('the axis "width" was renamed or moved', lines[-1])
        return re.findall(r"(.*)=(\d+)", "\n".join(lines[:3]))

    def test_members_axes_and_lambdas_go_by_name_under_each_host_compiler(self) -> None:
        whole = self.loops_under("-O0")
        self.assertEqual([size for _, size in whole], ["0", "0", "0"])

        (self.folder / "names.h").write_text(
            "#define LOOP_RESULTS loop_results\n"
            f'#define FIRST_LOOP "{whole[0][0]}"\n#define SECOND_LOOP "{whole[1][0]}"\n'
        )
        clang = shutil.which("clang++-14") or shutil.which("clang++")
        host = ["-ccbin", clang] if clang else []
        baked = self.loops_under("-O2", *host, f"-I{self.folder}", "-include=names.h")
        self.assertNotEqual(baked[0][0], whole[0][0])
        self.assertEqual([size for _, size in baked], ["128", "64", "0"])
