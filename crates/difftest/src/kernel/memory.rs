//! The memory of a kernel, and the ways in which it is indexed.
//!
//! A *source* is never written. An *owned* array has elements of its own for each invocation. A buffer of
//! *counters* sees one commutative atomic operation, whose result is not used. Any invocation may read
//! the shared `tile`, which changes only between two barriers.

use raddle_ir::Scalar;

use super::Writer;
use crate::case::{Kind, Resource, SIDE, Shape, Slot};

/// The counters of a buffer, and the elements of the private array and of the constant table.
pub(super) const FEW: u32 = 12;

/// The type of an array's elements.
#[derive(Clone, Copy)]
pub(super) struct Element {
    pub(super) name: &'static str,
    stride: u32,
    /// The path to each scalar, and its type.
    pub(super) parts: &'static [(&'static str, &'static str)],
}

const WORD: Element = Element { name: "uint", stride: 4, parts: &[("", "uint")] };

#[rustfmt::skip]
const ELEMENTS: &[Element] = {
    const fn element(name: &'static str, stride: u32, parts: &'static [(&str, &str)]) -> Element {
        Element { name, stride, parts }
    }
    &[
        WORD, WORD, WORD,
        element("uint8_t", 1, &[("", "uint8_t")]),
        element("int16_t", 2, &[("", "int16_t")]),
        element("uint64_t", 8, &[("", "uint64_t")]),
        element("uvec2", 8, &[(".x", "uint"), (".y", "uint")]),
        element("uvec3", 16, &[(".x", "uint"), (".y", "uint"), (".z", "uint")]),
        element("uvec4", 16, &[(".x", "uint"), (".y", "uint"), (".z", "uint"), ("[$v & 3u]", "uint")]),
        element("u8vec4", 4, &[(".x", "uint8_t"), (".y", "uint8_t"), (".w", "uint8_t")]),
        element("Item", 20, &[(".a", "uint"), (".b", "int"), (".c[0]", "uint"), (".c[$v % 3u]", "uint")]),
        element("Odd", 6, &[(".a", "int8_t"), (".b", "uint8_t"), (".c[$v & 1u]", "uint16_t")]),
    ]
};

const STRUCTS: &str = "struct Item { uint a; int b; uint c[3]; }; struct Odd { int8_t a; uint8_t b; uint16_t c[2]; };";

/// Indices below [`Writer::reach`].
const INDICES: &[&str] = &[
    "$i",
    "$i + $s",
    "$i + $s",
    "$i * [[2u 3u 4u]] + $s",
    "$T * [[1u 2u 3u]] + $i",
    "$T - 1u - $i",
    "$i [[/ % & ^ |]] $k",
    "$i / $k * 4u + $i % $k",
    "min($i + $s, $T - 1u)",
    "uint(clamp(int($i) - int($s), 0, int($T) - 1))",
    "at.x + $k",
    "$s",
];

/// Indices that leave a buffer, in some lanes or in all. Some would wrap into it as byte offsets.
const WILD_INDICES: &[&str] = &[
    "$i - $s",
    "int($i) - int($k)",
    "$i * $k * $k",
    "$i + 0x[[40000000 80000000 20000000 3FFFFFF8 7FFFFFF8]]u",
    "$i * 0x[[40000001 10000000 80000001]]u",
    "$v + me",
];

/// An array in a buffer or in shared memory.
#[derive(Clone)]
pub(super) struct Array {
    name: String,
    pub(super) element: Element,
    /// For an owned array, a template for the index of an element that the invocation owns.
    own_index: String,
}

