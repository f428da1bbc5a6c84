# A real terminal, tmux, is at the client's end.
load helpers

terminal() {
	tmux -S "$BATS_TEST_TMPDIR/tmux" "$@" 3>&-
}

press() {
	terminal send-keys "$@"
}

shows() {
	terminal capture-pane -pJ | grep -q -- "$1" || { terminal capture-pane -pJ && return 1; }
}

# log_in COMMAND...
log_in() {
	afterwards terminal kill-server
	terminal -f /dev/null new-session -d -x 100 -y 30 "$*; echo ended \$?; stty -a; sleep 300"
	eventually shows 'bot@agentjail:~\$'
}

runs() {
	pgrep -f "^$1"
}

@test "Ctrl-C, Ctrl-Z, fg and exit work" {
	log_in ssh bot@host
	press 'sleep 305' Enter
	eventually runs 'sleep 305'
	press C-z
	eventually shows 'Stopped  *sleep 305'
	press fg Enter
	eventually prints S+ ps -o stat= -p "$(runs 'sleep 305')"
	press C-c
	press 'echo status $?' Enter
	eventually shows 'status 130'
	press 'exit 7' Enter
	eventually shows 'ended 7'
}

@test "the window's size arrives, and so does a change of it" {
	log_in ssh bot@host
	press 'stty size' Enter
	eventually shows '^30 100'
	terminal resize-window -x 120 -y 40
	press 'until [ "$(stty size)" != "30 100" ]; do sleep 0.05; done; stty size' Enter
	eventually shows '^40 120'
}

@test "the client's modes arrive, and programs can change them" {
	log_in 'stty erase ^H intr ^G; ssh bot@host'
	press 'stty -a' Enter
	eventually shows 'intr = ^G.*erase = ^H'
	press 'clear; read -rsp "$((6 * 7))?" word; echo "length ${#word}"' Enter
	eventually shows '42?'
	press hunter2 Enter
	eventually shows 'length 7'
	omits hunter2 terminal capture-pane -p
}

@test "closing the terminal ends the jail" {
	log_in ssh bot@host
	press 'sleep 306' Enter
	eventually runs 'sleep 306'
	terminal kill-server
	eventually has_no_jail bot
	exits 1 runs 'sleep 306'
}

@test "agentjail run gives a shell with job control, and leaves the terminal as it was" {
	log_in agentjail run --as bot
	press 'sleep 307' Enter
	eventually runs 'sleep 307'
	press C-c
	press 'exit' Enter
	eventually shows 'ended 130'
	eventually shows ' icanon .* echo '
}

@test "the terminal is the jail's own, has a name, and belongs to the agent" {
	equal $'/dev/pts/0 /dev/pts/0 bot\r\nerr\r\ntty\r' \
		"$(once bot -qtt -- 'echo $(tty) $SSH_TTY $(stat -c %U $(tty)); echo err >/dev/stderr; echo tty >/dev/tty')"
}

@test "no output is lost at exit" {
	local expected _
	expected=$(as alice -qtt -- seq 30000 | cksum)
	for _ in {1..10}; do equal "$expected" "$(as bot -qtt -- seq 30000 | cksum)"; done
	for _ in {1..20}; do prints last as bot -qtt -- printf last; done
}

@test "input that is sent ahead is neither lost nor doubled, and its end arrives" {
	local user
	for user in alice bot; do
		equal $'one\r\ntwo\r\n2\r' "$(printf 'one\ntwo\n\004' | once $user -qtt -- wc -l)"
	done
}

@test "a command with a terminal ends although a child keeps the terminal open" {
	prints ended as bot -qtt -- 'trap "" HUP; sleep 308 & printf ended'
	eventually as bot pkill -f "'^sleep 308'"
}

@test "tmux works inside" {
	prints inner as bot 'tmux new -d "echo inner; sleep 300"
		until tmux capture-pane -p | grep inner; do sleep 0.05; done; tmux kill-server'
}
