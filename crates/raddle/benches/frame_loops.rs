//! Per-frame programs over a 1080p plane, against the same loops in Rust.
//!
//! Each job is written in Rust twice: with the floats and checked indices that the pixel languages
//! have, and with integers, as one would write it by hand.

use std::hint::black_box;
use std::time::{Duration, Instant};

use raddle::pixel::{
    CpuTarget, Family, Frame, FrameFilter, Inputs, Options, Property, Sample, Shape, Syntax, Text,
};

const WIDTH: usize = 1920;
const HEIGHT: usize = 1080;
const ROUNDS: usize = 25;

const HISTOGRAM: &str = "
    counts = new(256)
    for (y = 0; y < $height; y += 1) {
        for (x = 0; x < $width; x += 1) { counts[dyn($x, x, y, 0)] += 1 }
    }
    most = 0
    for (i = 0; i < 256; i += 1) { most = max(most, counts[i]) }
    set_propi(Result, most)";

const FLOOD_FILL: &str = "
    seen = new($width * $height); xs = new($width * $height); ys = new($width * $height)
    function visit(x, y, depth) {
        if (x < 0 || x >= $width || y < 0 || y >= $height) { return depth }
        if (seen[y * $width + x] || dyn($x, x, y, 0) >= 150) { return depth }
        seen[y * $width + x] = 1; xs[depth] = x; ys[depth] = y
        return depth + 1
    }
    area = 0
    for (depth = visit(0, 0, 0); depth > 0; area += 1) {
        depth -= 1; x = xs[depth]; y = ys[depth]
        depth = visit(x, y - 1, depth); depth = visit(x, y + 1, depth)
        depth = visit(x - 1, y, depth); depth = visit(x + 1, y, depth)
    }
    set_propi(Result, area)";

/// One way of doing a job: it takes the plane, and gives the result.
type Version<'a> = &'a mut dyn FnMut(&[u8]) -> usize;

/// The numbers that a version computes with.
trait Number:
    Copy
    + Default
    + PartialOrd
    + From<i16>
    + std::ops::Add<Output = Self>
    + std::ops::Mul<Output = Self>
{
    fn index(self) -> usize;
}

impl Number for f32 {
    fn index(self) -> usize {
        self as i32 as usize
    }
}

impl Number for i32 {
    fn index(self) -> usize {
        self as usize
    }
}

fn histogram<T: Number>(plane: &[u8]) -> usize {
    let [zero, one, width, height] = [0, 1, WIDTH as i16, HEIGHT as i16].map(T::from);
    let (mut counts, mut y) = ([zero; 256], zero);
    while y < height {
        let mut x = zero;
        while x < width {
            let count = &mut counts[usize::from(plane[y.index() * WIDTH + x.index()])];
            (*count, x) = (*count + one, x + one);
        }
        y = y + one;
    }
    counts.into_iter().map(T::index).max().unwrap_or(0)
}

fn flood_fill<T: Number>(plane: &[u8], arrays: &mut [Vec<T>; 3]) -> usize {
    let [zero, one, back, width, height] = [0, 1, -1, WIDTH as i16, HEIGHT as i16].map(T::from);
    arrays.iter_mut().for_each(|array| array.fill(zero));
    let visit = |[seen, xs, ys]: &mut [Vec<T>; 3], x: T, y: T, depth: T| {
        if x < zero || x >= width || y < zero || y >= height {
            return depth;
        }
        let at = (y * width + x).index();
        if seen[at] != zero || plane[y.index() * WIDTH + x.index()] >= 150 {
            return depth;
        }
        (seen[at], xs[depth.index()], ys[depth.index()]) = (one, x, y);
        depth + one
    };
    let (mut depth, mut area) = (visit(arrays, zero, zero, zero), zero);
    while depth > zero {
        depth = depth + back;
        let (x, y) = (arrays[1][depth.index()], arrays[2][depth.index()]);
        for (x, y) in [(x, y + back), (x, y + one), (x + back, y), (x + one, y)] {
            depth = visit(arrays, x, y, depth);
        }
        area = area + one;
    }
    area.index()
}

/// A shaded ground with grain, and bright discs on it.
fn picture() -> Frame {
    let mut frame =
        Frame::new(Shape::new(Family::Gray, Sample::Integer(8), WIDTH as u32, HEIGHT as u32));
    let mut rng = fastrand::Rng::with_seed(0);
    for (at, sample) in frame.bytes_mut().iter_mut().enumerate() {
        let (x, y) = (at % WIDTH, at / WIDTH);
        let in_disc = (x % 90).abs_diff(45).pow(2) + (y % 90).abs_diff(45).pow(2) < 900;
        *sample = (x / 30 + y / 30) as u8 + rng.u8(..24) + if in_disc { 130 } else { 0 };
    }
    frame
}

fn compare(name: &str, text: &str, frames: &[Frame], rust: [Version; 2]) {
    let (shape, options) =
        (frames[0].shape(), Options { syntax: Syntax::Infix, ..Options::default() });
    let target = CpuTarget::from_env().expect("a valid RADDLE_CPU");
    let filter =
        FrameFilter::new(Text { name, text }, &[shape], shape.sample, &options, target).unwrap();
    let mut output = Frame::new(shape);
    let mut ours = |_: &[u8]| {
        filter.run(&Inputs { number: 0, frames }, &mut output).unwrap();
        let Property::Integer(result) = output.properties[c"Result"] else { unreachable!() };
        result as usize
    };
    let ([floats, integers], expected) = (rust, ours(&[]));
    let (mut versions, mut best): ([Version; 3], _) =
        ([&mut ours, floats, integers], [Duration::MAX; 3]);
    for _ in 0..ROUNDS {
        for (version, best) in versions.iter_mut().zip(&mut best) {
            let start = Instant::now();
            assert_eq!(version(black_box(frames[0].bytes())), expected);
            *best = start.elapsed().min(*best);
        }
    }
    let [ours, floats, integers] = best.map(|time| time.as_secs_f64() * 1e3);
    println!(
        "{name:12} {ours:6.2} ms; Rust with floats {floats:6.2} ms ({:.2}x), with integers {integers:6.2} ms ({:.2}x)",
        ours / floats,
        ours / integers
    );
}

fn main() {
    let frames = [picture()];
    compare("histogram", HISTOGRAM, &frames, [&mut histogram::<f32>, &mut histogram::<i32>]);
    let mut floats = [(); 3].map(|()| vec![0.0; WIDTH * HEIGHT]);
    let mut integers = [(); 3].map(|()| vec![0; WIDTH * HEIGHT]);
    let fills: [Version; 2] = [&mut |plane| flood_fill(plane, &mut floats), &mut |plane| {
        flood_fill(plane, &mut integers)
    }];
    compare("flood fill", FLOOD_FILL, &frames, fills);
}
