# Accounts and groups from a real NSS module, libnss-extrausers.
load ../ssh/helpers

NAME='4build+agent@long-name.corp.example.org'

setup_file() {
	mkdir -p /var/lib/extrausers
	printf '%s:x:%s:1200000500::/home/%s:%s\n' "$NAME" 1200000001 odd /usr/local/bin/jailsh \
		'CORP\agent' 1200000002 corp /usr/local/bin/jailsh person 1200000003 person /bin/bash >/var/lib/extrausers/passwd
	cut -d: -f1 /var/lib/extrausers/passwd | sed 's/$/:*:19000:0:99999:7:::/' >/var/lib/extrausers/shadow
	printf '%s\n' 'domain users:x:1200000500:' "project:x:1200000600:$NAME" >/var/lib/extrausers/group
	sed -i '/^hosts/! s/$/ extrausers/' /etc/nsswitch.conf
	install -d -o 1200000001 /home/odd
	install -o 1200000001 /dev/null /home/odd/earlier
	agentjail add "$NAME" --adopt --key "$KEY"
	agentjail add 'CORP\agent' --adopt --key "$KEY"
}

@test "a directory's account has its name, groups and files inside" {
	prints "$NAME 1200000001 domain users earlier" once "$NAME" 'echo $(id -un) $(id -u) $(id -gn) $(ls)'
	says "$NAME: found no way around" agentjail doctor
}

@test "a directory's group selects a policy and opens a share" {
	make_share
	chown :project "$SHARE"
	chmod 2770 "$SHARE"
	policy "write = $SHARE" '[group project]' "write = $SHARE" '[group "domain users"]' 'open_files = 99'
	prints 99 once "$NAME" "touch $SHARE/file && ulimit -n"
	prints "$NAME project" stat -c '%U %G' "$SHARE/file"
	fails 'Permission denied' as subject "touch $SHARE/other"
}

@test "a name with a backslash and no home can be adopted and removed" {
	prints 'CORP\agent' once 'CORP\agent' id -un
	agentjail remove 'CORP\agent' --purge
	exits 255 once 'CORP\agent' true
}

@test "a directory's account must have jailsh before it is adopted" {
	fails 'set its shell to /usr/local/bin/jailsh there' agentjail add person --adopt --key "$KEY"
	omits agentjail-agents id person
}
