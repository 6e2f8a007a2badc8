//! What each version of GLSL for OpenGL and OpenGL ES has, and which extensions stand in for the rest.
//! The tables of `raddle-glsl-tables` know this of most functions and variables. Here is what they
//! leave out because all of Vulkan's versions have it.

use raddle_glsl_tables::availability::{Availability, NEVER, Version};
use raddle_glsl_tables::function::Builtin;
use raddle_glsl_tables::variable::Variable;
use raddle_ir::spirv::{
    BuiltIn, Decoration, Dim, ExecutionMode, ExecutionModel as Stage, ImageFormat, Scope,
    StorageClass as Class,
};
use raddle_ir::{Alu, Effect, Function, Global, Image, Intrinsic, Op, Scalar, TypeData, Value};

use crate::build::arithmetic::signed_as;
use crate::build::{Lowering, Place};
use crate::dialect::Memory;
use crate::text::{Text, text};
use crate::tree::{Expr, Kind, Stmt};
use crate::unit::Unit;
use crate::{Language, Result, unsupported};

/// The first version of GLSL, and of GLSL ES, that has something.
type Since = [u16; 2];

/// The extensions that the output may require. GLSL ES 3.00 gets none, since WebGL has none of them.
const EXTENSIONS: &[(&str, Since)] = &[
    ("GL_ARB_derivative_control", [400, NEVER]),
    ("GL_ARB_enhanced_layouts", [430, NEVER]),
    ("GL_ARB_fragment_shader_interlock", [420, NEVER]),
    ("GL_ARB_gpu_shader5", [330, NEVER]),
    ("GL_ARB_gpu_shader_fp64", [330, NEVER]),
    ("GL_ARB_sample_shading", [330, NEVER]),
    ("GL_ARB_shader_draw_parameters", [450, NEVER]),
    ("GL_ARB_shader_image_load_store", [330, NEVER]),
    ("GL_ARB_shader_stencil_export", [330, NEVER]),
    ("GL_ARB_shader_texture_image_samples", [430, NEVER]),
    ("GL_ARB_shader_viewport_layer_array", [450, NEVER]),
    ("GL_ARB_texture_cube_map_array", [330, NEVER]),
    ("GL_EXT_blend_func_extended", [NEVER, 310]),
    ("GL_EXT_geometry_point_size", [NEVER, 320]),
    ("GL_EXT_geometry_shader", [NEVER, 310]),
    ("GL_EXT_gpu_shader5", [NEVER, 310]),
    ("GL_EXT_tessellation_point_size", [NEVER, 320]),
    ("GL_EXT_texture_buffer", [NEVER, 310]),
    ("GL_EXT_texture_cube_map_array", [NEVER, 310]),
    ("GL_EXT_texture_shadow_lod", [330, 310]),
    ("GL_NV_shader_noperspective_interpolation", [NEVER, 310]),
    ("GL_OES_sample_variables", [NEVER, 310]),
    ("GL_OES_shader_image_atomic", [NEVER, 310]),
    ("GL_OES_shader_multisample_interpolation", [NEVER, 310]),
    ("GL_OES_texture_storage_multisample_2d_array", [NEVER, 310]),
];

/// `gl_MaxCombinedClipAndCullDistances`, as nearly all devices have it.
const MAX_DISTANCES: u64 = 8;

const GPU_SHADER5: &[&str] = &["GL_ARB_gpu_shader5", "GL_EXT_gpu_shader5"];

/// The formats of GLSL ES. Only images with one of the first three may be both read and written.
const ES_FORMATS: [ImageFormat; 13] = {
    use ImageFormat::*;
    [
        R32f, R32i, R32ui, Rgba32f, Rgba16f, Rgba8, Rgba8Snorm, Rgba32i, Rgba16i, Rgba8i, Rgba32ui,
        Rgba16ui, Rgba8ui,
    ]
};

