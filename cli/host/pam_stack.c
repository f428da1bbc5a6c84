#include "cli/host/pam_stack.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/text.h"
#include "lib/store/pam_rules.h"
#include "lib/sys/file.h"
#include "lib/sys/presence.h"

static const struct service {
	const char *name;
	const char *snippet;
	enum { REQUIRED, IF_PRESENT, OURS } kind;
} services[] = {
	{ "sshd", "login", REQUIRED },	     { PAM_RUN_SERVICE, "run", OURS },
	{ "cron", "scheduler", IF_PRESENT }, { "crond", "scheduler", IF_PRESENT },
	{ "atd", "scheduler", IF_PRESENT },
};

static const char *next_line(const char *line)
{
	line = strchrnul(line, '\n');
	return line + (*line == '\n');
}

char *pam_stack_edit(const char *stack, const char *block, struct error *err)
{
	AUTO_FREE char *rest = xstrdup("");
	bool within = false;

	for (const char *line = stack; *line; line = next_line(line)) {
		const bool marker = text_after(line, within ? PAM_BLOCK_END : PAM_BLOCK_BEGIN);

		if (!within && !marker)
			xappend(&rest, "%.*s", (int)(next_line(line) - line), line);
		within = within != marker;
	}
	if (within) {
		fail(err, "the line \"%s\" is missing; put it back, or take the block out",
		     PAM_BLOCK_END);
		return NULL;
	}
	if (!block)
		return xstrdup(rest);

	/* Some tools look for this on the first line. */
	const char *body = text_after(rest, "#%PAM") && strchr(rest, '\n') ? next_line(rest) : rest;
	return xformat("%.*s" PAM_BLOCK_BEGIN
		       " (\"agentjail setup\" rewrites these lines)\n%s" PAM_BLOCK_END "\n%s",
		       (int)(body - rest), rest, block, body);
}

/* PAM falls back on a vendor's file, which we must not change. */
static int check_no_vendor(const char *name, struct error *err)
{
	static const char *const dirs[] = { "/usr/lib/pam.d", "/usr/etc/pam.d" };

	for (size_t i = 0; i < COUNT(dirs); i++) {
		AUTO_FREE char *path = xformat("%s/%s", dirs[i], name);

		if (file_exists(path))
			return fail(err, "%s needs our lines; run: cp %s %s", name, path, PAM_DIR);
	}
	return 0;
}

/* A service without a rule of some type gets those of "other". Ours would put an end to that. */
static int keep_fallbacks(const char *service, char **block, struct error *err)
{
	static const char *const types[] = { "auth", "account", "session" };
	AUTO_PAM_RULES struct pam_rules ours = { 0 };

	pam_rules_parse(*block, &ours);
	for (size_t i = 0; i < COUNT(types); i++) {
		AUTO_PAM_RULES struct pam_rules own = { 0 }, other = { 0 };
		bool added = false;

		for (size_t j = 0; j < ours.count; j++)
			added = added || text_equal(ours.item[j].type, types[i]);
		if (pam_rules_load(service, types[i], &own, err) < 0 ||
		    (!own.count && pam_rules_load("other", types[i], &other, err) < 0))
			return -1;
		if (added && other.count)
			xappend(block, "%-8s include  other\n", types[i]);
	}
	return 0;
}

/* Sets *wanted to what the service's file should hold, which is NULL for no file. */
static int plan(const struct service *service, const char *path, const char *now, bool present,
		char **wanted, struct error *err)
{
	AUTO_FREE char *snippet_path = xformat("%s/pam/%s", DATADIR, service->snippet);
	AUTO_FREE char *block = present ? file_read(AT_FDCWD, snippet_path) : NULL;

	if (present && !block)
		return fail_errno(err, "read %s", snippet_path);
	if (service->kind == OURS) {
		*wanted = block ? xstrdup(block) : NULL;
		return 0;
	}
	if (!now && present && check_no_vendor(service->name, err) < 0)
		return -1;
	if (!now)
		return service->kind == REQUIRED && present
			       ? fail(err, "%s is missing; install the OpenSSH server", path)
			       : 0;
	if (block && keep_fallbacks(service->name, &block, err) < 0)
		return -1;
	*wanted = pam_stack_edit(now, block, err);
	return *wanted ? 0 : fail_within(err, "%s", path);
}

/* Without `changes`, only compares. */
static int visit(struct changes *changes, bool present, struct error *err)
{
	for (const struct service *service = services; service < services + COUNT(services);
	     service++) {
		AUTO_FREE char *path = xformat("%s/%s", PAM_DIR, service->name);
		AUTO_FREE char *wanted = NULL;
		AUTO_FREE char *now = file_read(AT_FDCWD, path);

		if (!now && errno != ENOENT)
			return fail_errno(err, "read %s", path);
		if (plan(service, path, now, present, &wanted, err) < 0 ||
		    (changes && change_file(changes, path, wanted, err) < 0))
			return -1;
		if (!changes && wanted && !(now && text_equal(now, wanted)))
			return fail(err,
				    "%s does not start with our lines; run \"agentjail setup\"",
				    path);
	}
	return 0;
}

int pam_stacks_change(struct changes *changes, bool present, struct error *err)
{
	return visit(changes, present, err);
}

int pam_stacks_check(struct error *err)
{
	return visit(NULL, true, err);
}
