//! Every schedule of a graph gives the samples of its nodes run one by one, and stores few images whole.

use fastrand::Rng;
use raddle::graph::{Axis, BoxEdges, Graph, Image, Operation, Placement, Schedule};
use raddle::pixel::{CpuTarget, Family, Filter, Frame, Options, Sample, Shape};

use super::{difference, soiled};

const SAMPLES: [Sample; 5] =
    [Sample::Integer(8), Sample::Integer(10), Sample::Integer(16), Sample::Half, Sample::Float];
const PROGRAMS: [&str; 14] = [
    "x y + 2 /",
    "x 0.3 * y N + +",
    "x[-3,2]:m y[2,-5] max",
    "x[0,9]:m x[0,-1] - abs y[-2,0]:m +",
    "x[-1,-1] x[1,1] - ## buf0[2,0]:m buf0[0,-2] + 4 / ## buf1[1,1] buf0 max y +",
    "x y - 2 / ## x -1 * ## buf0[0,1] 1 buf1[1,0] / min",
    "X Y N 2 % + 1 - x[] X 2 / Y y[] +",
    "X Y X 3 % + x[]",
    "width X - height Y - y[]",
    "x Y 2 / X 2 / @[] y",
    "0 i! x #l 0.5 * y[0,1] + i@ 1 + dup i! Y 3 % < l#",
    "x 255 / 2.2 pow N 1 + *",
    "X 70 < Y 5 > and x[1,-1] y ?",
    "y 9 % Y x[] X 2 / Y 1 + x[] +",
];

enum Step {
    Operation(Operation),
    Program(Filter),
}

/// A step, the type of its samples, and the earlier images that it reads.
struct Node(Step, Sample, Vec<usize>);

fn random_node(rng: &mut Rng, shapes: &[Shape]) -> (Node, Shape) {
    let recent = |rng: &mut Rng| shapes.len() - 1 - rng.usize(..shapes.len()).min(rng.usize(..4));
    let (first, second) = (recent(rng), recent(rng));
    let (shape, to) = (shapes[first], rng.choice(SAMPLES).unwrap());
    let alike = if shapes[second] == shape { second } else { first };
    let (operation, inputs) = match rng.u32(..10) {
        0 => (Operation::Maximum { threshold: None, neighbours: [true; 8] }, vec![first]),
        1 => (Operation::Median, vec![first]),
        2 => (Operation::MaskedMerge, vec![first, alike, first]),
        3 => (
            Operation::Levels { input: [0.0, 200.0], gamma: 1.4, output: [3.0, 99.0] },
            vec![first],
        ),
        4 => {
            let (radius, axis) = (rng.u32(1..20), rng.choice([Axis::Horizontal, Axis::Vertical]));
            let edges = rng.choice([BoxEdges::Clamp, BoxEdges::Mirror]).unwrap();
            (Operation::BoxBlur { radius, axis: axis.unwrap(), edges, rounding: 0 }, vec![first])
        }
        _ => {
            let (text, clips) = (rng.choice(PROGRAMS).unwrap(), [shape, shapes[second]]);
            let filter = Filter::new(&[text], &clips, to, &Options::default()).unwrap();
            let node = Node(Step::Program(filter), to, vec![first, second]);
            return (node, Shape { sample: to, ..shape });
        }
    };
    (Node(Step::Operation(operation), shape.sample, inputs), shape)
}

/// Computes the `wanted` images of the graph of `nodes`, whose first images are `frames`.
fn run(
    nodes: &[Node],
    frames: &[Frame],
    wanted: &[(usize, Shape)],
    how: (CpuTarget, usize),
) -> Vec<Frame> {
    let (mut graph, mut uniforms) = (Graph::default(), Vec::new());
    let shapes = frames.iter().map(Frame::shape);
    let mut images: Vec<_> = shapes.map(|it| graph.input(it.size, it.sample.storage())).collect();
    for Node(step, sample, inputs) in nodes {
        let inputs: Vec<_> = inputs.iter().map(|&input| images[input]).collect();
        images.push(match step {
            Step::Operation(operation) => graph.apply(operation, *sample, &inputs),
            Step::Program(filter) => {
                uniforms.extend(filter.uniforms(0, &3));
                filter.add_to(&mut graph, 0, |_, clip| inputs[clip])
            }
        });
    }
    let outputs: Vec<_> = wanted.iter().map(|it| images[it.0]).collect();
    let schedule = graph.compile(&outputs, how.0);
    assert_eq!(schedule.fallback_reason(), None);

    let mut results: Vec<_> = wanted.iter().map(|it| soiled(it.1)).collect();
    let mut planes: Vec<_> = results.iter_mut().map(|it| it.planes_mut().next()).collect();
    let inputs: Vec<_> = frames.iter().map(|frame| frame.plane(0)).collect();
    schedule.run(&inputs, &uniforms, &mut planes, how.1).unwrap();
    results
}

