//! The passes that replace what GLSL lacks, in order.

use raddle_ir::spirv::ExecutionModel;
use raddle_ir::{Func, Module, verify};
use raddle_opt::pipeline::Step::{If, Pipeline};
use raddle_opt::pipeline::{self, Subject, fallible_pass, pass};
use raddle_opt::{legalize, remove_unreachable_code};

use super::{calls, has_texel_fetch_offset, interface, invocation, is_small_offset};
use crate::Unsupported;

type Step = pipeline::Step<EntryPoint>;

/// Rewrites a module until GLSL has a form for what the entry point does, as far as it can have one.
pub const LEGALIZE: Step = Pipeline(
    "legalize-for-glsl",
    &[
        UNREACHABLE_CODE,
        LEGALIZE_CALLS,
        ROUNDING_MODES,
        TEXEL_OFFSETS,
        FAST_MATH,
        TESSELLATION_MODES,
        RESHAPE_VARYINGS,
        If(EntryPoint::is_tessellation_control, &[INVOCATION_INDICES]),
    ],
);

const UNREACHABLE_CODE: Step = pass("unreachable-code", |it| {
    it.module.functions.values_mut().for_each(remove_unreachable_code);
});

const LEGALIZE_CALLS: Step = fallible_pass("legalize-calls", |it| {
    it.functions = calls::simplify_calls(&mut it.module, it.position)?;
    Ok(())
});

const ROUNDING_MODES: Step = pass("rounding-modes", |it| {
    for &func in &it.functions {
        legalize::expand_rounding_modes(&mut it.module.functions[func]);
    }
});

const TEXEL_OFFSETS: Step = pass("texel-offsets", |it| {
    let Module { types, constants, functions, .. } = &mut it.module;
    for &func in &it.functions {
        legalize::add_texel_offsets(&mut functions[func], |function, inst, offset| {
            has_texel_fetch_offset(types, function, inst)
                && is_small_offset(constants, function, offset)
        });
    }
});

const FAST_MATH: Step = pass("fast-math", |it| {
    legalize::expand_fast_math(&mut it.module, it.position, &it.functions);
});

const TESSELLATION_MODES: Step = fallible_pass("tessellation-modes", |it| {
    interface::complete_modes(&mut it.module, it.position)
});

const RESHAPE_VARYINGS: Step = fallible_pass("reshape-varyings", |it| {
    interface::reshape_varyings(&mut it.module, it.position, &it.functions)
});

const INVOCATION_INDICES: Step =
    pass("invocation-indices", |it| invocation::reload_indices(&mut it.module, &it.functions));

/// One entry point of a module, on its way to GLSL.
pub struct EntryPoint {
    /// The module as it is now.
    pub module: Module,
    position: usize,
    /// The functions that the entry point reaches, each after those that it calls.
    pub(crate) functions: Vec<Func>,
}

impl Subject for EntryPoint {
    type Error = Unsupported;
    const STEPS: &'static [Step] = &[LEGALIZE];

    fn module(&self) -> &Module {
        &self.module
    }

    /// The module need not be structured yet.
    fn verify(&self) -> Result<(), verify::Error> {
        verify::verify_code(&self.module)
    }
}

impl EntryPoint {
    /// The entry point at this position in `module`.
    ///
    /// # Panics
    /// If there is no such entry point.
    pub fn new(module: Module, position: usize) -> Self {
        let functions = module.callees_first([module.entry_points[position].function]);
        Self { module, position, functions }
    }

    fn is_tessellation_control(&self) -> bool {
        self.module.entry_points[self.position].stage == ExecutionModel::TessellationControl
    }
}
