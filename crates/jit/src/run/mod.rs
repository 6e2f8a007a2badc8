//! Runs machine code on planes: first that of the kernel's tables, then its own.

mod border;
mod cache;
mod curve;
mod executable;
mod pass;
mod scatter;

use std::borrow::Cow;

use raddle_ir::kernel::{Plane, PlaneMut, Trap};

use crate::job::Job;
pub(crate) use curve::Curve;
pub(crate) use pass::{MAX_PLANE_BYTES, Pass};

/// The planes of the tables that one pass fills.
type Tables = Vec<Vec<u8>>;

/// A kernel as machine code.
pub(crate) struct Native {
    /// Each pass that fills tables, with what it gave unless that depends on uniforms.
    fillers: Vec<(Pass, Option<Tables>)>,
    main: Main,
    /// The input that the output equals, if there is one.
    pub(crate) copied_input: Option<usize>,
}

/// What computes the samples.
pub(crate) enum Main {
    Pass(Pass),
    Curve(Curve),
}

impl Native {
    pub(crate) fn new(fillers: Vec<Pass>, main: Main, copied_input: Option<usize>) -> Self {
        let with_tables = |pass: Pass| {
            let tables = (!pass.has_uniforms)
                .then(|| fill(&pass, &vec![0; pass.interface.uniforms as usize]));
            (pass, tables)
        };
        Self { fillers: fillers.into_iter().map(with_tables).collect(), main, copied_input }
    }

    pub(crate) fn run(&self, job: &Job<'_>, outputs: &mut [PlaneMut<'_>]) -> Result<(), Trap> {
        let tables: Vec<Cow<'_, Tables>> = (self.fillers.iter())
            .map(|(pass, fixed)| {
                fixed.as_ref().map_or_else(|| Cow::Owned(fill(pass, job.uniforms)), Cow::Borrowed)
            })
            .collect();
        let tables =
            tables.iter().flat_map(|it| it.iter()).map(|data| Plane { data, stride: data.len() });
        let inputs: Vec<_> = job.inputs.iter().copied().chain(tables).collect();
        let job = Job { inputs: &inputs, ..job.clone() };
        match &self.main {
            Main::Pass(pass) => pass.run(&job, outputs)?,
            Main::Curve(curve) => curve.run(&job, outputs),
        }
        Ok(())
    }

    pub(crate) fn listing(&self) -> String {
        let fillers =
            self.fillers.iter().map(|(pass, _)| format!("; tables\n{}", pass.code.listing()));
        let main = match &self.main {
            Main::Pass(pass) => pass.code.listing(),
            Main::Curve(_) => "; each is looked up in the table\n".into(),
        };
        fillers.chain([format!("; samples\n{main}")]).collect()
    }
}

fn fill(pass: &Pass, uniforms: &[u32]) -> Tables {
    let mut tables: Tables =
        pass.interface.outputs.iter().map(|layout| vec![0; layout.row_bytes()]).collect();
    let mut planes: Vec<_> =
        tables.iter_mut().map(|data| PlaneMut { stride: data.len(), data }).collect();
    pass.run(&Job { inputs: &[], uniforms, rows: 0..1, streams: false }, &mut planes)
        .expect("a table holds no trap");
    tables
}
