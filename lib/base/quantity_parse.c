#include "lib/base/quantity_parse.h"

#include <ctype.h>
#include <strings.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"

/* Far above any real limit, and exact as a JSON number. */
#define QUANTITY_MAX ((uint64_t)1 << 53)

#define DECIMALS_SCALE 1000000

struct unit {
	const char *spellings; /* separated by spaces*/
	uint64_t worth;
};

static const struct unit size_units[] = {
	{ "T tb tib ti", GIB * 1024 }, { "G gb gib gi", GIB }, { "M mb mib mi", MIB },
	{ "K kb kib ki", KIB },	       { "B byte bytes", 1 },  { 0 },
};

static const struct unit time_units[] = {
	{ "w week weeks", 604800 },	    { "d day days", 86400 },
	{ "h hr hrs hour hours", 3600 },    { "m min mins minute minutes", 60 },
	{ "s sec secs second seconds", 1 }, { 0 },
};

struct decimal {
	uint64_t whole, millionths;
};

/* Reads a number and the blanks after it. */
static bool scan_decimal(const char **cursor, struct decimal *number)
{
	const char *at = *cursor;
	size_t digits = 0;

	*number = (struct decimal){ 0 };
	for (; isdigit((unsigned char)*at); at++, digits++)
		if (number->whole <= QUANTITY_MAX)
			number->whole = number->whole * 10 + (uint64_t)(*at - '0');
	if (*at == '.') {
		uint64_t place = DECIMALS_SCALE;

		for (at++; isdigit((unsigned char)*at) && (place /= 10); at++, digits++)
			number->millionths += place * (uint64_t)(*at - '0');
	}
	*cursor = at + strspn(at, " \t");
	return digits > 0;
}

/* Reads a unit and the blanks after it. Returns its worth, or 0. */
static uint64_t scan_unit(const char **cursor, const struct unit *units)
{
	size_t length = 0;

	while (isalpha((unsigned char)(*cursor)[length]))
		length++;
	for (; length && units->spellings; units++) {
		for (const char *word = units->spellings; *word; word += strspn(word, " ")) {
			const size_t size = strcspn(word, " ");

			if (size == length && strncasecmp(word, *cursor, length) == 0) {
				*cursor += length + strspn(*cursor + length, " \t");
				return units->worth;
			}
			word += size;
		}
	}
	return 0;
}

static int bounded(const char *text, __uint128_t value, uint64_t *result, struct error *err)
{
	if (value > QUANTITY_MAX)
		return fail(err, "%.60s is too large; write unlimited for no limit", text);
	*result = (uint64_t)value;
	return 0;
}

static __uint128_t times(struct decimal number, uint64_t worth)
{
	return (__uint128_t)number.whole * worth +
	       (__uint128_t)number.millionths * worth / DECIMALS_SCALE;
}

int parse_size(const char *text, uint64_t *bytes, struct error *err)
{
	const char *at = text;
	struct decimal number;

	if (scan_decimal(&at, &number)) {
		if (!*at && (number.whole || number.millionths))
			return fail(err, "%.60s has no unit; write one, as in %.60sM or %.60sG",
				    text, text, text);

		const uint64_t worth = *at ? scan_unit(&at, size_units) : 1;
		if (worth && !*at)
			return bounded(text, times(number, worth), bytes, err);
	}
	return fail(err, "\"%.60s\" is not a size; write one like 512M or 1.5G", text);
}

int parse_size_of(const char *text, uint64_t whole, uint64_t *bytes, struct error *err)
{
	const char *at = text;
	struct decimal number;

	if (!scan_decimal(&at, &number) || !text_equal(at, "%"))
		return parse_size(text, bytes, err);
	if (times(number, DECIMALS_SCALE) > (__uint128_t)100 * DECIMALS_SCALE)
		return fail(err, "%.60s is more than the host has; write at most 100%%", text);
	*bytes = (uint64_t)(times(number, whole) / 100) / MIB * MIB;
	return 0;
}

int parse_rate(const char *text, uint64_t *bytes, struct error *err)
{
	const char *slash = strchrnul(text, '/');
	AUTO_FREE char *size = xstrndup(text, (size_t)(slash - text));

	if (*slash && strcasecmp(slash, "/s") != 0 && strcasecmp(slash, "/sec") != 0)
		return fail(err, "\"%.60s\" is not a rate; write one like 50M/s", text);
	return parse_size(size, bytes, err);
}

int parse_percent(const char *text, uint64_t *percent, struct error *err)
{
	const char *at = text;
	struct decimal number;

	if (!scan_decimal(&at, &number) || !text_equal(at, "%") || number.millionths)
		return fail(err, "\"%.60s\" is not a whole percentage; write 100%% for each core",
			    text);
	return bounded(text, number.whole, percent, err);
}

int parse_count(const char *text, uint64_t *count, struct error *err)
{
	const char *at = text;
	struct decimal number;

	if (!scan_decimal(&at, &number) || *at || strchr(text, '.'))
		return fail(err, "\"%.60s\" is not a whole number; write digits alone, like 2048",
			    text);
	return bounded(text, number.whole, count, err);
}

int parse_duration(const char *text, uint64_t *seconds, struct error *err)
{
	const char *at = text;
	uint64_t previous = UINT64_MAX;
	__uint128_t total = 0;

	if (text_equal(text, "0"))
		return bounded(text, 0, seconds, err);
	do {
		struct decimal number;
		const uint64_t worth = scan_decimal(&at, &number) ? scan_unit(&at, time_units) : 0;

		if (!worth || worth >= previous)
			return fail(err, "\"%.60s\" is not a time; write one like 90s or 1h30m",
				    text);
		total += times(number, worth);
		previous = worth;
	} while (*at);
	return bounded(text, total, seconds, err);
}
