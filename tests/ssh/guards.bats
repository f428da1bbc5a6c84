# What the root code does with callers and files that are not as they should be.
load helpers

knock() {
	timeout 60 python3 /src/tests/ssh/knock.py "$@"
}

@test "the vestibule's socket takes only the account's well-formed messages, and only so many channels" {
	local socket
	connect bot
	socket=/proc/$(pgrep -u bot '^sshd')/root/run/agentjail/channel
	says "does not run as the jail's account" knock "$socket" "$(id -u alice)" 1
	says 'understand jailsh' knock "$socket" "$(id -u bot)" 1 nonsense
	says 'its most channels' knock "$socket" "$(id -u bot)" 257
	eventually prints agentjail as bot uname -n
}

@test "the jail's socket takes only so many clients" {
	as bot 'cat >knock.py' </src/tests/ssh/knock.py
	says 'too many connections' as bot 'python3 knock.py /run/agentjail/socket $UID 65'
	eventually as bot agentjail why read /etc/passwd
}

@test "our helper programs refuse to be started by hand" {
	local each
	for each in build monitor helper bpf warden broker cover keeper; do
		fails ' alone' /usr/local/libexec/agentjail/agentjail-$each 3>&-
		fails ' alone' as alice /usr/local/libexec/agentjail/agentjail-$each
	done
}

@test "a configuration may be a link, but only to what is root's alone" {
	policy
	afterwards rm -r /srv/policies
	mkdir /srv/policies
	printf '%s\n' '[account subject]' 'env = FROM=link' >/srv/policies/real
	ln -s real /srv/policies/near
	ln -sf /srv/policies/near "$POLICY"
	prints link once subject 'echo $FROM'
	chown alice /srv/policies
	refused '/srv/policies is not owned by root'
	chown root /srv/policies
	ln -sf near /srv/policies/near
	refused 'cannot follow the link'
}

@test "a share cannot take the workspace's place" {
	policy 'read = /home/alice'
	once subject test -d /home/alice
	policy 'read = /home'
	refused 'where the workspace appears'
}

@test "a mount under a system directory shows, unless it cannot be overlaid" {
	afterwards rm -r /opt/mounts
	mkdir -p /opt/mounts/{plain,once,twice,empty}
	afterwards umount /opt/mounts/{twice,once,plain}
	mount -t tmpfs none /opt/mounts/plain
	echo mounted >/opt/mounts/plain/file
	# The kernel stacks no more than two.
	mount -t overlay -o lowerdir=/opt/mounts/plain:/opt/mounts/empty none /opt/mounts/once
	mount -t overlay -o lowerdir=/opt/mounts/once:/opt/mounts/empty none /opt/mounts/twice
	prints mounted once alice cat /opt/mounts/twice/file
	prints '/opt/mounts/once/file /opt/mounts/plain/file' once peer 'echo /opt/mounts/*/file'
}

@test "mounts under /etc and elsewhere, which are staged side by side, each show their own files" {
	local place places=(/etc/profile.d/mounted /opt/mounted)
	afterwards rmdir "${places[@]}"
	mkdir "${places[@]}"
	afterwards umount "${places[@]}"
	for place in "${places[@]}"; do
		mount -t tmpfs -o mode=755 none "$place"
		echo "$place" >"$place/file"
	done
	for user in self root; do
		policy "user = $user"
		prints "${places[*]}" once subject "echo \$(cat ${places[*]/%//file})"
	done
}
