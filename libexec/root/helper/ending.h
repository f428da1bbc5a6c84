/* Stopping a jail, and keeping its state: at a quiet moment, and at its end. */
#pragma once

#include "libexec/root/helper/job.h"

int task_stop(const struct job *job, struct message *done, struct error *err);

int task_snapshot(const struct job *job, struct message *done, struct error *err);

int task_end(const struct job *job, struct message *done, struct error *err);
