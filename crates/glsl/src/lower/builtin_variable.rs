//! Built-in variables and constants. Each is declared when the shader first names it.

use raddle_glsl_tables::availability::{Availability, Stages};
use raddle_glsl_tables::layout::{Meaning, Side};
use raddle_glsl_tables::variable::{CONSTANTS, Length, Rate, VARIABLES, Variable as Row, View};
use raddle_ir::intrinsic::{Components, capability};
use raddle_ir::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass};
use raddle_ir::{Annotations, Constant, Intrinsic, Scalar, Type};

use super::Lowerer;
use super::body::Need;
use super::builtin_block::{BLOCKS, BuiltinBlock, side_keyword};
use super::implicit::{Owner, Sizing};
use super::place::{Place, Root, Term};
use super::qualifier::{GENERAL, STORAGE, VARYING, add_decoration};
use super::scope::Wanted;
use super::value::{Form, Precision, Rvalue};
use super::variable::Variable;
use super::varying::places_varying;
use crate::ast::{At, Keywords};
use crate::message::{Reported, Result};
use crate::symbol::Symbol;
use crate::word::{Keyword, Word, rows_from};

/// The built-in variables that the shader has named so far.
#[derive(Clone, Default)]
pub(super) struct Builtins {
    variables: Vec<(BuiltIn, Side, Place)>,
    /// The rows of the constants that have been given a `constant_id`.
    limits: Vec<(u16, Constant, u32)>,
    /// For each of [`BLOCKS`], its variable.
    pub(super) blocks: [Option<Place>; BLOCKS.len()],
}

