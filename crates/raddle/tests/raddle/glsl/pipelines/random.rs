//! Seeded random pipelines, against a model of what stays and where it goes.

use std::collections::BTreeSet;

use fastrand::Rng;
use raddle_testkit::seeds;

use super::{interfaces, module};

/// A type, how to make a `float` of it and it of a `float`, and the locations that it takes.
type Shape = (&'static str, &'static str, &'static str, u32);

const SHAPES: [Shape; 6] = [
    ("float", "#", "#", 1),
    ("ivec3", "float(#.y)", "ivec3(#)", 1),
    ("mat3", "#[1].x", "mat3(#)", 3),
    ("dvec4", "float(#.w)", "dvec4(#)", 2),
    ("vec2[2]", "#[1].x", "vec2[](vec2(#), vec2(1))", 2),
    ("Pair", "#.b", "Pair(1, #)", 2),
];

/// A stage's name and extension, its layouts, and how the names of its copies start.
const STAGES: [(&str, &str, &str, &str); 5] = [
    ("vertex", "vert", "", "_vs_out_"),
    ("tess_control", "tesc", "layout(vertices = 3) out;", "_tcs_out_"),
    ("tess_eval", "tese", "layout(triangles) in;", "_tes_out_"),
    ("geometry", "geom", "layout(triangles) in; layout(points, max_vertices = 1) out;", "_gs_out_"),
    ("fragment", "frag", "", ""),
];

/// Ways for a value to reach an output. The last two never do, since `off` is specialized to false.
const ROUTES: [&str; 8] = [
    "#",
    "twice(#)",
    "second(0.0, #)",
    "through(#)",
    "counted(#)",
    "(# > 0.0 ? 1.0 : 2.0)",
    "second(#, 1.0)",
    "(off ? # : 0.0)",
];
const SHARED: &str = "layout(constant_id = auto) const bool off = true; struct Pair { int a; float b; };
    float twice(float x) { return x + x; } float second(float x, float y) { return y; }
    void copy(float x, out float y) { y = x; } float through(float x) { float y; copy(x, y); return y; }
    float counted(float x) { float n = 0.0; while (n < x) n++; return n; }";

#[derive(Clone)]
struct Varying {
    name: String,
    prefix: &'static str,
    shape: Shape,
    given: Option<u32>,
    /// The inputs of its stage that it depends on.
    sources: Vec<usize>,
}

/// The locations of those that stay.
fn number(all: &[Varying], stay: &BTreeSet<usize>) -> Vec<u32> {
    let run = |first: u32, it: &Varying| first..first + it.shape.3;
    let mut taken: BTreeSet<u32> =
        stay.iter().filter_map(|&it| Some(run(all[it].given?, &all[it]))).flatten().collect();
    let place = |(index, it): (usize, &Varying)| {
        let first = it.given.unwrap_or_else(|| {
            (0..).find(|&first| run(first, it).all(|at| !taken.contains(&at))).unwrap()
        });
        taken.extend(run(first, it).filter(|_| stay.contains(&index)));
        first
    };
    all.iter().enumerate().map(place).collect()
}

fn listed(side: char, all: &[Varying], stay: &BTreeSet<usize>, locations: &[u32]) -> Vec<String> {
    let mut stay: Vec<_> = stay.iter().copied().collect();
    stay.sort_by_key(|&it| locations[it]);
    stay.into_iter()
        .map(|it| format!("{side}{}{} {}", all[it].prefix, all[it].name, locations[it]))
        .collect()
}

fn fresh(rng: &mut Rng, stem: &str, shapes: &[Shape]) -> Vec<Varying> {
    let varying = |index: u32| Varying {
        name: format!("{stem}{index}"),
        prefix: "",
        shape: *rng.choice(shapes).unwrap(),
        given: (rng.u8(..4) == 0).then(|| 4 * index + rng.u32(..2)),
        sources: Vec::new(),
    };
    (0..4).map(varying).collect()
}

fn declare(side: &str, it: &Varying) -> String {
    format!(
        "{} {side} {} {}",
        it.given.map(|it| format!("layout(location = {it})")).unwrap_or_default(),
        it.shape.0,
        it.name
    )
}

/// A module, and what its interfaces must be.
fn pipeline(rng: &mut Rng) -> (String, Vec<String>) {
    let (tessellates, has_geometry) = (rng.bool(), rng.bool());
    let present = [true, tessellates, tessellates, has_geometry, true];
    let stages: Vec<_> = STAGES.into_iter().zip(present).filter(|it| it.1).map(|it| it.0).collect();
    let (mut links, mut sections) = (vec![fresh(rng, "attribute", &SHAPES[..5])], Vec::new());
    for &(stage, extension, layouts, prefix) in &stages {
        let (inputs, vertex) = (links.last().unwrap(), if layouts.is_empty() { "" } else { "[1]" });
        let mut outputs =
            fresh(rng, extension, if stage == "fragment" { &SHAPES[..2] } else { &SHAPES });
        let mut head: String =
            inputs.iter().filter(|_| stage == "vertex").map(|it| declare("in", it) + ";").collect();
        head += layouts;
        let mut body = String::new();
        for output in &mut outputs {
            let mut sum = "1.0".to_string();
            for _ in 0..rng.usize(..3) {
                let (source, route) = (rng.usize(..inputs.len()), rng.usize(..ROUTES.len()));
                let value = inputs[source]
                    .shape
                    .1
                    .replace('#', &format!("{}{vertex}", inputs[source].name));
                sum += &format!(" + {}", ROUTES[route].replace('#', &value));
                output.sources.extend((route < 6).then_some(source));
            }
            let (declaration, value) = (declare("out", output), output.shape.2.replace('#', &sum));
            body += &match stage {
                "tess_control" => {
                    format!("{declaration}[]; {}[gl_InvocationID] = {value};\n", output.name)
                }
                _ => format!("{declaration} = {value};\n"),
            };
        }
        if !prefix.is_empty() && rng.bool() {
            body += &format!("passthrough{vertex};");
            let copy = |(index, it): (usize, &Varying)| Varying {
                prefix,
                given: None,
                sources: vec![index],
                ..it.clone()
            };
            outputs.extend(inputs.iter().enumerate().map(copy));
        }
        sections.push(format!("@{stage} {head}\nvoid main() {{\n{body} }}"));
        links.push(outputs);
    }
    let mut expected = Vec::new();
    let mut stay: BTreeSet<_> = (0..4).collect();
    for (index, stage) in stages.iter().enumerate().rev() {
        let (inputs, outputs) = (&links[index], &links[index + 1]);
        let read: BTreeSet<_> = stay.iter().flat_map(|&it| outputs[it].sources.clone()).collect();
        let numbered = if index == 0 { (0..4).collect() } else { read.clone() };
        let parts = [
            listed('<', inputs, &read, &number(inputs, &numbered)),
            listed('>', outputs, &stay, &number(outputs, &stay)),
        ];
        expected.insert(0, format!("{}: {}", stage.1, parts.concat().join(", ")).trim_end().into());
        stay = read;
    }
    rng.shuffle(&mut sections);
    (SHARED.to_string() + &sections.concat(), expected)
}

#[test]
fn just_what_is_read_stays_and_both_ends_agree() {
    for seed in seeds(25) {
        let (source, expected) = pipeline(&mut Rng::with_seed(seed));
        assert_eq!(
            interfaces(&module(&source).specialize("off", false)),
            expected,
            "seed {seed}\n{source}"
        );
    }
}
