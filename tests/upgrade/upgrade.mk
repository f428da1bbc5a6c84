# The upgrade from an earlier commit. docs/testing.md describes the test.

OLD_COMMIT = 9cc15158b8f586c5146cf62d27c4d355a6291967
OLD_TREE = $(B)/old/$(OLD_COMMIT)

$(OLD_TREE)/built:
	@git cat-file -e '$(OLD_COMMIT)^{commit}' 2>/dev/null || { \
		echo 'The upgrade test cannot run: it builds commit $(OLD_COMMIT), which this tree lacks.'; \
		echo 'A tarball has no history: use a clone. In a shallow clone, run: git fetch --unshallow'; \
		exit 1; } >&2
	@rm -rf $(@D) && mkdir -p $(@D)
	@git archive $(OLD_COMMIT) | tar -C $(@D) -x
	@$(AFRESH) make -s -C $(@D) -j$$(nproc) >/dev/null
	@touch $@

test-upgrade:
	+@$(call prepare,demo test,$(OLD_TREE)/built all $(B)/tests/probe)
	@B=$(B) LAB_TREE=$(OLD_TREE) tests/lab/lab.sh env B=$(B) OLD_TREE=$(OLD_TREE) \
		bats --tap tests/upgrade/upgrade.bats </dev/null | tests/tally.sh

.PHONY: test-upgrade
