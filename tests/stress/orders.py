"""orders.py kill|stop|fail MOST: tampers with the root processes that carry out an owner's commands."""
import re
import shutil
import subprocess
import sys
from pathlib import Path

from trials import NO_CALL, PATIENCE, Tampered, open_to, sample, try_all, while_stopped

ACT, MOST = sys.argv[1], int(sys.argv[2])
HER = [shutil.which("setpriv"), "--reuid=alice", "--regid=alice", "--init-groups", "--reset-env", "agentjail"]
ADD = "add mine --key /home/alice/agent.pub"
ORDERS = ADD, "grant mine read:/srv/granted --always", "key add mine /home/alice/other.pub", "remove mine --purge"
TRACES = ["/etc/passwd", "/etc/group", "/etc/subuid", "/etc/subgid"]


def run(*words):
    return subprocess.run(words, text=True, stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE)


def prepare(order):
    """She may add only so many agents in an hour."""
    shutil.rmtree("/run/agentjail/paces", ignore_errors=True)
    if order != ADD:
        added = run(*HER, *ADD.split())
        assert added.returncode == 0, added.stderr
        assert run("agentjail", "run", "--as", "mine", "--", "sh", "-c", "echo work >file").returncode == 0


def start(order, call, act):
    prepare(order)
    tampered = Tampered(call, act)
    # tamper may leave early, so the pipe tells when the command has ended.
    return tampered, subprocess.Popen([*tampered.words, *HER, *order.split()], text=True, stdin=subprocess.DEVNULL,
                                      stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def examine_and_clear(order):
    """The agent is in a jail on her terms, or is refused. An admin can clear away all that there is of it."""
    said = run("ssh", "-S", "none", "mine@host", "uname -n; echo $TEAM; cat file; true").stdout
    other = run("agentjail", "run", "--as", "peer", "--", "true")
    removed = run("agentjail", "remove", "--purge", "mine")
    assert said in ("", "agentjail\nblue\n" if order == ADD else "agentjail\nblue\nwork\n"), said
    assert said or order == ADD or order.startswith("remove"), "the agent is shut out"
    assert other.returncode == 0, other.stderr
    # A write that is cut short leaves its draft, which nothing reads.
    for top in "/var/lib/agentjail", "/etc/agentjail.conf.d":
        for draft in Path(top).rglob("*mine*~??????"):
            draft.unlink()
    left = [path for path in TRACES if re.search("^mine:", Path(path).read_text(), re.M)]
    left += [*Path("/var/lib/agentjail").glob("*/mine*"), *Path("/etc/agentjail.conf.d").glob("*mine*")]
    assert not left, f"{left} {removed.stderr}"
    return bool(said)


def survey(order):
    tampered, command = start(order, NO_CALL, "list")
    said = command.communicate(timeout=PATIENCE)[0]
    calls = tampered.calls()
    assert examine_and_clear(order) != order.startswith("remove"), said
    root = next(at for at, call in enumerate(calls) if call.process == "agentjail-owner")
    return open_to(ACT, [call for call in calls[root:] if call.process.startswith("agentjail")])


def trial(order, call):
    tampered, command = start(order, call, ACT)
    pid = int(tampered.report()[-1])
    note = while_stopped(pid) if pid and ACT == "stop" else ""
    # sudo stops along with its command, as for a shell's jobs.
    run("pkill", "-CONT", "-x", "sudo")
    command.communicate(timeout=PATIENCE)
    logs_in = examine_and_clear(order)
    if ACT == "stop" and logs_in == order.startswith("remove"):
        return "BAD: it did not go on"
    return ("left a jailed agent" if logs_in else "left none") + note if pid else "not made again"


sys.exit(any(["BAD" in try_all(sample(survey(order), MOST), trial, [(order,)]) for order in ORDERS]))
