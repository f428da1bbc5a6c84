"""signals.py kill|stop MOST: signals sshd's processes and ours ahead of their calls, in turn."""
import sys

from trials import ACCOUNTS, OURS, Login, portraits, sample, survey, try_all, while_stopped

ACT, MOST = sys.argv[1], int(sys.argv[2])


def trial(account, portrait, call):
    login = Login(account, call, ACT)
    pid = int(login.report()[-1])
    note = while_stopped(pid) if pid and ACT == "stop" else ""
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
outcomes = try_all(sample(calls, MOST), trial, portraits(ACCOUNTS if ACT == "kill" else ["bot"]))
sys.exit("BAD" in outcomes or not outcomes["ended" if ACT == "kill" else "ran in the jail"])
