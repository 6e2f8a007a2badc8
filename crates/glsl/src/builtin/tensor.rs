//! `GL_ARM_tensors`: reading, writing and measuring a tensor that is a resource.

use raddle_ir::spirv::TensorOperands as Mask;
use raddle_ir::{Intrinsic, Type, TypeData};

use super::BuiltinCall;
use super::argument::Argument;
use crate::syntax::{Keyword, Result};
use crate::value::{Rvalue, Term};

struct Tensor {
    handle: Rvalue,
    element: Type,
    rank: u32,
}

impl<'s> BuiltinCall<'s, '_> {
    /// `tensorReadARM(tensor, coordinates, data)`, then perhaps a mask and the value outside the tensor.
    pub(super) fn tensor_read(&mut self) -> Result<Rvalue> {
        let tensor = self.take_tensor(Some(Keyword::Writeonly))?;
        let (coordinates, data) = self.take_coordinates_and_data(&tensor)?;
        let mut args = vec![tensor.handle, coordinates];
        let mask = self.take_tensor_mask(Mask::OUT_OF_BOUNDS_VALUE_ARM, &mut args)?;
        if mask.contains(Mask::OUT_OF_BOUNDS_VALUE_ARM) {
            args.push(self.take_constant(tensor.element)?);
        }
        self.give(data, Intrinsic::TensorReadARM, &args)
    }

    /// `tensorWriteARM(tensor, coordinates, data)`, then perhaps a mask.
    pub(super) fn tensor_write(&mut self) -> Result<Rvalue> {
        let tensor = self.take_tensor(Some(Keyword::Readonly))?;
        let (coordinates, data) = self.take_coordinates_and_data(&tensor)?;
        let mut args = vec![tensor.handle, coordinates, data.value(&mut self.emit())?];
        self.take_tensor_mask(Mask::empty(), &mut args)?;
        Ok(self.emit().intrinsic(Intrinsic::TensorWriteARM, Type::VOID, &args))
    }

    /// `tensorSizeARM(tensor, dimension)`.
    pub(super) fn tensor_size(&mut self) -> Result<Rvalue> {
        let Tensor { handle, rank, .. } = self.take_tensor(None)?;
        let dimension = self.take_constant(Type::U32)?;
        if dimension.integer().is_some_and(|dimension| dimension >= rank.into()) {
            fail!(self.cx, self.at, "this tensor has only {rank} dimensions");
        }
        Ok(self.emit().intrinsic(Intrinsic::TensorQuerySizeARM, Type::U32, &[handle, dimension]))
    }

    fn take_tensor(&mut self, forbidding: Option<Keyword>) -> Result<Tensor> {
        let argument = self.take_argument()?;
        let (Term::Place(place), TypeData::Tensor { element, rank }) =
            (argument.term, self.types.get(argument.ty()))
        else {
            return Err(self.does_not_apply(argument.at, argument.ty()));
        };
        if let Some(keyword) = forbidding.filter(|&keyword| place.keywords.has(keyword)) {
            fail!(
                self.cx,
                argument.at,
                "`{}` does not apply to a `{}` tensor",
                self.name,
                keyword.text()
            );
        }
        let rank = self.types.constants.default_length(rank);
        Ok(Tensor {
            handle: argument.value(&mut self.emit())?,
            element: Type::scalar(element),
            rank,
        })
    }

    /// The data is one element, or an array of those that follow in the innermost dimension.
    fn take_coordinates_and_data(&mut self, tensor: &Tensor) -> Result<(Rvalue, &'s Argument)> {
        let ty = self.types.fixed_array_of(Type::U32, tensor.rank);
        let coordinates = self.take(ty)?;
        let data = self.take_argument()?;
        if self.types.as_array(data.ty()).map_or(data.ty(), |(element, _)| element)
            != tensor.element
        {
            fail!(
                self.cx,
                data.at,
                "expected `{}` or an array of that",
                self.types.name_of(tensor.element)
            );
        }
        Ok((coordinates, data))
    }

    /// Takes any mask, which may have these bits besides the hint, and appends it to `args`.
    fn take_tensor_mask(&mut self, allowed: Mask, args: &mut Vec<Rvalue>) -> Result<Mask> {
        let bits =
            if self.rest.is_empty() { Some(0) } else { self.take_constant(Type::U32)?.integer() };
        let mask = bits.map(|bits| Mask::from_bits_retain(bits as u32));
        let Some(mask) = mask.filter(|&mask| (allowed | Mask::NONTEMPORAL_ARM).contains(mask))
        else {
            fail!(self.cx, self.at, "`{}` does not take these `gl_TensorOperands`", self.name);
        };
        args.extend((!mask.is_empty()).then(|| Rvalue::immediate(mask.bits())));
        Ok(mask)
    }
}
