//! The loader's list of objects, and what can be read from each in memory.
//!
//! These are only used at start-up and from the loader's own notification, while the list is still.

use crate::hook::Target;
use crate::{memory, sys};
use alloc::ffi::CString;
use core::ffi::{CStr, c_char, c_int};
use core::{iter, ops::Range, slice};
use gputrace_ring::Module;
use libc::{Elf64_Ehdr, Elf64_Phdr, Elf64_Sym};
use object::elf;

/// It also opens a program that was deleted.
const OWN_PROGRAM: &CStr = c"/proc/self/exe";

/// `struct link_map` of `<link.h>`.
#[repr(C)]
struct LinkMap {
    bias: usize,
    name: *const c_char,
    dynamic: *const [usize; 2],
    next: *const LinkMap,
}

/// `struct r_debug_extended` of `<link.h>`. There is one for each `dlmopen` namespace.
#[repr(C)]
struct Debug {
    version: c_int,
    first: *const LinkMap,
    notify: usize,
    state: c_int,
    loader_base: usize,
    /// Present from version 2.
    next: *const Debug,
}

unsafe extern "C" {
    static _r_debug: Debug;
}

fn namespaces() -> impl Iterator<Item = *const Debug> {
    // SAFETY: the loader keeps these structures valid.
    unsafe {
        // A program that mentions `_r_debug` gets a stale copy; `DT_DEBUG` leads to the live one.
        let live = Loaded(&*_r_debug.first).dynamic(elf::DT_DEBUG).filter(|address| *address != 0);
        let first = live.map_or(&raw const _r_debug, |address| address as *const Debug);
        iter::successors(Some(first), |debug| {
            ((**debug).version >= 2 && !(**debug).next.is_null()).then(|| (**debug).next)
        })
    }
}

pub fn all() -> impl Iterator<Item = Loaded> {
    // SAFETY: as above.
    namespaces()
        .flat_map(|debug| unsafe {
            iter::successors((*debug).first.as_ref(), |map| map.next.as_ref())
        })
        .map(Loaded)
}

pub fn is_consistent() -> bool {
    // SAFETY: as above.
    namespaces().all(|debug| unsafe { (*debug).state } == 0)
}

pub fn notify_address() -> usize {
    // SAFETY: set before any constructor runs, and constant.
    unsafe { _r_debug.notify }
}

