//! Lowers the instructions on cooperative matrices, and on the layouts and views that address them.

use raddle_ir::intrinsic::addressing;
use raddle_ir::spirv::CooperativeMatrixOperands;
use raddle_ir::{Effect, Intrinsic, Op, Scalar, Type, TypeData, Value};

use crate::build::Lowering;
use crate::tree::{Expr, Form, Kind, Stmt};
use crate::unit::number;
use crate::{Result, unsupported};

impl Lowering<'_, '_> {
    /// Lowers these intrinsics. Returns whether it did.
    pub(crate) fn by_matrix(&mut self, inst: Value, intrinsic: Intrinsic) -> Result<bool> {
        use Intrinsic::*;
        match (intrinsic, self.function.args(inst)) {
            (CooperativeMatrixLengthKHR, &[matrix]) => {
                let length = self.value(matrix)?.field("length()");
                self.define_as(inst, length, Type::I32)
            }
            (CooperativeMatrixLoadKHR | CooperativeMatrixStoreKHR, _) => {
                self.matrix_access(inst, intrinsic)
            }
            (CooperativeMatrixLoadTensorNV | CooperativeMatrixStoreTensorNV, _) => {
                self.matrix_tensor_access(inst)
            }
            (CooperativeMatrixMulAddKHR, _) => self.matrix_product(inst),
            (CooperativeMatrixConvertNV, &[matrix]) => {
                let converted = self.value_as(matrix, self.ty(inst))?;
                self.define(inst, converted)
            }
            (CooperativeMatrixTransposeNV, args) => {
                self.matrix_function(inst, "coopMatTransposeNV", args)
            }
            (CooperativeMatrixReduceNV, args) => {
                self.matrix_function(inst, "coopMatReduceNV", args)
            }
            (CooperativeMatrixPerElementOpNV, args) => {
                self.matrix_function(inst, "coopMatPerElementNV", args)
            }
            (CreateTensorLayoutNV | CreateTensorViewNV, _) => {
                let parameters = Expr::name(self.unit.addressing_parameters(self.ty(inst))?);
                let call = Expr::call(self.only_function(inst), [parameters]);
                self.define(inst, call)
            }
            (
                TensorLayoutSetDimensionNV
                | TensorLayoutSetStrideNV
                | TensorLayoutSetBlockSizeNV
                | TensorLayoutSetClampValueNV
                | TensorLayoutSliceNV
                | TensorViewSetDimensionNV
                | TensorViewSetStrideNV
                | TensorViewSetClipNV,
                &[old, ref numbers @ ..],
            ) => {
                let mut args = vec![self.value(old)?];
                for &number in numbers {
                    args.push(self.value_as(number, Type::U32)?);
                }
                let call = Expr::call(self.only_function(inst), args);
                self.define(inst, call)
            }
            _ => return Ok(false),
        }
        .map(|()| true)
    }

    fn matrix_product(&mut self, inst: Value) -> Result<()> {
        let [a, b, c] = self.operands(inst)?;
        let mask =
            self.function.args(inst).get(3).and_then(|&mask| self.bits(mask)).unwrap_or(0) as u32;
        let saturating = CooperativeMatrixOperands::SATURATING_ACCUMULATION_KHR.bits();
        // GLSL takes the signs from the types.
        let is_signed = |matrix: Value| matches!(self.data(self.ty(matrix)), TypeData::CooperativeMatrix { component, .. } if component.is_signed());
        let signs =
            (0..).zip([a, b, c, inst]).map(|(bit, matrix)| u32::from(is_signed(matrix)) << bit);
        if mask & !saturating != signs.sum() || self.ty(c) != self.ty(inst) {
            return self.spirv_instruction(inst);
        }
        let mut args = self.values(&[a, b, c])?;
        args.extend(
            (mask & saturating != 0).then(|| Expr::name("gl_MatrixOperandsSaturatingAccumulation")),
        );
        self.define(inst, Expr::new(Kind::Call("coopMatMulAdd".into(), Effect::Convergent), args))
    }

    /// Calls a function whose first argument takes the result.
    fn matrix_function(
        &mut self,
        inst: Value,
        name: &'static str,
        operands: &[Value],
    ) -> Result<()> {
        self.unit.enable("GL_NV_cooperative_matrix2");
        let mut args = vec![self.declare_result(inst)?.out()];
        for &operand in operands {
            args.push(self.value_or_callback(operand)?);
        }
        self.run(name, Effect::Synchronizes, args);
        Ok(())
    }

