#include "libexec/proxy/authority.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/sys/random.h"

/* The keys last only as long as the jail, so the dates need only cover a jail of any age. */
#define DAYS 3650

struct extension {
	int id;
	const char *text;
};

struct party {
	EVP_PKEY *key;
	X509 *certificate;
};

static void party_free(struct party *party)
{
	EVP_PKEY_free(party->key);
	X509_free(party->certificate);
}

static bool extend(X509 *certificate, X509 *issuer, const struct extension *extension)
{
	X509V3_CTX context = { 0 };

	X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);

	X509_EXTENSION *made = X509V3_EXT_nconf_nid(NULL, &context, extension->id, extension->text);
	const bool added = made && X509_add_ext(certificate, made, -1);
	X509_EXTENSION_free(made);
	return added;
}

static EVP_PKEY *make_key(void)
{
	EVP_PKEY_CTX *maker = EVP_PKEY_CTX_new_id(EVP_PKEY_EC, NULL);
	EVP_PKEY *key = NULL;

	if (maker && EVP_PKEY_keygen_init(maker) > 0 &&
	    EVP_PKEY_CTX_set_ec_paramgen_curve_nid(maker, NID_X9_62_prime256v1) > 0)
		EVP_PKEY_keygen(maker, &key);
	EVP_PKEY_CTX_free(maker);
	return key;
}

/* The authority is its own issuer. */
static bool issue(struct party *party, const struct party *issuer, const char *role,
		  const struct extension *extensions)
{
	AUTO_FREE char *serial = random_hex(14);

	if (!serial || !(party->key = make_key()) || !(party->certificate = X509_new()))
		return false;

	X509 *made = party->certificate;
	AUTO_FREE char *name = xformat("agentjail %s %s", role, serial);
	bool is_sound = X509_set_version(made, 2 /* which means 3 */) &&
			ASN1_INTEGER_set_uint64(X509_get_serialNumber(made),
						strtoull(serial, NULL, 16) + 1) &&
			X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "CN", MBSTRING_ASC,
						   (const unsigned char *)name, -1, -1, 0) &&
			X509_set_issuer_name(made, X509_get_subject_name(issuer->certificate)) &&
			X509_time_adj_ex(X509_getm_notBefore(made), -1, 0, NULL) &&
			X509_time_adj_ex(X509_getm_notAfter(made), DAYS, 0, NULL) &&
			X509_set_pubkey(made, party->key);
	for (; is_sound && extensions->id; extensions++)
		is_sound = extend(made, issuer->certificate, extensions);
	return is_sound && X509_sign(made, issuer->key, EVP_sha256());
}

static bool add_pem(struct strings *made, EVP_PKEY *key, X509 *certificate)
{
	BIO *text = BIO_new(BIO_s_mem());
	char *bytes;
	const bool is_written =
		text && (!key || PEM_write_bio_PrivateKey(text, key, NULL, NULL, 0, NULL, NULL)) &&
		PEM_write_bio_X509(text, certificate);

	if (is_written) {
		const long length = BIO_get_mem_data(text, &bytes);

		strings_take(made, xstrndup(bytes, (size_t)length));
	}
	BIO_free(text);
	return is_written;
}

int authority_make(const struct strings *hosts, struct strings *made, struct error *err)
{
	__attribute__((cleanup(party_free))) struct party authority = { 0 }, proxy = { 0 };
	AUTO_FREE char *constraints =
		xstrdup("critical,excluded;IP:0.0.0.0/0.0.0.0,excluded;IP:::/::");
	AUTO_FREE char *names = NULL;

	for (size_t i = 0; i < hosts->count; i++) {
		xappend(&constraints, ",permitted;DNS:%s", hosts->item[i]);
		xappend(&names, "%sDNS:%s", i ? "," : "", hosts->item[i]);
	}

	const struct extension of_authority[] = {
		{ NID_basic_constraints, "critical,CA:TRUE,pathlen:0" },
		{ NID_key_usage, "critical,keyCertSign,cRLSign" },
		{ NID_subject_key_identifier, "hash" },
		{ NID_name_constraints, constraints },
		{ 0 },
	};
	const struct extension of_proxy[] = {
		{ NID_basic_constraints, "critical,CA:FALSE" },
		{ NID_key_usage, "critical,digitalSignature" },
		{ NID_ext_key_usage, "serverAuth" },
		{ NID_subject_key_identifier, "hash" },
		{ NID_authority_key_identifier, "keyid:always" },
		{ NID_subject_alt_name, names },
		{ 0 },
	};
	if (!names || !issue(&authority, &authority, "authority", of_authority) ||
	    !issue(&proxy, &authority, "proxy", of_proxy) ||
	    !add_pem(made, NULL, authority.certificate) ||
	    !add_pem(made, proxy.key, proxy.certificate))
		return fail(err, "make the jail's authority: %s",
			    ERR_error_string(ERR_get_error(), NULL));
	return 0;
}
