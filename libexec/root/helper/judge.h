/* Decides by the policy alone, and so without root. */
#pragma once

#include "libexec/root/helper/job.h"

int task_judge(const struct job *job, struct message *done, struct error *err);
int task_net_rules(const struct job *job, struct message *done, struct error *err);

/* Fails unless the policy lets the grant be asked for. Returns its ceiling. Free the grant. */
const struct ceiling *judge(const struct job *job, struct grant *grant, bool *asks,
			    struct error *err);
