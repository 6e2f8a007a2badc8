//! Declares built-in variables, and the blocks that hold some of them, such as `gl_PerVertex`.
//!
//! Each is declared when the shader first names it, so a shader pays nothing for the others.

use raddle_glsl_tables::availability::{Availability, Extension, Stages};
use raddle_glsl_tables::layout::Side;
use raddle_glsl_tables::variable::{Length, Rate, VARIABLES, Variable as Row};
use raddle_ir::spirv::{
    BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, StorageClass,
};
use raddle_ir::{Annotations, Constant, Scalar, StructData, Type};

use super::Globals;
use super::implicit::{Owner, Sizing};
use super::varying::{implied_invariance, per_vertex_sizing};
use crate::qualifier::{add_decoration, decorate, remove_decoration};
use crate::syntax::{At, Keyword, Keywords, Result, Symbol};
use crate::types::{MemberInfo, Members};
use crate::value::{Place, Precision, Root};

/// The built-ins that the shader has named so far.
#[derive(Clone, Default)]
pub(crate) struct UsedBuiltins {
    variables: Vec<(BuiltIn, Side, Place)>,
    /// The variable of each of the [`BLOCKS`].
    pub(crate) blocks: [Option<Place>; BLOCKS.len()],
    /// The built-in constants that have been given a `constant_id` or another value.
    pub(crate) limits: Vec<SpecializedLimit>,
}

#[derive(Clone, Copy)]
pub(crate) struct SpecializedLimit {
    /// Its row in the table of built-in constants.
    pub(crate) row: u16,
    pub(crate) constant: Constant,
    /// An id that it gets only if it is used.
    pub(crate) id: Option<u32>,
}

/// A block of built-in variables. Its members are the variables that have its rate.
pub(crate) struct BuiltinBlock {
    name: &'static str,
    pub(crate) instance: &'static str,
    pub(crate) class: StorageClass,
    pub(crate) rate: Rate,
    pub(crate) availability: Availability,
}

/// The index in [`BLOCKS`] of the block without an instance name, which holds `gl_Position`.
pub(crate) const ANONYMOUS_BLOCK: usize = 0;

pub(crate) const BLOCKS: [BuiltinBlock; 7] = {
    use StorageClass::{Input, Output};
    const fn block(
        name: &'static str,
        instance: &'static str,
        class: StorageClass,
        rate: Rate,
        availability: Availability,
    ) -> BuiltinBlock {
        BuiltinBlock { name, instance, class, rate, availability }
    }
    let always = Availability::ALWAYS;
    let before_rasterizer =
        always.only(Stages::VERTEX.or(Stages::TESS_EVALUATION).or(Stages::GEOMETRY));
    let after_vertex = always.only(Stages::TESSELLATION.or(Stages::GEOMETRY));
    let mesh = Availability::under(&[Extension::EXT_mesh_shader]).only(Stages::MESH);
    let mesh_nv = Availability::under(&[Extension::NV_mesh_shader]).only(Stages::MESH);
    [
        block("gl_PerVertex", "", Output, Rate::Vertex, before_rasterizer),
        block("gl_PerVertex", "gl_in", Input, Rate::Vertex, after_vertex),
        block("gl_PerVertex", "gl_out", Output, Rate::Vertex, always.only(Stages::TESS_CONTROL)),
        block("gl_MeshPerVertexEXT", "gl_MeshVerticesEXT", Output, Rate::Vertex, mesh),
        block("gl_MeshPerPrimitiveEXT", "gl_MeshPrimitivesEXT", Output, Rate::Primitive, mesh),
        block("gl_MeshPerVertexNV", "gl_MeshVerticesNV", Output, Rate::Vertex, mesh_nv),
        block("gl_MeshPerPrimitiveNV", "gl_MeshPrimitivesNV", Output, Rate::Primitive, mesh_nv),
    ]
};

