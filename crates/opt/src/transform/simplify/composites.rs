//! The rules that need a module: vectors, matrices, aggregates, their constants, and pointers.
//!
//! A vector that is built, shuffled or changed is looked at component by component. Each is traced
//! back to where it was computed, and the vector is then made from there in one step if it can be.

use raddle_ir::intrinsic::Components;
use raddle_ir::{
    Alu, Constant, ConstantKind, Flags, Intrinsic, Op, Scalar, Type, TypeData, Value, eval,
};
use smallvec::SmallVec;

use super::Simplifier;

/// How many instructions a part is traced through. The limit is a choice that keeps the time linear.
const LONGEST_TRACE: usize = 16;

/// Where a component of a vector comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Undefined,
    Bits(u64),
    Scalar(Value),
    /// A component of a vector.
    Lane(Value, u32),
}

type Operands = SmallVec<[Value; 6]>;

impl Simplifier<'_, '_> {
    /// Whether `inst` loads something that cannot change while the invocation runs.
    pub(super) fn is_constant_load(&self, inst: Value) -> bool {
        let (Op::Load, &[pointer], Some(shader)) =
            (self.function[inst].op, self.function.args(inst), &self.shader)
        else {
            return false;
        };
        match self.function[self.function.root(pointer)].op {
            Op::Global(global) => shader.facts.is_constant[global],
            _ => false,
        }
    }

    /// Returns a simpler value that equals `inst`, if a rule finds one. A rule may instead rewrite `inst`
    /// in place, and return `None`.
    pub(super) fn apply_composite_rules(&mut self, inst: Value) -> Option<Value> {
        self.shader.as_ref()?;
        let op = self.function[inst].op;
        let ty = self.function[inst].ty;
        let args = Operands::from(self.function.args(inst));
        let is_vector = ty.rows() > 1 && ty.columns() == 1;
        match op {
            Op::Extract => self.extract(inst, args[0], &args[1..]),
            Op::Construct | Op::Insert | Op::Shuffle if is_vector => self.rebuild_vector(inst),
            Op::Construct => self.rebuild_aggregate(ty, &args),
            Op::Access if args.len() == 1 && self.function[inst].flags == Flags::NONE => {
                Some(args[0])
            }
            Op::Access if self.function[args[0]].op == Op::Access => {
                let joined = [self.function.args(args[0]), &args[1..]].concat();
                self.function[inst].flags =
                    self.function[inst].flags | self.function[args[0]].flags;
                self.function.rewrite(inst, Op::Access, &joined);
                None
            }
            Op::Load if self.is_constant_load(inst) => self.load_initializer(inst, args[0]),
            Op::Intrinsic(Intrinsic::VectorExtractDynamic) => {
                let index = self
                    .function
                    .literal(args[1])
                    .filter(|&index| index < self.function[args[0]].ty.rows().into())?;
                let position = self.immediate(index as u32);
                Some(self.emit_like(inst, Op::Extract, &[args[0], position]))
            }
            Op::Intrinsic(Intrinsic::CopyLogical) => {
                match (self.function[args[0]].op, self.function.args(args[0])) {
                    (inner, &[original]) if inner == op && self.function[original].ty == ty => {
                        Some(original)
                    }
                    _ => None,
                }
            }
            Op::Alu(_) if ty.rows() == 1 && self.function[args[0]].ty.rows() == 1 => None,
            Op::Alu(_) | Op::Intrinsic(_) => {
                self.fold(op, ty, &args).or_else(|| self.with_uniform_operand(op, ty, &args))
            }
            _ => None,
        }
    }

    fn immediate(&mut self, word: u32) -> Value {
        self.function.leaf(Op::Literal(word.into()), Type::VOID)
    }

    /// The bits of each component of a literal or a numeric constant.
    fn components(&self, value: Value) -> Option<Components> {
        match self.function[value].op {
            Op::Literal(bits) => Some(Components::from_elem(bits, 1)),
            Op::Constant(constant) => self.shader.as_ref()?.module.constants.components(constant),
            _ => None,
        }
    }

    fn leaf_of(&mut self, constant: Constant) -> Option<Value> {
        let constants = &self.shader.as_ref()?.module.constants;
        let op = constants.bits(constant).map_or(Op::Constant(constant), Op::Literal);
        Some(self.function.leaf(op, constants[constant].ty))
    }

    fn numeric_leaf(&mut self, ty: Type, components: &[u64]) -> Option<Value> {
        let constant = self.shader.as_mut()?.module.constants.numeric(ty, components);
        self.leaf_of(constant)
    }

