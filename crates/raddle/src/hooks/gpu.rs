//! Runs a [`Filter`] on Vulkan. Each pass becomes a compute pipeline that reads and writes planes in buffers, so
//! a host's frames need no copy into textures.

use std::sync::Arc;

use raddle_gpu::{Batch, Buffer, Device, GridKernel, Recorder, Surface};
use raddle_hooks::{Export, Import, Plane};
use raddle_ir::compute;
use rustc_hash::FxHashMap;

use super::filter::conversion;
use super::kernels::{Needs, Runner, picture_at};
use super::{Error, Filter};
use crate::compile;
use crate::compute::{Problem, refused};
use crate::pixel::{self, Frames, Gpu, PlaneMut, Sample};

/// A [`Filter`] compiled to pipelines on one device. Many threads may run it at once.
pub struct GpuFilter {
    filter: Filter,
    device: Arc<Device>,
    needs: Needs,
    imports: Vec<(Import, pixel::GpuFilter)>,
    /// The pipeline of each needed pass.
    passes: Vec<GridKernel>,
    /// The planes of the output that are not copied, each with its number.
    exports: Vec<(usize, Plane, pixel::GpuFilter)>,
}

fn failed(error: impl ToString) -> Error {
    Error::Device(error.to_string())
}

/// The buffers of one frame's pictures.
struct Pictures<'a, 'n> {
    needs: &'n Needs,
    buffers: FxHashMap<usize, Buffer<'a>>,
    /// Those whose pictures are no longer needed.
    spares: Vec<Buffer<'a>>,
}

impl GpuFilter {
    /// Compiles `filter` for `device`. It refuses one that [has storage](Filter::has_storage).
    pub fn new(filter: &Filter, device: &Arc<Device>) -> Result<Self, Error> {
        if filter.has_storage() {
            let text = "a shader with a STORAGE texture or buffer runs only on the CPU".into();
            return Err(Error::Refused(Problem { text, place: None }));
        }
        compile::Error::catch(|| Self::compile(filter, device))
    }

    fn compile(filter: &Filter, device: &Arc<Device>) -> Result<Self, Error> {
        let (checked, plan) = (&*filter.0, &filter.0.plan);
        let mut needs = Needs::new(checked, Runner::Gpu)?;
        let convert = |picture, samples, scaling| {
            pixel::GpuFilter::new(&conversion(plan.pictures[picture], samples, scaling), device)
                .map_err(failed)
        };
        let mut imports = Vec::new();
        for &import in plan.imports.iter().filter(|import| needs.bytes(import.picture) > 0) {
            imports.push((
                import,
                convert(import.picture, [import.scaling.sample, Sample::Float], import.scaling)?,
            ));
        }
        let mut exports = Vec::new();
        for (number, &export) in plan.exports.iter().enumerate() {
            if let Export::Convert(plane, scaling) = export {
                exports.push((
                    number,
                    plane,
                    convert(plane.picture, [Sample::Float, scaling.sample], scaling)?,
                ));
            }
        }

        let mut passes = Vec::new();
        for needed in &needs.passes {
            let pass = &plan.passes[needed.number];
            let length = |buffer| match buffer {
                compute::Buffer::Push => size_of_val(&checked.clock(0)),
                compute::Buffer::Bound(slot) => {
                    match checked.resources(pass).find(|it| it.0 == slot) {
                        Some((.., resource)) => resource.bytes.len(),
                        None => picture_at(slot).map_or(0, |picture| needs.bytes(picture)),
                    }
                }
            };
            let [inputs, outputs] = needs.addresses(needed, pass.result);
            let kernel = needed.kernel.as_ref().expect("it is not interpreted");
            passes.push(GridKernel::new(device, kernel, &inputs, &outputs, &length).map_err(
                |failure| match failure {
                    raddle_gpu::Failure::Refused(refusal) => {
                        refused(&checked.modules[needed.number], refusal)
                    }
                    raddle_gpu::Failure::Device(error) => failed(error),
                    raddle_gpu::Failure::TooManyJumps(_) => unreachable!("nothing has run"),
                },
            )?);
        }
        needs.passes.iter_mut().for_each(|pass| pass.kernel = None);
        Ok(Self { filter: filter.clone(), device: device.clone(), needs, imports, passes, exports })
    }

    /// The filter that it was compiled from.
    pub fn filter(&self) -> &Filter {
        &self.filter
    }

