//! `GL_EXT_spirv_intrinsics`: execution modes and decorations that are given by their numbers.
//!
//! The operands of those that Raddle knows are checked. Any other is written in the form that its
//! keyword names.

use std::fmt::Debug;

use raddle_glsl_tables::layout;
use raddle_glsl_tables::layout::QUALIFIERS;
use raddle_ir::entity::Entity;
use raddle_ir::{
    Annotations, Constant, ConstantKind, Decoration, Global, RawDecoration, RawOperands, spirv,
};

use super::Declarations;
use super::spirv::{SpirvArguments, check_operand_count};
use crate::qualifier::{Qualified, add_decoration};
use crate::syntax::{At, Clause, Expression, ExpressionKind, Keyword, Keywords, Result, Word};
use crate::value::{Path, Place, Root};

/// What the operands of a mode or decoration are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Operand {
    /// An integer that is known now.
    Number,
    /// An integer constant, which the host may change.
    Id,
    String,
}

const DECORATING: &[Keyword] =
    &[Keyword::SpirvDecorate, Keyword::SpirvDecorateId, Keyword::SpirvDecorateString];

impl Declarations<'_, '_> {
    #[cold]
    pub(super) fn spirv_execution_mode(&mut self, clause: &Clause) -> Result<()> {
        let SpirvArguments { number, operands, .. } = self.spirv_arguments(clause, 0)?;
        let mut has_ids = self.cx.word(clause.name) == Word::Keyword(Keyword::SpirvExecutionModeId);
        if let Some(mode) = spirv::ExecutionMode::from_u32(number)
            && let Some((count, kind)) = operands_of_mode(mode)
        {
            self.check_operands(clause.at, &mode, count, kind, &operands)?;
            has_ids = kind == Operand::Id;
        }
        let operands = if has_ids {
            self.check_ids(clause, &operands)?;
            operands
        } else {
            self.literals(clause, &operands)?
                .iter()
                .map(|&word| self.types.constants.immediate(word))
                .collect()
        };
        self.interface.modes.raw.push((number, operands));
        Ok(())
    }

    /// Adds the decorations that the `spirv_decorate` keywords give.
    #[inline]
    pub(super) fn spirv_decorations(
        &mut self,
        qualified: &Qualified,
        annotations: &mut Annotations,
    ) -> Result<()> {
        if qualified.keywords.has_any(const { Keywords::of(DECORATING) }) {
            self.add_decorations(qualified, annotations)
        } else {
            Ok(())
        }
    }

    /// Like [`Self::spirv_decorations`], for a member or a constant. Theirs can name no ids.
    pub(super) fn spirv_literal_decorations(
        &mut self,
        qualified: &Qualified,
        annotations: &mut Annotations,
    ) -> Result<()> {
        if !qualified.keywords.has_any(const { Keywords::of(DECORATING) }) {
            return Ok(());
        }
        self.add_decorations(qualified, annotations)?;
        let has_ids = |decoration: &Decoration| {
            decoration.takes_ids() || decoration.kind == spirv::Decoration::CounterBuffer
        };
        if annotations.decorations.iter().any(has_ids) || annotations.raw_ids().next().is_some() {
            fail!(self.cx, qualified.at, "only a variable can have a decoration that takes ids");
        }
        Ok(())
    }

    /// Like [`Self::spirv_decorations`], for a variable or a parameter of the current function.
    pub(crate) fn spirv_decorate_local(
        &mut self,
        qualified: &Qualified,
        place: &Place,
    ) -> Result<()> {
        if let Root::Pointer(local) = place.root
            && !qualified.syntax.clauses.is_empty()
        {
            let mut annotations =
                self.builder.function.value_annotations.remove(&local).unwrap_or_default();
            self.add_decorations(qualified, &mut annotations)?;
            self.builder.function.value_annotations.insert(local, annotations);
        }
        Ok(())
    }

    /// Whether `spirv_decorate` makes this a built-in variable.
    pub(super) fn names_builtin(&mut self, qualified: &Qualified) -> Result<bool> {
        if !qualified.keywords.has(Keyword::SpirvDecorate) {
            return Ok(false);
        }
        let mut annotations = Annotations::default();
        self.add_decorations(qualified, &mut annotations)?;
        Ok(annotations.get(spirv::Decoration::BuiltIn).is_some())
    }

    #[cold]
    #[inline(never)]
    fn add_decorations(
        &mut self,
        qualified: &Qualified,
        annotations: &mut Annotations,
    ) -> Result<()> {
        for &keyword in DECORATING {
            for clause in self.cx.tree.clauses.iter(qualified.syntax.clauses) {
                if self.cx.word(clause.name) == Word::Keyword(keyword) {
                    self.add_decoration(clause, keyword, annotations)?;
                }
            }
        }
        Ok(())
    }

