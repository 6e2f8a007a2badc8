//! Random files of hooks give the interpreter's picture on every back end.
//!
//! The interpreter samples real textures in the unoptimized shader, so it judges the legalizer, the graph and the
//! code for the GPU. Coordinates keep away from the places where a rounding would decide on a texel.

use fastrand::Rng;
use raddle::hooks::{Clip, Options, Scaler, Siting};
use raddle::pixel::{Family, Sample, Shape};

use super::{assert_close, filter, frame, run, runners};

const TABLE: &str = "//!TEXTURE TABLE\n//!SIZE 3 2\n//!FORMAT rg8\n//!FILTER LINEAR\n//!BORDER MIRROR\n102030405060708090a0b0c0\n";

fn number(rng: &mut Rng, most: f32) -> String {
    format!("{:.3}", (2.0 * rng.f32() - 1.0) * most)
}

/// An expression for a `vec4` that reads the picture `name`. Its magnitude is about 1 at most.
fn sample(rng: &mut Rng, name: &str, is_fragment: bool) -> String {
    let whole = format!("ivec2({}, {})", rng.i32(-3..4), rng.i32(-3..4));
    let any = format!("vec2({}, {})", number(rng, 3.0), number(rng, 3.0));
    // No size below 257 puts a pixel's centre this far from the line between two texels.
    let texel = format!("floor({name}_pos * {name}_size + 0.00091)");
    match rng.u32(..11) {
        0 | 1 => format!("{name}_texOff({whole})"),
        2 => format!("{name}_texOff({any})"),
        3 => format!("{name}_tex({name}_pos.yx * {any})"),
        4 => format!("{name}_tex({name}_pos + 0.5 * {name}_pt * {name}_texOff(0).xx)"),
        5 => format!("{name}_gather(({texel} + {whole}) * {name}_pt, {})", rng.u32(..4)),
        6 => format!("texelFetch({name}_raw, ivec2(gl_FragCoord) + {whole}, 0)"),
        7 => format!("{name}_tex(({texel} + {any}) * {name}_pt).yxwz"),
        8 => format!("TABLE_tex({any} + 0.3 * {name}_texOff(0).xy)"),
        9 if is_fragment => {
            let derivative =
                rng.choice(["dFdx", "dFdyFine", "fwidth", "dFdxCoarse", "dFdyCoarse"]).unwrap();
            format!("0.5 * {derivative}({name}_texOff({whole}))")
        }
        _ => format!("max({name}_texOff({whole}), 0.5)"),
    }
}

