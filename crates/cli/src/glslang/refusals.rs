//! The options of glslang that have no counterpart in Raddle. Each is refused with the reason,
//! since ignoring it would give another module than the build expects.

use crate::options::{Group, Rest, Spelling};
use crate::{Error, Result};

/// What Raddle lacks, with the options that ask for it. A name that ends in `*` is a prefix.
#[rustfmt::skip]
const LACKING: &[(&str, &[&str])] = &[
    ("SPIR-V for OpenGL", &["-G*", "--uniform-base", "-u*"]),
    ("relaxed rules for Vulkan", &["-R", "--sacb", "--set-atomic-counter-block", "--sbs",
        "--set-block-backing", "--sdub", "--set-default-uniform-block"]),
    ("HLSL", &["-D", "--hlsl-*", "-fhlsl_functionality1", "--auto-sampled-textures", "--fua",
        "--flatten-uniform-array*", "--nsf", "--no-storage-format"]),
    ("reflection in glslang's form; `raddle reflect` writes JSON", &["-q", "--reflect-*"]),
    ("dumps of glslang's inner state", &["-i", "-m", "--dump-builtin-symbols"]),
    ("modules with functions that `main` does not call", &["--no-link", "--ku", "--keep-uncalled"]),
    ("optimization across stages here; `raddle compile --link` has it", &["--lto"]),
    ("this way to number resources", &["--rsb", "--resource-set-binding*", "--scsb",
        "--shift-combined-sampler-binding*", "--sab", "--shift-as-binding*",
        "--bindings-per-resource-type"]),
    ("a choice of what `discard` does; write `terminateInvocation`", &["--discard-is-terminate"]),
];

#[derive(Default)]
pub(super) struct Refusals;

impl Group for Refusals {
    fn introduction(&self) -> &'static str {
        "Options that Raddle has no counterpart for, as for OpenGL and HLSL, are refused."
    }

    fn spellings(&self) -> Vec<&'static Spelling> {
        Vec::new()
    }

    fn take(&mut self, argument: &str, _: &mut Rest) -> Result<bool> {
        let fits = |name: &&str| match name.strip_suffix('*') {
            Some(prefix) => argument.starts_with(prefix),
            None => argument == *name,
        };
        match LACKING.iter().find(|(_, names)| names.iter().any(fits)) {
            Some((what, _)) => Err(Error::usage(format!("{argument}: Raddle lacks {what}"))),
            None => Ok(false),
        }
    }
}
