//! The values of specialization constants, and of the constants that are computed from them.
//!
//! The host sets these only when it creates a pipeline, so no pass may rely on them. But the layout of
//! a block needs the length of each array now, and reflection reports sizes for any values that a host
//! asks about. [`evaluate`] serves a finished module, and [`Values::add`] one that is being built.
//!
//! ```
//! use raddle_ir::constant::evaluate;
//! use raddle_ir::{Alu, Annotations, ConstantKind, Constants, Op, Type};
//!
//! let mut constants = Constants::default();
//! let n = constants.add(Type::I32, ConstantKind::Specializable(3), Annotations::named("N"));
//! let two = constants.scalar(Type::I32, 2);
//! let product = ConstantKind::Operation(Op::Alu(Alu::IMul), vec![n, two]);
//! let length = constants.intern(Type::I32, product);
//!
//! assert_eq!(evaluate(&constants, |_| None).integer(&constants, length), Some(6));
//! assert_eq!(evaluate(&constants, |_| Some(5)).integer(&constants, length), Some(10));
//! ```

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::intrinsic::Components;
use crate::{Alu, Constant, ConstantData, ConstantKind, Constants, Intrinsic, Op, Type, eval};

/// Computes all the constants of a verified module. `given` supplies the bits of a specializable
/// scalar or of [a descriptor's size](crate::heap::size_of), or `None` to leave it its default. Such a
/// size has none.
pub fn evaluate(constants: &Constants, given: impl Fn(Constant) -> Option<u64>) -> Values {
    let mut values = Values::default();
    for constant in constants.table().keys() {
        values.add_with(constants, constant, &given);
    }
    values
}

/// What the constants of a module are under one specialization.
#[derive(Clone, Debug, Default)]
pub struct Values {
    /// An entry for each constant that is specializable, is an operation, or has such a part. It is
    /// `None` if the value cannot be computed. All other constants say themselves what they are.
    computed: FxHashMap<Constant, Option<Known>>,
}

#[derive(Clone, Debug)]
enum Known {
    /// A scalar, a vector or a matrix.
    Numeric(Components),
    /// An array or a struct, which has the parts of this constant.
    Aggregate(Constant),
}

impl Values {
    /// Computes the default value of a new constant, whose operands must have been added before.
    /// A constant that does not depend on specialization need not be added.
    pub fn add(&mut self, constants: &Constants, constant: Constant) {
        self.add_with(constants, constant, &|_| None);
    }

    /// Whether `constant` is computed only when the host specializes the module.
    pub fn is_specialized(&self, constant: Constant) -> bool {
        self.computed.contains_key(&constant)
    }

    /// The components of a scalar, a vector or a matrix, unless they cannot be computed.
    pub fn components(&self, constants: &Constants, constant: Constant) -> Option<Components> {
        match self.get(constants, constant)? {
            Known::Numeric(components) => Some(components),
            Known::Aggregate(_) => None,
        }
    }

    /// The value of an integer scalar, by the signedness of its type. It saturates at `i64::MAX`.
    pub fn integer(&self, constants: &Constants, constant: Constant) -> Option<i64> {
        let scalar = constants[constant].ty.as_scalar().filter(|scalar| scalar.is_int())?;
        let bits = self.components(constants, constant)?[0];
        Some(match scalar.is_signed() {
            true => eval::to_i64(bits, scalar),
            false => bits.try_into().unwrap_or(i64::MAX),
        })
    }

    fn add_with(
        &mut self,
        constants: &Constants,
        constant: Constant,
        given: &dyn Fn(Constant) -> Option<u64>,
    ) {
        let ty = constants[constant].ty;
        let value = match &constants[constant].kind {
            &ConstantKind::Specializable(default) => {
                Some(Known::Numeric(Components::from_elem(given(constant).unwrap_or(default), 1)))
            }
            ConstantKind::Operation(Op::Intrinsic(Intrinsic::ConstantSizeOfEXT), _) => {
                given(constant).map(|size| Known::Numeric(Components::from_elem(size, 1)))
            }
            ConstantKind::Operation(op, args) => self.operate(constants, *op, ty, args),
            ConstantKind::Composite(parts)
                if parts.iter().any(|&part| self.is_specialized(part)) =>
            {
                match ty.component() {
                    Some(_) => self.concatenate(constants, parts).map(Known::Numeric),
                    None => Some(Known::Aggregate(constant)),
                }
            }
            _ => return,
        };
        self.computed.insert(constant, value);
    }

