/* The decisions on names and addresses. Nothing here opens a socket. */
#include "lib/base/address_parse.h"
#include "lib/policy/net_judge.h"
#include "lib/policy/net_policy.h"
#include "lib/policy/net_rule_parse.h"
#include "lib/sys/dir.h"
#include "tests/unit/policy_text.h"

static struct net_rules rules_of(const char *lines)
{
	AUTO_FREE char *text = xformat("[defaults]\n%s\n", lines);
	AUTO_CONFIG struct config config = { 0 };
	AUTO_POLICY struct policy policy = { 0 };
	struct net_rules rules = { 0 };
	struct error err;

	if (load(&config, text, &err) < 0 ||
	    policy_resolve(&config, "bot", &(struct strings){ 0 }, &policy, &err) < 0 ||
	    net_rules_resolve(&policy, from_tree, &rules, &err) < 0)
		assert_string_equal(err.text, "");
	return rules;
}

static struct address address_of(const char *text)
{
	struct address address;

	assert_true(address_parse(text, &address));
	return address;
}

static void assert_verdict(const char *subject, enum net_verdict verdict, const char *expected)
{
	AUTO_FREE char *wanted = xformat("%s %s", subject, expected);

	assert_made(xformat("%s %s", subject, net_verdict_name(verdict)), wanted);
}

static void assert_targets(const char *lines, const char *targets, const char *expected)
{
	AUTO_NET_RULES struct net_rules rules = rules_of(lines);
	AUTO_STRINGS struct strings each = { 0 };
	struct net_rule target;
	struct error err;

	text_split(targets, " ", &each);
	for (size_t i = 0; i < each.count; i++) {
		assert_int_equal(net_target_parse(each.item[i], &target, &err), 0);
		assert_verdict(each.item[i], net_judge_target(&rules, &target), expected);
	}
}

static void assert_resolved(const char *lines, const char *addresses, const char *expected)
{
	AUTO_NET_RULES struct net_rules rules = rules_of(lines);
	AUTO_STRINGS struct strings each = { 0 };

	text_split(addresses, " ", &each);
	for (size_t i = 0; i < each.count; i++) {
		const struct address address = address_of(each.item[i]);

		assert_verdict(each.item[i], net_judge_resolved(&rules, &address, 443, false),
			       expected);
	}
}

#define ALL_OPEN                                                                                   \
	"allow = *:* 0.0.0.0/0:* [::]/0:*\nallow_private = 10.0.0.0/8 172.16.0.0/12 "              \
	"192.168.0.0/16 100.64.0.0/10 169.254.0.0/16 192.0.0.0/24 fc00::/7"

TEST(rules_have_one_normal_form)
{
	assert_policy(
		"[defaults]\nallow = GitHub.COM.:22, *.Example.org:0443 *:* a_b:1-2 @PyPI",
		"allow=github.com:22 allow=*.example.org:443 allow=*:* allow=a_b:1-2 allow=@pypi");
	assert_policy(
		"[defaults]\nallow = [FD12:0::/32]:1 [fd13::]/32:1 fd14::/32:1 [::ffff:10.0.0.1]:1",
		"allow=[fd12::]/32:1 allow=[fd13::]/32:1 allow=[fd14::]/32:1 allow=10.0.0.1:1");
	assert_policy(
		"[defaults]\ndeny = x.org [fd12::1] 127.0.0.1\nallow_private = fd12::/16 10.0.0.1",
		"deny=x.org:* deny=[fd12::1]:* deny=127.0.0.1:* allow_private=fd12::/16 "
		"allow_private=10.0.0.1");
	assert_policy("[defaults]\nupstream_proxy = HTTP://Proxy:3128/ \"/etc/a b\"",
		      "upstream_proxy=proxy:3128 /etc/a b");
}

