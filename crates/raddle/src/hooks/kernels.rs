//! Legalizes the passes, from the last to the first, so that each computes only the channels that are read.
//!
//! It also lays out the pictures that lie in memory whole: each is one buffer, with its live planes one after
//! another.

use raddle_hooks::{Export, OUTPUT_BINDING, Pass, Plane};
use raddle_ir::compute::Parameter;
use raddle_ir::dispatch::{Sampling, Slot};
use raddle_ir::kernel::Size;
use raddle_opt::legalize::{Address, Canvas, CanvasKernel, Picture, canvas_kernel};

use super::Error;
use super::filter::{Checked, views};
use crate::compute::refused;

/// The descriptor set in which each picture has its own number.
const PICTURES: u32 = 1;
/// Rows start on cache lines, and planes where any GPU can bind them.
const ROW_ALIGNMENT: usize = 64;
const PLANE_ALIGNMENT: usize = 256;
/// The most bytes of the pictures that are alive at once. The limit is a choice, far above what a network needs at 8K.
const MAX_LIVE_BYTES: usize = 32 << 30;

/// What the output needs of the plan.
pub(super) struct Needs {
    sizes: Vec<Size>,
    /// The channels of each picture that are read.
    live: Vec<[bool; 4]>,
    /// For each plane, the number of the last pass that reads it. The exports count as one more pass.
    last_uses: Vec<[usize; 4]>,
    /// The passes that run, in order.
    pub(super) passes: Vec<Needed>,
}

/// A pass that runs.
pub(super) struct Needed {
    /// Its position in the plan.
    pub(super) number: usize,
    /// The planes that it reads. They are the inputs of its kernel.
    pub(super) inputs: Vec<Plane>,
    /// It has none if it is interpreted.
    pub(super) kernel: Option<CanvasKernel>,
}

/// Who runs the passes.
#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(feature = "jit"), expect(dead_code))]
pub(super) enum Runner {
    Interpreter,
    Jit,
    Gpu,
}

impl Needs {
    pub(super) fn new(filter: &Checked, runner: Runner) -> Result<Self, Error> {
        let plan = &filter.plan;
        let (sizes, count) = (plan.pictures.clone(), plan.pictures.len());
        let mut this = Self {
            sizes,
            live: vec![[false; 4]; count],
            last_uses: vec![[0; 4]; count],
            passes: Vec::new(),
        };
        for export in &plan.exports {
            if let Export::Convert(plane, _) = *export {
                this.note_read(plane, plan.passes.len());
            }
        }
        for (number, pass) in plan.passes.iter().enumerate().rev() {
            let wanted = this.live[pass.result];
            if !wanted.contains(&true) && !filter.uses_storage(pass) {
                continue;
            }
            let views: Vec<_> = views(pass).collect();
            let kernel = (runner != Runner::Interpreter).then(|| {
                let canvas = canvas(filter, pass, wanted, runner);
                let module = &filter.modules[number];
                canvas_kernel(module, &filter.settings(pass), &sampling(filter, pass), &canvas)
                    .map_err(|it| refused(module, it))
            });
            let kernel = kernel.transpose()?;
            let inputs: Vec<_> = match &kernel {
                Some(kernel) => kernel
                    .inputs()
                    .iter()
                    .filter_map(|&[view, channel]| views[view].1.planes[channel])
                    .collect(),
                None => views.iter().flat_map(|(_, view)| view.planes).flatten().collect(),
            };
            inputs.iter().for_each(|&plane| this.note_read(plane, number));
            this.passes.push(Needed { number, inputs, kernel });
            if this.live_bytes(filter, number) > MAX_LIVE_BYTES {
                let most = MAX_LIVE_BYTES >> 30;
                return Err(Error::arguments(format!(
                    "the passes need more than {most} GiB of pictures at once"
                )));
            }
        }
        this.passes.reverse();
        Ok(this)
    }

    fn note_read(&mut self, Plane { picture, channel }: Plane, pass: usize) {
        self.live[picture][channel] = true;
        self.last_uses[picture][channel] = self.last_uses[picture][channel].max(pass);
    }

