//! Declares the inputs and outputs of a dialect.
//!
//! Inputs with a location are the members of one parameter of the entry point, and each built-in input
//! is a parameter of its own. Outputs are the members of the struct that it returns.

use raddle_glsl_tables::layout::Side;
use raddle_glsl_tables::variable::Variable as Builtin;
use raddle_ir::spirv::{BuiltIn, Decoration, ExecutionModel as Stage, StorageClass as Class};
use raddle_ir::{Annotations, Global, Scalar, Type};

use super::Dialect;
use super::Hand;
use crate::names::Names;
use crate::text::{Text, ToCompactString, text};
use crate::tree::{Expr, Kind};
use crate::unit::{Shape, Unit};
use crate::{Language, Result, unsupported};

/// Where a built-in variable comes from.
pub(crate) enum Source {
    /// The attribute or semantic of a parameter or a member.
    Attribute(&'static str),
    /// The expression that gives an input.
    Value(&'static str),
    /// The function that gives an input from another.
    Call(&'static str, BuiltIn),
    /// An output that the target does without.
    Nowhere,
}

/// An input or an output.
pub(crate) struct Port<'a> {
    pub name: &'a str,
    pub ty: Type,
    pub class: Class,
    pub annotations: &'a Annotations,
    /// That of a built-in. Anything else has a location.
    pub attribute: Option<&'static str>,
    pub location: u32,
    /// Whether it passes between a vertex and a fragment shader.
    pub is_varying: bool,
    /// Whether `interpolateAt*` takes it.
    pub is_interpolated: bool,
}

impl Port<'_> {
    pub(crate) fn has(&self, kind: Decoration) -> bool {
        self.annotations.get(kind).is_some()
    }

    pub(crate) fn is_flat(&self) -> bool {
        self.has(Decoration::Flat) || self.ty.component().is_some_and(Scalar::is_int)
    }
}

/// The struct of inputs or of outputs.
#[derive(Default)]
pub(crate) struct Ports {
    /// The names of the variable and of its type, once it has a member.
    pub names: Option<[Text; 2]>,
    hand: Option<Hand>,
    taken: Option<Names>,
    /// The declaration of each member, after its place in the order.
    pub members: Vec<((u32, u32), Text)>,
}

impl Unit<'_> {
    /// Declares `global` as an input or an output, or as the built-in with this number.
    pub(super) fn add_port(
        &mut self,
        dialect: &dyn Dialect,
        global: Global,
        builtin: Option<u32>,
    ) -> Result<Expr> {
        let annotations = &self.module.globals[global].annotations;
        let (class, mut ty) = self.class_and_type(global);
        let stage = self.entry.stage;
        let is_input = class == Class::Input;
        if annotations
            .get(Decoration::PerVertexKHR)
            .or(annotations.get(Decoration::PerPrimitiveEXT))
            .is_some()
        {
            return unsupported("inputs for each vertex or primitive");
        }
        let mut wish = annotations
            .name
            .as_deref()
            .filter(|name| !name.is_empty())
            .map_or_else(|| global.to_compact_string(), Text::from);
        let mut attribute = None;
        if let Some(word) = builtin {
            let which = BuiltIn::from_u32(word);
            let row = which.and_then(|it| {
                Builtin::find(it, stage, if is_input { Side::In } else { Side::Out }, None)
            });
            let (Some(row), Some((source, own))) =
                (row, which.and_then(|it| dialect.builtin(self, it, class)))
            else {
                return unsupported(
                    row.map_or(text!("the built-in {word}"), |row| text!("`{}`", row.name)),
                );
            };
            self.state.interface.has_position |= row.builtin == BuiltIn::Position;
            if ty.component().is_some() {
                self.state.interface.reach[global].component = own.component();
                ty = own;
            } else if self.options.language.is_hlsl() {
                // HLSL declares an array of distances as a vector.
                self.state.interface.reach[global].shape =
                    Some(Shape::Array { element: None, is_wrapped: false }.into());
            }
            wish = row.name.into();
            attribute = Some(match source {
                Source::Attribute(text) => text,
                Source::Value(text) => return Ok(Expr::new(Kind::Memory(text.into(), None), [])),
                Source::Call(function, other) => {
                    let operand = self.add_port(dialect, global, Some(other as u32))?;
                    self.state.interface.reach[global].component = None;
                    return Ok(Expr::call(function, [operand]));
                }
                Source::Nowhere => return Ok(self.add_memory(dialect, global)?.0),
            });
        } else if ty.columns() > 1 || ty.component().is_none_or(|scalar| scalar.bits() == 64) {
            return unsupported("an input or an output of this type");
        }

        // The names of built-ins are free, since nothing else may start with `gl_`.
        let side = &mut self.state.interface.sides[usize::from(!is_input)];
        let names = side.taken.get_or_insert_with(|| Names::new(self.backend));
        let name = if attribute.is_some() { wish } else { names.claim_member(&wish) };
        let location = annotations.word(Decoration::Location).unwrap_or(0);
        let is_varying = attribute.is_none() && is_input == (stage == Stage::Fragment);
        let is_interpolated = is_varying && self.facts.uses.interpolated.contains(&global);
        let port = Port {
            name: &name,
            ty,
            class,
            annotations,
            attribute,
            location,
            is_varying,
            is_interpolated,
        };
        let text = dialect.port(self, &port)?;
        if is_input && attribute.is_some() {
            let parameter = self.type_name(ty).map(|ty| self.declarator(&ty, &name))?;
            let interface = &mut self.state.interface;
            if !matches!(&*name, "gl_WorkGroupID" | "gl_NumWorkGroups" | "gl_SubgroupSize") {
                interface.divergent.insert(name.clone());
            }
            // Aliases of a built-in share its parameter.
            let hand =
                interface.hands.iter().position(|hand| hand.0 == name).unwrap_or_else(|| {
                    interface.parameters.push(text);
                    interface.hands.push((name.clone(), parameter));
                    interface.hands.len() - 1
                });
            interface.reach[global].hand = Some(hand);
            return Ok(Expr::name(name));
        }
        let order = (
            if attribute.is_some() { u32::MAX } else { location },
            annotations.word(Decoration::Index).unwrap_or(0),
        );
        let whole = self.add_member(dialect, is_input, order, text);
        let hand = self.state.interface.sides[usize::from(!is_input)].hand;
        self.state.interface.reach[global].hand = hand;
        let kind = if is_input { Kind::Name(whole) } else { Kind::Memory(whole, Some(global)) };
        dialect.port_value(&port, Expr::new(kind, []).field(name.clone()))
    }

