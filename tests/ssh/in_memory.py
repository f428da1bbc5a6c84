"""in_memory.py TEXT PID...: prints each of the processes that has the text in its writable memory."""

import contextlib
import sys


def has(pid, text):
    with open(f"/proc/{pid}/maps") as maps, open(f"/proc/{pid}/mem", "rb", 0) as memory:
        for span, rights, *_ in map(str.split, maps):
            start, end = (int(each, 16) for each in span.split("-"))
            for at in range(start, end if rights.startswith("rw") else start, 1 << 24):
                with contextlib.suppress(OSError):
                    memory.seek(at)
                    if text in memory.read(min(end - at, (1 << 24) + len(text))):
                        return True
    return False


for pid in sys.argv[2:]:
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        if has(pid, sys.argv[1].encode()):
            print(pid)
