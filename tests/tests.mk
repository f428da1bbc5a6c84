# Tests, lint and the demo. docs/testing.md describes each target.

SOURCES = $(call sources,$(SOURCE_DIRS))
TEST_SOURCES = $(wildcard tests/*/*.c tests/fuzz/support/*.c)
HEADERS = $(wildcard $(addsuffix /*.h,$(SOURCE_DIRS) tests/unit tests/bench tests/fuzz/support \
	tests/coverage))
SCRIPTS = .ci/run conf/project.sh packaging/hook.sh $(addprefix packaging/debian/,preinst postinst prerm) \
	$(shell find tests -name '*.sh' -o -name '*.bash' -o -name '*.bats')

CONTAINMENT = $(wildcard tests/ssh/containment/*.bats)
SSH_TESTS = $(wildcard tests/ssh/*.bats) $(CONTAINMENT) $(CONTAINMENT:=:root) \
	$(CONTAINMENT:=:account) $(CONTAINMENT:=:sudo) tests/ssh/containment/covers.bats:served \
	$(addsuffix :inner,$(filter-out %/covers.bats,$(CONTAINMENT)))
UNIT_TESTS = $(patsubst tests/unit/%.c,$(B)/tests/%,$(wildcard tests/unit/*_test.c))
WIRE = $(wildcard libexec/broker/wire_*.c)
WARDEN = $(filter-out $(addprefix %/,main.c monitor.c),$(wildcard libexec/warden/*.c))
PROXY = $(filter-out $(addprefix %/,main.c authority.c keystore.c session.c tls.c),$(wildcard libexec/proxy/*.c))
UNDER_TEST = $(wildcard lib/*/*.c) jailsh/single.c jailsh/transfers.c libexec/root/build/filter.c $(WIRE) $(WARDEN) $(PROXY) \
	libexec/root/monitor/checks.c libexec/root/owner/order.c \
	$(addprefix cli/host/,changes.c pam_stack.c ranges.c)
SANITIZE = -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
TEST_LIBRARIES = -linih -lseccomp -ljansson -levent_core -lresolv -lmd -lcrypto -lnghttp2 -lhttp_parser -lz -lrt
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

$(B)/tests/probe: tests/ssh/probe.c
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) -O2 -static -o $@ $< -lseccomp

# The real warden, with tests/ssh/rogue.c in the place of its answers to `why`.
$(B)/tests/rogue-warden: $(B)/obj/tests/ssh/rogue.o $(call objects,libexec/warden) \
		$(call layers,proto policy sys base)
	@mkdir -p $(@D)
	@$(LINK) -Wl,--wrap=why_answer,--wrap=requests_hear -o $@ $^ -pie \
		-linih -lseccomp -ljansson -levent_core

$(B)/sanitized/%.o: %.c $(B)/build.h
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(SANITIZE) -MMD -MP -c -o $@ $<

$(B)/sanitized/tested.a: $(UNDER_TEST:%.c=$(B)/sanitized/%.o)
	@rm -f $@ && $(AR) qcs $@ $^

$(UNIT_TESTS): $(B)/tests/%: $(B)/sanitized/tests/unit/%.o $(B)/sanitized/tested.a
	@mkdir -p $(@D)
	@$(CC) $(SANITIZE) -o $@ $^ -lcmocka $(TEST_LIBRARIES)

