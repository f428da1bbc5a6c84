/* The registry's and the log's part of a login. */
#pragma once

#include "libexec/root/helper/job.h"

int task_login(const struct job *job, struct message *done, struct error *err);
int task_logout(const struct job *job, struct message *done, struct error *err);
