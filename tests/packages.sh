#!/bin/bash
# packages.sh SET|PACKAGE...
# Installs what this Debian or Ubuntu machine lacks of the named packages, and of the sets build,
# demo, test, tools, agents, lint, fuzz, vm, deb, rpm, cross and packages.
# None of it brings an account, a PAM file or a server; unpack.sh deals with those that would.
set -euo pipefail

declare -A sets=(
	[build]='gcc make libc6-dev libpam0g-dev libseccomp-dev libcap-dev libinih-dev libjansson-dev
		libevent-dev libsystemd-dev libmd-dev libgit2-dev libbpf-dev libssl-dev libnghttp2-dev
		libhttp-parser-dev libfuse3-dev zlib1g-dev clang scdoc'
	[demo]='openssh-client iproute2 mount passwd procps git python3 openssl curl ca-certificates'
	[test]='libcmocka-dev bats jq rsync tmux binutils acl xz-utils strace'
	[tools]='ansible-core python3-paramiko python3-venv cargo golang-go default-jdk-headless chromium
		gdb strace vim less ripgrep sqlite3 curl openssl libnss-extrausers mmdebstrap asciinema
		bash-completion zsh man-db podman crun skopeo umoci busybox-static gh python3-grpcio python3-requests
		python3-websockets'
	[agents]='ripgrep curl'
	[lint]='clang-format clang-tidy shellcheck pyflakes3 libcmocka-dev'
	[fuzz]='clang libclang-rt-dev'
	[vm]='mmdebstrap e2fsprogs rsync'
	[deb]='debhelper git'
	[rpm]='rpm git'
	[cross]='gcc-aarch64-linux-gnu libc6-dev-arm64-cross'
	[packages]='lintian ansible-core'
)

# Debian's packages would conflict with a Node from elsewhere.
[ -x /usr/bin/npm ] || { sets[tools]+=' nodejs npm' && sets[agents]+=' nodejs npm'; }

# Debian 14 has moved these out of the packages that every machine has.
[ -x /usr/sbin/pivot_root ] || sets[demo]+=' util-linux-extra'
[ -x /usr/bin/script ] || sets[test]+=' bsdutils'

if ! command -v apt-get >/dev/null; then
	for set in "$@"; do echo "packages.sh: no apt-get; you need the likes of: ${sets[$set]-$set}" >&2; done
	exit 0
fi

missing=()
for set in "$@"; do
	for package in ${sets[$set]-$set}; do
		dpkg-query -Wf '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
			missing+=("$package")
	done
done
((${#missing[@]})) || exit 0

echo "Installing ${missing[*]}"
[ "$(id -u)" = 0 ] || { echo "packages.sh: this needs root; use sudo" >&2 && exit 1; }
apt-get update -qq
# libsystemd-dev can pull in an upgrade of libpam-systemd, which would write the PAM stacks anew.
shims=$(mktemp -d)
trap 'rm -r "$shims"' EXIT
ln -s /bin/true "$shims/pam-auth-update"
DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends --no-upgrade \
	-o "DPkg::Path=$shims:/usr/sbin:/usr/bin:/sbin:/bin" \
	-o APT::Get::Upgrade-By-Source-Package=false "${missing[@]}" >/dev/null
