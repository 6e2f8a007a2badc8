//! Statements.

use raddle_glsl_tables::availability::Extension;

use super::Parser;
use crate::syntax::{
    At, Id, Keyword, Kind, List, Loop, Reported, Result, Statement, StatementKind as S, Symbol,
};

impl Parser<'_> {
    /// Statements in braces. An error in one does not hide those in the next.
    pub(super) fn block(&mut self) -> Result<List<Statement>> {
        let open = self.at;
        let mut list = List::default();
        self.expect(Kind::LeftBrace)?;
        while !self.eat(Kind::RightBrace) {
            let start = self.at;
            if self.next == Kind::End {
                return Err(self.error(open, "this `{` is never closed".into()));
            }
            match self.statement() {
                Ok(statement) => self.tree.statements.link(&mut list, statement),
                Err(Reported) if self.report.is_full() || self.next == Kind::End => {
                    return Err(Reported);
                }
                Err(Reported) => self.recover(start),
            }
        }
        Ok(list)
    }

    fn add_statement(&mut self, at: At, kind: S) -> Id<Statement> {
        self.tree.statements.add(Statement { at, kind, attributes: List::default() })
    }

    fn statement(&mut self) -> Result<Id<Statement>> {
        self.nested(|this| {
            let attributes = this.attributes()?;
            let at = this.at;
            let kind = this.statement_kind()?;
            Ok(this.tree.statements.add(Statement { at, kind, attributes }))
        })
    }

    fn statement_kind(&mut self) -> Result<S> {
        use Keyword::*;
        let keyword = match self.next {
            Kind::LeftBrace => return self.block().map(S::Block),
            Kind::Identifier if self.kind_at(self.at + 1) == Kind::Colon => {
                let label = self.label()?;
                self.advance();
                return Ok(S::Labelled(label, self.labelled()?));
            }
            Kind::Keyword(
                keyword @ (If | For | While | Do | Switch | Case | Default | Return | Break
                | Continue | Goto | Discard | Demote | TerminateInvocation
                | IgnoreIntersection | TerminateRay),
            ) => keyword,
            _ => return self.simple_statement(),
        };
        self.advance();
        let (kind, end) = match keyword {
            If => return self.selection(),
            For | While => return self.top_tested_loop(keyword).map(S::Loop),
            Switch => return Ok(S::Switch(self.parenthesized()?, self.block()?)),
            Do => (S::Loop(self.do_loop()?), Kind::Semicolon),
            Case => (S::Case(Some(self.expression()?)), Kind::Colon),
            Default => (S::Case(None), Kind::Colon),
            Return if self.next == Kind::Semicolon => (S::Return(None), Kind::Semicolon),
            Return => (S::Return(Some(self.expression()?)), Kind::Semicolon),
            Break | Continue if self.next != Kind::Identifier => {
                (S::Jump(keyword, Symbol::NONE), Kind::Semicolon)
            }
            Break | Continue | Goto => (S::Jump(keyword, self.label()?), Kind::Semicolon),
            _ => (S::Exit(keyword), Kind::Semicolon),
        };
        self.expect(end).and(Ok(kind))
    }

    fn label(&mut self) -> Result<Symbol> {
        let extension = Extension::RADDLE_control_flow;
        if !self.unit.extensions_at(self.at).contains(extension) {
            let message = format!("a label needs `#extension {} : require`", extension.name());
            return Err(self.error(self.at, message));
        }
        self.name()
    }

    /// The statement after a label. A label at the end of a block gets an empty one.
    fn labelled(&mut self) -> Result<Id<Statement>> {
        match self.next {
            Kind::RightBrace => Ok(self.add_statement(self.at, S::Empty)),
            _ => self.statement(),
        }
    }

    /// Nothing, a declaration or an expression, with its `;`.
    fn simple_statement(&mut self) -> Result<S> {
        if self.eat(Kind::Semicolon) {
            return Ok(S::Empty);
        }
        if self.starts_declaration()? {
            return self.item().map(S::Item);
        }
        let expression = self.expression()?;
        self.expect(Kind::Semicolon).and(Ok(S::Expression(expression)))
    }

    /// Whether a declaration comes next, and not an expression. A type followed by a name is a
    /// declaration, and a type followed by `(` is a constructor.
    fn starts_declaration(&mut self) -> Result<bool> {
        let after_type = |this: &Self| this.kind_at(this.after_brackets(this.at + 1));
        Ok(match self.next {
            Kind::Identifier => matches!(after_type(self), Kind::Identifier | Kind::Reserved),
            Kind::TypeName => after_type(self) != Kind::LeftParen,
            Kind::Keyword(Keyword::NonUniform) => self.kind_at(self.at + 1) != Kind::LeftParen,
            Kind::Keyword(keyword) if keyword.starts_type() => {
                let start = self.at;
                self.type_name()?;
                let is_constructor = self.next == Kind::LeftParen;
                self.seek(start);
                !is_constructor
            }
            Kind::Keyword(Keyword::Struct | Keyword::Precision) => true,
            Kind::Keyword(keyword) => keyword.is_qualifier(),
            _ => false,
        })
    }

    /// The rest of an `if`. A chain of `else if` is read in a loop, since it can be very long.
    fn selection(&mut self) -> Result<S> {
        let first = S::If(self.parenthesized()?, self.statement()?, None);
        let head = self.add_statement(self.at, first);
        let mut last = head;
        while self.eat(Kind::Keyword(Keyword::Else)) {
            let at = self.at;
            let is_chained = self.eat(Kind::Keyword(Keyword::If));
            let next = match is_chained {
                true => {
                    let kind = S::If(self.parenthesized()?, self.statement()?, None);
                    self.add_statement(at, kind)
                }
                false => self.statement()?,
            };
            if let S::If(.., otherwise) = &mut self.tree.statements.get_mut(last).kind {
                *otherwise = Some(next);
            }
            if !is_chained {
                break;
            }
            last = next;
        }
        Ok(self.tree.statements[head].kind)
    }

    /// The rest of a `for` or `while` loop.
    fn top_tested_loop(&mut self, keyword: Keyword) -> Result<Loop> {
        self.expect(Kind::LeftParen)?;
        let mut start = None;
        let mut step = None;
        if keyword == Keyword::For {
            let at = self.at;
            let kind = self.simple_statement()?;
            start = Some(self.add_statement(at, kind));
        }
        let is_absent = keyword == Keyword::For && self.next == Kind::Semicolon;
        let condition = if is_absent { None } else { Some(self.loop_condition()?) };
        if keyword == Keyword::For {
            self.expect(Kind::Semicolon)?;
            step = if self.next == Kind::RightParen { None } else { Some(self.expression()?) };
        }
        self.expect(Kind::RightParen)?;
        Ok(Loop { start, condition, step, body: self.statement()?, tests_first: true })
    }

    fn loop_condition(&mut self) -> Result<Id<Statement>> {
        let at = self.at;
        let kind = match self.starts_declaration()? {
            true => S::Item(self.condition_variable()?),
            false => S::Expression(self.expression()?),
        };
        Ok(self.add_statement(at, kind))
    }

    fn do_loop(&mut self) -> Result<Loop> {
        let body = self.statement()?;
        if !self.eat(Kind::Keyword(Keyword::While)) {
            return Err(self.unexpected("`while`"));
        }
        let at = self.at;
        let kind = S::Expression(self.parenthesized()?);
        let condition = Some(self.add_statement(at, kind));
        Ok(Loop { start: None, condition, step: None, body, tests_first: false })
    }
}
