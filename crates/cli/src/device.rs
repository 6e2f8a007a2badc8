//! Where a program runs: what `--device` and `--threads` say.

use std::num::NonZeroUsize;
use std::str::FromStr;

use crate::options::Kind;

/// Caps on `--threads`. More threads would only fail to start, or take memory for their frames.
/// Both numbers are choices.
const MOST_THREADS: usize = 256;
const MOST_THREADS_PER_CORE: usize = 4;

/// The value of `--device`, and its help.
pub(crate) const VALUE: (&str, Kind) = ("DEVICE", Kind::Word(|| vec!["cpu", "gpu"]));
pub(crate) const HELP: &str = "cpu (the default), gpu, or gpu:N for Vulkan's device number N";

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Device {
    #[default]
    Cpu,
    Gpu(Option<usize>),
}

impl FromStr for Device {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match (text, text.strip_prefix("gpu:").and_then(|number| number.parse().ok())) {
            ("cpu", _) => Ok(Self::Cpu),
            ("gpu", number) | (_, number @ Some(_)) => Ok(Self::Gpu(number)),
            _ => Err("a device is cpu, gpu or gpu:N"),
        }
    }
}

/// The threads to use if `--threads` is this.
pub(crate) fn threads(asked: Option<NonZeroUsize>) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    asked.map_or(cores, NonZeroUsize::get).min(MOST_THREADS.min(MOST_THREADS_PER_CORE * cores))
}
