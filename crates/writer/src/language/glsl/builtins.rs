//! Matches SPIR-V's built-in variables with GLSL's.
//! In SPIR-V a shader declares each built-in that it uses, with a type and in a block of its
//! choice. GLSL declares them itself, and takes the lengths of some arrays from the stage.

use raddle_glsl_tables::availability::Extension;
use raddle_glsl_tables::layout::Side;
use raddle_glsl_tables::variable::{Length, Rate, Variable as Builtin};
use raddle_ir::spirv::{
    BuiltIn, Capability, Decoration, ExecutionMode as Mode, ExecutionModel as Stage,
    StorageClass as Class,
};
use raddle_ir::{Annotations, Global, Member, Module, Type, TypeData};

use super::blocks::Block;
use crate::text::{Text, ToCompactString, text};
use crate::unit::Unit;
use crate::{Result, unsupported};

/// `gl_MaxPatchVertices`, as glslang has it.
const PATCH_VERTICES: u64 = 32;

/// The vertices of each primitive that a geometry shader takes.
const INPUT_VERTICES: [(Mode, u64); 5] = [
    (Mode::InputPoints, 1),
    (Mode::InputLines, 2),
    (Mode::Triangles, 3),
    (Mode::InputLinesAdjacency, 4),
    (Mode::InputTrianglesAdjacency, 6),
];

/// Whether the module has a mask of over 32 samples, which is all that `gl_SampleMask` holds.
pub(crate) fn has_long_sample_mask(module: &Module) -> bool {
    module.globals.values().any(|data| {
        data.annotations.get(Decoration::BuiltIn) == Some(&[BuiltIn::SampleMask as u32])
            && module.types.pointee(data.ty).and_then(|ty| module.part_count(ty)) != Some(1)
    })
}

