/* base import, base list and base remove. */
#include <signal.h>
#include <stdio.h>

#include "cli/bases/unpack.h"
#include "cli/common/command.h"
#include "cli/host/agent_data.h"
#include "cli/host/mac.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/text.h"
#include "lib/policy/value_types.h"
#include "lib/store/bases.h"
#include "lib/store/config_files.h"
#include "lib/store/registry_sweep.h"
#include "lib/sys/dir.h"
#include "lib/sys/file.h"
#include "lib/sys/file_replace.h"
#include "lib/sys/json_output.h"
#include "lib/sys/lock.h"
#include "lib/sys/presence.h"
#include "lib/sys/timestamp.h"

/* What is half made or half removed. Only root can enter it, and the next command clears it. */
#define SPARE_DIR BASES_DIR "/.spare"
#define NEW_DIR SPARE_DIR "/new"

/* The sections and the live jails that have the base. */
static json_t *find_users(const char *name, struct error *err)
{
	AUTO_FREE char *path = xformat(BASES_DIR "/%s" BASE_ROOT, name);
	AUTO_REGISTRY struct registry registry = REGISTRY_INIT;
	AUTO_CONFIG struct config config = { 0 };

	if (config_load(&config, err) < 0 || registry_open(&registry, err) < 0)
		return NULL;

	json_t *users = json_array();
	for (const struct section *each = config.sections; each < config.sections + config.count;
	     each++)
		for (const struct value *value = each->values;
		     value && value < each->values + each->count; value++)
			if (value->key == &keys[KEY_BASE] && text_equal(value->text, path))
				json_array_append_new(users,
						      json_sprintf("%s:%u", value->origin.file,
								   value->origin.line));
	for (size_t i = 0; i < registry.count; i++) {
		AUTO_JSON json_t *record = registry_read(&registry.jails[i], err);
		const json_t *built = json_object_get(json_object_get(record, "built"), "settings");

		if (text_equal(json_get_text(built, keys[KEY_BASE].name), path))
			json_array_append_new(users, json_sprintf("jail %s", registry.jails[i].id));
	}
	return users;
}

static int list_bases(bool json, struct error *err)
{
	AUTO_STRINGS struct strings names = { 0 };
	AUTO_JSON json_t *all = json_array();

	if (dir_list(AT_FDCWD, BASES_DIR, &names) < 0 && errno != ENOENT)
		return fail_errno(err, "read " BASES_DIR);
	for (size_t i = 0; i < names.count; i++) {
		if (names.item[i][0] == '.')
			continue;

		AUTO_JSON json_t *record = base_read_record(names.item[i], err);
		AUTO_JSON json_t *users = record ? find_users(names.item[i], err) : NULL;
		if (!users)
			return -1;
		json_array_append_new(
			all, json_pack("{ss sO sO sO}", "name", names.item[i], "source",
				       json_object_get(record, "source"), "imported",
				       json_object_get(record, "imported"), "used_by", users));
		if (!json)
			printf("%-20s  %s  %-6s  %s\n", names.item[i],
			       json_get_text(record, "imported"),
			       json_array_size(users) ? "in use" : "unused",
			       json_get_text(record, "source"));
	}
	if (json)
		json_print(json_incref(all));
	return EXIT_YES;
}

static int import_base(const char *name, const char *place, const char *source, struct error *err)
{
	AUTO_FREE char *bash = xformat("%s" BASE_ROOT "/bin/bash", place);

	if (file_exists(place))
		return fail(err, "there is a base %s already; remove it, or choose another name",
			    name);
	if (dir_ensure(NEW_DIR, 0700, err) < 0 || dir_ensure(SPARE_DIR "/ready", 0755, err) < 0)
		return -1;

	AUTO_JSON json_t *variables = image_unpack(source, NEW_DIR, err);
	if (!variables)
		return -1;

	AUTO_JSON json_t *record =
		json_pack("{si so so sO}", "version", BASE_RECORD_VERSION, "source",
			  json_text(source), "imported", json_time(), "env", variables);
	AUTO_FREE char *line = json_line(record);
	if (file_replace(SPARE_DIR "/ready" BASE_RECORD, line, 0600, err) < 0 ||
	    (rename(NEW_DIR "/bundle/rootfs", SPARE_DIR "/ready" BASE_ROOT) < 0 &&
	     fail_errno(err, "keep the image's files")) ||
	    mac_relabel(SPARE_DIR "/ready", err) < 0)
		return -1;

	AUTO_CLOSE int ready = open(SPARE_DIR "/ready", O_RDONLY | O_CLOEXEC);
	if (fchmod(ready, 0755) < 0 || syncfs(ready) < 0 || rename(SPARE_DIR "/ready", place) < 0)
		return fail_errno(err, "put %s in place", place);
	printf("Imported %s. To use it, set: base = %s%s\n", name, name,
	       faccessat(AT_FDCWD, bash, F_OK, AT_SYMLINK_NOFOLLOW) == 0
		       ? ""
		       : ", and since it has no bash: shell = /bin/sh");
	return EXIT_YES;
}

static int remove_base(const char *name, const char *place, struct error *err)
{
	if (!file_exists(place))
		return fail(err, "there is no base %s; \"agentjail base list\" shows them", name);

	AUTO_JSON json_t *users = find_users(name, err);
	if (!users || agent_check_no_mounts(place, err) < 0)
		return -1;
	if (json_array_size(users))
		return fail(err, "%s is in use by %s", name,
			    json_string_value(json_array_get(users, 0)));
	if (rename(place, SPARE_DIR "/old") < 0)
		return fail_errno(err, "move %s aside", place);
	printf("Removed %s\n", name);
	return EXIT_YES;
}

static int change(const char *name, const char *source, struct error *err)
{
	AUTO_FREE char *place = xformat(BASES_DIR "/%s", name);
	struct error later;
	sigset_t all;

	if (base_check_name(name, err) < 0 || dir_ensure(BASES_DIR, 0755, err) < 0)
		return -1;

	AUTO_CLOSE int lock = file_lock(BASES_DIR "/.lock", err);
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	if (lock < 0 || agent_delete_tree(SPARE_DIR, err) < 0 ||
	    dir_ensure(SPARE_DIR, 0700, err) < 0)
		return -1;

	const int result =
		source ? import_base(name, place, source, err) : remove_base(name, place, err);
	return agent_delete_tree(SPARE_DIR, result < 0 ? &later : err) < 0 ? -1 : result;
}

static int base(const struct arguments *arguments, struct error *err)
{
	static const char *const actions[] = { "list", "remove", "import" };
	char *const *operands = arguments->operands;

	if (!text_equal(operands[0], actions[arguments->count - 1]))
		return usage_error(arguments->command,
				   "give import NAME SOURCE, list, or remove NAME");
	return arguments->count == 1 ? list_bases(arguments->option[OPT_JSON], err)
				     : change(operands[1], operands[2], err);
}

const struct command_spec base_command = {
	.name = "base",
	.synopsis = "import NAME SOURCE | list [--json] | remove NAME",
	.summary = "Import, list or remove container images for base",
	.help = "SOURCE is an image in a registry, such as docker.io/library/python:3, or the file "
		"of\n"
		"an OCI or Docker archive. \"base = NAME\" then gives a jail that system, with "
		"the\n"
		"image's variables. A base that is in use is not removed.\n",
	.options = TAKES(OPT_JSON),
	.least = 1,
	.most = 3,
	.needs_root = true,
	.logged = true,
	.run = base,
};
