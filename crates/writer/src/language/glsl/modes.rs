//! Writes the execution modes of the stage.
//! Most are layout qualifiers on `in` or `out`, and a few are attributes of `main`. The rest go
//! through `GL_EXT_spirv_intrinsics`.

use std::fmt::Write;

use raddle_glsl_tables::availability::{NEVER, Stages};
use raddle_glsl_tables::layout::{Meaning, QUALIFIERS, Side};
use raddle_ir::spirv::{Capability, Decoration, ExecutionMode as Mode};
use raddle_ir::{Constant, ConstantKind, Func, Type};
use rustc_hash::FxHashMap;

use crate::text::{Text, ToCompactString, text};
use crate::unit::{Unit, number};
use crate::{Result, unsupported};

impl<'a> Unit<'a> {
    /// Declares the modes and the specialization constants, for an entry point that reaches
    /// `functions`. Returns the modes that are attributes of `main`.
    pub(crate) fn declare_modes(&mut self, functions: &[Func]) -> Result<Text> {
        let entry = self.entry;
        self.need_stage();
        let mut attributes = Text::default();
        let has = |capability| self.module.capabilities.contains(&capability);
        let extensions = [
            (Capability::RayTracingNV, "GL_NV_ray_tracing"),
            (Capability::RayTracingMotionBlurNV, "GL_NV_ray_tracing_motion_blur"),
            // A constructor may then change the use of a matrix.
            (Capability::CooperativeMatrixConversionsNV, "GL_NV_cooperative_matrix2"),
        ];
        let is_vulkan = self.is_vulkan();
        self.extensions
            .extend(extensions.into_iter().filter(|row| is_vulkan && has(row.0)).map(|row| row.1));
        match self.vendor_extension() {
            Some(extension) => self.enable(extension.name()),
            None if Stages::RAY.contains(entry.stage) => self.enable("GL_EXT_ray_tracing"),
            None if Stages::TASK.or(Stages::MESH).contains(entry.stage) => {
                self.enable("GL_EXT_mesh_shader")
            }
            None => {}
        }
        let mut inputs = self.workgroup_size()?;
        let mut outputs = Vec::new();
        let mut others = Text::default();
        let mut numbered = Vec::new();
        // GLSL takes each mode once, and glslang would keep only the last.
        let mut seen = FxHashMap::default();
        for mode in &entry.modes {
            match seen.insert(mode.kind, &mode.operands) {
                Some(operands) if *operands == mode.operands => continue,
                Some(_) => {
                    return unsupported(format!(
                        "the execution mode {:?} for several widths",
                        mode.kind
                    ));
                }
                None => {}
            }
            let row = QUALIFIERS
                .iter()
                .filter(|row| row.availability.stages.contains(entry.stage))
                .find_map(|row| {
                    let (Meaning::Mode(kind, side) | Meaning::CountedMode(kind, side)) =
                        row.meaning
                    else {
                        return None;
                    };
                    (kind == mode.kind).then_some((row, side))
                });
            match (mode.kind, row) {
                (Mode::LocalSize | Mode::LocalSizeId | Mode::OriginUpperLeft, _) => {}
                // A compiler adds these when it sees the output or the qualifier.
                (Mode::DepthReplacing | Mode::StencilRefReplacingEXT | Mode::Xfb, _) => {}
                // These only promise something, so a version without them can do without.
                (Mode::DepthGreater | Mode::DepthLess | Mode::DepthUnchanged, _)
                    if !self.version().reaches(420, NEVER) => {}
                (Mode::Invocations, _)
                    if self.is_opengl()
                        && self.module.constants.bits(mode.operands[0]) == Some(1) => {}
                (Mode::DepthGreater | Mode::DepthLess | Mode::DepthUnchanged, Some((row, _))) => {
                    _ = writeln!(others, "layout({}) out float gl_FragDepth;", row.name);
                }
                (Mode::MaximallyReconvergesKHR, _) => {
                    self.enable("GL_EXT_maximal_reconvergence");
                    attributes.push_str(" [[maximally_reconverges]]");
                }
                (Mode::SubgroupUniformControlFlowKHR, _) => {
                    self.enable("GL_EXT_subgroup_uniform_control_flow");
                    attributes.push_str(" [[subgroup_uniform_control_flow]]");
                }
                (_, Some((row, side))) => {
                    self.require(row.name, &row.availability);
                    let value = mode
                        .operands
                        .first()
                        .and_then(|&operand| self.module.constants.bits(operand));
                    let text =
                        value.map_or(row.name.into(), |value| text!("{} = {value}", row.name));
                    if side == Side::In { &mut inputs } else { &mut outputs }.push(text);
                }
                (_, None) => numbered.push((mode.kind as u32, &mode.operands)),
            }
        }
        // These may name constants, so they follow them.
        self.declare_specializations(functions);
        let raw = self.module.raw_modes.iter().filter(|mode| mode.function == entry.function);
        for (number, operands) in
            numbered.into_iter().chain(raw.map(|mode| (mode.number, &mode.operands)))
        {
            let text = self.spirv_mode(number, operands)?;
            self.declarations.push_str(&text);
        }
        for (qualifiers, side) in [(inputs, "in"), (outputs, "out")] {
            if !qualifiers.is_empty() {
                _ = writeln!(self.modes, "layout({}) {side};", qualifiers.join(", "));
            }
        }
        if self.module.capabilities.contains(&Capability::RayTraversalPrimitiveCullingKHR) {
            self.enable("GL_EXT_ray_flags_primitive_culling");
            others.push_str("layout(primitive_culling);\n");
        }
        self.modes.push_str(&others);
        Ok(attributes)
    }

