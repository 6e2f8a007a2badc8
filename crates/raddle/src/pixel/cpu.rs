//! Runs per-sample programs on the CPU, as [graphs](crate::graph) of their stages.

use std::sync::Arc;

use raddle_expr::Source;
use raddle_jit::CpuKernel;
use smallvec::SmallVec;

use super::{CpuTarget, Crew, Error, Filter, Frame, FrameInfo, Frames, PlaneMut};
use crate::graph::{Graph, Image, Schedule};

impl Filter {
    /// Adds the nodes that compute `plane` to `graph`, and returns the last. `clip` gives the image that
    /// stands for that plane of a clip. The graph gets further slots, for the [uniforms](Self::uniforms).
    ///
    /// # Panics
    /// If an image does not have the shape that the filter was made for.
    pub fn add_to(
        &self,
        graph: &mut Graph,
        plane: usize,
        mut clip: impl FnMut(&mut Graph, usize) -> Image,
    ) -> Image {
        let Some(script) = &self.planes[plane] else { return clip(graph, 0) };
        let passes = &script.passes;
        let uniforms = graph.add_uniforms(passes.uniforms.len() as u32);
        // The image of each stage, and then that of the result.
        let mut stages = vec![None; passes.buffers + 1];
        for pass in &passes.passes {
            let inputs = pass.inputs.iter().map(|&source| match source {
                Source::Clip(number) => clip(graph, number as usize),
                Source::Stage(stage) => stages[stage as usize].expect("an earlier stage"),
            });
            let inputs = inputs.collect();
            let stage = &mut stages[pass.buffer.map_or(passes.buffers, |stage| stage as usize)];
            // Only a scatter comes second in its stage, after the pass that fills the plane.
            let (kernel, size) = (pass.kernel.clone(), self.output.plane_size(plane));
            *stage = Some(graph.add(kernel, size, inputs, Arc::clone(&uniforms), *stage));
        }
        stages[passes.buffers].expect("a script has a pass for its result")
    }

    /// The bits of the uniforms of `plane` for these frames, such as the properties that it reads.
    pub fn uniforms(&self, plane: usize, frames: &dyn FrameInfo) -> impl Iterator<Item = u32> {
        let size = self.output.plane_size(plane);
        let uniforms = self.planes[plane].iter().flat_map(|script| &script.passes.uniforms);
        uniforms.map(move |uniform| uniform.bits(frames, size))
    }
}

/// A [`Filter`] as machine code. Many threads may run it at once.
pub struct CpuFilter {
    filter: Filter,
    schedules: Vec<Schedule>,
    /// For each plane, the clip behind each input of its schedule.
    clips: Vec<Vec<usize>>,
}

impl CpuFilter {
    /// Compiles `filter`. It shares the code of any equal filter that is alive.
    pub fn new(filter: &Filter, target: CpuTarget) -> Self {
        let compile = |plane| {
            let (mut graph, mut clips) = (Graph::default(), Vec::new());
            let mut images = vec![None; filter.clips.len()];
            let result = filter.add_to(&mut graph, plane, |graph, clip| {
                *images[clip].get_or_insert_with(|| {
                    clips.push(clip);
                    let shape = filter.clips[clip];
                    graph.input(shape.plane_size(plane), shape.sample.storage())
                })
            });
            (graph.compile(&[result], target), clips)
        };
        let (mut schedules, clips): (Vec<_>, _) = (0..filter.planes.len()).map(compile).unzip();
        Schedule::run_together(&mut schedules);
        Self { filter: filter.clone(), schedules, clips }
    }

    /// The clip whose plane the output's `plane` is known to equal, so that a host may share it.
    pub fn copied_clip(&self, plane: usize) -> Option<usize> {
        Some(self.clips[plane][self.schedules[plane].copied_input(0)?])
    }

    /// The filter that it was compiled from.
    pub fn filter(&self) -> &Filter {
        &self.filter
    }

    /// Why a part of it is interpreted although machine code was asked for.
    pub fn fallback_reason(&self) -> Option<&str> {
        self.schedules.iter().find_map(Schedule::fallback_reason)
    }

    /// The machine code of each kernel, as text.
    pub fn listing(&self) -> String {
        self.filter.describe(";", |plane| match self.copied_clip(plane) {
            Some(clip) => vec![format!("; it equals clip {clip}\n")],
            None => self.schedules[plane].kernels().map(listing).collect(),
        })
    }

    /// Computes all planes of `output`.
    ///
    /// # Panics
    /// If a frame does not have the shape that the filter was made for.
    pub fn run<'a>(
        &self,
        inputs: &dyn Frames,
        output: &mut Frame,
        crew: impl Into<Crew<'a>>,
    ) -> Result<(), Error> {
        assert_eq!(output.shape(), self.filter.output, "the shape of the output");
        let (mut planes, crew) = (output.planes_mut().enumerate(), crew.into());
        planes.try_for_each(|(plane, output)| self.run_plane(plane, inputs, output, crew))
    }

    /// Computes one plane.
    ///
    /// # Panics
    /// If a plane is smaller than the filter was made for.
    pub fn run_plane<'a>(
        &self,
        plane: usize,
        inputs: &dyn Frames,
        output: PlaneMut<'_>,
        crew: impl Into<Crew<'a>>,
    ) -> Result<(), Error> {
        let planes = self.clips[plane].iter().map(|&clip| inputs.plane(clip, plane));
        let planes: SmallVec<[_; 8]> = planes.collect();
        let uniforms: SmallVec<[_; 16]> = self.filter.uniforms(plane, inputs).collect();
        let result = self.schedules[plane].run(&planes, &uniforms, &mut [Some(output)], crew);
        result.map_err(|_| Error::TooManyJumps(self.filter.max_jumps))
    }
}

pub(super) fn listing(kernel: &CpuKernel) -> String {
    kernel.listing().unwrap_or_else(|| "; interpreted\n".into())
}
