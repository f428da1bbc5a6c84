#include "cli/bases/unpack.h"

#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/idmap.h"
#include "lib/base/layout.h"
#include "lib/base/report.h"
#include "lib/base/string_list.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"
#include "lib/sys/mounts.h"
#include "lib/sys/presence.h"
#include "lib/sys/process.h"
#include "lib/sys/sandbox.h"
#include "lib/sys/search.h"
#include "lib/sys/spawn.h"

/* Beyond every range, so it owns no other file. */
#define UNPACKER_ID (TOOL_RANGE_FIRST + TOOL_RANGES * RANGE_SIZE + 1)
/* Where the programs see their directory. skopeo puts large temporary files there anyway. */
#define INSIDE "/var/tmp"

/* The host is read-only, but for `dir`. */
static int confine(const char *dir)
{
	struct mount_attr closed = { .attr_set = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID };
	AUTO_CLOSE int own = mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0
				     ? -1
				     : mount_copy(AT_FDCWD, dir, MOUNT_PLAIN, -1);

	if (own < 0 || mount_setattr(AT_FDCWD, "/", AT_RECURSIVE, &closed, sizeof(closed)) < 0 ||
	    mount("proc", "/proc", "proc", MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) <
		    0 ||
	    mount_attach_path(own, INSIDE) < 0 || chdir(INSIDE) < 0 || setsid() < 0 ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return -1;
	return sandbox_become(UNPACKER_ID, UNPACKER_ID);
}

__attribute__((noreturn)) static void become(const char *program, const char *const argv[],
					     const char *dir)
{
	static const char *const passed[] = { "https_proxy", "HTTPS_PROXY", "no_proxy",
					      "NO_PROXY" };
	AUTO_STRINGS struct strings variables = { 0 };

	text_split("PATH=" SYSTEM_PATH " HOME=" INSIDE " TMPDIR=" INSIDE " XDG_RUNTIME_DIR=" INSIDE
		   " REGISTRY_AUTH_FILE=" INSIDE "/auth.json",
		   " ", &variables);
	for (size_t i = 0; i < COUNT(passed); i++)
		if (getenv(passed[i]))
			strings_take(&variables, xformat("%s=%s", passed[i], getenv(passed[i])));
	signals_reset();
	umask(022);
	if (freopen("/dev/null", "r", stdin) && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0 &&
	    confine(dir) == 0) {
		closefrom(STDERR_FILENO + 1);
		execve(program, (char *const *)argv, variables.item);
	}
	report("cannot start %s: %s", program, strerror(errno));
	_exit(127);
}

/*
 * As the init of a PID namespace, the program leaves no process behind. The caller holds off
 * Ctrl-C, which is taken here.
 */
static int run_confined(const char *const argv[], const char *dir, bool offline, struct error *err)
{
	AUTO_FREE char *program = path_search(argv[0], SYSTEM_PATH);
	const int awaited[] = { SIGCHLD, SIGINT, SIGTERM, SIGHUP };
	sigset_t signals;
	int status = 0;

	if (!program)
		return fail(err, "%s is not installed; install the packages skopeo and umoci",
			    argv[0]);
	sigemptyset(&signals);
	for (size_t i = 0; i < COUNT(awaited); i++)
		sigaddset(&signals, awaited[i]);
	sigprocmask(SIG_BLOCK, &signals, NULL);

	const pid_t child = clone_with(
		&(struct clone_args){ .flags = CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC |
					       (offline ? CLONE_NEWNET : 0) });
	if (child == 0)
		become(program, argv, dir);
	if (child < 0)
		return fail_errno(err, "start %s", program);
	while (waitpid(child, &status, WNOHANG) == 0)
		if (TEMP_FAILURE_RETRY(sigwaitinfo(&signals, NULL)) != SIGCHLD)
			kill(child, SIGKILL);
	return status == 0 ? 0
			   : fail(err, WIFSIGNALED(status) ? "%s was interrupted" : "%s failed",
				  argv[0]);
}

/* Only root may be able to read the file. */
static int copy_in(const char *file, const char *dir, const char *name, struct error *err)
{
	AUTO_FREE char *copy = xformat("%s/%s", dir, name);

	return spawn_run(ARGV("install", "-Tm", "644", "--", file, copy), NULL, err);
}

static int fetch(const char *source, const char *dir, struct error *err)
{
	const char *oci = text_after(source, "oci-archive:"),
		   *docker = text_after(source, "docker-archive:");
	const char *name = text_after(source, "docker://"), *logins = getenv("REGISTRY_AUTH_FILE");
	const char *file = oci							       ? oci
			   : docker						       ? docker
			   : !name && (strchr("/.", source[0]) || file_exists(source)) ? source
										       : NULL;
	AUTO_FREE char *from = xformat("docker://%s", name ? name : source);

	if ((file && copy_in(file, dir, "archive", err) < 0) ||
	    (logins && copy_in(logins, dir, "auth.json", err) < 0))
		return -1;
	if (chown(dir, UNPACKER_ID, UNPACKER_ID) < 0)
		return fail_errno(err, "prepare %s", dir);
	/* Of the two kinds of archive, Docker's has this file. */
	const bool of_docker =
		file &&
		run_confined(ARGV("sh", "-c", "tar -tf archive manifest.json >/dev/null 2>&1"), dir,
			     true, err) == 0;
	return run_confined(ARGV("skopeo", "copy", "--remove-signatures",
				 !file	     ? from
				 : of_docker ? "docker-archive:archive"
					     : "oci-archive:archive",
				 "oci:image:base"),
			    dir, file, err);
}

/* umoci adds HOME and TERM, which are the session's. */
static json_t *read_variables(int dir, struct error *err)
{
	static const char *const own[] = { "HOME", "USER", "LOGNAME", "SHELL", "TERM", "HOSTNAME" };
	AUTO_CLOSE int file = open_beneath(dir, "bundle/config.json", O_RDONLY | O_NONBLOCK);
	AUTO_FREE char *text = file < 0 ? NULL : file_read_fd(file, NULL);
	AUTO_JSON json_t *config = text ? json_loads(text, 0, NULL) : NULL;
	const json_t *each;
	size_t index;

	if (!config) {
		fail(err, "the image has no settings that can be read");
		return NULL;
	}

	json_t *variables = json_array();
	json_array_foreach(json_object_get(json_object_get(config, "process"), "env"), index,
			   each) {
		const char *variable = json_is_string(each) ? json_string_value(each) : "";
		AUTO_FREE char *name = xstrndup(variable, strcspn(variable, "="));

		if (name[0] && variable[strlen(name)] && !text_among(name, own, COUNT(own)))
			json_array_append(variables, (json_t *)each);
	}
	return variables;
}

json_t *image_unpack(const char *source, const char *dir, struct error *err)
{
	AUTO_FREE char *root = xformat("%s/bundle/rootfs", dir);

	report("fetching %s", source);
	if (fetch(source, dir, err) < 0)
		return NULL;
	report("unpacking it");
	if (run_confined(ARGV("umoci", "--log=info", "unpack", "--rootless", "--image",
			      "image:base", "bundle"),
			 dir, true, err) < 0)
		return NULL;

	/* Nothing that has written there is left, so what we see now stays so. */
	AUTO_CLOSE int top = open(dir, O_PATH | O_CLOEXEC);
	AUTO_CLOSE int unpacked = open_beneath(top, "bundle/rootfs", O_PATH | O_DIRECTORY);
	if (unpacked < 0) {
		fail_errno(err, "find the image's files");
		return NULL;
	}
	if (spawn_run(ARGV("chown", "-RhP", "0:0", root), NULL, err) < 0 ||
	    spawn_run(ARGV("chmod", "-R", "ug-s,go-w", root), NULL, err) < 0 ||
	    spawn_run(ARGV("chmod", "755", root), NULL, err) < 0)
		return NULL;
	return read_variables(top, err);
}
