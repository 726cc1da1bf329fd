//! Times device work through CUPTI's kernel and copy activity. It queues nothing on any stream,
//! so graph captures are untouched. CUPTI serves one client, and the program comes first.

use super::activity;
use super::collect::{give_buffer, on_call, take_buffer};
use crate::actions::exports::{at_exit, exports};

use crate::hook::tls;
use crate::{discover, process, sys};
use alloc::{ffi::CString, vec, vec::Vec};
use core::ffi::{CStr, c_char, c_void};
use core::ptr;
use core::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use gputrace_ring::{Fact, Obstacle, Untraced};
use spin::Once;

/// What a program calls first when it uses CUPTI.
pub const ENTRY_POINTS: [&str; 6] = [
    "cuptiSubscribe",
    "cuptiSubscribe_v2",
    "cuptiActivityRegisterCallbacks",
    "cuptiActivityRegisterTimestampCallback",
    "cuptiActivityEnable",
    "cuptiFinalize",
];

const SONAMES: [&str; 3] = ["libcupti.so.13", "libcupti.so.12", "libcupti.so.11.8"];
/// From the runtime's folder, in a toolkit and among Python's packages.
const BESIDE_RUNTIME: [&str; 4] =
    ["/", "/../../cuda_cupti/lib/", "/../extras/CUPTI/lib64/", "/../../../extras/CUPTI/lib64/"];
const ELSEWHERE: [&str; 3] = ["", "/usr/local/cuda/lib64/", "/usr/local/cuda/extras/CUPTI/lib64/"];
const QUEUES_WORK: [&[u8]; 4] = [b"cuLaunch", b"cuGraphLaunch", b"cuMemcpy", b"cuMemset"];
pub const DRIVER_DOMAIN: u32 = 1;
const MAX_CALLBACK_ID: u32 = 2048;
const FORCED: u32 = 1;

/// What a kill can lose.
const FLUSH_INTERVAL_US: i64 = 250_000;

/// `CUpti_CallbackData`
#[repr(C)]
pub struct CallbackData {
    pub is_exit: u32,
    unused: [usize; 7],
    pub correlation: u32,
}

type OnCall = extern "C" fn(usize, u32, u32, &CallbackData);
type GiveBuffer = extern "C" fn(&mut *mut u8, &mut usize, &mut usize);
type TakeBuffer = extern "C" fn(usize, u32, *mut u8, usize, usize);

exports!(Cupti {
    subscribe = "cuptiSubscribe"(subscriber: &mut usize, on_call: OnCall, data: usize);
    unsubscribe = "cuptiUnsubscribe"(subscriber: usize);
    callback_name = "cuptiGetCallbackName"(domain: u32, id: u32, name: &mut *const c_char);
    enable_callback = "cuptiEnableCallback"(enable: u32, subscriber: usize, domain: u32, id: u32);
    register = "cuptiActivityRegisterCallbacks"(give: GiveBuffer, take: TakeBuffer);
    enable = "cuptiActivityEnable"(kind: u32);
    disable = "cuptiActivityDisable"(kind: u32);
    flush = "cuptiActivityFlushAll"(flags: u32);
    next_record = "cuptiActivityGetNextRecord"(buffer: *mut u8, bytes: usize, record: &mut *const u8);
    dropped = "cuptiActivityGetNumDroppedRecords"(context: usize, stream: u32, count: &mut usize);
    timestamp = "cuptiGetTimestamp"(now: &mut u64);
    stream_id = "cuptiGetStreamIdEx"(context: usize, stream: usize, per_thread: u8, id: &mut u32);
    finalize = "cuptiFinalize"();
});

pub static CUPTI: Once<Cupti> = Once::new();
/// Set by whoever comes first: us, or the program.
static CLAIMED: AtomicBool = AtomicBool::new(false);
/// Zero unless device work is being timed.
static SUBSCRIBER: AtomicUsize = AtomicUsize::new(0);
static FLUSHING: AtomicBool = AtomicBool::new(false);

fn report(obstacle: Obstacle) {
    process::tell(vec![Fact::Untraced(Untraced {
        library: "CUDA device work".into(),
        obstacle,
        functions: Vec::new(),
    })]);
}

