//! Runs a [`Filter`] on the CPU.
//!
//! Passes that are pixel kernels and follow one another make one [graph](crate::graph), in which most pictures are
//! only rings of a few rows. Any other pass runs alone, between whole pictures. `steps` cuts the plan up that way.

mod steps;

use raddle_hooks::{Export, Plane as PicturePlane};
use raddle_ir::Line;
use raddle_ir::dispatch::{Bytes, Dispatch, Resource};
use raddle_jit::{CpuShader, Machine};

use super::filter::Checked;
use super::interpreted::Interpreted;
use super::kernels::{Needs, Runner, sampling, slot_of};
use super::{Error, Filter, Storage};
use crate::graph::Schedule;
use crate::graph::memory::{Buffer, Pool};
use crate::pixel::{CpuTarget, Crew, Frames, Plane, PlaneMut};
use crate::{compile, threads};

/// A [`Filter`] as machine code. Many threads may run it at once.
pub struct CpuFilter {
    filter: Filter,
    needs: Needs,
    steps: Vec<Step>,
    /// For the code of each trap in a graph, its pass and its loop.
    traps: Vec<(usize, Option<Line>)>,
    pool: Pool,
    fallback_reason: Option<String>,
}

struct Step {
    work: Work,
    /// The pictures that it stores whole.
    makes: Vec<usize>,
    /// Those that nothing needs after it.
    frees: Vec<usize>,
}

enum Work {
    /// Its outputs are the planes of the pictures that it makes, or else the planes of the output.
    Graph {
        schedule: Box<Schedule>,
        inputs: Vec<Source>,
        outputs: Vec<PicturePlane>,
    },
    /// The pass at this position of the needed ones, and its workgroups.
    Grid(usize, Box<CpuShader>, [u32; 2]),
    Interpreted(usize, Box<Interpreted>),
}

/// An input of a graph.
#[derive(Clone, Copy)]
enum Source {
    Clip { clip: usize, plane: usize },
    Stored(PicturePlane),
}

/// The pictures that lie in memory during one run.
struct Pictures<'a> {
    needs: &'a Needs,
    buffers: Vec<Option<Buffer>>,
}

impl CpuFilter {
    /// Compiles `filter` for `target`.
    pub fn new(filter: &Filter, target: CpuTarget) -> Result<Self, Error> {
        if !target.is_supported() {
            return Err(Error::Device(format!("this processor cannot run {target} code")));
        }
        compile::Error::catch(|| {
            let native = Machine::of(target).map(|_| Self::with(filter, target, Runner::Jit));
            match native {
                Some(Err(Error::Refused(problem))) => {
                    let this = Self::with(filter, target, Runner::Interpreter)?;
                    Ok(Self { fallback_reason: Some(problem.text), ..this })
                }
                Some(result) => result,
                None => Self::with(filter, target, Runner::Interpreter),
            }
        })
    }

    fn with(filter: &Filter, target: CpuTarget, runner: Runner) -> Result<Self, Error> {
        let mut needs = Needs::new(&filter.0, runner)?;
        let (steps, traps) = steps::steps(&filter.0, &needs, target)?;
        needs.passes.iter_mut().for_each(|pass| pass.kernel = None);
        let fallback_reason = steps.iter().find_map(|step| match &step.work {
            Work::Graph { schedule, .. } => schedule.fallback_reason().map(String::from),
            _ => None,
        });
        Ok(Self {
            filter: filter.clone(),
            needs,
            steps,
            traps,
            pool: Pool::shared(),
            fallback_reason,
        })
    }

    /// The filter that it was compiled from.
    pub fn filter(&self) -> &Filter {
        &self.filter
    }

    /// Why a part of it is interpreted although machine code was asked for.
    pub fn fallback_reason(&self) -> Option<&str> {
        self.fallback_reason.as_deref()
    }

    /// The machine code of each kernel, as text.
    pub fn listing(&self) -> String {
        let listings = self.steps.iter().flat_map(|step| match &step.work {
            Work::Graph { schedule, .. } => {
                schedule.kernels().filter_map(|kernel| kernel.listing()).collect()
            }
            Work::Grid(_, shader, _) => vec![shader.listing()],
            Work::Interpreted(..) => Vec::new(),
        });
        Vec::from_iter(listings).join("\n")
    }

