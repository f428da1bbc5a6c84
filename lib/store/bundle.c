#include "lib/store/bundle.h"

#include "lib/base/alloc.h"
#include "lib/sys/file.h"
#include "lib/sys/presence.h"
#include "lib/sys/trusted.h"

const char *const bundle_paths[] = {
	"/etc/ssl/certs/ca-certificates.crt",
	"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
	"/var/lib/ca-certificates/ca-bundle.pem",
	"/etc/ssl/cert.pem",
	NULL,
};

static const char *find(void)
{
	for (const char *const *path = bundle_paths; *path; path++)
		if (file_exists(*path) || errno != ENOENT)
			return *path;
	return NULL;
}

char *bundle_read(struct error *err)
{
	const char *path = find();

	if (!path)
		fail(err, "a credential needs %s; an admin can install ca-certificates",
		     bundle_paths[0]);
	return path ? file_read_trusted(path, NULL, err) : NULL;
}

char *bundle_stamp(void)
{
	const char *path = find();
	struct stat status = { 0 };

	if (path)
		stat(path, &status);
	return xformat("%jx %jx.%lx", (uintmax_t)status.st_ino, (uintmax_t)status.st_ctime,
		       status.st_ctim.tv_nsec);
}
