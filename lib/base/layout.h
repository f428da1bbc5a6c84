/* Where things are, on the host and in a jail. build.h holds what `make` was told. */
#pragma once

#include "build.h"

#define AGENT_GROUP "agentjail-agents"
#define ACCOUNT_NAME_MAX 64 /* with its NUL */

#define JAIL_ID_LENGTH 12

/* The PAM service of `run` and `verify`, and the source that `verify` gives. */
#define PAM_RUN_SERVICE "agentjail"
#define VERIFY_SOURCE "verify"
#define JAIL_SOURCE "jail:" /* `run --jail` gives this, and the id */
#define PAM_SSHD_SERVICE "sshd"

/* Set by the owner program, for the command that it runs as root: whom that acts for. */
#define OWNER_VARIABLE "AGENTJAIL_OWNER"

#define CONFIG_FILE "/etc/agentjail.conf"
#define CONFIG_DIR CONFIG_FILE ".d"

#define CLI_PATH BINDIR "/agentjail"
#define JAILSH_PATH BINDIR "/jailsh"
#define BUILD_PATH LIBEXECDIR "/agentjail-build"
#define MONITOR_PATH LIBEXECDIR "/agentjail-monitor"
#define HELPER_PATH LIBEXECDIR "/agentjail-helper"
#define WARDEN_PATH LIBEXECDIR "/agentjail-warden"
#define SCOPE_PATH LIBEXECDIR "/agentjail-scope"
#define BROKER_PATH LIBEXECDIR "/agentjail-broker"
#define PROXY_PATH LIBEXECDIR "/agentjail-proxy"
#define COVER_PATH LIBEXECDIR "/agentjail-cover"
#define FILES_PATH LIBEXECDIR "/agentjail-files"
#define KEEPER_PATH LIBEXECDIR "/agentjail-keeper"
#define BPF_PATH LIBEXECDIR "/agentjail-bpf"
#define INSIDE_PATH LIBEXECDIR "/agentjail-inside"
#define OWNER_PATH LIBEXECDIR "/agentjail-owner"
#define MODULE_PATH PAMDIR "/pam_agentjail.so"
#define WATCH_PROGRAM DATADIR "/watch.bpf.o" /* a build with an old libbpf has none */
#define ROOT_LIST DATADIR "/root.list"
#define SETTINGS_LIST DATADIR "/settings.list"

#define STATE_DIR "/var/lib/agentjail"
#define ACCOUNTS_DIR STATE_DIR "/accounts"
#define HOMES_DIR STATE_DIR "/home"
#define WORK_DIR STATE_DIR "/work"
#define REMOVED_DIR WORK_DIR "/.removed" /* on the workspaces' filesystem, so a move is quick */
#define UNDONE_FILE STATE_DIR "/undone"

#define ADOPTED_DIR STATE_DIR "/adopted"
#define HISTORY_DIR STATE_DIR "/history"
#define ROLLBACK_NOTE "agentjail-rollback" /* in a repository there, until that is done */
#define STATE_PROBLEMS_DIR STATE_DIR "/state-problems"
#define LEARNED_DIR STATE_DIR "/learned"
#define LAST_JAILS_DIR STATE_DIR "/last-jails"
#define GIVEN_DIR STATE_DIR "/given"
#define OWNERS_FILE STATE_DIR "/owners" /* whom the sudo rule names, for all to read */

/* Apart from STATE_DIR, which no jail may see. */
#define BASES_DIR "/var/lib/agentjail-bases"
#define BASE_ROOT "/rootfs" /* in each directory there */
#define BASE_RECORD "/image.json"

#define LOG_DIR "/var/log/agentjail"
#define AUDIT_FILE LOG_DIR "/audit.jsonl"
#define RECORDINGS_DIR LOG_DIR "/recordings"

#define RUN_DIR "/run/agentjail"
#define LOCK_FILE RUN_DIR "/lock"
#define JAILS_DIR RUN_DIR "/jails"
#define QUEUES_DIR RUN_DIR "/queues"
#define BUDGETS_DIR RUN_DIR "/budgets"
#define ALERTS_DIR RUN_DIR "/alerts"
#define HOLDS_DIR RUN_DIR "/holds"
#define PLACES_DIR RUN_DIR "/places"
#define PACES_DIR RUN_DIR "/paces"
#define REVOKED_DIR RUN_DIR "/barred"
#define STOPPED_DIR RUN_DIR "/stopped"
#define HOST_SESSION_DIR RUN_DIR "/pam"
#define RELOADS_DIR RUN_DIR "/reloads"
#define BUILDERS_FILE RUN_DIR "/builders"
#define FREEZES_FILE RUN_DIR "/freezes"
#define LEASES_FILE RUN_DIR "/leases"
#define STAGE_DIR RUN_DIR "/stage" /* empty, but in a builder's own mount namespace */

#define CHANNEL_SOCKET RUN_DIR "/channel"	   /* only in a vestibule */
#define VESTIBULE_MARK "/agentjail-vestibule"	   /* likewise */
#define OWN_ATTRIBUTES "/proc/thread-self/attr"	   /* likewise */
#define OUTPUT_LIMIT_FILE RUN_DIR "/max_output"	   /* likewise */
#define STATUS_FILE RUN_DIR "/status.json"	   /* only in a jail */
#define REQUEST_SOCKET RUN_DIR "/socket"	   /* likewise */
#define LANDLOCK_CANARY RUN_DIR "/landlock-canary" /* a directory that only Landlock keeps shut */
#define MAC_CANARY RUN_DIR "/mac-canary"	   /* a file that only the MAC policy keeps shut */
#define PINS_DIR RUN_DIR "/pins"		   /* in a jail, and closed to it */
#define SPARES_DIR PINS_DIR "/spares"
#define SUDO_PROGRAM RUN_DIR "/sudo"		 /* in a jail with `user = sudo` */
#define SUDO_SOCKET RUN_DIR "/sudo-socket"	 /* likewise */
#define RUNSC_PROGRAM RUN_DIR "/runsc"		 /* in a jail with `runtime = gvisor` */
#define AGENT_DIR RUN_DIR "/agent"		 /* in a jail; it is the vestibule's /tmp */
#define INSIDE_COMMAND RUN_DIR "/agentjail"	 /* in a jail, which also has it on PATH */
#define TRUST_AUTHORITY RUN_DIR "/authority.pem" /* these three in a jail with credentials */
#define TRUST_BUNDLE RUN_DIR "/trusted.pem"
#define TRUST_KEYSTORE RUN_DIR "/trusted.jks"
#define HOME_AGENT_DIR "/.ssh/agent" /* in a vestibule's home; it is AGENT_DIR too */
#define JAIL_HOMES "/home"
#define JAIL_HOSTNAME "agentjail"
#define JAIL_HOSTS "127.0.0.1 localhost\n::1 localhost\n127.0.1.1 " JAIL_HOSTNAME "\n"
#define TTY_GID 5U

#define SYSTEM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
