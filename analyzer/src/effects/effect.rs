//! The things that a call can do.

use super::{
    Allocation, Channels, Mapping, Memory, MemoryKind, NppCall, NppSize, Region, Transfer,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Effect {
    #[default]
    None,
    Allocate(Box<Allocation>),
    /// `kind` is what the function is meant for. Freeing a null pointer has no effect.
    Free {
        memory: Memory,
        kind: MemoryKind,
    },
    /// A queue or a callback is to free the memory at these addresses, at a time that is not known.
    Disown(Box<[u64]>),
    Copy(Box<Transfer>),
    Fill {
        region: Box<Region>,
        bytes: u64,
    },
    Launch(Box<Launch>),
    LaunchGraph(u64),
    /// Other queued work, such as a prefetch or a marker.
    Enqueue,
    /// A host function, a flag or a semaphore tells the world that the queue got this far.
    Signal,
    /// The queue waits for a flag or a semaphore.
    Await,
    /// A function is to be called when this OpenCL event completes.
    Callback(u64),
    /// The host waits.
    Synchronize(Scope),
    /// The host asks, without waiting.
    Poll {
        scope: Scope,
        is_done: bool,
    },
    Map(Box<Mapping>),
    Unmap {
        memory: Memory,
        pointer: u64,
    },
    Create(Box<Creation>),
    Retain(Object),
    Release(Object),
    /// Without a queue, the event stands for the work of a whole context.
    RecordEvent(u64),
    /// A stream waits for an event; without a queue, a whole context does.
    WaitEvent(u64),
    /// Asks when the work behind one or two events ran.
    ReadTimes([Option<u64>; 2]),
    SetArgument {
        kernel: u64,
        index: u64,
        value: Argument,
    },
    /// Compiles or loads device code. `program` is zero for CUDA.
    Build {
        program: u64,
    },
    BeginCapture,
    EndCapture,
    SelectDevice(u64),
    /// Makes a driver context current.
    SelectContext(u64),
    /// Destroys a context, and with it all that it holds.
    Reset,
    BindTexture(Box<Texture>),
    UnbindTexture(u64),
    Npp(Box<NppCall>),
    /// NPP said how much scratch memory `operation` needs.
    NppScratch {
        operation: Box<str>,
        size: NppSize,
        bytes: u64,
    },
    /// The meaning's queue becomes NPP's global stream.
    NppSetStream,
    Query(Query),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    Device,
    /// The meaning's queue.
    Queue,
    Events(Box<[u64]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    /// The host function, `CUfunction` or `cl_kernel`.
    pub function: u64,
    /// Blocks in CUDA, work-items in OpenCL.
    pub grid: [u64; 3],
    /// `None` where OpenCL is left to choose.
    pub block: Option<[u64; 3]>,
    pub shared_bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ObjectKind {
    Stream,
    Event,
    Graph,
    GraphExec,
    Module,
    Texture,
    Surface,
    ClContext,
    ClQueue,
    ClMemory,
    ClProgram,
    ClKernel,
    ClEvent,
    ClSampler,
}

impl ObjectKind {
    pub fn title(self) -> &'static str {
        match self {
            ObjectKind::Stream => "stream",
            ObjectKind::Event | ObjectKind::ClEvent => "event",
            ObjectKind::Graph => "graph",
            ObjectKind::GraphExec => "executable graph",
            ObjectKind::Module => "module",
            ObjectKind::Texture => "texture object",
            ObjectKind::Surface => "surface object",
            ObjectKind::ClContext => "context",
            ObjectKind::ClQueue => "command queue",
            ObjectKind::ClMemory => "memory object",
            ObjectKind::ClProgram => "program",
            ObjectKind::ClKernel => "kernel",
            ObjectKind::ClSampler => "sampler",
        }
    }

    pub fn is_opencl(self) -> bool {
        self >= ObjectKind::ClContext
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Object {
    pub kind: ObjectKind,
    pub handle: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Creation {
    pub kind: ObjectKind,
    /// One, but for `clCreateKernelsInProgram`.
    pub handles: Vec<u64>,
    pub detail: Detail,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    #[default]
    None,
    Stream {
        is_blocking: bool,
    },
    Queue {
        device: u64,
        is_in_order: bool,
    },
    /// An event that the host or another process completes.
    ForeignEvent,
    Texture(Texture),
    Kernel {
        program: u64,
    },
    CloneOf(u64),
    /// Tells sources apart without holding them: their lengths, where the call gives them.
    Program {
        lengths: Vec<u64>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// Eight bytes: a number, or a handle.
    Word(u64),
    /// Shared virtual memory.
    Pointer(u64),
    LocalBytes(u64),
    Other,
}

/// A texture reference and what it is bound to, or a texture object and what it reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Texture {
    pub handle: u64,
    pub region: Region,
    pub pitch: Option<u64>,
    /// What the call wrote, or `None` where it was given no place to write it.
    pub alignment_offset: Option<u64>,
    pub channels: Option<Channels>,
    /// The format that a reference was declared with.
    pub declared: Option<Channels>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    /// 1000 × major + 10 × minor; zero without a driver.
    DriverVersion(u64),
    /// All of a device's properties at once, which is slow.
    DeviceProperties,
    FreeMemory,
    TextureOffset(u64),
    /// Major × 10 + minor.
    KernelVersions {
        function: u64,
        binary: u64,
        ptx: u64,
    },
    /// The call gave out a handle without a reference to it.
    Handle(Object),
    /// The program learned of memory that it did not allocate.
    Address(u64),
}
