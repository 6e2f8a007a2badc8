//! Reflection: finds what a host must know about shaders to build a Vulkan pipeline for them.
//!
//! ```
//! use raddle::glsl::Compiler;
//! use raddle::reflect::{DescriptorType, Reflection};
//! use raddle::translate::Shader;
//!
//! let source = "#version 450
//!     layout(set = 1, binding = 2) uniform sampler2D layers[4];
//!     layout(location = 0) out vec4 color;
//!     void main() { color = texture(layers[3], vec2(0.5)); }";
//! let words = Compiler::new().compile("sky.frag", source)?.output;
//! let reflection = Reflection::new(&[Shader::from_words(&words)?])?;
//! let layers = reflection.binding("layers").unwrap();
//! assert_eq!((layers.set, layers.binding, layers.count), (1, 2, Some(4)));
//! assert_eq!(layers.descriptor_type, DescriptorType::CombinedImageSampler);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Module::reflect`](crate::glsl::Module::reflect) does the same for GLSL. A name is empty where
//! the shader has none. With the feature `serde`, every type here can be serialized.

// `types`, `vulkan` and `target` define the results. The other modules each fill in one part of them.
mod blocks;
mod constants;
mod interface;
mod resources;
#[cfg(feature = "serde")]
mod serialize;
mod target;
mod types;
mod vulkan;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fmt;

use raddle_ir::entity::Table;
use raddle_ir::spirv::StorageClass;
use raddle_ir::{self as ir, Annotations, Func, Global, Module, Op, TypeData};
use raddle_spv::Requirements;

pub(crate) use self::constants::specialization_constants;
pub use self::target::{Target, TargetEntryPoint, TargetResource};
pub use self::types::{
    Attribute, Binding, Block, Dimension, EntryPoint, Member, PushConstantRange, PushConstants,
    Qualifiers, Reflection, Resource, Set, SpecializationConstant, Type, Variable,
};
pub use self::vulkan::{DescriptorType, Format, Stages};
use crate::glsl::{Stage, Value};
use crate::translate::{Shader, Version, WriteError};

/// Why shaders cannot be reflected.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The variable with this name is used, but is not a resource that Vulkan can bind.
    NotBindable(String),
    /// A length or size is not a 32-bit unsigned integer, or cannot be computed.
    BadSize,
    /// The constant with this id cannot hold the value that it was given.
    BadValue(u32),
    /// Written out in full, the types would be too large or too deep.
    TooLarge,
    /// SPIR-V cannot hold a shader, so what its module would declare is not known.
    Write(WriteError),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotBindable(name) => {
                write!(f, "the uniform {name:?} has no binding, or no type of Vulkan descriptor")
            }
            Self::BadSize => {
                f.write_str("an array or workgroup has a size that is no number from 0 to 2^32 - 1")
            }
            Self::BadValue(id) => write!(f, "the constant with the id {id} cannot hold its value"),
            Self::TooLarge => write!(
                f,
                "the reflection would take over {} MiB, or nest over {MAX_DEPTH} structs",
                BUDGET >> 20
            ),
            Self::Write(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

type Result<T> = std::result::Result<T, Error>;

/// A struct is written out wherever it is used, which can take exponential space. So all work is
/// charged, in rough bytes, against this budget. The number is a choice.
const BUDGET: usize = 128 << 20;
/// What one member, dimension or attribute is charged, besides its name. It is a rough estimate.
const ITEM_BYTES: usize = 256;
/// How deeply structs may nest, which bounds the recursion over them.
const MAX_DEPTH: usize = 64;

impl Reflection {
    /// Reflects all entry points of `shaders` as one pipeline.
    pub fn new(shaders: &[Shader]) -> Result<Self> {
        Self::specialized(shaders, &[])
    }

    /// Like [`Self::new`], with values for the specialization constants that have these ids. Array
    /// lengths and workgroup sizes are computed from those values.
    pub fn specialized(shaders: &[Shader], values: &[(u32, Value)]) -> Result<Self> {
        let mut reflection = Self::default();
        let budget = Cell::new(BUDGET);
        let mut resources = resources::Collection::default();
        for shader in shaders {
            let module = shader.module();
            let version = shader.options.version;
            let mut reader = Reader {
                module,
                values: constants::specialize(&module.constants, values)?,
                references: blocks::References::after(reflection.references.len()),
                budget: &budget,
            };
            // Reflect each entry point, and record which stages use each global.
            let mut users = Table::filled(module.globals.len(), Stages::NONE);
            let names: Table<Func, Named> = module.functions.values().map(Named::by).collect();
            let first_entry = reflection.entry_points.len();
            for entry in &module.entry_points {
                let globals = reader.static_uses(entry, version, &names)?;
                globals.iter().for_each(|&global| users[global] |= entry.stage.into());
                reflection.entry_points.push(reader.entry_point(entry, &globals)?);
            }
            for (global, &stages) in users.iter() {
                resources.add(&mut reader, global, stages)?;
            }
            reflection.specialization_constants.extend(specialization_constants(module));
            reflection.references.extend(reader.referenced_blocks()?);
            reader.add_requirements(shader, &mut reflection.entry_points[first_entry..])?;
        }
        // Combine what the shaders declare into one pipeline layout.
        resources.finish(&mut reflection);
        constants::merge(&mut reflection.specialization_constants);
        Ok(reflection)
    }

    /// The bindings of all sets.
    pub fn bindings(&self) -> impl Iterator<Item = &Binding> {
        self.sets.iter().flat_map(|set| &set.bindings)
    }

    /// The binding of the variable or block with this name.
    pub fn binding(&self, name: &str) -> Option<&Binding> {
        let has_name = |resource: &Resource| {
            resource.name == name || resource.block.as_ref().is_some_and(|block| block.name == name)
        };
        self.bindings().find(|binding| binding.resources.iter().any(has_name))
    }

    /// The first entry point of this stage.
    pub fn entry_point(&self, stage: Stage) -> Option<&EntryPoint> {
        self.entry_points.iter().find(|entry| entry.stage == stage)
    }
}

/// The globals and functions that the code of one function refers to.
struct Named {
    globals: BTreeSet<Global>,
    callees: BTreeSet<Func>,
}

impl Named {
    fn by(function: &ir::Function) -> Self {
        let mut globals = BTreeSet::new();
        for block in function.blocks.values() {
            let operands = block.insts.iter().flat_map(|&inst| function.args(inst)).copied();
            for value in operands.chain(block.terminator.uses()) {
                if let Op::Global(global) = function[value].op {
                    globals.insert(global);
                }
            }
        }
        Self { globals, callees: function.callees().collect() }
    }
}

/// Reflects one module. Its methods are spread over the submodules.
struct Reader<'a> {
    module: &'a Module,
    values: ir::constant::Values,
    references: blocks::References,
    budget: &'a Cell<usize>,
}

