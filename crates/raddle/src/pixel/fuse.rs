//! Joins two filters into one, in which the stages of the *producer* come before those of the *consumer*.
//!
//! Each stage stays a kernel of its own, with its rounding and clamping. On the CPU, the scheduler of
//! [graphs](crate::graph) then decides how the samples pass between them.

use std::sync::Arc;

use raddle_expr::{Identity, Pass, Passes, Source, Uniform};
use raddle_ir::{Op, PixelOp};

use super::filter::Script;
use super::{CpuTarget, Filter};

impl Filter {
    /// Fuses `producer` into this filter, in place of the input numbered `clip`. The result gives the same
    /// samples as the two filters would, on any target. It is `None` if their limits on jumps differ.
    ///
    /// In the result, input `clip` is the producer's first clip, which has the same frame
    /// properties as the producer's output. `positions` gives the input from which each of the
    /// producer's clips is read. Each is either an input that exists by then, or the next new one.
    pub fn fuse(
        &self,
        clip: usize,
        producer: &Self,
        positions: &[usize],
        _target: CpuTarget,
    ) -> Option<Self> {
        assert!(self.clips[clip] == producer.output && positions.len() == producer.clips.len());
        let mut fused = Some(self).filter(|_| self.max_jumps == producer.max_jumps)?.clone();
        fused.clips[clip] = producer.clips[0];
        for (&position, &shape) in positions.iter().zip(&producer.clips) {
            if position == fused.clips.len() {
                fused.clips.push(shape);
            }
            assert_eq!(fused.clips[position], shape, "the clip at {position}");
        }
        for (own, inner) in fused.planes.iter_mut().zip(&producer.planes) {
            // A plane that the producer only copies can be read from its first clip, and one that the
            // consumer copies needs the producer only if that is its first clip.
            if let Some(inner) = inner.as_ref().filter(|_| own.is_some() || clip == 0) {
                *own = Some(Arc::new(join(inner, own.as_deref(), clip, positions)));
            }
        }
        Some(fused)
    }
}

/// The script for one plane. Without a consumer, the producer's result is the plane's.
fn join(producer: &Script, consumer: Option<&Script>, clip: usize, positions: &[usize]) -> Script {
    let Passes { passes, uniforms, buffers } = &producer.passes;
    let result = consumer.map(|_| *buffers as u32);
    let renumber = |uniform: &Uniform| {
        let mut uniform = uniform.clone();
        if let Uniform::Property { clip, .. } | Uniform::HasProperty { clip, .. } = &mut uniform {
            *clip = positions[*clip];
        }
        uniform
    };
    let source = |source| match source {
        Source::Clip(clip) => Source::Clip(positions[clip as usize] as u32),
        stage => stage,
    };
    let mut joined = Passes {
        passes: passes.iter().map(|pass| moved(pass, source, pass.buffer.or(result), 0)).collect(),
        uniforms: uniforms.iter().map(renumber).collect(),
        buffers: *buffers,
    };

    if let Some((Script { passes: own, .. }, result)) = consumer.zip(result) {
        let source = |source| match source {
            Source::Clip(number) if number as usize == clip => Source::Stage(result),
            Source::Stage(stage) => Source::Stage(result + 1 + stage),
            other => other,
        };
        for pass in &own.passes {
            let buffer = pass.buffer.map(|stage| result + 1 + stage);
            joined.passes.push(moved(pass, source, buffer, uniforms.len() as u32));
        }
        joined.uniforms.extend_from_slice(&own.uniforms);
        joined.buffers += 1 + own.buffers;
    }
    joined.passes.iter_mut().for_each(|pass| pass.kernel.uniforms = joined.uniforms.len() as u32);
    let parts: Vec<_> = consumer.into_iter().chain([producer]).map(|it| &*it.identity).collect();
    Script { identity: Arc::new(Identity::merged(&parts, clip, positions)), passes: joined }
}

/// A copy of `pass` with other sources and another `buffer`, whose uniforms start at `first_slot`.
fn moved(
    pass: &Pass,
    source: impl Fn(Source) -> Source,
    buffer: Option<u32>,
    first_slot: u32,
) -> Pass {
    let mut kernel = pass.kernel.clone();
    let function = kernel.function_mut();
    for value in function.values() {
        if let Op::Pixel(PixelOp::Uniform(slot)) = &mut function[value].op {
            *slot += first_slot;
        }
    }
    Pass { kernel, inputs: pass.inputs.iter().copied().map(source).collect(), buffer }
}
