//! NumPy's `*.npy` files. A shader sees an array's elements in C order and in the machine's byte
//! order, however the file holds them.

use std::io::{self, Read};
use std::ops::Range;

use npyz::{DType, Endianness, Order, TypeChar, WriteOptions, WriterBuilder};
use raddle::compute::MAX_RESOURCE_BYTES;
use raddle::ir::Scalar;

use super::memory::Memory;
use super::npy_header;
use crate::picture::invalid;

/// The type and shape of an array.
#[derive(Clone)]
pub(super) struct Layout {
    pub(super) dtype: DType,
    pub(super) shape: Vec<u64>,
}

impl Layout {
    pub(super) fn new(scalar: Scalar, shape: Vec<u64>) -> Self {
        let order = if scalar.bits() == 8 { "|" } else { Endianness::of_machine().to_str() };
        let name = format!("{order}{}{}", kind(scalar).to_str(), scalar.bits() / 8);
        Self { dtype: DType::Plain(name.parse().expect("NumPy has each scalar")), shape }
    }

    /// The type of the elements, if they are plain numbers.
    pub(super) fn scalar(&self) -> Option<Scalar> {
        let DType::Plain(ty) = &self.dtype else { return None };
        let mut numbers = Scalar::ALL.into_iter().filter(|&scalar| scalar != Scalar::Bool);
        numbers
            .find(|&it| kind(it) == ty.type_char() && u64::from(it.bits() / 8) == ty.size_field())
    }
}

fn kind(scalar: Scalar) -> TypeChar {
    match scalar {
        _ if scalar.is_float() => TypeChar::Float,
        _ if scalar.is_signed() => TypeChar::Int,
        _ => TypeChar::Uint,
    }
}

/// Reads a file, whose `length` a pipe does not tell.
pub(super) fn read(mut stream: impl Read, length: Option<u64>) -> io::Result<(Layout, Memory)> {
    let header = npy_header::read(&mut stream)?;
    let layout = Layout { dtype: header.dtype(), shape: header.shape().into() };
    let item = layout.dtype.num_bytes().filter(|_| !header.uses_pickled_array());
    let item = item.ok_or_else(|| invalid("it holds Python objects, and not numbers"))?;
    let bytes = layout.shape.iter().fold(item as u64, |all, &side| all.saturating_mul(side));
    if bytes > MAX_RESOURCE_BYTES as u64 {
        return Err(invalid(format!("its array is over the limit of {MAX_RESOURCE_BYTES} bytes")));
    }

    let mut data = Memory::read(stream.take(bytes + 1), bytes.min(length.unwrap_or(0)) as usize)?;
    if data.len() as u64 != bytes {
        let found =
            if data.len() as u64 > bytes { "more".into() } else { format!("only {}", data.len()) };
        return Err(invalid(format!(
            "its header promises {bytes} bytes of data, but {found} follow"
        )));
    }
    if header.order() == Order::Fortran {
        data = in_c_order(&data, &layout.shape, item);
    }
    swap_foreign(&layout.dtype, &mut data);
    Ok((layout, data))
}

/// The file for `data`, which is as [`read`] gives it.
pub(super) fn encode(layout: &Layout, data: &[u8]) -> io::Result<Vec<u8>> {
    let options = WriteOptions::new_header_only().dtype(layout.dtype.clone()).shape(&layout.shape);
    let mut file = options.writer(Vec::new()).write_header_only()?;
    let start = file.len();
    file.extend_from_slice(data);
    swap_foreign(&layout.dtype, &mut file[start..]);
    Ok(file)
}

/// Reorders items of so many bytes, whose first index runs fastest, so that the last one does.
fn in_c_order(data: &[u8], shape: &[u64], item: usize) -> Memory {
    // There may be thousands of axes, but only a few can be longer than 1.
    let shape = Vec::from_iter(shape.iter().copied().filter(|&side| side > 1));
    let mut ordered = Memory::zeros(data.len());
    for (position, target) in (0..).zip(ordered.chunks_exact_mut(item.max(1))) {
        let sides = shape.iter().rev();
        let (_, source) = sides
            .fold((position, 0), |(rest, source), side| (rest / side, source * side + rest % side));
        target.copy_from_slice(&data[source as usize * item..][..item]);
    }
    ordered
}

/// Reverses the bytes of each number that `dtype` keeps in the other order than the machine's.
fn swap_foreign(dtype: &DType, data: &mut [u8]) {
    if let Some(swap) = Swap::of(dtype) {
        swap.apply(data);
    }
}

/// Where an array has numbers in the foreign byte order.
enum Swap {
    /// It is all numbers of so many bytes.
    Numbers(usize),
    /// It is records of so many bytes, with such numbers in these fields.
    Records(usize, Vec<(Range<usize>, Self)>),
}

impl Swap {
    fn of(dtype: &DType) -> Option<Self> {
        let size = |dtype: &DType| dtype.num_bytes().expect("there are no objects");
        let mut element = dtype;
        while let DType::Array(_, inner) = element {
            element = inner;
        }
        match element {
            _ if size(dtype) == 0 => None,
            DType::Plain(ty) => {
                let number = match ty.type_char() {
                    TypeChar::Complex => size(element) / 2,
                    TypeChar::UnicodeStr => size_of::<char>(),
                    TypeChar::ByteStr | TypeChar::RawData => 1,
                    _ => size(element),
                };
                let native = [Endianness::Irrelevant, Endianness::of_machine()];
                (!native.contains(&ty.endianness())).then_some(Self::Numbers(number))
            }
            DType::Record(fields) => {
                let mut end = 0;
                let foreign = Vec::from_iter(fields.iter().filter_map(|field| {
                    let start = end;
                    end += size(&field.dtype);
                    Some((start..end, Self::of(&field.dtype)?))
                }));
                (!foreign.is_empty()).then_some(Self::Records(end, foreign))
            }
            DType::Array(..) => unreachable!("the element is no array"),
        }
    }

    fn apply(&self, data: &mut [u8]) {
        match self {
            Self::Numbers(bytes) => data.chunks_exact_mut(*bytes).for_each(<[u8]>::reverse),
            Self::Records(bytes, fields) => {
                for record in data.chunks_exact_mut(*bytes) {
                    fields.iter().for_each(|(place, swap)| swap.apply(&mut record[place.clone()]));
                }
            }
        }
    }
}
