#include "lib/policy/login_key.h"

#include <resolv.h>
#include <sha2.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/string_list.h"
#include "lib/base/text.h"

#define CERTIFICATE "-cert-v01@openssh.com"

/* Every read goes through take(), which fails for good once the bytes run out. */
struct bytes {
	const unsigned char *at;
	size_t left;
};

static struct bytes take(struct bytes *from, size_t count)
{
	if (!from->at || count > from->left)
		return *from = (struct bytes){ 0 };

	const struct bytes taken = { from->at, count };
	from->at += count;
	from->left -= count;
	return taken;
}

static struct bytes take_string(struct bytes *from)
{
	const struct bytes size = take(from, sizeof(uint32_t));
	size_t count = 0;

	for (size_t i = 0; i < size.left; i++)
		count = count << 8 | size.at[i];
	return take(from, count);
}

static void skip_strings(struct bytes *from, int count)
{
	while (count-- > 0)
		take_string(from);
}

/* How many strings hold the public key in a certificate of this type. */
static int key_fields(const char *type)
{
	static const struct {
		const char *prefix;
		int fields;
	} types[] = {
		{ "ssh-ed25519-", 1 },	  { "ssh-rsa-", 2 },  { "ecdsa-", 2 },
		{ "sk-ssh-ed25519-", 2 }, { "sk-ecdsa-", 3 }, { "ssh-mldsa44-ed25519-", 1 },
	};

	for (size_t i = 0; i < COUNT(types); i++)
		if (text_after(type, types[i].prefix))
			return types[i].fields;
	return 0;
}

static int parse_certificate(const char *type, const char *base64, struct login_key *who,
			     struct error *err)
{
	const size_t size = strlen(base64) + 1;
	AUTO_FREE unsigned char *decoded = xcalloc(size, 1);
	const int length = b64_pton(base64, decoded, size);
	struct bytes rest = { decoded, length < 0 ? 0 : (size_t)length };

	skip_strings(&rest, 2 + key_fields(type));	  /* the type, a nonce, the key */
	take(&rest, sizeof(uint64_t) + sizeof(uint32_t)); /* the serial, the kind */

	const struct bytes id = take_string(&rest);
	skip_strings(&rest, 1);		   /* the principals */
	take(&rest, 2 * sizeof(uint64_t)); /* the validity */
	skip_strings(&rest, 3);		   /* options, extensions, a reserved one */

	const struct bytes authority = take_string(&rest);
	skip_strings(&rest, 1); /* the signature */
	if (!key_fields(type) || !rest.at || rest.left || !id.at)
		return fail(err, "cannot read a certificate of type %.60s", type);

	who->key_id = text_escape((const char *)id.at, id.left);
	who->key = xcalloc(size, 1);
	b64_ntop(authority.at, authority.left, who->key, size);
	/* Certificates without an id have nothing in common. */
	who->identity = xformat("%s %s", who->key, id.left ? who->key_id : base64);
	return 0;
}

int login_key_parse(const char *text, struct login_key *who, struct error *err)
{
	AUTO_STRINGS struct strings words = { 0 };

	text_split(text, " ", &words);
	if (words.count == 0)
		return 0;
	if (words.count != 2)
		return fail(err, "cannot read the key that sshd reports");
	if (strstr(words.item[0], CERTIFICATE))
		return parse_certificate(words.item[0], words.item[1], who, err);
	who->key = text_escape(words.item[1], strlen(words.item[1]));
	who->identity = xstrdup(who->key);
	return 0;
}

char *login_key_fingerprint(const struct login_key *who)
{
	const size_t size = who->key ? strlen(who->key) + 1 : 1;
	AUTO_FREE unsigned char *key = xcalloc(size, 1);
	const int length = who->key ? b64_pton(who->key, key, size) : -1;
	unsigned char digest[SHA256_DIGEST_LENGTH];
	char encoded[2 * SHA256_DIGEST_LENGTH];
	SHA2_CTX hash;

	if (length < 0)
		return NULL;
	SHA256Init(&hash);
	SHA256Update(&hash, key, (size_t)length);
	SHA256Final(digest, &hash);
	b64_ntop(digest, sizeof(digest), encoded, sizeof(encoded));
	return xformat("SHA256:%.*s", (int)strcspn(encoded, "="), encoded);
}

void login_key_free(struct login_key *who)
{
	free(who->key);
	free(who->key_id);
	free(who->identity);
	*who = (struct login_key){ 0 };
}
