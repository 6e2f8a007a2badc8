//! Adds the offset of a read or write of one texel to its coordinate.

use raddle_ir::Intrinsic::{ImageFetch, ImageRead, ImageSparseFetch, ImageSparseRead, ImageWrite};
use raddle_ir::spirv::ImageOperands as Mask;
use raddle_ir::{Alu, Builder, Function, Op, Type, Value};

use crate::rewrite;

/// Removes the offsets of fetches, reads and writes, unless `keeps` holds for the instruction and
/// its offset.
pub fn add_texel_offsets(function: &mut Function, keeps: impl Fn(&Function, Value, Value) -> bool) {
    if function.values().all(|inst| find_offset(function, inst).is_none()) {
        return;
    }
    rewrite(function, |b, inst| {
        let (mask, [at_mask, at_offset]) = find_offset(b.function, inst)?;
        let mut args = b.function.args(inst).to_vec();
        if !keeps(b.function, inst, args[at_offset]) {
            let offset = args.remove(at_offset);
            args[1] = moved(b, args[1], offset)?;
            args[at_mask] = b.immediate(mask.difference(Mask::CONST_OFFSET | Mask::OFFSET).bits());
            b.function.rewrite(inst, b.function[inst].op, &args);
        }
        None
    });
}

/// The image operands of `inst`, and the positions of their mask and of the offset.
#[inline]
fn find_offset(function: &Function, inst: Value) -> Option<(Mask, [usize; 2])> {
    let Op::Intrinsic(
        intrinsic @ (ImageFetch | ImageSparseFetch | ImageRead | ImageSparseRead | ImageWrite),
    ) = function[inst].op
    else {
        return None;
    };
    let args = function.args(inst);
    let at_mask = intrinsic.image_mask_position()?;
    let mask = Mask::from_bits_retain(function.literal(*args.get(at_mask)?)? as u32);
    let at_offset = at_mask + 1 + usize::from(mask.contains(Mask::LOD));
    (mask.intersects(Mask::CONST_OFFSET | Mask::OFFSET) && at_offset < args.len())
        .then_some((mask, [at_mask, at_offset]))
}

/// Emits `coordinate + offset`. An offset has no component for the layer, so it is padded with zeros.
fn moved(b: &mut Builder<'_>, coordinate: Value, mut offset: Value) -> Option<Value> {
    let [ty, own] = [coordinate, offset].map(|value| b.function[value].ty);
    let ints = |ty: Type| ty.component().filter(|scalar| scalar.is_int() && ty.columns() == 1);
    let scalar = ints(ty)?;
    let own_scalar = ints(own)?;
    let missing = ty.rows().checked_sub(own.rows())?;
    if missing > 0 {
        let mut parts = vec![b.literal(Type::scalar(own_scalar), 0); 1 + missing as usize];
        parts[0] = offset;
        offset = b.inst(Op::Construct, ty.with_component(own_scalar), &parts);
    }
    if scalar.bits() != own_scalar.bits() {
        offset = b.convert(Alu::SConvert, ty, offset);
    }
    Some(b.alu(Alu::IAdd, &[coordinate, offset]))
}
