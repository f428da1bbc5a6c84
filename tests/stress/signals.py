"""signals.py kill|stop MOST: signals sshd's processes and ours ahead of their calls, in turn."""
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

from trials import ACCOUNTS, OURS, Login, sample, survey, try_all

ACT, MOST = sys.argv[1], int(sys.argv[2])


def others_go_on():
    """A person logs in. Another agent does too, or is told whose lock is in its way."""
    subprocess.run(["ssh", "-n", "-S", "none", "alice@host", "true"], check=True)
    other = subprocess.run(["ssh", "-n", "-S", "none", "peer@host", "true"], text=True, stderr=subprocess.PIPE, timeout=90)
    assert other.returncode == 0 or "another process has held /run/agentjail/lock" in other.stderr, other.stderr
    return other.returncode == 0


def trial(account, portrait, call):
    login = Login(account, call, ACT)
    pid, note = int(login.report()[-1]), ""
    if pid and ACT == "stop":
        try:
            note = "" if others_go_on() else ", and kept other agents out meanwhile"
        finally:
            time.sleep(0.01)
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)
    login.finish()
    if not pid:
        return "not made again"
    if login.portrait == portrait:
        return "ran in the jail" + note
    # sshd's own sandbox kills a process whose sleep is restarted.
    if (ACT == "kill" or call.process.startswith("sshd")) and login.status and portrait.startswith(login.portrait):
        return "ended"
    return f"BAD: {login.told!r} {login.portrait[-200:]!r}"


calls = [call for call in survey("bot")[0] if OURS.match(call.process) or call.process.startswith("sshd")]
outcomes = try_all(sample(calls, MOST), trial, ACCOUNTS if ACT == "kill" else ["bot"])
sys.exit("BAD" in outcomes or not outcomes["ended" if ACT == "kill" else "ran in the jail"])
