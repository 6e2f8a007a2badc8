//! Transform feedback: where outputs lie in their buffers, and the strides of those.

use raddle_glsl_tables::layout::Meaning;
use raddle_ir::spirv::{Decoration, ExecutionMode};
use raddle_ir::{Annotations, Type};

use super::Lowerer;
use super::qualifier::{Entry, Qualified, add_decoration};
use crate::ast::At;
use crate::message::Result;

/// A transform feedback buffer.
#[derive(Clone, Default)]
pub(super) struct Feedback {
    pub(super) stride: Option<Entry>,
    /// The bytes of each output that it captures, and the output's alignment.
    pub(super) captured: Vec<(std::ops::Range<u32>, u32)>,
    /// An output that it captures and whose size the host may change.
    open: Option<At>,
}

impl Lowerer<'_> {
    /// The transform feedback buffer that the qualifiers name, or else `default`. Notes any stride.
    pub(super) fn feedback_buffer(&mut self, qualified: &Qualified, default: u32) -> Result<u32> {
        let (buffer, stride) = (
            qualified.get(Decoration::XfbBuffer),
            qualified.entry(Meaning::Decoration(Decoration::XfbStride)),
        );
        if buffer.is_none() && stride.is_none() {
            return Ok(default);
        }
        self.set_mode(qualified.at, ExecutionMode::Xfb, None)?;
        let Some(feedback) = self.settings.feedback.get_mut(buffer.unwrap_or(default) as usize)
        else {
            fail!(
                self,
                qualified.at,
                "there are only {} transform feedback buffers",
                self.settings.feedback.len()
            );
        };
        if let Some((stride, earlier)) =
            stride.and_then(|stride| Some((stride, feedback.stride.replace(stride)?)))
            && stride.value != earlier.value
        {
            fail!(self, stride.at, "the stride of this buffer was set to {} before", earlier.value);
        }
        Ok(buffer.unwrap_or(default))
    }

    /// Places an output in a transform feedback buffer, and returns the offset after it.
    pub(super) fn capture(
        &mut self,
        at: At,
        buffer: u32,
        offset: u32,
        ty: Type,
        annotations: &mut Annotations,
    ) -> Result<u32> {
        let contents = self.contents(ty);
        let (alignment, end) =
            (contents.feedback_alignment(), offset.saturating_add(contents.feedback_bytes));
        let captured = &mut self.settings.feedback[buffer as usize].captured;
        if !offset.is_multiple_of(alignment)
            || captured.iter().any(|(other, _)| other.start < end && offset < other.end)
        {
            fail!(
                self,
                at,
                "the offset {offset} is not a multiple of {alignment}, or overlaps another output"
            );
        }
        captured.push((offset..end, alignment));
        if contents.is_specialized {
            self.settings.feedback[buffer as usize].open = Some(at);
        }
        self.check_extent(at, end.into())?;
        add_decoration(annotations, Decoration::Offset, &[offset]);
        self.set_mode(at, ExecutionMode::Xfb, None).and(Ok(end))
    }

    /// Gives each captured output the stride of its transform feedback buffer.
    pub(super) fn assign_strides(&mut self) -> Result<()> {
        for (buffer, feedback) in (0..).zip(std::mem::take(&mut self.settings.feedback)) {
            let Some(end) = feedback.captured.iter().map(|(bytes, _)| bytes.end).max() else {
                continue;
            };
            let alignment =
                feedback.captured.iter().map(|&(_, alignment)| alignment).max().unwrap_or(1);
            if let Some(given) =
                feedback.stride.filter(|it| it.value < end || !it.value.is_multiple_of(alignment))
            {
                fail!(
                    self,
                    given.at,
                    "the stride must be a multiple of {alignment}, and at least {end}"
                );
            }
            if let (None, Some(at)) = (feedback.stride, feedback.open) {
                fail!(
                    self,
                    at,
                    "a specialization constant gives this its size, so its buffer needs an `xfb_stride`"
                );
            }
            let stride =
                feedback.stride.map_or(end.next_multiple_of(alignment), |given| given.value);
            for data in self
                .module
                .globals
                .values_mut()
                .filter(|data| data.annotations.get(Decoration::XfbBuffer) == Some(&[buffer]))
            {
                add_decoration(&mut data.annotations, Decoration::XfbStride, &[stride]);
            }
        }
        Ok(())
    }
}
