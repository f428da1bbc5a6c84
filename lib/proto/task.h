/*
 * From the monitor to its helper, and back. The helper is a new process for each task. It gets the
 * monitor's plan, and MSG_TASK. It answers with MSG_DONE, MSG_DONE_FILE or MSG_REFUSED.
 */
#pragma once

#include <limits.h>

#include "lib/proto/grant_order.h"
#include "lib/proto/login.h"

/* Each comment names the fields of the order that the task uses, and what it gives back. */
enum task {
	/* grant. Gives its text, and the JUDGED_ flags. */
	TASK_JUDGE,
	/* Gives the broker's rules as a file, and the bandwidth. */
	TASK_NET_RULES,
	/* Marks the mounts on which opens are judged. Gives the coverer's rules as a file. */
	TASK_COVER_RULES,
	/* grant. Sends each piece as it is made. */
	TASK_MOUNT,
	/* number: whether to kill holders. Takes pieces, and gives how many it killed. */
	TASK_UNMOUNT,
	/* number: the LIMITS_ flags. Gives how many it killed. */
	TASK_LIMITS,
	/* login, and number: the logins that are in already. Gives the forced commands, and
	 * a line for the first command. */
	TASK_LOGIN,
	/* number: the logins that are left. */
	TASK_LOGOUT,
	/* number: whether the file is the broker's root. Gives that root, up to date. */
	TASK_BROKER_FILES,
	/* number: the channel. Gives the file and its path. */
	TASK_RECORDING,
	/* text: a grant. */
	TASK_LEARN,
	/* number: whether to kill the account's jails, or else freeze them. */
	TASK_STOP,
	/* text: the event. The file has its fields. Nobody waits for an answer. */
	TASK_NOTIFY,
	/* Gives the account's file of slots, and the place of one that is now locked. */
	TASK_SLOT,
	/* As TASK_UNMOUNT, but only sends the holders SIGTERM. */
	TASK_WARN,
	/* Nobody waits for an answer. */
	TASK_SNAPSHOT,
	/*
	 * number: whether the time of a given grant is up. Ends the jails of an account that has
	 * lost its owner, or else reloads them. Nobody waits for an answer.
	 */
	TASK_REVIEW,
	/* text: a credential's name. The file is the proxy's socket, which gets the answer. */
	TASK_CREDENTIAL,
	/*
	 * This one runs the builder, with all of the plan's descriptors. number: whether the file
	 * is a new policy. It may send MSG_HOLD, and then MSG_PLAN_FD for each new descriptor.
	 * Gives whether the broker's plan has changed, and a problem that has left the jail safe.
	 */
	TASK_REFIT,
	/* end. */
	TASK_END,
	TASKS,
};

enum { MSG_TASK = 50, MSG_DONE, MSG_DONE_FILE, MSG_PIECE, MSG_HOLD = 61, MSG_PLAN_FD };

enum { LIMITS_LOWERED = 1 << 0, LIMITS_OF_ACCOUNT = 1 << 1 };

/* What the monitor does before a refit goes on. It answers with MSG_OK. */
struct hold {
	uint32_t ending; /* a bit for each live grant */
	uint32_t freezes;
};

/* It comes with one descriptor, which most tasks do not use. */
struct task_order {
	uint32_t task;
	uint32_t joined; /* for a login: it is not the jail's first */
	uint64_t number;
	union {
		struct grant_order grant;
		struct login login;
		char text[512];
		struct {
			char reason[32]; /* empty if nobody ever logged in */
			uint64_t cpu_us, peak_memory;
		} end;
	};
};

enum {
	JUDGED_ASKS = 1 << 0,
	JUDGED_WRITABLE = 1 << 1, /* the jail can write that path now */
	JUDGED_COVERED = 1 << 2,  /* something in it may have to be hidden or read-only */
};

struct task_result {
	uint64_t number;
	char text[GRANT_TEXT_MAX];
};

/* One step of a grant's mount. It comes with its directory, so that no rename can hide it. */
struct piece {
	enum piece_kind {
		PIECE_PLACE,   /* a file or directory that was made to mount on */
		PIECE_GRANTED, /* a mount that gives access */
		PIECE_COVER,   /* a mount that takes some of it away */
		PIECE_DISK, /* no step: the descriptor is on a filesystem that is to be guarded */
	} kind;
	int parent;
	uint64_t mount; /* its id */
	char name[NAME_MAX + 1];
};
