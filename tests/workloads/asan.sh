#!/bin/sh
# A clean program under AddressSanitizer (its exit-time leak check uses ptrace).
. workloads/prelude.sh
needs gcc
printf '#include <stdio.h>\nint main(void){return puts("ok")<0;}\n' >m.c
gcc -fsanitize=address m.c -o m
./m >o; [ "$(cat o)" = ok ]