/// Whether a version has no built-in function for `inst`, so that one must be supplied.
pub(crate) fn lacks(version: Version, function: &Function, inst: Value) -> bool {
    use Intrinsic::*;
    let node = function[inst];
    let [desktop, es] = match node.op {
        Op::Alu(Alu::Select) if function[function.args(inst)[0]].ty.rows() == 1 => return false,
        Op::Alu(Alu::Select | Alu::And | Alu::Or) if node.ty.rows() > 1 => {
            if node.ty.component().is_some_and(Scalar::is_float) { [0, 0] } else { [450, 310] }
        }
        Op::Intrinsic(PackSnorm2x16 | UnpackSnorm2x16 | PackHalf2x16 | UnpackHalf2x16) => {
            [420, 300]
        }
        Op::Intrinsic(PackUnorm4x8 | UnpackUnorm4x8 | PackSnorm4x8 | UnpackSnorm4x8 | Frexp) => {
            [400, 310]
        }
        Op::Intrinsic(QuantizeToF16 | FmaKHR | NClamp | ExpectKHR) => return true,
        // Mesa 26.2 gives 0 for the high word if it finds an operand to be constant.
        Op::Intrinsic(UMulExtended | SMulExtended) => return true,
        Op::Alu(Alu::Fma) | Op::Intrinsic(_) if node.op.effect() == Effect::Pure => {
            let Some(row) = Builtin::lowering_to(node.op).next() else { return false };
            [row.availability.desktop, row.availability.es]
        }
        _ => return false,
    };
    !version.reaches(desktop, es)
}

