# A live jail follows the host. All of it over one connection that stays open, so no login helps.
load helpers

setup() {
	default_lifetime
	make_share
	mkdir -m 777 "$SHARE"/{data,out}
	echo v1 >"$SHARE"/data/file
}

new_directory() {
	mkdir -m 777 "$1"
}

@test "writes land in the share that the host has now, after a rename or a removal" {
	policy "write = $SHARE/out" "read = $SHARE/data"
	as subject touch "$SHARE"/out/first
	mv "$SHARE"/out "$SHARE"/old
	new_directory "$SHARE"/out
	as subject touch "$SHARE"/out/second
	prints second ls "$SHARE"/out
	prints first ls "$SHARE"/old
	rm -r "$SHARE"/out
	new_directory "$SHARE"/out
	as subject touch "$SHARE"/out/third
	prints third ls "$SHARE"/out
	prints false jails_of subject stale
	exits 1 as subject touch "$SHARE"/data/new
}

@test "a process that was running follows too, without any command" {
	policy "write = $SHARE/out"
	leave_running "while :; do touch $SHARE/out/tick; sleep 0.05; done"
	eventually test -e "$SHARE"/out/tick
	mv "$SHARE"/out "$SHARE"/old
	new_directory "$SHARE"/out
	eventually test -e "$SHARE"/out/tick
}

@test "the warden of an idle jail wakes only if a process is left that could work" {
	wakeups() {
		awk '/^voluntary_ctxt_switches/ { print "<" $2 ">" }' "/proc/$1/status"
	}
	policy
	leave_running 'sleep 600'
	afterwards agentjail kill peer
	as peer true
	local occupied empty before
	occupied=$(warden_of subject) empty=$(warden_of peer)
	sleep 8
	before=("$(wakeups "$occupied")" "$(wakeups "$empty")")
	eventually omits "${before[0]}" wakeups "$occupied"
	sleep 3
	prints "${before[1]}" wakeups "$empty"
}

@test "a filesystem that the host mounts later is followed, at a share or within it, and let go again" {
	policy "write = $SHARE/out" "read = $SHARE/data"
	as subject true
	truncate -s 16M "$BATS_TEST_TMPDIR/disk"
	new_directory "$SHARE"/volume
	echo v2 >"$SHARE"/volume/file
	new_directory "$SHARE"/data/inner
	afterwards umount "$SHARE"/out "$SHARE"/data/inner
	mount --bind "$SHARE"/volume "$SHARE"/out
	mount --bind "$SHARE"/volume "$SHARE"/data/inner
	as subject touch "$SHARE"/out/result
	test -e "$SHARE"/volume/result
	prints v2 as subject cat "$SHARE"/data/inner/file
	umount "$SHARE"/out
	as subject touch "$SHARE"/out/later
	prints later ls "$SHARE"/out
	prints 1 as subject grep -c "$SHARE/out" /proc/self/mounts
}

@test "a replaced file and a replaced read share are followed, and what is hidden stays so" {
	echo v1 >"$SHARE"/one.csv
	policy "read = $SHARE/data $SHARE/one.csv" "hide = $SHARE/data/.env"
	prints $'v1\nv1' as subject cat "$SHARE"/data/file "$SHARE"/one.csv
	new_directory "$SHARE"/next
	echo v2 >"$SHARE"/next/file
	echo key >"$SHARE"/next/.env
	mv "$SHARE"/data "$SHARE"/old
	mv "$SHARE"/next "$SHARE"/data
	sed -i s/v1/v2/ "$SHARE"/one.csv
	prints $'v2\nv2' as subject cat "$SHARE"/data/file "$SHARE"/one.csv
	withholds key as subject cat "$SHARE"/data/.env
}

@test "a share that is missing, or has become a link, is closed until it is back" {
	policy "write = $SHARE/out"
	as subject true
	mv "$SHARE"/out "$SHARE"/old
	exits 1 as subject touch "$SHARE"/out/lost
	ln -s data "$SHARE"/out
	withholds v1 as subject cat "$SHARE"/out/file
	rm "$SHARE"/out
	mv "$SHARE"/old "$SHARE"/out
	as subject touch "$SHARE"/out/found
	prints found ls "$SHARE"/out
}

@test "a process in the old directory stays there, until the share is taken away" {
	local within
	policy "read = $SHARE/data"
	within=$(leave_running "cd $SHARE/data; exec sleep 600")
	mv "$SHARE"/data "$SHARE"/old
	new_directory "$SHARE"/data
	prints '' as subject ls "$SHARE"/data
	is_running "$within"
	change
	exits 1 is_running "$within"
}

@test "a ceiling for writing that the host has replaced can still be granted" {
	policy "may_request = write:$SHARE/out auto"
	as subject true
	rmdir "$SHARE"/out
	new_directory "$SHARE"/out
	as subject "agentjail request write:$SHARE/out -- touch $SHARE/out/new"
	test -e "$SHARE"/out/new
}

install_tool() {
	mkdir -p /opt/tool/bin
	cp /usr/bin/sleep /opt/tool/bin
	echo "$1" >/opt/tool/bin/version
}

@test "a tree in /opt that is installed, changed or reinstalled shows, also beside a server that runs from it" {
	local server
	afterwards rm -rf /opt/tool
	exits 1 as subject cat /opt/tool/bin/version
	install_tool v1
	prints v1 as subject cat /opt/tool/bin/version
	server=$(leave_running 'exec /opt/tool/bin/sleep 600')
	sed -i s/v1/v2/ /opt/tool/bin/version
	eventually prints v2 as subject cat /opt/tool/bin/version
	rm -r /opt/tool
	install_tool v3
	prints v3 as subject cat /opt/tool/bin/version
	is_running "$server"
	exits 1 as subject touch /opt/tool/new
}

@test "files and directories that come, change and go in /etc are followed" {
	preserve /etc/tmux.conf
	preserve /etc/java-99
	preserve /etc/profile.d/later.sh
	rm -f /etc/tmux.conf
	exits 1 as subject cat /etc/tmux.conf /etc/profile.d/later.sh /etc/java-99/settings
	echo one >/etc/tmux.conf
	mkdir /etc/java-99
	echo two >/etc/java-99/settings
	echo ': three' >/etc/profile.d/later.sh
	prints $'one\ntwo\n: three' as subject cat /etc/tmux.conf /etc/java-99/settings /etc/profile.d/later.sh
	echo four >/etc/tmux.conf
	prints four as subject cat /etc/tmux.conf
	chmod 600 /etc/tmux.conf
	withholds four as subject cat /etc/tmux.conf
}

@test "what the jail's root has changed stays, and no copy is ever written into a share" {
	preserve /etc/tmux.conf
	preserve /etc/screenrc
	preserve /etc/uv
	echo host | tee /etc/{tmux.conf,screenrc}
	mkdir /etc/uv
	policy 'user = sudo' 'write = /etc/uv'
	as subject "sudo sh -c 'echo mine >/etc/tmux.conf'"
	echo newer | tee /etc/{tmux.conf,screenrc}
	echo '# a comment' >/etc/uv/uv.toml
	prints $'mine\nnewer' as subject cat /etc/{tmux.conf,screenrc}
	prints '# a comment' cat /etc/uv/uv.toml
}
