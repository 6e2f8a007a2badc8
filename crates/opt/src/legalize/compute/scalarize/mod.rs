//! `scalarize`: writes the kernel for a shader that is one structured function, in one walk.
//!
//! Each value of the shader becomes a [`Lowered`]. Only its numbers take instructions in the kernel. What
//! a pointer points into, and which image a handle names, is known here and leaves no trace.
//!
//! | Module | Job |
//! |---|---|
//! | `control` | Walks the blocks, and lowers their parameters and terminators |
//! | `values` | Keeps what each value has become, and lowers constants and composites |
//! | `shape` | Measures types |
//! | `place` | Pointers: access chains, loads, stores and copies |
//! | `survey`, `globals`, `variables` | Find out how each variable is used and where it belongs, and lay it out |
//! | `host` | Built-in variables, and the numbering of buffers and parameters |
//! | `canvas` | Images that are planes, and what only a fragment shader has |
//! | `intrinsics`, `atomics`, `images` | The instructions that are more than functions of numbers |

mod atomics;
mod canvas;
mod control;
mod globals;
mod host;
mod images;
mod intrinsics;
mod place;
mod shape;
mod survey;
mod values;
mod variables;

use raddle_ir::cfg::Cfg;
use raddle_ir::compute::Grid;
use raddle_ir::constant::Values;
use raddle_ir::dispatch::{Refusal, Sampling, workgroup_size};
use raddle_ir::spirv::{Decoration, FPRoundingMode};
use raddle_ir::{Alu, Constant, Flags, Function, Module, Op, PixelOp, Scalar, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::ComputeShader;
use crate::legalize::canvas::{Canvas, Layout};
use crate::number::{Emitter, Number, Numbers, reinterpret};
use host::Host;
use place::Place;
use shape::Shapes;
use survey::Survey;
use values::{Lowered, ValueMap};
use variables::Variables;

/// The most values of a kernel. The limit is a choice that bounds the memory.
const MAX_VALUES: usize = 1 << 22;

/// A result, or else a noun phrase for what cannot be run.
type Result<T> = std::result::Result<T, String>;

/// The module of the kernel, whose only function is the code, and its grid.
pub(super) fn scalarize(shader: &ComputeShader) -> std::result::Result<(Module, Grid), Refusal> {
    let ComputeShader { module, settings, sampling, canvas, layout, .. } = shader;
    let source = &module.functions[shader.main];
    let constants = settings.specialize(module);
    let workgroup = match layout {
        Layout::Compute(_) => workgroup_size(module, settings.entry_point, &constants)?,
        Layout::Fragment { .. } => [1; 3],
    };
    let known = canvas.as_ref().map_or(&[][..], |canvas| &canvas.known);
    let cfg = Cfg::new(source);

    let mut function = Function::new(Type::VOID);
    function.reserve(2 * source.value_count(), 4 * source.value_count());
    let emitter = Emitter::new(function);
    let mut scalarizer = Scalarizer {
        module,
        source,
        constants: &constants,
        sampling,
        survey: Survey::new(source, &cfg),
        emitter: &emitter,
        shapes: Shapes::new(module, &constants),
        values: ValueMap::new(source),
        variables: Variables::new(&emitter),
        host: Host::new(&emitter, Grid { workgroup, ..shader.grid.clone() }, *layout, known),
        canvas: canvas.as_ref(),
        colour: None,
        tables: FxHashMap::default(),
        shared_blocks: None,
        has_subgroup_operations: false,
    };
    scalarizer.lower_blocks(&cfg)?;

    let mut grid = scalarizer.host.finish();
    let mut kernel = scalarizer.variables.finish(&mut grid);
    kernel.functions.push(std::mem::replace(&mut emitter.function(), Function::new(Type::VOID)));
    Ok((kernel, grid))
}

struct Scalarizer<'a> {
    module: &'a Module,
    source: &'a Function,
    constants: &'a Values,
    sampling: &'a Sampling,
    survey: Survey,
    emitter: &'a Emitter,
    shapes: Shapes<'a>,
    values: ValueMap<'a>,
    variables: Variables<'a>,
    host: Host<'a>,
    canvas: Option<&'a Canvas>,
    /// The variable for a fragment's colour, once it is needed.
    colour: Option<Place<'a>>,
    /// The variable for each constant that needs one.
    tables: FxHashMap<Constant, Place<'a>>,
    /// The offset of the shared blocks with an explicit layout, once one is used.
    shared_blocks: Option<u32>,
    has_subgroup_operations: bool,
}

