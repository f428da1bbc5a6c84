#include <ctype.h>

#include "lib/policy/ini.h"
#include "tests/unit/policy_text.h"

#define D "[defaults]\n"

TEST(line_ends_and_marks_do_not_matter)
{
	assert_policy("[defaults]\r\ntasks = 64\r\n", "tasks=64");
	assert_policy("[defaults]\rtasks = 64", "tasks=64");
	assert_policy("\xef\xbb\xbf[defaults]\ntasks\xc2\xa0= 64\n", "tasks=64");
	assert_error("\r\n\r\n[defaults]\r\ntasks\r\n", "1:4", "is not KEY = VALUE");
}

TEST(an_indented_line_is_a_line_of_its_own)
{
	assert_policy(D "  read = /a\n    tasks = 64\n\t[account eve]\n\tcpu = 5%\n",
		      "tasks=64 read=/a");
	assert_error(D "read = /a\n       /b\n", "1:3", "repeating its key");
}

TEST(comments_end_a_value_unless_they_are_within_a_word)
{
	assert_policy("[defaults]# it's here\ntasks = 64 # a\ncpu = 5% ; b\n", "cpu=5% tasks=64");
	assert_policy(D "read = /a#b /c;d \"/e #f\" /it's\n",
		      "read=/a#b read=/c;d read=\"/e #f\" read=/it's");
}

TEST(lists_take_commas_spaces_and_quotes)
{
	assert_policy(D "read = /a,/b , '/c d',\n", "read=/a read=/b read=\"/c d\"");
	assert_policy(D "read = //a/./b/\n", "read=/a/b");
	assert_error(D "read = /my files\n", "1:2", "in straight quotes");
	assert_error(D "read = \"/a\n", "1:2", "is not closed");
	assert_error(D "read = \"/a\"/b\n", "1:2", "only partly quoted");
	assert_policy(D "allow = \"a.test:1, b.test:2\"\n", "allow=a.test:1 allow=b.test:2");
	assert_error(D "hide = \"/a /b\"\n", "1:2", "quote each by itself");
	assert_error(D "read = ,\n", "1:2", "only commas");
}

TEST(paths_in_one_pair_of_quotes_are_refused_unless_they_can_be_one)
{
	char top[] = "/tmp/config_test.XXXXXX";

	assert_non_null(mkdtemp(top));
	for (const char *end = " ,"; *end; end++) {
		AUTO_FREE char *dir = xformat("%s/a%c", top, *end);
		AUTO_FREE char *text = xformat(D "hide = \"%s/b\"\n", dir);
		AUTO_FREE char *one = xformat("hide=\"%s/b\"", dir);

		assert_error(text, "1:2", "quote each by itself");
		assert_int_equal(symlink(dir, dir), 0);
		assert_error(text, "1:2", "quote each by itself");
		assert_int_equal(unlink(dir), 0);
		assert_int_equal(mkdir(dir, 0700), 0);
		assert_policy(text, one);
		assert_int_equal(rmdir(dir), 0);
	}
	assert_int_equal(rmdir(top), 0);
}

TEST(long_lines_and_names_are_read_whole)
{
	AUTO_FREE char *line = xformat(D "read = /%0300d /tail\n", 7);
	AUTO_FREE char *whole = xformat("read=/%0300d read=/tail", 7);
	AUTO_FREE char *names = xformat("[profile %060d]\ntasks = 11\n[profile %060d]\ntasks = 22\n"
					"[account bot]\nprofile = %060d\n",
					1, 2, 1);
	AUTO_FREE char *chosen = xformat("profile=%060d tasks=11", 1);
	AUTO_FREE char *comment = xformat(D "#%0300d tasks = 64\n", 0);
	AUTO_FREE char *endless = xformat(D "#%0*d\n", (int)INI_LINE_MAX, 0);

	assert_policy(line, whole);
	assert_policy(names, chosen);
	assert_policy(comment, "");
	assert_error(endless, "1:2", "longer than 65536 bytes");
}

TEST(a_value_is_whole_wherever_inih_would_cut_it)
{
	assert_policy(D "read = \"/a ;b\"  /c\n", "read=\"/a ;b\" read=/c");
	for (int width = 170; width < 210; width++) {
		AUTO_FREE char *line = xformat(D "read = \"/%0*d  \xc3\xa9\"\n", width, 7);
		AUTO_FREE char *whole = xformat("read=\"/%0*d  \xc3\xa9\"", width, 7);
		AUTO_FREE char *padded = xformat(D "tasks =%*s64\n", width, "");

		assert_policy(line, whole);
		assert_policy(padded, "tasks=64");
	}
}

TEST(bytes_that_are_not_text_are_an_error)
{
	static const char nul[] = D "tasks = 64\0 0\n";
	AUTO_CONFIG struct config config = { 0 };
	struct error err;

	assert_int_equal(config_add(&config, "f", nul, sizeof(nul) - 1, &err), -1);
	assert_contains(err.text, "f:2: the line has a NUL byte");
	assert_error(D "hide = /caf\xe9\n", "1:2", "save the file as UTF-8");
	assert_error(D "hide = /a\xe2\x80\x8b\n", "1:2", "not printable");
	assert_policy(D "hide = /caf\xc3\xa9 # caf\xe9\n", "hide=/caf\xc3\xa9");
}

