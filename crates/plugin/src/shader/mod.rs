//! `Shader`, which runs mpv's hook shaders and toys where their clips are: on the CPU or on the GPU.
//!
//! The colours of a frame are in its properties, so the passes are planned and compiled for each combination that
//! turns up. `colours` reads and writes those properties, and `ordered` serves shaders that keep storage.

mod colours;
mod ordered;

use std::ffi::CStr;
use std::sync::{Arc, Mutex};

use raddle::hooks::{self, Clip, CpuFilter, GpuFilter, Scaler, Storage};
use raddle::pixel::vulkan::Device;
use raddle::pixel::{CpuTarget, FrameInfo, Property, Shape, Size, Text};

use crate::inputs::Inputs;
use crate::vs::{
    Context, Core, Dependency, Filter, Frame, Info, Map, NewFrame, Node, Pool, Result, Vulkan,
    call_std, call_std_on_each, create_filter,
};
use crate::{arguments, lock};

pub(crate) const NAME: &CStr = c"Shader";
const ALPHA: &CStr = c"_Alpha";
/// The most combinations of colours whose code is kept. A real clip has one or two.
const MAX_VARIANTS: usize = 8;

pub(crate) fn create(args: &Map, results: &mut Map, core: Core) -> Result<()> {
    let mut clips = args.nodes(c"clips");
    let shapes = arguments::shapes(&clips)?;
    let info = output_info(args, core, &clips[0], shapes[0])?;
    let (shader, options) = (read_shader(args)?, options(args, &info)?);
    let shape = info.shape().expect("it has a format and a size");

    // This finds the errors now, although the frames may need other colours.
    let inputs: Vec<_> = shapes.iter().map(|&shape| colours::usual(shape)).collect();
    let first =
        hooks::Filter::new(&shader, &inputs, &colours::output(&inputs[0], shape), &options)?;

    let is_on_gpu = arguments::are_on_gpu(&clips)?;
    let vulkan = is_on_gpu.then(|| match first.has_storage() {
        true => Err("a shader with STORAGE cannot run on the GPU".into()),
        false => Vulkan::of(core),
    });
    let gpu = match vulkan {
        Some(Ok(vulkan)) => {
            Some(vulkan.device().and_then(|device| Ok((Pool::new(vulkan, &device)?, device)))?)
        }
        Some(Err(reason)) => {
            core.warn(&format!("Raddle runs on the CPU, since {reason}"));
            clips = call_std_on_each(core, c"GPUDownload", clips)?;
            None
        }
        None => None,
    };

    let (stays_on_gpu, target) = (gpu.is_some(), CpuTarget::from_env()?);
    let dependencies = clips.iter().map(|clip| match first.has_storage() {
        true => Dependency::on_any_frame(clip),
        false => Dependency::new(clip, info.length(), true),
    });
    let dependencies = dependencies.collect();
    let filter = Shader {
        gpu,
        variants: Mutex::default(),
        shader,
        options,
        target,
        clips,
        shapes,
        info: info.clone(),
    };
    let node = match first.has_storage() {
        true => create_filter(
            core,
            NAME,
            (&info, false),
            dependencies,
            ordered::Ordered::new(filter, first.storage()),
        )?,
        false => create_filter(core, NAME, (&info, stays_on_gpu), dependencies, filter)?,
    };
    results.set_node(
        c"clip",
        if is_on_gpu && !stays_on_gpu { call_std(core, c"GPUUpload", node)? } else { node },
    );
    Ok(())
}

fn read_shader(args: &Map) -> Result<hooks::Shader> {
    let mut files = Vec::new();
    for path in args.texts(c"shader") {
        let size =
            std::fs::metadata(&*path).map_err(|error| format!("cannot read {path}: {error}"))?;
        if !size.is_file() || size.len() > hooks::MAX_BYTES as u64 {
            return Err(
                format!("{path} is not a file of at most {} MiB", hooks::MAX_BYTES >> 20).into()
            );
        }
        let bytes =
            std::fs::read(&*path).map_err(|error| format!("cannot read {path}: {error}"))?;
        files.push((path.into_owned(), String::from_utf8_lossy(&bytes).into_owned()));
    }
    let sources = args.texts(c"source").into_iter().enumerate();
    files.extend(sources.map(|(number, text)| (format!("source {number}"), text.into_owned())));
    if files.is_empty() {
        return Err("a shader is needed: a path in `shader`, or a text in `source`".into());
    }
    Ok(hooks::Shader::new(&Vec::from_iter(files.iter().map(|(name, text)| Text { name, text })))?)
}

