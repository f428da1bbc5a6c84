# What the host covers with a mount of its own stays covered in a jail.
load helpers

# over PLACE MOUNT-ARGUMENT...
over() {
	mount "${@:2}" "$1"
	afterwards umount "$1"
}

# make_secrets DIR: files that anyone may read, and that mask_secrets will cover.
make_secrets() {
	afterwards rm -r "$1"
	mkdir -p "$1"/{kernel,stacked,empty,closed,above/below}
	echo dummy | tee "$1"/{null,private,fifo,{kernel,stacked,empty,closed,above/below}/file} >/dev/null
}

mask_secrets() {
	local ours
	ours=$(mktemp -d -p "$BATS_TEST_TMPDIR")
	mkdir "$ours"/{a,b,once}
	install -m 600 /dev/null "$ours/private"
	mkfifo "$ours/fifo"
	over "$1/null" --bind /dev/null
	over "$1/private" --bind "$ours/private"
	over "$1/fifo" --bind "$ours/fifo"
	over "$1/kernel" -t mqueue none
	over "$1/empty" -t tmpfs none
	over "$1/closed/file" --bind /dev/null
	# The kernel stacks no more than two overlays, so the jail can have none of this one.
	over "$ours/once" -t overlay -o "lowerdir=$ours/a:$ours/b" none
	over "$1/stacked" -t overlay -o "lowerdir=$ours/once:$ours/b" none
	# A mount that another has put out of sight covers nothing.
	over "$1/above/below" -t mqueue none
	over "$1/above" -t tmpfs -o mode=755 none
	mkdir "$1/above/below"
	echo shown >"$1/above/below/file"
}

@test "a file or directory that the host masks under /usr, /opt or /etc does not show" {
	local place places=(/usr/local/masked /opt/masked /etc/profile.d/masked)
	for place in "${places[@]}"; do make_secrets "$place"; done
	prints 24 once peer "grep -rl dummy ${places[*]} | wc -l"
	for place in "${places[@]}"; do mask_secrets "$place"; done
	for user in self root; do
		policy "user = $user"
		prints $'shown\nshown\nshown' as subject "grep -rhs . ${places[*]} || true"
		prints '' as subject cat /opt/masked/null
		fails 'Permission denied' as subject cat /opt/masked/private
	done
}

@test "a mask in a closed directory still holds when the host opens that directory" {
	make_secrets /opt/masked
	over /opt/masked/closed/file --bind /dev/null
	for user in self root; do
		chmod 700 /opt/masked/closed
		policy "user = $user"
		connect subject
		chmod 755 /opt/masked/closed
		prints dummy as subject 'cat /opt/masked/{closed,empty}/file 2>/dev/null || true'
	done
}

@test "a mask in a base holds too" {
	afterwards rm -r /srv/base
	mkdir -p /srv/base/{usr,etc}
	cp -P /bin /lib* /srv/base
	over /srv/base/usr --bind -o ro /usr
	make_secrets /srv/base/opt/masked
	[ "$(mac)" != SELinux ] || chcon -Rh -t usr_t /srv/base/{bin,lib*,etc,opt} /srv/base/opt
	policy 'base = /srv/base'
	prints 8 once subject 'grep -rl dummy /opt | wc -l'
	mask_secrets /srv/base/opt/masked
	prints shown once subject 'grep -rhs . /opt || true'
}
