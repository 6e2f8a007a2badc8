//! Checks that two stages agree. Each has its own table of types, so those compare by structure.

use raddle_ir::spirv::Decoration;
use raddle_ir::{Member, Struct, Type, TypeData};
use rustc_hash::FxHashSet;

use super::LinkedStage;
use super::ports::{Input, Port, as_block, slots_of};
use crate::interface::Globals;
use crate::syntax::{Keyword, Keywords, Reported, Result, stage_name};
use crate::types::{MemberInfo, Types};

/// The qualifiers that must be the same on both ends of a link.
pub(super) const RATES: Keywords = Keywords::of(&[Keyword::Patch, Keyword::PerPrimitive]);

/// Checks an input that the stage declares itself against its output.
pub(super) fn check_link(
    globals: &mut Globals,
    previous: &LinkedStage,
    input: &Input,
) -> Result<()> {
    let Input { port: ref input, source: Some(source), is_implicit: false } = *input else {
        return Ok(());
    };
    let Globals { cx, types, interface } = globals;
    let output = &previous.ports.outputs[source];
    let their_types = &previous.stage.types;
    let ours = interface.varying_type(types, input.global).ok_or(Reported)?;
    let theirs =
        previous.stage.interface.varying_type(their_types, output.global).ok_or(Reported)?;
    let our_slots = slots_of(types, interface, input.global);
    let their_slots = previous.slots(output.global);
    let kind = |port: &Port| if port.is_block() { "a block" } else { "a variable" };
    let rate = |port: &Port| port.place.keywords.and(RATES).first();
    let name = cx.text(input.label());
    let stage = stage_name(previous.stage.cx.stage);

    let mut their_at = output.at;
    if input.is_block() != output.is_block() {
        error!(
            cx,
            input.at,
            "`{name}` is {} here, but the {stage} stage writes {}",
            kind(input),
            kind(output)
        );
    } else if rate(input) != rate(output)
        && let Some(rate) = rate(input).or(rate(output))
    {
        error!(cx, input.at, "`{name}` must be `{}` in both stages or in neither", rate.text());
    } else if let Some(difference) =
        Comparison::new(types, their_types).of_varyings(ours, theirs, input.is_block())
    {
        let (name, at) =
            difference.members.map_or((name, input.at), |[ours, _]| (cx.text(ours.name), ours.at));
        their_at = difference.members.map_or(their_at, |[_, theirs]| theirs.at);
        let ours = types.name_of(difference.ours).to_string();
        let theirs = their_types.name_of(difference.theirs).to_string();
        if ours == theirs {
            error!(cx, at, "`{name}` is a `{ours}` with other members than in the {stage} stage");
        } else {
            error!(
                cx,
                at, "`{name}` is a `{ours}` here, but the {stage} stage writes a `{theirs}`"
            );
        }
    } else if !our_slots.is_empty() && !their_slots.is_empty() && our_slots != their_slots {
        error!(cx, input.at, "`{name}` has other locations in the {stage} stage");
    } else {
        return Ok(());
    }
    Err(cx.also(their_at, "the output is here"))
}

/// Compares the types of two stages.
pub(super) struct Comparison<'t> {
    ours: &'t Types,
    theirs: &'t Types,
    /// The pairs of structs that are equal, or are being compared.
    equal: FxHashSet<[Struct; 2]>,
}

/// Two types that differ, and the members that have them if they are in blocks.
struct Difference {
    ours: Type,
    theirs: Type,
    members: Option<[MemberInfo; 2]>,
}

impl<'t> Comparison<'t> {
    pub(super) fn new(ours: &'t Types, theirs: &'t Types) -> Self {
        Self { ours, theirs, equal: FxHashSet::default() }
    }

    /// Whether the types have the same structure, names and layout.
    pub(super) fn are_equal(&mut self, ours: Type, theirs: Type) -> bool {
        match (self.ours.get(ours), self.theirs.get(theirs)) {
            (
                TypeData::Array { element, stride, .. },
                TypeData::Array { element: other, stride: other_stride, .. },
            ) => {
                stride == other_stride
                    && lengths(self.ours, ours) == lengths(self.theirs, theirs)
                    && self.are_equal(element, other)
            }
            (TypeData::Struct(ours), TypeData::Struct(theirs)) => {
                !self.equal.insert([ours, theirs]) || self.have_equal_members(ours, theirs)
            }
            (TypeData::SampledImage(ours), TypeData::SampledImage(theirs)) => {
                self.are_equal(ours, theirs)
            }
            // References may lead on without end, and ranks are in two tables, so names are compared.
            (TypeData::Pointer(..), TypeData::Pointer(..))
            | (TypeData::Tensor { .. }, TypeData::Tensor { .. }) => {
                self.ours.name_of(ours).to_string() == self.theirs.name_of(theirs).to_string()
            }
            (ours, theirs) => ours == theirs,
        }
    }

    fn have_equal_members(&mut self, ours: Struct, theirs: Struct) -> bool {
        const LAYOUT: &[Decoration] =
            &[Decoration::Offset, Decoration::MatrixStride, Decoration::RowMajor];
        let ours = &self.ours.table.structs[ours];
        let theirs = &self.theirs.table.structs[theirs];
        let is_equal = |(ours, theirs): (&Member, &Member)| {
            ours.annotations.name == theirs.annotations.name
                && LAYOUT
                    .iter()
                    .all(|&kind| ours.annotations.get(kind) == theirs.annotations.get(kind))
                && self.are_equal(ours.ty, theirs.ty)
        };
        ours.annotations.name == theirs.annotations.name
            && ours.members.len() == theirs.members.len()
            && ours.members.iter().zip(&theirs.members).all(is_equal)
    }

    /// Where an input and its output differ. The names of blocks and their members do not count.
    fn of_varyings(&mut self, ours: Type, theirs: Type, are_blocks: bool) -> Option<Difference> {
        let whole = Some(Difference { ours, theirs, members: None });
        if !are_blocks {
            return whole.filter(|_| !self.are_equal(ours, theirs));
        }
        if lengths(self.ours, ours) != lengths(self.theirs, theirs) {
            return whole;
        }
        let our_block = as_block(self.ours, ours)?;
        let their_block = as_block(self.theirs, theirs)?;
        let pairs = self.ours.table.structs[our_block]
            .members
            .iter()
            .zip(&self.theirs.table.structs[their_block].members);
        for (index, (ours, theirs)) in pairs.enumerate() {
            if !self.are_equal(ours.ty, theirs.ty) {
                let members = [
                    self.ours.structs[our_block].members[index],
                    self.theirs.structs[their_block].members[index],
                ];
                return Some(Difference {
                    ours: ours.ty,
                    theirs: theirs.ty,
                    members: Some(members),
                });
            }
        }
        None
    }
}

/// The default lengths of an array's dimensions, the outermost first. A missing length is 0.
fn lengths(types: &Types, mut ty: Type) -> Vec<u32> {
    let mut lengths = Vec::new();
    while let Some((element, length)) = types.as_array(ty) {
        lengths.push(length.map_or(0, |length| types.constants.default_length(length)));
        ty = element;
    }
    lengths
}
