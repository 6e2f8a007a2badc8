//! What a debugger needs to relate a module to its source.

use crate::entity::Table;
use crate::{Global, Struct, entity};

entity! {
    /// A handle to one of a function's [`scopes`](crate::Function::scopes).
    pub struct Scope = "scope"
}

impl Scope {
    /// The scope of a function's parameters, which holds all its others.
    pub const FUNCTION: Self = Self(0);
}

/// The source of a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// The language.
    pub language: spirv::SourceLanguage,
    /// The language's version, such as 450.
    pub version: u32,
    /// The files that a [`Line`] may name, the main one first.
    pub files: Vec<SourceFile>,
    /// Set if a debugger is to show the variables. The optimizer clears it, since it moves them to
    /// registers and mixes the scopes of functions.
    pub declarations: Option<Declarations>,
}

impl Source {
    /// A source without files.
    pub fn new(language: spirv::SourceLanguage, version: u32) -> Self {
        Self { language, version, files: Vec::new(), declarations: None }
    }
}

/// A file of a [`Source`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFile {
    /// Its path.
    pub name: Box<str>,
    /// Its text, if that is to be kept.
    pub text: Option<Box<str>>,
}

/// Where the things outside functions are declared. A table is short if the rest is unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Declarations {
    /// The line of each global.
    pub globals: Table<Global, Line>,
    /// The line of each member of each struct.
    pub members: Table<Struct, Vec<Line>>,
}

/// A place in a module's [`Source`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    /// The file's position in the list.
    pub file: u32,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1; 0 if it is unknown.
    pub column: u32,
    /// Within a function, the innermost scope.
    pub scope: Scope,
}

impl Line {
    /// A place that is in no inner scope.
    pub const fn new(file: u32, line: u32, column: u32) -> Self {
        Self { file, line, column, scope: Scope::FUNCTION }
    }
}
