//! Lowers the loads of a compute kernel. The first of these ways that fits is taken:
//!
//! | The offsets | The code |
//! |---|---|
//! | Are uniform | One load, without a branch |
//! | Have a shape within a few vectors | Plain loads, and permutations if they are not consecutive |
//! | Have a wider shape, for a group | 16 bytes for each lane, and a transposition |
//! | Lie in an array of a few vectors | Loads of the whole array, and permutations |
//! | Prove at run time to lie within a few vectors | The same, for those vectors |
//! | Are any, for a group | The same transposition, with each address read from the frame |
//! | Are any | A gather, which is also what runs when a test fails |

use raddle_ir::compute::Memory;
use raddle_ir::{Alu, Effect, Type};

use super::footprint::{Footprint, Layout};
use super::memory::{Fork, Odds, Operand, Region, Start};
use super::{Lowerer, Parts};
use crate::lane::{Address, Class, Lane, Op, Reg};
use crate::plan::{Access, MAX_DISPLACEMENT, Member, ROW_BYTES};

const WIDE: Lane = Lane::B32;

/// The most vectors of an array that are searched by permutations, if one instruction permutes two and if
/// none does. The first is a table of 256 words, as in AES or a CRC, which then run 1.4 times as fast as by gathers.
const MAX_SEARCHED_IN_PAIRS: i32 = 16;
const MAX_SEARCHED: i32 = 4;

/// What an access has loaded: all members of the first part, then those of the next.
type Loaded = Vec<Reg>;

