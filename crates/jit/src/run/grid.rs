//! Runs the machine code of a compute kernel over its workgroups, on any number of threads.
//!
//! Threads claim stretches of workgroups in order, so one that waits for an earlier workgroup waits for a
//! thread that is running. Each call of the code runs the part of a stretch that has one y and z.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use raddle_ir::compute::{Grid, Parameter};
use raddle_ir::dispatch::{Dispatch, MAX_GROUPS, MAX_RESOURCE_BYTES, TooManyJumps};

use super::buffers::Buffers;
use super::executable::Executable;
use super::printer::Printer;
use crate::frame::{ALIGNMENT, Frame, GridSlot, Slot, margin};
use crate::isa::MachineCode;
use crate::tune::MAX_COLUMNS;

/// Each thread claims about this many stretches, so that one which is slowed down holds up little.
const STRETCHES_PER_THREAD: u64 = 32;

/// Runs a function on so many threads, and waits for them.
pub type Spread<'a> = &'a dyn Fn(usize, &(dyn Fn() + Sync));

/// How the code runs a workgroup.
pub(crate) struct Gangs {
    pub(crate) lanes: u32,
    /// The gangs that take turns, each with a frame of its own. It is 1 if they run one after another.
    pub(crate) frames: u32,
    pub(crate) has_atomics: bool,
}

/// The machine code of a compute kernel, with all that calling it takes.
pub(crate) struct GridRoutine {
    pub(crate) code: MachineCode,
    executable: Executable,
    frame: Frame,
    grid: Grid,
    gangs: Gangs,
    /// The constant arrays, with their margins.
    table: Vec<u32>,
}

/// The workgroups of one dispatch, numbered with x running fastest.
struct Queue {
    groups: [u32; 3],
    end: u64,
    stretch: u64,
    next: AtomicU64,
    /// The earliest stretch that has trapped, and the trap's code.
    trap: Mutex<Option<(u64, u32)>>,
}

impl Queue {
    fn claim(&self) -> Option<Range<u64>> {
        let start = self.next.fetch_add(self.stretch, Ordering::Relaxed);
        (start < self.end).then(|| start..self.end.min(start + self.stretch))
    }

    fn fail(&self, start: u64, code: u32) {
        self.next.fetch_max(self.end, Ordering::Relaxed);
        let mut trap = self.trap.lock().expect("nothing panics under this lock");
        *trap = trap.filter(|&(earlier, _)| earlier < start).or(Some((start, code)));
    }
}

impl GridRoutine {
    /// Maps `code` as executable. The other arguments must be those that it was compiled with.
    pub(crate) fn new(
        code: MachineCode,
        frame: Frame,
        grid: Grid,
        gangs: Gangs,
    ) -> std::io::Result<Self> {
        let margin = margin(4 * grid.table.len()) / 4;
        let mut table = vec![0; 6 * margin];
        table[2 * margin..][..grid.table.len()].copy_from_slice(&grid.table);
        Ok(Self { executable: Executable::new(&code)?, code, frame, grid, gangs, table })
    }

