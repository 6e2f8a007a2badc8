//! A chain of filters gives the same samples in one pass as one after another.

use fastrand::Rng;
use raddle::pixel::{CpuTarget, Family, Filter, Frame, Inputs, Options, Property, Sample, Shape};

use super::{difference, gpu, run_cpu, run_gpu};

const SAMPLES: [Sample; 6] = [
    Sample::Integer(8),
    Sample::Integer(8),
    Sample::Integer(10),
    Sample::Integer(16),
    Sample::Float,
    Sample::Float,
];

fn expression(rng: &mut Rng, depth: u32) -> String {
    let leaves =
        ["x", "x", "y", "y[1,-1]", "0.3", "2", "128", "x.Gain", "y.Gain", "N", "X", "x 0.3 *"];
    let Some(below) = depth.checked_sub(1) else { return rng.choice(leaves).unwrap().into() };
    let operators = [
        ("+", 2),
        ("+", 2),
        ("-", 2),
        ("*", 2),
        ("/", 2),
        ("min", 2),
        ("abs", 1),
        ("?", 3),
        ("pow", 2),
        ("log", 1),
    ];
    let (operator, arity) = rng.choice(operators).unwrap();
    (0..arity).map(|_| expression(rng, below) + " ").collect::<String>() + operator
}

fn filter(rng: &mut Rng, clips: [Shape; 2]) -> (Filter, Vec<String>) {
    let text = |_| match rng.u32(..6) {
        0 => String::new(),
        1 => expression(rng, 1) + " ## buf0[-1,0] y +",
        depth => expression(rng, depth / 2),
    };
    let texts: Vec<String> = (0..2).map(text).collect();
    let sample = if rng.bool() { clips[0].sample } else { rng.choice(SAMPLES).unwrap() };
    (Filter::new(&[&texts[0], &texts[1]], &clips, sample, &Options::default()).unwrap(), texts)
}

fn source(rng: &mut Rng) -> Frame {
    let mut frame = Frame::new(Shape::new(Family::Rgb, rng.choice(SAMPLES).unwrap(), 70, 2));
    frame.bytes_mut().fill_with(|| [0, 255, rng.u8(..), rng.u8(60..68)][rng.usize(..4)]);
    frame.properties.insert(c"Gain".into(), Property::Float(rng.f64() * 3.0));
    frame
}

#[test]
fn fused_chains_keep_every_rounding() {
    let mut targets = raddle_testkit::targets().into_iter().cycle();
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let target = targets.next().unwrap_or(CpuTarget::Interpreter);
        let run = |filter: &Filter, frames: &[Frame], target| {
            let mut output = run_cpu(filter, &Inputs { number: 5, frames }, target, 1).unwrap();
            output.properties.clone_from(&frames[0].properties);
            output
        };
        let mut clips = vec![source(rng), source(rng)];
        let (mut chain, mut texts) = filter(rng, [clips[0].shape(), clips[1].shape()]);
        let mut expected = run(&chain, &clips, CpuTarget::Interpreter);
        for _ in 0..2 {
            let (place, other) = (rng.usize(..2), source(rng));
            let mut frames = vec![other.clone(), other];
            frames[place] = expected;
            let (consumer, more) = filter(rng, [frames[0].shape(), frames[1].shape()]);
            texts.extend(more);
            expected = run(&consumer, &frames, CpuTarget::Interpreter);
            let positions: Vec<_> = std::iter::once(place).chain(2..=clips.len()).collect();
            let fused = consumer.fuse(place, &chain, &positions, target).unwrap();
            frames[place] = clips.remove(0);
            frames.append(&mut clips);
            (chain, clips) = (fused, frames);
            assert_eq!(
                difference(&run(&chain, &clips, target), &expected),
                None,
                "seed {seed}: {texts:?}"
            );
        }
    }
}

#[test]
fn a_fused_filter_runs_on_a_gpu() {
    let Some(gpu) = gpu() else { return };
    let mut input = Frame::new(Shape::new(Family::Gray, Sample::Integer(8), 4, 1));
    input.bytes_mut().copy_from_slice(&[10, 20, 200, 40]);
    let shape = input.shape();
    let [producer, consumer] = ["x 2 * N +", "x[1,0] ## buf0 N -"]
        .map(|text| Filter::new(&[text], &[shape], shape.sample, &Options::default()).unwrap());
    let fused = consumer.fuse(0, &producer, &[0], CpuTarget::best()).unwrap();
    let output = run_gpu(&fused, &Inputs { number: 5, frames: &[input] }, gpu).unwrap();
    assert_eq!(output.bytes(), [40, 250, 80, 80]);
}
