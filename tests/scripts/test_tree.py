"""The source tree's own rules."""

import re
import shlex
import unittest
from pathlib import Path

from support import ROOT, program, run

HEADERS = ROOT / "include/blockfit"

# The rooms that each may include, besides itself: docs/architecture.md.
MAY_USE = {
    "model": set(),
    "device": set(),
    "table": {"model"},
    "runtime": {"model"},
    "dispatch": {"model", "runtime"},
    "tuning": {"model"},
    "binary": {"model"},
    "report": {"model"},
    "tuner": {"model", "runtime", "dispatch", "tuning", "report"},
}


def includes(header: Path) -> list[str]:
    return re.findall(r"^#include <(.+)>", header.read_text(), re.MULTILINE)


def reached_from(header: Path) -> set[str]:
    reached: set[str] = set()
    waiting = includes(header)
    while waiting:
        name = waiting.pop()
        if name not in reached and name.startswith("blockfit/"):
            waiting += includes(HEADERS.parent / name)
        reached.add(name)
    return reached


class Tree(unittest.TestCase):
    def test_includes_follow_the_arrows(self) -> None:
        for header in HEADERS.glob("*/*.hpp"):
            room = header.parent.name
            for name in includes(header):
                with self.subTest(header=str(header), includes=name):
                    if name.startswith("blockfit/"):
                        self.assertIn(name.split("/")[1], MAY_USE[room] | {room})
                    self.assertTrue(room == "table" or not name.startswith("boost/"))
                    self.assertTrue(room == "runtime" or not name.startswith("cuda_runtime"))

    def test_the_core_stays_light_and_free_of_posix(self) -> None:
        reached = reached_from(HEADERS / "blockfit.hpp")
        self.assertIn("cuda_occupancy.h", reached)
        heavy = {"algorithm", "functional", "memory", "mutex", "ostream", "unistd.h", "fcntl.h", "dlfcn.h"}
        self.assertEqual(
            {n for n in reached if n in heavy or re.match("sys/|blockfit/(tun|binary)", n)}, set()
        )

    def test_each_header_compiles_alone(self) -> None:
        flags = [
            "-std=c++17",
            "-fsyntax-only",
            "-w",
            f"-I{HEADERS.parent}",
            *shlex.split(program("HANA_FLAGS")),
        ]
        run(
            program("CXX"),
            *flags,
            "-isystem",
            program("CUDA_INCLUDE"),
            "-x",
            "c++",
            *sorted(HEADERS.glob("**/*.hpp")),
        )

    def test_the_docs_show_the_code_of_the_examples(self) -> None:
        run("python3", ROOT / "tools/snippets.py", "--check")
