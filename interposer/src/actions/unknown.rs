//! Exports that the tables lack cannot be recorded, but a call of one can be reported. Most are
//! the vendor's private functions, which no program calls.

use crate::critical::Guarded;
use crate::hook::{self, Frame};
use crate::{process, sys};
use alloc::{rc::Rc, string::String, vec, vec::Vec};
use core::sync::atomic::{AtomicBool, Ordering};
use gputrace_ring::{Fact, Obstacle, Untraced};

/// Each function's library and name.
static WATCHED: Guarded<Vec<(Rc<str>, String)>> = Guarded::new(Vec::new());
static CALLED: [AtomicBool; 1 << 16] = [const { AtomicBool::new(false) }; 1 << 16];

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Unknown(u16);

impl Unknown {
    /// `None` if too many are watched already.
    pub fn new(library: &Rc<str>, name: &[u8]) -> Option<Unknown> {
        WATCHED.with(|watched| {
            let index = u16::try_from(watched.len()).ok()?;
            watched.push((library.clone(), sys::text(name)));
            Some(Unknown(index))
        })
    }

    pub fn notice(self, frame: &Frame) {
        let (index, hook) = (usize::from(self.0), frame.hook());
        let is_private = hook.library.contains(&frame.return_address()) || hook::is_in_call();
        if is_private || CALLED[index].swap(true, Ordering::Relaxed) {
            return;
        }
        let (library, name) =
            WATCHED.with(|watched| (String::from(&*watched[index].0), watched[index].1.clone()));
        let (obstacle, functions) = (Obstacle::UnknownCalled, vec![name]);
        process::tell(vec![Fact::Untraced(Untraced { library, obstacle, functions })]);
    }
}
