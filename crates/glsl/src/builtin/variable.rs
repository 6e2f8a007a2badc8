//! What the names of built-in variables and constants stand for.

use raddle_glsl_tables::variable::{CONSTANTS, Rate, VARIABLES, Variable as Row, View};
use raddle_ir::intrinsic::{Components, capability};
use raddle_ir::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass};
use raddle_ir::{Alu, Annotations, Intrinsic, Op, Scalar, Type};

use crate::emit::{Emitter, Need};
use crate::interface::{ANONYMOUS_BLOCK, BLOCKS, BuiltinBlock, SpecializedLimit};
use crate::syntax::{At, Reported, Result, Symbol, Word, rows_from};
use crate::types::MemberInfo;
use crate::value::{Form, Path, Place, Rvalue, Term};

/// The constant that says whether ray queries heed opacity micromaps. An execution mode names it, so
/// it is always used.
pub(crate) const MICROMAP_MODE: &str = "gl_EnableOpacityMicromapEXT";

/// The built-in variable, block or constant with this name, if there is one. `gl_WorkGroupSize` is
/// not among them, since it depends on the shader's declarations.
pub(crate) fn lookup(emit: &mut Emitter, at: At, name: Symbol) -> Result<Option<Term>> {
    let text = emit.cx.text(name);
    let stage = emit.cx.stage;
    let place = match emit.cx.word(name) {
        Word::Variable(first) => return variable_term(emit, at, first).map(Some),
        Word::Constant(row) => return Ok(Some(Term::Value(constant_value(emit, row)))),
        _ if matches!(text, "gl_FragColor" | "gl_FragData")
            && stage == ExecutionModel::Fragment
            && !emit.cx.version.reaches(420, 0) =>
        {
            emit.globals().legacy_colour(at, text)
        }
        _ => match BLOCKS.iter().position(|block| block.instance == text) {
            Some(index) => {
                emit.cx.require(at, text, &BLOCKS[index].availability)?;
                emit.globals().builtin_block(at, index)?
            }
            None => return Ok(None),
        },
    };
    Ok(Some(Term::Place(emit.with_known_size(place))))
}

fn variable_term(emit: &mut Emitter, at: At, first: u16) -> Result<Term> {
    let (row, place) = find_variable(emit, at, first)?;
    note_use(emit, at, row)?;
    let place = emit.with_known_size(place);
    if matches!(row.view, View::Same) {
        return Ok(Term::Place(place));
    }
    // The name is another view of a variable that SPIR-V has in just one form.
    let value = emit.load(at, &place)?;
    Ok(Term::Value(match row.view {
        View::Mask64 => low_mask(emit, value),
        _ => emit.intrinsic(Intrinsic::Transpose, Type::matrix(Scalar::F32, 3, 4), &[value]),
    }))
}

/// The first two components of a ballot, as one 64-bit mask.
pub(super) fn low_mask(emit: &mut Emitter, ballot: Rvalue) -> Rvalue {
    let halves = emit.truncate(ballot, 2);
    emit.alu(Alu::Bitcast, Type::scalar(Scalar::U64), &[halves])
}

/// Among the rows that share the name of the row `first`, the one for this stage, with its place.
pub(crate) fn find_variable(
    emit: &mut Emitter,
    at: At,
    first: u16,
) -> Result<(&'static Row, Place)> {
    let stage = emit.cx.stage;
    let rows = rows_from(VARIABLES, first, |row| row.name);
    let row = rows.iter().find(|row| row.availability.stages.contains(stage)).unwrap_or(&rows[0]);
    if row.builtin == BuiltIn::InstanceId && stage == ExecutionModel::Vertex {
        fail!(emit.cx, at, "in Vulkan, a vertex shader has `gl_InstanceIndex` instead");
    }
    emit.cx.require(at, row.name, &row.availability)?;
    if matches!(row.rate, Rate::Invocation | Rate::Patch) {
        return Ok((row, emit.globals().loose_builtin(at, row)?));
    }

    // It is a member of an output block, and can stand alone only if that block has no instance
    // name.
    let holds_it = |block: &&BuiltinBlock| {
        block.rate == row.rate
            && block.class == StorageClass::Output
            && emit.cx.is_available(&block.availability)
    };
    if let Some(block) = BLOCKS.iter().find(holds_it)
        && !block.instance.is_empty()
    {
        fail!(emit.cx, at, "in this stage, write `{}[...].{}`", block.instance, row.name);
    }
    let block = emit.globals().builtin_block(at, ANONYMOUS_BLOCK)?;
    let is_it =
        |member: &MemberInfo| member.builtin.is_some_and(|other| other.builtin == row.builtin);
    match emit.types.members(block.ty).iter().position(is_it) {
        Some(index) => Ok((row, emit.member(block, index))),
        None => fail!(emit.cx, at, "`gl_PerVertex` was redeclared without `{}`", row.name),
    }
}

