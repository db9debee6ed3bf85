"""Copies marked code from the examples into the docs. With --check it only compares.

In an example, a snippet runs from a line "// [name]" to the next "// [end]". In a page, a code
block follows a line "<!-- examples/file.cu: name -->". Every C++ block must have such a line.
"""

import re
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"(?:^<!-- (\S+): (\w+) -->\n)?^```cpp\n.*?^```$", re.MULTILINE | re.DOTALL)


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
        fresh = BLOCK.sub(refreshed, text)
        if fresh == text:
            continue
        if "--check" in sys.argv:
            sys.exit(f"{page.name} differs from the examples: run tools/snippets.py")
        page.write_text(fresh)


if __name__ == "__main__":
    main()
