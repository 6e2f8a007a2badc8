//! Turns pointers into the GLSL expressions for what they point to.
//! GLSL has no pointers, so an access chain becomes a [`Place`] such as `lights[i].color`. Its
//! declaration in GLSL may differ from its type in the IR: a built-in has a fixed type, a block may
//! have no name, and a padded struct has extra levels. A place carries what [`Lowering::step`]
//! needs to bridge that.

use std::rc::Rc;

use raddle_glsl_tables::variable::{Length, Variable as Builtin};
use raddle_ir::spirv::{Decoration, ExecutionModel, StorageClass as Class};
use raddle_ir::{Annotations, Flags, Global, Op, Scalar, Type, TypeData, Value, heap};

use super::{Binding, Lowering};
use crate::legalize::is_invocation_id;
use crate::tree::{Expr, Kind, Role};
use crate::unit::{Pending, Root, Shape, number};
use crate::{Result, unsupported};

pub(crate) const INVOCATION_ID: &str = "gl_InvocationID";

/// The longest array that is stored to with an if for each element. The limit is a choice.
const MAX_CASES: u64 = 64;

/// What a pointer points to, or what a handle names.
#[derive(Clone)]
pub(crate) struct Place {
    pub expr: Expr,
    pub ty: Type,
    pub class: Class,
    /// The variable or buffer reference that it is part of, unless that is local.
    pub root: Option<Root>,
    pub pending: Pending,
    /// For a built-in, its component type in GLSL, whose sign may differ.
    pub component: Option<Scalar>,
    /// For an array whose length is not the shader's to choose, the one that GLSL gives it.
    pub length: Option<u64>,
    /// How it lies in memory, if it is declared with padding.
    pub shape: Option<Rc<Shape>>,
    /// For an element of an array with an explicit layout, the array's stride.
    pub stride: Option<u32>,
    pub rules: Rules,
    /// The access chain that it comes from.
    pub origin: Option<Value>,
    /// If the place is one of many that an access was taken apart into, about how many those are.
    pub siblings: u64,
    /// Its computed indices into vectors and matrices, each with the number of choices, if the
    /// language cannot store by those.
    pub picks: Vec<(Expr, u64)>,
}

/// What limits the loads and stores of a place.
#[derive(Clone, Copy, Default)]
pub(crate) struct Rules {
    pub is_read_only: bool,
    pub is_write_only: bool,
    /// It is volatile, in memory for which GLSL has no such qualifier.
    pub is_volatile: bool,
    /// It may be the output for another invocation's vertex.
    pub is_foreign: bool,
}

impl Place {
    /// A local variable or a value.
    pub(crate) fn new(expr: Expr, ty: Type) -> Self {
        Self {
            expr,
            ty,
            class: Class::Function,
            root: None,
            pending: Pending::Nothing,
            component: None,
            length: None,
            shape: None,
            stride: None,
            rules: Rules::default(),
            origin: None,
            siblings: 1,
            picks: Vec::new(),
        }
    }

    /// Its type in GLSL.
    pub(crate) fn own_type(&self) -> Type {
        self.component
            .filter(|_| self.ty.component().is_some())
            .map_or(self.ty, |scalar| self.ty.with_component(scalar))
    }

    pub(crate) fn restrict(&mut self, annotations: &Annotations) {
        self.rules.is_read_only |= annotations.get(Decoration::NonWritable).is_some();
        self.rules.is_write_only |= annotations.get(Decoration::NonReadable).is_some();
    }

    fn is_whole_variable(&self) -> bool {
        matches!(self.root, Some(Root::Global(_))) && self.expr.args.is_empty()
    }
}

impl Lowering<'_, '_> {
    pub(crate) fn class(&self, pointer: Value) -> Result<(Class, Type)> {
        match self.data(self.ty(pointer)) {
            TypeData::Pointer(class, ty) => Ok((class, ty)),
            _ => unsupported("a value where a pointer is needed"),
        }
    }

    pub(crate) fn global(&mut self, global: Global) -> Result<Place> {
        self.unit.backend.place(self, global)
    }

    pub(crate) fn enter_builtin(&mut self, place: &mut Place, row: &Builtin) {
        self.unit.require(row.name, &row.availability);
        self.unit.need_builtin(row);
        place.component = row.ty.component();
        let declared = self.unit.module.part_count(place.ty);
        place.length = match row.length {
            _ if place.pending != Pending::Nothing => place.length,
            Length::Single => None,
            Length::Fixed(count) => Some(count.into()).filter(|&count| Some(count) != declared),
            Length::Implicit | Length::Primitives | Length::Corners => declared,
        };
    }

    pub(crate) fn bind_place(&mut self, value: Value, place: Place) {
        self.bindings[value] = Some(Binding::Place(self.places.len()));
        self.places.push(place);
    }

    pub(crate) fn bound_place(&self, value: Value) -> Option<&Place> {
        let Some(Binding::Place(at)) = self.bindings[value] else { return None };
        Some(&self.places[at])
    }

