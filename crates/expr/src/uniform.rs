//! Uniforms: the values that are the same for a whole run of a kernel, such as the frame's number
//! and properties. Lowering lists those that a program reads, and the host fills them in.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString};

use raddle_ir::Type;
use raddle_ir::kernel::Size;
use rustc_hash::FxHashMap;

/// A property of a frame, as far as a program can see it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Property {
    /// An integer, or the first of several.
    Integer(i64),
    /// A float, or the first of several.
    Float(f64),
    /// The first byte of some data, or 0 if it is empty.
    Data(u8),
    /// A property that cannot be read as a number.
    Other,
}

/// The number and properties of the input frames of one run, which has one frame of each clip.
pub trait FrameInfo {
    /// The number of the frame being made.
    fn number(&self) -> i32;

    /// The property `key` of the frame of `clip`, if it has one.
    fn property(&self, clip: usize, key: &CStr) -> Option<Property>;
}

/// A bare frame number describes frames that have no properties.
impl FrameInfo for i32 {
    fn number(&self) -> i32 {
        *self
    }

    fn property(&self, _: usize, _: &CStr) -> Option<Property> {
        None
    }
}

/// A value that the host gives a kernel for a whole run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Uniform {
    /// The frame number, as an `i32`.
    FrameNumber,
    /// The width of the frame, as an `i32`.
    Width,
    /// The height of the frame, as an `i32`.
    Height,
    /// A property, as an `f32`.
    Property {
        /// The clip whose frame has it.
        clip: usize,
        /// Its name.
        key: CString,
        /// Whether a property that is missing or not a number reads as 0 instead of NaN.
        missing_is_zero: bool,
    },
    /// Whether a property exists, as an `i32` that is 0 or 1.
    HasProperty {
        /// The clip whose frame has it.
        clip: usize,
        /// Its name.
        key: CString,
        /// Whether it counts only if it can be read as a number.
        numeric: bool,
    },
}

impl Uniform {
    /// The bits to pass to the kernel for these frames. `size` is that of the first clip's frame.
    pub fn bits(&self, frames: &dyn FrameInfo, size: Size) -> u32 {
        match self {
            Self::FrameNumber => frames.number().cast_unsigned(),
            Self::Width => size.width,
            Self::Height => size.height,
            Self::Property { clip, key, missing_is_zero } => {
                f32::to_bits(match frames.property(*clip, key) {
                    Some(Property::Integer(value)) => value as f32,
                    Some(Property::Float(value)) => value as f32,
                    Some(Property::Data(byte)) => byte.into(),
                    _ if *missing_is_zero => 0.0,
                    _ => f32::NAN,
                })
            }
            Self::HasProperty { clip, key, numeric } => {
                let found = frames.property(*clip, key);
                found.is_some_and(|property| !numeric || property != Property::Other).into()
            }
        }
    }

    /// The clip whose frame the value comes from, if any.
    pub fn clip(&self) -> Option<usize> {
        match *self {
            Self::Property { clip, .. } | Self::HasProperty { clip, .. } => Some(clip),
            _ => None,
        }
    }

    /// The names of the properties that `uniforms` read but never test for. A program most likely
    /// relies on those being there.
    pub fn needed_properties<'a>(
        uniforms: impl IntoIterator<Item = &'a Self>,
    ) -> BTreeSet<CString> {
        let mut read = BTreeSet::new();
        let mut tested = BTreeSet::new();
        for uniform in uniforms {
            match uniform {
                Self::Property { key, .. } => _ = read.insert(key.clone()),
                Self::HasProperty { key, .. } => _ = tested.insert(key.clone()),
                _ => {}
            }
        }
        &read - &tested
    }

    pub(crate) fn ty(&self) -> Type {
        if matches!(self, Self::Property { .. }) { Type::F32 } else { Type::I32 }
    }
}

/// The uniform slots of a program.
#[derive(Default)]
pub(crate) struct Uniforms {
    pub(crate) list: Vec<Uniform>,
    slots: FxHashMap<Uniform, u32>,
}

impl Uniforms {
    /// The slot of `uniform`, which is added if it is new.
    pub(crate) fn slot(&mut self, uniform: Uniform) -> u32 {
        *self.slots.entry(uniform).or_insert_with_key(|uniform| {
            self.list.push(uniform.clone());
            self.list.len() as u32 - 1
        })
    }
}
