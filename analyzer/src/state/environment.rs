//! The devices and libraries that a process had.

use gputrace_apis::{Api, Release};
use gputrace_formats::{Device, Fact, Library, Process, ProcessId, Trace};

/// The name of a device's attribute, or of a kernel's.
#[derive(Clone, Copy)]
pub struct Limit(&'static str);

impl Limit {
    pub const THREADS: Limit = Limit("max_threads_per_block");
    pub const BLOCK: [Limit; 3] =
        [Limit("max_block_x"), Limit("max_block_y"), Limit("max_block_z")];
    pub const GRID: [Limit; 3] = [Limit("max_grid_x"), Limit("max_grid_y"), Limit("max_grid_z")];
    pub const SHARED_BYTES: Limit = Limit("max_shared_bytes_per_block");
    pub const SHARED_BYTES_OPT_IN: Limit = Limit("max_shared_bytes_per_block_optin");
    pub const TEXTURE_ALIGNMENT: Limit = Limit("texture_alignment");
    pub const PITCH_ALIGNMENT: Limit = Limit("texture_pitch_alignment");
    pub const SUB_BUFFER_ALIGNMENT: Limit = Limit("base_alignment");
    pub const MULTIPROCESSORS: Limit = Limit("multiprocessors");
    pub const COMPUTE_CAPABILITY: [Limit; 2] = [Limit("compute_major"), Limit("compute_minor")];
    pub const PAGEABLE_ACCESS: Limit = Limit("pageable_memory_access");
    pub const STATIC_SHARED_BYTES: Limit = Limit("static_shared_bytes");
    pub const BINARY_VERSION: Limit = Limit("binary_version");
    pub const PTX_VERSION: Limit = Limit("ptx_version");

    pub fn read(self, attributes: &[(String, i64)]) -> Option<u64> {
        let (_, value) = attributes.iter().find(|(name, _)| name == self.0)?;
        u64::try_from(*value).ok()
    }

    /// `None` also if it is zero.
    pub fn of(self, device: Option<&Device>) -> Option<u64> {
        self.read(&device?.attributes).filter(|value| *value > 0)
    }
}

pub struct Environment<'a> {
    pub process: &'a Process,
    pub trace: &'a Trace,
    /// Its own and those that it inherited through `fork`.
    pub facts: Vec<&'a Fact>,
    devices: Vec<&'a Device>,
    pub libraries: Vec<&'a Library>,
}

impl<'a> Environment<'a> {
    pub fn new(trace: &'a Trace, id: ProcessId) -> Option<Self> {
        let process = trace.processes.get(&id)?;
        // A parent is older than its child, which also ends a cycle in a damaged trace.
        let parent = |(id, process): &(ProcessId, &'a gputrace_formats::TracedProcess)| {
            let parent = process.identity.forked_from.filter(|parent| parent < id)?;
            Some((parent, trace.processes.get(&parent)?))
        };
        let line = std::iter::successors(Some((id, process)), parent);
        let facts: Vec<_> = line.flat_map(|(_, process)| &process.facts).collect();
        let (mut devices, mut libraries) = (Vec::new(), Vec::new());
        for fact in &facts {
            match fact {
                Fact::Device(device) => devices.push(device),
                Fact::Library(library) => libraries.push(library),
                _ => {}
            }
        }
        Some(Environment { process: &process.identity, trace, facts, devices, libraries })
    }

    pub fn devices(&self, api: Api) -> impl Iterator<Item = &'a Device> {
        let is_opencl = api == Api::OpenCl;
        self.devices.iter().copied().filter(move |device| (device.api == Api::OpenCl) == is_opencl)
    }

    /// Without an id, the only device that there is.
    pub fn device(&self, api: Api, id: Option<u64>) -> Option<&'a Device> {
        let mut devices = self.devices(api);
        match id {
            Some(id) => devices.find(|device| device.id == id),
            None => devices.next().filter(|_| devices.next().is_none()),
        }
    }

    pub fn releases(&self, api: Api) -> impl Iterator<Item = Release> {
        let libraries = self.libraries.iter().filter(move |library| library.api == api);
        libraries.filter_map(|library| library.release)
    }
}
