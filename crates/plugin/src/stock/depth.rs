//! Conversions of depth and range without dither: by a resizer, whose kernel then has no effect, or by vszip.

use std::ffi::CStr;

use raddle::graph::{Graph, Image, Operation};
use raddle::pixel::{Family, Sample, Shape};

use super::{Replacement, Request, is_chroma};
use crate::graph::{Inspection, Properties, Recipe, Upstream, Variant};
use crate::vs::{Map, OwnedMap, RGB, UNSPECIFIED};

/// Its variant is 1 for an input of full range, and 0 for limited range.
struct Conversion {
    from: Shape,
    to: Sample,
    /// Whether a frame without `_Range` has full range.
    is_full_by_default: bool,
    /// Whether the output has full range, unless it keeps the input's.
    makes_full: Option<bool>,
}

pub(super) fn convert(request: &Request<'_>) -> Replacement {
    let from = request.clip(c"clip").info().shape().expect("its clip is constant");
    let is_harmless = |key: &CStr| match key.to_bytes() {
        b"clip" | b"format" | b"width" | b"height" | b"range" | b"range_in" => true,
        b"filter_param_a" | b"filter_param_b" => true,
        b"dither_type" => request.args.texts(key) == ["none"],
        _ => false,
    };
    let has_same_planes = Shape { sample: from.sample, ..request.shape } == from;
    if !has_same_planes || !request.args.keys().iter().all(|key| is_harmless(key)) {
        return Err("it does more than convert the depth or range without dither");
    }
    let range = |key| match request.args.integer(key) {
        None | Some(0 | 1) => Ok(request.args.integer(key).map(|range| range == 1)),
        Some(_) => Err("its range is not known"),
    };
    let is_full_by_default = range(c"range_in")?.unwrap_or(from.family == Family::Rgb);
    let (to, makes_full) = (request.shape.sample, range(c"range")?);
    Ok((
        Box::new(Conversion { from, to, is_full_by_default, makes_full }),
        request.inputs(&[c"clip"]),
    ))
}

impl Conversion {
    /// Whether the original would take a frame with these properties, and treat it as [`Self::inspect`] does.
    fn is_ordinary(&self, properties: &Map) -> bool {
        let within =
            |key, values: &[i64]| properties.integer(key).is_none_or(|it| values.contains(&it));
        let is_small =
            |key| properties.integer(key).is_none_or(|it| (0..=i32::MAX.into()).contains(&it));
        // Each field of an interlaced frame must have whole rows of chroma.
        let has_fields = self.from.size.height.is_multiple_of(2 << self.from.subsampling[1]);
        within(c"_Range", &[0, 1])
            && within(c"_ChromaLocation", &[0, 1, 2, 3, 4, 5])
            && within(c"_Field", &[0, 1])
            && within(c"_FieldBased", if has_fields { &[0, 1, 2] } else { &[0] })
            && (self.from.family != Family::Rgb || within(c"_Matrix", &[RGB, UNSPECIFIED]))
            && [c"_Matrix", c"_Transfer", c"_Primaries", c"_SARNum", c"_SARDen"]
                .into_iter()
                .all(is_small)
    }
}

impl Recipe for Conversion {
    fn inspect(&self, inputs: &dyn Upstream) -> Option<Inspection> {
        let old = Some(inputs.properties(0)).filter(|it| self.is_ordinary(it))?;
        let is_full = old.integer(c"_Range").map_or(self.is_full_by_default, |range| range == 1);
        let mut properties = OwnedMap::copy_of(old);
        let new = properties.get_mut();
        let mut set = |key, value| new.set_integer(key, value);
        let kept = |key, default| Some(old.integer(key).unwrap_or(default));

        set(c"_Range", Some(self.makes_full.unwrap_or(is_full).into()));
        let is_rgb = self.from.family == Family::Rgb;
        set(c"_Matrix", if is_rgb { Some(RGB) } else { kept(c"_Matrix", UNSPECIFIED) });
        set(c"_Transfer", kept(c"_Transfer", UNSPECIFIED));
        set(c"_Primaries", kept(c"_Primaries", UNSPECIFIED));
        set(
            c"_ChromaLocation",
            kept(c"_ChromaLocation", 0).filter(|_| self.from.subsampling != [0, 0]),
        );
        // The aspect ratio of a sample is reduced, or dropped if it is not complete.
        let keys = [c"_SARNum", c"_SARDen"];
        let ratio = keys.map(|key| old.integer(key).unwrap_or(0));
        for (key, term) in keys.into_iter().zip(ratio) {
            set(key, (!ratio.contains(&0)).then(|| term / gcd(ratio[0], ratio[1])));
        }
        Some(Inspection { properties: Properties::Own(properties), variant: is_full.into() })
    }

