//! Checks the rules of a [`Kernel`], on which the memory safety of the back ends rests.
//!
//! Back ends take only a [`VerifiedKernel`], which only this file can make. So safe code cannot
//! hand them a kernel that would read or write outside its planes.

use std::ops::Deref;

use super::{Error, Place, require, verify};
use crate::cfg::Cfg;
use crate::kernel::{Binding, Kernel, MAX_ELEMENTS, MAX_SLOTS, MAX_TRAP_CODE};
use crate::{
    Alu, Annotations, Block, ConstantKind, Function, Module, Op, PixelOp, Terminator, Type,
    TypeData, Value,
};

/// A kernel that has passed [`verify_kernel`]. It cannot change while this lives.
#[derive(Clone, Copy, Debug)]
pub struct VerifiedKernel<'a>(&'a Kernel);

impl Deref for VerifiedKernel<'_> {
    type Target = Kernel;

    fn deref(&self) -> &Kernel {
        self.0
    }
}

/// Checks the module of `kernel`, and then every rule in the description of [`Kernel`].
pub fn verify_kernel(kernel: &Kernel) -> Result<VerifiedKernel<'_>, Error> {
    let at = |place| move |message| Error { place, message };
    let whole = Place::Function(kernel.entry);
    verify(&kernel.module)?;
    declarations(kernel).and_then(|()| interface(kernel)).map_err(at(whole))?;

    // Check each block, and then that the stores together cover the outputs.
    let function = kernel.function();
    let cfg = Cfg::new(function);
    let mut checker = Checker {
        kernel,
        is_written: vec![false; kernel.outputs.len()],
        scatters: false,
        returns: false,
    };
    for (block, data) in function.blocks.iter() {
        let end = at(Place::End(kernel.entry, block));
        if !cfg.is_reachable(block) {
            let is_empty = data.insts.is_empty() && data.terminator == Terminator::Unreachable;
            require(is_empty && data.params.is_empty() && data.merge.is_none(), || {
                "nothing leads to this block, but it is not empty".into()
            })
            .map_err(end)?;
            continue;
        }
        for &value in data.params.iter().chain(&data.insts) {
            checker.value(value, block).map_err(at(Place::Value(kernel.entry, value)))?;
        }
        checker.end(block).map_err(end)?;
    }
    checker.stores().map_err(at(whole))?;
    Ok(VerifiedKernel(kernel))
}

/// All that a module declares would reach a Vulkan driver, so it may hold only what a kernel needs.
fn declarations(Kernel { module, entry, .. }: &Kernel) -> Result<(), String> {
    let function = module.functions.get(*entry).filter(|_| module.functions.len() == 1);
    let function = function.ok_or("the entry of a kernel is the only function of its module")?;
    require(function.params().is_empty() && function.result == Type::VOID, || {
        "a kernel has no parameters and no result".into()
    })?;
    require(module.types.interned().iter().all(|&data| is_plain_array(module, data)), || {
        format!("a kernel declares no type but arrays of 1 to {MAX_ELEMENTS} `i32` or `f32`")
    })?;
    let mut constants = module.constants.table().values();
    let is_bare = constants.all(|constant| match constant.kind {
        ConstantKind::Scalar(_) => constant.ty == Type::U32,
        ConstantKind::Null => module.fixed_array(constant.ty).is_some(),
        _ => false,
    }) && module.constants.annotations.is_empty()
        && module.globals.is_empty()
        && module.entry_points.is_empty()
        && module.capabilities.is_empty()
        && module.extensions.is_empty()
        && !module.vulkan_memory_model
        && module.source.is_none();
    require(is_bare, || "the module of a kernel declares only arrays and their zeros".into())?;
    require(is_undecorated(function), || "a kernel has no names, decorations or lines".into())?;
    require(function.has_intact_leaves(), || "a shared leaf has been changed".into())
}

fn is_plain_array(module: &Module, data: TypeData) -> bool {
    let TypeData::Array { element: Type::I32 | Type::F32, length: Some(length), stride: None } =
        data
    else {
        return false;
    };
    module.constants.bits(length).is_some_and(|count| (1..=MAX_ELEMENTS.into()).contains(&count))
}

fn is_undecorated(function: &Function) -> bool {
    function.annotations == Annotations::default()
        && function.value_annotations.is_empty()
        && function.lines.values().all(Option::is_none)
        && function.control.is_empty()
}

fn interface(Kernel { inputs, outputs, uniforms, .. }: &Kernel) -> Result<(), String> {
    let counts = [inputs.len(), outputs.len(), *uniforms as usize];
    require(counts.iter().all(|&count| count <= MAX_SLOTS as usize), || {
        format!("a kernel has at most {MAX_SLOTS} inputs, outputs or uniforms")
    })?;
    for (kind, bindings) in [("input", inputs), ("output", outputs)] {
        for (number, binding) in bindings.iter().enumerate() {
            if let Some(size) = binding.size.filter(|size| !size.is_valid()) {
                return Err(format!("{kind} {number} cannot be {}x{}", size.width, size.height));
            }
        }
    }
    Ok(())
}

/// What the blocks so far do.
struct Checker<'a> {
    kernel: &'a Kernel,
    is_written: Vec<bool>,
    scatters: bool,
    returns: bool,
}

