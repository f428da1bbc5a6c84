#!/bin/bash
# far.sh start|stop
# Gives a test host a neighbour: a network namespace at the other end of a veth, with a name server
# and the servers of far.py. Neither of the two has any other link. To agentjail, 44.128.0.0/24 and
# 3ffe::/64 are public; on the Internet nobody has them.
set -euo pipefail
[ -e /etc/agentjail-test-host ] || { echo "far.sh: this is not a test host" >&2 && exit 1; }
state=/run/far

if [ "$1" = stop ]; then
	ip netns pids far | xargs -r kill
	ip link del near
	ip netns del far
	rm -rf $state /etc/resolv.conf
	exit
fi

ip netns add far
ip link add near type veth peer name far netns far
ip -b - <<-EOF
	addr add 44.128.0.1/24 dev near
	addr add 10.77.0.1/24 dev near
	addr add 3ffe::1/64 dev near nodad
	link set near up
EOF
ip -n far -b - <<-EOF
	addr add 44.128.0.2/24 dev far
	addr add 44.128.0.3/24 dev far
	addr add 10.77.0.2/24 dev far
	addr add 3ffe::2/64 dev far nodad
	link set far up
	link set lo up
EOF
sed -i 's/^hosts: files$/& dns/' /etc/nsswitch.conf
rm -f /etc/resolv.conf
printf 'nameserver 44.128.0.2\noptions timeout:20 attempts:1\n' >/etc/resolv.conf

mkdir -p $state/www
echo served >$state/www/index.html
touch $state/{queries,hellos,proxied,datagrams}
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=far -days 1 \
	-addext subjectAltName=DNS:web.test,DNS:other.test,DNS:api.anthropic.com,DNS:platform.claude.com,DNS:api.openai.com,DNS:generativelanguage.googleapis.com,DNS:github.com,DNS:api.github.com,DNS:gitlab.com,DNS:registry.npmjs.org,DNS:huggingface.co,DNS:router.huggingface.co \
	-addext basicConstraints=CA:FALSE -config <(echo '[req]' && echo distinguished_name=req) -keyout $state/key.pem -out $state/cert.pem 2>/dev/null
PYTHONPATH=$(dirname "$0") ip netns exec far python3 "${FAR_PROGRAM:-$(dirname "$0")/far.py}" </dev/null >$state/log 2>&1 3>&- 4>&- &
until [ -e $state/ready ]; do
	kill -0 $! 2>/dev/null || { cat $state/log >&2 && exit 1; }
	sleep 0.05
done
