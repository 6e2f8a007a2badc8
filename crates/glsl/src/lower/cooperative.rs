//! `GL_KHR_cooperative_matrix`: the type, and loading, storing and multiplying it.

use raddle_ir::spirv::{CooperativeMatrixOperands as Signs, MemoryAccess, StorageClass};
use raddle_ir::{Intrinsic, Op, Scalar, Type, TypeData, Value};
use smallvec::SmallVec;

use super::Lowerer;
use super::argument::{Argument, Call};
use super::place::{Place, Term};
use super::value::Rvalue;
use crate::ast::{At, Expression, Id, List, TypeName};
use crate::message::Result;

impl Lowerer<'_> {
    pub(super) fn cooperative_type(
        &mut self,
        at: At,
        component: Id<TypeName>,
        sizes: List<Expression>,
    ) -> Result<Type> {
        let component = self.named_type(component)?.as_scalar().filter(|&it| it != Scalar::Bool);
        let sizes = self
            .tree
            .expressions
            .iter(sizes)
            .map(|size| self.size(size, "a parameter of `coopmat`", 0));
        let (Some(component), &[scope, rows, columns, usage]) =
            (component, &sizes.collect::<Result<Vec<_>>>()?[..])
        else {
            fail!(self, at, "expected `coopmat<NUMBER TYPE, SCOPE, ROWS, COLUMNS, USE>`");
        };
        if !matches!(
            [scope, usage].map(|it| self.default_of(self.rvalue_of(it)).integer()),
            [Some(2 | 3), Some(0..=2)]
        ) {
            fail!(
                self,
                at,
                "expected `gl_ScopeSubgroup` or `gl_ScopeWorkgroup`, and a `gl_MatrixUse` constant"
            );
        }
        Ok(self.module.types.intern(TypeData::CooperativeMatrix {
            component,
            scope,
            rows,
            columns,
            usage,
        }))
    }

    fn matrix_argument(&mut self, call: &mut Call) -> Result<Argument> {
        let argument = self.take_argument(call)?;
        match self.module.types.get(argument.term.ty()) {
            TypeData::CooperativeMatrix { .. } => Ok(argument),
            _ => fail!(
                self,
                argument.at,
                "expected a cooperative matrix, found `{}`",
                self.name_of(argument.term.ty())
            ),
        }
    }

    /// Takes an array, an index, a stride and a layout. Returns the first element, and the operands
    /// from the layout on.
    fn matrix_memory(
        &mut self,
        call: &mut Call,
        sharing: MemoryAccess,
    ) -> Result<(Place, SmallVec<[Value; 6]>)> {
        let Argument { at, term, .. } = self.take_argument(call)?;
        let holds_numbers = |ty| {
            self.as_array(ty).is_some_and(|(it, _)| {
                it.columns() == 1 && it.component().is_some_and(|it| it != Scalar::Bool)
            })
        };
        let array = match term {
            Term::Place(
                place @ Place {
                    class:
                        StorageClass::StorageBuffer
                        | StorageClass::Workgroup
                        | StorageClass::PhysicalStorageBuffer,
                    ..
                },
            ) if holds_numbers(place.ty) => place,
            _ => fail!(
                self,
                at,
                "expected an array of numbers or vectors in a buffer or in shared memory"
            ),
        };
        let (index, stride) = (self.take(call, Type::U32)?, self.take(call, Type::U32)?);
        let (layout, first) = (self.take_constant(call, Type::I32)?, self.element(array, index));
        let mut operands = [layout, stride].into_iter().map(|value| self.operand(value)).collect();
        self.memory_operands(&first, sharing, &mut operands);
        Ok((first, operands))
    }

    pub(super) fn matrix_load(&mut self, call: &mut Call) -> Result<Rvalue> {
        let output = self.matrix_argument(call)?;
        let (first, mut operands) = self.matrix_memory(call, MemoryAccess::MAKE_POINTER_VISIBLE)?;
        self.note_read(&first);
        operands.insert(0, self.pointer(&first));
        let ty = output.term.ty();
        let matrix =
            self.body.inst(Op::Intrinsic(Intrinsic::CooperativeMatrixLoadKHR), ty, &operands);
        self.give(output, Rvalue::runtime(matrix, ty)).and(Ok(Rvalue::VOID))
    }

    pub(super) fn matrix_store(&mut self, call: &mut Call) -> Result<Rvalue> {
        let matrix = self.matrix_argument(call).and_then(|it| self.value_of(it))?;
        let (first, mut operands) =
            self.matrix_memory(call, MemoryAccess::MAKE_POINTER_AVAILABLE)?;
        self.writable(call.at, Term::Place(first))?;
        operands.insert_from_slice(0, &[self.pointer(&first), self.operand(matrix)]);
        self.body.inst(Op::Intrinsic(Intrinsic::CooperativeMatrixStoreKHR), Type::VOID, &operands);
        Ok(Rvalue::VOID)
    }

    pub(super) fn matrix_multiply(&mut self, call: &mut Call) -> Result<Rvalue> {
        let (mut args, mut shapes, mut mask) = (Vec::new(), Vec::new(), 0);
        let result_signs =
            Signs::MATRIX_C_SIGNED_COMPONENTS_KHR | Signs::MATRIX_RESULT_SIGNED_COMPONENTS_KHR;
        for signs in [
            Signs::MATRIX_A_SIGNED_COMPONENTS_KHR,
            Signs::MATRIX_B_SIGNED_COMPONENTS_KHR,
            result_signs,
        ] {
            let matrix = self.matrix_argument(call).and_then(|it| self.value_of(it))?;
            if let TypeData::CooperativeMatrix { component, scope, rows, columns, usage } =
                self.module.types.get(matrix.ty)
            {
                mask |= if component.is_signed() { signs.bits() } else { 0 };
                let [scope, usage] =
                    [scope, usage].map(|it| self.default_of(self.rvalue_of(it)).integer());
                let [rows, columns] = [rows, columns].map(|it| self.rvalue_of(it).integer());
                shapes.push([scope, rows, columns, usage]);
            }
            args.push(matrix);
        }
        // Sizes that the host may change are for it to get right.
        let (a, b, c) = (shapes[0], shapes[1], shapes[2]);
        let pairs = [
            (a[0], b[0]),
            (a[0], c[0]),
            (a[1], c[1]),
            (a[2], b[1]),
            (b[2], c[2]),
            (a[3], Some(0)),
            (b[3], Some(1)),
            (c[3], Some(2)),
        ];
        if pairs.iter().any(|pair| matches!(pair, (Some(left), Some(right)) if left != right)) {
            fail!(
                self,
                call.at,
                "`{}` takes an A of M by K, a B of K by N and an accumulator of M by N",
                call.name
            );
        }
        if !call.rest.is_empty() {
            let flags = self.take_constant(call, Type::I32)?.integer();
            match flags
                .filter(|&it| it & !i64::from(Signs::SATURATING_ACCUMULATION_KHR.bits()) == 0)
            {
                Some(flags) => mask |= flags as u32,
                None => {
                    fail!(self, call.at, "expected 0 or `gl_MatrixOperandsSaturatingAccumulation`")
                }
            }
        }
        args.extend((mask != 0).then_some(Rvalue::immediate(mask)));
        Ok(self.intrinsic(Intrinsic::CooperativeMatrixMulAddKHR, args[2].ty, &args))
    }
}