impl Writer {
    pub(super) fn declare_memory(&mut self) {
        self.top.push(STRUCTS.into());
        self.top.push("layout(push_constant) uniform Push { uvec4 pushed; };".into());
        self.top
            .push("layout(binding = 0) buffer Results { uint subgroup_size, results[]; };".into());
        self.add_resource(Kind::StorageBuffer, 4 + 4 * self.total());
        if self.features.subgroups {
            self.prologue.push("if (id == 0u) subgroup_size = gl_SubgroupSize;".into());
            let (name, scalar) = ("subgroup_size".into(), Some(Scalar::U32));
            self.resources[0].slots.push(Slot { name, offset: 0, scalar, tolerance: 0.0 });
        }

        for _ in 0..self.rng.u32(1..=3) {
            let element = self.pick(ELEMENTS);
            let name = self.declare_buffer("readonly ", element, self.reach());
            self.sources.push(Array { name, element, own_index: String::new() });
        }
        for _ in 0..self.rng.u32(1..=3) {
            let element = self.pick(ELEMENTS);
            let owner = self.pick(&["id", "id", "place"]);
            let (mut own_index, count) = self.ownership(owner, self.total());
            if self.features.wildness && self.rng.bool() {
                own_index += " - 5u";
            }
            let name = self.declare_buffer("", element, count);
            self.owned.push(Array { name, element, own_index });
        }
        for _ in 0..self.rng.u32(..=2) {
            let (name, stride) =
                self.pick(&[("uint", 4), ("uint", 4), ("int", 4), ("uint64_t", 8)]);
            let buffer = self.declare_buffer("", Element { name, stride, parts: &[] }, FEW);
            let operation = self.fill("atomic[[Add Add Min Max And Or Xor]]", 0, false);
            self.counters.push((format!("{operation}({buffer}"), name));
        }
        self.declare_texture();
        self.declare_variables();
        self.add_resource(Kind::PushConstants, 128);
    }

    /// The length of a source in which each of [`INDICES`] is in range.
    fn reach(&self) -> u32 {
        4 * self.total() + 64
    }

    fn add_resource(&mut self, kind: Kind, size: u32) {
        let mut bytes = vec![0; size as usize];
        self.rng.fill(&mut bytes);
        let binding = self.resources.len() as u32;
        self.resources.push(Resource { kind, binding, bytes, slots: Vec::new() });
    }

    /// A buffer with `count` elements. A wild kernel may get one that ends within any of them.
    fn declare_buffer(&mut self, qualifier: &str, element: Element, count: u32) -> String {
        let (name, binding) = (self.name("b"), self.resources.len());
        self.top.push(format!(
            "layout(binding = {binding}) {qualifier}buffer B{binding} {{ {} {name}[]; }};",
            element.name
        ));
        let size = count * element.stride;
        let is_short = self.features.wildness && self.rng.bool();
        let size =
            if is_short { self.rng.u32(1..=size.min(self.total() * element.stride)) } else { size };
        // The rules do not say what becomes of a 64-bit scalar that is cut in two.
        let grain = if element.name == "uint64_t" { element.stride } else { 1 };
        self.add_resource(Kind::StorageBuffer, size.next_multiple_of(grain));
        name
    }

    /// Shares the elements of an array out among `count` owners. Returns the index and the length.
    fn ownership(&mut self, owner: &str, count: u32) -> (String, u32) {
        let each = self.pick(&[1, 1, 2, 3, 4]);
        let which = if each == 1 { "0u".into() } else { format!("[[$v $u $k $k]] % {each}u") };
        let count = count.next_multiple_of(if self.chance(0.2) { 8 } else { 1 });
        let owner = match self.rng.u32(..8) {
            0 => format!("({}u - {owner})", count - 1),
            // The factor is a prime that divides no count.
            1 => format!("({owner} * 601u % {count}u)"),
            2 | 3 if count.is_multiple_of(8) => format!("({owner} ^ {}u)", self.rng.u32(1..8)),
            _ => owner.into(),
        };
        let shift = self.pick(&[0, 0, 1, 7]);
        let index = match self.rng.bool() {
            true => format!("{owner} * {each}u + {which} + {shift}u"),
            false => format!("{which} * {count}u + {owner} + {shift}u"),
        };
        (index, count * each + shift)
    }

    fn declare_texture(&mut self) {
        let (is_cube, is_array, is_depth) = Default::default();
        let scalar = Scalar::U32;
        let shape = Shape { axes: 2, is_cube, is_array, is_depth, levels: 1, scalar, channels: 4 };
        self.top
            .push(format!("layout(binding = {}) uniform usampler2D map;", self.resources.len()));
        self.add_resource(Kind::CombinedTexture(shape), 4 * shape.scalars(0));
    }

