#include "libexec/root/helper/login.h"

#include "lib/base/cleanup.h"
#include "lib/base/conceal.h"
#include "lib/base/json_list.h"
#include "lib/base/text.h"
#include "lib/policy/login_key.h"
#include "lib/store/audit.h"
#include "lib/store/forced_commands.h"
#include "lib/store/revoked_keys.h"
#include "lib/sys/strings_file.h"
#include "libexec/root/helper/last_jail.h"

#define KEYS_MAX 256

/* For `key remove`, which ends every jail that the key has been in. */
static int note_key(json_t *record, const char *key, struct error *err)
{
	json_t *known = json_object_get(record, "keys");

	if (!key || json_array_has_text(known, key))
		return 0;
	if (json_array_size(known) >= KEYS_MAX)
		return fail(err, "%d keys have been in this jail already", KEYS_MAX);
	return json_array_append_new(known, json_string(key));
}

/* A login is checked and counted under one lock, as others may come with it. */
static json_t *update_record(const struct job *job, bool joining, const char *key,
			     struct error *err)
{
	const uint64_t others = job->order.number;
	AUTO_CLOSE int lock = registry_lock(err);
	AUTO_JSON json_t *record = lock < 0 ? NULL : registry_read(&job->entry, err);

	if (!record || note_key(record, key, err) < 0 ||
	    (joining && json_object_get(record, "scope_key") &&
	     registry_check_connections(&job->entry, others,
					access_limit(job->access, KEY_MAX_JAILS), err) < 0))
		return NULL;
	json_object_update_new(record,
			       json_pack("{so si}", "connections", json_quantity(others + joining),
					 "warden", job->plan->warden));
	return registry_update(&job->entry, record, err) < 0 ? NULL : json_incref(record);
}

int task_login(const struct job *job, struct message *done, struct error *err)
{
	const struct login *login = &job->order.login;
	const char *account = job->entry.account;
	AUTO_LOGIN_KEY struct login_key who = { 0 };
	AUTO_STRINGS struct strings forced = { 0 };

	if (login_key_parse(login->key, &who, err) < 0 ||
	    forced_commands_read(account, &forced, err) < 0 ||
	    give_file(done, strings_pack(&forced), "pack sshd's forced commands", err) < 0)
		return -1;

	AUTO_FREE char *fingerprint = login_key_fingerprint(&who);
	/* In this order, since `key remove` revokes the key and then looks for its jails. */
	AUTO_JSON json_t *record = update_record(job, true, who.key, err);
	if (!record || (fingerprint && key_check_revoked(account, fingerprint, err) < 0))
		return -1;

	AUTO_FREE char *news = job->order.joined ? NULL : last_jail_begin(job, record);
	text_copy(done->result.text, sizeof(done->result.text), news ? news : "");
	return audit("login", account, job->entry.id,
		     conceal_fields(json_pack(
			     "{so so ss sb ss? ss?}", "service", json_text(login->service),
			     "source", json_text(login->source), "profile",
			     policy_value(job->access->policy, KEY_PROFILE)->text, "joined",
			     job->order.joined, "key", fingerprint, "key_id", who.key_id)),
		     err);
}

int task_logout(const struct job *job, struct message *done, struct error *err)
{
	AUTO_JSON json_t *record = update_record(job, false, NULL, err);

	(void)done;
	return record ? 0 : -1;
}
