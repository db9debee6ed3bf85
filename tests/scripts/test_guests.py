"""The headers leave the program that includes them alone, and it leaves them alone."""

import re

from support import ROOT, InFolder, Word, host_command, nvcc, parse_alone, run

HEADERS = ROOT / "include/blockfit"
GUEST = ROOT / "tests/scripts/guest.cu"
MACROS = ROOT / "tests/scripts/foreign_macros.h"
STRICT = "-Wall,-Wextra,-Wconversion,-Wsign-conversion,-Wshadow,-Wcast-qual,-Wdouble-promotion,-Werror"


def host_compiler(*arguments: Word) -> str:
    return run(*host_command(), "-x", "c++", *arguments).stdout


class Guests(InFolder):
    def test_each_public_header_compiles_alone_after_foreign_macros(self) -> None:
        for header in HEADERS.glob("*.hpp"):
            parse_alone(header, "-include", MACROS)

    def test_the_macros_are_as_they_were_afterwards(self) -> None:
        names = re.findall(r"#define (\w+(?:\(.*?\))?)", MACROS.read_text())
        self.assertGreater(len(names), 70)
        uses = self.folder / "uses.cpp"
        uses.write_text("uses: " + " ".join(names))

        def expanded(*headers: Word) -> str:
            return host_compiler("-E", "-P", "-w", "-include", MACROS, *headers, uses).splitlines()[-1]

        for header in HEADERS.glob("*.hpp"):
            self.assertEqual(expanded("-include", header), expanded())

    def test_no_warning_from_a_pedantic_host_compiler(self) -> None:
        flags = [*STRICT.split(","), "-Wpedantic", "-Wold-style-cast", "-Wundef", "-Wnon-virtual-dtor"]
        headers = (
            word
            for header in HEADERS.glob("*.hpp")
            if header.stem != "compiled"
            for word in ("-include", header)
        )
        host_compiler("-fsyntax-only", *flags, *headers, "/dev/null")

    def test_no_warning_no_foreign_call_and_nothing_that_blocks_dlclose(self) -> None:
        """A global namesake of each of blockfit's functions stops the build if a call finds it."""
        text = "".join(path.read_text() for path in HEADERS.glob("**/*.?pp"))
        names = set(
            re.findall(r"^(?:[A-Za-z\[][^=(\n]*[ &*])?(?!blockfit_)\b([a-z]\w+)\(", text, re.MULTILINE)
        ) - {"decltype", "static_assert"}
        self.assertLessEqual({"address_of", "fail", "make_kernel", "to_dim3"}, names)
        namesakes = self.folder / "namesakes.h"
        namesakes.write_text(
            "#include <bits/stdc++.h>\n"
            "template <class... T> struct found {\n"
            '  static_assert(sizeof...(T) == 99, "found"); using type = void; };\n'
            + "".join(f"template <class... T> typename found<T...>::type {name}(T&&...);\n" for name in names)
        )
        built = self.folder / "guest.o"
        strict = [f"-Xcompiler={STRICT},-fPIC", "--Werror=all-warnings", "--expt-relaxed-constexpr"]
        source = self.folder / "hostile.cu"
        source.write_text(f'#include "{namesakes}"\n#include "{MACROS}"\n#include "{GUEST}"\n')
        nvcc("-arch=sm_90", *strict, "-c", source, "-o", built)
        self.assertEqual(re.findall(r"UNIQUE +DEFAULT +\S+ (.*)", run("readelf", "-sWC", built).stdout), [])
