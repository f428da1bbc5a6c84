load ../ssh/helpers

# play PIPELINING
play() {
	cd "$BATS_TEST_TMPDIR" || return
	cat >play.yml <<-EOF
		- hosts: all
		  tasks:
		    - copy: { content: "{{ ansible_facts.hostname }} $1", dest: ~/played }
		    - fetch: { src: ~/played, dest: fetched, flat: true }
	EOF
	ANSIBLE_PIPELINING=$1 ANSIBLE_SSH_ARGS='-o ControlMaster=auto -o ControlPersist=2s' \
		ansible-playbook -i host, -u bot -e ansible_python_interpreter=/usr/bin/python3 play.yml </dev/null 3>&- 2>&1 | cat
	prints "agentjail $1" cat fetched
}

@test "Ansible works without pipelining" {
	play false
}

@test "Ansible works with pipelining" {
	play true
}

@test "paramiko runs commands, sftp, a terminal and a forward" {
	prints 'out err 3 uploaded /dev/pts/0 hello' /usr/bin/python3 - <<-'EOF'
		import io, paramiko
		client = paramiko.SSHClient()
		client.set_missing_host_key_policy(paramiko.AutoAddPolicy())
		client.connect("127.0.0.1", username="bot")
		def run(command, **options):
		    _, out, err = client.exec_command(command, **options)
		    return out.read().decode().strip(), err.read().decode().strip(), out.channel.recv_exit_status()
		client.open_sftp().putfo(io.BytesIO(b"uploaded"), "/tmp/file")
		run("probe serve 4112 hello")
		forward = client.get_transport().open_channel("direct-tcpip", ("localhost", 4112), ("", 0))
		print(*run("echo out; echo err >&2; exit 3"), run("cat /tmp/file")[0], run("tty", get_pty=True)[0],
		      forward.recv(99).decode().strip())
		client.close()
	EOF
}

@test "a remote editor uploads a server, starts it in one channel, and reaches it by -L and -D" {
	cd "$BATS_TEST_TMPDIR"
	printf '#!/bin/sh\nuname -n >index.html\nexec python3 -m http.server -b 127.0.0.1 4113 2>/dev/null\n' >server
	chmod +x server
	connect bot -L 4114:localhost:4113 -D 4115
	afterwards disconnect bot
	scp -qp -o "ControlPath=$(socket_of bot)" server bot@host:
	as bot ./server </dev/null >/dev/null 2>&1 3>&- &
	eventually prints agentjail curl -s http://127.0.0.1:4114/
	prints agentjail curl -s --socks5-hostname 127.0.0.1:4115 http://localhost:4113/
}
