//! `GL_EXT_spirv_intrinsics`: execution modes and decorations given by their numbers.
//!
//! The operands of those that Raddle knows are checked. Any other is written in the form that its
//! keyword names.

use std::fmt::Debug;

use raddle_glsl_tables::layout::{self, QUALIFIERS};
use raddle_ir::entity::Entity;
use raddle_ir::{
    Annotations, Constant, ConstantKind, Decoration, RawDecoration, RawOperands, Scalar, spirv,
};

use super::Lowerer;
use super::place::{Place, Root, Term};
use super::qualifier::Qualified;
use super::scope::Meaning;
use super::spirv_intrinsics::Arguments;
use crate::ast::{At, Clause, Expression, ExpressionKind};
use crate::message::Result;
use crate::word::{Keyword, Word};

/// What the operands of a mode or decoration are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Operand {
    /// An integer that is known now.
    Number,
    /// An integer constant, which the host may change.
    Id,
    String,
}

impl Lowerer<'_> {
    fn check_operands(
        &mut self,
        at: At,
        what: impl Debug,
        (count, kind): (usize, Operand),
        operands: &[Constant],
    ) -> Result<()> {
        self.check_count(at, &what, count, operands.len())?;
        let fits = |&operand: &Constant| {
            let data = &self.module.constants[operand];
            let is_word =
                data.ty.as_scalar().is_some_and(|it| Scalar::is_int(it) && it.bits() <= 32);
            match (kind, &data.kind) {
                (Operand::String, data) => matches!(data, ConstantKind::String(_)),
                (Operand::Number, data) => is_word && matches!(data, ConstantKind::Scalar(_)),
                (Operand::Id, data) => is_word && *data != ConstantKind::Undef,
            }
        };
        if !operands.iter().all(fits) {
            let noun = match kind {
                Operand::Number => "a 32-bit integer that is known now",
                Operand::Id => "a constant 32-bit integer",
                Operand::String => "a string",
            };
            fail!(self, at, "an operand of `{what:?}` must be {noun}");
        }
        Ok(())
    }

    /// The words of operands that must all be literals.
    fn literals(&mut self, clause: &Clause, operands: &[Constant]) -> Result<Vec<u32>> {
        let each = operands.iter().map(|&it| self.literal_words(it)).collect::<Option<Vec<_>>>();
        let Some(each) = each else {
            let name = self.text(clause.name);
            fail!(self, clause.at, "`{name}` takes strings, and scalars that are known now");
        };
        Ok(each.concat())
    }

    fn check_ids(&mut self, clause: &Clause, operands: &[Constant]) -> Result<()> {
        let mut kinds = operands.iter().map(|&it| &self.module.constants[it].kind);
        if kinds.any(|it| matches!(it, ConstantKind::String(_) | ConstantKind::Undef)) {
            fail!(self, clause.at, "`{}` takes constants", self.text(clause.name));
        }
        Ok(())
    }

    pub(super) fn spirv_execution_mode(&mut self, clause: &Clause) -> Result<()> {
        let Arguments { number, mut operands, .. } = self.spirv_arguments(clause, 0)?;
        let mut has_ids =
            self.unit.symbols.word(clause.name) == Word::Keyword(Keyword::SpirvExecutionModeId);
        if let Some(kind) = spirv::ExecutionMode::from_u32(number)
            && let Some(wanted) = operands_of_mode(kind)
        {
            self.check_operands(clause.at, kind, wanted, &operands)?;
            has_ids = wanted.1 == Operand::Id;
        }
        if has_ids {
            self.check_ids(clause, &operands)?;
        } else {
            self.literals(clause, &operands)?;
            operands = self.spelt_out(&operands);
        }
        self.settings.other_modes.push((number, operands));
        Ok(())
    }

    /// Adds the decorations that the `spirv_decorate` keywords give.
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
                    self.spirv_decoration(clause, keyword, annotations)?;
                }
            }
        }
        Ok(())
    }

    /// As [`Self::spirv_decorations`], for a member or a constant, whose decorations name no ids.
    #[inline]
    pub(super) fn literal_decorations(
        &mut self,
        qualified: &Qualified,
        annotations: &mut Annotations,
    ) -> Result<()> {
        self.spirv_decorations(qualified, annotations)?;
        let has_ids =
            |it: &Decoration| it.takes_ids() || it.kind == spirv::Decoration::CounterBuffer;
        if annotations.decorations.iter().any(has_ids) || annotations.raw_ids().next().is_some() {
            fail!(self, qualified.at, "only a variable can have a decoration that takes ids");
        }
        Ok(())
    }

    /// As [`Self::spirv_decorations`], for a variable or a parameter of the present function.
    #[inline]
    pub(super) fn decorate_local(&mut self, qualified: &Qualified, place: &Place) -> Result<()> {
        let (Root::Pointer(local), false) = (place.root, qualified.syntax.clauses.is_empty())
        else {
            return Ok(());
        };
        let mut annotations =
            self.body.function.value_annotations.remove(&local).unwrap_or_default();
        self.spirv_decorations(qualified, &mut annotations)?;
        self.body.function.value_annotations.insert(local, annotations);
        Ok(())
    }

    /// Whether `spirv_decorate` makes this a built-in variable.
    #[inline]
    pub(super) fn names_builtin(&mut self, qualified: &Qualified) -> Result<bool> {
        if !qualified.keywords.has(Keyword::SpirvDecorate) {
            return Ok(false);
        }
        let mut annotations = Annotations::default();
        self.spirv_decorations(qualified, &mut annotations)?;
        Ok(annotations.get(spirv::Decoration::BuiltIn).is_some())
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

    fn spirv_decoration(
        &mut self,
        clause: &Clause,
        keyword: Keyword,
        annotations: &mut Annotations,
    ) -> Result<()> {
        if let Some(decoration) = self.counter_buffer(clause)? {
            annotations.decorations.push(decoration);
            return Ok(());
        }
        let Arguments { number, operands, .. } = self.spirv_arguments(clause, 0)?;
        let kind = spirv::Decoration::from_u32(number);
        if kind == Some(spirv::Decoration::CounterBuffer) {
            fail!(self, clause.at, "`CounterBuffer` takes the name of a buffer");
        }
        let Some((kind, wanted)) = kind.zip(kind.and_then(operands_of_decoration)) else {
            let operands = match keyword {
                Keyword::SpirvDecorateId => {
                    self.check_ids(clause, &operands).and(Ok(RawOperands::Ids(operands)))?
                }
                Keyword::SpirvDecorateString => {
                    let wanted = (operands.len().max(1), Operand::String);
                    self.check_operands(clause.at, number, wanted, &operands)?;
                    RawOperands::Strings(self.literals(clause, &operands)?)
                }
                _ => RawOperands::Words(self.literals(clause, &operands)?),
            };
            annotations.raw_decorations.push(RawDecoration { number, operands });
            return Ok(());
        };
        self.check_operands(clause.at, kind, wanted, &operands)?;
        let operands = match wanted.1 {
            Operand::Id => operands.iter().map(|it| it.index() as u32).collect(),
            _ => self.literals(clause, &operands)?.into(),
        };
        // SPIR-V lets nothing have one decoration twice, but for strings.
        match annotations.get(kind).filter(|_| wanted.1 != Operand::String) {
            None => annotations.decorations.push(Decoration { kind, operands }),
            Some(earlier) if *earlier == *operands => {}
            Some(_) => fail!(self, clause.at, "this has another `{kind:?}` already"),
        }
        Ok(())
    }
}

