VERSION = 0.3.0

PREFIX ?= /usr/local
BINDIR = $(PREFIX)/bin
LIBEXECDIR = $(PREFIX)/libexec/agentjail
DATADIR = $(PREFIX)/share/agentjail
# clang has no -print-multiarch.
multiarch = $(shell $(1) -dumpmachine | sed -E 's/-(pc|unknown)-/-/')
PAMDIR ?= $(patsubst %/pam_permit.so,%,$(firstword $(wildcard \
	$(addsuffix /security/pam_permit.so,/usr/lib/$(call multiarch,$(CC)) /usr/lib64 /usr/lib))))
B ?= build

CFLAGS ?= -O2 -g
STATIC_JANSSON ?= -ljansson
WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wvla -Wundef
LANGUAGE = -std=gnu17 -Werror=implicit-function-declaration -D_GNU_SOURCE -iquote . -iquote $(B) \
	-include lib/sys/portable.h
# The first of the flags $(1) that the compiler takes for the text $(2). Commas join flags.
comma = ,
accepted = $(shell for flags in $(1); do flags=$$(echo $$flags | tr '$(comma)' ' '); \
	printf '%b\n' '$(2)' | $(CC) $$flags -O2 -Werror -x c -fsyntax-only - 2>/dev/null && echo $$flags && break; done)
ZERO = -ftrivial-auto-var-init=zero
OLD_ZERO = $(ZERO)$(comma)-enable-trivial-auto-var-init-zero-knowing-it-will-be-removed-from-clang
HARDENING := -fstack-protector-strong -fstack-clash-protection -fPIC \
	-fvisibility=hidden $(call accepted,$(ZERO) $(OLD_ZERO),) \
	$(call accepted,$(addprefix -U_FORTIFY_SOURCE$(comma)-D_FORTIFY_SOURCE=,3 2),\043include <stdio.h>)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(HARDENING) -ffunction-sections \
	-fdata-sections $(CFLAGS)
LINK = $(CC) $(CFLAGS) -pthread -Wl,-z,relro,-z,now,-z,noexecstack,--as-needed,--gc-sections,--build-id \
	$(LDFLAGS)

