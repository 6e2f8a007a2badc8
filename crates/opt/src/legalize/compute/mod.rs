//! Turns a compute shader into a [`ComputeKernel`], which is what the JIT takes.
//!
//! The first passes make the shader one function whose variables are initialized and whose loops are
//! counted. `scalarize` then writes the kernel in one walk over that function. A shader on a canvas gets
//! the passes of [`canvas`](super::canvas) after that.
//!
//! | Module | Job |
//! |---|---|
//! | `initialize` | Gives variables their first values |
//! | `jumps` | Makes loops trap at the limit on jumps |
//! | `scalarize` | The walk: control flow, composites, pointers, atomics and images |
//! | `functions`, `subgroups` | The built-in functions, in terms of [`Number`](crate::number::Number)s |
//! | `location` | Loads and stores of numbers at byte offsets |
//! | `texel`, `sample` | Formats of texels, and sampling |

mod functions;
mod initialize;
mod jumps;
mod location;
mod sample;
mod scalarize;
mod subgroups;
mod texel;

use raddle_ir::cfg::Cfg;
use raddle_ir::compute::{ComputeKernel, Grid};
use raddle_ir::dispatch::{MAX_JUMPS, Refusal, Sampling, Settings};
use raddle_ir::entity::{Entity, Table};
use raddle_ir::kernel::Kernel;
use raddle_ir::query::{insts, line_of};
use raddle_ir::spirv::ExecutionModel;
use raddle_ir::{Func, Module, Op, verify};

use super::calls::MAX_COPIED;
use super::canvas::{Canvas, Layout, fold, has_subgroup_functions, samples};
use super::inline_functions;
use crate::pipeline::Step::{If, Pipeline};
use crate::pipeline::{Subject, fallible_pass, pass};
use crate::transform::dead_code::clear_unreachable_blocks;
use crate::{promote, simplify};
use initialize::{holds_handle, initialize_locals, initialize_privates};

type Step = crate::pipeline::Step<ComputeShader>;

/// The kernel that runs a compute shader of `module`, which must be verified.
///
/// It may keep values in scalar locals and have needless code, so it still wants the usual passes.
pub fn compute_kernel(
    module: &Module,
    settings: &Settings,
    sampling: &Sampling,
) -> Result<ComputeKernel, Refusal> {
    let mut shader = ComputeShader::new(module.clone(), settings.clone(), sampling.clone())?;
    LEGALIZE.try_apply(&mut shader)?;
    let (kernel, grid) = shader.finish();
    Ok(ComputeKernel { kernel, grid })
}

pub(super) const LEGALIZE: Step = Pipeline(
    "legalize",
    &[
        INITIALIZE_LOCALS,
        If(|shader| shader.functions.len() > 1, &[INLINE_ALL]),
        INITIALIZE_PRIVATES,
        If(ComputeShader::has_handles_in_locals, &[PROMOTE_HANDLES]),
        COUNT_JUMPS,
        SCALARIZE,
        If(|shader| shader.canvas.is_some(), &[EXPOSE_OFFSETS, RESOLVE_SAMPLES, RELAX_ARITHMETIC]),
    ],
);

const INITIALIZE_LOCALS: Step = pass("initialize-locals", |shader| {
    shader.functions.iter().for_each(|&func| initialize_locals(&mut shader.module, func));
});

const INLINE_ALL: Step = fallible_pass("inline-all", |shader| {
    let is_chosen = shader.module.functions.keys().map(|func| func != shader.main).collect();
    let functions = std::mem::replace(&mut shader.functions, vec![shader.main]);
    inline_functions(&mut shader.module, &functions, &is_chosen).map_err(|_| Refusal {
        what: format!("calls that come to more than {MAX_COPIED} instructions when inlined"),
        line: None,
    })
});

const INITIALIZE_PRIVATES: Step =
    pass("initialize-privates", |shader| initialize_privates(&mut shader.module, shader.main));

const PROMOTE_HANDLES: Step =
    pass("promote-handles", |shader| promote(&mut shader.module.functions[shader.main]));

const COUNT_JUMPS: Step = pass("count-jumps", |shader| {
    let Module { types, functions, .. } = &mut shader.module;
    let limit = shader.settings.max_jumps.min(MAX_JUMPS);
    shader.grid.loops = jumps::count_jumps(types, &mut functions[shader.main], limit);
});

const SCALARIZE: Step = fallible_pass("scalarize", |shader| {
    (shader.module, shader.grid) = scalarize::scalarize(shader)?;
    shader.main = Func::new(0);
    shader.functions = vec![shader.main];
    Ok(())
});

