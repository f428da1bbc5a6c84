#include "lib/policy/services.h"

#include <stddef.h>
#include <strings.h>

#define BEARER "Authorization: Bearer {}"

const struct service services[] = {
	/* To approve or dismiss a review, or to resolve its thread, can set off an auto-merge. */
	{ "github", "github.com:443 api.github.com:443", BEARER, "x-access-token",
	  "GH_TOKEN GITHUB_TOKEN",
	  .harmless = "POST /graphql POST /markdown * /repos/*/*/issues/** POST /repos/*/*/pulls "
		      "PATCH /repos/*/*/pulls/* * /repos/*/*/pulls/comments/** "
		      "POST /repos/*/*/pulls/*/comments/** "
		      "* /repos/*/*/pulls/*/requested_reviewers",
	  .api = "/api/** /repos/** /repositories/**",
	  .mutations = "createIssue updateIssue closeIssue reopenIssue addComment "
		       "updateIssueComment addReaction removeReaction addLabelsToLabelable "
		       "removeLabelsFromLabelable addAssigneesToAssignable "
		       "replaceActorsForAssignable createPullRequest updatePullRequest "
		       "closePullRequest reopenPullRequest markPullRequestReadyForReview "
		       "convertPullRequestToDraft requestReviews addPullRequestReviewThread "
		       "addPullRequestReviewThreadReply unresolveReviewThread" },
	/* A line "/merge" in a merge request merges, and "/create_merge_request" in an issue
	   branches. */
	{ "gitlab", "gitlab.com:443", BEARER, "oauth2", "GITLAB_TOKEN",
	  .harmless = "POST /api/graphql POST /api/v4/projects/*/merge_requests",
	  .api = "/api/** /**/-/**", .mutations = "",
	  .push_options = "ci.skip merge_request.create merge_request.draft merge_request.title=* "
			  "merge_request.target=*",
	  .routes_encoded = true },
	/* Claude Code asks whether to use the first, and suggests no. It then takes the second. */
	{ "anthropic", "api.anthropic.com:443", "x-api-key: {}",
	  .variables = "ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN" },
	{ "openai", "api.openai.com:443", BEARER, .variables = "OPENAI_API_KEY CODEX_API_KEY" },
	{ "gemini", "generativelanguage.googleapis.com:443", "x-goog-api-key: {}",
	  .variables = "GEMINI_API_KEY" },
	{ "npm", "registry.npmjs.org:443", BEARER, .variables = "NPM_TOKEN NODE_AUTH_TOKEN" },
	{ "huggingface", "huggingface.co:443 router.huggingface.co:443", BEARER, "user", "HF_TOKEN",
	  .harmless = "POST /api/*/*/*/paths-info/*", .bare_host = "router.huggingface.co",
	  .api = "/api/**" },
	{ 0 },
};

const struct service *service_find(const char *name)
{
	for (const struct service *each = services; each->name; each++)
		if (strcasecmp(each->name, name) == 0)
			return each;
	return NULL;
}
