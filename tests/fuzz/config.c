/* Any bytes are either a configuration that resolves, or an error of one line that has a place. */
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/policy/credential.h"
#include "lib/policy/policy.h"
#include "lib/store/config_paths.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* What `show` prints for a value is safe on a terminal. */
static void check_values(const struct policy *policy)
{
	for (size_t id = 0; id < KEY_COUNT; id++) {
		for (size_t i = 0; i < policy->settings[id].count; i++) {
			AUTO_FREE char *shown = value_format(policy->settings[id].values[i]);

			if (!shown[0] || strpbrk(shown, "\r\n\x1b"))
				abort();
		}
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char shipped[] = "[profile dev]\nsyscalls = dev\n[profile debug]\n";
	const struct strings groups = { (char *[]){ "ci", "ops", NULL }, 2 };
	AUTO_CONFIG struct config config = { 0 };
	AUTO_POLICY struct policy policy = { 0 };
	struct error err;

	if (config_add(&config, "shipped", shipped, strlen(shipped), &err) < 0)
		abort();
	if (config_add(&config, "input", (const char *)data, size, &err) == 0 &&
	    config_finish(&config, &err) == 0 && config_check_paths(&config, &err) == 0 &&
	    config_check_credentials(&config, &err) == 0 &&
	    policy_resolve(&config, "bot", &groups, &policy, &err) == 0)
		check_values(&policy);
	else if (!text_after(err.text, "input:") || strpbrk(err.text, "\r\n\x1b"))
		abort();
	return 0;
}
