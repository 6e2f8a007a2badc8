//! Formats the lines that the code of a compute kernel prints.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use raddle_ir::Type;
use raddle_ir::dispatch::Message;

use super::executable::host_function;
use crate::frame::Printed;
use crate::plan::MAX_GANG;

/// The state of the function that the machine code calls to print. The code sees only its start.
#[repr(C)]
pub(super) struct Printer<'a> {
    printed: Printed,
    /// What `printed` points to.
    words: Vec<[u32; MAX_GANG]>,
    messages: &'a [Message],
    print: &'a (dyn Fn(&str) + Sync),
    /// A panic of `print`, which cannot unwind through the machine code.
    panic: Option<Box<dyn Any + Send>>,
}

impl<'a> Printer<'a> {
    pub(super) fn new(messages: &'a [Message], print: &'a (dyn Fn(&str) + Sync)) -> Self {
        let operands = |message: &Message| widths(message).sum::<usize>();
        let mut words = vec![[0; MAX_GANG]; messages.iter().map(operands).max().unwrap_or(0)];
        let printed = Printed { message: 0, lanes: 0, words: words.as_mut_ptr() };
        Self { printed, words, messages, print, panic: None }
    }

    /// The address of the function that the code calls with a printer.
    pub(super) fn entry_point() -> u64 {
        host_function!(|printer: Printer<'_>| {
            if printer.panic.is_none() {
                printer.panic = catch_unwind(AssertUnwindSafe(|| printer.print_lanes())).err();
            }
        })
    }

    /// Goes on with a panic that was held back while the code ran.
    pub(super) fn resume_panic(&mut self) {
        if let Some(panic) = self.panic.take() {
            resume_unwind(panic);
        }
    }

    fn print_lanes(&self) {
        let message = &self.messages[self.printed.message as usize];
        for lane in (0..MAX_GANG).filter(|lane| self.printed.lanes >> lane & 1 == 1) {
            let mut words = self.words.iter().map(|row| u64::from(row[lane]));
            let component =
                |width| (0..width).zip(&mut words).map(|(half, word)| word << (32 * half)).sum();
            let components: Vec<u64> = widths(message).map(component).collect();
            (self.print)(&message.render(&components));
        }
    }
}

/// How many words each component of the message's arguments takes.
fn widths(message: &Message) -> impl Iterator<Item = usize> {
    let words =
        |ty: Type| ty.component().map_or(1, |scalar| scalar.bits().div_ceil(u32::BITS) as usize);
    message.types.iter().flat_map(move |&ty| std::iter::repeat_n(words(ty), ty.rows() as usize))
}
