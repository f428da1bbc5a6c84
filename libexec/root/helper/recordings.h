/* `record = yes`: a file for each terminal, which its jailsh writes. */
#pragma once

#include "libexec/root/helper/job.h"

int task_recording(const struct job *job, struct message *done, struct error *err);
