//! The vocabulary that every step shares: source texts, tokens, words, the syntax tree, and the
//! report that collects errors.

mod ast;
mod keywords;
mod lexer;
pub(crate) mod literal;
mod report;
pub(crate) mod source;
pub(crate) mod stage;
mod symbol;
mod token;
pub(crate) mod type_name;
mod word;

pub(crate) use ast::{
    Arena, At, Clause, Declaration, Declarator, Expression, ExpressionKind, FunctionItem, Id,
    InterfaceBlock, Item, ItemKind, List, Loop, Qualifiers, Role, Statement, StatementKind, Tree,
    TypeKind, TypeName,
};
pub(crate) use keywords::{
    COHERENCE, EXCLUSIVE, GENERAL, INTERPOLATIONS, Keywords, MEMORY, PRECISIONS, PROMISES, SHARING,
    STORAGE, VARYING,
};
pub(crate) use lexer::{Lexer, scan};
pub(crate) use report::{Report, Reported, Result};
pub(crate) use source::{Expansion, File, LineDirective, Sources, Text};
pub(crate) use stage::{MODULE_STAGES, UNKNOWN_STAGE, stage_name};
pub(crate) use symbol::{Symbol, Symbols};
pub(crate) use token::{Kind, Token};
pub(crate) use type_name::{BasicType, Family, ImageName, image_name, numeric_name};
pub(crate) use word::{Gate, Keyword, Word, rows_from};
