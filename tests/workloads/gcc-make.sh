#!/bin/sh
# Parallel make of a threaded C program with a static library.
. workloads/prelude.sh
needs gcc make ar
echo 'int f(void){return 42;}' >f.c
cat >m.c <<'X'
#include <pthread.h>
#include <stdio.h>
int f(void);
static void *t(void *a){printf("%d\n",f());return a;}
int main(void){pthread_t p;return pthread_create(&p,0,t,0)||pthread_join(p,0);}
X
printf 'm: m.o libf.a\n\tgcc -pthread -o $@ $^\nlibf.a: f.o\n\tar rcs $@ $^\n' >Makefile
make -s -j2 CC=gcc; [ "$(./m)" = 42 ]
