# hide, and read within write, hold by name while the host changes.
load ../helpers

setup() {
	make_share
	mkdir -m 777 "$SHARE"/{conf,sub,sub/deep}
	echo secret | tee "$SHARE"/{.env,conf/key,sub/deep/.env} >/dev/null
	echo plain >"$SHARE/plain"
	chmod 666 "$SHARE"/{.env,conf/key}
}

# poll COMMAND: the agent repeats it, with its output in ~/seen, until stop_polling.
poll() {
	as subject "cd $SHARE && : >~/seen >/tmp/polling || exit; (until [ -e /tmp/stop ]; do $1; done; touch /tmp/stopped) >>~/seen 2>/dev/null &"
	eventually test -s "$WORK/subject/seen"
}

stop_polling() {
	as subject 'test -e /tmp/polling && touch /tmp/stop && until [ -e /tmp/stopped ]; do sleep 0.1; done'
}

rounds() {
	if [ -d /run/systemd/system ]; then seq 15; else seq 300; fi
}

@test "a hidden file that the host keeps replacing is never read, moved or linked" {
	policy "write = $SHARE" "hide = $SHARE/.env"
	poll 'for f in plain .env sed?????? .env.?????? .env~; do read -r l <$f && echo $l; done; ln .env stolen; mv .env stolen'
	for _ in $(rounds); do
		sed -i s/x/y/ "$SHARE/.env"
		cp "$SHARE/.env" "$SHARE/.env~"
		rsync -I "$SHARE/sub/deep/.env" "$SHARE/.env"
	done
	stop_polling
	prints plain sort -u "$WORK/subject/seen"
	exits 1 test -e "$SHARE/stolen"
	# About one in 200 of rsync's names for its copy has only lower-case letters.
	echo secret | tee "$SHARE"/.env.{qwzrtk,sample} >/dev/null
	fails 'not permitted' as subject "cat $SHARE/.env.qwzrtk"
	prints secret as subject "cat $SHARE/.env.sample"
	eventually fails 'Permission denied' as subject "cat $SHARE/.env"
}

@test "a hidden path whose directory is replaced, or that is made later, is hidden in a read-only share" {
	policy "read = $SHARE" "hide = $SHARE/conf/key $SHARE/later/on"
	poll 'for f in plain conf/key later/on/file; do read -r l <$f && echo $l; done'
	for _ in $(rounds); do
		rm -rf "${SHARE:?}"/{conf,later}
		mkdir -p "$SHARE"/{conf,later/on}
		echo secret | tee "$SHARE"/{conf/key,later/on/file} >/dev/null
	done
	stop_polling
	prints plain sort -u "$WORK/subject/seen"
	fails denied as subject "agentjail why read $SHARE/later/on/file"
}

@test "a hidden path in a directory that is closed to the agent holds when the host opens that" {
	chown alice "$SHARE/conf"
	chmod 700 "$SHARE/conf"
	echo plain >"$SHARE/conf/plain"
	policy "write = $SHARE" "hide = $SHARE/conf/key"
	fails 'Permission denied' as subject "cat $SHARE/conf/plain"
	chmod 777 "$SHARE/conf"
	eventually prints plain as subject "cat $SHARE/conf/plain"
	omits secret as subject "cd $SHARE; ln conf/key linked; mv conf/key moved; mv conf away; cat conf/key linked moved away/key; :"
	prints secret cat "$SHARE/conf/key"
}

@test "a pattern hides at any depth, also a file that gets the name after it was read" {
	policy "write = $SHARE" "hide = $SHARE/**/.env $SHARE/*/*.pem"
	fails 'Permission denied' as subject "cat $SHARE/.env"
	fails 'Permission denied' as subject "cat $SHARE/sub/deep/.env"
	prints plain as subject "cat $SHARE/plain"
	mv "$SHARE/plain" "$SHARE/sub/tls.pem"
	eventually fails 'Permission denied' as subject "cat $SHARE/sub/tls.pem"
	fails 'hide covers it' as subject "agentjail why read $SHARE/new/.env"
	fails 'busy' as subject "mv $SHARE/sub $SHARE/conf/sub"
	as subject "mv $SHARE/sub/deep $SHARE/sub/moved"
	fails 'Permission denied' as subject "cat $SHARE/sub/moved/.env"
	exits 1 as subject "echo text >$SHARE/conf/.env"
	all_are_served || exits 1 test -e "$SHARE/conf/.env"
	eventually exits 1 test -e "$SHARE/conf/.env"
}

