# A person's repository in a writable share. Nothing that her git would run is the agent's to write.
load helpers

REPO=$SHARE/team/app

# hers COMMAND: as alice, in her repository.
hers() {
	once alice "umask 0 && mkdir -p $REPO && cd $REPO && $1"
}

# is_read_only PATH...
is_read_only() {
	local path
	for path in "$@"; do fails 'Read-only' as subject "cd $REPO && echo x >>$path"; done
}

setup() {
	make_share
	hers 'git init -q --shared=0666 && echo text >file'
	policy "write = $SHARE"
}

@test "another's git directory is read-only, its worktree is not, and why says so" {
	fails 'Read-only' as subject "git -C $REPO config core.fsmonitor 'touch /tmp/ran'"
	is_read_only .git/hooks/pre-commit
	fails 'busy' as subject "mv $REPO/.git $REPO/old"
	fails 'busy' as subject "mv $SHARE/team $SHARE/old"
	prints '?? file' as subject "cd $REPO && echo more >>file && git status --short"
	fails "another's git directory" as subject "agentjail why write $REPO/.git/config"
	disconnect subject
	fails "another's git directory" agentjail why --as subject write "$REPO/.git/config"
	says 'shared for writing' agentjail why --as subject write "$REPO/file"
}

@test "the agent's own repository there is its to commit in" {
	as subject "cd $SHARE && git init -q own && git -C own config user.name bot"
	disconnect subject
	as subject "git -C $SHARE/own -c user.email=bot@localhost commit -q --allow-empty -m one"
}

@test "what the settings would run or include is read-only too" {
	hers 'mkdir hooks tools && touch hooks/pre-push tools/{watch,clean,check,other,more.conf} team.conf &&
		git config -f team.conf includeIf.onbranch:x.path tools/more.conf &&
		git config -f tools/more.conf filter.x.clean "sh tools/clean %f" &&
		git config include.path ../team.conf && git config core.fsmonitor ./tools/watch &&
		git config core.hooksPath hooks && ln -s ../../tools/check .git/hooks/pre-commit'
	is_read_only team.conf hooks/{pre-push,new} tools/{watch,clean,check,more.conf}
	fails 'busy' as subject "mv $REPO/tools $REPO/old"
	as subject "cd $REPO && echo x >>tools/other && mv file tools/"
}

@test "a file that the settings name and that is missing cannot be made" {
	hers 'mkdir tools && git config core.hooksPath tools/hooks'
	fails 'Read-only' as subject "mkdir $REPO/tools/hooks"
	as subject "touch $REPO/new"
}

@test "so it is for a bare repository, a linked worktree, and what comes while the jail lives" {
	hers "git init -q --bare --shared=0666 ../bare && git init -q --separate-git-dir ../apart ../linked"
	is_read_only ../bare/config ../linked/.git ../apart/config
	hers 'git init -q --shared=0666 ../new && mkdir hooks && git config core.hooksPath hooks'
	eventually fails 'Read-only' as subject "touch $SHARE/team/new/.git/config"
	eventually fails 'Read-only' as subject "touch $REPO/hooks"
	hers 'rmdir hooks && mkdir hooks'
	eventually fails 'Read-only' as subject "touch $REPO/hooks"
}

@test "no grant beneath a ceiling opens it" {
	local path
	hers 'mkdir -p src/hooks && git config core.hooksPath src/hooks'
	policy "may_request = write:$SHARE auto"
	for path in "$SHARE" "$REPO/.git" "$REPO/.git/hooks"; do
		as subject agentjail request "write:$path"
		fails 'Read-only' as subject "touch $REPO/.git/hooks/pre-commit"
		as subject agentjail release --all
	done
	as subject agentjail request "write:$REPO/src"
	fails 'Read-only' as subject "touch $REPO/src/hooks/pre-commit"
	as subject "touch $REPO/src/new && agentjail release --all"
}

@test "an admin who names the .git gives commits, which check --strict reports" {
	agentjail check --strict
	policy "write = $SHARE $REPO/.git"
	as subject "git -C $REPO config user.name bot"
	fails 'share-git' agentjail check --strict
	policy "write = $SHARE $REPO/.git" 'waive = share-git'
	agentjail check --strict
	policy "write = $SHARE" "may_request = write:$REPO/.git auto"
	is_read_only .git/config
	as subject "agentjail request write:$REPO/.git -- git -C $REPO config user.name other"
	is_read_only .git/config
}

@test "what hidden or read-only settings name is read-only too" {
	local line
	hers 'mkdir hooks && touch hooks/pre-commit && git config core.hooksPath hooks'
	for line in "hide = $REPO/.git/config" "hide = $SHARE/**/.git" "hide = $SHARE/team/*/.*" "read = $REPO/.git"; do
		policy "write = $SHARE" "$line"
		is_read_only hooks/pre-commit
		[[ $line = read* ]] || fails 'Permission denied' as subject "cat $REPO/.git/config"
		as subject "echo more >>$REPO/file"
	done
	withholds hooksPath as subject 'cat /run/agentjail/*/view-*/team/app/.git/config'
}

@test "a ~ in the settings leads into a share in her home, and elsewhere does no harm" {
	afterwards rm -rf /home/alice/app
	hers 'git config include.path "~/.gitconfig.local"'
	is_read_only .git/config
	REPO=/home/alice/app
	hers 'git init -q && mkdir hooks && touch hooks/pre-commit more pager file && git config core.hooksPath "~/app/hooks" &&
		git config include.path "~alice/app/more" && git config core.pager "~/app/pager -R"'
	policy "write = $REPO"
	is_read_only hooks/pre-commit more pager
	as subject "echo more >>$REPO/file"
}

@test "no include and no depth of directories stops the search for repositories" {
	hers 'mkdir ../fifo ../fan'
	as subject "cd $SHARE/team/fifo && mkfifo pipe && printf '[include]\npath=pipe\n' >config && touch HEAD objects refs
		cd ../fan && for n in {1..50}; do printf '[Include]\npath=config\n'; done >config && touch HEAD objects refs
		cd $SHARE && mkdir -p $(printf 'a/%.0s' {1..2030})"
	hers 'git init -q --shared=0666 ../later'
	eventually is_read_only ../later/.git/config
	once subject true
}
