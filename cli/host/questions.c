#include "cli/host/questions.h"

#include "cli/common/answers.h"
#include "cli/host/caller.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/report.h"
#include "lib/base/text.h"
#include "lib/store/registry_sweep.h"

/* Ending a grant may have to wait for a freeze and for processes to die. */
#define DECISION_MS 60000
#define QUESTION_MS 3000
#define USAGE_MS 500

/* The warden may have been taken over, so check its answer before it reaches root's terminal. */
static bool is_safe_to_show(json_t *value)
{
	bool safe = !json_is_string(value) || text_is_printable(json_string_value(value));
	const char *name;
	json_t *member;
	size_t index;

	json_array_foreach(value, index, member)
		safe = safe && is_safe_to_show(member);
	json_object_foreach(value, name, member)
		safe = safe && is_safe_to_show(member);
	return safe;
}

json_t *question_put(const struct jail_entry *jail, const struct question *question,
		     struct error *err)
{
	const enum verb verb = question->verb;
	struct message message = { .type = MSG_ADMIN,
				   .request = { .verb = verb, .seconds = question->seconds } };
	AUTO_CLOSE int control = registry_connect(jail);

	/* A jail that is ending has nothing to say. */
	if (request_encode(&message.request, caller_name(),
			   (const char *const[]){ question->word, question->reason, NULL },
			   err) < 0 ||
	    control < 0 || message_send(control, &message) < 0)
		return NULL;

	const bool decides = verb >= VERB_APPROVE && verb <= VERB_REVOKE;
	json_t *answer = answer_receive(control,
					verb == VERB_USAGE ? USAGE_MS
					: decides	   ? DECISION_MS
							   : QUESTION_MS,
					NULL, err);
	if (answer && !is_safe_to_show(answer)) {
		json_decref(answer);
		fail(err, "jail %s gave an answer that is not printable", jail->id);
		return NULL;
	}
	if (!answer && errno && verb != VERB_USAGE)
		report("jail %s gave no answer", jail->id);
	return answer;
}

static void insert_by_age(json_t *answers, json_t *answer)
{
	size_t at = json_array_size(answers);

	while (at && strcmp(json_get_text(json_array_get(answers, at - 1), "started"),
			    json_get_text(answer, "started")) > 0)
		at--;
	json_array_insert_new(answers, at, answer);
}

json_t *question_put_all(const char *account, const char *id, const struct question *question,
			 struct error *err)
{
	AUTO_REGISTRY struct registry registry = REGISTRY_INIT;
	AUTO_JSON json_t *records = json_array();

	if (caller_open_registry(&registry, false, err) < 0)
		return NULL;
	for (size_t i = 0; i < registry.count; i++) {
		const struct jail_entry *jail = &registry.jails[i];
		json_t *record = (account && !text_equal(account, jail->account)) ||
						 (id && strncmp(id, jail->id, ID_JAIL_LENGTH) != 0)
					 ? NULL
					 : registry_read(jail, err);

		json_array_append_new(records, record ? record : json_null());
	}
	/* A monitor may need the lock to do what we ask. */
	registry_unlock(&registry);
	err->text[0] = '\0';

	json_t *answers = json_array();
	for (size_t i = 0; i < registry.count; i++) {
		const json_t *record = json_array_get(records, i);
		json_t *answer = json_is_null(record) || json_object_get(record, "tool")
					 ? NULL
					 : question_put(&registry.jails[i], question, err);

		if (!answer)
			continue;
		json_object_update_new(answer,
				       json_pack("{ss ss ss}", "account", registry.jails[i].account,
						 "jail", registry.jails[i].id, "started",
						 json_get_text(record, "started")));
		insert_by_age(answers, answer);
	}
	return answers;
}
