"""On a test host: times a plain account, agentjail and other sandboxes through one sshd, in turns."""
import argparse
import os
import platform
import re
import statistics
import subprocess
import time
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import chart
import scale
from accounts import (JAILED, MOUNTED, NOISE, PLAIN, TOOLS, add_agent, add_wrapped, connect, connect_mounted,
                      connection_floors, fill_home, login, over, prepare, redraw_delays, run, set_policy, timed)
from report import added, compare, heading, in_turns, no_slower, ratios, row, show, verdict

# The test host's own client configuration picks the fastest key exchange.
STOCK_CLIENT = ("-F", "none", "-o", "HostName=127.0.0.1", "-o", "HostKeyAlias=host")


def processor_ms():
    """The time that the whole test host has spent in programs, and in the kernel."""
    counts = dict(line.split() for line in Path("/sys/fs/cgroup/cpu.stat").read_text().splitlines())
    return [int(counts[name]) / 1000 for name in ("user_usec", "system_usec")]


class Bench:
    def __init__(self, rounds, jails, brief):
        self.rounds, self.jails, self.brief, self.peers, self.charted = rounds, jails, brief, prepare(), {}

    def race(self, title, cost, most=None, floors=None, rounds=1, peers=True, unit="ms", each=None):
        """cost(USER) is what one go costs. A floor is a plain account with a part of a jail."""
        users = [PLAIN, NOISE, JAILED, *(self.peers if peers else ())]
        costs = in_turns({user: partial(cost, user) for user in users} | ({} if self.brief else floors or {}),
                         self.rounds * rounds, each)
        medians = compare(title, costs, most, unit)
        if peers:
            self.charted[title] = medians
        return costs

    def task(self, title, task):
        floors = {name: partial(timed, *over(user, f"{TOOLS}/peer --floor ./tasks.sh {task}")) for name, user in
                  (("plain, with Landlock and seccomp", PLAIN), ("those, an idmap and an overlay", MOUNTED))}
        no_slower(self.race(title, lambda user: timed(*over(user, f"./tasks.sh {task}")), None, floors), "bubblewrap")

    def command(self):
        add_wrapped("parent", "--child")
        connect("parent")
        costs = self.race("A command on an open connection", lambda user: timed(*over(user, "true")), 1.15,
                          {"plain, with bash as a child": partial(timed, *over("parent", "true"))}, rounds=10)
        fastest = min(statistics.median(added(costs, peer)) for peer in self.peers)
        share = statistics.median(added(costs, JAILED)) / fastest
        row("added time / the fastest peer's", f"{share:.2f}", "", verdict(share, 0.25))

    def connection(self):
        add_agent("fresh", "allow = web.test:5001")
        clients = [("A login with a new jail", STOCK_CLIENT), ("The same by curve25519", ())]
        with nullcontext({}) if self.brief else connection_floors() as floors:
            for title, options in clients[:1] if self.brief else clients:
                costs = self.race(title, lambda user: timed(*login("fresh" if user == JAILED else user, *options)),
                                  None, {name: partial(timed, *login(user, *options)) for name, user in floors.items()},
                                  rounds=3, each=redraw_delays)
                more = added(costs, JAILED)
                row("added time", show(more, 0) + " ms", "", verdict(statistics.median(more), 25))
        before, count = processor_ms(), self.rounds * 5
        scale.repeat(count, "agentjail", "run", "--as", "fresh", "--", "true")
        heading("Processor time for a jail from its start to its end, by agentjail run")
        for name, early, late in zip(("in programs", "in the kernel"), before, processor_ms()):
            row(name, f"{(late - early) / count:.1f} ms")

    def join(self):
        def redraw(number):
            redraw_delays(number)
            # That has changed the host's /etc, which the jail follows ahead of its next command.
            run(*over(JAILED, "true"))

        no_slower(self.race("A login", lambda user: timed(*login(user, *STOCK_CLIENT)), rounds=3, each=redraw), PLAIN)

    def call(self):
        self.race("An allowed system call", lambda user: float(run(*over(user, "probe time-calls 200000"))),
                  1.2, unit="ns")

    def tasks(self):
        if not self.brief:
            connect_mounted()
        self.task("git", "git")
        self.task("A C build", "build")
        self.task("Python's start-up", "python")
        if self.brief:
            return
        self.task("500 short programs", "programs")
        self.task("Reading files of the workspace", "read files")
        self.task("Reading files of the system", "read /usr/include")

    def programs(self):
        add_agent("unlogged", "log_programs = no")
        add_agent("logging")
        for user in "unlogged", "logging":
            fill_home(f"/var/lib/agentjail/work/{user}")
            run("cp", "/src/build/build.h", f"/var/lib/agentjail/work/{user}")
            connect(user)
        heading("A jail that logs its programs, against one with log_programs = no")
        for title, task, most, rounds in (("Compiling lib/policy with -O2", "compile", 1.02, 1),
                                          ("A C build of four small files", "build", 1.02, 10),
                                          ("500 short programs", "programs", None, 1)):
            costs = in_turns({name: partial(timed, *over(user, f"./tasks.sh {task}"))
                              for name, user in ((PLAIN, "unlogged"), ("logging", "logging"))}, self.rounds * rounds)
            found = ratios(costs, "logging")
            row(title, show(found), "", verdict(statistics.median(found), most) if most else "")

    def project(self):
        def her(command):
            return "setpriv", "--reuid=alice", "--regid=alice", "--init-groups", "--reset-env", "sh", "-ec", f"cd; {command}"

        def forget(_):
            run(*her("rm -rf clone; agentjail project remove --force borrower large 2>/dev/null || true"))
            os.sync()

        run("tests/lab/sudo.sh")
        add_agent("borrower", "owner = alice")
        run("agentjail", "reload")
        for number in range(50_000):
            path = Path(f"/home/alice/large/{number // 2500}/{number // 50}/{number}.c")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(f"int f{number}_{line}(void) {{ return {number * line}; }}\n" for line in range(60)))
        run("chown", "-R", "alice:", "/home/alice/large")
        run(*her("cd large; git init -q; git add .; git -c user.name=a -c user.email=a@b -c gc.auto=0 commit -qm all; git gc -q"))
        heading("A project of 50,000 files")
        costs = in_turns({PLAIN: partial(timed, *her("git clone -q --no-local large clone")),
                          "add": partial(timed, *her("agentjail project add borrower large"))}, max(2, self.rounds // 4), forget)
        row("git clone --no-local", show(costs[PLAIN], 0) + " ms")
        row("project add, against that", show(ratios(costs, "add")), "", verdict(statistics.median(ratios(costs, "add")), 1.5))
        run("agentjail", "run", "--as", "borrower", "--", "sh", "-c", "echo more >>large/0/0/0.c")
        times = [timed(*her("cd large; agentjail project diff borrower")) for _ in range(self.rounds)]
        row("project diff of one line", show(times, 0) + " ms", f"the first: {times[0]:.0f}", verdict(statistics.median(times), 1000))
        forget(0)

    def report(self):
        scale.report()

    def bulk(self):
        self.race("100M through a command", lambda user: timed(*over(user, "head -c 100M /dev/zero")), 1 / 0.97)
        flood = "head -c 10M /dev/zero"
        self.race("10M through a terminal", lambda user: timed(*over(user, flood, "-qtt")), 1 / 0.8, {
            "plain, through script(1)": lambda: timed(*over(PLAIN, f"script -qc '{flood}' /dev/null", "-qtt"))})

    def gvisor(self):
        run("install", "/opt/tools/gvisor/usr/bin/runsc", "/usr/local/bin")
        add_agent("gvisor", "runtime = gvisor")
        fill_home("/var/lib/agentjail/work/gvisor")
        connect("gvisor")
        heading("runtime = gvisor, against a plain account")
        for title, command in {"A command": "true", "git": "./tasks.sh git", "A C build": "./tasks.sh build",
                               "Python's start-up": "./tasks.sh python"}.items():
            costs = in_turns({user: partial(timed, *over(user, command)) for user in (PLAIN, "gvisor")},
                             max(2, self.rounds // 4))
            row(title, show(ratios(costs, "gvisor")))
        run("agentjail", "kill", "gvisor")

    def network(self):
        def traffic(words):
            return lambda user: float(run(*over(user, f"traffic {words}"))) / 1000

        self.race("Downloading 1000M", traffic("download web.test 5001 1000"), 1 / 0.6, peers=False)
        more = added(self.race("A TCP connection, with one exchange", traffic("connect web.test 5001 200"),
                               peers=False), JAILED)
        row("added time", show(more) + " ms", "", verdict(statistics.median(more), 0.5))
        heading(run(*over(JAILED, "traffic hold web.test 5001 5000")).strip())

    def credentials(self):
        """The server is the same for all, and takes a request without the credential too."""
        def cost(case, user):
            return float(run(*over(user, f"python3 - {case}"), stdin=None, input=Path("tests/bench/https.py").read_text()))

        def peak():
            proxy = run("pgrep", "-f", "^agentjail-proxy").strip()
            return re.search(r"VmHWM:\s*(.*)", Path(f"/proc/{proxy}/status").read_text())[1]

        run("sh", "-ec", "cat /run/far/cert.pem >>/etc/ssl/certs/ca-certificates.crt; umask 077; "
            "echo dummy-value | tee /run/far/token >/etc/agentjail-token")
        users = {PLAIN: PLAIN, "a jail": "bearer0", "a jail with a credential": "bearer1"}
        add_agent("bearer0", "allow = web.test:443")
        add_agent("bearer1", "allow = web.test:443", "credentials = api", "[credential api]", "host = web.test:443",
                  "header = Authorization: Bearer {}", "file = /etc/agentjail-token", "http = GET /**")
        connect("bearer0")
        connect("bearer1")
        for title, case, most in (("An HTTPS request on a kept connection", "kept", 0.5),
                                  ("The same on a new connection", "new", 5), ("The delay of a streamed event", "events", None),
                                  ("Downloading 1G over HTTPS", "download", None)):
            before = peak() if case == "download" else None
            costs = in_turns({name: partial(cost, case, user) for name, user in users.items()},
                             max(2, self.rounds // 4) if before else self.rounds)
            heading(f"{title} (plain: {statistics.median(costs[PLAIN]):.4g} ms)")
            for name in list(users)[1:]:
                more = added(costs, name)
                row(name, show(ratios(costs, name)), show(more) + " ms ", verdict(statistics.median(more), most) if most else "")
        row("the proxy's peak memory", f"{before} before", f"{peak()} after")
        costs = in_turns({user: partial(timed, "agentjail", "run", "--as", user, "--", "true")
                          for user in ("bearer0", "bearer1")}, self.rounds)
        row("what it adds to a new jail", show(added(costs, "bearer1", "bearer0"), 0) + " ms")

    def grants(self):
        heading("agentjail request under auto, with the start of that program")
        for grant in "read:/srv/granted", "net:other.test:443", "net:44.128.0.2:443", "syscall:kcmp":
            # At a pace at which the warden does not slow it.
            times = run(*over(JAILED, f"""for _ in {{1..{self.rounds}}}; do start=${{EPOCHREALTIME/./}}
                agentjail request {grant} >/dev/null || exit; echo $((${{EPOCHREALTIME/./}} - start))
                agentjail release --all >/dev/null; sleep 0.02; done"""))
            costs = [int(each) / 1000 for each in times.split()]
            row(grant, show(costs, 1) + " ms", "", verdict(statistics.median(costs), 5))

    def state(self):
        def login_with(state):
            set_policy("kept", f"state = {state}")
            # The client does not wait for the snapshot at the end of the last jail.
            time.sleep(0.2)
            return timed(*login("kept"))

        add_agent("kept")
        run("agentjail", "run", "--as", "kept", "--", "bash", "-c",
            "mkdir -p memory/{1..100} && for i in memory/*; do (cd $i && tee {1..100} <<<$i); done")
        costs = in_turns({state: partial(login_with, state) for state in ("memory", "")}, self.rounds)
        more = added(costs, "memory", "")
        heading("State of 10,000 unchanged files")
        row("adds to a login", show(more, 0) + " ms", "", verdict(statistics.median(more), 50))

    def shares(self):
        """Against a read-only share without hide, which has no coverer."""
        policies = {"read": ["read = /srv/project"], "write": ["write = /srv/project"],
                    "write and hide": ["write = /srv/project", "hide = /srv/project/**/.env"],
                    "read, served": ["read = /srv/served"], "write, served": ["write = /srv/served"]}
        tasks = {"a login": lambda user: timed(*login(user)),
                 "reading them all": lambda user: timed(*over(user, "find /srv/* -type f -exec cat {} + | wc")),
                 "making and removing 1,000 directories": lambda user: timed(
                     *over(user, "mkdir /tmp/d{1..1000} && rmdir /tmp/d*"))}
        users = {name: f"share{number}" for number, name in enumerate(policies)}
        run("bash", "-c", "mkdir -p /srv/project/{1..1000} && for i in /srv/project/*; do cd $i; tee {1..10} <<<$i; done")
        run("bash", "-c", "mkdir /srv/served && mount -t ramfs none /srv/served && cp -r /srv/project/. /srv/served")
        for name, user in users.items():
            add_agent(user, *policies[name])
            connect(user)
        for title, cost in tasks.items():
            costs = in_turns({name: partial(cost, user) for name, user in users.items()}, self.rounds, redraw_delays)
            heading(f"A share of 10,000 files in 1,000 directories, against a read-only one: {title}")
            for name in list(policies)[1:]:
                row(name, show(ratios(costs, name, "read")))

    def flood(self):
        """Two processes that only spin take the cores too, so they are the measure."""
        def command_beside(kind):
            run(*over("flooder", f"setsid python3 flood.py {kind} >/dev/null 2>&1 &"))
            time.sleep(0.5)
            cost = statistics.median(timed(*over(JAILED, "true")) for _ in range(9))
            run(*over("flooder", "pkill -KILL python3"))
            return cost

        add_agent("flooder", "allow = web.test:443")
        connect("flooder")
        run(*over("flooder", "cat >flood.py"), stdin=None, input=Path("tests/stress/flood.py").read_text())
        kinds = "nothing", "socket", "dns", "denials"
        costs = in_turns({kind: partial(command_beside, kind) for kind in kinds}, max(2, self.rounds // 3))
        heading("A command beside a jail that floods, against one beside a jail that only spins")
        for kind in kinds[1:]:
            row(kind, show(ratios(costs, kind, "nothing")))

    def growth(self):
        scale.policy(self.rounds)
        scale.log(self.rounds)

    def owners(self):
        scale.owners(self.rounds)

    def crowd(self):
        run("agentjail", "kill", "--all")
        scale.lingering()
        scale.crowd(self.rounds, self.jails)


CASES = [Bench.command, Bench.connection, Bench.join, Bench.call, Bench.tasks, Bench.programs, Bench.bulk,
         Bench.gvisor, Bench.network, Bench.credentials, Bench.grants, Bench.state, Bench.shares, Bench.flood,
         Bench.crowd, Bench.growth, Bench.project, Bench.report, Bench.owners]


def main():
    names = [case.__name__ for case in CASES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--jails", type=int, default=1000)
    parser.add_argument("--brief", action="store_true", help="leave out the floors, curve25519 and the longer tasks")
    parser.add_argument("--chart", type=Path, required=True)
    parser.add_argument("cases", nargs="*", help=" ".join(names))
    options = parser.parse_args()
    if options.rounds < 2 or options.jails < 10 or set(options.cases) - set(names):
        parser.error(f"it takes at least 2 rounds and 10 jails, and the cases are: {' '.join(names)}")

    run("env", "FAR_PROGRAM=tests/lab/forge.py", "tests/lab/far.sh", "start")
    subprocess.Popen(["ip", "netns", "exec", "far", "traffic", "serve", "5001"])
    bench = Bench(options.rounds, options.jails, options.brief)
    processor = re.search(r"model name\s*: (.*)|$", Path("/proc/cpuinfo").read_text())[1] or platform.machine()
    print(f"Linux {platform.release()}, {os.cpu_count()} cores of {processor}, {options.rounds} rounds")
    print(*re.findall(r"^layers.*", run(*over(JAILED, "agentjail status")), re.M))
    print("Each row has the median ratio of the time taken, with its quartiles.")
    for case in CASES:
        if not options.cases or case.__name__ in options.cases:
            case(bench)
    options.chart.write_text(chart.draw(bench.charted))


if __name__ == "__main__":
    main()
