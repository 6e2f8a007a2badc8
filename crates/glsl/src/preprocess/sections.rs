//! Whole files, and their stage sections.
//!
//! Each file is read by itself, with only the caller's macros, and its tokens follow those of the
//! file before.

use raddle_diagnostic::nearest;
use raddle_glsl_tables::availability::Extensions;
use raddle_ir::spirv::ExecutionModel;

use super::{Form, Input, Pragmas, Preprocessor};
use crate::LONGEST_SOURCE;
use crate::syntax::{At, Kind, MODULE_STAGES, Result, Symbol, Text, Token};

impl<'a> Preprocessor<'a, '_> {
    /// Reads one of the caller's files, with all that it imports.
    pub(super) fn input(&mut self, input: &Input<'a>) {
        let is_too_long = self.cost + input.text.len() > LONGEST_SOURCE;
        let text = if is_too_long { Text::Borrowed("") } else { input.text.clone() };
        let file = self.unit.sources.files.len();
        let start = self.unit.sources.end();
        let stage = input.stage.or(self.request.default_stage);
        let stage = stage.or_else(|| crate::stage_of_name(&input.name));
        self.unit.sources.add(input.name.clone(), text, None);
        let first = Token::new(Kind::End, Symbol::NONE, start);
        let _ = self.charge_bytes(first, input.text.len());
        self.request.stage = input.stage;
        self.current.section.pragmas = Pragmas::default();
        let first_token = self.unit.tokens.len() as At;
        self.whole_file(file, stage);
        if file == 0 {
            self.unit.first_end = self.current.section.tokens.end;
        }
        if self.current.earlier.is_none() && !self.is_import(first_token) {
            self.unit.sections.push(self.current.section.clone());
        } else if self.unit.form == Form::Files {
            self.error(first, "this is a module, and only plain shaders can be linked");
            // Its sections must not make the next file look like a module too.
            self.current.earlier = None;
        } else {
            self.module(&input.name);
        }
    }

    /// Reads a file that shares nothing with those before it.
    pub(super) fn whole_file(&mut self, file: usize, stage: Option<ExecutionModel>) {
        let file = &self.unit.sources.files[file];
        let text = file.text.clone();
        let base = file.base;
        self.current.included_once.clear();
        self.current.section.version = self.request.version;
        self.current.has_begun = false;
        self.open_section(stage, Extensions::NONE);
        self.reset_macros();
        self.file_with_preamble(&text, base);
        self.close_section(base + text.trim_end().len() as u32);
    }

    fn open_section(&mut self, stage: Option<ExecutionModel>, extensions: Extensions) {
        let start = self.unit.tokens.len() as At;
        self.current.section.stage = stage;
        self.current.section.tokens.start = start;
        self.current.extensions = extensions;
        if start > 0 {
            self.unit.extensions.push((start, extensions));
        }
    }

    fn close_section(&mut self, position: u32) {
        self.current.section.tokens.end = self.unit.tokens.len() as At;
        self.unit.tokens.push(Token::new(Kind::End, Symbol::NONE, position));
    }

    /// `#pragma MSP stage(NAME)`, from `MSP` on.
    pub(super) fn stage_pragma(&mut self, tokens: &[Token]) -> Result<()> {
        let name = match *tokens {
            [_, _, open, name, close]
                if (open.kind, close.kind) == (Kind::LeftParen, Kind::RightParen) =>
            {
                name
            }
            _ => return Err(self.error(tokens[1], "expected `#pragma MSP stage(NAME)`")),
        };
        let text = self.text(name);
        let names = MODULE_STAGES.map(|row| row.1);
        let Some(&(stage, _)) = MODULE_STAGES.iter().find(|row| row.1 == text) else {
            let note = match nearest(text, names) {
                Some(nearest) => format!("did you mean `{nearest}`?"),
                None => format!("there are `{}`", names.join("`, `")),
            };
            self.error(name, format!("`{text}` is not a stage of a module"));
            return Err(self.report.note(note));
        };
        self.close_section(tokens[0].position);
        let (earlier, shared) =
            self.current.earlier.get_or_insert((Vec::new(), self.current.extensions));
        earlier.push(self.current.section.clone());
        let shared = *shared;
        self.open_section(Some(stage), shared);
        Ok(())
    }
}
