//! Fusion: inlines a *producer* filter into the *consumer* that reads its output, so that no frame
//! is written and read back between them.
//!
//! Both kernels are first *frozen*: their arithmetic is fixed as it would be if they ran apart. The
//! producer also keeps its final rounding and clamping, so the samples are the same to the bit.

use std::sync::Arc;

use raddle_expr::{Pass, Passes, Source, Uniform};
use raddle_ir::kernel::Kernel;
use raddle_opt::pipeline::kernel::{FREEZE, PixelKernel};
use raddle_opt::{Renumbering, can_splice, splice};

use super::filter::Script;
use super::{CpuTarget, Filter};

/// The most instructions in a frozen producer. A longer one is limited by arithmetic and not by
/// memory, so fusing it gains little. The number is a choice.
const MAX_PRODUCER_LENGTH: usize = 96;
/// The most instructions in a kernel that is worth freezing. In a longer one, the time saved on
/// memory would be too small a share to notice. The number is a choice.
const MAX_SOURCE_LENGTH: usize = 2000;

impl Filter {
    /// Fuses `producer` into this filter, in place of the input numbered `clip`. The result is for
    /// running on `target`, and gives the same samples as the two filters would.
    ///
    /// Returns `None` unless the producer is short and has no jumps, scatters or stages, and this
    /// filter reads only the current sample of the producer's output.
    ///
    /// In the result, input `clip` is the producer's first clip, which has the same frame
    /// properties as the producer's output. `positions` gives the input from which each of the
    /// producer's clips is read. Each is either an input that exists by then, or the next new one.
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
            if position == fused.clips.len() {
                fused.clips.push(shape);
            }
            assert_eq!(fused.clips[position], shape, "the clip at {position}");
        }
        for plane in 0..self.planes.len() {
            let fusion = Fusion { clip, positions, fused: &fused, plane, target };
            // A plane with the same scripts and size as an earlier one shares its result.
            let same_work = |&earlier: &usize| {
                let script =
                    |filter: &Self, plane: usize| filter.planes[plane].as_ref().map(Arc::as_ptr);
                [self, producer]
                    .iter()
                    .all(|filter| script(filter, earlier) == script(filter, plane))
                    && self.output.plane_size(earlier) == self.output.plane_size(plane)
            };
            fused.planes[plane] =
                match ((0..plane).find(same_work), &self.planes[plane], &producer.planes[plane]) {
                    (Some(earlier), ..) => fused.planes[earlier].clone(),
                    (_, Some(own), Some(inner)) => Some(Arc::new(fusion.fuse(own, inner)?)),
                    (_, None, Some(inner)) if clip == 0 => Some(Arc::new(fusion.adopt(inner)?)),
                    // A plane that the producer only copies can be read from its first clip.
                    (_, own, _) => own.clone(),
                };
        }
        Some(fused)
    }
}

/// The fusion of one plane. `clip` and `positions` are the arguments of [`Filter::fuse`].
struct Fusion<'a> {
    clip: usize,
    positions: &'a [usize],
    fused: &'a Filter,
    plane: usize,
    target: CpuTarget,
}

impl Fusion<'_> {
    /// The pass of `script` with its arithmetic fixed, if it has only one and that is not too long.
    fn frozen(&self, script: &Script) -> Option<Pass> {
        let [Pass { kernel, inputs, buffer: None }] = &script.passes.passes[..] else {
            return None;
        };
        if length(kernel) > MAX_SOURCE_LENGTH {
            return None;
        }
        let size = self.fused.output.plane_size(self.plane);
        let kernel =
            PixelKernel::new(kernel.clone(), Some(size), self.target.math()).after(&FREEZE);
        Some(Pass { kernel, inputs: inputs.clone(), buffer: None })
    }

    /// The frozen pass of `producer`, if it is short enough to be worth fusing.
    fn light(&self, producer: &Script) -> Option<Pass> {
        self.frozen(producer).filter(|pass| length(&pass.kernel) <= MAX_PRODUCER_LENGTH)
    }

    /// Renumbers a source of the producer for the fused filter.
    fn source(&self, source: Source) -> Source {
        let Source::Clip(clip) = source else { unreachable!("a single pass reads no stage") };
        Source::Clip(self.positions[clip as usize] as u32)
    }

    /// Renumbers a uniform of the producer for the fused filter.
    fn uniform(&self, uniform: &Uniform) -> Uniform {
        let mut uniform = uniform.clone();
        if let Uniform::Property { clip, .. } | Uniform::HasProperty { clip, .. } = &mut uniform {
            *clip = self.positions[*clip];
        }
        uniform
    }

    fn script(&self, parts: &[&Script], pass: Pass, uniforms: Vec<Uniform>) -> Script {
        let identities: Vec<_> = parts.iter().map(|part| &*part.identity).collect();
        let identity =
            Arc::new(raddle_expr::Identity::merged(&identities, self.clip, self.positions));
        Script { identity, passes: Passes { passes: vec![pass], uniforms, buffers: 0 } }
    }

    /// Takes over the producer's script, for a plane that the consumer only copies.
    fn adopt(&self, producer: &Script) -> Option<Script> {
        // No input has the number `u32::MAX`, so this tests only the producer.
        let mut pass =
            self.light(producer).filter(|pass| can_splice(&pass.kernel, u32::MAX, &pass.kernel))?;
        pass.inputs.iter_mut().for_each(|source| *source = self.source(*source));
        Some(self.script(
            &[producer],
            pass,
            producer.passes.uniforms.iter().map(|uniform| self.uniform(uniform)).collect(),
        ))
    }

    /// Splices the producer's kernel into the consumer's, in place of its reads of the clip.
    fn fuse(&self, consumer: &Script, producer: &Script) -> Option<Script> {
        let inner = self.light(producer)?;
        let mut pass = self.frozen(consumer)?;
        let mut uniforms = consumer.passes.uniforms.clone();
        if let Some(input) =
            pass.inputs.iter().position(|&source| source == Source::Clip(self.clip as u32))
        {
            if !can_splice(&pass.kernel, input as u32, &inner.kernel) {
                return None;
            }
            // The replaced input becomes the producer's first clip. Give the producer's other
            // inputs and its uniforms numbers in the consumer, and add those that it lacks.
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
                .map(|uniform| position_of(&mut uniforms, self.uniform(uniform)))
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
    let position = items.iter().position(|other| *other == item).unwrap_or(items.len());
    if position == items.len() {
        items.push(item);
    }
    position as u32
}
