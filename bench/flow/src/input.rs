//! A compute shader without merge instructions that has the shape of a graph.
//!
//! Each block mixes a hash with a value from one of its dominators and swaps two others, and each
//! branch reads its decision from a buffer. So a join has four phis, and values cross loop exits.

use fastrand::Rng;
use raddle::ir::Block;
use raddle::ir::Entity;
use raddle::ir::spirv::{MAGIC_NUMBER, Op};
use raddle_ir::cfg::{Cfg, Dominators};
use raddle_testkit::flow::Graph;

const VOID: u32 = 1;
const SIGNATURE: u32 = 2;
const BOOL: u32 = 3;
const UINT: u32 = 4;
const ARRAY: u32 = 5;
const STRUCT: u32 = 6;
const TO_STRUCT: u32 = 7;
const TO_UINT: u32 = 8;
const BUFFER: u32 = 9;
const ZERO: u32 = 10;
const ONE: u32 = 11;
const SALT: u32 = 12;
const MAIN: u32 = 13;

const IDS_PER_BLOCK: u32 = Id::Phi as u32 + 4;

/// The ids of a block.
#[derive(Clone, Copy)]
enum Id {
    Label,
    Product,
    Sum,
    Hash,
    Pointer,
    Choice,
    Next,
    Condition,
    Salt,
    /// The first of four.
    Phi,
}

pub(crate) fn module(rng: &mut Rng, graph: &Graph) -> Vec<u8> {
    let cfg =
        Cfg::from_successors(graph.len(), |it| graph[it.index()].iter().map(|&to| Block::new(to)));
    let id = |block: usize, which: Id| {
        MAIN + 1 + cfg.rank(Block::new(block)).unwrap_or(0) * IDS_PER_BLOCK + which as u32
    };
    let dominators = Dominators::new(&cfg);
    let above = |block: usize| dominators.parent(Block::new(block)).map_or(0, Block::index);
    let sources = |block: Block| {
        let mut sources: Vec<_> = cfg.predecessors[block].iter().map(|it| it.index()).collect();
        sources.sort_unstable();
        sources.dedup();
        sources
    };
    // The hash, the two others and the position in the buffer, at the start and end of each block.
    let mut states = vec![[[ONE, SALT, ONE, ZERO]; 2]; graph.len()];
    for &block in &cfg.order {
        let here = block.index();
        let start @ [_, x, y, position] = match sources(block)[..] {
            [] => states[0][0],
            [only] => states[only][1],
            _ => [0, 1, 2, 3].map(|index| id(here, Id::Phi) + index),
        };
        let position = if graph[here].len() > 1 { id(here, Id::Next) } else { position };
        states[here] = [start, [id(here, Id::Hash), y, x, position]];
    }

    let mut words =
        vec![MAGIC_NUMBER, 0x10300, 0, MAIN + 1 + graph.len() as u32 * IDS_PER_BLOCK, 0];
    let mut add = |op: Op, operands: &[u32]| {
        words.push((operands.len() as u32 + 1) << 16 | op as u32);
        words.extend(operands);
    };
    declarations(&mut add);
    cfg.order
        .iter()
        .for_each(|it| add(Op::Constant, &[UINT, id(it.index(), Id::Salt), rng.u32(..)]));
    add(Op::Function, &[VOID, MAIN, 0, SIGNATURE]);
    for &block in &cfg.order {
        let (here, sources) = (block.index(), sources(block));
        let (own, [hash, x, _, position]) = (|which| id(here, which), states[here][0]);
        add(Op::Label, &[own(Id::Label)]);
        for index in (0..4).filter(|_| sources.len() > 1) {
            let pairs = sources.iter().flat_map(|&it| [states[it][1][index], id(it, Id::Label)]);
            add(Op::Phi, &Vec::from_iter([UINT, states[here][0][index]].into_iter().chain(pairs)));
        }
        let lender = if rng.bool() { above(here) } else { above(above(here)) };
        add(Op::IMul, &[UINT, own(Id::Product), hash, x]);
        add(Op::IAdd, &[UINT, own(Id::Sum), own(Id::Product), own(Id::Salt)]);
        add(Op::BitwiseXor, &[UINT, own(Id::Hash), own(Id::Sum), id(lender, Id::Product)]);
        let targets: Vec<_> = graph[here].iter().map(|&it| id(it, Id::Label)).collect();
        if targets.len() != 1 {
            add(Op::AccessChain, &[TO_UINT, own(Id::Pointer), BUFFER, ZERO, position]);
        }
        if targets.len() > 1 {
            add(Op::Load, &[UINT, own(Id::Choice), own(Id::Pointer)]);
            add(Op::IAdd, &[UINT, own(Id::Next), position, ONE]);
        }
        match targets[..] {
            [] => {
                add(Op::Store, &[own(Id::Pointer), own(Id::Hash)]);
                add(Op::Return, &[]);
            }
            [target] => add(Op::Branch, &[target]),
            [yes, no] => {
                add(Op::IEqual, &[BOOL, own(Id::Condition), own(Id::Choice), ZERO]);
                add(Op::BranchConditional, &[own(Id::Condition), yes, no]);
            }
            [default, ref rest @ ..] => {
                let cases = (0..).zip(rest).flat_map(|(case, &target)| [case, target]);
                add(
                    Op::Switch,
                    &Vec::from_iter([own(Id::Choice), default].into_iter().chain(cases)),
                );
            }
        }
    }
    add(Op::FunctionEnd, &[]);
    raddle_testkit::to_bytes(&words)
}

fn declarations(add: &mut impl FnMut(Op, &[u32])) {
    use raddle::ir::spirv::{Capability, Decoration, ExecutionMode, ExecutionModel, StorageClass};
    let class = StorageClass::StorageBuffer as u32;
    add(Op::Capability, &[Capability::Shader as u32]);
    add(Op::MemoryModel, &[0, 1]);
    add(Op::EntryPoint, &[ExecutionModel::GLCompute as u32, MAIN, u32::from_le_bytes(*b"main"), 0]);
    add(Op::ExecutionMode, &[MAIN, ExecutionMode::LocalSize as u32, 1, 1, 1]);
    add(Op::Decorate, &[ARRAY, Decoration::ArrayStride as u32, 4]);
    add(Op::Decorate, &[STRUCT, Decoration::Block as u32]);
    add(Op::MemberDecorate, &[STRUCT, 0, Decoration::Offset as u32, 0]);
    add(Op::Decorate, &[BUFFER, Decoration::DescriptorSet as u32, 0]);
    add(Op::Decorate, &[BUFFER, Decoration::Binding as u32, 0]);
    add(Op::TypeVoid, &[VOID]);
    add(Op::TypeFunction, &[SIGNATURE, VOID]);
    add(Op::TypeBool, &[BOOL]);
    add(Op::TypeInt, &[UINT, 32, 0]);
    add(Op::TypeRuntimeArray, &[ARRAY, UINT]);
    add(Op::TypeStruct, &[STRUCT, ARRAY]);
    add(Op::TypePointer, &[TO_STRUCT, class, STRUCT]);
    add(Op::TypePointer, &[TO_UINT, class, UINT]);
    add(Op::Variable, &[TO_STRUCT, BUFFER, class]);
    [(ZERO, 0), (ONE, 1), (SALT, 0x9E37_79B1)]
        .iter()
        .for_each(|it| add(Op::Constant, &[UINT, it.0, it.1]));
}
