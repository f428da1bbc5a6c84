# A test host that cannot start says why.
load helpers

LAB=/src/tests/lab

@test "a lab names the library that its sshd lacks" {
	local server library
	server=$(compgen -G /usr/lib/openssh/sshd-session || command -v sshd)
	library=$(realpath "$(ldd "$server" | awk '/libwrap/ { print $3 }')")
	$LAB/sshd.sh check
	afterwards umount "$library"
	mount --bind /dev/null "$library"
	fails libwrap.so $LAB/sshd.sh check
}

@test "a lab shows sshd's reason for refusing a person" {
	afterwards chmod 700 /home/alice/.ssh
	chmod 777 /home/alice/.ssh
	fails 'bad ownership or modes for directory /home/alice/.ssh' $LAB/sshd.sh check
}

@test "a lab says what the machine lacks" {
	fails 'this needs root' setpriv --reuid alice $LAB/lab.sh true
	fails 'root cannot make namespaces here' setpriv --bounding-set -sys_admin $LAB/lab.sh true
	fails 'no cgroup v2' unshare --mount sh -c "umount -l /sys/fs/cgroup && $LAB/lab.sh true"
	fails '/sys/fs/cgroup is read-only' \
		unshare --mount sh -c "mount -o remount,bind,ro /sys/fs/cgroup && $LAB/lab.sh true"
	fails 'ssh-keygen is not on PATH' \
		unshare --mount sh -c "mount --bind /dev/null /usr/bin/ssh-keygen && $LAB/lab.sh true"
}