    pub(crate) fn run(
        &self,
        dispatch: &mut Dispatch<'_>,
        threads: usize,
        spread: Spread<'_>,
        print: &(dyn Fn(&str) + Sync),
    ) -> Result<(), TooManyJumps> {
        let isa = self.code.isa;
        assert!(isa.is_supported(), "this processor cannot run {isa} code");
        let groups = dispatch.groups.map(|count| count.min(MAX_GROUPS));
        // No dispatch gets through this many, and the counter has room to pass them.
        let end = groups.into_iter().map(u64::from).fold(1, u64::saturating_mul).min(u64::MAX / 4);
        let threads =
            if self.grid.messages.is_empty() { (threads as u64).min(end).max(1) } else { 1 };
        let stretch = match threads {
            1 => end,
            _ if self.grid.may_wait => 1,
            // Whole lines of workgroups, or else whole gangs of the narrowest ones, waste no lanes.
            _ => match end.div_ceil(threads * STRETCHES_PER_THREAD) {
                share if share >= groups[0].into() => share.next_multiple_of(groups[0].into()),
                share if self.grid.is_flattened() => {
                    share.next_multiple_of(self.gangs.lanes.div_ceil(self.grid.workgroup[0]).into())
                }
                share => share,
            },
        };
        let queue = Queue { groups, end, stretch, next: AtomicU64::new(0), trap: Mutex::new(None) };

        let parameters: Vec<u32> =
            self.grid.parameters.iter().map(|&parameter| value_of(parameter, dispatch)).collect();
        let buffers = Buffers::new(dispatch, self.gangs.has_atomics);
        let work = || self.work(&queue, &buffers, &parameters, print);
        if threads == 1 {
            work()
        } else {
            spread(threads as usize, &work)
        }
        match queue.trap.into_inner().expect("nothing panics under this lock") {
            Some((_, code)) => {
                Err(TooManyJumps { line: self.grid.loops.get(code as usize).copied().flatten() })
            }
            None => Ok(()),
        }
    }

    /// Runs stretches of workgroups until none is left.
    fn work(
        &self,
        queue: &Queue,
        buffers: &Buffers<'_>,
        parameters: &[u32],
        print: &(dyn Fn(&str) + Sync),
    ) {
        let mut printer = Printer::new(&self.grid.messages, print);
        let mut worker = None;
        while let Some(mut stretch) = queue.claim() {
            let worker = worker.get_or_insert_with(|| Worker::new(self, buffers, parameters));
            let [width, height, _] = queue.groups.map(u64::from);
            while !stretch.is_empty() {
                let (line, x) = (stretch.start / width, stretch.start % width);
                let most = MAX_COLUMNS / self.grid.workgroup[0];
                let end = width.min(x + (stretch.end - stretch.start).min(most.into()));
                let status = worker.call(x..end, [line % height, line / height], &mut printer);
                printer.resume_panic();
                if let Some(code) = status.checked_sub(1) {
                    return queue.fail(stretch.start, code);
                }
                stretch.start += end - x;
            }
        }
    }
}

/// The value of a parameter that is the same for all workgroups.
fn value_of(parameter: Parameter, dispatch: &Dispatch<'_>) -> u32 {
    let resource = |slot| Some(&dispatch.resources[dispatch.position(slot)?]);
    match parameter {
        Parameter::GroupY | Parameter::GroupZ | Parameter::FirstGroup | Parameter::Columns => 0,
        Parameter::Groups(axis) => dispatch.groups[usize::from(axis)].min(MAX_GROUPS),
        Parameter::Length(slot) => {
            resource(slot).map_or(0, |resource| resource.bytes.len().min(MAX_RESOURCE_BYTES) as u32)
        }
        Parameter::Side(slot, axis) => resource(slot)
            .and_then(|resource| resource.texels)
            .map_or(0, |texels| texels.size[usize::from(axis)]),
    }
}

/// The memory in which one thread runs workgroups: the count of finished gangs, the shared memory with
/// its margins, and a frame for each gang with its spill slots below it.
struct Worker<'a> {
    routine: &'a GridRoutine,
    memory: Vec<u64>,
    /// The positions in `memory` of the count, and of each frame.
    finished: usize,
    frames: Vec<usize>,
}

