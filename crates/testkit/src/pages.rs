//! Holds a child process to the rules that hardened systems set for executable memory.

use std::os::unix::process::CommandExt;
use std::process::Command;

use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W, sock_filter};

/// The process is killed if it asks for pages that are both writable and executable.
pub fn forbid_writable_code(command: &mut Command) {
    let calls = [libc::SYS_mmap, libc::SYS_mprotect];
    answer(command, calls, libc::PROT_WRITE | libc::PROT_EXEC, libc::SECCOMP_RET_KILL_PROCESS);
}

/// The process cannot make pages executable, as under systemd's `MemoryDenyWriteExecute`.
pub fn refuse_new_code(command: &mut Command) {
    let refusal = libc::SECCOMP_RET_ERRNO | libc::EPERM.cast_unsigned();
    answer(command, [libc::SYS_mprotect, libc::SYS_pkey_mprotect], libc::PROT_EXEC, refusal);
}

/// Has the kernel take `action` on either of two calls, if it asks for all of `protection`.
fn answer(command: &mut Command, calls: [libc::c_long; 2], protection: i32, action: u32) {
    const NUMBER: u32 = 0;
    const THIRD_ARGUMENT: u32 = 32;
    let step = |code: u32, k: u32| sock_filter { code: code as u16, jt: 0, jf: 0, k };
    let skip = |k: u32, jt, jf| sock_filter { jt, jf, ..step(BPF_JMP | BPF_JEQ, k) };
    let mut filter = [
        step(BPF_LD | BPF_W | BPF_ABS, NUMBER),
        skip(calls[0] as u32, 1, 0),
        skip(calls[1] as u32, 0, 4),
        step(BPF_LD | BPF_W | BPF_ABS, THIRD_ARGUMENT),
        step(BPF_ALU | BPF_AND, protection.cast_unsigned()),
        skip(protection.cast_unsigned(), 0, 1),
        step(BPF_RET, action),
        step(BPF_RET, libc::SECCOMP_RET_ALLOW),
    ];
    let install = move || {
        let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
        // SAFETY: `program` describes `filter`, which the kernel copies before the call returns.
        let is_set = unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1u64, 0u64, 0u64, 0u64) == 0
                && libc::prctl(libc::PR_SET_SECCOMP, u64::from(libc::SECCOMP_MODE_FILTER), &program)
                    == 0
        };
        if is_set { Ok(()) } else { Err(std::io::Error::last_os_error()) }
    };
    // SAFETY: `install` only makes system calls, so it may run between `fork` and `exec`.
    unsafe { command.pre_exec(install) };
}
