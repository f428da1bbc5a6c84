/* Requests that wait for an admin. Each is decided once, and only at the control socket. */
#pragma once

#include "lib/base/json.h"
#include "lib/proto/operation.h"

/* Does what was asked. `approver` is NULL unless an admin has approved. */
typedef int fulfil_function(const struct request_order *order, const char *id, const char *approver,
			    struct error *err);

/* Has the request wait. `what` is shown to the admin, and is escaped already. */
int approvals_add(const struct request_order *order, const char *id, const char *what,
		  fulfil_function *fulfil, struct error *err);

/* Fails unless a request with that id waits, and could be done if it is approved. */
int approvals_decide(const char *id, bool approved, const char *admin, struct error *err);

/* Withdraws the one with that id, or for NULL all. */
void approvals_withdraw(const char *id);

json_t *approvals_describe(void);

/* Masks the bytes of `text` that the order marks as secret. */
void request_mask(const struct request_order *order, char *text, size_t length);
