//! Turns pointers into [descriptor heaps](raddle_ir::heap) into places.
//!
//! GLSL reaches a heap only through a declared view, and a view of buffers names their block. So a
//! pointer is followed back to its heap only where it is used, when that block is known.

use raddle_ir::spirv::StorageClass as Class;
use raddle_ir::{Alu, Global, Intrinsic, Op, Type, TypeData, Value, heap};

use crate::build::{Lowering, Place};
use crate::text::Text;
use crate::tree::{Expr, Kind};
use crate::unit::{Root, number};
use crate::{Result, unsupported};

/// How a pointer comes from its heap.
struct Path {
    heap: Global,
    /// The bytes before the view.
    offset: Option<Value>,
    view: Type,
    indices: Vec<Value>,
}

impl Lowering<'_, '_> {
    pub(crate) fn is_in_heap(&self, value: Value) -> bool {
        heap::is_pointer(&self.unit.module.types, self.ty(value))
    }

    pub(crate) fn buffer_pointer(&mut self, inst: Value) -> Result<()> {
        let [descriptor] = self.operands(inst)?;
        let (class, block) = self.class(inst)?;
        if self.unit.as_block(block).is_none() {
            return unsupported("a buffer in a heap that is no block");
        }
        let place = self.heap_place(descriptor, Some((class, block)))?;
        self.bind_place(inst, place);
        Ok(())
    }

    /// What `pointer` points to, or with `buffer`, the block that it describes.
    pub(crate) fn heap_place(
        &mut self,
        pointer: Value,
        buffer: Option<(Class, Type)>,
    ) -> Result<Place> {
        let types = &self.unit.module.types;
        let Path { heap, offset, view, indices } = self.heap_path(pointer)?;
        let mut expr = Expr::name("");
        let is_flat = self.unit.is_flat_view(view);
        match types.get(view) {
            TypeData::Struct(_) => {}
            TypeData::HeapArray { .. } if is_flat => {}
            _ if is_flat => expr = expr.index(number(0u32)),
            _ => expr = expr.field("value"),
        }

        // Follow the indices, and note the last member on the way.
        let mut place = Place { class: heap::CLASS, ..Place::new(expr, view) };
        let mut member = None;
        for index in indices {
            let bits = self.bits(index);
            place.expr = match (types.get(place.ty), bits) {
                (TypeData::Struct(handle), Some(position)) => {
                    member = Some((handle, position as usize));
                    place.restrict(&types.structs[handle].members[position as usize].annotations);
                    if is_flat {
                        place.expr
                    } else {
                        self.unit.part(place.expr, place.ty, position)?.0
                    }
                }
                _ => place.expr.index(self.index(place.ty, index)?),
            };
            place.ty = types.part(place.ty, bits).unwrap_or(Type::VOID);
        }

        let offset = offset.map(|offset| self.heap_offset(offset)).transpose()?;
        let name =
            self.unit.heap_view(heap, offset, view, buffer.map(|(_, block)| (member, block)));
        (place.class, place.ty) = buffer.unwrap_or((place.class, place.ty));
        place.expr.root_mut().kind = if place.class == Class::StorageBuffer {
            Kind::Memory(name, None)
        } else {
            Kind::Name(name)
        };
        place.root = Some(Root::Described(place.ty));
        Ok(place)
    }

    fn heap_path(&self, mut pointer: Value) -> Result<Path> {
        let mut view = None;
        let mut indices = Vec::new();
        let mut offsets = Vec::new();
        let heap = loop {
            let ty = self.class(pointer)?.1;
            pointer = match (self.function[pointer].op, self.function.args(pointer)) {
                (Op::Global(heap), _) => break heap,
                (Op::Intrinsic(Intrinsic::CopyObject), &[source]) => source,
                (Op::Alu(Alu::Bitcast), &[source]) => {
                    view.get_or_insert(ty);
                    source
                }
                (Op::Access, &[base, ref path @ ..]) if view.is_none() => {
                    indices.splice(..0, path.iter().copied());
                    base
                }
                (Op::Access, &[base, offset]) if offsets.is_empty() && self.holds_bytes(base) => {
                    offsets.push(offset);
                    base
                }
                _ => return unsupported("this way into a descriptor heap"),
            };
        };
        let Some(view) = view else {
            return unsupported("a read of the bytes of a descriptor heap");
        };
        Ok(Path { heap, offset: offsets.pop(), view, indices })
    }

    fn holds_bytes(&self, pointer: Value) -> bool {
        matches!(self.class(pointer).map(|(_, ty)| self.data(ty)), Ok(TypeData::Array { element, stride: None | Some(1), .. })
            if element.as_scalar().is_some_and(|scalar| scalar.bits() == 8))
    }

    /// The text of `heap_offset`, which takes a constant or a variable that cannot change.
    fn heap_offset(&mut self, offset: Value) -> Result<Text> {
        let expr = match (self.function[offset].op, self.function.args(offset)) {
            (Op::Literal(_) | Op::Constant(_), _) => Some(self.value(offset)?),
            (Op::Load, &[pointer, ..]) => {
                let place = self.place(pointer)?;
                let is_fixed =
                    matches!(place.expr.root().kind, Kind::Name(_)) || place.rules.is_read_only;
                (is_fixed && place.class != Class::Input).then_some(place.expr)
            }
            _ => None,
        };
        match expr.filter(|expr| !expr.any(&mut |node| node.as_var().is_some())) {
            Some(expr) => Ok(self.unit.text(&expr)),
            None => unsupported("an offset in a descriptor heap that is computed at run time"),
        }
    }
}
