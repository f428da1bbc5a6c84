# The fuzzers. docs/testing.md describes them.

FUZZERS = $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c))
FUZZ_SECONDS ?= 60
FUZZED = $(UNDER_TEST) $(addprefix jailsh/,environment.c output.c) cli/log/log.c \
	cli/log/lines.c cli/report/digest.c cli/report/screen.c cli/common/colour.c cli/common/command.c cli/host/caller.c \
	cli/project/trees.c cli/project/git.c cli/log/events.c cli/log/rotated.c cli/accounts/keys.c cli/host/sshd.c \
	$(addprefix libexec/keeper/,cache.c entries.c format.c gaps.c scope.c)
WRAPPED = open openat fopen

$(B)/fuzzing/%.o: %.c $(B)/build.h
	@mkdir -p $(@D)
	@clang $(LANGUAGE) $(SANITIZE) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

$(B)/fuzzing/fuzzed.a: $(FUZZED:%.c=$(B)/fuzzing/%.o)
	@rm -f $@ && $(AR) qcs $@ $^

$(B)/tests/fuzz-host: WRAPPED += mkostemp spawn_run
$(B)/tests/fuzz-stored: WRAPPED += usage_error
$(FUZZERS:%=$(B)/tests/fuzz-%): $(B)/tests/fuzz-%: $(B)/fuzzing/tests/fuzz/%.o \
		$(B)/fuzzing/tests/fuzz/support/fuzz.o $(B)/fuzzing/fuzzed.a
	@mkdir -p $(@D)
	@clang $(SANITIZE) -fsanitize=fuzzer $(WRAPPED:%=-Wl,--wrap=%) -o $@ $^ $(TEST_LIBRARIES) -lgit2

# To libFuzzer, no seconds would mean no end.
FUZZ_LENGTH = $(if $(filter 0,$(FUZZ_SECONDS)),-runs=0,-max_total_time=$(FUZZ_SECONDS))

$(FUZZERS:%=fuzz/%): fuzz/%: $(B)/tests/fuzz-%
	@mkdir -p $(B)/corpus/$*
	@$< $(FUZZ_LENGTH) -timeout=25 -print_final_stats=1 -artifact_prefix=$(B)/ \
		$(B)/corpus/$* tests/fuzz/$* 2>$(B)/fuzz-$*.log || { tail -n 60 $(B)/fuzz-$*.log; exit 1; }
	@echo "$*: no fault in $$(sed -n 's/.*number_of_executed_units: *//p' $(B)/fuzz-$*.log) inputs"

fuzz:
	+@$(call prepare,fuzz,$(FUZZERS:%=fuzz/%))

-include $(wildcard $(B)/fuzzing/*/*.d $(B)/fuzzing/*/*/*.d $(B)/fuzzing/*/*/*/*.d)

.PHONY: fuzz
