#include "libexec/proxy/intent.h"

#include <ctype.h>
#include <fnmatch.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"

#define OVERRIDES "x-http-method-override x-http-method x-method-override"
#define METHOD_MAX 15

static bool is_read(const char *method)
{
	return text_equal(method, "GET") || text_equal(method, "HEAD");
}

static int read_methods(const struct exchange *exchange, struct intent *intent, struct error *err)
{
	const struct fields *head = &exchange->request.head;

	strings_add(&intent->methods, exchange->method);
	for (size_t i = 0; i < head->count; i++)
		if (field_is(&head->item[i], OVERRIDES))
			strings_add(&intent->methods, head->item[i].value);
	intent->writes = exchange->request.length != 0;
	for (size_t i = 0; i < intent->methods.count; i++) {
		const char *method = intent->methods.item[i];
		const size_t length = strspn(method, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-");

		if (!length || length > METHOD_MAX || method[length])
			return fail(err, "a method is one word in capitals");
		if (text_equal(method, "CONNECT") || text_after(method, "TRAC"))
			return fail(err, "%s never gets a credential", method);
		intent->writes = intent->writes || !is_read(method);
	}
	return 0;
}

/* PHP takes a dot or a space in a parameter's name for _. */
static bool overrides_method(const char *query)
{
	AUTO_STRINGS struct strings parameters = { 0 };

	text_split(query, "&;", &parameters);
	for (size_t i = 0; i < parameters.count; i++)
		if (fnmatch("[_.]method[=[]*",
			    parameters.item[i] + strspn(parameters.item[i], " +"),
			    FNM_CASEFOLD) == 0)
			return true;
	return false;
}

static int read_target(const char *target, struct intent *intent, struct error *err)
{
	const size_t length = strcspn(target, "?");

	if (target[0] != '/' || strlen(target) > HTTP_TARGET_MAX)
		return fail(err, "its target must be a path of at most 8K");
	for (const char *at = target; *at; at++)
		if (iscntrl((unsigned char)*at) || *at == ' ' || *at == '#')
			return fail(err, "its target has a space, a # or a control character");
	intent->path_text = xstrndup(target, length);
	if (target[length]) {
		intent->query = xstrdup(target + length + 1);
		while (http_decode(intent->query))
			continue;
		if (overrides_method(intent->query))
			return fail(err, "its query has _method; send the method itself");
	}
	return http_path_read(target, length, &intent->path, err);
}

/* Where the path's last part starts, if it is that one. */
static const char *ending(const char *path, const char *end)
{
	const size_t length = strlen(path);

	return length > strlen(end) && text_equal(path + length - strlen(end), end)
		       ? path + length - strlen(end)
		       : NULL;
}

/* Returns the end of the repository's name. */
static const char *find_git_step(const struct exchange *exchange, const char *target,
				 struct intent *intent)
{
	const char *path = intent->path_text, *query = target + strlen(path), *end;
	const bool posts = text_equal(exchange->method, "POST") && !query[0];

	intent->git = GIT_PUSH;
	if (posts && (end = ending(path, "/git-receive-pack")))
		return end;
	intent->git = text_equal(query, "?service=git-receive-pack") ? GIT_BEFORE_PUSH : GIT_FETCH;
	if (!intent->writes && (end = ending(path, "/info/refs")))
		return end;
	intent->git = GIT_FETCH;
	if (posts && (end = ending(path, "/git-upload-pack")) &&
	    text_equal(fields_get(&exchange->request.head, "content-type"),
		       "application/x-git-upload-pack-request"))
		return end;
	intent->git = GIT_LFS;
	if ((end = strstr(path, ".git/info/lfs/")) || (end = strstr(path, ".git/gitlab-lfs/")))
		return end;
	intent->git = GIT_NONE;
	return NULL;
}

static bool mentions_push(const struct exchange *exchange, const struct intent *intent)
{
	return http_path_touches(&intent->path, "/**/*git-receive-pack*/**") ||
	       (intent->query && strcasestr(intent->query, "git-receive-pack")) ||
	       strcasestr(fields_get(&exchange->request.head, "content-type"), "git-receive-pack");
}

int intent_read(const struct exchange *exchange, struct intent *intent, struct error *err)
{
	static const char *const single[] = { "host", "content-type", "content-encoding" };
	const char *target = exchange->target ? exchange->target : "";

	for (size_t i = 0; i < COUNT(single); i++)
		if (fields_count(&exchange->request.head, single[i]) > 1)
			return fail(err, "it has the header %s twice", single[i]);
	if (read_methods(exchange, intent, err) < 0 || read_target(target, intent, err) < 0)
		return -1;

	const char *end =
		intent->methods.count == 1 ? find_git_step(exchange, target, intent) : NULL;
	intent->strays_into_git = intent->writes && intent->git != GIT_PUSH &&
				  (mentions_push(exchange, intent) ||
				   (!end && http_path_touches(&intent->path, "/**/*.git/*/**")));
	if (!end)
		return 0;
	intent->repository_text = xstrndup(intent->path_text, (size_t)(end - intent->path_text));
	return http_path_read(intent->repository_text, strlen(intent->repository_text),
			      &intent->repository, err);
}

void intent_free(struct intent *intent)
{
	free(intent->path_text);
	free(intent->query);
	free(intent->repository_text);
	http_path_free(&intent->path);
	http_path_free(&intent->repository);
	strings_free(&intent->methods);
}
