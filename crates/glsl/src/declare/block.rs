//! Interface blocks: uniform and storage buffers, push constants, buffer references, and groups of
//! inputs or outputs.

use raddle_glsl_tables::availability::Extension;
use raddle_glsl_tables::layout::Meaning;
use raddle_ir::layout::{Extent, Packing};
use raddle_ir::order::sorted_indices;
use raddle_ir::spirv::{Decoration, ExecutionModel, StorageClass};
use raddle_ir::{Annotations, Member, Struct, StructData, Type};

use super::Declarations;
use super::heap::places_in_heap;
use crate::context::Context;
use crate::emit::Emitter;
use crate::interface::{
    Variable, follows_specialized_size, has_layout, implied_invariance, places_descriptor,
    places_varying,
};
use crate::linkage::InputBlock;
use crate::qualifier::{Qualified, add_decoration, decorate, remove_decoration};
use crate::scope;
use crate::syntax::{
    At, Declaration, Declarator, GENERAL, InterfaceBlock, Keyword, Keywords, List, MEMORY,
    PRECISIONS, Reported, Result, SHARING, STORAGE, Symbol, VARYING,
};
use crate::types::{Layout, MemberInfo, Members, Referent, check_extent};
use crate::value::{Place, Precision, Term};

/// A block whose members are being declared, and where those so far lie.
struct OpenBlock<'q> {
    name: &'q str,
    qualified: &'q Qualified,
    class: StorageClass,
    /// Set if it lies in memory.
    layout: Option<Layout>,
    /// The byte after the last member, in memory or in a transform feedback buffer.
    offset: Option<u64>,
    /// The first byte, the end and the token of each member in memory.
    extents: Vec<[u32; 3]>,
    /// The last member of an input or output, if its size is a specialization constant.
    specialized: Option<At>,
}

impl OpenBlock<'_> {
    fn is_varying(&self) -> bool {
        matches!(self.class, StorageClass::Input | StorageClass::Output) && self.layout.is_none()
    }

    fn is_builtin(&self) -> bool {
        self.is_varying() && self.name.starts_with("gl_")
    }
}

impl Declarations<'_, '_> {
    #[inline(never)]
    pub(super) fn interface_block(&mut self, at: At, syntax: &InterfaceBlock) -> Result<()> {
        if self.block(at, syntax).is_ok() {
            return Ok(());
        }
        let tree = self.cx.tree;
        let mut invalidate =
            |declarator: &Declarator| self.scopes.invalidate(declarator.name, declarator.at);
        match syntax.instance {
            Some(instance) => invalidate(&tree.declarators[instance]),
            None => {
                for member in tree.declarations.iter(syntax.members) {
                    tree.declarators.iter(member.declarators).for_each(&mut invalidate);
                }
            }
        }
        Err(Reported)
    }

