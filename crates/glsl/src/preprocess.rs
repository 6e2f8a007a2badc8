//! The preprocessor. It reads a file and all that it includes into one list of tokens, and records
//! what the directives say about the shader.
//!
//! It also decides which words are keywords, because that depends on the `#extension` lines so far.

mod condition;
mod directive;
mod expand;
mod text;

use raddle_ir::entity::Table;
use raddle_ir::intrinsic::availability::{Extensions, Version};
use raddle_ir::spirv::ExecutionModel;

use crate::lexer::Lexer;
use crate::message::{Report, Reported};
use crate::source::{Sources, Text};
use crate::symbol::{Symbol, Symbols};
use crate::token::{Kind, Token};
use crate::word::{Gate, Word};
use crate::{Includer, LONGEST_SOURCE, Options, limit};

/// A preprocessed shader.
pub(crate) struct Unit<'a> {
    pub(crate) sources: Sources<'a>,
    pub(crate) symbols: Symbols,
    /// The tokens. The last is [`Kind::End`].
    pub(crate) tokens: Vec<Token>,
    pub(crate) version: Version,
    /// The stage that the caller, `#pragma shader_stage` or the name gave.
    pub(crate) stage: Option<ExecutionModel>,
    /// The extensions in force from each of these token numbers on.
    pub(crate) extensions: Vec<(u32, Extensions)>,
    pub(crate) pragmas: Pragmas,
    /// The directives that preprocessed text keeps, each with the number of the token after it, its
    /// `#` and the position of its end.
    kept: Vec<(u32, Token, u32)>,
}

/// The pragmas that change the module.
#[derive(Default)]
pub(crate) struct Pragmas {
    pub(crate) vulkan_memory_model: bool,
    pub(crate) storage_buffer_class: bool,
    pub(crate) all_invariant: bool,
}

struct Preprocessor<'a, 'b> {
    unit: Unit<'a>,
    report: &'b mut Report,
    includer: &'b mut Includer<'b>,
    /// What the caller forces.
    forced_version: Option<Version>,
    forced_stage: Option<ExecutionModel>,
    /// Whether anything has been read that `#version` must come before.
    has_begun: bool,
    extensions: Extensions,
    macros: Table<Symbol, Option<expand::Macro>>,
    bodies: Vec<Token>,
    /// Tokens to read before the file goes on, the next one last.
    pending: Vec<Token>,
    /// The tokens that macros have produced or passed over so far.
    work: usize,
    /// How deep includes, arguments and parentheses in conditions are nested.
    depth: u32,
    conditions: Vec<directive::Conditional>,
    /// The number of open conditionals when the present file began.
    outer_conditions: usize,
    /// The files that said `#pragma once`.
    included_once: Vec<usize>,
    /// The bytes that includes count for so far.
    include_cost: usize,
}

impl<'a> Unit<'a> {
    /// Preprocesses `source`. After an error the tokens are not fit for parsing.
    pub(crate) fn new<'b>(
        name: &'a str,
        source: &'a str,
        options: &Options,
        includer: &'b mut Includer<'b>,
        report: &'b mut Report,
    ) -> Self {
        let is_too_long = source.len() > LONGEST_SOURCE;
        let source = if is_too_long { "" } else { source };
        let unit = Unit {
            sources: Sources::default(),
            symbols: Symbols::for_source(source.len()),
            tokens: Vec::with_capacity(source.len() / 2 + 8),
            version: options.version.unwrap_or(Version { number: 110, es: false }),
            stage: options.stage.or_else(|| crate::stage_of_name(name)),
            extensions: Vec::new(),
            pragmas: Pragmas::default(),
            kept: Vec::new(),
        };
        let mut this = Preprocessor {
            unit,
            report,
            includer,
            forced_version: options.version,
            forced_stage: options.stage,
            has_begun: false,
            extensions: Extensions::NONE,
            macros: Table::new(),
            bodies: Vec::new(),
            pending: Vec::new(),
            work: 0,
            depth: 0,
            conditions: Vec::new(),
            outer_conditions: 0,
            included_once: Vec::new(),
            include_cost: 0,
        };
        let base = this.unit.sources.add(Text::Borrowed(name), Text::Borrowed(source), None);
        if is_too_long {
            this.refuse_size(Token::new(Kind::End, Symbol::NONE, base));
        }
        this.define_all(&options.defines);
        this.file(source, base);
        let end = base + source.trim_end().len() as u32;
        this.unit.tokens.push(Token::new(Kind::End, Symbol::NONE, end));
        this.unit
    }

    /// The extensions in force at the token with this number.
    pub(crate) fn extensions_at(&self, token: u32) -> Extensions {
        let count = self.extensions.partition_point(|&(from, _)| from <= token);
        self.extensions[..count].last().map_or(Extensions::NONE, |&(_, set)| set)
    }

    /// Records an error at `token`.
    pub(crate) fn error(&self, report: &mut Report, token: Token, message: String) -> Reported {
        report.error(self.sources.error(token, &self.symbols, message))
    }

    /// If `word` would be a keyword under some extension, says so in a note to the last error.
    pub(crate) fn note_gate(&self, report: &mut Report, word: Symbol) -> bool {
        let gate = self.symbols.word(word).gate();
        let extension = gate.and_then(|gate| gate.availability().extensions.first());
        let (word, name) = (self.symbols.text(word), extension.map(|it| it.name()));
        name.map(|name| report.note(format!("`{word}` needs `#extension {name} : require`")))
            .is_some()
    }
}