    fn add_decoration(
        &mut self,
        clause: &Clause,
        keyword: Keyword,
        annotations: &mut Annotations,
    ) -> Result<()> {
        const COUNTER: spirv::Decoration = spirv::Decoration::CounterBuffer;
        if let Some(counter) = self.counter_buffer(clause)? {
            add_decoration(annotations, COUNTER, &[counter.index() as u32]);
            return Ok(());
        }
        let SpirvArguments { number, operands, .. } = self.spirv_arguments(clause, 0)?;
        let known = spirv::Decoration::from_u32(number);
        if known == Some(COUNTER) {
            fail!(self.cx, clause.at, "`CounterBuffer` takes the name of a buffer");
        }
        let Some((decoration, (count, kind))) = known.zip(known.and_then(operands_of_decoration))
        else {
            let operands = match keyword {
                Keyword::SpirvDecorateId => {
                    self.check_ids(clause, &operands).and(Ok(RawOperands::Ids(operands)))?
                }
                Keyword::SpirvDecorateString => {
                    self.check_operands(
                        clause.at,
                        &number,
                        operands.len().max(1),
                        Operand::String,
                        &operands,
                    )?;
                    RawOperands::Strings(self.literals(clause, &operands)?)
                }
                _ => RawOperands::Words(self.literals(clause, &operands)?),
            };
            annotations.raw_decorations.push(RawDecoration { number, operands });
            return Ok(());
        };
        self.check_operands(clause.at, &decoration, count, kind, &operands)?;
        let words = match kind {
            Operand::Id => vec![operands[0].index() as u32],
            _ => self.literals(clause, &operands)?,
        };
        // SPIR-V lets nothing have the same decoration twice, unless it takes a string.
        match annotations.get(decoration).filter(|_| kind != Operand::String) {
            None => add_decoration(annotations, decoration, &words),
            Some(earlier) if *earlier == *words => {}
            Some(_) => fail!(self.cx, clause.at, "this has another `{decoration:?}` already"),
        }
        Ok(())
    }

    /// The buffer in `spirv_decorate_id(5634, counter)`, the one decoration that names a variable.
    fn counter_buffer(&mut self, clause: &Clause) -> Result<Option<Global>> {
        let kind = spirv::Decoration::CounterBuffer;
        let last = self.cx.tree.expressions.iter(clause.arguments).last();
        let Some(&Expression { at, kind: ExpressionKind::Name(name) }) = last else {
            return Ok(None);
        };
        let Some(Place { root: Root::Global(global), path: Path::EMPTY, .. }) =
            self.scopes.variable(name)
        else {
            return Ok(None);
        };
        let arguments = self.spirv_arguments(clause, 1)?;
        if arguments.number != kind as u32
            || !arguments.operands.is_empty()
            || self.interface.decoration(global, kind).is_some()
        {
            fail!(
                self.cx,
                at,
                "only `CounterBuffer` can name a variable, and only one without a counter"
            );
        }
        Ok(Some(global))
    }

    fn check_operands(
        &mut self,
        at: At,
        what: &dyn Debug,
        count: usize,
        kind: Operand,
        operands: &[Constant],
    ) -> Result<()> {
        check_operand_count(self.cx, at, what, count, operands.len())?;
        for &operand in operands {
            let data = &self.types.constants.table[operand];
            let is_word =
                data.ty.as_scalar().is_some_and(|scalar| scalar.is_int() && scalar.bits() <= 32);
            let (fits, noun) = match kind {
                Operand::Number => (
                    is_word && matches!(data.kind, ConstantKind::Scalar(_)),
                    "a 32-bit integer that is known now",
                ),
                Operand::Id => (
                    is_word && !matches!(data.kind, ConstantKind::Undef),
                    "a constant 32-bit integer",
                ),
                Operand::String => (matches!(data.kind, ConstantKind::String(_)), "a string"),
            };
            if !fits {
                fail!(self.cx, at, "an operand of `{what:?}` must be {noun}");
            }
        }
        Ok(())
    }

    /// The words of operands that must all be literals.
    fn literals(&mut self, clause: &Clause, operands: &[Constant]) -> Result<Vec<u32>> {
        let mut all = Vec::new();
        for &operand in operands {
            let Some(words) = self.types.constants.literal_words(operand) else {
                let name = self.cx.text(clause.name);
                fail!(self.cx, clause.at, "`{name}` takes strings, and scalars that are known now");
            };
            all.extend_from_slice(&words);
        }
        Ok(all)
    }

    fn check_ids(&mut self, clause: &Clause, operands: &[Constant]) -> Result<()> {
        let table = &self.types.constants.table;
        if operands.iter().any(|&operand| {
            matches!(table[operand].kind, ConstantKind::String(_) | ConstantKind::Undef)
        }) {
            fail!(self.cx, clause.at, "`{}` takes constants", self.cx.text(clause.name));
        }
        Ok(())
    }
}

/// The number and kind of a mode's operands, if Raddle knows the mode.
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
            layout::Meaning::Mode(known, _) if known == mode => Some(0),
            layout::Meaning::CountedMode(known, _) if known == mode => Some(1),
            _ => None,
        })?,
    };
    Some((count, Operand::Number))
}

/// The number and kind of a decoration's operands, if Raddle knows the decoration.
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
