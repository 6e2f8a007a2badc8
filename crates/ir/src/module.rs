//! A module, and what it declares outside functions: constants, globals and entry points.
//!
//! These follow SPIR-V closely, and use its enumerations for decorations, modes and storage
//! classes. So whatever a module from another compiler says can be kept and written again, even if
//! no pass understands it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::entity::{Entity, Table};
use crate::{
    Function, Op, RawDecoration, RawMode, RawOperands, Source, Type, TypeData, Types, Value, entity,
};

entity! {
    /// A handle to a [`Function`].
    pub struct Func = "f"
}

entity! {
    /// A handle to a [`GlobalData`].
    pub struct Global = "g"
}

entity! {
    /// A handle to a [`ConstantData`].
    pub struct Constant = "c"
}

/// A unit of compilation.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The types.
    pub types: Types,
    /// The constants that types, globals and other constants name, and all composite ones.
    pub constants: Constants,
    /// The variables outside functions.
    pub globals: Table<Global, GlobalData>,
    /// The functions.
    pub functions: Table<Func, Function>,
    /// The functions that a pipeline can start.
    pub entry_points: Vec<EntryPoint>,
    /// Capabilities to declare, besides those that the code can be seen to need.
    pub capabilities: Vec<spirv::Capability>,
    /// Further capabilities, which are known only by their numbers.
    pub raw_capabilities: Vec<u32>,
    /// The execution modes that are known only by their numbers.
    pub raw_modes: Vec<RawMode>,
    /// SPIR-V extensions to declare, besides those that the capabilities need.
    pub extensions: Vec<Box<str>>,
    /// Whether the memory model is `Vulkan`, and not `GLSL450`.
    pub vulkan_memory_model: bool,
    /// What it was compiled from.
    pub source: Option<Source>,
}

impl Module {
    /// Adds the capability with this number, unless the module has it.
    pub fn add_capability(&mut self, number: u32) {
        match spirv::Capability::from_u32(number) {
            Some(known) if !self.capabilities.contains(&known) => self.capabilities.push(known),
            None if !self.raw_capabilities.contains(&number) => self.raw_capabilities.push(number),
            _ => {}
        }
    }

    /// The type of an array with a fixed length and no explicit layout.
    pub fn array_type(&mut self, element: Type, length: u32) -> Type {
        let length = Some(self.constants.scalar(Type::U32, length.into()));
        self.types.intern(TypeData::Array { element, length, stride: None })
    }

    /// The element type and length of an array whose length is a plain number.
    pub fn fixed_array(&self, ty: Type) -> Option<(Type, u64)> {
        let TypeData::Array { element, length, .. } = self.types.get(ty) else { return None };
        Some((element, self.constants.bits(length?)?))
    }

    /// The functions that `roots` reach, each after those that it calls, unless they call it too.
    pub fn callees_first(&self, roots: impl IntoIterator<Item = Func>) -> Vec<Func> {
        let mut order = Vec::new();
        let mut seen = Table::filled(self.functions.len(), false);
        let mut stack: SmallVec<[_; 8]> = roots.into_iter().map(|root| (root, false)).collect();
        while let Some((func, is_finished)) = stack.pop() {
            if is_finished {
                order.push(func);
            } else if !std::mem::replace(&mut seen[func], true) {
                stack.push((func, true));
                stack.extend(self.functions[func].callees().rev().map(|callee| (callee, false)));
            }
        }
        order
    }

    /// How many parts make up a value of a composite type, unless that is only known later.
    pub fn part_count(&self, ty: Type) -> Option<u64> {
        match self.types.get(ty) {
            TypeData::Vector(_, count) | TypeData::Matrix { columns: count, .. } => {
                Some(count.into())
            }
            TypeData::Struct(handle) => Some(self.types.structs[handle].members.len() as u64),
            _ => self.fixed_array(ty).map(|(_, length)| length),
        }
    }

    /// The bits of a value of `function`, if it is a scalar that cannot be specialized.
    #[inline]
    pub fn bits(&self, function: &Function, value: Value) -> Option<u64> {
        match function[value].op {
            Op::Constant(constant) => self.constants.bits(constant),
            _ => function.literal(value),
        }
    }
}

/// A name from the source. Nearly all are short enough to need no allocation.
pub type Name = compact_str::CompactString;

