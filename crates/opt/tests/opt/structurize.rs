//! The structurizer against the interpreter, and the shapes that it gives.

use fastrand::Rng;
use raddle_ir::entity::Entity;
use raddle_ir::verify::verify;
use raddle_ir::{Block, Function, Merge, Module, Type, Types};
use raddle_opt::regions::{Dialect, regions};
use raddle_opt::structurize::{Graph, LoopHint, MissingBlock, Step, Test};
use raddle_opt::{promote, structurize};
use raddle_testkit::flow;

/// Structurizes a walker, and checks that it is valid and gives the same results.
fn check(mut function: Function, dialect: Dialect, seeds: u32) -> Function {
    let expected = flow::results(&function, seeds);
    structurize(&Types::default(), &mut function, dialect);
    let mut module = Module::default();
    let handle = module.functions.push(function);
    if let Err(error) = verify(&module) {
        panic!("{module}{error}");
    }
    assert_eq!(flow::results(&module.functions[handle], seeds), expected, "{module}");
    std::mem::replace(&mut module.functions[handle], Function::new(Type::VOID))
}

fn walker(rng: &mut Rng, graph: &flow::Graph) -> Function {
    let mut function = flow::walker(rng, graph);
    promote(&mut function);
    function
}

#[test]
fn random_graphs_keep_their_results() {
    for seed in 0..std::env::var("RADDLE_SEEDS").map_or(3000, |it| it.parse().unwrap()) {
        let mut rng = Rng::with_seed(seed);
        let size = rng.usize(3..if seed % 20 == 0 { 400 } else { 24 });
        let graph = flow::random(&mut rng, size);
        if flow::ways_out(&graph)[0].is_none() {
            continue;
        }
        println!("seed {seed}");
        let dialect = [Dialect::SpirV, Dialect::C][rng.usize(..2)];
        let mut function = walker(&mut rng, &graph);
        // First with wrong hints, then with right ones of which some are missing.
        for _ in 0..rng.usize(..size) / 2 {
            let [header, block, continuing] = [(); 3].map(|()| Block::new(rng.usize(1..size)));
            let (continuing, control) = (rng.bool().then_some(continuing), Default::default());
            function.blocks[header].merge = Some(Merge { block, continuing, control });
        }
        function = check(function, dialect, 12);
        function.blocks.values_mut().filter(|_| rng.bool()).for_each(|data| data.merge = None);
        check(function, dialect, 12);
    }
}

/// Graphs whose plain nesting would be about as deep as they are long.
fn deep_graphs(size: usize) -> [flow::Graph; 5] {
    let (last, mut rng) = (size - 1, Rng::with_seed(1));
    [
        flow::chain(size, |_| vec![last]),
        flow::chain(size, |block| Vec::from_iter(Some(block + size / 2).filter(|&it| it < size))),
        flow::chain(size, |block| match last - block {
            twin if (twin > block) == (block % 2 == 0) => vec![twin],
            _ => Vec::new(),
        }),
        flow::chain(size, |block| vec![block.saturating_sub(1).max(1)]),
        flow::chain(size, |_| (0..rng.usize(..3)).map(|_| rng.usize(1..size)).collect()),
    ]
}

#[test]
fn deep_graphs_stay_shallow_and_linear_on_a_small_stack() {
    let run = || {
        for graph in deep_graphs(300).iter().chain(&deep_graphs(10_000)) {
            let before = walker(&mut Rng::with_seed(2), graph);
            let after = check(before.clone(), Dialect::SpirV, 4);
            assert!(size(&after) < 4 * size(&before), "{} from {}", size(&after), size(&before));
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(run).unwrap().join().unwrap();
}

fn size(function: &Function) -> usize {
    function.blocks.values().map(|it| it.insts.len() + it.terminator.uses().count()).sum()
}

#[test]
fn more_parameters_than_slots_go_through_locals() {
    let names = |prefix: &str| (0..100).map(|it| format!("%{prefix}{it}: i32")).collect::<Vec<_>>();
    let args = |first: usize| (first..first + 100).map(|it| it.to_string()).collect::<Vec<_>>();
    let sums = (1..100).map(|it| format!("%s{it}: i32 = isub %p{it}, %s{}\n", it - 1));
    let text = format!(
        "function f0 -> i32 {{\nentry(%x: i32):\n%c: bool = slt %x, 2\n%d: bool = ieq %x, 0
        branch %c, inner, join({})\ninner:\nbranch %d, join({}), join({})
        join({}):\n%s0: i32 = imul %p0, %p99\n{}return %s99\n}}",
        args(0).join(", "),
        args(7).join(", "),
        args(50).join(", "),
        names("p").join(", "),
        sums.collect::<String>(),
    );
    let module = raddle_ir::text::parse(&text).unwrap();
    check(module.functions.values().next().unwrap().clone(), Dialect::SpirV, 3);
}

#[test]
fn a_structured_function_is_left_alone() {
    let mut rng = Rng::with_seed(3);
    let function = check(walker(&mut rng, &deep_graphs(30)[4]), Dialect::SpirV, 1);
    let mut again = function.clone();
    let tree = structurize(&Types::default(), &mut again, Dialect::SpirV);
    assert_eq!(Ok(tree), regions(&function, Dialect::SpirV));
    assert_eq!(format!("{again:?}"), format!("{function:?}"));
}