    /// Evaluates an operation whose operands are all constants.
    fn fold(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let operands = args.iter().map(|&arg| Some((self.function[arg].ty, self.components(arg)?)));
        let components = op.fold(ty, &operands.collect::<Option<SmallVec<[_; 3]>>>()?)?;
        self.numeric_leaf(ty, &components)
    }

    /// Applies identities such as `v * vec4(1)`, for a constant whose components are all equal.
    fn with_uniform_operand(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        use Alu::*;
        let uniform = |index: usize| {
            let (arg, bits) =
                args.get(index).and_then(|&arg| Some((arg, self.components(arg)?)))?;
            let scalar = self.function[arg]
                .ty
                .component()
                .filter(|_| bits.iter().all(|&component| component == bits[0]))?;
            Some(if scalar.is_float() { eval::to_f64(bits[0], scalar) } else { bits[0] as f64 })
        };
        let is_zero =
            |number: f64, is_negative| number == 0.0 && number.is_sign_negative() == is_negative;
        // The position of the operand that the result equals.
        let kept = match (op, uniform(0), uniform(1)) {
            (Op::Alu(Select), Some(truth), _) => 1 + usize::from(truth == 0.0),
            (Op::Alu(FMul | FDiv | IMul | SDiv | UDiv), _, Some(1.0)) => 0,
            (
                Op::Intrinsic(Intrinsic::VectorTimesScalar | Intrinsic::MatrixTimesScalar),
                _,
                Some(1.0),
            ) => 0,
            (Op::Alu(FMul | IMul), Some(1.0), _) => 1,
            (Op::Alu(FSub | IAdd | ISub | BitOr | BitXor | Shl | UShr | SShr), _, Some(zero))
                if is_zero(zero, false) =>
            {
                0
            }
            (Op::Alu(IAdd | BitOr | BitXor), Some(0.0), _) => 1,
            _ => return None,
        };
        (self.function[args[kept]].ty == ty).then_some(args[kept])
    }

    /// Folds a load, at literal indices, from a private global that nothing stores to.
    fn load_initializer(&mut self, inst: Value, pointer: Value) -> Option<Value> {
        let Op::Global(global) = self.function[self.function.root(pointer)].op else {
            return None;
        };
        let whole = self.leaf_of(self.shader.as_ref()?.module.globals[global].initializer?)?;
        let path: Operands = self.function.args(pointer).iter().skip(1).copied().collect();
        let part = path.iter().try_fold(whole, |whole, &index| {
            self.direct_part(whole, self.function.literal(index)?)
        })?;
        (self.function[part].ty == self.function[inst].ty).then_some(part)
    }

    /// Part `index` of a constant, or of an aggregate or matrix that was constructed from its parts.
    fn direct_part(&mut self, whole: Value, index: u64) -> Option<Value> {
        let module = &mut self.shader.as_mut()?.module;
        let whole_type = self.function[whole].ty;
        let position = usize::try_from(index).ok()?;
        let ty = module.types.part(whole_type, Some(index))?;
        match self.function[whole].op {
            Op::Undef => Some(self.function.leaf(Op::Undef, ty)),
            Op::Construct if whole_type.rows() == 1 || whole_type.columns() > 1 => {
                self.function.args(whole).get(position).copied()
            }
            Op::Constant(constant) => {
                let part = match &module.constants[constant].kind {
                    ConstantKind::Composite(parts) => *parts.get(position)?,
                    ConstantKind::Null if ty.as_scalar().is_some() => {
                        module.constants.scalar(ty, 0)
                    }
                    ConstantKind::Null => module.constants.intern(ty, ConstantKind::Null),
                    _ => return None,
                };
                self.leaf_of(part)
            }
            _ => None,
        }
    }

