//! Views of the descriptor heaps: arrays of descriptors without a binding, and the blocks
//! `resourceheap` and `samplerheap`, which mix descriptors with plain data.

use raddle_glsl_tables::layout::Meaning;
use raddle_ir::entity::Entity;
use raddle_ir::layout::Packing;
use raddle_ir::spirv::Decoration;
use raddle_ir::{Annotations, Member, StructData, Type, TypeData, heap};

use super::Declarations;
use crate::interface::{Variable, places_descriptor};
use crate::qualifier::{Qualified, decorate};
use crate::syntax::{
    At, GENERAL, InterfaceBlock, Keyword, Keywords, MEMORY, Reported, Result, STORAGE, Symbol,
};
use crate::types::{HeapRules, Layout, Members};
use crate::value::{Place, Precision, Root, Rvalue, Term};

/// Plain data in a heap has this layout, unless its block names another.
const DEFAULT_LAYOUT: Layout = Layout { packing: Packing::Scalar, row_major: false };

/// Whether this layout qualifier says where an array of descriptors lies in a heap.
pub(super) fn places_in_heap(meaning: Meaning) -> bool {
    matches!(meaning, Meaning::DescriptorHeap | Meaning::HeapOffset | Meaning::DescriptorStride)
}

impl Declarations<'_, '_> {
    /// Whether a uniform or a buffer is a view of a heap.
    #[inline]
    pub(super) fn is_heap_array(&self, variable: &Variable) -> bool {
        variable.qualified.layout.iter().any(|entry| places_in_heap(entry.meaning))
    }

    /// Declares an array of descriptors that lies over a heap.
    #[cold]
    pub(super) fn heap_array(&mut self, variable: &Variable) -> Result<Place> {
        let &Variable { at, name, ty, class, qualified, .. } = variable;
        let Some((element, _)) =
            self.types.as_array(ty).filter(|&(element, _)| !self.types.is_array(element))
        else {
            fail!(
                self.cx,
                at,
                "a view of a heap must be an array of descriptors, as in `{name}[]`"
            );
        };
        let is_unbound = |meaning| !places_descriptor(meaning);
        qualified.allow(self.cx, qualified.keywords, &is_unbound, "a view of a heap")?;
        if let Some(block) = self.types.as_struct(element) {
            self.types.structs[block].descriptor = Some(class);
        }
        let rules = self.heap_rules(qualified, DEFAULT_LAYOUT)?;
        let array = self.types.lay_out_descriptors(self.cx, at, ty, rules)?.ty;

        // An image's qualifiers need something to stand on, so its array is wrapped in a block.
        let mut annotations = Annotations::named(name);
        if self.types.holds_storage_images(ty) {
            decorate(self.cx, &mut annotations, qualified.keywords);
        }
        let mut stored = array;
        if !annotations.decorations.is_empty() {
            let start = self.types.constants.length(0).index() as u32;
            let members = vec![Member {
                ty: array,
                annotations: annotations.with(Decoration::OffsetIdEXT, &[start]),
            }];
            let annotations =
                Annotations::named(&format!("{name}_heap")).with(Decoration::Block, &[]);
            stored = self.types.add_struct(StructData { members, annotations });
        }
        let holds_samplers = self.types.get(element) == TypeData::Sampler;
        let place = self.view(*variable, holds_samplers, stored)?;
        Ok(if stored == array { place } else { self.emit().part(place, Rvalue::u32(0), ty) })
    }

    /// Declares a `resourceheap` or a `samplerheap`.
    #[cold]
    pub(super) fn structured_heap(
        &mut self,
        at: At,
        syntax: &InterfaceBlock,
        qualified: &Qualified,
    ) -> Result<Type> {
        let applies = |meaning| {
            matches!(meaning, Meaning::HeapOffset | Meaning::Packing(_) | Meaning::RowMajor(_))
        };
        qualified.allow(self.cx, STORAGE.or(GENERAL), &applies, "a heap")?;
        let holds_samplers = qualified.keywords.has(Keyword::SamplerHeap);
        let (members, rules) =
            self.heap_members(syntax, DEFAULT_LAYOUT.changed_by(qualified), holds_samplers)?;
        let annotations =
            Annotations::named(self.cx.text(syntax.name)).with(Decoration::Block, &[]);
        let ty = self.types.add_struct(StructData { members: members.parts, annotations });
        let block = self.types.define_struct(self.cx, at, ty, members.infos)?;
        let stored = self.types.lay_out_heap_struct(self.cx, block, &rules)?.ty;
        self.types.structs[block].summary.has_block = true;

        let instance = syntax.instance.map(|instance| self.cx.tree.declarators[instance]);
        if let Some(array) = instance.filter(|instance| !instance.dimensions.is_empty()) {
            fail!(self.cx, array.at, "a heap cannot be an array");
        }
        let variable = Variable {
            at,
            name: "",
            ty,
            class: heap::CLASS,
            precision: Precision::High,
            qualified,
        };
        let place = self.view(variable, holds_samplers, stored)?;
        self.bind_block(
            instance.map_or(at, |it| it.at),
            instance.map_or(Symbol::NONE, |it| it.name),
            place,
        )?;
        Ok(ty)
    }

