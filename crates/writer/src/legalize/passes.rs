//! The passes that replace what a language lacks, in order.

use raddle_ir::spirv::{BuiltIn, Decoration, ExecutionModel, StorageClass};
use raddle_ir::{ConstantKind, Func, Global, Intrinsic, Line, Module, Op, Type, TypeData, verify};
use raddle_opt::pipeline::Step::{Analyze, If, Pipeline};
use raddle_opt::pipeline::{self, Subject, fallible_pass, pass};
use raddle_opt::{legalize, remove_unreachable_code};

use super::{
    Facts, Uses, buffers, calls, freeze, has_texel_fetch_offset, interface, invocation,
    is_small_offset, resources, varyings,
};
use crate::language::glsl::opengl;
use crate::slots::Key;
use crate::{Language, Options, Unsupported, dialect};

type Step = pipeline::Step<EntryPoint>;

/// Rewrites a module until the language has a form for what the entry point does, as far as it can have one.
pub const LEGALIZE: Step = Pipeline(
    "legalize-for-glsl",
    &[
        UNREACHABLE_CODE,
        If(EntryPoint::leaves_vulkan, &[DROP_NOTES]),
        LEGALIZE_CALLS,
        ROUNDING_MODES,
        TEXEL_OFFSETS,
        FAST_MATH,
        TESSELLATION_MODES,
        If(EntryPoint::leaves_vulkan, &[DROP_INTERFACE, BUILTIN_UNIFORMS]),
        If(|it| it.options.flips_y || it.options.has_gl_depth, &[ADJUST_POSITION]),
        If(EntryPoint::leaves_vulkan, &[FLATTEN_VARYINGS]),
        If(|it| it.options.language.is_glsl(), &[RESHAPE_VARYINGS]),
        If(EntryPoint::is_tessellation_control, &[INVOCATION_INDICES]),
        If(
            EntryPoint::leaves_vulkan,
            &[
                SAMPLERS,
                BUFFER_LAYOUTS,
                FREEZE_SIZES,
                SUPPLY_FUNCTIONS,
                Analyze(|it| it.facts.uses = Uses::of(&it.module, &it.functions)),
            ],
        ),
    ],
);

const UNREACHABLE_CODE: Step = pass("unreachable-code", |it| {
    it.module.functions.values_mut().for_each(remove_unreachable_code);
});

const LEGALIZE_CALLS: Step = fallible_pass("legalize-calls", |it| {
    it.functions = calls::simplify_calls(&mut it.module, it.position, it.options.language)?;
    Ok(())
});

const ROUNDING_MODES: Step = pass("rounding-modes", |it| {
    for &func in &it.functions {
        legalize::expand_rounding_modes(&mut it.module.functions[func]);
    }
});

