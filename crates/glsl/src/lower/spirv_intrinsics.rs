//! `GL_EXT_spirv_intrinsics`: instructions, types, modes and decorations given by their numbers.
//!
//! What Raddle knows of an instruction, mode or decoration is checked: that it may stand there, and
//! how many operands it takes. The extension exists for what it does not know, so here alone the
//! shader answers for the rest of a valid module.

use std::fmt::Debug;

use raddle_ir::entity::Entity;
use raddle_ir::intrinsic::layout::{self, QUALIFIERS};
use raddle_ir::spirv::{self, Capability, StorageClass};
use raddle_ir::{
    Alu, Annotations, Constant, ConstantKind, Decoration, Encoding, ExecutionMode, Func, Intrinsic,
    Scalar, Type, TypeData,
};

use super::Lowerer;
use super::call::{Argument, Call};
use super::conversion::integer;
use super::place::{Place, Root, Term};
use super::qualifier::Qualified;
use super::scope::Meaning;
use super::value::{Form, Rvalue};
use crate::ast::{At, Clause, Expression, ExpressionKind};
use crate::message::Result;
use crate::word::{Keyword, Word};

/// What a `spirv_instruction` names.
#[derive(Clone, Copy)]
pub(super) struct Instruction {
    /// The string that names an extended instruction set.
    set: Option<Rvalue>,
    number: u32,
}

/// The arguments of a `spirv_` keyword, but for the extensions and capabilities that it asks for.
#[derive(Default)]
struct Arguments {
    set: Option<Rvalue>,
    /// The `id`, or else the first argument.
    number: u32,
    /// Constants. An `undef` stands for its type.
    operands: Vec<Constant>,
}

impl<'a> Lowerer<'a> {
    fn spirv_clauses(
        &self,
        qualified: &Qualified,
        keyword: Keyword,
    ) -> impl Iterator<Item = &'a Clause> + use<'a> {
        let (clauses, symbols) =
            (self.tree.clauses.iter(qualified.syntax.clauses), &self.unit.symbols);
        clauses.filter(move |clause| symbols.word(clause.name) == Word::Keyword(keyword))
    }

    /// The arguments, but for so many at the end.
    fn spirv_arguments(&mut self, clause: &Clause, left_out: usize) -> Result<Arguments> {
        let (mut arguments, mut number) = (Arguments::default(), None);
        for argument in
            self.tree.expressions.iter(clause.arguments).take(clause.arguments.len() - left_out)
        {
            let ExpressionKind::Named(name, values) = argument.kind else {
                match number {
                    Some(_) => arguments.operands.push(self.spirv_operand(argument)?),
                    None => number = Some(self.known_word(argument, "this")?),
                }
                continue;
            };
            for value in self.tree.expressions.iter(values) {
                match self.text(name) {
                    "id" => number = Some(self.known_word(value, "an id")?),
                    "set" => {
                        arguments.set = Some(self.spirv_text(value).map(|text| self.string(&text))?)
                    }
                    "extensions" => {
                        let name = self.spirv_text(value)?;
                        self.module.extensions.push(name);
                    }
                    "capabilities" => {
                        let capability =
                            self.known_word(value, "a capability").map(Capability::from_u32)?;
                        let capability = self.known_to_spirv(value.at, capability, "capability")?;
                        self.module.capabilities.push(capability);
                    }
                    _ => fail!(
                        self,
                        argument.at,
                        "expected `id`, `set`, `extensions` or `capabilities`"
                    ),
                }
            }
        }
        match number {
            Some(number) => Ok(Arguments { number, ..arguments }),
            None => fail!(self, clause.at, "`{}` needs a number", self.text(clause.name)),
        }
    }

    fn known_to_spirv<T>(&mut self, at: At, found: Option<T>, noun: &str) -> Result<T> {
        found.ok_or_else(|| self.error(at, format!("SPIR-V has no {noun} with this number")))
    }

