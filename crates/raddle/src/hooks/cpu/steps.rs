//! Cuts the passes into graphs and single passes, and compiles each.

use std::collections::BTreeMap;
use std::sync::Arc;

use raddle_hooks::{Export, Plane};
use raddle_ir::Line;
use raddle_ir::kernel::Storage;
use raddle_jit::{CpuShader, Machine};

use super::{Source, Step, Work};
use crate::compute::refused;
use crate::graph::{Graph, Image};
use crate::hooks::Error;
use crate::hooks::filter::{Checked, conversion};
use crate::hooks::interpreted::Interpreted;
use crate::hooks::kernels::Needs;
use crate::pixel::{CpuTarget, Sample};

/// The words of the push constants, which are the uniforms of each graph.
const CLOCK_WORDS: u32 = 2;

type Traps = Vec<(usize, Option<Line>)>;

struct Builder<'a> {
    filter: &'a Checked,
    needs: &'a Needs,
    target: CpuTarget,
    steps: Vec<Step>,
    /// The pictures that earlier steps have left in memory.
    stored: Vec<usize>,
    /// The graph that is being built, its inputs, and the planes that it has.
    graph: Graph,
    inputs: Vec<Source>,
    images: BTreeMap<Plane, Image>,
}

/// The steps of one frame, and the pass and the loop behind each trap of their graphs.
pub(super) fn steps(
    filter: &Checked,
    needs: &Needs,
    target: CpuTarget,
) -> Result<(Vec<Step>, Traps), Error> {
    let (steps, stored, graph, inputs, images) = Default::default();
    let mut builder = Builder { filter, needs, target, steps, stored, graph, inputs, images };
    let mut traps = Traps::new();
    for (position, needed) in needs.passes.iter().enumerate() {
        let (pass, module) = (&filter.plan.passes[needed.number], &filter.modules[needed.number]);
        if let Some(kernel) = &needed.kernel
            && let Some(pixels) = kernel.to_pixels(CLOCK_WORDS, traps.len() as u32)
        {
            traps.extend(kernel.grid().loops.iter().map(|&line| (needed.number, line)));
            let inputs = needed.inputs.iter().map(|&plane| builder.image(plane)).collect();
            let first = builder.graph.add(
                pixels,
                needs.size(pass.result),
                inputs,
                Arc::from_iter(0..CLOCK_WORDS),
                None,
            );
            builder
                .images
                .extend(needs.planes(pass.result).zip((0..).map(|number| first.sibling(number))));
            continue;
        }

        let unstored: Vec<_> =
            needed.inputs.iter().filter(|it| !builder.stored.contains(&it.picture)).collect();
        unstored.into_iter().for_each(|&plane| _ = builder.image(plane));
        builder.store_for(needed.number);
        let work = match needed.kernel.as_ref().zip(Machine::of(target)) {
            Some((kernel, machine)) => {
                let [inputs, outputs] = needs.addresses(needed, pass.result);
                let compiled = CpuShader::from_canvas(kernel, &inputs, &outputs, machine);
                compiled.map(|(shader, groups)| Work::Grid(position, shader.into(), groups))
            }
            None => Interpreted::new(module, &filter.settings(pass), pass)
                .map(|it| Work::Interpreted(position, it.into())),
        };
        builder.push(
            work.map_err(|refusal| refused(module, refusal))?,
            vec![pass.result],
            needed.number + 1,
        );
    }
    builder.export();
    Ok((builder.steps, traps))
}

impl Builder<'_> {
    /// The image of the current graph for a plane that is an import, or that an earlier pass has made.
    fn image(&mut self, plane: Plane) -> Image {
        if let Some(&image) = self.images.get(&plane) {
            return image;
        }
        let size = self.needs.size(plane.picture);
        let import = self.filter.plan.imports.iter().find(|import| import.picture == plane.picture);
        let image = match import.filter(|_| !self.stored.contains(&plane.picture)) {
            Some(import) => {
                let sample = import.scaling.sample;
                self.inputs.push(Source::Clip { clip: import.clip, plane: import.plane });
                let input = self.graph.input(size, sample.storage());
                conversion(size, [sample, Sample::Float], import.scaling).add_to(
                    &mut self.graph,
                    0,
                    |_, _| input,
                )
            }
            None => {
                self.inputs.push(Source::Stored(plane));
                self.graph.input(size, Storage::F32)
            }
        };
        *self.images.entry(plane).or_insert(image)
    }

    /// Ends the current graph, which stores what the pass with this number and all after it need.
    fn store_for(&mut self, pass: usize) {
        let mut images = std::mem::take(&mut self.images);
        images.retain(|plane, _| {
            !self.stored.contains(&plane.picture) && self.needs.is_read_from(*plane, pass)
        });
        let (outputs, images): (Vec<_>, Vec<_>) = images.into_iter().unzip();
        self.end_graph(&images, outputs, pass);
    }

    /// Ends the last graph with the planes of the output.
    fn export(&mut self) {
        let mut images = Vec::new();
        for &export in &self.filter.plan.exports {
            if let Export::Convert(plane, scaling) = export {
                let (image, size) = (self.image(plane), self.needs.size(plane.picture));
                images.push(conversion(size, [Sample::Float, scaling.sample], scaling).add_to(
                    &mut self.graph,
                    0,
                    |_, _| image,
                ));
            }
        }
        self.end_graph(&images, Vec::new(), usize::MAX);
    }

    fn end_graph(&mut self, images: &[Image], outputs: Vec<Plane>, next: usize) {
        let (graph, inputs) = (std::mem::take(&mut self.graph), std::mem::take(&mut self.inputs));
        if !images.is_empty() {
            let mut makes: Vec<_> = outputs.iter().map(|plane| plane.picture).collect();
            makes.dedup();
            self.push(
                Work::Graph {
                    schedule: graph.compile(images, self.target).into(),
                    inputs,
                    outputs,
                },
                makes,
                next,
            );
        }
    }

    /// Adds a step, after which the pass with the number `next` comes.
    fn push(&mut self, work: Work, makes: Vec<usize>, next: usize) {
        self.stored.extend(&makes);
        let is_dead = |picture: &mut usize| self.needs.is_dead_from(*picture, next);
        let frees = self.stored.extract_if(.., is_dead).collect();
        self.steps.push(Step { work, makes, frees });
    }
}
