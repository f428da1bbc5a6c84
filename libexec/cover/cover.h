/*
 * The coverer keeps `hide`, `read` within `write`, and other people's git directories in force
 * while the host changes. It runs beside the jail, with the agent's ids and the jail's root, and
 * can only take access away: by refusing an open, and by having the warden put a mount on a place.
 */
#pragma once

#include <sys/stat.h>

#include "lib/cover.h"
#include "lib/json.h"
#include "lib/message.h"

struct coverer {
	struct strings rules;
	int opens;	/* the fanotify group; -1 if no open needs judging */
	int changes;	/* inotify */
	int next_rules; /* they came while we waited for another answer; or -1 */
	bool pausing;	/* the warden wants us to hold nothing open until it sends rules */
	bool blind;	/* some directory could not be watched, so all are walked again and again */
	json_t *watched;   /* each directory's path, by the number of its watch */
	json_t *depended;  /* for each path that git's settings lead to or through, its repositories
			    */
	json_t *unsettled; /* the repositories that are to be looked at again */
	json_t *pinned;	   /* directories, by device and inode */
};

/* isolate.c: leaves root and the host's files. Returns a directory that lists our descriptors. */
int isolate(const struct cover_plan *plan, int mounts, struct error *err);

/* opens.c: starts the thread that answers for each open, and gives it the rules that hold now. */
int opens_start(int group, int descriptors);
void opens_follow(const struct strings *rules);

/* opens.c: has files that were found harmless judged again. */
void opens_forget(int group);

/* main.c: has the warden cover or pin the entry `path` of `dir`, and waits until it has. */
void order_cover(struct coverer *coverer, enum cover_kind kind, int dir, const char *path);

/* main.c: ends the coverer, and so the jail, with "WHAT PATH: errno's text". */
__attribute__((noreturn)) void give_up(const char *what, const char *path);

/* walk.c: looks at all that the rules can apply to, or at what has changed there since. */
void walk_all(struct coverer *coverer);
void walk_changes(struct coverer *coverer);

/* walk.c: from now on, hears of the entries that come into this directory. */
void walk_watch(struct coverer *coverer, int dir, const char *path, uint32_t events);

/* walk.c: false if a call found its path missing or closed. Any other failure ends the coverer. */
bool reached(int result, const char *path);

/* walk.c: the same for the status of an entry, which may be a link. */
bool look_at(int dir, const char *name, struct stat *status);

/* walk.c: whether the entry is on a mount that can be written. */
bool is_writable(int dir, const char *name);

/* git.c: makes a git directory read-only, with all that its settings would run or include. */
void git_protect(struct coverer *coverer, const char *path);

/* git.c: the same for the repositories above a granted path, which only a RULE_VIEW shows. */
void git_protect_enclosing(struct coverer *coverer);

/* git.c: whether the directory is another's bare repository. */
bool git_is_bare(int dir);
