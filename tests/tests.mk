$(B)/tests/probe: tests/ssh/probe.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -O2 -static -o $@ $< -lseccomp
