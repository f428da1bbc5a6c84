# Lending a project, and taking the agent's changes.
load helpers
load owners
load lending

setup() {
	new_project
}

@test "the agent gets the history, uncommitted and untracked files, and nothing that is hers alone" {
	her 'git tag -am v1 v1; git branch private "$(git commit-tree -m private-work HEAD^{tree})"; echo more >>README; echo new >notes
		mkdir build; echo out >build/out; echo dummy >.env; echo dummy >local.conf; echo local.conf >>.git/info/exclude
		echo exit >.git/hooks/pre-commit; git config alias.mine status; git remote add origin https://me:dummy@web.test/app.git?t=dummy
		git remote add fork git@web.test:me/app.git; git init -q inner; echo dummy >inner/file'
	local said
	said=$(lend)
	for part in .env build/ local.conf inner/ 'credentials in remote URLs'; do contains "$part" "$said"; done
	prints 'second first' its 'echo $(git log --format=%s)'
	prints 'trunk v1' its 'echo $(git for-each-ref --format="%(refname:short)" refs/heads refs/tags)'
	prints $' M README\n?? notes' its 'git status --short'
	prints 'git@web.test:me/app.git https://web.test/app.git' its 'echo $(git remote get-url fork; git remote get-url origin)'
	exits 1 its 'grep -r -e dummy -e alias . || git cat-file --batch-all-objects --batch | grep -e dummy -e private-work || ls .git/hooks/pre-commit 2>/dev/null || exit 1'
	its 'git fsck --no-dangling; chmod +x README; sed -i s/more/less/ README; git commit -qam "its own"'
	fails 'has' lend
}

@test "an add that fails leaves nothing, and touches no directory that the agent has" {
	fails 'No such file' lend typo
	[ ! -e "$WORK"/mine/app ]
	as mine 'mkdir app; echo its >app/work'
	fails 'exists already' lend
	prints its as mine cat app/work
	prints '' ls /home/alice/.local/state/agentjail/projects
}

@test "she can name what is ignored, at first or later" {
	her 'mkdir build; echo out >build/out; echo dummy >.env'
	lend build
	prints out its 'cat build/out; [ ! -e .env ]'
	fails 'No such file' project sync typo
	project sync .env
	prints dummy its 'cat .env'
	says 'changed 0 files' project diff
}

@test "diff shows all that it has changed, with the alarming things first, and paths narrow it" {
	her 'git config core.hooksPath tools; git config include.path ../project.cfg'
	lend
	its 'echo x >>src/a.c; git commit -qam "Add an x"; rm README; ln -s /etc/passwd link; chmod +x src/b.c; printf "\0" >blob
		echo evil | tee .envrc project.cfg; mkdir tools bare; echo evil | tee tools/pre-commit bare/HEAD; git init -q inner; git -C inner -c user.name=a -c user.email=a@b commit -qm a --allow-empty'
	prints 'mine has changed 9 files
 added +1 -0 [runs by itself] .envrc
 deleted +0 -1 README
 added +1 -0 [runs by itself] bare/HEAD
 added +0 -0 [binary] blob
 added +1 -0 [link] link -> /etc/passwd
 added +1 -0 [runs by itself] project.cfg
 changed +0 -0 [made executable] src/b.c
 added +1 -0 [runs by itself] tools/pre-commit
 changed +1 -0 src/a.c
These are repositories of their own, whose files are left out:
 inner
Its commits:' sed '$d; s/  */ /g' <(project diff --stat)
	says 'Add an x' project diff --stat
	says $' 30\n+x' project diff
	says 'changed 1 file, and 8 outside' her 'cd src; agentjail project diff mine a.c'
	prints 'src/a.c src/b.c true' jq -r '[(.changes | map(.path) | sort[]), any(.patch[]; . == "+x")] | join(" ")' <(project diff '--json src')
	fails 'is not within' project diff ../other
}

@test "the summary is never shortened" {
	her 'mkdir many; cd many; touch {1..700}'
	lend
	its 'rm -r many'
	its 'for n in {1..120}; do git commit -q --allow-empty -m "step $n"; done'
	prints 700 grep -c '^  deleted' <(project diff --stat)
	prints 120 grep -c ' step [0-9]' <(project diff --stat)
}

