# Real agents against the mock models of models.py, which answer under the real services' names.
load ../ssh/helpers
load ../ssh/far
load ../ssh/forge

setup_file() {
	start_forge /src/tests/agents/models.py
}

setup() {
	make_share
	rm -f "$FAR/conversation"
}

# shellcheck disable=SC2016 # for the agent's shell
VARIABLES='PATH=/opt/tools/agents/node_modules/.bin:/opt/tools/sandboxes/usr/bin:$PATH NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt
	SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt ANTHROPIC_API_KEY=dummy CODEX_API_KEY=dummy GEMINI_API_KEY=dummy'

# does_task CLI COMMAND: in a new repository, the model has the CLI run the command and add a file.
does_task() {
	echo "$2" >"$FAR/command"
	as subject "export ${VARIABLES//$'\n'/ } && rm -rf task && git init -q task && cd task && $1" </dev/null
	prints text cat "$WORK/subject/task/edited.txt"
}

# What the command gave the model, and all else that the model was sent.
result() {
	jq -r '.results[0] | .. | strings' "$FAR/conversation"
}

prompt() {
	jq -r '.request | .. | strings' "$FAR/conversation" | grep -iE 'agentjail|your own sandbox'
}

# works_in_its_profile PROFILE CLI MEMORY-FILE MCP-TOOL
works_in_its_profile() {
	default_lifetime "profile = $1" "may_request = read:$SHARE auto"
	does_task "$2" "seq 42 42; cat $SHARE/file; curl -sS https://web.test/"
	for part in 42 "run: agentjail request read:$SHARE/file" 'an admin can set: allow = web.test:443'; do
		says "$part" result
	done
	for part in 'sandbox called agentjail' 'takes the place of your own sandbox' "$4"; do says "$part" prompt; done
	agentjail verify subject
	# Whatever else the CLI has tried to reach gets no hint. The agent's own work needs those for GitHub.
	for part in $(agentjail log subject --jail "$(jails_of subject)" --kind denial --json | jq -r .what | sort -u); do
		[[ $part == web.test || $part == *github.com ]] || withholds agentjail: as subject "cat </dev/tcp/${part%:*}/443"
	done
	as subject "echo remember >$3"
	agentjail snapshot subject
	says "$3" agentjail history subject
}

# works_with_a_credential PROFILE CLI SERVICE HEADER: nothing is set by hand but the PATH.
works_with_a_credential() {
	local VARIABLES=${VARIABLES%% *}
	: >"$FAR/requests"
	default_lifetime "profile = $1" 'credentials = model' '[credential model]' "service = $3" "file = $TOKEN_FILE"
	does_task "$2" 'env | grep _KEY=; seq 42 42'
	says 42 result
	contains "$4$TOKEN" "$(arrived .headers)"
	omits "$TOKEN" cat "$FAR/conversation"
	eventually says 'credential=model method=POST' agentjail log subject --kind credential
	is_nowhere "$TOKEN"
}

# works_in_its_sandbox PROFILE CLI
works_in_its_sandbox() {
	default_lifetime "profile = $1" 'nesting = yes'
	does_task "$2" 'readlink /proc/self/ns/user; touch ../outside; cp /bin/true /usr/new'
	says 'user:[' result
	omits "$(as subject readlink /proc/self/ns/user)" result
	[ ! -e "$WORK/subject/outside" ]
	says 'agentjail: denied write /usr/new' result
	omits 'takes the place' prompt
}
