/* The snapshots at a jail's start and end. */
#include "lib/base/cleanup.h"
#include "lib/store/audit.h"
#include "lib/store/keeper.h"
#include "libexec/warden/jail.h"

/* Any other failure lets the agent in, since only it can make its state small enough again. */
static int note_failure(const struct jail *jail, struct error *err)
{
	keeper_note(jail->entry.account, NULL, err);
	audit("snapshot_failed", jail->entry.account, jail->entry.id,
	      json_pack("{so}", "reason", json_text(err->text)), NULL);
	return keeper_is_midway(jail->entry.account) ? fail_within(err, "state") : 0;
}

int state_finish(const struct jail *jail, struct helper *keeper, struct error *err)
{
	struct kept kept;

	if (keeper->pid <= 0)
		return 0;
	if (keeper_finish(jail->entry.account, keeper, &kept, err) < 0)
		return note_failure(jail, err);
	keeper_note(jail->entry.account, &kept, NULL);
	if (kept.changed)
		audit("snapshot", jail->entry.account, jail->entry.id,
		      json_pack("{ss so*}", "commit", kept.commit, "left_out",
				kept.left_out.text[0] ? json_text(kept.left_out.text) : NULL),
		      NULL);
	return 0;
}

int state_begin(const struct jail *jail, const char *moment, struct helper *keeper,
		struct error *err)
{
	AUTO_FREE char *cause = xformat("%s of jail %s", moment, jail->entry.id);
	const struct keeper_job job = { KEEPER_SNAPSHOT, &jail->account, jail->record.base,
					&jail->policy, .cause = cause };

	if (!keeper_is_wanted(&jail->policy)) {
		if (!jail_tool(jail))
			keeper_note(jail->entry.account, &(struct kept){ 0 }, NULL);
		return 0;
	}

	/* To complete a rollback, the keeper writes where the jail's mounts are about to go. */
	const bool writes = keeper_is_midway(jail->entry.account);
	if (keeper_start(&job, keeper, err) < 0) {
		helper_await(keeper);
		return note_failure(jail, err);
	}
	return writes ? state_finish(jail, keeper, err) : 0;
}