@test "the agent's text cannot move her cursor, in a file, a name or a commit" {
	lend
	its 'printf "a\rb\033[2J\342\200\256\n" >"$(printf "x\033[1A\nadded")"; ln -s "$(printf "\033[2J")" link; git add .; git commit -qm "$(printf "c\033[2J")"'
	local said
	said=$(project diff; project apply -p <<<$'y\ny')
	contains '+a\x0db\x1b[2J\xe2\x80\xae' "$said"
	lacks $'\e' "$said"
	lacks $'\r' "$said"
}

@test "diff goes through her pager, which may quit early" {
	lend
	its 'seq 100000 >long'
	says 'paged mine has' her 'git config --global core.pager "sed s/^/paged\ /\;q"; TERM=dumb script -qec "agentjail project diff mine" /dev/null'
}

@test "nothing that the agent wrote runs on her side, and her git never opens its repository" {
	her 'git config --global filter.mine.smudge "touch /tmp/ran; cat"; git config --global diff.mine.textconv "touch /tmp/ran; cat"
		git config core.hooksPath tools; git config include.path ../project.cfg'
	lend
	its 'mkdir tools bin; for hook in tools/{reference-transaction,post-checkout,post-index-change} bin/git; do printf "#!/bin/sh\ntouch /tmp/ran\n" >$hook; chmod +x $hook; done
		printf "[core]\nfsmonitor = touch /tmp/ran\npager = touch /tmp/ran\n" >project.cfg; echo "* filter=mine diff=mine" >.gitattributes
		git add .; git commit -qm traps; git config filter.mine.clean "touch /tmp/ran; cat"; git config uploadpack.packObjectsHook "touch /tmp/ran;"'
	take --commits
	its 'echo again >>README; git commit -qam again'
	her 'PATH=$PWD/bin:bin:$PATH; agentjail project diff mine; agentjail project apply mine --commits; agentjail project sync mine; agentjail project undo mine'
	[ ! -e /tmp/ran ]
	her 'git status'
	[ -e /tmp/ran ]
}

# forge SCRIPT: the agent's git answers with the tree that the script prints.
forge() {
	preserve "$POLICY"
	printf '%s\n' '[account mine]' 'env = PATH=/home/mine/bin:/usr/bin' >"$POLICY"
	disconnect mine
	as mine 'mkdir -p bin; cat >bin/git; chmod +x bin/git' <<-EOF
		#!/bin/bash
		[[ \$* == *write-tree* ]] || exec /usr/bin/git "\$@"
		PATH=/usr/bin
		blob=\$(echo evil | git hash-object -w --stdin)
		tree() { printf '%s %s %s\t%s\n' "\$@" | git mktree --missing; }
		$1
	EOF
}

@test "only checked objects cross: nothing for .git or outside the project" {
	lend
	forge 'tree 100644 blob $blob plain'
	says plain project diff
	for name in .git .GIT .. 'git~1' $'.g\u200cit'; do
		forge "tree 040000 tree \$(tree 040000 tree \$(tree 100755 blob \$blob config) '$name') sub"
		fails 'git unpack-objects failed' project diff
	done
	forge "tree 100644 blob $(printf 1%.0s {1..40}) absent"
	exits 1 project diff
}

@test "apply takes what she saw, and says that there is more" {
	lend
	its 'echo seen >>README; echo seen >src/new.c'
	fails 'first run: agentjail project diff' project apply
	project diff src
	its 'echo unseen >>src/new.c'
	fails 'seen no change in README' project apply README
	says 'changes in 2 files that you have not seen' project apply
	prints 'readme seen' her 'echo $(cat README src/new.c)'
	prints alice stat -c %U "$APP"/src/new.c
	says 'changed 2 files' project diff
	agentjail disable mine
	says 'is not known' project apply README
	prints $'readme\nseen' cat "$APP"/README
}

@test "a summary is no sight of the lines" {
	lend
	its 'echo seen >README'
	says README project diff --stat
	fails 'first run: agentjail project diff' project apply
	project diff
	its 'echo unseen >README'
	project diff --stat
	says 'that you have not seen' project apply
	prints seen cat "$APP"/README
}