pub struct Loaded(&'static LinkMap);

impl Loaded {
    pub fn key(&self) -> usize {
        self.0.dynamic as usize
    }

    pub fn bias(&self) -> usize {
        self.0.bias
    }

    /// Empty for the program itself.
    pub fn name(&self) -> &'static CStr {
        // SAFETY: the loader's string.
        unsafe { CStr::from_ptr(self.0.name) }
    }

    pub fn is_program(&self) -> bool {
        self.name().is_empty()
    }

    /// A name that opens its file.
    pub fn file(&self) -> &'static CStr {
        // SAFETY: the kernel always passes both entries, the second a string.
        unsafe {
            if !self.is_program() {
                self.name()
            } else if libc::getauxval(libc::AT_BASE) == 0 {
                // Under `ld.so ./app` the kernel's program is the loader, which corrects this entry.
                CStr::from_ptr(libc::getauxval(libc::AT_EXECFN) as _)
            } else {
                OWN_PROGRAM
            }
        }
    }

    /// Absolute, so that it means the same to the recorder.
    pub fn path(&self) -> CString {
        let file = self.file();
        match file.to_bytes() {
            _ if file == OWN_PROGRAM => sys::read_link(file).unwrap_or_default(),
            name if name.starts_with(b"/") || !name.contains(&b'/') => file.into(),
            name => {
                let folder = rustix::process::getcwd(alloc::vec![]).unwrap_or_default();
                CString::new([folder.to_bytes(), b"/", name].concat()).unwrap_or_default()
            }
        }
    }

    pub fn segments(&self) -> &'static [Elf64_Phdr] {
        // SAFETY: the kernel's pointer, or an ELF header that was checked to be one.
        unsafe {
            if self.is_program() {
                return slice::from_raw_parts(
                    libc::getauxval(libc::AT_PHDR) as _,
                    libc::getauxval(libc::AT_PHNUM) as usize,
                );
            }
            let header = self.0.bias as *const Elf64_Ehdr;
            if !memory::is_readable(self.0.bias) || !(*header).e_ident.starts_with(b"\x7fELF") {
                return &[];
            }
            let (start, count) =
                (self.0.bias + (*header).e_phoff as usize, usize::from((*header).e_phnum));
            // `patchelf` moves the table to where its file offset is no longer its address.
            if (*header).e_phoff as usize + count * size_of::<Elf64_Phdr>() > sys::PAGE {
                return &[];
            }
            slice::from_raw_parts(start as _, count)
        }
    }

    pub fn span(&self, flags: u32) -> Option<Range<usize>> {
        let mapped = self
            .segments()
            .iter()
            .filter(|segment| segment.p_type == libc::PT_LOAD && segment.p_flags & flags != 0);
        mapped
            .map(|segment| {
                self.0.bias + segment.p_vaddr as usize
                    ..self.0.bias + (segment.p_vaddr + segment.p_memsz) as usize
            })
            .reduce(|first, last| first.start..last.end)
    }

    pub fn code(&self) -> Option<Range<usize>> {
        self.span(libc::PF_X)
    }

    pub fn describe(&self) -> Option<Module> {
        let code = self.code()?;
        Some(Module {
            path: sys::text(self.path().to_bytes()),
            bias: self.0.bias as u64,
            start: code.start as u64,
            end: code.end as u64,
        })
    }

    fn dynamic(&self, tag: elf::DynamicTag) -> Option<usize> {
        // SAFETY: the section ends with a null tag.
        let entries = (0..).map_while(|index| unsafe {
            self.0.dynamic.as_ref().map(|_| *self.0.dynamic.add(index))
        });
        entries
            .take_while(|[tag, _]| *tag != 0)
            .find(|[found, _]| *found as i64 == tag.0)
            .map(|[_, value]| value)
    }

    /// The loader relocates these entries unless the section is read-only.
    fn table(&self, tag: elf::DynamicTag) -> Option<usize> {
        self.dynamic(tag).map(
            |address| {
                if address < self.0.bias { address + self.0.bias } else { address }
            },
        )
    }

    pub fn soname(&self) -> &'static [u8] {
        let name = self.table(elf::DT_STRTAB).zip(self.dynamic(elf::DT_SONAME));
        name.map_or(&[], |(strings, offset)| {
            // SAFETY: an offset into the object's string table.
            unsafe { CStr::from_ptr((strings + offset) as _) }.to_bytes()
        })
    }

    fn symbols_named(
        &self,
        name: &[u8],
        indexes: impl Iterator<Item = usize>,
    ) -> Option<&'static Elf64_Sym> {
        let (symbols, strings) = (
            self.table(elf::DT_SYMTAB)? as *const Elf64_Sym,
            self.table(elf::DT_STRTAB)? as *const u8,
        );
        // SAFETY: the indexes come from the object's hash table; a name is compared up to its null.
        indexes.map(|index| unsafe { &*symbols.add(index) }).find(|symbol| unsafe {
            let found = strings.add(symbol.st_name as usize);
            name.iter().chain(b"\0").enumerate().all(|(at, byte)| *found.add(at) == *byte)
        })
    }

    fn strings(&self) -> &'static [u8] {
        let table = self.table(elf::DT_STRTAB).zip(self.dynamic(elf::DT_STRSZ));
        // SAFETY: the table is loaded.
        table.map_or(&[], |(start, bytes)| unsafe { slice::from_raw_parts(start as _, bytes) })
    }

    pub fn imports(&self, name: &[u8]) -> bool {
        // The second word of either hash table bounds the undefined symbols.
        let Some(hash) = self.table(elf::DT_GNU_HASH).or(self.table(elf::DT_HASH)) else {
            return false;
        };
        // SAFETY: the table is loaded.
        let count = unsafe { *(hash as *const u32).add(1) } as usize;
        if count <= 1 {
            // Unless nothing is exported, as in many non-PIE programs: then GNU ld writes a 1.
            return memchr::memmem::find(self.strings(), &[name, b"\0"].concat()).is_some();
        }
        self.symbols_named(name, 0..count).is_some_and(|symbol| symbol.st_shndx == 0)
    }

    pub fn export(&self, name: &[u8]) -> Option<Target> {
        let table = self.table(elf::DT_GNU_HASH)? as *const u32;
        // SAFETY: the layout of a GNU hash table: four words, the filter, the buckets, the chains.
        let chain = unsafe {
            let (bucket_count, first_hashed, filter_words) =
                (*table, *table.add(1) as usize, *table.add(2) as usize);
            let buckets = table.add(4 + 2 * filter_words);
            let start =
                *buckets.add(elf::gnu_hash(name).checked_rem(bucket_count)? as usize) as usize;
            let is_last = move |index: usize| {
                *buckets.add(bucket_count as usize + index - first_hashed) & 1 != 0
            };
            iter::successors((start != 0).then_some(start), move |index| {
                (!is_last(*index)).then_some(index + 1)
            })
        };
        let symbol = self.symbols_named(name, chain)?;
        Some(Target {
            address: self.0.bias + symbol.st_value as usize,
            size: symbol.st_size as usize,
        })
    }
}
