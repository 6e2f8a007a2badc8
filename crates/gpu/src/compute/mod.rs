//! Runs a user's compute shader, with the same [`Dispatch`] that the CPU takes.
//!
//! Vulkan keeps a shader inside its buffers and images, but not inside its arrays or what its
//! references lead to, and lets it loop for ever. So `guard` and `references` add those checks to the
//! module, and `print` replaces `debugPrintfEXT`. They talk to the host through the buffer that
//! `state` lays out. `limits` refuses what the device cannot run, and `run` does one dispatch.

mod guard;
mod limits;
mod print;
mod references;
mod run;
mod sizes;
mod state;

use ash::vk;
use raddle_ir::dispatch::{Dispatch, Message, Refusal, Settings, Slot, TooManyJumps};
use raddle_ir::edit::with_function;
use raddle_ir::layout::scalar_size;
use raddle_ir::spirv::Decoration;
use raddle_ir::{Image, Line, Module, verify};
use raddle_opt::pipeline::shader;
use raddle_spv::Version;

use self::sizes::Sizes;
use self::state::State;
use crate::pipeline::Pipeline;
use crate::{Error, Gpu};

/// What a shader uses, as reflection finds it.
#[derive(Clone)]
pub struct Interface {
    /// Its descriptors.
    pub bindings: Vec<Binding>,
    /// The size of its push constants.
    pub push_bytes: u64,
}

/// One descriptor that a shader uses.
#[derive(Clone, Copy)]
pub struct Binding {
    /// Where it is.
    pub slot: Slot,
    /// Its type.
    pub descriptor_type: vk::DescriptorType,
    /// The image or texel buffer that it declares.
    pub image: Option<Image>,
}

/// Why a shader was not compiled, or a dispatch gave no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The shader has something that this device cannot run.
    Refused(Refusal),
    /// An invocation passed the limit on jumps.
    TooManyJumps(TooManyJumps),
    /// The device failed, or cannot hold what was bound.
    Device(Error),
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Device(error)
    }
}

/// A compute shader as a pipeline. Many threads may run it at once.
pub struct ComputeShader<'a> {
    gpu: &'a Gpu,
    pipeline: Pipeline,
    /// The descriptors, whose positions are their bindings in the pipeline.
    interface: Interface,
    /// What the guards added. The state's buffer follows the other descriptors, if they need one.
    guards: Guards,
}

#[derive(Default)]
struct Guards {
    has_state: bool,
    /// The most bytes of an access through a reference, if there is any.
    widest_reference: Option<u64>,
    /// The line of each loop, by the number that it fails with.
    loops: Vec<Option<Line>>,
    /// Each call of `debugPrintfEXT`, by the number that it logs.
    messages: Vec<Message>,
}

impl<'a> ComputeShader<'a> {
    /// Compiles a verified module that has one entry point, for a device from
    /// [`Gpu::open_for_shaders`].
    ///
    /// # Panics
    /// If the shader uses a descriptor that `interface` lacks.
    pub fn new(
        gpu: &'a Gpu,
        mut module: Module,
        version: Version,
        settings: &Settings,
        interface: Interface,
    ) -> Result<Self, Failure> {
        let abilities = (gpu.context.abilities())
            .ok_or_else(|| Error("the device was not opened for compute shaders".into()))?;
        let values = settings.specialize(&module);
        let mut sizes = Sizes::new(&values);
        limits::check_shader(gpu.device(), &module, &mut sizes, &interface)?;
        renumber_bindings(&mut module, &interface);
        module.entry_points[0].name = "main".into();

        let mut state = State::new(interface.bindings.len() as u32);
        let mut guards = Guards::default();
        let functions = module.callees_first([module.entry_points[0].function]);
        for &func in &functions {
            guard::refuse_unguarded(&module, &module.functions[func])?;
            with_function(&mut module, func, |module, function| {
                guard::clamp_indices(module, &values, function);
                let widest = references::check(module, &mut state, &mut sizes, function);
                guards.widest_reference = guards.widest_reference.max(widest);
                print::log_messages(module, &mut state, function, &mut guards.messages);
                guard::count_jumps(module, &mut state, function, settings, &mut guards.loops);
            });
        }
        if !guards.loops.is_empty() {
            guard::stop_after_failure(&mut module, &mut state);
        }
        if guards.widest_reference.is_some() {
            references::find_spares(&mut module, &mut state);
        }
        guards.has_state = state.is_declared();

        let specialization = Specialization::new(&module, settings);
        let words = write(module, version)?;
        limits::check_code(&gpu.context, abilities, &words)?;
        let types = interface.bindings.iter().map(|binding| binding.descriptor_type);
        let state = guards.has_state.then_some(vk::DescriptorType::STORAGE_BUFFER);
        let types: Vec<_> = types.chain(state).collect();
        let constants = vk::SpecializationInfo::default()
            .map_entries(&specialization.entries)
            .data(&specialization.bytes);
        let push_words = interface.push_bytes.div_ceil(4) as usize;
        // SAFETY: the module is verified, asks only for what the device has, and has these bindings.
        let pipeline =
            unsafe { Pipeline::new(gpu.device(), &words, &types, push_words, &constants) }?;
        Ok(Self { gpu, pipeline, interface, guards })
    }