@test "however many files were left out, a new .gitignore lends none of them" {
	her 'echo "*.o" >>.gitignore; git commit -qam objects; seq -f "src/%0200g.o" 6000 | xargs touch; echo dummy >z.o'
	lend
	its ': >.gitignore'
	take
	her 'echo new >zz.o'
	project sync
	prints ./zz.o its 'find . -name "*.o"'
}

@test "an add that she interrupts leaves nothing in the way of the next" {
	her 'mkdir ~/.local
		printf "#!/bin/sh\ncase \"\$*\" in *commit-tree*) kill -INT 0;; esac\nexec %s \"\$@\"\n" "$(command -v git)" >~/.local/git
		chmod +x ~/.local/git'
	exits 1 her 'PATH=~/.local:$PATH setsid -w env --default-signal=INT agentjail project add mine .'
	[ ! -e "$WORK"/mine/app ]
	lend
}

@test "a remote without a user is lent, and one that may hold a password is not" {
	her 'git remote add a web.test:me/app; git remote add b work:app.git; git remote add c me:dummy@web.test/app; git remote add d ../app'
	lend
	prints 'web.test:me/app work:app.git' its 'git remote | xargs -n 1 git remote get-url | xargs'
}

@test "apply merges with her edits, keeps her modes and her index, and can be undone" {
	her 'chmod 600 src/a.c'
	lend
	its 'sed -i s/^2$/two/ src/a.c; rm src/b.c; echo new >new'
	her 'sed -i s/^20$/twenty/ src/a.c; echo staged >>README; git add README'
	local said
	said=$(take)
	prints 'two twenty 600' her 'echo $(grep t src/a.c; stat -c %a src/a.c)'
	prints $'M  README\n M src/a.c\n D src/b.c\n?? new' her 'git status --short'
	says 'changed 0 files' project diff
	her 'sed -i s/^10$/ten/ src/a.c'
	her "${said##*run: }"
	prints 'ten twenty b' her 'echo $(grep t src/a.c; cat src/b.c); [ ! -e new ]'
	says 'changed 3 files' project diff
}

@test "a conflict loses nothing of either side" {
	her 'printf "\0base" >blob; ln -s base link'
	lend
	its 'echo its >README; printf "\0its" >blob; ln -sfn its link; rm src/b.c; echo its >thing'
	her 'echo hers >README; printf "\0hers" >blob; ln -sfn hers link; echo hers >>src/b.c; mkdir thing; echo hers >thing/file'
	fails 'These have conflicts' take
	prints $'<<<<<<< yours\nhers\n=======\nits\n>>>>>>> agent' cat "$APP"/README
	prints 'hers its hers its hers hers its' her 'echo $(for f in blob blob~agent; do tr -d "\0" <$f; echo; done; readlink link link~agent; tail -qn 1 src/b.c thing/file thing~agent)'
	project undo
	prints hers her 'cat README; [ ! -e blob~agent ]'
}

@test "a file of hers that was not lent is never overwritten, written through, or sent later" {
	her 'echo dummy >.env; mkdir build ~/.local; echo dummy >build/key; echo out >>.git/info/exclude; ln -s ~/.local out'
	lend
	its 'mkdir out; echo its | tee .env out/file; echo "!*" >.gitignore; echo its >build'
	her 'mkdir src/build; echo dummy >src/build/later'
	project diff
	for path in .env out build; do fails 'is in the way' project apply $path; done
	fails 'nothing was changed' project apply
	prints build/ cat "$APP"/.gitignore
	project apply .gitignore
	project sync
	exits 1 its 'grep -r dummy . || git cat-file --batch-all-objects --batch | grep dummy'
	prints dummy cat "$APP"/.env
}

@test "apply -p takes single hunks, also among lines that repeat" {
	her 'for n in 1 2 3 4; do seq 10; done >same'
	lend
	its 'awk "NR == 5 { for (i = 0; i < 10; i++) print \"first\" } NR == 25 { print \"second\" } 1" same >t; mv t same; rm README'
	project diff >/dev/null
	fails 'no answer' project apply -p <<<y
	project apply -p <<<$'n\nwhat\nn\ny'
	prints '25:second' her 'grep -n "[a-z]" same; [ -e README ]'
	omits +second project diff
	project apply
	cmp "$APP"/same "$WORK"/mine/app/same
}

