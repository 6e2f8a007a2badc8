//! Lowers the instructions that GLSL has no form for.
//! `GL_EXT_spirv_intrinsics` lets a shader declare a function that stands for any SPIR-V
//! instruction. We declare one for each opcode and list of operand types, and call it.

use raddle_ir::Scalar;
use raddle_ir::spirv::StorageClass;
use raddle_ir::spirv::{MemoryAccess as Mask, Op as Core, Scope, StorageClass as Class};
use raddle_ir::{Effect, Encoding, Intrinsic, Op, Type, TypeData, Value};

use crate::build::Lowering;
use crate::build::Place;
use crate::text::{Text, ToCompactString, text};
use crate::tree::{Expr, Kind};
use crate::unit::quoted;
use crate::{Result, unsupported};

/// An argument, and how its parameter is declared.
pub(crate) enum Operand {
    Value(Expr, Type),
    /// The instruction takes a pointer to this.
    Reference(Expr, Type),
    /// The instruction takes this as a plain word.
    Literal(Expr),
    /// A handle, and the name of its type.
    Handle(Expr, Text),
}

impl Lowering<'_, '_> {
    /// A load, or a store of `value`, that only `GL_EXT_spirv_intrinsics` can express.
    pub(crate) fn by_instruction(&mut self, place: Place, value: Option<Expr>) -> Result<Expr> {
        let ty = place.own_type();
        let is_store = value.is_some();
        let mut operands =
            vec![Operand::Reference(if is_store { place.expr.out() } else { place.expr }, ty)];
        operands.extend(value.map(|value| Operand::Value(value, ty)));
        let mut mask = if place.rules.is_volatile { Mask::VOLATILE } else { Mask::NONE };
        // This is what GLSL does for each access to shared memory.
        let is_shared = self.unit.module.vulkan_memory_model && place.class == Class::Workgroup;
        if is_shared {
            mask |= Mask::NON_PRIVATE_POINTER;
            mask |=
                if is_store { Mask::MAKE_POINTER_AVAILABLE } else { Mask::MAKE_POINTER_VISIBLE };
        }
        operands
            .extend((!mask.is_empty()).then(|| Operand::Literal(crate::unit::number(mask.bits()))));
        let scope = self.unit.literal(Scalar::U32, Scope::Workgroup as u64);
        operands.extend(is_shared.then_some(Operand::Value(scope, Type::U32)));
        let (name, op, result) =
            if is_store { ("store", Core::Store, Type::VOID) } else { ("load", Core::Load, ty) };
        self.raw_call(name, (None, op as u32), result, operands, Effect::Writes)
    }

    pub(crate) fn spirv_instruction(&mut self, inst: Value) -> Result<()> {
        self.spirv_instruction_on(inst, None)
    }

    /// The same, with `first` in place of the first operand if it is given.
    pub(crate) fn spirv_instruction_on(
        &mut self,
        inst: Value,
        first: Option<Operand>,
    ) -> Result<()> {
        let op = self.function[inst].op;
        let args = self.function.args(inst);
        let encoding = match op {
            Op::Alu(alu) => alu.encoding(),
            Op::Intrinsic(intrinsic) => Some(intrinsic.encoding()),
            _ => None,
        };
        let word = |value: Value| self.bits(value).unwrap_or(0) as u32;
        let (set, id, rest) = match (op, args, encoding) {
            (Op::Intrinsic(Intrinsic::Raw), &[id, ref rest @ ..], _) => (None, word(id), rest),
            (Op::Intrinsic(Intrinsic::ExtInst), &[set, id, ref rest @ ..], _) => {
                (self.string(set).map(Text::new), word(id), rest)
            }
            (.., Some(Encoding::Core(core))) => (None, core as u32, args),
            (.., Some(Encoding::Newer(opcode))) => (None, opcode.into(), args),
            (.., Some(Encoding::Extended(extended))) => {
                (Some("GLSL.std.450".into()), extended as u32, args)
            }
            (.., None) => return unsupported(format!("`{op}`, which should have been expanded")),
        };
        let mut operands = Vec::from_iter(first);
        for &operand in rest.iter().skip(operands.len()) {
            operands.push(self.raw_operand(operand, op.effect())?);
        }
        let call = self.raw_call(
            &op.to_compact_string(),
            (set.as_deref(), id),
            self.ty(inst),
            operands,
            op.effect(),
        )?;
        self.define(inst, call)
    }

    fn raw_operand(&mut self, value: Value, effect: Effect) -> Result<Operand> {
        Ok(match self.data(self.ty(value)) {
            TypeData::Void => Operand::Literal(self.value(value)?),
            TypeData::Pointer(class, _) if class != StorageClass::PhysicalStorageBuffer => {
                self.raw_reference(value, effect)?
            }
            _ => {
                let mut place = self.handle(value)?;
                self.view_as_declared(&mut place)?;
                Operand::Value(place.expr, self.ty(value))
            }
        })
    }

    pub(crate) fn raw_reference(&mut self, pointer: Value, effect: Effect) -> Result<Operand> {
        let place = self.place(pointer)?;
        if place.shape.is_some()
            || place.pending != crate::unit::Pending::Nothing
            || self.is_block(&place)
        {
            return unsupported("a pointer to a block, or to a part with padding, as an operand");
        }
        self.note_use(&place, true, effect.is_observable());
        Ok(Operand::Reference(
            if effect.is_observable() { place.expr.out() } else { place.expr },
            place.ty,
        ))
    }

    /// Declares the instruction with this number in `set`, and returns a call of it.
    pub(crate) fn raw_call(
        &mut self,
        name: &str,
        (set, id): (Option<&str>, u32),
        result: Type,
        operands: Vec<Operand>,
        effect: Effect,
    ) -> Result<Expr> {
        if !self.unit.is_vulkan() {
            return unsupported(format!("the operation `{name}` in this form"));
        }
        let mut parameters = Vec::new();
        let mut arguments = Vec::new();
        for (index, operand) in operands.into_iter().enumerate() {
            let name = text!("p{index}");
            let (parameter, argument) = match operand {
                Operand::Value(expr, ty) => (self.unit.type_name(ty)?.declare(&name), expr),
                Operand::Reference(expr, ty) => {
                    (text!("spirv_by_reference {}", self.unit.type_name(ty)?.declare(&name)), expr)
                }
                Operand::Literal(expr) => (text!("spirv_literal int {name}"), expr),
                Operand::Handle(expr, ty) => (text!("{ty} {name}"), expr),
            };
            parameters.push(parameter);
            arguments.push(argument);
        }
        let set = set.map(|name| text!("set = {}, ", quoted(name))).unwrap_or_default();
        let result = self.unit.type_name(result)?;
        let needs = self.unit.spirv_requirements();
        let head = text!("spirv_instruction({needs}{set}id = {id}) {result} ");
        let name =
            self.unit.declare(&head, &text!("op_{name}"), &text!("({});", parameters.join(", ")));
        Ok(Expr::new(Kind::Call(name, effect), arguments))
    }
}
