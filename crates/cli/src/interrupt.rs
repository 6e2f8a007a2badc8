//! Handles Ctrl-C, other fatal signals and a lack of memory. Each removes the unfinished outputs,
//! and ends the process with a message.
//!
//! A signal handler may do almost nothing, so ours only sets a flag. The flag is checked whenever
//! an output is started or completed. That matters because the same signal may have ended the
//! program that feeds us, whose cut-off output then looks complete. Where work may block or take
//! long, a thread polls the flag too.

use std::fmt::Arguments;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

use signal_hook::consts::signal;

/// How often the flag is polled, which trades wake-ups against the delay of an exit. It is a
/// choice.
const INTERVAL: Duration = Duration::from_millis(20);

/// The number of the signal that has arrived, or 0.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
static TEMPORARIES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Installs the handlers for Ctrl-C and termination. If that fails, a signal ends the process at
/// once. That may leave a temporary file, but never half of an output under its own name.
pub(crate) fn catch() {
    [signal::SIGINT, signal::SIGTERM].into_iter().for_each(note_signal);
    #[cfg(windows)]
    note_signal(signal::SIGBREAK);
    // With any handler, a write past `ulimit -f` fails as it does on a full disk.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal::SIGXFSZ, Arc::default());
}

/// Installs handlers for the rarer fatal signals. This is called before the first temporary file is
/// made, since until then there is nothing to clean up.
pub(crate) fn catch_all() {
    #[cfg(unix)]
    {
        use signal::*;
        static CAUGHT: Once = Once::new();
        let others = [SIGHUP, SIGQUIT, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGVTALRM, SIGPROF];
        let others = others.into_iter().filter(|&signal| crate::system::has_default_action(signal));
        CAUGHT.call_once(|| others.for_each(note_signal));
    }
}

fn note_signal(signal: std::ffi::c_int) {
    _ = signal_hook::flag::register_usize(signal, SIGNAL.clone(), signal as usize);
}

/// Starts the thread that polls for signals, so that one ends the process promptly whatever it is
/// doing. A small shader compiles without it, since a thread would add a twentieth to its time.
pub(crate) fn watch() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let (starting, started) = std::sync::mpsc::channel::<()>();
        // If the thread cannot start, a signal is still noticed at the next output.
        _ = std::thread::Builder::new().spawn(move || {
            drop(starting);
            loop {
                std::thread::sleep(INTERVAL);
                check();
            }
        });
        // Under Wine, a process that exits while a thread is starting may lose its status.
        if cfg!(windows) {
            _ = started.recv();
        }
    });
}

/// Locks the list of files and folders to remove on a signal. No signal ends the process while it
/// is locked. If one has already arrived, this ends the process instead of returning.
pub(crate) fn temporaries() -> MutexGuard<'static, Vec<PathBuf>> {
    let paths = TEMPORARIES.lock().unwrap_or_else(PoisonError::into_inner);
    let signal = SIGNAL.load(Ordering::SeqCst) as i32;
    if signal != 0 {
        let what = if signal == signal::SIGINT { "interrupted" } else { "terminated" };
        exit(&paths, 128 + signal, format_args!("{what}"));
    }
    paths
}

/// Ends the process if a signal has arrived.
pub(crate) fn check() {
    drop(temporaries());
}

/// Ends the process from anywhere, even from inside the allocator.
#[cold]
pub(crate) fn abandon(status: i32, message: Arguments) -> ! {
    // The lock is held only briefly, but this very thread may hold it. So give up after a second.
    for _ in 0..50 {
        if let Ok(paths) = TEMPORARIES.try_lock() {
            exit(&paths, status, message);
        }
        std::thread::sleep(INTERVAL);
    }
    exit(&[], status, message)
}

/// Removes a temporary file or folder. If that fails, the earlier failure is the one to report.
pub(crate) fn remove(path: &Path) {
    _ = std::fs::remove_file(path).or_else(|_| std::fs::remove_dir_all(path));
}

fn exit(temporaries: &[PathBuf], status: i32, message: Arguments) -> ! {
    temporaries.iter().for_each(|path| remove(path));
    let outcome = if temporaries.is_empty() { "" } else { "; the output is as it was" };
    // There is nowhere left to report a failure to.
    _ = writeln!(std::io::stderr(), "{message}{outcome}");
    // Other threads are still at work, so no exit handler of a GPU driver may run.
    signal_hook::low_level::exit(status)
}