#[test]
fn every_schedule_gives_the_samples_of_the_nodes() {
    let mut targets = raddle_testkit::targets().into_iter().chain([CpuTarget::Interpreter]).cycle();
    for seed in raddle_testkit::seeds(60) {
        let rng = &mut Rng::with_seed(seed);
        // Only a tall plane makes the rings wrap around.
        let [width, height] = match rng.u32(..3) {
            0 => [rng.u32(1..9), rng.u32(1..9)],
            1 => [rng.u32(1..200), rng.u32(1..20)],
            _ => [rng.u32(16..170), rng.u32(130..200)],
        };
        let mut frames =
            vec![Frame::new(Shape::new(Family::Gray, Sample::Integer(8), width, height))];
        frames[0].bytes_mut().fill_with(|| rng.u8(..));
        let mut nodes = Vec::new();
        for _ in 0..rng.usize(2..10) {
            let (node, shape) = random_node(rng, &Vec::from_iter(frames.iter().map(Frame::shape)));
            nodes.push(node);
            let alone = (&nodes[nodes.len() - 1..], [(frames.len(), shape)]);
            frames.append(&mut run(alone.0, &frames, &alone.1, (CpuTarget::best(), 1)));
        }

        let mut wanted = vec![nodes.len()];
        wanted.extend((0..rng.usize(..3)).map(|_| rng.usize(..frames.len())));
        let wanted: Vec<_> =
            wanted.into_iter().map(|image| (image, frames[image].shape())).collect();
        let results =
            run(&nodes, &frames[..1], &wanted, (targets.next().unwrap(), rng.usize(1..4)));
        for (result, (image, _)) in results.iter().zip(wanted) {
            assert_eq!(difference(result, &frames[image]), None, "seed {seed}, image {image}");
        }
    }
}

/// The images of a chain of programs over a large plane, and its schedule.
fn chain(texts: &[&str]) -> (Vec<Image>, Schedule) {
    let shape = Shape::new(Family::Gray, Sample::Integer(16), 1920, 1080);
    let mut graph = Graph::default();
    let mut images = vec![graph.input(shape.size, shape.sample.storage())];
    for text in texts {
        let filter = Filter::new(&[text], &[shape; 2], shape.sample, &Options::default()).unwrap();
        let clips = [images[images.len() - 1], images[images.len().saturating_sub(2)]];
        images.push(filter.add_to(&mut graph, 0, |_, clip| clips[clip]));
    }
    let schedule = graph.compile(&images[texts.len()..], CpuTarget::best());
    (images, schedule)
}

#[test]
fn each_image_is_kept_as_its_readers_need() {
    use Placement::{Inlined, Ring, Unused, Whole};
    let blur = "x[-1,-1] x[1,1] + 2 /";
    for (texts, expected) in [
        ([blur, blur, blur], [Ring(16), Ring(16)]),
        (["x 1 +", "x 2 *", "x y -"], [Inlined, Inlined]),
        (["x 1 +", blur, "x y -"], [Ring(16), Inlined]),
        (["x 1 +", "x 2 *", "y"], [Inlined, Unused]),
        ([blur, blur, "Y X x[]"], [Ring(16), Whole]),
        ([blur, "x[0,-300]", "x[0,20]"], [Whole, Ring(64)]),
    ] {
        let (images, schedule) = chain(&texts);
        assert_eq!([1, 2].map(|it| schedule.placement(images[it])), expected, "{texts:?}");
    }
}

#[test]
fn stages_of_small_whole_numbers_compute_in_bytes() {
    let shape = Shape::new(Family::Gray, Sample::Integer(8), 256, 16);
    let text = "x[-1,0] x[1,0] max ## buf0[0,-1] buf0[0,1] min";
    let filter = Filter::new(&[text], &[shape], shape.sample, &Options::default()).unwrap();
    for target in raddle_testkit::targets().into_iter().filter(|&it| it != CpuTarget::Interpreter) {
        let listing = raddle::pixel::CpuFilter::new(&filter, target).listing();
        let minimum = if target == CpuTarget::Neon { "umin v" } else { "vpminub" };
        assert!(listing.contains(minimum) && !listing.contains("cvt"), "{listing}");
    }
}
