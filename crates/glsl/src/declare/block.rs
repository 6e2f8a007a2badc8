//! Interface blocks: uniform and storage buffers, push constants, buffer references, and groups of
//! inputs or outputs.

use raddle_glsl_tables::availability::Extension;
use raddle_glsl_tables::layout::Meaning;
use raddle_ir::layout::Packing;
use raddle_ir::spirv::{Decoration, ExecutionModel, StorageClass};
use raddle_ir::{Annotations, Struct, StructData, Type};

use super::Declarations;
use super::heap::places_in_heap;
use super::member::{OpenBlock, allowed_keywords, check_alignment};
use crate::emit::Emitter;
use crate::interface::{Variable, has_layout, places_descriptor, places_varying};
use crate::linkage::InputBlock;
use crate::qualifier::{Qualified, add_decoration, decorate};
use crate::scope;
use crate::syntax::{
    At, Declarator, InterfaceBlock, Keyword, Keywords, MEMORY, Reported, Result, SHARING, STORAGE,
    Symbol,
};
use crate::types::{Layout, MemberInfo, Members, Referent};
use crate::value::{Place, Precision, Term};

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
        let mut open = OpenBlock::new(name, &qualified, class, layout, syntax.members.len());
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
            let size = open.size().into();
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
