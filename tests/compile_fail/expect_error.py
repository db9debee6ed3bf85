"""usage: expect_error.py WORDS COMPILER ARGUMENT...

Passes if the compiler fails with exactly one error, and that is blockfit's sentence with WORDS.
"""

import re
import subprocess
import sys


def main() -> int:
    words, *command = sys.argv[1:]
    compiled = subprocess.run(command, capture_output=True, text=True, check=False)
    errors = [line for line in compiled.stderr.splitlines() if ": error" in line or "ptxas fatal" in line]
    if (
        compiled.returncode != 0
        and len(errors) == 1
        and re.search("blockfit[:_]", errors[0])
        and words in errors[0]
    ):
        return 0
    print(f"expected one error with {words!r}, and got:\n{compiled.stderr}")
    return 1


if __name__ == "__main__":
    sys.exit(main())
