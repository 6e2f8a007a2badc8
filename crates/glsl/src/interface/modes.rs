//! Execution modes: what `layout(...) in;` and `layout(...) out;` say about the whole stage.

use raddle_glsl_tables::availability::Extension;
use raddle_glsl_tables::layout::{Meaning, Side};
use raddle_ir::spirv::ExecutionMode::{self, *};
use raddle_ir::spirv::{Decoration, ExecutionModel};
use raddle_ir::{Annotations, Constant, Scalar, Type};

use crate::constant::Constants;
use crate::context::Context;
use crate::qualifier::{LayoutEntry, Qualified};
use crate::syntax::{At, Result};
use crate::value::Rvalue;

// The modes in each of these groups exclude each other. If a group has a default, it comes first.
pub(crate) const INPUT_PRIMITIVES: &[ExecutionMode] = &[
    Triangles,
    InputPoints,
    InputLines,
    InputLinesAdjacency,
    InputTrianglesAdjacency,
    Quads,
    Isolines,
];
pub(crate) const OUTPUT_PRIMITIVES: &[ExecutionMode] =
    &[OutputPoints, OutputLineStrip, OutputTriangleStrip, OutputLinesEXT, OutputTrianglesEXT];
pub(crate) const SPACINGS: &[ExecutionMode] =
    &[SpacingEqual, SpacingFractionalEven, SpacingFractionalOdd];
pub(crate) const VERTEX_ORDERS: &[ExecutionMode] = &[VertexOrderCcw, VertexOrderCw];
pub(crate) const INTERLOCKS: &[ExecutionMode] = &[
    PixelInterlockOrderedEXT,
    PixelInterlockUnorderedEXT,
    SampleInterlockOrderedEXT,
    SampleInterlockUnorderedEXT,
];
const DEPTHS: &[ExecutionMode] = &[DepthGreater, DepthLess, DepthUnchanged];
const DERIVATIVE_GROUPS: &[ExecutionMode] = &[DerivativeGroupQuadsKHR, DerivativeGroupLinearKHR];

const GROUPS: &[&[ExecutionMode]] = &[
    INPUT_PRIMITIVES,
    OUTPUT_PRIMITIVES,
    SPACINGS,
    VERTEX_ORDERS,
    INTERLOCKS,
    DEPTHS,
    DERIVATIVE_GROUPS,
];

#[derive(Clone, Default)]
pub(crate) struct Modes {
    pub(crate) list: Vec<Mode>,
    /// The modes that `spirv_execution_mode` gives, each as its number and operands.
    pub(crate) raw: Vec<(u32, Vec<Constant>)>,
    /// The values of `local_size_x` and so on.
    pub(crate) local_size: [Option<u32>; 3],
    /// The values of `local_size_x_id` and so on.
    pub(crate) local_size_ids: [Option<u32>; 3],
    /// `gl_WorkGroupSize`, once it has been used. After that the sizes cannot change.
    pub(crate) workgroup_size: Option<Rvalue>,
    /// Whether the code has a critical section, which needs one of the [`INTERLOCKS`].
    pub(crate) has_interlock: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Mode {
    at: At,
    pub(crate) kind: ExecutionMode,
    pub(crate) value: Option<u32>,
}

impl Modes {
    /// The mode that has been set among these.
    pub(crate) fn find(&self, group: &[ExecutionMode]) -> Option<Mode> {
        self.list.iter().find(|mode| group.contains(&mode.kind)).copied()
    }

    /// Whether invocations have neighbours to take derivatives with.
    pub(crate) fn has_derivatives(&self, cx: &Context) -> bool {
        cx.stage == ExecutionModel::Fragment || self.find(DERIVATIVE_GROUPS).is_some()
    }

    /// Sets a mode. It may be repeated, but not contradicted.
    pub(crate) fn set(
        &mut self,
        cx: &mut Context,
        at: At,
        kind: ExecutionMode,
        value: Option<u32>,
    ) -> Result<()> {
        let group = GROUPS.iter().find(|group| group.contains(&kind));
        match self.find(group.copied().unwrap_or(&[kind])) {
            None => self.list.push(Mode { at, kind, value }),
            Some(earlier) if (earlier.kind, earlier.value) == (kind, value) => {}
            Some(earlier) => {
                error!(cx, at, "this contradicts an earlier layout");
                return Err(cx.also(earlier.at, "it is here"));
            }
        }
        Ok(())
    }

