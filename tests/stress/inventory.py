"""Prints all that a login could leave behind, once a sweep has had its turn."""
import os
import re
import subprocess
import time
from pathlib import Path


def processes():
    """All but those of the test itself, which has root's ids and runs none of our programs."""
    found = subprocess.run(["ps", "-eo", "uid=,stat=,args="], text=True, stdout=subprocess.PIPE, check=True).stdout
    return [line for line in found.splitlines() for uid, state, words in [line.split(None, 2)]
            if state[0] != "Z" and (uid != "0" or re.match(r"agentjail-|jailsh|sshd(-\w+)?: (?!.*listener)", words))]


def namespaces():
    found = set()
    for link in Path("/proc").glob("[0-9]*/ns/*"):
        try:
            found.add(os.readlink(link))
        except OSError:
            pass
    return found


def files(*tops):
    """Without what is made once for the host or an account, and stays by design."""
    lasting = re.compile(r"/run/agentjail/(lock|freezes|places|stage|jails|(budgets|paces|alerts|holds|stopped)(/[^/]*)?)")
    return [path for top in tops for path in map(str, Path(top).rglob("*"))
            if not lasting.fullmatch(path) and not path.startswith("/tmp/bats")]


def take():
    sshd = Path("/run/sshd.pid").read_text().strip()
    return [*processes(), *namespaces(), *Path("/proc/self/mountinfo").read_text().splitlines(),
            *map(str, Path("/sys/fs/cgroup").glob("agentjail*/**")), *files("/run/agentjail", "/tmp", "/dev/shm"),
            f"sshd has {len(os.listdir(f'/proc/{sshd}/fd'))} descriptors"]


def settle():
    """Gives processes that are on their way out the time to go."""
    deadline = time.monotonic() + 30
    while processes() and time.monotonic() < deadline:
        time.sleep(0.01)


if __name__ == "__main__":
    settle()
    subprocess.run(["ssh", "-n", "-S", "none", "bot@host", "true"], check=True)
    settle()
    print(*sorted(take()), sep="\n")
