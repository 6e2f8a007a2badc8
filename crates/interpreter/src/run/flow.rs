//! Which lanes of a subgroup run which block next.
//!
//! At the end of a block, each lane goes to wait at the block that it branches to. Then the lanes at the
//! earliest block run. A merge block or a continue target is later than all the blocks of its construct,
//! so lanes wait there for all the others that can still come.

use std::hash::{Hash, Hasher};

use raddle_ir::dispatch::TooManyJumps;
use rustc_hash::FxHasher;

use super::Registers;
use crate::program::{Edge, LANES, Label, Mask, Program, Step, Switch};

#[derive(Default)]
pub(super) struct Flow {
    /// The position of the next step, until all lanes have ended.
    next: Option<usize>,
    /// The lanes that wait at blocks. Each call has a part of the list, in which the earliest is last.
    waiting: Vec<(Label, Mask)>,
    calls: Vec<Call>,
    /// The lanes that have not ended.
    alive: Mask,
    /// The lanes that have ended at the end of the entry point, and not by an early return.
    pub(super) finished: Mask,
    /// The lanes of a fragment shader that only serve derivatives, and those of them that sit out a step.
    pub(super) helpers: Mask,
    pub(super) muted: Mask,
    /// The back edges that each lane has taken.
    jumps: [u32; LANES],
}

struct Call {
    /// Where the caller goes on, and with which lanes.
    next: Option<usize>,
    lanes: Mask,
    /// How much of the waiting list belongs to the callers.
    floor: usize,
}

impl Flow {
    pub(super) fn start(&mut self, program: &Program, lanes: Mask, registers: &mut Registers) {
        self.next = Some(program.entry);
        self.alive = lanes;
        self.finished = Mask::NONE;
        self.jumps = [0; LANES];
        registers.activate(lanes);
    }

    #[inline]
    pub(super) fn next_step<'p>(&mut self, program: &'p Program) -> Option<&'p Step> {
        let position = self.next?;
        self.next = Some(position + 1);
        Some(&program.steps[position])
    }

    pub(super) fn call(&mut self, program: &Program, entry: Label, registers: &Registers) {
        let next = self.next.replace(program.starts[entry]);
        self.calls.push(Call { next, lanes: registers.active(), floor: self.waiting.len() });
    }

    /// Ends a block, and sends some of its lanes along each edge.
    pub(super) fn branch<'p>(
        &mut self,
        program: &Program,
        registers: &mut Registers,
        ways: impl IntoIterator<Item = (&'p Edge, Mask)>,
    ) -> Result<(), TooManyJumps> {
        for (edge, lanes) in ways.into_iter().filter(|way| way.1 != Mask::NONE) {
            if edge.is_back {
                (0..LANES).for_each(|lane| self.jumps[lane] += u32::from(lanes.has(lane)));
                if self.jumps.iter().fold(0, |most, &jumps| jumps.max(most)) > program.max_jumps {
                    return Err(TooManyJumps { line: edge.line });
                }
            }
            if !edge.moves.is_empty() {
                registers.activate(lanes);
                registers.copy(&edge.moves);
            }
            self.wait(edge.target, lanes);
        }
        self.resume(program, registers);
        Ok(())
    }

    pub(super) fn switch(
        &mut self,
        program: &Program,
        registers: &mut Registers,
        switch: &Switch,
    ) -> Result<(), TooManyJumps> {
        let Switch { selector, cases, edges } = switch;
        let taken = registers[*selector].map(|value| {
            let case = cases.binary_search_by_key(&value, |case| case.0);
            case.map_or(cases.len(), |case| cases[case].1)
        });
        let mut rest = registers.active();
        let ways = std::iter::from_fn(|| {
            let edge = taken[rest.lanes().next()?];
            let lanes = rest & Mask::from_fn(|lane| taken[lane] == edge);
            rest = rest & !lanes;
            Some((&edges[edge], lanes))
        });
        self.branch(program, registers, ways)
    }

    pub(super) fn exit(&mut self, program: &Program, registers: &mut Registers, is_early: bool) {
        self.alive = self.alive & !registers.active();
        if !is_early {
            self.finished = self.finished | registers.active();
        }
        self.resume(program, registers);
    }

    /// A hash of where the active lanes are, and of the calls that led there.
    pub(super) fn fingerprint(&self) -> u64 {
        let mut hasher = FxHasher::default();
        self.calls
            .iter()
            .map(|call| call.next)
            .chain([self.next])
            .for_each(|it| it.hash(&mut hasher));
        hasher.finish()
    }

    fn floor(&self) -> usize {
        self.calls.last().map_or(0, |call| call.floor)
    }

    fn wait(&mut self, block: Label, lanes: Mask) {
        let floor = self.floor();
        let own = &mut self.waiting[floor..];
        let position = own.iter().position(|other| other.0 <= block).unwrap_or(own.len());
        match own.get_mut(position) {
            Some((other, there)) if *other == block => *there = *there | lanes,
            _ => self.waiting.insert(floor + position, (block, lanes)),
        }
    }

    /// Goes on with the lanes at the earliest block, or returns if none is left in the function.
    pub(super) fn resume(&mut self, program: &Program, registers: &mut Registers) {
        let mut lanes = Mask::NONE;
        while lanes == Mask::NONE {
            if self.waiting.len() > self.floor() {
                let (block, waiting) = self.waiting.pop().expect("it is not empty");
                (self.next, lanes) = (Some(program.starts[block]), waiting);
            } else if let Some(call) = self.calls.pop() {
                (self.next, lanes) = (call.next, call.lanes & self.alive);
            } else {
                self.next = None;
                return;
            }
        }
        registers.activate(lanes);
    }
}
