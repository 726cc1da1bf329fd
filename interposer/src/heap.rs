//! A heap of our own: the program's `malloc` may not be ready, or may be what was interrupted.

use crate::{critical::Guarded, sys};
use core::{
    alloc::{GlobalAlloc, Layout},
    ptr,
};
use dlmalloc::Dlmalloc;

struct Pages;

// SAFETY: it hands out fresh zeroed pages and unmaps only what it is given back.
unsafe impl dlmalloc::Allocator for Pages {
    fn alloc(&self, size: usize) -> (*mut u8, usize, u32) {
        sys::map_zeros(size).map_or((ptr::null_mut(), 0, 0), |pages| (pages.cast(), size, 0))
    }

    fn remap(&self, _: *mut u8, _: usize, _: usize, _: bool) -> *mut u8 {
        ptr::null_mut()
    }

    fn free_part(&self, pages: *mut u8, old_size: usize, new_size: usize) -> bool {
        self.free(pages.wrapping_add(new_size), old_size - new_size)
    }

    fn free(&self, pages: *mut u8, size: usize) -> bool {
        // SAFETY: the allocator is done with these pages.
        unsafe { rustix::mm::munmap(pages.cast(), size).is_ok() }
    }

    fn can_release_part(&self, _: u32) -> bool {
        true
    }

    fn allocates_zeros(&self) -> bool {
        true
    }

    fn page_size(&self) -> usize {
        sys::PAGE
    }
}

struct Heap(Guarded<Dlmalloc<Pages>>);

#[global_allocator]
static HEAP: Heap = Heap(Guarded::new(Dlmalloc::new_with_allocator(Pages)));

// SAFETY: `Dlmalloc` has the same contract.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        self.0.with(|heap| unsafe { heap.malloc(layout.size(), layout.align()) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        self.0.with(|heap| unsafe { heap.free(block, layout.size(), layout.align()) });
    }
}
