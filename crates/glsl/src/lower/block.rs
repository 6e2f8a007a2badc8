//! Interface blocks: uniform and storage buffers, push constants, buffer references, and groups of
//! inputs or outputs.

use raddle_glsl_tables::availability::{Availability, Extension::*};
use raddle_glsl_tables::layout::{Meaning, Packing};
use raddle_ir::spirv::{Decoration, ExecutionModel, StorageClass};
use raddle_ir::{Annotations, Member, Struct, StructData, Type};

use super::Lowerer;
use super::implicit::{Owner, Sizing};
use super::interface::places_descriptor;
use super::layout::Layout;
use super::place::{Place, Term};
use super::qualifier::{
    GENERAL, MEMORY, PRECISIONS, Qualified, SHARING, STORAGE, VARYING, add_decoration,
};
use super::scope;
use super::types::{MemberInfo, StructInfo};
use super::value::Precision;
use super::variable::Variable;
use super::varying::places_varying;
use crate::ast::{At, InterfaceBlock, Keywords};
use crate::message::{Reported, Result};
use crate::symbol::Symbol;
use crate::word::Keyword;

/// The members of a block, as GLSL and as the IR see them.
#[derive(Default)]
pub(super) struct Members {
    pub(super) infos: Vec<MemberInfo>,
    pub(super) parts: Vec<Member>,
}

/// Where the members so far lie.
#[derive(Default)]
struct Cursor {
    /// The byte after the last member, in memory or in a transform feedback buffer.
    offset: Option<u64>,
    /// The bytes of each member.
    extents: Vec<(u64, u64, At)>,
    size: u64,
    /// The last member of an input or output, if the host may change its size.
    open: Option<At>,
}

