# Assertions, for every bats file.

complain() {
	printf '%s\n' "$@" >&2
	return 1
}

equal() {
	[ "$1" = "$2" ] || complain "expected: $1" "     got: $2"
}

contains() {
	[[ $2 == *"$1"* ]] || complain "expected within: $1" "            got: $2"
}

# lacks TEXT WHOLE: for a command's output use omits, since $(...) in an argument hides its failure.
lacks() {
	[[ $2 != *"$1"* ]] || complain "did not expect: $1" "           got: $2"
}

between() {
	(($1 <= $3 && $3 <= $2)) || complain "expected $1 to $2, got $3"
}

# prints TEXT COMMAND...: it succeeds, and TEXT is all of its stdout.
prints() {
	local said
	said=$("${@:2}") || complain "status $? from: ${*:2}" "$said" || return
	equal "$1" "$said"
}

# says TEXT COMMAND...: it succeeds, with TEXT somewhere in its stdout or stderr.
says() {
	local said
	said=$("${@:2}" 2>&1) || complain "status $? from: ${*:2}" "$said" || return
	contains "$1" "$said"
}

# fails TEXT COMMAND...: it fails, and TEXT in its stdout or stderr shows why.
fails() {
	local said
	! said=$("${@:2}" 2>&1) || complain "success from: ${*:2}" "$said" || return
	contains "$1" "$said"
}

# omits TEXT COMMAND...: it succeeds, with TEXT nowhere in its stdout or stderr.
omits() {
	local said
	said=$("${@:2}" 2>&1) || complain "status $? from: ${*:2}" "$said" || return
	lacks "$1" "$said"
}

# withholds TEXT COMMAND...: it fails, with TEXT nowhere in its stdout or stderr.
withholds() {
	local said
	! said=$("${@:2}" 2>&1) || complain "success from: ${*:2}" "$said" || return
	lacks "$1" "$said"
}

# exits STATUS COMMAND...
exits() {
	local status=0
	"${@:2}" || status=$?
	equal "$1" "$status"
}

eventually() {
	local deadline=$((SECONDS + 60))
	until "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) || { "$@" || complain "never true: $*"; } || return
		sleep 0.05
	done
}
