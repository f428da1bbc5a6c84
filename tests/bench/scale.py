"""What idle jails cost, and how the costs grow with jails, accounts, policy and log."""
import json
import re
import statistics
import subprocess
import time
from functools import partial
from pathlib import Path

from accounts import KEY, PLAIN, add_agent, add_person, login, run, timed
from report import heading, in_turns, ratios, row, show, verdict

AUDIT = Path("/var/log/agentjail/audit.jsonl")
JAILS_PER_ACCOUNT = 10


def our_processes():
    """The monitors, wardens and inits. Commands, and so the login shells, are not part of an idle jail."""
    found = subprocess.run(["pgrep", "-f", "^[^ ]*(agentjail-(monitor|warden)|jailsh)( |$)"], text=True,
                           stdout=subprocess.PIPE).stdout
    return {Path("/proc", pid) for pid in found.split()}


def total(pattern, files):
    return sum(int(value) for file in files for value in re.findall(pattern, file.read_text(), re.M))


def report_idle(jails, seconds=5):
    time.sleep(5)
    processes = our_processes()
    if len(processes) != 3 * jails:
        raise SystemExit(f"bench: {jails} jails have {len(processes)} processes")
    threads = [file for process in processes for file in process.glob("task/*/status")]
    before = total(r"ctxt_switches:\s*(\d+)", threads)
    time.sleep(seconds)
    woken = total(r"ctxt_switches:\s*(\d+)", threads) - before
    megabytes, own = (total(rf"^{name}:\s*(\d+)", [each / "smaps_rollup" for each in processes]) / jails / 1024
                      for name in ("Pss", "Pss_Anon"))
    row(f"PSS for each of {jails}", f"{megabytes:.2f} MB", "", verdict(megabytes, 1.5))
    row("  without the programs' files", f"{own:.2f} MB")
    row(f"  their wake-ups in {seconds} seconds", str(woken), "", verdict(woken, 0))


def lingering():
    for number in range(10):
        run("agentjail", "add", f"idle{number}", "--key", KEY)
        run(*login(f"idle{number}"))
    heading("Idle jails with the default lifetime, after a command")
    report_idle(10, 60)
    run("agentjail", "kill", "--all")


