//! Ctrl-C and its relatives, and a lack of memory: they remove unfinished outputs, and end the process
//! with a message.
//!
//! A handler may do almost nothing, so it only notes the signal. Whoever starts or completes an output
//! looks for that note: the signal may also have ended the program that fed us, whose output then
//! looks finished. Where work may block or take long, a thread looks as well.

use std::fmt::Arguments;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

use signal_hook::consts::signal;

const INTERVAL: Duration = Duration::from_millis(20);

/// The number of the signal that has arrived, or 0.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
static TEMPORARIES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Sets the handlers. Where that fails, a signal ends the process at once, which still leaves the
/// outputs' own names alone.
pub(crate) fn catch() {
    [signal::SIGINT, signal::SIGTERM].into_iter().for_each(note_signal);
    #[cfg(windows)]
    note_signal(signal::SIGBREAK);
    // With any handler, a write past `ulimit -f` fails as it does on a full disk.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal::SIGXFSZ, Arc::default());
}

/// Sets the handlers of the other signals that end a process, before there is a file to remove.
pub(crate) fn catch_all() {
    #[cfg(unix)]
    {
        use signal::*;
        static CAUGHT: Once = Once::new();
        let others = [SIGHUP, SIGQUIT, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGVTALRM, SIGPROF];
        let others = others.into_iter().filter(|&it| crate::system::has_default_action(it));
        CAUGHT.call_once(|| others.for_each(note_signal));
    }
}

fn note_signal(signal: std::ffi::c_int) {
    _ = signal_hook::flag::register_usize(signal, SIGNAL.clone(), signal as usize);
}

/// Makes a signal end the process promptly, whatever it is doing. A small shader compiles without this,
/// since a thread would add a twentieth to its time.
pub(crate) fn watch() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let (starting, started) = std::sync::mpsc::channel::<()>();
        // Without the thread, the signal still counts at the next output.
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

/// The files to remove on a signal. No signal ends the process while the list is held, and if one has
/// already arrived, this does not return.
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
    // The list is held only for moments, but perhaps by this very thread.
    for _ in 0..50 {
        if let Ok(paths) = TEMPORARIES.try_lock() {
            exit(&paths, status, message);
        }
        std::thread::sleep(INTERVAL);
    }
    exit(&[], status, message)
}

fn exit(temporaries: &[PathBuf], status: i32, message: Arguments) -> ! {
    temporaries.iter().for_each(|path| _ = std::fs::remove_file(path));
    let outcome = if temporaries.is_empty() { "" } else { "; the output is as it was" };
    // There is nowhere left to report a failure to.
    _ = writeln!(std::io::stderr(), "{message}{outcome}");
    // Other threads are still at work, so no exit handler of a GPU driver may run.
    signal_hook::low_level::exit(status)
}
