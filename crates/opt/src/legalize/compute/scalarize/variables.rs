//! Lays out the variables that have no explicit layout: private, local and shared ones, and constants.
//!
//! A variable is a structure of arrays. Each scalar of its type has a *plane*, with an element for each
//! index into the arrays around that scalar. So `vec3 tile[8][4]` has three planes of 32 floats, and
//! neighbouring indices reach neighbouring words, which SIMD code loads at once.

use raddle_ir::compute::{Grid, Memory};
use raddle_ir::dispatch::{MAX_PRIVATE_BYTES, MAX_SHARED_BYTES};
use raddle_ir::{ConstantKind, Module, Op, Scalar, Type, Value};

use super::super::location::{Location, Sum};
use super::Result;
use super::shape::{MAX_VALUE_BYTES, Shapes};
use super::survey::Usage;
use crate::number::{Emitter, Number, Numbers, held_bits, word_type};

/// A plane that is at least this long starts at a multiple of it, which is a cache line and a vector.
const PLANE_ALIGNMENT: u32 = 64;

/// A part of a variable.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Element<'a> {
    /// The first of its planes, among those of all variables.
    pub plane: u32,
    /// Its index among the elements of the arrays around it.
    pub index: Sum<'a>,
    /// An index into a matrix or a vector that is not known, which moves it on to later planes.
    pub pick: Option<Pick<'a>>,
}

/// A choice between evenly spaced planes.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Pick<'a> {
    /// The choice, which is below `count`.
    pub index: Number<'a>,
    pub count: u32,
    /// The planes from one to the next.
    pub step: u32,
}

struct Plane<'a> {
    scalar: Scalar,
    length: u32,
    storage: Storage<'a>,
}

#[derive(Clone, Copy)]
enum Storage<'a> {
    /// A local for each word of each element, from this position in [`Variables::locals`] on.
    Scalars(usize),
    /// A local array for each word.
    Arrays([Value; 2]),
    /// The byte offset of the first element, the bytes to the next, and those to a high word.
    Shared { start: u32, stride: u32, gap: u32 },
    /// Elements from this position in [`Variables::constants`] on, and their byte offset in the table
    /// once an index that is not known has put them there.
    Constants { first: usize, in_table: Option<u32> },
    /// One number that every element is.
    Same(Number<'a>),
}

pub(super) struct Variables<'a> {
    emitter: &'a Emitter,
    planes: Vec<Plane<'a>>,
    locals: Vec<Value>,
    constants: Vec<u64>,
    /// The kernel's array types and their zeros.
    kernel: Module,
    table: Vec<u32>,
    /// The end of shared memory as it is laid out.
    shared_end: u32,
    /// The bytes that the shared variables and the private arrays have without widening or padding.
    shared_bytes: u32,
    private_bytes: u32,
}

impl<'a> Variables<'a> {
    pub(super) fn new(emitter: &'a Emitter) -> Self {
        Self {
            emitter,
            planes: Vec::new(),
            locals: Vec::new(),
            constants: Vec::new(),
            kernel: Module::default(),
            table: Vec::new(),
            shared_end: 0,
            shared_bytes: 0,
            private_bytes: 0,
        }
    }

    /// Completes `grid`, and returns the module that the kernel's function belongs in.
    pub(super) fn finish(self, grid: &mut Grid) -> Module {
        grid.shared_bytes = self.shared_end;
        grid.table = self.table;
        self.kernel
    }

