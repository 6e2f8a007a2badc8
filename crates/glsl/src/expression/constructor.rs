//! Constructors, and initializers in braces.

use raddle_glsl_tables::availability::{Availability, Extension, NEVER};
use raddle_ir::spirv::Dim;
use raddle_ir::{Alu, Image, Intrinsic, Op, Scalar, Type, TypeData};

use super::Expressions;
use crate::emit::Emitter;
use crate::limit;
use crate::syntax::{At, Expression, ExpressionKind as E, List, Reported, Result};
use crate::types::usual_type;
use crate::value::{Form, Precision, Rvalue, Rvalues};

/// The two types that hold the address in a buffer reference.
const ADDRESS: Type = Type::scalar(Scalar::U64);
const SPLIT_ADDRESS: Type = Type::vector(Scalar::U32, 2);

/// Makes the next part of a composite, with the type that is given.
type NextPart<'f, E> = &'f mut dyn FnMut(&mut E, Type) -> Result<Rvalue>;

impl Expressions<'_, '_> {
    pub(super) fn construct(
        &mut self,
        at: At,
        ty: Type,
        arguments: List<Expression>,
    ) -> Result<Rvalue> {
        let mut arguments = self.cx.tree.expressions.iter(arguments);
        let mut args = Rvalues::new();
        for argument in arguments.clone() {
            args.push(self.rvalue(argument)?);
        }
        self.builder.locate(self.cx, at);
        let result = match (self.types.get(ty), &args[..]) {
            (_, []) => None,
            (_, &[only]) if only.ty == ty && ty != Type::VOID && !self.types.is_array(ty) => {
                Some(only)
            }
            (_, &[only]) if ty == ADDRESS && self.types.is_reference(only.ty) => {
                Some(self.emit().reference_as_integer(only))
            }
            (_, &[only]) if ty == SPLIT_ADDRESS && self.types.is_reference(only.ty) => {
                Some(self.emit().alu(Alu::Bitcast, ty, &args))
            }
            (
                TypeData::Scalar(scalar)
                | TypeData::Vector(scalar, _)
                | TypeData::Matrix { scalar, .. },
                _,
            ) => {
                return self.construct_numeric(at, ty, scalar, &args);
            }
            (TypeData::Array { .. } | TypeData::Struct(_), _) => {
                let mut values = args.iter();
                return self.compose(at, ty, args.len(), &mut |this, wanted| {
                    let (argument, &value) = arguments.next().zip(values.next()).ok_or(Reported)?;
                    this.fit(argument.at, value, wanted)
                });
            }
            _ => self.construct_special(ty, &args),
        };
        result.ok_or_else(|| {
            let given: Vec<_> = args.iter().map(|arg| arg.ty).collect();
            let given = self.types.names_of(&given);
            error!(self.cx, at, "`{}` cannot be made from `({given})`", self.types.name_of(ty))
        })
    }

    /// The constructors of references, handles and cooperative matrices.
    #[inline(never)]
    fn construct_special(&mut self, ty: Type, args: &[Rvalue]) -> Option<Rvalue> {
        let mut emit = self.emit();
        match (emit.types.get(ty), args) {
            (TypeData::Pointer(..), &[only]) => {
                let is_reference = emit.types.is_reference(only.ty);
                if only.ty == SPLIT_ADDRESS
                    || is_reference && emit.builder.known_address(only).is_none()
                {
                    return Some(emit.alu(Alu::Bitcast, ty, args));
                }
                if !is_reference && !only.has_integer_type() {
                    return None;
                }
                let address = emit.reference_as_integer(only);
                let address = emit.convert(address, Scalar::U64);
                Some(emit.intrinsic(Intrinsic::ConvertUToPtr, ty, &[address]))
            }
            (TypeData::AccelerationStructure, [only])
                if only.ty == ADDRESS || only.ty == SPLIT_ADDRESS =>
            {
                Some(emit.intrinsic(Intrinsic::ConvertUToAccelerationStructureKHR, ty, args))
            }
            (TypeData::SampledImage(image), &[texture, sampler]) => {
                self.combine(ty, image, texture, sampler)
            }
            // From SPIR-V 1.6 on, a `samplerBuffer` is just its texture.
            (TypeData::Image(Image { dim: Dim::DimBuffer, .. }), &[texture, _])
                if texture.ty == ty =>
            {
                Some(texture)
            }
            (TypeData::CooperativeMatrix { component, .. }, &[only])
                if changes_use(&emit, only.ty, ty) =>
            {
                Some(emit.convert_use(only, component, ty))
            }
            (TypeData::CooperativeMatrix { component, .. }, &[only]) => {
                match emit.convert(only, component) {
                    scalar if scalar.ty == Type::scalar(component) => {
                        Some(emit.op(Op::Construct, ty, &[scalar]))
                    }
                    matrix => (matrix.ty == ty).then_some(matrix),
                }
            }
            _ => None,
        }
    }