    /// Declares a block, and returns its type.
    pub(super) fn block(&mut self, at: At, syntax: &InterfaceBlock) -> Result<Type> {
        use StorageClass::*;
        // Declare the block's name and an empty type. A member may refer to a reference block.
        let mut qualified = self.qualify(at, syntax.qualifiers)?;
        if qualified.keywords.has_any(Keywords::of(&[Keyword::ResourceHeap, Keyword::SamplerHeap]))
        {
            self.declare_block_name(at, syntax.name, qualified.keywords.and(STORAGE))?;
            return self.structured_heap(at, syntax, &qualified);
        }
        let class = self.block_class(&mut qualified)?;
        let name = self.cx.text(syntax.name);
        let is_reference = class == PhysicalStorageBuffer;
        let is_descriptor = qualified.has(Meaning::BufferType);
        let ty = if is_reference {
            let (block, ty) = self.reference_type(at, syntax.name)?;
            qualified.keywords = qualified.keywords.or(self.types.structs[block].forward_keywords);
            ty
        } else {
            if !(is_descriptor || name.starts_with("gl_") && matches!(class, Input | Output)) {
                self.declare_block_name(at, syntax.name, qualified.keywords.and(STORAGE))?;
            }
            self.types.add_struct(StructData::default())
        };

        // Declare and place the members.
        let layout = self.block_layout(&qualified, class)?;
        let offset = qualified.entry(Meaning::FeedbackOffset).map(|entry| entry.value.into());
        let extents = Vec::with_capacity(layout.map_or(0, |_| syntax.members.len()));
        let mut open = OpenBlock {
            name,
            qualified: &qualified,
            class,
            layout,
            offset,
            extents,
            specialized: None,
        };
        let buffer = self.globals().feedback_buffer(&qualified)?;
        let mut members = Members::with_capacity(syntax.members.len());
        self.block_members(&mut open, syntax.members, &mut members)?;
        let mut annotations = Annotations::default();
        if open.is_varying() {
            self.locate_members(&qualified, &mut members, &mut annotations)?;
            if members.parts.iter().any(|part| part.annotations.get(Decoration::Offset).is_some()) {
                add_decoration(&mut annotations, Decoration::XfbBuffer, &[buffer]);
            }
        }
        if class == Input && open.is_varying() && !open.is_builtin() {
            let emit = Emitter {
                cx: self.cx,
                types: self.types,
                interface: self.interface,
                builder: self.builder,
            };
            let input = InputBlock { at, syntax, annotations: &annotations, members: &mut members };
            self.linkage.complete_input_block(emit, self.scopes, input)?;
        }

        // Complete the type.
        let (block, mut class) = self.globals().define_block(at, name, ty, class, members)?;
        if is_reference {
            let alignment =
                qualified.entry(Meaning::BufferReferenceAlign).map_or(16, |entry| entry.value);
            check_alignment(self.cx, at, alignment)?;
            let size = open.extents.iter().fold(0, |size, &[_, end, _]| size.max(end)).into();
            self.types.structs[block].referent = Some(Referent { alignment, size });
            if qualified.has(Meaning::HitObjectRecord) {
                let annotations = &mut self.types.table.structs[block].annotations;
                add_decoration(annotations, Decoration::HitObjectShaderRecordBufferEXT, &[]);
            }
            if syntax.instance.is_none() {
                return Ok(ty);
            }
            // With an instance name, it is also an ordinary buffer.
            class = StorageBuffer;
        }
        if is_descriptor {
            if syntax.instance.is_some() {
                fail!(self.cx, at, "a `buffer_type` declares a type for heaps, and no variable");
            }
            self.types.structs[block].descriptor = Some(class);
            return self
                .scopes
                .declare(self.cx, syntax.name, at, scope::Meaning::Type(ty))
                .and(Ok(ty));
        }
        let variable =
            Variable { at, name: "", ty, class, precision: Precision::High, qualified: &qualified };
        self.block_instance(variable, syntax, open.is_builtin(), annotations).and(Ok(ty))
    }

