//! Turns an entry point into a [`Program`].
//!
//! A value becomes the list of registers that hold its scalars, so taking a composite apart or putting
//! one together costs no step. The verifier does not check the operands of most intrinsics, so they are
//! checked here. Whatever cannot be run is refused now, and a run has no errors but for endless loops.
//!
//! | Module | Decodes |
//! |---|---|
//! | `function` | Functions, their blocks and their calls |
//! | `shape` | The sizes of types, and where their parts lie |
//! | `leaf` | Constants and variables |
//! | `memory` | Access chains, loads, stores and atomic operations |
//! | `arithmetic`, `subgroup`, `image`, `fragment` | The other instructions |

mod arithmetic;
mod fragment;
mod function;
mod image;
mod leaf;
mod memory;
mod shape;
mod subgroup;

use std::rc::Rc;

use function::Routine;
use memory::Place;
use raddle_ir::constant::Values;
use raddle_ir::dispatch::{self, MAX_JUMPS, Message, Refusal, Settings};
use raddle_ir::entity::{Entity, Table};
use raddle_ir::spirv::{ExecutionModel, Scope};
use raddle_ir::{
    Func, Function, Intrinsic, Line, Module, Op, Scalar, Type, TypeData, Value, query,
};
use rustc_hash::FxHashMap;
use shape::Shape;

use crate::program::{Program, Register, Site, SiteData, Step};

/// The most scalars that the values of a shader may have in all, which bounds the work of decoding.
const MAX_SCALARS: u64 = 1 << 24;
/// The most registers of the subgroups that are alive at once. They take 4 GiB.
const MAX_LIVE_REGISTERS: usize = 1 << 25;

/// An error says what the shader has that cannot be run, as a noun phrase.
type Result<T, E = String> = std::result::Result<T, E>;

/// The registers that hold the scalars of a value, in order.
type Registers = Rc<[Register]>;

pub(crate) fn decode(
    module: &Module,
    settings: &Settings,
    stage: ExecutionModel,
) -> Result<Program, Refusal> {
    let refuse = |what: &str| Refusal { what: what.into(), line: None };
    let entry = module.entry_points.get(settings.entry_point);
    let is_fragment = stage == ExecutionModel::Fragment;
    let entry = entry.filter(|entry| entry.stage == stage).ok_or_else(|| {
        let name = if is_fragment { "fragment" } else { "compute" };
        refuse(&format!("an entry point that is not a {name} shader"))
    })?;
    let values = settings.specialize(module);
    let program = Program {
        is_fragment,
        workgroup: match is_fragment {
            true => [1; 3],
            false => dispatch::workgroup_size(module, settings.entry_point, &values)?,
        },
        max_jumps: settings.max_jumps.min(MAX_JUMPS),
        registers: Register::LANE.index() + 1,
        ..Program::default()
    };
    let mut unit = Unit {
        module,
        values,
        program,
        line: None,
        scalars: 0,
        shapes: FxHashMap::default(),
        leaves: leaf::Leaves::default(),
        routines: FxHashMap::default(),
        sites: FxHashMap::default(),
    };
    let functions = module.callees_first([entry.function]);
    dispatch::check_types(module, &functions)?;
    for func in functions {
        let routine = unit.function(func, func == entry.function);
        let routine = routine.map_err(|what| Refusal { what, line: unit.line })?;
        unit.routines.insert(func, routine);
    }
    unit.initialize_private_variables();

    let Unit { mut program, routines, .. } = unit;
    program.entry = program.starts[routines[&entry.function].entry];
    if program.registers.saturating_mul(program.live_subgroups()) > MAX_LIVE_REGISTERS {
        return Err(refuse("a workgroup whose values and variables take more than 4 GiB"));
    }
    Ok(program)
}

/// What the functions of a shader share while they are decoded.
struct Unit<'a> {
    module: &'a Module,
    values: Values,
    program: Program,
    /// The source line of the instruction that is being decoded.
    line: Option<Line>,
    /// How many of [`MAX_SCALARS`] are spent.
    scalars: u64,
    shapes: FxHashMap<Type, Rc<Shape>>,
    leaves: leaf::Leaves,
    routines: FxHashMap<Func, Routine>,
    sites: FxHashMap<([u32; 2], String), Site>,
}

