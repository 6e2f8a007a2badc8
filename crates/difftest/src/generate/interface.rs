//! Blocks, buffer references, specialization constants and fragment outputs, with their contents.
//!
//! All that can be written is an array with an element for each invocation, so nothing races.

use raddle::ir::{Scalar, Type};

use super::expression::spell;
use super::types::{Layout, Packing, Ty};
use super::{Generator, Level, ROUNDED_RESULTS, Storage};
use crate::case::{Case, Kind, LANES, Resource, Slot, Specialization};

/// The heap holds two nodes, this far apart.
const NODE_STRIDE: usize = 1 << 14;

/// The members of a block, as text and as scalars.
struct Members {
    text: String,
    layout: Layout,
    packing: Packing,
    is_row_major: bool,
}

impl Members {
    fn new(packing: Packing, is_row_major: bool) -> Self {
        let layout = Layout { size: 0, alignment: 1, slots: Vec::new() };
        Self { text: String::new(), layout, packing, is_row_major }
    }

    fn qualifiers(&self) -> String {
        format!("{}{}", self.packing, if self.is_row_major { ", row_major" } else { "" })
    }

    fn add(&mut self, name: &str, ty: &Ty) {
        let layout = ty.lay_out(name, self.packing, self.is_row_major);
        self.layout.append(self.layout.size.next_multiple_of(layout.alignment), layout);
        self.text += &format!(" {ty} {name};");
    }
}

impl Case {
    /// The source with ordinary constants, which have the values that the host gives. glslc has
    /// many faults with specialization constants, and few with these.
    pub(crate) fn specialized_source(&self) -> String {
        let specialize = |line: &str| {
            let (id, rest) = line.strip_prefix("layout(constant_id = ")?.split_once(") ")?;
            Some(match self.constants.iter().find(|it| it.id.to_string() == id) {
                Some(it) => format!("{}= {};", rest.split_once('=')?.0, spell(it.scalar, it.bits)),
                None => rest.into(),
            })
        };
        self.source.lines().map(|line| specialize(line).unwrap_or(line.into()) + "\n").collect()
    }
}

impl Generator {
    /// Adds a member, sometimes with a layout of its own.
    fn add_member(&mut self, members: &mut Members, name: &str, ty: &Ty) {
        let (order, end) = (members.is_row_major, members.layout.size);
        let (qualifier, start) = match self.rng.u32(..10) {
            0 => (
                format!("offset = {}", end.next_multiple_of(32) + 32),
                end.next_multiple_of(32) + 32,
            ),
            1 => ("align = 32".into(), end.next_multiple_of(32)),
            2 => {
                members.is_row_major = !order;
                ((if order { "column_major" } else { "row_major" }).into(), end)
            }
            _ => return members.add(name, ty),
        };
        members.text += &format!(" layout({qualifier})");
        members.layout.size = start;
        members.add(name, ty);
        members.is_row_major = order;
    }

    /// Random contents for a resource with these scalars.
    pub(super) fn add_resource(&mut self, kind: Kind, binding: u32, size: usize, slots: Vec<Slot>) {
        let mut bytes = vec![0; size];
        for slot in &slots {
            let bits = match slot.scalar {
                Some(scalar) => self.bits(scalar),
                None => self.rng.u64(..2) * NODE_STRIDE as u64,
            };
            slot.write(&mut bytes, bits);
        }
        self.resources.push(Resource { kind, binding, bytes, slots });
    }

    pub(super) fn next_binding(&self) -> u32 {
        self.resources.iter().map(|it| it.binding + 1).max().unwrap_or(0)
    }

    fn member_type(&mut self, depth: u32) -> Ty {
        // glslc often writes invalid code for an aggregate of `bool`s in a block.
        let ty = self.new_type(depth);
        let is_risky = ty.numeric().is_none() && ty.holds(&Scalar::Bool.into());
        if is_risky && self.chance(0.9) { self.member_type(depth) } else { ty }
    }

    fn packing(&mut self) -> Packing {
        [Packing::Std140, Packing::Std430, Packing::Scalar][self.rng.usize(..3)]
    }

    pub(super) fn declare_results(&mut self) {
        let mut members = Members::new(Packing::Std430, false);
        members.add("misfolds", &Ty::from(Scalar::U32).array(LANES));
        members.add("hashes", &Ty::from(Scalar::U32).array(8).array(LANES));
        // Vulkan's bounds for these functions are wide, and a driver may use all of them.
        for (name, tolerance) in [("near", 0.002), ("rough", 0.05)] {
            let first = members.layout.slots.len();
            let vectors = Ty::from(Type::vector(Scalar::F32, 4)).array(ROUNDED_RESULTS);
            members.add(name, &vectors.array(LANES));
            members.layout.slots[first..].iter_mut().for_each(|slot| slot.tolerance = tolerance);
        }
        self.top.push(format!("layout(binding = 0) buffer Results {{{} }};", members.text));
        let Layout { size, slots, .. } = members.layout;
        let (kind, bytes) = (Kind::StorageBuffer, vec![0; size]);
        self.resources.push(Resource { kind, binding: 0, bytes, slots });
    }