impl Lowerer<'_> {
    pub(super) fn interface_block(&mut self, at: At, block: &InterfaceBlock) -> Result<()> {
        let result = self.block(at, block);
        if result.is_err() {
            let members =
                self.tree.declarations.iter(block.members).filter(|_| block.instance.is_none());
            let names = members.flat_map(|member| self.tree.declarators.iter(member.declarators));
            for declarator in
                names.chain(block.instance.map(|instance| &self.tree.declarators[instance]))
            {
                self.scopes.invalidate(declarator.name, declarator.at);
            }
        }
        result
    }

    fn block(&mut self, at: At, block: &InterfaceBlock) -> Result<()> {
        use StorageClass::*;
        let mut qualified = self.qualify(at, block.qualifiers)?;
        let class = self.block_class(&mut qualified)?;
        let (name, is_reference) = (self.text(block.name), class == PhysicalStorageBuffer);
        let is_builtin = name.starts_with("gl_") && matches!(class, Input | Output);
        if !is_builtin && !is_reference {
            self.declare_block_name(at, block.name, qualified.keywords.and(STORAGE))?;
        }
        let ty = match is_reference {
            true => self
                .reference_type(at, block.name)
                .map(|it| self.module.types.pointee(it))?
                .ok_or(Reported)?,
            false => self.add_struct(StructData::default()),
        };
        if let Some(handle) = self.as_struct(ty) {
            qualified.keywords = qualified.keywords.or(self.structs[handle].announced);
        }
        let layout = self.block_layout(&qualified, class)?;
        let (mut members, mut cursor) = (Members::default(), Cursor::default());
        let buffer = self.feedback_buffer(&qualified, self.settings.feedback_buffer)?;
        self.block_members(block, &qualified, class, layout, &mut members, &mut cursor)?;
        let mut annotations = Annotations::default();
        if matches!(class, Input | Output) {
            self.locate_members(&qualified, &mut members, &mut annotations)?;
            if members.parts.iter().any(|part| part.annotations.get(Decoration::Offset).is_some()) {
                add_decoration(&mut annotations, Decoration::XfbBuffer, &[buffer]);
            }
        }
        if class == Input && !is_builtin {
            self.match_members(at, block, &annotations, &mut members)?;
        }
        let (handle, class) = self.define_block(at, name, ty, class, layout.is_some(), members)?;
        let instance = block.instance.map(|instance| &self.tree.declarators[instance]);
        if is_reference {
            let alignment =
                qualified.entry(Meaning::BufferReferenceAlign).map_or(16, |entry| entry.value);
            if !alignment.is_power_of_two() {
                fail!(self, at, "an alignment must be a power of 2");
            }
            self.structs[handle].referent = Some((alignment, cursor.size));
            if instance.is_none() {
                return Ok(());
            }
        }
        let (at, name) = instance.map_or((at, Symbol::NONE), |it| (it.at, it.name));
        let ty =
            instance.map_or(Ok(ty), |instance| self.with_dimensions(ty, instance.dimensions))?;
        if self.as_array(ty).is_some() && matches!(class, PushConstant | ShaderRecordBufferKHR) {
            fail!(self, at, "this kind of block cannot be an array");
        }
        annotations.name = Some(self.text(name).into());
        // SPIR-V lets only the variable of a descriptor repeat the memory qualifiers of its members.
        let repeated = match class {
            Uniform | StorageBuffer | PhysicalStorageBuffer => MEMORY,
            _ => Keywords::of(&[Keyword::Patch, Keyword::PerPrimitive]),
        };
        self.decorate(&mut annotations, qualified.keywords.and(repeated));
        if class == Workgroup {
            add_decoration(&mut annotations, Decoration::Aliased, &[]);
        }
        let class = if is_reference { self.buffer_class(handle) } else { class };
        let variable = Variable {
            at,
            name: self.text(name),
            ty,
            class,
            precision: Precision::High,
            qualified: &qualified,
        };
        let place = self.declare_global(variable, annotations)?;
        if is_builtin {
            return self.redeclare_builtin_block(at, self.text(block.name), self.text(name), place);
        }
        self.note_interface(at, name, block.name, place)?;
        self.bind_block(at, name, handle, place)
    }

    fn declare_block_name(&mut self, at: At, name: Symbol, interface: Keywords) -> Result<()> {
        match self.scopes.get(name).map(|binding| binding.meaning) {
            Some(scope::Meaning::Block(used)) if used.and(interface).is_empty() => {
                self.scopes.bind(name, at, scope::Meaning::Block(used.or(interface)));
                Ok(())
            }
            _ => self.declare(name, at, scope::Meaning::Block(interface)),
        }
    }

    fn bind_block(&mut self, at: At, name: Symbol, handle: Struct, place: Place) -> Result<()> {
        if name != Symbol::NONE {
            return self.declare(name, at, scope::Meaning::Term(Term::Place(place)));
        }
        (0..self.structs[handle].members.len()).try_for_each(|index| {
            let (MemberInfo { name, at, .. }, member) =
                (self.structs[handle].members[index], self.member(place, index));
            match name {
                Symbol::NONE => Ok(()),
                _ => self.declare(name, at, scope::Meaning::Term(Term::Place(member))),
            }
        })
    }

    /// The storage class of a block, once its qualifiers are checked against it.
    fn block_class(&mut self, qualified: &mut Qualified) -> Result<StorageClass> {
        use StorageClass::*;
        let at = qualified.at;
        let class = match self.storage(qualified)? {
            Uniform if qualified.has(Meaning::PushConstant) => PushConstant,
            StorageBuffer if qualified.has(Meaning::ShaderRecord) => ShaderRecordBufferKHR,
            StorageBuffer if qualified.has(Meaning::BufferReference) => PhysicalStorageBuffer,
            Private => fail!(self, at, "a block needs `uniform`, `buffer`, `in` or `out`"),
            Input if self.stage == ExecutionModel::Vertex => {
                fail!(self, at, "a vertex shader's inputs cannot be in a block")
            }
            Output if self.stage == ExecutionModel::Fragment => {
                fail!(self, at, "a fragment shader's outputs cannot be in a block")
            }
            Workgroup => {
                self.require(
                    at,
                    "a shared block",
                    &Availability::under(&[EXT_shared_memory_block]),
                )?;
                self.require_spirv(at, "a shared block", 4)?;
                Workgroup
            }
            class => class,
        };
        let applies = |meaning| match (meaning, class) {
            (Meaning::Decoration(Decoration::Component | Decoration::Index), _) => false,
            (_, Input | Output) => places_varying(meaning, class),
            (Meaning::Packing(_) | Meaning::RowMajor(_) | Meaning::Align, _) => has_layout(class),
            (Meaning::PushConstant, PushConstant)
            | (Meaning::ShaderRecord, ShaderRecordBufferKHR) => true,
            (Meaning::BufferReference | Meaning::BufferReferenceAlign, PhysicalStorageBuffer) => {
                true
            }
            (_, Uniform | StorageBuffer | PhysicalStorageBuffer) => places_descriptor(meaning),
            _ => meaning == Meaning::Decoration(Decoration::Location) && !has_layout(class),
        };
        self.allow(qualified, allowed_keywords(class), applies, "this block").and(Ok(class))
    }

    fn block_layout(
        &mut self,
        qualified: &Qualified,
        class: StorageClass,
    ) -> Result<Option<Layout>> {
        let layout = match class {
            _ if !has_layout(class) => return Ok(None),
            StorageClass::Uniform => self.settings.uniform_layout,
            StorageClass::PushConstant => {
                Layout { packing: Packing::Std430, ..self.settings.uniform_layout }
            }
            _ => self.settings.buffer_layout,
        };
        let layout = layout.changed_by(qualified);
        if class == StorageClass::Uniform && layout.packing == Packing::Std430 {
            self.require(
                qualified.at,
                "std430` on a `uniform",
                &Availability::under(&[EXT_scalar_block_layout]),
            )?;
        }
        Ok(Some(layout))
    }

    fn block_members(
        &mut self,
        block: &InterfaceBlock,
        outer: &Qualified,
        class: StorageClass,
        layout: Option<Layout>,
        members: &mut Members,
        cursor: &mut Cursor,
    ) -> Result<()> {
        let is_varying = matches!(class, StorageClass::Input | StorageClass::Output);
        let applies = |meaning| match meaning {
            _ if is_varying => {
                places_varying(meaning, class) && meaning != Meaning::Decoration(Decoration::Index)
            }
            Meaning::Decoration(Decoration::Offset) | Meaning::Align | Meaning::RowMajor(_) => {
                layout.is_some()
            }
            _ => false,
        };
        let allowed = allowed_keywords(class).without(STORAGE.without(outer.keywords));
        cursor.offset = outer.entry(Meaning::FeedbackOffset).map(|entry| entry.value.into());
        members.infos.reserve(block.members.len());
        members.parts.reserve(block.members.len());
        for declaration in self.tree.declarations.iter(block.members) {
            let mut qualified = self.qualified(declaration)?;
            self.allow(&qualified, allowed, applies, "a member of this block")?;
            qualified.keywords =
                qualified.keywords.or(outer.keywords.without(STORAGE.or(PRECISIONS)));
            self.members(
                declaration,
                &qualified,
                outer.keywords.and(PRECISIONS),
                &mut members.infos,
            )?;
            for member in &mut members.infos[members.parts.len()..] {
                if is_varying && self.text(block.name).starts_with("gl_") {
                    member.builtin = Some(self.builtin_member(member, self.text(block.name))?);
                }
                if let Some(&size) = self.inner_arrays.as_ref().and_then(|it| it.get(&member.at)) {
                    let length = self.fixed_length(size);
                    member.ty = self.with_length(member.ty, length);
                }
                if self.is_opaque(member.ty) {
                    fail!(self, member.at, "a block cannot hold `{}`", self.name_of(member.ty));
                }
                let mut part =
                    Member { ty: member.ty, annotations: self.member_annotations(member) };
                if let Some(layout) = layout {
                    let alignment = qualified
                        .entry(Meaning::Align)
                        .or(outer.entry(Meaning::Align))
                        .map_or(1, |it| it.value);
                    self.lay_out_member(
                        member.at,
                        &qualified,
                        layout.changed_by(&qualified),
                        alignment,
                        &mut part,
                        cursor,
                    )?;
                } else if is_varying {
                    self.varying_member(member, &qualified, outer, class, &mut part, cursor)?;
                }
                self.decorate(&mut part.annotations, member.keywords);
                self.literal_decorations(&qualified, &mut part.annotations)?;
                members.parts.push(part);
            }
        }
        cursor.extents.sort_unstable();
        match cursor.extents.array_windows().find(|[a, b]| a.1 > b.0) {
            Some([a, b]) => fail!(self, a.2.max(b.2), "this member overlaps another"),
            None => Ok(()),
        }
    }

    fn lay_out_member(
        &mut self,
        at: At,
        qualified: &Qualified,
        layout: Layout,
        least_alignment: u32,
        part: &mut Member,
        cursor: &mut Cursor,
    ) -> Result<()> {
        let placed = self.lay_out(at, part.ty, layout)?;
        let given = qualified.get(Decoration::Offset);
        if given.is_some_and(|offset| !offset.is_multiple_of(placed.alignment)) {
            fail!(
                self,
                at,
                "the offset of a `{}` must be a multiple of {}",
                self.name_of(part.ty),
                placed.alignment
            );
        }
        if !least_alignment.is_power_of_two() {
            fail!(self, at, "an alignment must be a power of 2");
        }
        let start = given.map(u64::from).or(cursor.offset).unwrap_or(0);
        let start = start.next_multiple_of(placed.alignment.max(least_alignment).into());
        let end = start + placed.size;
        placed.decorate(&mut part.annotations, start, layout);
        (part.ty, cursor.offset, cursor.size) = (placed.ty, Some(end), cursor.size.max(end));
        cursor.extents.push((start, end, at));
        self.check_extent(at, end)
    }

    fn varying_member(
        &mut self,
        member: &mut MemberInfo,
        qualified: &Qualified,
        outer: &Qualified,
        class: StorageClass,
        part: &mut Member,
        cursor: &mut Cursor,
    ) -> Result<()> {
        match member.builtin {
            Some(row) => {
                self.decorate_builtin_member(row, &mut part.annotations);
                member.keywords = member.keywords.or(self.implied_invariance(class));
            }
            None if self.names_builtin(qualified)? => {
                member.keywords = member.keywords.or(self.implied_by_builtin(class, member.ty));
            }
            None => {
                member.keywords =
                    self.check_varying(member.at, class, member.keywords, member.ty)?;
                self.place_varying(qualified, member.ty, &mut part.annotations)?;
            }
        }
        let buffer = outer.get(Decoration::XfbBuffer).unwrap_or(self.settings.feedback_buffer);
        if self.feedback_buffer(qualified, buffer)? != buffer {
            fail!(self, member.at, "a member goes to the same buffer as its block");
        }
        let alignment = self.contents(member.ty).feedback_alignment();
        let next = cursor.offset.map(|offset| offset.next_multiple_of(alignment.into()) as u32);
        let given = qualified.entry(Meaning::FeedbackOffset).map(|entry| entry.value);
        if let (None, Some(_), Some(array)) = (given, next, cursor.open) {
            return Err(self.follows_open_size(member.at, array, "an `xfb_offset`"));
        }
        cursor.open = self.contents(member.ty).is_specialized.then_some(member.at);
        if let Some(offset) = given.or(next) {
            let end = self.capture(member.at, buffer, offset, member.ty, &mut part.annotations)?;
            cursor.offset = cursor.offset.and(Some(end.into()));
        }
        Ok(())
    }

    /// Gives a location either to the block or, if some member has one, to every member.
    fn locate_members(
        &mut self,
        qualified: &Qualified,
        members: &mut Members,
        annotations: &mut Annotations,
    ) -> Result<()> {
        self.place_varying(qualified, Type::VOID, annotations)?;
        let location =
            |part: &Member| part.annotations.get(Decoration::Location).map(|words| words[0]);
        if members.parts.iter().all(|part| location(part).is_none()) {
            return Ok(());
        }
        annotations.decorations.retain(|decoration| decoration.kind != Decoration::Location);
        let (mut next, mut open) = (qualified.get(Decoration::Location), None);
        for (info, part) in members.infos.iter().zip(&mut members.parts) {
            let Some(own) =
                location(part).or(next.filter(|_| qualified.get(Decoration::Location).is_some()))
            else {
                fail!(self, info.at, "either the block or each of its members needs a location");
            };
            if location(part).is_none() {
                if let Some(array) = open {
                    return Err(self.follows_open_size(info.at, array, "a location"));
                }
                add_decoration(&mut part.annotations, Decoration::Location, &[own]);
            }
            open = self.contents(info.ty).is_specialized.then_some(info.at);
            next = Some(own.saturating_add(self.contents(info.ty).locations));
        }
        Ok(())
    }

    /// Fills in the struct of a block, and returns it with the class of its variable.
    pub(super) fn define_block(
        &mut self,
        at: At,
        name: &str,
        ty: Type,
        class: StorageClass,
        has_layout: bool,
        Members { infos, parts }: Members,
    ) -> Result<(Struct, StorageClass)> {
        use StorageClass::*;
        if self.as_struct(ty).is_some_and(|handle| self.structs[handle].referent.is_some()) {
            fail!(self, at, "the members of `{name}` are declared already");
        }
        let (handle, count) = (self.define_struct(at, ty, infos)?, parts.len());
        let is_buffer =
            matches!(class, StorageBuffer | PhysicalStorageBuffer | ShaderRecordBufferKHR);
        let actual = if class == StorageBuffer { self.buffer_class(handle) } else { class };
        let kind = if is_buffer && actual == Uniform {
            Decoration::BufferBlock
        } else {
            Decoration::Block
        };
        self.module.types.structs[handle] =
            StructData { members: parts, annotations: Annotations::named(name).with(kind, &[]) };
        self.structs[handle].contents.has_block = has_layout;
        for index in 0..count {
            let MemberInfo { at, ty, .. } = self.structs[handle].members[index];
            if !self.contents(ty).has_unsized {
                continue;
            }
            let is_inner = has_layout && index + 1 < count;
            if self.as_array(ty).is_some_and(|it| self.contents(it.0).has_unsized) {
                fail!(self, at, "only the outermost size of an array can be left out");
            }
            if is_inner && self.inner_arrays.as_mut().map(|it| it.insert(at, 0)).is_none() {
                fail!(
                    self,
                    at,
                    "in a pipeline, only the size of a block's last member can be left out"
                );
            }
            if !is_buffer || is_inner {
                self.structs[handle].members[index].implicit =
                    self.track_array(at, Owner::Member(handle, index), ty, Sizing::Indices)?;
            }
        }
        Ok((handle, actual))
    }

    /// The class of a storage buffer. Before SPIR-V 1.3 it is a special kind of uniform.
    fn buffer_class(&mut self, block: Struct) -> StorageClass {
        let StructInfo { contents, referent, .. } = self.structs[block];
        let is_modern = self.pragmas.storage_buffer_class
            || self.module.vulkan_memory_model
            || referent.is_some()
            || contents.has_scalar(|scalar| scalar.bits() == 8);
        if is_modern || self.spirv_reaches(3) {
            StorageClass::StorageBuffer
        } else {
            StorageClass::Uniform
        }
    }

    /// A forward declaration of a reference type. Its definition alone gives the layout.
    pub(super) fn announce_reference(
        &mut self,
        at: At,
        name: Symbol,
        qualified: &Qualified,
    ) -> Result<()> {
        for entry in &qualified.layout {
            if matches!(entry.meaning, Meaning::BufferReferenceAlign | Meaning::Packing(_)) {
                let word = self.text(self.unit.tokens[entry.at as usize].symbol);
                let message =
                    format!("`{word}` counts only where the block's members are declared");
                self.warn(entry.at, message);
            }
        }
        let ty = self.reference_type(at, name)?;
        if let Some(handle) = self.as_reference(ty) {
            self.structs[handle].announced = qualified.keywords.and(SHARING);
        }
        Ok(())
    }

    /// The pointer type of this name, which is declared now if it was not before.
    fn reference_type(&mut self, at: At, name: Symbol) -> Result<Type> {
        if let Some(scope::Meaning::Type(ty)) = self.scopes.get(name).map(|binding| binding.meaning)
            && self.as_reference(ty).is_some()
        {
            return Ok(ty);
        }
        let annotations = Annotations::named(self.text(name)).with(Decoration::Block, &[]);
        let block = self.add_struct(StructData { members: Vec::new(), annotations });
        let ty = self.module.types.pointer(StorageClass::PhysicalStorageBuffer, block);
        self.declare(name, at, scope::Meaning::Type(ty)).and(Ok(ty))
    }
}

fn has_layout(class: StorageClass) -> bool {
    use StorageClass::*;
    matches!(
        class,
        Uniform
            | StorageBuffer
            | PushConstant
            | ShaderRecordBufferKHR
            | PhysicalStorageBuffer
            | Workgroup
    )
}

fn allowed_keywords(class: StorageClass) -> Keywords {
    let own = match class {
        StorageClass::Input | StorageClass::Output => VARYING,
        _ if has_layout(class) => MEMORY,
        _ => Keywords::default(),
    };
    own.or(GENERAL).or(STORAGE)
}
