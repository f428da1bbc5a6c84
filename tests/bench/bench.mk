# The benchmark. docs/performance.md describes it.

PEERS = $(B)/tools/peers

$(B)/tests/traffic: tests/bench/traffic.c
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) -O2 -o $@ $<

$(B)/tests/peer: tests/bench/peer.c tests/bench/filters.c $(B)/obj/libexec/root/build/filter.o \
		$(call layers,$(LAYERS))
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) -O2 -static -Wl,--gc-sections -o $@ $^ -lseccomp

$(B)/tests/pam_bare.so: tests/bench/pam_bare.c tests/bench/filters.c $(call layers,$(LAYERS))
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) -O2 -shared -fPIC -Wl,--gc-sections,--exclude-libs=ALL -o $@ $^

# bubblewrap is only unpacked, since its package sets a sysctl. The test host has this machine's
# /usr/bin; a sandbox from elsewhere on PATH is copied in.
bench:
	+@$(call prepare,demo test,all $(addprefix $(B)/tests/,probe traffic peer pam_bare.so))
	@tests/unpack.sh $(abspath $(PEERS)) bubblewrap
	@$(GVISOR)
	@$(SUDO)
	@cp $(B)/tests/peer $(B)/tests/pam_bare.so $(PEERS)/usr/bin
	@for peer in nsjail firejail; do rm -f $(PEERS)/usr/bin/$$peer; \
		! path=$$(command -v $$peer) || cp -p "$$path" $(PEERS)/usr/bin; done
	@B=$(B) tests/lab/lab.sh python3 -Bu tests/bench/bench.py --chart /dev/fd/3 \
		$(ROUNDS:%=--rounds %) $(JAILS:%=--jails %) $(CASES) 3>$(B)/bench.svg

# Emulation is slow, so there are fewer cases and rounds.
bench-vm:
	@tests/packages.sh vm
	@for guest in $(or $(GUESTS),debian12-apparmor debian12-selinux); do \
		TARGET='all build/tests/traffic build/tests/peer' tests/vm/guest.sh $$guest \
			tests/bench/guest.sh --rounds $(or $(ROUNDS),5) $(or $(CASES),command connection join tasks) || exit; \
	done

.PHONY: bench bench-vm
