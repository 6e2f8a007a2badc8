//! The constants of a stage, and constant folding.
//!
//! An operation on known constants is computed now. An operation on specialization constants stays
//! symbolic if SPIR-V has a form for it. Its default value is computed too, because the layout of a
//! block depends on the default sizes of its arrays.

mod unrounded;

use raddle_ir::intrinsic::Components;
use raddle_ir::{Alu, Annotations, Constant, ConstantKind, Op, Scalar, Type, eval};
use rustc_hash::FxHashMap;

use self::unrounded::Unrounded;
use crate::context::Context;
use crate::value::{Form, Rvalue};

#[derive(Clone, Default)]
pub(crate) struct Constants {
    /// The table that goes into the module.
    pub(crate) table: raddle_ir::Constants,
    /// The value that each constant in the form [`Form::Specialized`] has if the host sets nothing.
    defaults: raddle_ir::constant::Values,
    unrounded: Vec<Unrounded>,
    /// The results of `==` and `!=` on constant arrays and structs. Those can share their parts, so
    /// comparing them without this cache could take exponential time.
    pub(crate) comparisons: FxHashMap<(Alu, Constant, Constant), Rvalue>,
}

impl Constants {
    /// Adds `value` to the table, unless it is computed at run time.
    pub(crate) fn intern(&mut self, value: Rvalue) -> Option<Constant> {
        match value.form {
            Form::Bits(bits) => Some(self.table.scalar(value.ty, bits)),
            Form::Constant(constant) | Form::Specialized(constant) => Some(constant),
            Form::Runtime(_) => None,
        }
    }

    /// The constant for a fixed array length.
    pub(crate) fn length(&mut self, length: u32) -> Constant {
        self.table.scalar(Type::U32, length.into())
    }

    /// The constant for a word that SPIR-V takes as a literal.
    pub(crate) fn immediate(&mut self, word: u32) -> Constant {
        self.table.scalar(Type::VOID, word.into())
    }

    pub(crate) fn value(&self, constant: Constant) -> Rvalue {
        let form = match self.table.bits(constant) {
            Some(bits) => Form::Bits(bits),
            None if self.defaults.is_specialized(constant) => Form::Specialized(constant),
            None => Form::Constant(constant),
        };
        Rvalue::new(form, self.table[constant].ty)
    }

    /// The value of an integer constant if the host specializes nothing.
    pub(crate) fn default_integer(&self, constant: Constant) -> Option<i64> {
        self.defaults.integer(&self.table, constant)
    }

    /// The length of an array if the host specializes nothing.
    pub(crate) fn default_length(&self, length: Constant) -> u32 {
        self.default_integer(length).map_or(1, |length| length.clamp(1, i32::MAX.into()) as u32)
    }

    /// Adds a scalar that the host may set by the `SpecId` among its annotations.
    pub(crate) fn add_specializable(
        &mut self,
        default: Rvalue,
        annotations: Annotations,
    ) -> Rvalue {
        let bits = self.components(default).map_or(0, |components| components[0]);
        let constant = self.table.add(default.ty, ConstantKind::Specializable(bits), annotations);
        self.defaults.add(&self.table, constant);
        Rvalue { form: Form::Specialized(constant), ..default }
    }

    /// The bytes of a descriptor of type `ty`, which only the device knows.
    pub(crate) fn size_of(&mut self, ty: Type) -> Rvalue {
        let size = raddle_ir::heap::size_of(&mut self.table, ty);
        self.defaults.add(&self.table, size);
        self.value(size)
    }

    /// The value of type `ty` that is all zeros.
    pub(crate) fn null(&mut self, ty: Type) -> Rvalue {
        match ty.component() {
            Some(_) => self.numeric(ty, &[0; 16][..(ty.columns() * ty.rows()) as usize]),
            None => Rvalue::new(Form::Constant(self.table.intern(ty, ConstantKind::Null)), ty),
        }
    }

    pub(crate) fn string(&mut self, text: &str) -> Rvalue {
        let constant = self.table.intern(Type::VOID, ConstantKind::String(text.into()));
        Rvalue::new(Form::Constant(constant), Type::VOID)
    }