    /// The bytes of the pictures that are known to be needed while this pass runs.
    fn live_bytes(&self, filter: &Checked, pass: usize) -> usize {
        (0..=filter.plan.passes[pass].result).map(|picture| self.bytes(picture)).sum()
    }

    /// The planes of `picture` that are read, in order.
    pub(super) fn planes(&self, picture: usize) -> impl Iterator<Item = Plane> + use<> {
        let live = self.live[picture];
        (0..4).filter(move |&channel| live[channel]).map(move |channel| Plane { picture, channel })
    }

    /// Whether the pass with this number, or anything later, reads `plane`.
    pub(super) fn is_read_from(&self, plane: Plane, pass: usize) -> bool {
        self.live[plane.picture][plane.channel]
            && self.last_uses[plane.picture][plane.channel] >= pass
    }

    /// Whether neither the pass with this number nor anything later reads `picture`.
    pub(super) fn is_dead_from(&self, picture: usize, pass: usize) -> bool {
        !self.planes(picture).any(|plane| self.is_read_from(plane, pass))
    }

    pub(super) fn size(&self, picture: usize) -> Size {
        self.sizes[picture]
    }

    fn stride(&self, picture: usize) -> usize {
        (self.sizes[picture].width as usize * size_of::<f32>()).next_multiple_of(ROW_ALIGNMENT)
    }

    pub(super) fn plane_bytes(&self, picture: usize) -> usize {
        (self.stride(picture) * self.sizes[picture].height as usize)
            .next_multiple_of(PLANE_ALIGNMENT)
    }

    pub(super) fn bytes(&self, picture: usize) -> usize {
        self.planes(picture).count() * self.plane_bytes(picture)
    }

    pub(super) fn address(&self, Plane { picture, channel }: Plane) -> Address {
        let earlier = self.planes(picture).filter(|plane| plane.channel < channel).count();
        let (start, stride) = (earlier * self.plane_bytes(picture), self.stride(picture));
        Address { slot: slot_of(picture), start: start as u32, stride: stride as u32 }
    }

    /// The addresses of the inputs of a pass, and those of the outputs, which are in the picture `result`.
    pub(super) fn addresses(&self, pass: &Needed, result: usize) -> [Vec<Address>; 2] {
        let inputs = pass.inputs.iter().map(|&plane| self.address(plane));
        [inputs.collect(), self.planes(result).map(|plane| self.address(plane)).collect()]
    }
}

pub(super) fn slot_of(picture: usize) -> Slot {
    Slot { set: PICTURES, binding: picture as u32 }
}

/// The picture whose descriptor this is.
#[cfg(feature = "vulkan")]
pub(super) fn picture_at(slot: Slot) -> Option<usize> {
    (slot.set == PICTURES).then_some(slot.binding as usize)
}

/// The canvas on which `pass` computes the `wanted` channels.
fn canvas(filter: &Checked, pass: &Pass, wanted: [bool; 4], runner: Runner) -> Canvas {
    let pictures = views(pass).map(|(slot, view)| Picture {
        slot,
        size: view.size,
        channels: view.planes.map(|it| it.is_some()),
    });
    let groups @ [across, down] = pass.groups.unwrap_or_default();
    let mut known: Vec<_> = (0..).map(Parameter::Groups).zip([across, down, 1]).collect();
    for (slot, _, resource) in filter.resources(pass) {
        known.push((Parameter::Length(slot), resource.bytes.len() as u32));
        known.extend(
            (0..3)
                .map(|axis| Parameter::Side(slot, axis))
                .zip(resource.texels.iter().flat_map(|it| it.size)),
        );
    }
    let (size, output) = (filter.plan.pictures[pass.result], OUTPUT_BINDING.into());
    Canvas {
        size,
        wanted,
        output,
        groups,
        pictures: pictures.collect(),
        known,
        has_quads: runner == Runner::Gpu,
        is_upward: pass.is_upward,
    }
}

pub(super) fn sampling(filter: &Checked, pass: &Pass) -> Sampling {
    let format = |(slot, _, it): (_, _, &raddle_hooks::Resource)| Some((slot, it.texels?.format));
    Sampling {
        formats: filter.resources(pass).filter_map(format).collect(),
        samplers: filter
            .resources(pass)
            .map(|(slot, _, resource)| (slot, resource.sampler))
            .collect(),
    }
}
