//! Lowers a function's region tree to statements, one for each instruction.
//! Every operand is a variable or a constant, so it may be repeated freely, and `tidy` builds the
//! larger expressions later. Pointers and handles have no variables in GLSL. Each is kept as a
//! [`Place`], an expression that is spelt out wherever it is used.
//!
//! This file has the values, and its submodules have the control flow and the instructions.

pub(crate) mod arithmetic;
pub(crate) mod composites;
mod control;
mod jumps;
pub(crate) mod memory;
pub(crate) mod places;
mod pointers;

use raddle_ir::entity::Table;
use raddle_ir::order::sort_by_key;
use raddle_ir::spirv::StorageClass;
use raddle_ir::{Block, Builder, Constant, Flags, Function, Op, Type, TypeData, Value};
use smallvec::SmallVec;

pub(crate) use places::Place;

use crate::function::Code;
use crate::legalize::Pinned;
use crate::tree::{Expr, Form, Kind, Role, Stmt, Var, VarData, Vars};
use crate::unit::{Known, Target, Unit, number};
use crate::{Result, unsupported};

/// The body of a function, its variables and its parameters. See [`crate::language::glsl::confined`] for what
/// `avoids_confined` does.
pub(crate) fn function(
    unit: &mut Unit<'_>,
    code: Code<'_>,
    avoids_confined: bool,
) -> Result<(Vec<Stmt>, Vars, Vec<Var>)> {
    let function = &unit.module.functions[code.handle];
    let is_main = code.handle == unit.entry.function;
    let mut lowering =
        Lowering { pinned: Some(code.pinned), avoids_confined, ..Lowering::new(unit, function) };
    lowering.vars.reserve(function.value_count() / 2);
    lowering.places.reserve(function.value_count() / 2);
    lowering.check_decorations()?;
    let params = function.params().iter().map(|&param| lowering.parameter(param));
    let params = params.collect::<Result<_>>()?;
    if is_main {
        lowering.initialize_outputs()?;
    }
    lowering.sequence(code.tree)?;
    Ok((lowering.out, lowering.vars, params))
}

/// The expression for an operation on constants, or for one component of it.
pub(crate) fn operation(
    unit: &mut Unit<'_>,
    op: Op,
    ty: Type,
    operands: &[Constant],
    component: Option<u32>,
) -> Result<Expr> {
    let (mut function, whole) = Function::of_constants(&unit.module.constants, op, ty, operands);
    let mut args = function.args(whole).to_vec();
    let mut b = Builder::new(&mut function);
    let scalar = |ty: Type| ty.component().map_or(ty, Type::scalar);
    if let Some(index) = component.map(|index| b.immediate(index)) {
        for arg in &mut args {
            let ty = b.function[*arg].ty;
            if ty.rows() > 1 {
                *arg = b.inst(Op::Extract, scalar(ty), &[*arg, index]);
            }
        }
    }
    let result = b.inst(op, if component.is_some() { scalar(ty) } else { ty }, &args);
    let mut lowering = Lowering { is_constant: true, ..Lowering::new(unit, &function) };
    lowering.code(Block::ENTRY)?;
    match lowering.vars.is_empty() && lowering.out.is_empty() {
        true => lowering.value(result),
        false => unsupported(format!("`{op}` on specialization constants")),
    }
}

/// What stands for a value.
pub(crate) enum Binding {
    Expr(Expr),
    /// A pointer or a handle, by its position in [`Lowering::places`].
    Place(usize),
    /// A struct whose two members are in variables of their own.
    Pair(Box<[Expr; 2]>),
}

/// The state of the function that is being lowered.
pub(crate) struct Lowering<'a, 'm> {
    pub unit: &'a mut Unit<'m>,
    pub function: &'a Function,
    pub vars: Vars,
    pub bindings: Table<Value, Option<Binding>>,
    places: Vec<Place>,
    /// The list that receives the next statement.
    pub out: Vec<Stmt>,
    /// Whether this is the value of a constant, which must be one expression.
    pub is_constant: bool,
    pub avoids_confined: bool,
    pub pinned: Option<&'a Pinned>,
}

impl<'a, 'm> Lowering<'a, 'm> {
    fn new(unit: &'a mut Unit<'m>, function: &'a Function) -> Self {
        let bindings = function.values().map(|_| None).collect();
        Self {
            unit,
            function,
            vars: Vars::new(),
            bindings,
            places: Vec::new(),
            out: Vec::new(),
            is_constant: false,
            avoids_confined: false,
            pinned: None,
        }
    }

