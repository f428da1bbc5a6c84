# What a credential may push, and the ways around that.
load helpers
load far
load forge

# with_pushes RULE...: subject has a clone, and a credential with these rules.
with_pushes() {
	new_repository
	policy 'allow = web.test:443' 'credentials = forge' "${FORGE[@]}" "$@"
	clone_and_commit
}

push() {
	as subject git -C app push "${@@Q}"
}

branches() {
	forge_git for-each-ref --format='%(refname:short)' | xargs
}

no_push_arrived() {
	omits '"POST", "target": "/acme/app.git/git-receive-pack' cat "$FAR/requests"
}

# packets LINE...: a push's commands, with a flush after them.
packets() {
	local line
	for line; do printf '%04x%s' $((${#line} + 4)) "$line"; done
	printf 0000
}

# post PATH [CURL-ARGUMENT...]: stdin, as git would send it.
post() {
	fetch --path-as-is --data-binary @- -H 'Content-Type: application/x-git-receive-pack-request' "${@:2}" "https://web.test$1"
}

@test "push: without a push line a credential fetches, and git says why it cannot push" {
	with_pushes
	fails 'remote: agentjail: the credential forge may not push to /acme/app.git; an admin can add `push = /acme/app.git refs/heads/BRANCH`' push
	says 'no git push' as subject agentjail status
	no_push_arrived
}

@test "push: a branch that a line allows goes through, and another is refused with the allowed ones" {
	with_pushes 'push = /acme/app refs/heads/bot/*'
	fails '[remote rejected] main -> main (agentjail: the credential forge may not push refs/heads/main; here it may push refs/heads/bot/*' push
	denial_is 'POST web.test/acme/app.git/git-receive-pack unlisted'
	says 'push = /acme/app.git refs/heads/main' as subject agentjail why
	says 'push /acme/app refs/heads/bot/*' as subject agentjail status
	no_push_arrived
	push origin HEAD:bot/fix
	prints 'bot/fix main' branches
	eventually says "refs/heads/bot/fix 000000000000..$(forge_git rev-parse --short=12 bot/fix)" last_event credential .refs
	is_nowhere "$TOKEN"
}

@test "push: one bad ref refuses the whole, and a tag or a deletion needs its own line" {
	with_pushes 'push = /acme/app refs/heads/bot/*' 'push = /acme/app refs/heads/bot/old* delete'
	fails 'may not push refs/heads/main' push origin HEAD:bot/fix HEAD:main
	fails 'may not push refs/tags/v1' push origin HEAD:bot/fix HEAD:refs/tags/v1
	no_push_arrived
	push origin HEAD:bot/fix HEAD:bot/old
	fails 'may not delete refs/heads/bot/fix' push origin :bot/fix
	push origin :bot/old
	prints 'bot/fix main' branches
}

@test "push: a large one streams, over either version of HTTP, and is still refused in git's words" {
	local version
	with_pushes 'push = /acme/* refs/heads/bot/*'
	for version in HTTP/1.1 HTTP/2; do
		as subject "cd app && git config http.version $version && head -c 8M /dev/urandom >large && git add large && git commit -qm large"
		fails 'may not push refs/heads/main' push
		push -o note origin "HEAD:bot/$version"
		prints "$(as subject git -C app rev-parse HEAD)" forge_git rev-parse "bot/$version"
	done
}

@test "push: many refs, which git compresses, are all read" {
	with_pushes 'push = /acme/app refs/heads/bot/*'
	as subject 'cd app && seq -f "create refs/heads/bot/%g HEAD" 300 | git update-ref --stdin'
	fails 'may not push refs/heads/main' push origin 'refs/heads/bot/*' main
	no_push_arrived
	push -q origin 'refs/heads/bot/*'
	equal 301 "$(branches | wc -w)"
}

@test "push: compression, another path or an odd form hides no ref" {
	local zero=0000000000000000000000000000000000000000 head path
	with_pushes 'push = /acme/app refs/heads/bot/* delete'
	head=$(forge_git rev-parse main)
	forge_git branch release main
	forge_git branch bot/old main
	packets "$head $zero refs/heads/release" >"$BATS_TEST_TMPDIR/bad"
	fails 'may not delete refs/heads/release' post /acme/app.git/git-receive-pack -H 'Content-Encoding: gzip' < <(gzip <"$BATS_TEST_TMPDIR/bad")
	fails 'cannot be read' post /acme/app.git/git-receive-pack -H 'Content-Encoding: gzip' < <(printf 0000 | gzip && gzip <"$BATS_TEST_TMPDIR/bad")
	fails 'cannot be read' post /acme/app.git/git-receive-pack -H 'Content-Encoding: br' <"$BATS_TEST_TMPDIR/bad"
	fails 'cannot be read' post /acme/app.git/git-receive-pack < <(packets "$head $zero refs/heads/bot/../release")
	for path in git-receive-pack/ git-receive-pack?x git-receive%2dpack GIT-RECEIVE-PACK 'git-receive-pack;x' \
		git-upload-pack 'info/refs?service=git-receive-pack' refs/heads/release; do
		fails 'no push as git sends one' post "/acme/app.git/$path" <"$BATS_TEST_TMPDIR/bad"
	done
	fails 'no push as git sends one' post /acme/app.git/git-receive-pack -X GET <"$BATS_TEST_TMPDIR/bad"
	fails 'may not push to /acme/other.git' post /acme/other.git/git-receive-pack <"$BATS_TEST_TMPDIR/bad"
	prints 'bot/old main release' branches
	post /acme/app.git/git-receive-pack -H 'Content-Encoding: gzip' < <(packets "$head $zero refs/heads/bot/old" | gzip)
	prints 'main release' branches
}

@test "push: with ask, an admin sees the commits, and approves that push alone" {
	local old new
	with_pushes 'push = /acme/app refs/heads/*' 'push = /acme/app refs/heads/main ask'
	old=$(forge_git rev-parse main) new=$(as subject git -C app rev-parse HEAD)
	ask subject git -C app push
	says "push:forge web.test/acme/app.git refs/heads/main $old..$new" agentjail requests
	no_push_arrived
	agentjail approve "$ID"
	answered 0 'main -> main'
	prints "$new" forge_git rev-parse main

	as subject git -C app commit -q --allow-empty -m more
	ask subject git -C app push
	agentjail deny "$ID"
	answered 1 '[remote rejected] main -> main (agentjail: this needs approval, and the approver has denied'
	prints "$new" forge_git rev-parse main
	push origin HEAD:free
}

@test "push: the agent's owner can approve it" {
	/src/tests/lab/sudo.sh
	with_pushes 'push = /acme/app refs/heads/main ask' '[account subject]' 'owner = alice'
	agentjail reload
	ask subject git -C app push
	says "push:forge web.test/acme/app.git refs/heads/main" once alice agentjail requests
	once alice agentjail approve "$ID"
	answered 0 'main -> main'
}

@test "push: one with more refs than an approver can be shown is refused" {
	with_pushes 'push = /acme/app refs/heads/* ask'
	rm -f /run/agentjail/queues/subject
	fails 'too long to show for approval' push origin HEAD:refs/heads/branch{1..40}
	no_push_arrived
	ask subject git -C app push origin HEAD:refs/heads/branch{1..2}
	agentjail approve "$ID"
	answered 0 branch2
}

# with_service NAME HOSTS [RULE...]
with_service() {
	: >"$FAR/requests"
	policy "allow = $2" 'credentials = forge' '[credential forge]' "service = $1" "file = $TOKEN_FILE" "${@:3}"
}

graphql() {
	fetch -d "$(jq -n --arg query "$1" '{$query}')" https://api.github.com/graphql
}

@test "push: GitHub's API is no way around the ref rules" {
	local api=https://api.github.com/repos/acme/app
	with_service github 'github.com:443 api.github.com:443' 'push = /acme/app refs/heads/bot/*'
	fails 'could move a ref' fetch -X PATCH -d '{}' $api/git/refs/heads/main
	denial_is 'PATCH api.github.com/repos/acme/app/git/refs/heads/main moves_refs'
	fails 'could move a ref' fetch -X PUT -d '{}' $api/pulls/1/merge
	fails 'could move a ref' fetch -X PUT -d '{}' $api/contents/README
	fails 'could move a ref' fetch -d '{}' $api/keys
	fails 'could move a ref' graphql 'mutation { addComment(input: {}) { x } updateRef(input: {}) { x } }'
	fails 'could move a ref' graphql $'mutation { updateRef( # addComment(\n input: {}) { x } }'
	nothing_arrived
	prints welcome fetch -d '{}' $api/pulls
	prints welcome fetch $api/git/refs/heads/main
	fails 'could move a ref' graphql 'mutation { addPullRequestReview(input: {event: APPROVE}) { x } }'
	says octo-bot graphql '{ viewer { login } }'
	says octo-bot graphql 'mutation New($input: X!) { createPullRequest(input: $input) { x } }'
	contains 'content-type: application/json' "$(arrived .headers)"

	new_repository
	clone_and_commit github.com
	push origin HEAD:bot/fix
	contains "Basic $(printf %s "x-access-token:$TOKEN" | base64)" "$(arrived .headers)"

	with_service github api.github.com:443 'http = PUT /repos/acme/app/pulls/*/merge'
	prints welcome fetch -X PUT -d '{}' $api/pulls/1/merge
}

@test "push: nor are GitLab's API and push options" {
	with_service gitlab gitlab.com:443 'push = /acme/app refs/heads/bot/*'
	new_repository
	clone_and_commit gitlab.com
	fails 'could move a ref' fetch -d '{}' https://gitlab.com/api/v4/projects/acme%2Fapp/repository/commits
	fails 'push option merge_request.auto_merge could move a ref' push -o merge_request.auto_merge origin HEAD:bot/fix
	prints welcome fetch -d '{}' https://gitlab.com/api/v4/projects/acme%2Fapp/merge_requests
	push -o merge_request.create origin HEAD:bot/fix
}

@test "push: nor is Hugging Face's API, while its models answer" {
	local api=https://huggingface.co/api/models/acme/app
	with_service huggingface 'huggingface.co:443 router.huggingface.co:443' 'push = /acme/app refs/heads/bot/*'
	prints agentjail-stand-in as subject printenv HF_TOKEN
	fails 'could move a ref' fetch -d '{}' $api/commit/main
	fails 'could move a ref' fetch -X DELETE $api/branch/main
	nothing_arrived
	prints welcome fetch -d '{}' $api/paths-info/main
	prints welcome fetch https://huggingface.co/acme/app/resolve/main/config.json
	prints welcome fetch -d '{}' https://router.huggingface.co/v1/chat/completions
	new_repository
	clone_and_commit huggingface.co
	fails 'may not push' push origin main
	push origin HEAD:bot/fix
}

@test "push: a line for repositories at any depth opens no path of an API" {
	local path
	: >"$FAR/requests"
	policy 'allow = web.test:443' 'credentials = forge' "${FORGE[@]}" 'push = /** refs/heads/bot/*' 'http = GET /open'
	for path in x.git/info/lfs/objects/batch x/git-upload-pack; do
		fails 'no http line' fetch -H 'Content-Type: application/json' -d '{}' "https://web.test/api/v1/contents/$path"
	done
	nothing_arrived
	clone_and_commit
	as subject git -C app push origin HEAD:bot/work
}

@test "push: an admin's why has the reason that the agent got" {
	with_pushes 'push = /acme/app.git refs/heads/agent/*'
	for _ in 1 2; do fails 'may not push' push origin main; done
	disconnect subject
	says 'the credential forge may not push refs/heads/main' agentjail why --as subject
	says 'push = /acme/app.git refs/heads/main' agentjail why --as subject
}

@test "push: git's user is told when the server rejects the value" {
	with_pushes
	omits 401 as subject git -C app fetch
	afterwards set_token "$TOKEN"
	echo dummy-newer-value >"$FAR/token"
	fails 'the server has answered 401 to the credential forge' as subject git -C app fetch
}
