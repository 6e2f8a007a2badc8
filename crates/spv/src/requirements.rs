//! What a finished module asks of a device: the capabilities and extensions that it declares.

use raddle_ir::intrinsic::capability::Newer;
use raddle_ir::order::sort_by_key;
use raddle_ir::spirv::{Capability, Op as Core};

use crate::HEADER_WORDS;

/// The capabilities and extensions of a module, by their names in SPIR-V. Each list is sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Requirements {
    /// Such as `Int64`.
    pub capabilities: Vec<String>,
    /// Such as `SPV_KHR_ray_query`.
    pub extensions: Vec<String>,
}

/// Reads the declarations at the start of `words`, such as those from [`write`](crate::write()).
pub fn requirements(words: &[u32]) -> Requirements {
    let mut capabilities = Vec::new();
    let mut extensions = Vec::new();
    let mut rest = words.get(HEADER_WORDS..).unwrap_or_default();
    while let Some(&first) = rest.first()
        && let Some(([_, operands @ ..], after)) = rest.split_at_checked(first as usize >> 16)
    {
        match (Core::from_u32(first & 0xFFFF), operands) {
            (Some(Core::Capability), &[number]) => capabilities.push(capability_name(number)),
            (Some(Core::Extension), _) => extensions.push(string(operands)),
            _ => break,
        }
        rest = after;
    }
    Requirements { capabilities: in_order(capabilities), extensions: in_order(extensions) }
}

/// The name of the capability with this number. One that has no name here goes by its number.
pub fn capability_name(number: u32) -> String {
    match Capability::from_u32(number) {
        Some(capability) => format!("{capability:?}"),
        None => {
            Newer::from_number(number).map_or_else(|| number.to_string(), |newer| newer.name.into())
        }
    }
}

fn string(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
    String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into()
}

fn in_order(mut names: Vec<String>) -> Vec<String> {
    sort_by_key(&mut names, String::clone);
    names.dedup();
    names
}
