#include "lib/sys/json_file.h"

#include "lib/base/cleanup.h"
#include "lib/sys/file.h"

json_t *json_read_versioned(int fd, const char *name, int version, struct error *err)
{
	AUTO_FREE char *text = fd < 0 ? NULL : file_read_fd(fd, NULL);
	json_error_t problem;

	if (!text) {
		fail_errno(err, "read %s", name);
		return NULL;
	}

	AUTO_JSON json_t *object = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
	if (!object)
		fail(err, "%s is damaged: %s", name, problem.text);
	else if (json_get_quantity(object, "version") != (uint64_t)version)
		fail(err, "%s was written by another version of agentjail", name);
	else
		return json_incref(object);
	return NULL;
}
