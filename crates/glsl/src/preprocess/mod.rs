//! The preprocessor. It reads a file and all that it includes into one list of tokens, and records
//! what the directives say about the shader.
//!
//! It also decides which words are keywords, because that depends on the `#extension` lines so far.
//!
//! | Module | Job |
//! |---|---|
//! | `sections`, `imports`, `preamble` | Decide which text is read, and where each stage's part ends. |
//! | `directive`, `condition` | Carry out the lines that start with `#`. |
//! | `macros`, `expand` | Keep the macros, and replace their uses. |
//! | `text` | Writes the tokens back as text. |

mod condition;
mod directive;
mod expand;
mod imports;
mod macros;
mod preamble;
mod sections;
mod text;

use std::ops::Range;

use raddle_glsl_tables::availability::{Extensions, Version};
use raddle_ir::spirv::ExecutionModel;
use smallvec::SmallVec;

use crate::syntax::{
    At, Gate, Kind, Lexer, Report, Reported, Sources, Symbol, Symbols, Text, Token, Word,
};
use crate::{Includer, LONGEST_SOURCE, Options, limit};

/// A translation unit: the tokens of a shader, a module or several linked files.
pub(crate) struct Unit<'a> {
    pub(crate) sources: Sources<'a>,
    pub(crate) symbols: Symbols,
    /// The tokens of all files. Each section ends in a [`Kind::End`].
    pub(crate) tokens: Vec<Token>,
    /// The sections, with those of an imported module before the importer's.
    pub(crate) sections: SmallVec<[Section; 1]>,
    pub(crate) form: Form,
    /// The last token of the first file, which is where preprocessed text ends.
    first_end: At,
    /// Each change of the enabled extensions, with the token from which on it holds.
    pub(crate) extensions: Vec<(u32, Extensions)>,
    /// The directives that preprocessed text keeps. Each has the number of the token after it, its
    /// `#`, and the position of its end.
    kept: Vec<(u32, Token, u32)>,
}

/// What a [`Unit`] was made from.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Form {
    /// One shader.
    #[default]
    Plain,
    /// A shader for each of several stages, which are to be linked.
    Files,
    /// A file with a stage pragma or an import.
    Module,
}

/// A whole plain shader, or what lies between two stage pragmas of a module.
#[derive(Clone, Default)]
pub(crate) struct Section {
    /// The stage. A shared section has none, nor does a plain shader whose stage is unknown.
    pub(crate) stage: Option<ExecutionModel>,
    /// From its first declaration to its [`Kind::End`].
    pub(crate) tokens: Range<At>,
    /// The version, unless a plain shader lacks one.
    pub(crate) version: Option<Version>,
    pub(crate) pragmas: Pragmas,
}

/// The version of a module that gives none.
pub(crate) const NEWEST: Version = Version { number: 460, es: false };

/// The pragmas that affect the generated code.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pragmas {
    pub(crate) vulkan_memory_model: bool,
    pub(crate) storage_buffer_class: bool,
    pub(crate) all_invariant: bool,
}

struct Preprocessor<'a, 'b> {
    unit: Unit<'a>,
    report: &'b mut Report,
    request: Request<'b>,
    current: CurrentFile,
    macros: macros::Macros,
    conditionals: directive::Conditionals,
    /// The tokens to read before the file goes on, with the next one last. Macros put their
    /// results here, which is how those are scanned again.
    pending: Vec<Token>,
    /// How deep includes, macro arguments and parentheses in conditions are nested.
    depth: u32,
    /// The bytes that the files so far count for against [`LONGEST_SOURCE`].
    cost: usize,
}

/// What the caller provides.
struct Request<'b> {
    includer: &'b mut Includer<'b>,
    defines: &'b [(String, String)],
    preamble: &'b str,
    /// A version to use whatever `#version` says.
    version: Option<Version>,
    /// A stage to use whatever `#pragma shader_stage` says.
    stage: Option<ExecutionModel>,
    /// The stage to use without that pragma, whatever the file's name tells.
    default_stage: Option<ExecutionModel>,
}

