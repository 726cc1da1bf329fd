//! The functions that queue work: which kernel each launches, and an event to time it by.

use super::describe;
use super::loader::{Loader, ask};
use super::queues::{self, Pending};
use crate::actions::kernels;
use crate::hook::{self, Frame};
use crate::process;
use gputrace_apis::{Api, plan::Check};
use gputrace_ring::attachment::Tag;
use gputrace_ring::work::{DeviceWork, WorkKind, WorkKind::*};

const IMAGE_ELEMENT_SIZE: u32 = 0x1111;

/// Which arguments give a command's size.
#[derive(Clone, Copy)]
enum Size {
    Unknown,
    Bytes(u8),
    Region(u8),
    /// The image and the region.
    Pixels(u8, u8),
}

/// Names lack their `clEnqueue`.
const COMMANDS: [(&str, WorkKind, Size); 24] = [
    ("NDRangeKernel", Kernel, Size::Unknown),
    ("Task", Kernel, Size::Unknown),
    ("ReadBuffer", DeviceToHost, Size::Bytes(4)),
    ("ReadBufferRect", DeviceToHost, Size::Region(5)),
    ("ReadImage", DeviceToHost, Size::Pixels(1, 4)),
    ("WriteBuffer", HostToDevice, Size::Bytes(4)),
    ("WriteBufferRect", HostToDevice, Size::Region(5)),
    ("WriteImage", HostToDevice, Size::Pixels(1, 4)),
    ("CopyBuffer", DeviceToDevice, Size::Bytes(5)),
    ("CopyBufferRect", DeviceToDevice, Size::Region(5)),
    ("CopyImage", DeviceToDevice, Size::Pixels(1, 5)),
    ("CopyImageToBuffer", DeviceToDevice, Size::Pixels(1, 4)),
    ("CopyBufferToImage", DeviceToDevice, Size::Pixels(2, 5)),
    ("FillBuffer", Fill, Size::Bytes(5)),
    ("FillImage", Fill, Size::Pixels(1, 4)),
    ("MapBuffer", Map, Size::Bytes(5)),
    ("MapImage", Map, Size::Pixels(1, 5)),
    ("UnmapMemObject", Unmap, Size::Unknown),
    ("MigrateMemObjects", Migrate, Size::Unknown),
    ("SVMMemcpy", Copy, Size::Bytes(4)),
    ("SVMMemFill", Fill, Size::Bytes(4)),
    ("SVMMap", Map, Size::Bytes(4)),
    ("SVMUnmap", Unmap, Size::Unknown),
    ("SVMMigrateMem", Migrate, Size::Unknown),
];

pub fn index_of(name: &str, times_device: bool) -> Option<u8> {
    let name = name.strip_prefix("clEnqueue")?;
    COMMANDS
        .iter()
        .position(|(command, kind, _)| *command == name && (times_device || *kind == Kernel))
        .map(|index| index as u8)
}

/// The event is the last argument, unless a status pointer follows it.
fn event_argument(frame: &Frame) -> u8 {
    let plan = frame.hook().plan;
    plan.words.len() as u8 - 1 - u8::from(matches!(plan.status, Check::Written(_)))
}

pub fn lend_event(frame: &mut Frame) {
    let event = event_argument(frame);
    if process::session().filter.device && frame.argument(event) == 0 {
        let lent = &raw mut frame.scratch as u64;
        frame.set_argument(event, lent);
    }
}

pub fn enqueued(frame: &mut Frame, loader: &'static Loader, command: u8, ended: u64) {
    let (_, kind, size) = COMMANDS[usize::from(command)];
    let (queue, event_argument) = (frame.argument(0) as usize, event_argument(frame));
    let succeeded = if matches!(frame.hook().plan.status, Check::Written(_)) {
        frame.rax != 0
    } else {
        frame.rax as u32 == 0
    };
    let kernel = if kind == Kernel { launched(frame, loader, queue) } else { 0 };
    let event = frame.argument(event_argument);
    let is_lent = event == &raw const frame.scratch as u64;
    if is_lent {
        frame.set_argument(event_argument, 0);
    }
    if !succeeded || !process::session().filter.device {
        return;
    }
    // SAFETY: the command succeeded, so it wrote an event and read its region.
    unsafe {
        let event = (event as *const usize).read_volatile();
        if event == 0 || !(is_lent || loader.retain_event(event)) {
            return;
        }
        let volume = |region| {
            (frame.argument(region) as *const [u64; 3])
                .read_unaligned()
                .into_iter()
                .fold(1, u64::saturating_mul)
        };
        let bytes = match size {
            Size::Unknown => 0,
            Size::Bytes(bytes) => frame.argument(bytes),
            Size::Region(region) => volume(region),
            Size::Pixels(image, region) => {
                volume(region).saturating_mul(element_bytes(loader, frame.argument(image) as usize))
            }
        };
        let work =
            DeviceWork { kind, api: Api::OpenCl, device: 0, stream: queue as u64, kernel, bytes };
        queues::await_event(
            queue,
            Pending { event, cause: frame.cause(), ended, work },
            matches!(kind, DeviceToHost | Map),
        );
    }
}

fn element_bytes(loader: &Loader, image: usize) -> u64 {
    ask!(number, loader.image_info(image, IMAGE_ELEMENT_SIZE)).unwrap_or(0)
}

fn launched(frame: &Frame, loader: &Loader, queue: usize) -> u64 {
    // Success, and the failures that blame the arguments or the shape. After others the kernel may be wild.
    let accepts_kernel = matches!(frame.rax as i32, 0 | -5 | -56..=-52 | -63);
    let handle = frame.argument(1) as usize;
    let Some(kernel) = kernels::find(handle)
        .or_else(|| describe::kernel(loader, Some(handle).filter(|_| accepts_kernel)?, queue))
    else {
        return 0;
    };
    hook::attach_to_launcher(frame, Tag::Launch, |_, push| push(kernel.id));
    kernel.id
}
