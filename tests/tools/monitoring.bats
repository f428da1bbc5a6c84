# What admins already use reads what we write.
load ../ssh/helpers

MONITORING=/opt/tools/monitoring/usr

@test "promtool accepts the metrics" {
	connect bot
	agentjail metrics | tee "$BATS_TEST_TMPDIR/metrics" | $MONITORING/bin/promtool check metrics
	grep '^agentjail_jail_cpu_seconds_total{account="bot"' "$BATS_TEST_TMPDIR/metrics"
}

@test "asciinema plays a recording" {
	policy 'record = yes'
	as subject -qtt -- 'echo "größer $((6 * 7))"' </dev/null
	says 'größer 42' script -qec "asciinema play $(last_event command .recording)" /dev/null
}

@test "logrotate rotates the log under a live jail, and nothing is lost" {
	local round
	for round in 1 2 3; do
		as bot echo "round $round"
		LD_LIBRARY_PATH=$(echo $MONITORING/lib/*-linux-gnu) $MONITORING/sbin/logrotate -f -s /tmp/rotated /etc/logrotate.d/agentjail
	done
	test -e "$AUDIT.3"
	prints 3 sh -c 'agentjail log bot --kind command | grep -c round'
}

@test "promtool accepts the example alerts, which fire when they should and use metrics that exist" {
	local rules=/src/packaging/prometheus/agentjail.rules.yml name metrics
	$MONITORING/bin/promtool check rules $rules
	$MONITORING/bin/promtool test rules /src/tests/tools/rules.yml
	connect bot
	metrics=$(agentjail metrics)
	while read -r name; do contains $'\n'"$name" "$metrics"; done < <(grep -o 'agentjail_[a-z_]*' $rules)
	while read -r name; do contains "$name" "$metrics"; done < <(grep -o 'class="[a-z]*"' $rules)
}
