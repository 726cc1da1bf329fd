//! The preloaded library: it finds GPU functions, hooks them and fills rings.
//!
//! It starts before libc and runs inside signal handlers and forked children, so it has its own
//! heap and makes its own system calls, which also leaves `errno` alone. The shipped build does
//! without `std`, which would bring `libgcc_s` into every program.
#![cfg_attr(panic = "abort", no_std)]

extern crate alloc;

#[cfg(not(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu")))]
compile_error!("gputrace records on x86-64 Linux with glibc");

mod actions;
mod critical;
mod discover;
mod environment;
mod exec;
mod heap;
mod hook;
mod link;
mod memory;
mod process;
mod standalone;
mod sys;

use core::ffi::{c_char, c_int};
use environment::Environment;
use gputrace_ring::Session;

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: unsafe extern "C" fn(c_int, *const *const c_char, *mut *const c_char) = start;

unsafe extern "C" fn start(
    _count: c_int,
    arguments: *const *const c_char,
    variables: *mut *const c_char,
) {
    // SAFETY: glibc hands every constructor the program's environment.
    let environment = unsafe { Environment::new(variables) };
    critical::section(|| {
        if environment.get(Session::VARIABLE).is_none() {
            standalone::start_recorder(&environment, arguments);
        }
        let Some(session) = environment.get(Session::VARIABLE).and_then(Session::decode) else {
            return;
        };
        if session.tables != gputrace_tables::FINGERPRINT {
            return sys::warn(
                "this process is not traced: the preloaded library is from another version of gputrace",
            );
        }
        if process::start(session) {
            hook::prepare();
            discover::start();
            exec::watch();
        }
    });
}

/// AddressSanitizer aborts when another library is loaded ahead of it, unless told not to.
#[unsafe(no_mangle)]
extern "C" fn __asan_default_options() -> *const c_char {
    c"verify_asan_link_order=0".as_ptr()
}

#[cfg(panic = "abort")]
#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    sys::warn(&alloc::format!("internal error, please report it: {info}"));
    // SAFETY: always sound.
    unsafe { libc::abort() }
}

// The precompiled `alloc` crate mentions these, though nothing here ever unwinds.
#[cfg(panic = "abort")]
core::arch::global_asm!(
    ".globl _Unwind_Resume, rust_eh_personality",
    ".hidden _Unwind_Resume, rust_eh_personality",
    "_Unwind_Resume: rust_eh_personality: ud2",
);

#[link(name = "c")]
unsafe extern "C" {}
