//! The lines that start with `#`.

use raddle_diagnostic::nearest;
use raddle_glsl_tables::availability::Extension;

use super::Preprocessor;
use crate::syntax::{Kind, Lexer, LineDirective, Result, Text, Token, Word};
use crate::{Include, limit};

#[derive(Default)]
pub(super) struct Conditionals {
    /// The conditionals around the current line, the innermost last.
    pub(super) open: Vec<Conditional>,
    /// How many of those were opened by the files that include the current one.
    pub(super) outer: usize,
}

/// An `#if` whose `#endif` has not come yet.
pub(super) struct Conditional {
    pub(super) start: Token,
    /// Whether one of its groups has been taken, so that the rest are skipped.
    was_taken: bool,
    has_else: bool,
}

#[rustfmt::skip]
const NAMES: [&str; 14] = [
    "define", "undef", "if", "ifdef", "ifndef", "elif", "else", "endif", "include", "version",
    "extension", "pragma", "line", "error",
];

impl Preprocessor<'_, '_> {
    /// Carries out the directive that starts with `hash`, and skips any lines that it turns off.
    pub(super) fn directive(&mut self, hash: Token, lexer: &mut Lexer) {
        lexer.in_directive = true;
        let name = self.next_raw(lexer);
        let mut is_active = true;
        let result = match self.text(name) {
            "" => Ok(()),
            "version" => self.set_version(name, lexer).map(|()| self.keep(hash, lexer)),
            "extension" => self.extension(lexer).map(|()| self.keep(hash, lexer)),
            "pragma" => self.pragma(hash, lexer),
            "define" => {
                let macro_name = self.next_raw(lexer);
                self.check_macro_name(macro_name, false)
                    .and_then(|()| self.define(macro_name, lexer))
            }
            "undef" => {
                let macro_name = self.next_raw(lexer);
                self.check_macro_name(macro_name, false).map(|()| self.undefine(macro_name))
            }
            "if" | "ifdef" | "ifndef" => {
                let was_taken = self.condition(name, lexer);
                is_active = matches!(was_taken, Ok(true));
                self.conditionals.open.push(Conditional {
                    start: name,
                    was_taken: is_active,
                    has_else: false,
                });
                was_taken.map(drop)
            }
            "elif" | "else" | "endif" => {
                self.next_group(name, lexer).map(|is_taken| is_active = is_taken)
            }
            "include" => self.include(name, lexer),
            "line" => self.line(name, lexer),
            "error" => Err(self.error(name, format!("#error {}", lexer.rest_of_line().trim()))),
            other => {
                let suggestion = nearest(other, NAMES);
                let reported = self.error(name, format!("`#{other}` is not a directive"));
                if let Some(known) = suggestion {
                    self.report.note(format_args!("did you mean `#{known}`?"));
                }
                Err(reported)
            }
        };
        self.current.has_begun = true;
        self.end_directive(result.is_ok(), lexer);
        if !is_active {
            self.skip_groups(lexer);
        }
    }

    /// Moves to the end of the line. Any token before that is an error, unless the directive had
    /// one already.
    fn end_directive(&mut self, is_right: bool, lexer: &mut Lexer) {
        let extra = self.next_raw(lexer);
        if extra.kind != Kind::End {
            if is_right {
                self.error(extra, format!("unexpected `{}` after the directive", self.text(extra)));
            }
            while self.next_raw(lexer).kind != Kind::End {}
        }
        lexer.in_directive = false;
    }

    /// Records a directive that must stay in preprocessed text.
    fn keep(&mut self, hash: Token, lexer: &Lexer) {
        self.unit.kept.push((self.unit.tokens.len() as u32, hash, lexer.position()));
    }

    /// Evaluates the condition of an `#if`, `#elif`, `#ifdef` or `#ifndef`.
    fn condition(&mut self, directive: Token, lexer: &mut Lexer) -> Result<bool> {
        let wanted = match self.text(directive) {
            "ifdef" => true,
            "ifndef" => false,
            _ => return Ok(self.evaluate(lexer)? != 0),
        };
        match self.next_raw(lexer) {
            name @ Token { kind: Kind::Identifier, .. } => Ok(self.is_defined(name) == wanted),
            other => Err(self.error(other, "expected a macro's name")),
        }
    }

