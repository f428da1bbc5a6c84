#include "lib/store/reload.h"

#include <sys/file.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/policy/nesting.h"
#include "lib/proto/message.h"
#include "lib/proto/policy_copy.h"
#include "lib/store/account_policy.h"
#include "lib/store/fingerprint.h"
#include "lib/store/hidden.h"
#include "lib/store/host_limits.h"
#include "lib/store/registry_kill.h"
#include "lib/store/registry_sweep.h"
#include "lib/sys/file.h"
#include "lib/sys/installed.h"
#include "lib/sys/lock.h"
#include "lib/sys/lock_brief.h"

#define ANSWER_MS (BUILD_SECONDS * 1000)

int reload_hold_back(void)
{
	const int file = open(BUILDERS_FILE, O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);

	flock(file, LOCK_SH | LOCK_NB);
	return file;
}

void reload_await_builders(void)
{
	int lock = file_lock_briefly(BUILDERS_FILE);

	close_fd(&lock);
}

/* Returns 1, or 0 if the jail has ended meanwhile. */
static int send_policy(const struct jail_entry *jail, int policy, struct error *err)
{
	struct message message = { .type = MSG_RELOAD, .fds = { policy } };
	AUTO_CLOSE int control = registry_connect(jail);

	if (control < 0 || message_send(control, &message) < 0)
		return errno == ECONNREFUSED || errno == ENOENT || errno == EPIPE
			       ? 0
			       : fail_errno(err, "reach the monitor of jail %s", jail->id);
	if (message_expect(control, MSG_OK, "its monitor", ANSWER_MS, &message, err) == 0)
		return 1;
	return errno == EPIPE ? 0 : fail_within(err, "reload jail %s", jail->id);
}

static int update(const struct jail_entry *jail, const json_t *marks, int policy, struct error *err)
{
	AUTO_JSON json_t *record = registry_read(jail, err);

	return marks_end_jail(record, marks) ? registry_kill(jail, 1, false, err)
					     : send_policy(jail, policy, err);
}

/* Keeps those of the account in the list that are to be reloaded. */
static void choose(struct registry *registry, const char *name, const json_t *marks)
{
	size_t chosen = 0;

	for (size_t i = 0; i < registry->count; i++) {
		const struct jail_entry jail = registry->jails[i];
		struct error ignored;
		AUTO_JSON json_t *record = text_equal(jail.account, name) && !jail.ending
						   ? registry_read(&jail, &ignored)
						   : NULL;

		if (marks_need_reload(record, marks))
			registry->jails[chosen++] = jail;
	}
	registry->count = chosen;
}

static int send_to_all(const struct access *access, const char *name, const json_t *marks,
		       bool always, struct error *err)
{
	AUTO_REGISTRY struct registry registry = REGISTRY_INIT;
	AUTO_FREE char *note = json_line(marks);
	AUTO_CLOSE int policy = policy_copy_pack(access, name, installed_read, note, err);
	int count = 0;

	if (policy < 0 || registry_open(&registry, err) < 0)
		return -1;
	choose(&registry, name, always ? NULL : marks);
	registry_unlock(&registry);
	for (size_t i = 0; i < registry.count; i++) {
		struct error later;
		const int taken =
			update(&registry.jails[i], marks, policy, count < 0 ? &later : err);

		count = taken < 0 || count < 0 ? -1 : count + taken;
	}
	return count;
}

int reload_account(const char *name, bool always, struct error *err)
{
	AUTO_FREE char *path = xformat("%s/%s", RELOADS_DIR, name);
	AUTO_ACCOUNT struct account account = { 0 };
	AUTO_CONFIG struct config config = { 0 };
	AUTO_POLICY struct policy policy = { 0 };
	AUTO_ACCESS struct access access = { 0 };
	struct host host;

	if (account_check_name(name, err) < 0 || dir_ensure(RELOADS_DIR, 0700, err) < 0)
		return -1;

	/* The configuration is read under this lock, so that an older one never follows a newer. */
	AUTO_CLOSE int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
	if (lock < 0 || file_lock_byte_within(lock, 0, ANSWER_MS) < 0)
		return fail_errno(err, "wait for another reload of %s", name);
	host_probe(&host);
	if (account_load_policy(name, &account, &config, &policy, err) < 0 ||
	    host_check_policy(&host, &policy, err) < 0 ||
	    access_open(&access, &policy, name, installed_read, err) < 0 ||
	    nesting_check(&access, err) < 0 || hidden_add_aliases(&access, name, err) < 0)
		return -1;

	AUTO_JSON json_t *marks = policy_marks(&config, &access, &account);
	return send_to_all(&access, name, marks, always, err);
}
