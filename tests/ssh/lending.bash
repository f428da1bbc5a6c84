# For tests of `agentjail project`. alice owns the agent mine, and has ~/app.
APP=/home/alice/app

# her COMMAND: in her project.
her() {
	setpriv --reuid alice --regid alice --init-groups --reset-env bash -ec "cd $APP; $1"
}

# its COMMAND: in the agent's copy.
its() {
	as mine "set -e; cd app; $1"
}

project() {
	her "agentjail project $1 mine ${2-}"
}

# new_project [LINE...]: with a repository of two commits. The lines follow [owners devs].
new_project() {
	owners "$@"
	own mine
	afterwards rm -rf $APP /home/alice/.local /home/alice/.gitconfig /tmp/ran
	install -d -o alice -g alice $APP
	her 'git config --global user.name alice; git config --global user.email alice@example.org; git init -qb trunk
		mkdir src; seq 30 >src/a.c; echo b >src/b.c; echo readme >README; echo build/ >.gitignore
		git add .; git commit -qm first; git commit -qm second --allow-empty'
}

lend() {
	project add "$APP ${1-}"
}

# take [ARGUMENTS]: she looks, and applies.
take() {
	project diff >/dev/null && project apply "${1-}"
}
