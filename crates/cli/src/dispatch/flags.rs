//! The options of `raddle dispatch`.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use raddle::compute::{
    self, Filter, MAX_GROUPS, MAX_JUMPS, MAX_RESOURCE_BYTES, Pointer, Sampler, Slot, Wrap,
};
use raddle::glsl::Compiler;

use crate::compile::source::{ENVIRONMENTS, define, parse_setting};
use crate::device::{self, Device};
use crate::options::{Kind, Opt, Options, words};

/// What a slot is bound to.
pub(super) enum Source {
    Buffer(PathBuf),
    Image(PathBuf),
    /// So many bytes, or an image of this size.
    Zeros(Vec<u32>),
}

/// What the shader runs on.
#[derive(Default)]
pub(super) struct Data {
    pub(super) groups: Option<[u32; 3]>,
    pub(super) sources: Vec<(Slot, Source)>,
    pub(super) samplers: Vec<(Slot, Sampler)>,
    pub(super) addresses: Vec<(Pointer, Slot)>,
    pub(super) push: Option<PathBuf>,
    pub(super) saves: Vec<(Slot, PathBuf)>,
}

const SLOT_FILE: (&str, Kind) = ("SLOT=FILE", Kind::File);

#[rustfmt::skip]
impl Options for Data {
    const INTRODUCTION: &str = "\
Runs a compute shader, in GLSL or SPIR-V, on arrays and images.

Usage: raddle dispatch SHADER [OPTION...]

Examples:
  raddle dispatch add.comp --groups 64 --buffer 0=x.npy --buffer 1=y.npy --save 1=sum.npy
  raddle dispatch add.comp --buffer 0=x.npy --buffer 1=y.npy --check
  raddle dispatch zoom.comp --groups 8,6 --image 0=in.png --zeros 1=64x48 --save 1=out.png

A SLOT is BINDING or SET:BINDING. `-` is a standard stream.";
    const TABLE: &[Opt<Self>] = &[
        Opt::value(&["--groups"], ("X[,Y[,Z]]", Kind::Text),
            "the workgroups along each axis (default 1)",
            |data, value| value.convert(parse_groups).map(|groups| data.groups = Some(groups))),
        Opt::value(&["--buffer"], SLOT_FILE,
            "a storage or uniform buffer: the data of a *.npy file, or the bytes of any other",
            |data, value| {
                let (slot, path) = value.keyed(SLOT_FILE.0, parse_slot)?;
                path.path().map(|path| data.sources.push((slot, Source::Buffer(path))))
            }),
        Opt::value(&["--image"], SLOT_FILE,
            "a PNG, JPEG, TIFF, OpenEXR or PNM, or a *.npy of (height, width[, channels])",
            |data, value| {
                let (slot, path) = value.keyed(SLOT_FILE.0, parse_slot)?;
                path.path().map(|path| data.sources.push((slot, Source::Image(path))))
            }),
        Opt::value(&["--zeros"], ("SLOT=SIZE", Kind::Text),
            "a buffer of so many zero bytes, or a blank image of WxH or WxHxD",
            |data, value| {
                let (slot, size) = value.keyed("SLOT=BYTES or SLOT=WxH", parse_slot)?;
                size.convert(parse_size).map(|size| data.sources.push((slot, Source::Zeros(size))))
            }),
        Opt::value(&["--sampler"], ("SLOT=FILTER[,WRAP]", Kind::Text),
            "linear (the default) or nearest, and clamp (the default), repeat or mirror",
            |data, value| {
                let (slot, sampler) = value.keyed("SLOT=FILTER[,WRAP]", parse_slot)?;
                sampler.convert(parse_sampler).map(|sampler| data.samplers.push((slot, sampler)))
            }),
        Opt::value(&["--push"], ("FILE", Kind::File), "the push constants, read as a buffer is",
            |data, value| value.path().map(|path| data.push = Some(path))),
        Opt::value(&["--address"], ("PLACE=SLOT", Kind::Text),
            "make a buffer reference lead to SLOT, by adding its address to the 64 bits at PLACE, \
             which is push+OFFSET or SLOT+OFFSET",
            |data, value| {
                let (pointer, target) = value.keyed("PLACE=SLOT, as in push+8=2", parse_pointer)?;
                target.convert(parse_slot).map(|target| data.addresses.push((pointer, target)))
            }),
        Opt::value(&["--save"], SLOT_FILE,
            "write the contents afterwards: as *.npy with the input's type and shape, as *.png, or \
             else as packed bytes",
            |data, value| {
                let (slot, path) = value.keyed(SLOT_FILE.0, parse_slot)?;
                path.path().map(|path| data.saves.push((slot, path)))
            }),
    ];
}

/// How the shader is compiled.
#[derive(Default)]
pub(super) struct Shader(pub(super) compute::Options);

