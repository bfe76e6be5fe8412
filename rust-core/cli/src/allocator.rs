//! Summaries take and free large tables all the time. mimalloc gives them huge pages, and glibc
//! does not. But it keeps what was freed for a while, which would take the process past `--memory`.

use std::alloc::{GlobalAlloc, Layout};

use mimalloc::MiMalloc;

/// Freeing a block of this size gives all unused memory back at once.
const LARGE_BYTES: usize = 32 << 20;
/// `mi_option_purge_delay`, which the bindings leave out.
const PURGE_DELAY: libmimalloc_sys::mi_option_t = 15;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

struct Allocator;

// SAFETY: every call goes to mimalloc unchanged.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        unsafe { MiMalloc.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        unsafe { MiMalloc.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { MiMalloc.dealloc(block, layout) };
        give_back_after(layout);
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        let moved = unsafe { MiMalloc.realloc(block, layout, size) };
        give_back_after(layout);
        moved
    }
}

fn give_back_after(freed: Layout) {
    if freed.size() >= LARGE_BYTES {
        // SAFETY: it touches only memory that is free, and may be called from any thread.
        unsafe { libmimalloc_sys::mi_collect(true) }
    }
}

/// Keeps smaller freed blocks for 10 ms, and not for a second.
pub fn configure() {
    // SAFETY: setting an option is unsafe only beside other threads, and none has started yet.
    unsafe { libmimalloc_sys::mi_option_set(PURGE_DELAY, 10) }
}
