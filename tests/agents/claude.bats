load agents

CLAUDE='claude -p go --allowedTools Bash Write'

@test "Claude Code works under its profile" {
	works_in_its_profile claude "$CLAUDE" .claude/CLAUDE.md mcp__agentjail__request
}

@test "Claude Code works without nesting, also when its settings ask for its sandbox" {
	default_lifetime 'profile = claude'
	does_task "$CLAUDE --settings '{\"sandbox\": {\"enabled\": true}}'" 'seq 42 42'
	prints 42 eval 'result | grep -x 42'
}

@test "Claude Code works in its own sandbox with nesting" {
	works_in_its_sandbox claude "$CLAUDE --settings '{\"sandbox\": {\"enabled\": true, \"allowUnsandboxedCommands\": false}}'"
}

@test "Claude Code works with a model key that it cannot read" {
	works_with_a_credential claude "$CLAUDE" anthropic 'x-api-key: '
}

screen() {
	as subject tmux capture-pane -p
}

@test "at a terminal, Claude Code works with a credential for someone who takes each suggested answer" {
	default_lifetime 'profile = claude' 'credentials = model' '[credential model]' 'service = anthropic' "file = $TOKEN_FILE"
	echo 'seq 42 42' >"$FAR/command"
	: >"$FAR/requests"
	as subject "rm -rf .claude .claude.json; tmux new-session -d -x 120 -y 50 '${VARIABLES%% *} claude go'"
	take_answers() {
		screen | tee -a "$BATS_TEST_TMPDIR/screens" >"$BATS_TEST_TMPDIR/screen"
		# Whether to trust the directory is the one question to which she must say yes.
		! grep -q '❯.*No, exit' "$BATS_TEST_TMPDIR/screen" || as subject tmux send-keys Down
		as subject 'sleep 0.5; tmux send-keys Enter; sleep 0.5'
		grep -q v1/messages "$FAR/requests"
	}
	eventually take_answers || complain "$(screen)"
	says '❯ No (recommended)' cat "$BATS_TEST_TMPDIR/screens"
	says "x-api-key: $TOKEN" jq -r 'select(.target | test("v1/messages")) | .headers' "$FAR/requests"
}
