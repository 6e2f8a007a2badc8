//! `GL_KHR_cooperative_matrix`: loading, storing and multiplying matrices.

use raddle_ir::spirv::{CooperativeMatrixOperands as MatrixFlags, MemoryAccess, StorageClass};
use raddle_ir::{Intrinsic, Op, Scalar, Type, TypeData};

use super::BuiltinCall;
use super::argument::Argument;
use crate::emit::Operands;
use crate::syntax::Result;
use crate::value::{Place, Rvalue, Term};

/// The parameters of a matrix type, as far as they can be checked now.
#[derive(Clone, Copy)]
struct Shape {
    scope: Option<i64>,
    rows: Option<i64>,
    columns: Option<i64>,
    usage: Option<i64>,
    is_signed: bool,
}

impl<'s> BuiltinCall<'s, '_> {
    pub(super) fn matrix_load(&mut self) -> Result<Rvalue> {
        let (output, _) = self.take_matrix_argument()?;
        let (first, mut operands) = self.take_matrix_memory(MemoryAccess::MAKE_POINTER_VISIBLE)?;
        let mut emit = self.emit();
        emit.note_read(&first);
        operands.insert(0, emit.pointer(&first));
        let matrix = emit.builder.inst(
            Op::Intrinsic(Intrinsic::CooperativeMatrixLoadKHR),
            output.ty(),
            &operands,
        );
        output.write_back(&mut emit, Rvalue::runtime(matrix, output.ty()))?;
        Ok(Rvalue::VOID)
    }

    pub(super) fn matrix_store(&mut self) -> Result<Rvalue> {
        let at = self.at;
        let (matrix, _) = self.take_matrix()?;
        let (first, mut operands) =
            self.take_matrix_memory(MemoryAccess::MAKE_POINTER_AVAILABLE)?;
        self.emit().writable(at, &Term::Place(first))?;
        operands.insert(0, self.emit().pointer(&first));
        operands.insert(1, self.builder.operand(matrix));
        self.builder.inst(
            Op::Intrinsic(Intrinsic::CooperativeMatrixStoreKHR),
            Type::VOID,
            &operands,
        );
        Ok(Rvalue::VOID)
    }

    /// `coopMatMulAdd(a, b, c)`, which is `a * b + c`.
    pub(super) fn matrix_multiply(&mut self) -> Result<Rvalue> {
        let (left, a) = self.take_matrix()?;
        let (right, b) = self.take_matrix()?;
        let (addend, c) = self.take_matrix()?;
        let must_agree = [
            (a.scope, b.scope),
            (a.scope, c.scope),
            (a.rows, c.rows),
            (a.columns, b.rows),
            (b.columns, c.columns),
            (a.usage, Some(0)),
            (b.usage, Some(1)),
            (c.usage, Some(2)),
        ];
        if must_agree.iter().any(|pair| matches!(pair, (Some(one), Some(other)) if one != other)) {
            fail!(
                self.cx,
                self.at,
                "`{}` takes an A of M by K, a B of K by N and an accumulator of M by N",
                self.name
            );
        }

        let mut flags = MatrixFlags::empty();
        flags.set(MatrixFlags::MATRIX_A_SIGNED_COMPONENTS_KHR, a.is_signed);
        flags.set(MatrixFlags::MATRIX_B_SIGNED_COMPONENTS_KHR, b.is_signed);
        flags.set(MatrixFlags::MATRIX_C_SIGNED_COMPONENTS_KHR, c.is_signed);
        flags.set(MatrixFlags::MATRIX_RESULT_SIGNED_COMPONENTS_KHR, c.is_signed);
        if !self.rest.is_empty() {
            let saturating = MatrixFlags::SATURATING_ACCUMULATION_KHR;
            match self.take_constant(Type::I32)?.integer() {
                Some(0) => {}
                Some(given) if given == saturating.bits().into() => flags |= saturating,
                _ => fail!(
                    self.cx,
                    self.at,
                    "expected 0 or `gl_MatrixOperandsSaturatingAccumulation`"
                ),
            }
        }
        let args = [left, right, addend, Rvalue::immediate(flags.bits())];
        let args = if flags.is_empty() { &args[..3] } else { &args };
        Ok(self.emit().intrinsic(Intrinsic::CooperativeMatrixMulAddKHR, addend.ty, args))
    }

    fn take_matrix_argument(&mut self) -> Result<(&'s Argument, Shape)> {
        let argument = self.take_argument()?;
        let TypeData::CooperativeMatrix { component, scope, rows, columns, usage } =
            self.types.get(argument.ty())
        else {
            let found = self.types.name_of(argument.ty());
            fail!(self.cx, argument.at, "expected a cooperative matrix, found `{found}`");
        };
        // Sizes that are specialization constants are for the host to get right.
        let constants = &self.types.constants;
        let shape = Shape {
            scope: constants.default_integer(scope),
            rows: constants.value(rows).integer(),
            columns: constants.value(columns).integer(),
            usage: constants.default_integer(usage),
            is_signed: component.is_signed(),
        };
        Ok((argument, shape))
    }

    fn take_matrix(&mut self) -> Result<(Rvalue, Shape)> {
        let (argument, shape) = self.take_matrix_argument()?;
        Ok((argument.value(&mut self.emit())?, shape))
    }

    /// Takes an array, an index, a stride and a layout. Returns the first element, and the
    /// instruction's operands from the layout on.
    fn take_matrix_memory(&mut self, direction: MemoryAccess) -> Result<(Place, Operands)> {
        use StorageClass::*;
        let argument = self.take_argument()?;
        let holds_numbers = self.types.as_array(argument.ty()).is_some_and(|(element, _)| {
            element.columns() == 1
                && element.component().is_some_and(|scalar| scalar != Scalar::Bool)
        });
        let array = match argument.term {
            Term::Place(place)
                if holds_numbers
                    && matches!(place.class, StorageBuffer | Workgroup | PhysicalStorageBuffer) =>
            {
                place
            }
            _ => fail!(
                self.cx,
                argument.at,
                "expected an array of numbers or vectors in a buffer or in shared memory"
            ),
        };
        let index = self.take(Type::U32)?;
        let stride = self.take(Type::U32)?;
        let layout = self.take_constant(Type::I32)?;
        let first = self.emit().element(array, index);
        let mut operands =
            Operands::from_slice(&[self.builder.operand(layout), self.builder.operand(stride)]);
        self.emit().add_memory_operands(&first, direction, &mut operands);
        Ok((first, operands))
    }
}