    /// Declares the variable of a block, and binds its name or else the names of its members.
    fn block_instance(
        &mut self,
        block: Variable,
        syntax: &InterfaceBlock,
        is_builtin: bool,
        mut annotations: Annotations,
    ) -> Result<()> {
        use StorageClass::*;
        let Variable { mut at, mut ty, class, qualified, .. } = block;
        let mut name = Symbol::NONE;
        if let Some(instance) = syntax.instance {
            let instance = &self.cx.tree.declarators[instance];
            at = instance.at;
            name = instance.name;
            ty = self.with_dimensions(ty, instance.dimensions)?;
        }
        if self.types.is_array(ty) && matches!(class, PushConstant | ShaderRecordBufferKHR) {
            fail!(self.cx, at, "this kind of block cannot be an array");
        }
        let text = self.cx.text(name);
        let variable = Variable { at, name: text, ty, ..block };
        if matches!(class, Uniform | StorageBuffer) && self.is_heap_array(&variable) {
            let place = self.heap_array(&variable)?;
            return self.bind_block(at, name, place);
        }
        annotations.name = Some(text.into());
        // SPIR-V lets only the variable of a descriptor repeat the memory qualifiers of its
        // members.
        let repeated = match class {
            Uniform | StorageBuffer => MEMORY,
            _ => Keywords::of(&[Keyword::Patch, Keyword::PerPrimitive]),
        };
        decorate(self.cx, &mut annotations, qualified.keywords.and(repeated));
        if class == Workgroup {
            add_decoration(&mut annotations, Decoration::Aliased, &[]);
        }
        self.spirv_decorations(qualified, &mut annotations)?;
        let place = self.globals().declare(&variable, annotations)?;

        if is_builtin {
            let block_name = self.cx.text(syntax.name);
            return self.globals().redeclare_builtin_block(at, block_name, text, place);
        }
        self.tell_linker(at, name, syntax.name, &place)?;
        self.bind_block(at, name, place)
    }

    /// Binds the name of a block's instance, or if it has none, the names of its members.
    pub(super) fn bind_block(&mut self, at: At, name: Symbol, place: Place) -> Result<()> {
        let ty = place.ty;
        if name != Symbol::NONE {
            return self.scopes.declare(
                self.cx,
                name,
                at,
                scope::Meaning::Term(Term::Place(place)),
            );
        }
        for index in 0..self.types.members(ty).len() {
            let MemberInfo { name, at, .. } = self.types.members(ty)[index];
            let member = Term::Place(self.emit().member(place, index));
            if name != Symbol::NONE {
                self.scopes.declare(self.cx, name, at, scope::Meaning::Term(member))?;
            }
        }
        Ok(())
    }

    fn declare_block_name(&mut self, at: At, name: Symbol, storage: Keywords) -> Result<()> {
        match self.scopes.meaning(name) {
            Some(&scope::Meaning::Block(used)) if !used.has_any(storage) => {
                self.scopes.bind(name, at, scope::Meaning::Block(used.or(storage)));
                Ok(())
            }
            _ => self.scopes.declare(self.cx, name, at, scope::Meaning::Block(storage)),
        }
    }

    /// The storage class of a block, once its qualifiers are checked against it.
    fn block_class(&mut self, qualified: &mut Qualified) -> Result<StorageClass> {
        use StorageClass::*;
        let at = qualified.at;
        let class = match self.storage_class(qualified)? {
            Uniform if qualified.has(Meaning::PushConstant) => PushConstant,
            StorageBuffer if qualified.has(Meaning::ShaderRecord) => ShaderRecordBufferKHR,
            StorageBuffer if qualified.has(Meaning::BufferReference) => PhysicalStorageBuffer,
            Private => fail!(self.cx, at, "a block needs `uniform`, `buffer`, `in` or `out`"),
            Input if self.cx.stage == ExecutionModel::Vertex => {
                fail!(self.cx, at, "a vertex shader's inputs cannot be in a block")
            }
            Output if self.cx.stage == ExecutionModel::Fragment => {
                fail!(self.cx, at, "a fragment shader's outputs cannot be in a block")
            }
            Workgroup => {
                self.cx.require_extension(
                    at,
                    "a shared block",
                    &[Extension::EXT_shared_memory_block],
                )?;
                self.cx.require_spirv(at, "a shared block", 4)?;
                Workgroup
            }
            class => class,
        };
        let is_task_data = qualified.keywords.has(Keyword::PerTask);
        let applies = |meaning| match (meaning, class) {
            (Meaning::Packing(_) | Meaning::RowMajor(_) | Meaning::Align, _) => {
                has_layout(class) || is_task_data
            }
            (Meaning::Decoration(Decoration::Component | Decoration::Index), _) => false,
            (_, Input | Output) => places_varying(meaning, class),
            (Meaning::PushConstant, PushConstant)
            | (Meaning::ShaderRecord, ShaderRecordBufferKHR) => true,
            (
                Meaning::BufferReference | Meaning::BufferReferenceAlign | Meaning::HitObjectRecord,
                PhysicalStorageBuffer,
            ) => true,
            (_, Uniform | StorageBuffer)
                if places_in_heap(meaning) || meaning == Meaning::BufferType =>
            {
                true
            }
            (_, Uniform | StorageBuffer | PhysicalStorageBuffer) => places_descriptor(meaning),
            _ => meaning == Meaning::Decoration(Decoration::Location) && !has_layout(class),
        };
        qualified.allow(self.cx, allowed_keywords(class), &applies, "this block")?;
        Ok(class)
    }

