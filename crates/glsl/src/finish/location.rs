//! The locations of inputs and outputs. None may overlap, and those that lack one are given one.
//!
//! The host may make an array longer if a specialization constant gives its size. So nothing is
//! given a location after such an array.

use raddle_ir::spirv::{Decoration, ExecutionModel, StorageClass};
use raddle_ir::{Annotations, Global, Type};

use crate::context::Context;
use crate::interface::{Globals, follows_specialized_size};
use crate::qualifier::add_decoration;
use crate::syntax::{At, Result};
use crate::types::{Summary, Types};

/// More locations than any device has.
const MOST_LOCATIONS: u32 = 4096;

/// The locations that are in use. Inputs, outputs, and outputs with `index = 1` are numbered apart.
#[derive(Default)]
pub(crate) struct Locations([Space; 3]);

#[derive(Default)]
struct Space {
    /// For each location, a bit for each of its four components that is taken.
    taken: Vec<u8>,
    /// The lowest location of something whose size is a specialization constant, and its token.
    specialized: Option<(u32, At)>,
}

/// The index of a varying's space among the [`Locations`].
fn space_of(globals: &Globals, global: Global) -> usize {
    let is_output = globals.interface.class_of(globals.types, global) == StorageClass::Output;
    usize::from(is_output)
        + usize::from(globals.interface.decoration(global, Decoration::Index) == Some(1))
}

/// Gives the varyings of a plain shader their locations in rising order, as glslc does.
pub(super) fn assign_all(globals: &mut Globals) -> Result<()> {
    let mut locations = Locations::reserve(globals)?;
    let mut next = [0; 3];
    for global in globals.interface.globals.keys() {
        if globals.interface.infos[global].lacks == Some(Decoration::Location)
            && let Some(ty) = globals.interface.varying_type(globals.types, global)
        {
            let next = &mut next[space_of(globals, global)];
            *next = locations.assign(globals, global, *next)? + globals.types.summary(ty).locations;
        }
    }
    Ok(())
}

impl Locations {
    /// The locations that the shader gives, once it is checked that none overlap.
    pub(crate) fn reserve(globals: &mut Globals) -> Result<Self> {
        let mut locations = Self::default();
        for (global, data) in globals.interface.globals.iter() {
            let Some(ty) = globals.interface.varying_type(globals.types, global) else { continue };
            let at = globals.interface.infos[global].at;
            let space = &mut locations.0[space_of(globals, global)];
            if let Some(block) = globals.types.as_struct(ty) {
                for member in &globals.types.table.structs[block].members {
                    space.reserve(globals.cx, globals.types, at, member.ty, &member.annotations)?;
                }
            }
            space.reserve(globals.cx, globals.types, at, ty, &data.annotations)?;
        }
        Ok(locations)
    }

    /// Gives a varying the lowest free run of locations from `lowest` on, and returns the first.
    pub(crate) fn assign(
        &mut self,
        globals: &mut Globals,
        global: Global,
        lowest: u32,
    ) -> Result<u32> {
        let index = space_of(globals, global);
        let space = &mut self.0[index];
        let at = globals.interface.infos[global].at;
        let ty = globals.interface.varying_type(globals.types, global).unwrap_or(Type::VOID);
        let Summary { locations: count, has_specialized_size, .. } = globals.types.summary(ty);

        // Something that may grow needs all the locations after it.
        let mut first =
            if has_specialized_size { lowest.max(space.taken.len() as u32) } else { lowest };
        let mut end = first;
        while end - first < count {
            if end >= MOST_LOCATIONS {
                fail!(globals.cx, at, "no location is left for this");
            }
            end += 1;
            if space.taken.get(end as usize - 1).is_some_and(|&taken| taken != 0) {
                first = end;
            }
        }
        if let Some((start, array)) = space.specialized
            && start < first
        {
            // Hosts count on the attributes of a plain shader being numbered as glslc numbers them.
            let is_attribute = globals.cx.stage == ExecutionModel::Vertex && index == 0;
            if !is_attribute || globals.cx.unit.is_pipeline() {
                return Err(follows_specialized_size(globals.cx, at, array, "a location"));
            }
            let message = format_args!(
                "a specialization constant can make an earlier input overlap this one; \
                 give it a location"
            );
            globals.cx.warn(at, message);
        }

        if has_specialized_size {
            space.specialized.get_or_insert((first, at));
        }
        space.take(first, count, [0b1111; 2]);
        globals.interface.infos[global].lacks = None;
        add_decoration(
            &mut globals.interface.globals[global].annotations,
            Decoration::Location,
            &[first],
        );
        Ok(first)
    }
}

impl Space {
    /// Takes the locations of a variable or member, if its annotations give one.
    fn reserve(
        &mut self,
        cx: &mut Context,
        types: &Types,
        at: At,
        ty: Type,
        annotations: &Annotations,
    ) -> Result<()> {
        let Some(first) = annotations.word(Decoration::Location) else {
            return Ok(());
        };
        let summary = types.summary(ty);
        if summary.has_specialized_size
            && self.specialized.is_none_or(|lowest| (first, at) < lowest)
        {
            self.specialized = Some((first, at));
        }
        if first.saturating_add(summary.locations) > MOST_LOCATIONS {
            fail!(cx, at, "this reaches past location 4095");
        }
        // A `dvec3` or `dvec4` spills over into a second location.
        let inner = types.innermost(ty);
        let words = inner.component().map_or(4, |scalar| inner.rows() * scalar.bits().div_ceil(32));
        let component = annotations.word(Decoration::Component).unwrap_or(0);
        // `layout(component)` has been checked, but `spirv_decorate` can give any number.
        if component > 3 {
            fail!(cx, at, "a location has only the components 0 to 3");
        }
        let mask = (((1u16 << words) - 1) << component) as u8;
        let components = if mask >> 4 == 0 { [mask; 2] } else { [mask & 0b1111, mask >> 4] };
        if !self.take(first, summary.locations, components) {
            fail!(cx, at, "this overlaps the location of another input or output");
        }
        Ok(())
    }

    /// Takes `count` locations, with the two masks of components in turn. Returns whether all were
    /// free.
    fn take(&mut self, first: u32, count: u32, components: [u8; 2]) -> bool {
        let range = first as usize..(first + count) as usize;
        self.taken.resize(self.taken.len().max(range.end), 0);
        for (index, taken) in self.taken[range].iter_mut().enumerate() {
            if *taken & components[index % 2] != 0 {
                return false;
            }
            *taken |= components[index % 2];
        }
        true
    }
}