impl Checker<'_> {
    fn value(&mut self, value: Value, block: Block) -> Result<(), String> {
        use Alu::*;
        use PixelOp::{AnyLane, Choose, FirstColumn, LastColumn, Span};
        let function = self.kernel.function();
        let node = function[value];
        let args = function.args(value);
        let is_array = |pointer: Value| {
            let pointee = function[pointer].ty.local_pointee();
            function[pointer].op == Op::Local && pointee.is_some_and(|ty| !is_scalar(ty))
        };
        let is_place = |pointer: Value| {
            matches!(function[pointer].op, Op::Local | Op::Access)
                && function[pointer].ty.local_pointee().is_some_and(is_scalar)
        };
        let numbers = match (node.op, args) {
            (Op::Access, &[array, _]) if is_array(array) => return self.scalars(&args[1..]),
            (Op::Load, &[place]) if is_place(place) => return Ok(()),
            (Op::Store, &[place, _]) if is_place(place) => return self.scalars(&args[1..]),
            (Op::Store, &[array, zeros])
                if is_array(array) && matches!(function[zeros].op, Op::Constant(_)) =>
            {
                return Ok(());
            }
            (Op::Access | Op::Load | Op::Store, _) => {
                return Err("a kernel only loads and stores scalars, and clears arrays".into());
            }
            (Op::Alu(SDiv | UDiv | SRem | SMod | UMod), &[_, divisor]) => {
                require(function.literal_i32(divisor).is_some_and(|number| number > 0), || {
                    "a kernel divides integers only by positive literals".into()
                })?;
                args
            }
            (
                Op::Alu(USubSat | UMulHigh | FToHalf | HalfToF)
                | Op::Pixel(AnyLane | Choose | FirstColumn | LastColumn | Span),
                _,
            ) => {
                return Err(format!("only a back end may use {}", node.op));
            }
            (Op::Pixel(PixelOp::Sample(..)), _) => {
                return Err("a kernel reads only whole texels".into());
            }
            (Op::Param | Op::Alu(_) | Op::Math(_), _) => args,
            (Op::Pixel(op), _) => {
                self.pixel(op, value, block)?;
                args
            }
            (op, _) => return Err(format!("a kernel cannot use {op}")),
        };
        self.scalars(numbers)?;
        if node.ty == Type::VOID { Ok(()) } else { self.scalars(&[value]) }
    }

    fn scalars(&self, values: &[Value]) -> Result<(), String> {
        let function = self.kernel.function();
        let is_proper = |&value: &Value| match (function[value].op, function[value].ty) {
            (Op::Literal(bits), Type::BOOL) => bits <= 1,
            (Op::Literal(bits), ty) => is_scalar(ty) && u32::try_from(bits).is_ok(),
            (op, ty) => is_scalar(ty) && !matches!(op, Op::Constant(_)),
        };
        require(values.iter().all(is_proper), || {
            "the values of a kernel are `bool`, `i32` and `f32`".into()
        })
    }

    fn pixel(&mut self, op: PixelOp, inst: Value, block: Block) -> Result<(), String> {
        let kernel = self.kernel;
        let function = self.kernel.function();
        let binding = |kind: &str, bindings: &[Binding], number: u32, sample: Value| {
            let binding = bindings.get(number as usize).copied();
            let binding = binding.ok_or_else(|| format!("there is no {kind} {number}"))?;
            require(function[sample].ty == binding.format.ty(), || {
                format!("{kind} {number} holds {:?}, which is another type", binding.format)
            })
            .map(|()| binding)
        };
        match (op, function.args(inst)) {
            (PixelOp::Uniform(slot), _) => {
                require(slot < kernel.uniforms, || format!("there is no uniform {slot}"))
            }
            (PixelOp::Read(input, _), _) => binding("input", &kernel.inputs, input, inst).map(drop),
            (PixelOp::Scatter(output), &[_, _, sample]) => {
                self.scatters = true;
                binding("output", &kernel.outputs, output, sample).map(drop)
            }
            (PixelOp::Write(output), &[sample]) => {
                let size = binding("output", &kernel.outputs, output, sample)?.size;
                require(size.is_none(), || {
                    format!("output {output} has a size of its own, so only scatters can reach it")
                })?;
                let returns = matches!(function.blocks[block].terminator, Terminator::Return(_));
                require(returns, || {
                    format!("output {output} is written in a block that does not return")
                })?;
                let is_second = std::mem::replace(&mut self.is_written[output as usize], true);
                require(!is_second, || format!("output {output} is written twice"))
            }
            (PixelOp::Trap(code), _) => {
                require(code <= MAX_TRAP_CODE, || format!("no trap has the code {code}"))
            }
            _ => Ok(()),
        }
    }

    fn end(&mut self, block: Block) -> Result<(), String> {
        let data = &self.kernel.function().blocks[block];
        require(data.merge.is_none(), || "a kernel has no merge hints".into())?;
        match data.terminator {
            Terminator::Jump(_) | Terminator::Branch(..) => {
                data.terminator.uses().try_for_each(|value| self.scalars(&[value]))
            }
            Terminator::Return(_) => require(!std::mem::replace(&mut self.returns, true), || {
                "a kernel returns in only one place".into()
            }),
            _ => Err("a block of a kernel ends in a jump, a branch or a return".into()),
        }
    }

    fn stores(&self) -> Result<(), String> {
        if !self.is_written.contains(&true) {
            return Ok(());
        }
        require(!self.scatters, || "a kernel that writes cannot scatter too".into())?;
        match self.is_written.iter().position(|&is_written| !is_written) {
            Some(output) => Err(format!("output {output} is not written, but another is")),
            None => Ok(()),
        }
    }
}

fn is_scalar(ty: Type) -> bool {
    matches!(ty, Type::BOOL | Type::I32 | Type::F32)
}
