//! The parser: recursive descent from tokens to a [`Tree`].
//!
//! It tells declarations from expressions by their shape, not by looking names up, so an unknown
//! type is a well-formed declaration that the checker can name. After an error it skips to the end
//! of the statement and goes on. Depth is bounded, here and so in every walk of the tree.

mod declaration;
mod expression;
mod statement;

use smallvec::SmallVec;

use crate::preprocess::{NEWEST, Unit};
use crate::syntax::{
    Arena, At, Item, Keyword, Kind, List, Report, Reported, Result, Symbol, Token, Tree,
};
use crate::{Version, limit};

struct Parser<'a> {
    unit: &'a Unit<'a>,
    report: &'a mut Report,
    tree: Tree,
    /// The next token. It never passes the last, which is [`Kind::End`].
    at: At,
    /// The kind of the next token.
    next: Kind,
    depth: u32,
    /// The version of the present section.
    version: Version,
}

pub(crate) fn parse(unit: &Unit, report: &mut Report) -> Tree {
    // Reserve about as many nodes of each kind as typical shaders have for so many tokens.
    let share = |divisor: usize| unit.tokens.len() / divisor + 4;
    let tree = Tree {
        sections: SmallVec::new(),
        items: Arena::with_capacity(share(16)),
        statements: Arena::with_capacity(share(10)),
        expressions: Arena::with_capacity(share(2)),
        types: Arena::with_capacity(share(8)),
        declarations: Arena::with_capacity(share(10)),
        declarators: Arena::with_capacity(share(10)),
        clauses: Arena::with_capacity(8),
        has_doubles: false,
    };
    let mut parser =
        Parser { unit, report, tree, at: 0, next: Kind::End, depth: 0, version: NEWEST };
    for section in &unit.sections {
        parser.version = section.version.unwrap_or(NEWEST);
        parser.seek(section.tokens.start);
        let items = parser.section();
        parser.tree.sections.push(items);
    }
    parser.tree
}

