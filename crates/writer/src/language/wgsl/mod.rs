//! WGSL, as both Tint and naga take it.

mod constants;
mod images;
mod print;
mod uniformity;

use std::collections::BTreeSet;
use std::rc::Rc;

use raddle_ir::spirv::{
    BuiltIn, Decoration, ExecutionMode, ExecutionModel as Stage, StorageClass as Class,
};
use raddle_ir::{Effect, Global, Intrinsic, Module, Op, Scalar, Type, TypeData, Value};

pub(crate) use uniformity::Summaries;

use crate::build::{Lowering, Place};
use crate::dialect::{
    Access, Atomic, Declared, Dialect, Field, Head, Memory, Port, Query, Sample, Source,
};
use crate::function::Draft;
use crate::names::{Words, without_shape};
use crate::slots::Kind as Resource;
use crate::tree::{self, Expr, Form, Kind, Role, Stmt, VarData, walk};
use crate::unit::types::TypeName;
use crate::unit::{Known, Shape, Spelled, Unit};
use crate::{Result, unsupported};

static KEYWORDS: Words = Words::new(
    "alias break case const const_assert continue continuing default diagnostic discard else enable \
    false fn for if let loop override requires return struct switch true var while NULL Self abstract \
    active alignas alignof as asm asm_fragment async attribute auto await become binding_array cast \
    catch class co_await co_return co_yield coherent column_major common compile compile_fragment \
    concept const_cast consteval constexpr constinit crate debugger decltype delete demote \
    demote_to_helper do dynamic_cast enum explicit export extends extern external fallthrough filter \
    final finally friend from fxgroup get goto groupshared highp impl implements import inline \
    instanceof interface layout lowp macro macro_rules match mediump meta mod module move mut mutable \
    namespace new nil noexcept noinline nointerpolation non_coherent noncoherent noperspective null \
    nullptr of operator package packoffset partition pass patch pixelfragment precise precision \
    premerge priv protected pub public readonly ref regardless register reinterpret_cast require \
    resource restrict self set shared sizeof smooth snorm static static_assert static_cast std \
    subroutine super target template this thread_local throw trait try type typedef typeid typename \
    typeof union unless unorm unsafe unsized use using varying virtual volatile wgsl where with \
    writeonly yield",
);

/// The predeclared names that the output may use, which a declaration would hide.
static PREDECLARED: Words = Words::new(
    "array atomic bool f16 f32 i32 u32 ptr sampler sampler_comparison function private workgroup \
    uniform storage read write read_write abs acos acosh all any arrayLength asin asinh atan atan2 \
    atanh bitcast ceil clamp cos cosh countOneBits cross degrees determinant distance dot dpdx \
    dpdxCoarse dpdxFine dpdy dpdyCoarse dpdyFine exp exp2 extractBits faceForward firstLeadingBit \
    firstTrailingBit floor fma fract fwidth fwidthCoarse fwidthFine insertBits inverseSqrt ldexp length \
    log log2 max min mix normalize pow quadBroadcast quantizeToF16 radians reflect refract reverseBits \
    round select sign sin sinh smoothstep sqrt step storageBarrier tan tanh transpose trunc \
    workgroupBarrier workgroupUniformLoad atomicAdd atomicAnd atomicCompareExchangeWeak atomicExchange \
    atomicLoad atomicMax atomicMin atomicOr atomicStore atomicSub atomicXor textureBarrier \
    textureDimensions textureGather textureGatherCompare textureLoad textureNumLayers textureNumLevels \
    textureNumSamples textureSample textureSampleBias textureSampleCompare textureSampleCompareLevel \
    textureSampleGrad textureSampleLevel textureStore",
);

/// The size of a variable that keeps each array within Tint's 65,535 elements.
const MAX_BYTES: u64 = 4 * 0xFFFF;

/// The greatest id of an `override`.
const MAX_ID: u32 = 0xFFFF;

pub(super) struct Wgsl;

/// Which parts of a `ty` are atomic, if atomics take these paths into it.
fn atomic_shape(module: &Module, ty: Type, paths: &[&[Option<u64>]]) -> Option<Rc<Shape>> {
    let below = |index: Option<u64>| {
        let rest: Vec<_> = paths.iter().filter_map(|path| path.strip_prefix(&[index])).collect();
        atomic_shape(module, module.types.part(ty, index)?, &rest)
    };
    Some(Rc::new(match module.types.get(ty) {
        _ if paths.is_empty() => return None,
        TypeData::Scalar(Scalar::I32 | Scalar::U32) => Shape::Atomic,
        TypeData::Struct(_) => {
            Shape::Struct((0..module.part_count(ty)?).map(|it| below(Some(it))).collect())
        }
        _ => Shape::Array { element: Some(below(None)?), is_wrapped: false },
    }))
}

