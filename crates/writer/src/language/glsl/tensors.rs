//! Lowers the instructions on the tensors of `GL_ARM_tensors`.

use raddle_ir::spirv::TensorOperands as Mask;
use raddle_ir::{Intrinsic, Type, Value};

use crate::build::Lowering;
use crate::text::text;
use crate::tree::{Expr, Kind};
use crate::{Result, unsupported};

impl Lowering<'_, '_> {
    /// Lowers these intrinsics. Returns whether it did.
    pub(crate) fn by_tensor(&mut self, inst: Value, intrinsic: Intrinsic) -> Result<bool> {
        let (name, tensor, coordinates, data, rest) = match (intrinsic, self.function.args(inst)) {
            (Intrinsic::TensorQuerySizeARM, &[tensor, dimension]) => {
                let args = [self.value(tensor)?, self.value_as(dimension, Type::U32)?];
                let call = Expr::new(Kind::Call("tensorSizeARM".into(), intrinsic.effect()), args);
                return self.define_as(inst, call, Type::U32).map(|()| true);
            }
            (Intrinsic::TensorReadARM, &[tensor, coordinates, ref rest @ ..]) => {
                ("tensorReadARM", tensor, coordinates, None, rest)
            }
            (Intrinsic::TensorWriteARM, &[tensor, coordinates, data, ref rest @ ..]) => {
                ("tensorWriteARM", tensor, coordinates, Some(data), rest)
            }
            _ => return Ok(false),
        };
        let place = self.handle(tensor)?;
        self.note_use(&place, data.is_none(), data.is_some());
        if self.unit.module.types.innermost(self.ty(coordinates)) != Type::U32 {
            return self.spirv_instruction(inst).map(|()| true);
        }
        let mut args = vec![place.expr, self.value(coordinates)?];
        args.push(match data {
            Some(data) => self.value(data)?,
            None => self.declare_result(inst)?.out(),
        });
        if let Some((&mask, outside)) = rest.split_first() {
            let mask = Mask::from_bits_retain(self.bits(mask).unwrap_or(0) as u32);
            if !(Mask::NONTEMPORAL_ARM | Mask::OUT_OF_BOUNDS_VALUE_ARM).contains(mask) {
                return unsupported(format!("the tensor operands {:#x}", mask.bits()));
            }
            args.push(Expr::name(text!("{}u", mask.bits())));
            args.extend(self.values(outside)?);
        }
        self.run(name, intrinsic.effect(), args);
        Ok(true)
    }
}
