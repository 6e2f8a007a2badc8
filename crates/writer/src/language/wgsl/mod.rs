//! WGSL, as both Tint and naga take it.

mod constants;
mod images;
mod print;
mod spelling;
mod uniformity;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::rc::Rc;

use raddle_ir::spirv::{
    BuiltIn, Decoration, ExecutionMode, ExecutionModel as Stage, StorageClass as Class,
};
use raddle_ir::{Alu, Effect, Global, Intrinsic, Module, Op, Scalar, Type, TypeData, Value};

use crate::build::{Lowering, Place};
use crate::dialect::{
    Access, Atomic, Declared, Dialect, Field, Head, Memory, Port, Query, Sample, Source, digit,
};
use crate::function::Draft;
use crate::slots::Kind as Resource;
use crate::text::{Text, ToCompactString, concat, text};
use crate::tree::{self, Expr, Form, Kind, Role, Stmt, VarData, walk};
use crate::unit::types::TypeName;
use crate::unit::{Shape, Unit};
use crate::{Result, unsupported};

/// The size of a variable that keeps each array within Tint's 65,535 elements.
const MAX_BYTES: u64 = 4 * 0xFFFF;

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

/// Drops what follows a statement that never gets to its end, about which a browser would warn.
/// Returns whether control can get to the end of `list`.
fn drop_unreachable(list: &mut Vec<Stmt>) -> bool {
    let last = list.iter_mut().position(|stmt| {
        let ends: Vec<bool> = stmt.lists.iter_mut().map(drop_unreachable).collect();
        let is_broken = stmt.lists.iter().any(|inner| tree::breaks(inner));
        match &stmt.form {
            Form::If => !ends.contains(&true),
            // naga wants a `return` after any loop, and Tint takes a condition for a way to it.
            Form::Loop(_) => {
                stmt.exprs.extend((stmt.exprs.is_empty() && !is_broken).then(|| true.into()));
                false
            }
            Form::Switch(labels) => {
                labels.iter().flatten().any(Option::is_none) && !ends.contains(&true) && !is_broken
            }
            _ => stmt.is_jump(),
        }
    });
    last.inspect(|last| list.truncate(last + 1)).is_none()
}

impl Dialect for Wgsl {
    fn numeric_type(&self, unit: &mut Unit<'_>, ty: Type) -> Result<Text> {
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
            (1, rows) => concat(["vec", digit(rows), letter]),
            (columns, rows) => concat(["mat", digit(columns), "x", digit(rows), letter]),
        })
    }

    fn array_type(&self, element: TypeName, length: Option<Text>) -> TypeName {
        let comma = if length.is_some() { ", " } else { "" };
        concat(["array<", &element.base, comma, &length.unwrap_or_default(), ">"]).into()
    }

    fn struct_body(&self, _: &mut Unit<'_>, fields: &[Field]) -> String {
        Field::in_braces(fields, "", |text, Field { name, ty, placed, is_in_atomics, .. }| {
            text.push_str("    ");
            if placed.after > 0 || *is_in_atomics {
                _ = write!(text, "@size({}) ", placed.room);
            }
            text.extend([name, ": ", &ty.base, ",\n"]);
        })
    }

    fn zero(&self, ty: Type) -> Expr {
        Expr::new(Kind::Build(ty), [])
    }

    fn bitcast(&self, unit: &mut Unit<'_>, expr: Expr, from: Type, to: Type) -> Result<Expr> {
        unit.type_name(from)?;
        Ok(Expr::call(concat(["bitcast<", &unit.type_name(to)?.base, ">"]), [expr]))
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

    fn port(&self, unit: &mut Unit<'_>, port: &Port<'_>) -> Result<Text> {
        let mut text = match port.attribute {
            Some(name @ "position") if port.has(Decoration::Invariant) => {
                text!("@builtin({name}) @invariant ")
            }
            Some(name) => concat(["@builtin(", name, ") "]),
            None => concat(["@location(", &port.location.to_compact_string(), ") "]),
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
                &text!("@blend_src({}) ", port.annotations.word(Decoration::Index).unwrap_or(0));
        }
        let kind = if port.has(Decoration::NoPerspective) { "linear" } else { "perspective" };
        text += &match () {
            _ if !port.is_varying => Text::default(),
            _ if port.is_flat() => "@interpolate(flat) ".into(),
            _ if port.has(Decoration::Sample) => text!("@interpolate({kind}, sample) "),
            _ if port.has(Decoration::Centroid) => text!("@interpolate({kind}, centroid) "),
            _ if kind == "linear" => "@interpolate(linear) ".into(),
            _ => Text::default(),
        };
        if unit.module.part_count(port.ty).is_some_and(|count| count > 8) {
            return unsupported("more than 8 clip distances");
        }
        Ok(concat([&text, port.name, ": ", &unit.type_name(port.ty)?.base]))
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
            let text = text!(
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
        let [group, binding] = [slot.group, slot.number].map(|it| it.to_compact_string());
        let text = concat([
            "@group(",
            &group,
            ") @binding(",
            &binding,
            ") var",
            space,
            " ",
            name,
            ": ",
            &ty,
            ";\n",
        ]);
        Ok(Declared { text, shape, ..Declared::default() })
    }

    fn stage_attributes(&self, unit: &mut Unit<'_>) -> Result<Text> {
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
            _ => text!("@compute @workgroup_size({})", unit.size_texts()?.join(", ")),
        })
    }

    fn preamble(&self, unit: &Unit<'_>) -> Text {
        unit.state.directives.iter().rev().flat_map(|line| [line, "\n"]).collect()
    }

    fn head(&self, unit: &mut Unit<'_>, head: &mut Head) -> Result<String> {
        let interface = &unit.state.interface;
        let [attributes, gap] = if head.is_main { [&interface.attributes, "\n"] } else { [""; 2] };
        if let Some([name, ty]) = interface.sides[0].names.as_ref().filter(|_| head.is_main) {
            head.parameters.insert(0, concat([name, ": ", ty]));
        }
        let result = head.result.as_ref().map_or([""; 2], |ty| [" -> ", &ty.base]);
        Ok(head.between(&[attributes, gap, "fn "], &result))
    }

    fn by_reference(&self, ty: &TypeName, name: &str) -> Text {
        text!("{name}: ptr<function, {ty}>")
    }

    fn complete(&self, unit: &mut Unit<'_>, draft: &mut Draft, _: bool) -> Result<()> {
        // A parameter cannot be assigned, so one that is becomes a variable.
        let mut changed = BTreeSet::new();
        walk(if draft.params.is_empty() { &[] } else { &draft.body }, &mut |stmt| {
            stmt.vars(&mut |var, access| {
                let is_param = draft.vars[var].role == Role::In;
                changed.extend((is_param && access != tree::Access::Read).then_some(var))
            })
        });
        for (param, &is_pointer) in draft.params.iter_mut().zip(&draft.changes) {
            if !is_pointer && changed.contains(param) {
                let name = draft.vars[*param].name.as_ref().map(|name| text!("{name}_in"));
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
        drop_unreachable(&mut draft.body);
        if unit.facts.uses.has_barriers { uniformity::check(unit, draft) } else { Ok(()) }
    }

    fn instruction(&self, l: &mut Lowering<'_, '_>, inst: Value) -> Result<bool> {
        if l.is_constant {
            return constants::guard(l, inst);
        }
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
            return Ok(Expr::new(Kind::Call(text!("atomic{}", atomic.name), Effect::Writes), args));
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
        let is_over = Expr::from(exchanged)
            .infix(Alu::Or, old.clone().infix(Alu::INe, atomic.operands[0].clone()));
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