impl Dialect for Wgsl {
    fn is_keyword(&self, name: &str) -> bool {
        KEYWORDS.contains(name)
    }

    fn is_function(&self, name: &str) -> bool {
        let is_type = |name: &str| ["vec", "mat"].contains(&without_shape(name)) && name.len() > 3;
        let starts_with_digit = |rest: &str| rest.starts_with(|it: char| it.is_ascii_digit());
        let is_family =
            ["pack", "unpack", "texture_", "r", "rg", "rgb", "rgba"].iter().any(|stem| {
                name.strip_prefix(stem)
                    .is_some_and(|rest| rest.len() > 3 && starts_with_digit(rest))
            });
        let is_texture = [
            "texture_1d",
            "texture_2d",
            "texture_3d",
            "texture_cube",
            "texture_depth",
            "texture_storage",
            "texture_multisampled",
            "subgroup",
        ]
        .iter()
        .any(|stem| name.starts_with(stem));
        // A name that has been given a suffix is none of these.
        let has_suffix = name.rsplit_once('_').is_some_and(|(_, last)| last.parse::<u32>().is_ok());
        PREDECLARED.contains(name)
            || !has_suffix
                && (is_family
                    || is_texture
                    || is_type(name)
                    || is_type(name.trim_end_matches(['f', 'h', 'i', 'u'])))
    }

    fn numeric_type(&self, unit: &mut Unit<'_>, ty: Type) -> Result<String> {
        let (name, letter) = match ty.component() {
            Some(Scalar::Bool) => ("bool", "<bool>"),
            Some(Scalar::I32) => ("i32", "i"),
            Some(Scalar::U32) => ("u32", "u"),
            Some(Scalar::F32) => ("f32", "f"),
            Some(Scalar::F16) => {
                unit.state.directives.insert("enable f16;");
                ("f16", "h")
            }
            _ => return unit.lacks_scalar(ty),
        };
        Ok(match (ty.columns(), ty.rows()) {
            (1, 1) => name.into(),
            (1, rows) => format!("vec{rows}{letter}"),
            (columns, rows) => format!("mat{columns}x{rows}{letter}"),
        })
    }

    fn array_type(&self, element: TypeName, length: Option<String>) -> TypeName {
        let length = length.map(|length| format!(", {length}")).unwrap_or_default();
        TypeName { base: format!("array<{element}{length}>"), lengths: String::new() }
    }

    fn struct_body(&self, _: &mut Unit<'_>, fields: &[Field]) -> String {
        let line = |Field { name, ty, placed, is_in_atomics, .. }: &Field| {
            let is_stated = placed.after > 0 || *is_in_atomics;
            let size = if is_stated { format!("@size({}) ", placed.room) } else { String::new() };
            format!("    {size}{name}: {ty},\n")
        };
        format!(" {{\n{}}}", fields.iter().map(line).collect::<String>())
    }

    fn literal(&self, _: &mut Unit<'_>, scalar: Scalar, bits: u64) -> Option<Expr> {
        (scalar == Scalar::I32 && bits == 1 << 31).then(|| Expr::name("i32(-2147483648)"))
    }

