//! An `envp` array, read without libc, whose own `environ` is not set yet when we start.

use core::ffi::{CStr, c_char};

#[derive(Clone, Copy)]
pub struct Environment(*mut *const c_char);

impl Environment {
    /// # Safety
    /// `variables` is null, or a null-terminated array of strings that outlives the value.
    pub unsafe fn new(variables: *mut *const c_char) -> Self {
        Environment(variables)
    }

    pub fn as_ptr(&self) -> *const *const c_char {
        self.0
    }

    pub fn entries(&self) -> impl Iterator<Item = &CStr> {
        (0..).map_while(|index| {
            // SAFETY: `new`'s contract; the walk stops at the null.
            unsafe {
                let entry = self.0.as_ref().map(|_| *self.0.add(index))?;
                (!entry.is_null()).then(|| CStr::from_ptr(entry))
            }
        })
    }

    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.entries().find_map(|entry| value_of(entry, name))
    }

    /// Puts `entry` in the place of the variable `name`, where libc and `main` will both find it.
    pub fn replace(&self, name: &str, entry: &'static CStr) {
        if let Some(index) = self.entries().position(|entry| value_of(entry, name).is_some()) {
            // SAFETY: the index is inside the array, which is the process's own and writable.
            unsafe { *self.0.add(index) = entry.as_ptr() };
        }
    }
}

pub fn value_of<'a>(entry: &'a CStr, name: &str) -> Option<&'a [u8]> {
    entry.to_bytes().strip_prefix(name.as_bytes())?.strip_prefix(b"=")
}
