# A host that runs out of something, or changes under live jails.
load stress

# fill DIR: moves it to a small filesystem of its own, and uses that up.
fill() {
	local small=$BATS_TEST_TMPDIR/small
	mkdir "$small"
	mount -t tmpfs -o "size=8M,mode=$(stat -c %a "$1")" none "$small"
	afterwards umount "$small"
	cp -a "$1/." "$small"
	mount --bind "$small" "$1"
	afterwards umount -l "$1"
	fails 'No space left' cp /dev/zero "$1/filler"
}

@test "with the log's disk full, agents are refused and people get in" {
	fill /var/log
	refused 'No space left on device'
	prints hello once alice echo hello
	rm /var/log/filler
	once subject true
}

@test "with the workspaces' disk full, only an agent that may fill it gets in, and loses nothing" {
	policy 'state = notes' 'disk = unlimited'
	once subject 'echo first >notes'
	eventually has_no_jail subject
	fill /var/lib/agentjail
	fails 'nearly full' once bot true
	fails 'No space left on device' once subject 'head -c 1M /dev/zero >large'
	once subject 'echo later 1<>notes'
	eventually says 'No space left' last_event snapshot_failed .reason
	prints hello once alice echo hello
	rm /var/lib/agentjail/filler
	prints later once subject cat notes
	agentjail rollback subject HEAD~1
	prints first once subject cat notes
}

@test "with /run full, new jails are refused, and live ones and people go on" {
	fill /run/agentjail
	rm /run/agentjail/filler
	afterwards disconnect bot
	connect bot
	fails 'No space left' cp /dev/zero /run/agentjail/filler
	refused 'No space left on device'
	prints hello as bot echo hello
	prints hello once alice echo hello
	rm /run/agentjail/filler
	once subject true
}

scarce_descriptors() {
	local most said whole=0 refused=0
	for ((most = 12; whole < 3; most += $(size 1 3))); do
		local sshd=(-o "ProxyCommand=prlimit --nofile=$most $(command -v sshd) -i")
		once alice "${sshd[@]}" true || continue
		if said=$(once bot "${sshd[@]}" uname -n 2>&1); then
			equal agentjail "$said"
			whole=$((whole + 1))
		else
			contains 'Too many open files' "$said $(last_event refusal .reason)" || complain "with $most"
			refused=$((refused + 1))
		fi
	done
	((refused > 0))
}

@test "with too few descriptors, agents are refused with that cause where people get in" {
	leaves_nothing scarce_descriptors
}

# Until it is killed.
keep_replacing() {
	local side
	while :; do
		for side in left right; do
			printf '%s\n' '[account subject]' "env = FIRST=$side" "env = LAST=$side" >"$POLICY.new"
			mv "$POLICY.new" "$POLICY"
		done
	done
}

@test "a login gets one whole configuration while it is being replaced" {
	local seen=''
	policy 'env = FIRST=left' 'env = LAST=left'
	keep_replacing 3>&- &
	afterwards kill $!
	for _ in $(seq "$(size 200 25)"); do
		seen+=$(once subject 'echo $FIRST-$LAST')$'\n'
	done
	prints $'left-left\nright-right' sort -u <<<"${seen%$'\n'}"
}

# replace FILE...: as a package manager does, by a new file of the same name.
replace() {
	local file
	for file in "$@"; do cp -p "$file" "$file.new" && mv "$file.new" "$file"; done
}

@test "an upgrade of agentjail leaves live jails whole, and new logins join them" {
	local jail
	policy 'scope = account' 'may_request = read:/srv/share auto'
	make_share
	as subject 'echo kept >/tmp/mark; setsid sleep 304 >/dev/null 2>&1 &'
	jail=$(jails_of subject)
	replace /usr/local/{bin/{agentjail,jailsh},libexec/agentjail/*,share/agentjail/*.*} /usr/lib/*/security/pam_agentjail.so
	says 'Nothing to change' agentjail setup

	prints kept as subject cat /tmp/mark
	prints kept once subject cat /tmp/mark
	as subject agentjail request read:/srv/share -- ls /srv/share
	fails 'denied net unknown.test' as subject getent hosts unknown.test
	equal "$jail" "$(jails_of subject)"
	pgrep -f '^sleep 304'
	prints agentjail once bot uname -n
	prints hello once alice echo hello
}

@test "after an upgrade of the host's packages, live jails go on and new ones have the new files" {
	afterwards rm -rf /opt/package
	mkdir /opt/package
	echo old | tee /opt/package/{used,unused}
	cp /usr/bin/sleep /opt/package
	afterwards disconnect bot
	as bot 'cat /opt/package/used; setsid /opt/package/sleep 305 >/dev/null 2>&1 &'
	replace /opt/package/*
	echo new | tee /opt/package/{used,unused,added}

	[[ $(as bot cat /opt/package/used) = @(old|new) ]]
	prints $'new\nnew' as bot cat /opt/package/{unused,added}
	pgrep -f 'sleep 305'
	prints new once peer cat /opt/package/used
}

@test "a library that an upgrade has broken is named, and people get in" {
	local library
	library=$(ldd /usr/local/libexec/agentjail/agentjail-warden | awk '/libevent/ { print $3 }')
	afterwards disconnect bot
	connect bot
	afterwards umount "$(realpath "$library")"
	mount --bind /dev/null "$library"
	refused libevent
	prints hello as bot echo hello
	prints hello once alice echo hello
}
