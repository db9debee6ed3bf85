"""The source tree's own rules."""

import re
from functools import cache
from pathlib import Path

from support import ROOT, InFolder, host_command, parse_alone, program, run

HEADERS = ROOT / "include/blockfit"

# The layers that each may include, and so all that those may: docs/architecture.md.
ARROWS: dict[str, set[str]] = {
    "support": set(),
    "intrinsics": set(),
    "hardware": {"support"},
    "space": {"hardware"},
    "declare": {"space"},
    "planner": {"space"},
    "binary": {"hardware"},
    "backend": {"space"},
    "dispatch": {"planner", "backend"},
    "explain": {"planner"},
    "search": {"support"},
    "records": {"space"},
    "estimate": {"records", "planner"},
    "timers": {"backend"},
    "tuning": {"binary", "dispatch", "estimate", "explain", "search", "timers"},
}

# The public values that a layer computes with count as part of it.
VALUES = {
    "support": "error extent version",
    "hardware": "cliffs device_limits resources",
    "space": "baked_choice baked_rows candidate_view",
    "planner": "cost_terms plan_summary",
    "explain": "report",
    "records": "load_report",
    "tuning": "learning_options tune_options",
}

# Headers that many others include, the heaviest first.
PRECOMPILED = (
    "blockfit/detail/tuning/entrants.hpp",
    "blockfit/detail/kernel.hpp",
    "blockfit/detail/planner/profile.hpp",
    "blockfit/detail/support/failure.hpp",
    "blockfit/detail/support/text.hpp",
    "algorithm",
    "string",
)


def below(layer: str) -> set[str]:
    return {layer}.union(*(below(lower) for lower in ARROWS[layer]))


def layer_of(header: Path) -> str | None:
    """None for the headers that join the layers."""
    if header.parent.parent == HEADERS / "detail":
        return header.parent.name
    owners = [layer for layer, names in VALUES.items() if header.stem in names.split()]
    return owners[0] if owners and header.parent == HEADERS else None


def includes(header: Path) -> list[str]:
    return re.findall(r"^#include <(.+)(?<!\.inc)>", header.read_text(), re.MULTILINE)


def reached_from(header: Path, with_bodies: bool) -> set[str]:
    reached: set[str] = set()
    waiting = includes(header)
    while waiting:
        name = waiting.pop()
        if name in reached or (name.endswith(".ipp") and not with_bodies):
            continue
        reached.add(name)
        if name.startswith("blockfit/"):
            waiting += includes(HEADERS.parent / name)
    return reached


@cache
def always_reached_from(header: Path) -> frozenset[str]:
    """What it includes, through others too, ahead of any #if."""
    start = header.read_text().split("\n#if")[0]
    names = frozenset(re.findall(r"^#include <(.+)(?<!\.inc)>", start, re.MULTILINE))
    own = (HEADERS.parent / name for name in names if name.startswith("blockfit/"))
    return names.union(*map(always_reached_from, own))


class Tree(InFolder):
    def test_all_that_is_not_public_is_in_a_layer(self) -> None:
        self.assertEqual({path.relative_to(HEADERS).parts[0] for path in HEADERS.glob("*/*")}, {"detail"})
        self.assertEqual({path.name for path in HEADERS.glob("detail/*") if path.is_dir()}, set(ARROWS))
        for header in HEADERS.glob("*.hpp"):
            self.assertNotRegex(header.read_text(), r"namespace (blockfit::)?detail|internals", header)

    def test_includes_follow_the_arrows(self) -> None:
        for header in HEADERS.glob("**/*.?pp"):
            layer = layer_of(header)
            for name in includes(header):
                with self.subTest(header=str(header), includes=name):
                    if layer is not None and name.startswith("blockfit/"):
                        self.assertIn(layer_of(HEADERS.parent / name), below(layer))
                    self.assertTrue(layer == "declare" or not name.startswith("boost/hana"))
                    self.assertTrue(layer == "backend" or not re.match(r"cuda(_runtime|Typedefs|\.h)", name))

    def test_the_core_stays_light_and_free_of_posix(self) -> None:
        reached = reached_from(HEADERS / "blockfit.hpp", with_bodies=True)
        self.assertIn("cuda_occupancy.h", reached)
        heavy = {"algorithm", "functional", "memory", "mutex", "ostream", "unistd.h", "fcntl.h", "dlfcn.h"}
        self.assertEqual({n for n in reached if n in heavy or re.search("^sys/|/(tun|binary)", n)}, set())

    def test_compiled_mode_parses_no_planner_and_has_every_body(self) -> None:
        for header in set(HEADERS.glob("*.hpp")) - {HEADERS / "compiled.hpp"}:
            self.assertNotIn("cuda_occupancy.h", reached_from(header, with_bodies=False), header)
        bodies = {str(path.relative_to(HEADERS.parent)) for path in HEADERS.glob("**/*.ipp")}
        self.assertLessEqual(bodies, reached_from(HEADERS / "compiled.hpp", with_bodies=True))

    def test_each_detail_header_compiles_alone(self) -> None:
        """A header gets precompiled only what it includes anyway, so a missing #include still shows."""
        mode = "-DBLOCKFIT_COMPILED"
        waiting = set(HEADERS.glob("detail/**/*.hpp"))
        for index, name in enumerate(PRECOMPILED):
            served = {header for header in waiting if name in always_reached_from(header)}
            if not served:
                continue
            waiting -= served
            prefix = self.folder / f"prefix_{index}.h"
            prefix.write_text(f"#include <{name}>\n")
            run(*host_command(), mode, "-w", "-x", "c++-header", prefix, "-o", f"{prefix}.gch")
            for header in served:
                parse_alone(header, mode, "-include", prefix)
        for header in waiting:
            parse_alone(header, mode)

    def test_the_docs_show_the_code_and_output_of_the_examples(self) -> None:
        run("python3", ROOT / "tools/snippets.py", "--check", program("BUILD_DIR"))
