//! `merge-blocks`: joins the blocks of a structured function that only the shape of a construct keeps apart.
//!
//! [`simplify`](crate::simplify) leaves alone every block that a hint names, because other passes rely
//! on that shape. So this pass runs last. It can append a loop's test to its header, for example.

use raddle_ir::cfg::Cfg;
use raddle_ir::entity::Table;
use raddle_ir::{Block, BlockData, Function, Terminator};

/// What a merge hint makes of a block.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Plain,
    /// It follows a construct, or starts a case.
    Boundary,
    /// It is the continue target of the loop with this header.
    Continue(Block),
}

/// Appends each block to its only predecessor, wherever SPIR-V's rules for constructs allow that.
pub(crate) fn merge_blocks(function: &mut Function) {
    let cfg = Cfg::new(function);

    // Find the role of each block.
    let mut roles = Table::filled(function.blocks.len(), Role::Plain);
    for (header, merge) in
        cfg.order.iter().filter_map(|&block| Some((block, function.blocks[block].merge.as_ref()?)))
    {
        if let Terminator::Switch { edges, .. } = &function.blocks[header].terminator {
            for edge in edges {
                if roles[edge.target] == Role::Plain {
                    roles[edge.target] = Role::Boundary;
                }
            }
        }
        roles[merge.block] = Role::Boundary;
        merge.continuing.into_iter().for_each(|block| roles[block] = Role::Continue(header));
    }

    // Let each block take in successors for as long as it can.
    for &block in &cfg.order {
        while let Terminator::Jump(edge) = &function.blocks[block].terminator
            && edge.args.is_empty()
            && cfg.predecessors[edge.target].len() == 1
            && let next = edge.target
            && may_join(
                roles[block],
                function.blocks[block].merge.is_some(),
                roles[next],
                &function.blocks[next],
            )
        {
            let BlockData { insts, terminator, merge, .. } =
                std::mem::take(&mut function.blocks[next]);
            let data = &mut function.blocks[block];
            data.insts.extend(insts);
            data.terminator = terminator;
            data.merge = data.merge.take().or(merge);
            if let Role::Continue(header) = roles[next] {
                roles[block] = roles[next];
                if let Some(merge) = &mut function.blocks[header].merge {
                    merge.continuing = Some(block);
                }
            }
        }
    }
}

/// Whether a block with this role, which may head a loop, can take in its only successor.
fn may_join(role: Role, is_header: bool, next_role: Role, next: &BlockData) -> bool {
    let only_branches = matches!(next.terminator, Terminator::Jump(_) | Terminator::Branch(..));
    match next_role {
        Role::Boundary => false,
        Role::Continue(_) => role == Role::Plain && !is_header && next.merge.is_none(),
        Role::Plain if is_header => next.merge.is_none() && only_branches,
        Role::Plain => next.merge.as_ref().is_none_or(|merge| merge.continuing.is_none()),
    }
}
