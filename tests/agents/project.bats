load ../ssh/owners
load ../ssh/lending
load agents

# shellcheck disable=SC2016 # for the agent's shell
claude() {
	echo "$1" >"$FAR/command"
	its 'PATH=/opt/tools/agents/node_modules/.bin:$PATH claude -p go --allowedTools Bash Write' </dev/null
}

@test "an owner lends Claude Code a project, takes a part of its work, and it pushes its own branch" {
	add_people
	new_repository
	new_project 'profile = team' '[profile team]' 'inherit = claude' 'allow = web.test:443' 'credentials = model forge' \
		'[credential model]' 'service = anthropic' "file = $TOKEN_FILE" "${FORGE[@]}" 'push = /acme/app.git refs/heads/agent/*'
	her 'git remote add origin https://alice:her-token@web.test/acme/app.git; echo dummy >.env'
	lend
	claude 'git switch -qc agent/fix && sed -i s/^2$/two/ src/a.c && rm README && echo evil >.envrc && git add . && git commit -qm Fix; cat .env'
	says 'No such file' result

	local shown
	shown=$(project diff)
	for part in '[runs by itself] .envrc' 'deleted' edited.txt +two Fix; do contains "$part" "$shown"; done
	project apply src
	prints ' M src/a.c' her 'git status --short --untracked-files=no; [ ! -e .envrc ]'

	claude 'git push origin agent/fix; git push origin HEAD:trunk'
	prints 'agent/fix main' eval 'forge_git for-each-ref --format="%(refname:short)" | xargs'
	shown=$(by alice report mine)
	for part in 'rm README' 'Pushes        web.test refs/heads/agent/fix' '/.envrc'; do contains "$part" "$shown"; done
	omits "$TOKEN" cat "$FAR/conversation"
}