    /// Carries out an `#elif`, `#else` or `#endif`, and returns whether the lines after it count.
    fn next_group(&mut self, directive: Token, lexer: &mut Lexer) -> Result<bool> {
        let text = directive.text(&self.unit.symbols);
        let is_ours = self.conditionals.open.len() > self.conditionals.outer;
        let Some(open) = self.conditionals.open.pop_if(|_| is_ours) else {
            return Err(self.error(directive, format!("`#{text}` has no `#if`")));
        };
        let is_end = text == "endif";
        let has_else = text == "else";
        if is_end {
            return Ok(true);
        }
        let is_taken = match open {
            Conditional { has_else: true, .. } => {
                Err(self.error(directive, format!("`#{text}` comes after `#else`")))
            }
            Conditional { was_taken: true, .. } if !has_else => {
                lexer.rest_of_line();
                Ok(false)
            }
            _ if has_else => Ok(!open.was_taken),
            _ => self.condition(directive, lexer),
        };
        let was_taken = open.was_taken || matches!(is_taken, Ok(true));
        self.conditionals.open.push(Conditional { was_taken, has_else, ..open });
        is_taken
    }

    /// Skips lines until a group of the innermost conditional is taken, or it ends.
    fn skip_groups(&mut self, lexer: &mut Lexer) {
        let mut depth = 0usize;
        loop {
            lexer.skip_to_directive();
            if self.next_raw(lexer).kind == Kind::End {
                return;
            }
            lexer.in_directive = true;
            let name = self.next_raw(lexer);
            match self.text(name) {
                "if" | "ifdef" | "ifndef" => depth += 1,
                "endif" if depth > 0 => depth -= 1,
                "elif" | "else" | "endif" if depth == 0 => {
                    let is_active = self.next_group(name, lexer);
                    self.end_directive(is_active.is_ok(), lexer);
                    if matches!(is_active, Ok(true)) {
                        return;
                    }
                }
                _ => {}
            }
        }
    }

    fn set_version(&mut self, directive: Token, lexer: &mut Lexer) -> Result<()> {
        if self.current.has_begun
            || self.unit.tokens.len() > self.current.section.tokens.start as usize
        {
            return Err(self.error(directive, "`#version` must come first"));
        }
        let number = self.next_raw(lexer);
        let profile = self.next_raw(lexer);
        match crate::parse_version(self.text(number), self.text(profile)) {
            Ok(version) => self.current.section.version = self.request.version.or(Some(version)),
            Err(_) if self.request.version.is_some() => {}
            Err(problem) => return Err(self.error(number, problem)),
        }
        Ok(())
    }

    fn extension(&mut self, lexer: &mut Lexer) -> Result<()> {
        let name = self.next_raw(lexer);
        let colon = self.next_raw(lexer);
        let behavior = self.next_raw(lexer);
        let is_on = match (name.kind, colon.kind, self.text(behavior)) {
            (Kind::Identifier, Kind::Colon, "require" | "enable" | "warn") => true,
            (Kind::Identifier, Kind::Colon, "disable") => false,
            _ => {
                return Err(
                    self.error(name, "expected `NAME : require`, `enable`, `warn` or `disable`")
                );
            }
        };
        match (self.unit.symbols.word(name.symbol), self.text(name), self.text(behavior)) {
            (Word::Extension(extension), ..) => self.switch_extension(extension, is_on),
            (_, "all", "warn" | "disable") => {
                Extension::ALL.iter().for_each(|&each| self.current.extensions.set(each, is_on));
            }
            (_, "all", _) => {
                return Err(self.error(behavior, "`all` takes only `warn` or `disable`"));
            }
            // Build scripts probe for features by looking for these words.
            (_, text, "require") => {
                return Err(self.error(name, format!("extension not supported: {text}")));
            }
            (_, text, _) if is_on => self.warn(name, format!("extension not supported: {text}")),
            _ => {}
        }
        self.unit.extensions.push((self.unit.tokens.len() as u32, self.current.extensions));
        Ok(())
    }

