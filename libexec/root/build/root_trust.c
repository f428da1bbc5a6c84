#include "libexec/root/build/root_trust.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/policy/credential.h"
#include "lib/proto/message.h"
#include "lib/store/bundle.h"
#include "lib/sys/file.h"
#include "lib/sys/strings_file.h"
#include "libexec/root/build/fitted.h"

#define ANSWER_MS 10000

/* Debian's and Red Hat's tools keep what is there when they write the bundle anew. */
static const char *const anchors[] = { "/usr/local/share/ca-certificates",
				       "/etc/pki/ca-trust/source/anchors" };

/* The proxy's program does this without root. The authority's key ends with it. */
static int have_made(const struct jail *jail, const char *bundle, const char *authority,
		     struct message *made, struct error *err)
{
	AUTO_STRINGS struct strings order = { 0 }, hosts = { 0 };
	AUTO_HELPER struct helper maker = HELPER_INIT;

	strings_add(&order, bundle);
	strings_add(&order, authority);
	credentials_collect(jail->credentials, KEY_HOST, &hosts);
	for (size_t i = 0; i < hosts.count; i++)
		strings_take(&order, xstrndup(hosts.item[i], strcspn(hosts.item[i], ":")));

	AUTO_CLOSE int file = strings_pack(&order);
	const struct message message = { .type = MSG_AUTHORITY,
					 .uid = jail->record.base + PROXY_ID,
					 .fds = { file } };
	if (file < 0 || (maker.pid = helper_start(PROXY_PATH, -1, -1, &maker.socket)) < 0 ||
	    (message_send(maker.socket, &message) < 0 && errno != EPIPE))
		return fail_errno(err, "start %s", PROXY_PATH);
	return message_expect(maker.socket, MSG_AUTHORITY_MADE, PROXY_PATH, ANSWER_MS, made, err);
}

/* A base has its own, if any. */
static char *read_bundle(const struct stage *stage, struct error *err)
{
	for (const char *const *path = bundle_paths; *path && policy_base(&stage->jail->policy);
	     path++) {
		char *text = stage_read_public(stage, *path);

		if (text)
			return text;
	}
	return bundle_read(err);
}

/* Returns the bundle with the authority. */
static char *write_files(const struct stage *stage, json_t *trust, struct error *err)
{
	AUTO_FREE char *stamp = bundle_stamp();
	AUTO_FREE char *bundle = read_bundle(stage, err);
	AUTO_MESSAGE struct message made = { 0 };
	AUTO_STRINGS struct strings pem = { 0 };

	if (!bundle ||
	    have_made(stage->jail, bundle, json_get_text(trust, "authority"), &made, err) < 0)
		return NULL;
	if (!stage->live && strings_read(made.fds[MADE_PEM], 0, &pem) == 0 &&
	    pem.count > BRIEF_IDENTITY)
		json_object_update_new(trust,
				       json_pack("{ss ss}", "authority", pem.item[BRIEF_AUTHORITY],
						 "identity", pem.item[BRIEF_IDENTITY]));

	const char *authority = json_get_text(trust, "authority");
	AUTO_FREE char *whole = xformat("%s\n%s", bundle, authority);
	if (!authority[0] || lseek(made.fds[MADE_KEYSTORE], 0, SEEK_SET) < 0 ||
	    tree_copy(&stage->root, TRUST_KEYSTORE, 0644, made.fds[MADE_KEYSTORE]) < 0 ||
	    tree_file(&stage->root, TRUST_BUNDLE, 0644, whole) < 0 ||
	    tree_file(&stage->root, TRUST_AUTHORITY, 0644, authority) < 0) {
		fail_errno(err, "write the jail's trusted authorities");
		return NULL;
	}
	json_object_set_new(trust, "stamp", json_string(stamp));
	return xstrdup(whole);
}

static bool has(const struct stage *stage, const char *path)
{
	AUTO_CLOSE int found = open_beneath(stage->root.top, path, O_PATH | O_NOFOLLOW);

	return found >= 0;
}

/* A root inside may write the system's bundle anew, and ours then follows that. */
static int hand_to_root(const struct stage *stage, const char *whole, const char *authority)
{
	const char *const *path = bundle_paths;

	for (size_t i = 0; i < COUNT(anchors); i++) {
		AUTO_FREE char *file = xformat("%s/agentjail.crt", anchors[i]);

		if ((i == 0 || has(stage, anchors[i])) &&
		    tree_file(&stage->root, file, 0644, authority) < 0)
			return -1;
	}
	while (*path && !has(stage, *path))
		path++;

	const char *own = *path ? *path : bundle_paths[0];
	return tree_file(&stage->root, own, 0644, whole) < 0
		       ? -1
		       : tree_link(&stage->root, TRUST_BUNDLE, own);
}

/* For programs that get no variables from us. Where the place is read-only, they go without. */
static void replace(const struct stage *stage, const char *path, const char *ours)
{
	if (has(stage, path))
		tree_link(&stage->root, path, ours);
}

int stage_trust(struct stage *stage, struct error *err)
{
	if (!json_array_size(stage->jail->credentials))
		return 0;

	json_t *trust = fitted_part(stage->jail, "trust");
	AUTO_FREE char *whole = write_files(stage, trust, err);
	if (!whole)
		return -1;
	if (policy_has_root(&stage->jail->policy))
		return hand_to_root(stage, whole, json_get_text(trust, "authority")) < 0
			       ? fail_errno(err, "add the jail's authority to its system's")
			       : 0;
	for (const char *const *path = bundle_paths; *path; path++)
		replace(stage, *path, TRUST_BUNDLE);
	replace(stage, "/etc/ssl/certs/java/cacerts", TRUST_KEYSTORE);
	replace(stage, "/etc/pki/ca-trust/extracted/java/cacerts", TRUST_KEYSTORE);
	return 0;
}

void trust_follow(struct stage *stage)
{
	json_t *trust = fitted_part(stage->jail, "trust");
	struct error ignored;

	if (!json_object_size(trust) || policy_has_root(&stage->jail->policy))
		return;

	AUTO_FREE char *stamp = bundle_stamp();
	if (!text_equal(stamp, json_get_text(trust, "stamp")))
		free(write_files(stage, trust, &ignored));
}
