//! Lowers loads and stores.
//! GLSL cannot read or write every place as a whole: not a block, not an array whose length GLSL
//! chooses or the host may change, and not what is declared with padding. Those are copied part by
//! part.
//!
//! SPIR-V can say at each access that it is volatile or coherent, while GLSL says so at the
//! declaration. So such accesses are noted in the unit, which declares the variables last.

use raddle_ir::intrinsic::memory_operand_count;
use raddle_ir::spirv::{
    Decoration, ExecutionModel, MemoryAccess as Mask, Scope, StorageClass as Class,
};
use raddle_ir::{Alu, Annotations, ConstantKind, Effect, Scalar, Type, TypeData, Value};

use super::composites::MAX_COPIES;
use super::places::{INVOCATION_ID, has_no_qualifiers};
use super::{Lowering, Place};
use crate::tree::{Expr, Form, Kind, Loop, Role, Stmt};
use crate::unit::{Pending, Root, Shape, number};
use crate::{Result, unsupported};

/// The longest array that is copied without a loop. The limit is a choice.
const MAX_UNROLLED: u64 = 32;

/// The memory qualifiers for scopes, from the narrowest.
const COHERENCE: [(Scope, &str); 6] = [
    (Scope::Invocation, "nonprivate"),
    (Scope::Subgroup, "subgroupcoherent"),
    (Scope::Workgroup, "workgroupcoherent"),
    (Scope::ShaderCallKHR, "shadercallcoherent"),
    (Scope::QueueFamily, "queuefamilycoherent"),
    (Scope::Device, "devicecoherent"),
];

/// The memory operands that name a scope.
const SCOPED: Mask = Mask::MAKE_POINTER_AVAILABLE.union(Mask::MAKE_POINTER_VISIBLE);

/// The memory operands that only help a driver.
const ADVICE: Mask = Mask::ALIGNED.union(Mask::NONTEMPORAL);

/// Something to do for a part, given its index as a number if it is one, and as code.
type Visit<'v, L> = &'v mut dyn FnMut(&mut L, Option<u64>, Expr) -> Result<()>;

impl Lowering<'_, '_> {
    /// Notes what an access asks of the memory model, which GLSL says at the declaration.
    pub(crate) fn note_access(
        &mut self,
        root: Option<Root>,
        is_volatile: bool,
        is_shared: bool,
        scope: Option<Value>,
    ) {
        // A scope that can be specialized may be the widest.
        let scope = scope.map_or(Scope::Invocation as u64, |scope| {
            self.bits(scope).unwrap_or(Scope::Device as u64)
        });
        if let Some(root) = root.filter(|_| is_volatile || is_shared) {
            let usage = self.unit.usage.entry(root).or_default();
            let widest = COHERENCE
                .iter()
                .rfind(|row| is_shared && row.0 as u64 == scope || Some(row.1) == usage.coherence);
            usage.coherence = widest.map(|row| row.1).or(usage.coherence);
            usage.is_volatile |= is_volatile;
        }
    }

    /// Moves the memory qualifiers of a variable that holds a buffer reference to the reference's type.
    pub(crate) fn note_reference(&mut self, ty: Type, annotations: &Annotations) {
        let has = |kind| annotations.get(kind).is_some();
        if let TypeData::Pointer(Class::PhysicalStorageBuffer, ty) =
            self.data(ty.local_pointee().unwrap_or(ty))
        {
            let usage = self.unit.usage.entry(Root::Reference(ty)).or_default();
            usage.is_volatile |= has(Decoration::Volatile);
            usage.coherence = usage.coherence.or(has(Decoration::Coherent).then_some("coherent"));
        }
    }

    /// Notes a read or write that a decoration forbids. SPIR-V takes that for a hint, and GLSL not.
    pub(crate) fn note_use(&mut self, place: &Place, reads: bool, writes: bool) {
        let reads = reads && place.rules.is_write_only;
        let writes = writes && place.rules.is_read_only;
        if let Some(root) = place.root.filter(|_| reads || writes) {
            let usage = self.unit.usage.entry(root).or_default();
            usage.reads_write_only |= reads;
            usage.writes_read_only |= writes;
        }
    }

