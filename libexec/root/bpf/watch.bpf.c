/*
 * The kernel's part of `watch = yes`. Each hook is attached to one jail's cgroup, so it runs for no
 * other process. It returns 1 to go on, and 0 to refuse with EPERM.
 */
#include <linux/bpf.h>
#include <linux/magic.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "lib/proto/watch.h"

#define PATH_MAX 4096
#define SET_ID_BITS 06000
#define TYPE_BITS 0170000
#define REGULAR_FILE 0100000
#define MODE_WRITE 2
#define PTRACE_ATTACH_MODE 2
#define ALLOW 1
#define REFUSE 0

/* Only the fields that we read. libbpf finds them in the running kernel. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct ns_common {
	unsigned inum;
};
struct pid_namespace {
	struct ns_common ns;
};
struct nsproxy {
	struct pid_namespace *pid_ns_for_children;
};
struct task_struct {
	struct nsproxy *nsproxy;
	char comm[16];
};
struct super_block {
	unsigned long s_magic;
};
struct inode {
	unsigned short i_mode;
	unsigned i_nlink;
	struct super_block *i_sb;
};
struct dentry {
	struct inode *d_inode;
};
struct path {
	struct dentry *dentry;
};
struct file {
	struct path f_path;
	struct inode *f_inode;
	unsigned f_mode;
};
struct linux_binprm {
	struct file *file;
	unsigned long p, exec;
	int argc;
};
typedef struct {
	unsigned val;
} kuid_t;
struct cred {
	kuid_t euid;
};
#pragma clang attribute pop

/*
 * Too large for the stack. A per-CPU buffer would be shared with whatever preempts us. Linux 7.2
 * gives a task no storage of 8K, so the path lies where the arguments come later.
 */
struct scratch {
	union {
		struct watch_event event;
		struct {
			char head[__builtin_offsetof(struct watch_event, arguments)];
			__u32 bits;
			char path[PATH_MAX + 8];
		};
	};
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct scratch);
} scratches SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_LPM_TRIE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 4096);
	__type(key, struct watch_key);
	__type(value, __u32);
} rules SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, WATCH_RING_SIZE);
} events SEC(".maps");

/* For each kind, how many found the ring full. A flood of one must not hide another from alerts. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, WATCH_KINDS);
	__type(key, __u32);
	__type(value, __u64);
} losses SEC(".maps");

/* The jail's PID namespace, set by the loader. sshd's child and the broker are outside it. */
const volatile __u32 pid_namespace;

char licence[] SEC("license") = "Dual MIT/GPL";

static int is_jailed(void)
{
	return bpf_get_current_task_btf()->nsproxy->pid_ns_for_children->ns.inum == pid_namespace;
}

static __always_inline void lose(__u32 kind)
{
	__u64 *count = bpf_map_lookup_elem(&losses, &kind);

	if (count)
		__sync_fetch_and_add(count, 1);
}

