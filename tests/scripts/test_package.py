"""Takes blockfit in as a user would, from outside the checkout."""

import shlex
import shutil
import subprocess
from pathlib import Path

from baking import result
from support import ROOT, InFolder, nvcc, program, run

ANSWER = "256 threads, 1024 bytes\n"


class Package(InFolder):
    def configure(self, way: str, *settings: str) -> Path:
        source = shutil.copytree(ROOT / "tests/package", self.folder / self.id(), dirs_exist_ok=True)
        compilers = [f"-DCMAKE_CUDA_COMPILER={program('NVCC')}", "-DCMAKE_CUDA_ARCHITECTURES=90"]
        hana = f"-DBLOCKFIT_HANA_DIR={program('HANA_DIR')}"
        run(
            program("CMAKE"),
            "-S",
            source,
            "-B",
            source / "build",
            f"-DWAY={way}",
            hana,
            *compilers,
            *settings,
        )
        return source / "build"

    def build_and_run(self, build: Path) -> None:
        run(program("CMAKE"), "--build", build)
        self.assertEqual(run(build / "user").stdout, ANSWER)
        if "COMPILED:UNINITIALIZED=ON" in (build / "CMakeCache.txt").read_text():
            self.assertEqual(run(build / "user_compiled").stdout, ANSWER)
        else:
            self.assertEqual(list(build.glob("**/libblockfit_compiled.a")), [])
        self.assertEqual(list(build.glob("**/examples/CMakeFiles")), [])

    def test_an_archive_works_after_being_moved(self) -> None:
        run(program("CPACK"), "-B", self.folder, cwd=Path(program("BUILD_DIR")))
        (archive,) = self.folder.glob("blockfit-*.tar.gz")
        run("tar", "-xf", archive, cwd=self.folder)
        moved = (self.folder / archive.name.removesuffix(".tar.gz")).rename(self.folder / "moved")
        for file in moved.glob("**/*.cmake"):
            self.assertNotIn(str(ROOT), file.read_text())
        self.build_and_run(self.configure("find_package", f"-DCMAKE_PREFIX_PATH={moved}", "-DCOMPILED=ON"))

    def test_the_installed_check_fails_a_build_for_as_long_as_it_should(self) -> None:
        if not program("INSPECT"):
            self.skipTest("blockfit-inspect is not built")
        prefix = self.folder / "installed"
        run(program("CMAKE"), "--install", program("BUILD_DIR"), "--prefix", prefix)
        build = self.configure(
            "find_package", f"-Dblockfit_DIR={prefix}/share/cmake/blockfit", "-DMOST_SHARED_BYTES=1023"
        )
        for _ in range(2):
            built = subprocess.run(
                [program("CMAKE"), "--build", build], capture_output=True, text=True, check=False
            )
            self.assertNotEqual(built.returncode, 0)
            self.assertIn("1024 shared bytes, over the limit of 1023", built.stdout + built.stderr)
        self.build_and_run(self.configure("find_package", "-DMOST_SHARED_BYTES=1024"))

    def test_the_installed_tool_bakes_again_when_the_results_change(self) -> None:
        if not program("BAKE"):
            self.skipTest("blockfit-bake is not built")
        prefix, tuning, picker = (self.folder / name for name in ("baking", "app.tuning", "picker.cpp"))
        run(program("CMAKE"), "--install", program("BUILD_DIR"), "--prefix", prefix)
        self.assertIn("blockfit-bake", run(prefix / "bin/blockfit-bake", "--version").stdout)
        picker.write_text('#include "app_pick.h"\nint main() { return gemm_pick(90, 9).block_size; }\n')
        build = self.configure(
            "find_package", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DTUNING={tuning}", f"-DPICKER={picker}"
        )
        for block_size in (64, 96):
            lines = ["blockfit-tuning 2", result(9, f"{block_size}:1@9"), result(9, "32:1@9", tag="other")]
            tuning.write_text("\n".join(lines))
            run(program("CMAKE"), "--build", build, "--target", "picker")
            run(build / "picker", status=block_size)

    def test_add_subdirectory(self) -> None:
        self.build_and_run(self.configure("add_subdirectory", f"-DSOURCE={ROOT}", "-DCOMPILED=ON"))

    def test_fetch_content(self) -> None:
        clone = self.folder / "repository"
        for folder in ("include", "cmake"):
            shutil.copytree(ROOT / folder, clone / folder)
        shutil.copy(ROOT / "CMakeLists.txt", clone)
        for step in (
            "init -b main",
            "add .",
            "-c user.name=test -c user.email=test@example.invalid commit -m copy",
        ):
            run("git", *shlex.split(step), cwd=clone)
        self.build_and_run(self.configure("FetchContent", f"-DSOURCE={clone}"))

    def test_bare_nvcc(self) -> None:
        nvcc("-arch=sm_90", ROOT / "tests/package/user.cu", "-o", self.folder / "bare")
        self.assertEqual(run(self.folder / "bare").stdout, ANSWER)

    def test_compiled_mode_by_hand_alone_and_mixed(self) -> None:
        user, bodies, other = (self.folder / name for name in ("user.o", "bodies.cpp", "other.cpp"))
        bodies.write_text("#include <blockfit/compiled.hpp>\n")
        other.write_text(
            "#include <blockfit/kernel.hpp>\n"
            "std::string name() { return blockfit::kernel_handle<>{}.name(); }\n"
        )
        nvcc("-arch=sm_90", "-DBLOCKFIT_COMPILED", "-c", ROOT / "tests/package/user.cu", "-o", user)
        self.assertIn(
            "undefined reference", run(program("NVCC"), user, "-o", self.folder / "none", status=1).stderr
        )
        nvcc("-Xcompiler=-fno-exceptions", "-c", bodies, "-o", bodies.with_suffix(".o"))
        for beside in ([], [other]):
            nvcc(*beside, user, bodies.with_suffix(".o"), "-o", self.folder / "linked")
            self.assertEqual(run(self.folder / "linked").stdout, ANSWER)
