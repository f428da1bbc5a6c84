#!/bin/sh
# Ordinary calls that the other workloads miss; each failure is printed.
. workloads/prelude.sh
needs python3
python3 - <<'X'
import mmap, os, select, signal, subprocess, sys, time
def mapped():
    with open("m", "w+b") as f: f.truncate(4096); mmap.mmap(f.fileno(), 0).flush()
def sh(c): return lambda: subprocess.run(["sh", "-c", c], check=True, stdout=subprocess.DEVNULL)
def times(): assert 0 <= os.times().user < 100
bad = 0
for name, f in dict(process_time=time.process_time, times=times, mmap_flush=mapped,
        itimer=lambda: signal.setitimer(signal.ITIMER_REAL, 0), getpgid=lambda: os.getpgid(0),
        getsid=lambda: os.getsid(0), getresuid=os.getresuid, getresgid=os.getresgid,
        memfd=lambda: os.memfd_create("x"), pidfd=lambda: os.pidfd_open(os.getpid()),
        lchown=lambda: os.lchown(".", -1, -1), affinity=lambda: os.sched_setaffinity(0, os.sched_getaffinity(0)),
        sync_fs=sh("touch s; sync -f s"), perl=sh("! command -v perl || perl -e 'utime 1,1,q(s) or die $!'")).items():
    try: f()
    except Exception as e: print(name, e, file=sys.stderr); bad = 1
sys.exit(bad)
X
