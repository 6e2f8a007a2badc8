//! Runs a pass on the shader interpreter, which takes its module before any pass and samples real textures.
//!
//! That serves processors without a JIT, and judges the legalizer.

use raddle_hooks::{OUTPUT_BINDING, Pass, Plane as PicturePlane, View};
use raddle_interpreter::{FragmentShader, Picture, Shader};
use raddle_ir::Module;
use raddle_ir::dispatch::{
    Bytes, Channel, Dispatch, Format, Refusal, Resource, Settings, Texels, TooManyJumps,
};

use super::filter::views;
use crate::pixel::{Plane, PlaneMut, Size};

/// The bits of the four channels of a texel.
type Texel = [u32; 4];

pub(super) enum Interpreted {
    Fragment(FragmentShader),
    Compute(Shader, [u32; 2]),
}

impl Interpreted {
    pub(super) fn new(module: &Module, settings: &Settings, pass: &Pass) -> Result<Self, Refusal> {
        match pass.groups {
            Some(groups) => Ok(Self::Compute(Shader::new(module, settings)?, groups)),
            None => FragmentShader::new(module, settings).map(Self::Fragment),
        }
    }

    /// Computes the `planes` of a picture of `size`. `dispatch` has all resources but the pictures.
    pub(super) fn run<'a>(
        &self,
        pass: &Pass,
        dispatch: Dispatch<'_>,
        plane: &dyn Fn(PicturePlane) -> Plane<'a>,
        (size, planes): (Size, Vec<(PicturePlane, PlaneMut<'_>)>),
    ) -> Result<(), TooManyJumps> {
        let textures: Vec<_> =
            views(pass).map(|(slot, view)| (slot, view.size, interleave(view, plane))).collect();
        let mut result = vec![Texel::default(); size.width as usize * size.height as usize];
        let mut dispatch = dispatch;
        let image = |slot, Size { width, height }, bytes| {
            let format = Format { channel: Channel::Float32, channels: 4 };
            Resource { slot, bytes, texels: Some(Texels { size: [width, height, 1], format }) }
        };
        for (slot, size, texels) in &textures {
            dispatch.resources.push(image(
                *slot,
                *size,
                Bytes::ReadOnly(bytemuck::cast_slice(texels)),
            ));
        }
        match self {
            Self::Compute(shader, [across, down]) => {
                let bytes = Bytes::Writable(bytemuck::cast_slice_mut(&mut result));
                dispatch.resources.push(image(OUTPUT_BINDING.into(), size, bytes));
                dispatch.groups = [*across, *down, 1];
                shader.run(&mut dispatch, &mut |_| {})?;
            }
            Self::Fragment(shader) => {
                let attachments = vec![std::mem::take(&mut result)];
                let mut picture =
                    Picture { size: [size.width, size.height], input: &|_, _| [0; 4], attachments };
                shader.draw(&mut picture, &mut dispatch, &mut |_| {})?;
                result = picture.attachments.remove(0);
            }
        }

        let mut rows: Vec<_> = result.chunks(size.width as usize).collect();
        if pass.is_upward {
            rows.reverse();
        }
        for (PicturePlane { channel, .. }, PlaneMut { data, stride }) in planes {
            for (row, texels) in data.chunks_mut(stride).zip(&rows) {
                let samples = row.as_chunks_mut().0.iter_mut().zip(*texels);
                samples.for_each(|(sample, texel)| *sample = texel[channel].to_ne_bytes());
            }
        }
        Ok(())
    }
}

fn interleave<'a>(
    View { size, planes }: View,
    plane: &dyn Fn(PicturePlane) -> Plane<'a>,
) -> Vec<Texel> {
    let mut texels =
        vec![[0.0, 0.0, 0.0, 1.0].map(f32::to_bits); size.width as usize * size.height as usize];
    for (channel, source) in
        planes.into_iter().enumerate().filter_map(|it| Some((it.0, plane(it.1?))))
    {
        for (texels, row) in
            texels.chunks_mut(size.width as usize).zip(source.data.chunks(source.stride))
        {
            let samples = texels.iter_mut().zip(row.as_chunks().0);
            samples.for_each(|(texel, &sample)| texel[channel] = u32::from_ne_bytes(sample));
        }
    }
    texels
}
