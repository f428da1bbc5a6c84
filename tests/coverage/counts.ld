/* Gathers gcov's counters on pages of their own, for counts.c. */
SECTIONS {
	.counts : ALIGN(65536) {
		HIDDEN(counts_start = .);
		*(.bss.__gcov0.*)
		. = ALIGN(65536);
		HIDDEN(counts_end = .);
	}
} INSERT BEFORE .bss;