    /// The scalar, vector or matrix with these components.
    pub(crate) fn numeric(&mut self, ty: Type, components: &[u64]) -> Rvalue {
        match *components {
            [bits] => Rvalue::new(Form::Bits(bits), ty),
            _ => Rvalue::new(Form::Constant(self.table.numeric(ty, components)), ty),
        }
    }

    /// The components of a known scalar, vector or matrix.
    pub(crate) fn components(&self, value: Rvalue) -> Option<Components> {
        match value.form {
            Form::Bits(bits) => Some(Components::from_buf_and_len([bits; 4], 1)),
            Form::Constant(constant) => self.table.components(constant),
            _ => None,
        }
    }

    /// The words that SPIR-V writes for a known scalar or a string when it is a literal operand.
    pub(crate) fn literal_words(&self, constant: Constant) -> Option<Vec<u32>> {
        let data = &self.table[constant];
        match &data.kind {
            &ConstantKind::Scalar(bits) => Some(scalar_words(data.ty.component()?, bits)),
            ConstantKind::String(text) => {
                let mut words = vec![0; text.len() / 4 + 1];
                for (index, byte) in text.bytes().enumerate() {
                    words[index / 4] |= u32::from(byte) << (index % 4 * 8);
                }
                Some(words)
            }
            _ => None,
        }
    }
}

/// The one or two words of a scalar that is a literal operand.
pub(crate) fn scalar_words(scalar: Scalar, bits: u64) -> Vec<u32> {
    [bits as u32, (bits >> 32) as u32][..scalar.bits().div_ceil(32) as usize].to_vec()
}

/// The short way for arithmetic on scalars alone, such as the conversion of each element of a table.
#[inline]
fn compute_scalar(alu: Alu, result: Scalar, args: &[Rvalue]) -> Option<u64> {
    let mut operands = [0; 3];
    for (operand, arg) in operands.iter_mut().zip(args) {
        let Form::Bits(bits) = arg.form else { return None };
        *operand = bits;
    }
    Some(eval::alu(alu, result, args[0].ty.as_scalar()?, operands))
}

/// Folding.
impl Constants {
    /// The result of `op` on constants of either kind, unless it must be computed at run time.
    pub(crate) fn fold(&mut self, cx: &Context, op: Op, ty: Type, args: &[Rvalue]) -> Option<Form> {
        match (op, args) {
            (Op::Alu(Alu::Select), &[Rvalue { form: Form::Bits(condition), .. }, yes, no]) => {
                Some(if condition == 0 { no.form } else { yes.form })
            }
            (Op::Construct, _) => Some(self.composite(cx, ty, args).form),
            (Op::Extract, &[composite, Rvalue { form: Form::Bits(index), .. }]) => {
                match self.part(composite, index as usize, ty) {
                    None if !composite.is_known() => self.symbolic(cx, op, ty, args),
                    part => part,
                }
            }
            _ if args.iter().all(|arg| arg.is_known()) => self.compute(cx, op, ty, args),
            _ => self.symbolic(cx, op, ty, args),
        }
    }

    /// The composite that these constants make. A vector may be made of shorter vectors.
    pub(crate) fn composite(&mut self, cx: &Context, ty: Type, args: &[Rvalue]) -> Rvalue {
        let is_vector = ty.rows() > 1 && ty.columns() == 1;
        let mut parts = Vec::with_capacity(args.len().max(ty.rows() as usize));
        for &arg in args {
            match arg.ty.component() {
                Some(scalar) if is_vector && arg.ty.rows() > 1 => {
                    for row in 0..arg.ty.rows() {
                        let ty = Type::scalar(scalar);
                        let form = self.fold(cx, Op::Extract, ty, &[arg, Rvalue::immediate(row)]);
                        parts.extend(form.and_then(|form| self.intern(Rvalue::new(form, ty))));
                    }
                }
                _ => parts.extend(self.intern(arg)),
            }
        }
        let constant = self.table.intern(ty, ConstantKind::Composite(parts));
        if args.iter().all(|arg| arg.is_known()) {
            return Rvalue::new(Form::Constant(constant), ty);
        }
        self.defaults.add(&self.table, constant);
        Rvalue::new(Form::Specialized(constant), ty)
    }

