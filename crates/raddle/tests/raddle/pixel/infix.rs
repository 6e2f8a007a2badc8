//! What Raddle adds to the infix language, its libraries, its diagnostics and its limits. The rules
//! that it shares with other implementations are cases in the plugin's tests.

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
fn loops_break_and_continue() {
    let text = "RESULT = 0
        for (i = 0, j = 1; ; i++, j *= 2) {
            if (i == 1) { continue }
            if (i >= $x) { break }
            k = 3
            while (k) { k--; if (k == 1) { continue }; RESULT += j }
        }";
    assert_eq!(run(text, &[0.0, 1.0, 2.0, 4.0]), [0.0, 2.0, 2.0, 26.0]);
}

#[test]
fn the_new_keywords_are_still_names() {
    let text = "function for(Array t) { t[0] = 5 }\nt = new(1); for(t); break = 2\n\
                goto continue\ncontinue:\nRESULT = t[0] * break";
    assert_eq!(run(text, &[0.0]), [10.0]);
}

#[test]
fn a_compound_assignment_evaluates_its_index_once() {
    let text = "n = new(1); t = new(3)\nfunction next() { n[0] += 1; return n[0] }\n\
                t[next()] += 7; t[1] **= 2; t[1] %= 10; t[1] |= 6; RESULT = t[1] * 10 + n[0]";
    assert_eq!(run(text, &[0.0]), [151.0]);
}

#[test]
fn lines_break_inside_parentheses() {
    let text =
        "\u{feff}@define SUM(a, b) (a + b)\r\nRESULT = max( // größer\r\n\t$x,\r\n\tSUM(1,\r\n2))";
    assert_eq!(run(text, &[1.0, 5.0]), [3.0, 5.0]);
}

#[test]
fn added_functions_yield_to_a_scripts_own() {
    assert_eq!(
        run("RESULT = xor($x, 1) + argmin(3, $x, 1) * 10 + neg(tanh(0))", &[0.0, -2.0]),
        [11.0, 10.0]
    );
    assert_eq!(run("function tanh(v) { return 9 }\nRESULT = tanh($x)", &[0.0]), [9.0]);
}

#[test]
fn rounding_and_extremes_follow_c() {
    assert_eq!(
        run("RESULT = round($x)", &[0.5, -2.5, 0.49999997, 8388609.0]),
        [1.0, -3.0, 0.0, 8388609.0]
    );
    assert_eq!(
        run("RESULT = min($x, $x[1, 0]) + max(0, $x)", &[f32::NAN, 2.0, f32::NAN, 1.0]),
        [2.0, 4.0, 1.0, 2.0]
    );
}

#[test]
fn only_dashes_between_statements_split_stages() {
    let text =
        "# --- not here ---\nRESULT = $x---1\n------\nRESULT = $buf0 * 2 --- RESULT = $buf1 + 1";
    assert_eq!(run(text, &[5.0]), [9.0]);
}

#[test]
fn an_array_is_zero_each_time_it_is_made() {
    for length in [3, 40] {
        let text = format!(
            "RESULT = 0\nfor (i = 0; i < 3; i++) {{ t = new({length}); t[2] += 1; RESULT += t[2] }}"
        );
        assert_eq!(run(&text, &[0.0]), [3.0]);
    }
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
fn a_branch_is_eliminated_only_if_it_is_the_whole_result() {
    let text = "@define A(c) (c ? 1 : 2) + (c ? 30 : $x)\n@define B(c) (c ? $x[1, 0]:m : junk)\n\
                RESULT = A(0) + B(1)";
    assert_eq!(run(text, &[100.0]), [202.0]);
}

#[test]
fn an_error_in_a_macro_shows_its_use() {
    let expected = "\
plane 0:1:23: error: `gian` has not been assigned here
    1 | @define SCALE(v) (v * gian)
      |                       ^^^^
      = did you mean `gain`?
plane 0:3:17: note: in the expansion of this macro
    3 | RESULT = gain * SCALE($x)
      |                 ^^^^^";
    assert_eq!(error("@define SCALE(v) (v * gian)\ngain = 2\nRESULT = gain * SCALE($x)"), expected);
}

#[test]
fn errors_name_their_cause() {
    for (text, part) in [
        ("a = b\nRESULT = c + a", "`c` has not"),
        ("unused = 1\nRESULT = X", "the variable `unused` is never used"),
        ("@error too  dark\nRESULT = 0", "too dark"),
        ("@define K 1 / 0\nRESULT = K", "by zero"),
        ("@requires meta\n_ = ASSERT_CONST(0, needs_, two)", "needs_two"),
        ("@requires algorithms\nsort(1, 2, 3)\nRESULT = 0", "`sort` has no definition"),
        ("function f() { return $y }\nRESULT = 0", "needs clip number 1"),
        ("RESULT = 0\nbreak", "in no loop"),
        ("RESULT = 0\nif (1) { }\nelse { }", "on the line"),
        ("RESULT = .5", "a digit on each side"),
        ("RESULT = 1 “", "only in a comment"),
        ("RESULT = f()\ng = 1\nfunction f() { return g }", "before its variable is set"),
        ("---\nRESULT = 1", "`RESULT` must be assigned"),
    ] {
        assert!(error(text).contains(part), "{}", error(text));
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