class Crowd:
    """Agents, and connections that keep jails of theirs alive."""

    def __init__(self):
        self.accounts, self.clients = [], []

    def enrol(self, count):
        while len(self.accounts) < count:
            self.accounts.append(f"crowd{len(self.accounts)}")
            add_agent(self.accounts[-1], "memory = 1G", "allow = web.test:443")

    def grow(self, count):
        while len(self.clients) < count:
            user = self.accounts[len(self.clients) // JAILS_PER_ACCOUNT]
            client = subprocess.Popen(
                ["ssh", "-S", "none", "-N", "-o", "PermitLocalCommand=yes", "-o", "LocalCommand=echo",
                 f"{user}@host"], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
            self.clients.append(client)
            if len(self.clients) % 4 == 0 or len(self.clients) == count:
                for client in self.clients[-4:]:
                    if not client.stdout.closed:
                        client.stdout.readline()
                        client.stdout.close()

    def leave(self):
        for client in self.clients:
            client.terminate()
            client.wait()
        while our_processes():
            time.sleep(0.2)


def login_against_plain(user, rounds):
    """The plain account takes out whatever else differs between two moments."""
    return ratios(in_turns({name: partial(timed, *login(name)) for name in (PLAIN, user)}, rounds), user)


def report_growth(name, small, large):
    growth = statistics.median(large) / statistics.median(small)
    row(name, f"{growth:.2f}", f"{statistics.median(small):.1f} to {statistics.median(large):.1f} ms",
        verdict(growth, 10))


def repeat(rounds, *command):
    return [timed(*command) for _ in range(rounds)]


def crowd(rounds, jails):
    many, accounts = Crowd(), max(10, jails // JAILS_PER_ACCOUNT)
    commands = {"check": ("agentjail", "check"), "metrics": ("agentjail", "metrics"), "a login": login("crowd0")}
    many.enrol(accounts // 10)
    few = {name: repeat(rounds, *command) for name, command in commands.items()}
    many.enrol(accounts)
    heading(f"From {accounts // 10} accounts to {accounts}")
    for name, command in commands.items():
        report_growth(name, few[name], repeat(rounds, *command))

    heading("Idle jails, each with a connection and no command")
    many.grow(1)
    report_idle(1)
    alone = login_against_plain("crowd0", rounds)
    many.grow(10)
    report_idle(10)
    many.grow(jails)
    report_idle(jails)
    crowded = login_against_plain("crowd0", rounds)
    slowed = statistics.median(crowded) / statistics.median(alone)
    heading("A login, against a plain one")
    row("with 1 live jail", show(alone))
    row(f"with {jails}", show(crowded), f"{slowed:.2f} times that", verdict(slowed, 1.2))
    many.leave()


def policy(rounds):
    for size in 10, 100:
        lines = []
        for number in range(size):
            Path(f"/srv/share{number}/private").mkdir(parents=True, exist_ok=True)
            lines += [f"read = /srv/share{number}", f"hide = /srv/share{number}/private",
                      f"allow = host{number}.test:443", f"env = NAME{number}=value"]
        add_agent(f"policy{size}", *lines)
    costs = in_turns({size: partial(timed, "agentjail", "run", "--as", f"policy{size}", "--", "true")
                      for size in (10, 100)}, rounds)
    heading("From 10 each of read, hide, allow and env to 100")
    report_growth("agentjail run", costs[10], costs[100])


def owners(rounds):
    """Each owner has a group, a section and an agent of her own."""
    hers = "setpriv", "--reuid=owner0", "--regid=owner0", "--init-groups", "--reset-env", "agentjail", "list"
    commands = {"a login": login("owned0"), "an owner's list": hers, "reload": ("agentjail", "reload")}
    costs = []
    run("tests/lab/sudo.sh")
    for numbers in range(10), range(10, 100):
        for number in numbers:
            add_person(f"owner{number}")
            add_agent(f"owned{number}", f"owner = owner{number}", f"[owners owner{number}]", "max_agents = 2")
        run("agentjail", "reload")
        costs.append({name: repeat(rounds, *command) for name, command in commands.items()})
    heading("From 10 owners to 100")
    for name in commands:
        report_growth(name, costs[0][name], costs[1][name])


def log(rounds):
    add_agent("logged")
    run("agentjail", "run", "--as", "logged", "--", "true")
    events = [json.loads(line) for line in run("agentjail", "log", "logged", "--json").splitlines()]
    commands = {"log": ("agentjail", "log"), "log --kind denial": ("agentjail", "log", "--kind", "denial"),
                "a login": login("logged")}
    costs = []
    for size in 10_000, 100_000:
        AUDIT.write_text("".join(json.dumps(events[number % len(events)] | {"sequence": number + 1}) + "\n"
                                 for number in range(size)))
        costs.append({name: repeat(min(rounds, 10), *command) for name, command in commands.items()})
    heading("From 10,000 events in the log to 100,000")
    for name in commands:
        report_growth(name, costs[0][name], costs[1][name])


def report():
    add_agent("busy")
    run("agentjail", "run", "--as", "busy", "--", "sh", "-c", "for n in $(seq 40); do expr $n; done; getent hosts a.test 2>/dev/null; :")
    events = [json.loads(line) for line in run("agentjail", "log", "busy", "--json").splitlines()]
    with AUDIT.open("w") as file:
        for number in range(1_000_000):
            file.write(json.dumps(events[number % len(events)] | {"sequence": number + 1}, separators=(",", ":")) + "\n")
    heading("agentjail report, with a million events of that agent in the log")
    for title, since in ("of all", ["--since", "1d"]), ("of none", ["--since", "2100-01-01"]):
        row(title, show(repeat(3, "agentjail", "report", "busy", *since), 0) + " ms")
    AUDIT.write_text("")