fn options(args: &Map, info: &Info) -> Result<hooks::Options> {
    let mut options = hooks::Options::default();
    for text in args.texts(c"params") {
        let (name, value) = text
            .split_once('=')
            .ok_or_else(|| format!("params are written like strength=0.5, not `{text}`"))?;
        options.parameters.push((name.into(), value.into()));
    }
    options.scaler = match args.texts(c"scaler").pop().as_deref() {
        None | Some("bicubic") => Scaler::Bicubic,
        Some("bilinear") => Scaler::Bilinear,
        Some(other) => return Err(format!("scaler is bicubic or bilinear, not `{other}`").into()),
    };
    if let Some(limit) = arguments::integer(args, c"max_jumps", 0..=i32::MAX.into())? {
        options.max_jumps = limit as u32;
    }
    if let Some(Property::Float(seconds)) = args.property(c"start") {
        options.start = seconds;
    }
    options.frame_rate = info.frame_rate().unwrap_or(options.frame_rate);
    Ok(options)
}

fn output_info(args: &Map, core: Core, first: &Node, shape: Shape) -> Result<Info> {
    let side = |key, own| {
        Ok::<_, crate::vs::Error>(
            arguments::integer(args, key, 1..=i32::MAX.into())?.map_or(own, |it| it as u32),
        )
    };
    let size = Size {
        width: side(c"width", shape.size.width)?,
        height: side(c"height", shape.size.height)?,
    };
    let format = args
        .integer(c"format")
        .map(|id| core.format(id).ok_or_else(|| format!("no format has the id {id}")));
    let info = first.info().with_frames(format.transpose()?, size);
    let [across, down] =
        info.shape().ok_or("format must be a constant one")?.subsampling.map(|shift| 1 << shift);
    if !size.width.is_multiple_of(across) || !size.height.is_multiple_of(down) {
        return Err(format!("this format needs a width that is a multiple of {across}, and a height that is one of {down}").into());
    }
    Ok(info)
}

struct Shader {
    /// Dropped first, which waits until the pipelines are no longer in use.
    gpu: Option<(Pool, Arc<Device>)>,
    /// The code for each combination of colours so far.
    variants: Mutex<Vec<(Vec<Clip>, Arc<Code>)>>,
    shader: hooks::Shader,
    options: hooks::Options,
    target: CpuTarget,
    clips: Vec<Node>,
    shapes: Vec<Shape>,
    info: Info,
}

enum Code {
    Cpu(CpuFilter),
    Gpu(GpuFilter),
}

impl Filter for Shader {
    type State = ();

    fn request(&self, context: &Context) -> Result<()> {
        self.clips.iter().for_each(|clip| context.request(clip));
        Ok(())
    }

    fn produce(&self, context: &Context, (): &mut ()) -> Result<Option<Frame>> {
        self.make(context, 0, &mut Storage::default()).map(Some)
    }
}

