//! The allocator.

use std::thread;
use std::time::Duration;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// mimalloc gives freed memory back only while more is being freed, so a quiet service would keep
/// all that an import or a replay has used.
pub fn keep_releasing() {
    thread::spawn(|| {
        loop {
            thread::sleep(Duration::from_secs(10));
            mimalloc::collect(true);
        }
    });
}
