//! The Metal Shading Language.
//! It has no variables outside functions. Resources are parameters of the entry point, the rest are its
//! locals, and each function is handed those that it needs.

mod images;
mod interface;
mod spelling;

use std::fmt::Write;

use raddle_ir::spirv::{
    BuiltIn, Decoration, ExecutionMode as Mode, ExecutionModel as Stage, StorageClass as Class,
};
use raddle_ir::{Alu, Effect, Global, Intrinsic, Op, Scalar, Signature, Type, TypeData, Value};

use crate::build::{Binding, Lowering, Place};
use crate::dialect::{
    Access, Atomic, Declared, Dialect, Field, Head, Memory, Port, Query, Sample, Source,
};
use crate::function::Draft;
use crate::slots::Kind as Resource;
use crate::text::{Text, ToCompactString, concat, text};
use crate::tree::{Expr, Form, Kind, Role, Stmt};
use crate::unit::types::TypeName;
use crate::unit::{Shape, Unit};
use crate::{Result, unsupported};

pub(super) struct Msl;

/// An array of buffers. Each is a parameter of the entry point, which lists references to them.
fn buffer_array(
    unit: &mut Unit<'_>,
    ty: Type,
    space: &str,
    name: &str,
    first: u32,
) -> Result<Declared> {
    let Some((element, count)) =
        unit.module.fixed_array(ty).filter(|it| unit.module.fixed_array(it.0).is_none())
    else {
        return unsupported("arrays of arrays of descriptors");
    };
    let block = unit.type_name(element)?.base;
    let holder = unit.declare(
        "struct ",
        &text!("{block}_reference"),
        &text!(" {{\n    {space} {block}& value;\n}};"),
    );
    let names: Vec<_> =
        (0..count).map(|index| unit.names.claim(&text!("{name}_{index}"))).collect();
    let elements: Vec<_> = names.iter().map(|name| text!("{{{name}}}")).collect();
    Ok(Declared {
        parameter: Some(text!("thread const {holder}* {name}")),
        in_head: (first..)
            .zip(&names)
            .map(|(slot, name)| text!("{space} {block}& {name} [[buffer({slot})]]"))
            .collect(),
        in_body: Some(text!("const {holder} {name}[] = {{{}}}", elements.join(", "))),
        shape: Some(Shape::Array { element: None, is_wrapped: true }.into()),
        ..Declared::default()
    })
}

impl Dialect for Msl {
    fn numeric_type(&self, unit: &mut Unit<'_>, ty: Type) -> Result<Text> {
        let name = match ty.component() {
            Some(Scalar::Bool) => "bool",
            Some(Scalar::I16) => "short",
            Some(Scalar::U16) => "ushort",
            Some(Scalar::I32) => "int",
            Some(Scalar::U32) => "uint",
            Some(Scalar::I64) => "long",
            Some(Scalar::U64) => "ulong",
            Some(Scalar::F16) => "half",
            Some(Scalar::F32) => "float",
            _ => return unit.lacks_scalar(ty),
        };
        Ok(TypeName::shaped(name, ty))
    }

    fn array_type(&self, element: TypeName, length: Option<Text>) -> TypeName {
        match length {
            Some(length) => concat(["array<", &element.text(), ", ", &length, ">"]).into(),
            None => TypeName { lengths: "[1]".into(), ..element },
        }
    }

    fn struct_body(&self, _: &mut Unit<'_>, fields: &[Field]) -> String {
        Field::in_braces(fields, ";", |text, Field { name, ty, placed, padding, .. }| {
            let gap = |text: &mut String, side, bytes| {
                if bytes > 0 {
                    _ = writeln!(text, "    char {padding}{side}[{bytes}];");
                }
            };
            gap(text, "_before", placed.before);
            let packed = if placed.is_packed { "packed_" } else { "" };
            text.extend(["    ", packed, &ty.base, " ", name, &ty.lengths, ";\n"]);
            gap(text, "", placed.after);
        })
    }

