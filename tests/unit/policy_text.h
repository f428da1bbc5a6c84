/* From a configuration's text to a policy's. */
#pragma once

#include "lib/base/alloc.h"
#include "lib/policy/credential.h"
#include "lib/policy/policy.h"
#include "lib/store/config_files.h"
#include "lib/store/config_paths.h"
#include "lib/sys/file.h"
#include "tests/unit/unit.h"

/* A form feed starts another file. The files are called 1, 2 and so on. */
static inline int load_sound_parts(struct config *config, const char *text, struct error *err)
{
	AUTO_FREE char *shipped = file_read(AT_FDCWD, "conf/profiles.conf");
	AUTO_STRINGS struct strings files = { 0 };

	assert_non_null(shipped);
	assert_int_equal(config_measure_host(err), 0);
	assert_int_equal(config_add(config, "shipped", shipped, strlen(shipped), err), 0);
	text_split(text, "\f", &files);
	for (size_t i = 0; i < files.count; i++) {
		AUTO_FREE char *name = xformat("%zu", i + 1);

		if (config_add(config, name, files.item[i], strlen(files.item[i]), err) < 0)
			return -1;
	}
	if (config_finish(config, err) < 0 || config_check_paths(config, err) < 0)
		return -1;
	return config_check_credentials(config, err);
}

/* The same, and fails on a mistake in any section. */
static inline int load(struct config *config, const char *text, struct error *err)
{
	if (load_sound_parts(config, text, err) < 0)
		return -1;
	return sections_check(config->sections, config->count, err);
}

/* What is not built in for bot, of the groups ci and ops: "KEY=VALUE ...". Or else the error. */
static inline char *resolve(const char *text)
{
	const struct strings groups = { (char *[]){ "ci", "ops", NULL }, 2 };
	AUTO_CONFIG struct config config = { 0 };
	AUTO_POLICY struct policy policy = { 0 };
	char *result = xstrdup("");
	struct error err;

	if (load(&config, text, &err) < 0 ||
	    policy_resolve(&config, "bot", &groups, &policy, &err) < 0) {
		xappend(&result, "%s", err.text);
		return result;
	}
	for (size_t id = 0; id < KEY_COUNT; id++) {
		for (size_t i = 0; i < policy.settings[id].count; i++) {
			const struct value *value = policy.settings[id].values[i];
			AUTO_FREE char *shown = value_format(value);

			if (value->origin.file)
				xappend(&result, "%s%s=%s", result[0] ? " " : "", keys[id].name,
					shown);
		}
	}
	return result;
}

static inline void assert_policy(const char *text, const char *expected)
{
	assert_made(resolve(text), expected);
}

/* `place` is FILE:LINE. */
static inline void assert_error(const char *text, const char *place, const char *part)
{
	AUTO_FREE char *error = resolve(text);
	AUTO_FREE char *start = xformat("%s: ", place);

	assert_contains(error, part);
	assert_made(xstrndup(error, strlen(start)), start);
}
