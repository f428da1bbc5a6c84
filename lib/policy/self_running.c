#include "lib/policy/self_running.h"

#include <fnmatch.h>
#include <string.h>

#include "lib/base/cleanup.h"

/* clang-format off */
static const char *const patterns[] = {
	/* Shells and ssh */
	".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".profile", ".zshrc",
	".zshenv", ".zprofile", ".config/fish", ".envrc", ".mise.toml", "mise.toml", ".ssh",
	/* git, and managers of its hooks */
	".git/config", ".git/hooks/!(*.sample)", ".gitconfig", ".config/git", ".gitattributes",
	".gitmodules", ".githooks", ".husky", ".pre-commit-config.y*ml", "lefthook*.y*ml", ".lefthook*",
	/* Editors */
	".vscode/tasks.json", ".vscode/settings.json", ".vscode/launch.json", "*.code-workspace",
	".devcontainer*", ".idea/runConfigurations", ".idea/workspace.xml", ".vimrc", ".exrc", ".nvim.lua",
	".dir-locals.el",
	/* CI */
	".github/workflows", ".github/actions", ".gitlab-ci.yml", ".circleci", "Jenkinsfile", ".ci",
	".travis.yml", "azure-pipelines.yml", ".buildkite",
	/* Scripts of packages */
	"package.json", ".npmrc", ".yarnrc*", ".pnpmfile.cjs", "setup.py", "conftest.py", "*.pth",
	"sitecustomize.py", "build.rs", ".cargo/config*",
	/* Agents' instructions and settings */
	"AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", ".claude/settings*.json", ".claude/commands",
	".claude/agents", ".claude/skills", ".claude/hooks", ".mcp.json", ".codex/config.toml",
	".gemini/settings.json", ".cursorrules", ".cursor/rules", ".cursor/mcp.json",
	".github/copilot-instructions.md",
};
/* clang-format on */

bool runs_by_itself(const char *path)
{
	for (const char *rest = path; rest; rest = strchr(rest, '/')) {
		rest += *rest == '/';
		for (size_t i = 0; i < COUNT(patterns); i++)
			if (fnmatch(patterns[i], rest,
				    FNM_PATHNAME | FNM_LEADING_DIR | FNM_CASEFOLD | FNM_EXTMATCH) ==
			    0)
				return true;
	}
	return false;
}