@test "a hidden path two levels deep cannot be moved out by either of its parents" {
	policy "write = $SHARE" "hide = $SHARE/sub/deep/.env"
	fails 'busy' as subject "mv $SHARE/sub $SHARE/moved"
	fails 'busy' as subject "mv $SHARE/sub/deep $SHARE/sub/moved"
	# The mounts say so by themselves, without the deputy.
	prints "$SHARE/sub $SHARE/sub/deep" as subject "cut -d' ' -f5 /proc/self/mountinfo | grep -x '$SHARE/sub\\(/deep\\)*' | sort -u | xargs"
	as subject "mv $SHARE/conf $SHARE/moved"
}

@test "no link can take the place of a hidden path's directory, and lead the host's file elsewhere" {
	policy "write = $SHARE" "hide = $SHARE/later/key"
	as subject "cd $SHARE && ln -s sub link && link link other"
	fails 'Permission denied' as subject "cd $SHARE && ln -s sub later"
	fails 'Permission denied' as subject "cd $SHARE && link link later"
	exits 1 test -L "$SHARE/later"
}

@test "an open file whose last name was hidden gets no new one" {
	chmod 666 "$SHARE/plain"
	policy "write = $SHARE" "hide = $SHARE/later"
	as subject "cd $SHARE && exec 5<plain && ln -L /proc/self/fd/5 early &&
		until [ -e go ]; do sleep 0.1; done && ! ln -L /proc/self/fd/5 late" 3>&- &
	eventually test -e "$SHARE/early"
	mv "$SHARE"/{plain,later}
	rm "$SHARE/later"
	touch "$SHARE/go"
	wait $!
	exits 1 test -e "$SHARE/late"
}

@test "a path is hidden under the names that a link and a bind mount of the host give it" {
	afterwards rm /srv/link
	ln -s share /srv/link
	afterwards rmdir /srv/alias
	mkdir /srv/alias
	afterwards umount /srv/alias
	mount --bind "$SHARE" /srv/alias
	policy "read = $SHARE" 'hide = /srv/link/conf/key /srv/alias/**/.env'
	prints plain as subject "cd $SHARE && cat conf/key .env sub/deep/.env plain || true"
	policy "read = $SHARE /srv/alias/conf" "hide = $SHARE/conf/key"
	fails 'Permission denied' as subject cat /srv/alias/conf/key
}

@test "read within write stays read-only while the host replaces it" {
	# A rename needs a place outside the share, but on its filesystem.
	local app=$SHARE/app
	mkdir -m 777 "$app"
	mv "$SHARE"/{.env,conf,sub} "$app"
	policy "write = $app" "read = $app/.env $app/conf"
	poll "cd $app; echo tried; echo agent >>.env; echo agent >>conf/key; echo agent >conf/new; mkdir conf/dir; rm conf/key; echo agent >own; mv own .env"
	for _ in $(rounds); do
		sed -i s/x/y/ "$app/.env"
		install -d -m 777 "$SHARE/next"
		install -m 666 "$app/sub/deep/.env" "$SHARE/next/key"
		mv "$app/conf" "$(mktemp -ud "$SHARE/old.XXXXXX")"
		mv -T "$SHARE/next" "$app/conf"
	done
	stop_polling
	prints secret sh -c "cat $app/.env $app/conf/* $SHARE/old.*/* | sort -u"
	prints '' find "$app/conf" "$SHARE"/old.* -mindepth 1 -type d
	exits 1 as subject "echo agent >>$app/conf/key"
	eventually fails 'Read-only' as subject "mkdir $app/conf/dir"
	prints secret as subject "cat $app/conf/key && echo agent >$app/other"
}

@test "a hidden path in a grant holds when the host replaces it, and the grant still ends" {
	policy "may_request = write:$SHARE auto" "hide = $SHARE/**/.env"
	as subject agentjail request "write:$SHARE"
	sed -i s/x/y/ "$SHARE/sub/deep/.env"
	prints plain as subject "cd $SHARE && cat .env sub/deep/.env plain || true"
	as subject agentjail release --all
	fails 'No such file' as subject "cat $SHARE/plain"
}

