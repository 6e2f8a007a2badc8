//! Lowers each pixel operation of a kernel to loads and stores on storage buffers.
//!
//! An invocation may compute several neighbouring samples of a row, its *lanes*. The kernel has
//! then been copied once for each lane, and the copies are lowered in order. They share one vector
//! load of their columns in each row that they read, and the last copy stores all their results at
//! once.

use raddle_ir::edit::{cast, with};
use raddle_ir::kernel::{Boundary, Storage, fixed_offsets};
use raddle_ir::{Alu, Builder, Intrinsic, Module, Op, PixelOp, Scalar, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::arrays::Arrays;
use super::interface::Interface;
use super::{Layout, Traits};
use crate::emit::{atomic, end_if, half, when};

/// The binding of the output. Inputs follow it.
const OUTPUT: u32 = 0;

/// The state of that lowering, which is offered the instructions one by one.
pub(super) struct Lowering<'a> {
    module: &'a mut Module,
    interface: Interface,
    layout: &'a Layout,
    arrays: Arrays,
    traits: Traits,
    /// The bits of the samples that the copies of the kernel so far have written.
    written: Vec<Value>,
    /// The samples of this invocation's own columns that have been loaded, by binding and by the
    /// row's offset and boundary.
    runs: FxHashMap<(u32, i32, Boundary), Vec<Value>>,
    /// Other samples that several copies may read, by binding, offset and boundary.
    neighbours: FxHashMap<(u32, [i32; 2], Boundary), Value>,
}

impl<'a> Lowering<'a> {
    pub(super) fn new(
        module: &'a mut Module,
        interface: Interface,
        layout: &'a Layout,
        arrays: Arrays,
        traits: Traits,
    ) -> Self {
        let (runs, neighbours) = Default::default();
        Self { module, interface, layout, arrays, traits, written: Vec::new(), runs, neighbours }
    }

    /// What replaces `inst`, unless SPIR-V has it as it is.
    pub(super) fn lower(&mut self, b: &mut Builder, inst: Value) -> Option<Value> {
        let args: SmallVec<[Value; 3]> = b.function.args(inst).into();
        let op = match b.function[inst].op {
            Op::Pixel(op) => op,
            Op::Store => return self.arrays.clear((self.module, &mut self.interface), b, args[0]),
            Op::Access if b.function[args[0]].op == Op::Local => {
                let shader = (&mut *self.module, &mut self.interface);
                return Some(self.arrays.element(shader, b, [args[0], args[1]]));
            }
            _ => return None,
        };
        let [x, y] = self.interface.position;
        match op {
            PixelOp::Column => return Some(with(b, Alu::IAdd, x, self.lane())),
            PixelOp::Row => return Some(y),
            PixelOp::Width => return Some(self.interface.size[0]),
            PixelOp::Height => return Some(self.interface.size[1]),
            PixelOp::Uniform(slot) => {
                let word = self.interface.uniform(slot);
                let ty = b.function[inst].ty;
                return Some(cast(b, word, ty));
            }
            PixelOp::Read(input, boundary) => {
                let bits = self.read(b, OUTPUT + 1 + input, [args[0], args[1]], boundary);
                return Some(decode(b, self.format(OUTPUT + 1 + input), bits));
            }
            PixelOp::Write(_) => self.write(b, args[0]),
            PixelOp::Scatter(_) => self.scatter(b, [args[0], args[1]], args[2]),
            PixelOp::Trap(_) => self.trap(b, args[0]),
            PixelOp::Sample(..)
            | PixelOp::AnyLane
            | PixelOp::Choose
            | PixelOp::FirstColumn
            | PixelOp::LastColumn
            | PixelOp::Span => unreachable!("a verified kernel has no {op:?}"),
        }
        Some(b.function.leaf(Op::Undef, Type::VOID))
    }

    /// Which copy of the kernel is being lowered. Each ends in its write.
    fn lane(&self) -> i32 {
        (self.written.len() as u32 % self.layout.lanes).cast_signed()
    }

    fn format(&self, binding: u32) -> Storage {
        self.layout.planes[binding as usize]
    }