impl Unit<'_> {
    fn spend(&mut self, scalars: u64) -> Result<()> {
        self.scalars = self.scalars.saturating_add(scalars);
        match self.scalars <= MAX_SCALARS {
            true => Ok(()),
            false => Err(format!("values of more than {MAX_SCALARS} scalars in all")),
        }
    }

    /// The number of scalars of a value of type `ty`, which are now spent.
    fn spend_on(&mut self, ty: Type) -> Result<usize> {
        let scalars = self.shape(ty)?.scalars;
        self.spend(scalars)?;
        Ok(scalars as usize)
    }

    fn register(&mut self) -> Register {
        self.program.registers += 1;
        Register::new(self.program.registers - 1)
    }

    /// New, consecutive registers for a value of type `ty`.
    fn registers(&mut self, ty: Type) -> Result<Registers> {
        Ok((0..self.spend_on(ty)?).map(|_| self.register()).collect())
    }

    /// Makes `parts` a value of type `ty`. They can be too few or too many, where a specialization
    /// constant is the length of an array.
    fn fit(&mut self, ty: Type, parts: impl IntoIterator<Item = Register>) -> Result<Registers> {
        let count = self.spend_on(ty)?;
        Ok(parts.into_iter().chain(std::iter::repeat(Register::ZERO)).take(count).collect())
    }

    /// The site at which the current instruction accesses `name`. One line has one for each name.
    fn site(&mut self, name: &str) -> Site {
        let mut add = || self.program.sites.push(SiteData { line: self.line, name: name.into() });
        match self.line {
            Some(Line { file, line, .. }) => {
                *self.sites.entry(([file, line], name.into())).or_insert_with(add)
            }
            None => add(),
        }
    }
}

/// What a value has become.
#[derive(Clone)]
enum Operand {
    Registers(Registers),
    /// A pointer that has not been computed, since most are only loaded from or stored to.
    Place(Rc<Place>),
}

/// Decodes the instructions of one function.
struct Decoder<'a, 'm> {
    unit: &'a mut Unit<'m>,
    function: &'a Function,
    operands: Table<Value, Option<Operand>>,
    /// The registers of each local variable.
    locals: Vec<std::ops::Range<usize>>,
    /// The sum of the sizes of the callees, over all calls.
    called: u64,
}

impl Decoder<'_, '_> {
    fn instruction(&mut self, inst: Value) -> Result<()> {
        let function = self.function;
        let args = function.args(inst);
        let ty = function[inst].ty;
        let parts = match function[inst].op {
            Op::Alu(alu) => self.arithmetic(inst, alu)?,
            Op::Construct => self.concatenate(args)?,
            Op::Extract => {
                let range = self.part(args[0], &args[1..])?;
                self.value(args[0])?[range].to_vec()
            }
            Op::Insert => {
                let range = self.part(args[1], &args[2..])?;
                let mut parts = self.value(args[1])?.to_vec();
                parts[range].copy_from_slice(&self.value(args[0])?);
                parts
            }
            Op::Shuffle => {
                let both = self.concatenate(&args[..2])?;
                let pick = |&index: &Value| both.get(function.literal(index)? as usize).copied();
                args[2..].iter().map(|index| pick(index).unwrap_or(Register::ZERO)).collect()
            }
            Op::Access | Op::Intrinsic(Intrinsic::PtrAccessChain) => {
                self.operands[inst] = Some(Operand::Place(Rc::new(self.access_chain(inst)?)));
                return Ok(());
            }
            Op::Intrinsic(Intrinsic::CopyObject) => {
                self.operands[inst] = Some(self.operand(args[0])?);
                return Ok(());
            }
            Op::Load => {
                let place = self.place(args[0])?;
                self.load(&place)?
            }
            Op::Store => {
                let (place, value) = (self.place(args[0])?, self.value(args[1])?);
                return self.store(&place, &value);
            }
            Op::Call(callee) => self.call(callee, args)?,
            Op::Intrinsic(intrinsic) => self.intrinsic(inst, intrinsic)?,
            op => return Err(format!("the operation `{op}`")),
        };
        self.operands[inst] = Some(Operand::Registers(self.unit.fit(ty, parts)?));
        Ok(())
    }

    fn intrinsic(&mut self, inst: Value, intrinsic: Intrinsic) -> Result<Vec<Register>> {
        let args = self.function.args(inst);
        let call = Call { intrinsic, ty: self.function[inst].ty, args };
        // A type that is refused says more than the name of an instruction that uses it.
        self.unit.shape(call.ty)?;
        for &arg in args {
            self.operand(arg)?;
        }
        let families = [
            Self::arithmetic_intrinsic,
            Self::memory_intrinsic,
            Self::subgroup_intrinsic,
            Self::image_intrinsic,
            Self::fragment_intrinsic,
        ];
        for family in families {
            if let Some(parts) = family(self, call)? {
                return Ok(parts);
            }
        }
        match intrinsic {
            Intrinsic::ControlBarrier => self.barrier(call)?,
            Intrinsic::ExtInst => self.extended_instruction(call)?,
            // Invocations take turns, so each sees at once what another has written.
            Intrinsic::MemoryBarrier | Intrinsic::AssumeTrueKHR => {}
            _ => return Err(format!("the instruction `{}`", intrinsic.name())),
        }
        Ok(Vec::new())
    }

    fn barrier(&mut self, call: Call<'_>) -> Result<()> {
        let scope = self.integer(call.arg(0)?).and_then(|scope| Scope::from_u32(scope as u32));
        match scope.ok_or_else(|| call.malformed())? {
            Scope::Invocation => {}
            Scope::Subgroup => self.emit(Step::SubgroupBarrier),
            _ => {
                self.unit.program.has_barriers = true;
                let site = self.unit.site("");
                self.emit(Step::Barrier(site));
            }
        }
        Ok(())
    }