    fn check_count(
        &mut self,
        at: At,
        what: impl Debug,
        wanted: Option<usize>,
        given: usize,
    ) -> Result<()> {
        match wanted {
            Some(wanted) if wanted != given => {
                fail!(
                    self,
                    at,
                    "`{what:?}` takes {wanted} operand{}, not {given}",
                    if wanted == 1 { "" } else { "s" }
                )
            }
            _ => Ok(()),
        }
    }

    fn spirv_text(&mut self, expression: &Expression) -> Result<Box<str>> {
        let constant = self.spirv_operand(expression)?;
        match &self.module.constants[constant].kind {
            ConstantKind::String(text) => Ok(text.clone()),
            _ => fail!(self, expression.at, "expected a string"),
        }
    }

    fn spirv_operand(&mut self, expression: &Expression) -> Result<Constant> {
        let ty = match expression.kind {
            ExpressionKind::Type(name) => Some(self.named_type(name)?),
            ExpressionKind::Name(name) => {
                match self.scopes.get(name).map(|binding| binding.meaning) {
                    Some(Meaning::Type(ty)) => Some(ty),
                    _ => None,
                }
            }
            _ => None,
        };
        if let Some(ty) = ty {
            return Ok(self.module.constants.intern(ty, ConstantKind::Undef));
        }
        let value = self.rvalue(expression)?;
        self.constant(value)
            .ok_or_else(|| self.error(expression.at, "this must be constant".into()))
    }

    /// A known scalar as a plain word. Any other constant stays an id.
    fn as_word(&mut self, constant: Constant) -> Constant {
        let word = self.module.constants.bits(constant).map(|bits| bits as u32);
        word.map_or(constant, |word| self.module.constants.scalar(Type::VOID, word.into()))
    }

    pub(super) fn spirv_execution_mode(&mut self, clause: &Clause) -> Result<()> {
        let Arguments { number, mut operands, .. } = self.spirv_arguments(clause, 0)?;
        let kind = self.known_to_spirv(
            clause.at,
            spirv::ExecutionMode::from_u32(number),
            "execution mode",
        )?;
        self.check_count(clause.at, kind, operands_of_mode(kind), operands.len())?;
        if self.unit.symbols.word(clause.name) == Word::Keyword(Keyword::SpirvExecutionMode) {
            operands.iter_mut().for_each(|operand| *operand = self.as_word(*operand));
        }
        self.settings.other_modes.push(ExecutionMode { kind, operands });
        Ok(())
    }

    pub(super) fn spirv_type(&mut self, clause: &Clause) -> Result<Type> {
        let Arguments { number, operands, .. } = self.spirv_arguments(clause, 0)?;
        let opcode = self.known_to_spirv(clause.at, u16::try_from(number).ok(), "instruction")?;
        if let Some(op) = spirv::Op::from_u32(number).filter(|op| !op.is_type()) {
            fail!(self, clause.at, "`Op{op:?}` declares no type");
        }
        let words: Vec<_> =
            operands.iter().map(|&operand| self.module.constants.bits(operand)).collect();
        // SPIR-V lets no scalar type be declared twice.
        Ok(match (spirv::Op::from_u32(number), &words[..]) {
            (Some(spirv::Op::TypeFloat), [Some(16)]) => Type::scalar(Scalar::F16),
            (Some(spirv::Op::TypeFloat), [Some(32)]) => Type::F32,
            (Some(spirv::Op::TypeFloat), [Some(64)]) => Type::scalar(Scalar::F64),
            (Some(spirv::Op::TypeInt), &[Some(bits @ (8 | 16 | 32 | 64)), Some(sign)]) => {
                Type::scalar(integer(bits as u32, sign != 0))
            }
            _ => {
                let operands = operands.into_iter().map(|operand| self.as_word(operand)).collect();
                let operands =
                    self.module.constants.intern(Type::VOID, ConstantKind::Composite(operands));
                self.module.types.intern(TypeData::Raw { opcode, operands })
            }
        })
    }