@test "--commits keeps its commits on a branch, and loses none that it has rewritten since" {
	lend
	its 'echo one >>README; echo hidden >trap; git add .; git commit -qm one; rm trap'
	says $'differ from what you have seen:\n  trap' take --commits
	prints 'one second' her 'echo $(git log -2 --format=%s agentjail/mine); git fsck --no-dangling'
	prints trunk her 'git branch --show-current'
	its 'git commit -qa --amend -m other'
	says 'branch agentjail/mine-2' take --commits
	prints one her 'git log -1 --format=%s agentjail/mine'
}

@test "sync brings her newer work and commits, and keeps the agent's" {
	lend
	her 'echo hers >>README; git commit -qam third; rm src/b.c'
	its 'sed -i s/^2$/two/ src/a.c'
	project sync
	prints $'third\n M src/a.c\n D src/b.c' its 'git log -1 --format=%s; git status --short'
	says 'changed 1 file' project diff
	its 'git commit -qm "its own" src/a.c'
	her 'echo again >>README; git commit -qm fourth README'
	project sync
	prints ' D src/b.c' its 'git status --short; git log --format=%s | grep -q fourth; git log --format=%s | grep -q "its own"'
	her 'sed -i s/^2$/deux/ src/a.c'
	fails 'for it to resolve' project sync
	prints 'two deux' its 'echo $(grep -x -e two -e deux src/a.c)'
}

@test "remove refuses to drop work that she has not taken, and list shows it" {
	lend
	says nothing her 'agentjail project list'
	its 'echo x >>README; git commit -qam work'
	says '1 file, and commits' her 'agentjail project list'
	fails 'not taken its changes in 1 file' project remove
	take
	fails $'commits of these' project remove
	take --commits
	its 'echo y >>README; git stash -q'
	fails stash project remove
	its 'git stash drop -q'
	project remove
	[ ! -e "$WORK"/mine/app ]
	prints '[]' her 'agentjail project list --json'
	lend
	its 'echo z >>README'
	her 'cd; mv app moved; agentjail project remove --force mine ~/app; mv moved app'
	[ ! -e "$WORK"/mine/app ]
}

@test "a directory that is no repository works too, and gains no .git" {
	her 'rm -rf .git; mkdir build; echo out >build/out'
	lend
	its '[ ! -e build ]; git status --short; rm -r src; mkdir src; echo again >src/a.c; git commit -qam change'
	take
	prints './.gitignore ./README ./build/out ./src/a.c' her 'echo $(find . -type f | LC_ALL=C sort)'
	her 'echo hers >>README'
	project sync
	prints hers its 'tail -n 1 README'
	project remove
}

@test "submodules stay behind, and bytes cross as they are, whatever the attributes" {
	her 'git init -q ~/.local/lib; git -C ~/.local/lib commit -qm a --allow-empty; git -c protocol.file.allow=always submodule -q add ~/.local/lib lib
		echo "*.txt text eol=crlf" >.gitattributes; printf "a\r\n" >dos.txt; echo x >lib/file; git add .; git commit -qm more'
	says lib/ lend
	prints '' its 'git status --short; ls lib'
	its 'printf "b\r\n" >>dos.txt'
	says 'changed 1 file' project diff
	project apply
	prints $'a\r\nb\r' cat "$APP"/dos.txt
}

@test "a shallow clone, a linked work tree and a repository without a commit can be lent" {
	afterwards rm -rf /home/alice/{shallow,linked,empty}
	her 'git clone -q --depth 1 file://$PWD ~/shallow; git worktree add -q ~/linked; git init -q ~/empty; echo x >~/empty/README'
	for dir in shallow linked empty; do
		her "agentjail project add mine ~/$dir"
		as mine "cd $dir && echo its >>README && git add . && git commit -qm work && git log >/dev/null"
		her "cd ~/$dir; agentjail project diff mine; agentjail project apply mine --commits; agentjail project sync mine; git log agentjail/mine >/dev/null"
		prints its tail -n 1 /home/alice/$dir/README
	done
	fails 'within the repository' project add src
	fails 'holds your home' project add '~'
	fails 'without sudo' agentjail project add mine "$APP"
}

