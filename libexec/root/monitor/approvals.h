/* Requests that wait for an admin. Each is decided once, and only at the control socket. */
#pragma once

#include "lib/base/json.h"
#include "lib/proto/operation.h"
#include "lib/proto/request.h"
#include "libexec/root/monitor/notices.h"

/* Does what was asked. `approver` is NULL unless an admin has approved. */
typedef int fulfil_function(const struct request_order *order, const char *id, const char *approver,
			    struct error *err);

/* Refuses a request that could not be logged now. Its id starts with the jail's first digits. */
int request_begin(const struct request_order *order, fulfil_function *fulfil, char *id,
		  struct error *err);

/* Tells whoever asked how a request stands, as notice_news() does. */
typedef void news_function(const char *id, enum news_kind kind, uint32_t number, const char *text);

/* Has the request wait. `what` is shown to the admin, and is escaped already. */
int approvals_add(const struct request_order *order, const char *id, const char *what,
		  fulfil_function *fulfil, news_function *tell, struct error *err);

/* Fails unless a request with that id waits, and could be done if it is approved. */
int approvals_decide(const struct request *decision, struct error *err);

/* Of those that were added with `tell`, withdraws the one with that id, or for NULL all. */
void approvals_withdraw(const char *id, news_function *tell);

json_t *approvals_describe(void);

/* Masks the bytes of `text` that the order marks as secret. */
void request_mask(const struct request_order *order, char *text, size_t length);
