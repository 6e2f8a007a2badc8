use raddle_ir::Block;
use raddle_ir::cfg::{Cfg, Dominators};
use raddle_ir::entity::Entity;

fn cfg(graph: &[Vec<usize>], without: Option<usize>) -> Cfg {
    Cfg::from_successors(graph.len(), |block| {
        let targets = graph[block.index()].iter().filter(move |&&target| Some(target) != without);
        targets.map(|&target| Block::new(target))
    })
}

#[test]
fn a_block_dominates_what_its_removal_cuts_off() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..500 {
        let count = rng.usize(2..16);
        let graph: Vec<Vec<usize>> = (0..count)
            .map(|_| (0..rng.usize(..4)).map(|_| rng.usize(1..count)).collect())
            .collect();
        let whole = cfg(&graph, None);
        let dominators = Dominators::new(&whole);
        for a in 0..count {
            let cut = cfg(&graph, Some(a));
            for b in (0..count).map(Block::new) {
                let expected = whole.is_reachable(b) && (a == 0 || !cut.is_reachable(b));
                assert_eq!(dominators.dominates(Block::new(a), b), expected, "{graph:?} {a} {b}");
            }
        }
    }
}

#[test]
fn a_long_ladder_needs_no_stack() {
    let count = 200_000;
    let graph: Vec<_> = (0..count).map(|at| vec![(at + 1).min(count - 1), at / 2 + 1]).collect();
    assert_eq!(Dominators::new(&cfg(&graph, None)).preorder().len(), count);
}