impl Globals<'_, '_> {
    /// The place of a built-in variable that is in no block.
    pub(crate) fn loose_builtin(&mut self, at: At, row: &Row) -> Result<Place> {
        let mut known = self.interface.builtins.variables.iter();
        if let Some(&(.., place)) =
            known.find(|&&(builtin, side, _)| (builtin, side) == (row.builtin, row.side))
        {
            return Ok(place);
        }
        let stage = self.cx.stage;
        let class = if row.side == Side::In { StorageClass::Input } else { StorageClass::Output };
        let ty = self.builtin_type(row);
        let is_flat = (stage, row.side) == (ExecutionModel::Fragment, Side::In)
            && row.ty.component().is_some_and(Scalar::is_int);
        // These may change while an invocation runs.
        let is_volatile = match row.builtin {
            BuiltIn::HelperInvocation => self.cx.spirv_reaches(6),
            BuiltIn::RayTmaxKHR => stage == ExecutionModel::IntersectionKHR,
            _ => Stages::RAY.contains(stage) && row.name.starts_with("gl_Sub"),
        };
        let keywords = self
            .builtin_keywords(class)
            .with_if(Keyword::Patch, row.rate == Rate::Patch)
            .with_if(Keyword::Flat, is_flat)
            .with_if(Keyword::Volatile, is_volatile);

        let mut annotations =
            Annotations::named(row.name).with(Decoration::BuiltIn, &[row.builtin as u32]);
        decorate(self.cx, &mut annotations, keywords);
        // `volatile` implies `Coherent`, which only memory can have.
        remove_decoration(&mut annotations, Decoration::Coherent);
        let global = self.interface.add_global(self.types, at, class, ty, annotations);
        let sizing = match row.length {
            Length::Primitives => Sizing::Mode(ExecutionMode::OutputPrimitivesEXT),
            Length::Corners => Sizing::Corners,
            _ => self.builtin_sizing(),
        };
        let mut place = Place::new(Root::Global(global), ty, class, keywords, Precision::High);
        place.implicit = self.track_array(at, Owner::Global(global), ty, sizing)?;
        self.interface.builtins.variables.push((row.builtin, row.side, place));
        Ok(place)
    }

    /// The variable of one of the [`BLOCKS`]. Unless it was redeclared, it has every member that
    /// the shader's version and extensions provide.
    pub(crate) fn builtin_block(&mut self, at: At, index: usize) -> Result<Place> {
        if let Some(place) = self.interface.builtins.blocks[index] {
            return Ok(place);
        }
        let BuiltinBlock { instance, class, rate, .. } = BLOCKS[index];
        let per_primitive = Keywords::NONE.with_if(Keyword::PerPrimitive, rate == Rate::Primitive);
        let keywords = self.builtin_keywords(class).or(per_primitive);
        let mut ty = self.builtin_struct(at, &BLOCKS[index], keywords)?;
        let sizing = per_vertex_sizing(self.cx, class, keywords);
        if sizing.is_some() {
            ty = self.types.array_of(ty, None);
        }
        let mut annotations = Annotations::named(instance);
        decorate(self.cx, &mut annotations, per_primitive);
        let global = self.interface.add_global(self.types, at, class, ty, annotations);
        self.interface.infos[global].is_per_vertex = sizing.is_some();
        let mut place = Place::new(Root::Global(global), ty, class, keywords, Precision::High);
        place.implicit =
            self.track_array(at, Owner::Global(global), ty, sizing.unwrap_or(Sizing::Indices))?;
        self.interface.builtins.blocks[index] = Some(place);
        Ok(place)
    }

    fn builtin_struct(&mut self, at: At, block: &BuiltinBlock, keywords: Keywords) -> Result<Type> {
        let mut members = Members::with_capacity(4);
        for row in VARIABLES {
            if row.rate != block.rate || !self.cx.is_available(&row.availability) {
                continue;
            }
            let info = MemberInfo {
                // A member that the source never names has no symbol.
                name: self.cx.unit.symbols.find(row.name).unwrap_or(Symbol::NONE),
                at,
                ty: self.builtin_type(row),
                keywords,
                precision: Precision::High,
                builtin: Some(row),
                implicit: None,
            };
            let mut part = self.types.member_part(self.cx, &info);
            self.decorate_builtin_member(row, &mut part.annotations);
            decorate(self.cx, &mut part.annotations, keywords);
            members.push(info, part);
        }
        let annotations = Annotations::named(block.name).with(Decoration::Block, &[]);
        let ty = self.types.add_struct(StructData { members: members.parts, annotations });
        let handle = self.types.define_struct(self.cx, at, ty, members.infos)?;
        for index in 0..self.types.structs[handle].members.len() {
            let member = self.types.structs[handle].members[index].ty;
            let implicit =
                self.track_array(at, Owner::Member(handle, index), member, self.builtin_sizing())?;
            self.types.structs[handle].members[index].implicit = implicit;
        }
        Ok(ty)
    }