    /// Traces an extract back through the instructions that built `whole`. Returns the part if it exists
    /// as a value. Otherwise it rewrites `inst` to extract from as far back as it got.
    fn extract(&mut self, inst: Value, mut whole: Value, path: &[Value]) -> Option<Value> {
        let mut path = Operands::from(path);
        for _ in 0..LONGEST_TRACE {
            let Some(index) = path.first().and_then(|&index| self.function.literal(index)) else {
                return Some(whole);
            };
            let ty = self.function[whole].ty;
            let args = Operands::from(
                self.function.args(whole).get(..6).unwrap_or(self.function.args(whole)),
            );

            // The last index picks a component of a vector.
            if ty.rows() > 1 && ty.columns() == 1 {
                match self.origin(whole, index as u32) {
                    Origin::Lane(vector, lane) if self.function[vector].op != Op::Extract => {
                        whole = vector;
                        path[0] = self.immediate(lane);
                    }
                    Origin::Lane(vector, lane) => {
                        path = self.function.args(vector)[1..].into();
                        path.push(self.immediate(lane));
                        whole = self.function.args(vector)[0];
                    }
                    origin => return Some(self.scalar_from(origin, ty.component()?)),
                }
                break;
            }

            // Any other picks a part of an aggregate or matrix.
            if let Some(part) = self.direct_part(whole, index) {
                whole = part;
                path = path[1..].into();
                continue;
            }
            match self.function[whole].op {
                Op::Extract => {
                    path.insert_from_slice(0, &self.function.args(whole)[1..]);
                    whole = args[0];
                }
                // The part lies within what was inserted, or overlaps it, or is untouched by it.
                Op::Insert => match &self.function.args(whole)[2..] {
                    changed if path.starts_with(changed) => {
                        whole = args[0];
                        path = path[changed.len()..].into();
                    }
                    changed if changed.starts_with(&path) => break,
                    _ => whole = args[1],
                },
                Op::Intrinsic(Intrinsic::CopyLogical)
                    if self.function[inst].ty.component().is_some() =>
                {
                    whole = args[0]
                }
                _ => break,
            }
        }
        if path.is_empty() {
            return Some(whole);
        }
        path.insert(0, whole);
        if self.function.args(inst) != &path[..] {
            self.function.rewrite(inst, Op::Extract, &path);
        }
        None
    }

    /// Where the component `lane` of a scalar or vector comes from.
    fn origin(&self, mut value: Value, mut lane: u32) -> Origin {
        let function = &*self.function;
        let number = |value: Value| function.literal(value).map_or(u32::MAX, |bits| bits as u32);
        let rows = |value: Value| function[value].ty.rows();
        for _ in 0..LONGEST_TRACE {
            (value, lane) = match (function[value].op, function.args(value)) {
                (Op::Undef, _) => return Origin::Undefined,
                (Op::Literal(_) | Op::Constant(_), _) => {
                    match self
                        .components(value)
                        .and_then(|components| components.get(lane as usize).copied())
                    {
                        Some(bits) => return Origin::Bits(bits),
                        None => break,
                    }
                }
                (Op::Extract, &[vector, index]) if rows(value) == 1 && rows(vector) > 1 => {
                    (vector, number(index))
                }
                (Op::Insert, &[part, _, index]) if number(index) == lane => (part, 0),
                (Op::Insert, &[_, vector, _]) => (vector, lane),
                (Op::Shuffle, &[first, second, ref picks @ ..]) => {
                    match picks.get(lane as usize).map_or(u32::MAX, |&pick| number(pick)) {
                        u32::MAX => return Origin::Undefined,
                        pick if pick < rows(first) => (first, pick),
                        pick => (second, pick - rows(first)),
                    }
                }
                (Op::Construct, parts) => {
                    let mut lanes = parts
                        .iter()
                        .flat_map(|&part| (0..rows(part)).map(move |lane| (part, lane)));
                    let Some(source) = lanes.nth(lane as usize) else { break };
                    source
                }
                _ => break,
            };
        }
        if rows(value) == 1 { Origin::Scalar(value) } else { Origin::Lane(value, lane) }
    }

    /// The scalar that an origin names. A component of a vector needs a new extract.
    fn scalar_from(&mut self, origin: Origin, scalar: Scalar) -> Value {
        let ty = Type::scalar(scalar);
        match origin {
            Origin::Undefined => self.function.leaf(Op::Undef, ty),
            Origin::Bits(bits) => self.function.leaf(Op::Literal(bits), ty),
            Origin::Scalar(value) => value,
            Origin::Lane(vector, lane) => {
                let args = [vector, self.immediate(lane)];
                let inst = self.function.add_node(Op::Extract, ty, &args);
                self.place(inst)
            }
        }
    }

