"""The accounts that the benchmark compares, and how to run something as one of them."""
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

PLAIN, NOISE, MOUNTED, JAILED = "plain", "plain-again", "mounted", "agentjail"
KEY = "/root/.ssh/id_ed25519.pub"
TOOLS = "/opt/tools/peers/usr/bin"

# As near to a jail as each gets: all namespaces, a read-only system, a private /tmp, the home, and
# a seccomp filter. bubblewrap has the very filter of the profile dev.
SANDBOXES = {
    "bubblewrap": """bwrap --unshare-all --die-with-parent --cap-drop ALL --ro-bind /usr /usr
        --ro-bind /etc /etc --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64
        --proc /proc --dev /dev --tmpfs /tmp --bind HOME HOME --chdir HOME --seccomp 9""",
    "nsjail": """nsjail --mode o --really_quiet --time_limit 0 --disable_rlimits --keep_env
        --skip_setsid -R /usr -R /etc -s usr/bin:/bin -s usr/lib:/lib -s usr/lib64:/lib64 -B /dev/null
        -R /dev/zero -R /dev/urandom -T /tmp -B HOME --cwd HOME
        --seccomp_string ERRNO(1){ptrace,keyctl,bpf,mount,unshare}DEFAULT\tALLOW --""",
    "firejail": """firejail --quiet --noprofile --nonewprivs --caps.drop=all --seccomp
        --net=none --ipc-namespace --private-tmp --private-dev --read-only=/usr""",
}


def run(*command, **options):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE,
                          **({"stdin": subprocess.DEVNULL} | options)).stdout


def timed(*command):
    """Milliseconds."""
    start = time.perf_counter()
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    return (time.perf_counter() - start) * 1000


def over(user, command, *options):
    """The words that run a command over the user's open connection, and never over a new one."""
    return "ssh", "-S", f"/run/ssh-{user}", "-o", "ProxyCommand=false", *options, f"{user}@host", command


def login(user, *options):
    """The words that run `true` over a connection of its own."""
    return "ssh", "-S", "none", *options, f"{user}@host", "true"


def redraw_delays(number):
    """sshd slows each account's authentication by a fixed time, hashed from its name and the configuration.

    Two accounts can be over 10 ms apart, so every round of logins gets another configuration.
    """
    config = Path("/etc/ssh/sshd_config")
    config.write_text(f"LoginGraceTime {120 + number}\n" + re.sub(r"\ALoginGraceTime .*\n", "", config.read_text()))
    run("tests/lab/sshd.sh", "reload")


def connect(user, *options):
    subprocess.run(["ssh", "-M", "-S", f"/run/ssh-{user}", "-fN", *options, f"{user}@host"], check=True)


def set_policy(name, *lines):
    """Only JAILED has the default lifetime. Each other agent gets a new jail for each connection."""
    lines = lines if name == JAILED else ("scope = connection", *lines)
    Path(f"/etc/agentjail.conf.d/{name}.conf").write_text("\n".join([f"[account {name}]", *lines, ""]))


def add_agent(name, *policy):
    run("agentjail", "add", name, "--key", KEY)
    set_policy(name, *policy)


def add_person(name, shell="/bin/bash"):
    run("useradd", "--create-home", "--shell", shell, "--password", "*", name)
    run("cp", "-r", "/home/alice/.ssh", "/home/alice/.hushlogin", f"/home/{name}")
    run("chown", "-R", f"{name}:", f"/home/{name}")
    if Path("/sys/fs/selinux/enforce").exists():
        run("restorecon", "-R", f"/home/{name}")


def give_filter(name):
    with open(f"/home/{name}/.filter", "wb") as program_file:
        subprocess.run([f"{TOOLS}/peer", "--filter"], stdout=program_file, check=True)


def add_wrapped(name, *words):
    """An account whose shell is started by these words."""
    add_person(name, f"{TOOLS}/peer")
    Path(f"/home/{name}/.sandbox").write_text("\n".join(filter(None, [*words, "/bin/bash"])))


def add_peer(name):
    """False if this machine has no such sandbox."""
    program, *words = SANDBOXES[name].replace("HOME", f"/home/{name}").replace("\n", " ").split(" ")
    path = shutil.which(program, path=f"/usr/bin:{TOOLS}")
    if not path:
        return False
    add_wrapped(name, path, *words)
    if name == "bubblewrap":
        give_filter(name)
    return True


def fill_home(home):
    run("cp", "-r", "/src/lib", "/src/tests/bench/tasks.sh", home)
    Path(home, "files").mkdir()
    for number in range(3000):
        Path(home, "files", str(number)).write_text(f"{number}\n" * 1000)
    run("chown", "-R", f"--reference={home}", home)


def connect_mounted():
    """A plain account whose home is idmapped, and whose /usr is an overlay on an idmap, as in a jail."""
    add_person(MOUNTED)
    give_filter(MOUNTED)
    fill_home(f"/home/{MOUNTED}")
    start = Path("/run/mounted.sh")
    start.write_text(f"""set -e
        mkdir -p /srv/floor && mount -t tmpfs none /srv/floor && cd /srv/floor && mkdir lower upper work usr
        {TOOLS}/peer --idmap /home/{MOUNTED} /home/{MOUNTED}
        {TOOLS}/peer --idmap /usr lower
        mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none usr
        mount --bind /usr/local usr/local
        mount --rbind usr /usr
        exec {shutil.which("sshd")} -i""")
    connect(MOUNTED, "-o", f"ProxyCommand=unshare --mount sh {start}")
    if run(*over(MOUNTED, "stat -fc %T /usr/bin")) != "overlayfs\n":
        raise SystemExit(f"bench: {MOUNTED} has no overlay")


@contextmanager
def connection_floors():
    """Yields two accounts by their descriptions. Both skip the PAM modules that an agent skips."""
    mounts = len(run(*over(JAILED, "cat /proc/self/mountinfo")).splitlines())
    stack = Path("/etc/pam.d/sshd")
    stock = stack.read_text()
    add_person("brief")
    add_person("bare")
    stack.write_text(f"""session [success=4 default=ignore] pam_succeed_if.so quiet user notin brief:bare
session optional pam_loginuid.so
session required pam_limits.so
session [success=done default=ignore] pam_succeed_if.so quiet user = brief
session [success=done default=die] {TOOLS}/pam_bare.so {mounts} /home/{PLAIN}/.filter
{stock}""")
    yield {"plain, with an agent's PAM stack": "brief", f"that, namespaces and {mounts} mounts": "bare"}
    stack.write_text(stock)


def prepare():
    """Makes and connects the accounts, and returns the names of the other sandboxes."""
    run("tests/lab/provision.sh")
    add_person(PLAIN)
    give_filter(PLAIN)
    add_person(NOISE)
    add_agent(JAILED, "allow = web.test:5001", "may_request = read:/srv/granted auto",
              "may_request = net:other.test:443 auto", "may_request = net:44.128.0.2:443 auto",
              "may_request = syscall:kcmp auto")
    Path("/srv/granted").mkdir()
    peers = [name for name in SANDBOXES if add_peer(name)]
    for home in [f"/home/{name}" for name in (PLAIN, NOISE, *peers)] + [f"/var/lib/agentjail/work/{JAILED}"]:
        fill_home(home)
    for user in PLAIN, NOISE, JAILED, *peers:
        connect(user)
    host = run(*over(PLAIN, "readlink /proc/self/ns/pid"))
    for user in JAILED, *peers:
        if run(*over(user, "readlink /proc/self/ns/pid")) == host:
            raise SystemExit(f"bench: {user} confines nothing here; take it off PATH")
    return peers
