#include "libexec/warden/filter_store.h"

#include <link.h>
#include <sha2.h>
#include <sys/mman.h>

#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/message.h"
#include "lib/text.h"

/* Bounds the store. Orders that fall in one slot take it from each other. */
#define SLOTS 64

struct digest {
	uint8_t bytes[SHA256_DIGEST_LENGTH];
};

/* Ends the walk with 1 at an object without a build id, since an upgrade of it would not show. */
static int hash_notes(struct dl_phdr_info *object, size_t size, void *hash)
{
	static const struct {
		ElfW(Word) type;
		char owner[sizeof(ELF_NOTE_GNU)];
	} build_id = { NT_GNU_BUILD_ID, ELF_NOTE_GNU };
	bool found = false;

	(void)size;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		// NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
		const uint8_t *notes = (const uint8_t *)(object->dlpi_addr + segment->p_vaddr);

		if (segment->p_type != PT_NOTE)
			continue;
		SHA256Update(hash, notes, segment->p_memsz);
		found = found || memmem(notes, segment->p_memsz, &build_id, sizeof(build_id));
	}
	return !found;
}

static bool make_key(const struct filter_order *order, struct digest *key)
{
	SHA2_CTX hash;

	SHA256Init(&hash);
	SHA256Update(&hash, (const uint8_t *)order, sizeof(*order));
	if (dl_iterate_phdr(hash_notes, &hash) != 0)
		return false;
	SHA256Final(key->bytes, &hash);
	return true;
}

static struct digest seal(const struct digest *key, int which, const char *program, size_t size)
{
	struct digest digest;
	SHA2_CTX hash;

	SHA256Init(&hash);
	SHA256Update(&hash, key->bytes, sizeof(key->bytes));
	SHA256Update(&hash, (const uint8_t *)&which, sizeof(which));
	SHA256Update(&hash, (const uint8_t *)program, size);
	SHA256Final(digest.bytes, &hash);
	return digest;
}

static int open_slot(const struct digest *key, int which, int flags)
{
	AUTO_FREE char *path = xformat("%s/%d.%d", FILTERS_DIR, key->bytes[0] % SLOTS, which);

	return open(path, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
}

static int find(const struct digest *key, int which)
{
	AUTO_CLOSE int slot = open_slot(key, which, O_RDONLY);
	struct digest stored;
	size_t size = 0;

	if (slot < 0 || read(slot, &stored, sizeof(stored)) != sizeof(stored))
		return -1;

	AUTO_FREE char *program = file_read_fd(slot, &size);
	if (!program || memcmp(seal(key, which, program, size).bytes, &stored, sizeof(stored)) != 0)
		return -1;

	/* The slot can be rewritten at any time, so what was checked is passed on as a copy. */
	AUTO_CLOSE int copy = memfd_create("filter", MFD_CLOEXEC);
	return copy < 0 || file_write_fd(copy, program, size) < 0 ? -1 : take_fd(&copy);
}

bool filter_store_find(const struct filter_order *order, int *fds)
{
	struct digest key;
	int found = 0;

	if (!make_key(order, &key))
		return false;
	while (found < FILTERS_FDS && (fds[found] = find(&key, found)) >= 0)
		found++;
	if (found == FILTERS_FDS)
		return true;
	while (found > 0)
		close_fd(&fds[--found]);
	return false;
}

static void keep(const struct digest *key, int which, int fd)
{
	size_t size = 0;
	AUTO_FREE char *program = lseek(fd, 0, SEEK_SET) < 0 ? NULL : file_read_fd(fd, &size);
	AUTO_CLOSE int slot = program ? open_slot(key, which, O_WRONLY | O_CREAT | O_TRUNC) : -1;

	if (slot < 0)
		return;

	const struct digest digest = seal(key, which, program, size);
	if (file_write_fd(slot, &digest, sizeof(digest)) == 0)
		file_write_fd(slot, program, size);
}

void filter_store_keep(const struct filter_order *order, const int *fds)
{
	struct error ignored;
	struct digest key;

	if (!make_key(order, &key) || dir_ensure(FILTERS_DIR, 0700, &ignored) < 0)
		return;
	for (int which = 0; which < FILTERS_FDS; which++)
		keep(&key, which, fds[which]);
}
