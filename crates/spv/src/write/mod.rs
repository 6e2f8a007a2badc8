//! Writes a module as SPIR-V.
//!
//! Functions are written first, from the entry points on, and whatever they name is declared when
//! it is first needed. So nothing unused is written, and the same module always gives the same
//! words. The capabilities and extensions follow from what was written.
//!
//! | Module | Job |
//! |---|---|
//! | `section` | Encodes instructions |
//! | `declare` | Writes types, constants, globals and their decorations |
//! | `blocks`, `code` | Order the blocks of a function, and write them |
//! | `needs` | Collects the capabilities and extensions |
//! | `heap`, `workgroup` | Descriptor heaps and the workgroup's size, whose forms differ from the IR's |
//! | `debug` | Describes the source to a debugger |

mod blocks;
mod code;
mod debug;
mod declare;
mod heap;
mod needs;
mod section;
mod workgroup;

use std::fmt;

use raddle_ir::entity::Table;
use raddle_ir::intrinsic::capability;
use raddle_ir::order::sort;
use raddle_ir::spirv::{self, AddressingModel, Capability, MemoryModel, Op as Core, StorageClass};
use raddle_ir::{Constant, ConstantKind, EntryPoint, Func, Global, Module, Op, Type, TypeData};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::MAX_ID;
use debug::Described;
use needs::Narrow;
use section::{MAX_WORDS, Section, pieces};

/// A version of SPIR-V.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(u8);

impl Version {
    /// SPIR-V `1.minor`, from 1.0 to 1.6.
    pub const fn new(minor: u8) -> Option<Self> {
        if minor <= 6 { Some(Self(minor)) } else { None }
    }

    /// The newest version that every driver for Vulkan `1.minor` takes.
    pub const fn for_vulkan(minor: u8) -> Self {
        Self(match minor {
            0 => 0,
            1 => 3,
            2 => 5,
            _ => 6,
        })
    }

    /// The number after the point.
    pub const fn minor(self) -> u8 {
        self.0
    }

    /// Its word in a module's header.
    pub const fn word(self) -> u32 {
        capability::version(self.0 as u32)
    }
}

/// How to write a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// The version to declare. The default is 1.0.
    pub version: Version,
    /// Whether to write names, as is the default.
    pub names: bool,
    /// Whether to write the functions, globals and named constants that nothing uses too.
    pub keep_unused: bool,
}

impl Options {
    /// The defaults for Vulkan `1.minor`.
    pub const fn vulkan(minor: u8) -> Self {
        Self { version: Version::for_vulkan(minor), names: true, keep_unused: false }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::vulkan(0)
    }
}

/// Why a module cannot be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteError {
    /// Vulkan needs an entry point.
    NoEntryPoint,
    /// SPIR-V has no such instruction: it should have been expanded.
    NoEncoding(Op),
    /// An instruction with this opcode would be longer than 65,535 words.
    TooLong(u16),
    /// The module would have more ids than drivers must accept.
    TooManyIds,
}

impl fmt::Display for WriteError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NoEntryPoint => write!(f, "the module has no entry point"),
            Self::NoEncoding(op) => write!(f, "SPIR-V has no instruction for `{op}`"),
            Self::TooLong(opcode) => {
                let name = crate::opcode_name(opcode);
                write!(f, "an {name} would be longer than SPIR-V's limit of {MAX_WORDS} words")
            }
            Self::TooManyIds => write!(f, "the module needs more than SPIR-V's {MAX_ID} ids"),
        }
    }
}

impl std::error::Error for WriteError {}