    pub(super) fn declare_block(&mut self, kind: Kind) {
        let (binding, is_storage) = (self.next_binding(), kind == Kind::StorageBuffer);
        let mut members = Members::new(self.packing(), self.chance(0.4));
        let (instance, prefix, count) = match self.rng.u32(..5) {
            0 | 1 => (String::new(), String::new(), 1),
            2 if is_storage && !self.is_for_cpu && !self.is_for_targets => (
                format!("block{binding}[2]"),
                format!("block{binding}[nonuniformEXT(lane & 1u)]."),
                2,
            ),
            _ => (format!("block{binding}"), format!("block{binding}."), 1),
        };
        let qualifiers = ["", "", "coherent ", "volatile ", "restrict ", "readonly "];
        // glslc would not let a reference from such a block be an argument.
        let is_qualified = is_storage && !self.has_references;
        let qualifier =
            qualifiers[if is_qualified { self.rng.usize(..qualifiers.len()) } else { 0 }];
        let storage = if qualifier == "readonly " { Storage::Input } else { Storage::Memory };
        for left in (0..self.rng.u32(1..=3)).rev() {
            let (name, ty) = (self.name("b"), self.member_type(2));
            if !is_storage {
                self.add_member(&mut members, &name, &ty);
                self.declare(format!("{prefix}{name}"), ty, Storage::Input);
                continue;
            }
            self.add_member(&mut members, &name, &ty.clone().array(LANES));
            if left == 0 && self.chance(0.4) {
                let at = members.text.rfind(&format!("[{LANES}]")).expect("the array is last");
                members.text.remove(at + 1);
                self.declare(
                    format!("{prefix}{name}.length()"),
                    Scalar::I32.into(),
                    Storage::Input,
                );
            }
            self.declare(format!("{prefix}{name}[lane]"), ty, storage);
        }
        let (layout, word) = (members.qualifiers(), if is_storage { "buffer" } else { "uniform" });
        self.top.push(format!(
            "layout(binding = {binding}, {layout}) {qualifier}{word} Block{binding} {{{} }} {instance};",
            members.text
        ));
        for _ in 0..count {
            self.add_resource(
                kind,
                binding,
                members.layout.size + 64,
                members.layout.slots.clone(),
            );
        }
    }

    /// A block of 8 and 16-bit numbers, for a program that cannot compute with them.
    pub(super) fn declare_narrow_storage(&mut self) {
        use Scalar::*;
        let (binding, mut members) = (self.next_binding(), Members::new(self.packing(), false));
        for (narrow, wide) in [(I8, I32), (U8, U32), (I16, I32), (U16, U32), (F16, F32)] {
            let (name, rows) = (self.name("n"), self.rng.u32(1..=4));
            let [stored, ty] = [narrow, wide].map(|it| Ty::from(Type::vector(it, rows)));
            let pattern = format!("{wide:?}.{rows}").to_lowercase();
            members.add(&name, &stored.clone().array(LANES));
            self.add_form(
                Level::Effects,
                "u32",
                format!("({name}[lane] = {stored}({{{pattern}}}), hash)"),
            );
            self.declare(format!("{ty}({name}[lane])"), ty, Storage::Input);
        }
        let layout = members.qualifiers();
        self.top.push(format!(
            "layout(binding = {binding}, {layout}) buffer Narrow {{{} }};",
            members.text
        ));
        self.add_resource(
            Kind::StorageBuffer,
            binding,
            members.layout.size + 64,
            members.layout.slots,
        );
    }

    /// The block `Node`, two of which lie in the heap.
    pub(super) fn declare_nodes(&mut self) {
        let mut members = Members::new(self.packing(), self.chance(0.4));
        members.add("id", &Scalar::U32.into());
        members.add("next", &Ty::Reference);
        for _ in 0..self.rng.u32(1..=2) {
            let (name, ty) = (self.name("h"), self.member_type(1));
            self.add_member(&mut members, &name, &ty.clone().array(LANES));
            self.declare(format!(".{name}[lane]"), ty, Storage::Heap);
        }
        let alignment =
            self.pick(["", ", buffer_reference_align = 8", ", buffer_reference_align = 32"]);
        let layout = members.qualifiers() + alignment.unwrap_or_default();
        self.top
            .push(format!("layout(buffer_reference, {layout}) buffer Node {{{} }};", members.text));
        let slots = members.layout.slots.clone();
        members.layout.append(NODE_STRIDE, Layout { size: NODE_STRIDE, alignment: 1, slots });
        self.add_resource(Kind::Heap, 0, members.layout.size, members.layout.slots);
    }