    /// The bits of the sample at `at`, by the cheapest way that its coordinates allow.
    fn read(&mut self, b: &mut Builder, binding: u32, at: [Value; 2], boundary: Boundary) -> Value {
        let offsets = fixed_offsets(b.function, at);
        let lanes = self.layout.lanes.cast_signed();
        let lane = self.lane();

        // With one lane, or at an offset that is not fixed, there is nothing to share.
        let ([Some(dx), Some(dy)], 2..) = (offsets, lanes) else {
            let at = [0, 1].map(|axis| self.resolve(b, axis, at[axis], offsets[axis], boundary));
            return self.load_sample(b, binding, at);
        };
        let y = self.resolve(b, 1, at[1], Some(dy), boundary);

        // A sample in one of this invocation's own columns comes from the vector load of its row.
        // Within one sample of the edge, mirroring and clamping give the same.
        let column = lane.wrapping_add(dx);
        if (0..lanes).contains(&column) && (dx <= 1 || boundary == Boundary::Clamp) {
            let key = (binding, dy, if dy.abs() <= 1 { Boundary::Clamp } else { boundary });
            if !self.runs.contains_key(&key) {
                let run = self.load_run(b, binding, y);
                self.runs.insert(key, run);
            }
            // Columns after this lane's may lie past the edge, where the last one repeats.
            let run = &self.runs[&key];
            return (lane + 1..=column).fold(run[column.min(lane) as usize], |last, next| {
                let x = with(b, Alu::IAdd, self.interface.position[0], next);
                let inside = b.alu(Alu::SLt, &[x, self.interface.size[0]]);
                b.select(inside, run[next as usize], last)
            });
        }

        // Any other sample is loaded by itself, once for all the lanes that read it.
        let key = (binding, [column, dy], boundary);
        if !self.neighbours.contains_key(&key) {
            // A lane past the edge could read anywhere, so the offset vouches for nothing.
            let boundary = if dx.abs() <= 1 { Boundary::Clamp } else { boundary };
            let x = self.resolve(b, 0, at[0], None, boundary);
            let bits = self.load_sample(b, binding, [x, y]);
            self.neighbours.insert(key, bits);
        }
        self.neighbours[&key]
    }

    /// The position inside the plane that `coordinate` stands for. `offset` is its distance from a
    /// position that is inside, if that is known.
    fn resolve(
        &self,
        b: &mut Builder,
        axis: usize,
        coordinate: Value,
        offset: Option<i32>,
        boundary: Boundary,
    ) -> Value {
        let side = self.interface.size[axis];
        let last = with(b, Alu::ISub, side, 1);
        match (offset, boundary) {
            (Some(0), _) if axis == 1 || self.layout.lanes == 1 => coordinate,
            (Some(-1..=1), _) | (_, Boundary::Clamp) => {
                let natural = with(b, Alu::SMax, coordinate, 0);
                b.alu(Alu::SMin, &[natural, last])
            }
            (_, Boundary::Mirror) => {
                let reflected = b.alu(Alu::BitNot, &[coordinate]);
                let natural = b.alu(Alu::SMax, &[coordinate, reflected]);
                let period = b.alu(Alu::IAdd, &[side, side]);
                let phase = b.alu(Alu::UMod, &[natural, period]);
                let turn = b.alu(Alu::IAdd, &[side, last]);
                let back = b.alu(Alu::ISub, &[turn, phase]);
                b.alu(Alu::SMin, &[phase, back])
            }
        }
    }

    /// The byte at which a sample starts.
    fn address(&self, b: &mut Builder, binding: u32, [x, y]: [Value; 2]) -> Value {
        let row = b.alu(Alu::IMul, &[y, self.interface.stride(binding)]);
        let column = with(b, Alu::Shl, x, self.format(binding).bytes().ilog2());
        b.alu(Alu::IAdd, &[row, column])
    }

    /// A pointer to the `ty` that is `skip` after the one that holds the byte at `address`.
    fn pointer(
        &mut self,
        b: &mut Builder,
        view: (u32, Type),
        address: Value,
        skip: usize,
    ) -> Value {
        let bits = view.1.rows() * view.1.component().expect("a scalar or vector").bits();
        let first = with(b, Alu::UShr, address, (bits / 8).ilog2());
        let index = with(b, Alu::IAdd, first, skip as i32);
        self.interface.element(self.module, b, view, index)
    }

    /// Loads the 32-bit word that holds a sample, and takes the sample out of it.
    fn load_sample(&mut self, b: &mut Builder, binding: u32, at: [Value; 2]) -> Value {
        let address = self.address(b, binding, at);
        let pointer = self.pointer(b, (binding, Type::I32), address, 0);
        let word = b.inst(Op::Load, Type::I32, &[pointer]);
        if self.format(binding).bytes() == 4 {
            return word;
        }
        let byte = with(b, Alu::BitAnd, address, 3);
        let shift = with(b, Alu::Shl, byte, 3);
        field(b, self.format(binding), word, shift)
    }

    /// The vector type that moves this invocation's columns of a plane, and how many it takes.
    fn vectors(&self, binding: u32) -> (Type, usize) {
        let words = self.layout.lanes as usize * self.format(binding).bytes() / 4;
        let ty = match words.min(4) as u32 {
            words @ 2.. if self.traits.emulated => Type::vector(Scalar::I64, words / 2),
            words => Type::vector(Scalar::I32, words),
        };
        (ty, words.div_ceil(4))
    }

    /// The bits of this invocation's columns in row `y`.
    fn load_run(&mut self, b: &mut Builder, binding: u32, y: Value) -> Vec<Value> {
        let format = self.format(binding);
        let (ty, count) = self.vectors(binding);
        let address = self.address(b, binding, [self.interface.position[0], y]);
        let mut samples = Vec::new();
        for index in 0..count {
            let pointer = self.pointer(b, (binding, ty), address, index);
            let vector = b.inst(Op::Load, ty, &[pointer]);
            let vector = cast(b, vector, as_words(ty));
            let ty = as_words(ty);
            for component in 0..ty.rows() {
                let path = [vector, b.immediate(component)];
                let word =
                    if ty == Type::I32 { vector } else { b.inst(Op::Extract, Type::I32, &path) };
                for shift in (0..32).step_by(8 * format.bytes()) {
                    let shift = b.i32(shift);
                    samples.push(field(b, format, word, shift));
                }
            }
        }
        samples
    }

