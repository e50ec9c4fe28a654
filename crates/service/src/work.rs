//! Running tasks, and keeping scoring and disk work off the async threads.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::time::{Duration, Instant};

use tokio::sync::oneshot;
use tokio::task::JoinSet;

use crate::error::{Error, Result};

/// Waits for every task, or fails with the first that fails or panics.
pub(crate) async fn supervise(mut tasks: JoinSet<Result<()>>) -> Result<()> {
    while let Some(ended) = tasks.join_next().await {
        ended.map_err(|_| Error::Stopped("a task"))??;
    }
    Ok(())
}

/// Runs work that someone is waiting for. A panic carries on in the caller.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(value) => value,
        Err(error) if error.is_panic() => resume_unwind(error.into_panic()),
        // Only a runtime that is shutting down cancels, and it drops the caller next.
        Err(_) => std::future::pending().await,
    }
}

/// Whether some recurring work is so short that handing it to another thread would take as long.
#[derive(Default)]
pub(crate) struct Pace {
    /// A bit for each of the last eight runs, set if it was short.
    short: AtomicU8,
}

impl Pace {
    const SHORT: Duration = Duration::from_micros(250);

    /// A few long runs are put down to the scheduler.
    pub fn is_quick(&self) -> bool {
        self.short.load(Relaxed).count_ones() >= 6
    }

    pub fn time<T>(&self, work: impl FnOnce() -> T) -> T {
        let (began, result) = (Instant::now(), work());
        let latest = u8::from(began.elapsed() < Self::SHORT);
        (self.short).store(self.short.load(Relaxed) << 1 | latest, Relaxed);
        result
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Urgency {
    Requested,
    /// Gives way to retrieval when the cores are busy.
    Background,
}

impl Urgency {
    pub async fn run<T: Send + 'static>(self, work: impl FnOnce() -> T + Send + 'static) -> T {
        if self == Self::Requested {
            return blocking(work).await;
        }
        // A thread of its own, because a priority cannot be raised again.
        let (done, finished) = oneshot::channel::<()>();
        let thread = std::thread::spawn(move || {
            let _done = done;
            // Elsewhere, niceness belongs to the whole process.
            if cfg!(target_os = "linux") {
                let _ = rustix::process::nice(10);
            }
            work()
        });
        let _ = finished.await;
        thread.join().unwrap_or_else(|panic| resume_unwind(panic))
    }
}
