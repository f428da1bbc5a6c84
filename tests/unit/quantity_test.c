#include "lib/base/quantity.h"
#include "lib/base/quantity_parse.h"
#include "tests/unit/unit.h"

#define BAD UINT64_MAX

static uint64_t read_with(int (*parse)(const char *, uint64_t *, struct error *), const char *text)
{
	struct error err;
	uint64_t number;

	return parse(text, &number, &err) < 0 ? BAD : number;
}

TEST(sizes_as_people_write_them)
{
	static const char *const same[] = { "2G", "2g", "2GB", "2 GiB", "2048M", "2.0 gb" };
	static const char *const bad[] = { "",
					   "G",
					   "2",
					   "-2G",
					   "2GG",
					   "1,5G",
					   "2G1M",
					   "1e3M",
					   "0x10M",
					   "1.2.3G",
					   "99999999999999999999G" };

	for (size_t i = 0; i < COUNT(same); i++)
		assert_int_equal(read_with(parse_size, same[i]), 2 * GIB);
	for (size_t i = 0; i < COUNT(bad); i++)
		assert_int_equal(read_with(parse_size, bad[i]), BAD);
	assert_int_equal(read_with(parse_size, "1.5G"), 1536 * MIB);
	assert_int_equal(read_with(parse_size, "0"), 0);
	assert_int_equal(read_with(parse_rate, "50MB/s"), 50 * MIB);
	assert_int_equal(read_with(parse_rate, "50M/min"), BAD);
}

TEST(a_rate_in_bits_is_not_taken_for_bytes)
{
	assert_int_equal(read_with(parse_rate, "100Mbit/s"), BAD);
	assert_int_equal(read_with(parse_rate, "100Mbps"), BAD);
}

TEST(a_share_of_memory)
{
	struct error err;
	uint64_t bytes;

	assert_int_equal(parse_size_of("12.5%", 8 * GIB, &bytes, &err), 0);
	assert_int_equal(bytes, GIB);
	assert_int_equal(parse_size_of("101%", 8 * GIB, &bytes, &err), -1);
}

TEST(times_and_counts_as_people_write_them)
{
	static const char *const same[] = { "5400s", "90m", "1h30m", "1h 30min", "1.5 Hours" };
	static const char *const bad[] = { "", "90", "30m1h", "1h1h", "1:30", "1 month", "-1s" };

	for (size_t i = 0; i < COUNT(same); i++)
		assert_int_equal(read_with(parse_duration, same[i]), 5400);
	for (size_t i = 0; i < COUNT(bad); i++)
		assert_int_equal(read_with(parse_duration, bad[i]), BAD);
	assert_int_equal(read_with(parse_count, "010"), 10);
	assert_int_equal(read_with(parse_count, "2.048"), BAD);
	assert_int_equal(read_with(parse_count, "2,048"), BAD);
	assert_int_equal(read_with(parse_percent, "150 %"), 150);
}

TEST(what_we_print_reads_back)
{
	for (int round = 0; round < 2000; round++) {
		const uint64_t seconds = draw(100000000), size = (1 + draw(1023)) << 10 * draw(5);
		AUTO_FREE char *time_text = format_duration(seconds);
		AUTO_FREE char *rate_text = format_rate(size);

		assert_int_equal(read_with(parse_duration, time_text), seconds);
		assert_int_equal(read_with(parse_rate, rate_text), size);
	}
}

RUN_TESTS(T(sizes_as_people_write_them), T(a_rate_in_bits_is_not_taken_for_bytes),
	  T(a_share_of_memory), T(times_and_counts_as_people_write_them),
	  T(what_we_print_reads_back))