impl Lowerer<'_> {
    pub(super) fn load_group(&mut self, access: &Access) {
        let is_varying = |value| self.plan.varying.contains(value);
        if access.buffer.is_some_and(is_varying) {
            return access.members.iter().for_each(|member| self.load_lanes(access, member));
        }
        let is_uniform = !is_varying(access.offset);
        let buffer = access.buffer.map(|buffer| self.scalar(buffer));
        let region = self.region(access.memory, buffer, false);
        if is_uniform {
            return self.load_uniform(access, region);
        }
        let loaded =
            self.load_shaped(access, region).unwrap_or_else(|| self.load_anywhere(access, region));
        for (position, member) in access.members.iter().enumerate() {
            let parts = loaded.iter().copied().skip(position).step_by(access.members.len());
            self.define_here(member.inst, parts.collect());
        }
    }

    fn load_uniform(&mut self, access: &Access, region: Region) {
        let Member { inst, displacement, .. } = access.members[0];
        let (base, offset) = self.uniform_offset(access.offset);
        let start = self.locate(region, base, offset + displacement, access.bytes);
        let is_pure = access.op.effect() == Effect::Pure;
        let mut load = |op: Op, class: Class| match is_pure {
            true => self.b.pure(op, class, WIDE, &start.and(&[])),
            false => self.b.effect(op, class, WIDE, &start.and(&[])),
        };

        // A word is loaded both as a scalar and into all lanes, unless another thread could change it
        // between the two. Only the forms that are used get code.
        let is_float = self.plan.function[inst].ty == Type::F32;
        let is_stable = is_pure || access.memory == Memory::Shared;
        let scalar = (!is_float)
            .then(|| load(Op::Load(Lane::of_bytes(access.bytes), start.at(0)), Class::Scalar));
        if is_float || is_stable && access.bytes == 4 {
            let same = load(Op::LoadBroadcast(start.at(0)), Class::Vector);
            self.vectors.insert((inst, WIDE), Parts::from_elem(same, self.parts(WIDE)));
        }
        self.scalars[inst] = scalar;
        self.home[inst] = self.b.block;
    }

    /// Loads at offsets that have a shape, unless a gather would do as well.
    fn load_shaped(&mut self, access: &Access, region: Region) -> Option<Loaded> {
        let footprints = self.footprints(access)?;
        let is_scattered = footprints.iter().any(|footprint| footprint.layout == Layout::Scattered);
        if is_scattered && !is_row(access) {
            let offsets = self.recomputed(access.offset);
            return Some(self.gather_all(access, region, &offsets));
        }
        let mut fork = Fork::default();
        let starts = self.reach_footprints(&mut fork, access, region, &footprints);
        let mut loaded = Loaded::new();
        for (footprint, start) in footprints.iter().zip(&starts) {
            self.load_part(access, footprint, start, &mut loaded);
            if footprint.run == Some(1) {
                let second = loaded.split_off(loaded.len() - access.members.len());
                for (first, second) in loaded.iter_mut().rev().zip(second.into_iter().rev()) {
                    *first = self.join_runs(&[*first, second]);
                }
            }
        }
        Some(self.otherwise(fork, loaded, Odds::Seldom, |this| {
            let offsets = this.recomputed(access.offset);
            this.gather_all(access, region, &offsets)
        }))
    }

    fn load_part(
        &mut self,
        access: &Access,
        footprint: &Footprint,
        start: &Start,
        out: &mut Loaded,
    ) {
        let first = footprint.offsets[0];
        let displacements = access.members.iter().map(|member| member.displacement);
        match &footprint.layout {
            Layout::Same if access.bytes == 4 => out.extend(displacements.map(|displacement| {
                let op = Op::LoadBroadcast(start.at(first + displacement));
                self.b.effect(op, Class::Vector, WIDE, &start.and(&[]))
            })),
            Layout::Same => out.extend(displacements.map(|displacement| {
                let op = Op::Load(Lane::of_bytes(access.bytes), start.at(first + displacement));
                let scalar = self.b.effect(op, Class::Scalar, WIDE, &start.and(&[]));
                self.b.broadcast(scalar, Class::Vector, WIDE)
            })),
            Layout::Consecutive => out.extend(
                displacements.map(|displacement| self.window(access, start, first + displacement)),
            ),
            Layout::Windows(starts) => {
                let windows: Parts =
                    starts.iter().map(|&at| self.window(access, start, at)).collect();
                out.extend(displacements.map(|displacement| {
                    self.assemble(&windows, |lane| {
                        Some(footprint.find(starts, footprint.offsets[lane] + displacement))
                    })
                }));
            }
            Layout::Scattered => {
                let row = access.span()[0];
                self.load_rows(access, out, |_, lane| {
                    (start.and(&[]), start.at(footprint.offsets[lane] + row))
                });
            }
        }
    }

    /// Loads one element for each lane, from so many bytes after `start` on.
    fn window(&mut self, access: &Access, start: &Start, displacement: i32) -> Reg {
        let op = Op::Load(Lane::of_bytes(access.bytes), start.at(displacement));
        self.b.effect(op, Class::Vector, WIDE, &start.and(&[]))
    }

    /// Loads 16 bytes for each lane of a part from the place that `row_of` gives, and appends the members.
    fn load_rows(
        &mut self,
        access: &Access,
        out: &mut Loaded,
        mut row_of: impl FnMut(&mut Self, usize) -> (Parts, Address),
    ) {
        let groups = self.lanes_per_part(WIDE) as u8 / 4;
        let rows = std::array::from_fn(|first| {
            let insert = |others: Option<Reg>, group: u8| {
                let (mut args, address) = row_of(self, 4 * usize::from(group) + first);
                args.extend(others);
                Some(self.b.effect(Op::LoadGroup(group, address), Class::Vector, WIDE, &args))
            };
            (0..groups).fold(None, insert).expect("a vector has a group")
        });
        let words = self.transpose(rows);
        for member in &access.members {
            let byte = member.displacement - access.span()[0];
            out.push(self.field(words[byte as usize / 4], 8 * (byte % 4), access.bytes));
        }
    }

    /// So many `bytes` of each word, from this bit on.
    fn field(&mut self, words: Reg, bit: i32, bytes: i32) -> Reg {
        let moved = self.b.with(Alu::UShr, WIDE, words, bit);
        if bit + 8 * bytes == 32 {
            moved
        } else {
            self.b.with(Alu::BitAnd, WIDE, moved, (1 << (8 * bytes)) - 1)
        }
    }

    /// Loads at any offsets. They are often close together all the same, which is tested for first.
    fn load_anywhere(&mut self, access: &Access, region: Region) -> Loaded {
        let offsets = self.vector(access.offset, WIDE);
        if let Some(loaded) = self.look_up_elements(access, region, &offsets) {
            return loaded;
        } else if !self.grid().has_fast_paths {
            return self.gather_all(access, region, &offsets);
        }
        let window = access.bytes * self.lanes_per_part(WIDE);
        // There is room for every second element, as when an image is halved, or for every second pair.
        let windows =
            if access.members.len() == 2 && self.plan.machine.permutes_pairs { 4 } else { 2 };
        let furthest = windows * window - access.bytes;
        let mut fork = Fork::default();
        let distances = self.distances_from_first(&offsets);
        // The first lane may be inactive and hold anything, so the distances are tested for alignment too.
        let strays = |&distance: &Reg| {
            let excess = self.b.with(Alu::BitAnd, WIDE, distance, !furthest);
            self.b.with(Alu::INe, WIDE, excess, 0)
        };
        let strays = distances.iter().map(strays).collect();
        self.require_none(&mut fork, access.mask, strays);

        let [lo, hi] = access.span();
        let mut loaded = Loaded::new();
        for (&part, &distance) in offsets.iter().zip(&distances) {
            let first = self.b.pure(Op::First, Class::Scalar, WIDE, &[part]);
            let start = self.reach(&mut fork, region, first, [lo, hi + furthest]);
            self.prefetch_after(access, &start, [lo, lo + window - 1]);
            self.search(access, &start, windows, distance, &mut loaded);
        }
        self.otherwise(fork, loaded, Odds::Often, |this| match is_row(access) {
            true => this.load_rows_anywhere(access, region, &offsets),
            false => {
                this.prefetch_lists(access, region, offsets[0]);
                this.gather_all(access, region, &offsets)
            }
        })
    }

    /// Loads from an array that is so short that a few vectors hold it all. A wrong range would give
    /// wrong values here, but could not reach other memory.
    fn look_up_elements(
        &mut self,
        access: &Access,
        region: Region,
        offsets: &[Reg],
    ) -> Option<Loaded> {
        let window = access.bytes * self.lanes_per_part(WIDE);
        let range = self.plan.ranges[access.offset];
        let least = (range.lo as i32 & -access.bytes).clamp(0, MAX_DISPLACEMENT);
        let most = match self.plan.machine.permutes_pairs && self.grid().has_fast_paths {
            true => MAX_SEARCHED.max(MAX_SEARCHED_IN_PAIRS / access.members.len() as i32),
            false => MAX_SEARCHED,
        };
        let windows = (1..=most).find(|count| range.within(least, least + count * window - 1))?;
        let [lo, hi] = access.span();
        let mut fork = Fork::default();
        let first = self.b.int(least);
        let start =
            self.reach(&mut fork, region, first, [lo, hi + windows * window - access.bytes]);

        let mut loaded = Loaded::new();
        for &offsets in offsets {
            let distances = self.b.with(Alu::IAdd, WIDE, offsets, -least);
            self.search(access, &start, windows, distances, &mut loaded);
        }
        Some(
            self.otherwise(fork, loaded, Odds::Often, |this| {
                this.gather_all(access, region, offsets)
            }),
        )
    }

    /// Appends each member of one part, whose `distances` from `start` lie within so many `windows`. Pairs of
    /// windows are permuted, and the higher bits of a distance then choose among those.
    fn search(
        &mut self,
        access: &Access,
        start: &Start,
        windows: i32,
        distances: Reg,
        out: &mut Loaded,
    ) {
        let window = access.bytes * self.lanes_per_part(WIDE);
        let indices = self.b.with(Alu::UShr, WIDE, distances, access.bytes.ilog2().cast_signed());
        for member in &access.members {
            let permuted = |first: i32| {
                let pair = (first..windows.min(first + 2))
                    .map(|at| self.window(access, start, member.displacement + at * window));
                let operands: Parts = [indices].into_iter().chain(pair).collect();
                self.b.like(Op::Permute, WIDE, &operands)
            };
            let mut choices: Parts = (0..windows).step_by(2).map(permuted).collect();
            let mut bit = 2 * window;
            while choices.len() > 1 {
                let tested = self.b.with(Alu::BitAnd, WIDE, distances, bit);
                let is_later = self.b.with(Alu::IEq, WIDE, tested, bit);
                let chosen = |pair: &[Reg]| match *pair {
                    [early, late] => self.b.alu(Alu::Select, WIDE, &[is_later, late, early]),
                    _ => pair[0],
                };
                choices = choices.chunks(2).map(chosen).collect();
                bit *= 2;
            }
            out.push(choices[0]);
        }
    }

    /// For each part, how far each lane is from the first.
    pub(super) fn distances_from_first(&mut self, parts: &[Reg]) -> Parts {
        let distance = |&part: &Reg| {
            let first = self.assemble(&[part], |_| Some((0, 0)));
            self.b.alu(Alu::ISub, WIDE, &[part, first])
        };
        parts.iter().map(distance).collect()
    }

    fn load_rows_anywhere(&mut self, access: &Access, region: Region, offsets: &[Reg]) -> Loaded {
        // The inactive lanes that lie outside read the region's first row, so it must have one.
        let mut fork = Fork::default();
        let [zero, bound] = [self.b.int(0), self.bound(region, ROW_BYTES)];
        self.require(&mut fork, Alu::INe, bound, zero);
        let [zeros, bounds] =
            [zero, bound].map(|scalar| self.b.broadcast(scalar, Class::Vector, WIDE));
        let rows: Parts = offsets
            .iter()
            .map(|&part| self.b.with(Alu::IAdd, WIDE, part, access.span()[0]))
            .collect();
        let outside: Parts =
            rows.iter().map(|&row| self.b.alu(Alu::UGe, WIDE, &[row, bounds])).collect();
        self.require_none(&mut fork, access.mask, outside.clone());
        let safe = rows
            .iter()
            .zip(outside)
            .map(|(&row, outside)| self.b.alu(Alu::Select, WIDE, &[outside, zeros, row]));
        let safe: Parts = safe.collect();

        let spilled = self.spill(1, &safe);
        let mut loaded = Loaded::new();
        for first in (0..self.plan.samples as usize).step_by(self.lanes_per_part(WIDE) as usize) {
            self.load_rows(access, &mut loaded, |this, lane| {
                let op = Op::Load(WIDE, Address::at(spilled + 4 * (first + lane)));
                let offset = this.b.effect(op, Class::Scalar, WIDE, &[this.base]);
                (Parts::from_slice(&[region.base, offset]), Address::indexed(0))
            });
        }
        self.otherwise(fork, loaded, Odds::Seldom, |this| this.gather_all(access, region, offsets))
    }

    /// Gathers each member. A lane that lies outside the region is masked off, and so gets 0.
    fn gather_all(&mut self, access: &Access, region: Region, offsets: &[Reg]) -> Loaded {
        let places: Vec<_> = access
            .members
            .iter()
            .map(|member| self.inside(access, region, offsets, member))
            .collect();
        let in_order =
            (0..offsets.len()).flat_map(|part| places.iter().map(move |parts| parts[part]));
        in_order.map(|[at, mask]| self.gather_elements(region, access.bytes, at, mask)).collect()
    }

    fn gather_elements(&mut self, region: Region, bytes: i32, offsets: Reg, mask: Reg) -> Reg {
        let gather = |this: &mut Self, offsets: Reg| {
            this.b.effect(
                Op::Gather { scale: 1 },
                Class::Vector,
                WIDE,
                &[region.base, offsets, mask],
            )
        };
        if bytes == 4 {
            return gather(self, offsets);
        }
        // A gather reads 4 bytes, so near the end it must start earlier. Every region has at least 4.
        let enough = self.b.with(Alu::SMax, WIDE, region.length, 4);
        let last = self.b.with(Alu::IAdd, WIDE, enough, -4);
        let last = self.b.broadcast(last, Class::Vector, WIDE);
        let anchors = self.b.alu(Alu::UMin, WIDE, &[offsets, last]);
        let words = gather(self, anchors);
        let skipped = self.b.alu(Alu::ISub, WIDE, &[offsets, anchors]);
        let bits = self.b.with(Alu::Shl, WIDE, skipped, 3);
        let shifted = self.b.alu(Alu::UShr, WIDE, &[words, bits]);
        self.field(shifted, 0, bytes)
    }

    /// Loads through references that may name a different buffer in each lane.
    fn load_lanes(&mut self, access: &Access, member: &Member) {
        let operands: Vec<Operand> = [access.offset]
            .into_iter()
            .chain(access.buffer)
            .map(|value| self.operand(value))
            .collect();
        let loaded = self.each_lane(access.mask, &operands, |this, regs| {
            let region = this.region(access.memory, Some(regs[1]), false);
            let start = this.locate(region, regs[0], member.displacement, access.bytes);
            let op = Op::Load(Lane::of_bytes(access.bytes), start.at(0));
            Some(this.b.effect(op, Class::Scalar, WIDE, &start.and(&[])))
        });
        self.define_here(member.inst, loaded.expect("a load gives a value"));
    }
}

/// Whether the access has several members, whose row then loads faster than they gather.
fn is_row(access: &Access) -> bool {
    let is_aligned = |member: &Member| (member.displacement - access.span()[0]) % access.bytes == 0;
    access.members.len() > 1 && access.members.iter().all(is_aligned)
}