fn operands_of_mode(mode: spirv::ExecutionMode) -> Option<(usize, Operand)> {
    use spirv::ExecutionMode::*;
    let count = match mode {
        LocalSizeId => return Some((3, Operand::Id)),
        LocalSize => 3,
        DenormPreserve
        | DenormFlushToZero
        | SignedZeroInfNanPreserve
        | RoundingModeRTE
        | RoundingModeRTZ => 1,
        _ => QUALIFIERS.iter().find_map(|row| match row.meaning {
            layout::Meaning::Mode(it, _) if it == mode => Some(0),
            layout::Meaning::CountedMode(it, _) if it == mode => Some(1),
            _ => None,
        })?,
    };
    Some((count, Operand::Number))
}

fn operands_of_decoration(kind: spirv::Decoration) -> Option<(usize, Operand)> {
    use spirv::Decoration::*;
    let is_layout = |row: &layout::Qualifier| row.meaning == layout::Meaning::Decoration(kind);
    Some(match kind {
        UserSemantic | UserTypeGOOGLE => (1, Operand::String),
        UniformId | AlignmentId | MaxByteOffsetId => (1, Operand::Id),
        BuiltIn
        | ArrayStride
        | MatrixStride
        | FPRoundingMode
        | FPFastMathMode
        | Alignment
        | MaxByteOffset
        | SecondaryViewportRelativeNV => (1, Operand::Number),
        RelaxedPrecision | NoContraction | NonUniform | Aliased | AliasedPointer
        | RestrictPointer | Block | BufferBlock | RowMajor | ColMajor | Uniform | NoSignedWrap
        | NoUnsignedWrap | ExplicitInterpAMD | PerViewNV | PerTaskNV | OverrideCoverageNV
        | PassthroughNV | ViewportRelativeNV => (0, Operand::Number),
        _ if layout::KEYWORDS.iter().any(|row| row.1 == kind) => (0, Operand::Number),
        _ if QUALIFIERS.iter().any(is_layout) => (1, Operand::Number),
        _ => return None,
    })
}
