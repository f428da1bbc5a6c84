/* The rules for the coverer, and the marks that have the kernel send it the jail's opens. */
#pragma once

#include "libexec/root/helper/job.h"

int task_cover_rules(const struct job *job, struct message *done, struct error *err);
