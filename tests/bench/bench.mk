# The benchmark. docs/performance.md describes it.

$(B)/tests/traffic: tests/bench/traffic.c
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) -O2 -o $@ $<

bench:
	+@$(call prepare,demo test,all $(B)/tests/probe $(B)/tests/traffic)
	@B=$(B) tests/lab/lab.sh env ROUNDS=$(ROUNDS) 'CASES=$(CASES)' tests/bench/bench.sh

.PHONY: bench
