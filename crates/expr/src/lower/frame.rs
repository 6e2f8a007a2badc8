//! Lowers per-frame programs, and reads of frame properties in any program.
//!
//! A per-frame program is a kernel that runs over a single sample. Its first output is one row of
//! floats, the *report*, through which it returns everything but samples. The report holds the
//! result, and then a value and a state for each property that the program may change.

use std::ffi::{CStr, CString};

use raddle_ir::kernel::{Binding, Kernel, Size, Storage};
use raddle_ir::order::sort;
use raddle_ir::{Alu, PixelOp, Type, Value};
use rustc_hash::FxHashMap;

use super::{Item, Job, Lowering};
use crate::code::{Axis, Code, Inst, Name, PropertyType, Source};
use crate::graph::Graph;
use crate::uniform::{Uniform, Uniforms};
use crate::{Mode, Setting};

/// The states of a property that the program writes.
const UNTOUCHED: f32 = 0.0;
const SET: f32 = 1.0;
const DELETED: f32 = 2.0;

/// A per-frame program as a kernel, to be run over a size of 1x1.
#[derive(Debug)]
pub struct FrameKernel {
    /// The kernel. Its first output is the report: one row of [`Outcome::report_len`] floats.
    pub kernel: Kernel,
    /// How the host binds the kernel and reads its report.
    pub outcome: Outcome,
}

/// The planes and uniforms of a [`FrameKernel`], and the meaning of its report.
#[derive(Debug)]
pub struct Outcome {
    /// The clip and plane behind each input.
    pub inputs: Vec<(usize, usize)>,
    /// The plane of the output frame behind each output after the report, in rising order.
    pub planes: Vec<usize>,
    /// What the host must put in each uniform slot.
    pub uniforms: Vec<Uniform>,
    properties: Vec<(CString, PropertyType)>,
}

/// What a run did to a property.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PropertyWrite {
    /// The last action was to write this value, which the host must still round to the type.
    Set(f32, PropertyType),
    /// The last action was to delete the property.
    Delete,
}

impl Outcome {
    /// The number of floats in the report.
    pub fn report_len(&self) -> usize {
        1 + 2 * self.properties.len()
    }

    /// The result of a run. After a fault about an array's size, it is the size that was asked for.
    pub fn number(report: &[f32]) -> f32 {
        report[0]
    }

    /// The properties that a run changed.
    pub fn properties(&self, report: &[f32]) -> impl Iterator<Item = (&CStr, PropertyWrite)> {
        let rows = self.properties.iter().zip(report[1..].as_chunks().0);
        rows.filter_map(|((key, ty), &[value, state])| match state {
            SET => Some((&**key, PropertyWrite::Set(value, *ty))),
            DELETED => Some((&**key, PropertyWrite::Delete)),
            _ => None,
        })
    }
}

/// The part of a [`Lowering`] that only a per-frame program uses.
#[derive(Default)]
pub(super) struct State {
    /// For each property that is written or deleted, locals with its value and its state.
    properties: FxHashMap<Name, [Value; 2]>,
    /// The planes that are stored to.
    planes: Vec<usize>,
}

/// Lowers a per-frame program. `capacities` has an entry for each array that grows.
pub(crate) fn lower_frame(
    (code, graph): &(Code, Graph),
    setting: &Setting,
    capacities: &[u32],
) -> FrameKernel {
    let job = Job { setting, code, graph, output: setting.output };
    let mut uniforms = Uniforms::default();
    let (kernel, inputs, (planes, properties)) = job.kernel(&mut uniforms, |lowering| {
        let written = lowering.prepare_frame();
        lowering.allocate_arrays(capacities);
        if let Some(result) = lowering.blocks() {
            lowering.report(0, result.float);
        }
        // Copy the value and state of each property to the report.
        let locals = written.iter().flat_map(|(name, _)| lowering.frame.properties[name]);
        for (slot, local) in (1..).zip(locals.collect::<Vec<_>>()) {
            let value = lowering.b.load_local(local);
            lowering.report(slot, value);
        }
        // The outputs are the report, and then each plane that is stored to.
        let planes = std::mem::take(&mut lowering.frame.planes);
        let report = Size { width: 1 + 2 * written.len() as u32, height: 1 };
        let sizes = planes.iter().map(|&plane| setting.clips[0].plane_size(plane));
        let outputs = [(Storage::F32, report)].into_iter();
        let outputs = outputs.chain(sizes.map(|size| (setting.output.storage(), size)));
        let outputs = outputs.map(|(format, size)| Binding { format, size: Some(size) }).collect();
        (outputs, (planes, written.iter().map(|&(name, ty)| (lowering.key(name), ty)).collect()))
    });
    let inputs = inputs.into_iter().map(|(source, plane)| match source {
        Source::Clip(clip) => (clip as usize, plane as usize),
        Source::Stage(_) => unreachable!("a per-frame program has one stage"),
    });
    let inputs = inputs.collect();
    let uniforms = uniforms.list;
    FrameKernel { kernel, outcome: Outcome { inputs, planes, uniforms, properties } }
}

