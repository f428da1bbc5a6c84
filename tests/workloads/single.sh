#!/bin/sh
# One Python script, no fork and no further exec.
. workloads/prelude.sh
needs python3
cat >t.py <<'X'
import csv, datetime, hashlib, json, logging, os, pathlib, random, re, shutil, signal, sqlite3, sys, tempfile, time
n = json.load(sys.stdin)["n"]
with tempfile.TemporaryDirectory(dir=".") as t:
    p = pathlib.Path(t, "a"); p.write_text("x" * n); p.chmod(0o600); q = p.rename(p.with_name("b"))
    shutil.copyfile(q, p); assert sorted(os.listdir(t)) == ["a", "b"] and len(p.read_bytes()) == n
    c = sqlite3.connect(t + "/db"); c.executescript("create table t(x);insert into t values(7)")
    assert c.execute("select x from t").fetchone() == (7,); c.close()
b = bytearray()
for _ in range(8): b += os.urandom(1 << 20)
time.sleep(0.01); assert datetime.date.today().year > 2000 and os.getpid() > 0 and os.getuid() >= 0
assert os.path.isdir(os.getcwd()) and len(hashlib.sha256(b).digest()) == 32
print(n)
X
[ "$(echo '{"n":42}' | python3 t.py)" = 42 ]