    /// The class that `spirv_storage_class` gives, or else `Private`.
    pub(super) fn spirv_storage_class(&mut self, qualified: &Qualified) -> Result<StorageClass> {
        let Some(clause) = self.spirv_clauses(qualified, Keyword::SpirvStorageClass).last() else {
            return Ok(StorageClass::Private);
        };
        let class = StorageClass::from_u32(self.spirv_arguments(clause, 0)?.number);
        self.known_to_spirv(
            clause.at,
            class.filter(|&it| it != StorageClass::Function),
            "global storage class",
        )
    }

    #[inline]
    pub(super) fn spirv_decorations(
        &mut self,
        qualified: &Qualified,
        annotations: &mut Annotations,
    ) -> Result<()> {
        for keyword in
            [Keyword::SpirvDecorate, Keyword::SpirvDecorateId, Keyword::SpirvDecorateString]
        {
            if qualified.keywords.has(keyword) {
                for clause in self.spirv_clauses(qualified, keyword) {
                    annotations.decorations.push(self.spirv_decoration(clause)?);
                }
            }
        }
        Ok(())
    }

    /// `spirv_decorate_id(5634, counter)`, the one decoration that names a variable.
    fn counter_buffer(&mut self, clause: &Clause) -> Result<Option<Decoration>> {
        let kind = spirv::Decoration::CounterBuffer;
        let Some(&last @ Expression { kind: ExpressionKind::Name(name), .. }) =
            self.tree.expressions.iter(clause.arguments).last()
        else {
            return Ok(None);
        };
        let Some(Meaning::Term(Term::Place(Place {
            root: Root::Global(global),
            last_step: 0,
            ..
        }))) = self.scopes.get(name).map(|it| it.meaning)
        else {
            return Ok(None);
        };
        let arguments = self.spirv_arguments(clause, 1)?;
        if arguments.number != kind as u32
            || !arguments.operands.is_empty()
            || self.module.globals[global].annotations.get(kind).is_some()
        {
            fail!(
                self,
                last.at,
                "only `CounterBuffer` can name a variable, and only one without a counter"
            );
        }
        Ok(Some(Decoration { kind, operands: [global.index() as u32][..].into() }))
    }

    fn spirv_decoration(&mut self, clause: &Clause) -> Result<Decoration> {
        if let Some(decoration) = self.counter_buffer(clause)? {
            return Ok(decoration);
        }
        let Arguments { number, operands, .. } = self.spirv_arguments(clause, 0)?;
        let kind =
            self.known_to_spirv(clause.at, spirv::Decoration::from_u32(number), "decoration")?;
        if kind == spirv::Decoration::CounterBuffer {
            fail!(self, clause.at, "`CounterBuffer` takes the name of a buffer");
        }
        self.check_count(clause.at, kind, operands_of_decoration(kind), operands.len())?;
        let mut decoration = Decoration { kind, operands: Default::default() };
        for operand in operands {
            match &self.module.constants[operand].kind {
                _ if decoration.takes_ids() => decoration.operands.push(operand.index() as u32),
                &ConstantKind::Scalar(bits) => decoration.operands.push(bits as u32),
                ConstantKind::String(text) => {
                    let padded = [text.as_bytes(), &[0; 4]].concat();
                    decoration.operands.extend(
                        padded.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)),
                    );
                }
                _ => fail!(self, clause.at, "this decoration takes numbers and strings"),
            }
        }
        Ok(decoration)
    }

    /// What a function at the token `at`, with so many parameters, stands for.
    pub(super) fn spirv_instruction(
        &mut self,
        at: At,
        qualified: &Qualified,
        parameters: usize,
    ) -> Result<Option<Instruction>> {
        let Some(clause) = self.spirv_clauses(qualified, Keyword::SpirvInstruction).last() else {
            return Ok(None);
        };
        let Arguments { set, number, .. } = self.spirv_arguments(clause, 0)?;
        let encoding = if set.is_none() {
            self.known_to_spirv(clause.at, u16::try_from(number).ok(), "instruction")?;
            spirv::Op::from_u32(number).map(Encoding::Core)
        } else if set.map(|it| it.form) == Some(self.string("GLSL.std.450").form) {
            Some(Encoding::Extended(self.known_to_spirv(
                clause.at,
                spirv::GlslStd450Op::from_u32(number),
                "instruction",
            )?))
        } else {
            None
        };
        if let Some(Encoding::Core(op)) =
            encoding.filter(|it| matches!(it, Encoding::Core(op) if shapes_module(*op)))
        {
            fail!(self, clause.at, "`Op{op:?}` shapes the module, and cannot be a function");
        }
        if let Some(alu) =
            Alu::ALL.iter().find(|alu| encoding.is_some() && alu.encoding() == encoding)
        {
            self.check_count(at, alu, Some(alu.signature().arity()), parameters)?;
        }
        Ok(Some(Instruction { set, number }))
    }

    pub(super) fn call_spirv_instruction(
        &mut self,
        mut call: Call,
        func: Func,
        instruction: Instruction,
    ) -> Result<Rvalue> {
        let mut args: Vec<_> =
            instruction.set.into_iter().chain([Rvalue::immediate(instruction.number)]).collect();
        for parameter in self.functions[func].parameters.clone() {
            args.push(if parameter.is_output() {
                match self.take_argument(&mut call)? {
                    Argument { term: Term::Place(place), .. } if place.swizzle.is_none() => {
                        self.address(&place)
                    }
                    Argument { at, .. } => fail!(
                        self,
                        at,
                        "this argument is passed by reference, and must be a variable"
                    ),
                }
            } else if parameter.keywords.has(Keyword::SpirvLiteral) {
                let Form::Bits(bits) = self.take_constant(&mut call, parameter.ty)?.form else {
                    fail!(self, call.at, "a `spirv_literal` must be a scalar that is known now");
                };
                Rvalue::immediate(bits as u32)
            } else {
                self.take(&mut call, parameter.ty)?
            });
        }
        let intrinsic = instruction.set.map_or(Intrinsic::Raw, |_| Intrinsic::ExtInst);
        Ok(self.intrinsic(intrinsic, self.functions[func].result, &args))
    }
}

