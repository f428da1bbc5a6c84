#!/bin/sh
# Python: multiprocessing, asyncio, sqlite3, subprocess, shutil.
. workloads/prelude.sh
needs python3
cat >t.py <<'X'
import asyncio, getpass, multiprocessing as mp, os, shutil, sqlite3, subprocess
def sq(x): return x * x
async def aio():
    async def h(r, w): w.write(await r.readline()); await w.drain(); w.close()
    s = await asyncio.start_server(h, "127.0.0.1", 0)
    r, w = await asyncio.open_connection(*s.sockets[0].getsockname())
    w.write(b"x\n"); assert await r.readline() == b"x\n"
    p = await asyncio.create_subprocess_exec("true"); assert await p.wait() == 0
if __name__ == "__main__":
    for m in ("fork", "spawn"):
        with mp.get_context(m).Pool(2) as p: assert sum(p.map(sq, range(4))) == 14
    asyncio.run(aio())
    c = sqlite3.connect("d"); c.executescript("pragma journal_mode=wal;create table t(x);insert into t values(7)")
    assert c.execute("select x from t").fetchone() == (7,); c.close()
    assert subprocess.check_output(["echo", "a"], timeout=20) == b"a\n"
    shutil.copy2("d", "e"); assert os.path.getsize("d") == os.path.getsize("e")
    assert getpass.getuser()
X
python3 t.py
