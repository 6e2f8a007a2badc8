//! A progress bar on standard error, for work that takes a while on a terminal.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

/// How long work runs before the bar appears, so that short runs show none.
const DELAY: Duration = Duration::from_millis(500);
const INTERVAL: Duration = Duration::from_millis(100);
const CELLS: usize = 24;
/// Progress is counted in millionths of a frame, so that it fits an atomic integer.
const PARTS_PER_FRAME: f64 = 1e6;

pub(super) struct Progress {
    parts: AtomicU64,
    length: Option<u32>,
}

impl Progress {
    /// `length` is the number of frames, if that is known.
    pub(super) fn new(length: Option<u32>) -> Self {
        Self { parts: AtomicU64::new(0), length }
    }

    pub(super) fn advance(&self, frames: f64) {
        self.parts.fetch_add((frames * PARTS_PER_FRAME) as u64, Ordering::Relaxed);
    }

    /// Runs `work` while another thread redraws the bar, and then erases the bar.
    pub(super) fn show_during(&self, work: impl FnOnce()) {
        if !io::stderr().is_terminal() {
            return work();
        }
        let (working, finished) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            // If the thread cannot start, the work goes on without a bar.
            _ = std::thread::Builder::new().spawn_scoped(scope, move || {
                let start = Instant::now();
                let mut pause = DELAY;
                let mut width = 0;
                while finished.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                    let line = self.line(start.elapsed().as_secs_f64());
                    pause = INTERVAL;
                    width = width.max(line.len());
                    _ = write!(io::stderr(), "{line:width$}\r");
                }
                if width > 0 {
                    _ = write!(io::stderr(), "{:width$}\r", "");
                }
            });
            work();
            drop(working);
        });
    }

    fn line(&self, seconds: f64) -> String {
        let done = self.parts.load(Ordering::Relaxed) as f64 / PARTS_PER_FRAME;
        let rate = format!("{:.1} fps", done / seconds);
        let Some(length) = self.length.filter(|&length| length > 0) else {
            return format!("frame {done:.0}, {rate}");
        };
        let share = (done / f64::from(length)).min(1.0);
        let bar = "#".repeat((share * CELLS as f64) as usize);
        let mut line = format!("[{bar:-<CELLS$}] {:3.0}%", share * 100.0);
        if length > 1 {
            line += &format!(", frame {done:.0} of {length}, {rate}");
        }
        if share > 0.0 {
            line += &format!(", {:.0} s left", seconds / share - seconds);
        }
        line
    }
}