impl<'a> Worker<'a> {
    /// Fills in the arguments that stay the same. `buffers` is borrowed as long as their addresses are held.
    fn new(routine: &'a GridRoutine, buffers: &'a Buffers<'_>, parameters: &[u32]) -> Self {
        let GridRoutine { code, frame, grid, gangs, table, .. } = routine;
        const LINE: usize = ALIGNMENT / 8;
        let margin = margin(grid.shared_bytes as usize) / 8;
        // An odd number of cache lines keeps the frames from competing for the same few sets of the cache.
        let stride = LINE * ((code.spill_bytes + frame.len).div_ceil(ALIGNMENT) | 1);
        let mut memory = vec![0_u64; 2 * LINE + 6 * margin + stride * gangs.frames as usize];
        let start = memory.as_mut_ptr().expose_provenance();
        let address = |position: usize| (start + 8 * position) as u64;
        let finished = start.wrapping_neg() % ALIGNMENT / 8;
        let shared = finished + LINE + 2 * margin;
        let first_frame = shared + 4 * margin + code.spill_bytes / 8;
        let frames: Vec<usize> =
            (first_frame..).step_by(stride).take(gangs.frames as usize).collect();

        let mut this = Self { routine, memory, finished, frames };
        for (slot, value) in [
            (GridSlot::Shared, address(shared)),
            (GridSlot::Finished, address(finished)),
            (
                GridSlot::Table,
                table.as_ptr().wrapping_add(table.len() / 3).expose_provenance() as u64,
            ),
            (GridSlot::Zeros, Buffers::zeros()),
            (GridSlot::References, buffers.references.as_ptr().expose_provenance() as u64),
            (GridSlot::LastReference, buffers.references.len() as u64 - 1),
        ] {
            this.set(Slot::Grid(slot), &[value]);
        }
        for (number, &buffer) in grid.buffers.iter().enumerate() {
            this.set(Slot::Buffer(number), &buffers.get(buffer).slots());
        }
        (0..)
            .zip(parameters)
            .for_each(|(number, &value)| this.set(Slot::Uniform(number), &[value.into()]));
        this.set(Slot::HostFunction, &[Printer::entry_point()]);
        for (gang, &own) in this.frames.iter().enumerate() {
            let next = this.frames[(gang + 1) % this.frames.len()];
            this.memory[own + frame.index(Slot::Grid(GridSlot::Next))] = address(next);
            this.memory[own + frame.index(Slot::Edge(0))] = gang as u64 * u64::from(gangs.lanes);
        }
        this
    }

    /// Sets an argument in every frame.
    fn set(&mut self, slot: Slot, values: &[u64]) {
        let index = self.routine.frame.index(slot);
        for &frame in &self.frames {
            self.memory[frame + index..][..values.len()].copy_from_slice(values);
        }
    }

    /// Runs the workgroups at these x, and returns the code's result.
    fn call(&mut self, xs: Range<u64>, [y, z]: [u64; 2], printer: &mut Printer<'_>) -> u32 {
        let routine = self.routine;
        let [width, height, depth] = routine.grid.workgroup.map(u64::from);
        let columns = (xs.end - xs.start) * width;
        let rows = if routine.grid.is_flattened() { 0..height * depth } else { xs.clone() };
        self.set(Slot::Edge(1), &[columns, rows.start, rows.end]);
        self.set(Slot::HostState, &[std::ptr::from_mut(printer).expose_provenance() as u64]);
        self.set(Slot::Grid(GridSlot::Resume), &[routine.executable.address(routine.code.body)]);
        for (number, parameter) in (0..).zip(&routine.grid.parameters) {
            match parameter {
                Parameter::GroupY => self.set(Slot::Uniform(number), &[y]),
                Parameter::GroupZ => self.set(Slot::Uniform(number), &[z]),
                Parameter::FirstGroup => self.set(Slot::Uniform(number), &[xs.start]),
                Parameter::Columns => self.set(Slot::Uniform(number), &[columns]),
                _ => {}
            }
        }
        self.memory[self.finished] = 0;
        let frame = self.memory.as_mut_ptr().wrapping_add(self.frames[0]);
        // SAFETY: `run` has checked the instruction set. Each frame is aligned and large enough, and all
        // its arguments are set. The buffers are borrowed for longer than this worker lives. The code tests
        // each access against their lengths, or keeps it within the margins of this memory and the table.
        unsafe { routine.executable.call(frame) }
    }
}
