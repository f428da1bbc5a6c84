# For the tests of versioned state.
REPOSITORY=/var/lib/agentjail/history/subject.git
HOME_OF=/var/lib/agentjail/work/subject

setup() {
	disconnect subject
	rm -rf $REPOSITORY "${HOME_OF:?}"/* "${WORK:?}/.removed/subject"
	policy 'state = memory/ ./AGENTS.md'
}

# inside COMMAND: in a jail of its own, whose last snapshot has been taken when this returns.
inside() {
	agentjail run --as subject -- bash -ec "$1"
}

head_of() {
	git --git-dir=$REPOSITORY rev-parse HEAD
}
