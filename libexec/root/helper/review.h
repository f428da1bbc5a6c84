/* Takes from a live jail what it had only for a time, or only through its owner. */
#pragma once

#include "libexec/root/helper/job.h"

int task_review(const struct job *job, struct message *done, struct error *err);
