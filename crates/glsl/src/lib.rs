//! Raddle's front end for Vulkan GLSL: source text in, an IR [`Module`] or messages out.
//!
//! There are three steps, and each runs only if the one before found no error. `preprocess` reads
//! the file and its includes into one list of tokens. `parse` builds a syntax tree without looking
//! up any name. Lowering then resolves names, checks types, folds constants and emits IR, all in
//! one walk of that tree. To follow a shader through it, start at `plain::lower`.
//!
//! # Map
//!
//! Each module uses only those that are listed before it, which `tests/layers.rs` checks.
//!
//! | Layer | Module | Job |
//! |---|---|---|
//! | Syntax | `syntax` | Source texts, tokens, words, the tree, and the report of errors |
//! | | `options` | What the caller can choose |
//! | | `preprocess`, `parse` | Text to tokens, and tokens to a tree |
//! | | `module` | Plans which declarations each stage of a module has |
//! | State | `value` | `Rvalue` and `Place`, which are what an expression stands for |
//! | | `context` | `Context`: the source, the options, the dialect in force, and errors |
//! | | `qualifier` | Evaluated qualifiers, and their decorations |
//! | | `constant`, `types` | `Constants`, which folds, and `Types` |
//! | | `scope` | `Scopes`: names, default precisions, and function signatures |
//! | | `interface` | `Interface`: globals and execution modes, which `Globals` adds to |
//! | | `emit` | `FunctionBuilder`, and `Emitter`, which has the operations on values and places |
//! | Walk | `linkage` | The trait through which the walk consults a linker |
//! | | `builtin` | `BuiltinCall`, and built-in variables |
//! | | `expression`, `declare`, `statement` | `Expressions`, `Declarations` and `Statements` |
//! | Stages | `stage` | `Stage`, which owns the state |
//! | | `finish`, `plain` | From a stage to a module, and the driver for one shader |
//! | | `link`, `program` | The stages of a pipeline, the files of a stage, and [`Program`] |
//!
//! The types of the walk, with `Globals` and `Emitter`, are short-lived views. Each borrows the
//! parts of the state that it needs, and lends them to the views below it. The one call upwards is
//! in `expression::recursion`, because a constructor names a type as a declaration does.
//!
//! # Design
//!
//! Most shaders are small, so fixed costs matter most. Nothing is built at start-up, built-ins are
//! declared only when a shader names them, and tokens and nodes are small values in a few vectors.
//!
//! Variables stay in memory and every construct gets its merge hint, so the module can be written
//! without any pass. Only functions with a `goto` or a labelled jump need the structurizer.
//!
//! This is the slowest crate to build, and most of that time goes to instances of generic code. So
//! it prefers loops to long iterator chains, takes `&dyn Fn` on cold paths, and has few kinds of
//! `SmallVec`, hash map and sort.

#![forbid(unsafe_code)]

#[macro_use]
mod context;

mod builtin;
mod constant;
mod declare;
mod emit;
mod expression;
mod finish;
mod interface;
mod link;
mod linkage;
mod module;
mod options;
mod parse;
mod plain;
mod preprocess;
mod program;
mod qualifier;
mod scope;
mod stage;
mod statement;
mod syntax;
mod types;
mod value;

pub use module::value::{Constant, Value};
pub use options::{DebugInfo, Limit, Numbering, Options, Resource, parse_version};
pub use program::{Memo, Program, StageFile};
pub use raddle_diagnostic::{Message, Severity};
pub use raddle_glsl_tables::availability::Version;

use raddle_ir::{Func, Module};
pub use syntax::stage::{parse_stage, stage_extension, stage_of_name};
pub use syntax::type_name::numeric_name;

use crate::preprocess::{Form, Input, Unit};
use crate::syntax::{Report, Text};

/// The most bytes that a source and all that it includes may have.
pub const LONGEST_SOURCE: usize = 64 << 20;

/// Other bounds on a shader. Each is far above real use. Together they keep time, memory and stack
/// in proportion to the source.
mod limit {

    /// The bytes that each file counts for beyond its own, so that empty ones cannot multiply.
    pub(crate) const FILE_COST: usize = 1024;
    /// The modules that one may import, directly or not.
    pub(crate) const IMPORTS: usize = 1024;
    /// The tokens that are left after preprocessing.
    pub(crate) const TOKENS: usize = 1 << 23;
    /// The tokens that macros take and produce.
    pub(crate) const MACRO_TOKENS: usize = 1 << 23;
    /// The depth of expressions, statements, types, includes, imports and macro arguments.
    pub(crate) const NESTING: u32 = 200;
    /// The depth of selections and loops, which SPIR-V bounds. Each `else if` is one level.
    pub(crate) const CONSTRUCTS: usize = 1023;
    /// The parts of one composite, which must fit one SPIR-V instruction.
    pub(crate) const PARTS: usize = 65_532;
    /// The members of a struct and the cases of a switch, which SPIR-V bounds.
    pub(crate) const MEMBERS: usize = 16_383;
    /// The parameters of a function, which SPIR-V bounds.
    pub(crate) const PARAMETERS: usize = 255;
    /// The bytes of a name or string.
    pub(crate) const NAME_BYTES: usize = 1024;
    /// The instructions of a shader, most of which need one of SPIR-V's four million ids.
    pub(crate) const INSTRUCTIONS: usize = 4_000_000;
}

