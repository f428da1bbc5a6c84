#include "lib/policy/credential_judge.h"

#include <fnmatch.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/json_list.h"
#include "lib/base/text.h"

typedef bool path_test(const struct http_path *path, const char *pattern);

void credential_open(const json_t *definition, struct credential *credential)
{
	*credential = (struct credential){
		.name = xstrdup(json_get_text(definition, "name")),
		.header = xstrdup(json_get_text(definition, "header")),
		.basic_user = xstrdup(json_get_text(definition, "basic_user")),
		.service = service_find(json_get_text(definition, "service")),
	};
	json_array_texts(json_object_get(definition, "host"), &credential->hosts);
	json_array_texts(json_object_get(definition, "http"), &credential->http);
	json_array_texts(json_object_get(definition, "push"), &credential->push);
}

void credential_free(struct credential *credential)
{
	free(credential->name);
	free(credential->header);
	free(credential->basic_user);
	strings_free(&credential->hosts);
	strings_free(&credential->http);
	strings_free(&credential->push);
}

/* Whether "ask" or "delete" follows the first two words of a rule. */
static bool has_flag(const struct strings *words, const char *flag)
{
	return text_among(flag, (const char *const *)words->item + 2, words->count - 2);
}

static bool method_fits(const char *pattern, const char *method)
{
	return text_equal(pattern, "*") || text_equal(pattern, method) ||
	       (text_equal(pattern, "GET") && text_equal(method, "HEAD"));
}

/* Forges take a repository's name with and without .git. */
static bool names_repository(path_test *test, const struct http_path *repository,
			     const char *pattern)
{
	size_t length = strlen(pattern);

	length -= pattern[length - 1] == '/';
	length -= length > 4 && strncmp(pattern + length - 4, ".git", 4) == 0 ? 4 : 0;

	AUTO_FREE char *bare = xstrndup(pattern, length);
	AUTO_FREE char *whole = xformat("%s.git", bare);
	return test(repository, bare) || test(repository, whole);
}

char *credential_pushes(const struct credential *credential, const struct http_path *repository)
{
	char *all = NULL;

	for (size_t i = 0; i < credential->push.count; i++) {
		const char *line = credential->push.item[i];
		AUTO_FREE char *pattern = xstrndup(line, strcspn(line, " "));

		if (names_repository(http_path_within, repository, pattern))
			xappend(&all, "%s%s", all ? "," : "", line + strlen(pattern) + !all);
	}
	return all;
}

enum ruling credential_judge_ref(const struct credential *credential,
				 const struct http_path *repository, const char *ref, bool deletes)
{
	bool allowed = false, asks = false;

	for (size_t i = 0; i < credential->push.count; i++) {
		AUTO_STRINGS struct strings words = { 0 };

		text_split(credential->push.item[i], " ", &words);

		const bool for_deleting = has_flag(&words, "delete");
		allowed =
			allowed || (for_deleting == deletes &&
				    names_repository(http_path_within, repository, words.item[0]) &&
				    fnmatch(words.item[1], ref, 0) == 0);
		/* A ref that needs approval to move also needs it to go. */
		asks = asks || (has_flag(&words, "ask") && (deletes || !for_deleting) &&
				names_repository(http_path_touches, repository, words.item[0]) &&
				fnmatch(words.item[1], ref, FNM_CASEFOLD) == 0);
	}
	return !allowed ? RULING_UNLISTED : asks ? RULING_ASKS : RULING_ALLOWED;
}

bool credential_is_api(const struct credential *credential, const struct http_path *path)
{
	AUTO_STRINGS struct strings patterns = { 0 };

	if (credential->service && credential->service->api)
		text_split(credential->service->api, " ", &patterns);
	for (size_t i = 0; i < patterns.count; i++)
		if (http_path_touches(path, patterns.item[i]))
			return true;
	return false;
}

static bool is_harmless(const struct service *service, const struct http_act *act)
{
	AUTO_STRINGS struct strings words = { 0 };
	const struct strings *names = &act->path->names[READING_PLAIN];
	const struct http_path routed = { .names = { *names, *names, *names } };

	if (!service || !service->harmless ||
	    (service->bare_host && text_equal(act->host, service->bare_host)))
		return true;
	if (act->mutates || method_fits("GET", act->method) || act->repository)
		return !act->mutates;
	text_split(service->harmless, " ", &words);
	for (size_t i = 0; i + 1 < words.count; i += 2)
		if (method_fits(words.item[i], act->method) &&
		    http_path_within(service->routes_encoded ? &routed : act->path,
				     words.item[i + 1]))
			return true;
	return false;
}

/* Whether the admin has spelt out what the request does. */
static bool is_exact(const char *method, const char *pattern)
{
	return !text_equal(method, "*") && !strstr(pattern, "**") &&
	       !strchr(strrchr(pattern, '/'), '*') && pattern[strlen(pattern) - 1] != '/';
}

/* With ** in a push line's repository, any API path could pass for that repository's LFS. */
static bool pushes_at_any_depth(const struct credential *credential)
{
	for (size_t i = 0; i < credential->push.count; i++)
		if (fnmatch("*\\*\\** refs/*", credential->push.item[i], 0) == 0)
			return !credential->service;
	return false;
}

enum ruling credential_judge_http(const struct credential *credential, const struct http_act *act)
{
	/* Whoever may push to a repository may fetch from it. */
	AUTO_FREE char *pushes =
		act->repository && !(act->is_lfs && pushes_at_any_depth(credential))
			? credential_pushes(credential, act->repository)
			: NULL;
	bool allowed = !credential->http.count || pushes, exact = false;

	for (size_t i = 0; i < credential->http.count; i++) {
		AUTO_STRINGS struct strings words = { 0 };

		text_split(credential->http.item[i], " ", &words);
		if (!method_fits(words.item[0], act->method))
			continue;
		if (has_flag(&words, "ask") && http_path_touches(act->path, words.item[1]))
			return RULING_ASKS;
		if (http_path_within(act->path, words.item[1])) {
			allowed = true;
			exact = exact || is_exact(words.item[0], words.item[1]);
		}
	}
	if (!allowed)
		return RULING_UNLISTED;
	return is_harmless(credential->service, act) || (exact && !act->mutates) ? RULING_ALLOWED
										 : RULING_GUARDED;
}
