//! Summaries take and free large tables all the time. mimalloc gives them huge pages, and glibc
//! does not.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// `mi_option_purge_delay`, which the bindings leave out.
const PURGE_DELAY: libmimalloc_sys::mi_option_t = 15;

/// Keeps freed memory for 10 ms. The default, a second, takes the process past `--memory`.
pub fn configure() {
    // SAFETY: setting an option is unsafe only beside other threads, and none has started yet.
    unsafe { libmimalloc_sys::mi_option_set(PURGE_DELAY, 10) }
}
