//! Takes the steps of a [`Program`].
//!
//! Workgroups run one after the other. The subgroups of one take turns, each until it comes to a barrier
//! or to its end.
//!
//! | Module | Job |
//! |---|---|
//! | `registers` | Holds a subgroup's values, and computes on them |
//! | `flow` | Decides which lanes run which block next |
//! | `built_in` | Gives an invocation its inputs |
//! | `fragment` | Runs a fragment shader, in quads and not in workgroups |
//! | `memory` | Follows access chains, loads and stores |
//! | `image` | Reads, writes and samples images |

mod built_in;
mod flow;
mod fragment;
mod image;
mod memory;
mod registers;

use built_in::Position;
pub(crate) use built_in::has_built_in;
use flow::Flow;
pub(crate) use fragment::draw;
pub(crate) use memory::Memory;
use raddle_ir::dispatch::{Dispatch, TooManyJumps, address};
use raddle_ir::entity::Entity;
pub(crate) use registers::Registers;

use crate::Access;
use crate::check::Checker;
use crate::program::{Address, Field, LANES, Lanes, Mask, Program, Register, Site, Step};

pub(crate) fn run<'p>(
    program: &'p Program,
    dispatch: &mut Dispatch<'_>,
    print: &mut dyn FnMut(&str),
    checker: Option<&mut Checker<'p>>,
) -> Result<(), TooManyJumps> {
    let groups = dispatch.groups;
    if groups.contains(&0) {
        return Ok(());
    }
    let mut subgroups: Vec<_> =
        (0..program.live_subgroups()).map(|_| Subgroup::new(program, dispatch)).collect();
    let memory = Memory::new(program, dispatch);
    let mut machine = Machine { program, memory, print, checker, stops: Vec::new() };
    for z in 0..groups[2] {
        for y in 0..groups[1] {
            for x in 0..groups[0] {
                machine.workgroup(groups, [x, y, z], &mut subgroups)?;
            }
        }
    }
    Ok(())
}

/// Where the lanes of a subgroup are at the end of its turn.
#[derive(Clone, Copy)]
pub(crate) struct Stop {
    /// The barrier that ended the turn, and the lanes that are at it.
    pub(crate) barrier: Option<(Barrier, Mask)>,
    /// The lanes that have come to the end of the entry point.
    pub(crate) finished: Mask,
}

/// A barrier, as one chain of calls reaches it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Barrier {
    pub(crate) site: Site,
    /// See [`Flow::fingerprint`].
    way: u64,
}

struct Subgroup {
    registers: Registers,
    flow: Flow,
}

impl Subgroup {
    fn new(program: &Program, dispatch: &Dispatch<'_>) -> Self {
        let mut registers = Registers::new(program.registers);
        registers[Register::LANE] = std::array::from_fn(|lane| lane as u64);
        for &(register, bits) in &program.constants {
            registers[register] = [bits; LANES];
        }
        for &(register, slot) in &program.buffers {
            registers[register] = [dispatch.position(slot).map_or(0, address); LANES];
        }
        Self { registers, flow: Flow::default() }
    }

    /// Starts an invocation in each of `lanes`. Their inputs are not touched.
    fn start(&mut self, program: &Program, lanes: Mask, helpers: Mask) {
        for &(register, bits) in &program.initial {
            self.registers[register] = [bits; LANES];
        }
        self.flow.helpers = helpers;
        self.flow.start(program, lanes, &mut self.registers);
    }

    fn start_in_workgroup(&mut self, program: &Program, position: Position) {
        for (built_in, registers) in &program.built_ins {
            for lane in 0..LANES {
                let value = position.value(program, *built_in, lane).expect("it was decoded");
                for (register, component) in registers.clone().zip(value) {
                    self.registers[Register::new(register)][lane] = component.into();
                }
            }
        }
        let first = position.subgroup * LANES;
        let present = Mask::from_fn(|lane| first + lane < program.invocations());
        self.start(program, present, Mask::NONE);
    }
}

/// What the subgroups of a dispatch share.
struct Machine<'a, 'p, 'd> {
    program: &'p Program,
    memory: Memory<'a, 'd>,
    print: &'a mut dyn FnMut(&str),
    checker: Option<&'a mut Checker<'p>>,
    /// Where each subgroup stopped in the current round.
    stops: Vec<Stop>,
}

