"""Copies the examples' marked code, and their output, into the docs.

usage: snippets.py [--check] [BUILD_FOLDER]     with --check it only compares

In an example, a snippet runs from a line "// [name]" to the next "// [end]". In a page, a code
block follows a line "<!-- examples/file.cu: name -->". Every C++ block must have such a line.
A text block after "<!-- output of smooth, up to: WORDS -->" holds what that example prints with no
GPU, before those words.
"""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"(?:^<!-- (\S+): (\w+) -->\n)?^```cpp\n.*?^```$", re.MULTILINE | re.DOTALL)
OUTPUT = re.compile(r"^(<!-- output of (\w+), up to: (.+?) -->)\n```text\n.*?^```$", re.MULTILINE | re.DOTALL)


def output(block: re.Match[str]) -> str:
    build = Path(next((word for word in sys.argv[1:] if word != "--check"), ROOT / "build"))
    example = build / "examples" / block[2]
    if not example.exists():
        sys.exit(f"{example} is not built: run tools/test")
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "-1"}
    printed = subprocess.run([example], env=environment, capture_output=True, text=True, check=True).stdout
    return f"{block[1]}\n```text\n{printed[: printed.index(block[3])].rstrip()}\n```"


def snippet(file: str, name: str) -> str:
    found = re.search(
        rf"// \[{name}\]\n(.*?)^ *// \[end\]", (ROOT / file).read_text(), re.MULTILINE | re.DOTALL
    )
    if found is None:
        sys.exit(f"{file} has no snippet called {name}")
    return textwrap.dedent(found[1])


def refreshed(block: re.Match[str]) -> str:
    if block[1] is None:
        sys.exit(f"this code is not cut from an example:\n{block[0]}")
    return f"<!-- {block[1]}: {block[2]} -->\n```cpp\n{snippet(block[1], block[2])}```"


def main() -> None:
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        text = page.read_text()
        fresh = OUTPUT.sub(output, BLOCK.sub(refreshed, text))
        if fresh == text:
            continue
        if "--check" in sys.argv:
            sys.exit(f"{page.name} differs from the examples: run tools/snippets.py")
        page.write_text(fresh)


if __name__ == "__main__":
    main()
