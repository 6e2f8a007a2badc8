//! Types. Equal types have equal [`Type`] handles, except that each struct is a type of its own.
//!
//! Scalars, vectors, matrices and pointers to locals are spelt out in the handle's bits, so most
//! code makes and inspects them without a [`Types`] table, and a new table is empty.

use rustc_hash::FxHashMap;
use spirv::{Decoration, Dim, ImageFormat, StorageClass};

use crate::entity::Table;
use crate::{Annotations, Constant, Scalar, entity};

/// A handle to a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type(u32);

impl Type {
    /// No value. A literal of this type is an immediate operand, such as a mask or a member index.
    pub const VOID: Self = Self(0);
    /// `bool`.
    pub const BOOL: Self = Self::scalar(Scalar::Bool);
    /// `i32`.
    pub const I32: Self = Self::scalar(Scalar::I32);
    /// `u32`.
    pub const U32: Self = Self::scalar(Scalar::U32);
    /// `f32`.
    pub const F32: Self = Self::scalar(Scalar::F32);

    /// Below this, a handle is a scalar (5 bits), then rows and columns less one (2 bits each).
    const FIRST_INTERNED: u32 = 512;
    /// Marks a pointer into `Function` storage.
    const LOCAL: u32 = 1 << 31;

    /// A scalar type.
    pub const fn scalar(scalar: Scalar) -> Self {
        Self(scalar as u32)
    }

    /// A vector of 2 to 4 components, or the scalar itself for 1.
    pub const fn vector(scalar: Scalar, rows: u32) -> Self {
        Self::matrix(scalar, 1, rows)
    }

    /// A matrix of 2 to 4 columns, or the column itself for 1.
    pub const fn matrix(scalar: Scalar, columns: u32, rows: u32) -> Self {
        assert!(matches!((columns, rows), (1, 1) | (1..=4, 2..=4)));
        Self(scalar as u32 | (rows - 1) << 5 | (columns - 1) << 7)
    }

    /// The component of a scalar, vector or matrix.
    #[inline]
    pub const fn component(self) -> Option<Scalar> {
        match self.0 {
            1..Self::FIRST_INTERNED => Some(Scalar::WITH_COMPACT[(self.0 & 31) as usize - 1]),
            _ => None,
        }
    }

    /// The scalar that this type is, if it is one.
    #[inline]
    pub const fn as_scalar(self) -> Option<Scalar> {
        if self.0 < 32 { self.component() } else { None }
    }

    /// The components of a vector or of a matrix's column; 1 for any other type.
    #[inline]
    pub const fn rows(self) -> u32 {
        if self.0 < Self::FIRST_INTERNED { (self.0 >> 5 & 3) + 1 } else { 1 }
    }

    /// The columns of a matrix; 1 for any other type.
    #[inline]
    pub const fn columns(self) -> u32 {
        if self.0 < Self::FIRST_INTERNED { (self.0 >> 7) + 1 } else { 1 }
    }

    /// The type of this shape with another component.
    pub const fn with_component(self, scalar: Scalar) -> Self {
        Self::matrix(scalar, self.columns(), self.rows())
    }

    /// The type of a pointer to a local variable of this type.
    pub const fn local_pointer(self) -> Self {
        assert!(self.0 & Self::LOCAL == 0, "a local cannot hold a pointer to a local");
        Self(self.0 | Self::LOCAL)
    }

    /// Its position among [`Types::interned`], unless it is spelt out in its handle.
    #[inline]
    pub(crate) const fn interned_index(self) -> Option<usize> {
        match self.0 {
            Self::FIRST_INTERNED..Self::LOCAL => Some((self.0 - Self::FIRST_INTERNED) as usize),
            _ => None,
        }
    }

    /// What a pointer to a local variable points to.
    pub const fn local_pointee(self) -> Option<Self> {
        if self.0 & Self::LOCAL != 0 { Some(Self(self.0 & !Self::LOCAL)) } else { None }
    }
}