/// The words of `module`, which must be valid and whose functions must be structured.
pub fn write(module: &Module, options: &Options) -> Result<Vec<u32>, WriteError> {
    if module.entry_points.is_empty() {
        return Err(WriteError::NoEntryPoint);
    }

    // Write the functions. A call queues its callee, and each declaration is written at its first
    // use.
    let mut writer = Writer::new(module, *options);
    writer.source();
    writer.declare_workgroup_size();
    for entry in &module.entry_points {
        writer.function_id(entry.function);
    }
    if options.keep_unused {
        module.functions.keys().for_each(|function| _ = writer.function_id(function));
    }
    let mut written = 0;
    while let Some(&function) = writer.function_queue.get(written) {
        writer.function(function);
        written += 1;
    }

    // Declare what must be there even if no code uses it: the host may set a specialization
    // constant, and a built-in constant takes effect by its decoration.
    for (constant, data) in module.constants.table().iter() {
        let is_visible = |annotations: &raddle_ir::Annotations| {
            options.keep_unused || annotations.get(spirv::Decoration::BuiltIn).is_some()
        };
        if writer.workgroup_axis(constant).is_some() {
            continue;
        }
        if matches!(data.kind, ConstantKind::Specializable(_))
            || !module.constants.annotations.is_empty()
                && module.constants.annotations.get(&constant).is_some_and(is_visible)
        {
            writer.constant_id(constant);
        }
    }
    if options.keep_unused {
        module.globals.keys().for_each(|global| _ = writer.global_id(global));
    }

    // The entry points come last, because they list the globals that their code uses.
    let mut entries = Section::with_capacity(32);
    module.entry_points.iter().for_each(|entry| writer.entry_point(entry, &mut entries));
    // Modes belong to the function, which several entry points may share.
    let mut has_modes = Table::filled(module.functions.len(), false);
    for entry in &module.entry_points {
        if !std::mem::replace(&mut has_modes[entry.function], true) {
            writer.modes(entry, &mut entries);
        }
    }
    writer.describe_globals();
    writer.finish(entries)
}

/// A type that has been declared, and the narrow scalars in it.
#[derive(Clone, Copy)]
struct TypeInfo {
    id: u32,
    narrow: Narrow,
}

/// A constant's id, and whether it depends on specialization.
#[derive(Clone, Copy, Default)]
struct ConstantInfo {
    id: u32,
    is_specialized: bool,
}

/// Something that a function names.
#[derive(Clone, Copy)]
enum Use {
    Global(Global),
    Call(Func),
}

#[derive(Clone, Default)]
struct FunctionInfo {
    id: u32,
    /// Its part of [`Writer::uses`].
    uses: std::ops::Range<usize>,
}

