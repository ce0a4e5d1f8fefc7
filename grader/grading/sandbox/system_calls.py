"""The system calls that a student's code may make. Every other one fails with "operation not permitted"."""

import errno
import fcntl
import os
import socket
import termios

import pyseccomp as seccomp

# Landlock decides which files these reach.
FILES = """read write readv writev pread64 pwrite64 sendfile close close_range lseek dup dup2 dup3 pipe pipe2 stat fstat
lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat getdents getdents64 getcwd chdir
fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 ftruncate fsync fdatasync umask listxattr
llistxattr flistxattr"""
MEMORY = "brk mmap mprotect munmap mremap madvise msync mbind get_mempolicy membarrier"
ITSELF = """exit exit_group futex set_robust_list set_tid_address rseq getpid gettid getppid getuid geteuid getgid
getegid getgroups getrlimit getrusage times uname sysinfo getrandom getcpu sched_yield sched_getaffinity rt_sigaction
rt_sigprocmask rt_sigreturn rt_sigsuspend sigaltstack restart_syscall alarm setitimer getitimer pause"""
WAITING = """time gettimeofday clock_gettime clock_getres nanosleep clock_nanosleep poll ppoll select pselect6
epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2 sendto recvfrom getsockname"""
# Landlock does not cover these. They report success and do nothing, so that copying a file still works.
IGNORED = "chmod fchmod fchmodat utime utimes utimensat"
CLONE_THREAD = 0x10000


def system_call_filter() -> seccomp.SyscallFilter:
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(name: str, *conditions: seccomp.Arg) -> None:
        rules.add_rule(seccomp.ALLOW, name, *conditions)

    def masked(place: int, mask: int, value: int) -> seccomp.Arg:
        return seccomp.Arg(place, seccomp.MASKED_EQ, mask, value)

    for name in f"{FILES} {MEMORY} {ITSELF} {WAITING}".split():
        allow(name)
    for name in IGNORED.split():
        rules.add_rule(seccomp.ERRNO(0), name)
    # Before Linux 6.2, Landlock lets a file that is opened for reading be truncated.
    for name, flags in (("open", 1), ("openat", 2)):
        allow(name, masked(flags, os.O_TRUNC, 0))
        allow(name, masked(flags, os.O_ACCMODE, os.O_WRONLY))
        allow(name, masked(flags, os.O_ACCMODE, os.O_RDWR))
    # Threads, but no processes. The flags of clone3 cannot be seen, and without it the C library uses clone.
    allow("clone", masked(0, CLONE_THREAD, CLONE_THREAD))
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    # asyncio needs a connected pair, which leads nowhere else.
    allow("socketpair", seccomp.Arg(0, seccomp.EQ, socket.AF_UNIX), masked(1, 0xF, socket.SOCK_STREAM))
    allow("prlimit64", seccomp.Arg(0, seccomp.EQ, 0))
    for command in (fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL):
        allow("fcntl", seccomp.Arg(1, seccomp.EQ, command))
    for command in (termios.TCGETS, termios.TIOCGWINSZ, termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO):
        allow("ioctl", seccomp.Arg(1, seccomp.EQ, command))
    return rules
