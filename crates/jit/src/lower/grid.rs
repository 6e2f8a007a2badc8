//! Lowers a compute kernel, inside a loop over its rows: some workgroups along x, or their lines if it is
//! flattened.
//!
//! Without barriers, a second loop runs the gangs of a row one after another. With barriers, each
//! gang is a coroutine with a frame of its own. A barrier passes control to the next gang of the ring,
//! and the register allocator keeps whatever is live in the frame. So no block is copied, a barrier may
//! stand in any loop or branch, and one that only some gangs reach cannot hang.

use std::mem::offset_of;

use raddle_ir::compute::ComputeOp;
use raddle_ir::{Alu, Block, Value};

use super::memory::{Fork, LANE_ROW, Odds};
use super::{Lowerer, Parts};
use crate::Unsupported;
use crate::frame::{GridSlot, Printed, Slot};
use crate::lane::{Address, Class, Exit, Lane, Op, Reg};
use crate::plan::GridPlan;

const WIDE: Lane = Lane::B32;

impl<'a> Lowerer<'a> {
    /// The plan of the compute kernel that is being lowered.
    pub(super) fn grid(&self) -> &'a GridPlan<'a> {
        self.plan.grid.as_ref().expect("only a compute kernel gets here")
    }

    /// Emits the loops and the kernel's blocks. `gang_block` takes the first column of a gang.
    pub(super) fn workgroups(&mut self, gang_block: Block) -> Result<(), Unsupported> {
        let plan = self.grid();
        let [own_column, right, top, bottom] =
            [0, 1, 2, 3].map(|side| self.argument(Slot::Edge(side)));
        let zero = self.b.int(0);
        if plan.uses_shared {
            let shared = self.wide_argument(Slot::Grid(GridSlot::Shared), 0);
            self.b.effect(Op::Pin, Class::Scalar, WIDE, &[shared]);
        }
        self.b.finish(Exit::Jump(self.b.row_block, vec![top]));
        self.b.start(self.b.row_block);
        self.b.finish(Exit::Jump(gang_block, vec![zero]));
        self.b.start(gang_block);
        let counter = self.column;
        if plan.takes_turns || plan.gang.is_whole {
            self.column = if plan.takes_turns { own_column } else { zero };
        }
        if !self.body()? {
            return Ok(());
        }

        if plan.takes_turns {
            self.wait_for_workgroup(top);
        } else {
            let width = self.b.int(self.plan.interface.size.width.cast_signed());
            let columns = if plan.grid.is_flattened() { right } else { width };
            if !plan.gang.is_whole {
                self.repeat(gang_block, counter, self.plan.samples.cast_signed(), columns);
            }
            self.clear_shared();
        }
        self.repeat(self.b.row_block, self.row, 1, bottom);
        Ok(())
    }

    /// Counts this gang as finished, and passes its turns until all others are. The last one clears the
    /// shared memory.
    fn wait_for_workgroup(&mut self, first_row: Reg) {
        let gangs = self.plan.interface.size.width / self.plan.samples;
        let place = self.wide_argument(Slot::Grid(GridSlot::Finished), 0);
        let finished = |this: &mut Self| {
            this.b.effect(Op::Load(WIDE, Address::at(0)), Class::Scalar, WIDE, &[place])
        };
        // The count goes on from one workgroup to the next, so that no gang has to reset it.
        let earlier = self.b.alu(Alu::ISub, WIDE, &[self.row, first_row]);
        let workgroups = self.b.with(Alu::IAdd, WIDE, earlier, 1);
        let goal = self.b.with(Alu::IMul, WIDE, workgroups, gangs.cast_signed());

        let others = finished(self);
        let count = self.b.with(Alu::IAdd, WIDE, others, 1);
        self.b.effect(Op::Store(4, Address::at(0)), Class::Scalar, WIDE, &[place, count]);
        let mut fork = Fork::default();
        self.require(&mut fork, Alu::IEq, count, goal);
        self.clear_shared();
        self.or_skip(fork, Odds::Often);

        let waiting = self.b.add_block();
        self.b.finish(Exit::Jump(waiting, Vec::new()));
        self.b.start(waiting);
        self.pass_turn();
        let count = finished(self);
        let [excess, zero] = [self.b.alu(Alu::ISub, WIDE, &[count, goal]), self.b.int(0)];
        let mut done = Fork::default();
        self.require(&mut done, Alu::SLt, excess, zero);
        self.b.finish(Exit::Jump(waiting, Vec::new()));
        self.enter(done);
    }

    fn pass_turn(&mut self) {
        let [resume, next] = [GridSlot::Resume, GridSlot::Next]
            .map(|slot| self.slot_address(Slot::Grid(slot), 0).offset);
        self.b.effect(Op::Yield { resume, next }, Class::Scalar, WIDE, &[]);
    }

    fn clear_shared(&mut self) {
        let words = self.grid().grid.shared_bytes.div_ceil(4);
        if self.grid().uses_shared {
            let shared = self.b.pure(Op::Pinned, Class::Scalar, WIDE, &[]);
            self.fill_with_zeros(shared, 0, words.cast_signed());
        }
    }

    /// Lowers `inst`, which is the operation `op`.
    pub(super) fn compute_op(&mut self, inst: Value, op: ComputeOp) {
        use ComputeOp::*;
        let args = self.plan.function.args(inst);
        match op {
            Load(..) => self.load_group(&self.grid().accesses[&inst]),
            Store(..) => self.store_group(&self.grid().accesses[&inst]),
            Atomic(memory, _) | CompareExchange(memory) | CompareExchangeWide(memory) => {
                self.atomic(inst, op, memory)
            }
            Ballot | First | Shuffle | Scan(..) => self.subgroup_op(inst, op),
            Double(op, is_high) => self.double(inst, op, is_high),
            Print(message) => self.print(message, args[0], &args[1..]),
            Barrier if self.grid().takes_turns => {
                // A gang may run through an arm that none of its lanes has taken.
                let mut fork = Fork::default();
                self.require_any(&mut fork, args[0]);
                self.fence();
                self.pass_turn();
                self.or_skip(fork, Odds::Often);
            }
            Barrier | Fence => self.fence(),
        }
    }

    /// Orders accesses for other threads. One thread runs a whole workgroup, so that matters only if a workgroup
    /// can watch what another writes.
    fn fence(&mut self) {
        if self.grid().grid.may_wait {
            self.b.effect(Op::Fence, Class::Scalar, WIDE, &[]);
        }
    }

    /// Fills in the host's [`Printed`], and calls it.
    fn print(&mut self, message: u32, mask: Value, words: &[Value]) {
        let mut fork = Fork::default();
        self.require_any(&mut fork, mask);
        let [function, printed] =
            [Slot::HostFunction, Slot::HostState].map(|slot| self.wide_argument(slot, 0));
        let header = [self.b.int(message.cast_signed()), self.mask_bits(mask)];
        self.store_all(printed, offset_of!(Printed, message), &header);
        let rows =
            self.b.like(Op::LoadAddress(Address::at(offset_of!(Printed, words))), WIDE, &[printed]);
        for (row, &word) in words.iter().enumerate() {
            let parts = self.vector(word, WIDE);
            self.store_all(rows, row * LANE_ROW, &parts);
        }
        self.b.effect(Op::Call, Class::Scalar, WIDE, &[function, printed]);
        self.or_skip(fork, Odds::Often);
    }

    /// Records the result of an instruction whose code may have ended the block that it started in.
    pub(super) fn define_here(&mut self, value: Value, parts: Parts) {
        self.home[value] = self.b.block;
        self.define(value, WIDE, parts);
    }
}