/// Whether an instruction declares something or leads elsewhere.
fn shapes_module(op: spirv::Op) -> bool {
    use spirv::Op::*;
    op.is_type()
        || op.is_constant()
        || op.is_annotation()
        || matches!(
            op,
            Capability
                | Extension
                | ExtInstImport
                | MemoryModel
                | EntryPoint
                | ExecutionMode
                | ExecutionModeId
                | Name
                | MemberName
                | String
                | Source
                | Function
                | FunctionParameter
                | FunctionEnd
                | Variable
                | Label
                | Phi
                | LoopMerge
                | SelectionMerge
                | Branch
                | BranchConditional
                | Switch
                | Return
                | ReturnValue
                | Kill
                | Unreachable
        )
}

fn operands_of_mode(mode: spirv::ExecutionMode) -> Option<usize> {
    use spirv::ExecutionMode::*;
    let by_layout = QUALIFIERS.iter().find_map(|row| match row.meaning {
        layout::Meaning::Mode(it, _) if it == mode => Some(0),
        layout::Meaning::CountedMode(it, _) if it == mode => Some(1),
        _ => None,
    });
    match mode {
        LocalSize | LocalSizeId => Some(3),
        DenormPreserve
        | DenormFlushToZero
        | SignedZeroInfNanPreserve
        | RoundingModeRTE
        | RoundingModeRTZ => Some(1),
        _ => by_layout,
    }
}

fn operands_of_decoration(kind: spirv::Decoration) -> Option<usize> {
    use spirv::Decoration::*;
    match kind {
        BuiltIn | ArrayStride | MatrixStride | FPRoundingMode | UserSemantic | UniformId
        | AlignmentId => Some(1),
        RelaxedPrecision | NoContraction | NonUniform | Aliased => Some(0),
        _ if layout::KEYWORDS.iter().any(|row| row.1 == kind) => Some(0),
        _ => QUALIFIERS
            .iter()
            .any(|row| {
                row.meaning == layout::Meaning::Decoration(kind) && row.meaning.takes_value()
            })
            .then_some(1),
    }
}
