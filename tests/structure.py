#!/usr/bin/env python3
"""structure.py BUILD check|root-lines: checks the shape of the source, from its objects.

check       No folder and no module is in a cycle, and lib/policy makes no system call.
root-lines  Prints the .c files that are linked into what stays root while a jail lives.
"""
import graphlib
import re
import subprocess
import sys
from pathlib import Path

TOPS = ("lib", "libexec", "cli", "jailsh", "pam_agentjail")
RESIDENT = ("agentjail-monitor", "pam_agentjail.so")
ROOT_LINES_MAX = 5000
# Whatever reads an agent's text, or the configuration.
PARSERS = re.compile(r"_parse\.c|/(ini|config|keys|value|value_types|mask|conceal|request|mount_table)\.c")
# The functions of other libraries that lib/policy may call.
PURE = re.compile(r"_?_?(str|stp|mem|json_|ini_parse_string|v?sn?printf|free|qsort|fnmatch|b64_|SHA256|ctype_|"
                  r"errno_location|stack_chk|GLOBAL_OFFSET|isoc\d+_strto|gcov)")


def symbols(path: Path) -> tuple[set[str], set[str]]:
    """What an object defines, and what it needs."""
    rows = [row.split() for row in subprocess.check_output(["nm", "-g", path], text=True).splitlines()]
    return {row[-1] for row in rows if len(row) == 3}, {row[-1] for row in rows if len(row) == 2}


def find_cycle(graph: dict[str, set[str]]) -> list[str]:
    try:
        graphlib.TopologicalSorter({node: edges - {node} for node, edges in graph.items()}).prepare()
    except graphlib.CycleError as error:
        return ["a cycle: " + " <- ".join(error.args[1])]
    return []


def check(build: Path) -> list[str]:
    files = [path for top in TOPS for path in Path(top).rglob("*.[ch]") if ".bpf." not in path.name]
    objects = {path: symbols(build / "obj" / path.with_suffix(".o")) for path in files if path.suffix == ".c"}
    uses = {path: {Path(name) for name in re.findall(r'#include "(.*/.*)"', path.read_text())} for path in files}
    problems = []
    for path, (_, needed) in objects.items():
        for other, (defined, _) in objects.items():
            if needed & defined and other.parts[0] in ("lib", path.parts[0]) and (
                    path.parts[0] != "libexec" or other.parts[0] == "lib" or other.parent == path.parent):
                uses[path].add(other)
        if path.parent == Path("lib/policy"):
            ours = {name for other in uses[path] if other in objects and other.parts[1] != "sys"
                    for name in objects[other][0]}
            problems += [f"{path} calls {name}" for name in sorted(needed - ours) if not PURE.match(name)]
    for name_of in (lambda path: str(path.with_suffix("")), lambda path: str(path.parent)):
        graph: dict[str, set[str]] = {}
        for path, others in uses.items():
            graph.setdefault(name_of(path), set()).update(map(name_of, others))
        problems += find_cycle(graph)
    return problems


def root_lines(build: Path) -> list[str]:
    linked = set()
    for program in RESIDENT:
        text = (build / f"{program}.map").read_text()
        linked |= {f"{name}.c" for name in re.findall(r"^LOAD .*?/obj/(\S+)\.o$", text, re.M)}
        linked |= {f"lib/{layer}/{name}.c" for layer, name in
                   re.findall(rf"^{re.escape(str(build))}/lib(\w+)\.a\((\w+)\.o\)", text, re.M)}
    counts = {name: Path(name).read_text().count("\n") for name in sorted(linked)}
    for name, count in counts.items():
        print(f"{count:5} {name}")
    total = sum(counts.values())
    print(f"{total:5} lines stay root, of at most {ROOT_LINES_MAX}")
    return [f"{name} is a parser" for name in counts if PARSERS.search(name)] + ["too many lines"] * (
        total > ROOT_LINES_MAX)


if __name__ == "__main__":
    sys.exit("\n".join({"check": check, "root-lines": root_lines}[sys.argv[2]](Path(sys.argv[1]))) or 0)
