/* Runs the `notify` program: as nobody, with a deadline, and with JSON on stdin. */
#pragma once

#include "libexec/root/helper/job.h"

int task_notify(const struct job *job, struct message *done, struct error *err);
