# What a program says that it takes, for the tests of the manual and of completion.

# commands_of PROGRAM
commands_of() {
	"$1" --help | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p'
}

# options_of PROGRAM COMMAND: those that it accepts, whether or not its help names them.
options_of() {
	local option
	while read -r option; do
		# The first --help is the value of an option that wants one. Nothing is run.
		! "$1" "$2" "$option" --help --help >/dev/null 2>&1 || echo "$option"
	done < <(sed -n 's/^\t{ "\([a-z]*\)", [a-z]*_argument, .*/--\1/p' /src/cli/common/command.c | grep -vx -e --help | sort)
}
