//! Loads the modules that a module imports.
//!
//! Each file is read by itself, so its imports can wait until its end. Only then is it known which
//! extensions the other modules give it.

use std::path::Path;

use raddle_glsl_tables::availability::Extensions;
use raddle_ir::order::sorted_indices;
use rustc_hash::FxHashMap;

use super::{Form, Preprocessor};
use crate::syntax::{At, Kind, Result, Symbol, Text, Token};
use crate::{Include, limit};

/// The modules that have been imported so far.
#[derive(Default)]
struct Imports {
    /// The files that have been imported under each name, less its directories.
    by_name: FxHashMap<Symbol, Vec<usize>>,
    /// The file that each name means in each directory, so that the includer is asked only once.
    resolved: FxHashMap<(Box<Path>, String), usize>,
    /// The files that have nothing but imports. Two of those can be alike and yet import different
    /// files, so each is read again under every path. That declares nothing twice.
    hollow: Vec<usize>,
    /// The files whose imports are being loaded, the root first.
    open: Vec<usize>,
    count: usize,
}

impl Preprocessor<'_, '_> {
    /// Whether an `import` starts at this token. It is no keyword, but before any declaration
    /// nothing else can have that name.
    pub(super) fn is_import(&self, at: At) -> bool {
        let token = self.unit.tokens[at as usize];
        token.kind == Kind::Identifier && self.text(token) == "import"
    }

    /// Loads the imports of the caller's file, which has just been read and is a module.
    pub(super) fn module(&mut self, name: &str) {
        let version = self.version();
        let mut imports = Imports::default();
        self.unit.form = Form::Module;
        self.request.version = Some(version);
        let stem = Path::new(name).file_stem().and_then(|stem| stem.to_str());
        imports.by_name.insert(self.unit.symbols.intern(stem.unwrap_or(name)), vec![0]);
        let _ = self.add_sections(0, &mut imports);
        for section in &mut self.unit.sections {
            section.version = Some(version);
            section.pragmas = self.current.section.pragmas;
        }
        if imports.count > 0 {
            self.share_extensions();
        }
        // `passthrough` names these.
        for name in ["gl_in", "gl_out", "gl_Position", "gl_InvocationID"] {
            self.unit.symbols.intern(name);
        }
    }

    /// Adds the sections of the file that has just been read, after those of its imports.
    fn add_sections(&mut self, file: usize, imports: &mut Imports) -> Result<()> {
        let mut sections =
            self.current.earlier.take().map_or_else(Vec::new, |(earlier, _)| earlier);
        sections.push(self.current.section.clone());
        let shared = &mut sections[0];
        shared.stage = None;
        imports.open.push(file);
        let mut result = Ok(());
        while result.is_ok() && self.is_import(shared.tokens.start) {
            let next = self.import(shared.tokens.start as usize, file, imports);
            result = next.map(|next| shared.tokens.start = next);
        }
        imports.open.pop();
        if sections.iter().all(|section| section.tokens.is_empty()) {
            imports.hollow.push(file);
        }
        self.unit.sections.extend(sections);
        result
    }

    /// Carries out the `import` that is the token `at` of `importer`, and returns the token after it.
    fn import(&mut self, at: usize, importer: usize, imports: &mut Imports) -> Result<At> {
        use Kind::{Dot, Identifier, Keyword, Reserved, Semicolon, TypeName};
        let mut path = String::new();
        let mut next = at + 1;
        let name = loop {
            let [
                part @ Token { kind: Identifier | Keyword(_) | TypeName | Reserved, .. },
                Token { kind: after @ (Semicolon | Dot), .. },
                ..,
            ] = self.unit.tokens[next..]
            else {
                let message = "expected `import NAME;` or `import DIRECTORY.NAME;`";
                return Err(self.error(self.unit.tokens[at], message));
            };
            next += 2;
            path.extend([self.text(part), if after == Dot { "/" } else { ".glsl" }]);
            if after == Semicolon {
                break part;
            }
        };
        let directory = Path::new(&*self.unit.sources.files[importer].name).parent();
        let key = (directory.unwrap_or(Path::new("")).into(), path);
        let file = match imports.resolved.get(&key) {
            Some(&file) => file,
            None => self.load(name, &key.1, importer, imports)?,
        };
        imports.resolved.insert(key, file);
        let Some(first) = imports.open.iter().position(|&open| open == file) else {
            return Ok(next as At);
        };
        let cycle = imports.open[first..].iter().chain([&file]);
        let cycle: Vec<_> = cycle.map(|&file| &*self.unit.sources.files[file].name).collect();
        Err(self.error(name, format!("the imports form a cycle: {}", cycle.join(" -> "))))
    }

    /// Finds the module `name` at `path`, and reads it unless that has been done.
    fn load(
        &mut self,
        name: Token,
        path: &str,
        importer: usize,
        imports: &mut Imports,
    ) -> Result<usize> {
        let from = &self.unit.sources.files[importer].name;
        let found = (self.request.includer)(&Include { name: path, is_relative: true, from });
        let found =
            found.map_err(|why| self.error(name, format!("cannot import {path}: {why}")))?;
        self.charge_bytes(name, found.text.len() + limit::FILE_COST)?;
        let namesakes = imports.by_name.entry(name.symbol).or_default();
        let is_found = |&&file: &&usize| {
            let known = &self.unit.sources.files[file];
            known.is(&found) && (*known.name == found.name || !imports.hollow.contains(&file))
        };
        if let Some(&file) = namesakes.iter().find(is_found) {
            return Ok(file);
        }
        imports.count += 1;
        if imports.count > limit::IMPORTS {
            return Err(
                self.refuse(name, format!("a module can import at most {} others", limit::IMPORTS))
            );
        }
        let file = self.unit.sources.files.len();
        let span = self.unit.sources.span_of(name, &self.unit.symbols);
        namesakes.push(file);
        self.unit.sources.add(
            Text::Shared(found.name.into()),
            Text::Shared(found.text.into()),
            Some(span),
        );
        self.unit.sources.files[file].is_imported = true;
        self.whole_file(file, None);
        self.nested(name, |this| this.add_sections(file, imports))?.and(Ok(file))
    }

    /// Gives each section the extensions of the shared sections that its stage has before it.
    fn share_extensions(&mut self) {
        // The shared sections go first, since each stage has all of them before its own.
        let sections = self.unit.sections.to_vec();
        let order = sorted_indices(sections.len(), |index| sections[index].stage.is_some());
        let mut shared = Extensions::NONE;
        self.unit.extensions.insert(0, (0, shared));
        for index in order {
            let section = &sections[index];
            let changes = self.unit.changes_in(section);
            for change in changes.take_while(|_| shared != Extensions::NONE) {
                let (from, set) = &mut self.unit.extensions[change];
                *set = set.or(shared);
                self.current.extensions = *set;
                let from = *from as usize;
                let until = self.unit.extensions.get(change + 1).map(|next| next.0 as usize);
                // More extensions can make more words keywords.
                for at in from..until.unwrap_or(self.unit.tokens.len()) {
                    if let Token { kind: Kind::Identifier, symbol, .. } = self.unit.tokens[at] {
                        self.unit.tokens[at].kind = self.classify(symbol);
                    }
                }
            }
            if section.stage.is_none() {
                shared = self.unit.extensions_at(section.tokens.end);
            }
        }
    }
}