impl Lowering<'_> {
    /// Finds the planes and properties that the program changes, and returns the latter.
    fn prepare_frame(&mut self) -> Vec<(Name, PropertyType)> {
        let mut written = std::collections::BTreeMap::new();
        for &(inst, _) in &self.code.insts {
            match inst {
                Inst::SetProperty(name, ty) => _ = written.insert(name, ty),
                Inst::DeleteProperty(name) => {
                    _ = written.entry(name).or_insert(PropertyType::Float)
                }
                Inst::WritePlane(plane) => self.frame.planes.push(plane as usize),
                _ => {}
            }
        }
        sort(&mut self.frame.planes);
        self.frame.planes.dedup();
        let untouched = self.b.f32(UNTOUCHED);
        for &name in written.keys() {
            let locals = [(); 2].map(|()| self.variable(untouched));
            self.frame.properties.insert(name, locals);
        }
        written.into_iter().collect()
    }

    fn report(&mut self, slot: i32, value: Value) {
        let (x, y) = (self.b.i32(slot), self.b.i32(0));
        self.b.pixel(PixelOp::Scatter(0), Type::VOID, &[x, y, value]);
    }

    pub(super) fn report_size(&mut self, size: Value) {
        self.report(0, size);
    }

    pub(super) fn side(&mut self, clip: u32, plane: u32, axis: Axis) -> Item {
        let size = self.setting.clips[clip as usize].plane_size(plane as usize);
        let side = if axis == Axis::Width { size.width } else { size.height };
        let side = self.b.i32(side.cast_signed());
        self.whole(side)
    }

    pub(super) fn write_plane(&mut self, plane: u32, args: &[Item]) {
        // Output 0 is the report, so this counts the plane itself too.
        let output = self.frame.planes.partition_point(|&other| other <= plane as usize);
        self.scatter(output as u32, args, Alu::RoundEven);
    }

    /// Sets a property, or deletes it if `value` is `None`.
    pub(super) fn set_property(&mut self, name: Name, value: Option<Value>) {
        let state = self.b.f32(if value.is_some() { SET } else { DELETED });
        let value = value.unwrap_or_else(|| self.b.f32(f32::NAN));
        for (local, value) in self.frame.properties[&name].into_iter().zip([value, state]) {
            self.b.store(local, value);
        }
    }

    /// The value and the state of a property, if the program itself may change it.
    fn own_property(&mut self, clip: u32, name: Name) -> Option<[Value; 2]> {
        let locals = self.frame.properties.get(&name).filter(|_| clip == 0)?;
        Some(locals.map(|local| self.b.load_local(local)))
    }

    /// Reads a property. If the program has written or deleted it, that hides the frame's value.
    pub(super) fn property(&mut self, clip: u32, name: Name) -> Value {
        let missing_is_zero = self.setting.mode == Mode::Number;
        let key = self.key(name);
        let given = self.uniform(Uniform::Property { clip: clip as usize, key, missing_is_zero });
        let Some([value, state]) = self.own_property(clip, name) else { return given };
        let untouched = self.with_float(Alu::FEq, state, UNTOUCHED);
        self.b.select(untouched, given, value)
    }

    pub(super) fn has_property(&mut self, clip: u32, name: Name, numeric: bool) -> Item {
        let key = self.key(name);
        let given = self.uniform(Uniform::HasProperty { clip: clip as usize, key, numeric });
        let Some([_, state]) = self.own_property(clip, name) else { return self.whole(given) };
        let [untouched, set] =
            [UNTOUCHED, SET].map(|known| self.with_float(Alu::FEq, state, known));
        let given = self.with_int(Alu::INe, given, 0);
        let kept = self.b.alu(Alu::And, &[untouched, given]);
        self.flag_of(Alu::Or, &[set, kept])
    }
}
