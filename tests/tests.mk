# Tests, lint and the demo. docs/testing.md describes each target.

SOURCES = $(wildcard $(addsuffix /*.c,$(SOURCE_DIRS)))
TEST_SOURCES = $(wildcard tests/*/*.c)
HEADERS = $(wildcard $(addsuffix /*.h,$(SOURCE_DIRS) tests/unit))
SCRIPTS = .ci/run $(shell find tests -name '*.sh' -o -name '*.bash' -o -name '*.bats')

CONTAINMENT = $(wildcard tests/ssh/containment/*.bats)
SSH_TESTS = $(wildcard tests/ssh/*.bats) $(CONTAINMENT) $(CONTAINMENT:=:root) $(CONTAINMENT:=:account)
UNIT_TESTS = $(patsubst tests/unit/%.c,$(B)/tests/%,$(wildcard tests/unit/*_test.c))
UNDER_TEST = $(wildcard lib/*.c) jailsh/single.c libexec/warden/filter.c \
	$(addprefix cli/host/,changes.c pam_stack.c ranges.c)
SANITIZE = -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
TEST_LIBRARIES = -linih -lseccomp -ljansson -lresolv
FUZZ_SECONDS ?= 60
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

$(B)/tests/probe: tests/ssh/probe.c
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) -O2 -static -o $@ $< -lseccomp

$(B)/sanitized/%.o: %.c $(B)/build.h $(HEADERS)
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(SANITIZE) -c -o $@ $<

$(UNIT_TESTS): $(B)/tests/%: $(B)/sanitized/tests/unit/%.o $(UNDER_TEST:%.c=$(B)/sanitized/%.o)
	@mkdir -p $(@D)
	@$(CC) $(SANITIZE) -o $@ $^ -lcmocka $(TEST_LIBRARIES)

$(B)/tests/fuzz-%: tests/fuzz/%.c $(wildcard lib/*) $(B)/build.h
	@mkdir -p $(@D)
	@clang $(LANGUAGE) $(SANITIZE) -fsanitize=fuzzer -o $@ $(filter %.c,$^) $(TEST_LIBRARIES)

# Installs the packages of the sets $(1), and then builds $(2).
prepare = tests/packages.sh build $(1) && $(MAKE) -s $(JOBS) $(2)

demo:
	+@$(call prepare,demo,all $(B)/tests/probe)
	@B=$(B) tests/lab/lab.sh tests/lab/demo.sh

test:
	+@$(call prepare,demo test,all $(B)/tests/probe $(UNIT_TESTS))
	@B=$(B) tests/run.sh $(or $(FILES),$(SSH_TESTS) $(UNIT_TESTS))

# Servers are only unpacked, since their packages would add accounts to this machine.
test-tools:
	+@$(call prepare,demo test tools,all $(B)/tests/probe)
	@tests/unpack.sh $(abspath $(B))/tools postgresql redis-server
	@test -e $(B)/tools/base.tar || tests/bootstrap.sh bookworm $(B)/tools/base.tar
	@B=$(B) tests/run.sh $(or $(FILES),$(wildcard tests/tools/*.bats))

test-vm:
	@tests/packages.sh vm
	@tests/vm/run.sh

bench:
	+@$(call prepare,demo,all $(B)/tests/probe)
	@B=$(B) tests/lab/lab.sh env ROUNDS=$(ROUNDS) tests/bench/bench.sh

fuzz:
	+@$(call prepare,fuzz,$(B)/tests/fuzz-config)
	@mkdir -p $(B)/corpus/config
	$(B)/tests/fuzz-config -max_total_time=$(FUZZ_SECONDS) -timeout=5 -verbosity=0 -print_final_stats=1 \
		-artifact_prefix=$(B)/ $(B)/corpus/config tests/fuzz/config

# The source also gets the compiler's warnings as errors, and clang's static analyzer.
$(SOURCES:%=lint/%): lint/%: $(B)/build.h
	@$(COMPILE) -Werror -S -o /dev/null $*
	@clang-tidy --quiet --checks='clang-analyzer-*,-clang-analyzer-security.insecureAPI.Deprecated*' \
		$* -- $(LANGUAGE) $(WARNINGS) 2>/dev/null

$(TEST_SOURCES:%=lint/%): lint/%: $(B)/build.h
	@clang-tidy --quiet $* -- $(LANGUAGE) 2>/dev/null

lint/format:
	@clang-format --dry-run --Werror $(SOURCES) $(TEST_SOURCES) $(HEADERS)

lint/shell:
	@shellcheck $(SCRIPTS)

lint:
	+@$(call prepare,lint,-k $(addprefix lint/,shell format $(SOURCES) $(TEST_SOURCES)))

.PHONY: demo test test-tools test-vm bench fuzz lint