/// What a [`Type`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeData {
    /// No value.
    Void,
    /// One number or truth value.
    Scalar(Scalar),
    /// A component type and count.
    Vector(Scalar, u32),
    /// Columns of floats.
    Matrix {
        /// The component type.
        scalar: Scalar,
        /// The number of columns.
        columns: u32,
        /// The components of each column.
        rows: u32,
    },
    /// Elements of one type.
    Array {
        /// The type of each element.
        element: Type,
        /// An integer constant, perhaps a specialization constant. `None` is a run-time length.
        length: Option<Constant>,
        /// Bytes from one element to the next, where the layout is explicit.
        stride: Option<u32>,
    },
    /// An array in a [descriptor heap](crate::heap) whose elements hold descriptors.
    HeapArray {
        /// The type of each element.
        element: Type,
        /// An integer constant. `None` reaches to the end of the heap.
        length: Option<Constant>,
        /// Bytes from one element to the next. It is a constant because devices differ in it.
        stride: Constant,
    },
    /// Named members; see [`Types::structs`].
    Struct(Struct),
    /// A storage class and the type pointed to.
    Pointer(StorageClass, Type),
    /// A texture, storage image or subpass input.
    Image(Image),
    /// A sampler.
    Sampler,
    /// An image type combined with a sampler.
    SampledImage(Type),
    /// A ray-tracing acceleration structure.
    AccelerationStructure,
    /// The state of a ray query.
    RayQuery,
    /// The record of a ray and of what it hit.
    HitObject,
    /// The descriptor of a buffer of this storage class, as it lies in a heap.
    Buffer(StorageClass),
    /// A resource that holds an array of several dimensions.
    Tensor {
        /// The type of each element.
        element: Scalar,
        /// The number of dimensions.
        rank: Constant,
    },
    /// A matrix that the invocations of a scope hold together. Arithmetic works on each component.
    CooperativeMatrix {
        /// The type of each component.
        component: Scalar,
        /// The invocations that hold it.
        scope: Constant,
        /// The number of rows.
        rows: Constant,
        /// The number of columns.
        columns: Constant,
        /// Its place in a multiplication.
        usage: Constant,
    },
    /// A type that is known only by its SPIR-V instruction.
    Raw {
        /// The opcode.
        opcode: u16,
        /// A `void` composite of the operands. A `void` scalar is a plain word, an `undef` stands
        /// for its type, and any other constant for itself.
        operands: Constant,
    },
}

impl TypeData {
    /// Whether its values are handles, which SPIR-V lets into no phi and no local variable.
    pub fn is_opaque(self) -> bool {
        matches!(
            self,
            Self::Image(_)
                | Self::Sampler
                | Self::SampledImage(_)
                | Self::AccelerationStructure
                | Self::Buffer(_)
                | Self::Tensor { .. }
        )
    }

    /// Whether it has no values, but only variables that instructions change through their pointers.
    pub fn is_stateful(self) -> bool {
        matches!(self, Self::RayQuery | Self::HitObject)
    }
}

/// The operands of SPIR-V's `OpTypeImage`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Image {
    /// The component type of a texel.
    pub texel: Scalar,
    /// The dimensionality.
    pub dim: Dim,
    /// 0 for a colour image, 1 for a depth image, 2 if unknown.
    pub depth: u8,
    /// Whether it has layers.
    pub arrayed: bool,
    /// Whether it has several samples per texel.
    pub multisampled: bool,
    /// Whether it is read and written without a sampler.
    pub storage: bool,
    /// The texel format of a storage image.
    pub format: ImageFormat,
}

entity! {
    /// A handle to a [`StructData`].
    pub struct Struct = "s"
}

/// A struct or interface block. Its layout is in its members' decorations.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StructData {
    /// The members, in order.
    pub members: Vec<Member>,
    /// The struct's name and decorations.
    pub annotations: Annotations,
}

/// One member of a struct.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    /// The member's type.
    pub ty: Type,
    /// The member's name and decorations.
    pub annotations: Annotations,
}

/// The types of a module.
#[derive(Clone, Debug, Default)]
pub struct Types {
    /// The structs. One that points to itself is pushed empty and given its members afterwards.
    pub structs: Table<Struct, StructData>,
    /// For those pointer types that have one, the bytes from one pointee to the next.
    pub pointer_strides: FxHashMap<Type, u32>,
    /// The numbers of the storage classes that have stand-ins, in the order of those.
    pub(crate) raw_classes: Vec<u32>,
    interned: Vec<TypeData>,
    handles: FxHashMap<TypeData, Type>,
}

impl Types {
    /// Makes room for so many more types that need interning.
    pub fn reserve(&mut self, count: usize) {
        self.interned.reserve(count);
        self.handles.reserve(count);
    }