    fn check_decorations(&mut self) -> Result<()> {
        let mut annotated: SmallVec<[_; 8]> = self.function.value_annotations.iter().collect();
        sort_by_key(&mut annotated, |&(&value, _)| value);
        annotated.into_iter().try_for_each(|(&value, annotations)| {
            self.note_reference(self.ty(value), annotations);
            self.unit.check_decorations(annotations, Target::Value)
        })
    }

    pub(crate) fn ty(&self, value: Value) -> Type {
        self.function[value].ty
    }

    #[inline]
    pub(crate) fn data(&self, ty: Type) -> TypeData {
        self.unit.module.types.get(ty)
    }

    /// The first operands of `inst`, which only a damaged module lacks.
    pub(crate) fn operands<const N: usize>(&self, inst: Value) -> Result<[Value; N]> {
        match self.function.args(inst).first_chunk() {
            Some(&args) => Ok(args),
            None => unsupported(format!("`{}` with too few operands", self.function[inst].op)),
        }
    }

    /// The number that `value` is, if it cannot be specialized.
    pub(crate) fn bits(&self, value: Value) -> Option<u64> {
        self.unit.module.bits(self.function, value)
    }

    /// Whether GLSL takes `value` for a constant that cannot be specialized.
    pub(crate) fn is_plain_constant(&mut self, value: Value) -> bool {
        match self.function[value].op {
            Op::Constant(constant) => {
                self.unit.spelled(constant).is_ok_and(|spelled| spelled.known == Known::Compiling)
            }
            op => matches!(op, Op::Literal(_) | Op::Undef),
        }
    }

    pub(crate) fn temporary(&mut self, ty: Type, role: Role) -> Result<Var> {
        if ty.component().is_none() {
            if self.data(self.unit.module.types.innermost(ty)).is_opaque() && role != Role::In {
                return unsupported("an image or a sampler that is stored or chosen at run time");
            }
            // Naming the type now keeps any local from taking its name.
            self.unit.name_type(ty)?;
        }
        Ok(self.vars.push(VarData {
            ty,
            name: None,
            role,
            is_precise: false,
            is_relaxed: false,
            is_pinned: false,
        }))
    }

    /// A variable with the name of `value`. Names that glslang gives its own variables are dropped.
    pub(crate) fn variable(&mut self, value: Value, ty: Type, role: Role) -> Result<Var> {
        let var = self.temporary(ty, role)?;
        let is_param = matches!(role, Role::In | Role::InOut);
        if let Some(Some(name)) = self.function.value_annotations.get(&value).map(|it| &it.name)
            && !name.is_empty()
            && (is_param || !matches!(&**name, "param" | "indexable"))
        {
            self.vars[var].name = Some(name.clone());
        }
        let flags = self.function[value].flags;
        let data = &mut self.vars[var];
        data.is_precise = flags.contains(Flags::PRECISE);
        data.is_relaxed = flags.contains(Flags::RELAXED) && self.unit.takes_precision(ty);
        data.is_pinned = self.pinned.is_some_and(|pinned| pinned.contains(&value))
            && self.unit.takes_precision(ty);
        // glslang would fold a member of a constant reference into nonsense.
        data.is_pinned |= self.unit.module.types.pointee(ty).is_some()
            && matches!(self.function.args(value), &[address] if matches!(self.function[address].op, Op::Literal(_) | Op::Constant(_)));
        Ok(var)
    }

    pub(crate) fn parameter(&mut self, param: Value) -> Result<Var> {
        let (ty, role) = match self.data(self.ty(param)) {
            TypeData::Pointer(StorageClass::PhysicalStorageBuffer, _) => (self.ty(param), Role::In),
            TypeData::Pointer(StorageClass::UniformConstant, ty) => (ty, Role::In),
            TypeData::Pointer(StorageClass::Function | StorageClass::Private, ty) => {
                (ty, Role::InOut)
            }
            _ => (self.ty(param), Role::In),
        };
        let var = self.variable(param, ty, role)?;
        match ty == self.ty(param) {
            true => self.bindings[param] = Some(Binding::Expr(var.into())),
            false => self.bind_place(param, Place::new(var.into(), ty)),
        }
        Ok(var)
    }

    /// Gives `inst` its value, or just runs `expr` if it has none.
    pub(crate) fn define(&mut self, inst: Value, expr: Expr) -> Result<()> {
        if self.ty(inst) == Type::VOID {
            self.out.push(Stmt::new(Form::Eval, [expr]));
        } else if self.is_constant {
            self.bindings[inst] = Some(Binding::Expr(expr));
        } else if self.unit.has_specialized_length(self.ty(inst)) {
            self.define_copy(inst, Place::new(expr, self.ty(inst)))?;
        } else {
            let var = self.variable(inst, self.ty(inst), Role::Result)?;
            self.bindings[inst] = Some(Binding::Expr(var.into()));
            self.out.push(Stmt::assign(var, expr));
        }
        Ok(())
    }