impl Lowerer<'_> {
    /// What a name that the shader has not declared stands for.
    pub(super) fn builtin_name(&mut self, at: At, name: Symbol) -> Result<Term> {
        let text = self.text(name);
        match self.unit.symbols.word(name) {
            _ if self.scopes.get(name).is_some() => Err(self.unknown(at, name, Wanted::Variable)),
            Word::Variable(first) => {
                let (row, place) = self.builtin_variable(at, first)?;
                self.use_builtin(at, row)?;
                let place = self.settled(place);
                let value = match row.view {
                    View::Same => return Ok(Term::Place(place)),
                    _ => self.load(at, &place)?,
                };
                Ok(Term::Value(match row.view {
                    View::Mask64 => self.low_mask(value),
                    _ => self.intrinsic(
                        Intrinsic::Transpose,
                        Type::matrix(Scalar::F32, 3, 4),
                        &[value],
                    ),
                }))
            }
            Word::Constant(row) => Ok(Term::Value(self.builtin_constant(row))),
            _ if text == "gl_WorkGroupSize" => {
                self.require(at, text, &Availability::ALWAYS.only(Stages::WORKGROUP))?;
                self.look_ahead_for_local_size(at)?;
                Ok(Term::Value(self.workgroup_size()))
            }
            _ if matches!(text, "gl_FragColor" | "gl_FragData")
                && self.stage == ExecutionModel::Fragment
                && !self.version.reaches(420, 0) =>
            {
                Ok(Term::Place(self.legacy_colour(at, text)))
            }
            _ => match BLOCKS
                .iter()
                .position(|block| block.instance == text && block.stages.contains(self.stage))
            {
                Some(index) => {
                    self.builtin_block(at, index).map(|place| Term::Place(self.settled(place)))
                }
                None if BLOCKS.iter().any(|block| block.instance == text) => {
                    Err(self.not_in_stage(at, text))
                }
                None => self.linked_name(at, name),
            },
        }
    }

    fn builtin_constant(&mut self, row: u16) -> Rvalue {
        if let Some(&(_, limit, id)) = self.builtins.limits.iter().find(|limit| limit.0 == row) {
            self.body.need(Need::ConstantId(limit, id));
            return self.rvalue_of(limit);
        }
        let constant = &CONSTANTS[usize::from(row)];
        let component = |index| self.options.constant(row, index).cast_unsigned().into();
        let bits: Components = (0..constant.components.len()).map(component).collect();
        self.join_components(Type::vector(constant.scalar, bits.len() as u32), &bits)
    }

    /// Lets the host set a built-in limit. As with glslc, it has its id only if the shader uses it.
    pub(super) fn specialize_limit(&mut self, at: At, row: u16, id: u32) -> Result<()> {
        let default = self.builtin_constant(row);
        if !matches!(default.form, Form::Bits(_)) {
            fail!(self, at, "only a scalar can have a `constant_id`, and only one");
        }
        let limit =
            self.specializable(default, Annotations::named(CONSTANTS[usize::from(row)].name));
        let limit = self.constant(limit).ok_or(Reported)?;
        self.builtins.limits.push((row, limit, id));
        self.claim_constant_id(at, id)
    }

    /// The output that fragment shaders had before they declared their own.
    fn legacy_colour(&mut self, at: At, name: &str) -> Place {
        const DRAW_BUFFERS: u32 = 32;
        let colour = Type::vector(Scalar::F32, 4);
        let ty = if name == "gl_FragData" {
            self.module.array_type(colour, DRAW_BUFFERS)
        } else {
            colour
        };
        let known = self
            .module
            .globals
            .iter()
            .find(|(_, data)| data.annotations.name.as_deref() == Some(name));
        let global = known.map(|(global, _)| global).unwrap_or_else(|| {
            self.add_global(
                at,
                StorageClass::Output,
                ty,
                Annotations::named(name).with(Decoration::Location, &[0]),
            )
        });
        Place::new(
            Root::Global(global),
            ty,
            StorageClass::Output,
            Keywords::default(),
            Precision::High,
        )
    }

    /// The row that the stage has among those from `first` on, and its place.
    fn builtin_variable(&mut self, at: At, first: u16) -> Result<(&'static Row, Place)> {
        let rows = rows_from(VARIABLES, first, |row| row.name);
        let row = rows
            .iter()
            .find(|row| row.availability.stages.contains(self.stage))
            .unwrap_or(&rows[0]);
        if row.builtin == BuiltIn::InstanceId && self.stage == ExecutionModel::Vertex {
            fail!(self, at, "in Vulkan, a vertex shader has `gl_InstanceIndex` instead");
        }
        self.require(at, row.name, &row.availability)?;
        if matches!(row.rate, Rate::Invocation | Rate::Patch) {
            return Ok((row, self.loose_builtin(at, row)?));
        }
        let index = BLOCKS.iter().position(|it| {
            it.rate == row.rate
                && it.class == StorageClass::Output
                && it.stages.contains(self.stage)
        });
        if let Some(BuiltinBlock { instance, .. }) =
            index.filter(|&index| index != 0).map(|index| &BLOCKS[index])
        {
            fail!(self, at, "in this stage, write `{instance}[...].{}`", row.name);
        }
        let block = self.builtin_block(at, 0)?;
        let members = &self.structs[self.as_struct(block.ty).ok_or(Reported)?].members;
        match members
            .iter()
            .position(|member| member.builtin.is_some_and(|it| it.builtin == row.builtin))
        {
            Some(index) => Ok((row, self.member(block, index))),
            None => fail!(self, at, "`gl_PerVertex` was redeclared without `{}`", row.name),
        }
    }

    /// Asks for what using a built-in variable takes.
    pub(super) fn use_builtin(&mut self, at: At, row: &Row) -> Result<()> {
        if let Some(capability) =
            capability::of_builtin(row.builtin, self.stage, self.options.spirv)
        {
            self.body.need(Need::Capability(capability));
        }
        match row.builtin {
            BuiltIn::FragDepth => self.body.need(Need::Mode(ExecutionMode::DepthReplacing)),
            BuiltIn::FragStencilRefEXT => {
                self.body.need(Need::Mode(ExecutionMode::StencilRefReplacingEXT))
            }
            _ if row.name.contains("Subgroup") => {
                self.require_spirv(at, "a subgroup variable", 3)?
            }
            _ => {}
        }
        Ok(())
    }

    /// How clip distances, cull distances and sample masks get their sizes.
    pub(super) fn by_indices(&self) -> Sizing {
        let raised = |name| self.options.limit(name, 0).max(0).cast_unsigned();
        Sizing::UpTo(if self.options.limits.is_empty() {
            8
        } else {
            raised("gl_MaxClipDistances").max(raised("gl_MaxCullDistances"))
        })
    }

    pub(super) fn builtin_type(&mut self, row: &Row) -> Type {
        match row.length {
            Length::Single => row.ty,
            // ES has no more samples than one word has bits.
            Length::Implicit if row.builtin == BuiltIn::SampleMask && self.version.es => {
                self.module.array_type(row.ty, 1)
            }
            Length::Fixed(length) => self.module.array_type(row.ty, length.into()),
            Length::Implicit | Length::Primitives => self.array_of(row.ty, None),
        }
    }

    /// A built-in variable that is in no block.
    fn loose_builtin(&mut self, at: At, row: &Row) -> Result<Place> {
        use BuiltIn::*;
        if let Some(known) =
            self.builtins.variables.iter().find(|it| (it.0, it.1) == (row.builtin, row.side))
        {
            return Ok(known.2);
        }
        let class = if row.side == Side::In { StorageClass::Input } else { StorageClass::Output };
        let (ty, mut keywords) =
            (self.builtin_type(row), side_keyword(class).or(self.implied_invariance(class)));
        let is_fragment_input = self.stage == ExecutionModel::Fragment && row.side == Side::In;
        // These may change while an invocation runs.
        let is_volatile = match row.builtin {
            HelperInvocation => self.spirv_reaches(6),
            RayTmaxKHR => self.stage == ExecutionModel::IntersectionKHR,
            _ => Stages::RAY.contains(self.stage) && row.name.starts_with("gl_Sub"),
        };
        let added = [
            (row.rate == Rate::Patch, Keyword::Patch),
            (is_fragment_input && row.ty.component().is_some_and(Scalar::is_int), Keyword::Flat),
            (is_volatile, Keyword::Volatile),
        ];
        keywords =
            added.iter().filter(|it| it.0).fold(keywords, |all, it| all.or(Keywords::of(&[it.1])));
        let mut annotations =
            Annotations::named(row.name).with(Decoration::BuiltIn, &[row.builtin as u32]);
        self.decorate(&mut annotations, keywords);
        annotations.decorations.retain(|decoration| decoration.kind != Decoration::Coherent);
        let global = self.add_global(at, class, ty, annotations);
        let sizing = match row.length {
            Length::Primitives => Sizing::Mode(ExecutionMode::OutputPrimitivesEXT),
            _ => self.by_indices(),
        };
        let implicit = self.track_array(at, Owner::Global(global), ty, sizing)?;
        let place = Place {
            implicit,
            ..Place::new(Root::Global(global), ty, class, keywords, Precision::High)
        };
        self.builtins.variables.push((row.builtin, row.side, place));
        Ok(place)
    }

    /// Adds the qualifiers of a redeclaration to a built-in variable, and returns its place.
    pub(super) fn redeclare_builtin(&mut self, variable: Variable, name: Symbol) -> Result<Place> {
        let Variable { at, class, qualified, .. } = variable;
        let Word::Variable(first) = self.unit.symbols.word(name) else {
            fail!(self, at, "names that start with `gl_` are reserved");
        };
        let (row, place) = self.builtin_variable(at, first)?;
        if place.class != class {
            fail!(self, at, "`{}` is an {}", row.name, ["input", "output"][row.side as usize]);
        }
        let applies = |meaning| match meaning {
            Meaning::Mode(ExecutionMode::OriginUpperLeft, _) => row.builtin == BuiltIn::FragCoord,
            Meaning::Mode(_, Side::Out) => row.builtin == BuiltIn::FragDepth,
            Meaning::Decoration(
                Decoration::Location | Decoration::Component | Decoration::Index,
            ) => false,
            _ => places_varying(meaning, class),
        };
        self.allow(qualified, GENERAL.or(STORAGE).or(VARYING), applies, "this built-in variable")?;
        self.apply_modes(qualified)?;
        let (buffer, mut captured) = (
            self.feedback_buffer(qualified, self.settings.feedback_buffer)?,
            Annotations::default(),
        );
        if let (Some(offset), Root::Global(global)) =
            (qualified.entry(Meaning::FeedbackOffset), place.root)
        {
            self.capture(offset.at, buffer, offset.value, variable.ty, &mut captured)?;
            let annotations = &mut self.module.globals[global].annotations;
            if annotations.get(Decoration::XfbBuffer).is_none() {
                add_decoration(annotations, Decoration::XfbBuffer, &[buffer]);
            }
        }
        self.redecorate(&place, |this, annotations| {
            this.decorate(annotations, qualified.keywords);
            annotations.decorations.append(&mut captured.decorations);
        });
        Ok(place)
    }
}