/// What an `#include` asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Include<'a> {
    /// The text between the quotes or angle brackets.
    pub name: &'a str,
    /// Whether it is in quotes, and so should be sought beside the including file first.
    pub is_relative: bool,
    /// The name of the including file.
    pub from: &'a str,
}

/// The answer to an [`Include`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Included {
    /// The file's name, for messages and for the includes in it.
    pub name: String,
    /// The file's text.
    pub text: String,
}

/// Finds an included file, or says why it cannot.
pub type Includer<'a> = dyn FnMut(&Include) -> Result<Included, String> + 'a;

/// A shader as IR.
#[derive(Clone, Debug)]
pub struct Shader {
    /// The module, with one entry point.
    pub module: Module,
    /// The functions that must go through the structurizer before the module is written.
    pub unstructured: Vec<Func>,
}

/// The result of a compilation.
#[derive(Clone, Debug)]
pub struct Outcome<T> {
    /// What was made, unless there is an error.
    pub value: Option<T>,
    /// The errors and warnings.
    pub messages: Vec<Message>,
    /// Whether the source is a module, which [`compile`] does not take.
    pub is_module: bool,
}

/// Compiles `source`, which messages call `name`, unless it is a module.
pub fn compile(
    name: &str,
    source: &str,
    options: &Options,
    includer: &mut Includer,
) -> Outcome<Shader> {
    after_preprocessing(name, source, options, includer, |unit, report| {
        if unit.is_module() {
            return None;
        }
        let tree = parse::parse(unit, report);
        if report.has_errors() { None } else { plain::lower(unit, &tree, options, report) }
    })
}

/// Compiles plain shaders of one stage into one, as glslang does with several inputs. A file
/// without a stage of its own has that of the options. The flag is set if each file compiles, so
/// that any errors are those of linking.
pub fn join(
    files: &[StageFile],
    options: &Options,
    includer: &mut Includer,
) -> (Outcome<Shader>, bool) {
    let inputs: Vec<_> = (StageFile::at_least_one(files).iter())
        .map(|file| Input {
            name: Text::Borrowed(file.name),
            text: Text::Borrowed(file.source),
            stage: file.stage.or(options.stage),
        })
        .collect();
    let mut report = Report::default();
    let mut unit =
        Unit::new(&inputs, Form::Files, options, &mut |request| includer(request), &mut report);
    // The files are read like the stages of a pipeline, but they make a shader that stands alone.
    unit.form = Form::Plain;
    let mut has_compiled = false;
    let mut lower = |report: &mut Report| {
        let mut tree = (!report.has_errors()).then(|| parse::parse(&unit, report))?;
        report.check().ok()?;
        let files = link::join::declarations(&unit, &mut tree, report);
        let parts = link::join::compile(&unit, &tree, options, &files, report);
        has_compiled = !report.has_errors();
        if has_compiled { link::join::link(&parts, report) } else { None }
    };
    let value = lower(&mut report);
    // Both rounds give a file's warnings.
    report.dedup();
    (Outcome { value, messages: report.messages(&unit.sources), is_module: false }, has_compiled)
}

/// The text of `source` after preprocessing.
pub fn preprocess(
    name: &str,
    source: &str,
    options: &Options,
    includer: &mut Includer,
) -> Outcome<String> {
    after_preprocessing(name, source, options, includer, |unit, _| Some(unit.to_text()))
}

fn after_preprocessing<T>(
    name: &str,
    source: &str,
    options: &Options,
    includer: &mut Includer,
    rest: impl FnOnce(&Unit, &mut Report) -> Option<T>,
) -> Outcome<T> {
    let mut report = Report::default();
    let input =
        Input { name: Text::Borrowed(name), text: Text::Borrowed(source), stage: options.stage };
    let unit =
        Unit::new(&[input], Form::Plain, options, &mut |request| includer(request), &mut report);
    let value = if report.has_errors() { None } else { rest(&unit, &mut report) };
    Outcome { value, messages: report.messages(&unit.sources), is_module: unit.is_module() }
}
