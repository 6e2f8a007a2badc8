//! Shows the IR between passes to whoever asks.
//!
//! Pipelines run deep inside front ends, caches and back ends. Like a logger, the observer belongs to
//! the thread, so that none of those has to carry it.

use std::cell::RefCell;
use std::fmt::Display;

/// A program at one point of its compilation.
#[derive(Clone, Copy)]
pub struct Snapshot<'a> {
    /// The pass that has just run, or the form that was just made, such as `lane`.
    pub name: &'static str,
    /// The program. Its text is made only if it is displayed.
    pub program: &'a dyn Display,
}

impl Snapshot<'_> {
    /// The name of the stage before the first pass of a pipeline.
    pub const INPUT: &'static str = "input";
}

type Observer = Box<dyn FnMut(Snapshot<'_>)>;

thread_local! {
    static OBSERVER: RefCell<Option<Observer>> = const { RefCell::new(None) };
}

/// Runs `work`, and shows `observer` each stage of what it compiles on this thread.
pub fn observe<T>(observer: impl FnMut(Snapshot<'_>) + 'static, work: impl FnOnce() -> T) -> T {
    /// Puts the earlier observer back, even if `work` panics.
    struct Restore(Option<Observer>);

    impl Drop for Restore {
        fn drop(&mut self) {
            OBSERVER.set(self.0.take());
        }
    }

    let _restore = Restore(OBSERVER.replace(Some(Box::new(observer))));
    work()
}

/// Shows a stage to this thread's observer, if there is one.
pub fn announce(name: &'static str, program: &dyn Display) {
    // The observer is taken out while it runs, so that it may compile something itself.
    if let Some(mut observer) = OBSERVER.take() {
        observer(Snapshot { name, program });
        OBSERVER.set(Some(observer));
    }
}
