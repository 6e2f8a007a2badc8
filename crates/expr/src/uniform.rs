//! What a program learns about a frame besides its samples.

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
    /// Something that is no number.
    Other,
}

/// The frames that a run is about, one of each clip.
pub trait FrameInfo {
    /// The number of the frame being made.
    fn number(&self) -> i32;

    /// The property `key` of the frame of `clip`, if it has one.
    fn property(&self, clip: usize, key: &CStr) -> Option<Property>;
}

/// A frame number stands for frames without properties.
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
        /// Whether 0 stands for a property that is missing or no number, instead of NaN.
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
    /// Its bits for the given frames, of which the first has this size.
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
                found.is_some_and(|it| !numeric || it != Property::Other).into()
            }
        }
    }

    /// The clip whose frame it is taken from, if any.
    pub fn clip(&self) -> Option<usize> {
        match *self {
            Self::Property { clip, .. } | Self::HasProperty { clip, .. } => Some(clip),
            _ => None,
        }
    }

    /// The names of the properties whose values are among `uniforms`, but not their existence.
    pub fn needed_properties<'a>(
        uniforms: impl IntoIterator<Item = &'a Self>,
    ) -> BTreeSet<CString> {
        let [mut read, mut tested] = [(); 2].map(|()| BTreeSet::new());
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
    pub(crate) fn slot(&mut self, uniform: Uniform) -> u32 {
        *self.slots.entry(uniform).or_insert_with_key(|uniform| {
            self.list.push(uniform.clone());
            self.list.len() as u32 - 1
        })
    }
}
