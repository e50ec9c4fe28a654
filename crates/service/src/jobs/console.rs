use std::io::{self, Write};

use precedent_proto::Progress;
use precedent_proto::run_job_response::Part;
use tokio::sync::mpsc;

const CHUNK_BYTES: usize = 64 << 10;

/// A job's way back to its caller. Writing fails once the caller has gone.
pub(crate) struct Console {
    parts: mpsc::Sender<Part>,
    output: Vec<u8>,
}

impl Console {
    pub fn new(parts: mpsc::Sender<Part>) -> Self {
        Self {
            parts,
            output: Vec::new(),
        }
    }

    pub fn warn(&self, warning: impl ToString) -> io::Result<()> {
        self.send(Part::Warning(warning.to_string()))
    }

    /// Progress is only a courtesy, so a caller who is behind misses some.
    pub fn progress(&self, phase: &str, done: usize, total: usize) {
        let _ = self.parts.try_send(Part::Progress(Progress {
            phase: phase.into(),
            done: done as u64,
            total: total as u64,
        }));
    }

    fn send(&self, part: Part) -> io::Result<()> {
        self.parts
            .blocking_send(part)
            .map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

impl Write for Console {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.output.len() >= CHUNK_BYTES {
            self.flush()?;
        }
        let taken = bytes.len().min(CHUNK_BYTES);
        self.output.extend_from_slice(&bytes[..taken]);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        let output = std::mem::take(&mut self.output);
        if output.is_empty() {
            Ok(())
        } else {
            self.send(Part::Output(output))
        }
    }
}
