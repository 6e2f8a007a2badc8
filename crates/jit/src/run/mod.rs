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

use crate::job::Job;
pub use grid::Spread;
pub(crate) use grid::{Gangs, GridRoutine};
pub(crate) use lookup::Lookup;
pub(crate) use routine::{MAX_PLANE_BYTES, Routine};

/// The planes of the lookup tables that one routine fills.
type Tables = Vec<Vec<u8>>;

/// A kernel as machine code.
pub(crate) struct Native {
    /// Each routine that fills tables. The first run keeps them, unless they depend on uniforms.
    fillers: Vec<(Routine, OnceLock<Tables>)>,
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

    /// Fills the tables that are not kept yet, and runs the kernel with them as further inputs.
    pub(crate) fn run(&self, job: &Job<'_>, outputs: &mut [PlaneMut<'_>]) -> Result<(), Trap> {
        let tables: Vec<Cow<'_, Tables>> = (self.fillers.iter())
            .map(|(filler, kept)| match filler.has_uniforms {
                true => Cow::Owned(fill(filler, job.uniforms)),
                false => Cow::Borrowed(kept.get_or_init(|| fill(filler, job.uniforms))),
            })
            .collect();
        let tables = tables
            .iter()
            .flat_map(|planes| planes.iter())
            .map(|data| Plane { data, stride: data.len() });
        let inputs: Vec<_> = job.inputs.iter().copied().chain(tables).collect();
        let job = Job { inputs: &inputs, ..job.clone() };
        match &self.main {
            Main::Routine(routine) => routine.run(&job, outputs)?,
            Main::Lookup(lookup) => lookup.run(&job, outputs),
        }
        Ok(())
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
fn fill(routine: &Routine, uniforms: &[u32]) -> Tables {
    let mut tables: Tables =
        routine.interface.outputs.iter().map(|layout| vec![0; layout.row_bytes()]).collect();
    let mut planes: Vec<_> =
        tables.iter_mut().map(|data| PlaneMut { stride: data.len(), data }).collect();
    routine
        .run(&Job { inputs: &[], uniforms, rows: 0..1, non_temporal: false }, &mut planes)
        .expect("a table holds no trap");
    tables
}
