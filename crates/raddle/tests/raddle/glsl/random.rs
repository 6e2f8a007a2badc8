//! Seeded random programs, run on Vulkan beside glslc's code.
//!
//! They have aliasing, side effects inside expressions, `inout`, swizzled stores, row-major matrices,
//! copies between layouts, and loops with early exits. Nothing in them is undefined or rounded.

use fastrand::Rng;
use raddle::glsl::{Compiler, Stage};

use super::{build, run, seeds};

const PRELUDE: &str = "#version 450
struct S { int a; ivec3 v; uint tag; int list[3]; };
layout(binding = 0) buffer Data {
    int cells[8]; ivec4 wide[4]; S stored[2]; layout(row_major) mat3x2 rows; mat2x3 columns; int result; bool flag;
};
int g = 3; ivec4 gv = ivec4(1, 2, 3, 4); S gs = S(1, ivec3(2), 1u, int[](4, 5, 6));
layout(constant_id = 0) const bool ON = true; layout(constant_id = 1) const int TWO = 2;
const int TABLE[4] = int[](7, 11, 13, 17);
int hash(S s) { return s.a + 3 * s.v.x + 5 * s.v.y + 7 * s.v.z + int(s.tag) + s.list[0] - s.list[1] * s.list[2]; }
";
const LOCALS: &str = "int x = cells[0], y = 2, k[4] = TABLE; ivec4 v = wide[1]; S s = stored[0]; mat3x2 m = mat3x2(2.0);";
#[rustfmt::skip]
const DIGEST: &[&str] = &["x", "3 * y", "k[0] + k[1] * k[2] - k[3]", "v.x * v.y + v.z - v.w", "hash(s)", "int(m[0].y + m[2].x)"];

struct Generator {
    rng: Rng,
    /// The functions that may be called.
    functions: usize,
    loops: usize,
    switches: usize,
    is_main: bool,
}

impl Generator {
    /// One of `choices`, with its placeholders filled. At depth 0 only the first `leaves` are taken.
    fn pick(&mut self, depth: u32, leaves: usize, choices: &[&str]) -> String {
        let choice = choices[self.rng.usize(..if depth == 0 { leaves } else { choices.len() })];
        self.fill(choice, depth.saturating_sub(1))
    }

    fn fill(&mut self, template: &str, depth: u32) -> String {
        let mut pieces = template.split('$');
        let mut text = pieces.next().unwrap().to_string();
        for piece in pieces {
            text += &match piece.as_bytes()[0] {
                b'n' => self.rng.i32(0..9).to_string(),
                b'2' => self.swizzle(2),
                b'3' => self.swizzle(3),
                b'i' => self.integer(depth),
                b'I' => self.pick(depth, 8, INTEGER_PLACES),
                b'v' => self.pick(depth, 2, VECTORS),
                b'V' => self.pick(depth, 3, &["v", "gv", "wide[2]", "wide[$i & 3]"]),
                b'r' => self.pick(
                    depth,
                    1,
                    &["$R", "($b ? $r : $r)", "S($i, $v.$3, $b ? 1u : 2u, int[]($i, $n, $i))"],
                ),
                b'R' => self.pick(depth, 3, &["s", "gs", "stored[1]", "stored[$i & 1]"]),
                b'M' => self.pick(0, 2, &["m", "rows"]),
                b'b' => self.pick(depth, 3, CONDITIONS),
                b'f' => format!("f{}", self.rng.usize(..self.functions)),
                _ => (0..self.rng.usize(1..4)).map(|_| self.statement(depth)).collect(),
            };
            text += &piece[1..];
        }
        text
    }

    /// A sum of most of the locals. The code that feeds only the others is dead.
    fn digest(&mut self) -> String {
        DIGEST.iter().filter(|_| self.rng.u8(..4) > 0).fold("0".into(), |sum, it| sum + " + " + it)
    }

    fn swizzle(&mut self, length: usize) -> String {
        let mut letters = ['x', 'y', 'z', 'w'];
        self.rng.shuffle(&mut letters);
        letters[..length].iter().collect()
    }

    fn integer(&mut self, depth: u32) -> String {
        // glslc reads a variable that is an `in` argument only after all the arguments, so `+ 0`.
        match depth > 0 && self.rng.u8(..8) == 0 {
            true => self.fill("$f($i + 0, $I, $V.$2, $R)", depth - 1),
            false => self.pick(depth, 2, INTEGERS),
        }
    }

    fn statement(&mut self, depth: u32) -> String {
        let (loops, switches) = (self.loops, self.switches);
        let counter = format!("c{loops}");
        let template = match self.rng.u8(..if depth == 0 { 6 } else { 12 }) {
            0..5 => return self.pick(3, 0, SIMPLE_STATEMENTS),
            5 => {
                let exit = if self.is_main { "{ result = x; return; }" } else { "return x;" };
                let exits = [exit, "break;", "continue;", "break;", "continue;"];
                let exit = exits
                    [self.rng.usize(..if loops > 0 { 5 } else { 1 + usize::from(switches > 0) })];
                return self.fill("if (($i & 7) == 0) ", 1) + exit;
            }
            6 => "if ($b) { $s }".into(),
            7 => "if ($b) { $s } else if ($b) { $s } else { $s }".into(),
            8 if self.rng.bool() => {
                "switch (TWO + $n & 3) { case 0: $s case 2: $s break; default: $s case 1: $s }"
                    .into()
            }
            8 => "switch ($i & 3) { case 0: $s case 2: $s break; default: $s case 1: $s }".into(),
            9 => format!("for (int {counter} = 0; {counter} < 3; {counter}++, $I++) {{ $s }}"),
            10 => format!("{{ int {counter} = 0; while ({counter}++ < 3 && $b) {{ $s }} }}"),
            _ => format!("{{ int {counter} = 0; do {{ $s }} while (++{counter} < 3 && $b); }}"),
        };
        self.loops += usize::from(template.contains(&counter));
        self.switches += usize::from(template.starts_with("switch"));
        let text = self.fill(&template, depth - 1);
        (self.loops, self.switches) = (loops, switches);
        text + "\n"
    }
}