static __always_inline struct scratch *begin(enum watch_kind kind)
{
	struct scratch *scratch = bpf_task_storage_get(&scratches, bpf_get_current_task_btf(), 0,
						       BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (scratch)
		scratch->path[0] = 0;
	else
		lose(kind);
	return scratch;
}

/* With `length` bytes of the caller's memory as its arguments. */
static __always_inline void report_with(struct scratch *scratch, enum watch_kind kind,
					const void *arguments, __u32 length)
{
	struct watch_event *event = &scratch->event;

	event->kind = kind;
	event->pid = bpf_get_current_pid_tgid() >> 32;
	event->length = length;
	bpf_probe_read_kernel_str(event->path, sizeof(event->path), scratch->path);
	if (length)
		bpf_probe_read_user(event->arguments, length, arguments);
	if (bpf_ringbuf_output(&events, event, sizeof(scratch->head) + length, 0) < 0)
		lose(kind);
}

static __always_inline void report(struct scratch *scratch, enum watch_kind kind)
{
	report_with(scratch, kind, 0, 0);
}

/* Where no path is at hand, the report has the name of the process. */
static __always_inline int report_caller(enum watch_kind kind)
{
	struct scratch *scratch = is_jailed() ? begin(kind) : 0;

	if (scratch) {
		bpf_get_current_comm(scratch->path, 16);
		report(scratch, kind);
	}
	return ALLOW;
}

/* A program is opened too, so this also keeps what is hidden from being run. */
SEC("lsm_cgroup/file_open")
int BPF_PROG(on_open, struct file *file)
{
	if (!is_jailed())
		return ALLOW;

	struct scratch *scratch = begin(WATCH_BLOCKED_PATH);
	if (!scratch)
		return REFUSE;

	/* A path that is too long to be known could be beneath any other. */
	const long size = bpf_d_path(&file->f_path, scratch->path, PATH_MAX);
	if (size < 1 || size > PATH_MAX) {
		scratch->path[0] = 0;
		report(scratch, WATCH_BLOCKED_PATH);
		return REFUSE;
	}
	scratch->path[size - 1] = '/';
	scratch->bits = 8 * (size < WATCH_PATH_MAX ? size : WATCH_PATH_MAX);

	const __u32 *found = bpf_map_lookup_elem(&rules, &scratch->bits);
	const __u32 rule = found ? *found : 0;
	const unsigned writes = file->f_mode & MODE_WRITE;
	scratch->path[size - 1] = 0;
	if (rule == RULE_BLOCK) {
		report(scratch, WATCH_BLOCKED_PATH);
		return REFUSE;
	}
	if (rule == RULE_REPORT || (rule == RULE_REPORT_WRITES && writes))
		report(scratch, writes ? WATCH_SENSITIVE_WRITE : WATCH_SENSITIVE_READ);
	return ALLOW;
}

/* A memfd, like a file that was deleted from a tmpfs, is memory without a name. */
SEC("lsm_cgroup/bprm_check_security")
int BPF_PROG(before_exec, struct linux_binprm *program)
{
	const struct inode *inode = program->file->f_inode;
	const unsigned long magic = inode->i_sb->s_magic;
	const int anonymous =
		inode->i_nlink == 0 && (magic == TMPFS_MAGIC || magic == HUGETLBFS_MAGIC);

	if (!is_jailed() || (!anonymous && !(inode->i_mode & SET_ID_BITS)))
		return ALLOW;

	const enum watch_kind kind = anonymous ? WATCH_BLOCKED_ANONYMOUS : WATCH_SET_ID_PROGRAM;
	struct scratch *scratch = begin(kind);
	if (scratch) {
		bpf_d_path(&program->file->f_path, scratch->path, PATH_MAX);
		report(scratch, kind);
	}
	return anonymous ? REFUSE : ALLOW;
}

/* By now the arguments are in the new program's memory, where nothing else can change them. */
SEC("lsm_cgroup/bprm_committed_creds")
int BPF_PROG(after_exec, struct linux_binprm *program)
{
	struct scratch *scratch = is_jailed() ? begin(WATCH_EXEC) : 0;
	__u64 length = program->exec - program->p;

	if (!scratch)
		return ALLOW;
	if (length > WATCH_ARGUMENTS_MAX)
		length = WATCH_ARGUMENTS_MAX;
	bpf_d_path(&program->file->f_path, scratch->path, PATH_MAX);
	scratch->event.argument_count = program->argc;
	report_with(scratch, WATCH_EXEC, (const void *)program->p, length);
	return ALLOW;
}

SEC("lsm_cgroup/path_chmod")
int BPF_PROG(on_chmod, const struct path *path, unsigned short mode)
{
	const int file = (path->dentry->d_inode->i_mode & TYPE_BITS) == REGULAR_FILE;

	return file && mode & SET_ID_BITS ? report_caller(WATCH_SET_ID_MODE) : ALLOW;
}

SEC("lsm_cgroup/task_fix_setuid")
int BPF_PROG(on_setuid, struct cred *after, const struct cred *before)
{
	return after->euid.val != before->euid.val ? report_caller(WATCH_SET_UID) : ALLOW;
}

SEC("lsm_cgroup/ptrace_access_check")
int BPF_PROG(on_ptrace, struct task_struct *other, unsigned mode)
{
	return mode & PTRACE_ATTACH_MODE && other != bpf_get_current_task_btf()
		       ? report_caller(WATCH_PTRACE)
		       : ALLOW;
}
