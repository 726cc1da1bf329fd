//! This process's part in the recording: its session, its control page, its facts, its forks.

use crate::critical::{self, Guarded};
use crate::link::{self, Failure};
use crate::{hook, sys};
use alloc::vec::Vec;
use core::ffi::{c_int, c_void};
use core::ptr;
use core::sync::atomic::{AtomicPtr, Ordering};
use gputrace_ring::{Control, Fact, Gate, MAX_MESSAGE_BYTES, Message, Session, monotonic_ns};
use spin::Once;

static SESSION: Once<Session> = Once::new();
static DETACHED: Control = Control::with_gate(Gate::RecorderGone as u32);

/// Read by the thunk.
pub static CONTROL: AtomicPtr<Control> = AtomicPtr::new(ptr::from_ref(&DETACHED).cast_mut());

struct Identity {
    pid: i32,
    image: u64,
}

static IDENTITY: Guarded<Option<Identity>> = Guarded::new(None);

pub fn session() -> &'static Session {
    SESSION.wait()
}

pub fn control() -> &'static Control {
    // SAFETY: control pages are never unmapped.
    unsafe { &*CONTROL.load(Ordering::Acquire) }
}

pub fn is_paused() -> bool {
    control().gate.load(Ordering::Relaxed) != 0
}

pub fn is_attached() -> bool {
    !control().is_set(Gate::RecorderGone)
}

pub fn count_lost_call() {
    control().lost_calls.fetch_add(1, Ordering::Relaxed);
}

/// Returns whether there is a recorder to work for.
pub fn start(session: Session) -> bool {
    unsafe extern "C" {
        // What `pthread_atfork` calls. With no owning library, the handlers outlast `exit`.
        fn __register_atfork(
            prepare: extern "C" fn(),
            parent: extern "C" fn(),
            child: extern "C" fn(),
            owner: *mut c_void,
        ) -> c_int;
    }
    extern "C" fn in_child() {
        let _ = image();
        critical::leave();
    }
    SESSION.call_once(|| session);
    let introduced = image();
    if introduced == Err(Failure::NotNow) {
        // With no page attached, this marks the trace as lacking a process.
        let _ = link::send(self::session(), new_image(), hello(None), None);
    }
    // SAFETY: the handlers stay loaded.
    introduced.is_ok()
        && unsafe { __register_atfork(critical::enter, critical::leave, in_child, ptr::null_mut()) }
            == 0
}

/// The id that the recorder knows this process by. A forked child introduces itself first, here,
/// since the raw `fork` and `clone` system calls run no handlers.
fn image() -> Result<u64, Failure> {
    IDENTITY.with(|identity| {
        let pid = rustix::process::getpid().as_raw_pid();
        let forked_from = match identity {
            Some(known) if known.pid == pid => return Ok(known.image),
            Some(parent) => Some(parent.image),
            None => None,
        };
        if forked_from.is_some() {
            hook::forget_lanes();
            crate::actions::forget_parent();
        }
        let image = new_image();
        introduce(image, forked_from)?;
        *identity = Some(Identity { pid, image });
        Ok(image)
    })
}

fn new_image() -> u64 {
    monotonic_ns() << 22 ^ rustix::process::getpid().as_raw_pid() as u64
}

fn hello(forked_from: Option<u64>) -> Message {
    Message::Hello {
        parent_pid: rustix::process::getppid().map_or(0, |pid| pid.as_raw_pid() as u32),
        executable: sys::text(sys::read_link(c"/proc/self/exe").unwrap_or_default().to_bytes()),
        forked_from,
    }
}

fn introduce(image: u64, forked_from: Option<u64>) -> Result<(), Failure> {
    let session = session();
    let outside_range = match forked_from {
        Some(_) => control().is_set(Gate::OutsideRange),
        None => session.filter.has_range(),
    };
    let page = link::share(session, image, hello(forked_from), Control::BYTES, |page| {
        // SAFETY: a new page of zeros is a valid `Control`.
        let control = unsafe { &*page.cast::<Control>() };
        control.set(Gate::OutsideWindow, session.is_outside_window(monotonic_ns()));
        control.set(Gate::OutsideRange, outside_range);
    });
    CONTROL.store(note_failure(page)?.cast(), Ordering::Release);
    Ok(())
}

/// Makes calls pass through from now on if the recorder has gone.
pub fn note_failure<T>(outcome: Result<T, Failure>) -> Result<T, Failure> {
    if let Err(Failure::RecorderGone) = outcome {
        // A recorder that is only out of reach, as from a new network namespace, still reads this.
        control().untraced_children.fetch_add(1, Ordering::Relaxed);
        CONTROL.store(ptr::from_ref(&DETACHED).cast_mut(), Ordering::Release);
    }
    outcome
}

pub fn share_ring(bytes: usize) -> Option<*mut c_void> {
    note_failure(link::share(session(), image().ok()?, Message::Ring, bytes, |_| ())).ok()
}

/// Catches up with a fork that ran no handlers.
pub fn notice_fork() {
    let _ = image();
}

pub fn tell(mut facts: Vec<Fact>) {
    let bytes = postcard::serialize_with_flavor(&facts, postcard::ser_flavors::Size::default())
        .unwrap_or(0);
    if bytes > MAX_MESSAGE_BYTES - 64 && facts.len() > 1 {
        let second_half = facts.split_off(facts.len() / 2);
        tell(facts);
        tell(second_half);
    } else if !facts.is_empty()
        && is_attached()
        && let Ok(image) = image()
    {
        let _ = note_failure(link::send(session(), image, Message::Facts(facts), None));
    }
}