    /// A variable of one invocation. If it is short and not `is_indexed`, each word gets its own local.
    pub(super) fn private(
        &mut self,
        shapes: &mut Shapes<'_>,
        ty: Type,
        is_indexed: bool,
    ) -> Result<Element<'a>> {
        let shape = shapes.shape(ty)?;
        let has_arrays = shape.is_long() || is_indexed && shape.planes < shape.components;
        if has_arrays {
            reserve(
                &mut self.private_bytes,
                shape.bytes,
                MAX_PRIVATE_BYTES,
                "private and local arrays",
            )?;
        }
        self.add(shapes, ty, |this, scalar, length| {
            let mut function = this.emitter.function();
            if has_arrays && length > 1 {
                let array = this.kernel.array_type(word_type(in_arrays(scalar)), length);
                let low = function.add_local(array);
                return Storage::Arrays([
                    low,
                    if word_count(scalar) == 2 { function.add_local(array) } else { low },
                ]);
            }
            let first = this.locals.len();
            this.locals.extend(
                (0..length * word_count(scalar)).map(|_| function.add_local(word_type(scalar))),
            );
            Storage::Scalars(first)
        })
    }

    /// A variable of the workgroup. If it may see atomic operations, its 64-bit numbers stay in one piece.
    pub(super) fn shared(
        &mut self,
        shapes: &mut Shapes<'_>,
        ty: Type,
        usage: Usage,
    ) -> Result<Element<'a>> {
        reserve(
            &mut self.shared_bytes,
            shapes.shape(ty)?.bytes,
            MAX_SHARED_BYTES,
            "shared variables",
        )?;
        self.add(shapes, ty, |this, scalar, length| {
            if word_count(scalar) == 2 && usage.escapes {
                return Storage::Shared {
                    start: this.allocate_shared(8 * length),
                    stride: 8,
                    gap: 4,
                };
            }
            let start = this.allocate_shared(4 * length);
            let gap =
                if word_count(scalar) == 2 { this.allocate_shared(4 * length) - start } else { 0 };
            Storage::Shared { start, stride: 4, gap }
        })
    }

    /// The byte offset of new shared memory for blocks with an explicit layout.
    pub(super) fn shared_block(&mut self, bytes: u32) -> Result<u32> {
        reserve(&mut self.shared_bytes, bytes, MAX_SHARED_BYTES, "shared variables")?;
        Ok(self.allocate_shared(bytes.next_multiple_of(8)))
    }

    fn allocate_shared(&mut self, bytes: u32) -> u32 {
        let alignment = match bytes {
            PLANE_ALIGNMENT.. => PLANE_ALIGNMENT,
            // These may be numbers of 64 bits.
            _ if bytes.is_multiple_of(8) => 8,
            _ => 4,
        };
        let start = self.shared_end.next_multiple_of(alignment);
        self.shared_end = start + bytes;
        start
    }

    /// A variable that never changes, given the bits of its components in order.
    pub(super) fn constant(
        &mut self,
        shapes: &mut Shapes<'_>,
        ty: Type,
        bits: &[u64],
    ) -> Result<Element<'a>> {
        if self.constants.len() + bits.len() > MAX_VALUE_BYTES as usize / 4 {
            return Err(format!("constant arrays of more than {MAX_VALUE_BYTES} bytes"));
        }
        let mut firsts = Vec::new();
        let variable = self.add(shapes, ty, |this, _, length| {
            let first = this.constants.len();
            this.constants.resize(first + length as usize, 0);
            firsts.push(first);
            Storage::Constants { first, in_table: None }
        })?;
        let mut bits = bits.iter();
        shapes.for_each_component(ty, 0, 0, &mut |_, plane, index| {
            self.constants[firsts[plane as usize] + index as usize] =
                bits.next().copied().unwrap_or(0);
        })?;
        Ok(variable)
    }

    /// A variable that never changes, given the number that all of each plane is. Any further are 0.
    pub(super) fn uniform(
        &mut self,
        shapes: &mut Shapes<'_>,
        ty: Type,
        numbers: &[Number<'a>],
    ) -> Result<Element<'a>> {
        shapes.shape(ty)?;
        let mut numbers = numbers.iter();
        self.add(shapes, ty, |this, scalar, _| {
            Storage::Same(
                numbers.next().map_or_else(|| this.emitter.literal(scalar, 0), |it| it.to(scalar)),
            )
        })
    }

    fn add(
        &mut self,
        shapes: &Shapes<'_>,
        ty: Type,
        mut storage: impl FnMut(&mut Self, Scalar, u32) -> Storage<'a>,
    ) -> Result<Element<'a>> {
        let plane = self.planes.len() as u32;
        shapes.for_each_plane(ty, 1, &mut |scalar, length| {
            let storage = storage(self, scalar, length);
            self.planes.push(Plane { scalar, length, storage });
        })?;
        match self.planes.len() {
            0..=super::MAX_VALUES => Ok(Element { plane, index: 0.into(), pick: None }),
            _ => Err(format!("variables with more than {} members", super::MAX_VALUES)),
        }
    }

    /// Whether nothing can change the element.
    pub(super) fn is_constant(&self, element: Element<'a>) -> bool {
        let plane = self.planes.get(element.plane as usize);
        plane.is_none_or(|plane| {
            matches!(plane.storage, Storage::Constants { .. } | Storage::Same(_))
        })
    }

    pub(super) fn is_shared(&self, element: Element<'a>) -> bool {
        let plane = self.planes.get(element.plane as usize);
        plane.is_some_and(|plane| matches!(plane.storage, Storage::Shared { .. }))
    }

    /// Where a scalar lies, if it is in shared memory.
    pub(super) fn location(&self, element: Element<'a>) -> Option<Location<'a>> {
        let start_of = |plane: u32| match self.planes[plane as usize].storage {
            Storage::Shared { start, stride, gap } => Some((start, stride, gap)),
            _ => None,
        };
        let (start, stride, gap) = start_of(element.plane)?;
        let mut offset = element.index.times(stride).plus(start);
        if let Some(Pick { index, step, .. }) = element.pick {
            // The planes of one vector or matrix are equally long, and so evenly spaced.
            offset = offset.plus(index * (start_of(element.plane + step)?.0 - start));
        }
        Some(Location {
            gap,
            is_widened: true,
            ..Location::new(self.emitter, Memory::Shared, offset)
        })
    }

    /// Loads a scalar.
    pub(super) fn load(&mut self, element: Element<'a>) -> Number<'a> {
        let Plane { scalar, length, storage } = self.planes[element.plane as usize];
        if let Some(location) = self.location(element) {
            return location.load(scalar);
        }
        if let Some(pick) = element.pick {
            let choices: Numbers<'a> =
                choices(element, pick).map(|choice| self.load(choice)).collect();
            return pick.index.pick(&choices);
        }
        match (storage, element.index.fixed()) {
            (Storage::Same(number), _) => number,
            (Storage::Constants { first, .. }, Some(index)) => {
                self.emitter.literal(scalar, self.constants[first + index.min(length - 1) as usize])
            }
            (Storage::Constants { first, in_table }, None) => {
                let start = in_table.unwrap_or_else(|| self.add_to_table(first, length, scalar));
                self.planes[element.plane as usize].storage =
                    Storage::Constants { first, in_table: Some(start) };
                let location =
                    Location::new(self.emitter, Memory::Table, element.index.times(4).plus(start));
                Location { gap: 4 * length, is_widened: true, ..location }.load(scalar)
            }
            _ => {
                let held =
                    if matches!(storage, Storage::Arrays(_)) { in_arrays(scalar) } else { scalar };
                let mut pointers = self.pointers(element).into_iter();
                let mut load = |ty| self.emitter.inst(Op::Load, ty, pointers.next().as_slice());
                self.emitter.assemble(held, &mut load).bitcast(scalar)
            }
        }
    }

    /// Stores a scalar, unless its variable never changes.
    pub(super) fn store(&mut self, element: Element<'a>, number: Number<'a>) {
        if let Some(location) = self.location(element) {
            return location.store(number);
        }
        if let Some(pick) = element.pick {
            for (index, choice) in (0..).zip(choices(element, pick)) {
                let old = self.load(choice);
                self.store(choice, old.unless(pick.index.equals(index), number));
            }
            return;
        }
        let number = match self.planes[element.plane as usize].storage {
            Storage::Arrays(_) => number.bitcast(in_arrays(number.scalar)),
            Storage::Scalars(_) => number,
            _ => return,
        };
        for (pointer, &word) in self.pointers(element).into_iter().zip(number.words()) {
            self.emitter.inst(Op::Store, Type::VOID, &[pointer, word]);
        }
    }

    /// Sets a whole private variable of so many planes to 0.
    pub(super) fn clear(&mut self, variable: Element<'a>, planes: u32) {
        for plane in variable.plane..variable.plane + planes {
            let Plane { scalar, length, storage } = self.planes[plane as usize];
            let Storage::Arrays(arrays) = storage else {
                let zero = self.emitter.literal(scalar, 0);
                (0..length).for_each(|index| {
                    self.store(Element { plane, index: index.into(), pick: None }, zero)
                });
                continue;
            };
            let ty = self.kernel.array_type(word_type(in_arrays(scalar)), length);
            let zeros = Op::Constant(self.kernel.constants.intern(ty, ConstantKind::Null));
            let zeros = self.emitter.function().leaf(zeros, ty);
            for &array in &arrays[..word_count(scalar) as usize] {
                self.emitter.inst(Op::Store, Type::VOID, &[array, zeros]);
            }
        }
    }

    /// The pointers to the words of a scalar in locals. Both are the same unless it has two.
    fn pointers(&self, element: Element<'a>) -> [Value; 2] {
        let Plane { scalar, length, storage } = self.planes[element.plane as usize];
        let words = word_count(scalar) as usize;
        match storage {
            Storage::Arrays([low, high]) => {
                let index = element.index.total(self.emitter).word();
                let ty = word_type(in_arrays(scalar)).local_pointer();
                let access = |array| self.emitter.inst(Op::Access, ty, &[array, index]);
                let low = access(low);
                [low, if words == 2 { access(high) } else { low }]
            }
            Storage::Scalars(first) => {
                // Only a plane of one element can have an index here that is not known.
                let at =
                    first + words * element.index.fixed().unwrap_or(0).min(length - 1) as usize;
                [self.locals[at], self.locals[at + words - 1]]
            }
            _ => unreachable!("the plane is not in locals"),
        }
    }

    /// Appends a plane's low words to the table, and then any high ones. Returns their byte offset.
    fn add_to_table(&mut self, first: usize, length: u32, scalar: Scalar) -> u32 {
        let start = 4 * self.table.len() as u32;
        for word in 0..word_count(scalar) {
            let bits = self.constants[first..][..length as usize].iter();
            self.table.extend(bits.map(|&bits| (held_bits(scalar, bits) >> (32 * word)) as u32));
        }
        start
    }
}

fn choices<'a>(element: Element<'a>, pick: Pick<'a>) -> impl Iterator<Item = Element<'a>> {
    (0..pick.count).map(move |at| Element {
        plane: element.plane + at * pick.step,
        pick: None,
        ..element
    })
}

fn word_count(scalar: Scalar) -> u32 {
    scalar.bits().div_ceil(32)
}

/// The type that a scalar has in a kernel's arrays, which cannot hold truth values.
fn in_arrays(scalar: Scalar) -> Scalar {
    if scalar == Scalar::Bool { Scalar::U32 } else { scalar }
}

/// Adds `bytes` to what the variables of some kind have `used`, unless that passes their limit.
fn reserve(used: &mut u32, bytes: u32, limit: u32, kind: &str) -> Result<()> {
    *used = used.saturating_add(bytes);
    if *used <= limit { Ok(()) } else { Err(format!("{kind} of more than {limit} bytes")) }
}
