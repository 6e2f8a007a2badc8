//! Pixel kernels, which are functions that run once for each sample of a plane, and the planes that
//! they see.
//!
//! A *plane* is one channel of an image, and a *sample* is one of its numbers. The expression
//! languages give [`Kernel`]s, and the CPU and GPU back ends take them. What the back ends must
//! agree on is defined here, such as how samples are stored and what lies beyond an edge.

use half::f16;

use crate::query::insts;
use crate::{Alu, Func, Function, Module, Op, PixelOp, Type, Value};

/// The largest width or height of a plane.
pub const MAX_SIDE: u32 = 1 << 24;
/// The most inputs, the most outputs and the most uniforms of a kernel.
pub const MAX_SLOTS: u32 = 1 << 22;
/// The most elements of one array.
pub const MAX_ELEMENTS: u32 = 1 << 30;
/// The greatest code of a [`PixelOp::Trap`]. Back ends have their own above it.
pub const MAX_TRAP_CODE: u32 = i32::MAX as u32;

/// A function without parameters or result that reaches its planes through [`PixelOp`]s.
///
/// Back ends take it only once [`verify_kernel`](crate::verify::verify_kernel) has checked these rules:
///
/// - The module holds nothing but the function, its array types and their zeros.
/// - Values are `bool`, `i32` and `f32`. Locals are those, or arrays of numbers, which are cleared
///   whole and otherwise used element by element.
/// - Besides that it does only arithmetic. It divides integers only by positive literals, and has
///   none of the operations that back ends make for themselves, such as `usub_sat` and `any_lane`.
/// - Blocks have no hints, and end in jumps, branches and at most one return. Those that the entry
///   does not reach are empty.
/// - Each input, output and uniform that it names exists, and a sample has the type of its format.
/// - Either each output has the size that the kernel runs over, and one [`PixelOp::Write`] in the block
///   that returns. Or there are only [`PixelOp::Scatter`]s, which leave other samples as they were.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// The module that holds the function and its array types.
    pub module: Module,
    /// The function.
    pub entry: Func,
    /// The planes that it may read.
    pub inputs: Vec<Binding>,
    /// The planes that it writes.
    pub outputs: Vec<Binding>,
    /// The number of slots that [`PixelOp::Uniform`] may name.
    pub uniforms: u32,
}

impl Kernel {
    /// The kernel's code.
    pub fn function(&self) -> &Function {
        &self.module.functions[self.entry]
    }

    /// The kernel's code, for changing.
    pub fn function_mut(&mut self) -> &mut Function {
        &mut self.module.functions[self.entry]
    }

    /// The pixel operations in its blocks.
    pub fn pixel_ops(&self) -> impl Iterator<Item = PixelOp> {
        let function = self.function();
        insts(function).filter_map(|inst| match function[inst].op {
            Op::Pixel(op) => Some(op),
            _ => None,
        })
    }

    /// Whether it stores to any samples or to none, instead of writing its own. Then its rows may
    /// depend on each other.
    pub fn scatters(&self) -> bool {
        !self.pixel_ops().any(|op| matches!(op, PixelOp::Write(_)))
    }
}

/// The input of a read at a fixed distance from the current sample, and that distance.
pub fn window_offset(function: &Function, inst: Value) -> Option<(u32, [i32; 2])> {
    let Op::Pixel(PixelOp::Read(input, _)) = function[inst].op else { return None };
    let [dx, dy] = fixed_offsets(function, function.args(inst).try_into().ok()?);
    Some((input, [dx?, dy?]))
}

/// The constants by which `x` exceeds the current column and `y` the current row, where there are any.
/// Neither is `i32::MIN`, so they can be negated.
pub fn fixed_offsets(function: &Function, [x, y]: [Value; 2]) -> [Option<i32>; 2] {
    [(x, PixelOp::Column), (y, PixelOp::Row)].map(|(coordinate, origin)| {
        let (base, offset) = match function.match_alu(coordinate, Alu::IAdd) {
            Some([base, offset]) => (base, function.literal_i32(offset)?),
            None => (coordinate, 0),
        };
        (function[base].op == Op::Pixel(origin) && offset != i32::MIN).then_some(offset)
    })
}

/// What a kernel knows of one of its planes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Binding {
    /// How samples are stored.
    pub format: Storage,
    /// Its size, unless that is the size that the kernel runs over.
    pub size: Option<Size>,
}

impl From<Storage> for Binding {
    fn from(format: Storage) -> Self {
        Self { format, size: None }
    }
}

/// The size of a plane in samples, each side from 1 to [`MAX_SIDE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size {
    /// The number of columns.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
}

impl Size {
    /// Whether a plane can have this size.
    pub fn is_valid(self) -> bool {
        [self.width, self.height].iter().all(|side| (1..=MAX_SIDE).contains(side))
    }
}