    /// Notes a lane's result. After the last lane, it packs all the results into words and stores
    /// them.
    fn write(&mut self, b: &mut Builder, sample: Value) {
        let format = self.format(OUTPUT);
        let lanes = self.layout.lanes as usize;
        self.written.push(encode(b, format, sample));
        if lanes == 1 {
            return self.store_sample(b, self.interface.position, self.written[0]);
        } else if self.written.len() < lanes {
            return;
        }
        let pack = |samples: &[Value]| {
            samples.iter().rev().fold(b.i32(0), |higher, &sample| {
                let higher = with(b, Alu::Shl, higher, 8 * format.bytes() as i32 % 32);
                b.alu(Alu::BitOr, &[higher, sample])
            })
        };
        let words: Vec<Value> = self.written.chunks(4 / format.bytes()).map(pack).collect();
        let (ty, _) = self.vectors(OUTPUT);
        let address = self.address(b, OUTPUT, self.interface.position);
        for (index, words) in words.chunks(4).enumerate() {
            let vector =
                if ty == Type::I32 { words[0] } else { b.inst(Op::Construct, as_words(ty), words) };
            let vector = cast(b, vector, ty);
            let pointer = self.pointer(b, (OUTPUT, ty), address, index);
            b.store(pointer, vector);
        }
    }

    fn store_sample(&mut self, b: &mut Builder, at: [Value; 2], bits: Value) {
        let ty = match self.format(OUTPUT).bytes() {
            1 => Type::scalar(Scalar::U8),
            2 => Type::scalar(Scalar::U16),
            _ => Type::I32,
        };
        let address = self.address(b, OUTPUT, at);
        let pointer = self.pointer(b, (OUTPUT, ty), address, 0);
        let bits = if ty == Type::I32 { bits } else { b.convert(Alu::UConvert, ty, bits) };
        b.store(pointer, bits);
    }

    /// Stores a sample at any position, in the two phases that the parent module describes.
    fn scatter(&mut self, b: &mut Builder, at: [Value; 2], sample: Value) {
        let inside = self.interface.is_inside(b, at);
        when(b, inside, |b| {
            let [target, own] = [at, self.interface.position].map(|[x, y]| {
                let row = b.alu(Alu::IMul, &[y, self.interface.size[0]]);
                b.alu(Alu::IAdd, &[row, x])
            });
            let rank = self.interface.rank(self.module, b, target);
            let phase = self.interface.phase(b);
            let claims = with(b, Alu::IEq, phase, 0);
            when(b, claims, |b| {
                atomic(b, Intrinsic::AtomicUMax, Type::I32, rank, Some(own));
            });
            let stores = b.alu(Alu::Not, &[claims]);
            when(b, stores, |b| {
                let winner = b.inst(Op::Load, Type::I32, &[rank]);
                let won = b.alu(Alu::IEq, &[winner, own]);
                when(b, won, |b| {
                    let bits = encode(b, self.format(OUTPUT), sample);
                    self.store_sample(b, at, bits);
                });
            });
        });
    }

    /// Sets the status word and ends the invocation if `condition` holds.
    fn trap(&mut self, b: &mut Builder, condition: Value) {
        end_if(b, condition, |b| {
            let status = self.interface.status(self.module, b);
            let failed = b.i32(1);
            atomic(b, Intrinsic::AtomicStore, Type::VOID, status, Some(failed));
        });
    }
}

/// The vector of 32-bit words that has the bits of `ty`.
fn as_words(ty: Type) -> Type {
    Type::vector(Scalar::I32, ty.rows() * ty.component().map_or(32, Scalar::bits) / 32)
}

/// The bits of the sample that starts `shift` bits into `word`.
fn field(b: &mut Builder, format: Storage, word: Value, shift: Value) -> Value {
    let shifted = b.alu(Alu::UShr, &[word, shift]);
    with(b, Alu::BitAnd, shifted, u32::MAX >> (32 - 8 * format.bytes()))
}

/// The value that a kernel sees for a sample with these bits. [`encode`] is the reverse.
fn decode(b: &mut Builder, format: Storage, bits: Value) -> Value {
    match format {
        Storage::F16 => half::widen(b, bits),
        Storage::F32 => b.convert(Alu::Bitcast, Type::F32, bits),
        _ => bits,
    }
}

fn encode(b: &mut Builder, format: Storage, sample: Value) -> Value {
    match format {
        Storage::F16 => half::narrow(b, sample),
        Storage::F32 => b.convert(Alu::Bitcast, Type::I32, sample),
        _ => sample,
    }
}
