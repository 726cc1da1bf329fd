//! The one lock, for everything off the hot path. No code of the program runs under it.

use crate::{hook::tls, sys};
use core::{
    cell::UnsafeCell,
    sync::atomic::{AtomicBool, AtomicU64, Ordering},
};

static LOCKED: AtomicBool = AtomicBool::new(false);
static HOLDERS_SIGNAL_MASK: AtomicU64 = AtomicU64::new(0);

/// Runs `work` under the lock. Sections may nest.
pub fn section<T>(work: impl FnOnce() -> T) -> T {
    enter();
    let result = work();
    leave();
    result
}

pub extern "C" fn enter() {
    let depth = &tls::get().critical_depth;
    if depth.get() == 0 {
        // A handler that made a GPU call here would find our state half changed.
        let mask = sys::swap_signal_mask(!0);
        while LOCKED.swap(true, Ordering::Acquire) {
            sys::sleep_us(20);
        }
        HOLDERS_SIGNAL_MASK.store(mask, Ordering::Relaxed);
    }
    depth.set(depth.get() + 1);
}

pub extern "C" fn leave() {
    let depth = &tls::get().critical_depth;
    depth.set(depth.get() - 1);
    if depth.get() == 0 {
        let mask = HOLDERS_SIGNAL_MASK.load(Ordering::Relaxed);
        LOCKED.store(false, Ordering::Release);
        sys::swap_signal_mask(mask);
    }
}

/// A global that is only touched under the lock.
pub struct Guarded<T>(UnsafeCell<T>, AtomicBool);

// SAFETY: `with` gives access to one thread at a time.
unsafe impl<T> Sync for Guarded<T> {}

impl<T> Guarded<T> {
    pub const fn new(value: T) -> Self {
        Guarded(UnsafeCell::new(value), AtomicBool::new(false))
    }

    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        section(|| {
            assert!(!self.1.load(Ordering::Relaxed), "a guarded value is borrowed twice");
            self.1.store(true, Ordering::Relaxed);
            // SAFETY: the lock keeps other threads out, and the flag this one's nested sections.
            let result = work(unsafe { &mut *self.0.get() });
            self.1.store(false, Ordering::Relaxed);
            result
        })
    }
}
