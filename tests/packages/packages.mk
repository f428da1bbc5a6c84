# The tests of what is shipped. docs/testing.md describes them.

test-packages:
	@tests/packages.sh build demo test vm deb rpm cross packages
	+@$(MAKE) -s deb rpm dist >/dev/null
	@B=$(abspath $(B)) bats --tap --filter '$(or $(FILTER),.)' \
		$(or $(FILES),tests/packages/build.bats tests/packages/fleet.bats) | tests/tally.sh
	@$(if $(FILES),:,TARGET=deb GUESTS=$(or $(GUESTS),debian12-apparmor) FILES=tests/packages/life.bats tests/vm/run.sh)

.PHONY: test-packages
