//! Metal's inputs and outputs.
//! An input that `interpolateAt*` takes is an `interpolant`, which has no value until a method gives one.

use raddle_ir::spirv::{
    BuiltIn, Decoration, ExecutionMode as Mode, ExecutionModel as Stage, StorageClass as Class,
};
use raddle_ir::{Alu, Effect, Intrinsic, Scalar, Type, Value};

use crate::build::Lowering;
use crate::dialect::{Port, Source};
use crate::text::{Text, ToCompactString, concat, text};
use crate::tree::{Expr, Kind};
use crate::unit::Unit;
use crate::{Result, unsupported};

pub(super) fn builtin(unit: &mut Unit<'_>, which: BuiltIn, class: Class) -> Option<(Source, Type)> {
    use BuiltIn::*;
    let words = Type::vector(Scalar::U32, 3);
    let is_compute = unit.entry.stage == Stage::GLCompute;
    let (name, ty) = match which {
        Position | FragCoord => ("position", Type::vector(Scalar::F32, 4)),
        PointSize => ("point_size", Type::F32),
        PointCoord => ("point_coord", Type::vector(Scalar::F32, 2)),
        ClipDistance if class == Class::Output => ("clip_distance", Type::F32),
        VertexIndex => ("vertex_id", Type::U32),
        InstanceIndex => ("instance_id", Type::U32),
        BaseVertex => ("base_vertex", Type::U32),
        BaseInstance => ("base_instance", Type::U32),
        // Metal has no command that makes several draws.
        DrawIndex => return Some((Source::Value("0"), Type::I32)),
        PrimitiveId => ("primitive_id", Type::U32),
        Layer => ("render_target_array_index", Type::U32),
        ViewportIndex => ("viewport_array_index", Type::U32),
        FrontFacing => ("front_facing", Type::BOOL),
        FragDepth if unit.has_mode(Mode::EarlyFragmentTests) => {
            return Some((Source::Nowhere, Type::F32));
        }
        FragDepth if unit.has_mode(Mode::DepthGreater) => ("depth(greater)", Type::F32),
        FragDepth if unit.has_mode(Mode::DepthLess) => ("depth(less)", Type::F32),
        FragDepth => ("depth(any)", Type::F32),
        FragStencilRefEXT => ("stencil", Type::U32),
        SampleId => ("sample_id", Type::U32),
        SamplePosition => {
            return Some((
                Source::Call("get_sample_position", SampleId),
                Type::vector(Scalar::F32, 2),
            ));
        }
        SampleMask => ("sample_mask", Type::U32),
        HelperInvocation => {
            return Some((Source::Value("simd_is_helper_thread()"), Type::BOOL));
        }
        LocalInvocationId => ("thread_position_in_threadgroup", words),
        LocalInvocationIndex => ("thread_index_in_threadgroup", Type::U32),
        GlobalInvocationId => ("thread_position_in_grid", words),
        WorkgroupId => ("threadgroup_position_in_grid", words),
        NumWorkgroups => ("threadgroups_per_grid", words),
        SubgroupSize if unit.entry.stage != Stage::Vertex => ("threads_per_simdgroup", Type::U32),
        SubgroupLocalInvocationId if unit.entry.stage != Stage::Vertex => {
            ("thread_index_in_simdgroup", Type::U32)
        }
        SubgroupId if is_compute => ("simdgroup_index_in_threadgroup", Type::U32),
        NumSubgroups if is_compute => ("simdgroups_per_threadgroup", Type::U32),
        _ => return None,
    };
    Some((Source::Attribute(name), ty))
}

pub(super) fn port(unit: &mut Unit<'_>, port: &Port<'_>) -> Result<Text> {
    let (name, location) = (port.name, port.location.to_compact_string());
    let mut attribute = match (port.attribute, port.annotations.word(Decoration::Index)) {
        (Some("position"), _) if port.has(Decoration::Invariant) && port.class == Class::Output => {
            "position, invariant".into()
        }
        (Some(name), _) => name.into(),
        _ if port.is_varying => concat(["user(locn", &location, ")"]),
        _ if port.class == Class::Input => concat(["attribute(", &location, ")"]),
        (_, Some(index)) => text!("color({location}), index({index})"),
        _ => concat(["color(", &location, ")"]),
    };
    let kind = if port.has(Decoration::NoPerspective) { "no_perspective" } else { "perspective" };
    if is_interpolant(port) {
        let ty = unit.type_name(port.ty)?;
        return Ok(text!("interpolant<{ty}, interpolation::{kind}> {name} [[{attribute}]]"));
    }
    attribute += &match () {
        _ if !port.is_varying || port.class != Class::Input => Text::default(),
        _ if port.is_flat() => ", flat".into(),
        _ if port.has(Decoration::Sample) => text!(", sample_{kind}"),
        _ if port.has(Decoration::Centroid) => text!(", centroid_{kind}"),
        _ if port.has(Decoration::NoPerspective) => text!(", center_{kind}"),
        _ => Text::default(),
    };
    Ok(match unit.module.fixed_array(port.ty) {
        Some((_, count)) => text!("float {name} [[{attribute}]] [{count}]"),
        None => concat([&unit.type_name(port.ty)?.base, " ", name, " [[", &attribute, "]]"]),
    })
}

fn is_interpolant(port: &Port<'_>) -> bool {
    port.is_interpolated && !port.is_flat()
}

pub(super) fn port_value(port: &Port<'_>, member: Expr) -> Result<Expr> {
    let method = match () {
        _ if !is_interpolant(port) => return Ok(member),
        _ if port.has(Decoration::Sample) => {
            return unsupported("`interpolateAt*` of a `sample` input");
        }
        _ if port.has(Decoration::Centroid) => "interpolate_at_centroid",
        _ => "interpolate_at_center",
    };
    Ok(member.method(method, Effect::Pure, []))
}

/// The value of an input, or of a part of one, at the centroid or at `place`.
pub(super) fn interpolate(
    l: &mut Lowering<'_, '_>,
    at: Intrinsic,
    input: Value,
    place: Option<Value>,
) -> Result<Expr> {
    let (method, place) = match (at, place) {
        (Intrinsic::InterpolateAtSample, Some(sample)) => {
            ("interpolate_at_sample", Some(l.value_as(sample, Type::U32)?))
        }
        // Metal measures from the pixel's corner.
        (_, Some(offset)) => {
            let half = l.unit.literal(Scalar::F32, 0.5f32.to_bits().into());
            let offset = l.value_as(offset, Type::vector(Scalar::F32, 2))?;
            ("interpolate_at_offset", Some(offset.infix(Alu::FAdd, half)))
        }
        (_, None) => ("interpolate_at_centroid", None),
    };
    let mut value = l.place(input)?.expr;
    // A flat input is no call, and has one value everywhere.
    let whole = value.root_mut();
    if let Kind::Call(..) = whole.kind {
        *whole = whole.args[0].clone().method(method, Effect::Convergent, place);
    }
    Ok(value)
}