const EXPOSE_OFFSETS: Step = pass("expose-offsets", |shader| {
    let Module { constants, functions, .. } = &mut shader.module;
    fold::expose_offsets(&mut functions[shader.main], constants, &shader.grid.table);
});

const RESOLVE_SAMPLES: Step = pass("resolve-samples", |shader| {
    let function = &mut shader.module.functions[shader.main];
    samples::resolve_samples(function);
    simplify(function);
});

const RELAX_ARITHMETIC: Step = pass("relax-arithmetic", |shader| {
    fold::relax_arithmetic(&mut shader.module.functions[shader.main])
});

/// A compute shader, or any shader on a canvas, on its way to a kernel, and what its passes need to know.
pub struct ComputeShader {
    /// The module as it is now.
    pub module: Module,
    /// What the kernel needs around it, as far as that is known yet.
    pub grid: Grid,
    settings: Settings,
    sampling: Sampling,
    canvas: Option<Canvas>,
    layout: Layout,
    main: Func,
    /// The functions that `main` reaches, each after those that it calls.
    functions: Vec<Func>,
}

impl Subject for ComputeShader {
    type Error = Refusal;
    const STEPS: &'static [Step] = &[LEGALIZE];

    fn module(&self) -> &Module {
        &self.module
    }

    /// The input's hints may be wrong, which the structurizer mends.
    fn verify(&self) -> Result<(), verify::Error> {
        verify::verify_code(&self.module)
    }
}

impl ComputeShader {
    /// The shader that `settings` picks from a verified module, unless that is recursive or of
    /// another stage.
    pub fn new(module: Module, settings: Settings, sampling: Sampling) -> Result<Self, Refusal> {
        Self::with(module, settings, sampling, None)
    }

    /// The same for a compute shader or a fragment shader that draws on `canvas`.
    pub fn on_canvas(
        module: Module,
        settings: Settings,
        sampling: Sampling,
        canvas: Canvas,
    ) -> Result<Self, Refusal> {
        Self::with(module, settings, sampling, Some(canvas))
    }

    fn with(
        mut module: Module,
        settings: Settings,
        sampling: Sampling,
        canvas: Option<Canvas>,
    ) -> Result<Self, Refusal> {
        let entry = module.entry_points.get(settings.entry_point);
        let layout = match (entry.map(|entry| entry.stage), &canvas) {
            (Some(ExecutionModel::GLCompute), _) => {
                Layout::Compute(canvas.as_ref().map_or([0; 2], |it| it.groups))
            }
            (Some(ExecutionModel::Fragment), Some(canvas)) => {
                // Subgroup functions may count on each four lanes being a quad.
                let has_quads = canvas.has_quads || has_subgroup_functions(&module);
                Layout::Fragment { row_bit: if has_quads { 1 } else { 3 } }
            }
            _ => {
                return Err(Refusal {
                    what: "an entry point that is not a compute shader".into(),
                    line: None,
                });
            }
        };
        let main = module.entry_points[settings.entry_point].function;
        // The verifier does not look at code that nothing reaches, so that may hold anything.
        for function in module.functions.values_mut() {
            clear_unreachable_blocks(function, &Cfg::new(function));
        }
        let functions = module.callees_first([main]);
        refuse_recursion(&module, &functions)?;
        raddle_ir::dispatch::check_types(&module, &functions)?;
        Ok(Self {
            module,
            grid: Grid::default(),
            settings,
            sampling,
            canvas,
            layout,
            main,
            functions,
        })
    }

    pub(super) fn layout(&self) -> Layout {
        self.layout
    }

    /// The kernel that it has become, which has no planes declared.
    pub(super) fn finish(self) -> (Kernel, Grid) {
        let Self { module, main: entry, grid, .. } = self;
        let uniforms = grid.parameters.len() as u32;
        (Kernel { module, entry, inputs: Vec::new(), outputs: Vec::new(), uniforms }, grid)
    }

    fn has_handles_in_locals(&self) -> bool {
        let function = &self.module.functions[self.main];
        let mut locals = function.values().filter(|&value| function[value].op == Op::Local);
        locals.any(|local| holds_handle(&self.module.types, function[local].ty))
    }
}

/// In an order that has callees first, only a recursive call names a function that is yet to come.
fn refuse_recursion(module: &Module, order: &[Func]) -> Result<(), Refusal> {
    let mut is_finished = Table::filled(module.functions.len(), false);
    for &func in order {
        let function = &module.functions[func];
        for inst in insts(function) {
            if matches!(function[inst].op, Op::Call(callee) if !is_finished[callee]) {
                return Err(Refusal {
                    what: "a recursive call".into(),
                    line: line_of(function, inst),
                });
            }
        }
        is_finished[func] = true;
    }
    Ok(())
}
