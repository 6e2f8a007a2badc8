//! The thread pool whose workers help a caller to compute one plane, or to run one dispatch.

use std::sync::LazyLock;

use rayon_core::{ThreadPool, ThreadPoolBuilder};

/// One thread for each core, started when first needed. It is not rayon's global pool, because that
/// panics if the system refuses a thread, and then the caller can do all the work itself.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| ThreadPoolBuilder::new().build().ok());

/// Who works on one plane. A number converts to that many threads.
#[derive(Clone, Copy)]
pub struct Crew<'a> {
    /// The most threads to use, the caller's included.
    pub threads: usize,
    /// Is told the share of a plane that each finished piece of work stands for.
    pub progress: Option<&'a (dyn Fn(f64) + Sync)>,
}

impl From<usize> for Crew<'_> {
    fn from(threads: usize) -> Self {
        Self { threads, progress: None }
    }
}

/// Runs `work` on this thread and on up to `helpers` others, and returns when all have finished.
pub(crate) fn share(helpers: usize, work: &(dyn Fn() + Sync)) {
    // Without helpers, do not even start the pool.
    let pool = if helpers > 0 { POOL.as_ref() } else { None };
    let Some(pool) = pool else { return work() };
    pool.in_place_scope(|scope| {
        for _ in 0..helpers.min(pool.current_num_threads()) {
            scope.spawn(|_| work());
        }
        work();
    });
}
