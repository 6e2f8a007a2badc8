//! Names and declares types in a dialect.

use raddle_glsl_tables::scalar::ScalarName;
use raddle_ir::spirv::Decoration;
use raddle_ir::{Member, Scalar, Struct, Type, TypeData};

use super::{Dialect, Placed};
use crate::names::Names;
use crate::text::{Text, ToCompactString, concat};
use crate::tree::{Expr, Kind};
use crate::unit::types::TypeName;
use crate::unit::{Shape, Target, Unit};
use crate::{Result, unsupported};

/// A member of a struct that is being declared.
pub(crate) struct Field {
    pub name: Text,
    pub ty: TypeName,
    pub placed: Placed,
    /// If it has matrices with a layout, whether they are row-major.
    pub is_row_major: Option<bool>,
    /// Whether its room must be stated, because atomics are aligned less than the vectors that they
    /// stand for.
    pub is_in_atomics: bool,
    /// Names for the padding around it.
    pub padding: Text,
}

impl Field {
    /// The body of a struct and its `end`, with the lines that `write` adds for each field.
    pub(crate) fn in_braces(
        fields: &[Self],
        end: &str,
        write: impl Fn(&mut String, &Self),
    ) -> String {
        let mut text = String::with_capacity(48 * fields.len());
        text.push_str(" {\n");
        fields.iter().for_each(|field| write(&mut text, field));
        text + "}" + end
    }
}

/// The number of components or columns of a vector or a matrix.
pub(crate) fn digit(count: u32) -> &'static str {
    ["0", "1", "2", "3", "4"][count as usize]
}

impl TypeName {
    /// The name of `ty` as HLSL and MSL derive it from that of its scalar.
    pub(crate) fn shaped(scalar: &str, ty: Type) -> Text {
        match (ty.columns(), ty.rows()) {
            (1, 1) => scalar.into(),
            (1, rows) => concat([scalar, digit(rows)]),
            (columns, rows) => concat([scalar, digit(columns), "x", digit(rows)]),
        }
    }
}

