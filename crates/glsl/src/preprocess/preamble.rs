//! The caller's preamble, which is read as if it were included just after `#version`.

use super::Preprocessor;
use crate::syntax::{Kind, Lexer, Symbol, Text, Token};

impl Preprocessor<'_, '_> {
    /// Reads a shader or module, whose first byte has the position `base`, and the preamble.
    pub(super) fn file_with_preamble(&mut self, text: &str, base: u32) {
        if self.request.preamble.is_empty() {
            return self.file(text, base);
        }
        let mut lexer = Lexer::new(text, base);
        if self.starts_with_version(Lexer::new(text, base)) {
            let hash = lexer.next(&mut self.unit.symbols);
            self.directive(hash, &mut lexer);
        }
        let preamble = self.request.preamble;
        let first = Token::new(Kind::End, Symbol::NONE, base);
        if self.charge_bytes(first, preamble.len()).is_ok() {
            let name = Text::Borrowed("<preamble>");
            let base = self.unit.sources.add(name, Text::Shared(preamble.into()), None);
            self.file(preamble, base);
        }
        self.rest_of_file(lexer);
    }

    fn starts_with_version(&mut self, mut lexer: Lexer) -> bool {
        let hash = lexer.next(&mut self.unit.symbols);
        lexer.in_directive = true;
        let name = lexer.next(&mut self.unit.symbols);
        hash.kind == Kind::Directive && self.text(name) == "version"
    }
}
