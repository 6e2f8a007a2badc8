//! Random programs give the same samples on every back end, and those that the text describes.
//! `RADDLE_SEEDS` sets how many are tried.

use raddle::pixel::vulkan::Traits;
use raddle::pixel::{CpuTarget, Error, Filter, Frame, FrameFilter, Inputs, Text};
use raddle_testkit::{seeds, targets};

use super::evaluator::{NUMBER, evaluate};
use super::generator::{Case, frame_program};
use super::{difference, gpu, run_cpu, run_gpu};

/// A case, compiled, and the name by which a failure finds it again.
struct Trial {
    case: Case,
    filter: Filter,
    name: String,
}

impl Trial {
    fn new(seed: u64, exact: bool) -> Self {
        let case = Case::new(seed, exact);
        let shapes: Vec<_> = case.frames.iter().map(Frame::shape).collect();
        let name = format!(
            "seed {seed}: {}\n{shapes:?}\nto {:?} with {:?}",
            case.text, case.output, case.options
        );
        let filter = Filter::new(&[&case.text], &shapes, case.output, &case.options);
        Self { filter: filter.unwrap_or_else(|error| panic!("{name}\n{error}")), case, name }
    }

    fn inputs(&self) -> Inputs<'_> {
        Inputs { number: NUMBER, frames: &self.case.frames }
    }

    fn interpret(&self) -> Option<Frame> {
        run_cpu(&self.filter, &self.inputs(), CpuTarget::Interpreter, 1).ok()
    }

    #[track_caller]
    fn check(&self, what: &str, result: Result<Frame, Error>, expected: Option<&Frame>) {
        match (result, expected) {
            (Ok(frame), Some(expected)) => {
                assert_eq!(difference(&frame, expected), None, "{what}, {}", self.name)
            }
            (Err(Error::TooManyJumps(_)), None) => {}
            (result, _) => panic!("{what} gave {:?}, {}", result.map(|_| "a frame"), self.name),
        }
    }
}

#[test]
fn the_compiler_agrees_with_the_text() {
    for trial in seeds(250).map(|seed| Trial::new(seed, true)) {
        let result = run_cpu(&trial.filter, &trial.inputs(), CpuTarget::Interpreter, 1);
        trial.check("the interpreter", result, evaluate(&trial.case).as_ref());
    }
}

#[test]
fn machine_code_agrees_with_the_interpreter() {
    for seed in seeds(300) {
        let trial = Trial::new(seed, seed % 3 == 0);
        let (expected, threads) = (trial.interpret(), if seed % 5 == 0 { 3 } else { 1 });
        for target in targets() {
            let result = run_cpu(&trial.filter, &trial.inputs(), target, threads);
            trial.check(target.name(), result, expected.as_ref());
        }
    }
}

#[test]
fn per_frame_code_agrees_with_the_interpreter() {
    for seed in seeds(300) {
        let (case, text) = (Case::new(seed, true), frame_program(seed));
        let shapes: Vec<_> = case.frames.iter().map(Frame::shape).collect();
        let run = |target| {
            let text = Text { name: "", text: &text };
            let filter =
                FrameFilter::new(text, &shapes, case.output, &case.options, target).unwrap();
            let mut output = Frame::new(filter.output());
            let result = filter.run(&Inputs { number: NUMBER, frames: &case.frames }, &mut output);
            assert_eq!(filter.fallback_reason(), None);
            (result.map(|()| format!("{:?}", output.properties)), output)
        };
        let (expected, samples) = run(CpuTarget::Interpreter);
        for target in targets() {
            let (properties, output) = run(target);
            assert_eq!(properties, expected, "{target}, seed {seed}: {text}");
            assert!(
                expected.is_err() || difference(&output, &samples).is_none(),
                "{target}, seed {seed}: {text}"
            );
        }
    }
}

#[test]
fn vulkan_agrees_with_the_interpreter() {
    let Some(gpu) = gpu() else { return };
    for trial in seeds(40).map(|seed| Trial::new(seed, true)) {
        trial.check(
            "Vulkan",
            run_gpu(&trial.filter, &trial.inputs(), gpu),
            trial.interpret().as_ref(),
        );
    }
}

#[test]
fn shaders_are_valid() {
    for seed in seeds(60) {
        let [ieee_division, emulated, float_controls, small_groups] =
            [2, 4, 8, 16].map(|bit| seed & bit != 0);
        let traits = Traits { ieee_division, float_controls, emulated, small_groups };
        let passes = Trial::new(seed, seed % 2 == 0).filter.shaders(0, traits).unwrap().unwrap();
        for pass in passes.passes {
            raddle_testkit::validate(pass.kernel.words(), "vulkan1.2");
        }
    }
}
