#include "lib/store/snapshots.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/conceal.h"
#include "lib/store/audit.h"
#include "lib/store/keeper.h"

/* Any other failure lets the agent in, since only it can make its state small enough again. */
static int note_failure(const struct snapshot_subject *of, struct error *err)
{
	keeper_note(of->jail->account, NULL, err);
	audit("snapshot_failed", of->jail->account, of->jail->id,
	      conceal_fields(json_pack("{so}", "reason", json_text(err->text))), NULL);
	return keeper_is_midway(of->jail->account) ? fail_within(err, "state") : 0;
}

int snapshot_finish(const struct snapshot_subject *of, struct helper *keeper, struct error *err)
{
	struct kept kept;

	if (keeper->pid <= 0)
		return 0;
	if (keeper_finish(of->jail->account, keeper, &kept, err) < 0)
		return note_failure(of, err);
	keeper_note(of->jail->account, &kept, NULL);
	if (kept.changed)
		audit("snapshot", of->jail->account, of->jail->id,
		      conceal_fields(json_pack("{ss so*}", "commit", kept.commit, "left_out",
					       kept.left_out.text[0] ? json_text(kept.left_out.text)
								     : NULL)),
		      NULL);
	return 0;
}

int snapshot_begin(const struct snapshot_subject *of, const char *moment, struct helper *keeper,
		   struct error *err)
{
	AUTO_FREE char *cause = xformat("%s of jail %s", moment, of->jail->id);
	const struct keeper_job job = { KEEPER_SNAPSHOT, of->account, of->base, of->policy,
					.cause = cause };

	if (!keeper_is_wanted(of->policy)) {
		if (!of->policy->of_tool)
			keeper_note(of->jail->account, &(struct kept){ 0 }, NULL);
		return 0;
	}

	/* To complete a rollback, the keeper writes where the jail's mounts are about to go. */
	const bool writes = keeper_is_midway(of->jail->account);
	if (keeper_start(&job, keeper, err) < 0) {
		helper_await(keeper);
		return note_failure(of, err);
	}
	return writes ? snapshot_finish(of, keeper, err) : 0;
}