    /// The place of `pointer`, under the memory operands that `operands` start with.
    pub(crate) fn accessed_place(&mut self, pointer: Value, operands: &[Value]) -> Result<Place> {
        if operands.is_empty() {
            return self.place(pointer);
        }
        let mut place = self.place(pointer)?;
        let (mask, operands) = self.memory_operands(operands);
        let unknown = mask.difference(Mask::VOLATILE | Mask::NON_PRIVATE_POINTER | SCOPED | ADVICE);
        if !unknown.is_empty() {
            return unsupported(format!("the memory operands {:#x}", unknown.bits()));
        }
        let is_volatile = mask.contains(Mask::VOLATILE);
        let is_shared = mask.contains(Mask::NON_PRIVATE_POINTER);
        place.rules.is_volatile |= is_volatile && has_no_qualifiers(place.class);
        self.note_access(place.root, is_volatile, is_shared, None);
        for &scope in operands {
            if self.ty(scope) != Type::VOID {
                self.note_access(place.root, is_volatile, is_shared, Some(scope));
            }
        }
        Ok(place)
    }

    /// The first mask of `operands`, and those that belong to it, itself included.
    pub(crate) fn memory_operands<'o>(&self, operands: &'o [Value]) -> (Mask, &'o [Value]) {
        let mask = Mask::from_bits_retain(
            operands.first().and_then(|&mask| self.bits(mask)).unwrap_or(0) as u32,
        );
        let count = memory_operand_count(mask.bits());
        (mask, &operands[..count.min(operands.len())])
    }

    /// Whether GLSL can read and write `place` at once.
    fn is_whole(&mut self, place: &Place) -> bool {
        let is_plain = place.pending == Pending::Nothing && place.shape.is_none();
        match self.data(place.ty) {
            TypeData::Array { .. } | TypeData::Struct(_) => {
                let element = self.unit.module.types.innermost(place.ty).component();
                is_plain
                    && place.length.is_none()
                    && place.component.is_none_or(|component| element == Some(component))
                    && !(place.rules.is_volatile || place.rules.is_foreign || self.is_block(place))
                    && !self.unit.has_specialized_length(place.ty)
            }
            _ => is_plain,
        }
    }

    /// The number of parts of `ty`, unless a loop should go over them.
    fn unrolled_count(&self, ty: Type) -> Option<u64> {
        let is_array = matches!(self.data(ty), TypeData::Array { .. });
        self.unit.module.part_count(ty).filter(|&count| !is_array || count <= MAX_UNROLLED)
    }

    pub(crate) fn each_part(&mut self, place: &Place, visit: Visit<'_, Self>) -> Result<()> {
        if let Some(count) = self.unrolled_count(place.ty) {
            return (0..count)
                .try_for_each(|index| visit(self, Some(index), crate::unit::number(index)));
        }
        let TypeData::Array { length: Some(length), .. } = self.data(place.ty) else {
            return unsupported("a copy of an array without a length");
        };
        let count = self.unit.constant(length)?;
        let count = self.unit.convert(count, self.unit.module.constants[length].ty, Type::U32)?;
        let counter = Expr::from(self.temporary(Type::U32, Role::Variable)?);
        let [zero, one] = [0, 1].map(|bits| self.unit.literal(Scalar::U32, bits));
        self.out.push(Stmt::assign(counter.clone(), zero));
        let body = self.nested(|this| {
            let is_done = counter.clone().infix(Alu::UGe, count);
            this.out.push(Stmt::branch(is_done, [vec![Form::Break.into()], Vec::new()]));
            visit(this, None, counter.clone())
        })?;
        let lists = vec![body, vec![Stmt::assign(counter.clone(), counter.infix(Alu::IAdd, one))]];
        self.out.push(Stmt { lists, ..Form::Loop(Loop::default()).into() });
        Ok(())
    }

    /// `place`, for being taken apart.
    fn divided(&self, place: Place) -> Result<Place> {
        match place.siblings * self.unrolled_count(place.ty).unwrap_or(2) {
            siblings if siblings <= MAX_COPIES as u64 => Ok(Place { siblings, ..place }),
            _ => unsupported(format!("a load or store that takes over {MAX_COPIES} parts")),
        }
    }

    fn read(&mut self, mut place: Place) -> Result<Expr> {
        // GLSL ES indexes only a copy of such a vector.
        if let ([(_, rows)], Some(scalar), true) =
            (&place.picks[..], place.ty.as_scalar(), self.unit.syntax.stores_by_index)
        {
            let vector = place.expr.args[0].clone();
            place.expr.args[0] =
                self.unit.construct(Type::vector(scalar, *rows as u32), vec![vector])?;
        }
        if let Some(Shape::Atomic) = place.shape.as_deref() {
            let load = Kind::Call("atomicLoad".into(), Effect::Reads);
            return Ok(Expr::new(load, [place.expr.address()]));
        }
        if self.is_whole(&place) {
            self.note_use(&place, true, false);
            let own = place.own_type();
            let ty = place.ty;
            let expr = if place.rules.is_volatile {
                self.by_instruction(place, None)?
            } else {
                self.unit.unpacked(place.expr, ty)?
            };
            return self.unit.convert(expr, own, ty);
        }
        if self.unrolled_count(place.ty).is_none()
            || self.unit.has_specialized_length(place.ty)
            || self.unit.lacks_constructor(place.ty)
        {
            let var = self.temporary(place.ty, Role::Variable)?;
            self.out.push(Stmt::assign(var, Expr::new(Kind::Undef, [])));
            return self.copy_each(Place::new(var.into(), place.ty), place).map(|()| var.into());
        }
        let place = self.divided(place)?;
        let mut parts = Vec::new();
        self.each_part(&place, &mut |this, bits, index| {
            let part = this.step(place.clone(), bits, index)?;
            this.read(part).map(|part| parts.push(part))
        })?;
        self.unit.construct(place.ty, parts)
    }

    pub(crate) fn copy(&mut self, to: Place, from: Place) -> Result<()> {
        if matches!(to.expr.root().kind, Kind::Name(_)) {
            return unsupported("a store to memory that can only be read");
        }
        if let Some(Shape::Atomic) = to.shape.as_deref() {
            let args = [to.expr.address().out(), self.read(from)?];
            let store = Expr::new(Kind::Call("atomicStore".into(), Effect::Writes), args);
            self.out.push(Stmt::eval(store));
            return Ok(());
        }
        if !self.is_whole(&to) {
            return self.copy_each(to, from);
        }
        self.note_use(&to, false, true);
        let value = self.read(from)?;
        let value = self.unit.convert(value, to.ty, to.own_type())?;
        let stmt = match to.rules.is_volatile || to.rules.is_foreign {
            true => Stmt::new(Form::Eval, [self.by_instruction(to, Some(value))?]),
            false if !to.picks.is_empty() => {
                let value = self.hold(value, to.own_type())?;
                self.out.extend(store_by_cases(&to.expr, &to.picks, &value));
                return Ok(());
            }
            false => Stmt::assign(to.expr, value),
        };
        self.out.push(stmt);
        Ok(())
    }

    fn copy_each(&mut self, to: Place, from: Place) -> Result<()> {
        if matches!(from.expr.root().kind, Kind::Ternary(_)) {
            return unsupported("a choice between arrays whose length can be specialized");
        }
        let to = self.divided(to)?;
        self.each_part(&to, &mut |this, bits, index| {
            let target = this.step(to.clone(), bits, index.clone())?;
            let source = this.step(from.clone(), bits, index)?;
            this.copy(target, source)
        })
    }

    /// Sets a variable, or a part of one, of type `ty`.
    pub(crate) fn assign(&mut self, target: Expr, value: Expr, ty: Type) -> Result<()> {
        if value.kind != Kind::Undef && self.unit.has_specialized_length(ty) {
            return self.copy(Place::new(target, ty), Place::new(value, ty));
        }
        self.out.push(Stmt::assign(target, value));
        Ok(())
    }

    pub(crate) fn define_copy(&mut self, inst: Value, source: Place) -> Result<()> {
        let target = Place::new(self.declare_result(inst)?, source.ty);
        self.copy(target, source)
    }

    pub(crate) fn load(&mut self, inst: Value) -> Result<()> {
        let [pointer] = self.operands(inst)?;
        let place = self.accessed_place(pointer, &self.function.args(inst)[1..])?;
        if self.class(pointer)?.0 == Class::UniformConstant
            || self.data(place.ty).is_opaque() && place.root.is_some()
        {
            self.bind_place(inst, place);
            return Ok(());
        }
        if self.unit.has_specialized_length(place.ty) {
            return self.define_copy(inst, place);
        }
        let expr = self.read(place)?;
        if matches!(expr.root().kind, Kind::Name(_))
            && !expr.any(&mut |node| node.as_var().is_some())
        {
            return self.name_in_place(inst, expr);
        }
        self.define(inst, expr)
    }

    pub(crate) fn store(&mut self, inst: Value) -> Result<()> {
        let [pointer, value] = self.operands(inst)?;
        let place = self.accessed_place(pointer, &self.function.args(inst)[2..])?;
        let value = Place::new(self.value(value)?, place.ty);
        self.copy(place, value)
    }

    pub(crate) fn copy_memory(&mut self, inst: Value) -> Result<()> {
        let [to, from] = self.operands(inst)?;
        let operands = &self.function.args(inst)[2..];
        // A second mask is the source's.
        let second = &operands[self.memory_operands(operands).1.len()..];
        let target = self.accessed_place(to, operands)?;
        let source =
            self.accessed_place(from, if second.is_empty() { operands } else { second })?;
        if target.ty != source.ty {
            return unsupported("a copy between different types");
        }
        self.copy(target, source)
    }

    /// GLSL has no initializers for outputs.
    pub(crate) fn initialize_outputs(&mut self) -> Result<()> {
        let module = self.unit.module;
        let stage = self.unit.entry.stage;
        let start = self.out.len();
        for (global, data) in module.globals.iter() {
            let is_declared = |_: &_| self.unit.variables.contains_key(&global);
            let Some(constant) = data.initializer.filter(is_declared) else { continue };
            let class = self.unit.class_and_type(global).0;
            if class != Class::Output && !self.unit.state.late_values.contains(&global) {
                continue;
            }
            if matches!(stage, ExecutionModel::MeshEXT | ExecutionModel::MeshNV) {
                return unsupported("an initializer for an output of a mesh shader");
            }
            let mut place = self.global(global)?;
            let value = if place.rules.is_foreign {
                place = self.step(place, None, Expr::name(INVOCATION_ID))?;
                match module.constants[constant].kind {
                    ConstantKind::Null => self.unit.zero(place.ty)?,
                    _ => self.unit.constant(constant)?.index(Expr::name(INVOCATION_ID)),
                }
            } else {
                self.unit.constant(constant)?
            };
            self.copy(place.clone(), Place::new(value, place.ty))?;
        }
        // The invocations of a patch share its outputs, so none may go on until all have set them.
        if stage == ExecutionModel::TessellationControl && self.out.len() > start {
            let barrier = Expr::new(Kind::Call("barrier".into(), Effect::Synchronizes), []);
            self.out.push(Stmt::new(Form::Eval, [barrier]));
        }
        Ok(())
    }
}

/// `target = value`, with an if for each number that each of these indices may be.
fn store_by_cases(target: &Expr, picks: &[(Expr, u64)], value: &Expr) -> Vec<Stmt> {
    fn replace(place: &mut Expr, index: &Expr, choice: u64) {
        if place.kind == Kind::Index && place.args[1] == *index {
            place.args[1] = number(choice);
        }
        place.args.iter_mut().take(1).for_each(|whole| replace(whole, index, choice));
    }
    let [(index, count), rest @ ..] = picks else {
        return vec![Stmt::assign(target.clone(), value.clone())];
    };
    let case = |choice| {
        let mut target = target.clone();
        replace(&mut target, index, choice);
        Stmt::when(
            Expr::call("int", [index.clone()]).infix(Alu::IEq, number(choice)),
            store_by_cases(&target, rest, value),
        )
    };
    (0..*count).map(case).collect()
}