impl Shader {
    /// Makes the frame that lies `offset` after the context's own.
    fn make(&self, context: &Context, offset: i32, storage: &mut Storage) -> Result<Frame> {
        let core = context.core;
        let mut frames = self
            .clips
            .iter()
            .map(|clip| context.frame_near(clip, offset))
            .collect::<Result<Vec<_>>>()?;
        let clips = frames
            .iter()
            .zip(&self.shapes)
            .map(|(frame, &shape)| colours::read(frame.properties(), shape));
        let mut clips = clips.collect::<Result<Vec<_>>>()?;
        // The alpha of the first clip follows the frames of all clips.
        if let Some(alpha) = frames[0].properties().frame(ALPHA).filter(|_| !self.shader.is_toy()) {
            if alpha.size(0) != self.shapes[0].size {
                return Err("the _Alpha of a frame has another size than the frame".into());
            }
            clips[0].alpha = Some(alpha.format().sample());
            frames.push(alpha);
        }
        let code = self.code(core, &clips)?;
        let inputs = Inputs::new(context.number + offset, frames);
        let output = *code.filter().output();

        let new_frame = |info: &Info| match &self.gpu {
            Some((pool, _)) => pool.new_frame(info, [None; 3], inputs.frame(0)),
            None => NewFrame::new(core, info, [None; 3], inputs.frame(0)),
        };
        let mut frame = new_frame(&self.info)?;
        let mut alpha =
            output.alpha.map(|_| new_frame(&self.info.clone().into_gray())).transpose()?;
        match (&*code, &self.gpu) {
            (Code::Gpu(compiled), Some((pool, _))) => {
                record(compiled, pool, &inputs, [Some(&frame), alpha.as_ref()])?
            }
            (Code::Cpu(compiled), _) => {
                let planes =
                    frame.planes_mut().chain(alpha.iter_mut().flat_map(NewFrame::planes_mut));
                compiled.run(&inputs, planes.map(|(_, plane)| plane), storage, 1)?;
            }
            (Code::Gpu(_), None) => unreachable!("the code was compiled for the filter's device"),
        }

        let properties = frame.properties_mut();
        colours::write(properties, &clips[0], &output, core);
        properties.delete(ALPHA);
        if let Some(mut alpha) = alpha {
            colours::write_alpha(alpha.properties_mut(), core);
            properties.set_frame(ALPHA, &alpha.finish());
        }
        Ok(frame.finish())
    }

    fn code(&self, core: Core, clips: &[Clip]) -> Result<Arc<Code>> {
        // The lock is held while compiling, so that threads which start together compile only once.
        let mut variants = lock(&self.variants);
        if let Some((_, code)) = variants.iter().find(|variant| variant.0 == clips) {
            return Ok(code.clone());
        }
        let output = colours::output(&clips[0], self.info.shape().expect("it is constant"));
        let filter = hooks::Filter::new(&self.shader, clips, &output, &self.options)?;
        // Which passes run depends on the frame, since only that shows whether there is alpha.
        if variants.is_empty() {
            for warning in filter.warnings() {
                core.warn(&format!("raddle: {}", warning.to_string().trim_end()));
            }
        }
        let code = Arc::new(match &self.gpu {
            Some((_, device)) => Code::Gpu(GpuFilter::new(&filter, device)?),
            None => {
                let compiled = CpuFilter::new(&filter, self.target)?;
                arguments::report_fallback(core, compiled.fallback_reason());
                Code::Cpu(compiled)
            }
        });
        // A GPU may still be running any pipeline, so those all stay.
        if variants.len() == MAX_VARIANTS && self.gpu.is_none() {
            variants.remove(0);
        }
        variants.push((clips.into(), code.clone()));
        Ok(code)
    }
}

impl Code {
    fn filter(&self) -> &hooks::Filter {
        match self {
            Self::Cpu(compiled) => compiled.filter(),
            Self::Gpu(compiled) => compiled.filter(),
        }
    }
}

/// Records and submits the passes for the `outputs`, which are a frame and perhaps its alpha.
fn record(
    compiled: &GpuFilter,
    pool: &Pool,
    inputs: &Inputs,
    outputs: [Option<&NewFrame>; 2],
) -> Result<()> {
    let mut recording = pool.record()?;
    let sources = inputs.map(|frame| recording.read(frame));
    if sources.iter().any(|planes| planes[0].is_none()) {
        return Err("the _Alpha of a frame on the GPU must be there too".into());
    }
    let planes =
        outputs.into_iter().flatten().flat_map(|frame| (0..3).map(move |plane| (frame, plane)));
    let targets: Vec<_> =
        planes.filter_map(|(frame, plane)| recording.write(frame, plane)).collect();
    let input = |clip: usize, plane: usize| sources[clip][plane].expect("the frame has this plane");
    compiled.record(&mut recording, inputs.number(), &input, &|plane| targets[plane])?;
    if recording.submit()? { Err(compiled.trap().into()) } else { Ok(()) }
}
