"""lending.py HERS ITS: makes seeded changes in both trees, and compares what `apply` and `sync` make of them."""

import os
import random
import shutil
import subprocess
import sys

NAMES = [b"a", b"a b", b"-n", b"new\nline", b"\xff\xfe", "é".encode(), b"*", b":x", b'"q"', b"back\\slash", b"[a]", b" "]
LINES = [b"line %d\n" % number for number in range(40)]
chance = random.Random(20)


def read(top):
    tree = {}
    for here, dirs, files in os.walk(top):
        if here == top:
            dirs.remove(b".git")
        for path in (os.path.join(here, name) for name in files + dirs):
            if os.path.islink(path):
                tree[os.path.relpath(path, top)] = "link", os.readlink(path)
            elif os.path.isfile(path):
                with open(path, "rb") as file:
                    tree[os.path.relpath(path, top)] = "program" if os.stat(path).st_mode & 0o100 else "file", file.read()
    return tree


def write(top, tree):
    for name in set(os.listdir(top)) - {b".git"}:
        path = os.path.join(top, name)
        shutil.rmtree(path) if os.path.isdir(path) and not os.path.islink(path) else os.unlink(path)
    for name, (kind, content) in tree.items():
        path = os.path.join(top, name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if kind == "link":
            os.symlink(content, path)
            continue
        with open(path, "wb") as file:
            file.write(content)
        os.chmod(path, 0o755 if kind == "program" else 0o644)
    subprocess.run([b"chown", b"-Rh", b"--reference=" + top, top], check=True)


def change(tree, area):
    """Within one directory. No content comes twice but the empty one, so that git sees no rename."""
    for _ in range(chance.randint(1, 8)):
        path = b"/".join([area] + chance.choices(NAMES, k=chance.randint(1, 3)))
        if chance.random() < 0.5:
            path = chance.choice([path] + sorted(name for name in tree if name.startswith(area + b"/")))
        was = tree.get(path)
        for name in list(tree):
            if name == path or name.startswith(path + b"/") or path.startswith(name + b"/"):
                del tree[name]
        noise = chance.randbytes(12).hex().encode()
        choices = [None, ("file", b""), ("file", noise), ("program", noise + b"\n"), ("file", b"\0" + noise),
                   ("file", noise + b"\r\n"), ("link", b"../" + noise), ("link", b"/etc")]
        if was and was[0] != "link":
            choices.append(("file" if was[0] == "program" else "program", was[1]))
        if entry := chance.choice(choices):
            tree[path] = entry


def edit(tree, line):
    lines = tree[b"both"][1].splitlines(keepends=True)
    lines[line] = chance.randbytes(4).hex().encode() + b"\n"
    tree[b"both"] = "file", b"".join(lines)
    return lines[line]


def project(*words, statuses=(0,)):
    done = subprocess.run(["setpriv", "--reuid=alice", "--regid=alice", "--init-groups", "--reset-env", "agentjail", "project",
                           words[0], "mine", *words[1:]], cwd=sys.argv[1], capture_output=True, check=False)
    assert done.returncode in statuses, (words, done.stdout, done.stderr)
    return done.returncode


def compare(top, wanted):
    found = read(top)
    assert found == wanted, {name: (found.get(name), wanted.get(name)) for name in {*found, *wanted} if found.get(name) != wanted.get(name)}


def collide(hers, its, base):
    """Both change one directory. Returns whether they had a conflict."""
    mine, theirs = dict(base), dict(base)
    change(mine, b"one")
    change(theirs, b"one")
    write(hers, mine)
    write(its, theirs)
    project("diff")
    status = project("apply", statuses=(0, 1))
    merged = read(hers)
    for side in (mine, theirs):
        for name, (_, content) in side.items() - base.items():
            is_new = content and content != base.get(name, (None, None))[1]
            assert not is_new or any(content in found for _, found in merged.values()), (name, content, merged)
    if merged != mine:
        project("undo")
    compare(hers, mine)
    for top in (hers, its):
        write(top, base)
    project("sync")
    return status == 1


def main():
    hers, its = map(os.fsencode, sys.argv[1:])
    base = read(hers) | {b"both": ("file", b"".join(LINES))}
    write(hers, base)
    project("sync")
    for number in range(25):
        areas = chance.sample([b"one", b"two"], 2)
        mine, theirs = dict(base), dict(base)
        change(mine, areas[0])
        change(theirs, areas[1])
        edit(mine, chance.randrange(15))
        line = chance.randrange(25, 40)
        lines = mine[b"both"][1].splitlines(keepends=True)
        lines[line] = edit(theirs, line)
        base = ({name: entry for name, entry in mine.items() if not name.startswith(areas[1] + b"/")} |
                {name: entry for name, entry in theirs.items() if name.startswith(areas[1] + b"/")} | {b"both": ("file", b"".join(lines))})
        write(hers, mine)
        write(its, theirs)
        project("diff")
        project("apply")
        compare(hers, base)
        if number % 3 == 0:
            project("undo")
            compare(hers, mine)
            project("undo")
        project("sync")
        compare(hers, base)
        compare(its, base)
    assert sum(collide(hers, its, base) for _ in range(15)) >= 5


main()
