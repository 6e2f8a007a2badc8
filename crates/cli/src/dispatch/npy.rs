//! NumPy's `*.npy` files. A shader sees an array's elements in C order and in the machine's byte
//! order, however the file holds them.

use std::io::{self, Read};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};
use raddle::compute::MAX_RESOURCE_BYTES;
use raddle::ir::Scalar;

use super::memory::Memory;
use crate::picture::invalid;

/// The longest header. NumPy itself refuses those over 10,000 bytes, unless it is told otherwise.
const HEADER_BYTES: u64 = 1 << 16;
/// How deeply its brackets may nest, which is enough for records within records within records.
const HEADER_DEPTH: u32 = 10;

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

/// Takes the header off the `start` of a file.
fn parse_header(start: &mut &[u8]) -> Result<NpyHeader, String> {
    // The parser takes exponential time in the depth. The text follows the version and its length.
    let text = start.iter().skip(10).take_while(|&&byte| byte != b'\n');
    let mut depths = text.scan(0u32, |depth, byte| {
        *depth = (*depth + u32::from(b"([{".contains(byte)))
            .saturating_sub(b")]}".contains(byte).into());
        Some(*depth)
    });
    if depths.any(|depth| depth > HEADER_DEPTH) {
        return Err("its brackets nest too deeply".into());
    }
    NpyHeader::from_reader(start).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => "it is cut short or too long".into(),
        // The rest draws the header, which may hold anything, on several lines.
        _ => error.to_string().split([':', '\n']).next().unwrap_or_default().into(),
    })
}

pub(super) fn read(mut stream: impl Read) -> io::Result<(Layout, Memory)> {
    let mut start = Vec::new();
    stream.by_ref().take(HEADER_BYTES).read_to_end(&mut start)?;
    let mut start = &start[..];
    let header = parse_header(&mut start)
        .map_err(|cause| invalid(format!("it has no valid NumPy header: {cause}")))?;
    let layout = Layout { dtype: header.dtype(), shape: header.shape().into() };
    let item = layout.dtype.num_bytes().filter(|_| !header.uses_pickled_array());
    let item = item.ok_or_else(|| invalid("it holds Python objects, and not numbers"))?;
    let bytes = layout.shape.iter().fold(item as u64, |all, &side| all.saturating_mul(side));
    if bytes > MAX_RESOURCE_BYTES as u64 {
        return Err(invalid(format!("its array is over the limit of {MAX_RESOURCE_BYTES} bytes")));
    }

    let mut data = Memory::read(start.chain(stream).take(bytes + 1), bytes as usize)?;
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
    let size = |dtype: &DType| dtype.num_bytes().expect("there are no objects");
    match dtype {
        DType::Plain(ty)
            if [Endianness::Irrelevant, Endianness::of_machine()].contains(&ty.endianness()) => {}
        DType::Plain(ty) => {
            let number = match ty.type_char() {
                TypeChar::Complex => size(dtype) / 2,
                TypeChar::UnicodeStr => size_of::<char>(),
                TypeChar::ByteStr | TypeChar::RawData => 1,
                _ => size(dtype),
            };
            data.chunks_exact_mut(number.max(1)).for_each(<[u8]>::reverse);
        }
        DType::Array(_, element) => swap_foreign(element, data),
        DType::Record(fields) => {
            let sizes: Vec<_> = fields.iter().map(|field| size(&field.dtype)).collect();
            for mut record in data.chunks_exact_mut(size(dtype).max(1)) {
                for (field, &bytes) in fields.iter().zip(&sizes) {
                    swap_foreign(&field.dtype, record.split_off_mut(..bytes).expect("fields fit"));
                }
            }
        }
    }
}