    fn block_layout(
        &mut self,
        qualified: &Qualified,
        class: StorageClass,
    ) -> Result<Option<Layout>> {
        let defaults = &self.interface.defaults;
        let default = match class {
            _ if !has_layout(class) && !qualified.keywords.has(Keyword::PerTask) => {
                return Ok(None);
            }
            StorageClass::Uniform => defaults.uniform_layout,
            StorageClass::PushConstant => {
                Layout { packing: Packing::Std430, ..defaults.uniform_layout }
            }
            _ => defaults.buffer_layout,
        };
        let layout = default.changed_by(qualified);
        if class == StorageClass::Uniform && layout.packing == Packing::Std430 {
            self.cx.require_extension(
                qualified.at,
                "std430` on a `uniform",
                &[Extension::EXT_scalar_block_layout],
            )?;
        }
        Ok(Some(layout))
    }

    #[inline(never)]
    fn block_members(
        &mut self,
        block: &mut OpenBlock,
        declarations: List<Declaration>,
        members: &mut Members,
    ) -> Result<()> {
        let OpenBlock { class, layout, qualified: outer, .. } = *block;
        let is_varying = block.is_varying();
        let applies = |meaning| match meaning {
            Meaning::Decoration(Decoration::Index) => false,
            _ if is_varying => places_varying(meaning, class),
            Meaning::Decoration(Decoration::Offset) | Meaning::Align | Meaning::RowMajor(_) => {
                layout.is_some()
            }
            _ => false,
        };
        // A member may repeat the storage qualifier of its block, but have no other.
        let allowed = allowed_keywords(class).without(STORAGE.without(outer.keywords));
        for declaration in self.cx.tree.declarations.iter(declarations) {
            let mut qualified = self.qualified(declaration)?;
            qualified.allow(self.cx, allowed, &applies, "a member of this block")?;
            qualified.keywords =
                qualified.keywords.or(outer.keywords.without(STORAGE.or(PRECISIONS)));
            self.add_members(declaration, &qualified, outer.keywords, &mut members.infos)?;
            for member in &mut members.infos[members.parts.len()..] {
                members.parts.push(self.block_member(block, &qualified, member)?);
            }
        }
        check_overlap(self.cx, &block.extents)
    }

    /// Places one member, and returns it as the IR sees it.
    fn block_member(
        &mut self,
        block: &mut OpenBlock,
        qualified: &Qualified,
        member: &mut MemberInfo,
    ) -> Result<Member> {
        if member.keywords.has(Keyword::PerView) {
            member.ty = self.globals().with_views(member.at, member.ty, 0)?;
        }
        if block.is_builtin() {
            member.builtin = Some(self.globals().builtin_member(member, block.name)?);
        }
        if let Some(sizes) = &self.interface.arrays.inner_sizes
            && let Some(&size) = sizes.get(&member.at)
        {
            let length = self.types.constants.length(size);
            member.ty = self.types.with_length(member.ty, length);
        }
        if self.types.is_opaque(member.ty) {
            fail!(self.cx, member.at, "a block cannot hold `{}`", self.types.name_of(member.ty));
        }
        let mut part = self.types.member_part(self.cx, member);
        if let Some(layout) = block.layout {
            self.memory_member(
                block,
                qualified,
                member.at,
                layout.changed_by(qualified),
                &mut part,
            )?;
        } else if block.is_varying() {
            self.varying_member(block, qualified, member, &mut part.annotations)?;
        }
        decorate(self.cx, &mut part.annotations, member.keywords);
        self.spirv_literal_decorations(qualified, &mut part.annotations)?;
        Ok(part)
    }