    /// Turns an extension on or off, together with those that it implies.
    fn switch_extension(&mut self, extension: Extension, is_on: bool) {
        self.current.extensions.set(extension, is_on);
        for &implied in extension.implies() {
            self.switch_extension(implied, is_on);
        }
    }

    /// Carries out a `#pragma`. One that Raddle does not know is ignored, as GLSL asks.
    fn pragma(&mut self, hash: Token, lexer: &mut Lexer) -> Result<()> {
        let tokens = std::iter::repeat_with(|| self.next_raw(lexer));
        let tokens: Vec<Token> = tokens.take_while(|token| token.kind != Kind::End).collect();
        let words: Vec<&str> = tokens.iter().map(|token| token.text(&self.unit.symbols)).collect();
        match words[..] {
            ["once"] => {
                let file = self.unit.sources.span(hash.position, 0).file as usize;
                self.current.included_once.push(file);
                return Ok(());
            }
            ["shader_stage", "(", name, ")"] => match crate::parse_stage(name) {
                Some(stage) => self.current.section.stage = self.request.stage.or(Some(stage)),
                None => return Err(self.error(tokens[2], format!("`{name}` is not a stage"))),
            },
            ["MSP", "stage", ..] => self.stage_pragma(&tokens)?,
            ["use_vulkan_memory_model"] => self.current.section.pragmas.vulkan_memory_model = true,
            ["use_storage_buffer"] => self.current.section.pragmas.storage_buffer_class = true,
            ["STDGL", "invariant", "(", "all", ")"] => {
                self.current.section.pragmas.all_invariant = true
            }
            _ => {}
        }
        self.keep(hash, lexer);
        Ok(())
    }

    /// `#line NUMBER`, which a file's number or quoted name may follow.
    fn line(&mut self, directive: Token, lexer: &mut Lexer) -> Result<()> {
        let line = self.evaluate(lexer)?.max(0).cast_unsigned();
        let next = self.next_raw(lexer);
        let source = match next.kind {
            Kind::End => None,
            Kind::String => Some(self.text(next).into()),
            _ => {
                self.pending.push(next);
                Some(self.evaluate(lexer)?.to_string().into())
            }
        };
        // Before GLSL 3.30 the number is that of the directive's own line.
        let line = line + u32::from(!self.version().reaches(330, 0));
        let file = self.unit.sources.span(directive.position, 0).file as usize;
        let file = &mut self.unit.sources.files[file];
        let source = source.or_else(|| file.line_directives.last()?.source.clone());
        file.line_directives.push(LineDirective {
            offset: lexer.position() - file.base,
            line,
            source,
        });
        Ok(())
    }

    /// Reads an included file in place, with the macros and conditionals of the including one.
    fn include(&mut self, directive: Token, lexer: &mut Lexer) -> Result<()> {
        let header: Box<str> = match lexer.header_name() {
            Some(header) => header.into(),
            None => match self.next_expanded(lexer) {
                token @ Token { kind: Kind::String, .. } => self.text(token).into(),
                token => return Err(self.error(token, "expected `\"FILE\"` or `<FILE>`")),
            },
        };
        self.end_directive(true, lexer);
        let span = self.unit.sources.span_of(directive, &self.unit.symbols);
        let request = Include {
            name: &header[1..header.len() - 1],
            is_relative: header.starts_with('"'),
            from: &self.unit.sources.files[span.file as usize].name,
        };
        let found = (self.request.includer)(&request);
        // The caller will look for the end of the line once more.
        lexer.in_directive = true;
        let found = found
            .map_err(|why| self.error(directive, format!("cannot include {header}: {why}")))?;
        if self.current.included_once.iter().any(|&file| self.unit.sources.files[file].is(&found)) {
            return Ok(());
        }
        self.charge_bytes(directive, found.text.len() + limit::FILE_COST)?;
        let text = Text::Shared(found.text.into());
        let base = self.unit.sources.add(Text::Shared(found.name.into()), text.clone(), Some(span));
        self.current.has_begun = true;
        self.nested(directive, |this| this.file(&text, base))
    }
}
