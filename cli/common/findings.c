#include "cli/common/findings.h"

#include <stdarg.h>
#include <stdio.h>

#include "cli/common/colour.h"
#include "cli/common/command.h"
#include "lib/base/text.h"
#include "lib/sys/json_output.h"

void finding(struct findings *findings, enum verdict verdict, const char *name, const char *format,
	     ...)
{
	static const char *const words[] = { "ok", "warn", "fail" };
	char text[2 * ERROR_MAX];
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);

	/* An object keeps its members in order, and only one of each. */
	if (!findings->items)
		findings->items = json_object();
	findings->failed = findings->failed || verdict == VERDICT_FAIL;
	if (text_equal(json_get_text(json_object_get(findings->items, text), "verdict"),
		       words[verdict]))
		return;
	json_object_set_new_nocheck(findings->items, text,
				    json_pack("{ss ss so}", "verdict", words[verdict], "name", name,
					      "message", json_text(text)));
}

int findings_print(struct findings *findings, bool json)
{
	AUTO_JSON json_t *list = json_array();
	const char *text;
	json_t *item;

	json_object_foreach(findings->items, text, item) {
		json_array_append(list, item);
		if (json)
			continue;

		const char *verdict = json_get_text(item, "verdict");
		print_tinted(text_equal(verdict, "ok")	   ? TINT_GOOD
			     : text_equal(verdict, "warn") ? TINT_NOTABLE
							   : TINT_BAD,
			     "%-5s", verdict);
		printf(" %-13s %s\n", json_get_text(item, "name"), json_get_text(item, "message"));
	}
	if (json)
		json_print(json_pack("{sb sO}", "ok", !findings->failed, "findings", list));
	json_decrefp(&findings->items);
	findings->items = NULL;
	return findings->failed ? EXIT_NO : EXIT_YES;
}
