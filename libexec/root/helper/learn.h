/* Notes a grant for `agentjail learn`. */
#pragma once

#include "libexec/root/helper/job.h"

int task_learn(const struct job *job, struct message *done, struct error *err);
