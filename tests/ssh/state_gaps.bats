# State that is hard to keep: links, other owners, live databases, and too much of it.
load helpers
load state

@test "what a link among the state leads to is state too" {
	local first
	inside 'mkdir -p docs real; echo good | tee docs/rules real/note other; ln -s docs/rules AGENTS.md; ln -s ~/real memory; ln -s ../other real/link'
	first=$(head_of)
	inside 'echo poison | tee AGENTS.md memory/note memory/link memory/new docs/beside'
	agentjail rollback subject "$first"
	prints $'good\ngood\ngood\npoison' inside 'cat AGENTS.md memory/* docs/beside'
}

@test "a link that leads out of the workspace is reported" {
	inside 'ln -s /tmp/rules AGENTS.md'
	says 'without AGENTS.md: it is a link' agentjail history subject
	fails 'Rolled back in part' agentjail rollback subject HEAD
}

@test "a directory of root's stops a rollback before it changes anything" {
	local first
	inside 'mkdir memory; echo good >AGENTS.md'
	first=$(head_of)
	inside 'echo bad >AGENTS.md'
	mkdir "$HOME_OF/memory/roots"
	touch "$HOME_OF/memory/roots/file"
	fails 'nothing was changed: memory/roots is another user' agentjail rollback subject "$first"
	prints bad once subject cat AGENTS.md
	chown -R subject "$HOME_OF/memory/roots"
	agentjail rollback subject "$first"
	prints good once subject cat AGENTS.md
}

@test "a file that only root can read is left out, and the rest is kept" {
	inside 'mkdir memory; echo one >AGENTS.md'
	install -m 600 /etc/hostname "$HOME_OF/memory/roots"
	inside 'echo two >AGENTS.md'
	prints two git --git-dir="$REPOSITORY" show HEAD:AGENTS.md
	says 'memory/roots is not versioned' agentjail doctor
}

@test "each snapshot of a database in use is whole" {
	local round copy=$BATS_TEST_TMPDIR/copy
	policy 'state = memory.db'
	as subject 'python3 -c "
import os, sqlite3
db = sqlite3.connect(\"memory.db\", isolation_level=None)
db.executescript(\"pragma synchronous=off; create table t(n, text); create index i on t(n)\")
db.executemany(\"insert into t values(0, randomblob(2000))\", [()] * 2000)
open(\"ready\", \"w\")
while True: db.execute(\"update t set n = n + 1\")" >/dev/null 2>&1 &'
	eventually test -e "$HOME_OF/ready"
	for round in {1..20}; do
		agentjail snapshot subject
		mkdir "$copy$round"
		git --git-dir="$REPOSITORY" archive HEAD | tar -C "$copy$round" -x
		prints "ok 1" python3 -c 'import sqlite3, sys
db = sqlite3.connect(sys.argv[1])
print(*db.execute("pragma integrity_check").fetchone(), *db.execute("select count(distinct n) from t not indexed").fetchone())' "$copy$round/memory.db"
	done
	prints false jails_of subject frozen
}

@test "one large file is left out, the rest is versioned, and every command says so" {
	local first
	inside 'echo good >AGENTS.md'
	first=$(head_of)
	inside 'mkdir memory; truncate -s 65M memory/large; echo newer >AGENTS.md'
	prints newer git --git-dir="$REPOSITORY" show HEAD:AGENTS.md
	says 'without memory/large: the state has more than 64M' agentjail history subject
	says 'subject: memory/large is not versioned' agentjail doctor
	says 'memory/large is not versioned' inside 'agentjail status'
	says 'agentjail_state_incomplete{account="subject"} 1' agentjail metrics
	fails 'not all was rolled back, since memory/large' agentjail rollback subject "$first"
	prints good inside 'cat AGENTS.md; test -e memory/large'
	says 'state that the new one lacks, since memory/large' agentjail reset subject
	prints good inside 'cat AGENTS.md; test ! -e memory/large'
	says 'agentjail_state_incomplete{account="subject"} 0' agentjail metrics
}

@test "a rollback does not overwrite what it could not keep" {
	local first
	inside 'echo good >AGENTS.md'
	first=$(head_of)
	inside 'truncate -s 65M AGENTS.md'
	fails 'nothing was changed: AGENTS.md would be lost' agentjail rollback subject "$first"
	prints $((65 << 20)) inside 'stat -c %s AGENTS.md'
}

@test "a directory with too many files is left out whole" {
	inside 'mkdir -p memory/many; echo one >memory/note; cd memory/many; seq 50001 | xargs touch'
	prints $'%state\nmemory/note' git --git-dir="$REPOSITORY" ls-tree -r --name-only HEAD
	says 'without memory/many' agentjail history subject
}

@test "a full repository still takes small changes" {
	inside 'mkdir memory; echo one >AGENTS.md'
	fallocate -l 1025M "$REPOSITORY/filler"
	afterwards rm "$REPOSITORY/filler"
	inside 'echo two >AGENTS.md; head -c 2M /dev/urandom >memory/data'
	prints two git --git-dir="$REPOSITORY" show HEAD:AGENTS.md
	says 'the repository is over 1G' agentjail doctor
}
