/* The one table of configuration keys. Parsing, `show`, `status` and the docs' test read it. */
#pragma once

#include "lib/config.h"

enum key_id {
	KEY_PROFILE,
	KEY_INHERIT,
	KEY_MEMORY,
	KEY_SWAP,
	KEY_CPU,
	KEY_TASKS,
	KEY_IO,
	KEY_SCRATCH,
	KEY_OPEN_FILES,
	KEY_MAX_TIME,
	KEY_IDLE_TIMEOUT,
	KEY_ACCOUNT_MEMORY,
	KEY_ACCOUNT_CPU,
	KEY_ACCOUNT_TASKS,
	KEY_MAX_JAILS,
	KEY_DISK,
	KEY_TOTAL_MEMORY,
	KEY_TOTAL_TASKS,
	KEY_SCOPE,
	KEY_LINGER,
	KEY_BASE,
	KEY_READ,
	KEY_WRITE,
	KEY_HIDE,
	KEY_DEVICE,
	KEY_WORKSPACE,
	KEY_USER,
	KEY_CAPABILITIES,
	KEY_SHELL,
	KEY_ENV,
	KEY_PASS_ENV,
	KEY_SECRET,
	KEY_FORWARD_AGENT,
	KEY_SYSCALLS,
	KEY_ALLOW_SYSCALLS,
	KEY_DENY_SYSCALLS,
	KEY_OPTIONAL,
	KEY_ALLOW,
	KEY_DENY,
	KEY_ALLOW_PRIVATE,
	KEY_UPSTREAM_PROXY,
	KEY_BANDWIDTH,
	KEY_MAX_CONNECTIONS,
	KEY_MAY_REQUEST,
	KEY_MAX_GRANT_TIME,
	KEY_TOOLS,
	KEY_MODE,
	KEY_NOTIFY,
	KEY_WAIVE,
	KEY_EXEC,
	KEY_ARGS,
	KEY_CONFIRM,
	KEY_MAX_OUTPUT,
	KEY_RECORD,
	KEY_WATCH,
	KEY_ALERT,
	KEY_STATE,
	KEY_COUNT,
};

/* A keyword's number is its place among the key's choices. */
enum { SCOPE_CONNECTION, SCOPE_KEY, SCOPE_ACCOUNT };
enum { USER_SELF, USER_ROOT };
enum { WORKSPACE_PERSISTENT, WORKSPACE_EPHEMERAL };
enum { SYSCALLS_DEV, SYSCALLS_DEBUG, SYSCALLS_STRICT, SYSCALLS_SINGLE };
enum { MODE_ENFORCE, MODE_LEARN };
enum lapse {
	LAPSE_TOOL_SCOPE,
	LAPSE_TOOL_WRITABLE,
	LAPSE_SHARE_SECRET,
	LAPSE_EXFILTRATION,
	LAPSE_SHARE_GIT
};
enum layer { LAYER_LIMITS, LAYER_LANDLOCK, LAYER_MAC, LAYER_BPF };

struct value_type {
	/* A quantity has the first two, a keyword the third, and any other word the fourth. */
	int (*parse)(const char *text, uint64_t *number, struct error *err);
	char *(*format)(uint64_t number);
	const char *const *choices;
	int (*parse_word)(const char *text, struct value *value, struct error *err);
};

enum key_place { ANYWHERE, ONLY_DEFAULTS, ONLY_PROFILE, NOT_PROFILE, ONLY_TOOL };

/* Where a tool's jail gets the value: from the tool, nowhere, or from the account that runs it. */
enum key_tools { FOR_TOOLS, NOT_FOR_TOOLS, FROM_CALLER };

struct key {
	const char *name;
	const struct value_type *type;
	const char *built_in; /* as an admin would write it; for a list, a line for each entry */
	uint64_t least;
	bool list;
	bool by_line;	/* a list with one entry a line, of which the last for each subject holds */
	bool spaced;	/* a list whose items may have spaces and commas, within quotes */
	bool variables; /* whose subject is a variable's name, and not all but the last word */
	bool private;	/* `status` does not show it */
	bool bounded;	/* cannot be unlimited */
	enum key_place place;
	enum key_tools tools;
};

extern const struct key keys[KEY_COUNT];

/* Finds a key in any letter case, or says what may have been meant. */
const struct key *key_find(const char *name, struct error *err);

int key_check_place(const struct key *key, enum section_kind kind, struct error *err);

/* Parses one value, or one item of a list, into value->number and value->text. */
int key_parse(const struct key *key, const char *text, struct value *value, struct error *err);

/* Stores an absolute path in its one normal form. */
int parse_path(const char *text, struct value *value, struct error *err);

/* The value as an admin would write it. Allocated. */
char *value_format(const struct value *value);
