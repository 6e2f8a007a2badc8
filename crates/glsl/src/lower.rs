//! Checks a syntax tree and lowers it to IR, in one walk.
//!
//! GLSL's types are the IR's, without layout; [`types`] keeps what else it must know of structs. An
//! expression becomes a [`place::Place`], which has not been read yet, or a [`value::Rvalue`], which
//! is folded on the spot if it is constant. Code outside functions goes to a function of its own
//! that `main` calls first.
//!
//! | Topic | Modules |
//! |---|---|
//! | Declarations | `variable`, `interface`, `varying`, `block`, `function`, `qualifier`, `scope`, `settings` |
//! | Types | `types`, `layout`, `implicit`, `conversion`, `aggregate` |
//! | Statements | `statement`, `attribute`, `decided`, `body` |
//! | Expressions | `expression`, `operator`, `choice`, `access`, `constructor`, `call`, `argument`, `constant`, `digits`, `value`, `place`, `memory` |
//! | Built-ins, whose tables are in `raddle_ir::intrinsic` | `builtin_*`, `texture`, `atomic`, `cooperative`, `widths`, `spirv_*` |
//! | The whole shader | `finish`, `location`, `binding`, `feedback`, `precise` |
//! | Several stages | `pipeline` |
//!
//! A failed statement or declaration is reported and skipped. What it would have declared is bound
//! as invalid, so that its uses cause no further errors.

/// Reports an error at a token, and returns from the function.
macro_rules! fail {
    ($this:expr, $at:expr, $($message:tt)*) => {
        return Err($this.error($at, format!($($message)*)))
    };
}

mod access;
mod aggregate;
mod argument;
mod atomic;
mod attribute;
mod binding;
mod block;
mod body;
mod builtin_block;
mod builtin_call;
mod builtin_variable;
mod call;
mod choice;
mod constant;
mod constructor;
mod conversion;
mod cooperative;
mod decided;
mod digits;
mod expression;
mod feedback;
mod finish;
mod function;
mod implicit;
mod interface;
mod layout;
mod location;
mod memory;
mod operator;
pub(crate) mod pipeline;
mod place;
mod precise;
pub(crate) mod qualifier;
mod scope;
mod settings;
mod spirv_annotations;
mod spirv_intrinsics;
mod statement;
mod texture;
mod types;
mod value;
mod variable;
mod varying;
mod widths;

use raddle_diagnostic::{Diagnostic, nearest};
use raddle_glsl_tables::availability::{Availability, Extension, Extensions, NEVER, Version};
use raddle_ir::entity::Table;
use raddle_ir::intrinsic::capability;
use raddle_ir::spirv::ExecutionModel;
use raddle_ir::{Alu, Constant, Func, Global, Module, SourceFile, Struct, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ast::{At, Item, ItemKind, List, Tree};
use crate::message::{Report, Reported, Result};
use crate::preprocess::{NEWEST, Pragmas, Section, Unit};
use crate::symbol::Symbol;
use crate::{Options, Shader};

#[derive(Clone)]
struct Lowerer<'a> {
    unit: &'a Unit<'a>,
    tree: &'a Tree,
    options: &'a Options,
    report: Report,
    /// What the shader is made of: one section, unless it is a stage of a module.
    sections: &'a [Section],
    stage: ExecutionModel,
    version: Version,
    pragmas: Pragmas,
    /// The declarations outside functions, unless they are those of a module.
    top: List<Item>,
    /// Whether a branch that a constant decides is left out. If so, it has been checked before.
    decides: bool,
    /// The extensions in force for the present declaration.
    extensions: Extensions,
    module: Module,
    /// The function being built. Outside functions, the one that initializes globals.
    body: body::Body,
    /// The instructions of the functions that are finished.
    finished_instructions: usize,
    scopes: scope::Scopes,
    settings: settings::Settings,
    structs: Table<Struct, types::StructInfo>,
    globals: Table<Global, interface::GlobalInfo>,
    functions: Table<Func, function::FunctionInfo>,
    overloads: FxHashMap<Symbol, SmallVec<[Func; 4]>>,
    builtins: builtin_variable::Builtins,
    implicit_arrays: Vec<implicit::Implicit>,
    /// The indices of every [`place::Place`].
    steps: Vec<place::Step>,
    /// For each specialization constant, its value if the host changes nothing.
    defaults: FxHashMap<Constant, value::Rvalue>,
    /// What `float` constants keep for their conversion to `double`.
    digits: Vec<digits::Digits>,
    /// The results of `==` and `!=` on constant arrays and structs, whose parts may repeat without end.
    comparisons: FxHashMap<(Alu, Constant, Constant), value::Rvalue>,
    /// The variables that hold constants for indexing at run time.
    tables: FxHashMap<Constant, Global>,
    laid_out_structs: FxHashMap<(Type, layout::Layout), layout::Placed>,
    /// The structs that instructions with two results give.
    pairs: Vec<([Type; 2], Type)>,
    /// The files that debug lines name.
    debug_files: Vec<SourceFile>,
    /// The arrays without a size that other members follow, by their tokens, with their sizes once a
    /// first lowering has found those. `None` where there is no second lowering.
    inner_arrays: Option<FxHashMap<At, u32>>,
    link: pipeline::Link<'a>,
}

