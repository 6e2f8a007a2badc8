//! Huge programs compile on a small stack, and bad ones get errors that say what to do.

use raddle::pixel::vulkan::Traits;
use raddle::pixel::{CpuFilter, CpuTarget, Error, Filter, Frame, Inputs, Options, Sample};

use super::{row, run_cpu, samples};

fn run(text: &str, value: f32) -> Result<f64, Error> {
    let frames = [row(&[value])];
    let filter = Filter::new(&[text], &[frames[0].shape()], Sample::Float, &Options::default())?;
    Ok(samples(&run_cpu(&filter, &Inputs { number: 0, frames: &frames }, CpuTarget::best(), 1)?)[0])
}

#[test]
fn a_long_chain_compiles() {
    assert_eq!(run(&format!("x{}", " 1 + x max".repeat(10_000)), 1.0), Ok(10_001.0));
}

#[test]
fn a_deep_stack_crosses_many_labels() {
    let branches: String = (0..500).map(|it| format!("x {it} > l{it}# 1 + #l{it} ")).collect();
    let text = format!("{}{branches}{}", "x ".repeat(20_000), "+ ".repeat(19_999));
    assert_eq!(run(&text, 2.0), Ok(40_498.0));
}

#[test]
fn a_wide_sort_compiles() {
    let items: String = (0..300).map(|it| format!("x {} * ", it * 7 % 300)).collect();
    assert_eq!(run(&format!("{items}sort300 drop100 swap199 drop199"), 2.0), Ok(200.0));
}

#[test]
fn what_is_too_large_is_refused() {
    let error = run(&format!("{}sort100000 drop99999", "x ".repeat(100_000)), 0.0).unwrap_err();
    assert!(error.to_string().contains("operations") && error.to_string().len() < 600, "{error}");
}

#[test]
fn jumps_that_carry_too_much_and_too_many_stages_are_refused() {
    let each = |item: &dyn Fn(usize) -> String| (0..2500).map(item).collect::<String>();
    let (set, sum) = (each(&|it| format!("0 v{it}! ")), each(&|it| format!("v{it}@ + ")));
    let changed = each(&|it| format!("x end# 1 v{it}! "));
    for (text, part) in [
        (format!("{set}{changed}#end 0 {sum}"), "carry more than 4194304 values"),
        ("x ## ".repeat(20_000) + "x", "more than 16384 stages"),
    ] {
        let message = run(&text, 0.0).unwrap_err().to_string();
        assert!(message.contains(part), "{message}");
    }
}

#[test]
fn a_program_that_would_expand_too_far_shares_its_math() {
    let (frames, tail) = ([row(&[0.25, 0.5, 7.0])], "sin x 3 + swap % x atan2 exp");
    let shapes = [frames[0].shape()];
    let compile = |text: &str| Filter::new(&[text], &shapes, Sample::Float, &Options::default());
    let huge = compile(&format!("x{} {tail}", " 1 x x - + pow".repeat(32_000))).unwrap();
    let (compiled, inputs) =
        (CpuFilter::new(&huge, CpuTarget::best()), Inputs { number: 0, frames: &frames });
    let is_native = CpuTarget::best() != CpuTarget::Interpreter;
    assert_eq!(compiled.fallback_reason().is_some_and(|it| it.contains("2000000")), is_native);
    let mut output = Frame::new(shapes[0]);
    compiled.run(&inputs, &mut output, 1).unwrap();
    for (found, x) in samples(&output).into_iter().zip(samples(&frames[0])) {
        let expected = ((x + 3.0) % x.sin()).atan2(x).exp();
        assert!((found - expected).abs() < 0.05, "{found} is not {expected}");
    }
    let traits = Traits { float_controls: true, ..Traits::default() };
    let words = huge.shaders(0, traits).unwrap().unwrap().passes.remove(0).kernel.words().to_vec();
    assert!(words.len() < 1_000_000);
    raddle_testkit::validate(&words, "vulkan1.2");
}

#[test]
fn text_in_utf_16_is_named_as_that() {
    let message = run("x\0 \0", 0.0).unwrap_err().to_string();
    assert!(message.contains("UTF-16"), "{message}");
}

#[test]
fn a_text_without_a_name_is_called_after_its_plane() {
    let message = run("x 2 * sqtr", 0.0).unwrap_err().to_string();
    assert!(message.starts_with("plane 0:1:7: error:"), "{message}");
}
