/*
 * What must stay hidden or read-only by its name, whatever the host puts there. A mount cannot do
 * that: the kernel takes it away when the host replaces the file. Pure.
 */
#pragma once

#include <stdbool.h>

#include "lib/base/string_list.h"

/* A rule is one of these letters and then a path. */
enum {
	RULE_HIDE = 'h', /* with a pattern */
	RULE_READ = 'r',
	RULE_WRITE = 'w',
	RULE_NAMED = 'n', /* the admin has named this very path for writing */
	RULE_VIEW = 'v',  /* a writable path that the coverer can see whole in PINS_DIR */
	RULE_HOME = '~',  /* the home of the person who owns a writable path */
};

enum cover { COVER_NONE, COVER_WRITABLE, COVER_READ_ONLY, COVER_HIDDEN };

/* COVER_READ_ONLY is only for what lies within a writable share. */
enum cover cover_judge(const struct strings *rules, const char *path);

/* Whether a rule of that kind names exactly this path. */
bool cover_names(const struct strings *rules, char kind, const char *path);

/* Whether a rule of that kind can apply to anything beneath this directory. */
bool cover_leads_on(const struct strings *rules, char kind, const char *dir);

/* Whether an editor, sed or rsync would have a covered file under this name while it saves that. */
bool cover_is_copy(const struct strings *rules, const char *path);

/* Whether the same names are covered beneath both, so that a directory may move between them. */
bool cover_alike(const struct strings *rules, const char *from, const char *to);

/* The name in PINS_DIR of the view of that path. Allocated. */
char *cover_view_name(const char *path);
