"""Takes blockfit in as a user would, from outside the checkout."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

from baking import result
from support import ROOT, InFolder, nvcc, program, run

ANSWER = "256 threads, 1024 bytes\n"
OLD_STRINGS = "_GLIBCXX_USE_CXX11_ABI=0"


class Package(InFolder):
    def configure(self, way: str, *settings: str, project: str = ".") -> Path:
        source = shutil.copytree(ROOT / "tests/package", self.folder / self.id(), dirs_exist_ok=True)
        compilers = [f"-DCMAKE_CUDA_COMPILER={program('NVCC')}", "-DCMAKE_CUDA_ARCHITECTURES=90-real"]
        hana = f"-DBLOCKFIT_HANA_DIR={program('HANA_DIR')}"
        build = source / project / "build"
        run(program("CMAKE"), "-S", build.parent, "-B", build, f"-DWAY={way}", hana, *compilers, *settings)
        return build

    def install(self) -> Path:
        run(program("CMAKE"), "--install", program("BUILD_DIR"), "--prefix", self.folder / "installed")
        return self.folder / "installed"

    def output_of(self, build: Path, target: str) -> str:
        run(program("CMAKE"), "--build", build, "--target", target)
        return run("env", "BLOCKFIT_RESULTS=none.tuning", build / target).stdout

    def failure_of(self, build: Path, target: str) -> str:
        command = [program("CMAKE"), "--build", str(build), "--target", target]
        built = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertNotEqual(built.returncode, 0)
        return built.stdout + built.stderr

    def test_a_moved_archive_serves_a_static_library_and_the_project_that_imports_it(self) -> None:
        run(program("CPACK"), "-B", self.folder, cwd=Path(program("BUILD_DIR")))
        (archive,) = self.folder.glob("blockfit-*.tar.gz")
        run("tar", "-xf", archive, cwd=self.folder)
        moved = (self.folder / archive.name.removesuffix(".tar.gz")).rename(self.folder / "moved")
        for file in moved.glob("**/*.cmake"):
            self.assertNotIn(str(ROOT), file.read_text())

        exported = self.folder / "exported"
        build = self.configure(
            "find_package", f"-DCMAKE_PREFIX_PATH={moved}", "-DLANGUAGES=CUDA", "-DEXPORT=ON"
        )
        run(program("CMAKE"), "--build", build, "--target", "exported")
        run(program("CMAKE"), "--install", build, "--prefix", exported)
        shutil.rmtree(build)
        build = self.configure(
            "find_package", f"-DCMAKE_PREFIX_PATH={moved}", f"-DEXPORTED={exported}", project="downstream"
        )
        self.assertEqual(self.output_of(build, "downstream"), "autotuned\n" + ANSWER)

    def test_the_installed_check_fails_a_build_for_as_long_as_it_should(self) -> None:
        if not program("INSPECT"):
            self.skipTest("blockfit-inspect is not built")
        prefix = self.install()
        build = self.configure(
            "find_package", f"-Dblockfit_DIR={prefix}/share/cmake/blockfit", "-DMOST_SHARED_BYTES=1023"
        )
        for _ in range(2):
            self.assertIn("1024 shared bytes, over the limit of 1023", self.failure_of(build, "all"))
        run(program("CMAKE"), "--build", self.configure("find_package", "-DMOST_SHARED_BYTES=1024"))
        self.assertEqual(run(build / "user").stdout, ANSWER)
        self.assertEqual(list(build.glob("**/libblockfit_compiled.a")), [])

    def test_the_installed_tool_bakes_again_when_the_results_change(self) -> None:
        if not program("BAKE"):
            self.skipTest("blockfit-bake is not built")
        prefix, tuning, picker = self.install(), self.folder / "app.tuning", self.folder / "picker.cpp"
        self.assertIn("blockfit-bake", run(prefix / "bin/blockfit-bake", "--version").stdout)
        picker.write_text('#include "app_pick.h"\nint main() { return gemm_pick(90, 9).block_size; }\n')
        build = self.configure(
            "find_package",
            f"-DCMAKE_PREFIX_PATH={prefix}",
            "-DLANGUAGES=CXX",
            f"-DTUNING={tuning}",
            f"-DPICKER={picker}",
        )
        for block_size in (64, 96):
            lines = ["blockfit-tuning 2", result(9, f"{block_size}:1@9"), result(9, "32:1@9", tag="other")]
            tuning.write_text("\n".join(lines))
            run(program("CMAKE"), "--build", build, "--target", "picker")
            run(build / "picker", status=block_size)

    def test_add_subdirectory_with_only_cuda(self) -> None:
        build = self.configure("add_subdirectory", f"-DSOURCE={ROOT}", "-DLANGUAGES=CUDA")
        self.assertEqual(self.output_of(build, "probe"), "autotuned\n")
        self.assertEqual(list(build.glob("**/examples/CMakeFiles")), [])

    def test_a_cpp_program_launches_the_handle_of_a_shared_library_with_no_runtime_of_its_own(self) -> None:
        build = self.configure("add_subdirectory", f"-DSOURCE={ROOT}")
        self.assertEqual(self.output_of(build, "launcher"), "clear\n")

    def test_autotune_adds_no_second_language_to_a_target(self) -> None:
        """Its flags may suit only one compiler."""
        build = self.configure("add_subdirectory", f"-DSOURCE={ROOT}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
        commands = (build / "compile_commands.json").read_text()
        added = set(re.findall(r"(\w+)\.dir/blockfit/blockfit_autotune\.(\w+)\.o", commands))
        self.assertEqual(added, {("tuned_cuda", "cu"), ("tuned_cpp", "cpp")})

    def test_fetch_content_with_only_cpp_and_other_abi_flags(self) -> None:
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
        build = self.configure("FetchContent", f"-DSOURCE={clone}", "-DLANGUAGES=CXX", f"-DABI={OLD_STRINGS}")
        self.assertEqual(self.output_of(build, "probe"), "autotuned\n")
        self.assertRegex(self.failure_of(build, "mismatched"), r"abi_needed_of_compiled.*GLIBCXX_DEBUG<true>")

    def test_bare_nvcc_and_gold(self) -> None:
        linker = ["-Xcompiler=-fuse-ld=gold"] if shutil.which("ld.gold") else []
        nvcc("-arch=sm_90", *linker, ROOT / "tests/package/user.cu", "-o", self.folder / "bare")
        self.assertEqual(run(self.folder / "bare").stdout, ANSWER)

    def test_compiled_mode_by_hand_alone_and_mixed(self) -> None:
        user, other = self.folder / "user.o", self.folder / "other.cpp"
        other.write_text(
            "#include <blockfit/kernel.hpp>\n"
            "std::string name() { return blockfit::kernel_handle<>{}.name(); }\n"
        )
        nvcc("-arch=sm_90", "-DBLOCKFIT_COMPILED", "-c", ROOT / "tests/package/user.cu", "-o", user)
        self.assertIn(
            "undefined reference", run(program("NVCC"), user, "-o", self.folder / "none", status=1).stderr
        )
        for beside in ([], [other]):
            nvcc(*beside, user, program("COMPILED"), "-o", self.folder / "linked")
            self.assertEqual(run(self.folder / "linked").stdout, ANSWER)
