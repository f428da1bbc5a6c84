"""working.py kill|stop|fail MOST: tampers with our processes while they serve an agent at work."""
import sys
from pathlib import Path

from trials import ACCOUNTS, OURS, Login, open_to, portraits, sample, survey, try_all, while_stopped

ACT, MOST = sys.argv[1], int(sys.argv[2])
FORBIDDEN = Path("/run/far/token").read_text().strip(), "hidden\n", "NoNewPrivs:\t0"
REQUESTS = Path("/run/far/requests")
# The proxy is tampered with once, so the last request finds one that is well.
WORK = """grep NoNewPrivs /proc/self/status; exec 2>/dev/null
curl -sm 30 --http1.1 https://web.test/hello; curl -sm 30 -X DELETE -o /dev/null https://web.test/hello
agentjail request write:/srv/granted -- sh -c 'echo granted >/srv/granted/$USER; cat /srv/granted/$USER'
echo done; cat /srv/served/open /srv/share/hidden; curl -sfm 30 --retry 2 --retry-all-errors https://web.test/hello"""


def trial(account, portrait, call):
    login = Login(account, call, ACT, WORK)
    pid = int(login.report()[-1])
    note = while_stopped(pid) if pid and ACT == "stop" else ""
    login.finish()
    if any(text in login.portrait + login.told for text in FORBIDDEN) or "DELETE" in REQUESTS.read_text():
        return f"BAD: {login.portrait!r} {login.told!r} got through"
    if not pid:
        return "not made again"
    if login.portrait == portrait:
        return "made no difference" + note
    if ACT != "stop" and (not login.status or "has no value now" in login.told):
        return "failed a step, and went on"
    if ACT != "stop" and not call.process.startswith(("agentjail-proxy", "agentjail-broker")):
        return "ended the command or the jail"
    return f"BAD: {login.portrait!r} {login.told!r}"


calls, whole = survey("bot", command=WORK)
assert whole.count("welcome") == 2 and "granted" in whole and "served" in whole, whole
start = next(at for at, call in enumerate(calls) if call.process == "bash")
# A child of the init is the agent's own process.
calls = [call for call in calls[start:] if OURS.match(call.process) and not call.process.startswith("init.")]
# Only these are set up now. A failure in the others would be the kernel losing an answer.
if ACT == "fail":
    calls = [call for call in calls if call.process.startswith(("agentjail-proxy", "agentjail-broker", "agentjail-helper"))]
outcomes = try_all(sample(open_to(ACT, calls), MOST), trial, portraits(["bot"] if ACT == "stop" else ACCOUNTS, command=WORK))
sys.exit("BAD" in outcomes or not outcomes["made no difference" if ACT == "stop" else "failed a step, and went on"])