    /// Adds a member to the inputs or the outputs, and returns the name of their variable.
    fn add_member(
        &mut self,
        dialect: &dyn Dialect,
        is_input: bool,
        order: (u32, u32),
        text: Text,
    ) -> Text {
        let side = usize::from(!is_input);
        if self.state.interface.sides[side].names.is_none() {
            let wishes = if is_input { ["input", "Input"] } else { ["output", "Output"] };
            let [name, base] = wishes.map(|wish| self.names.claim(wish));
            let ty = crate::unit::types::TypeName { base: base.clone(), lengths: Text::default() };
            let parameter = match is_input {
                true => Some(self.declarator(&ty, &name)),
                false => (self.options.language == Language::Msl)
                    .then(|| dialect.by_reference(&ty, &name)),
            };
            let interface = &mut self.state.interface;
            interface.sides[side].hand = parameter.is_some().then_some(interface.hands.len());
            interface.hands.extend(parameter.map(|parameter| (name.clone(), parameter)));
            interface.sides[side].names = Some([name, base]);
        }
        let ports = &mut self.state.interface.sides[side];
        ports.members.push((order, text));
        ports.names.as_ref().expect("it has just been named")[0].clone()
    }

    /// Gives a vertex shader the position that it must have, even if it never sets it.
    pub(super) fn complete_outputs(&mut self, dialect: &dyn Dialect) -> Result<()> {
        if self.entry.stage == Stage::Vertex
            && !self.state.interface.has_position
            && let Some((Source::Attribute(attribute), ty)) =
                dialect.builtin(self, BuiltIn::Position, Class::Output)
        {
            let annotations = &Annotations::default();
            let port = Port {
                name: "gl_Position",
                ty,
                class: Class::Output,
                annotations,
                attribute: Some(attribute),
                location: 0,
                is_varying: false,
                is_interpolated: false,
            };
            let text = dialect.port(self, &port)?;
            self.add_member(dialect, false, (u32::MAX, 0), text);
        }
        Ok(())
    }
}
