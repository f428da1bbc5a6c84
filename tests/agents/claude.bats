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