const TEXEL_OFFSETS: Step = pass("texel-offsets", |it| {
    let Module { types, constants, functions, .. } = &mut it.module;
    let is_glsl = it.options.language.is_glsl();
    for &func in &it.functions {
        legalize::add_texel_offsets(&mut functions[func], |function, inst, offset| {
            is_glsl
                && has_texel_fetch_offset(types, function, inst)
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

/// `debugPrintfEXT` and assumptions change no result, and only Vulkan has them.
const DROP_NOTES: Step = pass("drop-notes", |it| {
    let Module { constants, functions, .. } = &mut it.module;
    for &func in &it.functions {
        let function = &mut functions[func];
        for block in function.blocks.keys() {
            let mut insts = std::mem::take(&mut function.blocks[block].insts);
            insts.retain(|&inst| match (function[inst].op, function.args(inst)) {
                (Op::Intrinsic(Intrinsic::ExtInst), &[set, ..]) if function[inst].ty == Type::VOID => {
                    let Op::Constant(set) = function[set].op else { return true };
                    !matches!(&constants[set].kind, ConstantKind::String(name) if name.starts_with("NonSemantic."))
                }
                (op, _) => op != Op::Intrinsic(Intrinsic::AssumeTrueKHR),
            });
            function.blocks[block].insts = insts;
        }
    }
});

const DROP_INTERFACE: Step = pass("drop-interface", varyings::drop_unused);

const BUILTIN_UNIFORMS: Step = pass("builtin-uniforms", |it| {
    use BuiltIn::*;
    let language = it.options.language;
    let mut add = |key, name, members: &[_]| {
        let global = legalize::builtins_from_uniform(
            &mut it.module,
            it.position,
            &it.functions,
            name,
            members,
        );
        let Some(global) = global else { return };
        let (set, binding) = Key::home(key);
        let own = &mut it.module.globals[global].annotations;
        *own = std::mem::take(own)
            .with(Decoration::DescriptorSet, &[set])
            .with(Decoration::Binding, &[binding]);
        it.facts.keys.insert(global, key);
    };
    if language.is_hlsl() {
        add(Key::Groups, "Groups", &[(NumWorkgroups, "count", false)]);
    }
    if it.options.adds_base_vertex && language != Language::Msl {
        let mut members =
            vec![(BaseVertex, "first_vertex", false), (BaseInstance, "first_instance", false)];
        members.extend(language.is_hlsl().then_some((VertexIndex, "first_vertex", true)));
        members.extend((language != Language::Wgsl).then_some((
            InstanceIndex,
            "first_instance",
            true,
        )));
        add(Key::Base, "Base", &members);
    }
});

const ADJUST_POSITION: Step = pass("adjust-position", |it| {
    let Options { flips_y, has_gl_depth, .. } = it.options;
    legalize::adjust_position(&mut it.module, it.position, &it.functions, flips_y, has_gl_depth);
});

const FLATTEN_VARYINGS: Step = fallible_pass("flatten-varyings", varyings::flatten);

const SAMPLERS: Step = fallible_pass("samplers", |it| {
    let refused = |what: &str| Unsupported(what.into());
    if it.options.language.is_opengl() {
        let pairs = legalize::combine_samplers(&mut it.module, &it.functions).map_err(refused)?;
        let keyed = |(combined, _, sampler): (Global, Global, Option<Global>)| {
            Some((combined, resources::key_of(&it.module, sampler?)))
        };
        it.facts.samplers.extend(pairs.into_iter().filter_map(keyed));
    } else {
        let pairs = legalize::split_samplers(&mut it.module, &it.functions).map_err(refused)?;
        it.facts.halves.extend(pairs.into_iter().map(|[_, sampler]| sampler));
    }
    Ok(())
});

const BUFFER_LAYOUTS: Step = fallible_pass("buffer-layouts", buffers::fit_layouts);

const FREEZE_SIZES: Step = pass("freeze-sizes", freeze::freeze_sizes);

const SUPPLY_FUNCTIONS: Step = pass("supply-functions", |it| {
    let (language, count) = (it.options.language, it.module.functions.len());
    legalize::supply_functions(&mut it.module, &it.functions, |_, function, inst| {
        match language.is_glsl() {
            false => dialect::lacks(language, function, inst),
            true => opengl::lacks(language.version(), function, inst),
        }
    });
    if it.module.functions.len() > count {
        it.functions = it.module.callees_first([it.module.entry_points[it.position].function]);
    }
});

/// One entry point of a module, on its way to a shading language.
pub struct EntryPoint {
    /// The module as it is now.
    pub module: Module,
    pub(crate) position: usize,
    /// The functions that the entry point reaches, each after those that it calls.
    pub(crate) functions: Vec<Func>,
    pub(crate) options: Options,
    pub(crate) facts: Facts,
    /// The place of what was last refused.
    pub(crate) line: Option<Line>,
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
        Self::for_target(module, position, Options::new(Language::Glsl))
    }

    /// The same, for another language than Vulkan GLSL.
    pub fn for_target(module: Module, position: usize, options: Options) -> Self {
        let functions = module.callees_first([module.entry_points[position].function]);
        Self { module, position, functions, options, facts: Facts::default(), line: None }
    }

    pub(crate) fn globals(&self) -> Vec<Global> {
        legalize::reached_globals(&self.module, self.position, &self.functions)
    }

    /// The storage class of a global, and the type of what it holds.
    pub(crate) fn variable(&self, global: Global) -> (StorageClass, Type) {
        match self.module.types.get(self.module.globals[global].ty) {
            TypeData::Pointer(class, ty) => (class, ty),
            _ => panic!("the type of {global} is not a pointer"),
        }
    }

    /// An error about `global`, which is placed where that is first used.
    pub(crate) fn refuse(&mut self, global: Global, what: impl Into<String>) -> Unsupported {
        self.line = Uses::of(&self.module, &self.functions).lines.get(&global).copied();
        Unsupported(what.into())
    }

    fn leaves_vulkan(&self) -> bool {
        self.options.language != Language::Glsl
    }

    fn is_tessellation_control(&self) -> bool {
        self.module.entry_points[self.position].stage == ExecutionModel::TessellationControl
    }
}