TEST(what_is_unknown_gets_a_suggestion)
{
	assert_error(D "memroy = 2G\n", "1:2", "did you mean memory?");
	assert_error(D "open-files = 64\n", "1:2", "did you mean open_files?");
	assert_error("[default]\n", "1:1", "did you mean defaults?");
	assert_error("[bot]\n", "1:1", "[account NAME]");
	assert_error(D "profile = strikt\n", "1:2", "did you mean strict?");
	assert_error(D "workspace = kept\n", "1:2", "write persistent or ephemeral");
	assert_error(D "allow_syscalls = ptrase\n", "1:2", "did you mean ptrace?");
}

TEST(what_is_ambiguous_is_an_error)
{
	assert_error("tasks = 64\n", "1:1", "before any section");
	assert_error(D "\ftasks = 64\n", "2:1", "before any section");
	assert_error(D "tasks = 64\ntasks = 65\n", "1:3", "another value on line 2");
	assert_error(D "tasks =\n", "1:2", "the value is empty");
	assert_error(D "memory = 2048\n", "1:2", "has no unit");
	assert_error(D "cpu = 2\n", "1:2", "100% for each core");
	assert_error(D "write = /srv/*\n", "1:2", "write each path out");
	assert_error(D "hide = ~/x\n", "1:2", "not an absolute path");
	assert_error(D "read = /srv/../etc\n", "1:2", "write the path without it");
	assert_error("[account a b]\n", "1:1", "with one name");
	assert_error("[account bot] tasks = 64\n", "1:1", "text follows the header");
	assert_error("[account ci-*]\n", "1:1", "one section for each");
}

TEST(keys_belong_in_their_sections)
{
	assert_error("[account bot]\ntotal_tasks = 64\n", "1:2", "move it to [defaults]");
	assert_error("[account bot]\ninherit = dev\n", "1:2", "did you mean profile?");
	assert_error("[profile p]\nprofile = dev\n", "1:2", "did you mean inherit?");
	assert_error("[profile dev]\ntasks = 64\n", "1:1", "is a shipped profile");
}

static void add_in_any_case(char **text, const char *word)
{
	for (; *word; word++)
		xappend(text, "%c", draw(2) ? toupper(*word) : *word);
}

TEST(any_way_of_typing_reads_like_the_clean_file)
{
	static const char *const blanks[] = { "", " ", "\t", "    " };
	static const char *const ends[] = { "\n",	 " \r\n",	 "\r",
					    "\n\n; x\n", " # it's \"\n", "\t; a = b\r\n" };
	static const char *const pairs[][4] = {
		{ "memory", "2G", "2 GiB", "2048MB" },
		{ "max_time", "90m", "1h30m", "1.5 hours" },
		{ "workspace", "ephemeral", "\"ephemeral\"", "'ephemeral'" },
		{ "optional", "mac limits", "mac,limits", "mac , limits," },
	};

	for (int round = 0; round < 500; round++) {
		AUTO_FREE char *text =
			xformat("%s%s[", draw(2) ? "\xef\xbb\xbf" : "", DRAW(blanks));

		add_in_any_case(&text, "account");
		xappend(&text, " bot%s]%s", DRAW(blanks), DRAW(ends));
		for (size_t i = 0; i < COUNT(pairs); i++) {
			xappend(&text, "%s", DRAW(blanks));
			add_in_any_case(&text, pairs[i][0]);
			xappend(&text, "%s=%s", DRAW(blanks), DRAW(blanks));
			add_in_any_case(&text, pairs[i][1 + draw(3)]);
			xappend(&text, "%s", DRAW(ends));
		}
		assert_policy(text, "memory=2G max_time=1h30m workspace=ephemeral optional=mac "
				    "optional=limits");
	}
}

TEST(the_shipped_file_is_comments_and_its_examples_are_valid)
{
	AUTO_FREE char *shipped = file_read(AT_FDCWD, "conf/agentjail.conf");
	AUTO_CONFIG struct config config = { 0 };
	AUTO_STRINGS struct strings lines = { 0 };
	AUTO_FREE char *examples = NULL;
	struct error err;

	assert_policy(shipped, "");
	text_split(shipped, "\n", &lines);
	for (size_t i = 0; i < lines.count; i++)
		if (text_after(lines.item[i], "# [") || strstr(lines.item[i], " = "))
			xappend(&examples, "%s\n", lines.item[i] + 1);
	assert_contains(examples, "[account release-bot]");
	assert_int_equal(load(&config, examples, &err), 0);
}

RUN_TESTS(T(line_ends_and_marks_do_not_matter), T(an_indented_line_is_a_line_of_its_own),
	  T(comments_end_a_value_unless_they_are_within_a_word),
	  T(lists_take_commas_spaces_and_quotes),
	  T(paths_in_one_pair_of_quotes_are_refused_unless_they_can_be_one),
	  T(long_lines_and_names_are_read_whole), T(a_value_is_whole_wherever_inih_would_cut_it),
	  T(bytes_that_are_not_text_are_an_error), T(what_is_unknown_gets_a_suggestion),
	  T(what_is_ambiguous_is_an_error), T(keys_belong_in_their_sections),
	  T(any_way_of_typing_reads_like_the_clean_file),
	  T(the_shipped_file_is_comments_and_its_examples_are_valid))
