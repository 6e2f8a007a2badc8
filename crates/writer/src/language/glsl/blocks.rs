//! Declares interface blocks and buffer references.
//! SPIR-V and GLSL differ in which qualifiers go on a block and which on its members, so they are
//! moved between the two. [`layout`](super::layout) finds those that give the offsets.

use std::borrow::Cow;
use std::fmt::Write;

use raddle_glsl_tables::layout::{Meaning, QUALIFIERS};
use raddle_ir::layout::Packing;
use raddle_ir::spirv::{Decoration, StorageClass as Class};
use raddle_ir::{Annotations, Member, Type};

use super::decorations::Qualifiers;
use super::layout::BlockLayout;
use crate::text::{Text, text};
use crate::unit::types::PLACEHOLDER;
use crate::unit::{Root, Target, Unit};
use crate::{Result, unsupported};

/// What GLSL allows on the members of a block, but not on the block.
const OF_MEMBERS: [Decoration; 5] = [
    Decoration::Flat,
    Decoration::NoPerspective,
    Decoration::Centroid,
    Decoration::Sample,
    Decoration::Invariant,
];

/// A block that is to be declared.
pub(crate) struct Block<'b> {
    /// Its storage qualifier and its name.
    pub head: &'b str,
    pub class: Class,
    /// Those of its variable.
    pub annotations: &'b Annotations,
    pub members: &'b [Member],
    pub names: &'b [Text],
    /// For a block in memory, its type and what its accesses are noted under.
    pub memory: Option<(Type, Root)>,
}