    /// Sets the modes that these qualifiers name.
    pub(crate) fn apply(&mut self, cx: &mut Context, qualified: &Qualified) -> Result<()> {
        for &LayoutEntry { at, meaning, value } in &qualified.layout {
            match meaning {
                // The first follows from the code, and Vulkan always has the second.
                Meaning::Mode(DepthReplacing | OriginUpperLeft, _) => {}
                Meaning::Mode(kind, _) => self.set(cx, at, kind, None)?,
                Meaning::CountedMode(kind, _) => {
                    let may_be_zero = kind != Invocations && cx.stage == ExecutionModel::Geometry;
                    check_count(cx, at, meaning, value, may_be_zero)?;
                    self.set(cx, at, kind, Some(value))?;
                }
                Meaning::LocalSize(axis) => {
                    check_count(cx, at, meaning, value, false)?;
                    let earlier = self.local_size[usize::from(axis)].replace(value);
                    self.check_size_change(cx, at, earlier, value)?;
                }
                Meaning::LocalSizeId(axis) => {
                    let earlier = self.local_size_ids[usize::from(axis)].replace(value);
                    self.check_size_change(cx, at, earlier, value)?;
                }
                _ => {}
            }
        }
        // The ARB extension implies early tests, while the EXT one leaves them to the shader.
        if qualified.has(Meaning::Mode(PostDepthCoverage, Side::In))
            && cx.has(Extension::ARB_post_depth_coverage)
        {
            self.set(cx, qualified.at, EarlyFragmentTests, None)?;
        }
        Ok(())
    }

    fn check_size_change(
        &self,
        cx: &mut Context,
        at: At,
        earlier: Option<u32>,
        value: u32,
    ) -> Result<()> {
        match earlier {
            Some(earlier) if earlier != value => fail!(cx, at, "this was set to {earlier} before"),
            None if self.workgroup_size.is_some() => {
                fail!(cx, at, "`gl_WorkGroupSize` was used before this")
            }
            _ => Ok(()),
        }
    }

    /// The value of `gl_WorkGroupSize`.
    pub(crate) fn use_workgroup_size(&mut self, cx: &Context, constants: &mut Constants) -> Rvalue {
        if let Some(size) = self.workgroup_size {
            return size;
        }
        let mut parts = [Rvalue::VOID; 3];
        for (axis, part) in parts.iter_mut().enumerate() {
            *part = Rvalue::u32(self.local_size[axis].unwrap_or(1));
            if let Some(id) = self.local_size_ids[axis] {
                *part = constants.add_specializable(
                    *part,
                    Annotations::default().with(Decoration::SpecId, &[id]),
                );
            }
        }
        *self.workgroup_size.insert(constants.composite(cx, Type::vector(Scalar::U32, 3), &parts))
    }
}

fn check_count(
    cx: &mut Context,
    at: At,
    meaning: Meaning,
    count: u32,
    may_be_zero: bool,
) -> Result<()> {
    if count == 0 && !may_be_zero {
        fail!(cx, at, "this must be at least 1");
    }
    let most = largest_count(cx, meaning);
    if count > most {
        fail!(cx, at, "this can be at most {most}");
    }
    Ok(())
}

/// The greatest value of a count or size, which a built-in constant gives.
pub(crate) fn largest_count(cx: &Context, meaning: Meaning) -> u32 {
    let (name, axis) = match (meaning, cx.stage) {
        (Meaning::LocalSize(axis), ExecutionModel::MeshEXT) => ("gl_MaxMeshWorkGroupSizeEXT", axis),
        (Meaning::LocalSize(axis), ExecutionModel::TaskEXT) => ("gl_MaxTaskWorkGroupSizeEXT", axis),
        (Meaning::LocalSize(axis), _) => ("gl_MaxComputeWorkGroupSize", axis),
        (Meaning::CountedMode(OutputVertices, _), ExecutionModel::Geometry) => {
            ("gl_MaxGeometryOutputVertices", 0)
        }
        (_, ExecutionModel::TessellationControl) => ("gl_MaxPatchVertices", 0),
        _ => return u32::MAX,
    };
    cx.options.limit(name, axis.into()).max(0).cast_unsigned()
}