    fn zero(&self, ty: Type) -> Expr {
        Expr::new(Kind::List(ty), [])
    }

    fn bitcast(&self, unit: &mut Unit<'_>, expr: Expr, from: Type, to: Type) -> Result<Expr> {
        unit.type_name(from)?;
        Ok(Expr::call(concat(["as_type<", &unit.type_name(to)?.base, ">"]), [expr]))
    }

    fn builtin(&self, unit: &mut Unit<'_>, which: BuiltIn, class: Class) -> Option<(Source, Type)> {
        interface::builtin(unit, which, class)
    }

    fn port(&self, unit: &mut Unit<'_>, port: &Port<'_>) -> Result<Text> {
        interface::port(unit, port)
    }

    fn port_value(&self, port: &Port<'_>, member: Expr) -> Result<Expr> {
        interface::port_value(port, member)
    }

    fn variable(&self, unit: &mut Unit<'_>, global: Global, name: &str) -> Result<Declared> {
        let (class, ty) = unit.class_and_type(global);
        let Some(&(kind, slot)) = unit.facts.resources.get(&global) else {
            let ty = unit.type_name(ty)?;
            let (space, local) = match class {
                Class::Workgroup => ("threadgroup", text!("threadgroup {ty} {name}")),
                _ => (
                    "thread",
                    text!("{ty} {name}{}", unit.first_value(global)?.unwrap_or(" = {}".into())),
                ),
            };
            return Ok(Declared {
                parameter: Some(text!("{space} {ty}& {name}")),
                in_body: Some(local),
                ..Declared::default()
            });
        };
        let element = unit.module.types.innermost(ty);
        let space = match kind {
            Resource::StorageBuffer
                if unit.says(global, Decoration::Coherent)
                    || unit.says(global, Decoration::Volatile) =>
            {
                unit.warn(
                    "msl has no `coherent`, so stores are sure to reach only their own threadgroup",
                );
                "device"
            }
            Resource::StorageBuffer => "device",
            Resource::ReadOnlyBuffer => "const device",
            _ => "constant",
        };
        let (mut base, class) = match (unit.image_in(global), unit.module.types.get(element)) {
            (Some(image), _) => (images::texture_type(unit, global, image)?, "texture"),
            (_, TypeData::Sampler) => ("sampler".into(), "sampler"),
            _ if element != ty => return buffer_array(unit, ty, space, name, slot.number),
            _ => (concat([space, " ", &unit.type_name(element)?.base, "&"]), "buffer"),
        };
        match unit.module.fixed_array(ty) {
            Some((inner, count)) if inner == element => base = text!("array<{base}, {count}>"),
            Some(_) => return unsupported("arrays of arrays of descriptors"),
            None => {}
        }
        let parameter = concat([&base, " ", name]);
        let in_head =
            vec![concat([&parameter, " [[", class, "(", &slot.number.to_compact_string(), ")]]"])];
        Ok(Declared { parameter: Some(parameter), in_head, ..Declared::default() })
    }

    fn stage_attributes(&self, unit: &mut Unit<'_>) -> Result<Text> {
        Ok(match unit.entry.stage {
            Stage::Vertex => "vertex ".into(),
            Stage::Fragment if unit.has_mode(Mode::EarlyFragmentTests) => {
                "[[early_fragment_tests]]\nfragment ".into()
            }
            Stage::Fragment => "fragment ".into(),
            _ => text!(
                "// Dispatch it with threadgroups of {}.\nkernel ",
                unit.size_texts()?.join(" x ")
            ),
        })
    }

    fn preamble(&self, _: &Unit<'_>) -> Text {
        Text::const_new("#include <metal_stdlib>\n\nusing namespace metal;")
    }