    /// Computes the planes of the output. Alpha is the last of those, and the clip after the input.
    ///
    /// `storage` comes from [`Filter::storage`], and then from the run for the frame before. For a filter that
    /// [has none](Filter::has_storage), the default will do.
    ///
    /// # Panics
    /// If a plane is missing or smaller than the filter was made for, or `storage` is another filter's.
    pub fn run<'a, 'p>(
        &self,
        inputs: &dyn Frames,
        outputs: impl IntoIterator<Item = PlaneMut<'p>>,
        storage: &mut Storage,
        crew: impl Into<Crew<'a>>,
    ) -> Result<(), Error> {
        let (filter, crew) = (&*self.filter.0, crew.into());
        let (mut outputs, mut computed) = (outputs.into_iter(), Vec::new());
        for (number, export) in filter.plan.exports.iter().enumerate() {
            let output = outputs.next().expect("a plane of the output is missing");
            match export {
                Export::Copy(import) => {
                    let (row_bytes, height) = filter.output_layout(number);
                    inputs.plane(import.clip, import.plane).copy_rows(output, row_bytes, height);
                }
                Export::Convert(..) => computed.push(Some(output)),
            }
        }

        let advance = |share: f64| _ = crew.progress.map(|it| it(share / self.steps.len() as f64));
        let crew = Crew { progress: crew.progress.map(|_| &advance as _), ..crew };
        let buffers = filter.plan.pictures.iter().map(|_| None).collect();
        let mut pictures = Pictures { needs: &self.needs, buffers };
        for Step { work, makes, frees } in &self.steps {
            let mut made: Vec<_> =
                makes.iter().map(|&picture| self.pool.take(self.needs.bytes(picture))).collect();
            let mut bytes: Vec<_> = (makes.iter().zip(&mut made))
                .map(|(&picture, buffer)| {
                    (picture, &mut buffer.bytes_mut()[..self.needs.bytes(picture)])
                })
                .collect();
            match work {
                Work::Graph { schedule, inputs: sources, outputs } => {
                    let planes = sources.iter().map(|&source| match source {
                        Source::Clip { clip, plane } => inputs.plane(clip, plane),
                        Source::Stored(plane) => pictures.plane(plane),
                    });
                    let (planes, clock) = (Vec::from_iter(planes), filter.clock(inputs.number()));
                    let result = if outputs.is_empty() {
                        schedule.run(&planes, &clock, &mut computed, crew)
                    } else {
                        let all = bytes
                            .into_iter()
                            .flat_map(|(picture, bytes)| split(&self.needs, picture, bytes));
                        let mut wanted: Vec<_> =
                            all.filter(|it| outputs.contains(&it.0)).map(|it| Some(it.1)).collect();
                        schedule.run(&planes, &clock, &mut wanted, crew)
                    };
                    result.map_err(|trap| {
                        let (pass, line) = self.traps[trap.0 as usize];
                        filter.too_many_jumps(pass, line)
                    })?;
                }
                Work::Grid(position, ..) | Work::Interpreted(position, _) => {
                    let result = bytes.pop().expect("a pass makes one picture");
                    self.run_pass(
                        work,
                        *position,
                        (inputs.number(), &pictures, storage),
                        result,
                        crew.threads,
                    )?;
                    advance(1.0);
                }
            }
            makes
                .iter()
                .zip(made)
                .for_each(|(&picture, buffer)| pictures.buffers[picture] = Some(buffer));
            frees
                .iter()
                .filter_map(|&picture| pictures.buffers[picture].take())
                .for_each(|it| self.pool.give_back(it));
        }
        Ok(())
    }

    /// Runs the needed pass at `position` between whole pictures.
    fn run_pass(
        &self,
        work: &Work,
        position: usize,
        (frame, pictures, storage): (i32, &Pictures<'_>, &mut Storage),
        (picture, bytes): (usize, &mut [u8]),
        threads: usize,
    ) -> Result<(), Error> {
        let (filter, needed) = (&*self.filter.0, &self.needs.passes[position]);
        let (pass, clock) = (&filter.plan.passes[needed.number], filter.clock(frame));
        let mut dispatch = Dispatch {
            resources: resources(filter, pass, storage),
            samplers: sampling(filter, pass).samplers,
            push: bytemuck::cast_slice(&clock),
            ..Dispatch::default()
        };
        let result = match work {
            Work::Grid(_, shader, [across, down]) => {
                // A compute shader need not store every texel, and must not show what another frame has left.
                if pass.groups.is_some() {
                    bytes.fill(0);
                }
                let whole =
                    |picture, bytes| Resource { slot: slot_of(picture), bytes, texels: None };
                dispatch.resources.push(whole(picture, Bytes::Writable(bytes)));
                for &PicturePlane { picture, .. } in &needed.inputs {
                    if dispatch.position(slot_of(picture)).is_none() {
                        dispatch
                            .resources
                            .push(whole(picture, Bytes::ReadOnly(pictures.bytes(picture))));
                    }
                }
                dispatch.groups = [*across, *down, 1];
                shader.run(
                    &mut dispatch,
                    threads,
                    &|count, work| threads::share(count - 1, work),
                    &|_| {},
                )
            }
            Work::Interpreted(_, shader) => {
                let result =
                    (self.needs.size(picture), split(&self.needs, picture, bytes).collect());
                shader.run(pass, dispatch, &|plane| pictures.plane(plane), result)
            }
            Work::Graph { .. } => unreachable!("a graph is no single pass"),
        };
        result.map_err(|jumps| filter.too_many_jumps(needed.number, jumps.line))
    }
}

/// The tables and buffers of `pass`.
fn resources<'a>(
    filter: &'a Checked,
    pass: &raddle_hooks::Pass,
    storage: &'a mut Storage,
) -> Vec<Resource<'a>> {
    let mut stored: Vec<_> = storage.0.iter_mut().map(Some).collect();
    let bind = |(slot, number, resource): (_, usize, &'a raddle_hooks::Resource)| {
        let bytes = match resource.is_storage {
            true => Bytes::Writable(stored[number].take().expect("a pass binds a resource once")),
            false => Bytes::ReadOnly(&resource.bytes),
        };
        Resource { slot, bytes, texels: resource.texels }
    };
    filter.resources(pass).map(bind).collect()
}

/// The planes in the `bytes` of `picture`.
fn split<'a>(
    needs: &'a Needs,
    picture: usize,
    bytes: &'a mut [u8],
) -> impl Iterator<Item = (PicturePlane, PlaneMut<'a>)> {
    let planes = needs.planes(picture).zip(bytes.chunks_mut(needs.plane_bytes(picture)));
    planes.map(|(plane, data)| {
        (plane, PlaneMut { data, stride: needs.address(plane).stride as usize })
    })
}

impl Pictures<'_> {
    fn bytes(&self, picture: usize) -> &[u8] {
        &self.buffers[picture].as_ref().expect("an earlier step has stored it").bytes()
            [..self.needs.bytes(picture)]
    }

    fn plane(&self, plane: PicturePlane) -> Plane<'_> {
        let address = self.needs.address(plane);
        Plane {
            data: &self.bytes(plane.picture)[address.start as usize..],
            stride: address.stride as usize,
        }
    }
}
