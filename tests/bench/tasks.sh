#!/bin/bash
# tasks.sh TASK [DIRECTORY]: a piece of everyday work, in a home that holds lib/ and files/.
set -euo pipefail

case $1 in
git)
	export GIT_DIR=.bench-git GIT_WORK_TREE=.
	git init -q
	git add lib files/1??
	git -c user.name=bench -c user.email=bench@localhost commit -qm first
	for _ in {1..10}; do
		git status --short lib
		git log --stat
		git grep -c include
	done
	rm -rf $GIT_DIR
	;;
build)
	for name in alloc error quantity text; do
		cc -D_GNU_SOURCE -I. -O1 -c -o "/tmp/$UID.o" "lib/base/$name.c"
	done
	rm "/tmp/$UID.o"
	;;
compile)
	for file in lib/policy/*.c; do cc -D_GNU_SOURCE -I. -O2 -g -c -o "/tmp/$UID.o" "$file"; done
	rm "/tmp/$UID.o"
	;;
programs)
	for _ in {1..500}; do /bin/cat /dev/null; done
	;;
python)
	for _ in {1..10}; do /usr/bin/python3 -c 'import json, os, re'; done
	;;
read)
	for _ in {1..5}; do
		find "$2" -type f -print0 | sed -zn 1,3000p | xargs -0 cat | cksum
	done
	;;
esac