pub(crate) const UNKNOWN_STAGE: &str =
    "the stage is unknown; name the file after it, as in `shader.frag`, or give it";

/// Lowers a plain shader by itself.
pub(crate) fn lower(
    unit: &Unit,
    tree: &Tree,
    options: &Options,
    report: &mut Report,
) -> Option<Shader> {
    let Some(stage) = unit.sections[0].stage else {
        report.error(Diagnostic::error(unit.sources.span(0, 0), UNKNOWN_STAGE));
        return None;
    };
    let mut sizes = FxHashMap::default();
    loop {
        let (mut this, is_first) =
            (Lowerer::new(unit, tree, options, stage, &unit.sections), sizes.is_empty());
        (this.top, this.inner_arrays) = (tree.sections[0], Some(sizes));
        let lowered = this.all_items();
        // The offsets after an array depend on its size, which only the end of the shader tells.
        sizes = this.sizes_of_inner_arrays();
        if lowered.is_err() || sizes.is_empty() || !is_first {
            let shader = lowered.and_then(|()| this.finish());
            report.absorb(this.report);
            return shader.ok();
        }
    }
}

impl<'a> Lowerer<'a> {
    fn new(
        unit: &'a Unit,
        tree: &'a Tree,
        options: &'a Options,
        stage: ExecutionModel,
        sections: &'a [Section],
    ) -> Self {
        // Growing these tables from nothing would take a hundredth of a short shader's time.
        let mut module = Module::default();
        module.types.reserve(14);
        module.constants.reserve(7);
        Self {
            unit,
            tree,
            options,
            report: Report::default(),
            sections,
            stage,
            version: sections[0].version.unwrap_or(NEWEST),
            pragmas: sections[0].pragmas,
            top: List::default(),
            decides: false,
            extensions: Extensions::NONE,
            module,
            body: body::Body::new(Type::VOID, 0),
            finished_instructions: 0,
            scopes: scope::Scopes::new(&unit.symbols),
            settings: settings::Settings::default(),
            structs: Table::new(),
            globals: Table::new(),
            functions: Table::new(),
            overloads: FxHashMap::default(),
            builtins: builtin_variable::Builtins::default(),
            implicit_arrays: Vec::new(),
            steps: Vec::with_capacity(unit.tokens.len().min(1024) / 8),
            defaults: FxHashMap::default(),
            digits: Vec::new(),
            comparisons: FxHashMap::default(),
            tables: FxHashMap::default(),
            laid_out_structs: FxHashMap::default(),
            pairs: Vec::new(),
            debug_files: Vec::new(),
            inner_arrays: None,
            link: pipeline::Link::default(),
        }
    }

    fn all_items(&mut self) -> Result<()> {
        self.begin()?;
        for item in self.tree.items.iter(self.top) {
            self.extensions = self.unit.extensions_at(item.end);
            let _ = self.item(item);
            if self.report.is_full() {
                break;
            }
        }
        if self.report.has_errors() { Err(Reported) } else { Ok(()) }
    }

