//! Takes a shader from its source to a checked module with one entry point, which any back end runs.

use std::sync::Arc;

use raddle_ir::dispatch::{self, MAX_JUMPS, Refusal, Settings, Slot, TooManyJumps};
use raddle_ir::spirv::StorageClass;
use raddle_ir::{Line, Module, TypeData};

use super::interface::{Descriptor, Interface};
use super::{Error, Problem, refused, too_many_jumps, uses};
use crate::compile;
use crate::glsl::{self, Compiled, Compiler, Message, Stage, Value, stage_of_name};
use crate::reflect::{Reflection, Type};
use crate::translate::Shader;

/// What is fixed when a [`Program`] is made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How GLSL is read. The default targets Vulkan 1.2, which has subgroups and buffer references.
    pub compiler: Compiler,
    /// The name of the entry point, where SPIR-V has several compute shaders.
    pub entry_point: Option<String>,
    /// Values for specialization constants, each of which is given by its name or its decimal id.
    pub constants: Vec<(String, Value)>,
    /// The most backward jumps that one invocation may take, up to [`MAX_JUMPS`]. The default is 2^30.
    pub max_jumps: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            compiler: Compiler::new().vulkan(2),
            entry_point: None,
            constants: Vec::new(),
            max_jumps: Settings::default().max_jumps,
        }
    }
}

impl Options {
    /// Sets the specialization constant with this id or name. The value is read as the constant's
    /// declared type, which must be able to hold it.
    #[must_use]
    pub fn constant(mut self, id_or_name: impl ToString, value: impl Into<Value>) -> Self {
        self.constants.push((id_or_name.to_string(), value.into()));
        self
    }
}

/// A checked compute shader with its constants set. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Program(Arc<Checked>);

#[derive(Debug)]
struct Checked {
    /// The shader, of whose entry points only the chosen one is left.
    shader: Shader,
    settings: Settings,
    interface: Interface,
    workgroup_size: [u32; 3],
    warnings: Vec<Message>,
}

impl Program {
    /// Compiles a GLSL shader, or the compute stage of a module. Messages call it `name`.
    pub fn from_glsl(name: &str, source: &str, options: &Options) -> Result<Self, Error> {
        compile::Error::catch(|| {
            let compiled = lower(name, source, &options.compiler)?;
            Self::finish(compiled.output, compiled.warnings, options)
        })
    }

    /// Reads a SPIR-V file from any producer, in either byte order.
    pub fn from_spirv(bytes: &[u8], options: &Options) -> Result<Self, Error> {
        let shader = compile::Error::catch(|| Ok::<_, compile::Error>(Shader::from_bytes(bytes)?));
        Self::new(shader?, options)
    }

    /// Takes a shader that was built or read before. Its control flow may have any shape.
    pub fn new(shader: Shader, options: &Options) -> Result<Self, Error> {
        compile::Error::catch(|| Self::finish(shader, Vec::new(), options))
    }

    fn finish(
        mut shader: Shader,
        warnings: Vec<Message>,
        options: &Options,
    ) -> Result<Self, Error> {
        if options.max_jumps > MAX_JUMPS {
            return Err(Error::arguments(format!("max_jumps can be at most {MAX_JUMPS}")));
        }
        shader.clean_up();
        let module = shader.module_mut();
        let chosen = choose_entry_point(module, options.entry_point.as_deref())?;
        let mut entry = module.entry_points.swap_remove(chosen);
        // Since SPIR-V 1.4 an entry point may list resources that it never uses, and need not get.
        let uses = uses::find(module, entry.function);
        entry.interface.retain(|&global| {
            let class = module.types.get(module.globals[global].ty);
            uses[global].is_some() || matches!(class, TypeData::Pointer(StorageClass::Input, _))
        });
        module.entry_points = vec![entry];

        let (reflection, constants) = specialize(&shader, &options.constants)?;
        let settings = Settings { entry_point: 0, constants, max_jumps: options.max_jumps };
        let module = shader.module();
        let refused = |refusal| refused(module, refusal);
        let workgroup_size =
            dispatch::workgroup_size(module, 0, &settings.specialize(module)).map_err(refused)?;
        let interface = Interface::new(module, &reflection, &uses).map_err(refused)?;
        Ok(Self(Arc::new(Checked { shader, settings, interface, workgroup_size, warnings })))
    }

    /// The invocations of a workgroup along each axis.
    pub fn workgroup_size(&self) -> [u32; 3] {
        self.0.workgroup_size
    }