impl Unit<'_> {
    pub(crate) fn version(&self) -> Version {
        self.options.language.version()
    }

    /// Makes sure that OpenGL has `what`, by its version or by one of the extensions.
    pub(crate) fn need(&mut self, what: &str, [desktop, es]: Since, extensions: &[&'static str]) {
        if self.is_opengl() && !self.version().reaches(desktop, es) {
            self.need_any(what, extensions.iter().copied());
        }
    }

    pub(crate) fn need_any(
        &mut self,
        what: &str,
        mut extensions: impl Iterator<Item = &'static str>,
    ) {
        match extensions.find(|name| self.may_enable(name)) {
            Some(name) => _ = self.extensions.insert(name),
            None => self.lacks(what),
        }
    }

    fn may_enable(&self, extension: &str) -> bool {
        let version = self.version();
        EXTENSIONS
            .iter()
            .any(|&(name, [desktop, es])| name == extension && version.reaches(desktop, es))
    }

    pub(crate) fn enable_in_opengl(&mut self, extension: &'static str) {
        let what = match extension {
            "GL_EXT_spirv_intrinsics" => {
                "a decoration, mode or built-in that only SPIR-V has".into()
            }
            "GL_EXT_buffer_reference" => "buffer references".into(),
            "GL_EXT_nonuniform_qualifier" => {
                "unsized or non-uniformly indexed descriptor arrays".into()
            }
            "GL_EXT_shader_image_load_formatted" => "a load from an image without a format".into(),
            _ => text!("the features of {extension}"),
        };
        self.need_any(&what, [extension].into_iter());
    }

    /// Whether the version has something, or its extension has been enabled.
    pub(crate) fn is_enabled(&self, it: &Availability) -> bool {
        self.version().reaches(it.desktop, it.es)
            || it.extensions.iter().any(|extension| self.extensions.contains(extension.name()))
    }

    /// Whether variables can be `precise`. If not, the host is warned.
    pub(crate) fn has_precise(&mut self) -> bool {
        let language = self.options.language;
        let has_it = !matches!(language, Language::Glsl300Es | Language::Wgsl | Language::Msl);
        if has_it {
            self.need("`precise`", [400, 320], GPU_SHADER5);
        } else {
            self.warn(text!(
                "{language} has no `precise`, so a compiler may fuse or reorder its operations"
            ));
        }
        has_it
    }

    pub(crate) fn warn(&mut self, text: impl Into<String>) {
        let text = text.into();
        if !self.warnings.contains(&text) {
            self.warnings.push(text);
        }
    }

    pub(crate) fn default_precisions(&self) -> Text {
        let opaque = self.opaque_types.iter().map(Text::as_str);
        let types = ["float", "int"].into_iter().chain(opaque).filter(|_| self.version().es);
        types.map(|name| text!("precision highp {name};\n")).collect()
    }

    pub(crate) fn need_stage(&mut self) {
        match self.entry.stage {
            Stage::Vertex | Stage::Fragment => {}
            Stage::GLCompute => self.need("compute shaders", [430, 310], &[]),
            // Without locations, an input and an output would need the same name.
            Stage::Geometry => self.need("geometry shaders", [410, 320], &[]),
            Stage::TessellationControl | Stage::TessellationEvaluation => {
                self.need("tessellation shaders", [410, 320], &[]);
            }
            stage => self.need(&text!("the stage {stage:?}"), [NEVER; 2], &[]),
        }
        if self.has_mode(ExecutionMode::EarlyFragmentTests) {
            self.need("early fragment tests", [420, 310], &["GL_ARB_shader_image_load_store"]);
        }
    }

    pub(crate) fn builtin_name(&self, row: &Variable) -> &'static str {
        match row.builtin {
            BuiltIn::VertexIndex if self.is_opengl() => "gl_VertexID",
            BuiltIn::InstanceIndex if self.is_opengl() => "gl_InstanceID",
            _ => row.name,
        }
    }

    /// Makes sure that the version has a built-in variable that the code uses.
    pub(crate) fn need_builtin(&mut self, row: &Variable) {
        let stage = self.entry.stage;
        let (since, extensions): (_, &[_]) = match (row.builtin, stage) {
            _ if self.is_vulkan() => return,
            (BuiltIn::FragDepth, _) if self.has_mode(ExecutionMode::EarlyFragmentTests) => {
                return self.need("`gl_FragDepth` after early fragment tests", [420, NEVER], &[]);
            }
            (BuiltIn::HelperInvocation, _) => ([450, 310], &[]),
            (BuiltIn::SampleMask, _) => {
                ([400, 320], &["GL_OES_sample_variables", "GL_ARB_gpu_shader5"])
            }
            (BuiltIn::PrimitiveId, _) => ([150, 320], &["GL_EXT_geometry_shader"]),
            (BuiltIn::Layer, Stage::Fragment) => ([430, 320], &["GL_EXT_geometry_shader"]),
            (BuiltIn::ViewportIndex, Stage::Fragment) => ([430, NEVER], &[]),
            (BuiltIn::ViewportIndex, _) => ([410, NEVER], &[]),
            (BuiltIn::PointSize, Stage::Geometry) => {
                ([150, NEVER], &["GL_EXT_geometry_point_size"])
            }
            (BuiltIn::PointSize, Stage::Vertex) => return,
            (BuiltIn::PointSize, _) => ([150, NEVER], &["GL_EXT_tessellation_point_size"]),
            _ => return,
        };
        self.need(&text!("`{}`", row.name), since, extensions);
    }

    pub(crate) fn need_variable(&mut self, global: Global) -> Result<()> {
        let (class, ty) = self.class_and_type(global);
        let types = &self.module.types;
        if types.is_storage_buffer(class, ty) {
            self.need("storage buffers", [430, 310], &[]);
        }
        if matches!(class, Class::Input | Class::Output) {
            let element = types.innermost(ty);
            let builtin = self.module.globals[global]
                .annotations
                .word(Decoration::BuiltIn)
                .and_then(BuiltIn::from_u32);
            if self.is_opengl()
                && matches!(builtin, Some(BuiltIn::ClipDistance | BuiltIn::CullDistance))
            {
                self.distances += self.module.part_count(ty).unwrap_or(0);
                if self.distances > MAX_DISTANCES {
                    return unsupported(format!(
                        "more than {MAX_DISTANCES} clip and cull distances"
                    ));
                }
            }
            if element.component() == Some(Scalar::F64) {
                self.need("inputs and outputs of doubles", [410, NEVER], &[]);
            }
        }
        if let TypeData::Image(image) = types.get(types.innermost(ty))
            && image.storage
            && self.version().es
        {
            let uses = &self.facts.uses;
            let is_both = uses.read.contains(&global) && uses.written.contains(&global);
            if is_both && !ES_FORMATS[..3].contains(&image.format) {
                return unsupported("an image of this format that is both read and written");
            }
        }
        Ok(())
    }

    pub(crate) fn need_qualifier(&mut self, kind: Decoration) {
        use Decoration::*;
        let (since, extensions): (_, &[_]) = match kind {
            NoPerspective => ([130, NEVER], &["GL_NV_shader_noperspective_interpolation"]),
            Sample => {
                ([400, 320], &["GL_ARB_gpu_shader5", "GL_OES_shader_multisample_interpolation"])
            }
            Index => ([330, NEVER], &["GL_EXT_blend_func_extended"]),
            Component | XfbBuffer | XfbStride | Offset => {
                ([440, NEVER], &["GL_ARB_enhanced_layouts"])
            }
            Stream => ([400, NEVER], &[]),
            _ => return,
        };
        self.need(&text!("the qualifier {kind:?}"), since, extensions);
    }

    /// Makes sure that the version has an image or a sampler of this shape.
    pub(crate) fn need_image(&mut self, image: Image, kind: &str) {
        if kind == "texture" {
            self.need("this use of a texture without a sampler", [NEVER; 2], &[]);
        }
        match image.dim {
            Dim::Dim1D => self.need("1D textures", [110, NEVER], &[]),
            Dim::DimRect => self.need("rectangle textures", [140, NEVER], &[]),
            Dim::DimBuffer => self.need("texel buffers", [140, 320], &["GL_EXT_texture_buffer"]),
            Dim::DimSubpassData => self.need("subpass inputs", [NEVER; 2], &[]),
            Dim::DimCube if image.arrayed => {
                let extensions = ["GL_ARB_texture_cube_map_array", "GL_EXT_texture_cube_map_array"];
                self.need("arrays of cube maps", [400, 320], &extensions);
            }
            _ => {}
        }
        if image.storage {
            self.need("storage images", [430, 310], &[]);
            if !ES_FORMATS.contains(&image.format) {
                self.need(&text!("the image format {:?}", image.format), [430, NEVER], &[]);
            }
        }
        let what = "multisampled images";
        match (image.multisampled, image.storage, image.arrayed) {
            (false, ..) => {}
            (_, true, _) => self.need(what, [430, NEVER], &[]),
            (.., true) => {
                self.need(what, [150, 320], &["GL_OES_texture_storage_multisample_2d_array"])
            }
            _ => self.need(what, [150, 310], &[]),
        }
    }

    /// Makes sure that the language can index this array of descriptors by a variable.
    pub(crate) fn need_descriptor_index(&mut self, array: &Place) {
        let what = "a computed index into an array of descriptors";
        let types = &self.module.types;
        let is_storage = types.is_storage_buffer(array.class, array.ty)
            || matches!(types.get(types.innermost(array.ty)), TypeData::Image(image) if image.storage);
        match self.options.language {
            Language::Hlsl50 => self.lacks(what),
            _ if is_storage => self.need(what, [430, NEVER], &[]),
            _ => self.need(what, [400, 320], GPU_SHADER5),
        }
    }
}

