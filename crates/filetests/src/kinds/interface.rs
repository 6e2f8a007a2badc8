//! Sums up a stage's interface in one line, such as `vert: <position 0, >uv 0, View 0.1`: its inputs
//! and outputs with their locations, and then its resources with their sets and bindings.

use raddle::glsl::stage_extension;
use raddle_ir::spirv::{Decoration, StorageClass};
use raddle_ir::{Global, Module, TypeData};

/// Where a variable is bound. The order of these is that of the line.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Input { location: u32 },
    Output { location: u32 },
    Resource { set: u32, binding: u32 },
}

pub(super) fn summarize(module: &Module) -> String {
    let entry = &module.entry_points[0];
    let mut variables: Vec<_> =
        entry.interface.iter().filter_map(|&global| locate(module, global)).collect();
    variables.sort();
    let texts: Vec<_> = (variables.iter())
        .map(|(place, name)| match place {
            Place::Input { location } => format!("<{name} {location}"),
            Place::Output { location } => format!(">{name} {location}"),
            Place::Resource { set, binding } => format!("{name} {set}.{binding}"),
        })
        .collect();
    format!("{}: {}\n", stage_extension(entry.stage).unwrap_or("?"), texts.join(", "))
}

/// The place and name of a variable, unless it is built in. A block goes by the name of its type.
fn locate(module: &Module, global: Global) -> Option<(Place, &str)> {
    let data = &module.globals[global];
    let TypeData::Pointer(class, pointee) = module.types.get(data.ty) else { return None };
    let block = match module.types.get(module.types.innermost(pointee)) {
        TypeData::Struct(handle) => Some(&module.types.structs[handle]),
        _ => None,
    };
    let block = block.filter(|block| block.annotations.get(Decoration::Block).is_some());
    let name = block.map_or(&data.annotations, |block| &block.annotations).name.as_deref()?;
    let number = |kind| {
        let operands =
            data.annotations.get(kind).or_else(|| block?.members[0].annotations.get(kind));
        operands.map(|operands| operands[0])
    };
    let place = match (number(Decoration::DescriptorSet), number(Decoration::Binding)) {
        (Some(set), Some(binding)) => Place::Resource { set, binding },
        _ if class == StorageClass::Output => {
            Place::Output { location: number(Decoration::Location)? }
        }
        _ => Place::Input { location: number(Decoration::Location)? },
    };
    Some((place, name))
}
