//! Transform feedback: where outputs lie in their buffers, and the strides of those buffers.

use raddle_glsl_tables::layout::Meaning;
use raddle_ir::spirv::{Decoration, ExecutionMode};
use raddle_ir::{Annotations, Type};

use super::Globals;
use crate::context::Context;
use crate::qualifier::{LayoutEntry, Qualified, add_decoration};
use crate::syntax::{At, Result};
use crate::types::check_extent;

#[derive(Clone, Default)]
pub(crate) struct FeedbackBuffer {
    /// Its `xfb_stride`, if the shader gives one.
    stride: Option<LayoutEntry>,
    outputs: Vec<Captured>,
    /// An output in it whose size is a specialization constant, so that no stride can be inferred.
    specialized: Option<At>,
}

/// The bytes of one output in its buffer.
#[derive(Clone, Copy)]
struct Captured {
    start: u32,
    end: u32,
    alignment: u32,
}

impl Globals<'_, '_> {
    /// The buffer that the qualifiers name, or else the current default. Records any `xfb_stride`.
    pub(crate) fn feedback_buffer(&mut self, qualified: &Qualified) -> Result<u32> {
        self.feedback_buffer_or(qualified, self.interface.defaults.feedback_buffer)
    }

    pub(crate) fn feedback_buffer_or(
        &mut self,
        qualified: &Qualified,
        default: u32,
    ) -> Result<u32> {
        let named = qualified.get(Decoration::XfbBuffer);
        let stride = qualified.entry(Meaning::Decoration(Decoration::XfbStride));
        if named.is_none() && stride.is_none() {
            return Ok(default);
        }
        self.interface.modes.set(self.cx, qualified.at, ExecutionMode::Xfb, None)?;
        let number = named.unwrap_or(default);
        let Some(buffer) = self.interface.feedback.get_mut(number as usize) else {
            let count = self.interface.feedback.len();
            fail!(self.cx, qualified.at, "there are only {count} transform feedback buffers");
        };
        if let Some(stride) = stride
            && let Some(earlier) = buffer.stride.replace(stride)
            && stride.value != earlier.value
        {
            fail!(
                self.cx,
                stride.at,
                "the stride of this buffer was set to {} before",
                earlier.value
            );
        }
        Ok(number)
    }

    /// Places an output of type `ty` in a buffer, and returns the offset after it.
    pub(crate) fn capture(
        &mut self,
        at: At,
        buffer: u32,
        offset: u32,
        ty: Type,
        annotations: &mut Annotations,
    ) -> Result<u32> {
        let summary = self.types.summary(ty);
        let alignment = summary.widest_scalar();
        let end = offset.saturating_add(summary.feedback_bytes);
        let buffer = &mut self.interface.feedback[buffer as usize];
        let overlaps = buffer.outputs.iter().any(|other| other.start < end && offset < other.end);
        if overlaps || !offset.is_multiple_of(alignment) {
            fail!(
                self.cx,
                at,
                "the offset {offset} is not a multiple of {alignment}, or overlaps another output"
            );
        }
        buffer.outputs.push(Captured { start: offset, end, alignment });
        if summary.has_specialized_size {
            buffer.specialized = Some(at);
        }
        check_extent(self.cx, at, end.into())?;
        add_decoration(annotations, Decoration::Offset, &[offset]);
        self.interface.modes.set(self.cx, at, ExecutionMode::Xfb, None)?;
        Ok(end)
    }

    /// Gives each captured output the stride of its buffer, once all outputs are known.
    pub(crate) fn assign_strides(&mut self) -> Result<()> {
        for (number, buffer) in self.interface.feedback.iter().enumerate() {
            if buffer.outputs.is_empty() {
                continue;
            }
            let stride = buffer.final_stride(self.cx)?;
            for data in self.interface.globals.values_mut() {
                if data.annotations.word(Decoration::XfbBuffer) == Some(number as u32) {
                    add_decoration(&mut data.annotations, Decoration::XfbStride, &[stride]);
                }
            }
        }
        Ok(())
    }
}

impl FeedbackBuffer {
    /// The stride that is given, or else the least one that holds the outputs.
    fn final_stride(&self, cx: &mut Context) -> Result<u32> {
        let mut end = 0;
        let mut alignment = 1;
        for output in &self.outputs {
            end = output.end.max(end);
            alignment = output.alignment.max(alignment);
        }
        match (self.stride, self.specialized) {
            (Some(given), _) if given.value < end || !given.value.is_multiple_of(alignment) => {
                fail!(
                    cx,
                    given.at,
                    "the stride must be a multiple of {alignment}, and at least {end}"
                )
            }
            (Some(given), _) => Ok(given.value),
            (None, Some(at)) => fail!(
                cx,
                at,
                "a specialization constant gives this its size, so its buffer needs an `xfb_stride`"
            ),
            (None, None) => Ok(end.next_multiple_of(alignment)),
        }
    }
}
