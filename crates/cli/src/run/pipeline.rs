//! Moves frames from the inputs through the program to the output, on all cores and in constant
//! memory.
//!
//! Each worker reads the next frames, computes one, waits for its turn and writes it. So reading,
//! computing and writing overlap, and a frame stays in the cache of the core that handles it.
//! Files that hold one frame each are decoded and encoded outside the locks, and so in parallel.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::fmt::Write;
use std::sync::{Arc, Condvar, Mutex};

use raddle::pixel::{Crew, Frame, Inputs, Property, Shape};

use super::NO_PANIC;
use super::engine::Engine;
use super::progress::Progress;
use super::reader::Reader;
use super::sequence::Sequence;
use super::writer::{Encoder, Prepared, Writer};
use crate::error::note;
use crate::picture::Extras;
use crate::timing::Timing;
use crate::{Error, Result, output};

pub(super) struct Job<'a> {
    pub(super) engine: &'a Engine,
    pub(super) readers: Vec<Reader>,
    pub(super) writer: Writer,
    /// What every input frame carries.
    pub(super) properties: BTreeMap<CString, Property>,
    /// The most frames to make.
    pub(super) limit: Option<u32>,
    pub(super) threads: usize,
    /// How often each frame is computed.
    pub(super) repetitions: u32,
    /// What measures each of those, if anything does.
    pub(super) timing: Option<&'a Mutex<Timing>>,
}

pub(super) fn run(job: Job<'_>) -> Result<()> {
    let Job { engine, readers, writer, properties, limit, threads, repetitions, timing } = job;
    let length = readers[0].length.into_iter().chain(limit).min();
    // Each worker takes whole frames. If there are fewer frames than threads, threads share a
    // frame.
    let most = if timing.is_some() || engine.is_sequential() { Some(1) } else { length };
    let workers = most.map_or(threads, |most| threads.min(most.max(1) as usize));
    let pipeline = Pipeline {
        engine,
        shapes: readers.iter().map(|reader| reader.shape).collect(),
        sequences: readers.iter().map(Reader::sequence).collect(),
        output_shape: writer.shape,
        encoder: writer.encoder,
        threads_per_frame: threads.div_ceil(workers),
        follows_rows: workers == 1 && length == Some(1),
        repetitions,
        timing,
        properties,
        progress: Progress::new(length),
        intake: Mutex::new(Intake::new(readers, limit)?),
        outlet: Mutex::new(Outlet { writer, next: 0, failure: None }),
        turn: Condvar::new(),
    };
    pipeline.progress.show_during(|| {
        std::thread::scope(|scope| {
            // If the system refuses a thread, the others do its share.
            let start = || std::thread::Builder::new().spawn_scoped(scope, || pipeline.work());
            _ = (1..workers).try_for_each(|_| start().map(drop));
            pipeline.work();
        });
    });
    let outlet = pipeline.outlet.into_inner().expect(NO_PANIC);
    outlet.failure.map_or_else(|| outlet.writer.finish(), Err)
}

struct Pipeline<'a> {
    engine: &'a Engine,
    shapes: Vec<Shape>,
    /// For each clip, its files if it is a sequence.
    sequences: Vec<Option<Arc<Sequence>>>,
    output_shape: Shape,
    encoder: Encoder,
    threads_per_frame: usize,
    /// Whether progress is counted in rows, because there is only one frame.
    follows_rows: bool,
    repetitions: u32,
    timing: Option<&'a Mutex<Timing>>,
    /// What every input frame carries.
    properties: BTreeMap<CString, Property>,
    progress: Progress,
    intake: Mutex<Intake>,
    outlet: Mutex<Outlet>,
    /// Wakes the workers that wait for their turn to write.
    turn: Condvar,
}

/// The output, which takes frames in order.
struct Outlet {
    writer: Writer,
    /// The number of the frame whose turn it is.
    next: u32,
    failure: Option<Error>,
}