    fn heap_members(
        &mut self,
        syntax: &InterfaceBlock,
        layout: Layout,
        holds_samplers: bool,
    ) -> Result<(Members, Vec<HeapRules>)> {
        let applies = |meaning| {
            use Meaning::*;
            matches!(meaning, Decoration(self::Decoration::Offset) | RowMajor(_) | DescriptorSize)
        };
        let mut members = Members::default();
        let mut rules = Vec::new();
        for declaration in self.cx.tree.declarations.iter(syntax.members) {
            let qualified = self.qualified(declaration)?;
            qualified.allow(self.cx, GENERAL.or(MEMORY), &applies, "a member of a heap")?;
            self.add_members(declaration, &qualified, Keywords::NONE, &mut members.infos)?;
            rules.resize(members.infos.len(), self.heap_rules(&qualified, layout)?);
        }
        for (index, member) in members.infos.iter().enumerate() {
            if self.types.as_array(member.ty).is_some_and(|(_, length)| length.is_none())
                && index + 1 < members.infos.len()
            {
                fail!(
                    self.cx,
                    member.at,
                    "only the last member of a heap can be an array without a size"
                );
            }
            if self.holds_misplaced(member.ty, holds_samplers, &mut Vec::new()) {
                fail!(
                    self.cx,
                    member.at,
                    "samplers go in a `samplerheap`, and other descriptors in a `resourceheap`"
                );
            }
            members.parts.push(self.types.member_part(self.cx, member));
        }
        Ok((members, rules))
    }

    /// Whether `ty` holds a descriptor that belongs in the other heap.
    fn holds_misplaced(&self, ty: Type, holds_samplers: bool, seen: &mut Vec<Type>) -> bool {
        let ty = self.types.innermost(ty);
        match self.types.get(ty) {
            _ if !self.types.holds_descriptors(ty) || seen.contains(&ty) => false,
            TypeData::Struct(handle) if self.types.structs[handle].descriptor.is_none() => {
                seen.push(ty);
                self.types
                    .members(ty)
                    .iter()
                    .any(|member| self.holds_misplaced(member.ty, holds_samplers, seen))
            }
            data => (data == TypeData::Sampler) != holds_samplers,
        }
    }

    fn heap_rules(&mut self, qualified: &Qualified, layout: Layout) -> Result<HeapRules> {
        let mut bytes = |meaning| match qualified.entry(meaning) {
            Some(entry) if entry.value == 0 => fail!(self.cx, entry.at, "this must be at least 1"),
            entry => Ok(entry.map(|entry| entry.value)),
        };
        Ok(HeapRules {
            layout: layout.changed_by(qualified),
            offset: qualified.get(Decoration::Offset),
            descriptor_size: bytes(Meaning::DescriptorSize)?,
            stride: bytes(Meaning::DescriptorStride)?,
        })
    }

    fn view(&mut self, variable: Variable, holds_samplers: bool, stored: Type) -> Result<Place> {
        let Variable { at, ty, precision, qualified, .. } = variable;
        let offset = self.heap_offset(qualified)?;
        let root = self.globals().add_heap_view(at, holds_samplers, offset, stored);
        let keywords = qualified.keywords.without(STORAGE).with(Keyword::Uniform);
        Ok(Place { stored, ..Place::new(root, ty, heap::CLASS, keywords, precision) })
    }

    /// The value of `heap_offset`: a constant, or a variable that no invocation can change.
    fn heap_offset(&mut self, qualified: &Qualified) -> Result<Option<Term>> {
        let Some(entry) = qualified.entry(Meaning::HeapOffset) else { return Ok(None) };
        let tree = self.cx.tree;
        let clause =
            tree.clauses.iter(qualified.syntax.clauses).find(|clause| clause.at == entry.at);
        let expression =
            tree.expressions.iter(clause.ok_or(Reported)?.arguments).next().ok_or(Reported)?;
        let offset = self.expressions().term(expression)?;
        let is_fixed = match offset {
            Term::Value(value) if value.integer() == Some(0) => return Ok(None),
            Term::Value(value) => {
                value.is_constant() && value.integer().is_none_or(|bytes| bytes > 0)
            }
            Term::Place(place) => {
                matches!(place.root, Root::Global(_))
                    && (place.keywords.has(Keyword::Uniform)
                        || place.keywords.has(Keyword::Readonly))
                    && self
                        .builder
                        .paths
                        .indices(place.path)
                        .iter()
                        .all(|index| index.is_constant())
            }
        };
        if !is_fixed || !matches!(offset.ty(), Type::I32 | Type::U32) {
            fail!(
                self.cx,
                expression.at,
                "`heap_offset` takes a number of bytes that is a constant or a member of a uniform block"
            );
        }
        Ok(Some(offset))
    }
}
