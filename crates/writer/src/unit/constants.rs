//! Writes constants, and their parts.
//! GLSL allows less in a constant expression than SPIR-V does: a specialization constant may be
//! part of a vector, but not of a matrix, an array or a struct. So each expression comes with the
//! time at which it is [`Known`]. What cannot be `const` becomes a global variable that never
//! changes, which serves everywhere but in a type.
//!
//! The limits here are choices, which keep the text short and the time linear.

use raddle_ir::spirv::Decoration;
use raddle_ir::{Constant, ConstantKind, Op, Scalar, Type, TypeData};

use super::{Target, Unit, number, quoted};
use crate::text::{Text, ToCompactString, concat, text};
use crate::tree::{Expr, Kind};
use crate::{Language, Result, unsupported};

/// The most nodes of an array or a struct that is written where it is used, and not given a name.
const MAX_INLINE: usize = 24;

/// The longest array of zeros that is spelt out.
const MAX_ZEROS: u64 = 256;

/// The most composites and insertions that the search for a part looks through.
const MAX_STEPS: usize = 512;

/// When GLSL knows the value of an expression, from early to late.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Known {
    Compiling,
    Specializing,
    Running,
}

/// A constant as GLSL spells it.
#[derive(Clone)]
pub(crate) struct Spelled {
    pub expr: Expr,
    pub known: Known,
}

impl Known {
    pub(crate) fn of(self, expr: Expr) -> Spelled {
        Spelled { expr, known: self }
    }

    /// For an operation that GLSL folds, but does not allow on specialization constants.
    pub(crate) fn unless_specialized(self) -> Self {
        if self == Self::Compiling { self } else { Self::Running }
    }
}

