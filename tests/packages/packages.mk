# The tests of what is shipped. docs/testing.md describes them.

test-packages:
	@tests/packages.sh build demo test vm deb rpm cross packages
	+@$(MAKE) -s deb rpm dist >/dev/null
	@B=$(abspath $(B)) bats --tap --filter '$(or $(FILTER),.)' \
		$(or $(FILES),$(addprefix tests/packages/,build.bats fleet.bats rpm.bats)) | tests/tally.sh
	@$(if $(FILES),:,TARGET=deb GUESTS='$(or $(GUESTS),debian11-apparmor debian12-apparmor debian12-selinux)' \
		FILES=tests/packages/life.bats tests/vm/run.sh)

.PHONY: test-packages