    fn head(&self, unit: &mut Unit<'_>, head: &mut Head) -> Result<String> {
        let interface = &unit.state.interface;
        if let Some([name, ty]) = interface.sides[0].names.as_ref().filter(|_| head.is_main) {
            head.parameters.insert(0, concat([ty, " ", name, " [[stage_in]]"]));
        }
        let attributes = if head.is_main { &interface.attributes } else { "static " };
        Ok(head
            .between(&[attributes, head.result.as_ref().map_or("void", |ty| &ty.base), " "], &[]))
    }

    fn by_reference(&self, ty: &TypeName, name: &str) -> Text {
        concat(["thread ", &ty.base, &ty.lengths, "& ", name])
    }

    fn complete(&self, unit: &mut Unit<'_>, draft: &mut Draft, is_main: bool) -> Result<()> {
        let interface = &mut unit.state.interface;
        if let Some([name, ty]) = interface.sides[1].names.as_ref().filter(|_| is_main) {
            interface.prologue.insert(0, concat([ty, " ", name, " = {}"]));
        }
        unit.zero_variables(draft)
    }

    fn discard(&self) -> &'static str {
        "discard_fragment()"
    }

    fn instruction(&self, l: &mut Lowering<'_, '_>, inst: Value) -> Result<bool> {
        let node = l.function[inst];
        let args = l.function.args(inst);
        let stores = match node.op {
            Op::Store => matches!(l.class(args[0]), Ok((Class::StorageBuffer | Class::Uniform, _))),
            op => op == Op::Intrinsic(Intrinsic::ImageWrite),
        };
        let expr = match (node.op, args) {
            // Some devices let a helper store.
            _ if stores && l.unit.facts.uses.demotes && !l.unit.state.is_guarded => {
                l.unit.state.is_guarded = true;
                let body = l.nested(|l| l.inst(inst))?;
                l.unit.state.is_guarded = false;
                let is_helper =
                    Expr::new(Kind::Call("simd_is_helper_thread".into(), Effect::Reads), []);
                l.out.push(Stmt::when(is_helper.negated(), body));
                return Ok(true);
            }
            (Op::Intrinsic(Intrinsic::IsHelperInvocationEXT), _) => {
                Expr::new(Kind::Call("simd_is_helper_thread".into(), Effect::Reads), [])
            }
            (
                Op::Intrinsic(
                    at @ (Intrinsic::InterpolateAtCentroid
                    | Intrinsic::InterpolateAtSample
                    | Intrinsic::InterpolateAtOffset),
                ),
                &[input, ref place @ ..],
            ) => interface::interpolate(l, at, input, place.first().copied())?,
            (Op::Intrinsic(Intrinsic::PackHalf2x16), &[pair]) => {
                Expr::call("as_type<uint>", [Expr::call("half2", [l.value(pair)?])])
            }
            (Op::Intrinsic(Intrinsic::UnpackHalf2x16), &[word]) => {
                Expr::call("float2", [Expr::call("as_type<half2>", [l.value(word)?])])
            }
            // C++ computes these in 32 bits, so each result gets a variable that narrows it.
            (Op::Alu(alu), _)
                if matches!(node.ty.as_scalar(), Some(Scalar::I16 | Scalar::U16))
                    && matches!(alu.signature(), Signature::Int(_) | Signature::Shift) =>
            {
                l.plain_inst(inst)?;
                if let Some(Binding::Expr(Expr { kind: Kind::Var(var), .. })) = l.bindings[inst] {
                    l.vars[var].is_pinned = true;
                }
                return Ok(true);
            }
            _ => return Ok(false),
        };
        l.define(inst, expr).map(|()| true)
    }

    fn sample(&self, l: &mut Lowering<'_, '_>, sample: Sample) -> Result<Expr> {
        images::sample(l, sample)
    }

    fn texel(&self, l: &mut Lowering<'_, '_>, access: Access) -> Result<Option<Expr>> {
        images::texel(l, access).map(Some)
    }

    fn query(&self, l: &mut Lowering<'_, '_>, query: Query) -> Result<Expr> {
        images::query(l, query)
    }

    fn atomic(
        &self,
        l: &mut Lowering<'_, '_>,
        mut place: Place,
        Atomic { name, ty, operands }: Atomic,
    ) -> Result<Expr> {
        let space = match place.class {
            Class::Workgroup => "threadgroup",
            Class::StorageBuffer | Class::Uniform => "device",
            _ => return unsupported("an atomic on private memory"),
        };
        // A component has no address, so the pointer moves on from that of its vector.
        let component = match &place.expr.kind {
            Kind::Swizzle(components) => Some(crate::unit::number(components[0])),
            _ => None,
        };
        if component.is_some() {
            place.expr = place.expr.args[0].clone();
        }
        let address = Kind::Address(text!("({space} atomic_{}*)&", l.unit.type_name(ty)?));
        let pointer = component
            .into_iter()
            .fold(Expr::new(address, [place.expr]).out(), |it, index| it.infix(Alu::IAdd, index));
        let relaxed = Expr::name("memory_order_relaxed");
        let call = |name: &str, args: Vec<Expr>| {
            let args = [pointer].into_iter().chain(args).chain([relaxed.clone()]);
            Expr::new(Kind::Call(text!("atomic_{name}_explicit"), Effect::Writes), args)
        };
        let [expected, value] = match (name, &operands[..]) {
            (_, [expected, value]) => [expected.clone(), value.clone()],
            ("Load" | "Store" | "Exchange", _) => return Ok(call(&name.to_lowercase(), operands)),
            _ => return Ok(call(&text!("fetch_{}", name.to_lowercase()), operands)),
        };
        // It may fail though the values are equal, and is then tried again.
        let old = Expr::from(l.temporary(ty, Role::Variable)?);
        l.out.push(Stmt::assign(old.clone(), expected.clone()));
        let attempt = call(
            "compare_exchange_weak",
            vec![old.clone().address().out(), value, relaxed.clone()],
        );
        let body = l.nested(|l| {
            let is_over =
                l.hold(attempt, Type::BOOL)?.infix(Alu::Or, old.clone().infix(Alu::INe, expected));
            l.out.push(Stmt::when(is_over, [Form::Break.into()]));
            Ok(())
        })?;
        l.out.push(Stmt::repeat(body));
        Ok(old)
    }

    /// Metal has no mere fence. That of a SIMD-group comes nearest, and a barrier that waits also orders
    /// all that any fence does.
    fn barrier(&self, l: &mut Lowering<'_, '_>, waits: bool, memory: Memory) -> Result<()> {
        // A fence beside such a barrier adds nothing.
        let calls = |stmt: &Stmt, name: &str| {
            stmt.exprs
                .first()
                .is_some_and(|it| matches!(&it.kind, Kind::Call(own, _) if own == name))
        };
        while waits && l.out.pop_if(|last| calls(last, "simdgroup_barrier")).is_some() {}
        if !waits && l.out.last().is_some_and(|last| calls(last, "threadgroup_barrier")) {
            return Ok(());
        }
        let fenced = if waits { l.fenced_memory() } else { memory };
        let flags = [
            (memory.buffers || fenced.buffers, "device"),
            (memory.shared || fenced.shared, "threadgroup"),
            (memory.images || fenced.images, "texture"),
        ];
        let flags = flags
            .iter()
            .filter(|flag| flag.0)
            .map(|flag| Expr::name(text!("mem_flags::mem_{}", flag.1)));
        let flags = flags
            .reduce(|a, b| a.infix(Alu::BitOr, b))
            .unwrap_or(Expr::name("mem_flags::mem_none"));
        let name = if waits { "threadgroup_barrier" } else { "simdgroup_barrier" };
        l.out.push(Stmt::eval(Expr::new(Kind::Call(name.into(), Effect::Synchronizes), [flags])));
        Ok(())
    }
}
