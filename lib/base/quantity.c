#include "lib/base/quantity.h"

#include <inttypes.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"

char *format_size(uint64_t bytes)
{
	const char *unit = "TGMKB";
	uint64_t worth = GIB * KIB;

	if (bytes == 0 || bytes == UNLIMITED)
		return format_count(bytes);
	for (; bytes < worth; worth /= KIB)
		unit++;
	if (bytes % worth == 0)
		return xformat("%" PRIu64 "%c", bytes / worth, *unit);
	return xformat("%.1f%c", (double)bytes / (double)worth, *unit);
}

char *format_rate(uint64_t bytes)
{
	char *text = format_size(bytes);

	if (bytes != UNLIMITED)
		xappend(&text, "/s");
	return text;
}

char *format_percent(uint64_t percent)
{
	return percent == UNLIMITED ? format_count(percent) : xformat("%" PRIu64 "%%", percent);
}

char *format_count(uint64_t count)
{
	return count == UNLIMITED ? xstrdup("unlimited") : xformat("%" PRIu64, count);
}

char *format_duration(uint64_t seconds)
{
	static const uint64_t worths[] = { 604800, 86400, 3600, 60, 1 };
	char *text = NULL;

	if (seconds == UNLIMITED)
		return format_count(seconds);
	for (size_t i = 0; i < COUNT(worths); seconds %= worths[i++]) {
		if (seconds >= worths[i])
			xappend(&text, "%" PRIu64 "%c", seconds / worths[i], "wdhms"[i]);
	}
	return text ? text : xstrdup("0s");
}
