//! Watches a run for what Vulkan leaves undefined. It sees each access before it happens, and changes
//! nothing.

mod finding;
mod shadow;

use std::ops::Range;

pub use finding::{Access, Bound, Fault, Finding};
use raddle_ir::dispatch::MAX_RESOURCE_BYTES;
use raddle_ir::layout::scalar_size;
use rustc_hash::FxHashMap;
use shadow::{Event, Shadow};

use crate::arithmetic::widen;
use crate::program::{
    Address, Field, ImageAction, ImageStep, Index, IndexRange, LANES, Lanes, Program, Site, Space,
};
use crate::run::{Barrier, Memory, Registers, Stop};

/// What makes two faults one finding.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    OutOfRange(Site),
    Uninitialized(Site),
    /// The lesser site comes first.
    Race(Site, Site),
    PartialBarrier(Site),
}

pub(crate) struct Checker<'p> {
    program: &'p Program,
    findings: Vec<Finding>,
    /// The position of each finding.
    known: FxHashMap<Key, usize>,
    shadow: Shadow,
    workgroup: [u32; 3],
    /// The index of the first invocation of the subgroup that has its turn.
    first_invocation: usize,
    /// For each invocation, a barrier that it was not at, and an invocation that was. That is no fault
    /// if it goes on to return early.
    missed: Vec<Option<(Barrier, usize)>>,
}

impl<'p> Checker<'p> {
    pub(crate) fn new(program: &'p Program) -> Self {
        Self {
            program,
            findings: Vec::new(),
            known: FxHashMap::default(),
            shadow: Shadow::new(program),
            workgroup: [0; 3],
            first_invocation: 0,
            missed: vec![None; program.invocations()],
        }
    }

    pub(crate) fn into_findings(self) -> Vec<Finding> {
        self.findings
    }

    pub(crate) fn start_workgroup(&mut self, workgroup: [u32; 3]) {
        self.workgroup = workgroup;
        self.missed.fill(None);
        self.shadow.start_workgroup();
    }

    pub(crate) fn start_turn(&mut self, subgroup: usize) {
        self.first_invocation = subgroup * LANES;
        self.shadow.start_turn();
    }

    pub(crate) fn subgroup_barrier(&mut self) {
        self.shadow.tick();
    }

    /// Notes that each subgroup has had its turn, and has stopped there.
    pub(crate) fn end_round(&mut self, stops: &[Stop]) {
        self.shadow.end_round();
        let program = self.program;
        let barrier_of = |invocation: usize| {
            let (barrier, lanes) = stops[invocation / LANES].barrier?;
            lanes.has(invocation % LANES).then_some(barrier)
        };
        let first = (0..program.invocations()).find_map(|it| Some((barrier_of(it)?, it)));
        for invocation in 0..program.invocations() {
            let own = barrier_of(invocation);
            let missed = &mut self.missed[invocation];
            *missed = missed.or(first.filter(|first| Some(first.0) != own));
            let is_finished = stops[invocation / LANES].finished.has(invocation % LANES);
            if let Some((Barrier { site, .. }, present)) =
                missed.take_if(|_| own.is_some() || is_finished)
            {
                let fault = || Fault::PartialBarrier { absent: program.local_id(invocation) };
                self.report(Key::PartialBarrier(site), site, present, &fault);
            }
        }
    }

    /// Sees an access to the `fields` at the end of an access chain, which has led to `pointers`.
    pub(crate) fn access(
        &mut self,
        registers: &Registers,
        memory: &Memory<'_, '_>,
        address: &Address,
        pointers: &Lanes,
        fields: &[Field],
        access: Access,
    ) {
        let Address { space, site, .. } = *address;
        let program = self.program;
        // A reference may point anywhere until it is used.
        if access == Access::Point && space == Space::Buffers {
            return;
        }
        for lane in registers.active().lanes() {
            let invocation = self.first_invocation + lane;
            let value = |index: &Index| {
                widen(registers[index.register][lane], index.scalar, index.scalar.is_signed())
            };
            let target = || fill_in(&program.sites[site].name, address.indices.iter().map(value));
            let bytes = fields.iter().map(|field| {
                let start = field.offset_from(pointers[lane]) as usize;
                start..start.saturating_add(scalar_size(field.scalar) as usize)
            });

            let bound =
                (address.indices.iter().find_map(|index| outside_elements(index, value(index))))
                    .or_else(|| outside_buffer(memory, space, pointers[lane], bytes.clone()));
            if let Some(bound) = bound {
                let fault = || Fault::OutOfRange { access, target: target(), bound };
                self.report(Key::OutOfRange(site), site, invocation, &fault);
            } else if space == Space::Shared {
                self.shared(bytes, Event { access, invocation: invocation as u16, site }, &target);
            }
        }
    }