impl<'a> Scalarizer<'a> {
    /// Emits the code of an instruction, and notes what its result has become.
    fn lower(&mut self, inst: Value) -> Result<()> {
        let is_precise = self.source[inst].flags.contains(Flags::PRECISE);
        let emitter = self.emitter;
        let lowered = emitter.precise_if(is_precise, || self.result_of(inst))?;
        self.values.set(inst, lowered);
        self.check_size()
    }

    fn result_of(&mut self, inst: Value) -> Result<Lowered<'a>> {
        let source = self.source;
        let (ty, args) = (source[inst].ty, source.args(inst));
        match source[inst].op {
            Op::Alu(Alu::Select) if ty.component().is_none() => self.select(ty, args),
            Op::Alu(alu @ (Alu::Exponent | Alu::Mantissa | Alu::Scale)) => Err(unknown(alu.name())),
            Op::Alu(alu) => self.arithmetic(alu, inst).map(Lowered::Numbers),
            Op::Construct => self.construct(ty, args),
            Op::Extract => self.extract(inst),
            Op::Insert => self.insert(ty, args),
            Op::Shuffle => self.shuffle(args).map(Lowered::Numbers),
            Op::Access => {
                let base = self.place(args[0])?;
                self.access(base, &args[1..]).map(Lowered::Pointer)
            }
            Op::Load => self.load_instruction(inst),
            Op::Store => self.store_instruction(args).map(Lowered::from),
            Op::Intrinsic(intrinsic) => self.intrinsic(intrinsic, inst),
            op @ Op::Math(_) => {
                let operands =
                    self.all_numbers(args)?.into_iter().flatten().collect::<Numbers<'a>>();
                Ok(self.emitter.op(op, Scalar::F32, &operands).into())
            }
            op @ Op::Pixel(PixelOp::Trap(code)) if (code as usize) < self.host.grid.loops.len() => {
                let condition = self.number(args[0])?;
                self.emitter.inst(op, Type::VOID, &[condition.word()]);
                Ok(().into())
            }
            op => Err(unknown(&op.to_string())),
        }
    }

    fn arithmetic(&mut self, alu: Alu, inst: Value) -> Result<Numbers<'a>> {
        let (ty, args) = (self.source[inst].ty, self.source.args(inst));
        let numeric = self.shapes.numeric(ty).ok_or_else(|| self.shapes.complaint(ty))?;
        let operands = self.all_numbers(args)?;
        if alu == Alu::Bitcast {
            return Ok(reinterpret(&operands[0], numeric.scalar));
        }
        if alu == Alu::FConvert && self.rounds_toward_zero(inst)? {
            let convert =
                |it: &Number<'a>| it.toward_zero(numeric.scalar).0.bitcast(numeric.scalar);
            return Ok(operands[0].iter().map(convert).collect());
        }
        let component = |index: usize| {
            // The condition of a select may be one for all components.
            let operand = |numbers: &Numbers<'a>| numbers[index.min(numbers.len() - 1)];
            let operands: SmallVec<[_; 3]> = operands.iter().map(operand).collect();
            Number::apply(alu, numeric.scalar, &operands)
        };
        Ok((0..numeric.count() as usize).map(component).collect())
    }

    /// Vulkan lets a conversion round toward zero, or else to nearest.
    fn rounds_toward_zero(&self, inst: Value) -> Result<bool> {
        let annotations = self.source.value_annotations.get(&inst);
        let mode = annotations.and_then(|it| it.word(Decoration::FPRoundingMode));
        match mode.and_then(FPRoundingMode::from_u32) {
            None | Some(FPRoundingMode::RTE) => Ok(false),
            Some(FPRoundingMode::RTZ) => Ok(true),
            Some(_) => Err("a conversion that rounds up or down".into()),
        }
    }

    fn check_size(&self) -> Result<()> {
        match self.emitter.function().value_count().max(self.values.component_count() / 2) {
            0..=MAX_VALUES => Ok(()),
            _ => Err(format!("code that comes to more than {MAX_VALUES} scalar instructions")),
        }
    }
}

fn unknown(name: &str) -> String {
    format!("the instruction `{name}`")
}

/// The complaint about an intrinsic whose operands the verifier does not check.
fn malformed() -> String {
    "an instruction with operands that do not suit it".into()
}

/// The operand at `index`.
fn operand(args: &[Value], index: usize) -> Result<Value> {
    args.get(index).copied().ok_or_else(malformed)
}