fn pass(rng: &mut Rng, stage: &str, saved: &mut Vec<String>) -> String {
    let names = ["HOOKED".into(), rng.choice(&*saved).unwrap().clone()];
    let mut text =
        format!("//!HOOK {stage}\n//!BIND HOOKED\n//!BIND {}\n//!BIND TABLE\n", names[1]);
    if rng.bool() {
        saved.push(format!("P{}", rng.u32(..3)));
        text += &format!("//!SAVE {}\n", saved[saved.len() - 1]);
    }
    if stage != "OUTPUT" && rng.u32(..3) == 0 {
        let factor = rng.choice(["2", "0.5", "1.5", "0.3"]).unwrap();
        text += &format!(
            "//!WIDTH NATIVE_CROPPED.w {factor} * 0.6 +\n//!HEIGHT NATIVE_CROPPED.h {factor} * 0.6 +\n"
        );
    }
    if rng.u32(..5) == 0 {
        text += &format!("//!OFFSET {} {}\n", number(rng, 2.0), rng.i32(-1..2));
    }

    let (is_fragment, name) = (rng.u32(..4) > 0, rng.choice(&names).unwrap());
    let mut body = String::from("vec4 sum = vec4(0.1);\n");
    // Many products with constants make the layer of a network.
    let terms = if rng.u32(..4) == 0 { 9 } else { rng.u32(1..4) };
    for _ in 0..terms {
        let weights = Vec::from_iter((0..16).map(|_| number(rng, 0.4 / terms as f32))).join(", ");
        let name = rng.choice(&names).unwrap();
        let value = if terms == 9 {
            format!("{name}_texOff(vec2({}, {}))", rng.i32(-1..2), rng.i32(-1..2))
        } else {
            sample(rng, name, is_fragment)
        };
        body += &format!("sum += mat4({weights}) * ({value});\n");
    }
    body += &match rng.u32(..6) {
        0 => format!(
            "for (int i = -2; i < 2 + frame; i++) sum += 0.1 * {name}_texOff(vec2(i, 0.5));\n"
        ),
        1 => format!(
            "const vec2 at[] = {{ vec2(1, 0), vec2(-2, 0.25) }};\nfor (int i = 0; i < 2; i++) sum += 0.2 * {name}_texOff(at[i]);\n"
        ),
        2 if is_fragment => "if (int(gl_FragCoord.x) / (frame + 2) == 3) discard;\n".into(),
        3 => format!("if (gl_FragCoord.x > 40.0) sum *= 0.5 + 0.0 * {name}_texOff(1);\n"),
        _ => String::new(),
    };
    if is_fragment {
        return format!("{text}vec4 hook() {{\n{body}return sum;\n}}\n");
    }
    let [width, height] = rng.choice([[8, 8], [12, 16], [32, 2], [7, 3], [20, 3]]).unwrap();
    format!(
        "{text}//!COMPUTE {width} {height}\nshared vec4 tile[{height}][{width}];\nvoid hook() {{\n{body}\
         uvec2 own = gl_LocalInvocationID.xy;\ntile[own.y][own.x] = sum;\nbarrier();\n\
         vec4 other = tile[(own.y + 1u) % {height}u][gl_LocalInvocationIndex % 5u];\n\
         imageStore(out_image, ivec2(gl_GlobalInvocationID), mix(sum, other, 0.3));\n}}\n"
    )
}

#[test]
fn every_back_end_gives_the_interpreter_s_picture() {
    for seed in raddle_testkit::seeds(30) {
        let rng = &mut Rng::with_seed(seed);
        let clip = |rng: &mut Rng, [width, height]: [u32; 2]| {
            let subsampling = rng.choice([[0, 0], [1, 1], [1, 0]]).unwrap();
            let mut clip = Clip::new(Shape {
                subsampling,
                ..Shape::new(Family::Yuv, Sample::Float, width, height)
            });
            clip.siting[0] = rng.choice([Siting::First, Siting::Centre]).unwrap();
            clip
        };
        let size = [rng.u32(1..100), rng.u32(1..40)];
        let (input, other) = (clip(rng, size), [rng.u32(1..128), rng.u32(1..40)]);
        let output = if rng.bool() { input } else { clip(rng, other) };
        let (mut text, mut saved) = (String::from(TABLE), vec!["LUMA".into()]);
        for stage in ["LUMA", "CHROMA", "MAIN", "OUTPUT"] {
            (0..rng.u32(..3).max((stage == "LUMA").into()))
                .for_each(|_| text += &pass(rng, stage, &mut saved));
        }

        let mut options = Options::default();
        options.scaler = rng.choice([Scaler::Bicubic, Scaler::Bilinear]).unwrap();
        let filter = filter(&[&text], &[input], &output, &options).unwrap();
        let frames = [frame(
            input.shape,
            &Vec::from_iter((0..input.shape.bytes() / 4).map(|_| 0.5 * rng.f64())),
        )];
        let mut expected = None;
        for (name, runner) in runners() {
            let found = run(&filter, &frames, 1, runner).unwrap();
            // A weight may be off by half of a 256th.
            assert_close(
                &found,
                expected.get_or_insert_with(|| found.clone()),
                4e-3,
                &format!("{name}, seed {seed}:\n{text}"),
            );
        }
    }
}
