#!/bin/sh
# go build with a cold cache; the program starts a child.
. workloads/prelude.sh
needs go
export GOCACHE="$d/cache" GOPATH="$d/gopath" GOPROXY=off GOTOOLCHAIN=local GOFLAGS=-buildvcs=false
mkdir m; cd m; printf 'module h\ngo 1.19\n' >go.mod
cat >m.go <<'X'
package main
import ("os"; "os/exec")
func main() { o, err := exec.Command("echo", "42").Output(); if err != nil { panic(err) }; os.Stdout.Write(o) }
X
go build -o h .; [ "$(./h)" = 42 ]
