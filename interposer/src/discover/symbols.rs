//! The GPU functions that an object's file defines. A static runtime is only named there.

use super::loaded::Loaded;
use crate::hook::Target;
use alloc::vec::Vec;
use core::{ffi::c_void, ops::Range, ptr, slice};
use gputrace_apis::Api;
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};
use object::{LittleEndian as Le, elf};
use rustix::fs::{self, Mode, OFlags};
use rustix::mm::{self, MapFlags, ProtFlags};

pub struct File(*mut c_void, usize);

pub struct Symbol<'a> {
    pub api: Api,
    pub name: &'a [u8],
    pub target: Target,
}

pub struct Contents<'a> {
    /// In order of address.
    pub functions: Vec<Symbol<'a>>,
    pub code: Range<usize>,
    /// A static runtime's other functions, in order of address.
    private: Vec<Range<usize>>,
    /// Whether it holds a CUDA runtime whose functions have no names.
    pub has_stripped_runtime: bool,
}

impl Contents<'_> {
    pub fn function(&self, name: &[u8]) -> Option<Target> {
        self.functions.iter().find(|symbol| symbol.name == name).map(|symbol| symbol.target)
    }

    /// Extends the code of a static runtime's public functions over the private ones next to it.
    pub fn with_private_runtime(&self, public: Range<usize>) -> Range<usize> {
        const LARGEST_PADDING: usize = 128;
        let start = self.private.iter().rev().fold(public.start, |start, one| {
            if one.end + LARGEST_PADDING >= start { start.min(one.start) } else { start }
        });
        let end = self.private.iter().fold(public.end, |end, one| {
            if one.start <= end + LARGEST_PADDING { end.max(one.end) } else { end }
        });
        start..end
    }
}

impl File {
    pub fn open(object: &Loaded) -> Option<File> {
        let file = fs::open(object.file(), OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty()).ok()?;
        let bytes = fs::fstat(&file).ok()?.st_size as usize;
        // SAFETY: the kernel picks an unused address.
        let base = unsafe {
            mm::mmap(ptr::null_mut(), bytes, ProtFlags::READ, MapFlags::PRIVATE, file, 0)
        };
        Some(File(base.ok()?, bytes))
    }

    /// `None` if the file is not the one that was loaded.
    pub fn read(&self, object: &Loaded, exports_only: bool) -> Option<Contents<'_>> {
        // SAFETY: mapped until `self` is dropped.
        let data = unsafe { slice::from_raw_parts(self.0.cast::<u8>(), self.1) };
        let header = elf::FileHeader64::<Le>::parse(data).ok()?;
        let segments = header.program_headers(Le, data).ok()?;
        let in_memory = |address: u64, size: u64| {
            object.bias() + address as usize..object.bias() + (address + size) as usize
        };
        let dynamic = segments.iter().find(|segment| segment.p_type(Le) == elf::PT_DYNAMIC)?;
        (in_memory(dynamic.p_vaddr(Le), 0).start == object.key()).then_some(())?;
        let code = segments.iter().find(|segment| {
            segment.p_type(Le) == elf::PT_LOAD && segment.p_flags(Le).contains(elf::PF_X)
        })?;
        let code = in_memory(code.p_vaddr(Le), code.p_memsz(Le));

        let sections = header.sections(Le, data).ok()?;
        let full = sections
            .symbols(Le, data, elf::SHT_SYMTAB)
            .ok()
            .filter(|table| !exports_only && !table.is_empty());
        let table = full.or_else(|| sections.symbols(Le, data, elf::SHT_DYNSYM).ok())?;
        let mut private = Vec::new();
        let mut functions: Vec<_> = table
            .iter()
            .filter(|symbol| symbol.st_type() == elf::STT_FUNC && !symbol.is_undefined(Le))
            .filter_map(|symbol| {
                let name = symbol.name(Le, table.strings()).ok()?;
                let place = in_memory(symbol.st_value(Le), symbol.st_size(Le));
                if name.starts_with(b"libcudart_static_") || name.starts_with(b"__cudart") {
                    private.push(place.clone());
                }
                let target = Target { address: place.start, size: place.len() };
                Some(Symbol { api: Api::of_symbol(name)?, name, target })
            })
            .collect();
        functions
            .sort_unstable_by_key(|symbol| (symbol.target.address, symbol.name.len(), symbol.name));

        private.sort_unstable_by_key(|place| place.start);

        let has_kernels = || {
            sections.section_by_name(Le, b".nvFatBinSegment").is_some()
                && !object.imports(b"__cudaRegisterFatBinary")
        };
        let names_runtime_errors = || {
            let constants = sections
                .section_by_name(Le, b".rodata")
                .and_then(|(_, section)| section.data(Le, data).ok());
            // Larger libraries have kernels too, and would take long to search.
            constants.filter(|bytes| object.is_program() || bytes.len() < 8 << 20).is_some_and(
                |bytes| memchr::memmem::find(bytes, b"cudaErrorInsufficientDriver").is_some(),
            )
        };
        let has_stripped_runtime = !exports_only
            && !functions.iter().any(|symbol| symbol.api == Api::Cudart)
            && (has_kernels() || names_runtime_errors());
        Some(Contents { functions, code, private, has_stripped_runtime })
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: nothing borrows from the mapping any more.
        let _ = unsafe { mm::munmap(self.0, self.1) };
    }
}