    /// Uploads the resources, runs the shader, and downloads those that are writable. After a
    /// failure they are as they were.
    ///
    /// # Panics
    /// If a descriptor has no resource of its kind, or the bytes of an image are not all its texels.
    pub fn run(&self, dispatch: &mut Dispatch<'_>, print: &dyn Fn(&str)) -> Result<(), Failure> {
        limits::check_dispatch(self.gpu.device(), &self.interface, dispatch)?;
        self.gpu.session(|session| run::run(self, session, dispatch, print))
    }
}

/// Moves all descriptors to the start of set 0, so that no limit on sets or numbers matters.
fn renumber_bindings(module: &mut Module, interface: &Interface) {
    for global in module.globals.values_mut() {
        let Some(slot) = Slot::of(&global.annotations) else { continue };
        let position = interface.bindings.iter().position(|binding| binding.slot == slot);
        for decoration in &mut global.annotations.decorations {
            match (decoration.kind, position) {
                (Decoration::DescriptorSet, _) => decoration.operands[0] = 0,
                (Decoration::Binding, Some(position)) => decoration.operands[0] = position as u32,
                _ => {}
            }
        }
    }
}

fn write(module: Module, version: Version) -> Result<Vec<u32>, Refusal> {
    debug_assert_eq!(verify::verify_code(&module), Ok(()), "the guards broke the module");
    let mut module = shader::Shader::new(module).after(&shader::STRUCTURIZE);
    // The driver has no use for the source text.
    module.source.iter_mut().flat_map(|source| &mut source.files).for_each(|file| file.text = None);
    // The guards use storage buffers, which are core from here on.
    let version = version.max(Version::for_vulkan(1));
    let options = raddle_spv::Options { version, names: false, keep_unused: false };
    raddle_spv::write(&module, &options)
        .map_err(|error| Refusal { what: format!("what SPIR-V cannot hold: {error}"), line: None })
}

/// The contents of a `VkSpecializationInfo`.
#[derive(Default)]
struct Specialization {
    entries: Vec<vk::SpecializationMapEntry>,
    bytes: Vec<u8>,
}

impl Specialization {
    fn new(module: &Module, settings: &Settings) -> Self {
        let mut this = Self::default();
        for (constant, data) in module.constants.table().iter() {
            if let Some(constant_id) = module.constants.spec_id(constant)
                && let Some((_, bits)) = settings.constants.iter().rfind(|it| it.0 == constant_id)
                && let Some(scalar) = data.ty.as_scalar()
                && this.entries.iter().all(|entry| entry.constant_id != constant_id)
            {
                let (offset, size) = (this.bytes.len() as u32, scalar_size(scalar) as usize);
                this.entries.push(vk::SpecializationMapEntry { constant_id, offset, size });
                this.bytes.extend(bits.to_le_bytes());
            }
        }
        this
    }
}
