//! What holds for the whole shader: its memory model, execution modes and default layouts.

use raddle_glsl_tables::availability::{Availability, Extension::*, Extensions, NEVER, Stages};
use raddle_glsl_tables::layout::{Meaning, Packing, QUALIFIERS, Side};
use raddle_glsl_tables::variable::CONSTANTS;
use raddle_ir::spirv::ExecutionMode::{self, *};
use raddle_ir::spirv::{BuiltIn, Capability, Decoration, ExecutionModel};
use raddle_ir::{Annotations, Constant, ConstantKind, Func, Op, RawMode, Scalar, Type};
use rustc_hash::FxHashMap;

use super::Lowerer;
use super::feedback::Feedback;
use super::layout::Layout;
use super::place::Place;
use super::qualifier::{Entry, Qualified, STORAGE};
use super::value::{Form, Rvalue};
use crate::ast::{At, Clause, ExpressionKind, ItemKind, Qualifiers};
use crate::message::{Reported, Result};
use crate::stage::stage_name;
use crate::token::{Kind, Token};
use crate::word::{Keyword, Word};

#[derive(Clone)]
pub(super) struct Settings {
    modes: Vec<Mode>,
    /// The modes that `spirv_execution_mode` gives, by their numbers.
    pub(super) other_modes: Vec<(u32, Vec<Constant>)>,
    local_size: [Option<u32>; 3],
    local_size_ids: [Option<u32>; 3],
    /// `gl_WorkGroupSize`, once it has been used.
    workgroup_size: Option<Rvalue>,
    pub(super) uniform_layout: Layout,
    pub(super) buffer_layout: Layout,
    pub(super) stream: u32,
    pub(super) feedback_buffer: u32,
    pub(super) feedback: [Feedback; 4],
    pub(super) constant_ids: FxHashMap<u32, At>,
    pub(super) task_payload: Option<Place>,
    pub(super) has_interlock: bool,
    /// Whether some global needs code to initialize it.
    pub(super) has_initializers: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Mode {
    at: At,
    kind: ExecutionMode,
    pub(super) value: Option<u32>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            modes: Vec::new(),
            other_modes: Vec::new(),
            local_size: [None; 3],
            local_size_ids: [None; 3],
            workgroup_size: None,
            uniform_layout: Layout { packing: Packing::Std140, row_major: false },
            buffer_layout: Layout { packing: Packing::Std430, row_major: false },
            stream: 0,
            feedback_buffer: 0,
            feedback: Default::default(),
            constant_ids: FxHashMap::default(),
            task_payload: None,
            has_interlock: false,
            has_initializers: false,
        }
    }
}

impl Settings {
    pub(super) fn mode(&self, kind: ExecutionMode) -> Option<Mode> {
        self.modes.iter().find(|mode| mode.kind == kind).copied()
    }

    fn has_any(&self, group: &[ExecutionMode]) -> bool {
        self.modes.iter().any(|mode| group.contains(&mode.kind))
    }
}

// Modes that exclude each other. The first is the default, if there is one.
const INPUTS: &[ExecutionMode] = &[
    Triangles,
    InputPoints,
    InputLines,
    InputLinesAdjacency,
    InputTrianglesAdjacency,
    Quads,
    Isolines,
];
const OUTPUTS: &[ExecutionMode] =
    &[OutputPoints, OutputLineStrip, OutputTriangleStrip, OutputLinesEXT, OutputTrianglesEXT];
const SPACINGS: &[ExecutionMode] = &[SpacingEqual, SpacingFractionalEven, SpacingFractionalOdd];
const ORDERS: &[ExecutionMode] = &[VertexOrderCcw, VertexOrderCw];
const DEPTHS: &[ExecutionMode] = &[DepthGreater, DepthLess, DepthUnchanged];
const GROUPS: &[ExecutionMode] = &[DerivativeGroupQuadsKHR, DerivativeGroupLinearKHR];
const INTERLOCKS: &[ExecutionMode] = &[
    PixelInterlockOrderedEXT,
    PixelInterlockUnorderedEXT,
    SampleInterlockOrderedEXT,
    SampleInterlockUnorderedEXT,
];

