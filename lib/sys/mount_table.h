/* The caller's mounts, and where within its filesystem a path really lies. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A place in a filesystem. It is the same under every name that bind mounts give it. */
struct place {
	dev_t device;
	char *path;
};

struct mount_table {
	struct mount_entry {
		uint64_t id;
		struct place root;
		char *point;
		char *type;
	} * entries;
	size_t count;
};

int mount_table_read(struct mount_table *table);

/* The same through the caller's directory in /proc, for where /proc is another. */
int mount_table_read_at(int process, struct mount_table *table);

void mount_table_free(struct mount_table *table);

/* Finds the place of a file that exists. place->path is allocated. */
int mount_table_locate(const struct mount_table *table, const char *path, struct place *place);

/* The same for one that is open, and whose path has no link in it. */
int mount_table_place(const struct mount_table *table, int file, const char *path,
		      struct place *place);

/* False for the kernel's own, such as the /proc or /dev that a chroot has mounted in it. */
bool mount_type_holds_files(const char *type);

/* Whether one of the two is, or lies within, the other. */
bool places_overlap(const struct place *a, const struct place *b);

#define AUTO_MOUNT_TABLE __attribute__((cleanup(mount_table_free)))
