#!/usr/bin/python3
"""report.py BUILD: prints line coverage by folder, and lists the missed lines in BUILD/missed."""
import collections
import json
import os
import pathlib
import subprocess
import sys

# What parses, decides or acts as root while an agent logs in or works.
ROOT_CODE = ("pam_agentjail", "libexec/root/", "lib/")


def write_gcda(build):
    """Each program turns its own counts into .gcda files; see counts.c."""
    for path in build.glob("obj/**/*.gcda"):
        path.unlink()
    for counts in build.glob("counts/*"):
        program = build / counts.name
        environment = {"COVERAGE_DUMP": str(counts)}
        if program.suffix == ".so":
            environment["LD_PRELOAD"], program = str(program), "/bin/false"
        subprocess.run([program], env=environment, check=True)


def read_lines(build):
    """Whether each line ran, by file, in the programs or in the unit tests."""
    notes = [*build.glob("obj/**/*.gcno"), *build.glob("sanitized/**/*.gcno")]
    files = collections.defaultdict(lambda: collections.defaultdict(bool))
    for note in notes:
        told = subprocess.run(["gcov", "--json-format", "--stdout", note], capture_output=True,
                              check=True)
        for file in json.loads(told.stdout)["files"]:
            name = os.path.normpath(file["file"])
            if not name.startswith(("/", "tests/")):
                for line in file["lines"]:
                    files[name][line["line_number"]] |= line["count"] > 0
    return files


def print_row(title, files):
    lines = [ran for file in files for ran in file.values()]
    print(f"{title:24}{len(lines):8}{sum(lines):8}{sum(lines) / len(lines):8.1%}")


def print_part(title, folders):
    for folder, files in sorted(folders.items()):
        print_row(folder, files)
    print_row(title, [file for files in folders.values() for file in files])
    print()


def list_missed(files, listing):
    with listing.open("w") as out:
        for name, lines in sorted(files.items()):
            for number, text in enumerate(pathlib.Path(name).read_text().splitlines(), 1):
                if not lines.get(number, True):
                    print(f"{name}:{number}: {text.strip()}", file=out)


def main():
    build = pathlib.Path(sys.argv[1]).resolve()
    write_gcda(build)
    files = read_lines(build)
    root, rest = collections.defaultdict(list), collections.defaultdict(list)
    for name, lines in files.items():
        folder = os.path.dirname(name)
        (root if folder.startswith(ROOT_CODE) else rest)[folder].append(lines)

    print(f"\n{'':24}{'lines':>8}{'ran':>8}")
    print_part("The root code", root)
    print_part("The rest", rest)
    print_row("All", files.values())
    list_missed(files, build / "missed")
    print(f"\nThe lines that never ran are in {build}/missed")


main()
