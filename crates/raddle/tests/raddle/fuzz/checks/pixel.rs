//! A pixel program is refused with a message, or else every target computes the same frame from it.
//!
//! The input is the program's text. If a byte `0xFF` follows, the rest seeds the choice of clips
//! and options.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};

use fastrand::Rng;
use raddle::pixel::vulkan::Traits;
use raddle::pixel::{
    Boundary, CpuFilter, CpuTarget, Error, Family, Filter, Formula, FrameFilter, FrameInfo, Frames,
    Mode, Options, Plane, PlaneMut, Property, Sample, Shape, Syntax, Text,
};
use raddle_ir::kernel::Storage;
use raddle_testkit::Fenced;

const SAMPLES: [Sample; 6] = {
    use Sample::{Float, Half, Integer};
    [Integer(8), Integer(10), Integer(16), Integer(32), Half, Float]
};

pub fn postfix(data: &[u8]) {
    check(data, Syntax::Postfix);
}

pub fn infix(data: &[u8]) {
    check(data, Syntax::Infix);
}

fn check(data: &[u8], syntax: Syntax) {
    let (text, choices) =
        data.split_at(data.iter().position(|&it| it == 0xFF).unwrap_or(data.len()));
    let text = Text { name: "program", text: &String::from_utf8_lossy(text) };
    let rng = &mut Rng::with_seed(choices.iter().fold(0, |seed, &it| seed << 8 | u64::from(it)));
    let options = Options {
        syntax,
        boundary: if rng.bool() { Boundary::Clamp } else { Boundary::Mirror },
        integers: rng.u8(..4) == 0,
        max_jumps: Some(100),
        macros: Vec::new(),
    };
    // Macros that never end take a while to refuse, so once is enough.
    let expansion = (syntax == Syntax::Infix).then(|| text.preprocess(Mode::Sample, &options));
    if matches!(expansion, Some(Err(error)) if error.to_string().contains("error: macros")) {
        return;
    }
    let case = Case::new(rng, options);
    case.per_sample(text, rng.u8(..4) == 0);
    case.per_frame(text);
    if syntax == Syntax::Postfix {
        agree(|target| {
            let formula = Formula::new(text, case.shapes.len(), target)?;
            Ok(format!("{:?}", formula.evaluate(&case, case.shapes[0].size)?))
        });
    }
    for mode in [Mode::Sample, Mode::Frame] {
        if let Ok((postfix, _)) = text.to_postfix(mode, &case.options) {
            let options = Options { syntax: Syntax::Postfix, ..case.options.clone() };
            let again =
                Text { name: "its postfix form", text: &postfix }.to_postfix(mode, &options);
            assert_eq!(again.map(|it| it.0).as_ref(), Ok(&postfix));
        }
    }
}

/// Checks that `run` gives the same on each target as on the interpreter.
fn agree<T: PartialEq + std::fmt::Debug>(run: impl Fn(CpuTarget) -> Result<T, Error>) {
    let expected = run(CpuTarget::Interpreter);
    if let Err(Error::Program(message)) = &expected {
        return assert!(message.contains("error"), "{message}");
    }
    for target in raddle_testkit::targets() {
        assert_eq!(run(target), expected, "{target} differs from the interpreter");
    }
}

/// Clips whose planes lie against guard pages, and the options of a program that reads them.
struct Case {
    shapes: Vec<Shape>,
    planes: Vec<Fenced>,
    properties: BTreeMap<CString, Property>,
    output: Shape,
    options: Options,
}

impl Case {
    fn new(rng: &mut Rng, options: Options) -> Self {
        let (width, height) = (rng.choice([1, 5, 17, 70]).unwrap(), rng.u32(1..4));
        let mut shape = || Shape::new(Family::Gray, rng.choice(SAMPLES).unwrap(), width, height);
        let (shapes, output) = (vec![shape(), shape(), shape()], shape());
        let planes = shapes.iter().map(|shape| {
            let (mut bytes, storage) = (vec![0; shape.bytes()], shape.sample.storage());
            for sample in bytes.chunks_mut(storage.bytes()) {
                let bits = match shape.sample {
                    Sample::Integer(bits) => rng.u32(..) >> rng.u8(32 - bits..32),
                    _ => (f32::from(rng.i8(..)) / 8.0).to_bits(),
                };
                storage.store(sample, bits);
            }
            Fenced::new(&bytes, rng.bool())
        });
        let properties = [(c"a", Property::Integer(3)), (c"b", Property::Float(-0.5))];
        let properties = properties.map(|(key, value)| (key.to_owned(), value)).into();
        Self { planes: planes.collect(), shapes, properties, output, options }
    }

    fn per_sample(&self, text: Text, on_vulkan: bool) {
        let filter = Filter::with_names(&[text], &self.shapes, self.output.sample, &self.options);
        agree(|target| {
            let compiled = CpuFilter::new(filter.as_ref().map_err(Error::clone)?, target);
            self.draw(|plane| compiled.run_plane(0, self, plane, 1))
        });
        let traits = Traits { float_controls: true, ..Traits::default() };
        if let Some(filter) = filter.ok().filter(|_| on_vulkan) {
            let source = filter.glsl(traits);
            assert!(!source.contains("invalid IR") && !source.contains("at offset"), "{source}");
        }
    }

    fn per_frame(&self, text: Text) {
        agree(|target| {
            let filter =
                FrameFilter::new(text, &self.shapes, self.output.sample, &self.options, target)?;
            self.draw(|plane| {
                filter.run_planes(self, [(0, plane)].into_iter()).map(|it| format!("{it:?}"))
            })
        });
    }

    /// What `run` returns, and the samples that it writes, with all NaNs alike.
    fn draw<T>(&self, run: impl Fn(PlaneMut) -> Result<T, Error>) -> Result<(T, Vec<u32>), Error> {
        let mut data = Fenced::new(&vec![0x5a; self.output.bytes()], true);
        let result = run(PlaneMut { data: &mut data, stride: self.output.row_bytes(0) })?;
        let storage = self.output.sample.storage();
        let is_float = matches!(storage, Storage::F16 | Storage::F32);
        let samples = data.chunks(storage.bytes()).map(|it| storage.load(it));
        let alike = |bits| if is_float && f32::from_bits(bits).is_nan() { u32::MAX } else { bits };
        Ok((result, samples.map(alike).collect()))
    }
}

impl FrameInfo for Case {
    fn number(&self) -> i32 {
        7
    }

    fn property(&self, _: usize, key: &CStr) -> Option<Property> {
        self.properties.get(key).copied()
    }
}

impl Frames for Case {
    fn plane(&self, clip: usize, _: usize) -> Plane<'_> {
        Plane { data: &self.planes[clip], stride: self.shapes[clip].row_bytes(0) }
    }
}
