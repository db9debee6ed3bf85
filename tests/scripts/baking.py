"""Writes tuning files for the tests of blockfit-bake, and reads what it makes of them."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from support import ROOT, InFolder, Word, program, run

DATA = ROOT / "tests/data"
H100 = "NVIDIA H100 80GB HBM3, sm_90, 132 SMs"
H200 = "NVIDIA H200, sm_90, 132 SMs"
A100 = "NVIDIA A100, sm_80, 108 SMs"
CODE = "a" * 16
OTHER_CODE = "b" * 16
EARLIER = "2025-01-01T00:00:00.000Z"

TABLE = {
    "kernel": "gemm",
    "axes": "block:tile",
    "table": "gemm<_, _>(float*)",
    "source": "a.cu",
    "code": CODE,
}
QUOTED = {"kernel", "gpu", "tag", "axes", "table", "source"}
OLD_FIELDS = "kernel gpu work dynamic tag best code fits"
FIELDS = "kernel gpu work dynamic tag best size state timed ns rules axes table member source date code fits"


def escaped(text: str) -> str:
    return "".join(chr(b) if 32 <= b < 127 and chr(b) not in '"%' else f"%{b:02X}" for b in text.encode())


def line_of(names: str, fields: dict[str, str]) -> str:
    return " ".join(
        f'{n}="{escaped(fields[n])}"' if n in QUOTED else f"{n}={fields[n]}" for n in names.split()
    )


def result(size: int | str, ns: str, kind: str = "elements", names: str = FIELDS, **given: str) -> str:
    """The first of `ns` is the winner."""
    classes = re.sub(r"\d+", lambda n: f"2^{(int(n[0]) * 4 // 3).bit_length() - 1}", str(size))
    fields = TABLE | {
        "gpu": H100,
        "work": f"{kind}({classes.replace('2^-1', '0')})",
        "dynamic": "0",
        "tag": "",
        "best": ns.split("@")[0],
        "size": str(size),
        "state": "settled",
        "timed": "9/9",
        "ns": ns,
        "rules": "none",
        "member": "0/1",
        "date": "2026-01-01T00:00:00.000Z",
        "fits": "f" * 16,
    }
    return line_of(names, fields | given)


def old_result(size: int | str, best: str, kind: str = "elements", **given: str) -> str:
    return result(size, best, kind, OLD_FIELDS, **given)


def mark(verdict: str, labels: str, **given: str) -> str:
    return line_of(f"kernel {verdict} axes table source code", TABLE | {verdict: labels} | given)


def built(candidates: dict[str, str], **given: str) -> str:
    """Each has its threads and tile, and then perhaps its static shared bytes: "32x8/128x8/4096"."""

    def build(text: str) -> str:
        threads, tile, shared = [*text.split("/"), "0"][:3]
        count = math.prod(map(int, threads.split("x")))
        blocks = min(2048 // count, 32, 233472 // (int(shared) + 1024))
        return f"{threads}/{tile}/0/0/32/{shared}/0/1024/{blocks}"

    axes = zip(*(map(int, label.split(":")) for label in candidates), strict=True)
    fields = TABLE | {
        "built": ",".join(f"{label}@{build(text)}" for label, text in candidates.items()),
        "gpu": H100,
        "sm_threads": "2048",
        "values": ":".join(",".join(map(str, sorted(set(axis)))) for axis in axes),
        "date": "2026-01-01T00:00:00.000Z",
    }
    return line_of("kernel built gpu sm_threads axes values table source date code", fields | given)


@dataclass
class Baked:
    header: str
    summary: str

    def rows(self) -> list[list[str]]:
        return [
            row.split(", ") for row in re.findall(r"^ +\{(-?\d+(?:, -?\d+)*)\},", self.header, re.MULTILINE)
        ]

    def kept(self, member: int = 0) -> set[str]:
        return {":".join(row[1:]) for row in self.rows() if row[0] == str(member)}

    def regions(self) -> list[str]:
        """As in '256:4 0 0 rows 512 any any', where the zeros are the table and the GPU."""
        found = re.findall(
            r'^ +\{(\d+, \d+, "\w+"(?:, [\w:]+){3}), (\d+), \d+(?:, \d+)?\},', self.header, re.MULTILINE
        )
        return [
            " ".join(
                [
                    ":".join(self.rows()[int(row)][1:]),
                    *re.findall(r"\w+", rest.replace("blockfit::any_size", "any")),
                ]
            )
            for rest, row in found
        ]

    def picks(self) -> list[str]:
        return [region.split()[0] for region in self.regions()]

    def pick(self, *sizes: int) -> str:
        """Of the first table, GPU and kind of work."""
        for region in self.regions():
            label, *_, x, y, z = region.split()
            if all(
                bound == "any" or size <= int(bound) for size, bound in zip(sizes, (x, y, z), strict=False)
            ):
                return label
        raise AssertionError(f"no region holds {sizes}")

    def objects(self) -> list[str]:
        return re.findall(r"^constexpr blockfit::baked_table<[\w:]+> (\w+)\{\};", self.header, re.MULTILINE)


class Baking(InFolder):
    def file_of(self, lines: list[str], name: str = "app.tuning") -> Path:
        (self.folder / name).write_text("\n".join(["blockfit-tuning 2", *lines, ""]))
        return self.folder / name

    def bake(self, given: list[str] | Path, *options: Word) -> Baked:
        done = run(program("BAKE"), given if isinstance(given, Path) else self.file_of(given), *options)
        return Baked(done.stdout, done.stderr)

    def assert_refused(self, cause: str, given: list[str] | Path, *options: Word) -> None:
        """With that cause, and without touching the header."""
        header = self.folder / "existing.hpp"
        header.write_text("as it was")
        file = given if isinstance(given, Path) else self.file_of(given)
        self.assertRegex(run(program("BAKE"), file, "-o", header, *options, status=2).stderr, cause)
        self.assertEqual(header.read_text(), "as it was")
