//! Constructors, and initializers in braces.

use raddle_glsl_tables::availability::{Availability, Extension, NEVER};
use raddle_ir::spirv::Dim;
use raddle_ir::{Alu, Image, Intrinsic, Op, Scalar, Type, TypeData};
use smallvec::SmallVec;

use super::Lowerer;
use super::conversion::integer;
use super::value::{Form, Precision, Rvalue};
use crate::ast::{At, Expression, ExpressionKind, List};
use crate::limit;
use crate::message::{Reported, Result};

type Values = SmallVec<[Rvalue; 4]>;

const ADDRESS: Type = Type::scalar(Scalar::U64);
const SPLIT_ADDRESS: Type = Type::vector(Scalar::U32, 2);

impl Lowerer<'_> {
    pub(super) fn construct(
        &mut self,
        at: At,
        ty: Type,
        arguments: List<Expression>,
    ) -> Result<Rvalue> {
        let mut args = Values::new();
        for argument in self.tree.expressions.iter(arguments) {
            args.push(self.rvalue(argument)?);
        }
        self.locate(at);
        let is_reference = |this: &Self, value: &Rvalue| this.as_reference(value.ty).is_some();
        let result = match (self.module.types.get(ty), &args[..]) {
            (_, []) => None,
            (_, [only]) if only.ty == ty && ty != Type::VOID && self.as_array(ty).is_none() => {
                Some(*only)
            }
            (_, [only]) if ty == ADDRESS && is_reference(self, only) => {
                Some(self.reference_as_integer(*only))
            }
            (_, [only]) if ty == SPLIT_ADDRESS && is_reference(self, only) => {
                Some(self.alu(Alu::Bitcast, ty, &args))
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
                let places = self.tree.expressions.iter(arguments).map(|argument| argument.at);
                let mut parts = places.zip(args.iter().copied());
                return self.compose(at, ty, args.len(), |this, wanted| {
                    let (at, part) = parts.next().ok_or(Reported)?;
                    this.fit(at, part, wanted)
                });
            }
            (TypeData::Pointer(..), [only])
                if only.ty == SPLIT_ADDRESS
                    || is_reference(self, only) && self.known_address(*only).is_none() =>
            {
                Some(self.alu(Alu::Bitcast, ty, &args))
            }
            (TypeData::Pointer(..), &[only])
                if only.ty.as_scalar().is_some_and(Scalar::is_int) || is_reference(self, &only) =>
            {
                let address = self.reference_as_integer(only);
                let address = self.convert(address, Scalar::U64);
                Some(self.intrinsic(Intrinsic::ConvertUToPtr, ty, &[address]))
            }
            (TypeData::AccelerationStructure, [only])
                if only.ty == ADDRESS || only.ty == SPLIT_ADDRESS =>
            {
                Some(self.intrinsic(Intrinsic::ConvertUToAccelerationStructureKHR, ty, &args))
            }
            (TypeData::SampledImage(image), &[texture, sampler]) => {
                self.combine(ty, image, texture, sampler)
            }
            (TypeData::Image(Image { dim: Dim::DimBuffer, .. }), &[texture, _])
                if texture.ty == ty =>
            {
                Some(texture)
            }
            (TypeData::CooperativeMatrix { component, .. }, &[only]) => {
                let converted = self.convert(only, component);
                let filled = (converted.ty == Type::scalar(component))
                    .then(|| self.emit(Op::Construct, ty, &[converted]));
                filled.or((converted.ty == ty).then_some(converted))
            }
            _ => None,
        };
        result.ok_or_else(|| {
            let given = self.list_types(args.iter().map(|arg| arg.ty));
            self.error(at, format!("`{}` cannot be made from `({given})`", self.name_of(ty)))
        })
    }

    pub(super) fn list_types(&self, types: impl Iterator<Item = Type>) -> String {
        types.map(|ty| self.name_of(ty)).collect::<Vec<_>>().join(", ")
    }

    /// A texture with a sampler. The instruction is in no block, because SPIR-V wants it in the
    /// block of its use; [`Self::sampler`] copies it there.
    fn combine(
        &mut self,
        ty: Type,
        image: Type,
        texture: Rvalue,
        sampler: Rvalue,
    ) -> Option<Rvalue> {
        let [TypeData::Image(wanted), TypeData::Image(given), TypeData::Sampler] =
            [image, texture.ty, sampler.ty].map(|ty| self.module.types.get(ty))
        else {
            return None;
        };
        let operands = [self.operand(texture), self.operand(sampler)];
        let value =
            self.body.function.add_node(Op::Intrinsic(Intrinsic::SampledImage), ty, &operands);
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
            fail!(
                self,
                at,
                "`{}` cannot be made from `{}`",
                self.name_of(ty),
                self.name_of(other.ty)
            );
        }
        let (columns, rows) = (ty.columns(), ty.rows());
        if !self.has_arithmetic(scalar) && (args.len() > 1 || args[0].ty.rows() != rows) {
            // A type that can only be stored is put together at 32 bits.
            let usual =
                if scalar.is_float() { Scalar::F32 } else { integer(32, scalar.is_signed()) };
            let wide = self.construct_numeric(at, ty.with_component(usual), usual, args)?;
            return Ok(self.convert(wide, scalar));
        }
        match *args {
            [only] if only.ty.rows() == 1 && columns == 1 => {
                let only = self.convert(only, scalar);
                return Ok(self.splat(only, rows));
            }
            [only] if columns > 1 && (only.ty.rows() == 1 || only.ty.columns() > 1) => {
                return Ok(self.resize_matrix(ty, scalar, only));
            }
            _ if columns > 1 && args.iter().any(|arg| arg.ty.columns() > 1) => {
                fail!(self, at, "a matrix that is made from a matrix takes no other argument");
            }
            _ => {}
        }
        // Whole vectors are kept where they fit into a column.
        let (mut pieces, mut count, wanted) = (Values::new(), 0, columns * rows);
        for &arg in args {
            if count == wanted {
                fail!(
                    self,
                    at,
                    "`{}` has {wanted} components, so the last argument is unused",
                    self.name_of(ty)
                );
            }
            for column in 0..arg.ty.columns().min((wanted - count).div_ceil(arg.ty.rows())) {
                let vector = if arg.ty.columns() > 1 { self.extract(arg, column) } else { arg };
                let vector = if self.has_arithmetic(arg.ty.component().ok_or(Reported)?) {
                    vector
                } else {
                    self.convert(vector, scalar)
                };
                let used = vector.ty.rows().min(wanted - count);
                let vector =
                    if used < vector.ty.rows() { self.truncate(vector, used) } else { vector };
                let vector = self.convert(vector, scalar);
                if count % rows + used <= rows {
                    pieces.push(vector);
                } else {
                    pieces.extend((0..used).map(|row| self.extract(vector, row)));
                }
                count += used;
            }
        }
        if count < wanted {
            fail!(self, at, "`{}` needs {wanted} components, but has {count}", self.name_of(ty));
        }
        let mut rest = &pieces[..];
        let mut column = |this: &mut Self, _| {
            let (mut filled, mut taken) = (0, 0);
            while filled < rows {
                filled += rest[taken].ty.rows();
                taken += 1;
            }
            let parts;
            (parts, rest) = rest.split_at(taken);
            if taken == 1 {
                parts[0]
            } else {
                this.emit(Op::Construct, Type::vector(scalar, rows), parts)
            }
        };
        Ok(if columns == 1 { column(self, 0) } else { self.map_columns(ty, column) })
    }

    /// A matrix from a scalar, which fills the diagonal; or from a matrix, padded as the identity.
    fn resize_matrix(&mut self, ty: Type, scalar: Scalar, source: Rvalue) -> Rvalue {
        let source = self.convert(source, scalar);
        let (is_scalar, rows) = (source.ty.rows() == 1, ty.rows());
        let diagonal = if is_scalar { source } else { Rvalue::number(scalar, 1) };
        self.map_columns(ty, |this, column| {
            let mut parts = Values::new();
            if !is_scalar && column < source.ty.columns() {
                let old = this.extract(source, column);
                parts.push(this.truncate(old, rows.min(old.ty.rows())));
            }
            let kept = parts.first().map_or(0, |old| old.ty.rows());
            parts.extend(
                (kept..rows)
                    .map(|row| if row == column { diagonal } else { Rvalue::number(scalar, 0) }),
            );
            if kept == rows {
                parts[0]
            } else {
                this.emit(Op::Construct, Type::vector(scalar, rows), &parts)
            }
        })
    }

    /// A composite of `count` parts, each of which `part` makes for a type. Sizes that `ty` leaves
    /// open come from the parts.
    fn compose(
        &mut self,
        at: At,
        mut ty: Type,
        count: usize,
        mut part: impl FnMut(&mut Self, Type) -> Result<Rvalue>,
    ) -> Result<Rvalue> {
        let (wanted, noun) = match self.module.types.get(ty) {
            _ if self.is_opaque(ty) => fail!(self, at, "`{}` has no constructor", self.name_of(ty)),
            TypeData::Array { length: None, .. } => (count, "elements"),
            TypeData::Array { length: Some(length), .. } => {
                (self.default_length(length) as usize, "elements")
            }
            TypeData::Struct(handle) => (self.structs[handle].members.len(), "members"),
            TypeData::Vector(_, rows) => (rows as usize, "components"),
            TypeData::Matrix { columns, .. } => (columns as usize, "columns"),
            _ => fail!(self, at, "`{}` has no parts to initialize", self.name_of(ty)),
        };
        if count != wanted {
            fail!(self, at, "`{}` has {wanted} {noun}, but {count} are given", self.name_of(ty));
        }
        if count > limit::PARTS {
            fail!(self, at, "SPIR-V can hold at most {} elements in one value", limit::PARTS);
        }
        let mut parts = Vec::with_capacity(count);
        for index in 0..count as u64 {
            parts.push(part(self, self.module.types.part(ty, Some(index)).ok_or(Reported)?)?);
            if let Some((_, length)) = self.as_array(ty).filter(|_| index == 0) {
                if length.is_some_and(|length| self.module.constants.bits(length).is_none()) {
                    fail!(
                        self,
                        at,
                        "an array whose size is a specialization constant cannot be initialized"
                    );
                }
                ty = self.module.array_type(parts[0].ty, count as u32);
            }
        }
        Ok(self.emit_with(Precision::High, Op::Construct, ty, &parts))
    }

    /// `value` as the type `wanted`, whose open sizes it may fill.
    fn fit(&mut self, at: At, value: Rvalue, wanted: Type) -> Result<Rvalue> {
        let (mut given, mut pattern) = (value.ty, wanted);
        while let (Some((element, length)), Some((inner, size))) =
            (self.as_array(given), self.as_array(pattern))
            && (size.is_none() || size == length)
        {
            (given, pattern) = (element, inner);
        }
        if given == pattern { Ok(value) } else { self.coerce(at, value, wanted) }
    }

    /// The value of an initializer for a variable of type `ty`, whose open sizes it may fill.
    pub(super) fn initializer(&mut self, expression: &Expression, ty: Type) -> Result<Rvalue> {
        let at = expression.at;
        let ExpressionKind::Braces(list) = expression.kind else {
            let value = self.rvalue(expression)?;
            return self.fit(at, value, ty);
        };
        if list.is_empty() {
            self.require(at, "{}", &Availability::under(&[Extension::EXT_null_initializer]))?;
            let contents = self.contents(ty);
            if contents.has_unsized || contents.has_opaque || contents.has_reference {
                fail!(self, at, "`{}` has no zero", self.name_of(ty));
            }
            return Ok(self.null(ty));
        }
        let providers = &[Extension::ARB_shading_language_420pack];
        self.require(at, "{...}", &Availability::since(420, NEVER).or_under(providers))?;
        let mut parts = self.tree.expressions.iter(list);
        self.compose(at, ty, list.len(), |this, wanted| match parts.next().ok_or(Reported)? {
            part @ Expression { kind: ExpressionKind::Braces(_), .. } => {
                this.initializer(part, wanted)
            }
            part => this.any_rvalue(part).and_then(|value| this.fit(part.at, value, wanted)),
        })
    }
}