    fn memory_member(
        &mut self,
        block: &mut OpenBlock,
        qualified: &Qualified,
        at: At,
        layout: Layout,
        part: &mut Member,
    ) -> Result<()> {
        let placed = self.types.lay_out(self.cx, at, part.ty, layout)?;
        let Extent { size, alignment } = placed.extent;
        let given = qualified.get(Decoration::Offset).map(u64::from);
        if given.is_some_and(|offset| !offset.is_multiple_of(alignment)) {
            let name = self.types.name_of(part.ty);
            fail!(self.cx, at, "the offset of a `{name}` must be a multiple of {alignment}");
        }
        let align = qualified.entry(Meaning::Align).or(block.qualified.entry(Meaning::Align));
        let least_alignment = align.map_or(1, |entry| entry.value);
        check_alignment(self.cx, at, least_alignment)?;

        let start = given.or(block.offset).unwrap_or(0);
        let start = start.next_multiple_of(alignment.max(least_alignment.into()));
        let end = start + size;
        check_extent(self.cx, at, end)?;
        placed.apply(part, start, layout);
        block.offset = Some(end);
        block.extents.push([start as u32, end as u32, at]);
        Ok(())
    }

    fn varying_member(
        &mut self,
        block: &mut OpenBlock,
        qualified: &Qualified,
        member: &mut MemberInfo,
        annotations: &mut Annotations,
    ) -> Result<()> {
        let MemberInfo { at, ty, keywords, .. } = *member;
        let is_raw_builtin = member.builtin.is_none() && self.names_builtin(qualified)?;
        let mut globals = self.globals();
        if let Some(row) = member.builtin {
            globals.decorate_builtin_member(row, annotations);
            member.keywords = keywords.or(implied_invariance(globals.cx, block.class));
        } else if is_raw_builtin {
            member.keywords = keywords.or(globals.implied_by_builtin(block.class, ty));
        } else {
            member.keywords = globals.check_varying(at, block.class, keywords, ty)?;
            globals.place_varying(qualified, ty, annotations)?;
        }

        // A member is captured for transform feedback if it or its block has an `xfb_offset`.
        let buffer = block
            .qualified
            .get(Decoration::XfbBuffer)
            .unwrap_or(globals.interface.defaults.feedback_buffer);
        if globals.feedback_buffer_or(qualified, buffer)? != buffer {
            fail!(self.cx, at, "a member goes to the same buffer as its block");
        }
        let summary = globals.types.summary(ty);
        let next = block
            .offset
            .map(|offset| offset.next_multiple_of(summary.widest_scalar().into()) as u32);
        let given = qualified.entry(Meaning::FeedbackOffset).map(|entry| entry.value);
        if let (None, Some(_), Some(array)) = (given, next, block.specialized) {
            return Err(follows_specialized_size(self.cx, at, array, "an `xfb_offset`"));
        }
        block.specialized = summary.has_specialized_size.then_some(at);
        if let Some(offset) = given.or(next) {
            let end = globals.capture(at, buffer, offset, ty, annotations)?;
            block.offset = block.offset.and(Some(end.into()));
        }
        Ok(())
    }

