# user = root, and base. The containment suite also runs with every capability.
load helpers

ALL='capabilities = chown dac_override fowner fsetid kill setgid setuid net_bind_service'

@test "root inside has no capability unless it is granted, and is the account outside" {
	policy 'user = root'
	prints '0 root /home/subject 0000000000000000' as subject 'touch file; echo $(id -u) $USER ~ $(grep CapBnd /proc/self/status | cut -f2)'
	prints 'subject subject' stat -c '%U %G' "$WORK/subject/file"
	fails 'Operation not permitted' as subject 'chown 1 file'
	fails EACCES as subject probe serve 80 hello
	policy 'user = root' 'capabilities = CAP_CHOWN, net_bind_service'
	prints '1 hello' as subject 'chown 1 file; probe serve 80 hello >/dev/null; echo $(stat -c %u file) $(probe call 80)'
	fails 'Operation not permitted' as subject setpriv --reuid 1 true
	agentjail verify subject
	policy 'user = root' 'capabilities = sys_admin'
	refused '"sys_admin" cannot be granted'
}

@test "the whole root can be changed, and the change goes with the jail" {
	policy 'user = root' 'scratch = 16M'
	prints changed as subject 'mkdir /new /usr/new /etc/new && rm /usr/bin/uname && echo echo changed >/usr/bin/uname && sh /usr/bin/uname'
	prints Linux once subject 'test ! -e /usr/new && uname'
	prints Linux uname
	fails 'No space left' as subject 'head -c 17M /dev/zero >/usr/new/big'
}

@test "the host's root-only files stay unreadable, in system directories and in shares" {
	local dir
	make_share
	afterwards rm -r /opt/dummy
	mkdir /opt/dummy
	policy 'user = root' "$ALL" "write = $SHARE" 'hide = /opt/dummy/closed/other'
	for dir in /opt/dummy "$SHARE"; do
		mkdir -m 700 "$dir/closed"
		echo dummy | tee "$dir"/{public,secret,grouped,closed/file}
		chmod 600 "$dir/secret"
		chmod 640 "$dir/grouped"
	done
	for dir in /opt/dummy "$SHARE"; do
		prints dummy as subject "cd $dir; chmod 777 secret closed; chown 0:0 grouped; mv secret moved; ln grouped link
			cat public secret moved grouped link closed/file; :"
	done
	fails 'not permitted' as subject "chmod 666 $SHARE/public"
}

@test "root can become another user, which then has no capability" {
	policy 'user = root' "$ALL"
	prints '33 0000000000000000' as subject 'setpriv --reuid 33 sh -c "echo \$(id -u) \$(grep CapEff /proc/self/status | cut -f2)"'
	workload tar-owner subject
	as subject 'tar -cf /tmp/a.tar --owner 33 --group 33 workloads && tar -xf /tmp/a.tar && chown 33 ~'
	policy
	prints subject as subject 'stat -c %U ~'
}

# A root filesystem with one program, and links where a container export has them.
make_base() {
	afterwards rm -r /srv/base
	mkdir -p /srv/base/{bin,etc,var/run,tmp}
	cp /usr/local/bin/probe /srv/base/bin/only
	ln -s /etc/absent /srv/base/etc/resolv.conf
	touch /srv/base/tmp/stale
}

@test "base takes the place of the host's system, and stays as it was" {
	make_base
	local before
	before=$(find /srv/base -printf '%p %C@\n')
	policy 'base = /srv/base' 'profile = single'
	prints 'getuid ok' as subject only calls getuid
	says 'You are subject' as subject agentjail status
	fails 'command not found' as subject uname
	equal "$before" "$(find /srv/base -printf '%p %C@\n')"
}

@test "a base that is missing, open to others, or without the shell refuses the login" {
	policy 'base = /srv/base'
	refused 'base = /srv/base: No such file'
	make_base
	refused 'shell = /bin/bash is not in the jail'
	chmod o+w /srv/base
	refused 'can be changed by others'
	fails 'can be changed by others' agentjail check
}

@test "a root-only file of a base is not copied out, and a closed base is named" {
	make_base
	make_share
	cp /bin/cat /srv/base/bin
	ldd /bin/cat | grep -o '/[^ ]*' | xargs cp --parents -t /srv/base
	echo dummy >/srv/base/etc/gitconfig
	policy 'base = /srv/base' 'profile = single' "read = $SHARE"
	says dummy once subject cat /etc/gitconfig
	chmod 600 /srv/base/etc/gitconfig
	prints $'\n[safe]\n\tdirectory = *' once subject cat /etc/gitconfig
	chmod 700 /srv/base
	echo 'user = root' >>"$POLICY"
	refused 'run: chmod o+x /srv/base'
}
