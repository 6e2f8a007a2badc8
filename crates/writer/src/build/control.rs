//! Lowers the region tree, with the copies that stand for the arguments of its edges.

use raddle_ir::spirv::{LoopControl, SelectionControl};
use raddle_ir::{Alu, Block, Edge, Op, Scalar, Terminator, Type, Value};
use raddle_opt::regions::{Case, Flow, Region};

use super::Lowering;
use crate::tree::{Advice, Expr, Form, Kind, Loop, Role, Stmt};
use crate::unit::number;
use crate::{Result, tidy};

impl Lowering<'_, '_> {
    pub(super) fn sequence(&mut self, regions: &[Region]) -> Result<()> {
        regions.iter().try_for_each(|region| match *region {
            Region::Code(block) => self.code(block),
            Region::Edge { from, index, flow } => {
                self.copy_args(from, index)?;
                self.out.extend(jump(flow));
                Ok(())
            }
            Region::If { block, ref arms } => {
                let condition = self.value(self.function.blocks[block].terminator.operands()[0])?;
                let yes = self.nested(|this| this.sequence(&arms[0]))?;
                let no = self.nested(|this| this.sequence(&arms[1]))?;
                let advice = self.advice(block, false);
                tidy::push_branch(
                    Stmt { advice, ..Stmt::branch(condition, [yes, no]) },
                    &mut self.out,
                );
                Ok(())
            }
            Region::Loop { header, ref body, ref continuing } => {
                let body = self.nested(|this| this.sequence(body))?;
                let lists = vec![body, self.nested(|this| this.sequence(continuing))?];
                let advice = self.advice(header, true);
                self.push_loop(Stmt { lists, advice, ..Form::Loop(Loop::default()).into() })
            }
            Region::Switch { block, ref cases } => self.switch(block, cases),
        })
    }

    /// The advice in a header's hint.
    fn advice(&self, header: Block, is_loop: bool) -> Option<Advice> {
        let merge = self.function.blocks[header].merge.as_ref();
        let mask = *merge.filter(|merge| merge.continuing.is_some() == is_loop)?.control.first()?;
        let rows: &[(u32, _)] = match is_loop {
            true => &[
                (LoopControl::UNROLL.bits(), Advice::Unroll),
                (LoopControl::DONT_UNROLL.bits(), Advice::DontUnroll),
            ],
            false => &[
                (SelectionControl::FLATTEN.bits(), Advice::Flatten),
                (SelectionControl::DONT_FLATTEN.bits(), Advice::DontFlatten),
            ],
        };
        rows.iter().find(|row| row.0 & mask != 0).map(|row| row.1)
    }

    /// Lowers the instructions of a block, and its terminator if that leaves the function.
    pub(super) fn code(&mut self, block: Block) -> Result<()> {
        let data = &self.function.blocks[block];
        self.out.reserve(data.insts.len() + 1);
        data.insts.iter().try_for_each(|&inst| self.inst(inst))?;
        match data.terminator {
            Terminator::Return(value) => {
                let value = value.map(|value| self.value(value)).transpose()?;
                self.out.push(Stmt::new(Form::Return, value));
                Ok(())
            }
            Terminator::Exit(how, ref args) => self.unit.backend.exit(self, how, args),
            _ => Ok(()),
        }
    }

    /// Sets the parameters of an edge's target, by way of temporaries since they change all at once.
    fn copy_args(&mut self, from: Block, index: usize) -> Result<()> {
        let function = self.function;
        let terminator = &self.function.blocks[from].terminator;
        let Edge { target, args } = &terminator.edges()[index];
        // On an edge of a branch, its condition is known.
        let known = |arg: Value| match *terminator {
            Terminator::Branch(condition, _) if arg == condition => Some(index == 0),
            Terminator::Branch(condition, _)
                if function.match_alu(condition, Alu::Not) == Some([arg]) =>
            {
                Some(index == 1)
            }
            _ => None,
        };

        // First save each argument that an earlier assignment could change, and then assign them
        // all.
        let mut assignments = Vec::new();
        for (&param, &arg) in
            function.blocks[*target].params.iter().zip(args).filter(|(param, arg)| param != arg)
        {
            let mut value = match known(arg) {
                Some(truth) => self.unit.literal(Scalar::Bool, truth.into()),
                None if function[arg].op == Op::Undef => Expr::new(Kind::Undef, []),
                None => self.value(arg)?,
            };
            if function[arg].op == Op::Param
                || !value.args.is_empty() && !function[arg].op.is_leaf()
            {
                let held = self.temporary(function[arg].ty, Role::Result)?;
                self.assign(held.into(), std::mem::replace(&mut value, held.into()), self.ty(arg))?;
            }
            assignments.push((param, value));
        }
        for (param, value) in assignments {
            let target = self.value(param)?;
            self.assign(target, value, self.ty(param))?;
        }
        Ok(())
    }

    fn switch(&mut self, block: Block, cases: &[Case]) -> Result<()> {
        let Terminator::Switch { selector, cases: ref values, .. } =
            self.function.blocks[block].terminator
        else {
            unreachable!("the region is a switch")
        };
        let scalar = self.ty(selector).as_scalar().unwrap_or(Scalar::I32);
        let mut expr = self.value(selector)?;
        let mut literals = Vec::new();
        if scalar.bits() == 32 {
            literals.extend(values.iter().map(|&value| self.unit.literal(scalar, value)));
        } else {
            // GLSL switches on 32 bits only, so this one goes by the position of the case.
            let position = self.temporary(Type::I32, Role::Variable)?;
            self.out.push(Stmt::assign(position, number(values.len() as u64)));
            for (index, &value) in (0u64..).zip(values) {
                let is_it = expr.clone().infix(Alu::IEq, self.unit.literal(scalar, value));
                self.out.push(Stmt::branch(
                    is_it,
                    [vec![Stmt::assign(position, number(index))], Vec::new()],
                ));
                literals.push(number(index));
            }
            expr = position.into();
        }

        // Lower the cases. Where the case before falls into one, its parameters are set ahead of
        // the switch, so that falling through does not set them again.
        let mut labels = Vec::new();
        let mut lists = Vec::<Vec<Stmt>>::new();
        for case in cases {
            let copies = self.nested(|this| this.copy_args(block, case.edges[0]))?;
            let mut body = Vec::new();
            let is_fallen_into = case.flow == Flow::Fall
                && lists.last().is_some_and(|previous| !previous.last().is_some_and(Stmt::is_jump));
            if is_fallen_into { &mut self.out } else { &mut body }.extend(copies);
            body.extend(jump(case.flow));
            body.extend(self.nested(|this| this.sequence(&case.body))?);
            labels.push(case.edges.iter().map(|&edge| literals.get(edge).cloned()).collect());
            lists.push(body);
        }
        let advice = self.advice(block, false);
        let ty = if scalar.bits() == 32 { Type::scalar(scalar) } else { Type::I32 };
        self.push_switch(Stmt { lists, advice, ..Stmt::new(Form::Switch(labels), [expr]) }, ty)
    }
}

fn jump(flow: Flow) -> Option<Stmt> {
    match flow {
        Flow::Fall | Flow::Back => None,
        Flow::Break | Flow::LeaveSwitch => Some(Form::Break.into()),
        Flow::Continue => Some(Form::Continue.into()),
    }
}
