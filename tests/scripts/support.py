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


class InFolder(unittest.TestCase):
    """Tests that share one temporary folder."""

    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        temporary = tempfile.TemporaryDirectory(prefix="blockfit ")
        cls.addClassCleanup(temporary.cleanup)
        cls.folder = Path(temporary.name)
