//! `GL_EXT_spirv_intrinsics`: instructions, types and storage classes that are given by their
//! numbers. Execution modes and decorations are in `spirv_annotation`.
//!
//! If Raddle knows a number, it checks that the number may stand there and how many operands it
//! takes. The extension exists for what Raddle does not know, so any other number is written as it
//! is given. Only here is it up to the shader that the module is valid.

use std::fmt::Debug;

use raddle_ir::spirv::StorageClass;
use raddle_ir::{Alu, Constant, ConstantKind, Encoding, Scalar, Type, TypeData, spirv};

use super::Declarations;
use crate::context::Context;
use crate::qualifier::Qualified;
use crate::scope::{Meaning, RawInstruction};
use crate::syntax::{At, Clause, Expression, ExpressionKind, Keyword, Result, Word};
use crate::types::integer_type;
use crate::value::Rvalue;

/// The arguments of a `spirv_` keyword, other than the extensions and capabilities that it asks
/// for.
#[derive(Default)]
pub(super) struct SpirvArguments {
    set: Option<Rvalue>,
    /// The `id`, or else the first argument.
    pub(super) number: u32,
    /// The other arguments. An `undef` stands for its type.
    pub(super) operands: Vec<Constant>,
    /// The positions of the operands that `spirv_id` keeps from becoming literals.
    ids: Vec<usize>,
}

