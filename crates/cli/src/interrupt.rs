//! Ctrl-C and its relatives: they remove unfinished outputs, and end the process with a message.
//!
//! A handler may do almost nothing, so it only notes the signal. Whoever starts or completes an output
//! looks for that note: the signal may also have ended the program that fed us, whose output then
//! looks finished. Where work may block or take long, a thread looks as well.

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
    let mut signals = vec![signal::SIGINT, signal::SIGTERM];
    #[cfg(windows)]
    signals.push(signal::SIGBREAK);
    #[cfg(unix)]
    {
        use std::io::IsTerminal;
        // `nohup` takes the terminal away, and its choice to ignore the signal must stand.
        signals.extend(std::io::stderr().is_terminal().then_some(signal::SIGHUP));
        // With any handler, a write past `ulimit -f` fails as it does on a full disk.
        _ = signal_hook::flag::register(signal::SIGXFSZ, Arc::default());
    }
    for signal in signals {
        _ = signal_hook::flag::register_usize(signal, SIGNAL.clone(), signal as usize);
    }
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
        paths.iter().for_each(|path| _ = std::fs::remove_file(path));
        let what = if signal == signal::SIGINT { "interrupted" } else { "terminated" };
        let outcome = if paths.is_empty() { "" } else { "; the output is as it was" };
        crate::error::note(&format!("{what}{outcome}"));
        // Other threads are still at work, so no exit handler of a GPU driver may run.
        signal_hook::low_level::exit(128 + signal);
    }
    paths
}

/// Ends the process if a signal has arrived.
pub(crate) fn check() {
    drop(temporaries());
}