    /// Combines a texture with a sampler. The instruction is put in no block, because SPIR-V wants
    /// it in the block of its use. Each texture function that takes it makes a copy there.
    fn combine(
        &mut self,
        ty: Type,
        image: Type,
        texture: Rvalue,
        sampler: Rvalue,
    ) -> Option<Rvalue> {
        let (TypeData::Image(wanted), TypeData::Image(given), TypeData::Sampler) =
            (self.types.get(image), self.types.get(texture.ty), self.types.get(sampler.ty))
        else {
            return None;
        };
        let operands = [self.builder.operand(texture), self.builder.operand(sampler)];
        let value =
            self.builder.function.add_node(Op::Intrinsic(Intrinsic::SampledImage), ty, &operands);
        let is_non_uniform = texture.is_non_uniform || sampler.is_non_uniform;
        let combined = Rvalue { form: Form::Runtime(value), ty, is_non_uniform, ..texture };
        (given == Image { depth: 0, ..wanted }).then_some(combined)
    }

    fn construct_numeric(
        &mut self,
        at: At,
        ty: Type,
        scalar: Scalar,
        args: &[Rvalue],
    ) -> Result<Rvalue> {
        if let Some(other) = args.iter().find(|arg| arg.ty.component().is_none()) {
            let given = self.types.name_of(other.ty);
            fail!(self.cx, at, "`{}` cannot be made from `{given}`", self.types.name_of(ty));
        }
        if scalar.is_microscaled()
            && args.iter().any(|arg| arg.ty.component() != Some(scalar) && !arg.is_known())
        {
            fail!(self.cx, at, "only a constant can be converted to `{}`", self.types.name_of(ty));
        }
        let rows = ty.rows();
        // A type that can only be stored is put together at 32 bits.
        if !self.cx.has_arithmetic(scalar) && (args.len() > 1 || args[0].ty.rows() != rows) {
            let usual = usual_type(scalar);
            let wide = self.construct_numeric(at, ty.with_component(usual), usual, args)?;
            return Ok(self.emit().convert(wide, scalar));
        }
        let is_matrix = |ty: Type| ty.columns() > 1;
        match *args {
            [only] if only.ty.rows() == 1 && !is_matrix(ty) => {
                let only = self.emit().convert(only, scalar);
                return Ok(self.emit().splat(only, rows));
            }
            [only] if is_matrix(ty) && (only.ty.rows() == 1 || is_matrix(only.ty)) => {
                return Ok(self.resize_matrix(ty, scalar, only));
            }
            _ if is_matrix(ty) && args.iter().any(|arg| is_matrix(arg.ty)) => {
                fail!(self.cx, at, "a matrix that is made from a matrix takes no other argument");
            }
            _ => {}
        }

        // Cut the arguments into pieces that each lie within one column, and then fill the columns.
        let mut pieces = Rvalues::new();
        self.cut_into_pieces(at, ty, scalar, args, &mut pieces)?;
        let mut rest = &pieces[..];
        Ok(self.emit().build_columns(ty, &mut |emit, _| {
            let mut filled = 0;
            let mut count = 0;
            while filled < rows {
                filled += rest[count].ty.rows();
                count += 1;
            }
            let parts;
            (parts, rest) = rest.split_at(count);
            column_of(emit, Type::vector(scalar, rows), parts)
        }))
    }

