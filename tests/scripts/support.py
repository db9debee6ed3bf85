"""What the scripted tests share. CTest passes the programs that they need in the environment."""

import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

Word = str | Path


def program(variable: str) -> str:
    return os.environ[variable]


def run(*command: Word, status: int = 0, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, cwd=cwd, check=False
    )
    if done.returncode != status:
        raise AssertionError(
            f"{command} exited with {done.returncode}, not {status}:\n{done.stdout}{done.stderr}"
        )
    return done


def nvcc(*arguments: Word) -> None:
    run(program("NVCC"), "-std=c++17", f"-I{ROOT}/include", *shlex.split(program("HANA_FLAGS")), *arguments)


def host_command() -> list[str]:
    """The host compiler, with the flags that blockfit's headers need."""
    includes = [f"-I{ROOT}/include", "-isystem", program("CUDA_INCLUDE"), *shlex.split(program("HANA_FLAGS"))]
    return [program("CXX"), "-std=c++17", *includes]


def parse_alone(header: Path, *flags: Word) -> None:
    """Fails if the host compiler cannot parse the header by itself.

    A deliberate error ends the file, since the instantiations that follow take most of the time.
    """
    command = [*host_command(), "-fsyntax-only", "-Wfatal-errors", "-w", *flags]
    errors = run(
        *command, "-include", header, "-x", "c++", ROOT / "tests/scripts/parsed.inc", status=1
    ).stderr
    if "the header has been parsed" not in errors:
        raise AssertionError(errors)


class InFolder(unittest.TestCase):
    """Tests that share one temporary folder."""

    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        temporary = tempfile.TemporaryDirectory(prefix="blockfit ")
        cls.addClassCleanup(temporary.cleanup)
        cls.folder = Path(temporary.name)