-include $(patsubst %.c,$(B)/sanitized/%.d,$(UNDER_TEST) $(wildcard tests/unit/*.c)) \
	$(B)/obj/tests/ssh/rogue.d

unit:
	+@$(MAKE) -s $(JOBS) $(UNIT_TESTS)
	@tests/run.sh $(UNIT_TESTS)

# Installs the packages of the sets $(1), and then builds $(2).
prepare = tests/packages.sh build $(1) && $(MAKE) -s $(JOBS) $(2)

demo:
	+@$(call prepare,demo,all $(B)/tests/probe)
	@$(SUDO)
	@B=$(B) tests/lab/lab.sh tests/lab/demo.sh

# It is set-uid only on a test host.
SUDO = tests/unpack.sh $(abspath $(B))/tools/sudo sudo && find $(B)/tools/sudo -type f -perm /6000 -exec chmod ug-s {} +

test:
	+@$(call prepare,demo test,all $(B)/tests/probe $(B)/tests/rogue-warden $(UNIT_TESTS))
	@$(SUDO)
	@B=$(B) tests/run.sh $(or $(FILES),$(SSH_TESTS) $(UNIT_TESTS))

SANDBOXES = tests/unpack.sh $(abspath $(B))/tools/sandboxes bubblewrap socat
NGHTTPX = tests/unpack.sh $(abspath $(B))/tools/nghttpx nghttp2-proxy
GVISOR = test -e $(B)/tools/gvisor/usr/bin/runsc || \
	tests/bootstrap.sh trixie $(B)/tools/gvisor --variant=extract --include=runsc
NODE_CLIENTS = @modelcontextprotocol/sdk@1.32.3 request-filtering-agent@3.3.1 mongodb@6.22.0 \
	playwright-core@1.66.1

# Servers are only unpacked, since their packages would add accounts to this machine.
test-tools:
	+@$(call prepare,demo test tools,all $(B)/tests/probe)
	@tests/unpack.sh $(abspath $(B))/tools postgresql redis-server
	@tests/unpack.sh $(abspath $(B))/tools/monitoring prometheus logrotate
	@tests/unpack.sh $(abspath $(B))/tools/squid squid
	@tests/unpack.sh $(abspath $(B))/tools/lfs git-lfs
	@$(SUDO)
	@$(NGHTTPX)
	@tests/unpack.sh $(abspath $(B))/tools/microvm qemu-system-x86 linux-image-cloud-amd64
	@$(SANDBOXES)
	@$(GVISOR)
	@$(NPM_INSTALL) $(B)/tools/npm --ignore-scripts $(NODE_CLIENTS)
	@test -e $(B)/tools/base.tar || tests/bootstrap.sh bookworm $(B)/tools/base.tar
	@B=$(B) tests/run.sh $(or $(FILES),$(wildcard tests/tools/*.bats))

AGENTS = @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0
CONDA_CREATE = test -e $(B)/tools/$(1) || micromamba create -qy -p $(abspath $(B))/tools/$(1) -c conda-forge $(2)
NPM_INSTALL = npm install --silent --no-audit --no-fund --prefer-offline --prefix

# code-server, and the Node that OpenClaw needs, come from conda-forge. SHORT leaves those two out.
test-agents:
	+@$(call prepare,demo test agents,all $(B)/tests/probe)
	@$(SANDBOXES)
	@$(SUDO)
	@$(NPM_INSTALL) $(B)/tools/agents $(AGENTS)
ifndef SHORT
	@$(call CONDA_CREATE,code-server,code-server=4.114.0)
	@$(call CONDA_CREATE,node,nodejs=24)
	@PATH=$(abspath $(B))/tools/node/bin:$$PATH $(NPM_INSTALL) $(B)/tools/editors openclaw@2026.9.6
endif
	@B=$(B) tests/run.sh $(or $(FILES),$(filter-out $(if $(SHORT),%/editors.bats),$(wildcard tests/agents/*.bats)))

test-vm:
	@tests/packages.sh vm
	@tests/vm/run.sh

# The source also gets the compiler's warnings as errors, and clang's static analyzer.
$(SOURCES:%=lint/%): lint/%: $(B)/build.h
	@$(COMPILE) -Werror -S -o /dev/null $*
	@clang-tidy --quiet --checks='clang-analyzer-*,-clang-analyzer-security.insecureAPI.Deprecated*' \
		$* -- $(LANGUAGE) $(WARNINGS) 2>/dev/null

$(TEST_SOURCES:%=lint/%): lint/%: $(B)/build.h
	@clang-tidy --quiet $* -- $(LANGUAGE) 2>/dev/null

# A hook's unused arguments come from libbpf's macro, which also casts numbers to pointers.
lint/bpf:
	@clang $(BPF_FLAGS) -Werror -fsyntax-only $(BPF_SOURCES)
	@clang-tidy --quiet --checks='clang-analyzer-*,-misc-unused-parameters,-performance-no-int-to-ptr' \
		$(BPF_SOURCES) -- $(BPF_FLAGS) 2>/dev/null

lint/python:
	@pyflakes3 $(shell find tests -name '*.py')

lint/format:
	@clang-format --dry-run --Werror $(SOURCES) $(BPF_SOURCES) $(TEST_SOURCES) $(HEADERS)

lint/shell:
	@shellcheck $(SCRIPTS)
	@! grep -n '^[^#]*lacks .*\$$(' $(SCRIPTS) || { echo 'use omits, which fails when the command does'; exit 1; }

lint/structure: all
	@tests/structure.py $(B) check

root-lines: all
	@tests/structure.py $(B) root-lines

lint:
	+@$(call prepare,lint,-k $(addprefix lint/,shell format bpf python structure $(SOURCES) $(TEST_SOURCES)))

# One after another, since the guests and the benchmark each want the machine to themselves.
test-all:
	+@for target in lint demo test test-upgrade test-machine test-tools test-agents stress test-packages \
		test-vm fuzz bench bench-vm; do $(MAKE) $$target || exit; done

.PHONY: unit demo test test-tools test-agents test-vm test-all lint root-lines