    pub(super) fn declare_push_constants(&mut self) {
        let mut members = Members::new(Packing::Std430, false);
        if self.has_references {
            members.add("root", &Ty::Reference);
            self.declare("root".into(), Ty::Reference, Storage::Input);
        }
        // Every device has room for 128 bytes.
        let fits = |ty: &Ty| ty.lay_out("", Packing::Std430, false).size <= 64;
        let ty = Some(self.member_type(1)).filter(fits).unwrap_or(Scalar::I32.into());
        members.add("pushed", &ty);
        self.declare("pushed".into(), ty, Storage::Input);
        self.top.push(format!("layout(push_constant) uniform Push {{{} }};", members.text));
        self.add_resource(Kind::PushConstants, 0, 128, members.layout.slots);
    }

    /// Constants of each scalar type, others that are computed from them, and an array of such a size.
    pub(super) fn declare_specialization_constants(&mut self) {
        for (id, scalar) in (0..).zip(self.scalars.clone()) {
            let (name, ty) = (self.name("k"), Ty::from(scalar));
            let (default, bits) = (self.bits(scalar), self.bits(scalar));
            self.top.push(format!(
                "layout(constant_id = {id}) const {ty} {name} = {};",
                spell(scalar, default)
            ));
            if self.chance(0.8) {
                self.constants.push(Specialization { name: name.clone(), id, scalar, bits });
            }
            self.declare(name, ty, Storage::Specialized);
        }
        for _ in 0..self.rng.u32(1..=4) {
            let scalar = self.pick(self.scalars.clone().into_iter().filter(|it| !it.is_float()));
            let rows = self.rng.u32(..=4).max(1);
            let (name, ty) =
                (self.name("k"), Ty::from(Type::vector(scalar.unwrap_or(Scalar::I32), rows)));
            let value = self.at_most(Level::Specialized, |this| this.value(&ty, 2));
            self.top.push(format!("const {ty} {name} = {value};"));
            self.declare(name, ty, Storage::Specialized);
        }
        let length = self.at_most(Level::Specialized, |this| this.value(&Scalar::I32.into(), 1));
        self.top.push(format!("const int COUNT = ({length} & 3) + 1; int sized[COUNT];"));
        self.prologue.push("for (int i = 0; i < sized.length(); i++) sized[i] = i;".into());
        self.declare("sized[COUNT - 1]".into(), Scalar::I32.into(), Storage::Private);
        self.add_form(Level::Effects, "i32", "(sized[{u32} % uint(COUNT)] += {i32})".into());
    }

    /// The vertex shader's varyings, and outputs that fill a few attachments.
    pub(super) fn declare_fragment_interface(&mut self) {
        self.top.push(
            "layout(location = 0) in vec2 corner; layout(location = 1) flat in ivec4 facts;".into(),
        );
        self.declare("facts".into(), Type::vector(Scalar::I32, 4).into(), Storage::Input);
        self.declare("gl_FrontFacing".into(), Scalar::Bool.into(), Storage::Input);
        let mut location = 0;
        for _ in 0..self.rng.u32(1..=2) {
            let scalar = [Scalar::F32, Scalar::I32, Scalar::U32][self.rng.usize(..3)];
            let splits: [&[u32]; 5] = [&[4], &[4], &[3, 1], &[2, 2], &[1, 2, 1]];
            let (split, count) =
                (splits[self.rng.usize(..splits.len())], 1 + u32::from(self.chance(0.25)));
            let mut component = 0;
            for &rows in split {
                let (name, ty) = (self.name("o"), Ty::from(Type::vector(scalar, rows)));
                let ty = if count > 1 { ty.array(count) } else { ty };
                let layout =
                    if rows < 4 { format!(", component = {component}") } else { String::new() };
                self.top.push(format!("layout(location = {location}{layout}) out {ty} {name};"));
                let first = self.literal(&ty);
                self.prologue.push(format!("{name} = {first};"));
                self.declare(name, ty, Storage::Private);
                component += rows;
            }
            for _ in 0..count {
                let pixels = Ty::from(Type::vector(scalar, 4)).array(LANES);
                let layout =
                    pixels.lay_out(&format!("attachment{location}"), Packing::Scalar, false);
                self.add_resource(Kind::Attachment(scalar), 0, layout.size, layout.slots);
                location += 1;
            }
        }
    }
}