sources = $(filter-out %.bpf.c,$(wildcard $(addsuffix /*.c,$(1))))
objects = $(patsubst %.c,$(B)/obj/%.o,$(call sources,$(1)))
# Each layer may use those after it. A program is linked with the layers that it names, and no other.
LAYERS = store proto policy sys base
layers = $(patsubst %,$(B)/lib%.a,$(1))
CLI_DIRS = cli $(filter-out cli/inside,$(patsubst %/,%,$(wildcard cli/*/)))
SOURCE_DIRS = $(LAYERS:%=lib/%) pam_agentjail jailsh $(CLI_DIRS) cli/inside \
	$(filter-out libexec/root,$(wildcard libexec/* libexec/root/*))
HELPERS = $(addprefix $(B)/agentjail-,build monitor helper scope bpf warden broker proxy cover \
	files keeper inside owner)
BPF_SOURCES = $(wildcard libexec/root/bpf/*.bpf.c)
# The kernel watch needs libbpf 1.0, which brought this function. "agentjail doctor" says if it is left out.
WATCH := $(call accepted,-w,\043include <bpf/libbpf.h>\nvoid *f = libbpf_bpf_attach_type_str;)
BPF_OBJECTS = $(patsubst libexec/root/bpf/%.c,$(B)/%.o,$(filter-out $(if $(WATCH),,%/watch.bpf.c),$(BPF_SOURCES)))
TEMPLATES = conf/agentjail@.service conf/pam/login conf/pam/run conf/sudoers \
	apparmor/agentjail selinux/agentjail.cil

all: $(B)/agentjail $(B)/jailsh $(B)/pam_agentjail.so $(HELPERS) $(BPF_OBJECTS) \
	$(addprefix $(B)/,$(TEMPLATES))

# Rewritten only when a value changes, so that a new PREFIX rebuilds what holds it.
$(B)/build.h: FORCE
	@test -n '$(PAMDIR)' || { echo 'PAM is not installed, or needs PAMDIR=...' >&2; exit 1; }
	@mkdir -p $(@D)
	@printf '#define %s "%s"\n' $(foreach v,VERSION BINDIR LIBEXECDIR DATADIR PAMDIR,$(v) '$($(v))') >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(B)/obj/%.o: %.c $(B)/build.h
	@mkdir -p $(@D)
	@echo '  CC    $<'
	@$(COMPILE) -MMD -MP -c -o $@ $<

$(addprefix $(B)/,$(TEMPLATES)): $(B)/%: %.in $(B)/build.h
	@mkdir -p $(@D)
	@sed $(foreach v,BINDIR LIBEXECDIR DATADIR PAMDIR,-e 's|@$(v)@|$($(v))|g') \
		-e '/^@RULES@$$/ { r apparmor/rules' -e 'd }' $< >$@

$(B)/apparmor/agentjail: apparmor/rules

BPF_FLAGS = -target bpf -O2 -g -Wall -iquote . -idirafter /usr/include/$(call multiarch,clang)

$(BPF_OBJECTS): $(B)/%.o: libexec/root/bpf/%.c lib/proto/gate.h lib/proto/watch.h $(B)/build.h
	@echo '  BPF   $<'
	@clang $(BPF_FLAGS) -c -o $@ $<

$(foreach layer,$(LAYERS),$(eval $(call layers,$(layer)): $(call objects,lib/$(layer))))
$(call layers,$(LAYERS)):
	@rm -f $@ && $(AR) rcs $@ $^

$(B)/agentjail: $(call objects,$(CLI_DIRS)) $(call layers,$(LAYERS))
$(B)/agentjail: LINKING = -pie -lpam -linih -lseccomp -ljansson -lresolv -lmd
$(B)/agentjail-build: $(call objects,libexec/root/build) $(call layers,$(LAYERS))
$(B)/agentjail-build: LINKING = -pie -linih -lseccomp -ljansson -lcap -lresolv -lmd
$(B)/agentjail-monitor: $(call objects,libexec/root/monitor) $(call layers,store proto sys base)
$(B)/agentjail-monitor: LINKING = -pie -ljansson -levent_core -lmd
$(B)/agentjail-helper: $(call objects,libexec/root/helper) $(call layers,$(LAYERS))
$(B)/agentjail-helper: LINKING = -pie -linih -lseccomp -ljansson -lresolv -lmd
$(B)/agentjail-owner: $(call objects,libexec/root/owner) $(call layers,$(LAYERS))
$(B)/agentjail-owner: LINKING = -pie -linih -lseccomp -ljansson -lresolv -lmd
$(B)/agentjail-warden: $(call objects,libexec/warden) $(call layers,proto policy sys base)
$(B)/agentjail-warden: LINKING = -pie -linih -lseccomp -ljansson -levent_core
$(B)/agentjail-scope: $(call objects,libexec/root/scope) $(call layers,base)
$(B)/agentjail-scope: LINKING = -pie -lsystemd
$(B)/agentjail-bpf: $(call objects,libexec/root/bpf) $(call layers,proto sys base)
$(B)/agentjail-bpf: LINKING = -pie -lbpf
# Before 2.34, glibc would load these at the first lookup, when the broker has no files any more.
RESOLVERS = $(if $(call accepted,-w,\043include <features.h>\nchar old[__GLIBC_MINOR__ < 34 ? 1 : -1];), \
	-Xlinker --no-as-needed -l:libnss_files.so.2 -l:libnss_dns.so.2)
$(B)/agentjail-broker: $(call objects,libexec/broker) $(call layers,proto policy sys base)
$(B)/agentjail-broker: LINKING = -pie -lseccomp -levent_core -lresolv -lhttp_parser $(RESOLVERS)
$(B)/agentjail-proxy: $(call objects,libexec/proxy) $(call layers,proto policy sys base)
$(B)/agentjail-proxy: LINKING = -pie -lseccomp -ljansson -levent_core -levent_openssl -lssl -lcrypto \
	-lnghttp2 -lhttp_parser -lz
$(B)/agentjail-cover: $(call objects,libexec/cover) $(call layers,proto policy sys base)
$(B)/agentjail-cover: LINKING = -pie -lgit2 -lseccomp -ljansson
$(B)/agentjail-files: $(call objects,libexec/files) $(call layers,proto sys base)
$(B)/agentjail-files: LINKING = -pie -lfuse3 -lseccomp
$(B)/agentjail-keeper: $(call objects,libexec/keeper) $(call layers,proto sys base)
$(B)/agentjail-keeper: LINKING = -pie -lgit2 -lseccomp -ljansson -lcap
$(B)/agentjail-inside: $(call objects,cli/inside) $(addprefix $(B)/obj/cli/common/,command.o answers.o) \
	$(call layers,proto policy sys base)
$(B)/agentjail-inside: LINKING = -static-pie $(STATIC_JANSSON)
$(B)/jailsh: $(call objects,jailsh) $(call layers,proto policy sys base)
$(B)/jailsh: LINKING = -static-pie -lcap $(STATIC_JANSSON)
$(B)/pam_agentjail.so: $(call objects,pam_agentjail) $(call layers,proto sys base)
$(B)/pam_agentjail.so: LINKING = -shared -Wl,-z,defs -lpam

$(B)/agentjail $(B)/jailsh $(B)/pam_agentjail.so $(HELPERS):
	@echo '  LINK  $@'
	@$(LINK) -Wl,-Map=$@.map -o $@ $^ $(LINKING) -lrt

# Unlike install -d, leaves the mode of a directory that exists.
put = (umask 022 && mkdir -p '$(DESTDIR)$(2)') && install -m $(1) -t '$(DESTDIR)$(2)'

install: all
	$(call put,755,$(BINDIR)) $(B)/agentjail $(B)/jailsh
	$(call put,755,$(LIBEXECDIR)) $(HELPERS)
	$(call put,644,$(PAMDIR)) $(B)/pam_agentjail.so
	$(call put,644,$(DATADIR)) conf/profiles.conf conf/root.list conf/root-user.list conf/watch.list
	$(call put,644,$(DATADIR)) conf/settings.list conf/project.sh
	$(call put,644,$(DATADIR)) $(BPF_OBJECTS) $(B)/conf/sudoers
	$(call put,644,$(DATADIR)/syscalls) conf/syscalls/*.list
	$(call put,644,$(DATADIR)/presets) conf/presets/*.list
	$(call put,644,$(DATADIR)/programs) conf/programs/*
	$(call put,644,$(DATADIR)/pam) $(B)/conf/pam/login $(B)/conf/pam/run conf/pam/scheduler
	$(call put,644,$(DATADIR)/sshd) conf/sshd/*.conf
	$(call put,644,$(DATADIR)/apparmor) $(B)/apparmor/agentjail
	$(call put,644,$(DATADIR)/selinux) $(B)/selinux/agentjail.cil
	$(call put,644,$(PREFIX)/lib/systemd/system) $(B)/conf/agentjail@.service
	$(call put,644,$(PREFIX)/lib/tmpfiles.d) conf/tmpfiles/agentjail.conf
	test -e '$(DESTDIR)/etc/agentjail.conf' || { $(call put,644,/etc) conf/agentjail.conf; }
	test -e '$(DESTDIR)/etc/logrotate.d/agentjail' || { $(call put,644,/etc/logrotate.d) conf/logrotate/agentjail; }

installed = $(foreach file,$(notdir $(2)),'$(DESTDIR)$(1)/$(file)')
remove_unchanged = ! cmp -s $(2) $(call installed,$(1),$(2)) || rm $(call installed,$(1),$(2))

uninstall:
	@test -e '$(DESTDIR)$(BINDIR)/agentjail' || { echo 'agentjail is not installed in $(PREFIX)' >&2; exit 1; }
	$(if $(DESTDIR),,packaging/hook.sh removing '$(BINDIR)/agentjail')
	rm -rf '$(DESTDIR)$(LIBEXECDIR)' '$(DESTDIR)$(DATADIR)'
	rm -f $(call installed,$(PAMDIR),pam_agentjail.so) \
		$(call installed,$(PREFIX)/lib/systemd/system,agentjail@.service) \
		$(call installed,$(PREFIX)/lib/tmpfiles.d,agentjail.conf) \
		$(call installed,$(BASHDIR),agentjail) $(call installed,$(ZSHDIR),_agentjail) \
		$(foreach n,5 8,$(call installed,$(MANDIR)/man$(n),$(basename $(wildcard docs/man/*.$(n).scd))))
	@rm -f $(call installed,$(DOCDIR),$(wildcard docs/*.md docs/*.svg)) \
		$(call installed,$(DOCDIR)/man,$(wildcard docs/man/*.scd))
	@rmdir '$(DESTDIR)$(DOCDIR)/man' '$(DESTDIR)$(DOCDIR)' 2>/dev/null || true
	$(call remove_unchanged,/etc,conf/agentjail.conf)
	$(call remove_unchanged,/etc/logrotate.d,conf/logrotate/agentjail)
	rm -f $(call installed,$(BINDIR),jailsh agentjail)

clean:
	rm -rf $(B)

include tests/tests.mk
include $(wildcard docs/man/*.mk packaging/*.mk tests/*/*.mk)
-include $(patsubst %.o,%.d,$(call objects,$(SOURCE_DIRS)))

.PHONY: all install uninstall clean FORCE
