//! The functions that the tracer itself calls in a library.

use crate::critical;
use alloc::boxed::Box;
use core::{
    ops::Range,
    ptr,
    sync::atomic::{AtomicPtr, AtomicUsize, Ordering},
};

/// Declares a table of C functions that return a status. Calling one that the library lacks fails.
macro_rules! exports {
    ($table:ident { $($method:ident = $symbol:literal ($($name:ident: $type:ty),*);)* }) => {
        pub struct $table {
            $($method: Option<usize>,)*
        }

        impl $table {
            pub fn find(find: impl Fn(&str) -> Option<usize>) -> Self {
                $table { $($method: find($symbol),)* }
            }

            $(
                /// Returns whether it succeeded.
                ///
                /// # Safety
                /// That of the C function.
                pub unsafe fn $method(&self, $($name: $type),*) -> bool {
                    // SAFETY: the signature is the header's; the rest is the caller's promise.
                    self.$method.is_some_and(|address| $crate::hook::tls::unrecorded(|| unsafe {
                        core::mem::transmute::<usize, unsafe extern "C" fn($($type),*) -> i32>(address)($($name),*) == 0
                    }))
                }
            )*
        }
    };
}
pub(super) use exports;

/// A value for each loaded library of one kind, found without a lock.
pub struct PerLibrary<T>([(AtomicUsize, AtomicPtr<T>); 16]);

impl<T> PerLibrary<T> {
    pub const fn new() -> Self {
        PerLibrary([const { (AtomicUsize::new(0), AtomicPtr::new(ptr::null_mut())) }; 16])
    }

    pub fn insert(&self, library: usize, value: T) {
        critical::section(|| {
            if let Some((key, slot)) =
                self.0.iter().find(|(key, _)| key.load(Ordering::Relaxed) <= GONE)
            {
                slot.store(Box::into_raw(Box::new(value)), Ordering::Release);
                key.store(library, Ordering::Release);
            }
        });
    }

    /// The value stays allocated: another thread may be looking at it.
    pub fn remove(&self, code: &Range<usize>) {
        let keys = self.0.iter().map(|(key, _)| key);
        keys.filter(|key| code.contains(&key.load(Ordering::Relaxed)))
            .for_each(|key| key.store(GONE, Ordering::Release));
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (usize, &'static T)>
    where
        T: 'static,
    {
        let used = self
            .0
            .iter()
            .map(|(key, slot)| (key.load(Ordering::Acquire), slot))
            .take_while(|(key, _)| *key != 0);
        // SAFETY: a key is set after its value, which is never freed.
        used.filter(|(key, _)| *key != GONE)
            .map(|(key, slot)| (key, unsafe { &*slot.load(Ordering::Acquire) }))
    }

    pub fn get(&self, library: usize) -> Option<&'static T>
    where
        T: 'static,
    {
        self.iter().find(|(key, _)| *key == library).map(|(_, value)| value)
    }
}

const GONE: usize = 1;

/// Runs `handler` at a normal exit, ahead of the handlers of the libraries initialised so far.
pub fn at_exit(handler: extern "C" fn(*mut core::ffi::c_void)) {
    unsafe extern "C" {
        fn __cxa_atexit(
            handler: extern "C" fn(*mut core::ffi::c_void),
            argument: usize,
            owner: usize,
        ) -> i32;
    }
    // SAFETY: the handler stays loaded.
    crate::hook::tls::unrecorded(|| unsafe { __cxa_atexit(handler, 0, 0) });
}