    fn builtin_keywords(&self, class: StorageClass) -> Keywords {
        let side = if class == StorageClass::Input { Keyword::In } else { Keyword::Out };
        implied_invariance(self.cx, class).with(side)
    }

    fn builtin_type(&mut self, row: &Row) -> Type {
        match row.length {
            Length::Single => row.ty,
            // ES has no more samples than one word has bits.
            Length::Implicit if row.builtin == BuiltIn::SampleMask && self.cx.version.es => {
                self.types.fixed_array_of(row.ty, 1)
            }
            Length::Fixed(length) => self.types.fixed_array_of(row.ty, length.into()),
            Length::Implicit | Length::Primitives | Length::Corners => {
                self.types.array_of(row.ty, None)
            }
        }
    }

    /// How clip distances, cull distances and sample masks get their sizes.
    fn builtin_sizing(&self) -> Sizing {
        // Looking a limit up takes a while, and nearly always both have this default.
        const USUAL_DISTANCES: u32 = 8;
        let options = self.cx.options;
        if options.limits.is_empty() {
            return Sizing::UpTo(USUAL_DISTANCES);
        }
        let most =
            options.limit("gl_MaxClipDistances", 0).max(options.limit("gl_MaxCullDistances", 0));
        Sizing::UpTo(most.max(0).cast_unsigned())
    }

    pub(crate) fn decorate_builtin_member(&mut self, row: &Row, annotations: &mut Annotations) {
        add_decoration(annotations, Decoration::BuiltIn, &[row.builtin as u32]);
        if matches!(row.builtin, BuiltIn::PositionPerViewNV | BuiltIn::LayerPerViewNV) {
            add_decoration(annotations, Decoration::PerViewNV, &[]);
        }
        // The other members need their capabilities only if they are used.
        if row.builtin == BuiltIn::PrimitiveShadingRateKHR {
            self.interface.add_capability(Capability::FragmentShadingRateKHR);
        }
    }

    /// The built-in variable that a member of the redeclared block `block` stands for.
    pub(crate) fn builtin_member(
        &mut self,
        member: &MemberInfo,
        block: &str,
    ) -> Result<&'static Row> {
        let name = self.cx.text(member.name);
        let rate = BLOCKS.iter().find(|known| known.name == block).map(|known| known.rate);
        let element = self.types.as_array(member.ty).map(|(element, _)| element);
        match VARIABLES.iter().find(|row| row.name == name && Some(row.rate) == rate) {
            Some(row)
                if row.ty == element.unwrap_or(member.ty)
                    && element.is_none() == (row.length == Length::Single) =>
            {
                Ok(row)
            }
            _ => fail!(
                self.cx,
                member.at,
                "`{block}` has no member `{} {name}`",
                self.types.name_of(member.ty)
            ),
        }
    }

    /// Makes `place`, which the shader has declared, stand for one of the [`BLOCKS`].
    pub(crate) fn redeclare_builtin_block(
        &mut self,
        at: At,
        name: &str,
        instance: &str,
        place: Place,
    ) -> Result<()> {
        let matches = |block: &BuiltinBlock| {
            (block.name, block.instance, block.class) == (name, instance, place.class)
                && self.cx.is_available(&block.availability)
        };
        let Some(index) = BLOCKS.iter().position(matches) else {
            fail!(
                self.cx,
                at,
                "this stage has no built-in block `{name}` with this direction and name"
            );
        };
        if self.interface.builtins.blocks[index].replace(place).is_some() {
            fail!(self.cx, at, "`{name}` can be redeclared only once, and before it is used");
        }
        Ok(())
    }

    /// `gl_FragColor` or `gl_FragData`, the outputs of fragment shaders in old versions of GLSL.
    pub(crate) fn legacy_colour(&mut self, at: At, name: &str) -> Place {
        const DRAW_BUFFERS: u32 = 32;
        let class = StorageClass::Output;
        let mut ty = Type::vector(Scalar::F32, 4);
        if name == "gl_FragData" {
            ty = self.types.fixed_array_of(ty, DRAW_BUFFERS);
        }
        let globals = &self.interface.globals;
        let known = globals
            .keys()
            .find(|&global| globals[global].annotations.name.as_deref() == Some(name));
        let global = known.unwrap_or_else(|| {
            let annotations = Annotations::named(name).with(Decoration::Location, &[0]);
            self.interface.add_global(self.types, at, class, ty, annotations)
        });
        Place::new(Root::Global(global), ty, class, Keywords::NONE, Precision::High)
    }
}
