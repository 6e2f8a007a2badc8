//! Cooperative matrices: loading, storing and multiplying them, and applying callbacks to their
//! elements.

use raddle_ir::spirv::{CooperativeMatrixOperands as MatrixFlags, MemoryAccess, StorageClass};
use raddle_ir::{Intrinsic, Op, Scalar, Type, TypeData};

use super::BuiltinCall;
use super::argument::Argument;
use crate::emit::Operands;
use crate::syntax::Result;
use crate::value::{Form, Place, Rvalue, Term};

/// The parameters of a matrix type, as far as they can be checked now.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) component: Scalar,
    scope: Option<i64>,
    rows: Option<i64>,
    columns: Option<i64>,
    usage: Option<i64>,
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
        if !agree(&must_agree) {
            fail!(
                self.cx,
                self.at,
                "`{}` takes an A of M by K, a B of K by N and an accumulator of M by N",
                self.name
            );
        }

        let mut flags = MatrixFlags::empty();
        flags.set(MatrixFlags::MATRIX_A_SIGNED_COMPONENTS_KHR, a.component.is_signed());
        flags.set(MatrixFlags::MATRIX_B_SIGNED_COMPONENTS_KHR, b.component.is_signed());
        flags.set(MatrixFlags::MATRIX_C_SIGNED_COMPONENTS_KHR, c.component.is_signed());
        flags.set(MatrixFlags::MATRIX_RESULT_SIGNED_COMPONENTS_KHR, c.component.is_signed());
        if !self.rest.is_empty() {
            // The other bits say that integers are signed, whatever their types say.
            let is_int = [a, b, c].iter().all(|shape| shape.component.is_int());
            let allowed =
                if is_int { MatrixFlags::all() } else { MatrixFlags::SATURATING_ACCUMULATION_KHR };
            let given = self
                .take_constant(Type::I32)?
                .integer()
                .map(|bits| MatrixFlags::from_bits_retain(bits as u32));
            match given.filter(|&given| allowed.contains(given)) {
                Some(given) => flags |= given,
                None => fail!(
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

    /// `coopMatReduceNV(result, matrix, directions, combine)`.
    pub(super) fn matrix_reduce(&mut self) -> Result<Rvalue> {
        let (output, to) = self.take_matrix_argument()?;
        let (matrix, from) = self.take_matrix()?;
        let half = |size: Option<i64>| size.map(|size| size / 2);
        let (mask, sizes) = match self.take_constant(Type::I32)?.integer() {
            Some(mask @ 1) => (mask, [from.rows, None]),
            Some(mask @ 2) => (mask, [None, from.columns]),
            Some(mask @ 3) => (mask, [None; 2]),
            Some(mask @ 4) => (mask, [half(from.rows), half(from.columns)]),
            _ => fail!(self.cx, self.at, "expected a `gl_CooperativeMatrixReduce` constant"),
        };
        let must_agree = [
            (to.rows, sizes[0]),
            (to.columns, sizes[1]),
            (to.scope, from.scope),
            (to.usage, Some(2)),
            (from.usage, Some(2)),
        ];
        if to.component != from.component || !agree(&must_agree) {
            fail!(
                self.cx,
                self.at,
                "`{}` takes two accumulators of one component type, whose sizes suit the direction",
                self.name
            );
        }
        let element = Type::scalar(from.component);
        let combine = self.take_exact_callback(&[Some(element); 2], |ty| ty == element)?;
        self.give(
            output,
            Intrinsic::CooperativeMatrixReduceNV,
            &[matrix, Rvalue::immediate(mask as u32), combine],
        )
    }

    /// `coopMatPerElementNV(result, matrix, function, ...)`. Of a further matrix, the function gets one
    /// element at a time.
    pub(super) fn matrix_per_element(&mut self) -> Result<Rvalue> {
        let (output, shape) = self.take_matrix_argument()?;
        let matrix = self.take(output.ty())?;
        let element = Type::scalar(shape.component);
        let (function, further) =
            self.take_callback(&[Type::U32, Type::U32, element].map(Some), |ty| ty == element)?;
        let mut args = vec![matrix, function];
        for ty in further {
            let is_matrix =
                ty == element && self.rest.first().is_some_and(|next| next.ty() == matrix.ty);
            args.push(self.take(if is_matrix { matrix.ty } else { ty })?);
        }
        self.give(output, Intrinsic::CooperativeMatrixPerElementOpNV, &args)
    }

    /// `coopMatTransposeNV(result, matrix)`.
    pub(super) fn matrix_transpose(&mut self) -> Result<Rvalue> {
        let (output, to) = self.take_matrix_argument()?;
        let (matrix, from) = self.take_matrix()?;
        let must_agree = [
            (to.rows, from.columns),
            (to.columns, from.rows),
            (to.scope, from.scope),
            (to.usage, Some(1)),
            (from.usage, Some(2)),
        ];
        if to.component != from.component || !agree(&must_agree) {
            fail!(
                self.cx,
                self.at,
                "`{}` turns an accumulator of M by N into a B of N by M",
                self.name
            );
        }
        self.give(output, Intrinsic::CooperativeMatrixTransposeNV, &[matrix])
    }

    pub(super) fn take_matrix_argument(&mut self) -> Result<(&'s Argument, Shape)> {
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
            component,
        };
        Ok((argument, shape))
    }

    pub(super) fn take_matrix(&mut self) -> Result<(Rvalue, Shape)> {
        let (argument, shape) = self.take_matrix_argument()?;
        Ok((argument.value(&mut self.emit())?, shape))
    }

    /// Takes the name of a function that has these parameters first, and whose result `returns`
    /// accepts. `None` stands for any buffer reference. Returns it with its further parameters.
    pub(super) fn take_callback(
        &mut self,
        wanted: &[Option<Type>],
        returns: impl Fn(Type) -> bool,
    ) -> Result<(Rvalue, Vec<Type>)> {
        let argument = self.take_argument()?;
        let callback = argument.value(&mut self.emit())?;
        let op = if let Form::Runtime(value) = callback.form {
            Some(self.builder.function[value].op)
        } else {
            None
        };
        let Some(Op::Function(func)) = op else {
            fail!(self.cx, argument.at, "`{}` takes the name of a function here", self.name);
        };
        let signature = &self.functions[func];
        let types: Vec<_> = signature.parameter_types().collect();
        let suits = |(wanted, &ty): (&Option<Type>, &Type)| {
            wanted.map_or(self.types.is_reference(ty), |it| it == ty)
        };
        let problem = if types.len() < wanted.len() || !wanted.iter().zip(&types).all(suits) {
            let name = |ty: &Option<Type>| {
                ty.map_or("a buffer reference".into(), |ty| self.types.name_of(ty).to_string())
            };
            format!("must take ({})", wanted.iter().map(name).collect::<Vec<_>>().join(", "))
        } else if !returns(signature.result) {
            "must return the component type of the matrix".into()
        } else if signature.instruction.is_some()
            || !signature.parameters.iter().all(|it| it.is_by_value)
        {
            "must be an ordinary function whose parameters are `const`".into()
        } else {
            return Ok((callback, types[wanted.len()..].to_vec()));
        };
        error!(self.cx, argument.at, "this function {problem}");
        Err(self.cx.also(signature.at, "it was declared here"))
    }

    /// Like [`Self::take_callback`], for a function that may have no further parameters.
    pub(super) fn take_exact_callback(
        &mut self,
        wanted: &[Option<Type>],
        returns: impl Fn(Type) -> bool,
    ) -> Result<Rvalue> {
        let (callback, further) = self.take_callback(wanted, returns)?;
        if !further.is_empty() {
            fail!(
                self.cx,
                self.at,
                "the function that `{}` calls takes {} arguments",
                self.name,
                wanted.len()
            );
        }
        Ok(callback)
    }

    /// Takes an array in memory whose elements `holds` accepts, and an index. Returns that element.
    pub(super) fn take_first_element(
        &mut self,
        what: &str,
        holds: fn(Type) -> bool,
    ) -> Result<Place> {
        use StorageClass::*;
        let argument = self.take_argument()?;
        let array = match (argument.term, self.types.as_array(argument.ty())) {
            (Term::Place(place), Some((element, _)))
                if holds(element)
                    && matches!(place.class, StorageBuffer | Workgroup | PhysicalStorageBuffer) =>
            {
                place
            }
            _ => fail!(self.cx, argument.at, "expected an {what} in a buffer or in shared memory"),
        };
        let is_long = |index: &Argument| index.ty().component().is_some_and(|it| it.bits() == 64);
        let index = self.take(Type::scalar(if self.rest.first().is_some_and(is_long) {
            Scalar::U64
        } else {
            Scalar::U32
        }))?;
        Ok(self.emit().element(array, index))
    }

    /// Takes an array, an index, a stride and a layout. Returns the first element, and the
    /// instruction's operands from the layout on.
    fn take_matrix_memory(&mut self, direction: MemoryAccess) -> Result<(Place, Operands)> {
        let first = self.take_first_element("array of numbers or vectors", |element| {
            element.columns() == 1
                && element.component().is_some_and(|scalar| scalar != Scalar::Bool)
        })?;
        let stride = self.take(Type::U32)?;
        let layout = self.take_constant(Type::I32)?;
        let mut operands =
            Operands::from_slice(&[self.builder.operand(layout), self.builder.operand(stride)]);
        self.emit().add_memory_operands(&first, direction, &mut operands);
        Ok((first, operands))
    }
}

/// Whether the two numbers of each pair are equal, where both are known.
fn agree(pairs: &[(Option<i64>, Option<i64>)]) -> bool {
    !pairs.iter().any(|pair| matches!(pair, (Some(one), Some(other)) if one != other))
}
