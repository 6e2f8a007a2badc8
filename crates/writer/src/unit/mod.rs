//! What a shader declares outside its functions, which is the rest of the translation unit.
//! Lowering asks the [`Unit`] for the names of types and constants, and each is declared when it is
//! first named. Variables are declared last, because the way that they are used decides some of
//! their qualifiers.

pub(crate) mod constants;
pub(crate) mod decorations;
pub(crate) mod literals;
mod shape;
mod specialization;
pub(crate) mod types;
mod variables;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use raddle_glsl_tables::availability::{Availability, Extension, Extensions};
use raddle_ir::entity::Table;
use raddle_ir::intrinsic::capability;
use raddle_ir::spirv::{Capability, Decoration, ExecutionModel};
use raddle_ir::{Constant, EntryPoint, Func, Global, Line, Module, Struct, Type, constant};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

pub(crate) use constants::{Known, Spelled};
pub(crate) use decorations::Target;
pub(crate) use literals::{number, quoted, unsigned};
pub(crate) use shape::Shape;
pub(crate) use variables::{Pending, Variable, View};

use crate::dialect;
use crate::function::Signature;
use crate::language::glsl::{builtins, heaps, layout, padding};
use crate::language::{Backend, Syntax};
use crate::legalize::Facts;
use crate::names::Names;
use crate::text::{Text, ToCompactString, concat, text};
use crate::{Language, Options, Result, Unsupported};

/// The types of a typical shader. Room for them spares a small table its first rounds of growth.
const FEW: usize = 14;

/// What a pointer or a handle is derived from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Root {
    Global(Global),
    /// A buffer reference, by what it points to.
    Reference(Type),
    /// The images or blocks of this type that the descriptors in heaps lead to.
    Described(Type),
}

/// What the uses of a root say about it.
#[derive(Clone, Default)]
pub(crate) struct Usage {
    /// The widest scope that its accesses are made available or visible to, if they are not private.
    pub coherence: Option<&'static str>,
    pub is_volatile: bool,
    /// Whether it is read though it is decorated as `NonReadable`.
    pub reads_write_only: bool,
    /// Whether it is written though it is decorated as `NonWritable`.
    pub writes_read_only: bool,
    /// What a combined sampler is declared as, once a use has decided that.
    pub view: Option<View>,
    /// Its other views, and their names.
    pub twins: Vec<(View, Text)>,
}

/// The declarations so far, and the name that each thing has been given.
pub(crate) struct Unit<'a> {
    pub module: &'a Module,
    pub entry: &'a EntryPoint,
    pub options: &'a Options,
    pub facts: &'a Facts,
    pub backend: &'static dyn Backend,
    pub syntax: Syntax,
    /// What has been declared, if the language is a dialect.
    pub state: dialect::State,
    /// The place in the source that is being written.
    pub line: Option<Line>,
    /// The first thing that was found lacking by code that gives no result.
    pub lack: Option<(Unsupported, Option<Line>)>,
    /// The name by which the host finds each resource.
    pub resource_names: FxHashMap<Global, Text>,
    /// The lines of the preprocessor that give specialization constants their defaults.
    pub macros: BTreeMap<u32, Text>,
    /// The types of samplers and images, for which GLSL ES needs a precision.
    pub opaque_types: BTreeSet<Text>,
    /// The clip and cull distances so far.
    pub distances: u64,
    pub warnings: Vec<String>,
    pub names: Names,
    pub usage: FxHashMap<Root, Usage>,
    /// Those that have been written.
    pub functions: Table<Func, Option<Signature>>,
    pub variables: BTreeMap<Global, Variable>,
    /// The functions that are handed to built-in functions.
    pub callbacks: FxHashSet<Func>,
    pub heaps: heaps::Heaps,
    pub extensions: BTreeSet<&'static str>,
    /// The layout qualifiers of the stage.
    pub modes: String,
    /// The modes that are attributes of `main`.
    pub main_attributes: Text,
    /// Structs, constants and the prototypes of SPIR-V instructions, each after what it names.
    pub declarations: String,
    pub type_names: FxHashMap<Type, types::TypeName>,
    pub members: FxHashMap<Struct, Rc<[Text]>>,
    pub structs: FxHashMap<Struct, Text>,
    /// The name that has been declared for each text, so that equal things share one.
    pub declared: FxHashMap<Text, Text>,
    /// The buffer references, by what they point to.
    pub references: Vec<(Type, Text)>,
    pub reference_names: FxHashMap<Type, Text>,
    /// For arrays and structs, whether they hold an array that the host can resize.
    pub specialized_lengths: FxHashMap<Type, bool>,
    /// Whether the module has any specialization constant.
    pub can_be_specialized: bool,
    pub constants: Table<Constant, Option<Result<Spelled>>>,
    /// What is declared `const`, with its type if it can be specialized.
    pub constant_names: FxHashMap<Text, Option<Type>>,
    pub zeros: FxHashMap<Type, Spelled>,
    /// The constant that is declared with each `SpecId`.
    pub owners: FxHashMap<u32, Constant>,
    /// The size of the workgroup along each axis.
    pub workgroup_sizes: &'a [Constant],
    pub has_long_sample_mask: bool,
    /// The value of each constant if the host specializes nothing.
    pub defaults: constant::Values,
    pub rooms: layout::Rooms,
    /// The layout of each block, by its type and whether it is a uniform buffer.
    pub layouts: FxHashMap<(Type, bool), Option<Rc<layout::BlockLayout>>>,
    /// The declarations of the structs in those blocks that need padding.
    pub padded_structs: FxHashMap<(Struct, padding::Padding), Option<padding::Padded>>,
    /// The kinds of decorations on the members of each struct, however deep.
    pub nested: FxHashMap<Struct, Rc<[Decoration]>>,
}

