//! Routes each value that is used after its loop through a local.
//!
//! Lanes may leave a loop at different times, and each must keep the value from its own last
//! iteration. Once such a value is stored to a local, masking that one store achieves this.

use raddle_ir::entity::Table;
use raddle_ir::{Block, Builder, Function, Value};
use raddle_opt::regions::Region;
use raddle_opt::{definition_blocks, map_uses_in_block};
use rustc_hash::FxHashMap;

/// Stores each escaping value to a new local, and loads it at its uses outside the loop. Returns each
/// such local with the least number of loops that enclose both the definition and a use.
pub(super) fn demote(function: &mut Function, tree: &[Region]) -> FxHashMap<Value, usize> {
    let mut loops = Table::filled(function.blocks.len(), Vec::new());
    find_loops(tree, &mut Vec::new(), &mut loops);
    let home = definition_blocks(function);
    let mut locals = FxHashMap::default();
    let mut depths = FxHashMap::default();
    let mut stores = Vec::new();
    for block in function.blocks.keys() {
        map_uses_in_block(function, block, |b, value| {
            let Some(&Some(home)) = home.get(value) else { return value };
            let shared = loops[home].iter().zip(&loops[block]).take_while(|(a, b)| a == b).count();
            if shared == loops[home].len() {
                return value;
            }
            let local = *locals.entry(value).or_insert_with(|| {
                let local = b.function.add_local(b.function[value].ty);
                stores.push((home, local, value));
                local
            });
            depths.entry(local).and_modify(|depth| *depth = shared.min(*depth)).or_insert(shared);
            b.load_local(local)
        });
    }
    for (home, local, value) in stores {
        Builder::at(function, home).store(local, value);
    }
    depths
}

/// Lists for each block the headers of the loops around it, outermost first.
fn find_loops(regions: &[Region], around: &mut Vec<Block>, loops: &mut Table<Block, Vec<Block>>) {
    for region in regions {
        match region {
            Region::Code(block) => loops[*block].clone_from(around),
            Region::If { arms, .. } => arms.iter().for_each(|arm| find_loops(arm, around, loops)),
            Region::Loop { header, body, continuing } => {
                around.push(*header);
                find_loops(body, around, loops);
                find_loops(continuing, around, loops);
                around.pop();
            }
            Region::Edge { .. } | Region::Switch { .. } => {}
        }
    }
}
