//! Writes `NonSemantic.Shader.DebugInfo.100`, by which a debugger shows variables in their scopes.
//!
//! RenderDoc ignores `OpLine` in a module that imports this set, so lines are written with it too.
//! Every operand is an id, and a number is the id of a `uint` constant.

mod scopes;
mod types;

use raddle_ir::spirv::Op as Core;
use raddle_ir::{Declarations, Func, Line, Source, Type, TypeData, heap};
use rustc_hash::FxHashMap;

use super::Writer;
use super::section::pieces;
pub(super) use scopes::Scopes;

const SET: &str = "NonSemantic.Shader.DebugInfo.100";

/// The instructions of the set, without `Debug` before their names.
#[derive(Clone, Copy)]
enum Info {
    None = 0,
    CompilationUnit = 1,
    TypeBasic = 2,
    TypePointer = 3,
    TypeArray = 5,
    TypeVector = 6,
    TypeFunction = 8,
    TypeComposite = 10,
    TypeMember = 11,
    GlobalVariable = 18,
    Function = 20,
    LexicalBlock = 21,
    Scope = 23,
    LocalVariable = 26,
    Declare = 28,
    Expression = 31,
    Source = 35,
    FunctionDefinition = 101,
    SourceContinued = 102,
    Line = 103,
    EntryPoint = 107,
    TypeMatrix = 108,
}

const IS_PUBLIC: u32 = 3;
const IS_LOCAL: u32 = 4;
const IS_DEFINITION: u32 = 8;

/// The place of what the compiler made up.
const NOWHERE: Line = Line::new(0, 0, 0);

/// The ids of what has been described.
#[derive(Default)]
pub(super) struct Described {
    /// The compilation unit, or 0 if nothing is to be described.
    unit: u32,
    /// The expression without operations, by which a variable is its own location.
    identity: u32,
    sources: Vec<u32>,
    strings: FxHashMap<Box<str>, u32>,
    types: FxHashMap<Type, u32>,
    /// The pointers whose pointees are being described.
    open_pointers: Vec<Type>,
    functions: FxHashMap<Func, u32>,
}

impl<'a> Writer<'a> {
    #[inline]
    pub(super) fn describes_variables(&self) -> bool {
        self.described.unit != 0
    }

    /// Describes the files and the compilation unit.
    #[cold]
    pub(super) fn describe_source(&mut self, source: &Source) {
        let ranges = self.line_ranges(source.files.len());
        for ((index, file), [first, last]) in source.files.iter().enumerate().zip(ranges) {
            // After `#line`, the numbers may leave the text. Validators then refuse to have both.
            let text = file
                .text
                .as_deref()
                .filter(|text| first > 0 && last as usize <= text.split('\n').count());
            let strings: Vec<_> =
                text.into_iter().flat_map(pieces).map(|piece| self.new_string(piece)).collect();
            let (start, rest) = strings.split_at(strings.len().min(1));
            let id = self.info(Info::Source, &[&[self.files[index]], start].concat());
            self.described.sources.push(id);
            rest.iter().for_each(|&piece| _ = self.info(Info::SourceContinued, &[piece]));
        }
        let Some(&main) = self.described.sources.first() else { return };
        let [version, dwarf, language] =
            [100, 4, source.language as u32].map(|word| self.number(word));
        self.described.unit = self.info(Info::CompilationUnit, &[version, dwarf, main, language]);
        self.described.identity = self.info(Info::Expression, &[]);
    }

    /// The least and the greatest line that is named in each file.
    fn line_ranges(&self, files: usize) -> Vec<[u32; 2]> {
        let functions = self.module.functions.values();
        let inner = functions.flat_map(|it| it.lines.values().flatten().chain(it.scopes.values()));
        let outer = self
            .declared()
            .into_iter()
            .flat_map(|it| it.globals.values().chain(it.members.values().flatten()));
        let mut ranges = vec![[1, 1]; files];
        for line in inner.chain(outer) {
            if let Some([first, last]) = ranges.get_mut(line.file as usize) {
                (*first, *last) = (line.line.min(*first), line.line.max(*last));
            }
        }
        ranges
    }

    fn declared(&self) -> Option<&'a Declarations> {
        self.module.source.as_ref()?.declarations.as_ref()
    }

    /// Describes the globals that have been written, and the entry points.
    pub(super) fn describe_globals(&mut self) {
        let Some(declared) = self.declared().filter(|_| self.describes_variables()) else { return };
        let unit = self.described.unit;
        for (global, data) in self.module.globals.iter() {
            let variable = self.globals[global];
            if let TypeData::Pointer(class, ty) = self.module.types.get(data.ty)
                && let Some(name) = &data.annotations.name
                && variable != 0
                && class != heap::CLASS
            {
                let [name, ty, flags] =
                    [self.string(name), self.describe_type(ty), self.number(IS_DEFINITION)];
                let [file, line, column] = self.place(declared.globals.get(global).copied());
                self.info(
                    Info::GlobalVariable,
                    &[name, ty, file, line, column, unit, name, variable, flags],
                );
            }
        }
        for entry in &self.module.entry_points {
            let function = self.described.functions[&entry.function];
            let [compiler, arguments] = ["raddle", ""].map(|text| self.string(text));
            self.info(Info::EntryPoint, &[function, unit, compiler, arguments]);
        }
    }

    /// Adds an instruction of the set among the declarations.
    fn info(&mut self, info: Info, operands: &[u32]) -> u32 {
        let head = self.info_head(info);
        self.declarations.add_list(Core::ExtInst, &head, operands);
        head[1]
    }

    /// Adds one to the function that is being written.
    fn info_in_code(&mut self, info: Info, operands: &[u32]) {
        let head = self.info_head(info);
        self.code.add_list(Core::ExtInst, &head, operands);
    }

    fn info_head(&mut self, info: Info) -> [u32; 4] {
        [self.type_id(Type::VOID), self.new_id(), self.import_id(SET), info as u32]
    }

    /// The operands for a file, a line and a column.
    fn place(&mut self, line: Option<Line>) -> [u32; 3] {
        let line = line
            .filter(|line| (line.file as usize) < self.described.sources.len())
            .unwrap_or(NOWHERE);
        [
            self.described.sources[line.file as usize],
            self.number(line.line),
            self.number(line.column),
        ]
    }

    fn number(&mut self, number: u32) -> u32 {
        self.literal_id(Type::U32, Some(number.into()))
    }

    fn string(&mut self, text: &str) -> u32 {
        if let Some(&id) = self.described.strings.get(text) {
            return id;
        }
        let id = self.new_string(text);
        self.described.strings.insert(text.into(), id);
        id
    }

    fn new_string(&mut self, text: &str) -> u32 {
        let id = self.new_id();
        self.strings.add_text(Core::String, &[id], text, &[]);
        id
    }
}
