//! Memory as the effects name it.

use gputrace_formats::work::WorkKind;

pub(super) const SVM_FINE_GRAIN: u64 = 1 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Memory {
    Pointer(u64),
    /// A `cl_mem`.
    Object(u64),
    /// A CUDA array or mipmapped array.
    Array(u64),
    /// What `cuMemCreate` returns.
    Physical(u64),
    /// A `__device__` variable, by its address on the host.
    Symbol(u64),
}

impl Memory {
    /// The address or the handle.
    pub fn id(self) -> u64 {
        use Memory::*;
        let (Pointer(id) | Object(id) | Array(id) | Physical(id) | Symbol(id)) = self;
        id
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum MemoryKind {
    Device,
    /// From `cudaMallocAsync` or a pool.
    StreamOrdered,
    Managed,
    Pinned,
    /// The program's own memory, pinned in place.
    Registered,
    NppImage,
    NppSignal,
    Array,
    /// `cuMemCreate`: memory without an address.
    Physical,
    /// `cuMemAddressReserve`: addresses without memory.
    Reserved,
    /// Memory that another process, another API or a graph owns.
    Imported,
    /// OpenCL's shared virtual memory.
    Shared,
    Buffer,
    SubBuffer,
    Image,
}

impl MemoryKind {
    /// Whether allocating it uses up memory of the device.
    pub fn takes_device_memory(self) -> bool {
        use MemoryKind::*;
        !matches!(self, Pinned | Registered | Reserved | Imported | SubBuffer)
    }

    pub fn is_pinned(self) -> bool {
        matches!(self, MemoryKind::Pinned | MemoryKind::Registered)
    }

    /// One of them, in a way that can be counted.
    pub fn noun(self) -> &'static str {
        match self {
            MemoryKind::Device => "device allocation",
            MemoryKind::StreamOrdered => "stream-ordered allocation",
            MemoryKind::Managed => "managed allocation",
            MemoryKind::Pinned => "pinned allocation",
            MemoryKind::Registered => "registered host range",
            MemoryKind::Physical => "physical allocation",
            MemoryKind::Imported => "imported allocation",
            MemoryKind::Shared => "SVM allocation",
            _ => self.title(),
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            MemoryKind::Device => "device memory",
            MemoryKind::StreamOrdered => "stream-ordered memory",
            MemoryKind::Managed => "managed memory",
            MemoryKind::Pinned => "pinned host memory",
            MemoryKind::Registered => "registered host memory",
            MemoryKind::NppImage => "NPP image",
            MemoryKind::NppSignal => "NPP signal",
            MemoryKind::Array => "CUDA array",
            MemoryKind::Physical => "physical memory",
            MemoryKind::Reserved => "reserved address range",
            MemoryKind::Imported => "imported memory",
            MemoryKind::Shared => "shared virtual memory",
            MemoryKind::Buffer => "buffer",
            MemoryKind::SubBuffer => "sub-buffer",
            MemoryKind::Image => "image",
        }
    }
}

/// A [`Memory::Object`] is born with one reference, and goes with its last `Effect::Release`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocation {
    pub memory: Memory,
    pub kind: MemoryKind,
    /// Zero if unknown.
    pub bytes: u64,
    /// Zero unless the allocator chose one.
    pub pitch: u64,
    /// Of an image: pixels or layers along each axis, at least one.
    pub size: [u64; 3],
    /// A three-dimensional image, or an array of images.
    pub has_slices: bool,
    /// Of an image or an array. Zero if unknown.
    pub pixel_bytes: u64,
    /// `cl_mem_flags` or `cl_svm_mem_flags`.
    pub flags: u64,
    /// The buffer that holds a sub-buffer's or an image's bytes, and where in it they start.
    pub parent: Option<(u64, u64)>,
    pub channels: Option<Channels>,
}

impl Allocation {
    pub(crate) fn new(memory: Memory, kind: MemoryKind, bytes: u64) -> Self {
        Allocation {
            memory,
            kind,
            bytes,
            pitch: 0,
            size: [1; 3],
            has_slices: false,
            pixel_bytes: 0,
            flags: 0,
            parent: None,
            channels: None,
        }
    }

    /// Whether the host must map it to touch it, and unmap it before the device does.
    pub fn needs_mapping(&self) -> bool {
        matches!(self.memory, Memory::Object(_))
            || (self.kind == MemoryKind::Shared && self.flags & SVM_FINE_GRAIN == 0)
    }
}

/// A `cudaChannelFormatDesc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channels {
    pub bits: [u8; 4],
    /// A `cudaChannelFormatKind`.
    pub kind: u8,
}

impl Channels {
    pub fn bytes(self) -> u64 {
        self.bits.iter().copied().map(u64::from).sum::<u64>() / 8
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Host,
    Device,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    pub memory: Memory,
    /// Where the call says that it is.
    pub side: Option<Side>,
    pub offset: u64,
    /// From the first byte to the last, the gaps between rows included. Zero if unknown.
    pub extent: u64,
    pub has_gaps: bool,
    /// Images are addressed by origin and size, in pixels.
    pub pixels: Option<[[u64; 3]; 2]>,
}

impl Region {
    pub fn new(memory: Memory, side: Option<Side>, offset: u64, extent: u64) -> Self {
        Region { memory, side, offset, extent, has_gaps: false, pixels: None }
    }

    /// A box of `size` (bytes, rows, slices) at `origin`. A pitch of zero means no padding.
    pub(super) fn with_box(self, origin: [u64; 3], size: [u64; 3], pitches: [u64; 2]) -> Self {
        let or = |pitch: u64, tight: u64| if pitch == 0 { tight } else { pitch };
        let row = or(pitches[0], size[0]);
        let slice = or(pitches[1], row.saturating_mul(size[1]));
        let at = |[x, y, z]: [u64; 3]| {
            x.saturating_add(y.saturating_mul(row)).saturating_add(z.saturating_mul(slice))
        };
        let extent = match size {
            [x, y, z] if !size.contains(&0) => at([x, y - 1, z - 1]),
            _ => 0,
        };
        Region { offset: at(origin), extent, has_gaps: extent != volume(size), ..self }
    }
}

pub fn volume(size: [u64; 3]) -> u64 {
    size.into_iter().fold(1, u64::saturating_mul)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    pub from: Region,
    pub to: Region,
    /// Zero where it depends on the size of an image's or an array's pixels.
    pub bytes: u64,
    /// How many copies a batch holds. `from` and `to` are the first; `bytes` is the sum.
    pub parts: u64,
}

impl Transfer {
    /// `WorkKind::Copy` where the call leaves it to the pointers, as `cudaMemcpyDefault` does.
    pub fn direction(&self) -> WorkKind {
        match (self.from.side, self.to.side) {
            (Some(Side::Host), Some(Side::Device)) => WorkKind::HostToDevice,
            (Some(Side::Device), Some(Side::Host)) => WorkKind::DeviceToHost,
            (Some(Side::Device), Some(Side::Device)) => WorkKind::DeviceToDevice,
            (Some(Side::Host), Some(Side::Host)) => WorkKind::HostToHost,
            _ => WorkKind::Copy,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mapping {
    pub region: Region,
    pub pointer: u64,
    pub reads: bool,
    pub writes: bool,
    /// `CL_MAP_WRITE_INVALIDATE_REGION` together with a flag that it excludes.
    pub has_clashing_flags: bool,
    /// What `clEnqueueMapImage` wrote, or `None` where it was given no place to write it.
    pub pitches: [Option<u64>; 2],
}
