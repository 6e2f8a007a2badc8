//! The scalar interpreter, which runs a function one instruction at a time.
//! Tests compare passes and machine code with it, and it runs kernels on processors that the JIT
//! does not support. A function is decoded once into a [`Program`], and each thread runs that on a
//! [`Machine`] of its own.
//!
//! It takes scalars, locals that are scalars or arrays of them, any control flow, the operations of
//! pixel kernels, and calls of functions that call no other. The math library must have been
//! expanded.

use std::fmt;

use raddle_ir::cfg::Cfg;
use raddle_ir::entity::Table;
use raddle_ir::kernel::Trap;
use raddle_ir::{
    Alu, Block, ConstantKind, Func, Function, Module, Op, PixelOp, Scalar, Terminator, Type, Value,
    eval,
};

/// Carries out the [`PixelOp`]s of a kernel. Operands and results are bit patterns.
pub trait Host {
    /// The result of `op`, or anything if it has none.
    fn pixel(&mut self, op: PixelOp, operands: [u32; 3]) -> u32;
}

impl<F: FnMut(PixelOp, [u32; 3]) -> u32> Host for F {
    fn pixel(&mut self, op: PixelOp, operands: [u32; 3]) -> u32 {
        self(op, operands)
    }
}

/// The function holds something that the interpreter does not run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unsupported(pub Value, pub Op);

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: the interpreter does not run {:?} on these types", self.0, self.1)
    }
}

impl std::error::Error for Unsupported {}

/// A function, decoded for running many times.
#[derive(Clone, Debug)]
pub struct Program {
    blocks: Table<Block, Code>,
    /// Each value's bits before a run. A pointer is an index into the memory of locals.
    initial: Table<Value, u64>,
    memory_len: usize,
    callees: Vec<(Func, Program)>,
}

/// A decoded block.
#[derive(Clone, Debug, Default)]
struct Code {
    params: Vec<Value>,
    steps: Vec<Step>,
    terminator: Terminator,
}

/// A decoded instruction.
#[derive(Clone, Copy, Debug)]
struct Step {
    action: Action,
    result: Value,
    /// Padded with the result, so that all three can always be read.
    operands: [Value; 3],
}

#[derive(Clone, Copy, Debug)]
enum Action {
    Alu {
        alu: Alu,
        result: Scalar,
        operand: Scalar,
    },
    Element {
        last: u32,
    },
    Load,
    Store,
    Clear {
        len: u32,
    },
    Pixel(PixelOp),
    /// Calls the function at this position among the callees.
    Call(u32),
}

impl Program {
    /// Decodes `function`, which must be valid.
    pub fn new(module: &Module, function: &Function) -> Result<Self, Unsupported> {
        // Give each literal its bits, and each local its place in memory.
        let mut initial = Table::filled(function.value_count(), 0);
        let mut memory_len = 0;
        for value in function.values() {
            match function[value].op {
                Op::Literal(bits) => initial[value] = bits,
                Op::Local => {
                    initial[value] = memory_len as u64;
                    memory_len += array_len(module, function[value].ty).unwrap_or(1) as usize;
                }
                _ => {}
            }
        }

        // Decode the reachable blocks, and the functions that they call.
        let mut blocks = Table::filled(function.blocks.len(), Code::default());
        let mut callees = Vec::new();
        for block in Cfg::new(function).order {
            let data = &function.blocks[block];
            let steps = data.insts.iter().map(|&inst| {
                decode(module, function, inst, &mut callees)
                    .ok_or(Unsupported(inst, function[inst].op))
            });
            blocks[block] = Code {
                params: data.params.clone(),
                steps: steps.collect::<Result<_, _>>()?,
                terminator: data.terminator.clone(),
            };
        }
        Ok(Self { blocks, initial, memory_len, callees })
    }

    /// The state for running the program on one thread.
    pub fn machine(&self) -> Machine<'_> {
        let values = self.initial.clone();
        let memory = vec![0; self.memory_len];
        let callees = self.callees.iter().map(|(_, callee)| callee.machine()).collect();
        Machine { program: self, values, memory, in_flight: Vec::new(), callees }
    }
}

fn array_len(module: &Module, pointer: Type) -> Option<u32> {
    let (element, length) = module.fixed_array(pointer.local_pointee()?)?;
    element.as_scalar().and(u32::try_from(length).ok())
}

