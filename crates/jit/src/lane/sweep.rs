//! Removes the instructions and block parameters that no effect or branch depends on.
//!
//! Lowering makes an index both as a vector and as a scalar, and mostly only one of them is used.
//! Instruction selection skips an unused instruction by itself, but not one that a loop carries.

use raddle_ir::entity::Table;

use super::{Exit, Op, Program, Reg};

impl Program {
    pub(crate) fn sweep(&mut self) {
        // Find the roots, and the arguments that each parameter gets.
        let mut pending: Vec<Reg> = Vec::new();
        let mut incoming = Table::filled(self.insts.len(), Vec::new());
        for data in self.layout.iter().map(|&block| &self.blocks[block]) {
            pending.extend(data.insts.iter().filter(|&&reg| self.insts[reg].op.has_effect()));
            match &data.exit {
                Exit::Jump(target, args) => {
                    let params = self.blocks[*target].params.iter();
                    params.zip(args).for_each(|(&param, &arg)| incoming[param].push(arg));
                }
                Exit::Branch(condition, _) => pending.push(*condition),
                Exit::Return(_) => {}
            }
        }

        let mut is_live = Table::filled(self.insts.len(), false);
        while let Some(reg) = pending.pop() {
            if !std::mem::replace(&mut is_live[reg], true) {
                let inst = &self.insts[reg];
                pending.extend(if inst.op == Op::Param { &incoming[reg][..] } else { &inst.args });
            }
        }

        for &block in &self.layout {
            let mut exit = std::mem::replace(&mut self.blocks[block].exit, Exit::Return(0));
            if let Exit::Jump(target, args) = &mut exit {
                let mut params = self.blocks[*target].params.iter();
                args.retain(|_| params.next().is_some_and(|&param| is_live[param]));
            }
            self.blocks[block].exit = exit;
        }
        for data in self.blocks.values_mut() {
            data.params.retain(|&reg| is_live[reg]);
            data.insts.retain(|&reg| is_live[reg]);
        }
    }
}