fn graph(successors: &[&[usize]]) -> Graph {
    let mut graph = Graph::default();
    successors.iter().for_each(|targets| _ = graph.add_block(targets.iter().copied()));
    graph
}

/// The tree in the manner of C, without its edges.
fn sketch(steps: &[Step]) -> String {
    let words = steps.iter().filter_map(|step| {
        Some(match step {
            Step::Block(block) => block.to_string(),
            Step::Edge { .. } => return None,
            Step::SetLabel(_) => "set".into(),
            Step::If(test, [yes, no]) => {
                let test = if matches!(test, Test::Branch(_)) { "if" } else { "test" };
                format!("{test}{{{}|{}}}", sketch(yes), sketch(no))
            }
            Step::Switch(_, cases) => {
                let cases: Vec<_> = cases.iter().map(|case| sketch(&case.body)).collect();
                format!("switch{{{}}}", cases.join("|"))
            }
            Step::Loop { body, continuing, .. } => {
                format!("loop{{{};{}}}", sketch(body), sketch(continuing))
            }
            Step::Break => "break".into(),
            Step::Continue => "continue".into(),
            Step::LeaveSwitch => "leave".into(),
        })
    });
    words.collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_shape(graph: &Graph, expected: &str) {
    assert_eq!(sketch(&graph.structure(Dialect::SpirV).unwrap()), expected);
}

#[test]
fn plain_shapes_need_no_label() {
    assert_shape(&graph(&[&[1, 2], &[3], &[3], &[]]), "0 if{1|2} 3");
    assert_shape(&graph(&[&[1, 2], &[], &[3], &[]]), "0 if{1|} 2 3");
    assert_shape(&graph(&[&[1], &[2, 3], &[1], &[]]), "0 loop{1 if{continue|break};2} 3");
    assert_shape(&graph(&[&[0, 1], &[]]), "loop{;0 if{|break}} 1");
    assert_shape(&graph(&[&[1], &[1]]), "0 loop{;1}");
    let side_exit = graph(&[&[1], &[2, 5], &[3, 4], &[5], &[1], &[]]);
    assert_shape(&side_exit, "0 loop{1 if{|break} 2 if{|continue} 3 break;4} 5");
    let fallthrough = graph(&[&[1, 2, 3, 4], &[2], &[4], &[4], &[]]);
    assert_shape(&fallthrough, "0 switch{1|2 leave|3 leave|leave} 4");
}

#[test]
fn structured_programs_need_no_label() {
    for seed in 0..500 {
        let successors = (flow::FAMILIES[0].1)(&mut Rng::with_seed(seed), 100);
        let graph = graph(&Vec::from_iter(successors.iter().map(Vec::as_slice)));
        let shape = sketch(&graph.structure(Dialect::C).unwrap());
        assert!(!shape.contains("test"), "seed {seed}: {shape}");
    }
}

#[test]
fn other_shapes_set_the_label_only_where_it_is_read() {
    let both = graph(&[&[1, 3], &[2, 3], &[4], &[4], &[]]);
    assert_shape(&both, "0 if{1 if{2 set|set}|set} test{3|} 4");
    let two_entries = graph(&[&[1, 2], &[2], &[1, 3], &[]]);
    assert_shape(&two_entries, "0 if{set|set} loop{test{2 if{continue|break}|};1 set} 3");
}

#[test]
fn a_convergent_way_out_stays_inside_only_with_a_hint() {
    let build = |hint| {
        let mut graph = Graph::default();
        graph.add_block([1]);
        graph.add_block([2, 3]).loop_hint = hint;
        graph.add_block([4]).convergent = true;
        graph.add_block([1]);
        graph.add_block([]);
        graph
    };
    let (outside, inside) =
        ("0 loop{1 if{break|continue};3} 2 4", "0 loop{1 if{|continue} 2 break;3} 4");
    assert_shape(&build(None), outside);
    assert_shape(&build(Some(LoopHint { merge: 4, continuing: 3 })), inside);
    assert_shape(&build(Some(LoopHint { merge: 4, continuing: 2 })), outside);
    assert_shape(&build(Some(LoopHint { merge: 3, continuing: 3 })), outside);
}

#[test]
fn a_break_does_not_cross_a_switch_in_c() {
    let graph = graph(&[&[1], &[2, 3, 4], &[3], &[1], &[]]);
    assert_shape(&graph, "0 loop{1 switch{2 continue|continue|break};3} 4");
    let in_c = sketch(&graph.structure(Dialect::C).unwrap());
    assert_eq!(in_c, "0 loop{1 switch{2 continue|continue|leave} break;3} 4");
}

#[test]
fn the_last_block_follows_an_endless_loop() {
    let mut graph = graph(&[&[1, 2], &[], &[3], &[3]]);
    graph.last = Some(1);
    assert_shape(&graph, "0 if{|2 loop{;3}} 1");
}

#[test]
fn a_missing_block_is_an_error() {
    assert_eq!(graph(&[&[1]]).structure(Dialect::C), Err(MissingBlock(1)));
    assert_eq!(graph(&[]).structure(Dialect::C), Err(MissingBlock(0)));
}