/// What the directives have said so far in the shader or module that is being read, including the
/// files that it includes.
#[derive(Default)]
struct CurrentFile {
    /// The section that is being read.
    section: Section,
    /// The sections before it, and the extensions that the shared section enables. This is set by
    /// the first stage pragma.
    earlier: Option<(Vec<Section>, Extensions)>,
    extensions: Extensions,
    /// Whether a directive has been read, so that it is too late for `#version`.
    has_begun: bool,
    /// The files that have said `#pragma once`.
    included_once: Vec<usize>,
}

/// A file that the caller gives.
pub(crate) struct Input<'a> {
    pub(crate) name: Text<'a>,
    pub(crate) text: Text<'a>,
    pub(crate) stage: Option<ExecutionModel>,
}

impl<'a> Unit<'a> {
    /// Preprocesses one shader or module, or several shaders if `form` asks for that. After an
    /// error the tokens are not fit for parsing.
    pub(crate) fn new<'b>(
        inputs: &[Input<'a>],
        form: Form,
        options: &'b Options,
        includer: &'b mut Includer<'b>,
        report: &'b mut Report,
    ) -> Self {
        let bytes = inputs.iter().map(|input| input.text.len()).sum::<usize>().min(LONGEST_SOURCE);
        let unit = Unit {
            sources: Sources::default(),
            symbols: Symbols::for_source(bytes),
            tokens: Vec::with_capacity(bytes / 2 + 8),
            sections: SmallVec::new(),
            form,
            first_end: 0,
            extensions: Vec::new(),
            kept: Vec::new(),
        };
        let &Options { ref defines, ref preamble, version, default_stage, .. } = options;
        let mut preprocessor = Preprocessor {
            unit,
            report,
            request: Request { includer, defines, preamble, version, stage: None, default_stage },
            current: CurrentFile::default(),
            macros: macros::Macros::default(),
            conditionals: directive::Conditionals::default(),
            pending: Vec::new(),
            depth: 0,
            cost: 0,
        };
        for input in inputs {
            preprocessor.input(input);
        }
        preprocessor.unit
    }

    /// The extensions that are in force somewhere in a section.
    pub(crate) fn extensions_in(&self, section: &Section) -> impl Iterator<Item = Extensions> {
        self.extensions[self.changes_in(section)].iter().map(|&(_, set)| set)
    }

    /// The entries of [`Self::extensions`] that bear on a section.
    fn changes_in(&self, section: &Section) -> Range<usize> {
        let up_to = |token| self.extensions.partition_point(|&(from, _)| from <= token);
        up_to(section.tokens.start).saturating_sub(1)..up_to(section.tokens.end)
    }

    /// The extensions in force at the token with this number.
    pub(crate) fn extensions_at(&self, token: u32) -> Extensions {
        let count = self.extensions.partition_point(|&(from, _)| from <= token);
        self.extensions[..count].last().map_or(Extensions::NONE, |&(_, set)| set)
    }

    pub(crate) fn is_module(&self) -> bool {
        self.form == Form::Module
    }

    /// Whether it has stages that are linked to each other.
    pub(crate) fn is_pipeline(&self) -> bool {
        self.form != Form::Plain
    }

    /// Records an error at `token`.
    pub(crate) fn error(
        &self,
        report: &mut Report,
        token: Token,
        message: impl ToString,
    ) -> Reported {
        report.error(self.sources.error(token, &self.symbols, message.to_string()))
    }

    /// Records a warning at `token`.
    pub(crate) fn warn(&self, report: &mut Report, token: Token, message: impl ToString) {
        report.warn(self.sources.error(token, &self.symbols, message.to_string()));
    }

    /// Makes the error that was just recorded point at another token too.
    pub(crate) fn also(&self, report: &mut Report, at: At, message: &str) -> Reported {
        let span = self.sources.span_of(self.tokens[at as usize], &self.symbols);
        if let Some(last) = report.last() {
            last.related.push((span, message.into()));
        }
        Reported
    }