    fn get(&self, constants: &Constants, constant: Constant) -> Option<Known> {
        match self.computed.get(&constant) {
            Some(computed) => computed.clone(),
            None if constants[constant].ty.component().is_some() => {
                constants.components(constant).map(Known::Numeric)
            }
            None => Some(match constants.bits(constant) {
                Some(immediate) => Known::Numeric(Components::from_elem(immediate, 1)),
                None => Known::Aggregate(constant),
            }),
        }
    }

    fn concatenate(&self, constants: &Constants, parts: &[Constant]) -> Option<Components> {
        let mut all = Components::new();
        for &part in parts {
            all.extend(self.components(constants, part)?);
        }
        Some(all)
    }

    fn operate(&self, constants: &Constants, op: Op, ty: Type, args: &[Constant]) -> Option<Known> {
        match (op, args) {
            (Op::Extract, &[whole, ref path @ ..]) => self.extract(constants, whole, path, ty),
            (Op::Insert, &[part, whole, ref path @ ..]) => {
                let part = self.components(constants, part)?;
                let mut components = self.components(constants, whole)?;
                let start = first_component(constants, ty, path)?;
                components.get_mut(start..start + part.len())?.copy_from_slice(&part);
                Some(Known::Numeric(components))
            }
            (Op::Alu(Alu::Select), &[condition, yes, no]) if ty.component().is_none() => {
                let holds = self.components(constants, condition)?[0] != 0;
                self.get(constants, if holds { yes } else { no })
            }
            (Op::Alu(_) | Op::Shuffle, _) => {
                let operand =
                    |&arg: &Constant| Some((constants[arg].ty, self.components(constants, arg)?));
                let operands: SmallVec<[_; 3]> = args.iter().map(operand).collect::<Option<_>>()?;
                op.fold(ty, &operands).map(Known::Numeric)
            }
            _ => None,
        }
    }

    /// The part of `whole` at `path`, which is a `ty`.
    fn extract(
        &self,
        constants: &Constants,
        mut whole: Constant,
        mut path: &[Constant],
        ty: Type,
    ) -> Option<Known> {
        let count = (ty.columns() * ty.rows()) as usize;
        while let [step, rest @ ..] = path {
            let aggregate = match self.get(constants, whole)? {
                Known::Aggregate(aggregate) => aggregate,
                Known::Numeric(components) => {
                    let start = first_component(constants, constants[whole].ty, path)?;
                    return Some(Known::Numeric(components.get(start..start + count)?.into()));
                }
            };
            match &constants[aggregate].kind {
                ConstantKind::Composite(parts) => whole = *parts.get(index(constants, *step)?)?,
                // Each part of a null is zero, so the null can stand for the aggregates inside it.
                ConstantKind::Null if ty.component().is_none() => {
                    return Some(Known::Aggregate(aggregate));
                }
                ConstantKind::Null => return Some(Known::Numeric(Components::from_elem(0, count))),
                _ => return None,
            }
            path = rest;
        }
        self.get(constants, whole)
    }
}

impl Constants {
    /// The components of a scalar, vector or matrix that cannot be specialized.
    pub fn components(&self, constant: Constant) -> Option<Components> {
        let ConstantData { ty, kind } = &self[constant];
        match kind {
            &ConstantKind::Scalar(bits) => Some(Components::from_elem(bits, 1)),
            _ if ty.component().is_none() => None,
            ConstantKind::Null => {
                Some(Components::from_elem(0, (ty.columns() * ty.rows()) as usize))
            }
            ConstantKind::Composite(parts) => {
                parts.iter().try_fold(Components::new(), |mut all, &part| {
                    all.extend_from_slice(&self.components(part)?);
                    Some(all)
                })
            }
            _ => None,
        }
    }

    /// The scalar, vector or matrix with these components.
    pub fn numeric(&mut self, ty: Type, components: &[u64]) -> Constant {
        let (Some(scalar), 2..) = (ty.component(), components.len()) else {
            return self.scalar(ty, components[0]);
        };
        let part = Type::vector(scalar, if ty.columns() > 1 { ty.rows() } else { 1 });
        let parts =
            components.chunks(part.rows() as usize).map(|bits| self.numeric(part, bits)).collect();
        self.intern(ty, ConstantKind::Composite(parts))
    }
}

/// Where the part at `path` starts among the components of a vector or a matrix of type `ty`.
fn first_component(constants: &Constants, ty: Type, path: &[Constant]) -> Option<usize> {
    let rows = ty.rows() as usize;
    match *path {
        [component] if ty.columns() == 1 => index(constants, component),
        [column] => Some(index(constants, column)? * rows),
        [column, row] => Some(index(constants, column)? * rows + index(constants, row)?),
        _ => None,
    }
}

fn index(constants: &Constants, immediate: Constant) -> Option<usize> {
    constants.bits(immediate)?.try_into().ok()
}