impl Machine<'_, '_, '_> {
    fn workgroup(
        &mut self,
        groups: [u32; 3],
        workgroup: [u32; 3],
        subgroups: &mut [Subgroup],
    ) -> Result<(), TooManyJumps> {
        self.memory.shared.fill(0);
        if let Some(checker) = &mut self.checker {
            checker.start_workgroup(workgroup);
        }
        let mut is_first_round = true;
        loop {
            self.stops.clear();
            for index in 0..self.program.subgroups() {
                // Without barriers, each subgroup ends before the next starts, so one state serves all.
                let subgroup = &mut subgroups[index % subgroups.len()];
                if is_first_round {
                    subgroup.start_in_workgroup(
                        self.program,
                        Position { groups, workgroup, subgroup: index },
                    );
                }
                if let Some(checker) = &mut self.checker {
                    checker.start_turn(index);
                }
                let barrier = self.turn(subgroup)?.map(|at| (at, subgroup.registers.active()));
                self.stops.push(Stop { barrier, finished: subgroup.flow.finished });
            }
            if let Some(checker) = &mut self.checker {
                checker.end_round(&self.stops);
            }
            if self.stops.iter().all(|stop| stop.barrier.is_none()) {
                return Ok(());
            }
            is_first_round = false;
        }
    }

    /// Runs a subgroup up to the next barrier, which it returns, or to its end.
    fn turn(&mut self, subgroup: &mut Subgroup) -> Result<Option<Barrier>, TooManyJumps> {
        let program = self.program;
        let Subgroup { registers, flow } = subgroup;
        while let Some(step) = flow.next_step(program) {
            match step {
                Step::Vector { function, result, operands: [a, b, c] } => {
                    let lanes = function(&registers[*a], &registers[*b], &registers[*c]);
                    registers.set(*result, &lanes);
                }
                Step::Scalar { function, result, operands } => {
                    for lane in registers.active().lanes() {
                        let bits = operands.map(|operand| registers[operand][lane]);
                        registers[*result][lane] = function(bits);
                    }
                }
                Step::Fold(fold) => registers.fold(fold),
                Step::Move(moves) => registers.copy(moves),
                Step::Clear(variables) => {
                    variables.iter().for_each(|it| registers.clear(it.clone()))
                }

                Step::Address(address, result) => {
                    let pointers = self.follow(registers, address, &[], Access::Point);
                    registers.set(*result, &pointers);
                }
                Step::Remaining(address, result) => {
                    let pointers = memory::follow(registers, address);
                    let remaining = pointers.map(|it| self.memory.remaining(address.space, it));
                    registers.set(*result, &remaining);
                }
                Step::Load(address, fields) => {
                    let pointers = self.follow(registers, address, fields, Access::Read);
                    self.memory.load(registers, address.space, &pointers, fields);
                }
                Step::Store(address, fields) => {
                    let pointers = self.follow(registers, address, fields, Access::Write);
                    self.memory.store(registers, address.space, &pointers, fields);
                }
                Step::Atomic(atomic) => {
                    let pointers =
                        self.follow(registers, &atomic.address, &[atomic.field], atomic.access);
                    self.memory.update(registers, &pointers, atomic);
                }
                Step::Image(step) => {
                    if let Some(checker) = &mut self.checker {
                        checker.image(registers, &self.memory, step);
                    }
                    self.memory.image(registers, step);
                }
                Step::Print(message, components) => {
                    for lane in registers.active().lanes() {
                        let bits: Vec<_> =
                            components.iter().map(|&it| registers[it][lane]).collect();
                        (self.print)(&message.render(&bits));
                    }
                }

                Step::Ballot { result, condition } => {
                    let ballot = registers.holds(*condition).0.into();
                    registers.set(*result, &[ballot; LANES]);
                }
                Step::Shuffle { result, value, lane } => {
                    let lanes =
                        registers[*lane].map(|lane| registers[*value][lane as usize % LANES]);
                    registers.set(*result, &lanes);
                }
                Step::Combine(combine) => registers.combine(combine),
                Step::SubgroupBarrier => {
                    if let Some(checker) = &mut self.checker {
                        checker.subgroup_barrier();
                    }
                }
                &Step::Barrier(site) => return Ok(Some(Barrier { site, way: flow.fingerprint() })),

                Step::Demote => flow.helpers = flow.helpers | registers.active(),
                Step::IsHelper(result) => {
                    registers
                        .set(*result, &std::array::from_fn(|lane| flow.helpers.has(lane).into()));
                }
                Step::MuteHelpers => {
                    flow.muted = registers.active() & flow.helpers;
                    registers.activate(registers.active() & !flow.helpers);
                }
                Step::UnmuteHelpers => registers.activate(registers.active() | flow.muted),

                Step::Call(entry) => flow.call(program, *entry, registers),
                Step::Jump(edge) => {
                    flow.branch(program, registers, [(&**edge, registers.active())])?;
                }
                Step::Branch(condition, edges) => {
                    let yes = registers.holds(*condition);
                    let no = registers.active() & !yes;
                    flow.branch(program, registers, [(&edges[0], yes), (&edges[1], no)])?;
                }
                Step::Switch(switch) => flow.switch(program, registers, switch)?,
                Step::Return => flow.resume(program, registers),
                Step::Exit { is_early } => flow.exit(program, registers, *is_early),
            }
        }
        Ok(None)
    }

    /// The pointers for an access, which the checker gets to see first.
    fn follow(
        &mut self,
        registers: &Registers,
        address: &Address,
        fields: &[Field],
        access: Access,
    ) -> Lanes {
        let pointers = memory::follow(registers, address);
        if let Some(checker) = &mut self.checker {
            checker.access(registers, &self.memory, address, &pointers, fields, access);
        }
        pointers
    }
}