    fn float_suffix(&self, scalar: Scalar) -> &'static str {
        if scalar == Scalar::F16 { "h" } else { "" }
    }

    fn construct(&self, _: &mut Unit<'_>, _: Type, name: String, parts: Vec<Expr>) -> Expr {
        Expr::new(Kind::Build(name.into()), parts)
    }

    fn zero(&self, name: String) -> Expr {
        Expr::new(Kind::Build(name.into()), [])
    }

    fn bitcast(&self, unit: &mut Unit<'_>, expr: Expr, from: Type, to: Type) -> Result<Expr> {
        unit.type_name(from)?;
        Ok(Expr::call(format!("bitcast<{}>", unit.type_name(to)?), [expr]))
    }

    fn constant_keyword(&self, ty: Type, known: Known) -> Option<&'static str> {
        match known {
            Known::Compiling => Some("const "),
            Known::Specializing if ty.as_scalar().is_some() => Some("override "),
            _ => None,
        }
    }

    fn specializable(
        &self,
        unit: &mut Unit<'_>,
        id: u32,
        wish: &str,
        _: Type,
        default: Expr,
    ) -> Result<(String, Spelled)> {
        if matches!(default.kind, Kind::Call(..)) {
            return unsupported(format!("the default of the specialization constant `{wish}`"));
        }
        if id > MAX_ID {
            unit.warn(format!("wgsl has no id above {MAX_ID}, so set `{wish}` by its name"));
            return Ok((String::new(), Known::Specializing.of(default)));
        }
        Ok((format!("@id({id}) "), Known::Specializing.of(default)))
    }

    fn run_time_number(&self, unit: &mut Unit<'_>, value: Expr) -> Result<Expr> {
        Ok(Expr::name(unit.declare_value("var<private> ", "index", Type::I32, &value)?))
    }

    fn builtin(&self, unit: &mut Unit<'_>, which: BuiltIn, class: Class) -> Option<(Source, Type)> {
        use BuiltIn::*;
        let words = Type::vector(Scalar::U32, 3);
        let mut enable = |directive| unit.state.directives.insert(directive);
        let (name, ty) = match which {
            Position | FragCoord => ("position", Type::vector(Scalar::F32, 4)),
            // A point is one pixel.
            PointSize => return Some((Source::Nowhere, Type::F32)),
            PointCoord => return Some((Source::Value("vec2f(0.5)"), Type::vector(Scalar::F32, 2))),
            ClipDistance if class == Class::Output => {
                enable("enable clip_distances;");
                ("clip_distances", Type::F32)
            }
            PrimitiveId => {
                enable("enable primitive_index;");
                ("primitive_index", Type::U32)
            }
            VertexIndex => ("vertex_index", Type::U32),
            InstanceIndex => ("instance_index", Type::U32),
            FrontFacing => ("front_facing", Type::BOOL),
            FragDepth => ("frag_depth", Type::F32),
            SampleId => ("sample_index", Type::U32),
            SampleMask => ("sample_mask", Type::U32),
            LocalInvocationId => ("local_invocation_id", words),
            LocalInvocationIndex => ("local_invocation_index", Type::U32),
            GlobalInvocationId => ("global_invocation_id", words),
            WorkgroupId => ("workgroup_id", words),
            NumWorkgroups => ("num_workgroups", words),
            SubgroupSize => unit.need_subgroups().map(|()| ("subgroup_size", Type::U32)).ok()?,
            SubgroupLocalInvocationId => {
                unit.need_subgroups().map(|()| ("subgroup_invocation_id", Type::U32)).ok()?
            }
            _ => return None,
        };
        Some((Source::Attribute(name), ty))
    }

    fn port(&self, unit: &mut Unit<'_>, port: &Port<'_>) -> Result<String> {
        let mut text = match port.attribute {
            Some(name @ "position") if port.has(Decoration::Invariant) => {
                format!("@builtin({name}) @invariant ")
            }
            Some(name) => format!("@builtin({name}) "),
            None => format!("@location({}) ", port.location),
        };
        // Dual-source blending takes exactly two outputs, and each says which it is.
        let blends =
            |data: &raddle_ir::GlobalData| data.annotations.word(Decoration::Index) == Some(1);
        let is_color = port.attribute.is_none() && port.class == Class::Output && !port.is_varying;
        if is_color
            && unit.facts.uses.written.iter().any(|&global| blends(&unit.module.globals[global]))
        {
            unit.state.directives.insert("enable dual_source_blending;");
            text +=
                &format!("@blend_src({}) ", port.annotations.word(Decoration::Index).unwrap_or(0));
        }
        let kind = if port.has(Decoration::NoPerspective) { "linear" } else { "perspective" };
        text += &match () {
            _ if !port.is_varying => String::new(),
            _ if port.is_flat() => "@interpolate(flat) ".into(),
            _ if port.has(Decoration::Sample) => format!("@interpolate({kind}, sample) "),
            _ if port.has(Decoration::Centroid) => format!("@interpolate({kind}, centroid) "),
            _ if kind == "linear" => "@interpolate(linear) ".into(),
            _ => String::new(),
        };
        if unit.module.part_count(port.ty).is_some_and(|count| count > 8) {
            return unsupported("more than 8 clip distances");
        }
        Ok(format!("{text}{}: {}", port.name, unit.type_name(port.ty)?))
    }

    fn variable(&self, unit: &mut Unit<'_>, global: Global, name: &str) -> Result<Declared> {
        let (class, ty) = unit.class_and_type(global);
        let paths = unit.facts.uses.atomics.get(&global).into_iter().flat_map(BTreeSet::iter);
        let shape = atomic_shape(unit.module, ty, &paths.map(Vec::as_slice).collect::<Vec<_>>());
        let Some(&(kind, slot)) = unit.facts.resources.get(&global) else {
            if unit.least_bytes(ty) > MAX_BYTES {
                return unsupported(format!("a variable of more than {MAX_BYTES} bytes"));
            }
            let space = if class == Class::Workgroup { "workgroup" } else { "private" };
            let ty = unit.shaped_type(self, ty, shape.as_deref())?;
            let text = format!(
                "var<{space}> {name}: {ty}{};\n",
                unit.first_value(global)?.unwrap_or_default()
            );
            return Ok(Declared { text, shape, ..Declared::default() });
        };
        if unit.module.types.innermost(ty) != ty {
            return unsupported("arrays of descriptors");
        }
        if unit.entry.stage == Stage::Vertex && unit.facts.uses.written.contains(&global) {
            return unsupported("stores from a vertex shader");
        }
        let is_compared = unit.facts.uses.compared.contains(&global);
        let (space, ty) = match (kind, unit.image_in(global)) {
            (_, Some(image)) => ("", images::texture_type(unit, global, image)?),
            (Resource::Sampler | Resource::SplitSampler, _) => {
                ("", if is_compared { "sampler_comparison" } else { "sampler" }.into())
            }
            (Resource::StorageBuffer, _) => {
                ("<storage, read_write>", unit.shaped_type(self, ty, shape.as_deref())?.base)
            }
            (Resource::ReadOnlyBuffer, _) => ("<storage, read>", unit.type_name(ty)?.base),
            _ => ("<uniform>", unit.type_name(ty)?.base),
        };
        let text =
            format!("@group({}) @binding({}) var{space} {name}: {ty};\n", slot.group, slot.number);
        Ok(Declared { text, shape, ..Declared::default() })
    }

    fn stage_attributes(&self, unit: &mut Unit<'_>) -> Result<String> {
        Ok(match unit.entry.stage {
            Stage::Vertex => "@vertex".into(),
            // Only side effects can tell when the tests are made.
            Stage::Fragment
                if unit.has_mode(ExecutionMode::EarlyFragmentTests)
                    && unit
                        .facts
                        .resources
                        .keys()
                        .any(|it| unit.facts.uses.written.contains(it)) =>
            {
                return unsupported("early fragment tests in a shader that stores");
            }
            Stage::Fragment => {
                unit.state.directives.insert("diagnostic(off, derivative_uniformity);");
                "@fragment".into()
            }
            _ => format!("@compute @workgroup_size({})", unit.size_texts()?.join(", ")),
        })
    }

    fn preamble(&self, unit: &Unit<'_>) -> String {
        unit.state.directives.iter().rev().map(|line| format!("{line}\n")).collect()
    }

    fn head(&self, unit: &mut Unit<'_>, head: &mut Head) -> Result<String> {
        let interface = &unit.state.interface;
        let mut attributes = String::new();
        if head.is_main {
            attributes = format!("{}\n", interface.attributes);
            head.parameters.splice(
                ..0,
                interface.sides[0].names.iter().map(|[name, ty]| format!("{name}: {ty}")),
            );
        }
        let result = head.result.as_ref().map(|ty| format!(" -> {ty}")).unwrap_or_default();
        Ok(format!("{attributes}fn {}{}{result}", head.name, head.list()))
    }

    fn by_reference(&self, ty: &TypeName, name: &str) -> String {
        format!("{name}: ptr<function, {ty}>")
    }

    fn complete(&self, unit: &mut Unit<'_>, draft: &mut Draft, _: bool) -> Result<()> {
        // A parameter cannot be assigned, so one that is becomes a variable.
        let mut changed = BTreeSet::new();
        walk(&draft.body, &mut |stmt| {
            stmt.vars(&mut |var, access| {
                changed.extend((access != tree::Access::Read).then_some(var))
            })
        });
        for (param, &is_pointer) in draft.params.iter_mut().zip(&draft.changes) {
            if !is_pointer && changed.contains(param) {
                let name = draft.vars[*param].name.as_ref().map(|name| format!("{name}_in").into());
                let given = draft.vars.push(VarData { name, ..draft.vars[*param].clone() });
                draft.body.insert(
                    0,
                    Stmt::new(
                        Form::Declare,
                        [std::mem::replace(param, given).into(), given.into()],
                    ),
                );
            }
        }
        constants::defer(unit, draft);
        if unit.entry.stage == Stage::GLCompute { uniformity::check(unit, draft) } else { Ok(()) }
    }

    fn instruction(&self, l: &mut Lowering<'_, '_>, inst: Value) -> Result<bool> {
        if l.function[inst].op != Op::Intrinsic(Intrinsic::ArrayLength) {
            return Ok(false);
        }
        let array = l.measured_array(inst)?;
        l.define_as(inst, Expr::call("arrayLength", [array.expr.address()]), Type::U32)
            .map(|()| true)
    }

    fn sample(&self, l: &mut Lowering<'_, '_>, sample: Sample) -> Result<Expr> {
        images::sample(l, sample)
    }

    fn texel(&self, _: &mut Lowering<'_, '_>, access: Access) -> Result<Option<Expr>> {
        let name = if access.value.is_some() { "textureStore" } else { "textureLoad" };
        let args = [access.texture, access.position]
            .into_iter()
            .chain(access.layer)
            .chain(access.level)
            .chain(access.value);
        Ok(Some(Expr::new(Kind::Call(name.into(), access.effect), args)))
    }

    fn query(&self, l: &mut Lowering<'_, '_>, query: Query) -> Result<Expr> {
        images::query(l, query)
    }

    fn atomic(&self, l: &mut Lowering<'_, '_>, place: Place, atomic: Atomic) -> Result<Expr> {
        if place.ty != atomic.ty || place.shape.is_none() {
            return unsupported(
                "both signed and unsigned atomic comparisons in one buffer, or an atomic on private memory",
            );
        }
        let args = [place.expr.address().out()].into_iter().chain(atomic.operands.iter().cloned());
        if atomic.name != "CompareExchange" {
            return Ok(Expr::new(
                Kind::Call(format!("atomic{}", atomic.name).into(), Effect::Writes),
                args,
            ));
        }
        // It may fail though the values are equal, and is then tried again.
        let call = Expr::new(Kind::Call("atomicCompareExchangeWeak".into(), Effect::Writes), args);
        let old = l.temporary(atomic.ty, Role::Variable)?;
        l.vars[old].is_pinned = true;
        let old = Expr::from(old);
        let attempt = l.temporary(Type::BOOL, Role::Result)?;
        l.vars[attempt].name = Some("attempt".into());
        // Its type has no name, so it must not be needed after the loop's body.
        let exchanged = l.temporary(Type::BOOL, Role::Result)?;
        l.vars[exchanged].name = Some("exchanged".into());
        let is_over =
            Expr::from(exchanged).infix("||", old.clone().infix("!=", atomic.operands[0].clone()));
        l.out.push(Stmt::repeat(vec![
            Stmt::assign(attempt, call),
            Stmt::assign(exchanged, Expr::from(attempt).field("exchanged")),
            Stmt::assign(old.clone(), Expr::from(attempt).field("old_value")),
            Stmt::when(is_over, [Form::Break.into()]),
        ]));
        Ok(old)
    }

    /// Each barrier also waits, so a mere fence must be in uniform control flow too.
    fn barrier(&self, l: &mut Lowering<'_, '_>, waits: bool, memory: Memory) -> Result<()> {
        if l.unit.entry.stage != Stage::GLCompute {
            return unsupported("memory barriers outside compute shaders");
        }
        let facts = l.unit.facts;
        let is_changed = |kind| {
            facts
                .resources
                .iter()
                .any(|(global, it)| it.0 == kind && facts.uses.written.contains(global))
        };
        let mut names = Vec::from_iter(
            (memory.buffers && is_changed(Resource::StorageBuffer)).then_some("storageBarrier"),
        );
        if memory.images && is_changed(Resource::StorageImage) {
            l.unit.state.directives.insert(images::READABLE);
            names.push("textureBarrier");
        }
        let has_shared = !l.unit.state.interface.shared.is_empty();
        names.extend(
            (memory.shared && has_shared || waits && names.is_empty())
                .then_some("workgroupBarrier"),
        );
        l.calls_without_arguments(names);
        Ok(())
    }
}
