//! The locations of inputs and outputs: none may overlap, and those that lack one get one.

use raddle_ir::spirv::{Decoration, StorageClass};
use raddle_ir::{Annotations, Global, Type, TypeData};

use super::Lowerer;
use super::qualifier::add_decoration;
use crate::message::Result;

/// More locations than any device has.
const MOST_LOCATIONS: u32 = 4096;

/// The components that are taken at each location.
#[derive(Default)]
struct Locations(Vec<u8>);

impl Locations {
    /// Takes these components of `count` locations, if they are all free.
    fn take(&mut self, first: u32, count: u32, components: [u8; 2]) -> bool {
        let range = first as usize..(first + count) as usize;
        self.0.resize(self.0.len().max(range.end), 0);
        let wanted = || components.into_iter().cycle();
        let is_free =
            self.0[range.clone()].iter().zip(wanted()).all(|(taken, wanted)| taken & wanted == 0);
        if is_free {
            self.0[range].iter_mut().zip(wanted()).for_each(|(taken, wanted)| *taken |= wanted);
        }
        is_free
    }
}

/// The locations of inputs, of outputs, and of outputs with the index 1.
#[derive(Default)]
pub(super) struct Spaces([Locations; 3]);

impl Lowerer<'_> {
    /// Gives locations in rising order, as glslc does.
    pub(super) fn assign_locations(&mut self) -> Result<()> {
        let (mut spaces, mut next) = (self.reserve_locations()?, [0; 3]);
        for global in self.module.globals.keys() {
            if self.globals[global].lacks == Some(Decoration::Location)
                && let Some((space, ty)) = self.space_of(global)
            {
                next[space] = self.assign_location(global, &mut spaces, next[space])?
                    + self.contents(ty).locations;
            }
        }
        Ok(())
    }

    /// For an input or output, its place among the [`Spaces`] and its type for one vertex.
    #[inline]
    pub(super) fn space_of(&self, global: Global) -> Option<(usize, Type)> {
        let data = &self.module.globals[global];
        let TypeData::Pointer(class @ (StorageClass::Input | StorageClass::Output), ty) =
            self.module.types.get(data.ty)
        else {
            return None;
        };
        let space = usize::from(class == StorageClass::Output)
            + usize::from(data.annotations.get(Decoration::Index) == Some(&[1]));
        Some((
            space,
            self.as_array(ty).filter(|_| self.globals[global].is_per_vertex).map_or(ty, |it| it.0),
        ))
    }

    /// The locations that are given, once it is checked that none overlap.
    pub(super) fn reserve_locations(&mut self) -> Result<Spaces> {
        let mut spaces = Spaces::default();
        for global in self.module.globals.keys() {
            let data = &self.module.globals[global];
            let Some((space, ty)) = self.space_of(global) else { continue };
            let members = self
                .as_struct(ty)
                .into_iter()
                .flat_map(|block| &self.module.types.structs[block].members);
            let parts = members
                .map(|member| (member.ty, &member.annotations))
                .chain([(ty, &data.annotations)]);
            let problem = parts.into_iter().find_map(|(ty, annotations)| {
                let first = annotations.get(Decoration::Location)?[0];
                self.occupy(&mut spaces.0[space], first, ty, annotations).err()
            });
            if let Some(problem) = problem {
                fail!(self, self.globals[global].at, "{problem}");
            }
        }
        Ok(spaces)
    }

    /// Gives an input or output the lowest free run of locations from `lowest` on.
    pub(super) fn assign_location(
        &mut self,
        global: Global,
        spaces: &mut Spaces,
        lowest: u32,
    ) -> Result<u32> {
        let (space, ty) = self.space_of(global).unwrap_or((0, Type::VOID));
        let (locations, count) = (&mut spaces.0[space], self.contents(ty).locations);
        let (mut first, mut end) = (lowest, lowest);
        while end - first < count && end < MOST_LOCATIONS {
            end += 1;
            if locations.0.get(end as usize - 1).is_some_and(|&taken| taken != 0) {
                first = end;
            }
        }
        if end - first < count {
            fail!(self, self.globals[global].at, "no location is left for this");
        }
        locations.take(first, count, [15; 2]);
        self.globals[global].lacks = None;
        add_decoration(
            &mut self.module.globals[global].annotations,
            Decoration::Location,
            &[first],
        );
        Ok(first)
    }

    fn occupy(
        &self,
        locations: &mut Locations,
        first: u32,
        ty: Type,
        annotations: &Annotations,
    ) -> std::result::Result<(), &'static str> {
        let (count, inner) = (self.contents(ty).locations, self.innermost(ty));
        if first.saturating_add(count) > MOST_LOCATIONS {
            return Err("this reaches past location 4095");
        }
        let words = inner.component().map_or(4, |scalar| inner.rows() * scalar.bits().div_ceil(32));
        let mask = ((1u16 << words) - 1)
            << annotations.get(Decoration::Component).map_or(0, |words| words[0]);
        let [low, high] = [mask as u8 & 15, mask as u8 >> 4];
        let is_free = locations.take(first, count, [low, if high == 0 { low } else { high }]);
        if is_free { Ok(()) } else { Err("this overlaps the location of another input or output") }
    }
}
