# The man pages, the pages of docs/ to which they refer, and shell completion.

MANDIR ?= $(PREFIX)/share/man
DOCDIR ?= $(PREFIX)/share/doc/agentjail
BASHDIR ?= $(PREFIX)/share/bash-completion/completions
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions
SCDOC ?= scdoc

MAN_PAGES := $(if $(shell command -v $(SCDOC)), \
	$(patsubst docs/man/%.scd,$(B)/man/%,$(wildcard docs/man/*.scd)))
MAN_PATHS = $(foreach v,BINDIR LIBEXECDIR DATADIR PAMDIR DOCDIR,-e 's|@$(v)@|$($(v))|g')

# Rewritten only when a path changes, as build.h is.
$(B)/man/paths: FORCE
	@mkdir -p $(@D)
	@echo "$(MAN_PATHS)" | cmp -s - $@ || echo "$(MAN_PATHS)" >$@

# The paths go in after scdoc, which would take an underscore in one for markup.
$(MAN_PAGES): $(B)/man/%: docs/man/%.scd $(B)/man/paths
	@echo '  SCDOC $<'
	@$(SCDOC) <$< >$@.new
	@sed -i $(MAN_PATHS) $@.new
	@mv $@.new $@

manual: $(MAN_PAGES)
	@$(if $(MAN_PAGES),:,echo '$(SCDOC) is not installed, so the man pages are left out' >&2)

install-manual: manual
ifneq ($(MAN_PAGES),)
	$(call put,644,$(MANDIR)/man5) $(filter %.5,$(MAN_PAGES))
	$(call put,644,$(MANDIR)/man8) $(filter %.8,$(MAN_PAGES))
endif
	$(call put,644,$(DOCDIR)) docs/*.md $(wildcard docs/*.svg)
	$(call put,644,$(DOCDIR)/man) docs/man/*.scd
	$(call put,644,$(BASHDIR)) completion/bash/agentjail
	$(call put,644,$(ZSHDIR)) completion/zsh/_agentjail

all: manual
install: install-manual

.PHONY: manual install-manual