impl<'a> Unit<'a> {
    pub(crate) fn new(
        module: &'a Module,
        entry: &'a EntryPoint,
        options: &'a Options,
        facts: &'a Facts,
    ) -> Self {
        let backend = options.language.backend();
        Self {
            module,
            entry,
            options,
            facts,
            backend,
            syntax: options.language.syntax(),
            state: dialect::State::default(),
            line: None,
            lack: None,
            resource_names: FxHashMap::default(),
            macros: BTreeMap::new(),
            opaque_types: BTreeSet::new(),
            distances: 0,
            warnings: Vec::new(),
            names: Names::new(backend),
            usage: FxHashMap::default(),
            functions: Table::new(),
            variables: BTreeMap::new(),
            callbacks: FxHashSet::default(),
            heaps: heaps::Heaps::default(),
            extensions: BTreeSet::new(),
            modes: String::new(),
            main_attributes: Text::default(),
            declarations: String::new(),
            type_names: FxHashMap::with_capacity_and_hasher(FEW, FxBuildHasher),
            members: FxHashMap::default(),
            structs: FxHashMap::default(),
            declared: FxHashMap::default(),
            references: Vec::new(),
            reference_names: FxHashMap::default(),
            can_be_specialized: module.constants.can_be_specialized(),
            constants: Table::new(),
            specialized_lengths: FxHashMap::default(),
            zeros: FxHashMap::default(),
            constant_names: FxHashMap::default(),
            owners: FxHashMap::default(),
            workgroup_sizes: &[],
            has_long_sample_mask: builtins::has_long_sample_mask(module),
            defaults: constant::evaluate(&module.constants, |_| None),
            rooms: layout::Rooms::default(),
            layouts: FxHashMap::default(),
            padded_structs: FxHashMap::default(),
            nested: FxHashMap::default(),
        }
    }

    pub(crate) fn signature(&self, function: Func) -> &Signature {
        self.functions[function].as_ref().expect("callees are written first")
    }

    pub(crate) fn is_glsl(&self) -> bool {
        self.options.language.is_glsl()
    }

    pub(crate) fn is_vulkan(&self) -> bool {
        self.options.language == Language::Glsl
    }

    pub(crate) fn is_opengl(&self) -> bool {
        self.options.language.is_opengl()
    }

    /// Notes that the language lacks `what`, which ends the work once the caller is done.
    pub(crate) fn lacks(&mut self, what: impl Into<String>) {
        self.lack.get_or_insert((Unsupported(what.into()), self.line));
    }