    /// Converts as many components of `args` as `ty` has. A vector stays whole if it fits into the
    /// rest of a column.
    fn cut_into_pieces(
        &mut self,
        at: At,
        ty: Type,
        scalar: Scalar,
        args: &[Rvalue],
        pieces: &mut Rvalues,
    ) -> Result<()> {
        let mut emit = self.emit();
        let wanted = ty.columns() * ty.rows();
        let mut count = 0;
        for &arg in args {
            if count == wanted {
                let name = emit.types.name_of(ty);
                fail!(
                    emit.cx,
                    at,
                    "`{name}` has {wanted} components, so the last argument is unused"
                );
            }
            let can_be_cut = arg.ty.component().is_some_and(|given| emit.cx.has_arithmetic(given));
            for column in 0..arg.ty.columns().min((wanted - count).div_ceil(arg.ty.rows())) {
                let mut vector = if arg.ty.columns() > 1 { emit.extract(arg, column) } else { arg };
                if !can_be_cut {
                    vector = emit.convert(vector, scalar);
                }
                let used = vector.ty.rows().min(wanted - count);
                if used < vector.ty.rows() {
                    vector = emit.truncate(vector, used);
                }
                vector = emit.convert(vector, scalar);
                if count % ty.rows() + used <= ty.rows() {
                    pieces.push(vector);
                } else {
                    for row in 0..used {
                        pieces.push(emit.extract(vector, row));
                    }
                }
                count += used;
            }
        }
        if count < wanted {
            fail!(
                emit.cx,
                at,
                "`{}` needs {wanted} components, but has {count}",
                emit.types.name_of(ty)
            );
        }
        Ok(())
    }

    /// A matrix from a scalar, which fills the diagonal. Or a matrix from another, which is cut or
    /// else padded as the identity matrix is.
    #[inline(never)]
    fn resize_matrix(&mut self, ty: Type, scalar: Scalar, source: Rvalue) -> Rvalue {
        let source = self.emit().convert(source, scalar);
        let is_scalar = source.ty.rows() == 1;
        let diagonal = if is_scalar { source } else { Rvalue::number(scalar, 1) };
        self.emit().build_columns(ty, &mut |emit, column| {
            let mut parts = Rvalues::new();
            let mut kept = 0;
            if !is_scalar && column < source.ty.columns() {
                kept = ty.rows().min(source.ty.rows());
                let old = emit.extract(source, column);
                parts.push(emit.truncate(old, kept));
            }
            for row in kept..ty.rows() {
                parts.push(if row == column { diagonal } else { Rvalue::number(scalar, 0) });
            }
            column_of(emit, Type::vector(scalar, ty.rows()), &parts)
        })
    }

    /// A composite of `count` parts. Any sizes that `ty` leaves open come from the parts.
    #[inline(never)]
    fn compose(
        &mut self,
        at: At,
        mut ty: Type,
        count: usize,
        next_part: NextPart<Self>,
    ) -> Result<Rvalue> {
        self.check_part_count(at, ty, count)?;
        let mut parts = Vec::with_capacity(count);
        for index in 0..count as u64 {
            let wanted = self.types.table.part(ty, Some(index)).ok_or(Reported)?;
            parts.push(next_part(self, wanted)?);
            // The first element settles the type of an array, and so that of the other elements.
            if index == 0
                && let Some((_, length)) = self.types.as_array(ty)
            {
                if length.is_some_and(|length| self.types.constants.table.bits(length).is_none()) {
                    fail!(
                        self.cx,
                        at,
                        "an array whose size is a specialization constant cannot be initialized"
                    );
                }
                ty = self.types.fixed_array_of(parts[0].ty, count as u32);
            }
        }
        Ok(self.emit().op_with_precision(Precision::High, Op::Construct, ty, &parts))
    }

