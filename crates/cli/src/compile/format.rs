//! The ways to write out SPIR-V words.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::{Error, Result};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Format {
    #[default]
    Binary,
    Numbers,
    Braced,
}

pub(super) const FORMATS: &[(&str, Format)] =
    &[("bin", Format::Binary), ("num", Format::Numbers), ("c", Format::Braced)];

pub(super) fn encode(words: &[u32], format: Format) -> Vec<u8> {
    if format == Format::Binary {
        return raddle::spirv_bytes(words);
    }
    let line = |words: &[u32]| {
        words.iter().map(|word| format!("{word:#010x}")).collect::<Vec<_>>().join(",")
    };
    let list = words.chunks(4).map(line).collect::<Vec<_>>().join(",\n");
    if format == Format::Braced { format!("{{{list}}}\n") } else { list + "\n" }.into_bytes()
}

/// The text of a binary module. SPIRV-Tools defines that text, so its disassembler writes it.
pub(super) fn disassemble(module: &[u8]) -> Result<Vec<u8>> {
    let failure =
        |why| Error::new(format_args!("-S needs spirv-dis from SPIRV-Tools on the PATH: {why}"));
    let mut command = Command::new("spirv-dis");
    let mut child =
        command.arg("-").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(failure)?;
    // It reads all of its input before it writes.
    let sent = child.stdin.take().map_or(Ok(()), |mut stdin| stdin.write_all(module));
    let output =
        child.wait_with_output().and_then(|output| sent.and(Ok(output))).map_err(failure)?;
    if output.status.success() { Ok(output.stdout) } else { Err(Error::new("spirv-dis failed")) }
}
