load agents

@test "Gemini CLI works under its profile" {
	works_in_its_profile gemini 'gemini -p go --yolo --skip-trust -m gemini-2.5-flash' .gemini/GEMINI.md mcp_agentjail_request
}

@test "Gemini CLI works with a model key that it cannot read" {
	works_with_a_credential gemini 'gemini -p go --yolo --skip-trust -m gemini-2.5-flash' gemini 'x-goog-api-key: '
}
