load helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p 'tree/a dir'
	head -c 1M /dev/urandom >'tree/a dir/data'
	install -m 755 /dev/null tree/script
}

arrived_and_returned() {
	diff -r tree "$WORK/bot/$1"
	diff -r tree back
	prints 'bot bot 755' stat -c '%U %G %a' "$WORK/bot/$1/script"
}

@test "scp works over SFTP" {
	scp -qrp tree bot@host:by-scp
	scp -qr bot@host:by-scp back
	arrived_and_returned by-scp
}

@test "scp works over its older protocol" {
	scp -Oqrp tree bot@host:by-rcp
	scp -Oqr bot@host:by-rcp back
	arrived_and_returned by-rcp
}

@test "sftp works, in the jail" {
	printf '%s\n' 'put -rp tree by-sftp' 'get -r /home/bot/by-sftp back' 'get /etc/hostname' | sftp -qb - bot@host
	arrived_and_returned by-sftp
	prints agentjail cat hostname
}

@test "rsync works" {
	rsync -a tree/ bot@host:by-rsync
	rsync -a bot@host:by-rsync/ back
	arrived_and_returned by-rsync
}

@test "git push and clone work, and hooks run in the jail" {
	as bot 'git init -q --bare -b main repo.git && cd repo.git/hooks &&
		printf "#!/bin/sh\necho hook on \$(uname -n)\n" >post-receive && chmod +x post-receive'
	git -C tree init -q -b main
	git -C tree add .
	git -C tree -c user.name=test -c user.email=test@localhost commit -qm first
	says 'hook on agentjail' git -C tree push bot@host:repo.git main
	git clone -q bot@host:repo.git back
	diff -r -x .git tree back
}

@test "-D and -W reach the jail's loopback" {
	serve 4106 host
	as bot 'probe serve 4106 jail'
	prints jail as bot -W localhost:4106 </dev/null
	control bot forward -D 4107
	exec 5<>/dev/tcp/127.0.0.1/4107
	# SOCKS 4: connect to port 4106 of 127.0.0.1.
	printf '\4\1\20\12\177\0\0\1\0' >&5
	prints jail tail -c +9 <&5
}
