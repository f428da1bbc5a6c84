# The stress tests. docs/testing.md describes them.

$(B)/tests/tamper: tests/stress/tamper.c
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) -O2 -o $@ $< -lseccomp

stress:
	+@$(call prepare,demo test,all $(B)/tests/probe $(B)/tests/tamper)
	@$(SUDO)
	@B=$(B) SHORT=$(SHORT) tests/run.sh $(or $(FILES),$(wildcard tests/stress/*.bats))

.PHONY: stress
