//! The locations of inputs and outputs: none may overlap, and those that lack one get one.
//!
//! The host may make an array longer if a specialization constant gives its size. So nothing is given
//! a location after such an array.

use raddle_ir::spirv::{Decoration, ExecutionModel, StorageClass};
use raddle_ir::{Annotations, Global, Type, TypeData};

use super::Lowerer;
use super::qualifier::add_decoration;
use super::types::Contents;
use crate::ast::At;
use crate::message::{Reported, Result};

/// More locations than any device has.
const MOST_LOCATIONS: u32 = 4096;

#[derive(Default)]
struct Locations {
    /// The components that are taken at each location.
    taken: Vec<u8>,
    /// The lowest that is taken by something whose size is specialized, and the token of that.
    open: Option<(u32, At)>,
}

impl Locations {
    /// Takes these components of `count` locations, if they are all free.
    fn take(&mut self, first: u32, count: u32, components: [u8; 2]) -> bool {
        let range = first as usize..(first + count) as usize;
        self.taken.resize(self.taken.len().max(range.end), 0);
        let wanted = || components.into_iter().cycle();
        let is_free = self.taken[range.clone()]
            .iter()
            .zip(wanted())
            .all(|(taken, wanted)| taken & wanted == 0);
        if is_free {
            self.taken[range].iter_mut().zip(wanted()).for_each(|(taken, wanted)| *taken |= wanted);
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
                let locations = &mut spaces.0[space];
                if self.contents(ty).is_specialized {
                    let own = (first, self.globals[global].at);
                    locations.open = Some(locations.open.map_or(own, |it| it.min(own)));
                }
                self.occupy(locations, first, ty, annotations).err()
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
        let (locations, at) = (&spaces.0[space], self.globals[global].at);
        let Contents { locations: count, is_specialized, .. } = self.contents(ty);
        // What may grow needs all the locations after it.
        let lowest = if is_specialized { lowest.max(locations.taken.len() as u32) } else { lowest };
        let (mut first, mut end) = (lowest, lowest);
        while end - first < count && end < MOST_LOCATIONS {
            end += 1;
            if locations.taken.get(end as usize - 1).is_some_and(|&taken| taken != 0) {
                first = end;
            }
        }
        if end - first < count {
            fail!(self, at, "no location is left for this");
        }
        if let Some((_, array)) = locations.open.filter(|&(start, _)| start < first) {
            // The host numbers the attributes of a plain shader as glslc does, so those must stay.
            if self.link.is_pipeline() || (self.stage, space) != (ExecutionModel::Vertex, 0) {
                return Err(self.follows_open_size(at, array, "a location"));
            }
            self.warn(at, "a specialization constant can make an earlier input overlap this one; give it a location".into());
        }
        if is_specialized {
            spaces.0[space].open.get_or_insert((first, at));
        }
        spaces.0[space].take(first, count, [15; 2]);
        self.globals[global].lacks = None;
        add_decoration(
            &mut self.module.globals[global].annotations,
            Decoration::Location,
            &[first],
        );
        Ok(first)
    }

    /// Reports that what stands at `at` cannot be given `what` after the array at the token `array`.
    #[cold]
    pub(super) fn follows_open_size(&mut self, at: At, array: At, what: &str) -> Reported {
        self.error(at, format!("this needs {what}, since it follows an array whose size is a specialization constant"));
        self.report.note(
            "give it one that leaves room for the largest size, or specialize the shader".into(),
        );
        self.also(array, "the array is here")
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