/// A name and decorations, which do not affect what a pass may do.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Annotations {
    /// The name in the source.
    pub name: Option<Name>,
    /// The decorations, in order. Most things have a location, an offset, or a set and a binding.
    pub decorations: SmallVec<[Decoration; 2]>,
    /// Those that are known only by their numbers.
    pub raw_decorations: Vec<RawDecoration>,
}

impl Annotations {
    /// A name without decorations.
    pub fn named(name: &str) -> Self {
        Self { name: Some(name.into()), ..Self::default() }
    }

    /// Adds a decoration.
    #[must_use]
    pub fn with(mut self, kind: spirv::Decoration, operands: &[u32]) -> Self {
        self.decorations.push(Decoration::new(kind, operands));
        self
    }

    /// The operands of the decoration `kind`, if it is present.
    #[inline]
    pub fn get(&self, kind: spirv::Decoration) -> Option<&[u32]> {
        self.decorations
            .iter()
            .find(|decoration| decoration.kind == kind)
            .map(|decoration| &decoration.operands[..])
    }

    /// The first operand of the decoration `kind`, such as the number of a `Binding`.
    pub fn word(&self, kind: spirv::Decoration) -> Option<u32> {
        self.get(kind)?.first().copied()
    }

    /// The first operand of the decoration `kind`, which [takes ids](Decoration::takes_ids).
    pub fn constant(&self, kind: spirv::Decoration) -> Option<Constant> {
        self.word(kind).map(|index| Constant::new(index as usize))
    }

    /// The constants that the decorations name, but for the raw ones.
    pub fn known_ids(&self) -> impl Iterator<Item = Constant> {
        let naming = self.decorations.iter().filter(|decoration| decoration.takes_ids());
        naming
            .flat_map(|decoration| &decoration.operands)
            .map(|&index| Constant::new(index as usize))
    }

    /// The constants that the raw decorations name.
    pub fn raw_ids(&self) -> impl Iterator<Item = Constant> {
        self.raw_decorations.iter().flat_map(|decoration| match &decoration.operands {
            RawOperands::Ids(ids) => ids.iter().copied(),
            _ => [].iter().copied(),
        })
    }
}

/// A SPIR-V decoration with its literal operands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decoration {
    /// Which decoration.
    pub kind: spirv::Decoration,
    /// Its operands, as SPIR-V encodes them, or the indices of constants if it [takes ids](Self::takes_ids).
    /// That of `CounterBuffer` is the index of a global.
    pub operands: SmallVec<[u32; 2]>,
}

impl Decoration {
    /// The decoration `kind` with these operands.
    #[inline]
    pub fn new(kind: spirv::Decoration, operands: &[u32]) -> Self {
        Self { kind, operands: SmallVec::from_slice(operands) }
    }

    /// Whether SPIR-V writes it with `OpDecorateId`.
    pub fn takes_ids(&self) -> bool {
        use spirv::Decoration::{
            AlignmentId, ArrayStrideIdEXT, MaxByteOffsetId, OffsetIdEXT, UniformId,
        };
        matches!(
            self.kind,
            UniformId | AlignmentId | MaxByteOffsetId | OffsetIdEXT | ArrayStrideIdEXT
        )
    }
}

/// A variable outside functions.
#[derive(Clone, Debug, PartialEq)]
pub struct GlobalData {
    /// The type of a pointer to it, which gives its storage class.
    pub ty: Type,
    /// Its first value.
    pub initializer: Option<Constant>,
    /// Its name and decorations.
    pub annotations: Annotations,
}

/// A function that a pipeline can start.
#[derive(Clone, Debug, PartialEq)]
pub struct EntryPoint {
    /// The name that the host asks for.
    pub name: Box<str>,
    /// The pipeline stage.
    pub stage: spirv::ExecutionModel,
    /// The code.
    pub function: Func,
    /// The execution modes.
    pub modes: Vec<ExecutionMode>,
    /// Globals that belong to the interface even if the code does not use them.
    pub interface: Vec<Global>,
}

impl EntryPoint {
    /// An entry point called `main`, without modes.
    pub fn main(stage: spirv::ExecutionModel, function: Func) -> Self {
        Self { name: "main".into(), stage, function, modes: Vec::new(), interface: Vec::new() }
    }
}

/// A SPIR-V execution mode.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExecutionMode {
    /// Which mode.
    pub kind: spirv::ExecutionMode,
    /// Its operands. A constant of type `void` is a literal word.
    pub operands: Vec<Constant>,
}