TEST(a_slip_in_a_rule_is_named)
{
	static const char *const cases[][2] = {
		{ "allow = github.com", "has no port" },
		{ "allow = https://github.com", "is a URL" },
		{ "allow = github.com/owner:443", "without a path" },
		{ "allow = github.com:443/owner", "is not a" },
		{ "allow = github.com:0", "is not a port" },
		{ "allow = github.com:65536", "is not a port" },
		{ "allow = github.com:https", "is not a port" },
		{ "allow = github.com:9-1", "is not a port" },
		{ "allow = github.com:22,443", "443" },
		{ "allow = :443", "is not a name" },
		{ "allow = .github.com:443", "*.example.org" },
		{ "allow = a.*.com:443", "*.example.org" },
		{ "allow = b\xc3\xbc"
		  "cher.de:443",
		  "xn--" },
		{ "allow = 10.1:443", "is not an address" },
		{ "allow = 010.0.0.1:443", "is not an address" },
		{ "allow = 0x7f000001:443", "is not a name" },
		{ "allow = 10.1.2.3/8:443", "write 10.0.0.0/8" },
		{ "allow = 10.0.0.0/33:443", "0 to 32" },
		{ "allow = fd12::1:443", "[fd12::1]:443" },
		{ "deny = fd12::1:443", "needs brackets" },
		{ "allow = localhost:5432", "host.internal:PORT" },
		{ "allow = 127.0.0.1:5432", "host.internal:PORT" },
		{ "allow = [::1]:5432", "host.internal:PORT" },
		{ "allow = host.internal:*", "name each port" },
		{ "allow = 169.254.169.254:80", "metadata" },
		{ "allow = 224.0.0.1:80", "multicast" },
		{ "allow = @pypi:443", "without a port" },
		{ "allow = @../x", "is not a preset" },
		{ "allow_private = 0.0.0.0/0", "not within a private range" },
		{ "allow_private = 127.0.0.0/8", "loopback" },
		{ "allow_private = db.corp", "is not a range" },
		{ "allow_private = 10.0.0.0/8:443", "is not a range" },
		{ "upstream_proxy = proxy", "has no port" },
		{ "upstream_proxy = socks5://proxy:1080", "plain HTTP" },
		{ "upstream_proxy = http://me:hunter2@proxy:1", "a file that holds" },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		AUTO_FREE char *text = xformat("[defaults]\n%s", cases[i][0]);
		AUTO_FREE char *said = resolve(text);

		assert_error(text, "1:2", cases[i][1]);
		assert_null(strstr(said, "hunter2"));
	}
}

TEST(a_name_matches_whole_labels_and_deny_wins)
{
	const char *lines = "allow = a.org:443 *.b.org:443 c.org:80-90\ndeny = x.b.org c.org:85";

	assert_targets(lines, "a.org:443 A.ORG.:443 y.b.org:443 z.x.b.org:443 c.org:80 c.org:90",
		       "allowed");
	assert_targets(lines,
		       "a.org:444 x.a.org:443 aa.org:443 a.org.uk:443 b.org:443 xb.org:443 "
		       "c.org:91 44.128.0.2:443",
		       "not_allowed");
	assert_targets(lines, "x.b.org:443 c.org:85", "denied");
	assert_targets("allow = *:443 *.internal:443", "host.internal:443", "not_allowed");
	assert_targets("allow = host.internal:443\ndeny = *", "host.internal:443", "denied");
	assert_targets("allow = @pypi @github\ndeny = @github", "github.com:22", "denied");
}

TEST(no_rule_opens_metadata_loopback_or_multicast_in_any_form)
{
	assert_resolved(ALL_OPEN,
			"169.254.169.254 169.254.170.2 100.100.100.200 168.63.129.16 192.0.0.192 "
			"fd00:ec2::254 fd20:ce::254 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe "
			"2002:a9fe:a9fe::1",
			"metadata_address");
	assert_resolved(ALL_OPEN,
			"127.0.0.1 127.255.0.9 ::1 ::ffff:127.0.0.1 64:ff9b::7f00:1 2002:7f00:1::",
			"own_address");
	assert_resolved(
		ALL_OPEN,
		"0.0.0.0 0.1.2.3 :: 224.0.0.1 239.1.1.1 255.255.255.255 ff02::1 fe80::1 fec0::1 "
		"::127.0.0.1 ::ffff:0:127.0.0.1 2001::1 64:ff9b:1::a00:1 100::1",
		"reserved_address");
	assert_resolved(ALL_OPEN, "10.0.0.1 100.64.0.1 169.254.1.1 fd12::1", "allowed");
}

