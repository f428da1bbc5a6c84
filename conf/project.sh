# shellcheck shell=sh
# project.sh add|fill|show|sync|remove DIRECTORY [ARGUMENT...]
# The agent's side of `agentjail project`. The lender sends it along, and trusts nothing that it says.
set -eu
verb=$1 dir=$HOME/$2
shift 2
export LC_ALL=C GIT_AUTHOR_NAME=agentjail GIT_AUTHOR_EMAIL=agentjail@localhost
export GIT_COMMITTER_NAME=agentjail GIT_COMMITTER_EMAIL=agentjail@localhost

die() {
	echo "$*" >&2
	exit 1
}

# A git with its own index, for the files' bytes as they are, whatever the attributes say.
raw() {
	GIT_OBJECT_DIRECTORY=$PWD/.git/objects git --git-dir=.git/agentjail --work-tree=. -c core.fsmonitor=false \
		-c core.autocrlf=false -c core.safecrlf=false -c core.fileMode=true -c core.splitIndex=false "$@"
}

enter() {
	[ -d "$dir/.git/agentjail" ] || die "$dir is gone, or has lost its .git"
	cd "$dir"
}

# A credential is for HTTPS alone. So where the jail has one for its host, an SSH URL becomes that.
usable_url() {
	place=$(printf '%s\n' "$1" | sed -En 's|^ssh://([^@/]*@)?([^:/]*)/|\2/|p; s|^([^@/]*@)?([^:/]*):/?([^/])|\2/\3|p')
	if [ "$place" ] && agentjail status 2>/dev/null | grep 'is added for you' | tr ' ' '\n' | grep -qxF "${place%%/*}:443"; then
		printf 'https://%s\n' "$place"
	else
		printf '%s\n' "$1"
	fi
}

# From stdin: lines up to an empty one, and then a pack.
receive() {
	: >.git/agentjail/refs-to-set
	while read -r kind first rest && [ "$kind" ]; do
		case $kind in
		ref) printf 'update %s %s\n' "$rest" "$first" >>.git/agentjail/refs-to-set ;;
		config) git config -- "$first" "$rest" ;;
		sparse) printf '%s\n' "${rest#S }" >>.git/agentjail/sparse ;;
		shallow) grep -qsx "$first" .git/shallow || echo "$first" | tee -a .git/agentjail/shallow >>.git/shallow ;;
		remote) git remote add -- "$first" "$(usable_url "$rest" </dev/null)" ;;
		esac
	done
	git index-pack --stdin >/dev/null
}

set_refs() {
	git update-ref --stdin <.git/agentjail/refs-to-set
}

# FORMAT BRANCH: a repository with the history.
add() {
	mkdir "$dir" 2>/dev/null || die "$dir exists already; the agent can rename or delete it"
	trap 'rm -rf "$dir"' EXIT
	trap 'exit 1' HUP INT TERM PIPE
	cd "$dir"
	git init -q --object-format="$1" --initial-branch="$2"
	git init -q --object-format="$1" --bare --template= .git/agentjail
	mkdir .git/agentjail/info
	echo '* -filter -text -eol -ident -working-tree-encoding' >.git/agentjail/info/attributes
	git config user.name >/dev/null || git config user.name "$(id -un)"
	git config user.email >/dev/null || git config user.email "$(id -un)@localhost"
	receive
	set_refs
	trap - EXIT
}

# GIVEN LENT: the files. LENT is empty for a repository without a commit.
fill() {
	enter
	receive
	set_refs
	raw -c checkout.workers=0 read-tree --reset -u "$1"
	if [ "$2" ]; then
		git update-ref HEAD "$2"
		cp -p .git/agentjail/index .git/index
		git read-tree -i -m HEAD
		[ ! -e .git/agentjail/sparse ] || git update-index --skip-worktree --stdin <.git/agentjail/sparse
		[ ! -e .gitmodules ] || git ls-files -s | sed -n 's/^160000[^	]*	//p' | git checkout-index -q --stdin
	fi
}

# GIVEN
list_tips() {
	git for-each-ref --format='%(objectname) %(refname:short)' refs/heads refs/stash
	git log -n 100 --no-show-signature --simplify-by-decoration --format='%H %S' --tags --not "$1" --remotes --branches
	git worktree list --porcelain | sed -n '/^HEAD /h; /^detached$/{g; s/^HEAD \(.*\)/\1 a detached HEAD/p;}'
}

# Prints a commit of the files as they are, HEAD, the tips that exist only here, an empty line, a pack.
show() {
	enter
	# What is new is looked at anew, since it may be ignored by now.
	raw diff-index -z --cached --name-only --diff-filter=A "$1" | raw update-index -z --force-remove --stdin
	# git adds no inner repository that has no commit.
	raw -c advice.addEmbeddedRepo=false add -A --ignore-errors --no-warn-embedded-repo ||
		raw ls-files -z -o --exclude-standard | sed -zn "s|^\(.*\)/\$|160000 $1	\1|p" | raw update-index -z --index-info
	git ls-files -z -c -i --exclude-standard | raw update-index -z --add --remove --replace --stdin
	head=$(git rev-parse -q --verify 'HEAD^{commit}' || true)
	now=$(git commit-tree --no-gpg-sign -m now -p "$1" ${head:+-p "$head"} "$(raw write-tree)" 2>/dev/null)
	git update-ref refs/agentjail/now "$now"
	printf '%s\n' "$now" "${head:--}"
	list_tips "$1" | while read -r tip name; do
		[ -z "$(git rev-list -n 1 "$tip" --not "$1" --remotes)" ] || printf '%s %s\n' "$tip" "$name"
	done
	echo
	printf '%s\n' "$now" "^$1" | git pack-objects -q --revs --stdout
}

# NOW MERGED LENT. If it can, HEAD takes in the lender's commits too, so they are not the agent's changes.
sync() {
	enter
	receive
	# git would overwrite a file that the agent ignores.
	own=$(raw diff-tree -r -z --name-only --diff-filter=A "$1" "$2" |
		GIT_OBJECT_DIRECTORY=$PWD/.git/objects xargs -0r git --git-dir=.git/agentjail --work-tree=. \
			--literal-pathspecs ls-files -o -- | sed -n 1p)
	[ -z "$own" ] || die "its own $own is in the way; the agent can rename or delete it"
	raw read-tree -m -u "$1" "$2" || die "it has changed a file meanwhile; try again"
	set_refs
	head=$(git rev-parse -q --verify HEAD || true)
	if [ -z "$3" ] || { [ "$head" ] && git merge-base --is-ancestor "$3" HEAD; }; then
		return
	elif [ -z "$head" ] || git merge-base --is-ancestor HEAD "$3"; then
		git reset -q "$3"
	elif tree=$(git merge-tree --write-tree --no-messages HEAD "$3" 2>/dev/null); then
		git reset -q "$(git commit-tree --no-gpg-sign -m "Merge the lender's commits" -p HEAD -p "$3" "$tree")"
	fi
}

remove() {
	[ ! -e "$dir" ] || chmod -R u+rwX "$dir"
	rm -rf "$dir"
}

command -v git >/dev/null || die "the jail has no git"
case $verb in
add) add "$@" ;;
fill) fill "$@" ;;
show) show "$@" ;;
sync) sync "$@" ;;
remove) remove ;;
esac