impl Preprocessor<'_, '_> {
    fn file(&mut self, text: &str, base: u32) {
        let mut lexer = Lexer::new(text, base);
        let outer = std::mem::replace(&mut self.outer_conditions, self.conditions.len());
        loop {
            let pending = if self.pending.is_empty() { None } else { self.next_pending() };
            let mut token = match pending {
                Some(token) => token,
                None => lexer.next(&mut self.unit.symbols),
            };
            match token.kind {
                Kind::Identifier if self.try_expand(token, &mut lexer) => continue,
                Kind::End => break,
                Kind::Directive if self.report.is_full() => break,
                Kind::Directive => {
                    self.directive(token, &mut lexer);
                    continue;
                }
                Kind::Identifier => token.kind = self.classify(token.symbol),
                _ => {}
            }
            self.unit.tokens.push(token);
        }
        if let Some(position) = lexer.open_comment {
            self.error(Token::new(Kind::Slash, Symbol::NONE, position), "this comment never ends");
        }
        if let Some(open) = self.conditions.get(self.outer_conditions) {
            self.error(open.start, "this conditional has no `#endif`");
        }
        self.conditions.truncate(std::mem::replace(&mut self.outer_conditions, outer));
    }

    #[inline]
    fn classify(&self, symbol: Symbol) -> Kind {
        let is_open = |gate: Gate| {
            gate == Gate::Open
                || gate.availability().is_enabled(self.unit.version, &self.extensions)
        };
        match self.unit.symbols.word(symbol) {
            Word::Keyword(keyword) if is_open(keyword.gate()) => Kind::Keyword(keyword),
            Word::Type(_, gate) if is_open(gate) => Kind::TypeName,
            Word::Reserved => Kind::Reserved,
            _ => Kind::Identifier,
        }
    }

    fn text(&self, token: Token) -> &str {
        token.text(&self.unit.symbols)
    }

    #[cold]
    fn error(&mut self, token: Token, message: impl Into<String>) -> Reported {
        self.unit.error(self.report, token, message.into())
    }

    #[cold]
    fn warn(&mut self, token: Token, message: String) {
        self.report.warn(self.unit.sources.error(token, &self.unit.symbols, message));
    }

    /// Reports that a limit has been passed, and stops.
    #[cold]
    fn refuse(&mut self, token: Token, message: String) -> Reported {
        let reported = self.error(token, message);
        self.report.give_up();
        reported
    }

    fn refuse_size(&mut self, token: Token) -> Reported {
        let mebibytes = LONGEST_SOURCE >> 20;
        self.refuse(token, format!("the source and its includes are longer than {mebibytes} MiB"))
    }

    /// Runs `inner` one level deeper, unless that passes the limit.
    fn nested<T>(&mut self, at: Token, inner: impl FnOnce(&mut Self) -> T) -> Result<T, Reported> {
        if self.depth == limit::NESTING {
            return Err(self.refuse(at, format!("this is nested more than {} deep", self.depth)));
        }
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        Ok(result)
    }
}
