//! The tests of infix programs whose input is random, huge or oddly saved. The rest are file tests,
//! and the rules that it shares with other implementations are cases in the plugin's tests.

use raddle::pixel::{CpuTarget, Error, Filter, Inputs, Mode, Options, Sample, Syntax, Text};

use super::{row, run_cpu, samples};

fn options(syntax: Syntax) -> Options {
    Options { syntax, ..Options::default() }
}

fn run_as(syntax: Syntax, text: &str, values: &[f32]) -> Result<Vec<f64>, Error> {
    let frames = [row(values)];
    let filter = Filter::new(&[text], &[frames[0].shape()], Sample::Float, &options(syntax))?;
    Ok(samples(&run_cpu(&filter, &Inputs { number: 0, frames: &frames }, CpuTarget::best(), 1)?))
}

/// Runs `text`, and checks that its conversion to postfix gives the same.
#[track_caller]
fn run(text: &str, values: &[f32]) -> Vec<f64> {
    let direct = run_as(Syntax::Infix, text, values).unwrap_or_else(|error| panic!("{error}"));
    let (postfix, _) =
        Text { name: "", text }.to_postfix(Mode::Sample, &options(Syntax::Infix)).unwrap();
    assert_eq!(run_as(Syntax::Postfix, &postfix, values).as_ref(), Ok(&direct), "{postfix}");
    direct
}

fn error(text: &str) -> String {
    run_as(Syntax::Infix, text, &[0.0]).unwrap_err().to_string()
}

#[test]
fn lines_break_inside_parentheses() {
    let text =
        "\u{feff}@define SUM(a, b) (a + b)\r\nRESULT = max( // größer\r\n\t$x,\r\n\tSUM(1,\r\n2))";
    assert_eq!(run(text, &[1.0, 5.0]), [3.0, 5.0]);
}

#[test]
fn the_algorithms_order_any_range() {
    let mut rng = fastrand::Rng::with_seed(3);
    let load =
        "@requires algorithms\nt = new(50)\nfor (i = 0; i < 50; i++) { t[i] = dyn($x, i, 0) }\n";
    for [from, to] in [[0, 50], [7, 30], [9, 10], [5, 5]] {
        let values: Vec<f32> = (0..50).map(|_| rng.i8(-9..20).into()).collect();
        let [mut sorted, mut reversed] = [(); 2].map(|()| samples(&row(&values)));
        sorted[from..to].sort_by(f64::total_cmp);
        reversed[from..to].reverse();
        assert_eq!(run(&format!("{load}sort(t, {from}, {to}); RESULT = t[$X]"), &values), sorted);
        assert_eq!(
            run(&format!("{load}reverse(t, {from}, {to}); RESULT = t[$X]"), &values),
            reversed
        );
        let ranks: Vec<f64> =
            (from..from + 50).map(|at| if at < to { sorted[at] } else { -1.0 }).collect();
        assert_eq!(
            run(&format!("{load}RESULT = find_kth_smallest(t, {from}, {to}, $X)"), &values),
            ranks
        );
    }
}

#[test]
fn long_programs_compile() {
    assert_eq!(run("@requires meta\n@define T(i) $x\nRESULT = JOIN(3000, T, +)", &[2.0]), [6000.0]);
    assert_eq!(run(&format!("RESULT = 0{}", " + $x".repeat(20_000)), &[1.0]), [20_000.0]);
}

#[test]
fn runaway_growth_is_refused() {
    let doubling = |line: fn(usize) -> String| (1..60).map(line).collect::<String>();
    let macros = doubling(|n| format!("@define M{n}() M{0}() + M{0}()\n", n - 1));
    let functions = doubling(|n| format!("function f{n}() {{ f{0}(); f{0}() }}\n", n - 1));
    for (text, part) in [
        ("@define A A + 1\nRESULT = A".into(), "nest"),
        (format!("RESULT = {}1", "(".repeat(100_000)), "nests"),
        (format!("RESULT = 0\n{}", "if (1) {".repeat(100_000)), "nests"),
        (format!("@if {}1\n@endif", "-".repeat(2) + &"!".repeat(100_000)), "not constant"),
        (format!("{macros}RESULT = M59()"), "tokens"),
        (format!("function f0() {{ }}\n{functions}f59(); RESULT = 0"), "operations"),
    ] {
        assert!(error(&text).contains(part), "{}", error(&text));
    }
}