    /// Gives `inst` a variable that is yet to be filled, part by part or by a call.
    pub(crate) fn declare_result(&mut self, inst: Value) -> Result<Expr> {
        let var = self.variable(inst, self.ty(inst), Role::Variable)?;
        self.bindings[inst] = Some(Binding::Expr(var.into()));
        self.out.push(Stmt::assign(var, Expr::new(Kind::Undef, [])));
        Ok(var.into())
    }

    /// A temporary for a call to set.
    pub(crate) fn output(&mut self, ty: Type) -> Result<Expr> {
        let var = self.temporary(ty, Role::Variable)?;
        self.out.push(Stmt::assign(var, Expr::new(Kind::Undef, [])));
        Ok(var.into())
    }

    /// A temporary that has the value of `expr`.
    pub(crate) fn hold(&mut self, expr: Expr, ty: Type) -> Result<Expr> {
        let var = self.temporary(ty, Role::Result)?;
        self.out.push(Stmt::assign(var, expr));
        Ok(var.into())
    }

    /// Like [`Self::define`], for an expression whose type may differ in its sign.
    pub(crate) fn define_as(&mut self, inst: Value, expr: Expr, ty: Type) -> Result<()> {
        let expr = self.unit.convert(expr, ty, self.ty(inst))?;
        self.define(inst, expr)
    }

    /// The expression for a value. A block parameter gets its variable at its first mention.
    pub(crate) fn value(&mut self, value: Value) -> Result<Expr> {
        let node = self.function[value];
        match (&self.bindings[value], node.op) {
            (Some(Binding::Expr(expr)), _) => Ok(expr.clone()),
            (&Some(Binding::Place(at)), _) => self.place_as_value(self.places[at].clone(), node.ty),
            (Some(Binding::Pair(parts)), _) => self.unit.construct(node.ty, parts.to_vec()),
            (None, Op::Literal(bits)) => Ok(node
                .ty
                .as_scalar()
                .map_or(number(bits), |scalar| self.unit.literal(scalar, bits))),
            (None, Op::Constant(constant)) => self.unit.constant(constant),
            (None, Op::Undef) if node.ty.component().is_some() => self.unit.zero(node.ty),
            (None, Op::Param | Op::Undef) if node.ty != Type::VOID => {
                let var = self.variable(value, node.ty, Role::Variable)?;
                self.bindings[value] = Some(Binding::Expr(var.into()));
                Ok(var.into())
            }
            _ => unsupported("a pointer or `void` where a value is needed"),
        }
    }

    /// `value` as a `ty`, by way of a constructor if need be.
    pub(crate) fn value_as(&mut self, value: Value, ty: Type) -> Result<Expr> {
        let own = self.ty(value);
        match (self.function.literal(value), own.as_scalar(), ty.as_scalar()) {
            (Some(bits), Some(from), Some(to))
                if from.is_int() && to.is_int() && from.bits() == to.bits() =>
            {
                Ok(self.unit.literal(to, bits))
            }
            _ => self.value(value).and_then(|expr| self.unit.convert(expr, own, ty)),
        }
    }

    pub(crate) fn values(&mut self, values: &[Value]) -> Result<Vec<Expr>> {
        let mut exprs = Vec::with_capacity(values.len());
        for &value in values {
            exprs.push(self.value(value)?);
        }
        Ok(exprs)
    }

    pub(crate) fn inst(&mut self, inst: Value) -> Result<()> {
        self.unit.line = self.function.lines.get(inst).copied().flatten().or(self.unit.line);
        if !self.unit.backend.lower(self, inst)? {
            self.plain_inst(inst)?;
        }
        self.unit.check()
    }

    /// Lowers what all languages write alike, and the rest as GLSL does.
    pub(crate) fn plain_inst(&mut self, inst: Value) -> Result<()> {
        match self.function[inst].op {
            Op::Alu(alu) => self.arithmetic(inst, alu),
            Op::Construct => self.construct(inst),
            Op::Extract => self.extract(inst),
            Op::Insert => self.insert(inst),
            Op::Shuffle => self.shuffle(inst),
            Op::Access => self.access(inst),
            Op::Load => self.load(inst),
            Op::Store => self.store(inst),
            Op::Call(callee) => self.call(inst, callee),
            Op::Intrinsic(intrinsic) => self.intrinsic(inst, intrinsic),
            op => unsupported(format!("`{op}`, which should have been expanded")),
        }
    }

    /// The statements that `lower` adds.
    pub(crate) fn nested(
        &mut self,
        lower: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Vec<Stmt>> {
        let outer = std::mem::take(&mut self.out);
        lower(self)?;
        Ok(std::mem::replace(&mut self.out, outer))
    }
}