    /// Makes a vector straight from the origins of its components: as a constant, as an existing vector,
    /// or by rewriting `inst` to one shuffle or one construct.
    fn rebuild_vector(&mut self, inst: Value) -> Option<Value> {
        let ty = self.function[inst].ty;
        let origins: SmallVec<[Origin; 4]> =
            (0..ty.rows()).map(|lane| self.origin(inst, lane)).collect();
        let bits = |origin: &Origin| if let Origin::Bits(bits) = *origin { bits } else { 0 };
        let mut vectors = SmallVec::<[Value; 4]>::new();
        for origin in &origins {
            match *origin {
                Origin::Lane(vector, _) if !vectors.contains(&vector) => vectors.push(vector),
                _ => {}
            }
        }
        let has_scalars = origins.iter().any(|origin| matches!(origin, Origin::Scalar(_)));
        let has_bits = origins.iter().any(|origin| matches!(origin, Origin::Bits(_)));
        // A non-uniform result must keep an instruction of its own to carry the mark.
        if self.function[inst].flags.contains(Flags::NON_UNIFORM) || vectors.contains(&inst) {
            return None;
        }
        let (op, args) = match (vectors.len(), has_scalars) {
            (0, false) => {
                return self.numeric_leaf(ty, &origins.iter().map(bits).collect::<Components>());
            }
            // A shuffle takes two vectors, and the constant components count as one.
            (count, false) if count + usize::from(has_bits) <= 2 => {
                let is_in_place = |(lane, origin): (u32, &Origin)| {
                    [Origin::Lane(vectors[0], lane), Origin::Undefined].contains(origin)
                };
                if self.function[vectors[0]].ty == ty && (0..).zip(&origins).all(is_in_place) {
                    return Some(vectors[0]);
                }
                let second = match has_bits {
                    true => {
                        self.numeric_leaf(ty, &origins.iter().map(bits).collect::<Components>())?
                    }
                    false => vectors[count - 1],
                };
                let first = self.function[vectors[0]].ty.rows();
                let mut args = Operands::from(&[vectors[0], second][..]);
                args.extend((0..).zip(&origins).map(|(position, origin)| match *origin {
                    Origin::Lane(vector, lane) if vector == vectors[0] => self.immediate(lane),
                    Origin::Lane(_, lane) => self.immediate(first + lane),
                    Origin::Bits(_) => self.immediate(first + position),
                    _ => self.immediate(0),
                }));
                (Op::Shuffle, args)
            }
            _ => (Op::Construct, self.whole_parts(&origins, ty.component()?)?),
        };
        if (self.function[inst].op, self.function.args(inst)) != (op, &args[..]) {
            self.function.rewrite(inst, op, &args);
        }
        None
    }

    /// The scalars and whole vectors that make up these components, or `None` if only part of a vector is used.
    fn whole_parts(&mut self, mut origins: &[Origin], scalar: Scalar) -> Option<Operands> {
        let mut parts = Operands::new();
        while let Some(&origin) = origins.first() {
            let count = match origin {
                Origin::Lane(vector, _) => {
                    let rows = self.function[vector].ty.rows();
                    let lanes = (0..rows).map(|lane| Origin::Lane(vector, lane));
                    if !origins.get(..rows as usize)?.iter().copied().eq(lanes) {
                        return None;
                    }
                    parts.push(vector);
                    rows as usize
                }
                _ => {
                    parts.push(self.scalar_from(origin, scalar));
                    1
                }
            };
            origins = &origins[count..];
        }
        Some(parts)
    }

    /// Folds the construction of a matrix, array or struct from constants, or from all the parts of another.
    fn rebuild_aggregate(&mut self, ty: Type, parts: &[Value]) -> Option<Value> {
        let source = *self.function.args(*parts.first()?).first().unwrap_or(&parts[0]);
        let is_in_place = |(index, &part): (u64, &Value)| match (
            self.function[part].op,
            self.function.args(part),
        ) {
            (Op::Extract, &[whole, at]) => {
                whole == source && self.function.literal(at) == Some(index)
            }
            _ => false,
        };
        let module = &mut self.shader.as_mut()?.module;
        let is_cooperative = matches!(module.types.get(ty), TypeData::CooperativeMatrix { .. });
        if self.function[source].ty == ty && !is_cooperative && (0..).zip(parts).all(is_in_place) {
            return Some(source);
        }
        let constant = |&part: &Value| match self.function[part].op {
            Op::Literal(bits) => Some(module.constants.scalar(self.function[part].ty, bits)),
            Op::Constant(constant) => Some(constant),
            _ => None,
        };
        let parts = parts.iter().map(constant).collect::<Option<_>>()?;
        let constant = module.constants.intern(ty, ConstantKind::Composite(parts));
        self.leaf_of(constant)
    }
}