@test "a grant ends while the host keeps replacing a hidden file in it, and the jail lives" {
	policy "may_request = write:$SHARE auto" "hide = $SHARE/.env"
	connect subject
	local jail replacer
	jail=$(jails_of subject)
	python3 -c 'import os, sys
while True: open(sys.argv[1] + "~", "w").write("secret"); os.rename(sys.argv[1] + "~", sys.argv[1])' "$SHARE/.env" 3>&- &
	replacer=$!
	afterwards kill $replacer
	for _ in $(rounds | head -n 30); do
		omits secret as subject "agentjail request write:$SHARE -- sh -c 'cat $SHARE/.env; true'"
	done
	prints "$jail" jails_of subject
	says released last_event grant_end .reason
}

@test "a grant with hidden paths in it ends cleanly, again and again" {
	policy "may_request = write:$SHARE auto" "hide = $SHARE/sub/deep $SHARE/sub/other"
	touch "$SHARE/sub/other"
	as subject "for _ in $(rounds | xargs); do agentjail request write:$SHARE/sub -- true || exit; done"
}

@test "where names are guarded, the calls on other names do what they do on the host" {
	local try='cd "$(mktemp -d)" && umask 027 && python3 -c "
import ctypes, errno, os
def show(act, *args, **named):
    try: act(*args, **named); print(\"ok\")
    except OSError as error: print(errno.errorcode[error.errno])
ctypes.CDLL(None).prctl(4, 0)  # not dumpable
for name in \"d\", \"d\", \"d/e/\", \"x/y\", \"/\", \"\": show(os.mkdir, name)
open(\"f\", \"w\").write(\"text\")
d = os.open(\"d\", os.O_RDONLY)
show(os.link, \"f\", \"g\", dst_dir_fd=d); show(os.link, \"f\", \"f\"); show(os.symlink, \"../f\", \"l\", dir_fd=d)
show(os.truncate, \"d/l\", 2); show(os.mkfifo, \"p\"); show(os.rename, \"f\", \"d\"); show(os.rename, \"f/\", \"h\")
show(os.rename, \"g\", \"h\", src_dir_fd=d); show(os.unlink, \"d\"); show(os.rmdir, \"d\"); show(os.rmdir, \"e\", dir_fd=d)
show(os.rmdir, \".\"); show(os.unlink, \"f\"); show(os.unlink, \"f\", dir_fd=99); show(os.unlink, \"a\" * 5000)
" && find . -printf "%p %M %n\n" | sort && cat h'
	policy "write = $SHARE" "hide = $SHARE/.env"
	prints "$(once alice "$try")" as subject "$try"
}

@test "a jail that is busy with guarded names freezes at once, and loses no call" {
	policy "write = $SHARE" "hide = $SHARE/.env"
	poll 'echo begun; python3 -c "
import os
while not os.path.exists(\"/tmp/stop\"): os.mkdir(\"a\"); os.rename(\"a\", \"b\"); os.rmdir(\"b\")" 2>&1'
	for _ in {1..5}; do
		sleep 0.2
		agentjail freeze subject
		agentjail thaw subject
	done
	stop_polling
	prints begun cat "$WORK/subject/seen"
}

@test "the jail ends when its coverer dies, and a read-only share without hide has none" {
	policy "read = $SHARE"
	connect subject
	exits 1 pgrep -P "$(jails_of subject monitor)" -x agentjail-cover
	policy "read = $SHARE" "hide = $SHARE/.env"
	connect subject
	pkill -KILL -P "$(jails_of subject monitor)" -x agentjail-cover
	eventually has_no_jail subject
	eventually prints cover_lost last_event jail_end .reason
}

@test "a socket and a FIFO in a read-only share are shut" {
	without_selinux
	serve "$SHARE/socket" host
	mkfifo -m 666 "$SHARE/fifo"
	prints host once alice probe call "$SHARE/socket"
	once alice ": <>$SHARE/fifo"
	policy "read = $SHARE"
	fails "$(all_are_served && echo ECONNREFUSED || echo EACCES)" as subject probe call "$SHARE/socket"
	fails 'Permission denied' as subject ": <>$SHARE/fifo"
}