impl<'a> Declarations<'_, 'a> {
    /// The last clause among the qualifiers that starts with this keyword.
    fn last_clause(&self, qualified: &Qualified, keyword: Keyword) -> Option<&'a Clause> {
        let clauses = self.cx.tree.clauses.iter(qualified.syntax.clauses);
        clauses.filter(|clause| self.cx.word(clause.name) == Word::Keyword(keyword)).last()
    }

    /// Evaluates the arguments of a clause, leaving out so many at the end.
    #[cold]
    pub(super) fn spirv_arguments(
        &mut self,
        clause: &Clause,
        left_out: usize,
    ) -> Result<SpirvArguments> {
        let expressions = &self.cx.tree.expressions;
        let mut arguments = SpirvArguments::default();
        let mut number = None;
        for argument in expressions.iter(clause.arguments).take(clause.arguments.len() - left_out) {
            let ExpressionKind::Named(name, values) = argument.kind else {
                match number {
                    Some(_) => arguments.operands.push(self.spirv_operand(argument)?),
                    None => number = Some(self.expressions().known_word(argument, "this")?),
                }
                continue;
            };
            for value in expressions.iter(values) {
                match self.cx.text(name) {
                    "id" => number = Some(self.expressions().known_word(value, "an id")?),
                    "set" => {
                        let set = self.spirv_string(value)?;
                        arguments.set = Some(self.types.constants.string(&set));
                    }
                    "spirv_id" => {
                        arguments.ids.push(arguments.operands.len());
                        arguments.operands.push(self.spirv_operand(value)?);
                    }
                    "extensions" => {
                        let name = self.spirv_string(value)?;
                        if !self.interface.requirements.extensions.contains(&name) {
                            self.interface.requirements.extensions.push(name);
                        }
                    }
                    "capabilities" => {
                        let number = self.expressions().known_word(value, "a capability")?;
                        self.interface.requirements.capabilities.push(number);
                    }
                    _ => fail!(
                        self.cx,
                        argument.at,
                        "expected `id`, `set`, `extensions` or `capabilities`"
                    ),
                }
            }
        }
        let Some(number) = number else {
            fail!(self.cx, clause.at, "`{}` needs a number", self.cx.text(clause.name))
        };
        Ok(SpirvArguments { number, ..arguments })
    }

    fn spirv_string(&mut self, expression: &Expression) -> Result<Box<str>> {
        let constant = self.spirv_operand(expression)?;
        match &self.types.constants.table[constant].kind {
            ConstantKind::String(text) => Ok(text.clone()),
            _ => fail!(self.cx, expression.at, "expected a string"),
        }
    }

    fn spirv_operand(&mut self, expression: &Expression) -> Result<Constant> {
        let ty = if let ExpressionKind::Type(name) = expression.kind {
            self.named_type(name)?
        } else if let ExpressionKind::Name(name) = expression.kind
            && let Some(&Meaning::Type(ty)) = self.scopes.meaning(name)
        {
            ty
        } else {
            let value = self.expressions().rvalue(expression)?;
            return self
                .types
                .constants
                .intern(value)
                .ok_or_else(|| error!(self.cx, expression.at, "this must be constant"));
        };
        Ok(self.types.constants.table.intern(ty, ConstantKind::Undef))
    }

    /// Appends an operand. A literal becomes its plain words, and any other constant stays an id.
    pub(super) fn spell_out(&mut self, operand: Constant, operands: &mut Vec<Constant>) {
        let Some(words) = self.types.constants.literal_words(operand) else {
            return operands.push(operand);
        };
        for &word in &words {
            operands.push(self.types.constants.immediate(word));
        }
    }

    #[cold]
    pub(super) fn spirv_type(&mut self, clause: &Clause) -> Result<Type> {
        let SpirvArguments { number, operands, ids, .. } = self.spirv_arguments(clause, 0)?;
        let opcode = opcode(self.cx, clause.at, number)?;
        let known = spirv::Op::from_u32(number);
        if let Some(op) = known.filter(|op| !op.is_type()) {
            fail!(self.cx, clause.at, "`Op{op:?}` declares no type");
        }
        // SPIR-V lets no scalar type be declared twice, so those become the ordinary types.
        let word = |index: usize| self.types.constants.table.bits(*operands.get(index)?);
        let scalar = match (known, operands.len(), word(0), word(1)) {
            (Some(spirv::Op::TypeFloat), 1, Some(16), _) => Some(Scalar::F16),
            (Some(spirv::Op::TypeFloat), 1, Some(32), _) => Some(Scalar::F32),
            (Some(spirv::Op::TypeFloat), 1, Some(64), _) => Some(Scalar::F64),
            (Some(spirv::Op::TypeInt), 2, Some(bits @ (8 | 16 | 32 | 64)), Some(sign)) => {
                Some(integer_type(bits as u32, sign != 0))
            }
            _ => None,
        };
        if let Some(scalar) = scalar {
            return Ok(Type::scalar(scalar));
        }
        let mut written = Vec::new();
        for (position, &operand) in operands.iter().enumerate() {
            match ids.binary_search(&position) {
                Ok(_) => written.push(operand),
                Err(_) => self.spell_out(operand, &mut written),
            }
        }
        let operands =
            self.types.constants.table.intern(Type::VOID, ConstantKind::Composite(written));
        Ok(self.types.table.intern(TypeData::Raw { opcode, operands }))
    }

    /// The class that `spirv_storage_class` gives, or else `Private`.
    pub(super) fn spirv_storage_class(&mut self, qualified: &Qualified) -> Result<StorageClass> {
        let Some(clause) = self.last_clause(qualified, Keyword::SpirvStorageClass) else {
            return Ok(StorageClass::Private);
        };
        let number = self.spirv_arguments(clause, 0)?.number;
        match self.types.table.storage_class(number) {
            Some(StorageClass::Function) if self.scopes.is_global() => fail!(
                self.cx,
                clause.at,
                "only a local variable can have the storage class `Function`"
            ),
            Some(StorageClass::Function) => Ok(StorageClass::Private),
            Some(class) => Ok(class),
            None => fail!(
                self.cx,
                clause.at,
                "the shader has too many storage classes that Vulkan lacks"
            ),
        }
    }

    /// The instruction that the function at the token `at` stands for, if it names one.
    pub(super) fn spirv_instruction(
        &mut self,
        at: At,
        qualified: &Qualified,
        parameters: usize,
    ) -> Result<Option<RawInstruction>> {
        let Some(clause) = self.last_clause(qualified, Keyword::SpirvInstruction) else {
            return Ok(None);
        };
        let SpirvArguments { set, number, .. } = self.spirv_arguments(clause, 0)?;
        let encoding = match set {
            None => {
                spirv::Op::from_u32(opcode(self.cx, clause.at, number)?.into()).map(Encoding::Core)
            }
            Some(set) if set.form == self.types.constants.string("GLSL.std.450").form => {
                spirv::GlslStd450Op::from_u32(number).map(Encoding::Extended)
            }
            Some(_) => None,
        };
        if let Some(Encoding::Core(op)) = encoding
            && shapes_module(op)
        {
            fail!(self.cx, clause.at, "`Op{op:?}` shapes the module, and cannot be a function");
        }
        if let Some(alu) =
            Alu::ALL.iter().find(|alu| encoding.is_some() && alu.encoding() == encoding)
        {
            check_operand_count(self.cx, at, alu, alu.signature().arity(), parameters)?;
        }
        Ok(Some(RawInstruction { set, number }))
    }
}

fn opcode(cx: &mut Context, at: At, number: u32) -> Result<u16> {
    number.try_into().map_err(|_| error!(cx, at, "an opcode of SPIR-V has 16 bits"))
}

pub(super) fn check_operand_count(
    cx: &mut Context,
    at: At,
    what: &dyn Debug,
    wanted: usize,
    given: usize,
) -> Result<()> {
    if wanted != given {
        let ending = if wanted == 1 { "" } else { "s" };
        fail!(cx, at, "`{what:?}` takes {wanted} operand{ending}, not {given}");
    }
    Ok(())
}

/// Whether an instruction declares something or transfers control.
fn shapes_module(op: spirv::Op) -> bool {
    use spirv::Op::*;
    let is_global = matches!(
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
    );
    let is_structure =
        matches!(op, Function | FunctionParameter | FunctionEnd | Variable | Label | Phi);
    let is_control = matches!(
        op,
        LoopMerge
            | SelectionMerge
            | Branch
            | BranchConditional
            | Switch
            | Return
            | ReturnValue
            | Kill
            | Unreachable
    );
    op.is_type()
        || op.is_constant()
        || op.is_annotation()
        || is_global
        || is_structure
        || is_control
}
