#include "libexec/root/helper/learn.h"

#include "lib/store/learned.h"

int task_learn(const struct job *job, struct message *done, struct error *err)
{
	(void)done;
	return learned_add(job->entry.account, job->order.text, err);
}