    /// Computes the planes of the output on `gpu`, which must be the device that the filter was compiled for. It
    /// uploads the inputs and downloads the result. Alpha is the last plane of that, and the clip after the input.
    ///
    /// # Panics
    /// If a plane is missing or smaller than the filter was made for.
    pub fn run<'p>(
        &self,
        gpu: &Gpu,
        inputs: &dyn Frames,
        outputs: impl IntoIterator<Item = PlaneMut<'p>>,
    ) -> Result<(), Error> {
        let checked = &*self.filter.0;
        let has_trapped = gpu.session(|session| {
            let copied =
                checked.plan.exports.iter().filter_map(|it| {
                    if let Export::Copy(import) = it { Some(import) } else { None }
                });
            let mut uploads = FxHashMap::default();
            for &Import { picture, clip, plane, scaling } in
                self.imports.iter().map(|it| &it.0).chain(copied)
            {
                let size = self.needs.size(picture);
                let row_bytes = size.width as usize * scaling.sample.storage().bytes();
                uploads.insert(
                    (clip, plane),
                    session.upload(inputs.plane(clip, plane), row_bytes, size.height)?,
                );
            }
            let layouts: Vec<_> =
                (0..checked.plan.exports.len()).map(|plane| checked.output_layout(plane)).collect();
            let targets = layouts
                .iter()
                .map(|&(row_bytes, height)| Surface::scratch(session, row_bytes, height));
            let targets = targets.collect::<Result<Vec<_>, _>>()?;
            self.record_all(
                session,
                inputs.number(),
                &|clip, plane| uploads[&(clip, plane)],
                &|plane| targets[plane],
            )?;
            let downloads = targets
                .into_iter()
                .map(|target| session.download(target))
                .collect::<Result<Vec<_>, _>>()?;
            let has_trapped = session.submit()?;

            let mut outputs = outputs.into_iter();
            for (download, (row_bytes, height)) in downloads.into_iter().zip(layouts) {
                let output = outputs.next().expect("a plane of the output is missing");
                session.read(download).copy_rows(output, row_bytes, height);
            }
            Ok::<_, pixel::Error>(has_trapped)
        });
        if has_trapped.map_err(failed)? { Err(self.trap()) } else { Ok(()) }
    }

    /// Records the commands for the frame with this `number`, for a host with its own device. `input` gives a plane
    /// of a clip, and `output` one of the output. Transfers must be able to read the former and write the latter.
    ///
    /// # Panics
    /// If a surface is too small.
    pub fn record<'a>(
        &self,
        recorder: &mut dyn Recorder<'a>,
        number: i32,
        input: &dyn Fn(usize, usize) -> Surface<'a>,
        output: &dyn Fn(usize) -> Surface<'a>,
    ) -> Result<(), Error> {
        self.record_all(recorder, number, input, output).map_err(failed)
    }

    fn record_all<'a>(
        &self,
        recorder: &mut dyn Recorder<'a>,
        number: i32,
        input: &dyn Fn(usize, usize) -> Surface<'a>,
        output: &dyn Fn(usize) -> Surface<'a>,
    ) -> Result<(), pixel::Error> {
        let (checked, batch) = (&*self.filter.0, &mut Batch::default());
        let mut pictures =
            Pictures { needs: &self.needs, buffers: FxHashMap::default(), spares: Vec::new() };
        for &(Import { picture, clip, plane, .. }, ref convert) in &self.imports {
            pictures.allocate(recorder, picture)?;
            convert.record_in(
                recorder,
                batch,
                0,
                &number,
                &|_| input(clip, plane),
                pictures.surface(Plane { picture, channel: 0 }),
            )?;
        }

        let clock = self.device.upload(recorder, bytemuck::cast_slice(&checked.clock(number)))?;
        let mut uploads = FxHashMap::default();
        for (needed, kernel) in self.needs.passes.iter().zip(&self.passes) {
            let pass = &checked.plan.passes[needed.number];
            let mut resources = FxHashMap::default();
            for (slot, number, resource) in checked.resources(pass) {
                let buffer = uploads
                    .get(&number)
                    .map_or_else(|| self.device.upload(recorder, &resource.bytes), |&it| Ok(it))?;
                resources.insert(slot, *uploads.entry(number).or_insert(buffer));
            }
            let result = pictures.allocate(recorder, pass.result)?;
            // A compute shader need not store every texel, and must not show what another picture has left.
            if pass.groups.is_some() {
                self.device.zero(recorder, result);
            }
            kernel.record(recorder, batch, &|buffer| match buffer {
                compute::Buffer::Push => clock,
                compute::Buffer::Bound(slot) => {
                    let picture =
                        picture_at(slot).and_then(|picture| pictures.buffers.get(&picture));
                    *resources.get(&slot).or(picture).unwrap_or(&clock)
                }
            })?;
            pictures.free_before(needed.number + 1);
        }

        for (plane, export) in checked.plan.exports.iter().enumerate() {
            if let Export::Copy(import) = export {
                let (row_bytes, height) = checked.output_layout(plane);
                self.device.copy_rows(
                    recorder,
                    [input(import.clip, import.plane), output(plane)],
                    row_bytes,
                    height,
                );
            }
        }
        self.device.finish_writes(recorder);
        for &(plane, source, ref convert) in &self.exports {
            convert.record_in(
                recorder,
                batch,
                0,
                &number,
                &|_| pictures.surface(source),
                output(plane),
            )?;
        }
        Ok(())
    }

    /// The error to report if the recorder's status shows that a pass has trapped.
    pub fn trap(&self) -> Error {
        self.filter.0.too_many_jumps(0, None)
    }
}

impl<'a> Pictures<'a, '_> {
    fn allocate(
        &mut self,
        recorder: &mut dyn Recorder<'a>,
        picture: usize,
    ) -> Result<Buffer<'a>, raddle_gpu::Error> {
        let bytes = self.needs.bytes(picture) as u64;
        let fitting =
            (0..self.spares.len()).filter(|&position| self.spares[position].bytes() >= bytes);
        let buffer = match fitting.min_by_key(|&position| self.spares[position].bytes()) {
            Some(position) => self.spares.swap_remove(position),
            None => recorder.scratch(bytes)?,
        };
        Ok(*self.buffers.entry(picture).or_insert(buffer))
    }

    /// Takes back the buffers that neither the pass with this number nor anything later reads.
    fn free_before(&mut self, pass: usize) {
        let is_dead = |&picture: &usize, _: &mut _| self.needs.is_dead_from(picture, pass);
        self.spares.extend(self.buffers.extract_if(is_dead).map(|(_, buffer)| buffer));
    }

    fn surface(&self, plane: Plane) -> Surface<'a> {
        let (address, bytes) = (self.needs.address(plane), self.needs.plane_bytes(plane.picture));
        Surface {
            buffer: self.buffers[&plane.picture].part(address.start.into(), bytes as u64),
            stride: address.stride as usize,
        }
    }
}
