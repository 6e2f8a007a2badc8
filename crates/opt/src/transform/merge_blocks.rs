//! Joins the blocks of a structured function that only the shape of its constructs keeps apart.
//!
//! It comes last: [`simplify`](crate::simplify) leaves alone every block that a hint names.

use raddle_ir::cfg::Cfg;
use raddle_ir::entity::Table;
use raddle_ir::{Block, BlockData, Function, Terminator};

/// What a hint makes of a block, with the header that has the hint.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Plain,
    /// It follows a construct, or starts a case.
    Boundary,
    Continue(Block),
}

pub(crate) fn merge_blocks(function: &mut Function) {
    let cfg = Cfg::new(function);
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
    for &block in &cfg.order {
        while let Terminator::Jump(edge) = &function.blocks[block].terminator
            && edge.args.is_empty()
            && cfg.predecessors[edge.target].len() == 1
            && let (next, header) = (edge.target, function.blocks[block].merge.is_some())
            && may_join((roles[block], header), roles[next], &function.blocks[next])
        {
            let BlockData { insts, terminator, merge, .. } =
                std::mem::take(&mut function.blocks[next]);
            let data = &mut function.blocks[block];
            data.insts.extend(insts);
            (data.terminator, data.merge) = (terminator, data.merge.take().or(merge));
            if let Role::Continue(header) = roles[next] {
                roles[block] = roles[next];
                function.blocks[header]
                    .merge
                    .iter_mut()
                    .for_each(|merge| merge.continuing = Some(block));
            }
        }
    }
}

/// Whether a block with this role, which may head a loop, can take in its only successor.
fn may_join((role, is_header): (Role, bool), next_role: Role, next: &BlockData) -> bool {
    let only_branches = matches!(next.terminator, Terminator::Jump(_) | Terminator::Branch(..));
    match next_role {
        Role::Boundary => false,
        Role::Continue(_) => role == Role::Plain && !is_header && next.merge.is_none(),
        Role::Plain if is_header => next.merge.is_none() && only_branches,
        Role::Plain => next.merge.as_ref().is_none_or(|merge| merge.continuing.is_none()),
    }
}
