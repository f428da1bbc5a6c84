/* A share gives no more than the account has on the host. */
#pragma once

#include "lib/store/account.h"

/*
 * Whether owners, modes and ACLs let the account read or write `path`, coming from the share `top`
 * that holds it. Writing what is not there is judged by the directory that it would be made in.
 */
bool rights_suffice(const struct account *account, const char *top, const char *path, bool writing);
