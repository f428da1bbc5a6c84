#include "libexec/root/helper/credential.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/policy/credential_values.h"
#include "lib/store/audit.h"
#include "lib/store/bundle.h"
#include "lib/store/secret.h"
#include "lib/sys/memfile_read.h"
#include "lib/sys/strings_file.h"
#include "libexec/root/helper/program.h"

#define FILE_SECONDS 5
#define COMMAND_SECONDS 300
#define OUTPUT_MAX (16 * KIB)

json_t *credentials_load(int file, struct error *err)
{
	size_t size;
	AUTO_FREE char *text = file < 0 ? xstrdup("[]") : memfile_read(file, 0, &size);
	json_t *credentials = json_loads(text, 0, NULL);

	if (!credentials)
		fail_errno(err, "read the jail's credentials");
	return credentials;
}

/* Its output goes to a file that cannot grow, so nobody needs to read while it runs. */
static char *run_command(const struct job *job, const char *path, struct error *err)
{
	AUTO_CLOSE int output = memfd_create("value", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	const struct program program = {
		path, "agentjail_mint_t", 0, VALUE_COMMAND_SECONDS, STDIN_FILENO, output
	};
	size_t size;

	if (output < 0 || ftruncate(output, OUTPUT_MAX) < 0 ||
	    fcntl(output, F_ADD_SEALS, F_SEAL_GROW) < 0) {
		fail_errno(err, "make a file for the output");
		return NULL;
	}
	return program_run(job, &program, err) < 0 ? NULL : memfile_read(output, 0, &size);
}

static char *fetch(const struct job *job, uint64_t *seconds, struct error *err)
{
	AUTO_JSON json_t *credentials = credentials_load(job->plan->fds[FD_CREDENTIALS], err);
	const json_t *each;
	size_t index;

	json_array_foreach(credentials, index, each) {
		const char *file = json_get_text(each, "file");

		if (!text_equal(json_get_text(each, "name"), job->order.text))
			continue;

		AUTO_FREE char *text =
			file[0] ? secret_file_read(file, err)
				: run_command(job, json_get_text(each, "command"), err);
		*seconds = file[0] ? FILE_SECONDS : COMMAND_SECONDS;
		return text ? credential_value_parse(text, file[0] ? NULL : seconds, err) : NULL;
	}
	if (credentials)
		fail(err, "the jail has no such credential");
	return NULL;
}

int task_credential(const struct job *job, struct message *done, struct error *err)
{
	AUTO_STRINGS struct strings answer = { 0 };
	uint64_t seconds = 0;

	(void)done;
	fail(err, "its command's output could not be read");

	AUTO_FREE char *value = fetch(job, &seconds, err);
	AUTO_FREE char *bundle = value ? bundle_read(err) : NULL;
	if (!bundle)
		audit("credential_failed", job->entry.account, job->entry.id,
		      json_pack("{so so}", "credential", json_text(job->order.text), "reason",
				json_text(err->text)),
		      NULL);
	strings_add(&answer, job->order.text);
	strings_take(&answer, xformat("%" PRIu64, bundle ? seconds : 0));
	strings_add(&answer, bundle ? value : "");
	strings_add(&answer, bundle ? bundle : "");

	AUTO_CLOSE int file = strings_pack(&answer);
	if (file < 0 ||
	    message_send(job->file, &(struct message){ .type = MSG_VALUE, .fds = { file } }) < 0)
		return fail_errno(err, "answer the proxy");
	return 0;
}