/// Asks for the capability and execution mode that using a built-in variable takes.
pub(crate) fn note_use(emit: &mut Emitter, at: At, row: &Row) -> Result<()> {
    if let Some(capability) =
        capability::of_builtin(row.builtin, emit.cx.stage, emit.cx.options.spirv)
    {
        emit.builder.need(Need::Capability(capability));
    }
    match row.builtin {
        BuiltIn::FragDepth => emit.builder.need(Need::Mode(ExecutionMode::DepthReplacing)),
        BuiltIn::FragStencilRefEXT => {
            emit.builder.need(Need::Mode(ExecutionMode::StencilRefReplacingEXT))
        }
        _ if !emit.cx.spirv_reaches(3) && row.name.contains("Subgroup") => {
            emit.cx.require_spirv(at, "a subgroup variable", 3)?
        }
        _ => {}
    }
    Ok(())
}

pub(crate) fn constant_value(emit: &mut Emitter, row: u16) -> Rvalue {
    if let Some(limit) = emit.interface.builtins.limits.iter().find(|limit| limit.row == row) {
        limit.id.into_iter().for_each(|id| emit.builder.need(Need::ConstantId(limit.constant, id)));
        return emit.types.constants.value(limit.constant);
    }
    let constant = &CONSTANTS[usize::from(row)];
    let mut components = Components::new();
    for index in 0..constant.components.len() {
        components.push(emit.cx.options.constant(row, index).cast_unsigned().into());
    }
    emit.types
        .constants
        .numeric(Type::vector(constant.scalar, components.len() as u32), &components)
}

/// Lets the host set a built-in limit. As with glslc, it gets its id only if the shader uses it.
pub(crate) fn specialize_limit(emit: &mut Emitter, at: At, row: u16, id: u32) -> Result<()> {
    let default = constant_value(emit, row);
    if !matches!(default.form, Form::Bits(_)) {
        fail!(emit.cx, at, "only a scalar can have a `constant_id`, and only one");
    }
    let constants = &mut emit.types.constants;
    let mut annotations = Annotations::named(CONSTANTS[usize::from(row)].name);
    if annotations.name.as_deref() == Some(MICROMAP_MODE) {
        annotations = annotations.with(Decoration::SpecId, &[id]);
    }
    let value = constants.add_specializable(default, annotations);
    let constant = constants.intern(value).ok_or(Reported)?;
    emit.interface.builtins.limits.push(SpecializedLimit { row, constant, id: Some(id) });
    emit.interface.claim_constant_id(emit.cx, at, id)
}

/// `value` with its `y` negated, if `target` is the whole `gl_Position` of a stage that can be the
/// last before the rasterizer.
pub(crate) fn invert_y(emit: &mut Emitter, target: &Place, value: Rvalue) -> Rvalue {
    if builtin_at(emit, target) != Some(BuiltIn::Position) {
        return value;
    }
    let mut parts = [value; 4];
    for (index, part) in parts.iter_mut().enumerate() {
        *part = emit.extract(value, index as u32);
    }
    parts[1] = emit.alu(Alu::FNeg, Type::F32, &[parts[1]]);
    emit.op(Op::Construct, value.ty, &parts)
}

/// The member of the anonymous built-in block that `place` is the whole of, if it is one.
fn builtin_at(emit: &Emitter, place: &Place) -> Option<BuiltIn> {
    let block = emit.interface.builtins.blocks[ANONYMOUS_BLOCK]?;
    let step = emit.builder.paths.last_step(place.path)?;
    if block.root != place.root || place.swizzle.is_some() || step.parent != Path::EMPTY {
        return None;
    }
    Some(emit.types.members(block.ty).get(step.index.integer()? as usize)?.builtin?.builtin)
}
