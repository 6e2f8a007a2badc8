//! `gl_PerVertex` and the other blocks of built-in variables, whether implied or redeclared.

use raddle_glsl_tables::availability::Stages;
use raddle_glsl_tables::variable::{Length, Rate, VARIABLES, Variable as Row};
use raddle_ir::spirv::{BuiltIn, Capability, Decoration, StorageClass};
use raddle_ir::{Alu, Annotations, Member, Op, StructData, Type};

use super::Lowerer;
use super::implicit::{Owner, Sizing};
use super::place::{Place, Root};
use super::qualifier::add_decoration;
use super::types::MemberInfo;
use super::value::{Precision, Rvalue};
use crate::ast::{At, Keywords};
use crate::message::Result;
use crate::symbol::Symbol;
use crate::word::Keyword;

/// A block of built-in variables.
pub(super) struct BuiltinBlock {
    name: &'static str,
    pub(super) instance: &'static str,
    pub(super) class: StorageClass,
    pub(super) rate: Rate,
    pub(super) stages: Stages,
}

pub(super) const BLOCKS: [BuiltinBlock; 5] = {
    use StorageClass::{Input, Output};
    const fn block(
        name: &'static str,
        instance: &'static str,
        class: StorageClass,
        rate: Rate,
        stages: Stages,
    ) -> BuiltinBlock {
        BuiltinBlock { name, instance, class, rate, stages }
    }
    [
        block(
            "gl_PerVertex",
            "",
            Output,
            Rate::Vertex,
            Stages::VERTEX.or(Stages::TESS_EVALUATION).or(Stages::GEOMETRY),
        ),
        block(
            "gl_PerVertex",
            "gl_in",
            Input,
            Rate::Vertex,
            Stages::TESSELLATION.or(Stages::GEOMETRY),
        ),
        block("gl_PerVertex", "gl_out", Output, Rate::Vertex, Stages::TESS_CONTROL),
        block("gl_MeshPerVertexEXT", "gl_MeshVerticesEXT", Output, Rate::Vertex, Stages::MESH),
        block(
            "gl_MeshPerPrimitiveEXT",
            "gl_MeshPrimitivesEXT",
            Output,
            Rate::Primitive,
            Stages::MESH,
        ),
    ]
};

pub(super) fn side_keyword(class: StorageClass) -> Keywords {
    Keywords::of(&[if class == StorageClass::Input { Keyword::In } else { Keyword::Out }])
}