impl Lowerer<'_> {
    /// Checks that the version and target have the stage, and chooses the memory model.
    pub(super) fn begin(&mut self) -> Result<()> {
        let (unit, sections) = (self.unit, self.sections);
        let start = sections[sections.len() - 1].tokens.start;
        if sections[0].version.is_none() {
            fail!(self, start, "a shader for Vulkan must start with a line such as `#version 450`");
        }
        let (needs, spirv) = match self.stage {
            ExecutionModel::GLCompute => (Availability::since(420, 310), 0),
            ExecutionModel::TaskEXT | ExecutionModel::MeshEXT => (Availability::since(450, 320), 4),
            stage if Stages::RAY.contains(stage) => (Availability::since(460, NEVER), 4),
            ExecutionModel::Vertex | ExecutionModel::Fragment => (Availability::ALWAYS, 0),
            _ => (Availability::since(150, 310), 0),
        };
        self.require(start, stage_name(self.stage), &needs)?;
        self.require_spirv(start, "this stage", spirv)?;
        let enabled = sections
            .iter()
            .flat_map(|it| unit.extensions_in(it))
            .fold(Extensions::NONE, Extensions::or);
        if self.stage == ExecutionModel::MeshEXT && !enabled.contains(EXT_mesh_shader) {
            fail!(self, start, "a mesh shader needs `#extension GL_EXT_mesh_shader : require`");
        }
        let mut tokens = sections.iter().flat_map(|it| it.tokens.clone());
        self.module.vulkan_memory_model = self.pragmas.vulkan_memory_model
            || (enabled.contains(KHR_memory_scope_semantics)
                || enabled.contains(KHR_cooperative_matrix))
                && tokens.any(|at| self.implies_memory_model(unit.tokens[at as usize]));
        self.require_spirv(
            start,
            "Vulkan's memory model",
            if self.module.vulkan_memory_model { 3 } else { 0 },
        )
    }

    /// Whether the token names something that only Vulkan's memory model has.
    fn implies_memory_model(&self, token: Token) -> bool {
        match (token.kind, self.unit.symbols.word(token.symbol)) {
            (Kind::Keyword(keyword), _) => keyword == Keyword::CoopMat,
            (_, Word::Constant(row)) => matches!(
                CONSTANTS[usize::from(row)].name,
                "gl_ScopeQueueFamily"
                    | "gl_SemanticsMakeAvailable"
                    | "gl_SemanticsMakeVisible"
                    | "gl_SemanticsVolatile"
                    | "gl_StorageSemanticsOutput"
            ),
            _ => false,
        }
    }

    pub(super) fn has_derivatives(&self) -> bool {
        self.stage == ExecutionModel::Fragment || self.settings.has_any(GROUPS)
    }

    /// A declaration with qualifiers alone, such as `layout(triangles) in;`.
    pub(super) fn defaults(&mut self, at: At, syntax: Qualifiers) -> Result<()> {
        let qualified = self.qualify(at, syntax)?;
        let side = match qualified.keywords.and(STORAGE).iter().next() {
            Some(Keyword::In) => Side::In,
            Some(Keyword::Out) => Side::Out,
            Some(keyword @ (Keyword::Uniform | Keyword::Buffer)) => {
                let is_layout =
                    |meaning| matches!(meaning, Meaning::Packing(_) | Meaning::RowMajor(_));
                self.allow(&qualified, STORAGE, is_layout, "a default layout")?;
                let Settings { uniform_layout, buffer_layout, .. } = &mut self.settings;
                let layout =
                    if keyword == Keyword::Uniform { uniform_layout } else { buffer_layout };
                *layout = layout.changed_by(&qualified);
                return Ok(());
            }
            _ if qualified.has(Meaning::PrimitiveCulling) => {
                self.module.capabilities.push(Capability::RayTraversalPrimitiveCullingKHR);
                return self.allow(
                    &qualified,
                    STORAGE,
                    |it| it == Meaning::PrimitiveCulling,
                    "the whole shader",
                );
            }
            _ if qualified.has(Meaning::Mode(QuadDerivativesKHR, Side::In)) => Side::In,
            _ => fail!(self, at, "expected `in`, `out`, `uniform` or `buffer`, or a declaration"),
        };
        let applies = |meaning| match meaning {
            Meaning::Mode(_, it) | Meaning::CountedMode(_, it) => it == side,
            Meaning::LocalSize(_) | Meaning::LocalSizeId(_) => side == Side::In,
            Meaning::Decoration(
                Decoration::Stream | Decoration::XfbBuffer | Decoration::XfbStride,
            ) => side == Side::Out,
            _ => false,
        };
        self.allow(&qualified, STORAGE, applies, ["`in` alone", "`out` alone"][side as usize])?;
        self.settings.stream = qualified.get(Decoration::Stream).unwrap_or(self.settings.stream);
        self.settings.feedback_buffer =
            self.feedback_buffer(&qualified, self.settings.feedback_buffer)?;
        self.apply_modes(&qualified)
    }

    /// Sets the execution modes that these qualifiers name.
    pub(super) fn apply_modes(&mut self, qualified: &Qualified) -> Result<()> {
        for &Entry { at, meaning, value } in &qualified.layout {
            match meaning {
                Meaning::Mode(DepthReplacing | OriginUpperLeft, _) => {}
                Meaning::Mode(kind, _) => self.set_mode(at, kind, None)?,
                Meaning::CountedMode(kind, _)
                    if value == 0
                        && (kind == Invocations || self.stage != ExecutionModel::Geometry) =>
                {
                    fail!(self, at, "this must be at least 1")
                }
                Meaning::CountedMode(..) | Meaning::LocalSize(_) if value > self.limit(meaning) => {
                    fail!(self, at, "this can be at most {}", self.limit(meaning))
                }
                Meaning::CountedMode(kind, _) => self.set_mode(at, kind, Some(value))?,
                Meaning::LocalSize(_) if value == 0 => fail!(self, at, "this must be at least 1"),
                Meaning::LocalSize(axis) | Meaning::LocalSizeId(axis) => {
                    let Settings { local_size, local_size_ids, workgroup_size, .. } =
                        &mut self.settings;
                    let sizes = if meaning == Meaning::LocalSize(axis) {
                        local_size
                    } else {
                        local_size_ids
                    };
                    match sizes[usize::from(axis)].replace(value) {
                        Some(earlier) if earlier == value => {}
                        Some(earlier) => fail!(self, at, "this was set to {earlier} before"),
                        None if workgroup_size.is_some() => {
                            fail!(self, at, "`gl_WorkGroupSize` was used before this")
                        }
                        None => {}
                    }
                }
                _ => {}
            }
        }
        if qualified.has(Meaning::Mode(PostDepthCoverage, Side::In))
            && self.has(ARB_post_depth_coverage)
        {
            self.set_mode(qualified.at, EarlyFragmentTests, None)?;
        }
        self.size_by_layout(qualified.at)
    }

    /// The greatest value of a count or size, by the built-in constant for it.
    fn limit(&self, meaning: Meaning) -> u32 {
        let (name, axis) = match (meaning, self.stage) {
            (Meaning::LocalSize(axis), ExecutionModel::MeshEXT) => {
                ("gl_MaxMeshWorkGroupSizeEXT", axis)
            }
            (Meaning::LocalSize(axis), ExecutionModel::TaskEXT) => {
                ("gl_MaxTaskWorkGroupSizeEXT", axis)
            }
            (Meaning::LocalSize(axis), _) => ("gl_MaxComputeWorkGroupSize", axis),
            (Meaning::CountedMode(OutputVertices, _), ExecutionModel::Geometry) => {
                ("gl_MaxGeometryOutputVertices", 0)
            }
            (_, ExecutionModel::TessellationControl) => ("gl_MaxPatchVertices", 0),
            _ => return u32::MAX,
        };
        self.options.limit(name, axis.into()).max(0).cast_unsigned()
    }

    pub(super) fn set_mode(
        &mut self,
        at: At,
        kind: ExecutionMode,
        value: Option<u32>,
    ) -> Result<()> {
        let group = [INPUTS, OUTPUTS, SPACINGS, ORDERS, DEPTHS, GROUPS, INTERLOCKS]
            .into_iter()
            .find(|it| it.contains(&kind));
        match self
            .settings
            .modes
            .iter()
            .find(|mode| mode.kind == kind || group.is_some_and(|it| it.contains(&mode.kind)))
        {
            None => self.settings.modes.push(Mode { at, kind, value }),
            Some(earlier) if (earlier.kind, earlier.value) == (kind, value) => {}
            Some(&Mode { at: earlier, .. }) => {
                self.error(at, "this contradicts an earlier layout".into());
                return Err(self.also(earlier, "it is here"));
            }
        }
        Ok(())
    }

    /// Applies the layouts after the token `at` that give sizes as plain numbers, so that a function
    /// may use `gl_WorkGroupSize` before them.
    pub(super) fn look_ahead_for_local_size(&mut self, at: At) -> Result<()> {
        let (tree, symbols) = (self.tree, &self.unit.symbols);
        let is_plain_size = |clause: &Clause| {
            symbols.text(clause.name).starts_with("local_size")
                && tree
                    .expressions
                    .iter(clause.arguments)
                    .all(|it| matches!(it.kind, ExpressionKind::Literal(..)))
        };
        let is_open = self.settings.workgroup_size.is_none();
        for item in tree.items.iter(self.top).take_while(|_| is_open).filter(|item| item.at > at) {
            if let ItemKind::Defaults(syntax) = item.kind
                && tree.clauses.iter(syntax.clauses).all(is_plain_size)
            {
                self.defaults(item.at, syntax)?;
            }
        }
        Ok(())
    }

    /// Gives a size that has a `local_size_x_id` the value of the constant with that id, if one has
    /// been specialized.
    pub(super) fn fix_local_size(&mut self) -> Result<()> {
        if self.settings.workgroup_size.is_some() {
            return Ok(());
        }
        for axis in 0..3u8 {
            let id = self.settings.local_size_ids[usize::from(axis)];
            let Some((at, size)) = id.and_then(|id| self.link.fixed.get(&id).copied()) else {
                continue;
            };
            let most = self.limit(Meaning::LocalSize(axis));
            let Some(size) = size.integer().filter(|it| (1..=most.into()).contains(it)) else {
                fail!(
                    self,
                    at,
                    "this is a size of the workgroup, so it must be an integer from 1 to {most}"
                );
            };
            self.link.is_rigid = true;
            self.settings.local_size[usize::from(axis)] = Some(size as u32);
            self.settings.local_size_ids[usize::from(axis)] = None;
        }
        Ok(())
    }

    /// `gl_WorkGroupSize`.
    pub(super) fn workgroup_size(&mut self) -> Rvalue {
        if let Some(size) = self.settings.workgroup_size {
            return size;
        }
        let parts = [0, 1, 2].map(|axis| {
            let default = Rvalue::u32(self.settings.local_size[axis].unwrap_or(1));
            self.settings.local_size_ids[axis].map_or(default, |id| {
                self.specializable(default, Annotations::default().with(Decoration::SpecId, &[id]))
            })
        });
        let size = self.emit(Op::Construct, Type::vector(Scalar::U32, 3), &parts);
        *self.settings.workgroup_size.insert(size)
    }

    /// The execution modes of the entry point, with the stage's defaults.
    pub(super) fn execution_modes(&mut self, main: Func) -> Result<Vec<raddle_ir::ExecutionMode>> {
        let at = self.functions[main].at;
        let (required, defaults): (&[&[_]], &[&[_]]) = match self.stage {
            ExecutionModel::Fragment if self.settings.has_interlock => {
                (&[], &[&[OriginUpperLeft], INTERLOCKS])
            }
            ExecutionModel::Fragment => (&[], &[&[OriginUpperLeft]]),
            ExecutionModel::Geometry => (&[INPUTS, OUTPUTS, &[OutputVertices]], &[&[Invocations]]),
            ExecutionModel::TessellationControl => (&[&[OutputVertices]], &[]),
            ExecutionModel::TessellationEvaluation => (&[INPUTS], &[SPACINGS, ORDERS]),
            ExecutionModel::MeshEXT => (&[OUTPUTS, &[OutputVertices], &[OutputPrimitivesEXT]], &[]),
            _ => (&[], &[]),
        };
        if let Some(group) = required.iter().find(|group| !self.settings.has_any(group)) {
            return Err(self.missing_layout(at, group[0]));
        }
        for group in defaults {
            if !self.settings.has_any(group) {
                self.set_mode(at, group[0], (group[0] == Invocations).then_some(1))?;
            }
        }
        let mut modes = Vec::new();
        for (number, operands) in std::mem::take(&mut self.settings.other_modes) {
            match ExecutionMode::from_u32(number) {
                Some(kind) => modes.push(raddle_ir::ExecutionMode { kind, operands }),
                None => self.module.raw_modes.push(RawMode { function: main, number, operands }),
            }
        }
        for Mode { kind, value, .. } in std::mem::take(&mut self.settings.modes) {
            let operands = value.map(|word| self.module.constants.scalar(Type::VOID, word.into()));
            if modes.iter().all(|mode| mode.kind != kind) {
                modes.push(raddle_ir::ExecutionMode {
                    kind,
                    operands: operands.into_iter().collect(),
                });
            }
        }
        let has_size = modes.iter().any(|mode| matches!(mode.kind, LocalSize | LocalSizeId));
        if Stages::WORKGROUP.contains(self.stage) && !has_size {
            modes.push(self.local_size_mode());
        }
        Ok(modes)
    }

    #[cold]
    fn missing_layout(&mut self, at: At, example: ExecutionMode) -> Reported {
        let example = QUALIFIERS
            .iter()
            .filter(|row| row.availability.stages.contains(self.stage))
            .find_map(|row| match row.meaning {
                Meaning::Mode(mode, side) if mode == example => Some((row.name.to_string(), side)),
                Meaning::CountedMode(mode, side) if mode == example => {
                    Some((format!("{} = 3", row.name), side))
                }
                _ => None,
            });
        let (example, side) = example
            .map_or_else(Default::default, |(text, side)| (text, ["in", "out"][side as usize]));
        self.error(
            at,
            format!(
                "a {} shader needs a line such as `layout({example}) {side};`",
                stage_name(self.stage)
            ),
        )
    }

    fn local_size_mode(&mut self) -> raddle_ir::ExecutionMode {
        let literal = |this: &mut Self, size: Option<u32>| {
            this.module.constants.scalar(Type::VOID, size.unwrap_or(1).into())
        };
        if self.settings.local_size_ids != [None; 3]
            && let Rvalue { form: Form::Specialized(size), ty, .. } = self.workgroup_size()
            && let ConstantKind::Composite(parts) = self.module.constants[size].kind.clone()
        {
            if self.spirv_reaches(6) {
                return raddle_ir::ExecutionMode { kind: LocalSizeId, operands: parts };
            }
            let builtin =
                Annotations::default().with(Decoration::BuiltIn, &[BuiltIn::WorkgroupSize as u32]);
            self.module.constants.add(ty, ConstantKind::Composite(parts), builtin);
        }
        raddle_ir::ExecutionMode {
            kind: LocalSize,
            operands: self.settings.local_size.map(|size| literal(self, size)).into(),
        }
    }
}
