#include <resolv.h>

#include "lib/base/alloc.h"
#include "lib/policy/login_key.h"
#include "tests/unit/unit.h"

#define TYPE "ssh-ed25519-cert-v01@openssh.com"

struct blob {
	unsigned char bytes[256];
	size_t length;
};

static void put_string(struct blob *blob, const char *text)
{
	blob->bytes[blob->length + 3] = (unsigned char)strlen(text);
	memcpy(blob->bytes + blob->length + 4, text, strlen(text) + 1);
	blob->length += 4 + strlen(text);
}

static struct blob certificate(const char *key, const char *id, const char *authority)
{
	/* NULL stands for four bytes of a number. */
	const char *const fields[] = { TYPE, "nonce", key,  NULL,      NULL,	   NULL,
				       id,   "",      NULL, NULL,      NULL,	   NULL,
				       "",   "",      "",   authority, "signature" };
	struct blob blob = { 0 };

	for (size_t i = 0; i < COUNT(fields); i++)
		put_string(&blob, fields[i] ? fields[i] : "");
	return blob;
}

/* Allocated, or NULL if it is refused. */
static char *identity(struct blob blob)
{
	AUTO_LOGIN_KEY struct login_key who = { 0 };
	char text[512] = TYPE " ";
	struct error err;

	b64_ntop(blob.bytes, blob.length, text + strlen(text), sizeof(text) - strlen(text));
	return login_key_parse(text, &who, &err) < 0 ? NULL : xstrdup(who.identity);
}

TEST(a_certificate_is_known_by_its_authority_and_id)
{
	AUTO_FREE char *first = identity(certificate("key", "", "CA1"));
	AUTO_FREE char *second = identity(certificate("other", "", "CA1"));

	assert_made(identity(certificate("key", "job\n1", "CA1")), "Q0Ex job\\n1");
	assert_made(identity(certificate("other", "job\n1", "CA1")), "Q0Ex job\\n1");
	assert_made(identity(certificate("key", "job\n1", "CA2")), "Q0Ey job\\n1");
	assert_string_not_equal(first, second);
}

TEST(a_cut_or_damaged_certificate_is_never_read_past_its_end)
{
	const struct blob whole = certificate("key", "job", "CA1");
	unsigned refused = 0;

	for (struct blob cut = whole; --cut.length;)
		assert_null(identity(cut));
	for (int round = 0; round < 2000; round++) {
		struct blob damaged = whole;

		damaged.bytes[draw(whole.length)] = (unsigned char)draw(256);

		AUTO_FREE char *read = identity(damaged);
		refused += !read;
	}
	assert_in_range(refused, 100, 1900);
}

RUN_TESTS(T(a_certificate_is_known_by_its_authority_and_id),
	  T(a_cut_or_damaged_certificate_is_never_read_past_its_end))