impl Lowerer<'_> {
    /// The variable of one of [`BLOCKS`], with every member that the shader has.
    pub(super) fn builtin_block(&mut self, at: At, index: usize) -> Result<Place> {
        if let Some(place) = self.builtins.blocks[index] {
            return Ok(place);
        }
        let BuiltinBlock { name, instance, class, rate, .. } = BLOCKS[index];
        let mut keywords = side_keyword(class).or(self.implied_invariance(class));
        if rate == Rate::Primitive {
            keywords = keywords.or(Keywords::of(&[Keyword::PerPrimitive]));
        }
        let (mut infos, mut members) = (Vec::with_capacity(4), Vec::with_capacity(4));
        for row in VARIABLES.iter().filter(|row| row.rate == rate) {
            if self.is_available(&row.availability) {
                let (name, ty) = (
                    self.unit.symbols.find(row.name).unwrap_or(Symbol::NONE),
                    self.builtin_type(row),
                );
                let mut annotations = Annotations::named(row.name);
                self.decorate_builtin_member(row, &mut annotations);
                self.decorate(&mut annotations, keywords);
                members.push(Member { ty, annotations });
                infos.push(MemberInfo {
                    name,
                    at,
                    ty,
                    keywords,
                    precision: Precision::High,
                    builtin: Some(row),
                    implicit: None,
                });
            }
        }
        let mut ty = self.add_struct(StructData {
            members,
            annotations: Annotations::named(name).with(Decoration::Block, &[]),
        });
        let handle = self.define_struct(at, ty, infos)?;
        for index in 0..self.structs[handle].members.len() {
            let member = self.structs[handle].members[index].ty;
            self.structs[handle].members[index].implicit =
                self.track_array(at, Owner::Member(handle, index), member, self.by_indices())?;
        }
        let sizing = self.per_vertex_sizing(class, keywords);
        ty = sizing.map_or(ty, |_| self.array_of(ty, None));
        let mut annotations = Annotations::named(instance);
        self.decorate(&mut annotations, keywords.and(Keywords::of(&[Keyword::PerPrimitive])));
        let global = self.add_global(at, class, ty, annotations);
        self.globals[global].is_per_vertex = sizing.is_some();
        let implicit =
            self.track_array(at, Owner::Global(global), ty, sizing.unwrap_or(Sizing::Indices))?;
        let place = Place {
            implicit,
            ..Place::new(Root::Global(global), ty, class, keywords, Precision::High)
        };
        Ok(*self.builtins.blocks[index].insert(place))
    }

    pub(super) fn decorate_builtin_member(&mut self, row: &Row, annotations: &mut Annotations) {
        add_decoration(annotations, Decoration::BuiltIn, &[row.builtin as u32]);
        // The other members need their capabilities only if they are used.
        if row.builtin == BuiltIn::PrimitiveShadingRateKHR {
            self.module.capabilities.push(Capability::FragmentShadingRateKHR);
        }
    }

    /// The row for a member of a redeclared block.
    pub(super) fn builtin_member(
        &mut self,
        member: &MemberInfo,
        block: &str,
    ) -> Result<&'static Row> {
        let (name, rate) =
            (self.text(member.name), BLOCKS.iter().find(|it| it.name == block).map(|it| it.rate));
        let row = VARIABLES.iter().find(|row| row.name == name && Some(row.rate) == rate);
        let (element, is_array) = (
            self.as_array(member.ty).map_or(member.ty, |it| it.0),
            self.as_array(member.ty).is_some(),
        );
        match row.filter(|row| row.ty == element && is_array == (row.length != Length::Single)) {
            Some(row) => Ok(row),
            None => fail!(
                self,
                member.at,
                "`{block}` has no member `{} {name}`",
                self.name_of(member.ty)
            ),
        }
    }

    pub(super) fn redeclare_builtin_block(
        &mut self,
        at: At,
        name: &str,
        instance: &str,
        place: Place,
    ) -> Result<()> {
        let is_it = |it: &BuiltinBlock| {
            (it.name, it.instance, it.class) == (name, instance, place.class)
                && it.stages.contains(self.stage)
        };
        let Some(index) = BLOCKS.iter().position(is_it) else {
            fail!(
                self,
                at,
                "this stage has no built-in block `{name}` with this direction and name"
            );
        };
        if self.builtins.blocks[index].replace(place).is_some() {
            fail!(self, at, "`{name}` can be redeclared only once, and before it is used");
        }
        Ok(())
    }

    /// `value` with its `y` negated, if it goes to the `gl_Position` of a stage that can be the last
    /// before the rasterizer.
    pub(super) fn flipped(&mut self, place: &Place, value: Rvalue) -> Rvalue {
        let block =
            self.builtins.blocks[0].filter(|it| it.root == place.root && place.swizzle.is_none());
        let step = place
            .last_step
            .checked_sub(1)
            .map(|it| self.steps[it as usize])
            .filter(|it| it.previous == 0);
        let member = block.zip(step).and_then(|(block, step)| {
            self.structs[self.as_struct(block.ty)?].members[step.index.integer()? as usize].builtin
        });
        if member.is_none_or(|row| row.builtin != BuiltIn::Position) {
            return value;
        }
        let mut parts = [0, 1, 2, 3].map(|index| self.extract(value, index));
        parts[1] = self.alu(Alu::FNeg, Type::F32, &[parts[1]]);
        self.emit(Op::Construct, value.ty, &parts)
    }
}
