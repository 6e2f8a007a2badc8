//! What only a fragment shader has: inputs and outputs at locations, derivatives and helper invocations.

use raddle_ir::entity::Entity;
use raddle_ir::spirv::{Decoration, StorageClass};
use raddle_ir::{Alu, GlobalData, Intrinsic, Scalar, Type};

use super::memory::Place;
use super::{Call, Decoder, Result, Unit};
use crate::program::{Register, Step, Varying};

/// The bits of a lane's number that say in which column and in which row of its quad it is.
const COLUMN: u64 = 1;
const ROW: u64 = 2;

impl Unit<'_> {
    /// An input or an output that is not built in. Each vector of it has a location of its own.
    pub(super) fn varying(
        &mut self,
        data: &GlobalData,
        class: StorageClass,
        ty: Type,
    ) -> Result<Place> {
        let word = |decoration| data.annotations.word(decoration);
        let vector = self.module.types.innermost(ty);
        let first = word(Decoration::Component).unwrap_or(0);
        let is_plain =
            vector.component().is_some_and(|it| it.bits() == 32) && first <= 4 - vector.rows();
        let location =
            word(Decoration::Location).filter(|_| is_plain && data.initializer.is_none());
        let location =
            location.ok_or("an input or output that is not 32-bit numbers at a location")?;

        let registers = self.indexable(ty)?;
        let varyings =
            registers.clone().map(Register::new).zip(0..).map(|(register, index): (_, u32)| {
                let location = location.saturating_add(index / vector.rows());
                Varying { register, location, component: (first + index % vector.rows()) as usize }
            });
        if class == StorageClass::Input {
            self.program.inputs.extend(varyings);
        } else {
            self.program.initial.extend(varyings.clone().map(|varying| (varying.register, 0)));
            self.program.outputs.extend(varyings);
        }
        Ok(Place::in_registers(registers.start, ty))
    }
}

impl Decoder<'_, '_> {
    pub(super) fn fragment_intrinsic(&mut self, call: Call<'_>) -> Result<Option<Vec<Register>>> {
        use Intrinsic::{
            DPdx, DPdxCoarse, DPdxFine, DPdy, DPdyCoarse, DPdyFine, DemoteToHelperInvocation,
            Fwidth, FwidthCoarse, FwidthFine, IsHelperInvocationEXT,
        };
        let is_coarse = matches!(call.intrinsic, DPdxCoarse | DPdyCoarse | FwidthCoarse);
        Ok(Some(match call.intrinsic {
            _ if !self.unit.program.is_fragment => return Ok(None),
            DemoteToHelperInvocation => {
                self.emit(Step::Demote);
                Vec::new()
            }
            IsHelperInvocationEXT => {
                let result = self.unit.register();
                self.emit(Step::IsHelper(result));
                vec![result]
            }
            DPdx | DPdxFine | DPdxCoarse => self.derivative(call, COLUMN, is_coarse)?,
            DPdy | DPdyFine | DPdyCoarse => self.derivative(call, ROW, is_coarse)?,
            Fwidth | FwidthFine | FwidthCoarse => {
                let (ty, _) = self.components(call, 0, Scalar::is_float)?;
                let across = self.derivative(call, COLUMN, is_coarse)?;
                let down = self.derivative(call, ROW, is_coarse)?;
                let width = |(across, down)| {
                    let sizes = [across, down].map(|it| self.alu(Alu::FAbs, ty, ty, &[it]));
                    self.alu(Alu::FAdd, ty, ty, &sizes)
                };
                across.into_iter().zip(down).map(width).collect()
            }
            _ => return Ok(None),
        }))
    }

    /// The difference along an axis of the quad: in the lane's own row or column, or else in the first.
    fn derivative(&mut self, call: Call<'_>, axis: u64, is_coarse: bool) -> Result<Vec<Register>> {
        let (ty, _) = self.components(call, 0, Scalar::is_float)?;
        let cleared = if is_coarse { COLUMN | ROW } else { axis };
        let [near, far] =
            [0, axis].map(|set| self.map(&[Register::LANE], move |[own, ..]| own & !cleared | set));
        let (near, far) = (self.shuffle(call, 0, near)?, self.shuffle(call, 0, far)?);
        Ok(far
            .into_iter()
            .zip(near)
            .map(|(far, near)| self.alu(Alu::FSub, ty, ty, &[far, near]))
            .collect())
    }
}