/// How a sample lies in memory, in the machine's byte order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    /// An unsigned byte.
    U8,
    /// An unsigned 16-bit integer.
    U16,
    /// An unsigned 32-bit integer.
    U32,
    /// A half float. Stores round to nearest even.
    F16,
    /// A float.
    F32,
}

impl Storage {
    /// The bytes of one sample.
    #[inline]
    pub const fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 | Self::F16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    /// The type that a kernel reads and writes.
    pub const fn ty(self) -> Type {
        match self {
            Self::U8 | Self::U16 | Self::U32 => Type::I32,
            Self::F16 | Self::F32 => Type::F32,
        }
    }

    /// The bits of the [`Self::ty`] value of the sample that `bytes` starts with.
    #[inline]
    pub fn load(self, bytes: &[u8]) -> u32 {
        match self {
            Self::U8 => bytes[0].into(),
            Self::U16 => u16::from_ne_bytes([bytes[0], bytes[1]]).into(),
            Self::F16 => f16::from_ne_bytes([bytes[0], bytes[1]]).to_f32().to_bits(),
            Self::U32 | Self::F32 => u32::from_ne_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
        }
    }

    /// Stores a [`Self::ty`] value, given as bits, in the sample that `bytes` starts with.
    #[inline]
    pub fn store(self, bytes: &mut [u8], bits: u32) {
        match self {
            Self::U8 => bytes[0] = bits as u8,
            Self::U16 => bytes[..2].copy_from_slice(&(bits as u16).to_ne_bytes()),
            Self::F16 => {
                bytes[..2].copy_from_slice(&f16::from_f32(f32::from_bits(bits)).to_ne_bytes());
            }
            Self::U32 | Self::F32 => bytes[..4].copy_from_slice(&bits.to_ne_bytes()),
        }
    }
}

/// The type of a clip's samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sample {
    /// An unsigned integer of 8 to 32 bits, in the smallest of 1, 2 and 4 bytes that holds it.
    Integer(u8),
    /// A 16-bit float.
    Half,
    /// A 32-bit float.
    Float,
}

impl Sample {
    /// How samples of this type are stored in memory.
    pub fn storage(self) -> Storage {
        match self {
            Self::Integer(..=8) => Storage::U8,
            Self::Integer(..=16) => Storage::U16,
            Self::Integer(_) => Storage::U32,
            Self::Half => Storage::F16,
            Self::Float => Storage::F32,
        }
    }

    /// The number of significant bits.
    pub fn bits(self) -> u8 {
        match self {
            Self::Integer(bits) => bits,
            Self::Half => 16,
            Self::Float => 32,
        }
    }
}

/// What lies beyond the edges of a plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Boundary {
    /// The edge sample repeats.
    Clamp,
    /// The plane is reflected with the edge sample doubled (`1 0 | 0 1 2`), at any distance.
    Mirror,
}

impl Boundary {
    /// The position in `0..length` that `coordinate` stands for.
    #[inline]
    pub fn resolve(self, coordinate: i32, length: u32) -> u32 {
        let length = length.cast_signed();
        let position = match self {
            _ if (0..length).contains(&coordinate) => coordinate,
            Self::Clamp => coordinate.clamp(0, length - 1),
            Self::Mirror => {
                let phase = coordinate.rem_euclid(2 * length);
                phase.min(2 * length - 1 - phase)
            }
        };
        position.cast_unsigned()
    }
}

/// Samples to read. Nothing is assumed about alignment, and the last row needs no padding.
#[derive(Clone, Copy, Debug)]
pub struct Plane<'a> {
    /// The rows, from the first sample on.
    pub data: &'a [u8],
    /// Bytes from one row to the next.
    pub stride: usize,
}

impl Plane<'_> {
    /// Copies the first `row_bytes` of so many rows.
    pub fn copy_rows(self, to: PlaneMut<'_>, row_bytes: usize, height: u32) {
        for row in 0..height as usize {
            let source = &self.data[row * self.stride..][..row_bytes];
            to.data[row * to.stride..][..row_bytes].copy_from_slice(source);
        }
    }
}

/// Samples to write, laid out as in a [`Plane`]. Bytes between rows are left alone.
#[derive(Debug)]
pub struct PlaneMut<'a> {
    /// The rows, from the first sample on.
    pub data: &'a mut [u8],
    /// Bytes from one row to the next.
    pub stride: usize,
}

impl PlaneMut<'_> {
    /// The same samples, borrowed for a shorter time.
    pub fn reborrow(&mut self) -> PlaneMut<'_> {
        PlaneMut { data: self.data, stride: self.stride }
    }
}

/// A run failed at a [`PixelOp::Trap`] with this code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Trap(pub u32);