impl Pipeline<'_> {
    /// Reads, computes and writes frames until the input ends or some worker fails.
    fn work(&self) {
        let mut frames: Vec<Frame> = self.shapes.iter().map(|&shape| Frame::new(shape)).collect();
        let mut output = Frame::new(self.output_shape);
        let mut extras = Extras::default();
        let parts = self.engine.parts(self.output_shape) as f64 * f64::from(self.repetitions);
        let rows_done = |share: f64| self.progress.advance(share / parts);
        let progress = self.follows_rows.then_some(&rows_done as _);
        let crew = Crew { threads: self.threads_per_frame, progress };
        loop {
            let next = self.intake.lock().expect(NO_PANIC).next(&mut frames, &mut extras);
            let Some((number, read)) = next else { return };
            let read = read.and_then(|()| self.complete(number, &mut frames, &mut extras));
            let inputs = Inputs { number: number.cast_signed(), frames: &frames };
            let result = read.and_then(|()| self.compute(&inputs, &mut extras, &mut output, crew));
            let result = result.map(|()| self.encoder.prepare(&output, &extras));

            // Wait until all earlier frames are written. Failures are so reported in order too.
            let is_early = |outlet: &mut Outlet| outlet.next != number && outlet.failure.is_none();
            let outlet = self.outlet.lock().expect(NO_PANIC);
            let mut outlet = self.turn.wait_while(outlet, is_early).expect(NO_PANIC);
            if outlet.failure.is_none() {
                outlet.failure = result.and_then(|it| outlet.deliver(&output, it)).err();
            }
            self.turn.notify_all();
            if outlet.failure.is_some() {
                return;
            }
            self.progress.advance(if self.follows_rows { 0.0 } else { 1.0 });
        }
    }

    fn compute(
        &self,
        inputs: &Inputs<'_>,
        extras: &mut Extras,
        output: &mut Frame,
        crew: Crew<'_>,
    ) -> Result<()> {
        (1..=self.repetitions).try_for_each(|count| {
            output.properties.clear();
            let mut run =
                || self.engine.run(inputs, extras, output, crew, count == self.repetitions);
            match self.timing {
                Some(timing) => timing.lock().expect(NO_PANIC).run(run),
                None => run(),
            }
        })
    }

    /// Adds to the inputs what the intake leaves out: the frames of sequences, and the properties.
    fn complete(&self, number: u32, frames: &mut [Frame], extras: &mut Extras) -> Result<()> {
        for (clip, (frame, sequence)) in frames.iter_mut().zip(&self.sequences).enumerate() {
            if let Some(sequence) = sequence {
                let picture = sequence.read(number)?;
                *frame = picture.frame;
                if clip == 0 {
                    *extras = picture.extras;
                }
            }
            frame.properties.clone_from(&self.properties);
        }
        Ok(())
    }
}

impl Outlet {
    /// Writes a frame, and prints the properties that the program gave it.
    fn deliver(&mut self, frame: &Frame, prepared: Prepared) -> Result<()> {
        self.writer.write(prepared)?;
        let mut line = format!("frame {}:", self.next);
        self.next += 1;
        for (key, property) in &frame.properties {
            _ = match property {
                Property::Integer(value) => write!(line, " {}={value}", key.to_string_lossy()),
                Property::Float(value) => {
                    write!(line, " {}={:?}", key.to_string_lossy(), *value as f32)
                }
                Property::Data(_) | Property::Other => Ok(()),
            };
        }
        match (frame.properties.is_empty(), output::is_stdout(&self.writer.path)) {
            (true, _) => {}
            (false, true) => note(&line),
            (false, false) => output::print(&(line + "\n"))?,
        }
        Ok(())
    }
}

/// The inputs. The first decides the length, and any other that ends earlier repeats its last
/// frame.
struct Intake {
    first: Reader,
    /// Each other clip, with the frame that it gives next. Reading one frame ahead means that we
    /// still have the last frame when we find that there are no more.
    others: Vec<(Reader, Frame)>,
    next: u32,
    end: u32,
}

impl Intake {
    fn new(mut readers: Vec<Reader>, limit: Option<u32>) -> Result<Self> {
        let others = readers.drain(1..).map(|mut reader| {
            let mut upcoming = Frame::new(reader.shape);
            reader.next(&mut upcoming, &mut Extras::default()).map(|_| (reader, upcoming))
        });
        let others = others.collect::<Result<_>>()?;
        let end = limit.unwrap_or(u32::MAX);
        Ok(Self { first: readers.remove(0), others, next: 0, end })
    }

    /// Reads the inputs for the next output frame. Returns its number and the result of reading, or
    /// `None` at the end.
    fn next(&mut self, frames: &mut [Frame], extras: &mut Extras) -> Option<(u32, Result<()>)> {
        let number = self.next;
        if number >= self.end {
            return None;
        }
        self.next += 1;
        let read = self.read(frames, extras);
        if !matches!(read, Ok(true)) {
            self.end = number;
        }
        match read {
            Ok(false) => None,
            _ => Some((number, read.map(drop))),
        }
    }

    fn read(&mut self, frames: &mut [Frame], extras: &mut Extras) -> Result<bool> {
        if !self.first.next(&mut frames[0], extras)? {
            return Ok(false);
        }
        for ((reader, upcoming), frame) in self.others.iter_mut().zip(&mut frames[1..]) {
            if self.next < self.end && reader.next(frame, &mut Extras::default())? {
                std::mem::swap(frame, upcoming);
            } else {
                frame.bytes_mut().copy_from_slice(upcoming.bytes());
            }
        }
        Ok(true)
    }
}
