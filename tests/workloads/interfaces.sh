#!/bin/sh
# List network interfaces from node, as dev servers do at start-up.
. workloads/prelude.sh
needs node
node -e 'process.exit(require("os").networkInterfaces().lo ? 0 : 1)'