    fn declare_variables(&mut self) {
        let numbers: Vec<_> = (0..FEW).map(|_| format!("{}u", self.rng.u16(..))).collect();
        self.top.push(format!("const uint table[{FEW}] = {{ {} }};", numbers.join(", ")));
        self.top.push(format!("uint spare[{FEW}];"));
        let mut first_values = vec![format!("for (int i = 0; i < {FEW}; i++) spare[i] = me + i;")];
        if self.features.barriers {
            self.top.push(format!("shared uint tile[{}];", self.size()));
            first_values.push("tile[me] = id * 77u;".into());
        }
        if self.chance(0.3) {
            let (name, element) = (self.name("s"), self.pick(&ELEMENTS[..7]));
            let (own_index, count) = self.ownership("me", self.size());
            self.top.push(format!("shared {} {name}[{count}];", element.name));
            let each = own_index.replace("[[$v $u $k $k]]", "i");
            first_values.push(format!(
                "for (uint i = 0u; i < 4u; i++) {name}[{each}] = {}(i);",
                element.name
            ));
            self.owned.push(Array { name, element, own_index });
        }
        // On the CPU, variables start as 0.
        if !self.features.wildness || self.rng.bool() {
            self.prologue.extend(first_values);
            self.prologue.extend(self.features.barriers.then(|| "barrier();".into()));
        }
    }

    /// A template for an index into an array of this length, or else into a source.
    pub(super) fn index(&mut self, length: Option<u32>, is_uniform: bool) -> String {
        let is_wild = self.features.wildness && !is_uniform && self.chance(0.3);
        let index = match self.rng.u32(..4) {
            _ if is_wild => return self.pick(WILD_INDICES).into(),
            _ if is_uniform => "$v",
            0 => "$v",
            _ => self.pick(INDICES),
        };
        if length.is_none() && index != "$v" {
            return index.into();
        }
        let length = length.unwrap_or(self.reach());
        match self.rng.u32(..3) {
            0 => format!("min({index}, {}u)", length - 1),
            1 => format!("({index}) & {}u", (1 << length.ilog2()) - 1),
            _ => format!("({index}) % {length}u"),
        }
    }

    /// A template for an element of a source.
    pub(super) fn source_element(&mut self, is_uniform: bool) -> (String, Element) {
        let Array { name, element, .. } = self.pick(&self.sources.clone());
        (format!("{name}[ {} ]", self.index(None, is_uniform)), element)
    }

    /// A template for an element that the invocation owns.
    pub(super) fn own_element(&mut self) -> (String, Element) {
        let Array { name, element, own_index } = self.pick(&self.owned.clone());
        (format!("{name}[ {own_index} ]"), element)
    }

    /// A template for a scalar that the invocation owns, and its type.
    pub(super) fn own_scalar(&mut self) -> (String, &'static str) {
        let (place, element) = self.own_element();
        let (path, ty) = self.pick(element.parts);
        (place + path, ty)
    }

    /// An expression that reads memory.
    pub(super) fn read(&mut self, depth: u32, is_uniform: bool) -> String {
        let template = match self.rng.u32(..12) {
            0 | 1 if !is_uniform => self.own_scalar().0,
            2 if !is_uniform => format!("spare[ {} ]", self.index(Some(FEW), false)),
            3 => format!("table[ {} ]", self.index(Some(FEW), is_uniform)),
            4..7 if self.features.barriers => {
                format!("tile[ {} ]", self.index(Some(self.size()), is_uniform))
            }
            7 => {
                let [x, y] = [(); 2].map(|()| self.index(Some(SIDE), is_uniform));
                format!("texelFetch(map, ivec2({x}, {y}), 0).[[x y z w]]")
            }
            _ => {
                let (place, element) = self.source_element(is_uniform);
                place + self.pick(element.parts).0
            }
        };
        self.fill(&format!("uint({template})"), depth, is_uniform)
    }
}