    fn value_or_callback(&mut self, value: Value) -> Result<Expr> {
        match self.function[value].op {
            Op::Function(callback) => Ok(Expr::name(self.unit.signature(callback).name.clone())),
            _ => self.value(value),
        }
    }

    /// Adds a call as a statement.
    pub(crate) fn run(&mut self, name: &'static str, effect: Effect, args: Vec<Expr>) {
        self.out.push(Stmt::new(Form::Eval, [Expr::new(Kind::Call(name.into(), effect), args)]));
    }

    /// The array and the index by which GLSL names the first element of a matrix, if it can.
    fn first_element(&mut self, inst: Value, memory: &[Value]) -> Result<Option<Vec<Expr>>> {
        let [pointer] = self.operands(inst)?;
        let is_load = self.ty(inst) != Type::VOID;
        let place = self.accessed_place(pointer, memory)?;
        self.note_use(&place, is_load, !is_load);
        Ok((place.expr.kind == Kind::Index && !place.rules.is_volatile)
            .then(|| place.expr.args.to_vec()))
    }

    fn matrix_access(&mut self, inst: Value, intrinsic: Intrinsic) -> Result<()> {
        let is_load = intrinsic == Intrinsic::CooperativeMatrixLoadKHR;
        let [pointer] = self.operands(inst)?;
        let args = self.function.args(inst);
        let (matrix, rest) = args[1..].split_at(usize::from(!is_load).min(args.len() - 1));
        let element = self.first_element(inst, rest.get(2..).unwrap_or_default())?;
        let ty = self.class(pointer)?.1;
        let has_overload = ty.component().is_some() && ty.columns() == 1 && ty.rows() != 3;
        let (Some(element), &[layout, stride, ..]) = (element.filter(|_| has_overload), rest)
        else {
            let first = self.raw_reference(pointer, intrinsic.effect())?;
            return self.spirv_instruction_on(inst, Some(first));
        };
        let mut args = vec![match *matrix {
            [matrix] => self.value(matrix)?,
            _ => self.declare_result(inst)?.out(),
        }];
        args.extend(element);
        args.extend([self.value_as(stride, Type::U32)?, self.value_as(layout, Type::I32)?]);
        self.run(if is_load { "coopMatLoad" } else { "coopMatStore" }, Effect::Synchronizes, args);
        Ok(())
    }

    fn matrix_tensor_access(&mut self, inst: Value) -> Result<()> {
        let [pointer, matrix, layout, _] = self.operands(inst)?;
        let operands = &self.function.args(inst)[3..];
        let (memory, rest) = operands.split_at(self.memory_operands(operands).1.len());
        let Some(mut element) = self.first_element(inst, memory)? else {
            return unsupported("a tensor that does not start at an element of an array");
        };
        // The function takes no signed index.
        if let (Op::Access, &[.., index]) = (self.function[pointer].op, self.function.args(pointer))
            && self.ty(index).as_scalar().is_some_and(Scalar::is_signed)
        {
            element[1] = match self.bits(index) {
                Some(bits) => number(bits),
                None => self
                    .value_as(index, crate::build::arithmetic::signed_as(self.ty(index), false))?,
            };
        }

        // A load keeps the elements that a view clips, so its result starts as the old matrix.
        let mut args = vec![self.value(matrix)?];
        let is_load = self.ty(inst) != Type::VOID;
        if is_load {
            let result = self.declare_result(inst)?;
            self.out
                .push(Stmt::assign(result.clone(), std::mem::replace(&mut args[0], result.out())));
        }
        args.extend(element);
        args.push(self.value(layout)?);
        if let Some((&mask, rest)) = rest.split_first() {
            if self.bits(mask).is_some_and(|mask| mask as u32 & addressing::DECODE_VECTOR != 0) {
                self.unit.enable("GL_NV_cooperative_matrix_decode_vector");
            }
            for &operand in rest {
                args.push(self.value_or_callback(operand)?);
            }
        }
        self.run(
            if is_load { "coopMatLoadTensorNV" } else { "coopMatStoreTensorNV" },
            Effect::Synchronizes,
            args,
        );
        Ok(())
    }
}
