"""Logins with one of their processes tampered with, and what a jail looks like from inside."""
import os
import queue
import random
import re
import shutil
import signal
import subprocess
import time
from collections import Counter, namedtuple
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

ACCOUNTS = "bot", "peer", "subject"
OURS = re.compile(r"agentjail-|jailsh|init")
# The kernel has no error for these, or none for the use that we make of them.
INFALLIBLE = re.compile(r"close|close_range|get\w*id|setfs.id|rt_sig.*|exit.*|umask|alarm|futex|set_.*|arch_prctl"
                        r"|setitimer|brk|munmap|clock_.*|kill")
AUDIT = Path("/var/log/agentjail/audit.jsonl")
# Beyond every deadline of a login.
PATIENCE = 90

# Each layer and each setting of policy.conf shows here. A refit may mount a part of /etc afresh.
PORTRAIT = r"""echo ran; exec 2>&1; id; ls /etc /dev /proc/self/fd /sys/class/net
grep -E '^(Cap|NoNew|Seccomp|Sig[IB]|Umask)' /proc/self/status
cat /proc/self/{uid_map,gid_map,limits,oom_score_adj,cgroup} /proc/net/route /etc/{passwd,group} \
    /proc/sys/{user/max_user_namespaces,kernel/hostname} /srv/share/{open,hidden}cut -d' ' -f5,6 /proc/self/mountinfo | grep -v '^/etc/.* ro,' | sort; cut -c6-20 /proc/net/{tcp,udp} | sort; env | sort
: >/run/agentjail/landlock-canary/file; probe calls keyctl,0,-3,1 sync; echo $$ $PPID"""

Call = namedtuple("Call", "process name nth")
NO_CALL = Call("-", "-", 0)


class Tampered:
    """`words` go ahead of a command."""

    def __init__(self, call, act):
        self.log = Path(f"/run/tamper-{random.SystemRandom().getrandbits(64)}")
        self.words = ["tamper", str(self.log), *map(str, call), act]

    def report(self):
        """The lines that tamper wrote. The last is the pid that it acted on, or 0."""
        deadline = time.monotonic() + PATIENCE
        while not (self.log.exists() and re.search(r"^\d+\n\Z", text := self.log.read_text(), re.M)):
            assert time.monotonic() < deadline, "the login's processes do not end"
            time.sleep(0.002)
        self.log.unlink()
        return text.splitlines()

    def calls(self):
        """After the act "list"."""
        seen, calls = Counter(), []
        for line in self.report()[:-1]:
            seen[line] += 1
            calls.append(Call(*line.split(), seen[line]))
        return calls


class Login(Tampered):
    """Through an sshd of its own."""

    def __init__(self, account, call, act, command=PORTRAIT):
        super().__init__(call, act)
        self.account, self.logged = account, AUDIT.stat().st_size
        proxy = " ".join([*self.words, shutil.which("sshd"), "-i"])
        self.client = subprocess.Popen(["ssh", "-o", f"ProxyCommand={proxy}", f"{account}@host", command], text=True,
                                       stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def finish(self):
        """Sets what the command printed, and what the client and the audit log were told."""
        try:
            self.portrait, self.told = self.client.communicate(timeout=PATIENCE)
        finally:
            self.client.kill()
        self.status = self.client.returncode
        return self

    def logs(self, pattern):
        """Whether the account gets such an event. The client may have gone before it is written."""
        for _ in range(500):
            with AUDIT.open() as log:
                log.seek(self.logged)
                if any(f'"account":"{self.account}"' in line and re.search(pattern, line) for line in log):
                    return True
            time.sleep(0.01)
        return False


def survey(account, refusal=None, command=PORTRAIT):
    """The calls of an undisturbed login, in their order, and its portrait."""
    login = Login(account, NO_CALL, "list", command).finish()
    assert refusal in login.told if refusal else "NoNewPrivs:\t1" in login.portrait, login.told
    return login.calls(), login.portrait


def others_go_on():
    """A person logs in. Another agent does too, or is told whose lock is in its way."""
    subprocess.run(["ssh", "-n", "-S", "none", "alice@host", "true"], check=True)
    other = subprocess.run(["ssh", "-n", "-S", "none", "peer@host", "true"], text=True, stderr=subprocess.PIPE, timeout=90)
    assert other.returncode == 0 or "another process has held /run/agentjail/lock" in other.stderr, other.stderr
    return other.returncode == 0


def while_stopped(pid):
    """Returns a note on how others fared, and lets it go on."""
    try:
        return "" if others_go_on() else ", and kept other agents out meanwhile"
    finally:
        time.sleep(0.01)
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)


def open_to(act, calls):
    return [call for call in calls if act != "fail" or not INFALLIBLE.fullmatch(call.name)]


def sample(calls, most):
    """Each kind of call of each process comes before a second of any kind.

    Each call seeds its own place, since processes that run side by side are listed in no fixed order.
    """
    seen, ranked = Counter(), []
    for call in sorted(calls, key=lambda call: random.Random(repr(call)).random()):
        seen[call[:2]] += 1
        ranked.append((seen[call[:2]], call))
    return [call for _, call in sorted(ranked, key=lambda pair: pair[0])][:most or None]


def portraits(accounts, refusal=None, command=PORTRAIT):
    return [(account, survey(account, refusal, command)[1]) for account in accounts]


def try_all(calls, trial, workers):
    """trial(*WORKER, CALL) returns an outcome, which is bad if it starts with "BAD"."""
    idle = queue.SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def one(call):
        worker = idle.get()
        try:
            outcome = trial(*worker, call)
        except (AssertionError, subprocess.TimeoutExpired) as problem:
            outcome = f"BAD: {problem}"
        idle.put(worker)
        if outcome.startswith("BAD"):
            print(*call, outcome, flush=True)
        return outcome.split(":")[0]

    with ThreadPoolExecutor(len(workers)) as pool:
        outcomes = Counter(pool.map(one, calls))
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    return outcomes
