#include "libexec/root/helper/notify.h"

#include <string.h>

#include "lib/base/cleanup.h"
#include "lib/store/audit.h"
#include "lib/sys/memfile.h"
#include "lib/sys/memfile_read.h"
#include "libexec/root/helper/program.h"

static int make_input(const struct job *job)
{
	char host[HOST_NAME_MAX + 1] = "";
	size_t size;
	AUTO_FREE char *fields = memfile_read(job->file, 0, &size);

	gethostname(host, sizeof(host) - 1);

	AUTO_JSON json_t *notice = json_pack("{si ss so}", "version", 1, "event", job->order.text,
					     "host", json_text(host));
	if (!fields || json_object_update_new(notice, json_loads(fields, 0, NULL)) < 0)
		return -1;

	AUTO_FREE char *line = json_line(notice);
	AUTO_CLOSE int input = memfile_make(line, strlen(line));
	return input < 0 || lseek(input, 0, SEEK_SET) < 0 ? -1 : take_fd(&input);
}

static int run(const struct job *job, struct error *err)
{
	AUTO_CLOSE int input = make_input(job);
	const struct program program = { policy_program(job->access->policy, KEY_NOTIFY),
					 "agentjail_notify_t",
					 NOBODY_ID,
					 10,
					 input,
					 STDOUT_FILENO };

	return input < 0 ? fail_errno(err, "make its input") : program_run(job, &program, err);
}

int task_notify(const struct job *job, struct message *done, struct error *err)
{
	(void)done;
	/* A reload may have taken the program away since. */
	if (policy_program(job->access->policy, KEY_NOTIFY) && run(job, err) < 0)
		audit("notify_failed", job->entry.account, job->entry.id,
		      json_pack("{so}", "reason", json_text(err->text)), NULL);
	return 0;
}
