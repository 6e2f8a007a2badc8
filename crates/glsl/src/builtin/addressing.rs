//! Tensor layouts and views, and the loads and stores of cooperative matrices that take them.

use raddle_glsl_tables::availability::Extension;
use raddle_ir::intrinsic::addressing::{DECODE, DECODE_VECTOR, VIEW};
use raddle_ir::spirv::MemoryAccess;
use raddle_ir::{Intrinsic, Op, Type};

use super::BuiltinCall;
use crate::emit::Operands;
use crate::syntax::Result;
use crate::types::Addressing;
use crate::value::{Place, Rvalue, Term};

impl BuiltinCall<'_, '_> {
    /// A function that makes a layout or a view, or returns a changed one.
    pub(super) fn addressing(&mut self, intrinsic: Intrinsic) -> Result<Rvalue> {
        use Intrinsic::*;
        let kind = match intrinsic {
            CreateTensorViewNV
            | TensorViewSetDimensionNV
            | TensorViewSetStrideNV
            | TensorViewSetClipNV => Addressing::View,
            _ => Addressing::Layout,
        };
        if matches!(intrinsic, CreateTensorLayoutNV | CreateTensorViewNV) {
            let mut parameters = Vec::new();
            for argument in std::mem::take(&mut self.rest) {
                parameters.push(argument.value(&mut self.emit())?);
            }
            let ty = self.types.addressing(self.cx, self.at, kind, &parameters)?;
            return Ok(Rvalue::runtime(self.builder.inst(Op::Intrinsic(intrinsic), ty, &[]), ty));
        }
        let (old, rank) = self.take_addressing(kind)?;
        let count = match intrinsic {
            TensorLayoutSetClampValueNV => 1,
            TensorLayoutSliceNV => 2 * rank,
            TensorViewSetClipNV => 4,
            _ => rank,
        };
        let mut args = vec![old];
        for _ in 0..count {
            args.push(self.take(Type::U32)?);
        }
        Ok(self.emit().intrinsic(intrinsic, old.ty, &args))
    }

    /// `coopMatLoadTensorNV(matrix, array, index, layout)`, then perhaps a view and callbacks that decode
    /// the array's blocks. The elements that a view clips keep their values.
    pub(super) fn matrix_load_tensor(&mut self) -> Result<Rvalue> {
        let (output, shape) = self.take_matrix_argument()?;
        let old = output.value(&mut self.emit())?;
        let first = self.take_first_element("array", |_| true)?;
        self.emit().note_read(&first);
        let (layout, rank) = self.take_addressing(Addressing::Layout)?;
        let mut rest = Vec::from_iter(self.take_view(rank)?);
        let mut mask = if rest.is_empty() { 0 } else { VIEW };
        let coordinates = Some(self.types.fixed_array_of(Type::U32, rank));
        for bit in [DECODE, DECODE_VECTOR] {
            if self.rest.is_empty() {
                break;
            }
            if bit == DECODE_VECTOR {
                let providers = &[Extension::NV_cooperative_matrix_decode_vector];
                self.cx.require_extension(self.at, "decoding vectors", providers)?;
            }
            let returns = |ty: Type| {
                ty.component() == Some(shape.component)
                    && ty.columns() == 1
                    && (ty.rows() > 1) == (bit == DECODE_VECTOR)
            };
            rest.push(self.take_exact_callback(&[None, coordinates, coordinates], returns)?);
            mask |= bit;
        }
        let operands = self.tensor_operands(
            &first,
            [old, layout],
            MemoryAccess::MAKE_POINTER_VISIBLE,
            mask,
            &rest,
        );
        let matrix = self.builder.inst(
            Op::Intrinsic(Intrinsic::CooperativeMatrixLoadTensorNV),
            old.ty,
            &operands,
        );
        output.write_back(&mut self.emit(), Rvalue::runtime(matrix, old.ty)).and(Ok(Rvalue::VOID))
    }

    /// `coopMatStoreTensorNV(matrix, array, index, layout)`, then perhaps a view.
    pub(super) fn matrix_store_tensor(&mut self) -> Result<Rvalue> {
        let at = self.at;
        let (matrix, _) = self.take_matrix()?;
        let first = self.take_first_element("array", |_| true)?;
        self.emit().writable(at, &Term::Place(first))?;
        let (layout, rank) = self.take_addressing(Addressing::Layout)?;
        let view = self.take_view(rank)?;
        let mask = view.map_or(0, |_| VIEW);
        let operands = self.tensor_operands(
            &first,
            [matrix, layout],
            MemoryAccess::MAKE_POINTER_AVAILABLE,
            mask,
            view.as_slice(),
        );
        self.builder.inst(
            Op::Intrinsic(Intrinsic::CooperativeMatrixStoreTensorNV),
            Type::VOID,
            &operands,
        );
        Ok(Rvalue::VOID)
    }

    /// The pointer, the matrix and the layout, the memory operands, and `mask` with its operands.
    fn tensor_operands(
        &mut self,
        first: &Place,
        values: [Rvalue; 2],
        direction: MemoryAccess,
        mask: u32,
        rest: &[Rvalue],
    ) -> Operands {
        let mut emit = self.emit();
        let mut operands = Operands::from_slice(&[emit.pointer(first)]);
        operands.extend(values.map(|value| emit.builder.operand(value)));
        emit.add_memory_operands(first, direction, &mut operands);
        // The second mask is known by its position, so the first cannot be left out.
        if operands.len() == 1 + values.len() {
            operands.push(emit.builder.literal(Type::VOID, 0));
        }
        operands.push(emit.builder.literal(Type::VOID, mask));
        operands.extend(rest.iter().map(|&value| emit.builder.operand(value)));
        operands
    }

    /// The next argument and its number of dimensions.
    fn take_addressing(&mut self, kind: Addressing) -> Result<(Rvalue, u32)> {
        let argument = self.take_argument()?;
        match self.types.as_addressing(argument.ty()) {
            Some((found, &[rank, ..])) if found == kind => {
                let rank = self.types.constants.default_length(rank);
                Ok((argument.value(&mut self.emit())?, rank))
            }
            _ => fail!(
                self.cx,
                argument.at,
                "expected a `{}`, found `{}`",
                kind.name(),
                self.types.name_of(argument.ty())
            ),
        }
    }

    /// Takes a view, if one is next. Without dimensions of its own it has those of the layout.
    fn take_view(&mut self, layout_rank: u32) -> Result<Option<Rvalue>> {
        let next = self.rest.first().and_then(|next| self.types.as_addressing(next.ty()));
        let Some((Addressing::View, &[_, has_dimensions, ..])) = next else { return Ok(None) };
        let (view, rank) = self.take_addressing(Addressing::View)?;
        if rank != layout_rank && self.types.constants.table.bits(has_dimensions) == Some(0) {
            fail!(
                self.cx,
                self.at,
                "the view has {rank} dimensions, but the layout has {layout_rank}"
            );
        }
        Ok(Some(view))
    }
}
