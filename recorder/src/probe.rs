//! A tiny program that loads whichever GPU libraries this machine has, for `doctor` to trace.

use std::ffi::{CStr, c_void};

const LIBRARIES: [&CStr; 7] = [
    c"libcuda.so.1",
    c"libcudart.so.11.0",
    c"libcudart.so.12",
    c"libcudart.so.13",
    c"libnppc.so.11",
    c"libnppc.so.12",
    c"libnppc.so.13",
];

pub fn probe() {
    // SAFETY: these are the vendors' libraries, and the one call has the specification's signature.
    unsafe {
        for library in LIBRARIES {
            libc::dlopen(library.as_ptr(), libc::RTLD_LAZY);
        }
        let opencl = libc::dlopen(c"libOpenCL.so.1".as_ptr(), libc::RTLD_LAZY);
        let list = if opencl.is_null() {
            opencl
        } else {
            libc::dlsym(opencl, c"clGetPlatformIDs".as_ptr())
        };
        if !list.is_null() {
            std::mem::transmute::<*mut c_void, extern "C" fn(u32, *mut c_void, &mut u32) -> i32>(
                list,
            )(0, std::ptr::null_mut(), &mut 0);
        }
    }
}