impl<'a> Unit<'a> {
    /// The members of the block for `ty`. A reference to anything but a block has one, `value`.
    pub(crate) fn block_members(&self, ty: Type) -> Cow<'a, [Member]> {
        match self.as_block(ty) {
            Some(block) => (&self.module.types.structs[block].members).into(),
            None => vec![Member { ty, annotations: Annotations::default() }].into(),
        }
    }

    /// A block from its qualifiers to its closing brace. `layout` has any further layout qualifiers.
    pub(crate) fn block(&mut self, block: &Block<'_>, layout: Vec<Text>) -> Result<Text> {
        // Find the qualifiers of the block and of each member.
        let mut annotations = block.annotations.clone();
        annotations.decorations.retain(|it| !OF_MEMBERS.contains(&it.kind));
        let inherited =
            block.annotations.decorations.iter().filter(|it| OF_MEMBERS.contains(&it.kind));
        let mut outer = self.qualifiers(&annotations, block.class);
        outer.layout.extend(layout);
        let mut inner = Vec::new();
        for member in block.members {
            self.check_decorations(&member.annotations, Target::Variable)?;
            let mut all =
                self.hoisted(&member.annotations, block.annotations, member.ty, block.class)?;
            let is_located = |kind| all.get(kind).is_some() && block.memory.is_none();
            if is_located(Decoration::Component) && !is_located(Decoration::Location) {
                return unsupported("a member of a block with a component but no location");
            }
            all.decorations.extend(inherited.clone().cloned());
            inner.push(self.qualifiers(&all, block.class));
        }

        // A block in memory also gets its layout, and what its accesses ask for.
        let mut placements = None;
        if let Some((ty, root)) = block.memory {
            let Some(layout) = self.block_layout(ty, block.class) else {
                return unsupported(format!("the offsets and strides of `{}`", block.head));
            };
            self.add_layout(&layout, block.class, &mut outer, &mut inner);
            if block.class == Class::StorageBuffer {
                self.add_usage(root, &mut outer);
                inner
                    .iter_mut()
                    .for_each(|qualifiers| self.remove_broken_promises(root, qualifiers));
            }
            placements = Some(layout);
        }
        say_once(&mut outer, &mut inner);
        if inner.iter().any(|qualifiers| qualifiers.words.iter().any(|word| word == "patch")) {
            return unsupported("a block in which only some members belong to the patch");
        }

        // Write the members, with their padded types where they have any.
        let mut body = Text::default();
        for (index, (member, qualifiers)) in block.members.iter().zip(inner).enumerate() {
            let is_builtin = member.annotations.get(Decoration::BuiltIn).is_some();
            let (precision, ty) = match placements
                .as_ref()
                .and_then(|layout| layout.members[index].padded.as_ref())
            {
                Some(padded) if padded.room.extent.size == 0 => continue,
                Some(padded) => ("", padded.name.clone()),
                None if is_builtin => ("", self.type_name(member.ty)?),
                None => {
                    (self.precision(&member.annotations, member.ty), self.type_name(member.ty)?)
                }
            };
            _ = writeln!(
                body,
                "    {}{precision}{};",
                qualifiers.text(),
                ty.declare(&block.names[index])
            );
        }
        if body.is_empty() {
            if block.memory.is_none() {
                return unsupported("an input or output without members");
            }
            body = text!("    {PLACEHOLDER};\n");
        }
        Ok(text!("{}{} {{\n{body}}}", outer.text(), block.head))
    }

    fn add_layout(
        &mut self,
        layout: &BlockLayout,
        class: Class,
        outer: &mut Qualifiers,
        inner: &mut [Qualifiers],
    ) {
        let row = QUALIFIERS.iter().find(|row| row.meaning == Meaning::Packing(layout.packing));
        outer.layout.extend(row.map(|row| row.name.into()));
        if layout.packing == Packing::Scalar
            || class == Class::Uniform && layout.packing != Packing::Std140
        {
            self.enable("GL_EXT_scalar_block_layout");
        }
        if class == Class::Workgroup {
            self.enable("GL_EXT_shared_memory_block");
        }
        for (qualifiers, placement) in inner.iter_mut().zip(&layout.members) {
            qualifiers.layout.extend(placement.offset.map(|offset| text!("offset = {offset}")));
            qualifiers.layout.extend(placement.is_row_major.then(|| "row_major".into()));
        }
    }

    pub(crate) fn declare_reference(&mut self, pointee: Type, name: &str) -> Result<Text> {
        let names = self
            .as_block(pointee)
            .map_or(["value".into()].into(), |handle| self.member_names(handle));
        let block = Block {
            head: &text!("buffer {name}"),
            class: Class::StorageBuffer,
            annotations: &Annotations::default(),
            members: &self.block_members(pointee),
            names: &names,
            memory: Some((pointee, Root::Reference(pointee))),
        };
        let align = text!("buffer_reference_align = {}", self.least_alignment(pointee));
        let mut layout = vec!["buffer_reference".into(), align];
        let annotations =
            self.as_block(pointee).map(|handle| &self.module.types.structs[handle].annotations);
        if annotations
            .is_some_and(|it| it.get(Decoration::HitObjectShaderRecordBufferEXT).is_some())
        {
            self.enable("GL_EXT_shader_invocation_reorder");
            layout.push("hitobjectshaderrecordext".into());
        }
        Ok(self.block(&block, layout)? + ";\n\n")
    }
}

/// Moves the keywords that all members have to the block, where GLSL allows that.
fn say_once(outer: &mut Qualifiers, inner: &mut [Qualifiers]) {
    for word in inner.first().map_or(Vec::new(), |first| first.words.clone()) {
        let row = raddle_glsl_tables::layout::KEYWORDS.iter().find(|row| row.0 == word);
        if (word == "perprimitiveNV" || row.is_some_and(|row| !OF_MEMBERS.contains(&row.1)))
            && inner.iter().all(|qualifiers| qualifiers.words.contains(&word))
            && !outer.words.contains(&word)
        {
            outer.words.push(word);
        }
    }
    inner
        .iter_mut()
        .for_each(|qualifiers| qualifiers.words.retain(|word| !outer.words.contains(word)));
}
