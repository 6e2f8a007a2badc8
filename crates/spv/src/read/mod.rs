//! Reads a SPIR-V module for Vulkan into the IR.
//!
//! Branches may have any shape, blocks may come in any order, and merge instructions are taken as
//! hints, right or wrong. All else that the IR's verifier checks must hold; the rest, such as the
//! rules of Vulkan, is left to `spirv-val`.
//!
//! The input is not trusted: no words make the reader panic, and limits bound the memory that a
//! small module can claim.

mod annotate;
mod body;
mod declare;
mod entry_points;
mod heap;
mod inst;
mod source;

use std::fmt;

use raddle_ir::spirv::{self, AddressingModel, Capability, MemoryModel, Op as Core};
use raddle_ir::verify::Place;
use raddle_ir::{Block, Constant, Func, Function, Global, Module, Type, Value, verify};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::HEADER_WORDS;
use crate::{MAX_ID, Version};
use inst::Inst;

/// Why a module cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadError {
    /// The offset in bytes of the instruction at fault, as `spirv-dis --offsets` shows it.
    pub offset: usize,
    /// Its opcode, unless the fault is in the header.
    pub opcode: Option<u16>,
    /// What is wrong.
    pub message: String,
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(opcode) = self.opcode {
            write!(f, "{} at offset {:#x}: ", crate::opcode_name(opcode), self.offset)?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for ReadError {}

/// The error is boxed to keep results small, since one is returned for every word that is read.
type Result<T, E = Box<ReadError>> = std::result::Result<T, E>;

fn header_error(message: impl Into<String>) -> ReadError {
    ReadError { offset: 0, opcode: None, message: message.into() }
}

/// Whether `bytes` start as a SPIR-V file does, in either byte order.
pub fn is_spirv(bytes: &[u8]) -> bool {
    let magic = spirv::MAGIC_NUMBER;
    bytes.starts_with(&magic.to_le_bytes()) || bytes.starts_with(&magic.to_be_bytes())
}

/// The words of a SPIR-V file in either byte order.
pub fn to_words(bytes: &[u8]) -> Result<Vec<u32>, ReadError> {
    if !is_spirv(bytes) {
        return Err(header_error("this is not a SPIR-V binary: the magic number is missing"));
    }
    let (words, []) = bytes.as_chunks() else {
        return Err(header_error("the module is cut off: its length is not a multiple of 4 bytes"));
    };
    let mut words: Vec<_> = words.iter().map(|&word| u32::from_le_bytes(word)).collect();
    if words[0] != spirv::MAGIC_NUMBER {
        words.iter_mut().for_each(|word| *word = word.swap_bytes());
    }
    Ok(words)
}

/// The module in `words`, and its version. It is valid but for its merge hints.
pub fn read(words: &[u32]) -> Result<(Module, Version), ReadError> {
    let &[spirv::MAGIC_NUMBER, version, _, bound, _, ..] = words else {
        return Err(header_error("this is not a SPIR-V binary: the header is missing or cut off"));
    };
    let [_, major, minor, _] = version.to_be_bytes();
    let version = Version::new(minor).filter(|_| major == 1);
    let version =
        version.ok_or_else(|| header_error(format!("SPIR-V {major}.{minor} is not supported")))?;
    if bound > MAX_ID {
        return Err(header_error(format!(
            "the id bound {bound} is above SPIR-V's limit of {MAX_ID}"
        )));
    }
    let mut reader = Reader { words, position: HEADER_WORDS, bound, ..Reader::default() };
    let count = words.len().min(bound as usize).max(1);
    reader.ids = vec![Id::FREE; count];
    reader.ids[0].entry = Entry::Dropped;
    // This much room spares a small module all growth of these tables.
    reader.places.reserve(words.len() / 4);
    reader.notes.reserve(count.min(64));
    reader.module.types.reserve(count.min(14));
    Ok((reader.module().map_err(|error| *error)?, version))
}

/// What is known of an id.
#[derive(Clone, Copy)]
struct Id {
    entry: Entry,
    /// The last of its names and decorations, until they are taken.
    last_note: Option<annotate::Link>,
}

impl Id {
    const FREE: Self = Self { entry: Entry::Free, last_note: None };
}

/// What an id stands for.
#[derive(Clone, Copy, PartialEq)]
enum Entry {
    Free,
    /// A scalar without annotations. It becomes a [`Constant`] only if a declaration needs that.
    Literal(Type, u64),
    Type(Type),
    Signature,
    Constant(Constant),
    Global(Global),
    Function(Func),
    /// A position in [`Reader::strings`].
    String(u32),
    GlslSet,
    /// Another instruction set, by its name.
    Set(Constant),
    /// Debug information that is not kept, or its instruction set.
    Dropped,
    /// A type or constant that cannot be read, by its position in [`Reader::postponed`].
    Unusable(u32),
    Value(Func, Value),
    Block(Func, Block),
}

/// The module so far, and what each id stands for.
#[derive(Default)]
struct Reader<'a> {
    words: &'a [u32],
    position: usize,
    bound: u32,
    module: Module,
    ids: Vec<Id>,
    strings: Vec<Box<str>>,
    /// The position among the source files of each string that names one.
    files: FxHashMap<u32, u32>,
    notes: Vec<annotate::Note>,
    /// The words of decorations that groups have handed out.
    grouped: usize,
    forward: declare::Forward,
    /// The errors of types and constants that cannot be read. They are reported only at a use.
    postponed: Vec<ReadError>,
    /// Pointer types that are declared with several strides, and yet are one type in the IR.
    ambiguous_strides: FxHashSet<Type>,
    /// Entry points and execution modes, which name what comes later.
    deferred: SmallVec<[Inst<'a>; 4]>,
    /// The functions that are named but not yet defined, each with its first mention.
    undefined: FxHashMap<Func, (u32, Inst<'a>)>,
    /// The position of the instruction that each thing comes from, for what the verifier finds.
    places: Vec<(Place, u32)>,
}

impl<'a> Reader<'a> {
    #[inline]
    fn next(&mut self) -> Result<Option<Inst<'a>>> {
        if self.position == self.words.len() {
            return Ok(None);
        }
        let inst = Inst::at(self.words, self.position)?;
        self.position += 1 + inst.rest.len();
        Ok(Some(inst))
    }

    /// An instruction that is newer than the grammar has no name here, but its extension has one.
    #[cold]
    fn with_extensions(&self, mut error: Box<ReadError>) -> Box<ReadError> {
        let is_unknown = error.opcode.is_some_and(|opcode| Core::from_u32(opcode.into()).is_none());
        if is_unknown && !self.module.extensions.is_empty() {
            let names = self.module.extensions.join(" or ");
            error.message += &format!("; it may belong to {}", names.escape_debug());
        }
        error
    }

    #[inline]
    fn entry(&self, id: u32) -> Entry {
        self.ids.get(id as usize).map_or(Entry::Free, |id| id.entry)
    }

    #[inline]
    fn define(&mut self, inst: &Inst<'_>, id: u32, entry: Entry) -> Result<()> {
        if !matches!(self.ids.get(id as usize), Some(Id { entry: Entry::Free, .. })) {
            self.make_room(inst, id)?;
        }
        self.ids[id as usize].entry = entry;
        Ok(())
    }

    /// Grows the table of ids, which starts no longer than the module because the header's bound
    /// may be far too large.
    #[cold]
    fn make_room(&mut self, inst: &Inst<'_>, id: u32) -> Result<()> {
        if id == 0 || id >= self.bound {
            return Err(inst.error(format!("%{id} is outside the module's bound, {}", self.bound)));
        }
        if (id as usize) < self.ids.len() {
            return Err(inst.error(format!("%{id} is defined twice, or used as something else")));
        }
        self.ids.resize(id as usize + 1, Id::FREE);
        Ok(())
    }

    /// Notes that `place` comes from `inst`.
    #[inline]
    fn locate(&mut self, place: Place, inst: &Inst<'_>) {
        self.places.push((place, inst.position as u32));
    }

    /// An error about the instruction that `place` comes from.
    #[cold]
    fn error_at(&self, place: Place, message: impl Into<String>) -> Box<ReadError> {
        let position = self.places.iter().find(|known| known.0 == place).map(|known| known.1);
        match position.and_then(|position| Inst::at(self.words, position as usize).ok()) {
            Some(inst) => inst.error(message),
            None => header_error(message).into(),
        }
    }

    /// Takes an id, which `pick` must accept.
    #[inline]
    fn take<T>(
        &self,
        inst: &mut Inst<'_>,
        what: &str,
        pick: impl FnOnce(Entry) -> Option<T>,
    ) -> Result<T> {
        let id = inst.word()?;
        pick(self.entry(id)).ok_or_else(|| self.is_not(inst, id, what))
    }

    #[cold]
    fn is_not(&self, inst: &Inst<'_>, id: u32, what: &str) -> Box<ReadError> {
        match self.entry(id) {
            Entry::Unusable(position) => self.postponed[position as usize].clone().into(),
            _ => inst.error(format!("%{id} is not {what}")),
        }
    }

    #[inline]
    fn ty(&self, inst: &mut Inst<'_>) -> Result<Type> {
        self.take(inst, "a type", |entry| if let Entry::Type(ty) = entry { Some(ty) } else { None })
    }

    fn constant(&mut self, inst: &mut Inst<'_>) -> Result<Constant> {
        let id = inst.word()?;
        match self.entry(id) {
            Entry::Constant(constant) => Ok(constant),
            Entry::Literal(ty, bits) => Ok(self.module.constants.scalar(ty, bits)),
            _ => Err(self.is_not(inst, id, "a constant")),
        }
    }

    /// The rest of the operands, which are constants.
    fn constants(&mut self, mut inst: Inst<'_>) -> Result<Vec<Constant>> {
        let mut constants = Vec::with_capacity(inst.rest.len());
        while !inst.rest.is_empty() {
            constants.push(self.constant(&mut inst)?);
        }
        Ok(constants)
    }

    /// Takes the id of a function, which may be defined later.
    fn function(&mut self, inst: &mut Inst<'a>) -> Result<Func> {
        let id = inst.word()?;
        if let Entry::Function(function) = self.entry(id) {
            return Ok(function);
        }
        let function = self.module.functions.push(Function::placeholder());
        self.undefined.insert(function, (id, *inst));
        self.define(inst, id, Entry::Function(function))?;
        Ok(function)
    }

    /// Reads one instruction outside functions, or a whole function.
    fn instruction(&mut self, mut inst: Inst<'a>) -> Result<()> {
        match inst.op()? {
            Core::Capability => {
                let number = inst.word()?;
                if let Some(capability @ (Capability::Kernel | Capability::Linkage)) =
                    Capability::from_u32(number)
                {
                    return Err(inst.error(format!("Vulkan has no capability {capability:?}")));
                }
                self.module.add_capability(number);
            }
            Core::Extension => self.module.extensions.push(inst.string()?.into()),
            Core::MemoryModel => {
                use AddressingModel::{Logical, PhysicalStorageBuffer64};
                let addressing = [Logical as u32, PhysicalStorageBuffer64 as u32];
                inst.choice("addressing model", |model| addressing.contains(&model).then_some(()))?;
                let model = inst.choice("memory model", MemoryModel::from_u32)?;
                self.module.vulkan_memory_model = model == MemoryModel::Vulkan;
            }
            Core::ExtInstImport => {
                let id = inst.word()?;
                let name = inst.string()?;
                let entry = match &*name {
                    crate::GLSL_SET => Entry::GlslSet,
                    "NonSemantic.DebugPrintf" => Entry::Set(self.text(name.into())),
                    _ if name.starts_with("NonSemantic.") => Entry::Dropped,
                    _ => Entry::Set(self.text(name.into())),
                };
                self.define(&inst, id, entry)?;
            }
            Core::EntryPoint | Core::ExecutionMode | Core::ExecutionModeId => {
                self.deferred.push(inst)
            }
            Core::String => {
                let id = inst.word()?;
                let text = inst.string()?;
                self.define(&inst, id, Entry::String(self.strings.len() as u32))?;
                self.strings.push(text.into());
            }
            Core::Source => self.source(inst)?,
            Core::Name | Core::Decorate | Core::DecorateId | Core::DecorateString => {
                self.note(inst, false)?
            }
            Core::MemberName
            | Core::MemberDecorate
            | Core::MemberDecorateString
            | Core::MemberDecorateIdEXT => self.note(inst, true)?,
            Core::GroupDecorate => self.apply_group(inst, false)?,
            Core::GroupMemberDecorate => self.apply_group(inst, true)?,
            Core::Nop
            | Core::DecorationGroup
            | Core::SourceContinued
            | Core::SourceExtension
            | Core::ModuleProcessed
            | Core::Line
            | Core::NoLine => {}
            Core::ExtInst | Core::ExtInstWithForwardRefsKHR if self.drop_debug_info(inst)? => {}
            Core::Function => body::read(self, inst)?,
            _ => self.declaration(inst)?,
        }
        Ok(())
    }

    fn text(&mut self, text: Box<str>) -> Constant {
        self.module.constants.intern(Type::VOID, raddle_ir::ConstantKind::String(text))
    }

    /// Returns whether an extended instruction is one that is not kept.
    fn drop_debug_info(&mut self, inst: Inst<'_>) -> Result<bool> {
        match *inst.rest {
            [_, id, set, ..] if self.entry(set) == Entry::Dropped => {
                self.define(&inst, id, Entry::Dropped).map(|()| true)
            }
            _ => Ok(false),
        }
    }

    fn module(mut self) -> Result<Module> {
        while let Some(inst) = self.next()? {
            self.instruction(inst).map_err(|error| self.with_extensions(error))?;
        }

        self.entry_points()?;

        // Resolve or report the remaining forward references.
        if let Some((id, inst)) = self.undefined.values().min_by_key(|(_, inst)| inst.position) {
            return Err(inst.error(format!("the function %{id} is never defined")));
        }
        self.forward.check()?;
        self.link_counters();
        if self.module.entry_points.is_empty() {
            return Err(header_error("the module has no entry point").into());
        }

        // Verify the result, and trace a fault back to its instruction.
        match verify::verify_code(&self.module) {
            Ok(()) => Ok(self.module),
            Err(error) => Err(self.error_at(error.place, error.message)),
        }
    }
}
