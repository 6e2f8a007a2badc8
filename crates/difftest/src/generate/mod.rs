//! Writes a random, well-typed shader in which nothing is undefined.
//!
//! Expressions have side effects and alias each other freely. Where GLSL leaves the order of
//! operands open, Raddle is held to glslc's, which is from left to right. What a program computes is
//! mixed into a hash, stored in its buffers and images, or written to its fragment outputs.

mod expression;
mod forms;
mod image;
mod interface;
mod statement;
mod template;
mod types;

use std::collections::BTreeSet;
use std::rc::Rc;

use fastrand::Rng;
use raddle::ir::{Scalar, Type};

use crate::case::{Case, Kind, LANES, Resource, Specialization, Stage};
use forms::Feature;
use template::Form;
use types::{Ty, component};

/// How many results that round each invocation keeps.
const ROUNDED_RESULTS: u32 = 4;

/// What an expression may do. Each level allows more than the one before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    /// Only what `OpSpecConstantOp` can, on specialization constants.
    Specialized,
    /// Any function of literals and other constants.
    Constant,
    /// It may read variables.
    Pure,
    /// It may change them.
    Effects,
    /// It may depend on which invocations run it, as the control flow around it defines that.
    Structured,
    /// It may need all invocations to run it.
    Uniform,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Storage {
    Constant,
    Specialized,
    /// Anything else that is only read.
    Input,
    Private,
    /// A buffer or shared memory.
    Memory,
    /// A member of a node. Its text follows a reference.
    Heap,
}

#[derive(Clone)]
struct Variable {
    text: String,
    ty: Ty,
    storage: Storage,
}

struct Function {
    name: String,
    result: Ty,
    /// The qualifier and type of each.
    parameters: Vec<(&'static str, Ty)>,
    level: Level,
    is_overloaded: bool,
}

/// How one program differs from the next in style. Programs that each overdo something find more
/// faults than programs that are all average.
struct Habits {
    /// The share of expressions that are assignments.
    effects: f64,
    /// The share of statements that hold others.
    nesting: f64,
    /// How deep expressions are.
    depth: u32,
    /// The share of variables that count for the result. The code for the others is dead.
    observed: f64,
}

struct Generator {
    rng: Rng,
    stage: Stage,
    /// Whether it leaves out what the CPU refuses, and mip levels.
    is_for_cpu: bool,
    /// Whether it leaves out what most other languages lack.
    is_for_targets: bool,
    habits: Habits,
    /// The scalars that the program computes with.
    scalars: Vec<Scalar>,
    has_references: bool,
    forms: Rc<Vec<Form>>,
    rounded_forms: Rc<Vec<Form>>,

    /// The lines before `main`.
    top: Vec<String>,
    /// The statements that give variables their first values.
    prologue: Vec<String>,
    resources: Vec<Resource>,
    constants: Vec<Specialization>,
    structs: Vec<Ty>,
    functions: Vec<Rc<Function>>,
    /// The matrices that need an overload of `tame`.
    tamed_matrices: BTreeSet<Type>,
    names: u32,

    /// What is in scope, the oldest first.
    variables: Vec<Variable>,
    level: Level,
    /// What the current function returns.
    result: Option<Ty>,
    /// How many more calls it may make. This bounds the size of the program once it is inlined.
    calls_left: u32,
    /// Whether literals are put between backticks, to be replaced later.
    marks_literals: bool,
}

/// The case with this seed.
pub(crate) fn generate(seed: u64) -> Case {
    write(seed, Audience::Vulkan)
}

/// A case that the interpreter takes.
pub(crate) fn generate_for_cpu(seed: u64) -> Case {
    write(seed, Audience::Cpu)
}

/// A case that OpenGL's GLSL, WGSL and HLSL can mostly express.
pub(crate) fn generate_for_targets(seed: u64) -> Case {
    write(seed, Audience::Targets)
}

/// What is to run a case.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Audience {
    Vulkan,
    Cpu,
    Targets,
}