impl Reader<'_> {
    /// Charges `bytes` against the budget.
    fn spend(&self, bytes: usize) -> Result<()> {
        self.budget.set(self.budget.get().checked_sub(bytes).ok_or(Error::TooLarge)?);
        Ok(())
    }

    /// Charges for an item that is nested `depth` structs deep, and returns its name.
    fn name(&self, annotations: &Annotations, depth: usize) -> Result<String> {
        let name = annotations.name.as_deref().unwrap_or_default();
        let decorations = annotations.decorations.len();
        if depth > MAX_DEPTH {
            return Err(Error::TooLarge);
        }
        self.spend(ITEM_BYTES + 32 * depth + name.len() + 8 * decorations)?;
        Ok(name.into())
    }

    /// Gives the entry points of `shader` what its module declares. Only the writer knows that, and
    /// Vulkan asks for all of it whichever entry point a pipeline uses.
    fn add_requirements(&self, shader: &Shader, entries: &mut [EntryPoint]) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let words = shader.clone().write_spirv().map_err(Error::Write)?;
        let Requirements { capabilities, extensions } = raddle_spv::requirements(&words);
        let bytes = capabilities.iter().chain(&extensions).map(|name| 32 + name.len()).sum();
        for entry in entries {
            self.spend(bytes)?;
            entry.capabilities.clone_from(&capabilities);
            entry.extensions.clone_from(&extensions);
        }
        Ok(())
    }

    /// The storage class of a global, and the type of what it holds.
    fn variable(&self, global: Global) -> (StorageClass, ir::Type) {
        match self.module.types.get(self.module.globals[global].ty) {
            TypeData::Pointer(class, ty) => (class, ty),
            _ => unreachable!("a global has the type of a pointer"),
        }
    }

    /// The globals that Vulkan counts as statically used: those that the code names, and those that
    /// `OpEntryPoint` lists. Before SPIR-V 1.4, that lists only inputs and outputs.
    fn static_uses(
        &self,
        entry: &ir::EntryPoint,
        version: Version,
        names: &Table<Func, Named>,
    ) -> Result<BTreeSet<Global>> {
        let is_listed = |&global: &Global| {
            version.minor() >= 4
                || matches!(self.variable(global).0, StorageClass::Input | StorageClass::Output)
        };
        let mut globals: BTreeSet<_> = entry.interface.iter().copied().filter(is_listed).collect();
        let mut pending = vec![entry.function];
        let mut seen = BTreeSet::new();
        while let Some(function) = pending.pop() {
            let Named { globals: own, callees } = &names[function];
            self.spend(4 * (1 + own.len() + callees.len()))?;
            globals.extend(own);
            pending.extend(callees.iter().filter(|&&callee| seen.insert(callee)));
        }
        Ok(globals)
    }
}
