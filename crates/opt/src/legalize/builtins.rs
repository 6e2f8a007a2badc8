//! Takes built-in inputs from a uniform block, for the APIs that do not give them to a shader.
//!
//! Each such input gets a private variable, which the entry point fills when it starts.

use raddle_ir::edit::{add_global, at_start, cast, with_function};
use raddle_ir::spirv::{BuiltIn, StorageClass};
use raddle_ir::{Alu, Annotations, Func, Global, Module, Op, Scalar, Type, query};
use rustc_hash::FxHashMap;

use super::edit::{self, access_path, contents};

/// If the code uses any of the built-in inputs in `members`, adds and returns a uniform block without a
/// binding. The block and its variable are both called `name`.
///
/// Each row has a built-in, the name of its member, and whether that is added to the built-in or replaces
/// it. Rows with one name share a member. The layout is std140 and has all members, used or not: a
/// `uvec3` for `NumWorkgroups`, and otherwise an `int`.
pub fn builtins_from_uniform(
    module: &mut Module,
    entry: usize,
    functions: &[Func],
    name: &str,
    members: &[(BuiltIn, &str, bool)],
) -> Option<Global> {
    let fields = lay_out(members);
    let find = |global: Global| {
        let (StorageClass::Input, ty) = contents(module, global) else { return None };
        let built_in = query::built_in(&module.globals[global].annotations)?;
        let &(_, name, adds) = members.iter().find(|row| row.0 == built_in)?;
        let index = fields.iter().position(|field| field.0 == name)?;
        let is_word = matches!(ty.component(), Some(Scalar::I32 | Scalar::U32));
        (is_word && ty.rows() == fields[index].1.rows()).then_some((global, built_in, index, adds))
    };
    let mut used: Vec<_> = module.globals.keys().filter_map(find).collect();
    if !used.is_empty() {
        let is_named = edit::named_globals(module, functions);
        used.retain(|&(global, ..)| is_named[global]);
    }
    if used.is_empty() {
        return None;
    }

    let block = edit::add_uniform_block(module, name, &fields);
    let mut copies = FxHashMap::default();
    for &(global, built_in, ..) in &used {
        let (ty, name) = (contents(module, global).1, Annotations::named(&format!("{built_in:?}")));
        copies.insert(global, add_global(module, StorageClass::Private, ty, name));
    }
    edit::use_private_copies(module, functions, &copies);
    let entry = &mut module.entry_points[entry];
    entry.interface.retain(|global| !used.iter().any(|&(old, .., adds)| old == *global && !adds));
    let main = entry.function;
    with_function(module, main, |module, main| {
        at_start(main, |b| {
            for &(global, _, index, adds) in &used {
                let (ty, field) = (contents(module, global).1, fields[index].1);
                let pointer = access_path(module, b, block, &[index as u32], field);
                let given = b.inst(Op::Load, field, &[pointer]);
                let mut value = cast(b, given, ty);
                if adds {
                    let pointer = access_path(module, b, global, &[], ty);
                    let own = b.inst(Op::Load, ty, &[pointer]);
                    value = b.alu(Alu::IAdd, &[own, value]);
                }
                let private = access_path(module, b, copies[&global], &[], ty);
                b.store(private, value);
            }
        });
    });
    Some(block)
}

/// The name, type and offset of each member.
fn lay_out<'a>(rows: &[(BuiltIn, &'a str, bool)]) -> Vec<(&'a str, Type, u32)> {
    let mut fields: Vec<(&str, Type, u32)> = Vec::new();
    for &(built_in, name, _) in rows {
        let (ty, alignment) = match built_in {
            BuiltIn::NumWorkgroups => (Type::vector(Scalar::U32, 3), 16),
            _ => (Type::I32, 4),
        };
        if fields.iter().all(|field| field.0 != name) {
            let end = fields.last().map_or(0, |&(_, ty, offset)| offset + 4 * ty.rows());
            fields.push((name, ty, end.next_multiple_of(alignment)));
        }
    }
    fields
}