TEST(private_ranges_are_shut_until_a_rule_within_them_opens_them)
{
	const char *wide = "allow = *:* 0.0.0.0/0:* 8.0.0.0/5:* [::]/0:*";

	assert_resolved(wide,
			"10.0.0.0 10.255.255.255 172.16.0.0 172.31.255.255 192.168.0.1 100.64.0.0 "
			"100.127.255.255 "
			"169.254.0.1 192.0.2.1 198.18.0.1 198.19.255.255 240.0.0.1 fc00::1 fdff::1 "
			"2001:db8::1 "
			"::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::",
			"private_address");
	assert_resolved(
		wide,
		"9.255.255.255 11.0.0.0 172.15.255.255 172.32.0.0 100.63.255.255 100.128.0.0 "
		"223.255.255.255 2600::1 64:ff9b::b00:1",
		"allowed");
	assert_resolved("allow = 10.1.0.0/16:443", "10.1.255.255", "allowed");
	assert_resolved("allow = 10.1.0.0/16:443 10.2.0.0/16:80", "10.2.0.0", "private_address");
	assert_resolved("deny = 11.0.0.0/8", "11.0.0.1 64:ff9b::b00:1 2002:b00:1::", "denied");
	assert_targets("allow_private = 10.0.0.0/8", "10.0.0.1:443", "not_allowed");
	assert_targets("allow_private = 10.0.0.0/8\nallow = *:443", "10.0.0.1:443", "allowed");
}

TEST(the_server_name_must_be_allowed_where_a_name_was_dialled)
{
	AUTO_NET_RULES struct net_rules rules = rules_of("allow = a.org:* b.org:443\ndeny = c.org");
	static const struct {
		const char *name;
		uint16_t port;
		const char *server_name, *verdict;
	} cases[] = {
		{ "a.org", 443, "b.org", "allowed" },
		{ "a.org", 444, "b.org", "server_name" },
		{ "a.org", 443, "", "no_server_name" },
		{ "a.org", 22, "", "allowed" },
		{ "", 443, "x.org", "allowed" },
		{ "", 443, "", "allowed" },
		{ "", 443, "c.org", "denied" },
		{ "host.internal", 443, "localhost", "allowed" },
	};

	for (size_t i = 0; i < COUNT(cases); i++)
		assert_verdict(cases[i].name,
			       net_judge_server_name(&rules, cases[i].name, cases[i].port,
						     cases[i].server_name),
			       cases[i].verdict);
}

TEST(every_preset_parses)
{
	AUTO_STRINGS struct strings files = { 0 };

	assert_int_equal(dir_list(AT_FDCWD, "conf/presets", &files), 0);
	assert_true(files.count >= 6);
	for (size_t i = 0; i < files.count; i++) {
		AUTO_FREE char *line =
			xformat("allow = @%.*s", (int)strcspn(files.item[i], "."), files.item[i]);
		AUTO_NET_RULES struct net_rules rules = rules_of(line);

		assert_true(rules.count > 0);
	}
}

#define PORTS 12

static struct net_rule draw_rule(enum net_effect effect)
{
	static const char *const hosts[] = { "a.org",	    "*.a.org",	  "x.a.org",
					     "*.org",	    "*",	  "10.0.0.0/8",
					     "10.1.0.0/16", "11.0.0.0/8", "0.0.0.0/0",
					     "[fd00::]/8",  "[::]/0",	  "169.254.0.0/16" };
	const uint64_t first = 1 + draw(PORTS), last = first + draw(PORTS + 1 - first);
	AUTO_FREE char *text = xformat("%s:%u-%u", DRAW(hosts), (unsigned)first, (unsigned)last);
	struct net_rule rule;
	struct error err;

