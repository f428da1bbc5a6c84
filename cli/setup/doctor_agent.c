#include "cli/setup/doctor_agent.h"

#include <limits.h>

#include "cli/host/admission.h"
#include "cli/host/agent_jobs.h"
#include "cli/host/ranges.h"
#include "cli/host/sshd.h"
#include "cli/log/events.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/store/keeper.h"
#include "lib/sys/cgroup.h"
#include "lib/sys/dir.h"
#include "lib/sys/file.h"
#include "lib/sys/presence.h"
#include "lib/sys/trusted.h"

struct patient {
	struct account account;
	struct account_record record;
	char *sshd;	    /* its settings for this account */
	const char *source; /* from where it last came through sshd, or "" */
};

static int check_sshd(const struct patient *patient, struct error *err)
{
	return sshd_check_pam(patient->sshd, err) < 0 ? -1 : sshd_check_drop_in(patient->sshd, err);
}

static int check_login(const struct patient *patient, struct error *err)
{
	if (admission_check_sshd(&patient->account, patient->sshd, err) < 0)
		return -1;
	return admission_try(patient->account.name,
			     patient->source[0] ? patient->source : "127.0.0.1", err);
}

static int check_sftp(const struct patient *patient, struct error *err)
{
	if (sshd_uses_internal_sftp(patient->sshd))
		return fail(err,
			    "sftp and scp see only the vestibule, since sshd uses internal-sftp; "
			    "name sftp-server in its Subsystem line");
	return 0;
}

static int check_state(const struct patient *patient, struct error *err)
{
	AUTO_FREE char *problem = keeper_problem(patient->account.name);

	return problem ? fail(err, "%s", problem) : 0;
}

static int check_keys(const struct patient *patient, struct error *err)
{
	AUTO_FREE char *path = xformat("%s/.ssh/authorized_keys", patient->account.home);

	/* A file that is not there must not be open to being made. */
	while (!file_exists(path) && path_up(path))
		continue;
	return file_check_trusted(path, err);
}

static int check_range(const struct patient *patient, struct error *err)
{
	return range_check(patient->account.name, patient->record.base, err);
}

static int check_jobs(const struct patient *patient, struct error *err)
{
	const struct account *account = &patient->account;
	AUTO_STRINGS struct strings jobs = { 0 };

	if (agent_list_jobs(account, &jobs, err) < 0)
		return -1;
	if (jobs.count)
		return fail(err, "%s would run outside the jail; remove it", jobs.item[0]);
	if (file_exists(SYSTEMD_MARK) && !agent_manager_is_masked(account->uid))
		return fail(err, "systemd --user could run; run: systemctl mask user@%u.service",
			    account->uid);
	return 0;
}

/* These have ids of the agent's, but stay outside its cgroup so that they are never frozen. */
static bool is_harmless(int process)
{
	static const char *const ours[] = {
		COVER_PATH,  COVER_PATH " (deleted)",  WARDEN_PATH, WARDEN_PATH " (deleted)",
		HELPER_PATH, HELPER_PATH " (deleted)",
	};
	char program[PATH_MAX] = "";

	/* One that has ended has no program. */
	if (readlinkat(process, "exe", program, sizeof(program) - 1) < 0)
		return errno == ENOENT;
	return text_among(program, ours, COUNT(ours));
}

static int check_processes(const struct patient *patient, struct error *err)
{
	AUTO_FREE char *slice = cgroup_unit(CGROUP_ACCOUNT, patient->account.name, NULL);
	AUTO_CLOSE int proc = open("/proc", O_PATH | O_CLOEXEC);
	AUTO_STRINGS struct strings names = { 0 };

	if (dir_list(proc, ".", &names) < 0)
		return fail_errno(err, "read /proc");
	for (size_t i = 0; i < names.count; i++) {
		AUTO_CLOSE int process =
			openat(proc, names.item[i], O_PATH | O_DIRECTORY | O_CLOEXEC);
		uint64_t pid, uid;

		if (!text_number(names.item[i], &pid) ||
		    file_number(process, "status", "Uid:", &uid) < 0 ||
		    (uid != patient->account.uid && uid - patient->record.base >= RANGE_SIZE))
			continue;

		AUTO_FREE char *cgroups = file_read(process, "cgroup");
		if (cgroups && !strstr(cgroups, slice) && !is_harmless(process))
			return fail(
				err,
				"process %s has its uid outside any jail; find out why, and end it",
				names.item[i]);
	}
	return 0;
}

static const struct {
	const char *name;
	enum verdict verdict;
	int (*check)(const struct patient *patient, struct error *err);
} checks[] = {
	{ "sshd", VERDICT_FAIL, check_sshd },	{ "sftp", VERDICT_WARN, check_sftp },
	{ "keys", VERDICT_FAIL, check_keys },	{ "range", VERDICT_FAIL, check_range },
	{ "jobs", VERDICT_FAIL, check_jobs },	{ "processes", VERDICT_FAIL, check_processes },
	{ "login", VERDICT_FAIL, check_login }, { "state", VERDICT_WARN, check_state },
};

static void examine_agent(struct patient *patient, const char *name, struct findings *findings)
{
	bool clean = true;
	struct error err;

	if (account_record_read(name, &patient->record, &err) > 0 &&
	    (patient->record.removed || patient->record.disabled)) {
		finding(findings, VERDICT_OK, "account", "%s: %s", name,
			patient->record.removed ? "removed" : "disabled");
		return;
	}
	if (account_lookup_agent(name, &patient->account, &err) < 0 ||
	    account_check(&patient->account, &patient->record, &err) < 0) {
		finding(findings, VERDICT_FAIL, "account", "%s", err.text);
		return;
	}
	if (!(patient->sshd = sshd_settings(name, &err))) {
		finding(findings, VERDICT_FAIL, "sshd", "%s", err.text);
		return;
	}
	for (size_t i = 0; i < COUNT(checks); i++) {
		if (checks[i].check(patient, &err) == 0)
			continue;
		finding(findings, checks[i].verdict, checks[i].name, "%s: %s", name, err.text);
		clean = false;
	}
	if (clean)
		finding(findings, VERDICT_OK, "account", "%s: found no way around the jail", name);
}

static bool note_source(json_t *event, void *sources)
{
	if (text_equal(json_get_text(event, "event"), "login") &&
	    text_equal(json_get_text(event, "service"), PAM_SSHD_SERVICE))
		json_object_set(sources, json_get_text(event, "account"),
				json_object_get(event, "source"));
	return true;
}

int examine_login(const char *name, struct error *err)
{
	AUTO_ACCOUNT struct account account = { 0 };
	AUTO_FREE char *sshd =
		account_lookup_agent(name, &account, err) < 0 ? NULL : sshd_settings(name, err);

	return sshd ? check_login(&(struct patient){ account, .sshd = sshd, .source = "" }, err)
		    : -1;
}

void examine_agents(const struct strings *names, struct findings *findings)
{
	AUTO_JSON json_t *sources = json_object();
	struct error err;

	if (events_read(&(struct reading){ note_source, sources, "\"login\"",
					   .last_bytes = RECENT_BYTES },
			&err) < 0)
		finding(findings, VERDICT_FAIL, "install", "%s", err.text);
	for (size_t i = 0; i < names->count; i++) {
		struct patient patient = { .source = json_get_text(sources, names->item[i]) };

		examine_agent(&patient, names->item[i], findings);
		account_free(&patient.account);
		free(patient.sshd);
	}
}
