//! Runs a compiled kernel on planes: first the fillers of its lookup tables, and then its own code.
//! A compute kernel runs through `grid` instead, with `buffers` and `printer`.

mod border;
mod buffers;
mod cache;
mod executable;
mod grid;
mod lookup;
mod printer;
mod routine;
mod scatter;

use std::borrow::Cow;
use std::sync::OnceLock;

use raddle_ir::kernel::{Plane, PlaneMut, Trap};
use smallvec::SmallVec;

use crate::job::{Interface, Job, Store, Window};
pub use grid::Spread;
pub(crate) use grid::{Gangs, GridRoutine};
pub(crate) use lookup::Lookup;
pub(crate) use routine::{MAX_PLANE_BYTES, Routine};

/// The planes of the lookup tables that one routine fills.
type Planes = Vec<Vec<u8>>;

/// The lookup tables of a kernel, for one set of uniforms.
#[derive(Default)]
pub struct Tables<'a>(Vec<Cow<'a, Planes>>);

/// A kernel as machine code.
pub(crate) struct Native {
    /// Each routine that fills tables. The first run keeps them, unless they depend on uniforms.
    fillers: Vec<(Routine, OnceLock<Planes>)>,
    main: Main,
    /// The input that the output equals, if there is one.
    pub(crate) copied_input: Option<usize>,
}

/// What computes the samples.
pub(crate) enum Main {
    Routine(Routine),
    Lookup(Lookup),
}

impl Native {
    pub(crate) fn new(fillers: Vec<Routine>, main: Main, copied_input: Option<usize>) -> Self {
        let fillers = fillers.into_iter().map(|filler| (filler, OnceLock::new())).collect();
        Self { fillers, main, copied_input }
    }

    /// The planes that it takes, among which are its tables.
    pub(crate) fn interface(&self) -> &Interface {
        match &self.main {
            Main::Routine(routine) => &routine.interface,
            Main::Lookup(lookup) => &lookup.interface,
        }
    }

    /// Fills the tables that are not kept yet.
    pub(crate) fn tables(&self, uniforms: &[u32]) -> Tables<'_> {
        let tables = self.fillers.iter().map(|(filler, kept)| match filler.has_uniforms {
            true => Cow::Owned(fill(filler, uniforms)),
            false => Cow::Borrowed(kept.get_or_init(|| fill(filler, uniforms))),
        });
        Tables(tables.collect())
    }

    /// Runs the kernel, with its tables as further inputs.
    pub(crate) fn run(
        &self,
        Tables(tables): &Tables<'_>,
        job: &Job<'_>,
        outputs: &mut [PlaneMut<'_>],
    ) -> Result<(), Trap> {
        let mut run = |job: &Job<'_>| match &self.main {
            Main::Routine(routine) => routine.run(job, outputs),
            Main::Lookup(lookup) => {
                lookup.run(job, outputs);
                Ok(())
            }
        };
        if tables.is_empty() {
            return run(job);
        }
        let tables = tables.iter().flat_map(|planes| planes.iter());
        let tables = tables.map(|data| Plane { data, stride: data.len() }.into());
        let inputs: SmallVec<[Window<'_>; 8]> = job.inputs.iter().copied().chain(tables).collect();
        run(&Job { inputs: &inputs, ..job.clone() })
    }

    pub(crate) fn listing(&self) -> String {
        let fillers =
            self.fillers.iter().map(|(routine, _)| format!("; tables\n{}", routine.code.listing()));
        let main = match &self.main {
            Main::Routine(routine) => routine.code.listing(),
            Main::Lookup(_) => "; each is looked up in the table\n".into(),
        };
        fillers.chain([format!("; samples\n{main}")]).collect()
    }
}

/// Runs a filler, and returns its tables.
fn fill(routine: &Routine, uniforms: &[u32]) -> Planes {
    let mut tables: Planes =
        routine.interface.outputs.iter().map(|layout| vec![0; layout.row_bytes()]).collect();
    let mut planes: Vec<_> =
        tables.iter_mut().map(|data| PlaneMut { stride: data.len(), data }).collect();
    routine
        .run(&Job { inputs: &[], uniforms, rows: 0..1, store: Store::Cached }, &mut planes)
        .expect("a table holds no trap");
    tables
}