    /// The handle of `data`.
    pub fn intern(&mut self, data: TypeData) -> Type {
        match data {
            TypeData::Void => Type::VOID,
            TypeData::Scalar(scalar) => Type::scalar(scalar),
            TypeData::Vector(scalar, rows) => Type::vector(scalar, rows),
            TypeData::Matrix { scalar, columns, rows } => Type::matrix(scalar, columns, rows),
            TypeData::Pointer(StorageClass::Function, pointee) => pointee.local_pointer(),
            _ => *self.handles.entry(data).or_insert_with(|| {
                self.interned.push(data);
                Type(Type::FIRST_INTERNED + self.interned.len() as u32 - 1)
            }),
        }
    }

    /// What `ty` stands for.
    #[inline]
    pub fn get(&self, ty: Type) -> TypeData {
        if let Some(index) = ty.interned_index() {
            return self.interned[index];
        }
        if let Some(pointee) = ty.local_pointee() {
            return TypeData::Pointer(StorageClass::Function, pointee);
        }
        match (ty.component(), ty.columns(), ty.rows()) {
            (Some(scalar), 1, 1) => TypeData::Scalar(scalar),
            (Some(scalar), 1, rows) => TypeData::Vector(scalar, rows),
            (Some(scalar), columns, rows) => TypeData::Matrix { scalar, columns, rows },
            (None, ..) => TypeData::Void,
        }
    }

    /// The types that are not spelt out in their handles.
    pub fn interned(&self) -> &[TypeData] {
        &self.interned
    }

    /// The handles of those types, each after the types that it was made from.
    pub(crate) fn interned_handles(&self) -> impl Iterator<Item = Type> + use<> {
        (Type::FIRST_INTERNED..).take(self.interned.len()).map(Type)
    }

    /// Declares a new struct type.
    pub fn add_struct(&mut self, data: StructData) -> Type {
        let handle = self.structs.push(data);
        self.intern(TypeData::Struct(handle))
    }

    /// The type of a pointer to `pointee` in `class`.
    #[inline]
    pub fn pointer(&mut self, class: StorageClass, pointee: Type) -> Type {
        match class {
            StorageClass::Function => pointee.local_pointer(),
            _ => self.intern(TypeData::Pointer(class, pointee)),
        }
    }

    /// What `ty` points to, if it is a pointer.
    #[inline]
    pub fn pointee(&self, ty: Type) -> Option<Type> {
        match ty.interned_index().map(|index| &self.interned[index]) {
            Some(&TypeData::Pointer(_, pointee)) => Some(pointee),
            _ => ty.local_pointee(),
        }
    }

    /// What the arrays of `ty` hold, however deeply they nest, or else `ty` itself.
    #[inline]
    pub fn innermost(&self, mut ty: Type) -> Type {
        while let Some(index) = ty.interned_index()
            && let TypeData::Array { element, .. } | TypeData::HeapArray { element, .. } =
                self.interned[index]
        {
            ty = element;
        }
        ty
    }

    /// Whether a variable of type `ty` in `class` is a storage buffer, or an array of them. Before
    /// SPIR-V 1.3, that is a `Uniform` whose block is decorated as a `BufferBlock`.
    pub fn is_storage_buffer(&self, class: StorageClass, ty: Type) -> bool {
        match (class, self.get(self.innermost(ty))) {
            (StorageClass::Uniform, TypeData::Struct(block)) => {
                self.structs[block].annotations.get(Decoration::BufferBlock).is_some()
            }
            _ => class == StorageClass::StorageBuffer,
        }
    }

    /// The type of a composite's part. Only a struct needs `index`, and checks it.
    #[inline]
    pub fn part(&self, ty: Type, index: Option<u64>) -> Option<Type> {
        match self.get(ty) {
            TypeData::Vector(scalar, _) | TypeData::CooperativeMatrix { component: scalar, .. } => {
                Some(Type::scalar(scalar))
            }
            TypeData::Matrix { scalar, rows, .. } => Some(Type::vector(scalar, rows)),
            TypeData::Array { element, .. } | TypeData::HeapArray { element, .. } => Some(element),
            TypeData::Struct(handle) => {
                Some(self.structs[handle].members.get(usize::try_from(index?).ok()?)?.ty)
            }
            _ => None,
        }
    }
}