    /// What `pointer` points to.
    pub(crate) fn place(&mut self, pointer: Value) -> Result<Place> {
        if let Some(place) = self.bound_place(pointer) {
            return Ok(place.clone());
        }
        let place = match (self.function[pointer].op, self.class(pointer)?) {
            (_, (heap::CLASS, _)) => return self.heap_place(pointer, None),
            (Op::Global(global), _) => self.global(global)?,
            (Op::Local, (_, ty)) => {
                Place::new(self.variable(pointer, ty, Role::Variable)?.into(), ty)
            }
            (_, (class @ Class::PhysicalStorageBuffer, ty)) => {
                let block = Expr::new(Kind::Deref, [self.value(pointer)?]);
                let mut place =
                    Place { class, root: Some(Root::Reference(ty)), ..Place::new(block, ty) };
                if self.unit.as_block(ty).is_none() {
                    place.expr = place.expr.field("value");
                    place.shape = self.unit.member_shape(ty, class, 0);
                }
                return Ok(place);
            }
            _ => return unsupported("a pointer that is stored, returned or chosen at run time"),
        };
        self.bind_place(pointer, place.clone());
        Ok(place)
    }

    /// Whether the place is declared as a block, or an array of them, and not as a struct.
    pub(crate) fn is_block(&self, place: &Place) -> bool {
        let types = &self.unit.module.types;
        let declared = match place.root {
            Some(Root::Global(global)) if self.unit.declares_block(global) => {
                self.unit.class_and_type(global).1
            }
            Some(Root::Reference(ty) | Root::Described(ty)) if self.unit.as_block(ty).is_some() => {
                ty
            }
            _ => return false,
        };
        types.innermost(declared) == types.innermost(place.ty)
    }

    /// The part of `place` at an index, which is given both as a number if it is one and as code.
    pub(crate) fn step(
        &mut self,
        mut whole: Place,
        bits: Option<u64>,
        index: Expr,
    ) -> Result<Place> {
        let types = &self.unit.module.types;
        let is_block = whole.ty.component().is_none() && self.is_block(&whole);
        let mut place = Place {
            ty: types.part(whole.ty, bits).unwrap_or(Type::VOID),
            pending: Pending::Nothing,
            length: None,
            shape: whole.shape.as_ref().and_then(|shape| shape.part(bits)),
            stride: if let TypeData::Array { stride, .. } = types.get(whole.ty) {
                stride
            } else {
                None
            },
            expr: Expr::new(Kind::Undef, []),
            picks: std::mem::take(&mut whole.picks),
            ..whole
        };
        // glslang takes a component of a fragment's output in GLSL ES for an element of an array.
        let is_color = whole.class == Class::Output
            && self.unit.version().es
            && self.unit.entry.stage == ExecutionModel::Fragment;
        if bits.is_none()
            && whole.ty.component().is_some()
            && (is_color || !self.unit.syntax.stores_by_index)
        {
            place.picks.push((index.clone(), self.unit.module.part_count(whole.ty).unwrap_or(0)));
        }
        // Nor can FXC store by an index into an array that is a member.
        if let (None, false, Some((_, count @ ..=MAX_CASES))) =
            (bits, self.unit.syntax.stores_by_index, self.unit.module.fixed_array(whole.ty))
            && matches!(whole.class, Class::Function | Class::Private)
            && std::iter::successors(Some(&whole.expr), |it| it.args.first())
                .any(|it| matches!(it.kind, Kind::Field(_)))
        {
            place.picks.push((index.clone(), count));
        }
        if whole.is_whole_variable() && index.is_name(INVOCATION_ID) {
            place.rules.is_foreign = false;
        }

        // A member is named. In a block, it may be a built-in or have restrictions of its own.
        if let (TypeData::Struct(handle), Some(position)) = (types.get(whole.ty), bits) {
            let annotations = &types.structs[handle].members[position as usize].annotations;
            let builtin = self.unit.builtin(annotations, whole.class).filter(|_| is_block);
            place.expr = match (whole.pending, builtin) {
                (Pending::Members(names), _) => {
                    let name = names[position as usize].clone();
                    match whole.expr.kind {
                        Kind::Memory(_, class) => Expr::new(Kind::Memory(name, class), []),
                        _ => Expr::new(Kind::Name(name), []),
                    }
                }
                (_, Some(row)) => whole.expr.field(row.name),
                _ if is_block && annotations.get(Decoration::BuiltIn).is_some() => {
                    return unsupported(format!(
                        "the built-in `{}`",
                        annotations.name.as_deref().unwrap_or_default()
                    ));
                }
                _ => self.unit.part(whole.expr, whole.ty, position)?.0,
            };
            if is_block && self.unit.syntax.has_blocks {
                place.restrict(annotations);
                place.shape = self.unit.member_shape(whole.ty, whole.class, position as usize);
            }
            builtin.into_iter().for_each(|row| self.enter_builtin(&mut place, row));
            return Ok(place);
        }

        // Anything else is indexed. GLSL refuses a constant index that is out of range, so that
        // becomes a variable.
        let index = match (whole.length, bits) {
            (Some(length), Some(bits)) if bits >= length => {
                self.unit.run_time_number(bits as i32)?
            }
            (Some(1), None)
                if !index.is_name(INVOCATION_ID)
                    && self.unit.module.part_count(whole.ty) == Some(1) =>
            {
                number(0u32)
            }
            _ => index,
        };

        // Spell the element as its declaration asks.
        let unwrapped =
            |expr: Expr, is_wrapped| if is_wrapped { expr.field("value") } else { expr };
        place.expr = match (whole.pending, whole.shape.as_deref(), bits) {
            (Pending::Member(name), ..) => {
                place.length = self.unit.module.fixed_array(place.ty).map(|(_, count)| count);
                whole.expr.index(index).field(name)
            }
            (Pending::Column(column, is_wrapped), ..) => {
                unwrapped(whole.expr.index(index), is_wrapped).index(*column)
            }
            (_, Some(&Shape::Rows { is_wrapped }), _) => {
                place.pending = Pending::Column(index.into(), is_wrapped);
                whole.expr
            }
            (_, Some(&Shape::Array { is_wrapped, .. }), _) => {
                unwrapped(whole.expr.index(index), is_wrapped)
            }
            (.., Some(bits))
                if whole.root.is_none() || matches!(types.get(whole.ty), TypeData::Vector(..)) =>
            {
                self.unit.part(whole.expr, whole.ty, bits)?.0
            }
            _ => whole.expr.index(index),
        };
        Ok(place)
    }