    fn shared(
        &mut self,
        scalars: impl Iterator<Item = Range<usize>>,
        event: Event,
        target: &dyn Fn() -> String,
    ) {
        let Event { access, site, invocation } = event;
        let reads = !matches!(access, Access::Write | Access::AtomicWrite);
        let (mut is_uninitialized, mut rival) = (false, None);
        for bytes in scalars {
            is_uninitialized |= reads && !self.shadow.is_written(bytes.clone());
            rival = rival.or(self.shadow.record(bytes, event));
        }
        if is_uninitialized {
            let fault = || Fault::Uninitialized { target: target() };
            self.report(Key::Uninitialized(site), site, invocation.into(), &fault);
        }
        if let Some(other) = rival {
            let program = self.program;
            let fault = || Fault::Race {
                access,
                target: target(),
                other_access: other.access,
                other_invocation: program.local_id(other.invocation.into()),
                other_line: program.sites[other.site].line,
            };
            let key = Key::Race(site.min(other.site), site.max(other.site));
            self.report(key, site, invocation.into(), &fault);
        }
    }

    /// Sees an operation on an image. A sampler defines what lies beyond the edges, but nothing else does.
    pub(crate) fn image(
        &mut self,
        registers: &Registers,
        memory: &Memory<'_, '_>,
        step: &ImageStep,
    ) {
        let access = match step.action {
            ImageAction::Read => Access::Read,
            ImageAction::Write => Access::Write,
            ImageAction::Point => Access::AtomicUpdate,
            _ => return,
        };
        let name = &self.program.sites[step.site].name;
        for lane in registers.active().lanes() {
            let image = memory.descriptor(registers[step.image][lane]);
            let texel = step.texel(registers, lane);
            if image.offset(texel).is_none() {
                let axes = step.axes + usize::from(step.is_arrayed);
                let bound =
                    Bound::Texels { slot: image.slot, axes, texel, size: image.texels.size };
                let fault = || Fault::OutOfRange { access, target: name.clone(), bound };
                self.report(
                    Key::OutOfRange(step.site),
                    step.site,
                    self.first_invocation + lane,
                    &fault,
                );
            }
        }
    }

    fn report(&mut self, key: Key, site: Site, invocation: usize, fault: &dyn Fn() -> Fault) {
        let position = *self.known.entry(key).or_insert_with(|| {
            self.findings.push(Finding {
                fault: fault(),
                line: self.program.sites[site].line,
                workgroup: self.workgroup,
                invocation: self.program.local_id(invocation),
                count: 0,
            });
            self.findings.len() - 1
        });
        self.findings[position].count += 1;
    }
}

fn outside_elements(index: &Index, value: i128) -> Option<Bound> {
    let (IndexRange::Clamped(count) | IndexRange::Wrapping(Some(count))) = index.range else {
        return None;
    };
    (!(0..count.into()).contains(&value)).then_some(Bound::Elements { index: value, count })
}

fn outside_buffer(
    memory: &Memory<'_, '_>,
    space: Space,
    pointer: u64,
    mut scalars: impl Iterator<Item = Range<usize>>,
) -> Option<Bound> {
    let slot = match (space, memory.resource(pointer)) {
        (Space::Push, _) => None,
        (Space::Buffers, Some(resource)) => Some(resource.slot),
        (Space::Buffers, None) => return Some(Bound::Buffers { address: pointer }),
        _ => return None,
    };
    let length = memory.bytes(space, pointer).len();
    let start = scalars.find(|bytes| bytes.end > length)?.start;
    Some(Bound::Bytes {
        slot,
        offset: (start <= MAX_RESOURCE_BYTES).then_some(start as u32),
        length,
    })
}

/// Writes the indices into the empty brackets of a name.
fn fill_in(name: &str, mut indices: impl Iterator<Item = i128>) -> String {
    let fill = |piece: &str| match (piece.strip_suffix(']'), indices.next()) {
        (Some(before), Some(index)) if piece.ends_with("[]") => format!("{before}{index}]"),
        _ => piece.into(),
    };
    name.split_inclusive("[]").map(fill).collect()
}