impl<'a> Unit<'a> {
    /// The row of the built-in with these annotations. There is none if GLSL has no name for it in this
    /// stage, or no way to give it all its decorations.
    pub(crate) fn builtin(
        &self,
        annotations: &Annotations,
        class: Class,
    ) -> Option<&'static Builtin> {
        let word = annotations.word(Decoration::BuiltIn).filter(|_| self.is_glsl())?;
        let which = BuiltIn::from_u32(word)?;
        let side = if class == Class::Input { Side::In } else { Side::Out };
        let row = Builtin::find(which, self.entry.stage, side, self.vendor_extension())?;
        // OpenGL stops short of GLSL 4.60, where these lost their suffix.
        let is_late = self.is_opengl() && row.availability.desktop == 460;
        let draw = Some(Extension::ARB_shader_draw_parameters);
        let row = if is_late { Builtin::find(which, self.entry.stage, side, draw)? } else { row };
        let has = |kind| annotations.get(kind).is_some();
        let is_interpolated = self.entry.stage == Stage::Fragment
            && side == Side::In
            && (has(Decoration::Centroid)
                || has(Decoration::Sample)
                || has(Decoration::NoPerspective) && row.length == Length::Implicit);
        let is_captured =
            has(Decoration::Offset) && self.has_mode(Mode::Xfb) && row.rate != Rate::Vertex;
        let is_too_long = which == BuiltIn::SampleMask && self.has_long_sample_mask;
        (!is_interpolated && !is_captured && !is_too_long && !Self::has_verbatim(annotations))
            .then_some(row)
    }

    fn members_of(&self, ty: Type) -> &'a [Member] {
        match self.module.types.get(self.module.types.innermost(ty)) {
            TypeData::Struct(handle) => &self.module.types.structs[handle].members,
            _ => &[],
        }
    }

    /// The rows of the members of an input or output, if they are built-ins. In `GL_NV_mesh_shader`, a
    /// member without a row is left out, and is an error only if it is used.
    pub(crate) fn builtin_members(&self, ty: Type, class: Class) -> Result<Vec<&'static Builtin>> {
        let members = self.members_of(ty);
        let is_builtin = |member: &Member| member.annotations.get(Decoration::BuiltIn).is_some();
        if !matches!(class, Class::Input | Class::Output) || !members.iter().any(is_builtin) {
            return Ok(Vec::new());
        }
        let row = |member: &Member| match member.annotations.get(Decoration::BuiltIn) {
            Some(&[word, ..]) => self.builtin(&member.annotations, class).map_or_else(
                || {
                    let name = BuiltIn::from_u32(word)
                        .map_or(word.to_compact_string(), |builtin| text!("{builtin:?}"));
                    unsupported(format!("the built-in {name} as a member of this block"))
                },
                Ok,
            ),
            _ => unsupported("a block in which only some members are built-ins"),
        };
        let is_optional = |member: &&Member| {
            self.entry.stage == Stage::MeshNV && self.builtin(&member.annotations, class).is_none()
        };
        let rows: Vec<_> =
            members.iter().filter(|member| !is_optional(member)).map(row).collect::<Result<_>>()?;
        if rows.is_empty() { members.iter().map(row).collect() } else { Ok(rows) }
    }

    /// The name of the array of blocks that holds a built-in, if there is one.
    pub(crate) fn builtin_array(&self, row: &Builtin, class: Class) -> Option<&'static str> {
        match (row.rate, class, self.entry.stage) {
            (Rate::Primitive, _, Stage::MeshNV) => Some("gl_MeshPrimitivesNV"),
            (Rate::Primitive, ..) => Some("gl_MeshPrimitivesEXT"),
            (Rate::Vertex, Class::Input, _) => Some("gl_in"),
            (Rate::Vertex, _, Stage::TessellationControl) => Some("gl_out"),
            (Rate::Vertex, _, Stage::MeshEXT) => Some("gl_MeshVerticesEXT"),
            (Rate::Vertex, _, Stage::MeshNV) => Some("gl_MeshVerticesNV"),
            _ => None,
        }
    }

    /// Whether an input or output, if its stage has such arrays, has an element for each vertex.
    pub(crate) fn is_per_vertex(&self, global: Global) -> bool {
        let own = &self.module.globals[global].annotations;
        let (class, ty) = self.class_and_type(global);
        let is_per_vertex = |annotations: &Annotations| {
            annotations
                .get(Decoration::Patch)
                .or(annotations.get(Decoration::PerPrimitiveEXT))
                .is_none()
                && self.builtin(annotations, class).is_none_or(|row| row.rate == Rate::Vertex)
        };
        self.module.types.innermost(ty) != ty
            && self
                .members_of(ty)
                .iter()
                .map(|member| &member.annotations)
                .chain([own])
                .all(is_per_vertex)
    }

    /// The length that GLSL gives an array with an element for each vertex or primitive, unless
    /// the array may be declared with the length that it has.
    pub(crate) fn imposed_length(&self, global: Global) -> Option<u64> {
        let (class, ty) = self.class_and_type(global);
        let count = |kind| {
            let mode = self.entry.modes.iter().find(|mode| mode.kind == kind)?;
            self.module.constants.bits(*mode.operands.first()?)
        };
        let is_array = self.module.types.innermost(ty) != ty;
        let row = self.builtin(&self.module.globals[global].annotations, class);
        let has_corners = row.is_some_and(|row| row.length == Length::Corners);
        let length = match (self.entry.stage, class, is_array && self.is_per_vertex(global)) {
            (Stage::TessellationControl | Stage::TessellationEvaluation, Class::Input, true) => {
                return Some(PATCH_VERTICES);
            }
            (Stage::Geometry, Class::Input, true) => {
                INPUT_VERTICES.iter().find(|row| self.has_mode(row.0))?.1
            }
            (Stage::TessellationControl | Stage::MeshEXT | Stage::MeshNV, Class::Output, true) => {
                count(Mode::OutputVertices)?
            }
            (Stage::MeshEXT | Stage::MeshNV, Class::Output, false) if is_array && !has_corners => {
                count(Mode::OutputPrimitivesEXT)?
            }
            (Stage::Fragment, Class::Input, true) => {
                self.module.globals[global].annotations.get(Decoration::PerVertexKHR).map(|_| 3)?
            }
            _ => return None,
        };
        Some(length).filter(|&length| self.module.part_count(ty) != Some(length))
    }

    /// What must be said of a built-in: the length of an array, invariance, transform feedback.
    pub(crate) fn redeclare_builtin(&mut self, global: Global, name: &str) -> Result<Text> {
        let annotations = &self.module.globals[global].annotations;
        let (class, ty) = self.class_and_type(global);
        let Some(row) = self.builtin(annotations, class) else {
            if Self::has_verbatim(annotations) {
                return unsupported("a block of built-ins with a decoration of a vendor");
            }
            return self.redeclare_block(class, name, annotations, self.members_of(ty));
        };
        self.require(row.name, &row.availability);
        if row.rate == Rate::Vertex
            && (name != row.name || class == Class::Output && self.has_mode(Mode::Xfb))
        {
            return self.gather_builtins(global, if name == row.name { "" } else { name });
        }
        let mut text = Text::default();
        if name == row.name && row.length == Length::Implicit && row.builtin != BuiltIn::SampleMask
        {
            let keyword = if class == Class::Input { "in" } else { "out" };
            text = text!("{keyword} {};\n", self.type_name(ty)?.declare(name));
        }
        if name == row.name
            && class == Class::Output
            && annotations.get(Decoration::Invariant).is_some()
        {
            text += &text!("invariant {name};\n");
        }
        Ok(text)
    }

    /// Declares the built-ins that GLSL has in one block with `global`, if that is the first of them.
    fn gather_builtins(&mut self, global: Global, name: &str) -> Result<Text> {
        let module = self.module;
        let class = self.class_and_type(global).0;
        let is_sibling = |&other: &Global| {
            self.class_and_type(other).0 == class
                && self
                    .builtin(&module.globals[other].annotations, class)
                    .is_some_and(|row| row.rate == Rate::Vertex)
        };
        if self.variables.keys().copied().find(is_sibling) != Some(global) {
            return Ok(Text::default());
        }
        let mut outer = Annotations::default();
        let mut members = Vec::new();
        for sibling in self.variables.keys().copied().filter(is_sibling) {
            let ty = self.class_and_type(sibling).1;
            let mut annotations = module.globals[sibling].annotations.clone();
            let is_shared = |kind| {
                matches!(kind, Decoration::XfbBuffer | Decoration::XfbStride | Decoration::Stream)
            };
            for decoration in
                annotations.decorations.drain_filter(|decoration| is_shared(decoration.kind))
            {
                match outer.get(decoration.kind) {
                    None => outer.decorations.push(decoration),
                    Some(operands) if *operands == *decoration.operands => {}
                    Some(_) => {
                        return unsupported(
                            "built-in outputs that go to different streams or buffers",
                        );
                    }
                }
            }
            let ty = module.types.part(ty, None).filter(|_| !name.is_empty()).unwrap_or(ty);
            members.push(Member { ty, annotations });
        }
        self.redeclare_block(class, name, &outer, &members)
    }

    fn redeclare_block(
        &mut self,
        class: Class,
        name: &str,
        outer: &Annotations,
        members: &[Member],
    ) -> Result<Text> {
        // OpenGL has these only if the code uses them, and so has enabled their extension.
        let exists = |row: &&Builtin| self.is_vulkan() || self.is_enabled(&row.availability);
        let with_row = |member: &Member| {
            Some((member.clone(), self.builtin(&member.annotations, class).filter(exists)?))
        };
        let (mut members, rows): (Vec<Member>, Vec<&Builtin>) =
            members.iter().filter_map(with_row).unzip();
        let uses_distances = [Capability::ClipDistance, Capability::CullDistance]
            .iter()
            .any(|capability| self.module.capabilities.contains(capability));
        let is_special = |member: &Member| {
            [Decoration::Invariant, Decoration::Offset]
                .iter()
                .any(|&kind| member.annotations.get(kind).or(outer.get(kind)).is_some())
                || self
                    .module
                    .fixed_array(member.ty)
                    .is_some_and(|(_, count)| count > 1 || uses_distances)
        };
        let is_special = members.iter().any(is_special);
        let mut qualifiers = self.qualifiers(outer, class);
        if rows.first().is_none_or(|row| row.rate != Rate::Vertex)
            || qualifiers.layout.is_empty() && !is_special
        {
            return Ok(Text::default());
        }
        // A stride on this block would be ignored.
        qualifiers.words.clear();
        let has_stride =
            qualifiers.layout.iter().any(|qualifier| qualifier.starts_with("xfb_stride"));
        let stride =
            if has_stride { text!("{}out;\n", qualifiers.text()) } else { Text::default() };
        let head = match (class, self.entry.stage) {
            (Class::Input, _) => "in gl_PerVertex",
            (_, Stage::MeshEXT) => "out gl_MeshPerVertexEXT",
            (_, Stage::MeshNV) => "out gl_MeshPerVertexNV",
            _ => "out gl_PerVertex",
        };
        // Nothing interpolates these, and GLSL lets no qualifier say how.
        for member in &mut members {
            use Decoration::{Centroid, Flat, NoPerspective, Sample};
            member.annotations.decorations.retain(|decoration| {
                !matches!(decoration.kind, Flat | NoPerspective | Centroid | Sample)
            });
        }
        let names: Vec<Text> = rows.iter().map(|row| row.name.into()).collect();
        let block = Block {
            head,
            class,
            annotations: outer,
            members: &members,
            names: &names,
            memory: None,
        };
        let text = stride + &self.block(&block, Vec::new())?;
        Ok(if name.is_empty() { text + ";\n" } else { text!("{text} {name}[];\n") })
    }
}