#[rustfmt::skip]
impl Options for Shader {
    const INTRODUCTION: &str = "How the shader is compiled:";
    const TABLE: &[Opt<Self>] = &[
        Opt::value(&["--constant"], ("ID=VALUE", Kind::Text),
            "set the specialization constant with this id or name",
            |shader, value| value.convert(parse_setting).map(|pair| shader.0.constants.push(pair))),
        Opt::value(&["--entry"], ("NAME", Kind::Text), "the entry point, where SPIR-V has several",
            |shader, value| value.parse().map(|name| shader.0.entry_point = Some(name))),
        Opt::value(&["-D"], ("NAME[=TEXT]", Kind::Text), "define a macro",
            |shader, value| value.parse::<String>()
                .map(|definition| shader.change(|compiler| define(compiler, &definition)))),
        Opt::value(&["-I"], ("DIRECTORY", Kind::Directory), "look for includes here too",
            |shader, value| value.path()
                .map(|path| shader.change(|compiler| compiler.include_directory(path)))),
        Opt::value(&["--target-env"], ("=ENV", Kind::Word(|| words(ENVIRONMENTS))),
            "vulkan1.0 to vulkan1.4 (default vulkan1.2)",
            |shader, value| value.choice(ENVIRONMENTS)
                .map(|minor| shader.change(|compiler| compiler.vulkan(minor)))),
        Opt::value(&["--max-jumps"], ("N", Kind::Text),
            "fail if an invocation jumps backward more often (default 2^30)",
            |shader, value| value.convert(|text| number(text, MAX_JUMPS))
                .map(|limit| shader.0.max_jumps = limit)),
    ];
}

impl Shader {
    pub(super) fn change(&mut self, change: impl FnOnce(Compiler) -> Compiler) {
        self.0.compiler = change(std::mem::take(&mut self.0.compiler));
    }
}

/// How the shader is run.
#[derive(Default)]
pub(super) struct Running {
    pub(super) device: Device,
    pub(super) threads: Option<NonZeroUsize>,
    pub(super) checks: bool,
    pub(super) repeat: Option<NonZeroU32>,
    pub(super) times: bool,
    pub(super) emits_assembly: bool,
}

const FORMS: &[(&str, ())] = &[("asm", ())];

#[rustfmt::skip]
impl Options for Running {
    const INTRODUCTION: &str = "How it is run:";
    const TABLE: &[Opt<Self>] = &[
        Opt::flag(&["--check"],
            "run on the interpreter, and fail on an access out of range, a race on shared memory or \
             a read of it before any write, and a barrier that only some invocations reach",
            |running| running.checks = true),
        Opt::value(&["--device"], device::VALUE, device::HELP,
            |running, value| value.parse().map(|device| running.device = device)),
        Opt::value(&["--threads"], ("N", Kind::Text),
            "the number of threads (default: one for each core)",
            |running, value| value.parse().map(|count| running.threads = Some(count))),
        Opt::value(&["--repeat"], ("N", Kind::Text), "dispatch N times, each from the same inputs",
            |running, value| value.parse().map(|count| running.repeat = Some(count))),
        Opt::flag(&["--time"], "print the time to compile, and that of the first and the best run",
            |running| running.times = true),
        Opt::value(&["--emit"], ("FORM", Kind::Word(|| words(FORMS))),
            "with {}, print the machine code instead of running it",
            |running, value| value.choice(FORMS).map(|()| running.emits_assembly = true)),
    ];
}

fn number(text: &str, most: u32) -> Result<u32, String> {
    let number = text.trim().parse().ok().filter(|&number| number <= most);
    number.ok_or_else(|| format!("`{text}` is not a whole number from 0 to {most}"))
}

fn parse_slot(text: &str) -> Result<Slot, String> {
    let (set, binding) = text.split_once(':').unwrap_or(("0", text));
    let slot = number(set, u32::MAX).and_then(|set| Ok((set, number(binding, u32::MAX)?).into()));
    slot.map_err(|_| "a slot is BINDING or SET:BINDING".into())
}

fn parse_groups(text: &str) -> Result<[u32; 3], String> {
    let mut groups = [1; 3];
    for (axis, count) in text.split(',').enumerate() {
        *groups.get_mut(axis).ok_or("there are only three axes")? = number(count, MAX_GROUPS)?;
    }
    Ok(groups)
}

fn parse_size(text: &str) -> Result<Vec<u32>, String> {
    // Otherwise `0x100` would be an empty image.
    if text.starts_with("0x") {
        return Err("sizes are decimal".into());
    }
    let sides = text.splitn(3, 'x').map(|side| number(side, MAX_RESOURCE_BYTES as u32));
    sides.collect()
}

fn parse_sampler(text: &str) -> Result<Sampler, &'static str> {
    let (filter, wrap) = text.split_once(',').unwrap_or((text, "clamp"));
    Ok(Sampler {
        filter: match filter {
            "linear" => Filter::Linear,
            "nearest" => Filter::Nearest,
            _ => return Err("the filter is linear or nearest"),
        },
        wrap: match wrap {
            "clamp" => Wrap::Clamp,
            "repeat" => Wrap::Repeat,
            "mirror" => Wrap::Mirror,
            _ => return Err("the wrap is clamp, repeat or mirror"),
        },
    })
}

fn parse_pointer(text: &str) -> Result<Pointer, String> {
    let (holder, offset) = text.split_once('+').unwrap_or((text, "0"));
    let offset = number(offset, u32::MAX)? as usize;
    Ok(if holder == "push" {
        Pointer::Push(offset)
    } else {
        Pointer::Buffer(parse_slot(holder)?, offset)
    })
}