    fn plane(
        &self,
        graph: &mut Graph,
        plane: usize,
        variant: Variant,
        input: &dyn Fn(usize, usize) -> Image,
    ) -> Image {
        let (is_full, is_chroma) = (variant == 1, is_chroma(self.from, plane));
        let from = levels(self.from.sample, is_full, is_chroma);
        let to = levels(self.to, self.makes_full.unwrap_or(is_full), is_chroma);
        if (self.from.sample, from) == (self.to, to) {
            return input(0, plane);
        }
        let (factor, offset) = from.mapped_to(to);
        let operation = Operation::Convert { to: self.to, factor, offset, is_fused: true };
        graph.apply(&operation, self.from.sample, &[input(0, plane)])
    }
}

/// The conversion of `vszip.Dither`, which takes its ranges from its arguments.
struct Undithered {
    from: Shape,
    to: Sample,
    /// Whether the input and the output have full range.
    are_full: [bool; 2],
}

pub(super) fn vszip_dither(request: &Request<'_>) -> Replacement {
    let from = request.clip(c"clip").info().shape().expect("its clip is constant");
    let (Some(source), Some(target)) =
        (request.args.integer(c"fulls"), request.args.integer(c"fulld"))
    else {
        return Err("it does not name both ranges");
    };
    let (to, are_full) = (request.shape.sample, [source != 0, target != 0]);
    let is_plain = match (from.sample, to) {
        (Sample::Half, _) | (_, Sample::Half) => return Err("it has its own rounding of halves"),
        // What loses no digit gets no dither.
        (_, Sample::Float) => true,
        (Sample::Integer(less), Sample::Integer(more))
            if less <= more && are_full == [false; 2] =>
        {
            true
        }
        _ => request.args.integer(c"dither_type") == Some(0),
    };
    if !is_plain {
        return Err("it dithers");
    }
    Ok((Box::new(Undithered { from, to, are_full }), request.inputs(&[c"clip"])))
}

impl Recipe for Undithered {
    fn inspect(&self, inputs: &dyn Upstream) -> Option<Inspection> {
        let mut properties = OwnedMap::copy_of(inputs.properties(0));
        properties.get_mut().set_integer(c"_Range", Some(self.are_full[1].into()));
        Some(Inspection { properties: Properties::Own(properties), variant: 0 })
    }

    fn plane(
        &self,
        graph: &mut Graph,
        plane: usize,
        _: Variant,
        input: &dyn Fn(usize, usize) -> Image,
    ) -> Image {
        let is_chroma = is_chroma(self.from, plane);
        let from = levels(self.from.sample, self.are_full[0], is_chroma);
        let to = levels(self.to, self.are_full[1], is_chroma);
        if (self.from.sample, from) == (self.to, to) {
            return input(0, plane);
        }
        let (factor, mut offset) = from.mapped_to(to);
        // Between limited ranges it shifts, and rounds ties up. Half a step more has that effect.
        let has_integers = ![self.from.sample, self.to].contains(&Sample::Float);
        if has_integers && self.are_full == [false; 2] && factor < 1.0 {
            offset += factor / 2.0;
        }
        let is_fused = self.to != Sample::Float;
        let operation = Operation::Convert { to: self.to, factor, offset, is_fused };
        graph.apply(&operation, self.from.sample, &[input(0, plane)])
    }
}

/// The sample that stands for black or for no colour, and the distance that stands for 1.
#[derive(Clone, Copy, PartialEq)]
struct Levels {
    zero: f64,
    span: f64,
}

impl Levels {
    /// The factor and the offset that take these to `other`.
    fn mapped_to(self, other: Self) -> (f32, f32) {
        let factor = other.span / self.span;
        (factor as f32, (other.zero - self.zero * factor) as f32)
    }
}

fn levels(sample: Sample, is_full: bool, is_chroma: bool) -> Levels {
    let Sample::Integer(bits) = sample else { return Levels { zero: 0.0, span: 1.0 } };
    let unit = f64::from(1 << (bits - 8));
    let [zero, span] = match (is_full, is_chroma) {
        (false, false) => [16.0 * unit, 219.0 * unit],
        (false, true) => [128.0 * unit, 224.0 * unit],
        (true, false) => [0.0, 256.0 * unit - 1.0],
        (true, true) => [128.0 * unit, 256.0 * unit - 1.0],
    };
    Levels { zero, span }
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
