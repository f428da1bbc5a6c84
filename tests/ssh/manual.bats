# The manual says what the programs do. What they do is asked of them, never listed here.
load helpers
load usage

MAN=/src/docs/man
INSIDE=/usr/local/libexec/agentjail/agentjail-inside

pages() {
	find /src -path /src/build -prune -o -name '*.md' -print
}

# The entries of a man page: the lines that start in bold, above an indented paragraph.
entries() {
	awk '/^\t/ && entry != "" { print entry } { entry = /^\*/ ? (joined ? entry "\n" : "") $0 : ""; joined = /\+\+$/ }' "$1"
}

@test "agentjail.conf(5) has every key with its default, and no other" {
	local wanted documented
	wanted=$(agentjail check --help | sed '1,/^The keys/d; s/^  //; s/  */ /; s/ (.*)$//; s/^alert .*/alert/' | sort -u)
	documented=$(entries $MAN/agentjail.conf.5.scd |
		sed -nE 's/^\*([a-z_]+)\* = .*\(default: (.*)\)(\+\+)?$/\1 \2/p; s/^\*([a-z_]+)\* = .*/\1/p' | sort)
	contains 'tasks 2048' "$wanted"
	diff <(echo "$wanted") <(echo "$documented")
}

@test "agentjail.conf(5) has every shipped profile" {
	diff <(sed -n 's/^\[profile \(.*\)\]/*\1*/p' /usr/local/share/agentjail/profiles.conf) \
		<(entries <(sed -n '/^# PROFILES/,/^# EXAMPLES/p' $MAN/agentjail.conf.5.scd))
}

# documents PROGRAM TEXT: the entries of TEXT are the program's commands, each with just its options.
documents() {
	local command entries
	entries=$(entries <(echo "$2"))
	diff <(commands_of "$1" | sort) <(grep -oP '^\*\K[a-z]+' <<<"$entries" | sort -u)
	for command in $(commands_of "$1"); do
		echo "$command"
		diff <(options_of "$1" "$command") \
			<(grep "^\*${command}[* ]" <<<"$entries" | grep -oE -e '--[a-z]+' | sort -u)
	done
}

@test "agentjail(8) has every command and option of the admin, and no other" {
	contains --storage "$(options_of agentjail setup)"
	documents agentjail "$(sed -n '/^# THE HOST/,/^# INSIDE A JAIL/p' $MAN/agentjail.8.scd)"
	diff <(agentjail key --help | head -n 1 | grep -oP '(key|\|) \K[a-z]+') <(grep -oP '^\*key \K[a-z]+' $MAN/agentjail.8.scd)
}

@test "agentjail(8) has every command and option of the agent, and no other" {
	contains --reason "$(options_of $INSIDE request)"
	documents $INSIDE "$(sed -n '/^# INSIDE A JAIL/,/^# EXIT STATUS/p' $MAN/agentjail.8.scd)"
}

@test "audit.md has every kind of event that log knows, and no other" {
	diff <(agentjail log --help | sed '1,/^The kinds/d' | xargs -n 1 | sort) \
		<(grep -o '^| `[^|]*' /src/docs/audit.md | grep -o '[a-z_]*' | sort)
}

@test "jailsh(8) names every variable that a command gets" {
	local name names
	names=$(as bot -tt -- 'cat /proc/$$/environ; exit' </dev/null | tr '\0' '\n' | cut -d= -f1)
	contains SSH_TTY "$names"
	for name in $names; do grep -qw "$name" $MAN/jailsh.8.scd || complain "$name is missing"; done
}

@test "every example of a configuration passes check" {
	local example
	cd "$BATS_TEST_TMPDIR"
	# A block counts by its first header, however it is marked and indented.
	# shellcheck disable=SC2046 # no page has a space in its name
	awk '/^[ \t]*```/ { within = !within; file = ""; marked = /```ini/; next }
		within && !file && (marked || /^[ \t]*\[(defaults|profile|group|account|tool)[] ]/) {
			file = FILENAME ":" FNR; gsub("/", "_", file)
		}
		file && /^[ \t]*[a-z_]+:( |$)/ { file = "" }
		file { print >file }' $(pages) $MAN/*.scd
	for example in README.md recipes.md agentjail.conf.5.scd; do compgen -G "*_$example:*"; done
	for example in _src_*; do agentjail check "$example"; done
}

@test "every link within the manual leads to a file, and to a heading of it" {
	# shellcheck disable=SC2046
	python3 /src/tests/ssh/links.py $(pages) $MAN/*.scd
}

@test "the check of links finds those that are broken" {
	cd "$BATS_TEST_TMPDIR"
	printf '%s\n' '# A `first`, one' '```' '# code' '```' '[a](#a-first-one) [b](page.md#a-first-one) [c](.)' >page.md
	python3 /src/tests/ssh/links.py page.md
	echo '[d](#code) [e](gone.md)' >>page.md
	fails $'page.md: #code\npage.md: gone.md' python3 /src/tests/ssh/links.py page.md
	mkdir docs man
	echo '## A part' >docs/part.md
	fails 'part.md: no title' python3 /src/tests/ssh/links.py docs/part.md
	echo 'See _page.md_ and _@DOCDIR@/gone.md_.' >man/page.scd
	fails 'man/page.scd: ../gone.md' python3 /src/tests/ssh/links.py man/page.scd
}
