//! HLSL's constant buffers, and the loads and stores of its raw ones.
//! A pointer into a raw buffer is an offset in bytes, cast to a pointer to what lies there.

use raddle_ir::spirv::{Decoration, StorageClass as Class};
use raddle_ir::{Alu, Effect, Global, Intrinsic, Op, Scalar, Struct, Type, Value};

use super::Hlsl;
use crate::Result;
use crate::build::{Lowering, Place};
use crate::dialect::{Declared, Field};
use crate::slots::Kind as Resource;
use crate::text::{Text, ToCompactString, concat, text};
use crate::tree::{Expr, Stmt};
use crate::unit::{Root, Unit};

/// Starts the line that declares a member under `name`.
pub(super) fn write_member(text: &mut String, field: &Field, name: &str) {
    let order = field.is_row_major.map_or("", |it| if it { "column_major " } else { "row_major " });
    text.extend(["    ", order, &field.ty.base, " ", name, &field.ty.lengths]);
}

/// A `cbuffer`, whose members are globals. So they start with the name of the block's variable.
pub(super) fn constant_buffer(
    unit: &mut Unit<'_>,
    global: Global,
    handle: Struct,
    register: &str,
) -> Result<Declared> {
    let data = &unit.module.types.structs[handle];
    let own =
        unit.module.globals[global].annotations.name.as_deref().filter(|name| !name.is_empty());
    let name = unit.names.claim(data.annotations.name.as_deref().unwrap_or("Block"));
    let mut text = String::with_capacity(64 * (1 + data.members.len()));
    text.extend(["cbuffer ", &name, " : ", register, " {\n"]);
    unit.resource_names.insert(global, name);
    let mut names = Vec::with_capacity(data.members.len());
    for (field, source) in unit.fields(&Hlsl, handle, None)?.iter().zip(&data.members) {
        let name = unit
            .names
            .claim(&own.map_or_else(|| field.name.clone(), |own| concat([own, "_", &field.name])));
        let offset = source.annotations.word(Decoration::Offset).unwrap_or(0);
        let component = ["", ".y", ".z", ".w"][offset as usize % 16 / 4];
        write_member(&mut text, field, &name);
        text.extend([" : packoffset(c", &(offset / 16).to_compact_string(), component, ");\n"]);
        names.push(name);
    }
    Ok(Declared {
        text: (text + "};\n").into(),
        members: Some(names.into()),
        ..Declared::default()
    })
}

fn is_raw(l: &Lowering<'_, '_>, place: &Place) -> bool {
    let Some(Root::Global(global)) = place.root else { return false };
    matches!(
        l.unit.facts.resources.get(&global),
        Some((Resource::StorageBuffer | Resource::ReadOnlyBuffer, _))
    )
}

/// The buffer and the offset of a place in a raw buffer, which looks like `buffer.words[offset]`.
pub(super) fn raw_parts(l: &Lowering<'_, '_>, place: &Place) -> Option<[Expr; 2]> {
    let [words, offset] = &place.expr.args[..] else { return None };
    is_raw(l, place).then(|| [words.args[0].clone(), offset.clone()])
}

/// The two words of a double, as a vector.
pub(super) fn words_of_double(l: &mut Lowering<'_, '_>, double: Expr) -> Result<Expr> {
    let words = [l.output(Type::U32)?, l.output(Type::U32)?];
    let args = [double].into_iter().chain(words.clone().map(Expr::out));
    l.out.push(Stmt::eval(Expr::call("asuint", args)));
    Ok(Expr::call("uint2", words))
}

/// Lowers what uses a raw buffer. Returns whether `inst` does.
pub(super) fn instruction(l: &mut Lowering<'_, '_>, inst: Value) -> Result<bool> {
    let op = l.function[inst].op;
    let is_candidate = matches!(
        op,
        Op::Load | Op::Store | Op::Alu(Alu::Bitcast) | Op::Intrinsic(Intrinsic::ArrayLength)
    );
    let Some(&pointer) = l.function.args(inst).first().filter(|_| is_candidate) else {
        return Ok(false);
    };
    if !matches!(l.class(pointer), Ok((Class::StorageBuffer | Class::Uniform, _))) {
        return Ok(false);
    }
    let place = l.place(pointer)?;
    if op == Op::Intrinsic(Intrinsic::ArrayLength) {
        let bytes = l.output(Type::U32)?;
        l.out.push(Stmt::eval(place.expr.method(
            "GetDimensions",
            Effect::Pure,
            [bytes.clone().out()],
        )));
        return l.define_as(inst, bytes, Type::U32).map(|()| true);
    }
    let Some([buffer, offset]) = raw_parts(l, &place) else { return Ok(false) };
    let ty = place.ty;
    let is_double = ty.as_scalar() == Some(Scalar::F64);
    let is_words = is_double || ty.component().is_some_and(|scalar| scalar.bits() == 32);
    let count = if is_double { 2 } else { ty.rows() };
    let words = Type::vector(Scalar::U32, count);
    let suffix = match count {
        _ if !is_words => text!("<{}>", l.unit.type_name(ty)?),
        1 => Text::default(),
        _ => count.to_compact_string(),
    };
    match op {
        Op::Load => {
            let mut value = buffer.method(&concat(["Load", &suffix]), Effect::Reads, [offset]);
            if is_double {
                let both = l.hold(value, words)?;
                value = Expr::call("asdouble", [both.clone().swizzle([0]), both.swizzle([1])]);
            } else if is_words {
                value = l.bitcast(value, words, ty)?;
            }
            l.define(inst, value)?;
        }
        Op::Store => {
            let value = l.value(l.function.args(inst)[1])?;
            let value = match () {
                _ if is_double => words_of_double(l, value)?,
                _ if is_words => l.bitcast(value, ty, words)?,
                _ => value,
            };
            l.out.push(Stmt::eval(buffer.method(
                &concat(["Store", &suffix]),
                Effect::Writes,
                [offset, value],
            )));
        }
        _ => l.bind_place(inst, Place { ty: l.class(inst)?.1, ..place }),
    }
    Ok(true)
}