impl Parser<'_> {
    /// The declarations up to the end of a section.
    fn section(&mut self) -> List<Item> {
        let mut items = List::default();
        let is_module = self.unit.is_module();
        while self.next != Kind::End && !self.report.is_full() {
            let start = self.at;
            if self.eat(Kind::Semicolon) {
                continue;
            }
            match if is_module { self.module_item() } else { self.item() } {
                Ok(item) => self.tree.items.link(&mut items, item),
                Err(Reported) => {
                    self.recover(start);
                    self.eat(Kind::RightBrace);
                }
            }
        }
        items
    }

    #[inline]
    fn token(&self) -> Token {
        self.unit.tokens[self.at as usize]
    }

    /// The kind of the token with this number.
    #[inline]
    fn kind_at(&self, at: At) -> Kind {
        self.unit.tokens.get(at as usize).map_or(Kind::End, |token| token.kind)
    }

    #[inline]
    fn seek(&mut self, at: At) {
        self.at = at;
        self.next = self.kind_at(at);
    }

    /// Moves past the next token, which must not be the last, and returns its number.
    #[inline]
    fn advance(&mut self) -> At {
        self.seek(self.at + 1);
        self.at - 1
    }

    /// Moves past the next token if it is of this kind, and returns whether it was.
    #[inline]
    fn eat(&mut self, kind: Kind) -> bool {
        let is_next = self.next == kind;
        if is_next {
            self.advance();
        }
        is_next
    }

    #[inline]
    fn expect(&mut self, kind: Kind) -> Result<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.missing(kind)) }
    }

    #[inline]
    fn name(&mut self) -> Result<Symbol> {
        let symbol = self.token().symbol;
        if self.eat(Kind::Identifier) { Ok(symbol) } else { Err(self.unexpected("a name")) }
    }

    /// The number of the first token from `at` on that is not part of some `[...]`.
    fn after_brackets(&self, mut at: At) -> At {
        let mut depth = 0;
        loop {
            match self.kind_at(at) {
                Kind::LeftBracket => depth += 1,
                Kind::End | Kind::Semicolon => return at,
                _ if depth == 0 => return at,
                Kind::RightBracket => depth -= 1,
                _ => {}
            }
            at += 1;
        }
    }

    /// Goes one level deeper. [`Self::nested`] comes back up.
    #[inline]
    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > limit::NESTING {
            self.error(self.at, format!("this is nested more than {} deep", limit::NESTING));
            return Err(self.report.give_up());
        }
        Ok(())
    }

    /// Runs `inner` one level deeper, unless that passes the limit.
    #[inline]
    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let depth = self.depth;
        let result = self.descend().and_then(|()| inner(self));
        self.depth = depth;
        result
    }

    /// Skips the rest of the statement or declaration that began at `start`.
    #[cold]
    fn recover(&mut self, start: At) {
        let failed_at = self.at;
        let mut braces = 0;
        let mut parentheses = 0;
        self.seek(start);
        while self.next != Kind::End && (self.next != Kind::RightBrace || braces > 0) {
            let kind = self.next;
            let is_past = self.advance() >= failed_at;
            match kind {
                Kind::LeftBrace => braces += 1,
                Kind::RightBrace => braces -= 1,
                Kind::LeftParen => parentheses += 1,
                Kind::RightParen => parentheses -= 1,
                _ => {}
            }
            // A `;` in the header of a `for` ends nothing, and neither does the `}` in `} name;`.
            let in_header = parentheses > 0 && self.kind_at(start) == Kind::Keyword(Keyword::For);
            let ends = match kind {
                Kind::Semicolon => !in_header,
                Kind::RightBrace => self.kind_at(self.at + 1) != Kind::Semicolon,
                _ => false,
            };
            if is_past && braces == 0 && ends && self.next != Kind::Keyword(Keyword::Else) {
                break;
            }
        }
    }

    #[cold]
    fn error(&mut self, at: At, message: String) -> Reported {
        self.unit.error(self.report, self.unit.tokens[at as usize], message)
    }

    /// Reports that `kind` should come next. A missing `;` belongs to the line that lacks it.
    #[cold]
    fn missing(&mut self, kind: Kind) -> Reported {
        let wanted = format!("`{kind}`");
        let line = |at: At| {
            let span = self.unit.sources.span_of(self.unit.tokens[at as usize], &self.unit.symbols);
            (span.file, self.unit.sources.files[span.file as usize].locate(span.start).line)
        };
        let reported = match self.at.checked_sub(1) {
            Some(last) if kind == Kind::Semicolon && line(last) != line(self.at) => {
                self.error(last, format!("expected {wanted} after this"))
            }
            _ => self.unexpected(&wanted),
        };
        // A keyword of an extension that is off reads as a name, and what follows it as nonsense.
        let mut recent = self.unit.tokens[..self.at as usize].iter().rev().take(3);
        recent.any(|token| {
            token.kind == Kind::Identifier && self.unit.note_gate(self.report, token.symbol)
        });
        reported
    }

    #[cold]
    fn unexpected(&mut self, wanted: &str) -> Reported {
        let token = self.token();
        let text = token.text(&self.unit.symbols);
        let message = match (token.kind, text.chars().next()) {
            (Kind::End, _) if self.unit.is_module() => {
                format!("expected {wanted}, but the section ends")
            }
            (Kind::End, _) => format!("expected {wanted}, but the file ends"),
            (Kind::Reserved, _) => format!("`{text}` is a reserved word"),
            (Kind::Stray, Some('"')) => "this string never ends".into(),
            (Kind::Stray, Some('\0' | '\u{FFFD}')) => {
                "the file is not UTF-8 text; save it as UTF-8".into()
            }
            (Kind::Stray, Some(stray)) => {
                format!("the character `{stray}` (U+{:04X}) has no meaning in GLSL", stray as u32)
            }
            (Kind::Keyword(_) | Kind::TypeName, _) => {
                format!("expected {wanted}, found the keyword `{text}`")
            }
            _ => format!("expected {wanted}, found `{text}`"),
        };
        self.error(self.at, message)
    }
}
