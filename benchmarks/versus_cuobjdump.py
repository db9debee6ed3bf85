"""Checks blockfit-inspect against cuobjdump -res-usage on every kernel, and times both.

usage: versus_cuobjdump.py BLOCKFIT_INSPECT CUOBJDUMP FILE...
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Figures(NamedTuple):
    symbol: str
    code: str
    registers: int
    shared_with_reserved: int
    stack: int


class Run(NamedTuple):
    output: str
    seconds: float
    megabytes: float


def measure(*command: str) -> Run:
    with tempfile.TemporaryFile("w+") as output:
        began = time.perf_counter()
        child = subprocess.Popen(command, stdout=output)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = status
        seconds = time.perf_counter() - began
        if status != 0:
            sys.exit(f"{command[0]} failed")
        output.seek(0)
        return Run(output.read(), seconds, usage.ru_maxrss / 1024)


def ours(listing: str) -> set[Figures]:
    return {
        Figures(
            k["symbol"],
            k["code"],
            k["registers"],
            k["static_shared_bytes"] + k["reserved_shared_bytes"],
            k["local_bytes"],
        )
        for k in json.loads(listing)["kernels"]
    }


def theirs(listing: str) -> set[Figures]:
    """Only kernels have parameters in CONSTANT[0]; cuobjdump lists device functions too."""
    found = set()
    for part in listing.split("arch = ")[1:]:
        code = part.split()[0]
        pattern = r"Function (\S+):\s+REG:(\d+) STACK:(\d+) SHARED:(\d+) .*CONSTANT\[0\]"
        for symbol, registers, stack, shared in re.findall(pattern, part):
            found.add(Figures(symbol, code, int(registers), int(shared), int(stack)))
    return found


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    inspect, cuobjdump, *files = sys.argv[1:]
    for file in files:
        mine = measure(inspect, "--json", file)
        other = measure(cuobjdump, "-res-usage", file)
        kernels = ours(mine.output)
        differing = kernels ^ theirs(other.output)
        if differing:
            sys.exit(f"{file}: {len(differing)} entries differ, such as {sorted(differing)[:4]}")
        print(
            f"{os.path.basename(file)}: {len(kernels)} kernels agree; "
            f"{mine.seconds:.2f} s and {mine.megabytes:.0f} MB, "
            f"against cuobjdump's {other.seconds:.2f} s and {other.megabytes:.0f} MB"
        )


if __name__ == "__main__":
    main()