impl Lowering<'_, '_> {
    /// Checks what the tables do not, and lowers what OpenGL writes in its own way. Returns whether
    /// it did that.
    pub(crate) fn in_opengl(&mut self, inst: Value) -> Result<bool> {
        use Intrinsic::*;
        let Op::Intrinsic(intrinsic) = self.function[inst].op else { return Ok(false) };
        let args = self.function.args(inst);
        match intrinsic {
            DemoteToHelperInvocation => {
                self.out.push(Stmt::eval(Expr::new(Kind::Keyword("discard"), [])));
                return Ok(true);
            }
            ControlBarrier | MemoryBarrier => return self.opengl_barrier(inst).map(|()| true),
            ImageQueryLod => self.unit.need("`textureQueryLod`", [400, NEVER], &[]),
            ImageQueryLevels => {
                self.unit.need("`textureQueryLevels`", [430, NEVER], &[]);
            }
            ImageQuerySamples => {
                let extension = "GL_ARB_shader_texture_image_samples";
                self.unit.need("a query of the number of samples", [450, NEVER], &[extension]);
            }
            ImageTexelPointer => {
                self.unit.need("atomics on images", [430, 320], &["GL_OES_shader_image_atomic"]);
            }
            ImageGather | ImageDrefGather => {
                self.unit.need("`textureGather`", [400, 310], GPU_SHADER5);
                let place = self.handle(args[0])?;
                let extras = self.extras(inst, intrinsic, &place)?;
                if extras.offsets.is_some()
                    || extras.offset.is_some_and(|it| !self.is_plain_constant(it))
                {
                    self.unit.need("a gather with these offsets", [400, 320], GPU_SHADER5);
                }
            }
            InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => {
                return self.interpolate_component(inst);
            }
            EmitStreamVertex | EndStreamPrimitive => self.unit.need("streams", [400, NEVER], &[]),
            _ => {}
        }
        Ok(false)
    }

