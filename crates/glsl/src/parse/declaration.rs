//! Declarations, with their qualifiers and types.

use raddle_glsl_tables::availability::Extension;
use raddle_ir::{Scalar, Type};

use super::Parser;
use crate::syntax::{
    At, BasicType, Clause, Declaration, Declarator, Expression, ExpressionKind as E, FunctionItem,
    Id, InterfaceBlock, Item, ItemKind, Keyword, Kind, List, Qualifiers, Result, Role, Symbol,
    TypeKind, TypeName, Word,
};

impl Parser<'_> {
    /// A declaration of any kind. The two tokens after its qualifiers tell which.
    pub(super) fn item(&mut self) -> Result<Id<Item>> {
        let mut attributes = self.attributes()?;
        let start = self.at;
        let qualifiers = self.qualifiers()?;
        let mut at = self.at;
        let is_qualified = self.at != start;
        let kind = match (self.next, self.kind_at(at + 1)) {
            (Kind::Semicolon, _) if is_qualified => {
                at = start;
                ItemKind::Defaults(qualifiers)
            }
            (Kind::Identifier, Kind::LeftBrace) if is_qualified => {
                self.interface_block(qualifiers)?
            }
            (Kind::Identifier, Kind::Semicolon | Kind::Comma) if is_qualified => {
                ItemKind::Requalify(qualifiers, self.declarators(false)?)
            }
            (Kind::Keyword(Keyword::Precision), _) if !is_qualified => {
                self.advance();
                let qualifiers = self.qualifiers()?;
                let ty = self.type_name()?;
                ItemKind::Precision(self.declaration(qualifiers, ty, List::default()))
            }
            (Kind::Keyword(Keyword::SpirvExecutionMode | Keyword::SpirvExecutionModeId), _) => {
                ItemKind::ExecutionMode(self.spirv_clause()?)
            }
            _ => {
                let ty = self.type_name()?;
                if self.next == Kind::Identifier && self.kind_at(self.at + 1) == Kind::LeftParen {
                    let result = self.declaration(qualifiers, ty, List::default());
                    let at = self.at;
                    let name = self.name()?;
                    let parameters = self.parameters()?;
                    self.more_attributes(&mut attributes)?;
                    let body = if self.eat(Kind::Semicolon) { None } else { Some(self.block()?) };
                    let function = FunctionItem {
                        result,
                        name,
                        parameters,
                        attributes,
                        body,
                        role: Role::Final,
                    };
                    return Ok(self.add_item(at, ItemKind::Function(function)));
                }
                let has_names = self.next != Kind::Semicolon;
                let declarators = if has_names { self.declarators(true)? } else { List::default() };
                ItemKind::Variables(self.declaration(qualifiers, ty, declarators))
            }
        };
        self.expect(Kind::Semicolon)?;
        Ok(self.add_item(at, kind))
    }

    /// A declaration in a module, which may start with `virtual` or `override`. Those are no
    /// keywords, so if just a name follows, they are names of types.
    pub(super) fn module_item(&mut self) -> Result<Id<Item>> {
        let at = self.at;
        let word = self.token().text(&self.unit.symbols);
        let role = match word {
            "virtual" => Role::Virtual,
            "override" => Role::Override,
            _ => return self.item(),
        };
        match (self.kind_at(at + 1), self.kind_at(self.after_brackets(at + 2))) {
            (Kind::TypeName | Kind::Keyword(_), _) | (Kind::Identifier, Kind::Identifier) => {
                self.advance()
            }
            _ => return self.item(),
        };
        let item = self.item()?;
        match &mut self.tree.items.get_mut(item).kind {
            ItemKind::Function(function) => function.role = role,
            _ => return Err(self.error(at, format!("only a function can be `{word}`"))),
        }
        Ok(item)
    }

    /// The `bool more = next()` of a loop's condition.
    pub(super) fn condition_variable(&mut self) -> Result<Id<Item>> {
        let qualifiers = self.qualifiers()?;
        let ty = self.type_name()?;
        let at = self.at;
        let name = self.name()?;
        let mut declarators = List::default();
        self.expect(Kind::Assign)?;
        let dimensions = List::default();
        let initializer = Some(self.initializer()?);
        self.tree
            .declarators
            .append(&mut declarators, Declarator { at, name, dimensions, initializer });
        let kind = ItemKind::Variables(self.declaration(qualifiers, ty, declarators));
        Ok(self.add_item(at, kind))
    }

    fn add_item(&mut self, at: At, kind: ItemKind) -> Id<Item> {
        self.tree.items.add(Item { at, end: self.at - 1, kind })
    }

    fn declaration(
        &mut self,
        qualifiers: Qualifiers,
        ty: Id<TypeName>,
        declarators: List<Declarator>,
    ) -> Id<Declaration> {
        self.tree.declarations.add(Declaration { qualifiers, ty, declarators })
    }

    fn declarators(&mut self, may_initialize: bool) -> Result<List<Declarator>> {
        let mut list = List::default();
        loop {
            let declarator = self.declarator(may_initialize)?;
            self.tree.declarators.link(&mut list, declarator);
            if !self.eat(Kind::Comma) {
                return Ok(list);
            }
        }
    }

    fn declarator(&mut self, may_initialize: bool) -> Result<Id<Declarator>> {
        let at = self.at;
        let name = self.name()?;
        let dimensions = self.dimensions()?;
        let is_initialized = may_initialize && self.eat(Kind::Assign);
        let initializer = if is_initialized { Some(self.initializer()?) } else { None };
        Ok(self.tree.declarators.add(Declarator { at, name, dimensions, initializer }))
    }

    #[inline]
    fn dimensions(&mut self) -> Result<List<Expression>> {
        let mut list = List::default();
        while self.next == Kind::LeftBracket {
            let at = self.advance();
            let size = match self.next {
                Kind::RightBracket => self.node(at, E::Missing),
                _ => self.assignment()?,
            };
            self.expect(Kind::RightBracket)?;
            self.tree.expressions.link(&mut list, size);
        }
        Ok(list)
    }

    /// Skips the `void` of `f(void)`.
    pub(super) fn eat_void(&mut self) {
        if self.next == Kind::TypeName
            && self.kind_at(self.at + 1) == Kind::RightParen
            && let Word::Type(BasicType::Numeric(Type::VOID), _) =
                self.unit.symbols.word(self.token().symbol)
        {
            self.advance();
        }
    }

    fn parameters(&mut self) -> Result<List<Declaration>> {
        let mut list = List::default();
        self.advance();
        self.eat_void();
        while self.next != Kind::RightParen || !list.is_empty() {
            let qualifiers = self.qualifiers()?;
            let at = self.at;
            let ty = self.type_name()?;
            let mut declarators = List::default();
            let declarator = match self.next {
                Kind::Comma | Kind::RightParen => {
                    let name = Symbol::NONE;
                    let dimensions = List::default();
                    self.tree.declarators.add(Declarator {
                        at,
                        name,
                        dimensions,
                        initializer: None,
                    })
                }
                _ => self.declarator(false)?,
            };
            self.tree.declarators.link(&mut declarators, declarator);
            self.tree.declarations.append(&mut list, Declaration { qualifiers, ty, declarators });
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.expect(Kind::RightParen).and(Ok(list))
    }

    fn interface_block(&mut self, qualifiers: Qualifiers) -> Result<ItemKind> {
        let name = self.name()?;
        let members = self.members()?;
        let is_named = !matches!(self.next, Kind::Semicolon | Kind::Keyword(_) | Kind::TypeName);
        let instance = if is_named { Some(self.declarator(false)?) } else { None };
        Ok(ItemKind::Block(InterfaceBlock { qualifiers, name, members, instance }))
    }

    /// The members of a struct or block, in their braces.
    fn members(&mut self) -> Result<List<Declaration>> {
        self.expect(Kind::LeftBrace)?;
        self.nested(|this| {
            let mut list = List::default();
            while list.is_empty() || !this.eat(Kind::RightBrace) {
                let mut qualifiers = this.qualifiers()?;
                let ty = match this.next {
                    Kind::LeftBrace if qualifiers.keywords.has(Keyword::Buffer) => {
                        this.inline_reference(std::mem::take(&mut qualifiers))?
                    }
                    _ => this.type_name()?,
                };
                let declarators = this.declarators(false)?;
                this.expect(Kind::Semicolon)?;
                this.tree
                    .declarations
                    .append(&mut list, Declaration { qualifiers, ty, declarators });
            }
            Ok(list)
        })
    }

    /// The members of a block without a name, which stand for the type of a member.
    #[cold]
    fn inline_reference(&mut self, qualifiers: Qualifiers) -> Result<Id<TypeName>> {
        let at = self.at;
        let block = InterfaceBlock {
            qualifiers,
            name: Symbol::NONE,
            members: self.members()?,
            instance: None,
        };
        let kind = TypeKind::Reference(self.add_item(at, ItemKind::Block(block)));
        Ok(self.tree.types.add(TypeName { at, kind, dimensions: List::default() }))
    }

    pub(super) fn type_name(&mut self) -> Result<Id<TypeName>> {
        let at = self.at;
        let symbol = self.token().symbol;
        let kind = match (self.next, self.unit.symbols.word(symbol)) {
            (Kind::TypeName, Word::Type(basic, _)) => {
                self.advance();
                self.tree.has_doubles |=
                    matches!(basic, BasicType::Numeric(ty) if ty.component() == Some(Scalar::F64));
                TypeKind::Basic(basic)
            }
            (Kind::Identifier, _) => TypeKind::Named(self.name()?),
            (Kind::Keyword(Keyword::Struct), _) => {
                self.advance();
                let name = if self.next == Kind::LeftBrace { Symbol::NONE } else { self.name()? };
                TypeKind::Struct(name, self.members()?)
            }
            (Kind::Keyword(Keyword::SpirvType), _) => TypeKind::Spirv(self.spirv_clause()?),
            (Kind::Keyword(keyword), _) if keyword.starts_type() => {
                self.nested(|this| this.parameterized(keyword))?
            }
            _ => return Err(self.unexpected("a type")),
        };
        let dimensions = self.dimensions()?;
        Ok(self.tree.types.add(TypeName { at, kind, dimensions }))
    }

    fn parameterized(&mut self, keyword: Keyword) -> Result<TypeKind> {
        self.advance();
        self.expect(Kind::Less)?;
        let mut component = None;
        if matches!(keyword, Keyword::CoopMat | Keyword::Tensor) {
            component = Some(self.type_name()?);
            self.expect(Kind::Comma)?;
        }
        // The closing `>` must not be read as an operator.
        let tighter_than_close =
            |this: &mut Self| this.binary(Kind::ShiftLeft.precedence().unwrap_or(0));
        Ok(TypeKind::Parameterized(
            keyword,
            component,
            self.separated(Kind::Greater, tighter_than_close)?,
        ))
    }

    fn qualifiers(&mut self) -> Result<Qualifiers> {
        use Keyword::*;
        let mut qualifiers = Qualifiers::default();
        while let Kind::Keyword(keyword) = self.next {
            match keyword {
                Layout => self.layout(&mut qualifiers.clauses)?,
                SpirvInstruction | SpirvDecorate | SpirvDecorateId | SpirvDecorateString
                | SpirvStorageClass => {
                    let clause = self.spirv_clause()?;
                    self.tree.clauses.link(&mut qualifiers.clauses, clause);
                }
                _ if !keyword.is_qualifier() => break,
                _ if qualifiers.keywords.has(keyword) => {
                    return Err(self.error(self.at, format!("`{}` is given twice", keyword.text())));
                }
                _ => drop(self.advance()),
            }
            qualifiers.keywords = qualifiers.keywords.with(keyword);
        }
        Ok(qualifiers)
    }

    /// `layout(...)`, whose entries are appended to `clauses`.
    fn layout(&mut self, clauses: &mut List<Clause>) -> Result<()> {
        self.advance();
        self.expect(Kind::LeftParen)?;
        loop {
            let at = self.at;
            let name = self.token().symbol;
            let mut arguments = List::default();
            if !self.eat(Kind::Identifier) && !self.eat(Kind::Keyword(Keyword::Shared)) {
                return Err(self.unexpected("a layout qualifier"));
            }
            if self.eat(Kind::Assign) {
                let value = self.assignment()?;
                self.tree.expressions.link(&mut arguments, value);
            }
            self.tree.clauses.append(clauses, Clause { at, name, arguments });
            if !self.eat(Kind::Comma) {
                return self.expect(Kind::RightParen);
            }
        }
    }

    /// Any number of `[[...]]`.
    #[inline]
    pub(super) fn attributes(&mut self) -> Result<List<Clause>> {
        let mut list = List::default();
        if self.next == Kind::LeftBracket {
            self.more_attributes(&mut list)?;
        }
        Ok(list)
    }

    fn more_attributes(&mut self, list: &mut List<Clause>) -> Result<()> {
        use Extension::*;
        while self.next == Kind::LeftBracket && self.kind_at(self.at + 1) == Kind::LeftBracket {
            let providers = [
                EXT_control_flow_attributes,
                EXT_subgroup_uniform_control_flow,
                EXT_maximal_reconvergence,
                EXT_function_control_attributes,
            ];
            let enabled = self.unit.extensions_at(self.at);
            if !providers.into_iter().any(|extension| enabled.contains(extension)) {
                let message =
                    format!("an attribute needs `#extension {} : require`", providers[0].name());
                return Err(self.error(self.at, message));
            }
            self.seek(self.at + 2);
            loop {
                let (at, name) = (self.at, self.token().symbol);
                // `inline` and `noinline` are reserved everywhere else.
                if !self.eat(Kind::Reserved) {
                    self.name()?;
                }
                let arguments =
                    if self.next == Kind::LeftParen { self.arguments()? } else { List::default() };
                self.tree.clauses.append(list, Clause { at, name, arguments });
                if !self.eat(Kind::Comma) {
                    break;
                }
            }
            self.expect(Kind::RightBracket)?;
            self.expect(Kind::RightBracket)?;
        }
        Ok(())
    }

    /// A `spirv_` keyword and its arguments.
    fn spirv_clause(&mut self) -> Result<Id<Clause>> {
        let name = self.token().symbol;
        let at = self.advance();
        self.expect(Kind::LeftParen)?;
        let arguments =
            self.nested(|this| this.separated(Kind::RightParen, Self::spirv_argument))?;
        Ok(self.tree.clauses.add(Clause { at, name, arguments }))
    }

    fn spirv_argument(&mut self) -> Result<Id<Expression>> {
        let at = self.at;
        let kind = match (self.next, self.kind_at(at + 1)) {
            (Kind::Identifier, Kind::Assign) => {
                let name = self.name()?;
                let mut values = List::default();
                self.advance();
                if self.eat(Kind::LeftBracket) {
                    values = self.separated(Kind::RightBracket, Self::assignment)?;
                } else {
                    let value = self.assignment()?;
                    self.tree.expressions.link(&mut values, value);
                }
                E::Named(name, values)
            }
            (Kind::Identifier, _) if self.unit.symbols.text(self.token().symbol) == "spirv_id" => {
                let name = self.name()?;
                let value = self.assignment()?;
                let mut values = List::default();
                self.tree.expressions.link(&mut values, value);
                E::Named(name, values)
            }
            (Kind::TypeName, after) if after != Kind::LeftParen => E::Type(self.type_name()?),
            (Kind::Keyword(keyword), _) if keyword.starts_type() => E::Type(self.type_name()?),
            _ => return self.assignment(),
        };
        Ok(self.node(at, kind))
    }
}
