Name:           agentjail
Version:        0.3.0
Release:        1%{?dist}
Summary:        Jail for AI agents that log in over SSH
License:        MIT
Source0:        %{name}-%{version}.tar.gz
# jailsh and the command inside a jail are static, and Fedora and RHEL have no static Jansson. This
# is the tarball from their own source package: dnf download --source jansson
%if %{defined jansson}
Source1:        %{jansson}
BuildRequires:  autoconf automake libtool
%endif
ExclusiveArch:  x86_64 aarch64

BuildRequires:  gcc clang make scdoc
BuildRequires:  inih-devel jansson-devel libbpf-devel libcap-devel libevent-devel libgit2-devel
BuildRequires:  libmd-devel libseccomp-devel pam-devel systemd-devel
BuildRequires:  fuse3-devel http-parser-devel libnghttp2-devel openssl-devel zlib-devel
BuildRequires:  glibc-static libcap-static
Requires:       openssh-server >= 8.4
Requires:       pam shadow-utils
Recommends:     ca-certificates git-core logrotate
Suggests:       e2fsprogs policycoreutils

# strip cannot read the BPF program.
%global __brp_strip %{nil}
%global __brp_strip_comment_note %{nil}
%global paths PREFIX=%{_prefix} DOCDIR=%{_datadir}/doc/%{name}
%global hook %{_datadir}/%{name}/hook.sh

%description
agentjail confines service accounts that reach a shared host through its own
sshd. Commands, shells, file transfers and port forwards all happen in a jail
made of namespaces, cgroup v2, Landlock, AppArmor or SELinux, and seccomp.

Installing this package changes no login until "agentjail setup" is run.

%prep
%setup -q

%build
%{?set_build_flags}
%if %{defined jansson}
mkdir jansson
tar -xf %{SOURCE1} -C jansson --strip-components=1
(cd jansson && autoreconf --install && ./configure --disable-shared --with-pic && %make_build)
set -- STATIC_JANSSON="$PWD/jansson/src/.libs/libjansson.a"
%endif
%make_build %{paths} "$@"

%install
%make_install %{paths} install-hook
find %{buildroot} -name pam_agentjail.so -exec chmod 755 {} +
mkdir %{buildroot}/etc/%{name}.conf.d
find %{buildroot} -name pam_agentjail.so -printf '/%%P\n' >module.list

%pre
# Overwriting that module would leave the agents with two halves of different installations.
if [ "$1" = 1 ]; then
	for module in /usr/lib64/security/pam_agentjail.so /usr/lib/*/security/pam_agentjail.so; do
		[ -e "$module" ] || continue
		echo 'agentjail is installed from source; run "make uninstall" there first' >&2
		exit 1
	done
fi

%post
%{hook} upgraded %{_bindir}/agentjail

%triggerin -- openssh-server
%{hook} upgraded %{_bindir}/agentjail

%preun
[ "$1" != 0 ] || %{hook} removing %{_bindir}/agentjail

%files -f module.list
%license LICENSE
%config(noreplace) /etc/%{name}.conf
%config(noreplace) /etc/logrotate.d/%{name}
%dir /etc/%{name}.conf.d
%{_bindir}/agentjail
%{_bindir}/jailsh
%{_prefix}/libexec/%{name}
%{_prefix}/lib/systemd/system/%{name}@.service
%{_prefix}/lib/tmpfiles.d/%{name}.conf
%{_datadir}/%{name}
%{_datadir}/bash-completion/completions/%{name}
%{_datadir}/zsh/site-functions/_%{name}
%doc %{_datadir}/doc/%{name}
%{_mandir}/man[58]/*

%changelog
* Fri Jan 01 2027 The agentjail authors <maintainers@agentjail.example> - 0.3.0-1
- Package agentjail 0.3.0.
