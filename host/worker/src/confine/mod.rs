//! The second wall: what is left to a worker if a guest, or a file, takes over its native code.
//!
//! It can compute, and use the descriptors that its node passes to it. Landlock takes away all
//! paths and ports, and seccomp every system call that is not listed here. Either would do for
//! files and TCP; they overlap so that a slip in one is caught by the other.

use std::{collections::BTreeMap, env::consts::ARCH, error::Error, process};

use landlock::{ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetStatus, Scope};
use rustix::{
    process::{Resource, Rlimit, getrlimit, setrlimit},
    thread::{CapabilitySet, CapabilitySets, set_capabilities},
};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen::Dword, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

type Attempt<T = ()> = Result<T, Box<dyn Error>>;

const OPEN_FILES: u64 = 1024;

/// None of these takes a path, an address or another process. That rules out `statx`, and so
/// `File::metadata`.
const FREE_CALLS: &[libc::c_long] = &[
    // Descriptors.
    libc::SYS_close,
    libc::SYS_fadvise64,
    libc::SYS_fstat,
    libc::SYS_ftruncate,
    libc::SYS_lseek,
    libc::SYS_pread64,
    libc::SYS_preadv,
    libc::SYS_pwrite64,
    libc::SYS_pwritev,
    libc::SYS_read,
    libc::SYS_readv,
    libc::SYS_write,
    libc::SYS_writev,
    // The one socket, which is a connected stream and so ignores addresses.
    libc::SYS_recvfrom,
    libc::SYS_recvmsg,
    libc::SYS_sendmsg,
    libc::SYS_sendto,
    // Memory.
    libc::SYS_brk,
    libc::SYS_madvise,
    libc::SYS_membarrier,
    libc::SYS_memfd_create,
    libc::SYS_mmap,
    libc::SYS_mprotect,
    libc::SYS_mremap,
    libc::SYS_munmap,
    // Threads, and the signals that traps arrive as.
    libc::SYS_exit,
    libc::SYS_exit_group,
    libc::SYS_futex,
    libc::SYS_getpid,
    libc::SYS_getppid,
    libc::SYS_gettid,
    libc::SYS_restart_syscall,
    libc::SYS_rseq,
    libc::SYS_rt_sigaction,
    libc::SYS_rt_sigprocmask,
    libc::SYS_rt_sigreturn,
    libc::SYS_sched_yield,
    libc::SYS_set_robust_list,
    libc::SYS_sigaltstack,
    // Time and randomness.
    libc::SYS_clock_gettime,
    libc::SYS_clock_nanosleep,
    libc::SYS_getrandom,
    libc::SYS_nanosleep,
];

/// Raises as much of the wall as the system has, and says whether that is all of it. It holds for
/// this thread and those that it starts, so call it first.
pub fn confine() -> bool {
    let parts = [close_inherited(), lower_limits(), drop_privileges(), deny_paths(), deny_calls()];
    parts.iter().all(Result::is_ok)
}

/// Whoever started the node may have left it descriptors, and standard error may be a terminal.
/// Standard output leads nowhere.
#[allow(unsafe_code)]
fn close_inherited() -> Attempt {
    rustix::stdio::dup2_stderr(rustix::stdio::stdout())?;
    // SAFETY: the worker has opened nothing yet, so nothing in it owns one of these.
    match unsafe { libc::syscall(libc::SYS_close_range, 3, libc::c_uint::MAX, 0) } {
        0 => Ok(()),
        _ => Err(std::io::Error::last_os_error().into()),
    }
}

/// A core file would put a tenant's data where no quota or owner covers it.
fn lower_limits() -> Attempt {
    for (resource, most) in [(Resource::Core, 0), (Resource::Nofile, OPEN_FILES)] {
        let limit = Some(getrlimit(resource).maximum.map_or(most, |now| now.min(most)));
        setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
    }
    Ok(())
}

/// For a node that runs as root.
fn drop_privileges() -> Attempt {
    let none = CapabilitySet::empty();
    Ok(set_capabilities(
        None,
        CapabilitySets { effective: none, permitted: none, inheritable: none },
    )?)
}

/// A set with no rules denies all that it handles. What an older kernel lacks, seccomp covers.
fn deny_paths() -> Attempt {
    let abi = ABI::V6;
    let status = Ruleset::default()
        .handle_access(AccessFs::from_all(abi))?
        .handle_access(AccessNet::from_all(abi))?
        .scope(Scope::from_all(abi))?
        .create()?
        .restrict_self()?;
    match status.ruleset {
        RulesetStatus::NotEnforced => Err("the kernel has no Landlock".into()),
        _ => Ok(()),
    }
}

/// Other calls fail as if the kernel lacked them, which libraries are ready for: the C library
/// then starts threads with `clone`, whose flags a filter can see. Also sets `no_new_privs`.
fn deny_calls() -> Attempt {
    const NAMESPACES: libc::c_int = libc::CLONE_NEWCGROUP
        | libc::CLONE_NEWIPC
        | libc::CLONE_NEWNET
        | libc::CLONE_NEWNS
        | libc::CLONE_NEWPID
        | libc::CLONE_NEWUSER
        | libc::CLONE_NEWUTS;
    let when = |argument, comparison, value: libc::c_int| {
        SeccompRule::new(vec![SeccompCondition::new(argument, Dword, comparison, value as u64)?])
    };
    let is = |argument, value| when(argument, SeccompCmpOp::Eq, value);
    let thread_bits = SeccompCmpOp::MaskedEq((libc::CLONE_THREAD | NAMESPACES) as u64);

    let mut rules: BTreeMap<_, _> = FREE_CALLS.iter().map(|&call| (call, Vec::new())).collect();
    rules.extend([
        (libc::SYS_clone, vec![when(0, thread_bits, libc::CLONE_THREAD)?]),
        // Not `F_SETOWN`, with which the kernel would signal another process.
        (
            libc::SYS_fcntl,
            vec![is(1, libc::F_ADD_SEALS)?, is(1, libc::F_DUPFD_CLOEXEC)?, is(1, libc::F_GETFD)?],
        ),
        (libc::SYS_prlimit64, vec![is(0, 0)?]),
        (libc::SYS_sched_getaffinity, vec![is(0, 0)?]),
        (libc::SYS_tgkill, vec![is(0, process::id() as libc::c_int)?]),
    ]);
    let otherwise = SeccompAction::Errno(libc::ENOSYS as u32);
    let filter = SeccompFilter::new(rules, otherwise, SeccompAction::Allow, ARCH.try_into()?)?;
    Ok(seccompiler::apply_filter(&BpfProgram::try_from(filter)?)?)
}

#[cfg(test)]
mod tests;
