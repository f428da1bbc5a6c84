/* The operations that go by name. */
#pragma once

#include "libexec/files/files.h"

void names_fill(struct fuse_operations *operations);