    /// Whether the interlock has a mode without a qualifier. GLSL's function would add a second one.
    pub(crate) fn has_unnamed_interlock(&self) -> bool {
        self.has_mode(Mode::ShadingRateInterlockOrderedEXT)
            || self.has_mode(Mode::ShadingRateInterlockUnorderedEXT)
    }

    pub(crate) fn has_mode(&self, kind: Mode) -> bool {
        self.entry.modes.iter().any(|mode| mode.kind == kind)
    }

    fn spirv_mode(&mut self, number: u32, operands: &[Constant]) -> Result<Text> {
        let constants = &self.module.constants;
        // An `undef` stands for a type.
        if operands.iter().any(|&operand| constants[operand].kind == ConstantKind::Undef) {
            let name =
                Mode::from_u32(number).map_or(number.to_compact_string(), |mode| text!("{mode:?}"));
            return unsupported(format!("the execution mode {name}"));
        }
        let suffix = if operands.iter().any(|&operand| constants[operand].ty != Type::VOID) {
            "_id"
        } else {
            ""
        };
        let mut text = text!("spirv_execution_mode{suffix}({}{number}", self.spirv_requirements());
        for &operand in operands {
            _ = write!(text, ", {}", self.constant_expression(operand)?);
        }
        Ok(text + ");\n")
    }

    /// The size of a workgroup along each axis. A constant that is the built-in overrides a mode.
    pub(crate) fn local_size(&self) -> &'a [Constant] {
        let constants = &self.module.constants;
        let builtin = constants
            .annotations
            .iter()
            .filter(|(_, annotations)| annotations.get(Decoration::BuiltIn).is_some());
        let mode = self
            .entry
            .modes
            .iter()
            .find(|mode| matches!(mode.kind, Mode::LocalSize | Mode::LocalSizeId));
        match (builtin.map(|(&constant, _)| constant).min().map(|size| &constants[size].kind), mode)
        {
            _ if !Stages::WORKGROUP.contains(self.entry.stage) => &[],
            (Some(ConstantKind::Composite(parts)), _) => parts,
            (_, mode) => mode.map_or(&[], |mode| &mode.operands),
        }
    }

    /// The qualifiers for that size.
    fn workgroup_size(&mut self) -> Result<Vec<Text>> {
        let constants = &self.module.constants;
        let sizes = self.local_size();
        let mut qualifiers = Vec::new();
        for (axis, &size) in ["x", "y", "z"].into_iter().zip(sizes) {
            let (ConstantKind::Scalar(count) | ConstantKind::Specializable(count)) =
                constants[size].kind
            else {
                return unsupported(
                    "a workgroup size that is computed from specialization constants",
                );
            };
            if let Some(id) = constants.spec_id(size).filter(|_| self.is_opengl()) {
                let name = self.constant_macro(id, &number(count));
                qualifiers.push(text!("local_size_{axis} = {name}"));
                continue;
            }
            if count != 1 || axis == "x" {
                qualifiers.push(text!("local_size_{axis} = {count}"));
            }
            if let Some(id) = self.module.constants.spec_id(size) {
                qualifiers.push(text!("local_size_{axis}_id = {id}"));
            }
        }
        self.workgroup_sizes = sizes;
        Ok(qualifiers)
    }
}
