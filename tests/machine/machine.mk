# The README's commands on a new machine. docs/testing.md describes the test.

test-machine:
	@tests/packages.sh vm
	@tests/machine/run.sh

.PHONY: test-machine
