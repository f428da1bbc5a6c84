#include "lib/sys/mount_table.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/string_list.h"
#include "lib/base/text.h"

/* The kernel writes a space, tab, newline or backslash as \NNN. */
static char *unescape(const char *field)
{
	char *const text = xstrdup(field), *out = text;

	for (const char *in = field; *in; in++) {
		if (*in == '\\' && strspn(in + 1, "01234567") >= 3) {
			*out++ = (char)((in[1] - '0') << 6 | (in[2] - '0') << 3 | (in[3] - '0'));
			in += 3;
		} else {
			*out++ = *in;
		}
	}
	*out = '\0';
	return text;
}

/* ID PARENT MAJOR:MINOR ROOT POINT OPTIONS [TAG...] - TYPE ... */
static bool add_line(struct mount_table *table, const char *line)
{
	AUTO_STRINGS struct strings fields = { 0 };
	const char *type = strstr(line, " - ");
	char *minor;
	uint64_t id;

	text_split(line, " ", &fields);
	if (fields.count < 8 || !type || !text_number(fields.item[0], &id))
		return false;

	const unsigned major = (unsigned)strtoul(fields.item[2], &minor, 10);
	table->entries = xgrow(table->entries, table->count, sizeof(*table->entries));
	table->entries[table->count++] = (struct mount_entry){
		.id = id,
		.root = { makedev(major, (unsigned)strtoul(minor + (*minor == ':'), NULL, 10)),
			  unescape(fields.item[3]) },
		.point = unescape(fields.item[4]),
		.type = xstrndup(type + 3, strcspn(type + 3, " ")),
	};
	return true;
}

static int read_table(FILE *file, struct mount_table *table)
{
	AUTO_FREE char *line = NULL;
	size_t size = 0;

	if (!file)
		return -1;
	while (getline(&line, &size, file) > 0 && add_line(table, line))
		continue;

	const int problem = ferror(file) ? errno : feof(file) ? 0 : EBADMSG;
	(void)fclose(file);
	errno = problem;
	return problem ? -1 : 0;
}

int mount_table_read(struct mount_table *table)
{
	return read_table(fopen("/proc/self/mountinfo", "re"), table);
}

int mount_table_read_at(int process, struct mount_table *table)
{
	const int fd = openat(process, "mountinfo", O_RDONLY | O_CLOEXEC);

	return fd < 0 ? -1 : read_table(fdopen(fd, "r"), table);
}

void mount_table_free(struct mount_table *table)
{
	for (size_t i = 0; i < table->count; i++) {
		free(table->entries[i].root.path);
		free(table->entries[i].point);
		free(table->entries[i].type);
	}
	free(table->entries);
	*table = (struct mount_table){ 0 };
}

int mount_table_locate(const struct mount_table *table, const char *path, struct place *place)
{
	AUTO_FREE char *real = realpath(path, NULL);
	AUTO_CLOSE int file = real ? open(real, O_PATH | O_CLOEXEC) : -1;

	return file < 0 ? -1 : mount_table_place(table, file, real, place);
}

int mount_table_place(const struct mount_table *table, int file, const char *real,
		      struct place *place)
{
	struct statx status;

	if (statx(file, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_MNT_ID, &status) < 0)
		return -1;
	for (size_t i = 0; i < table->count; i++) {
		const struct mount_entry *mount = &table->entries[i];

		if (mount->id != status.stx_mnt_id || !path_within(real, mount->point))
			continue;

		const char *rest = real + strlen(mount->point);
		const bool whole = text_equal(mount->root.path, "/");
		rest += *rest == '/';
		*place = (struct place){ mount->root.device,
					 xformat("%s%s%s", mount->root.path,
						 *rest && !whole ? "/" : "", rest) };
		return 0;
	}
	errno = ESTALE;
	return -1;
}

bool mount_type_holds_files(const char *type)
{
	static const char *const others[] = {
		"autofs",  "binfmt_misc", "bpf",	"cgroup",    "cgroup2",	  "configfs",
		"debugfs", "devpts",	  "devtmpfs",	"efivarfs",  "hugetlbfs", "mqueue",
		"nsfs",	   "proc",	  "securityfs", "selinuxfs", "sysfs",	  "tracefs",
	};

	return !text_among(type, others, COUNT(others));
}

bool places_overlap(const struct place *a, const struct place *b)
{
	return a->device == b->device && paths_overlap(a->path, b->path);
}
