# For tests of credentials: tests/lab/forge.py has the servers, and the host trusts them.
# shellcheck disable=SC2034 # the tests use these
TOKEN=dummy-0f3a9c41e7b2d568
TOKEN_FILE=/etc/agentjail-secrets/forge
BUNDLE=/etc/ssl/certs/ca-certificates.crt
API=('[credential api]' 'host = web.test:443' 'header = Authorization: Bearer {}' "file = $TOKEN_FILE")
FORGE=('[credential forge]' 'host = web.test:443' 'basic_user = bot' "file = $TOKEN_FILE")

# shellcheck disable=SC2120 # another file names a program
start_forge() {
	FAR_PROGRAM=${1:-/src/tests/lab/forge.py} /src/tests/lab/far.sh start
	cp $BUNDLE "$BATS_FILE_TMPDIR/bundle"
	cat "$FAR/cert.pem" >>$BUNDLE
	install -dm 700 "${TOKEN_FILE%/*}"
	set_token $TOKEN
}

setup_file() {
	start_forge
}

teardown_file() {
	cat "$BATS_FILE_TMPDIR/bundle" >$BUNDLE
	rm -r "${TOKEN_FILE%/*}"
	/src/tests/lab/far.sh stop
}

set_token() {
	echo "$1" >"$FAR/token"
	(umask 077 && echo "$1" >$TOKEN_FILE)
}

# with_api [RULE...]: subject has the credential for web.test, and may also reach other.test.
with_api() {
	: >"$FAR/requests"
	policy 'allow = web.test:443 other.test:443' 'credentials = api' "${API[@]}" "$@"
}

# fetch CURL-ARGUMENT...: in subject's jail.
fetch() {
	# Debian 11's curl can only fail without the body.
	as subject curl -sS "$(curl --help all | grep -om 1 -e --fail-with-body || echo --fail)" "${@@Q}"
}

# arrived JQ: of the last request that reached a server.
arrived() {
	jq -rcs "last | $1" "$FAR/requests"
}

nothing_arrived() {
	prints '' cat "$FAR/requests"
}

proxy_of() {
	pgrep -P "$(jails_of "$1" monitor)" -f '^agentjail-proxy'
}

# new_repository: /acme/app.git on the forge, with one commit on main.
new_repository() {
	REPOSITORY=$FAR/git/acme/app.git
	: >"$FAR/requests"
	rm -rf "$REPOSITORY"
	git init -q --bare -b main "$REPOSITORY"
	forge_git config receive.advertisePushOptions true
	forge_git update-ref refs/heads/main "$(forge_git commit-tree -m start "$(forge_git mktree </dev/null)")"
}

forge_git() {
	git -C "$REPOSITORY" -c user.name=forge -c user.email=forge@example.org "$@"
}

# clone_and_commit [HOST]: subject has ~/app, with a commit of its own.
clone_and_commit() {
	as subject "rm -rf app && git clone -q https://${1:-web.test}/acme/app.git && cd app &&
		git config user.name bot && git config user.email bot@example.org && git commit -q --allow-empty -m work"
}

# is_nowhere TEXT: not in subject's jail, nor in the memory of what serves it, nor in any log.
is_nowhere() {
	local pids
	pids=$(find "$(cgroup_of subject)" -name cgroup.procs -exec cat {} + | grep -vx "$(proxy_of subject)")
	# shellcheck disable=SC2046,SC2086 # several pids
	prints '' python3 /src/tests/ssh/in_memory.py "$1" $pids $(jails_of subject monitor) \
		$(warden_of subject)
	prints "$(proxy_of subject)" python3 /src/tests/ssh/in_memory.py "$1" "$(proxy_of subject)"
	as subject 'env; tar -cf - ~ /etc /run /tmp /var/tmp /dev/shm 2>/dev/null; true' >"$BATS_TEST_TMPDIR/all"
	grep -qa agentjail "$BATS_TEST_TMPDIR/all"
	exits 1 grep -rlaF -D skip -- "$1" "$BATS_TEST_TMPDIR/all" /var/log/agentjail /var/lib/agentjail
}
