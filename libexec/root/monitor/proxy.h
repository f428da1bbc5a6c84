/* What root does for the credential proxy: it has values fetched, and requests approved. */
#pragma once

#include "libexec/root/monitor/servant.h"

extern struct servant proxy;