@test "sync holds back what she has put into a secret or ignored file of the agent's, until she names it" {
	her 'echo .env.sample >>.gitignore; echo real >.env.sample'
	lend
	its 'test ! -e .env.sample; echo changeme | tee .env local.conf notes'
	take
	her 'echo real | tee .env local.conf notes; echo local.conf >>.git/info/exclude'
	says $'  .env\n  local.conf' project sync
	prints $'changeme\nchangeme\nreal' its 'cat .env local.conf notes'
	project sync .env
	her 'echo newer >.env'
	project sync
	prints newer its 'cat .env'
}

@test "sync overwrites no file that the agent ignores, and diff drops one that it has come to ignore" {
	lend
	its 'mkdir build modules; echo own | tee build/db modules/x'
	says modules/x project diff
	its 'echo modules/ >>.gitignore'
	omits modules/x project diff
	her 'mkdir build; echo hers >build/db'
	fails 'its own build/db is in the way' project sync build/db
	prints own its 'cat build/db'
}

@test "remove keeps an inner repository without a commit, and commits on a detached HEAD or under a tag" {
	lend
	its 'git init -q web; echo work >web/file'
	fails '  web' project remove
	its 'rm -rf web; git worktree add -q --detach ../other; git -C ../other commit -q --allow-empty -m work'
	fails 'a detached HEAD' project remove
	its 'git -C ../other tag -am kept kept; git worktree remove ../other; git tag -am old old HEAD^'
	fails '  kept' project remove
	its 'git tag -d kept'
	project remove
}

@test "apply removes no .git of hers, and no file that she has not chosen" {
	lend
	its 'rm -r src README; ln -s . src; mkdir README; echo x >README/x'
	fails 'would also remove README' project diff README/x
	project diff >/dev/null
	fails 'would also remove README' project apply README/x
	fails 'would also remove README' project apply '-p README' <<<$'n\ny'
	her 'git init -q src'
	fails 'src/.git, which was not lent' project apply
	her 'test -f README; rm -r src/.git'
	project apply
	prints x her 'cat README/x'
}

@test "apply keeps a file's group and ACL" {
	local before
	her 'chgrp devs README; chmod 600 README; setfacl -m u:peer:rw README'
	before=$(her 'getfacl README')
	lend
	its 'echo more >>README'
	take
	prints "$before" her 'getfacl README'
}

@test "the agent's git sees no change where hers sees none" {
	her 'mkdir "dö cs"; echo d >"dö cs/d"; git add .; git commit -qm docs; git sparse-checkout set src
		git config core.fileMode false; chmod +x README; git config core.autocrlf true; rm src/b.c; git checkout -q src/b.c'
	prints '' her 'git status --short'
	lend
	prints '' its 'git status --short'
}

@test "a partial clone is refused with advice, and a shallow one can be synced" {
	afterwards rm -rf /home/alice/whole
	her 'echo more >>README; git commit -qam third; git config uploadpack.allowFilter true; cd; mv app whole
		git clone -q --filter=blob:none file://$PWD/whole app'
	fails 'without --filter' lend
	her 'cd; rm -rf app; git clone -q --depth 1 file://$PWD/whole app'
	lend
	her 'for n in 1 2; do git -C ../whole commit -q --allow-empty -m "later $n"; done; git fetch -q --depth 1; git reset -q --hard @{u}'
	project sync
	its 'git fsck && git gc -q'
}

@test "the summary flags what her own hooks and includes lead to" {
	her 'touch check project.cfg; ln -s ../../check .git/hooks/pre-commit; git config include.path "~/app/project.cfg"'
	lend
	its 'echo "# more" | tee check project.cfg README'
	prints 'check project.cfg' her "agentjail project diff mine --stat | sed -n 's/.*runs by itself] //p' | xargs"
}