    /// Mesa interpolates only whole vectors, so a component is picked from the result. Returns whether
    /// `inst` is about one.
    fn interpolate_component(&mut self, inst: Value) -> Result<bool> {
        let [pointer] = self.operands(inst)?;
        let (Op::Access, [base, path @ .., last]) =
            (self.function[pointer].op, self.function.args(pointer))
        else {
            return Ok(false);
        };
        let base = self.place(*base)?;
        let vector = self.follow(base, path, false)?;
        if vector.ty.rows() == 1 || vector.ty.columns() > 1 {
            return Ok(false);
        }
        let mut args = vec![vector.expr];
        for &operand in &self.function.args(inst)[1..] {
            args.push(self.value_as(operand, signed_as(self.ty(operand), true))?);
        }
        let call = Expr::new(Kind::Call(self.only_function(inst).into(), Effect::Convergent), args);
        let whole = Place::new(self.hold(call, vector.ty)?, vector.ty);
        let part = self.follow(whole, &[*last], false)?;
        self.define(inst, part.expr).map(|()| true)
    }

    /// OpenGL has no scopes or semantics, but a function for each kind of memory.
    fn opengl_barrier(&mut self, inst: Value) -> Result<()> {
        let (execution, memory) = self.barrier_operands(inst)?;
        let is_compute = self.unit.entry.stage == Stage::GLCompute;
        let mut names = Vec::new();
        match memory {
            Memory { buffers: true, images: true, .. } => names.push("memoryBarrier"),
            Memory { buffers, images, shared } => {
                names.extend(buffers.then_some("memoryBarrierBuffer"));
                names.extend(images.then_some("memoryBarrierImage"));
                names.extend(
                    (shared && is_compute && execution.is_none()).then_some("memoryBarrierShared"),
                );
            }
        }
        if !names.is_empty() {
            self.unit.need("memory barriers", [430, 310], &[]);
        }
        match execution {
            Some(Scope::Workgroup) if self.avoids_confined => {
                return unsupported(
                    "a barrier in the control flow of a tessellation control shader",
                );
            }
            Some(Scope::Workgroup) => names.push("barrier"),
            Some(_) => return unsupported("subgroup barriers"),
            None => {}
        }
        self.calls_without_arguments(names);
        Ok(())
    }
}
