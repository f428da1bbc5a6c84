/* The broker's root directory, with copies of the host's settings for DNS. */
#pragma once

#include "libexec/root/helper/job.h"

int task_broker_files(const struct job *job, struct message *done, struct error *err);