    /// Gives a location either to the block or, if some member has one, to every member.
    #[inline(never)]
    fn locate_members(
        &mut self,
        qualified: &Qualified,
        members: &mut Members,
        annotations: &mut Annotations,
    ) -> Result<()> {
        self.globals().place_varying(qualified, Type::VOID, annotations)?;
        let location = |part: &Member| part.annotations.word(Decoration::Location);
        if members.parts.iter().all(|part| location(part).is_none()) {
            return Ok(());
        }
        remove_decoration(annotations, Decoration::Location);
        let mut next = qualified.get(Decoration::Location);
        let mut specialized = None;
        for (info, part) in members.infos.iter().zip(&mut members.parts) {
            let own = match (location(part), next, specialized) {
                (Some(given), ..) => given,
                (None, None, _) => fail!(
                    self.cx,
                    info.at,
                    "either the block or each of its members needs a location"
                ),
                (None, _, Some(array)) => {
                    return Err(follows_specialized_size(self.cx, info.at, array, "a location"));
                }
                (None, Some(next), None) => {
                    add_decoration(&mut part.annotations, Decoration::Location, &[next]);
                    next
                }
            };
            let views =
                self.types.as_array(info.ty).filter(|_| info.keywords.has(Keyword::PerView));
            let summary = self.types.summary(views.map_or(info.ty, |(element, _)| element));
            specialized = summary.has_specialized_size.then_some(info.at);
            next = next.and(Some(own.saturating_add(summary.locations)));
        }
        Ok(())
    }

    /// The forward declaration of a buffer reference. Its definition alone gives the layout.
    pub(super) fn forward_reference(
        &mut self,
        at: At,
        name: Symbol,
        qualified: &Qualified,
    ) -> Result<()> {
        for entry in &qualified.layout {
            if matches!(entry.meaning, Meaning::BufferReferenceAlign | Meaning::Packing(_)) {
                let word = self.cx.text_at(entry.at);
                self.cx.warn(
                    entry.at,
                    format_args!("`{word}` counts only where the block's members are declared"),
                );
            }
        }
        let (block, _) = self.reference_type(at, name)?;
        self.types.structs[block].forward_keywords = qualified.keywords.and(SHARING);
        Ok(())
    }

    /// The block that the reference type of this name points to. It is declared now if it is new.
    fn reference_type(&mut self, at: At, name: Symbol) -> Result<(Struct, Type)> {
        let ty = match self.scopes.meaning(name) {
            Some(&scope::Meaning::Type(ty)) if self.types.is_reference(ty) => ty,
            _ => {
                let annotations =
                    Annotations::named(self.cx.text(name)).with(Decoration::Block, &[]);
                let block = self.types.add_struct(StructData { members: Vec::new(), annotations });
                let ty = self.types.table.pointer(StorageClass::PhysicalStorageBuffer, block);
                if name != Symbol::NONE {
                    self.scopes.declare(self.cx, name, at, scope::Meaning::Type(ty))?;
                }
                ty
            }
        };
        self.types.as_reference(ty).zip(self.types.table.pointee(ty)).ok_or(Reported)
    }
}

fn allowed_keywords(class: StorageClass) -> Keywords {
    let own = match class {
        StorageClass::Input | StorageClass::Output => VARYING,
        _ if has_layout(class) => MEMORY,
        _ => Keywords::NONE,
    };
    own.or(GENERAL).or(STORAGE)
}

fn check_alignment(cx: &mut Context, at: At, alignment: u32) -> Result<()> {
    if !alignment.is_power_of_two() {
        fail!(cx, at, "an alignment must be a power of 2");
    }
    Ok(())
}

/// Checks that no two members share a byte. Explicit offsets may put them in any order.
fn check_overlap(cx: &mut Context, extents: &[[u32; 3]]) -> Result<()> {
    if extents.is_sorted_by(|[_, end, _], [start, ..]| end <= start) {
        return Ok(());
    }
    for &[first, second] in sorted_indices(extents.len(), |index| extents[index]).array_windows() {
        let [_, end, at] = extents[first];
        let [start, _, other] = extents[second];
        if end > start {
            fail!(cx, at.max(other), "this member overlaps another");
        }
    }
    Ok(())
}