#[rustfmt::skip]
const INTEGER_PLACES: &[&str] = &[
    "x", "y", "g", "v.y", "k[1]", "s.a", "cells[3]", "gs.list[2]", "cells[$i & 7]", "k[$i & 3]",
    "$V[$i & 3]", "$V.$3[$i & 1]", "$V.$3.zx.y", "$R.v.z", "$R.list[$i & 1]",
];
#[rustfmt::skip]
const INTEGERS: &[&str] = &[
    "$n", "$I", "($i + $i)", "($i - $i)", "($i * $i)", "($i ^ $i)", "($i >> ($i & 7))", "(($i & 255) / (($i & 7) + 1))",
    "$I++", "(--$I)", "($I = $i)", "($I += $i)", "($b ? $i : $i)", "($i, $i)", "int($b)", "$v.z", "$v[$i & 3]",
    "TABLE[$i & 3]", "hash($r)", "$r.list[$i & 1]", "max($i, $i)", "int(uint($i) % 5u)", "int($M[$i & 1].y)",
    "int(($M * vec3($v.$3 & 3)).x)", "int((vec2($i & 3, 1) * $M)[$i & 1])", "int(($M * columns)[1][0])",
];
#[rustfmt::skip]
const VECTORS: &[&str] = &[
    "$V", "ivec4($n)", "($v + $v)", "($v * $i)", "$v.wwxy", "ivec4($v.$2, $i, $n)", "ivec4($i, $v.$3)",
    "($b ? $v : $v)", "$V++", "($V.$2 = $v.$2).xyyx", "mix($v, $v, lessThan($v, $v))",
];
#[rustfmt::skip]
const CONDITIONS: &[&str] = &[
    "($I > $n)", "flag", "(($I & 1) == 0)", "($i < $i)", "($b && $b)", "($b || $b)", "($b ^^ $b)", "!$b",
    "($v.$2 != $v.$2)", "($r == $r)", "true", "(m == rows)", "ON", "!ON", "(TWO > $n)",
];
#[rustfmt::skip]
const SIMPLE_STATEMENTS: &[&str] = &[
    "$I = $i;", "$I += $i;", "$I ^= $i;", "$V = $v;", "$V.$2 = $v.$2;", "$V.$3 -= $v.$3;", "$R = $r;", "flag = $b;",
    "$R.list = $r.list;", "$M = $M;", "$M[$i & 1] = vec2($v.$2 & 7);", "$M[2][$i & 1] = float($i & 7);",
    "columns = transpose($M);", "$M[1].yx = $M[0];", "$b && $b;",
];

fn program(seed: u64) -> String {
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        functions: 1,
        loops: 0,
        switches: 0,
        is_main: false,
    };
    let signature = "(int a, inout int b, out ivec2 c, inout S d)";
    let mut source =
        format!("{PRELUDE}int f0{signature} {{ c = ivec2(a, b++); d.a += g++; return b; }}\n");
    for index in 1..3 {
        let body =
            generator.fill("c = ivec2(a, b); x += a; $s b += y; d.list[1] = x; c.y ^= hash(d);", 1);
        let digest = generator.digest();
        source += &format!("int f{index}{signature} {{ {LOCALS}\n{body}\nreturn {digest}; }}\n");
        generator.functions += 1;
    }
    generator.is_main = true;
    let (body, digest) = (generator.fill("$s $s", 2), generator.digest());
    source
        + &format!(
            "void main() {{ {LOCALS}\n{body}\nresult = {digest} + g + gv.x - gv.y * gv.z + gv.w + hash(gs); }}\n"
        )
}

#[test]
fn random_programs_agree_with_glslc() {
    const MATRICES: std::ops::Range<usize> = 48..64;
    for seed in seeds(10) {
        let (source, mut rng) = (program(seed), Rng::with_seed(seed));
        let word = |index| {
            if MATRICES.contains(&index) { f32::from(rng.u8(..8)).to_bits() } else { rng.u32(..6) }
        };
        let input: Vec<u32> = (0..68).map(word).collect();
        let Some(expected) =
            raddle_testkit::glslc(&source, "comp", "vulkan1.1").and_then(|it| run(&it, &input))
        else {
            return;
        };
        for optimizes in [false, true] {
            let compiler = Compiler::new().vulkan([0, 3][seed as usize % 2]).optimize(optimizes);
            let found = run(&build(&compiler, "a.comp", &source), &input).unwrap();

            assert_eq!(found, expected, "seed {seed}, optimized: {optimizes}\n{source}");
            // As part of a pipeline it loses its dead code, and the branches that its constants decide.
            let linked =
                compiler.link([("a.comp", &*source)]).and_then(|it| it.freeze().compile()).unwrap();
            let words = &linked.output[Stage::GLCompute];
            raddle_testkit::validate(words, "vulkan1.3");
            assert_eq!(
                run(words, &input).unwrap(),
                expected,
                "seed {seed}, linked, optimized: {optimizes}\n{source}"
            );
        }
    }
}