@test "an interruption leaves her tree as it was or complete" {
	local delay
	lend
	its 'mkdir many; cd many; seq 3000 | split -l 1 -a 4; echo its >../README'
	project diff >/dev/null
	for delay in 0.02 0.04 0.06 0.08 0.1 0.12 0.15 0.2 0.3 0.5; do
		her "timeout -s KILL $delay agentjail project apply mine" >/dev/null 2>&1 || true
		flock /home/alice/.local/state/agentjail/projects/*.git true
		[[ $(her 'echo $(cat README; ls many 2>/dev/null | wc -l)') =~ ^(readme 0|its 3000)$ ]]
	done
	project apply
	prints 3000 her 'ls many | wc -l'
}

@test "after a crash the next command completes it, and on a full disk nothing changes" {
	lend
	its 'mkdir many; cd many; seq 8000 | split -l 1 -a 4; echo its >../README'
	project diff >/dev/null
	project apply >/dev/null 2>&1 3>&- &
	eventually test -e "$APP"/many/xaaaa
	pkill -KILL -u alice
	wait $! || true
	between 1 7999 "$(her 'ls many | wc -l')"
	says 'completed an apply that was cut short' project diff --stat
	diff -r -x .git "$APP" "$WORK"/mine/app

	afterwards umount "$APP"/src
	cp -a "$APP"/src "$BATS_TEST_TMPDIR"
	mount -t tmpfs -o "size=64k,uid=$(id -u alice)" none "$APP"/src
	cp -a "$BATS_TEST_TMPDIR"/src "$APP"
	its 'echo again >README; echo x >>src/a.c; head -c 1M /dev/urandom >src/big'
	fails 'nothing was changed' take
	prints its cat "$APP"/README
	diff -r "$BATS_TEST_TMPDIR"/src "$APP"/src
}

@test "the same works over SSH, for a person who is no owner" {
	afterwards rm -rf /home/carol/{app,.ssh,.local}
	cp -r /root/.ssh "$APP" /home/carol
	chown -R carol: /home/carol
	carol() {
		setpriv --reuid carol --regid carol --init-groups --reset-env sh -ec "cd ~/app; agentjail project $1"
	}
	fails 'needs root' carol 'add mine .'
	carol 'add mine@host .'
	its 'echo its >>README'
	as mine 'echo "printf \"\\033[2Jboo\n\" >&2" >.bashrc'
	says 'mine@host: \x1b[2Jboo' carol 'diff mine@host'
	carol 'apply mine@host'
	prints its tail -n 1 /home/carol/app/README
	as mine 'echo echo hello >.bashrc'
	fails 'its shell prints something' carol 'sync mine@host'
	as mine 'rm .bashrc'
	carol 'remove mine@host'
}

@test "with random changes on both sides, apply gives the agent's tree merged with hers, and conflicts lose nothing" {
	lend
	python3 /src/tests/ssh/lending.py "$APP" "$WORK/mine/app"
}

@test "apply stops if git cannot list the hooks that her settings name" {
	lend
	its 'echo more >>README; git -c user.name=a -c user.email=a@b commit -qam later'
	project diff
	her 'mkdir ~/broken
		printf "#!/bin/sh\ncase \"\$*\" in *^hook*) echo no list >&2; exit 3;; esac\nexec %s \"\$@\"\n" "$(command -v git)" >~/broken/git
		chmod +x ~/broken/git'
	fails 'no list' her 'PATH=~/broken:$PATH agentjail project apply mine --commits'
	project apply --commits
}

@test "an SSH remote becomes an HTTPS one where the agent has a credential for its host" {
	preserve /etc/token
	(umask 077 && echo dummy-value >/etc/token)
	owners 'profile = team' '[profile team]' 'credentials = forge' '[credential forge]' 'service = github' 'file = /etc/token'
	her 'git remote add a git@github.com:acme/app.git; git remote add b ssh://git@github.com/acme/app
		git remote add c git@githubxcom:acme/app.git; git remote add d ssh://git@github.com:2222/acme/app
		git remote add e github.com:acme/e'
	lend
	prints 'https://github.com/acme/app.git https://github.com/acme/app git@githubxcom:acme/app.git ssh://git@github.com:2222/acme/app https://github.com/acme/e' \
		its 'for name in a b c d e; do git remote get-url $name; done | xargs'
}