fn write(seed: u64, audience: Audience) -> Case {
    let stage = if seed % 3 == 2 { Stage::Fragment } else { Stage::Compute };
    let mut rng = Rng::with_seed(seed);
    let is_for_targets = audience == Audience::Targets;
    let vulkan = if is_for_targets { 1 } else { [2, 1, 3, 0][seed as usize % 4] };
    // A program that ends invocations early cannot tell which still run together.
    let has_exits = rng.f64() < 0.25;
    let feature = match stage {
        Stage::Fragment => Feature::Fragments,
        Stage::Compute if vulkan > 0 && !is_for_targets && rng.bool() => Feature::Subgroups,
        Stage::Compute => Feature::None,
    };
    let mut generator = Generator::new(rng, stage, feature, audience);
    generator.has_references = vulkan > 0 && !is_for_targets && generator.chance(0.3);
    generator.level = if has_exits { Level::Effects } else { Level::Uniform };
    let exits: &[_] = match stage {
        _ if !has_exits => &[],
        Stage::Compute => &["return"],
        Stage::Fragment => &["return", "discard", "demote"],
    };
    let mut lines = generator.preamble(vulkan, feature);
    generator.declarations(vulkan);
    let functions: Vec<_> =
        (0..generator.rng.u32(..=4)).flat_map(|_| generator.function(exits)).collect();
    let main = generator.main(exits);
    let helpers = generator.helpers();
    let Generator { top, resources, constants, .. } = generator;
    lines.extend([top, helpers, functions, main].concat());
    let source = lines.join("\n") + "\n";
    // A device may take these differences in any row or column of a quad.
    let is_portable =
        !["dFdx(", "dFdy(", "fwidth(", "Coarse("].iter().any(|it| source.contains(it));
    Case {
        source,
        stage,
        vulkan,
        groups: [1; 3],
        is_portable,
        is_wild: false,
        resources,
        constants,
    }
}

impl Generator {
    fn new(mut rng: Rng, stage: Stage, feature: Feature, audience: Audience) -> Self {
        use Scalar::*;
        let (is_for_cpu, is_for_targets) =
            (audience == Audience::Cpu, audience == Audience::Targets);
        let mut sized = [I8, U8, I16, U16, I64, U64, F16, F64];
        rng.shuffle(&mut sized);
        let sized = &sized[..if is_for_targets { 0 } else { [0, 0, 1, 2, 3, 8][rng.usize(..6)] }];
        let habits = Habits {
            effects: [0.05, 0.15, 0.3][rng.usize(..3)],
            nesting: [0.2, 0.35, 0.5][rng.usize(..3)],
            depth: [1, 1, 2, 2, 3][rng.usize(..5)],
            observed: [0.3, 0.7, 1.0][rng.usize(..3)],
        };
        let [forms, rounded_forms] = [forms::EXACT, forms::ROUNDED].map(|lists| {
            let usable = lists.iter().filter(|list| [Feature::None, feature].contains(&list.1));
            let forms = usable.flat_map(|&(level, _, rows)| {
                rows.iter().map(move |&(result, scalars, template)| Form {
                    level,
                    result: result.into(),
                    scalars,
                    template: template.into(),
                })
            });
            let is_refused = |form: &Form| {
                audience != Audience::Vulkan && form.template.starts_with("interpolateAt")
            };
            Rc::new(forms.filter(|form| !is_refused(form)).collect())
        });
        Self {
            rng,
            stage,
            is_for_cpu,
            is_for_targets,
            habits,
            scalars: [&[Bool, I32, U32, F32], sized].concat(),
            has_references: false,
            forms,
            rounded_forms,
            top: Vec::new(),
            prologue: Vec::new(),
            resources: Vec::new(),
            constants: Vec::new(),
            structs: Vec::new(),
            functions: Vec::new(),
            tamed_matrices: BTreeSet::new(),
            names: 0,
            variables: Vec::new(),
            level: Level::Uniform,
            result: None,
            calls_left: 0,
            marks_literals: false,
        }
    }

    fn has_sized_types(&self) -> bool {
        self.scalars.iter().any(|scalar| !matches!(scalar.bits(), 1 | 32))
    }

    fn preamble(&mut self, vulkan: u8, feature: Feature) -> Vec<String> {
        let mut extensions = String::from(
            "EXT_scalar_block_layout EXT_nonuniform_qualifier EXT_control_flow_attributes \
             EXT_shader_atomic_int64 KHR_memory_scope_semantics",
        );
        extensions += match self.has_sized_types() {
            true => " EXT_shader_explicit_arithmetic_types",
            false => " EXT_shader_8bit_storage EXT_shader_16bit_storage",
        };
        if self.has_references {
            extensions += " EXT_buffer_reference EXT_buffer_reference_uvec2";
        }
        if feature == Feature::Fragments {
            extensions += " EXT_demote_to_helper_invocation";
        }
        if feature == Feature::Subgroups {
            for part in "vote ballot shuffle shuffle_relative arithmetic clustered quad".split(' ')
            {
                extensions += &format!(" KHR_shader_subgroup_{part}");
            }
            for part in ["int8", "int16", "int64", "float16"] {
                extensions += &format!(" EXT_shader_subgroup_extended_types_{part}");
            }
        }
        let mut lines = vec!["#version 460".into()];
        lines.extend(extensions.split(' ').map(|name| format!("#extension GL_{name} : require")));
        if vulkan >= 2 && self.chance(0.2) {
            lines.push("#pragma use_vulkan_memory_model".into());
        }
        lines
    }

