"""faults.py WHICH [REFUSAL]: fails system calls that set a jail up: all (0), that many, or all of one name.

With a REFUSAL, which is what subject's logins now get, none of the failures may let it in.
"""
import difflib
import re
import sys

from trials import ACCOUNTS, OURS, Login, open_to, portraits, sample, survey, try_all

CAUSE = "Input/output error"
SERVING = "accept4", "epoll_ctl", "epoll_wait", "poll", "recvmsg", "sendmsg"
# Where a library keeps the errno to itself: a process and its call, and what the client is told.
INDIRECT = [
    # libseccomp probes the kernel with calls that are meant to fail, and reports one of those.
    (r"agentjail-(cover|warden|proxy|files\.1) seccomp", "(give up root|seccomp filter): (Invalid argument|Bad address)"),
    (r"agentjail-bpf pread64", "libbpf: elf: |error while loading shared libraries"),
    # The C library ends the program, or the thread, ahead of our first instruction.
    (r"agentjail-(build|monitor|warden|helper|bpf|cover|proxy|files) (mmap|mprotect|newfstatat|fstat|openat|read|pread64)",
     "error while loading shared libraries|cannot allocate TLS|ended without an answer"),
    (r"agentjail-cover\.1 rseq", "the coverer ended without an answer"),
    (r"init mprotect|init\.1 rseq", "the jail's init ended without an answer"),
    (r"agentjail-files[.\d]* (rseq|read|writev)", "connection abort|Transport endpoint|not ready after|server ended without"),
    (r"agentjail-files\.1 (mmap|mprotect|clone3?)", "start a thread|start libfuse"),
    (r"agentjail-proxy getrandom", "make the jail's authority"),
    # A descriptor that was not passed on is missed only when it is used.
    (r"agentjail-monitor\.\d+ fcntl", "Bad file descriptor|helper ended without an answer"),
    # A file server ends with the warden, and the builder meets that first.
    (r"agentjail-(warden|build\.\d+) \w+", "mount /srv/served: (Transport endpoint|Software caused)"),
    # Without the link that names its owner, an account's cgroup has a path that cannot be used.
    (r"agentjail-build[.\d]* readlink", "(/sys|cgroup .*|is frozen): Not a directory|look for .*: Bad file descriptor"),
    # It takes any failed seek in /etc/passwd or /etc/group for this.
    (r"agentjail-build lseek", "Illegal seek"),
]


def setting_up(calls):
    end = next((at for at, call in enumerate(calls) if call.process == "bash"), len(calls))
    # The monitor's ioctl answers a waiting call, and fails only if the caller has gone.
    return [call for call in open_to("fail", calls[:end])
            if OURS.match(call.process) and call[:2] != ("agentjail-monitor", "ioctl")]


def trial(account, portrait, call):
    login = Login(account, call, "fail").finish()
    if login.report()[-1] == "0":
        return "not made again"
    if login.portrait and login.portrait == portrait:
        return "made no difference to the jail"
    if not portrait.startswith(login.portrait) or not login.status:
        return f"BAD: {list(difflib.unified_diff(portrait.splitlines(), login.portrait.splitlines(), n=0))[2:8]}"
    if not login.portrait and CAUSE in login.told:
        return "refused with the error"
    if not portrait:
        return "stayed out"
    words = "|".join(told for place, told in INDIRECT if re.fullmatch(place, f"{call.process} {call.name}"))
    if not login.portrait and words and re.search(words, login.told):
        return "refused with a library's words"
    # Once sshd has let the client in, it passes no message on.
    serving = call.name in SERVING or call.process == "agentjail-warden" or call[:2] == ("agentjail-monitor", "read")
    if serving and login.logs(f'"jail_end"|the jail ended during the login|{CAUSE}'):
        return "ended a jail that was ready"
    if not login.portrait and login.logs(f'"refusal".*({CAUSE}|{words or CAUSE})'):
        return "refused with the error in the log"
    return f"BAD: {login.told!r}"


def main(which, refusal=None):
    accounts = ["subject"] if refusal else ACCOUNTS
    calls = setting_up(survey(accounts[0], refusal)[0])
    if which.isdigit():
        outcomes = try_all(sample(calls, int(which)), trial, portraits(accounts, refusal))
        return "BAD" in outcomes or not outcomes["refused with the error"]
    outcomes = try_all([call for call in calls if call.name == which], trial, portraits(accounts, refusal))
    return "BAD" in outcomes or not outcomes.keys() - {"not made again"}


sys.exit(main(*sys.argv[1:]))