/// The sections so far, and the id of all that has been declared. An id of 0 means that there is
/// none yet.
struct Writer<'a> {
    module: &'a Module,
    options: Options,
    next_id: u32,
    /// Writing goes on after an error, so that the many small steps need not return a `Result`.
    error: Option<WriteError>,
    capabilities: SmallVec<[Capability; 16]>,
    /// Those that the `spirv` crate does not know, by their numbers.
    raw_capabilities: Vec<u32>,
    extensions: SmallVec<[&'a str; 4]>,
    imports: SmallVec<[(&'a str, u32); 2]>,
    /// The strings and source text.
    strings: Section,
    names: Section,
    decorations: Section,
    declarations: Section,
    code: Section,
    types: FxHashMap<Type, TypeInfo>,
    /// The kinds of narrow scalars that have been declared.
    narrow: Narrow,
    signatures: FxHashMap<SmallVec<[u32; 4]>, u32>,
    /// The id of the untyped pointer type of each storage class.
    untyped_pointers: Vec<(StorageClass, u32)>,
    /// Whether the module has a descriptor heap.
    has_heaps: bool,
    /// Scalars by their bits, and undefined values.
    literals: FxHashMap<(Type, Option<u64>), u32>,
    constants: Table<Constant, ConstantInfo>,
    /// The built-in constant, once it is declared.
    workgroup_size: Option<Constant>,
    globals: Table<Global, u32>,
    functions: Table<Func, FunctionInfo>,
    /// The functions that have an id, in the order in which they are written.
    function_queue: SmallVec<[Func; 8]>,
    /// What each function names, from which the interfaces of the entry points follow.
    uses: SmallVec<[Use; 16]>,
    /// The id of each source file's name.
    files: Vec<u32>,
    /// What has been described to a debugger.
    described: Described,
}

impl<'a> Writer<'a> {
    fn new(module: &'a Module, options: Options) -> Self {
        // The capacities are guesses that let a small shader be written with few reallocations.
        let values: usize = module.functions.values().map(|function| function.value_count()).sum();
        let mut writer = Self {
            module,
            options,
            next_id: 1,
            error: None,
            capabilities: SmallVec::from_slice(&[Capability::Shader]),
            raw_capabilities: module.raw_capabilities.clone(),
            extensions: module.extensions.iter().map(|name| &**name).collect(),
            imports: SmallVec::new(),
            strings: Section::default(),
            names: Section::with_capacity(128),
            decorations: Section::with_capacity(128),
            declarations: Section::with_capacity(224),
            code: Section::with_capacity(32 + 6 * values),
            types: FxHashMap::with_capacity_and_hasher(28, Default::default()),
            narrow: Narrow::NONE,
            signatures: FxHashMap::default(),
            untyped_pointers: Vec::new(),
            has_heaps: module
                .globals
                .values()
                .any(|data| raddle_ir::heap::is_pointer(&module.types, data.ty)),
            literals: FxHashMap::with_capacity_and_hasher(
                14.max(values / 10) + module.constants.table().len(),
                Default::default(),
            ),
            constants: Table::filled(module.constants.table().len(), ConstantInfo::default()),
            workgroup_size: None,
            globals: Table::filled(module.globals.len(), 0),
            functions: Table::filled(module.functions.len(), FunctionInfo::default()),
            function_queue: SmallVec::new(),
            uses: SmallVec::new(),
            files: Vec::new(),
            described: Described::default(),
        };
        module.capabilities.iter().for_each(|&capability| writer.require(capability));
        writer
    }

    #[inline]
    fn new_id(&mut self) -> u32 {
        self.next_id += 1;
        self.next_id - 1
    }

    fn function_id(&mut self, function: Func) -> u32 {
        if self.functions[function].id == 0 {
            self.functions[function].id = self.new_id();
            self.function_queue.push(function);
        }
        self.functions[function].id
    }

    fn import_id(&mut self, name: &'a str) -> u32 {
        if let Some(&(_, id)) = self.imports.iter().find(|import| import.0 == name) {
            return id;
        }
        if name.starts_with("NonSemantic.") {
            self.require_extension("SPV_KHR_non_semantic_info", 6);
        }
        self.imports.push((name, self.next_id));
        self.new_id()
    }

    /// Writes the names and texts of the source files. A long text is continued in further
    /// instructions.
    fn source(&mut self) {
        let Some(source) = &self.module.source else { return };
        let head = [source.language as u32, source.version];
        for file in &source.files {
            let id = self.new_id();
            self.strings.add_text(Core::String, &[id], &file.name, &[]);
            self.files.push(id);
        }
        if source.declarations.is_some() {
            self.describe_source(source);
        }
        if source.files.is_empty() || self.describes_variables() {
            return self.strings.add(Core::Source, head);
        }
        for (file, &id) in source.files.iter().zip(&self.files) {
            let operands = [head[0], head[1], id];
            let Some(text) = &file.text else {
                self.strings.add(Core::Source, operands);
                continue;
            };
            for (index, piece) in pieces(text).enumerate() {
                match index {
                    0 => self.strings.add_text(Core::Source, &operands, piece, &[]),
                    _ => self.strings.add_text(Core::SourceContinued, &[], piece, &[]),
                }
            }
        }
    }

    /// The globals of an entry point's interface, and those that its functions use.
    fn globals_of(&self, entry: &EntryPoint) -> SmallVec<[Global; 16]> {
        let mut globals = SmallVec::from_slice(&entry.interface);
        let mut pending = SmallVec::<[Func; 8]>::from_slice(&[entry.function]);
        let mut is_seen = rustc_hash::FxHashSet::default();
        while let Some(function) = pending.pop() {
            for &used in &self.uses[self.functions[function].uses.clone()] {
                match used {
                    Use::Global(global) => globals.push(global),
                    Use::Call(callee) => pending.extend(is_seen.insert(callee).then_some(callee)),
                }
            }
        }
        sort(&mut globals);
        globals.dedup();
        globals
    }

    fn entry_point(&mut self, entry: &EntryPoint, out: &mut Section) {
        self.require_for_stage(entry.stage);
        let mut interface = SmallVec::<[u32; 16]>::new();
        for global in self.globals_of(entry) {
            let id = self.global_id(global);
            let data = &self.module.globals[global];
            self.require_for_builtin(&data.annotations, entry.stage);
            // Before SPIR-V 1.4, an interface lists only the inputs and outputs.
            if self.options.version.minor() >= 4
                || matches!(
                    self.module.types.get(data.ty),
                    TypeData::Pointer(StorageClass::Input | StorageClass::Output, _)
                )
            {
                interface.push(id);
            }
        }
        let head = [entry.stage as u32, self.functions[entry.function].id];
        out.add_text(Core::EntryPoint, &head, &entry.name, &interface);
    }

    fn modes(&mut self, entry: &EntryPoint, out: &mut Section) {
        entry.modes.iter().for_each(|mode| self.require_for_mode(mode.kind));
        let known = entry.modes.iter().map(|mode| (mode.kind as u32, &mode.operands));
        let raw = self.module.raw_modes.iter().filter(|mode| mode.function == entry.function);
        for (number, operands) in known.chain(raw.map(|mode| (mode.number, &mode.operands))) {
            let has_ids =
                operands.iter().any(|&operand| self.module.constants[operand].ty != Type::VOID);
            let operands: SmallVec<[u32; 4]> =
                operands.iter().map(|&operand| self.mode_operand(operand)).collect();
            let op = if has_ids { Core::ExecutionModeId } else { Core::ExecutionMode };
            out.add_list(op, &[self.functions[entry.function].id, number], &operands);
        }
    }

    /// An `undef` stands for its type.
    fn mode_operand(&mut self, operand: Constant) -> u32 {
        match &self.module.constants[operand] {
            data if data.kind == ConstantKind::Undef => self.type_id(data.ty),
            _ => self.constant_id(operand),
        }
    }

    /// Puts the header, the capabilities and the extensions before the sections.
    fn finish(mut self, entries: Section) -> Result<Vec<u32>, WriteError> {
        self.complete_requirements();
        let Self { strings, names, decorations, declarations, code, .. } = &self;
        let sections = [&entries, strings, names, decorations, declarations, code];
        let length: usize = sections.iter().map(|section| section.words.len()).sum();
        let head_length = 32 + 2 * self.capabilities.len() + 16 * self.extensions.len();
        let mut out = Section::with_capacity(length + head_length);
        out.words.extend([spirv::MAGIC_NUMBER, self.options.version.word(), 0, self.next_id, 0]);
        self.capabilities
            .iter()
            .for_each(|&capability| out.add(Core::Capability, [capability as u32]));
        self.raw_capabilities.iter().for_each(|&number| out.add(Core::Capability, [number]));
        self.extensions.iter().for_each(|name| out.add_text(Core::Extension, &[], name, &[]));
        for &(name, id) in &self.imports {
            out.add_text(Core::ExtInstImport, &[id], name, &[]);
        }
        let addressing = match self.has(Capability::PhysicalStorageBufferAddresses) {
            true => AddressingModel::PhysicalStorageBuffer64,
            false => AddressingModel::Logical,
        };
        let is_vulkan = self.module.vulkan_memory_model;
        let memory = if is_vulkan { MemoryModel::Vulkan } else { MemoryModel::GLSL450 };
        out.add(Core::MemoryModel, [addressing as u32, memory as u32]);
        for section in sections {
            out.words.extend_from_slice(&section.words);
            out.overflow = out.overflow.or(section.overflow);
        }
        let too_many = (self.next_id > MAX_ID).then_some(WriteError::TooManyIds);
        self.error.or(out.overflow.map(WriteError::TooLong)).or(too_many).map_or(Ok(out.words), Err)
    }
}
