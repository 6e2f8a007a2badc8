//! Merges a filter into the one that reads its output, so that no frame is made between them.
//!
//! Each step keeps its own rounding and clamping, so the samples are the same to the bit.

use std::sync::Arc;

use raddle_expr::{Pass, Passes, Source, Uniform};
use raddle_ir::kernel::Kernel;
use raddle_opt::pipeline::kernel::{FREEZE, PixelKernel};
use raddle_opt::{Renumbering, can_splice, splice};

use super::filter::Script;
use super::{CpuTarget, Filter};

/// A producer with more instructions is not limited by memory, so little is gained by merging it.
const MAX_PRODUCER_LENGTH: usize = 96;
/// Freezing is linear, but a longer program's share of the time would hide the gain.
const MAX_SOURCE_LENGTH: usize = 2000;

impl Filter {
    /// This filter with `producer` in place of the clip at `clip`, for running on `target`, if they
    /// can be merged: the producer is light and has no jumps, stores or stages, and this one reads
    /// only the current sample of its output.
    ///
    /// The result takes the producer's first clip at `clip`, which so supplies the same properties.
    /// `positions` says where it takes the samples of each of the producer's clips from: a clip that
    /// it has by then, or the next new one.
    pub fn fuse(
        &self,
        clip: usize,
        producer: &Self,
        positions: &[usize],
        target: CpuTarget,
    ) -> Option<Self> {
        assert!(self.clips[clip] == producer.output && positions.len() == producer.clips.len());
        let mut fused = self.clone();
        fused.clips[clip] = producer.clips[0];
        for (&position, &shape) in positions.iter().zip(&producer.clips) {
            fused.clips.extend((position == fused.clips.len()).then_some(shape));
            assert_eq!(fused.clips[position], shape, "the clip at {position}");
        }
        for plane in 0..self.planes.len() {
            let merger = Merger { clip, positions, fused: &fused, plane, target };
            let same_work = |&earlier: &usize| {
                let script =
                    |filter: &Self, plane: usize| filter.planes[plane].as_ref().map(Arc::as_ptr);
                [self, producer].iter().all(|it| script(it, earlier) == script(it, plane))
                    && self.output.plane_size(earlier) == self.output.plane_size(plane)
            };
            fused.planes[plane] =
                match ((0..plane).find(same_work), &self.planes[plane], &producer.planes[plane]) {
                    (Some(earlier), ..) => fused.planes[earlier].clone(),
                    (_, Some(own), Some(inner)) => Some(Arc::new(merger.merge(own, inner)?)),
                    (_, None, Some(inner)) if clip == 0 => Some(Arc::new(merger.adopt(inner)?)),
                    // What the producer only copies is in its first clip.
                    (_, own, _) => own.clone(),
                };
        }
        Some(fused)
    }
}

struct Merger<'a> {
    clip: usize,
    positions: &'a [usize],
    fused: &'a Filter,
    plane: usize,
    target: CpuTarget,
}

impl Merger<'_> {
    /// The only pass of `script`, with its arithmetic fixed.
    fn frozen(&self, script: &Script) -> Option<Pass> {
        let [Pass { kernel, inputs, buffer: None }] = &script.passes.passes[..] else {
            return None;
        };
        (length(kernel) <= MAX_SOURCE_LENGTH).then_some(())?;
        let size = self.fused.output.plane_size(self.plane);
        let kernel =
            PixelKernel::new(kernel.clone(), Some(size), self.target.math()).after(&FREEZE);
        Some(Pass { kernel, inputs: inputs.clone(), buffer: None })
    }

    fn light(&self, producer: &Script) -> Option<Pass> {
        self.frozen(producer).filter(|pass| length(&pass.kernel) <= MAX_PRODUCER_LENGTH)
    }

    fn source(&self, source: Source) -> Source {
        let Source::Clip(clip) = source else { unreachable!("a single pass reads no stage") };
        Source::Clip(self.positions[clip as usize] as u32)
    }

    fn uniform(&self, uniform: &Uniform) -> Uniform {
        let mut uniform = uniform.clone();
        if let Uniform::Property { clip, .. } | Uniform::HasProperty { clip, .. } = &mut uniform {
            *clip = self.positions[*clip];
        }
        uniform
    }

    fn script(&self, parts: &[&Script], pass: Pass, uniforms: Vec<Uniform>) -> Script {
        let identities: Vec<_> = parts.iter().map(|it| &*it.identity).collect();
        let identity =
            Arc::new(raddle_expr::Identity::merged(&identities, self.clip, self.positions));
        Script { identity, passes: Passes { passes: vec![pass], uniforms, buffers: 0 } }
    }

    /// The producer's plane, which the consumer only copies.
    fn adopt(&self, producer: &Script) -> Option<Script> {
        let mut pass =
            self.light(producer).filter(|pass| can_splice(&pass.kernel, u32::MAX, &pass.kernel))?;
        pass.inputs.iter_mut().for_each(|source| *source = self.source(*source));
        Some(self.script(
            &[producer],
            pass,
            producer.passes.uniforms.iter().map(|it| self.uniform(it)).collect(),
        ))
    }

    fn merge(&self, consumer: &Script, producer: &Script) -> Option<Script> {
        let (inner, mut pass) = (self.light(producer)?, self.frozen(consumer)?);
        let mut uniforms = consumer.passes.uniforms.clone();
        if let Some(input) = pass.inputs.iter().position(|&it| it == Source::Clip(self.clip as u32))
        {
            can_splice(&pass.kernel, input as u32, &inner.kernel).then_some(())?;
            pass.kernel.inputs[input] = self.fused.clips[self.clip].sample.storage().into();
            let inputs =
                inner.inputs.iter().zip(&inner.kernel.inputs).map(|(&source, &binding)| {
                    let position = position_of(&mut pass.inputs, self.source(source));
                    pass.kernel.inputs.resize(pass.inputs.len(), binding);
                    position
                });
            let inputs: Vec<_> = inputs.collect();
            let slots: Vec<_> = producer
                .passes
                .uniforms
                .iter()
                .map(|it| position_of(&mut uniforms, self.uniform(it)))
                .collect();
            pass.kernel.uniforms = uniforms.len() as u32;
            splice(
                &mut pass.kernel,
                input as u32,
                &inner.kernel,
                Renumbering { inputs: &inputs, uniforms: &slots },
            );
        }
        Some(self.script(&[consumer, producer], pass, uniforms))
    }
}

fn length(kernel: &Kernel) -> usize {
    kernel.function().blocks.values().map(|block| block.insts.len()).sum()
}

/// The position of `item`, which is appended if it is new.
fn position_of<T: PartialEq>(items: &mut Vec<T>, item: T) -> u32 {
    let found = items.iter().position(|it| *it == item);
    items.extend(found.is_none().then_some(item));
    found.unwrap_or(items.len() - 1) as u32
}
