/*
 * An NSS module that stands for a directory server, which is down unless /etc/directory-up exists.
 */
#include <errno.h>
#include <grp.h>
#include <nss.h>
#include <string.h>
#include <unistd.h>

#define GID 5000

/*
 * NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,misc-unused-parameters):
 * libc's interface
 */
static enum nss_status answer(int found, struct group *group, int *error)
{
	static char *members[] = { "subject", NULL };

	if (access("/etc/directory-up", F_OK) < 0) {
		*error = EAGAIN;
		return NSS_STATUS_UNAVAIL;
	}
	*group = (struct group){ "contractors", "x", GID, members };
	return found ? NSS_STATUS_SUCCESS : NSS_STATUS_NOTFOUND;
}

enum nss_status _nss_mock_getgrnam_r(const char *name, struct group *group, const char *buffer,
				     size_t size, int *error)
{
	return answer(strcmp(name, "contractors") == 0, group, error);
}

enum nss_status _nss_mock_getgrgid_r(gid_t gid, struct group *group, const char *buffer,
				     size_t size, int *error)
{
	return answer(gid == GID, group, error);
}

enum nss_status _nss_mock_initgroups_dyn(const char *user, gid_t own, long *used, const long *size,
					 gid_t **gids, long most, int *error)
{
	struct group group;
	const enum nss_status status =
		answer(strcmp(user, "subject") == 0 && *used < *size, &group, error);

	if (status == NSS_STATUS_SUCCESS)
		(*gids)[(*used)++] = GID;
	return status;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,misc-unused-parameters) */