    fn check_part_count(&mut self, at: At, ty: Type, count: usize) -> Result<()> {
        let name = self.types.name_of(ty);
        let (wanted, noun) = match self.types.get(ty) {
            _ if self.types.is_opaque(ty) => fail!(self.cx, at, "`{name}` has no constructor"),
            TypeData::Array { length: None, .. } => (count, "elements"),
            TypeData::Array { length: Some(length), .. } => {
                (self.types.constants.default_length(length) as usize, "elements")
            }
            TypeData::Struct(handle) => (self.types.structs[handle].members.len(), "members"),
            TypeData::Vector(_, rows) => (rows as usize, "components"),
            TypeData::Matrix { columns, .. } => (columns as usize, "columns"),
            _ => fail!(self.cx, at, "`{name}` has no parts to initialize"),
        };
        if count != wanted {
            fail!(self.cx, at, "`{name}` has {wanted} {noun}, but {count} are given");
        }
        if count > limit::PARTS {
            fail!(self.cx, at, "SPIR-V can hold at most {} elements in one value", limit::PARTS);
        }
        Ok(())
    }

    /// `value` as the type `wanted`. If that is an array without a size, any size will do.
    fn fit(&mut self, at: At, value: Rvalue, wanted: Type) -> Result<Rvalue> {
        let mut given = value.ty;
        let mut pattern = wanted;
        while given != pattern {
            match (self.types.as_array(given), self.types.as_array(pattern)) {
                (Some((element, length)), Some((inner, size)))
                    if size.is_none() || size == length =>
                {
                    given = element;
                    pattern = inner;
                }
                _ => return self.emit().coerce(at, value, wanted),
            }
        }
        Ok(value)
    }

    /// The value of an initializer for a variable of type `ty`, whose open sizes it may fill.
    pub(crate) fn initializer(&mut self, expression: &Expression, ty: Type) -> Result<Rvalue> {
        let at = expression.at;
        let E::Braces(list) = expression.kind else {
            let value = self.rvalue(expression)?;
            return self.fit(at, value, ty);
        };
        if list.is_empty() {
            self.cx.require_extension(at, "{}", &[Extension::EXT_null_initializer])?;
            let summary = self.types.summary(ty);
            if summary.has_unsized || summary.has_opaque || summary.has_reference {
                fail!(self.cx, at, "`{}` has no zero", self.types.name_of(ty));
            }
            return Ok(self.types.constants.null(ty));
        }
        let providers = &[Extension::ARB_shading_language_420pack];
        self.cx.require(at, "{...}", &Availability::since(420, NEVER).or_under(providers))?;
        let mut parts = self.cx.tree.expressions.iter(list);
        self.compose(at, ty, list.len(), &mut |this, wanted| {
            let part = parts.next().ok_or(Reported)?;
            if matches!(part.kind, E::Braces(_)) {
                return this.initializer(part, wanted);
            }
            let value = this.rvalue_anyway(part)?;
            this.fit(part.at, value, wanted)
        })
    }
}

/// Whether `from` is an accumulator, and `to` a factor of the same size.
fn changes_use(emit: &Emitter, from: Type, to: Type) -> bool {
    const ACCUMULATOR: Option<i64> = Some(2);
    let shape = |ty| match emit.types.get(ty) {
        TypeData::CooperativeMatrix { scope, rows, columns, usage, .. } => Some((
            [scope, rows, columns],
            emit.types.constants.default_integer(usage) == ACCUMULATOR,
        )),
        _ => None,
    };
    emit.cx.has(Extension::NV_cooperative_matrix2)
        && matches!((shape(from), shape(to)), (Some((old, true)), Some((new, false))) if old == new)
}

/// The vector that these scalars and shorter vectors make up.
fn column_of(emit: &mut Emitter, ty: Type, parts: &[Rvalue]) -> Rvalue {
    match *parts {
        [whole] => whole,
        _ => emit.op(Op::Construct, ty, parts),
    }
}