    fn declarations(&mut self, vulkan: u8) {
        if self.has_references {
            self.top.push("layout(buffer_reference) buffer Node;".into());
        }
        for _ in 0..self.rng.u32(..=3) {
            let count = self.rng.u32(1..=3);
            let members: Rc<[_]> =
                (0..count).map(|it| (format!("m{it}"), self.new_type(1))).collect();
            let body: String = members.iter().map(|(name, ty)| format!(" {ty} {name};")).collect();
            let name = self.name("S");
            self.top.push(format!("struct {name} {{{body} }};"));
            self.structs.push(Ty::Struct(name.into(), members));
        }
        self.top.push("uint lane, hash = 1u, misfolded = 0u, spare; ivec3 spares;".into());
        self.declare("lane".into(), Scalar::U32.into(), Storage::Input);
        self.declare_results();
        if self.has_references {
            self.declare_nodes();
        }
        self.declare_push_constants();
        for kind in [Kind::UniformBuffer, Kind::StorageBuffer, Kind::StorageBuffer] {
            self.declare_block(kind);
        }
        if !self.has_sized_types() && !self.is_for_targets && self.chance(0.4) {
            self.declare_narrow_storage();
        }
        if self.chance(0.25) {
            self.declare_storage_image();
        }
        if self.chance(0.25) {
            self.declare_texture();
        }
        // Before SPIR-V 1.4, glslc converts the widths of specialization constants by invalid code.
        if self.chance(if vulkan < 2 && self.has_sized_types() { 0.1 } else { 0.6 }) {
            self.declare_specialization_constants();
        }
        for _ in 0..self.rng.u32(1..=4) {
            let (name, ty) = (self.name("g"), self.new_type(2));
            let (value, is_constant) = (self.literal(&ty), self.chance(0.3));
            if ty.holds(&Ty::Reference) {
                self.top.push(format!("{ty} {name};"));
                self.prologue.push(format!("{name} = {value};"));
                self.declare(name, ty, Storage::Private);
                continue;
            }
            self.top
                .push(format!("{}{ty} {name} = {value};", if is_constant { "const " } else { "" }));
            self.declare(name, ty, if is_constant { Storage::Constant } else { Storage::Private });
        }
        match self.stage {
            Stage::Fragment => self.declare_fragment_interface(),
            Stage::Compute => self.declare_workgroup(),
        }
    }

    fn declare_workgroup(&mut self) {
        let id = if self.chance(0.2) { ", local_size_x_id = 99" } else { "" };
        self.top.push(format!("layout(local_size_x = {LANES}{id}) in;"));
        self.declare(
            "gl_WorkGroupSize".into(),
            Type::vector(Scalar::U32, 3).into(),
            Storage::Input,
        );
        if self.chance(0.4) {
            let ty = self.new_type(2);
            let first = self.literal(&ty);
            self.top.push(format!("shared {} common_;", ty.clone().array(LANES)));
            self.prologue.push(format!("common_[lane] = {first};"));
            self.declare("common_[lane]".into(), ty, Storage::Memory);
        }
    }

