//! Starts and ends a shader in a dialect: its stage and modes, and all that precedes its functions.

use raddle_ir::Func;
use raddle_ir::entity::Table;
use raddle_ir::order::sort_by_key;
use raddle_ir::spirv::{ExecutionMode as Mode, ExecutionModel as Stage};

use super::Dialect;
use super::interface::Reach;
use crate::text::{Text, ToCompactString, text};
use crate::unit::Unit;
use crate::{Language, Result, unsupported};

impl Unit<'_> {
    /// Checks the stage and its modes, and declares the specialization constants.
    pub(crate) fn begin_dialect(
        &mut self,
        dialect: &dyn Dialect,
        functions: &[Func],
    ) -> Result<()> {
        if !matches!(self.entry.stage, Stage::Vertex | Stage::Fragment | Stage::GLCompute) {
            return unsupported(format!("the stage {:?}", self.entry.stage));
        }
        for mode in &self.entry.modes {
            use Mode::*;
            let is_known = matches!(
                mode.kind,
                LocalSize
                    | LocalSizeId
                    | OriginUpperLeft
                    | EarlyFragmentTests
                    | DepthReplacing
                    | DepthGreater
                    | DepthLess
                    | DepthUnchanged
                    | StencilRefReplacingEXT
            );
            // These ask for what devices mostly do anyway, and no language can.
            if matches!(mode.kind, SignedZeroInfNanPreserve | DenormPreserve | RoundingModeRTE) {
                self.warn(text!(
                    "{} has no mode {:?}, so the compiler's options decide",
                    self.options.language,
                    mode.kind
                ));
            } else if mode.kind == Xfb {
                self.warn(text!(
                    "{} has no transform feedback, so the layout of the capture is left out",
                    self.options.language
                ));
            } else if !is_known {
                return unsupported(format!("the execution mode {:?}", mode.kind));
            }
        }
        if self.module.raw_modes.iter().any(|mode| mode.function == self.entry.function) {
            return unsupported("an execution mode that only SPIR-V has");
        }
        let default = if self.options.language == Language::Msl { "main0" } else { "main" };
        let wish = self.options.entry_point.as_deref().unwrap_or(default);
        self.state.interface.entry_name = self.names.claim(wish);
        if self.state.interface.entry_name != wish {
            return unsupported(format!("an entry point with the name {wish:?}"));
        }
        self.state.interface.reach = Table::filled(self.module.globals.len(), Reach::default());
        self.declare_specializations(functions);
        self.state.interface.attributes = dialect.stage_attributes(self)?;
        Ok(())
    }

    /// The text of the workgroup's size along each axis.
    pub(crate) fn size_texts(&mut self) -> Result<Vec<Text>> {
        let sizes = self.local_size();
        let text = |&size| match self.module.constants.bits(size) {
            Some(count) => Ok(count.to_compact_string()),
            None => self.constant_expression(size),
        };
        sizes.iter().map(text).collect()
    }

    /// All that precedes the functions.
    pub(crate) fn dialect_sections(&mut self, dialect: &dyn Dialect) -> Vec<Text> {
        let mut sections = Vec::with_capacity(6);
        sections.extend([dialect.preamble(self), self.macros.values().map(Text::as_str).collect()]);
        sections.push(std::mem::take(&mut self.declarations).into());
        let language = self.options.language;
        let [separator, end] = if language == Language::Wgsl { [",", ""] } else { [";", ";"] };
        for ports in &mut self.state.interface.sides {
            let Some([_, ty]) = &ports.names else { continue };
            sort_by_key(&mut ports.members, |member| member.0);
            let mut text = String::with_capacity(64 * (1 + ports.members.len()));
            text.extend(["struct ", ty, " {\n"]);
            for (_, member) in &ports.members {
                text.extend(["    ", member, separator, "\n"]);
            }
            sections.push((text + "}" + end).into());
        }
        let mut variables = std::mem::take(&mut self.state.variables);
        match &self.state.interface.sides[1].names {
            Some([name, ty]) if language == Language::Wgsl => {
                variables.extend(["var<private> ", name, ": ", ty, ";"])
            }
            Some([name, ty]) if language.is_hlsl() => {
                variables.extend(["static ", ty, " ", name, " = (", ty, ")0;"])
            }
            _ => {}
        }
        sections.push(variables.into());
        sections
    }
}
