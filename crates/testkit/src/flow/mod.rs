//! Seeded control-flow graphs, and functions that hash their way through them.

mod families;

pub use families::{FAMILIES, Family};
use fastrand::Rng;
use raddle_ir::entity::Entity;
use raddle_ir::{Alu, Block, Builder, Function, Module, Op, Terminator, Type, Value};
use raddle_jit::scalar::Program;

/// The successors of each block. Block 0 is the entry, and nothing leads to it.
pub type Graph = Vec<Vec<usize>>;

/// A line of `size` blocks, each with the further successors that `extra` gives.
pub fn chain(size: usize, mut extra: impl FnMut(usize) -> Vec<usize>) -> Graph {
    let inner = (1..size - 1).map(|block| [vec![block + 1], extra(block)].concat());
    [vec![1]].into_iter().chain(inner).chain([Vec::new()]).collect()
}

/// A graph of `size` blocks, at least 3, with its own mix of near and far jumps in both directions,
/// switches, early returns, endless loops and unreachable blocks.
pub fn random(rng: &mut Rng, size: usize) -> Graph {
    let reach = [3, 8, size][rng.usize(..3)];
    let (backward, switches, oddities) = (rng.u32(..50), rng.u32(..30), rng.u32(..30));
    let mut graph = chain(size, |_| Vec::new());
    for (block, targets) in graph.iter_mut().enumerate().take(size - 1).skip(1) {
        let pick = |rng: &mut Rng| match rng.u32(..100) < backward {
            true => block.saturating_sub(rng.usize(..reach)).max(1),
            false => (block + rng.usize(1..=reach)).min(size - 1),
        };
        let count = if rng.u32(..100) < switches { rng.usize(2..6) } else { rng.usize(..3).min(1) };
        if rng.u32(..100) < oddities {
            targets.clear();
        }
        targets.extend((0..count).map(|_| pick(rng)));
        rng.shuffle(targets);
    }
    graph
}

/// A function from `i32` to `i32` with the shape of `graph`, whose result depends on its whole path.
///
/// It wanders while its fuel lasts and then takes the shortest way out, so it ends if the graph has
/// any. Its values are in locals.
pub fn walker(rng: &mut Rng, graph: &Graph) -> Function {
    let way_out = ways_out(graph);
    let mut function = Function::new(Type::I32);
    let seed = function.add_param(Block::ENTRY, Type::I32);
    (1..graph.len()).for_each(|_| _ = function.add_block());
    let [hash, fuel] = [(); 2].map(|()| function.add_local(Type::I32));
    let others: Vec<Value> = (0..rng.usize(1..6)).map(|_| function.add_local(Type::I32)).collect();
    let mut b = Builder::new(&mut function);
    others.iter().chain([&hash]).for_each(|&local| _ = b.store(local, seed));
    let full = b.i32(graph.len().min(200) as i32 + 20);
    b.store(fuel, full);
    for (block, targets) in graph.iter().enumerate() {
        b.block = Block::new(block);
        let [x, y] = [(); 2].map(|()| others[rng.usize(..others.len())]);
        let [old, from_x, from_y] = [hash, x, y].map(|local| b.load_local(local));
        let (factor, salt) = (b.i32(rng.i32(..) | 1), b.i32(rng.i32(..)));
        let product = b.alu(Alu::IMul, &[old, factor]);
        let sum = b.alu(Alu::IAdd, &[product, salt]);
        let new = b.alu(Alu::BitXor, &[sum, from_x]);
        b.store(hash, new);
        match rng.u32(..6) {
            0 => _ = b.store(y, product),
            1 => _ = (b.store(x, from_y), b.store(y, from_x)),
            _ => {}
        }
        match targets[..] {
            [] => b.ret(Some(new)),
            [target] => b.jump(Block::new(target)),
            _ => {
                let safe = targets.iter().position(|&to| Some(to) == way_out[block]).unwrap_or(0);
                let traps = (0..targets.len()).filter(|&index| way_out[targets[index]].is_none());
                let choice = choose(&mut b, [new, fuel], targets.len(), safe, traps);
                let edges: Vec<_> = targets.iter().map(|&to| Block::new(to).into()).collect();
                if targets.len() == 2 && rng.u32(..10) > 0 {
                    let zero = b.i32(0);
                    let is_first = b.alu(Alu::IEq, &[choice, zero]);
                    b.branch(is_first, Block::new(targets[0]), Block::new(targets[1]));
                } else {
                    let cases = (0..targets.len() as u64 - 1).collect();
                    b.terminate(Terminator::Switch { selector: choice, cases, edges });
                }
            }
        }
    }
    function
}