    /// Fails if anything has been found lacking.
    #[inline]
    pub(crate) fn check(&mut self) -> Result<()> {
        let Some((lack, line)) = &self.lack else { return Ok(()) };
        self.line = *line;
        Err(lack.clone())
    }

    pub(crate) fn enable(&mut self, extension: &'static str) {
        match self.is_opengl() {
            true => self.enable_in_opengl(extension),
            false => _ = self.extensions.insert(extension),
        }
    }

    /// Enables the extension that the thing called `name` needs, if it needs one.
    pub(crate) fn require(&mut self, name: &str, availability: &Availability) {
        if availability.is_enabled(self.version(), &Extensions::NONE) {
            return;
        }
        let mut names = availability.extensions.iter().map(|extension| extension.name());
        match self.is_opengl() {
            true => self.need_any(&text!("`{name}`"), names),
            false => self.extensions.extend(names.next()),
        }
    }

    /// The older extension of NVIDIA's that the module uses in place of the common one, if any.
    pub(crate) fn vendor_extension(&self) -> Option<Extension> {
        let has = |capability| self.module.capabilities.contains(&capability);
        if has(Capability::RayTracingNV) && !has(Capability::RayTracingKHR) {
            return Some(Extension::NV_ray_tracing);
        }
        let is_vendors = match self.entry.stage {
            ExecutionModel::Fragment => has(Capability::MeshShadingNV),
            stage => matches!(stage, ExecutionModel::TaskNV | ExecutionModel::MeshNV),
        };
        is_vendors.then_some(Extension::NV_mesh_shader)
    }

    /// A word of `GL_EXT_ray_tracing` or `GL_EXT_mesh_shader`, as the module's extension spells it.
    pub(crate) fn vendor_spelling(&self, word: &str) -> Text {
        if self.vendor_extension().is_some() {
            word.replace("EXT", "NV").into()
        } else {
            word.into()
        }
    }

    /// Declares `{before}NAME{after}` unless it has been, and returns the name.
    pub(crate) fn declare(&mut self, before: &str, wish: &str, after: &str) -> Text {
        let name = self.declared.entry(concat([before, wish, after])).or_insert_with(|| {
            let is_type = before == "struct ";
            let name = if is_type { self.names.claim_type(wish) } else { self.names.claim(wish) };
            let gap = if after.contains('\n') { "\n" } else { "" };
            if !self.declarations.is_empty() && !self.declarations.ends_with("\n\n") {
                self.declarations.push_str(gap);
            }
            self.declarations.reserve(256);
            self.declarations.extend([before, &name, after, gap, "\n"]);
            name
        });
        name.clone()
    }

    /// The arguments that give a `spirv_` qualifier the module's capabilities and extensions.
    pub(crate) fn spirv_requirements(&mut self) -> Text {
        self.enable("GL_EXT_spirv_intrinsics");
        let known = self.module.capabilities.iter().map(|&capability| capability as u32);
        let numbers = known.chain(self.module.raw_capabilities.iter().copied());
        // A module from GLSL leaves out the extensions that follow from its capabilities.
        let mut names: Vec<_> = self.module.extensions.iter().map(|name| &**name).collect();
        for number in numbers.clone() {
            names.extend(capability::missing_extension(number, capability::version(6), |name| {
                names.contains(&name)
            }));
        }
        let extensions: Vec<_> = names.into_iter().map(quoted).collect();
        let capabilities: Vec<_> = numbers.map(|number| number.to_compact_string()).collect();
        let lists = [("extensions", extensions), ("capabilities", capabilities)];
        let present = lists.into_iter().filter(|(_, list)| !list.is_empty());
        present.map(|(name, list)| text!("{name} = [{}], ", list.join(", "))).collect()
    }

    /// The whole shader, given the text of its functions.
    pub(crate) fn finish(&mut self, functions: &[Text]) -> Result<String> {
        let sections = self.backend.sections(self)?;
        self.check()?;
        let sections = sections.iter().chain(functions).filter(|it| !it.is_empty());
        let mut text = String::with_capacity(sections.clone().map(|it| it.len() + 2).sum());
        for section in sections.map(|it| it.trim_matches('\n')).filter(|it| !it.is_empty()) {
            text.push_str(section);
            text.push_str("\n\n");
        }
        text.pop();
        Ok(text)
    }
}