impl Unit<'_> {
    pub(crate) fn lacks_scalar<T>(&self, ty: Type) -> Result<T> {
        let name = ty.component().map_or("void", |scalar| ScalarName::of(scalar).name);
        unsupported(format!("the type `{name}`"))
    }

    /// Names a scalar. If the language has none, that is noted.
    pub(crate) fn need_scalar(&mut self, scalar: Scalar) {
        if let Err(lack) = self.name_type(Type::scalar(scalar)) {
            self.lacks(lack.0);
        }
    }

    /// `digits` in the constructor of their type.
    pub(crate) fn typed_literal(&mut self, scalar: Scalar, digits: Expr) -> Expr {
        self.need_scalar(scalar);
        Expr::new(Kind::Build(Type::scalar(scalar)), [digits])
    }

    /// Whether `ty` is a struct that can be declared with its offsets.
    pub(crate) fn fits_as_struct(&mut self, ty: Type) -> bool {
        matches!(self.module.types.get(ty), TypeData::Struct(handle) if self.struct_layout(handle).is_some())
    }

    /// The name of `ty`. For memory, `shape` says which integers are atomic.
    pub(crate) fn shaped_type(
        &mut self,
        dialect: &dyn Dialect,
        ty: Type,
        shape: Option<&Shape>,
    ) -> Result<TypeName> {
        let part = shape.and_then(|shape| shape.part(Some(0)));
        let base = match (self.module.types.get(ty), shape) {
            (TypeData::Void, _) => "void".into(),
            (TypeData::Scalar(_), Some(_)) => {
                concat(["atomic<", &dialect.numeric_type(self, ty)?, ">"])
            }
            (TypeData::Vector(scalar, rows), Some(_)) => {
                let element = self.shaped_type(dialect, Type::scalar(scalar), part.as_deref())?;
                return Ok(dialect.array_type(element, Some(rows.to_compact_string())));
            }
            (TypeData::Scalar(_) | TypeData::Vector(..) | TypeData::Matrix { .. }, _) => {
                dialect.numeric_type(self, ty)?
            }
            (TypeData::Array { mut element, length, .. }, _) => {
                // A vector of atomics is an array, so it needs the fourth word of its stride.
                if let (TypeData::Vector(scalar, 3), Some(_)) =
                    (self.module.types.get(element), &part)
                {
                    element = Type::vector(scalar, 4);
                }
                let element = self.shaped_type(dialect, element, part.as_deref())?;
                return Ok(dialect.array_type(element, self.length_text(length)?));
            }
            (TypeData::Struct(handle), _) => self.dialect_struct(dialect, handle, shape)?,
            (TypeData::Pointer(..), _) => {
                return unsupported("buffer references and other pointers that are values");
            }
            (TypeData::Image(_) | TypeData::Sampler | TypeData::SampledImage(_), _) => {
                return unsupported("an image or a sampler that is stored or chosen at run time");
            }
            (TypeData::AccelerationStructure | TypeData::RayQuery | TypeData::HitObject, _) => {
                return unsupported("ray tracing");
            }
            _ => return unsupported("cooperative matrices, tensors and descriptor heaps"),
        };
        Ok(base.into())
    }

    pub(crate) fn length_text(
        &mut self,
        length: Option<raddle_ir::Constant>,
    ) -> Result<Option<Text>> {
        let text = self.brackets(length)?;
        Ok(length.map(|_| text[1..text.len() - 1].into()))
    }

    fn dialect_struct(
        &mut self,
        dialect: &dyn Dialect,
        handle: Struct,
        shape: Option<&Shape>,
    ) -> Result<Text> {
        if let Some(name) = self.structs.get(&handle).filter(|_| shape.is_none()) {
            return Ok(name.clone());
        }
        let data = &self.module.types.structs[handle];
        self.check_decorations(&data.annotations, Target::Struct)?;
        let mut fields = self.fields(dialect, handle, shape)?;
        if fields.is_empty() {
            let member = Member { ty: Type::I32, annotations: Default::default() };
            fields.push(self.field(dialect, &member, "unused", None)?);
        }
        let body = dialect.struct_body(self, &fields);
        let name =
            self.declare("struct ", data.annotations.name.as_deref().unwrap_or("Struct"), &body);
        if shape.is_none() {
            self.structs.insert(handle, name.clone());
        }
        Ok(name)
    }

    pub(crate) fn fields(
        &mut self,
        dialect: &dyn Dialect,
        handle: Struct,
        shape: Option<&Shape>,
    ) -> Result<Vec<Field>> {
        let layout = self.struct_layout(handle);
        let names = self.member_names(handle);
        let mut taken = None;
        let mut fields = Vec::with_capacity(names.len());
        for (index, member) in self.module.types.structs[handle].members.iter().enumerate() {
            let part = shape.and_then(|shape| shape.part(Some(index as u64)));
            let mut field = self.field(dialect, member, &names[index], part.as_deref())?;
            field.placed =
                layout.as_ref().map_or_else(Placed::default, |layout| layout.members[index]);
            let is_unsized =
                matches!(self.module.types.get(member.ty), TypeData::Array { length: None, .. });
            let may_shrink = part.is_some() && member.ty.as_scalar().is_none() && !is_unsized;
            field.is_in_atomics = shape.is_some()
                && layout.is_some()
                && (may_shrink || field.placed.room > field.placed.size);
            if field.placed.before + field.placed.after > 0 {
                let taken = taken.get_or_insert_with(|| {
                    let mut taken = Names::new(self.backend);
                    names.iter().for_each(|name| _ = taken.claim_member(name));
                    taken
                });
                field.padding = taken.claim_member("padding");
            }
            if field.placed.is_packed {
                self.state.packed.insert(field.name.clone());
            }
            fields.push(field);
        }
        Ok(fields)
    }

    fn field(
        &mut self,
        dialect: &dyn Dialect,
        member: &Member,
        name: &str,
        shape: Option<&Shape>,
    ) -> Result<Field> {
        let has = |kind| member.annotations.get(kind).is_some();
        let is_matrix = self.module.types.innermost(member.ty).columns() > 1;
        Ok(Field {
            name: name.into(),
            ty: self.shaped_type(dialect, member.ty, shape)?,
            placed: Placed::default(),
            is_row_major: (is_matrix && has(Decoration::MatrixStride))
                .then(|| has(Decoration::RowMajor)),
            is_in_atomics: false,
            padding: Text::default(),
        })
    }

    /// The parts of an initializer for `ty`, with what `padding` gives for the bytes of each gap.
    pub(crate) fn with_padding(
        &mut self,
        ty: Type,
        parts: Vec<Expr>,
        padding: impl Fn(u64) -> Vec<Expr>,
    ) -> Vec<Expr> {
        let TypeData::Struct(handle) = self.module.types.get(ty) else { return parts };
        let Some(layout) = self.struct_layout(handle) else { return parts };
        let padded = |(part, placed): (Expr, &Placed)| {
            [padding(placed.before), vec![part], padding(placed.after)].concat()
        };
        parts.into_iter().zip(&layout.members).flat_map(padded).collect()
    }

    /// `expr`, which has been read, as an ordinary vector if it may be a packed one.
    pub(crate) fn unpacked(&mut self, expr: Expr, ty: Type) -> Result<Expr> {
        match &expr.kind {
            Kind::Field(name)
                if ty.rows() > 1 && ty.columns() == 1 && self.state.packed.contains(&**name) =>
            {
                self.construct(ty, vec![expr])
            }
            _ => Ok(expr),
        }
    }
}