    /// The fewest workgroups that give at least so many invocations along each axis.
    pub fn groups_for(&self, invocations: [u32; 3]) -> [u32; 3] {
        [0, 1, 2].map(|axis| invocations[axis].div_ceil(self.0.workgroup_size[axis]))
    }

    /// What it declares at each slot, in order.
    pub fn descriptors(&self) -> &[Descriptor] {
        &self.0.interface.descriptors
    }

    /// What it declares at `slot`.
    pub fn descriptor(&self, slot: impl Into<Slot>) -> Option<&Descriptor> {
        self.0.interface.descriptor(slot.into())
    }

    /// The warnings about its GLSL.
    pub fn warnings(&self) -> &[Message] {
        &self.0.warnings
    }

    pub(super) fn shader(&self) -> &Shader {
        &self.0.shader
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub(super) fn interface(&self) -> &Interface {
        &self.0.interface
    }

    pub(super) fn problem(&self, line: Option<Line>, text: String) -> Problem {
        Problem::new(self.shader().module(), line, text)
    }

    pub(super) fn refused(&self, refusal: Refusal) -> Error {
        refused(self.shader().module(), refusal)
    }

    pub(super) fn too_many_jumps(&self, TooManyJumps { line }: TooManyJumps) -> Problem {
        too_many_jumps(self.shader().module(), line, self.0.settings.max_jumps)
    }
}

/// Compiles GLSL with its lines, which errors at run time point to.
fn lower(name: &str, source: &str, compiler: &Compiler) -> Result<Compiled<Shader>, Error> {
    let compiler = compiler.clone().debug(true);
    let plain = match stage_of_name(name) {
        Some(_) => compiler.shader(name, source),
        None => compiler.clone().stage(Stage::GLCompute).shader(name, source),
    };
    let failed = |error: glsl::Error| Error::Compile(error.into());
    let Err(glsl::Error::IsModule(_)) = plain else { return plain.map_err(failed) };
    let stages = compiler.module(name, source).and_then(|module| module.shaders());
    stages.map_err(failed)?.try_map(|stages| {
        let compute = stages.into_iter().find(|&(stage, _)| stage == Stage::GLCompute);
        let missing = || Error::arguments(format!("the module {name} has no compute stage"));
        Ok(compute.ok_or_else(missing)?.1)
    })
}

/// The position of the one compute shader that has this name, or of the only one.
fn choose_entry_point(module: &Module, name: Option<&str>) -> Result<usize, Error> {
    let all = module.entry_points.iter().enumerate();
    let compute = all.filter(|(_, entry)| entry.stage == Stage::GLCompute);
    let mut fitting = compute.clone().filter(|(_, it)| name.is_none_or(|name| name == &*it.name));
    if let (Some((position, _)), None) = (fitting.next(), fitting.next()) {
        return Ok(position);
    }
    let names: Vec<_> = compute.map(|(_, entry)| format!("{:?}", entry.name)).collect();
    Err(Error::arguments(match (name, names.join(", ")) {
        _ if names.is_empty() => "this is not a compute shader".into(),
        (Some(name), list) => format!("there is no entry point {name:?}; the shader has {list}"),
        (None, list) => format!("the shader has several entry points, so name one of {list}"),
    }))
}

/// The interface under the `given` constants, and the id and bits of each of those.
fn specialize(
    shader: &Shader,
    given: &[(String, Value)],
) -> Result<(Reflection, Vec<(u32, u64)>), Error> {
    let mut values = Vec::new();
    let mut bits = Vec::new();
    let declared = crate::reflect::specialization_constants(shader.module());
    let declared: Vec<_> = declared.collect();
    for (key, value) in given {
        let is_named = |name: &str| !name.is_empty() && name == key;
        let found = declared.iter().find(|it| key.parse() == Ok(it.id) || is_named(&it.name));
        let Some(constant) = found else {
            let list = declared.iter().map(|it| format!("{} {}", it.id, it.name).trim().to_owned());
            return Err(Error::arguments(format!(
                "no specialization constant has the id or name `{key}`; the shader has {}",
                list.reduce(|list, next| list + ", " + &next).as_deref().unwrap_or("none")
            )));
        };
        let Type::Numeric { scalar, .. } = constant.ty else { unreachable!("it is a scalar") };
        let unfit =
            || Error::arguments(format!("the {} constant `{key}` cannot be {value}", constant.ty));
        bits.push((constant.id, value.to_bits(scalar).ok_or_else(unfit)?));
        values.push((constant.id, *value));
    }
    let reflection = Reflection::specialized(std::slice::from_ref(shader), &values);
    Ok((reflection.map_err(|error| compile::Error::Glsl(glsl::Error::Reflect(error)))?, bits))
}
