# Line coverage, from a build of its own. docs/testing.md describes it.

ifeq ($(notdir $(B)),coverage)
# As built-ins, these would go through libgcov, which clears the counters that all processes share.
COUNTING = -O0 --coverage -fprofile-update=atomic \
	$(addprefix -fno-builtin-,fork execl execle execlp execv execve execvp)
COMPILE += $(COUNTING) -U_FORTIFY_SOURCE
SANITIZE = $(COUNTING)
LINK += $(LANGUAGE) -fPIC '-DPROGRAM="$(@F)"' tests/coverage/counts.c -T tests/coverage/counts.ld \
	-Wl,--wrap=__gcov_exit,-u,__gcov_init,-u,__gcov_merge_add -lgcov
$(B)/agentjail-build: LINK += tests/coverage/reach.c -Wl,--wrap=tree_mount
endif

COUNTED = agentjail jailsh pam_agentjail.so $(HELPERS)

# install.bats is about the hardening, which this build lacks.
COUNTED_TESTS = $(filter-out %/install.bats,$(SSH_TESTS)) $(UNIT_TESTS:$(B)/%=$(B)/coverage/%)

# A test that fails makes the target fail, after the report.
coverage:
	@rm -rf $(B)/coverage/counts && mkdir -p $(B)/coverage/counts
	@cd $(B)/coverage/counts && umask 0 && truncate -s 1M $(notdir $(COUNTED))
	@find $(B)/coverage -name '*.gcda' -delete
	+@$(MAKE) -s test B=$(B)/coverage FILES='$(COUNTED_TESTS)'; \
		status=$$?; tests/coverage/report.py $(B)/coverage && exit $$status

.PHONY: coverage