impl Unit<'_> {
    pub(crate) fn constant(&mut self, constant: Constant) -> Result<Expr> {
        let spelled = self.spelled(constant)?;
        self.standing_alone(spelled, self.module.constants[constant].ty)
    }

    /// The expression for `spelled`, which gets a name if it could only be an initializer.
    pub(crate) fn standing_alone(&mut self, spelled: Spelled, ty: Type) -> Result<Expr> {
        match spelled.expr.kind {
            Kind::List(_) if !self.syntax.builds_aggregates => {
                Ok(self.name_constant("", "table", ty, spelled)?.expr)
            }
            _ => Ok(spelled.expr),
        }
    }

    /// The text of a constant that is part of a type.
    pub(crate) fn constant_expression(&mut self, constant: Constant) -> Result<Text> {
        match self.spelled(constant)? {
            Spelled { known: Known::Running, .. } => {
                unsupported("a size that is computed from specialization constants in this way")
            }
            Spelled { expr, .. } => Ok(self.text(&expr)),
        }
    }

    pub(crate) fn spelled(&mut self, constant: Constant) -> Result<Spelled> {
        if let Some(Some(known)) = self.constants.get(constant) {
            return known.clone();
        }
        let spelled = self.spell(constant);
        if self.constants.is_empty() {
            self.constants.reserve(self.module.constants.table().len());
        }
        self.constants.insert(constant, Some(spelled.clone()));
        spelled
    }

    pub(crate) fn constant_name(&self, constant: Constant) -> Option<&str> {
        self.module
            .constants
            .annotations
            .get(&constant)?
            .name
            .as_deref()
            .filter(|name| !name.is_empty())
    }

    fn spell(&mut self, constant: Constant) -> Result<Spelled> {
        let constants = &self.module.constants;
        let data = &constants[constant];
        if let Some(annotations) = constants.annotations.get(&constant) {
            self.check_decorations(annotations, Target::Constant)?;
        }
        let value = match (&data.kind, self.module.constants.spec_id(constant)) {
            (&ConstantKind::Specializable(bits), Some(id)) => {
                return self.specializable(constant, id, bits);
            }
            (ConstantKind::String(text), _) => Known::Compiling.of(Expr::name(quoted(text))),
            (&ConstantKind::Scalar(bits) | &ConstantKind::Specializable(bits), _) => {
                let expr =
                    data.ty.as_scalar().map_or(number(bits), |scalar| self.literal(scalar, bits));
                // WGSL rejects an infinity or a NaN that it can compute while compiling.
                let is_late = self.options.language == Language::Wgsl && expr.is_call();
                if is_late { Known::Running } else { Known::Compiling }.of(expr)
            }
            (ConstantKind::Null | ConstantKind::Undef, _) => self.spell_zero(data.ty)?,
            (ConstantKind::Composite(parts), _) => {
                // A vector needs only one of equal parts.
                let is_splat = data.ty.columns() == 1
                    && data.ty.rows() > 1
                    && parts.iter().all(|&it| it == parts[0]);
                let parts = if is_splat { &parts[..1] } else { parts };
                let mut spelled = Vec::with_capacity(parts.len());
                for &part in parts {
                    spelled.push(self.spelled(part)?);
                }
                self.composite(data.ty, spelled)?
            }
            (ConstantKind::Operation(op, args), _) => self.operation(*op, data.ty, args)?,
        };
        // A macro is as good as a literal.
        let value = if self.syntax.has_macros { Known::Compiling.of(value.expr) } else { value };
        if self.is_glsl()
            && constants
                .annotations
                .get(&constant)
                .is_some_and(|annotations| annotations.get(Decoration::BuiltIn).is_some())
        {
            let size = Expr::name("gl_WorkGroupSize");
            return Ok(value.known.of(self.convert(
                size,
                Type::vector(Scalar::U32, 3),
                data.ty,
            )?));
        }

        // Declare it under a name if it has one, is computed, or is too long to repeat.
        let is_operation = matches!(data.kind, ConstantKind::Operation(..));
        match self.constant_name(constant).map(Text::new) {
            None if !is_operation && value.expr.size() <= MAX_INLINE => Ok(value),
            wish => self.name_constant(
                "",
                &wish.unwrap_or_else(|| constant.to_compact_string()),
                data.ty,
                value,
            ),
        }
    }

    pub(crate) fn name_constant(
        &mut self,
        layout: &str,
        wish: &str,
        ty: Type,
        value: Spelled,
    ) -> Result<Spelled> {
        let is_const = value.known != Known::Running;
        let Some(keyword) = self.backend.constant_keyword(ty, value.known) else {
            return Ok(value);
        };
        let wish = wish.strip_prefix("gl_").filter(|_| !self.is_glsl()).unwrap_or(wish);
        let name = self.declare_value(&concat([layout, keyword]), wish, ty, &value.expr)?;
        if is_const {
            let specialized = (value.known == Known::Specializing).then_some(ty);
            self.constant_names.insert(name.clone(), specialized);
        }
        Ok(value.known.of(Expr::name(name)))
    }

    /// Declares a name outside functions that starts with this value.
    pub(crate) fn declare_value(
        &mut self,
        keyword: &str,
        wish: &str,
        ty: Type,
        value: &Expr,
    ) -> Result<Text> {
        let spelled = self.type_name(ty)?;
        let declarator = self.declarator(&spelled, "@");
        let (before, after) = declarator.split_once('@').expect("the name is in it");
        Ok(self.declare(
            &concat([keyword, before]),
            wish,
            &concat([after, " = ", &self.text(value), ";"]),
        ))
    }

    /// An `int` that a GLSL compiler does not take for a constant.
    pub(crate) fn run_time_number(&mut self, value: i32) -> Result<Expr> {
        let value = self.literal(Scalar::I32, value.cast_unsigned().into());
        self.backend.run_time_number(self, value)
    }

    pub(crate) fn composite(&mut self, ty: Type, mut parts: Vec<Spelled>) -> Result<Spelled> {
        let latest = parts.iter().map(|part| part.known).max().unwrap_or(Known::Compiling);
        let known = match self.module.types.get(ty) {
            TypeData::Vector(scalar, _) => {
                if parts.iter().all(|part| part.expr == parts[0].expr) {
                    parts.truncate(1);
                }
                // Of the vectors of floats, glslang specializes only those of `float`.
                if scalar.is_float() && scalar != Scalar::F32 {
                    latest.unless_specialized()
                } else {
                    latest
                }
            }
            TypeData::CooperativeMatrix { .. } => Known::Running,
            _ if !self.is_glsl() => latest,
            _ if self.lacks_constructor(ty) => {
                let parts: Vec<_> = parts.iter().map(|part| self.text(&part.expr)).collect();
                let list = Known::Running.of(Expr::name(text!("{{{}}}", parts.join(", "))));
                return self.name_constant("", "matrices", ty, list);
            }
            _ => latest.unless_specialized(),
        };
        Ok(known.of(self.construct(ty, parts.into_iter().map(|part| part.expr).collect())?))
    }

    /// The part of a constant at `path`, by itself unless the constant has a name.
    pub(crate) fn constant_part(
        &mut self,
        mut whole: Constant,
        mut path: &[u64],
    ) -> Result<Spelled> {
        let types = &self.module.types;
        let constants = &self.module.constants;
        // Follow the path through the constants as far as their parts are at hand.
        for _ in 0..MAX_STEPS {
            let Some((&index, rest)) = path.split_first() else { break };
            if constants.annotations.contains_key(&whole)
                && self.spelled(whole)?.known != Known::Running
            {
                break;
            }
            match &constants[whole].kind {
                ConstantKind::Null | ConstantKind::Undef => {
                    let ty = path
                        .iter()
                        .try_fold(constants[whole].ty, |ty, &index| types.part(ty, Some(index)));
                    return self.spell_zero(ty.unwrap_or(Type::VOID));
                }
                // A cooperative matrix has one part for all its components.
                ConstantKind::Composite(parts) => {
                    (whole, path) = (*parts.get(index as usize).unwrap_or(&parts[0]), rest);
                }
                ConstantKind::Operation(Op::Insert, args) => {
                    let steps = args[2..].iter().zip(path);
                    match steps.take_while(|&(&a, &b)| constants.bits(a) == Some(b)).count() {
                        shared if shared == args.len() - 2 => {
                            (whole, path) = (args[0], &path[shared..])
                        }
                        shared if shared < path.len() => whole = args[1],
                        _ => break,
                    }
                }
                _ => break,
            }
        }

        // Index the expression for the rest of the way.
        let mut part = self.spelled(whole)?;
        let mut ty = constants[whole].ty;
        for &index in path {
            if matches!(types.get(ty), TypeData::Struct(_)) {
                part.known = part.known.unless_specialized();
            }
            (part.expr, ty) = self.part(part.expr, ty, index)?;
        }
        Ok(part)
    }

    pub(crate) fn zero(&mut self, ty: Type) -> Result<Expr> {
        self.spell_zero(ty).map(|spelled| spelled.expr)
    }

    fn spell_zero(&mut self, ty: Type) -> Result<Spelled> {
        if let Some(known) = self.zeros.get(&ty) {
            return Ok(known.clone());
        }
        let module = self.module;
        self.name_type(ty)?;
        if let Some(zero) = self.backend.short_zero(ty).filter(|_| ty.as_scalar().is_none()) {
            return Ok(Known::Compiling.of(zero));
        }
        // OpenGL has no shorter way.
        let most = if self.is_opengl() { MAX_ZEROS << 6 } else { MAX_ZEROS };
        let count = module.part_count(ty).filter(|&count| count <= most);
        let zero = match (module.types.get(ty), count.filter(|_| !self.has_specialized_length(ty)))
        {
            (TypeData::Scalar(scalar), _) => Known::Compiling.of(self.literal(scalar, 0)),
            (TypeData::Vector(scalar, _) | TypeData::Matrix { scalar, .. }, _) => {
                Known::Compiling.of(Expr::new(Kind::Build(ty), [self.literal(scalar, 0)]))
            }
            (TypeData::CooperativeMatrix { component, .. }, _) => {
                Known::Running.of(Expr::new(Kind::Convert(ty), [self.literal(component, 0)]))
            }
            (TypeData::Pointer(..), _) => {
                Known::Running.of(Expr::new(Kind::Convert(ty), [self.literal(Scalar::U64, 0)]))
            }
            (_, Some(count)) => {
                let parts = (0..count).filter_map(|index| module.types.part(ty, Some(index)));
                let parts = parts.map(|part| self.spell_zero(part)).collect::<Result<_>>()?;
                match self.composite(ty, parts)? {
                    short if short.expr.size() <= MAX_INLINE => short,
                    long => self.name_constant("", "zeros", ty, long)?,
                }
            }
            // This is never `const`, because glslang crashes when it folds a part of one.
            (TypeData::Array { .. } | TypeData::Struct(_), None) => {
                self.enable("GL_EXT_null_initializer");
                self.name_constant("", "zeros", ty, Known::Running.of(Expr::name("{}")))?
            }
            _ => return unsupported(format!("a null or undefined {}", self.type_name(ty)?)),
        };
        self.zeros.insert(ty, zero.clone());
        Ok(zero)
    }
}