    /// The part of `place` that these indices lead to.
    pub(crate) fn follow(
        &mut self,
        mut place: Place,
        indices: &[Value],
        is_non_uniform: bool,
    ) -> Result<Place> {
        for &index in indices {
            let is_array = matches!(self.data(place.ty), TypeData::Array { .. });
            let is_descriptor = is_array
                && place.is_whole_variable()
                && (place.class == Class::UniformConstant || self.is_block(&place))
                && matches!(
                    place.class,
                    Class::Uniform | Class::UniformConstant | Class::StorageBuffer
                );
            let mut expr = match place.rules.is_foreign
                && is_invocation_id(self.unit.module, self.function, index)
            {
                true => Expr::name(INVOCATION_ID),
                false => self.index(place.ty, index)?,
            };
            if is_descriptor && self.bits(index).is_none() && !self.is_plain_constant(index) {
                self.unit.need_descriptor_index(&place);
            }
            if is_descriptor && (is_non_uniform || self.is_non_uniform(index)) {
                expr = self.non_uniform(expr);
            }
            place = self.step(place, self.bits(index), expr)?;
        }
        Ok(place)
    }

    pub(crate) fn access(&mut self, inst: Value) -> Result<()> {
        let [base] = self.operands(inst)?;
        let indices = &self.function.args(inst)[1..];
        if indices.is_empty() || self.is_in_heap(base) {
            return self.copy_object(inst);
        }
        let base = self.place(base)?;
        let place = self.follow(base, indices, self.is_non_uniform(inst))?;
        self.bind_place(inst, Place { origin: Some(inst), ..place });
        Ok(())
    }

    pub(crate) fn is_non_uniform(&self, value: Value) -> bool {
        self.function[value].flags.contains(Flags::NON_UNIFORM)
    }

    pub(crate) fn non_uniform(&mut self, index: Expr) -> Expr {
        self.unit.backend.non_uniform(self.unit, index)
    }

    pub(crate) fn copy_object(&mut self, inst: Value) -> Result<()> {
        let [arg] = self.operands(inst)?;
        // A pointer into a heap is followed where it is used.
        if self.is_in_heap(arg) {
            return Ok(());
        }
        let is_place = matches!(self.bindings[arg], Some(Binding::Place(_)))
            || matches!(self.function[arg].op, Op::Global(_) | Op::Local);
        if is_place {
            let place = self.place(arg)?;
            self.bind_place(inst, place);
            return Ok(());
        }
        let expr = self.value(arg)?;
        self.define(inst, expr)
    }

    /// The array whose length `inst` gives.
    pub(crate) fn measured_array(&mut self, inst: Value) -> Result<Place> {
        let [pointer, member] = self.operands(inst)?;
        let block = self.place(pointer)?;
        let index = self.bits(member);
        if !matches!(self.data(block.ty), TypeData::Struct(_))
            || self.unit.module.types.part(block.ty, index).is_none()
        {
            return unsupported("the length of something that is not a member");
        }
        self.step(block, index, Expr::name(""))
    }

    pub(crate) fn array_length(&mut self, inst: Value) -> Result<()> {
        let array = self.measured_array(inst)?;
        self.define_as(inst, array.expr.field("length()"), Type::I32)
    }
}

/// Whether others may change memory of this class, though GLSL has no memory qualifiers for it.
pub(crate) fn has_no_qualifiers(class: Class) -> bool {
    use Class::*;
    let has_qualifiers =
        matches!(class, StorageBuffer | PhysicalStorageBuffer | Uniform | UniformConstant);
    !has_qualifiers && !matches!(class, Function | Private | PushConstant | ShaderRecordBufferKHR)
}
