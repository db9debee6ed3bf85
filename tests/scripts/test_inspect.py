"""blockfit-inspect, on inputs compiled here."""

import json
import struct
from pathlib import Path
from typing import Any

from support import ROOT, InFolder, Word, nvcc, program, run

SOURCE = ROOT / "tests/scripts/inspected.cu"
ARCHITECTURES = (75, 80, 86, 90, 100, 120)


def inspect(*arguments: Word, status: int = 0) -> str:
    done = run(program("INSPECT"), *arguments, status=status)
    return done.stdout + done.stderr


def kernels(*arguments: Word) -> list[dict[str, Any]]:
    return list(json.loads(inspect("--json", *arguments))["kernels"])


class Inspect(InFolder):
    everywhere: Path
    good: Path
    worse: Path

    @classmethod
    def build(cls, name: str, *flags: str) -> Path:
        nvcc(*flags, SOURCE, "-o", cls.folder / name)
        return cls.folder / name

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.everywhere = cls.build(
            "all.fatbin", "-fatbin", *(f"-gencode=arch=compute_{a},code=sm_{a}" for a in ARCHITECTURES)
        )
        cls.good = cls.build("good.cubin", "-cubin", "-arch=sm_90")
        cls.worse = cls.build("worse.cubin", "-cubin", "-arch=sm_90", "-DWORSE")

    def file_of(self, content: bytes) -> Path:
        (self.folder / "made").write_bytes(content)
        return self.folder / "made"

    def test_every_architecture_gives_the_declared_bytes(self) -> None:
        found = [
            (k["name"], k["architecture"], k["static_shared_bytes"], k["local_bytes"])
            for k in kernels(self.everywhere)
        ]
        declared = [("tiled<64>(int*)", 552, 0), ("tiled<128>(int*)", 1064, 0), ("unbounded", 0, 200)]
        self.assertEqual(
            found, [(name, a, shared, local) for name, shared, local in declared for a in ARCHITECTURES]
        )

    def test_every_kind_of_file_reads_the_same(self) -> None:
        packed = ("-fatbin", "-Xfatbin", "-compress-all")
        kinds = {
            "zstd": (*packed, "--compress-mode=size"),
            "lz4": (*packed, "--compress-mode=speed"),
            "object.o": ("-c",),
            "library.a": ("-lib",),
            "library.so": ("-shared", "-Xcompiler=-fPIC"),
            "executable": ("-Xlinker=-s",),
        }
        for name, flags in kinds.items():
            with self.subTest(name):
                self.assertEqual(kernels(self.build(name, "-arch=sm_90", *flags)), kernels(self.good))
        self.assertIn("awaits the device link", inspect(self.build("rdc.o", "-arch=sm_90", "-dc")))

    def test_the_listing(self) -> None:
        text = inspect(self.everywhere, "--device", "rtx-4090")
        for words in (
            "tiled\n",
            "On sm_90, shared bytes are 40 + 8 \u00d7 BLOCK_SIZE",
            "--threads",
            "not in the file",
        ):
            self.assertIn(words, text)
        listed = kernels(self.everywhere, "--device", "rtx-4090", "--filter", "tiled<64")
        self.assertEqual(
            [(k["code"], k["blocks_per_sm"]) for k in listed if "occupancy" in k], [("sm_86", 24)]
        )
        listed = kernels(self.good, "--device", "h100-sxm", "--threads", "96", "--shared", "50000")
        self.assertEqual([(k["threads"], k["blocks_per_sm"]) for k in listed], [(64, 4), (96, 4), (96, 4)])

    def test_the_calculator(self) -> None:
        asked: list[Word] = [
            "--device",
            ROOT / "tests/data/version-1.device",
            "--threads",
            "0256",
            "--registers",
            "32",
        ]
        self.assertIn("16 B less: 2 blocks per SM, not 1", inspect(*asked, "--shared", "115728"))
        self.assertEqual(json.loads(inspect(*asked, "--json"))["blocks_per_sm"], 8)
        self.assertIn("cannot launch", inspect(*asked, "--shared", "232449", status=1))

    def test_gates(self) -> None:
        self.assertEqual(
            inspect(self.good, "--quiet", "--max-local-bytes", "200", "--max-registers", "255"), ""
        )
        self.assertIn(
            "unbounded on sm_90: 200 local bytes", inspect(self.good, "--max-local-bytes", "199", status=1)
        )
        for half in ("50", "50%", "0.5"):
            gate = ("--device", "h100-sxm", "--filter", "tiled", "--min-occupancy", half)
            inspect(self.good, *gate)
            self.assertIn(
                "occupancy, under the limit of 50.0%",
                inspect(self.worse, "--shared", "9000", *gate, status=1),
            )

    def test_baselines(self) -> None:
        saved = inspect(self.good, "--json").encode()
        for content in (saved, b"\xef\xbb\xbf" + saved.replace(b"\n", b"\r\n")):
            inspect(self.good, "--baseline", self.file_of(content))
        failures = inspect(self.worse, "--baseline", self.file_of(saved), status=1)
        self.assertIn("400 local bytes, up from the baseline's 200", failures)
        self.assertIn("17 blocks per SM at 64 threads, down from the baseline's 32", failures)
        inspect(self.good, "--baseline", self.file_of(inspect(self.worse, "--json").encode()))
        inspect(self.worse, "--baseline", ROOT / "tests/data/version-1.baseline.json", status=1)
        for content, words in [
            (saved.replace(b'"version": 1', b'"version": 2'), "newer"),
            (saved[:300], "line 7 is not valid JSON"),
            (saved.replace(b'"name"', b'"title"'), '"name" is missing'),
            (b"[" * 100000, "nested too deeply"),
            (b"{}", "not a listing"),
            (saved.replace(b"sm_90", b"sm_80"), "none of these kernels"),
        ]:
            self.assertIn(words, inspect(self.good, "--baseline", self.file_of(content), status=2))

    def test_bad_usage(self) -> None:
        self.assertIn("--min-occupancy", inspect("--help"))
        cases: list[tuple[list[Word], str]] = [
            ([], "name a file"),
            (["--nonsense"], "--nonsense"),
            (["--max-registers", "9"], "--max-registers needs a file"),
            ([self.good, "--registers", "9"], "for the calculator"),
            ([self.good, "--max-registers=9", "--max-registers=99"], "given twice"),
            ([self.good, "--max", "9"], "--max could be --max-local-bytes or --max-registers"),
            ([self.good, "--json=yes"], "--json takes no value"),
            ([self.good, "--device"], "--device needs a value: GPU"),
            ([self.good, "--device", "h900"], "h100-sxm"),
            ([self.good, "--device", "t4"], "code=sm_75"),
            ([self.good, "--filter", "absent"], "no kernel's name"),
            ([self.good, "--threads", "2048"], "1 to 1024"),
            ([self.good, "--shared", "48K"], "whole number"),
            ([self.good, "--min-occupancy", "50"], "--device"),
            ([self.good, "--min-occupancy", "50", "--device", "h200"], "--threads"),
        ]
        for arguments, words in cases:
            self.assertIn(words, inspect(*arguments, status=2))

    def test_bad_files(self) -> None:
        cubin, fatbin = self.good.read_bytes(), self.everywhere.read_bytes()
        bomb = bytearray(fatbin)
        struct.pack_into("<I", bomb, 32, 100)
        struct.pack_into("<QQQ", bomb, 56, 0x8000, 0, 1 << 40)
        for content, words in [
            (b"", "empty"),
            (b"plain text", "no cubin"),
            (cubin[: len(cubin) // 2], "truncated"),
            (fatbin[:-1], "truncated"),
            (cubin[:8] + b"\x09" + cubin[9:], "version 9"),
            (fatbin[:4] + b"\x02" + fatbin[5:], "unknown version 2"),
            (b"!<arch>\nshort", "truncated"),
            (bytes(bomb), "over the limit"),
        ]:
            self.assertIn(words, inspect(self.file_of(content), status=2))
        self.assertIn("No such file", inspect(self.folder / "absent", status=2))
        self.assertIn("folder", inspect(self.folder, status=2))
        self.assertIn("no CUDA kernels", inspect(program("INSPECT"), status=2))
        self.assertIn("PTX", inspect(self.build("ptx.fatbin", "-fatbin", "-arch=compute_90"), status=2))

    def test_cuobjdump_agrees(self) -> None:
        if not program("CUOBJDUMP"):
            self.skipTest("cuobjdump is not installed")
        compare = ROOT / "benchmarks/versus_cuobjdump.py"
        self.assertIn(
            "18 kernels agree",
            run("python3", compare, program("INSPECT"), program("CUOBJDUMP"), self.everywhere).stdout,
        )
