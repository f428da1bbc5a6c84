#!/bin/sh
# gdb stops its own child and reads a variable.
. workloads/prelude.sh
needs gdb gcc
echo 'int f(int x){return x-42;} int main(void){return f(42);}' >m.c; gcc -g m.c -o m
gdb -nx -q -batch -iex 'set debuginfod enabled off' -ex 'break f' -ex run -ex 'print x' -ex continue ./m >o || :
for line in '= 42' 'exited normally'; do grep -q "$line" o || { cat o >&2; exit 1; }; done
