//! Constant expressions.
//!
//! An operation on constants is computed now. One on specialization constants stays symbolic if
//! SPIR-V has a form for it, and its default value is computed too, because layouts depend on it.

use raddle_ir::intrinsic::Components;
use raddle_ir::{Alu, Constant, ConstantKind, Op, Scalar, Signature, Type, TypeData, eval};
use smallvec::SmallVec;

use super::Lowerer;
use super::value::{Form, Rvalue};
use crate::ast::Expression;
use crate::message::Result;

impl Lowerer<'_> {
    /// The result of `op` on constants of either kind, unless it must be computed at run time.
    pub(super) fn fold(&mut self, op: Op, ty: Type, args: &[Rvalue]) -> Option<Form> {
        match (op, args) {
            (Op::Alu(Alu::Select), &[Rvalue { form: Form::Bits(condition), .. }, yes, no]) => {
                Some(if condition == 0 { no.form } else { yes.form })
            }
            (Op::Construct, _) => Some(self.fold_construct(ty, args)),
            (Op::Extract, &[composite, Rvalue { form: Form::Bits(index), .. }]) => {
                match self.fold_extract(composite, index as usize, ty) {
                    None if !composite.is_known() => self.specialize(op, ty, args),
                    folded => folded,
                }
            }
            _ if args.iter().all(|arg| arg.is_known()) => self.compute(op, ty, args),
            _ => self.specialize(op, ty, args),
        }
    }

    fn fold_construct(&mut self, ty: Type, args: &[Rvalue]) -> Form {
        let is_vector = ty.rows() > 1 && ty.columns() == 1;
        let mut parts = Vec::with_capacity(args.len().max(ty.rows() as usize));
        for &arg in args {
            for index in 0..if is_vector { arg.ty.rows() } else { 1 } {
                let part = if is_vector { self.extract(arg, index) } else { arg };
                parts.extend(self.constant(part));
            }
        }
        let constant = self.module.constants.intern(ty, ConstantKind::Composite(parts));
        if args.iter().all(|arg| arg.is_known()) {
            return Form::Constant(constant);
        }
        let defaults: Vec<_> = args.iter().map(|&arg| self.default_of(arg)).collect();
        let default = Rvalue::new(self.fold_construct(ty, &defaults), ty);
        self.defaults.insert(constant, default);
        Form::Specialized(constant)
    }

    fn fold_extract(&mut self, composite: Rvalue, index: usize, ty: Type) -> Option<Form> {
        let (Form::Constant(constant) | Form::Specialized(constant)) = composite.form else {
            return None;
        };
        match &self.module.constants[constant].kind {
            // A cooperative matrix has one part, which stands for all.
            ConstantKind::Composite(parts) => {
                Some(self.form_of(*parts.get(index).or(parts.first())?))
            }
            ConstantKind::Null => Some(self.null(ty).form),
            _ => None,
        }
    }

    fn compute(&mut self, op: Op, ty: Type, args: &[Rvalue]) -> Option<Form> {
        ty.component().filter(|&scalar| self.has_arithmetic(scalar))?;
        let operands = args.iter().map(|&arg| Some((arg.ty, self.components(arg)?)));
        let components = op.fold(ty, &operands.collect::<Option<SmallVec<[_; 3]>>>()?)?;
        Some(self.join_components(ty, &components).form)
    }

    /// An operation on specialization constants, if `OpSpecConstantOp` has it in shaders.
    fn specialize(&mut self, op: Op, ty: Type, args: &[Rvalue]) -> Option<Form> {
        use Alu::*;
        let is_allowed = match op {
            Op::Extract | Op::Shuffle | Op::Alu(FConvert | SConvert) => true,
            Op::Alu(Bitcast) => {
                // Adding zero changes an integer's signedness.
                let (from, to) = (args[0].ty.component()?, ty.component()?);
                let is_sign_change = from.is_int() && to.is_int() && from.bits() == to.bits();
                let zero = is_sign_change.then(|| self.filled(to, ty.rows(), 0))?;
                return self.specialize(Op::Alu(IAdd), ty, &[args[0], zero]);
            }
            Op::Alu(UConvert) if !self.spirv_reaches(4) => {
                let (from, to) = (args[0].ty.component()?, ty.component()?);
                let mask = Rvalue::scalar(to, eval::truncate(eval::truncate(u64::MAX, from), to));
                let extended = Rvalue::new(self.specialize(Op::Alu(SConvert), ty, args)?, ty);
                let operands = [extended, self.splat(mask, ty.rows())];
                return self.specialize(Op::Alu(BitAnd), ty, &operands);
            }
            Op::Alu(SAbs | SMin | SMax | UMin | UMax) => false,
            Op::Alu(alu) => {
                use Signature::*;
                matches!(alu.signature(), Int(_) | Bool(_) | Shift | CompareInt | Select | IntToInt)
            }
            _ => false,
        };
        let defaults: SmallVec<[_; 4]> = args.iter().map(|&arg| self.default_of(arg)).collect();
        let default = is_allowed.then(|| self.fold(op, ty, &defaults))??;
        let operands = args.iter().filter_map(|&arg| self.constant(arg)).collect();
        let constant = self.module.constants.intern(ty, ConstantKind::Operation(op, operands));
        self.defaults.insert(constant, Rvalue::new(default, ty));
        Some(Form::Specialized(constant))
    }

    /// What `value` is if the host specializes nothing.
    pub(super) fn default_of(&self, value: Rvalue) -> Rvalue {
        match value.form {
            Form::Specialized(constant) => self.defaults[&constant],
            _ => value,
        }
    }

    /// `value` as a constant of the module, unless it is computed at run time.
    #[inline]
    pub(super) fn constant(&mut self, value: Rvalue) -> Option<Constant> {
        match value.form {
            Form::Bits(bits) => Some(self.module.constants.scalar(value.ty, bits)),
            Form::Constant(constant) | Form::Specialized(constant) => Some(constant),
            Form::Runtime(_) => None,
        }
    }

    fn form_of(&self, constant: Constant) -> Form {
        match self.module.constants.bits(constant) {
            Some(bits) => Form::Bits(bits),
            None if self.defaults.contains_key(&constant) => Form::Specialized(constant),
            None => Form::Constant(constant),
        }
    }

    pub(super) fn rvalue_of(&self, constant: Constant) -> Rvalue {
        Rvalue::new(self.form_of(constant), self.module.constants[constant].ty)
    }

    /// The value of type `ty` that is all zeros.
    pub(super) fn null(&mut self, ty: Type) -> Rvalue {
        match self.module.types.get(ty) {
            TypeData::Scalar(_) | TypeData::Vector(..) | TypeData::Matrix { .. } => {
                self.join_components(ty, &[0; 16][..(ty.columns() * ty.rows()) as usize])
            }
            _ => Rvalue::new(
                Form::Constant(self.module.constants.intern(ty, ConstantKind::Null)),
                ty,
            ),
        }
    }

    /// The components of a known scalar, vector or matrix.
    pub(super) fn components(&self, value: Rvalue) -> Option<Components> {
        match value.form {
            Form::Bits(bits) => Some(Components::from_buf_and_len([bits; 4], 1)),
            Form::Constant(constant) => self.module.constants.components(constant),
            _ => None,
        }
    }

    pub(super) fn join_components(&mut self, ty: Type, components: &[u64]) -> Rvalue {
        match *components {
            [bits] => Rvalue::new(Form::Bits(bits), ty),
            _ => Rvalue::new(Form::Constant(self.module.constants.numeric(ty, components)), ty),
        }
    }

    pub(super) fn string(&mut self, text: &str) -> Rvalue {
        let constant = self.module.constants.intern(Type::VOID, ConstantKind::String(text.into()));
        Rvalue::new(Form::Constant(constant), Type::VOID)
    }

    /// The value of an expression that must be a known integer that fits 32 bits without a sign.
    pub(super) fn known_word(&mut self, expression: &Expression, what: &str) -> Result<u32> {
        let value = self.rvalue(expression)?;
        match value.integer().map(u32::try_from) {
            Some(Ok(word)) => Ok(word),
            Some(Err(_)) => fail!(self, expression.at, "{what} is negative or too large"),
            None if value.is_constant() && value.ty.as_scalar().is_some_and(Scalar::is_int) => {
                fail!(self, expression.at, "{what} cannot depend on a specialization constant")
            }
            None => fail!(self, expression.at, "{what} must be a constant integer"),
        }
    }

    /// The constant for the size of an array or matrix, which may be specialized.
    pub(super) fn size(
        &mut self,
        expression: &Expression,
        what: &str,
        least: i64,
    ) -> Result<Constant> {
        let value = self.rvalue(expression)?;
        let Some(size) = self.default_of(value).integer() else {
            fail!(self, expression.at, "{what} must be a constant integer");
        };
        // A size that is computed from specialization constants need not make sense at their defaults.
        let is_computed = matches!(value.form, Form::Specialized(it) if matches!(self.module.constants[it].kind, ConstantKind::Operation(..)));
        if !is_computed && !(least..=i32::MAX.into()).contains(&size) {
            fail!(self, expression.at, "{what} cannot be {size}");
        }
        Ok(match value.form {
            Form::Specialized(constant) => constant,
            _ => self.module.constants.scalar(Type::U32, size as u64),
        })
    }
}