/// One of `count` edges: `safe` if the fuel is spent or the hash picks one of `traps`.
fn choose(
    b: &mut Builder<'_>,
    [hash, fuel]: [Value; 2],
    count: usize,
    safe: usize,
    traps: impl Iterator<Item = usize>,
) -> Value {
    let [zero, one, shift, count, safe] = [0, 1, 17, count, safe].map(|it| b.i32(it as i32));
    let (high, left) = (b.alu(Alu::UShr, &[hash, shift]), b.load_local(fuel));
    let (pick, left) = (b.alu(Alu::SRem, &[high, count]), b.alu(Alu::ISub, &[left, one]));
    b.store(fuel, left);
    let mut refused = b.alu(Alu::SLt, &[left, zero]);
    for trap in traps {
        let trap = b.i32(trap as i32);
        let is_trap = b.alu(Alu::IEq, &[pick, trap]);
        refused = b.alu(Alu::Or, &[refused, is_trap]);
    }
    b.select(refused, safe, pick)
}

/// For each block that can reach a return, the next block on a shortest way there.
pub fn ways_out(graph: &Graph) -> Vec<Option<usize>> {
    let mut predecessors = vec![Vec::new(); graph.len()];
    for (block, targets) in graph.iter().enumerate() {
        targets.iter().for_each(|&target| predecessors[target].push(block));
    }
    let mut next: Vec<_> = (0..graph.len()).map(|it| graph[it].is_empty().then_some(it)).collect();
    let mut queue: std::collections::VecDeque<usize> = next.iter().flatten().copied().collect();
    while let Some(block) = queue.pop_front() {
        for &before in &predecessors[block] {
            if next[before].is_none() {
                next[before] = Some(block);
                queue.push_back(before);
            }
        }
    }
    next
}

/// A compute shader that replaces each `i32` of the buffer at binding 0 by what a [`walker`] makes
/// of it. The walkers are called in turn, each on 64 items, by one workgroup.
pub fn shader(walkers: impl IntoIterator<Item = Function>) -> Module {
    let text = r#"
        struct s0 "Data" [Block] { array<i32, _, 4> "items" [Offset 0] }
        const c0: void = #64
        const c1: void = #1
        global g0: ptr<StorageBuffer, s0> "data" [DescriptorSet 0, Binding 0]
        global g1: ptr<Input, u32> [BuiltIn 29]
        entry GLCompute f0 "main" [LocalSize c0 c1 c1] ()
        function f0 -> void "main" {
        start:
            %lane: u32 = load g1
            %first: ptr<StorageBuffer, i32> = access g0, 0, %lane
            return
        }"#;
    let mut module = raddle_ir::text::parse(text).expect("the text is valid");
    let callees: Vec<_> = walkers.into_iter().map(|it| module.functions.push(it)).collect();
    let main = &mut module.functions[module.entry_points[0].function];
    let first = main.blocks[Block::ENTRY].insts.pop().expect("main ends in an access");
    let (ty, path) = (main[first].ty, main.args(first).to_vec());
    let mut b = Builder::new(main);
    for (index, callee) in (0..).zip(callees) {
        let offset = b.u32(64 * index);
        let item = b.alu(Alu::IAdd, &[path[2], offset]);
        let pointer = b.inst(Op::Access, ty, &[path[0], path[1], item]);
        let seed = b.inst(Op::Load, Type::I32, &[pointer]);
        let result = b.inst(Op::Call(callee), Type::I32, &[seed]);
        b.store(pointer, result);
    }
    module
}

/// What the interpreter makes of a [`walker`] for the seeds `0..count`.
pub fn results(function: &Function, count: u32) -> Vec<u32> {
    let program = Program::new(&Module::default(), function).expect("a walker has only scalars");
    let mut machine = program.machine();
    let mut run = |seed: u32| machine.run(&[seed.into()], &mut |_, _| 0).expect("nothing traps");
    (0..count).map(|seed| run(seed).expect("a walker returns") as u32).collect()
}
