//! What is drawn: a torus, a camera and a texture. Shaders ask for them by name.

use std::f32::consts::TAU;

use raddle::reflect::{Member, Type};

use super::Result;

/// The quadrilaterals around the ring and around the tube.
const CELLS: [u32; 2] = [48, 24];
pub(crate) const VERTICES: u32 = 6 * CELLS[0] * CELLS[1];
pub(crate) const TEXTURE_SIDE: u32 = 8;

const EYE: [f32; 3] = [0.0, 4.8, 6.4];

/// The attribute with this name at each vertex of a list of triangles.
pub(crate) fn attribute(name: &str) -> Result<Vec<[f32; 4]>> {
    let at = |vertex: u32| {
        let (cell, corner) =
            (vertex / 6, [[0, 0], [0, 1], [1, 0], [1, 0], [0, 1], [1, 1]][vertex as usize % 6]);
        let u = (cell / CELLS[1] + corner[0]) as f32 / CELLS[0] as f32;
        let v = (cell % CELLS[1] + corner[1]) as f32 / CELLS[1] as f32;
        let ((sin, cos), (up, out)) = ((TAU * u).sin_cos(), (TAU * v).sin_cos());
        let radius = 2.0 + 0.9 * out;
        Some(match name {
            "position" => [radius * cos, 0.9 * up, radius * sin, 1.0],
            "normal" => [out * cos, up, out * sin, 0.0],
            "uv" => [3.0 * u, v, 0.0, 1.0],
            "color" | "tint" => [0.6 + 0.4 * cos, 0.6 + 0.4 * sin, 0.6 - 0.4 * cos, 1.0],
            _ => return None,
        })
    };
    let values: Option<_> = (0..VERTICES).map(at).collect();
    Ok(values.ok_or_else(|| format!("the scene has no attribute `{name}`"))?)
}

/// The components of a uniform, column by column.
fn uniform(name: &str) -> Option<Vec<f32>> {
    Some(match name {
        // Seen from `EYE`, which is 8 from the centre, with the near plane at 1 and no far plane.
        "clip_from_world" => [
            [2.3, 0.0, 0.0, 0.0],
            [0.0, -1.84, -0.6, -0.6],
            [0.0, 1.38, -0.8, -0.8],
            [0.0, -0.7, 7.0, 8.0],
        ]
        .concat(),
        "eye" => EYE.into(),
        "light" => vec![0.48, 0.8, 0.36],
        "time" => vec![0.25],
        "weights" => vec![0.5, 0.3, 0.15, 0.05],
        _ => return None,
    })
}

/// Writes the uniform of each member's name where reflection says that it lies.
pub(crate) fn fill(members: &[Member], bytes: &mut [u8]) -> Result<()> {
    for member in members {
        let bytes = &mut bytes[member.offset as usize..];
        let Type::Numeric { scalar, rows, columns, .. } = member.ty else {
            fill(&member.members, bytes)?;
            continue;
        };
        let values = uniform(&member.name).filter(|_| scalar == raddle::ir::Scalar::F32);
        let values = values
            .ok_or_else(|| format!("the scene has no uniform `{} {}`", member.ty, member.name))?;
        let stride = member.array.first().and_then(|it| it.stride).unwrap_or(0);
        let length = member.array.first().and_then(|it| it.length).unwrap_or(1);
        let matrix_stride = member.matrix_stride.unwrap_or(0);
        let (across, down) = if member.row_major { (4, matrix_stride) } else { (matrix_stride, 4) };
        for (index, value) in (0..length * columns * rows).zip(values) {
            let (element, column, row) =
                (index / rows / columns, index / rows % columns, index % rows);
            let offset = element * stride + column * across + row * down;
            bytes[offset as usize..][..4].copy_from_slice(&value.to_ne_bytes());
        }
    }
    Ok(())
}

/// A checkerboard in RGBA. Each element of an array of textures has other colours.
pub(crate) fn texture(element: u32) -> Vec<u8> {
    let mut dark = [60, 90, 170];
    dark.rotate_left(element as usize % 3);
    let texel = |at: u32| match (at / TEXTURE_SIDE + at) % 2 {
        0 => [240, 235, 220, 255],
        _ => [dark[0], dark[1], dark[2], 255],
    };
    (0..TEXTURE_SIDE * TEXTURE_SIDE).flat_map(texel).collect()
}
