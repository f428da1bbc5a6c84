#include "libexec/proxy/keystore.h"

#include <openssl/pem.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "libexec/proxy/exchange.h"

#define MAGIC 0xfeedfeed
#define FORMAT 2
#define TRUSTED_CERTIFICATE 2

/* The checksum starts with the password "changeit" in UTF-16, and with a fixed phrase. */
static const char salt[] = "\0c\0h\0a\0n\0g\0e\0i\0tMighty Aphrodite";

static void add_number(struct evbuffer *out, uint64_t number, size_t size)
{
	const uint64_t big = htobe64(number);

	buffer_add(out, (const char *)&big + sizeof(big) - size, size);
}

static void add_text(struct evbuffer *out, const char *text)
{
	add_number(out, strlen(text), sizeof(uint16_t));
	buffer_add(out, text, strlen(text));
}

static unsigned add_entries(BIO *text, struct evbuffer *out)
{
	unsigned char *der;
	unsigned count = 0;

	for (long length;
	     PEM_bytes_read_bio(&der, &length, NULL, PEM_STRING_X509, text, NULL, NULL);
	     OPENSSL_free(der)) {
		AUTO_FREE char *alias = xformat("authority-%u", count++);

		add_number(out, TRUSTED_CERTIFICATE, sizeof(uint32_t));
		add_text(out, alias);
		add_number(out, 0, sizeof(uint64_t)); /* when it was added */
		add_text(out, "X.509");
		add_number(out, (uint64_t)length, sizeof(uint32_t));
		buffer_add(out, der, (size_t)length);
	}
	return count;
}

int keystore_write(const char *pem, struct evbuffer *out)
{
	BIO *text = BIO_new_mem_buf(pem, -1);
	unsigned char sum[SHA_DIGEST_LENGTH];

	if (!text)
		return -1;

	struct evbuffer *entries = buffer_new();
	buffer_add(out, salt, sizeof(salt) - 1);
	add_number(out, MAGIC, sizeof(uint32_t));
	add_number(out, FORMAT, sizeof(uint32_t));
	add_number(out, add_entries(text, entries), sizeof(uint32_t));
	evbuffer_add_buffer(out, entries);
	evbuffer_free(entries);
	BIO_free(text);
	if (!EVP_Digest(buffer_view(out), evbuffer_get_length(out), sum, NULL, EVP_sha1(), NULL))
		return -1;
	evbuffer_drain(out, sizeof(salt) - 1);
	buffer_add(out, sum, sizeof(sum));
	return 0;
}
