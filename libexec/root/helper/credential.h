/* Fetches a credential's value for the proxy. */
#pragma once

#include "lib/base/json.h"
#include "libexec/root/helper/job.h"

/* The definitions in FD_CREDENTIALS, or none if that is -1. */
json_t *credentials_load(int file, struct error *err);

int task_credential(const struct job *job, struct message *done, struct error *err);
