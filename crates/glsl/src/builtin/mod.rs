//! GLSL's built-in functions and variables. Their tables are in `raddle_glsl_tables`.
//!
//! Most functions are a row that gives a pattern of types and one instruction. `overload` matches
//! the arguments to such a row, and `table` emits it. For textures, images, atomics and cooperative
//! matrices the overloads follow from the type of the first argument, so each of those families has
//! code that takes the arguments one by one.

mod addressing;
pub(crate) mod argument;
mod atomic;
mod cooperative;
mod image;
pub(crate) mod overload;
mod special;
mod table;
mod tensor;
mod texture;
pub(crate) mod variable;
mod widths;

use raddle_glsl_tables::function::{Builtin, Lowering, Special};
use raddle_ir::spirv::StorageClass;
use raddle_ir::{Intrinsic, Type};

use self::argument::Argument;
use crate::context::Context;
use crate::emit::{Emitter, FunctionBuilder};
use crate::interface::Interface;
use crate::scope::Functions;
use crate::syntax::{At, Reported, Result};
use crate::types::Types;
use crate::value::{Place, Rvalue, Term};

/// A call of a built-in function whose arguments have been evaluated, and are now taken in order.
pub(crate) struct BuiltinCall<'s, 'a> {
    pub(crate) cx: &'s mut Context<'a>,
    pub(crate) types: &'s mut Types,
    pub(crate) interface: &'s mut Interface,
    pub(crate) builder: &'s mut FunctionBuilder,
    /// The shader's own functions, which an argument may name.
    pub(crate) functions: &'s Functions,
    pub(crate) at: At,
    pub(crate) name: &'s str,
    /// The arguments that have not been taken yet.
    pub(crate) rest: &'s [Argument],
}

impl<'s, 'a> BuiltinCall<'s, 'a> {
    fn emit(&mut self) -> Emitter<'_, 'a> {
        Emitter { cx: self.cx, types: self.types, interface: self.interface, builder: self.builder }
    }

    /// Lowers a call of a function whose row has no pattern of types.
    pub(crate) fn lower_family(&mut self, row: &Builtin) -> Result<Rvalue> {
        use Special::*;
        let result = match row.lowering {
            Lowering::Atomic(choice) => self.memory_atomic(choice),
            Lowering::ImageAtomic(choice) => self.image_atomic(choice),
            Lowering::Texture(sampling) => self.texture(sampling),
            Lowering::Special(
                query @ (TextureSize | TextureQueryLod | TextureQueryLevels | TextureSamples),
            ) => self.texture_query(query),
            Lowering::Special(IntegerDot) => self.integer_dot(false),
            Lowering::Special(PackedIntegerDot) => self.integer_dot(true),
            Lowering::Special(MatrixLoad) => self.matrix_load(),
            Lowering::Special(MatrixStore) => self.matrix_store(),
            Lowering::Special(MatrixMulAdd) => self.matrix_multiply(),
            Lowering::Special(MatrixLoadTensor) => self.matrix_load_tensor(),
            Lowering::Special(MatrixStoreTensor) => self.matrix_store_tensor(),
            Lowering::Special(MatrixReduce) => self.matrix_reduce(),
            Lowering::Special(MatrixPerElement) => self.matrix_per_element(),
            Lowering::Special(MatrixTranspose) => self.matrix_transpose(),
            Lowering::Special(Addressing(intrinsic)) => self.addressing(intrinsic),
            Lowering::Special(TensorRead) => self.tensor_read(),
            Lowering::Special(TensorWrite) => self.tensor_write(),
            Lowering::Special(TensorSize) => self.tensor_size(),
            Lowering::Special(SaturatedConvert) => self.saturated_convert(),
            Lowering::Special(AttachmentRead) => self.attachment_read(),
            Lowering::Special(Positions(intrinsic)) => self.positions(intrinsic),
            Lowering::Special(DebugPrintf) => self.debug_printf(),
            Lowering::Special(function) => self.image_function(function),
            Lowering::Op(..) | Lowering::Pair { .. } => Err(self.no_overload()),
        }?;
        match self.rest.first() {
            Some(extra) => fail!(self.cx, extra.at, "`{}` takes no further argument", self.name),
            None => Ok(result),
        }
    }

    /// Reports that no function of this name takes the arguments.
    #[cold]
    pub(crate) fn no_overload(&mut self) -> Reported {
        let given: Vec<_> = self.rest.iter().map(Argument::ty).collect();
        error!(
            self.cx,
            self.at,
            "no function `{}` takes `({})`",
            self.name,
            self.types.names_of(&given)
        )
    }

    #[cold]
    fn does_not_apply(&mut self, at: At, ty: Type) -> Reported {
        error!(self.cx, at, "`{}` does not apply to `{}`", self.name, self.types.name_of(ty))
    }

    fn take_argument(&mut self) -> Result<&'s Argument> {
        match self.rest.split_off_first() {
            Some(argument) => Ok(argument),
            None => fail!(self.cx, self.at, "`{}` needs more arguments", self.name),
        }
    }

    /// Emits an intrinsic whose result goes to an `out` argument.
    fn give(&mut self, output: &Argument, intrinsic: Intrinsic, args: &[Rvalue]) -> Result<Rvalue> {
        let mut emit = self.emit();
        let result = emit.intrinsic(intrinsic, output.ty(), args);
        output.write_back(&mut emit, result).and(Ok(Rvalue::VOID))
    }

    /// The value of the next argument, converted to `ty`.
    fn take(&mut self, ty: Type) -> Result<Rvalue> {
        let argument = self.take_argument()?;
        let mut emit = self.emit();
        let value = argument.value(&mut emit)?;
        emit.coerce(argument.at, value, ty)
    }

    /// Like [`Self::take`], for an argument that must be constant.
    fn take_constant(&mut self, ty: Type) -> Result<Rvalue> {
        let at = self.rest.first().map_or(self.at, |argument| argument.at);
        let value = self.take(ty)?;
        if !value.is_constant() {
            fail!(self.cx, at, "this argument of `{}` must be constant", self.name);
        }
        Ok(value)
    }

    /// The place of the next argument, which must be an input of the shader or a handle.
    fn take_by_reference(&mut self) -> Result<Place> {
        let argument = self.take_argument()?;
        match argument.term {
            Term::Place(place)
                if place.class == StorageClass::Input || self.types.is_opaque(place.ty) =>
            {
                Ok(place)
            }
            _ => fail!(self.cx, argument.at, "`{}` takes an input of the shader", self.name),
        }
    }
}
