"""Counts the instructions in the kernels' inner loops, in a built extension for any processor.

Usage: python tools/inner_loops.py LIBRARY INSTRUCTION_SET. It needs GNU objdump for that processor.
"""

import re
import subprocess
import sys
from collections.abc import Iterator

KERNELS = {
    "multiply_tiles": "sparse product",
    "dense_product": "dense product",
    "softmax_block": "exponential",
}
BRANCH = re.compile(r"^(?:j\w+|b|b\.\w+|[ct]bn?z)\s.*?([0-9a-f]+) <")
MULTIPLY_ADD = re.compile(r"fml[as]\s+v|vfn?m(add|sub)\d+ps")
STACK = re.compile(r"\[(sp|x29)\b|\(%rsp")


def instructions(library: str, function: str) -> dict[int, str]:
    """By address."""
    objdump = "aarch64-linux-gnu-objdump" if function.endswith("neon") else "objdump"
    command = [objdump, "--no-show-raw-insn", f"--disassemble={function}", library]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    lines = re.findall(r"^ *([0-9a-f]+):\s+(.*)", listing, re.MULTILINE)
    return {int(address, 16): text for address, text in lines}


def loops(code: dict[int, str]) -> Iterator[list[str]]:
    """Those whose every instruction runs on every turn but the last."""
    jumps = {at: int(found[1], 16) for at, text in code.items() if (found := BRANCH.match(text))}
    for end, start in jumps.items():
        has_inner_jump = any(start <= at < end and start <= to <= end for at, to in jumps.items())
        if start < end and not has_inner_jump:
            yield [line for address, line in code.items() if start <= address <= end]


def count(pattern: re.Pattern[str], body: list[str]) -> int:
    return sum(bool(pattern.search(line)) for line in body)


def main(library: str, instruction_set: str) -> None:
    print("| loop | instructions | vector multiply-adds | uses of the stack |")
    print("| --- | --- | --- | --- |")
    for kernel, name in KERNELS.items():
        code = instructions(library, f"{kernel}_{instruction_set}")
        if not code:
            sys.exit(f"{library} has no {kernel}_{instruction_set}.")
        widest = max(loops(code), key=lambda body: count(MULTIPLY_ADD, body))
        print(
            f"| {name} | {len(widest)} | {count(MULTIPLY_ADD, widest)} | {count(STACK, widest)} |"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