    /// If `word` would be a keyword under some extension, says so in a note to the last error.
    pub(crate) fn note_gate(&self, report: &mut Report, word: Symbol) -> bool {
        let gate = self.symbols.word(word).gate();
        let extension = gate.and_then(|gate| gate.availability().extensions.first());
        let Some(extension) = extension else { return false };
        let word = self.symbols.text(word);
        report.note(format_args!("`{word}` needs `#extension {} : require`", extension.name()));
        true
    }
}

impl Preprocessor<'_, '_> {
    /// Reads a file, whose first byte has the position `base`, and appends its tokens.
    fn file(&mut self, text: &str, base: u32) {
        self.rest_of_file(Lexer::new(text, base));
    }

    /// Appends the tokens that `lexer` has yet to read.
    fn rest_of_file(&mut self, mut lexer: Lexer) {
        let outer = std::mem::replace(&mut self.conditionals.outer, self.conditionals.open.len());
        loop {
            let pending = if self.pending.is_empty() { None } else { self.next_pending() };
            let mut token = match pending {
                Some(token) => token,
                None => self.copy_plain_tokens(&mut lexer),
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
            if self.unit.tokens.len() >= limit::TOKENS {
                self.refuse(token, format!("the source has more than {} tokens", limit::TOKENS));
                break;
            }
            self.unit.tokens.push(token);
        }
        if let Some(position) = lexer.open_comment {
            self.error(Token::new(Kind::Slash, Symbol::NONE, position), "this comment never ends");
        }
        if let Some(open) = self.conditionals.open.get(self.conditionals.outer) {
            self.error(open.start, "this conditional has no `#endif`");
        }
        self.conditionals.open.truncate(std::mem::replace(&mut self.conditionals.outer, outer));
    }

    /// Appends the tokens that need no preprocessing, and returns the first that may.
    #[inline(never)]
    fn copy_plain_tokens(&mut self, lexer: &mut Lexer) -> Token {
        while self.unit.tokens.len() < limit::TOKENS
            && let Some(token) = lexer.next_plain(&mut self.unit.symbols)
        {
            let kind = match token.kind {
                Kind::Identifier if self.may_be_macro(token) => return token,
                Kind::Identifier => self.classify(token.symbol),
                kind => kind,
            };
            // A changed `token` would live in memory, and copying it from there would stall.
            self.unit.tokens.push(Token { kind, ..token });
        }
        lexer.next_in_full(&mut self.unit.symbols)
    }

    /// The kind of an identifier, which depends on the version and the extensions so far.
    #[inline(always)]
    fn classify(&self, symbol: Symbol) -> Kind {
        let is_open = |gate: Gate| {
            gate == Gate::Open
                || gate.availability().is_enabled(self.version(), &self.current.extensions)
        };
        match self.unit.symbols.word(symbol) {
            Word::Keyword(keyword) if is_open(keyword.gate()) => Kind::Keyword(keyword),
            Word::Type(_, gate) if is_open(gate) => Kind::TypeName,
            Word::Reserved => Kind::Reserved,
            _ => Kind::Identifier,
        }
    }

    fn version(&self) -> Version {
        self.current.section.version.unwrap_or(NEWEST)
    }

    fn text(&self, token: Token) -> &str {
        token.text(&self.unit.symbols)
    }

    #[cold]
    fn error(&mut self, token: Token, message: impl ToString) -> Reported {
        self.unit.error(self.report, token, message)
    }

    #[cold]
    fn warn(&mut self, token: Token, message: String) {
        self.unit.warn(self.report, token, message);
    }

    /// Reports that a limit has been passed, and ends the compilation.
    #[cold]
    fn refuse(&mut self, token: Token, message: String) -> Reported {
        self.error(token, message);
        self.report.give_up()
    }

    /// Counts a file of so many bytes against the limit.
    fn charge_bytes(&mut self, token: Token, bytes: usize) -> Result<(), Reported> {
        self.cost += bytes;
        if self.cost <= LONGEST_SOURCE {
            return Ok(());
        }
        let mebibytes = LONGEST_SOURCE >> 20;
        Err(self
            .refuse(token, format!("the source and its includes are longer than {mebibytes} MiB")))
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