    fn extended_instruction(&mut self, call: Call<'_>) -> Result<()> {
        let module = self.unit.module;
        let string = |index| {
            query::string(module, self.function, call.arg(index)?).ok_or_else(|| call.malformed())
        };
        let set = string(0)?;
        if set != "NonSemantic.DebugPrintf" {
            return Err(format!("an instruction of the set `{set}`"));
        }
        let format = string(2)?.into();
        let args = &call.args[3..];
        let printed = |&arg: &Value| {
            let ty = self.numeric(self.function[arg].ty);
            ty.ok_or("a `debugPrintfEXT` of a struct or an array")
        };
        let types = args.iter().map(printed).collect::<Result<_, _>>()?;
        let components = self.concatenate(args)?.into();
        self.emit(Step::Print(Box::new(Message { format, types }), components));
        Ok(())
    }

    fn emit(&mut self, step: Step) {
        let Program { is_fragment, steps, .. } = &mut self.unit.program;
        match *is_fragment && step.is_seen_outside() {
            true => steps.extend([Step::MuteHelpers, step, Step::UnmuteHelpers]),
            false => steps.push(step),
        }
    }

    /// Copies a value to other registers.
    fn copy(&mut self, to: &[Register], from: &[Register]) {
        if !to.is_empty() {
            self.emit(Step::Move(to.iter().copied().zip(from.iter().copied()).collect()));
        }
    }

    fn operand(&mut self, value: Value) -> Result<Operand> {
        if let Some(operand) = &self.operands[value] {
            return Ok(operand.clone());
        }
        let operand = self.leaf(value)?;
        Ok(self.operands[value].insert(operand).clone())
    }

    fn value(&mut self, value: Value) -> Result<Registers> {
        match self.operand(value)? {
            Operand::Registers(registers) => Ok(registers),
            Operand::Place(place) => Ok([self.pointer(&place)?].into()),
        }
    }

    fn concatenate(&mut self, values: &[Value]) -> Result<Vec<Register>> {
        let mut all = Vec::new();
        for &value in values {
            let registers = self.value(value)?;
            self.unit.spend(registers.len() as u64)?;
            all.extend_from_slice(&registers);
        }
        Ok(all)
    }

    /// Which scalars of `whole` are its part at `path`.
    fn part(&mut self, whole: Value, path: &[Value]) -> Result<std::ops::Range<usize>> {
        self.value(whole)?;
        let mut ty = self.function[whole].ty;
        let mut start = 0;
        for &index in path {
            let index = self.function.literal(index).expect("a path has immediates");
            let (offset, part) = self.unit.part_of_value(ty, index)?;
            (start, ty) = (start + offset as usize, part);
        }
        Ok(start..start + self.unit.shape(ty)?.scalars as usize)
    }

    /// The bits of an integer or an immediate that is known under this specialization.
    fn integer(&self, value: Value) -> Option<u64> {
        match self.function[value].op {
            Op::Constant(constant) => {
                Some(self.unit.values.components(&self.unit.module.constants, constant)?[0])
            }
            _ => self.function.literal(value),
        }
    }

    /// `ty` if it is a scalar, a vector or a matrix. A pointer counts as an integer.
    fn numeric(&self, ty: Type) -> Option<Type> {
        match self.unit.module.types.get(ty) {
            TypeData::Pointer(..) => Some(Type::scalar(Scalar::U64)),
            _ => ty.component().and(Some(ty)),
        }
    }

    /// The components of an operand, which must be of a kind of scalar that `suits`.
    fn components(
        &mut self,
        call: Call<'_>,
        index: usize,
        suits: fn(Scalar) -> bool,
    ) -> Result<(Scalar, Registers)> {
        let arg = call.arg(index)?;
        let scalar = self.numeric(self.function[arg].ty).and_then(Type::component);
        let scalar = scalar.filter(|&scalar| suits(scalar)).ok_or_else(|| call.malformed())?;
        Ok((scalar, self.value(arg)?))
    }

    /// The first component of an operand.
    fn scalar(&mut self, call: Call<'_>, index: usize) -> Result<Register> {
        Ok(self.components(call, index, |_| true)?.1[0])
    }
}

/// An intrinsic with its type and operands, which may be any.
#[derive(Clone, Copy)]
struct Call<'a> {
    intrinsic: Intrinsic,
    ty: Type,
    args: &'a [Value],
}

impl Call<'_> {
    fn arg(self, index: usize) -> Result<Value> {
        self.args.get(index).copied().ok_or_else(|| self.malformed())
    }

    /// The component type of the result.
    fn result(self) -> Result<Scalar> {
        self.ty.component().ok_or_else(|| self.malformed())
    }

    fn malformed(self) -> String {
        format!("the instruction `{}` with operands that do not suit it", self.intrinsic.name())
    }
}