/// Once the program has started CUDA.
pub fn start() {
    if !process::session().filter.device || CLAIMED.swap(true, Ordering::SeqCst) {
        return;
    }
    let Some(cupti) = tls::unrecorded(load) else {
        return report(Obstacle::CuptiMissing);
    };
    let (cupti, mut subscriber) = (CUPTI.call_once(|| cupti), 0);
    // SAFETY: as the headers say; the callbacks stay loaded.
    unsafe {
        if !cupti.subscribe(&mut subscriber, on_call, 0) {
            return report(Obstacle::CuptiRefused);
        }
        SUBSCRIBER.store(subscriber, Ordering::SeqCst);
        for id in 1..MAX_CALLBACK_ID {
            let mut name = ptr::null();
            if cupti.callback_name(DRIVER_DOMAIN, id, &mut name)
                && !name.is_null()
                && QUEUES_WORK
                    .iter()
                    .any(|start| CStr::from_ptr(name).to_bytes().starts_with(start))
            {
                cupti.enable_callback(1, subscriber, DRIVER_DOMAIN, id);
            }
        }
        if !(cupti.register(give_buffer, take_buffer)
            && activity::KINDS.iter().all(|kind| cupti.enable(*kind)))
        {
            stop(true);
            return report(Obstacle::CuptiRefused);
        }
    }
    at_exit(on_exit);
    let (mask, mut thread) = (sys::swap_signal_mask(!0), 0);
    // SAFETY: a thread with default attributes. It inherits the mask, so it takes no signal.
    tls::unrecorded(|| unsafe {
        libc::pthread_create(&mut thread, ptr::null(), flush_regularly, ptr::null_mut())
    });
    sys::swap_signal_mask(mask);
}

/// The program's own copy if it has one, else the one that goes with its runtime.
fn load() -> Option<Cupti> {
    let runtimes = discover::paths_of(b"libcudart");
    let folders = runtimes
        .iter()
        .filter_map(|path| Some(path.rsplit_once('/')?.0))
        .flat_map(|folder| BESIDE_RUNTIME.map(|rest| [folder, rest].concat()));
    let files = folders
        .chain(ELSEWHERE.map(Into::into))
        .flat_map(|folder| SONAMES.map(|name| [&folder, name].concat()));
    // SAFETY: this loads NVIDIA's library, and clears the errors of the attempts that failed.
    unsafe {
        let mut paths = discover::paths_of(b"libcupti")
            .into_iter()
            .chain(files)
            .filter_map(|path| CString::new(path).ok());
        let library =
            paths.find_map(|path| ptr::NonNull::new(libc::dlopen(path.as_ptr(), libc::RTLD_LAZY)));
        let cupti = library.map(|library| {
            Cupti::find(|name| {
                Some(libc::dlsym(library.as_ptr(), CString::new(name).ok()?.as_ptr()) as usize)
                    .filter(|address| *address != 0)
            })
        });
        libc::dlerror();
        cupti
    }
}

/// CUPTI hands over only full buffers by itself.
extern "C" fn flush_regularly(_: *mut c_void) -> *mut c_void {
    let _ = rustix::thread::set_name(c"gputrace-flush");
    while let Some(cupti) = CUPTI.get().filter(|_| SUBSCRIBER.load(Ordering::SeqCst) != 0) {
        sys::sleep_us(FLUSH_INTERVAL_US);
        FLUSHING.store(true, Ordering::SeqCst);
        if SUBSCRIBER.load(Ordering::SeqCst) != 0 {
            // SAFETY: `stop` waits for this to end.
            unsafe { cupti.flush(0) };
        }
        FLUSHING.store(false, Ordering::SeqCst);
    }
    ptr::null_mut()
}

extern "C" fn on_exit(_: *mut c_void) {
    stop(false);
}

/// Collects what is left. Returns whether there was anything to stop.
fn stop(detach: bool) -> bool {
    let (subscriber @ 1.., Some(cupti)) = (SUBSCRIBER.swap(0, Ordering::SeqCst), CUPTI.get())
    else {
        return false;
    };
    while FLUSHING.load(Ordering::SeqCst) {
        sys::sleep_us(100);
    }
    // SAFETY: the reverse of `start`.
    unsafe {
        cupti.flush(FORCED);
        if detach {
            activity::KINDS.iter().for_each(|kind| _ = cupti.disable(*kind));
            cupti.flush(FORCED);
            cupti.unsubscribe(subscriber);
        }
    }
    process::control().awaited_cuda_work.store(0, Ordering::Relaxed);
    true
}

pub fn give_way() {
    let was_claimed = CLAIMED.swap(true, Ordering::SeqCst);
    let was_timing = stop(true);
    // Only one copy of CUPTI can be attached to the driver.
    if let Some(cupti) =
        CUPTI.get().filter(|_| was_timing && discover::paths_of(b"libcupti").len() > 1)
    {
        // SAFETY: stopped above.
        unsafe { cupti.finalize() };
    }
    if was_timing || !was_claimed {
        report(Obstacle::CuptiInUse);
    }
}

/// The number by which device work refers to a stream.
pub fn stream_number(stream: usize) -> Option<u64> {
    let (cupti, mut id) = (CUPTI.get().filter(|_| SUBSCRIBER.load(Ordering::SeqCst) != 0)?, 0);
    // SAFETY: a stream that the program has just named.
    unsafe { cupti.stream_id(0, stream, 0, &mut id) }.then_some(id.into())
}

pub fn forget_parent() {
    SUBSCRIBER.store(0, Ordering::SeqCst);
    FLUSHING.store(false, Ordering::SeqCst);
}
