# upstream_proxy with Squid as Debian ships it, but for letting this host in.
load ../ssh/helpers
load ../ssh/far

SQUID=/opt/tools/squid

setup() {
	[ ! -e "$FAR/squid.conf" ] || return 0
	mkdir -m 777 "$FAR/squid"
	{
		echo 'acl near src 44.128.0.1'
		sed 's/^include .*//; s/^http_access allow localhost$/http_access allow near/; s/^http_port .*/http_port 3130/' \
			$SQUID/etc/squid/squid.conf
		printf '%s\n' 'cache_effective_user nobody' 'pid_filename none' 'pinger_enable off' 'coredump_dir none' \
			"access_log stdio:$FAR/squid/access" "cache_log $FAR/squid/log" 'shutdown_lifetime 0 seconds' 'netdb_filename none' \
			"mime_table $SQUID/usr/share/squid/mime.conf" "icon_directory $SQUID/usr/share/squid/icons" \
			"error_directory $SQUID/usr/share/squid-langpack/en" "unlinkd_program $SQUID/usr/lib/squid/unlinkd"
	} >"$FAR/squid.conf"
	LD_LIBRARY_PATH=$(echo $SQUID/usr/lib/*-linux-gnu) ip netns exec far $SQUID/usr/sbin/squid -N -f "$FAR/squid.conf" \
		</dev/null >"$FAR/squid/output" 2>&1 3>&- 4>&- &
	eventually bash -c ': </dev/tcp/44.128.0.2/3130' || { cat "$FAR"/squid/* && false; }
}

behind_squid() {
	: >"$FAR/squid/access"
	policy 'upstream_proxy = 44.128.0.2:3130' "$@"
}

passed() {
	awk '$4 !~ /DENIED/ && $6 != "-" { print $6, $7 }' "$FAR/squid/access"
}

@test "HTTPS and plain HTTP pass a stock Squid, and a port that it refuses is logged" {
	behind_squid 'allow = web.test:80 web.test:443 web.test:25'
	prints served as subject curl -fsSk https://web.test/
	prints $'served\nserved' as subject curl -fsS http://web.test/ http://web.test/index.html
	says 501 as subject "head -c 200000 /dev/zero | curl -sS -H Expect: --data-binary @- http://web.test/form"
	eventually prints $'CONNECT web.test:443\nGET http://web.test/\nGET http://web.test/index.html\nPOST http://web.test/form' passed
	fails reset greeting subject web.test 25
	eventually prints proxy_403 last_event connection .error
}

@test "apt fetches through it, several files at a time" {
	behind_squid 'allow = web.test:80'
	for name in a b c; do head -c 300000 /dev/urandom >"$FAR/www/$name"; done
	as subject '/usr/lib/apt/apt-helper -o Acquire::Retries=0 download-file $(for n in a b c; do echo http://web.test/$n $n ""; done | sed "s/ $/ Checksum-FileSize:300000/")'
	for name in a b c; do cmp "$FAR/www/$name" "$WORK/subject/$name"; done
}

@test "a plain request reaches only the host that was dialled, whatever it says or has behind it" {
	# In one write. Bash writes a line at a time, and would die of SIGPIPE after an early reset.
	send() {
		as subject "printf '$1' >request; exec 4<>/dev/tcp/web.test/80; cat request >&4 && sed '' <&4"
	}
	behind_squid 'allow = web.test:80'
	says served send 'GET / HTTP/1.1\r\nHost: other.test\r\n\r\nGET http://other.test/ HTTP/1.1\r\nHost: other.test\r\n\r\n'
	fails reset send 'GET http://other.test/ HTTP/1.1\r\n\r\n'
	fails reset send 'CONNECT other.test:443 HTTP/1.1\r\n\r\n'
	fails reset send 'TRACE / HTTP/1.1\r\n\r\n'
	fails reset send 'POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n'
	fails reset send 'POST / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab'
	eventually prints EPROTO last_event connection .error
	prints 'GET http://web.test/' passed
	prints served curl -fsS -x 44.128.0.2:3130 http://other.test/
}
