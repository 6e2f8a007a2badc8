//! `GL_EXT_spirv_intrinsics`: instructions, types and storage classes given by their numbers. Modes
//! and decorations are in [`spirv_annotations`](super::spirv_annotations).
//!
//! What Raddle knows of one is checked: that it may stand there, and how many operands it takes. The
//! extension exists for what it does not know, so any other number is written as it is given, and here
//! alone the shader answers for the rest of a valid module.

use std::fmt::Debug;

use raddle_ir::spirv::{self, StorageClass};
use raddle_ir::{Alu, Constant, ConstantKind, Encoding, Func, Intrinsic, Scalar, Type, TypeData};

use super::Lowerer;
use super::argument::{Argument, Call};
use super::conversion::integer;
use super::place::Term;
use super::qualifier::Qualified;
use super::scope::Meaning;
use super::value::Rvalue;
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
pub(super) struct Arguments {
    pub(super) set: Option<Rvalue>,
    /// The `id`, or else the first argument.
    pub(super) number: u32,
    /// Constants. An `undef` stands for its type.
    pub(super) operands: Vec<Constant>,
    /// The positions of those that `spirv_id` keeps from being literals.
    ids: Vec<usize>,
}

impl<'a> Lowerer<'a> {
    pub(super) fn spirv_clauses(
        &self,
        qualified: &Qualified,
        keyword: Keyword,
    ) -> impl Iterator<Item = &'a Clause> + use<'a> {
        let (clauses, symbols) =
            (self.tree.clauses.iter(qualified.syntax.clauses), &self.unit.symbols);
        clauses.filter(move |clause| symbols.word(clause.name) == Word::Keyword(keyword))
    }

    /// The arguments, but for so many at the end.
    pub(super) fn spirv_arguments(
        &mut self,
        clause: &Clause,
        left_out: usize,
    ) -> Result<Arguments> {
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
                    "spirv_id" => {
                        arguments.ids.push(arguments.operands.len());
                        arguments.operands.push(self.spirv_operand(value)?);
                    }
                    "extensions" => {
                        let name = self.spirv_text(value)?;
                        if !self.module.extensions.contains(&name) {
                            self.module.extensions.push(name);
                        }
                    }
                    "capabilities" => {
                        let number = self.known_word(value, "a capability")?;
                        self.module.add_capability(number);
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

    fn opcode(&mut self, at: At, number: u32) -> Result<u16> {
        number.try_into().map_err(|_| self.error(at, "an opcode of SPIR-V has 16 bits".into()))
    }

    pub(super) fn check_count(
        &mut self,
        at: At,
        what: impl Debug,
        wanted: usize,
        given: usize,
    ) -> Result<()> {
        if wanted != given {
            let ending = if wanted == 1 { "" } else { "s" };
            fail!(self, at, "`{what:?}` takes {wanted} operand{ending}, not {given}");
        }
        Ok(())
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

    /// The words that SPIR-V has for a known scalar or a string as a literal.
    pub(super) fn literal_words(&self, constant: Constant) -> Option<Vec<u32>> {
        let data = &self.module.constants[constant];
        match &data.kind {
            &ConstantKind::Scalar(bits) => Some(words_of(data.ty.component()?, bits).collect()),
            ConstantKind::String(text) => {
                let padded = [text.as_bytes(), &[0; 4]].concat();
                Some(padded.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect())
            }
            _ => None,
        }
    }

    /// The operands with each literal as its plain words. Any other constant stays an id.
    pub(super) fn spelt_out(&mut self, operands: &[Constant]) -> Vec<Constant> {
        let mut all = Vec::new();
        for &operand in operands {
            let words = self.literal_words(operand);
            all.extend(words.is_none().then_some(operand));
            let words = words.into_iter().flatten();
            all.extend(words.map(|word| self.module.constants.scalar(Type::VOID, word.into())));
        }
        all
    }

    pub(super) fn spirv_type(&mut self, clause: &Clause) -> Result<Type> {
        let Arguments { number, operands, ids, .. } = self.spirv_arguments(clause, 0)?;
        let opcode = self.opcode(clause.at, number)?;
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
                let each = operands.into_iter().enumerate().flat_map(|(position, operand)| {
                    if ids.binary_search(&position).is_ok() {
                        vec![operand]
                    } else {
                        self.spelt_out(&[operand])
                    }
                });
                let operands = each.collect();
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
        let number = self.spirv_arguments(clause, 0)?.number;
        match self.module.types.storage_class(number) {
            Some(StorageClass::Function) if self.scopes.is_global() => {
                fail!(
                    self,
                    clause.at,
                    "only a local variable can have the storage class `Function`"
                )
            }
            Some(StorageClass::Function) => Ok(StorageClass::Private),
            Some(class) => Ok(class),
            None => {
                fail!(self, clause.at, "the shader has too many storage classes that Vulkan lacks")
            }
        }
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
            self.opcode(clause.at, number)?;
            spirv::Op::from_u32(number).map(Encoding::Core)
        } else if set.map(|it| it.form) == Some(self.string("GLSL.std.450").form) {
            spirv::GlslStd450Op::from_u32(number).map(Encoding::Extended)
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
            self.check_count(at, alu, alu.signature().arity(), parameters)?;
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
            if parameter.is_output() {
                match self.take_argument(&mut call)? {
                    Argument { term: Term::Place(place), .. } if place.swizzle.is_none() => {
                        // What the instruction does with it is not known.
                        self.note_read(&place);
                        self.share_member(&place);
                        args.push(self.address(&place));
                    }
                    Argument { at, .. } => fail!(
                        self,
                        at,
                        "this argument is passed by reference, and must be a variable"
                    ),
                }
            } else if parameter.keywords.has(Keyword::SpirvLiteral) {
                let value = self.take_constant(&mut call, parameter.ty)?;
                let (Some(scalar), Some(components)) =
                    (value.ty.component(), self.components(value))
                else {
                    fail!(self, call.at, "a `spirv_literal` must be a number that is known now");
                };
                let words = components.into_iter().flat_map(|bits| words_of(scalar, bits));
                args.extend(words.map(Rvalue::immediate));
            } else {
                args.push(self.take(&mut call, parameter.ty)?);
            }
        }
        let intrinsic = instruction.set.map_or(Intrinsic::Raw, |_| Intrinsic::ExtInst);
        let mut result = self.intrinsic(intrinsic, self.functions[func].result, &args);
        result.is_non_uniform |= self.functions[func].keywords.has(Keyword::NonUniform);
        Ok(result)
    }
}

/// The one or two words of a literal.
fn words_of(scalar: Scalar, bits: u64) -> impl Iterator<Item = u32> {
    [bits as u32, (bits >> 32) as u32].into_iter().take(scalar.bits().div_ceil(32) as usize)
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