    fn main(&mut self, exits: &[&'static str]) -> Vec<String> {
        let lane = match self.stage {
            Stage::Compute => "gl_LocalInvocationIndex",
            Stage::Fragment => "uint(gl_FragCoord.x) + 4u * uint(gl_FragCoord.y)",
        };
        let shared = self.variables.iter().find(|it| it.text == "common_[lane]").cloned();
        let mut body = Vec::new();
        self.calls_left = 5;
        for _ in 0..3 {
            let ty = self.new_type(2);
            body.push(self.declaration(ty));
        }
        for _ in 0..self.rng.u32(5..=10) {
            body.extend(self.statement(3, exits));
            if let Some(Variable { ty, .. }) = &shared
                && exits.is_empty()
                && self.chance(0.3)
            {
                let fences = "memoryBarrier memoryBarrierBuffer memoryBarrierImage memoryBarrierShared groupMemoryBarrier";
                let (name, fence) =
                    (self.name("v"), self.pick(fences.split(' ')).unwrap_or_default());
                body.push(format!(
                    "{fence}(); barrier(); {ty} {name} = common_[lane ^ 1u]; barrier();"
                ));
                self.declare(name, ty.clone(), Storage::Private);
            }
        }
        let is_private =
            |it: &Variable| it.storage == Storage::Private || it.text == "common_[lane]";
        for (index, variable) in self.variables.clone().into_iter().filter(is_private).enumerate() {
            if self.chance(self.habits.observed) {
                let mixed = statement::mix_into_hash(&variable.ty.leaves(&variable.text));
                body.push(format!("{mixed} hashes[lane][{}] += hash;", 1 + index % 7));
            }
        }
        body.push("hashes[lane][0] = hash; misfolds[lane] = misfolded;".into());
        let head = format!("void main() {{ lane = {lane}; {}", self.prologue.join(" "));
        [vec![head], body.iter().map(|line| format!("    {line}")).collect(), vec!["}".into()]]
            .concat()
    }

    /// `hide` gives its operand, but no compiler can know that. `tame` does for a matrix what
    /// [`Self::tame`] writes out for a vector.
    fn helpers(&mut self) -> Vec<String> {
        let hide =
            |ty: Ty| format!("{ty} hide({ty} x) {{ return misfolds[lane] == 0u ? x : {ty}(1); }}");
        let mut lines: Vec<_> = self.scalars.iter().map(|&scalar| hide(scalar.into())).collect();
        for ty in self.tamed_matrices.clone() {
            let column = Type::vector(component(ty), ty.rows());
            let columns: Vec<_> =
                (0..ty.columns()).map(|it| self.tame(column, format!("m[{it}]"))).collect();
            let ty = Ty::from(ty);
            lines.push(format!("{ty} tame({ty} m) {{ return {ty}({}); }}", columns.join(", ")));
        }
        lines
    }

    /// A type with at most 16 scalars, and with arrays at most `depth` deep.
    fn new_type(&mut self, depth: u32) -> Ty {
        let scalar = self.scalars[self.rng.usize(..self.scalars.len())];
        let rows = self.rng.u32(..=5).saturating_sub(1).max(1);
        let ty = match self.rng.u32(..10) {
            0 | 1 if depth > 0 => {
                // glslc builds wrong constants for an array that holds just one array of matrices.
                let element = self.new_type(depth - 1);
                let least = 1 + u32::from(matches!(element, Ty::Array(..)));
                element.array(self.rng.u32(least..=3))
            }
            2 | 3 if !self.structs.is_empty() => {
                self.structs[self.rng.usize(..self.structs.len())].clone()
            }
            4 if self.has_references => Ty::Reference,
            _ if scalar.is_float() && rows > 1 && self.rng.bool() => {
                Type::matrix(scalar, self.rng.u32(2..=4), rows).into()
            }
            _ => Type::vector(scalar, rows).into(),
        };
        if ty.leaves("").len() <= 16 { ty } else { self.new_type(depth) }
    }

    /// The type of a variable in scope, or of a part of one.
    fn used_type(&mut self) -> Ty {
        let mut ty = self.variables[self.rng.usize(..self.variables.len())].ty.clone();
        while self.chance(0.55)
            && let Some((_, part)) = self.pick(ty.parts())
        {
            ty = part;
        }
        ty
    }

    fn declare(&mut self, text: String, ty: Ty, storage: Storage) {
        self.variables.push(Variable { text, ty, storage });
    }

    /// Adds a form that only this program has. It counts several times, or it would be seldom used.
    fn add_form(&mut self, level: Level, result: &str, template: String) {
        let form = || Form {
            level,
            result: result.into(),
            scalars: forms::ANY,
            template: template.clone(),
        };
        let forms = Rc::get_mut(&mut self.forms).expect("no form is being filled");
        forms.extend(std::iter::repeat_with(form).take(6));
    }

    /// Runs `write` at `level`, unless the level is lower already.
    fn at_most<T>(&mut self, level: Level, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.level;
        self.level = outer.min(level);
        let written = write(self);
        self.level = outer;
        written
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.rng.f64() < probability
    }

    fn pick<T>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        self.rng.choice(items.into_iter().collect::<Vec<T>>())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use raddle_glsl_tables::function::FUNCTIONS;

    /// Parts of the names of the functions that need another stage, a device extension or an image
    /// with several samples, or that glslc lacks. Other tests compile those.
    #[rustfmt::skip]
    const LEFT_OUT: &[&str] = &[
        "ARB", "ARM", "EXT", "NV", "Emit", "EndPrimitive", "EndStream", "coopMat", "Rotate", "QuadAll", "QuadAny",
        "Samples", "subpass", "controlBarrier", "QueryLOD", "halfBits", "ToHalf",
    ];

    #[test]
    fn programs_call_every_built_in() {
        let names = FUNCTIONS.iter().map(|row| row.name);
        let mut missing: BTreeSet<_> =
            names.filter(|name| !LEFT_OUT.iter().any(|it| name.contains(it))).collect();
        let is_complete = (0..3000).map(super::generate).any(|case| {
            case.source
                .split(|it: char| !it.is_alphanumeric())
                .for_each(|word| _ = missing.remove(word));
            missing.is_empty()
        });
        assert!(is_complete, "no program calls {missing:?}");
    }
}