    fn item(&mut self, item: &Item) -> Result<()> {
        let at = item.at;
        self.locate(at);
        match item.kind {
            ItemKind::Variables(declaration) => {
                self.variables(&self.tree.declarations[declaration])
            }
            ItemKind::Precision(declaration) => {
                self.default_precision(&self.tree.declarations[declaration])
            }
            ItemKind::Function(function) => self.function(at, &function, item.end),
            ItemKind::Requalify(qualifiers, names) => self.requalify(at, qualifiers, names),
            _ if !self.scopes.is_global() => {
                fail!(self, at, "this can be declared only outside functions")
            }
            ItemKind::Block(block) => self.interface_block(at, &block),
            ItemKind::Defaults(qualifiers) => self.defaults(at, qualifiers),
            ItemKind::ExecutionMode(clause) => {
                self.spirv_execution_mode(&self.tree.clauses[clause])
            }
        }
    }

    fn text(&self, symbol: Symbol) -> &'a str {
        self.unit.symbols.text(symbol)
    }

    fn has(&self, extension: Extension) -> bool {
        self.extensions.contains(extension)
    }

    /// Whether the target is at least SPIR-V `1.minor`.
    fn spirv_reaches(&self, minor: u32) -> bool {
        self.options.spirv >= capability::version(minor)
    }

    #[inline]
    fn is_available(&self, availability: &Availability) -> bool {
        availability.stages.contains(self.stage)
            && availability.is_enabled(self.version, &self.extensions)
    }

    /// Checks that the shader has `what`, and if not, says how it could.
    #[inline]
    fn require(&mut self, at: At, what: &str, availability: &Availability) -> Result<()> {
        if self.is_available(availability) {
            Ok(())
        } else {
            Err(self.unavailable(at, what, availability))
        }
    }

    #[cold]
    fn unavailable(&mut self, at: At, what: &str, availability: &Availability) -> Reported {
        if !availability.stages.contains(self.stage) {
            return self.not_in_stage(at, what);
        }
        let (since, profile) =
            if self.version.es { (availability.es, " es") } else { (availability.desktop, "") };
        let version = (since != NEVER).then(|| format!("`#version {since}{profile}`"));
        let extension = availability
            .extensions
            .first()
            .map(|it| format!("`#extension {} : require`", it.name()));
        let message = match version.into_iter().chain(extension).collect::<Vec<_>>().join(" or ") {
            ways if ways.is_empty() => format!("`{what}` is not available in GLSL ES"),
            ways => format!("`{what}` needs {ways}"),
        };
        self.error(at, message)
    }

    #[cold]
    fn not_in_stage(&mut self, at: At, what: &str) -> Reported {
        self.link.met_other_stage = true;
        let stage = crate::stage::stage_name(self.stage);
        self.error(at, format!("`{what}` is not available in {stage} shaders"))
    }

    fn require_spirv(&mut self, at: At, what: &str, minor: u32) -> Result<()> {
        if !self.spirv_reaches(minor) {
            let vulkan = [0, 1, 1, 1, 2, 2, 3][minor as usize];
            fail!(self, at, "{what} needs SPIR-V 1.{minor}; target vulkan1.{vulkan} or later");
        }
        Ok(())
    }

    #[cold]
    fn error(&mut self, at: At, message: String) -> Reported {
        self.unit.error(&mut self.report, self.unit.tokens[at as usize], message)
    }

    #[cold]
    fn warn(&mut self, at: At, message: String) {
        let Unit { sources, tokens, symbols, .. } = self.unit;
        self.report.warn(sources.error(tokens[at as usize], symbols, message));
    }

    /// Makes the error that was just reported point at another place too.
    #[cold]
    fn also(&mut self, at: At, message: &str) -> Reported {
        self.unit.also(&mut self.report, at, message)
    }

    /// Adds to the error that was just reported the candidate that `word` may be a slip for.
    #[cold]
    fn suggest<'b>(
        &mut self,
        word: &str,
        candidates: impl IntoIterator<Item = &'b str>,
    ) -> Reported {
        self.report
            .last()
            .and_then(|_| nearest(word, candidates))
            .map_or(Reported, |it| self.report.note(format!("did you mean `{it}`?")))
    }
}