/// The step for `inst`, unless the interpreter does not run it.
fn decode(
    module: &Module,
    function: &Function,
    inst: Value,
    callees: &mut Vec<(Func, Program)>,
) -> Option<Step> {
    let args = function.args(inst);
    let scalar = |value: Value| function[value].ty.as_scalar();
    let from_module = |&arg: &Value| matches!(function[arg].op, Op::Constant(_) | Op::Global(_));
    let action = match (function[inst].op, args) {
        (Op::Store, &[pointer, value]) if from_module(&value) => {
            let Op::Constant(constant) = function[value].op else { return None };
            let len = array_len(module, function[pointer].ty)?;
            (module.constants[constant].kind == ConstantKind::Null)
                .then_some(Action::Clear { len })?
        }
        _ if args.iter().any(from_module) => return None,
        (Op::Alu(alu), _) => Action::Alu { alu, result: scalar(inst)?, operand: scalar(args[0])? },
        (Op::Access, &[array, _]) => {
            Action::Element { last: array_len(module, function[array].ty)?.checked_sub(1)? }
        }
        (Op::Load, _) => scalar(inst).and(Some(Action::Load))?,
        (Op::Store, _) => scalar(args[1]).and(Some(Action::Store))?,
        (Op::Pixel(op), _) => Action::Pixel(op),
        (Op::Call(callee), _)
            if args.len() <= 3 && args.iter().all(|&arg| scalar(arg).is_some()) =>
        {
            Action::Call(position_of(callee, module, callees)? as u32)
        }
        _ => return None,
    };
    let operands = std::array::from_fn(|index| args.get(index).copied().unwrap_or(inst));
    Some(Step { action, result: inst, operands })
}

/// Decodes `callee` unless it is among `callees` already.
fn position_of(callee: Func, module: &Module, callees: &mut Vec<(Func, Program)>) -> Option<usize> {
    callees.iter().position(|known| known.0 == callee).or_else(|| {
        let function = &module.functions[callee];
        if function.callees().next().is_some() {
            return None;
        }
        callees.push((callee, Program::new(module, function).ok()?));
        Some(callees.len() - 1)
    })
}

/// A [`Program`] with its values and memory.
pub struct Machine<'a> {
    program: &'a Program,
    values: Table<Value, u64>,
    memory: Vec<u64>,
    /// The arguments of the edge being taken. They are all read before any parameter is set.
    in_flight: Vec<u64>,
    callees: Vec<Self>,
}

impl Machine<'_> {
    /// Calls the function with these bit patterns, and returns the bits of its result.
    pub fn run(&mut self, args: &[u64], host: &mut impl Host) -> Result<Option<u64>, Trap> {
        let mut code = &self.program.blocks[Block::ENTRY];
        self.in_flight.clear();
        self.in_flight.extend_from_slice(args);
        loop {
            for (&param, bits) in code.params.iter().zip(self.in_flight.drain(..)) {
                self.values[param] = bits;
            }
            for step in &code.steps {
                self.values[step.result] = self.step(step, host)?;
            }
            let edge = match &code.terminator {
                Terminator::Jump(edge) => edge,
                Terminator::Branch(condition, edges) => {
                    &edges[usize::from(self.values[*condition] == 0)]
                }
                Terminator::Switch { selector, cases, edges } => {
                    let case = cases.iter().position(|&case| case == self.values[*selector]);
                    &edges[case.unwrap_or(cases.len())]
                }
                Terminator::Return(value) => return Ok(value.map(|value| self.values[value])),
                Terminator::Exit(..) | Terminator::Unreachable => return Ok(None),
            };
            self.in_flight.extend(edge.args.iter().map(|&arg| self.values[arg]));
            code = &self.program.blocks[edge.target];
        }
    }

    #[inline]
    fn step(&mut self, step: &Step, host: &mut impl Host) -> Result<u64, Trap> {
        let operands @ [a, b, _] = step.operands.map(|value| self.values[value]);
        Ok(match step.action {
            Action::Alu { alu, result, operand } => eval::alu(alu, result, operand, operands),
            Action::Element { last } => a + b.min(last.into()),
            Action::Load => self.memory[a as usize],
            Action::Store => std::mem::replace(&mut self.memory[a as usize], b),
            Action::Clear { len } => {
                self.memory[a as usize..][..len as usize].fill(0);
                0
            }
            Action::Pixel(PixelOp::Trap(code)) if a != 0 => return Err(Trap(code)),
            Action::Pixel(PixelOp::Trap(_) | PixelOp::AnyLane) => a,
            Action::Pixel(op) => host.pixel(op, operands.map(|bits| bits as u32)).into(),
            Action::Call(callee) => {
                self.callees[callee as usize].run(&operands, host)?.unwrap_or(0)
            }
        })
    }
}
