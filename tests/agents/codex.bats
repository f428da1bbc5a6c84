load agents

@test "Codex works under its profile" {
	works_in_its_profile codex 'codex exec -m mock go' .codex/AGENTS.md mcp__agentjail
}

@test "Codex works without nesting when its settings ask for its sandbox, and explains a command line that does" {
	default_lifetime 'profile = codex'
	afterwards rm "$WORK/subject/.codex/config.toml"
	as subject 'mkdir -p .codex && echo "sandbox_mode = \"workspace-write\"" >.codex/config.toml'
	does_task 'codex exec -m mock go' 'seq 42 42'
	exits 1 does_task 'codex exec -m mock --sandbox workspace-write go' 'seq 42 42'
	says 'an admin can set: nesting = yes' result
}

@test "Codex works in its own sandbox with nesting" {
	works_in_its_sandbox codex 'codex exec -m mock --sandbox workspace-write go'
}

@test "Codex works with a model key that it cannot read" {
	works_with_a_credential codex 'codex exec -m mock go' openai 'authorization: Bearer '
}