/// A value that is known before the program runs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ConstantData {
    /// Its type.
    pub ty: Type,
    /// Its value.
    pub kind: ConstantKind,
}

/// The value of a constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ConstantKind {
    /// The bits of a scalar, zero-extended.
    Scalar(u64),
    /// The parts of a composite. It is a specialization constant if any part is.
    Composite(Vec<Constant>),
    /// All zeros.
    Null,
    /// Any value.
    Undef,
    /// A scalar that the host may replace, with its default bits. Its `SpecId` is a decoration.
    Specializable(u64),
    /// An operation on constants, computed when the host specializes the module.
    Operation(Op, Vec<Constant>),
    /// Text, of type `void`: the name of an instruction set, or an operand of its instructions.
    String(Box<str>),
}

/// The constants of a module. A constant's operands come before it.
#[derive(Clone, Debug, Default)]
pub struct Constants {
    /// The names and decorations of those constants that have any.
    pub annotations: FxHashMap<Constant, Annotations>,
    data: Table<Constant, ConstantData>,
    handles: FxHashMap<ConstantData, Constant>,
    /// The scalars are most of the constants, and have a table with cheaper keys.
    scalars: FxHashMap<(Type, u64), Constant>,
}

impl Constants {
    /// Makes room for so many more constants.
    pub fn reserve(&mut self, count: usize) {
        self.data.reserve(count);
        self.scalars.reserve(count);
    }

    /// The handle that all equal constants share.
    pub fn intern(&mut self, ty: Type, kind: ConstantKind) -> Constant {
        if let ConstantKind::Scalar(bits) = kind {
            return self.scalar(ty, bits);
        }
        let entry = self.handles.entry(ConstantData { ty, kind });
        *entry.or_insert_with_key(|data| self.data.push(data.clone()))
    }

    /// Adds a constant that has an identity: one that is specializable, named or decorated.
    pub fn add(&mut self, ty: Type, kind: ConstantKind, annotations: Annotations) -> Constant {
        let constant = self.data.push(ConstantData { ty, kind });
        self.annotations.insert(constant, annotations);
        constant
    }

    /// Makes a specializable scalar, which nothing may use, a plain one without annotations.
    pub fn fix(&mut self, constant: Constant) {
        if let ConstantKind::Specializable(bits) = self[constant].kind {
            self.data[constant].kind = ConstantKind::Scalar(bits);
            self.annotations.remove(&constant);
        }
    }

    /// Makes a scalar that is specializable or computed a plain one with these bits. It keeps its name.
    pub fn settle(&mut self, constant: Constant, bits: u64) {
        self.handles.remove(&self.data[constant]);
        self.data[constant].kind = ConstantKind::Scalar(bits);
        if let Some(annotations) = self.annotations.get_mut(&constant) {
            annotations.decorations.clear();
        }
    }

    /// The scalar of type `ty` with these bits.
    #[inline]
    pub fn scalar(&mut self, ty: Type, bits: u64) -> Constant {
        let add = || self.data.push(ConstantData { ty, kind: ConstantKind::Scalar(bits) });
        *self.scalars.entry((ty, bits)).or_insert_with(add)
    }

    /// The bits of a scalar that cannot be specialized.
    pub fn bits(&self, constant: Constant) -> Option<u64> {
        match self[constant].kind {
            ConstantKind::Scalar(bits) => Some(bits),
            _ => None,
        }
    }

    /// Whether any is a specialization constant, or is computed as one is.
    pub fn can_be_specialized(&self) -> bool {
        let mut kinds = self.table().values().map(|data| &data.kind);
        kinds.any(|kind| {
            matches!(kind, ConstantKind::Specializable(_) | ConstantKind::Operation(..))
        })
    }

    /// The id by which the host sets a specializable scalar.
    pub fn spec_id(&self, constant: Constant) -> Option<u32> {
        self.annotations.get(&constant)?.word(spirv::Decoration::SpecId)
    }

    /// All constants.
    pub fn table(&self) -> &Table<Constant, ConstantData> {
        &self.data
    }
}

impl std::ops::Index<Constant> for Constants {
    type Output = ConstantData;

    fn index(&self, constant: Constant) -> &ConstantData {
        &self.data[constant]
    }
}