    /// A scalar constant in each of `rows` components.
    fn splat(&mut self, cx: &Context, scalar: Scalar, rows: u32, bits: u64) -> Rvalue {
        let value = Rvalue::scalar(scalar, bits);
        if rows == 1 {
            value
        } else {
            self.composite(cx, Type::vector(scalar, rows), &[value; 4][..rows as usize])
        }
    }

    /// A part of a composite whose parts are listed in the table.
    fn part(&mut self, composite: Rvalue, index: usize, ty: Type) -> Option<Form> {
        let (Form::Constant(constant) | Form::Specialized(constant)) = composite.form else {
            return None;
        };
        match &self.table[constant].kind {
            // A cooperative matrix lists one part, which stands for all of them.
            ConstantKind::Composite(parts) => {
                Some(self.value(*parts.get(index).or(parts.first())?).form)
            }
            ConstantKind::Null => Some(self.null(ty).form),
            _ => None,
        }
    }

    /// Computes an operation on known numbers.
    fn compute(&mut self, cx: &Context, op: Op, ty: Type, args: &[Rvalue]) -> Option<Form> {
        // SPIR-V allows no constant of a type that the shader can only store.
        if !cx.has_arithmetic(ty.component()?) {
            return None;
        }
        if let (Op::Alu(alu), Some(result)) = (op, ty.as_scalar())
            && let Some(bits) = compute_scalar(alu, result, args)
        {
            return Some(Form::Bits(bits));
        }
        let operand = |arg: Rvalue| Some((arg.ty, self.components(arg)?));
        let components = match *args {
            [only] => op.fold(ty, &[operand(only)?]),
            _ => {
                let mut operands = Vec::with_capacity(args.len());
                for &arg in args {
                    operands.push(operand(arg)?);
                }
                op.fold(ty, &operands)
            }
        };
        Some(self.numeric(ty, &components?).form)
    }

    /// An operation on specialization constants, if `OpSpecConstantOp` allows it in shaders.
    fn symbolic(&mut self, cx: &Context, op: Op, ty: Type, args: &[Rvalue]) -> Option<Form> {
        use Alu::*;
        let is_allowed = match op {
            Op::Extract | Op::Shuffle | Op::Alu(FConvert | SConvert) => true,
            // There is no bit cast, but adding zero can change an integer's signedness.
            Op::Alu(Bitcast) => {
                let from = args[0].ty.component()?;
                let to = ty.component()?;
                if !(from.is_int() && to.is_int() && from.bits() == to.bits()) {
                    return None;
                }
                let zero = self.splat(cx, to, ty.rows(), 0);
                return self.symbolic(cx, Op::Alu(IAdd), ty, &[args[0], zero]);
            }
            // Before SPIR-V 1.4 there is no zero extension, so extend the sign and mask it off.
            Op::Alu(UConvert) if !cx.spirv_reaches(4) => {
                let to = ty.component()?;
                let mask = eval::truncate(eval::truncate(u64::MAX, args[0].ty.component()?), to);
                let extended = Rvalue::new(self.symbolic(cx, Op::Alu(SConvert), ty, args)?, ty);
                let mask = self.splat(cx, to, ty.rows(), mask);
                return self.symbolic(cx, Op::Alu(BitAnd), ty, &[extended, mask]);
            }
            Op::Alu(SAbs | SMin | SMax | UMin | UMax) => false,
            Op::Alu(alu) => {
                use raddle_ir::Signature::*;
                matches!(alu.signature(), Int(_) | Bool(_) | Shift | CompareInt | Select | IntToInt)
            }
            _ => false,
        };
        // As with known operands, a type that can only be stored has no arithmetic.
        let only_picks = matches!(op, Op::Extract | Op::Alu(Select));
        if !is_allowed || !only_picks && !cx.has_arithmetic(ty.component()?) {
            return None;
        }
        let mut operands = Vec::with_capacity(args.len());
        for &arg in args {
            operands.push(self.intern(arg)?);
        }
        let constant = self.table.intern(ty, ConstantKind::Operation(op, operands));
        self.defaults.add(&self.table, constant);
        Some(Form::Specialized(constant))
    }
}