	assert_int_equal(net_rule_parse(text, effect, &rule, &err), 0);
	assert_made(net_rule_format(&rule), first == last ? (*strrchr(text, '-') = 0, text) : text);
	return rule;
}

static struct net_rules draw_rules(void)
{
	struct net_rules rules = { 0 };

	for (uint64_t count = draw(8); count; count--) {
		const struct net_rule rule = draw_rule(draw(3) ? EFFECT_ALLOW : EFFECT_DENY);

		net_rules_add(&rules, &rule);
	}
	return rules;
}

TEST(a_lookup_and_the_gate_agree_with_the_verdict_on_each_port)
{
	static const char *const names[] = { "a.org", "x.a.org", "b.org", "c.net" };

	for (int round = 0; round < 3000; round++) {
		AUTO_NET_RULES struct net_rules rules = draw_rules();
		const char *name = DRAW(names);
		struct port_range exact[PORTS], merged[1];
		const size_t count = net_name_ports(&rules, name, exact, PORTS);

		assert_int_equal(net_name_ports(&rules, name, merged, 1), count > 0);
		assert_int_equal(net_judge_name(&rules, name, SOME_PORT) == NET_ALLOWED, count > 0);
		for (uint16_t port = 1; port <= PORTS + 1; port++) {
			bool allowed = false, denied = false, open = false;

			for (size_t i = 0; i < rules.count; i++)
				if (ports_hold(rules.item[i].ports, port) &&
				    net_rule_names(&rules.item[i], name))
					*(rules.item[i].effect == EFFECT_DENY ? &denied
									      : &allowed) = true;
			for (size_t i = 0; i < count; i++)
				open = open || ports_hold(exact[i], port);
			assert_int_equal(net_judge_name(&rules, name, port) == NET_ALLOWED,
					 allowed && !denied);
			assert_int_equal(open, allowed && !denied);
			assert_true(!open || ports_hold(merged[0], port));
		}
	}
}

TEST(no_rules_reach_inward_and_a_deny_never_opens_anything)
{
	static const char *const starts[] = {
		"10.1.0.0",    "10.9.0.0",   "11.0.0.0", "127.0.0.0", "169.254.169.0",
		"169.254.1.0", "fd00:ec2::", "fd12::",	 "2600::",    "64:ff9b::a01:0"
	};
	unsigned allowed = 0;

	for (int round = 0; round < 20000; round++) {
		AUTO_NET_RULES struct net_rules rules = draw_rules();
		const struct net_rule deny = draw_rule(EFFECT_DENY);
		const uint16_t port = (uint16_t)(1 + draw(PORTS));
		struct address address = address_of(DRAW(starts));

		address.bytes[15] = (uint8_t)draw(256);

		const bool resolved =
			net_judge_resolved(&rules, &address, port, false) == NET_ALLOWED;
		const bool literal =
			net_judge_literal(&rules, &address, port, false) == NET_ALLOWED;
		allowed += literal;
		assert_true(resolved || !literal);
		assert_true(!resolved || address_range(&address)->class <= ADDRESS_PRIVATE);
		assert_true(!resolved ||
			    net_judge_resolved(&rules, &address, SOME_PORT, false) == NET_ALLOWED);
		assert_int_not_equal(net_judge_literal(&rules, &address, port, true), NET_ALLOWED);
		net_rules_add(&rules, &deny);
		assert_true(literal ||
			    net_judge_literal(&rules, &address, port, false) != NET_ALLOWED);
	}
	assert_true(allowed > 500);
}

RUN_TESTS(T(rules_have_one_normal_form), T(a_slip_in_a_rule_is_named),
	  T(a_name_matches_whole_labels_and_deny_wins),
	  T(no_rule_opens_metadata_loopback_or_multicast_in_any_form),
	  T(private_ranges_are_shut_until_a_rule_within_them_opens_them),
	  T(the_server_name_must_be_allowed_where_a_name_was_dialled), T(every_preset_parses),
	  T(a_lookup_and_the_gate_agree_with_the_verdict_on_each_port),
	  T(no_rules_reach_inward_and_a_deny_never_opens_anything))
