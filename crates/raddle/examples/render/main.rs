//! Draws a torus with a module, on a Vulkan pipeline that is built from reflection alone.
//!
//! ```sh
//! cargo run -p raddle --example render -- MODULE.glsl OUT.png [NAME=VALUE,...]...
//! ```
//!
//! Each list of values is one specialization, and they are drawn side by side. [`scene`] has the names
//! of the attributes and uniforms that a module may ask for.

mod device;
mod draw;
mod scene;

use std::process::ExitCode;

use raddle::glsl::{Compiler, Module, Value};

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

const SIDE: usize = 320;
/// Each pixel is the mean of a square of samples with this side.
const SAMPLES: usize = 3;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let result = match &arguments[..] {
        [module, output] => render(module, output, &[String::new()]),
        [module, output, panels @ ..] => render(module, output, panels),
        _ => Err("usage: render MODULE.glsl OUT.png [NAME=VALUE,...]...".into()),
    };
    result
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn render(module: &str, output: &str, panels: &[String]) -> Result<()> {
    let (module, device) = (Compiler::new().module_file(module)?, device::Device::open(true)?);
    let panels: Result<Vec<_>> =
        panels.iter().map(|values| panel(&device, &module, values)).collect();
    device.take_messages().into_iter().flatten().for_each(|message| eprintln!("{message}"));
    let panels = panels?;
    let rows =
        (0..SIDE).flat_map(|row| panels.iter().flat_map(move |it| &it[row * SIDE..][..SIDE]));
    let file = std::fs::File::create(output)?;
    let mut encoder = png::Encoder::new(file, (SIDE * panels.len()) as u32, SIDE as u32);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&rows.flatten().copied().collect::<Vec<_>>())?;
    writer.finish()?;
    println!("drew {output} on {:?}", device.properties.device_name_as_c_str()?);
    Ok(())
}

fn panel(device: &device::Device, module: &Module, values: &str) -> Result<Vec<[u8; 4]>> {
    let values = values.split_terminator(',').map(|setting| {
        let (name, value) = setting.split_once('=').ok_or("a value is written NAME=VALUE")?;
        Ok((name, value.parse::<Value>()?))
    });
    let module = module.specialize_all(values.collect::<Result<Vec<_>>>()?);
    let code: Vec<_> = module.compile()?.output.into_iter().map(|(_, words)| words).collect();
    let shaders = draw::Shaders { reflection: &module.reflect()?, code: &code, constants: &[] };
    let samples = draw::draw(device, &shaders, (SIDE * SAMPLES) as u32)?;
    Ok((0..SIDE * SIDE)
        .map(|pixel| mean(samples.as_chunks().0, pixel % SIDE, pixel / SIDE))
        .collect())
}

/// One pixel, whose colour is that of the samples that were drawn.
fn mean(samples: &[[u8; 4]], x: usize, y: usize) -> [u8; 4] {
    let square = || {
        let rows = samples.chunks(SIDE * SAMPLES).skip(y * SAMPLES).take(SAMPLES);
        rows.flat_map(|row| &row[x * SAMPLES..][..SAMPLES]).map(|sample| sample.map(usize::from))
    };
    let opacity: usize = square().map(|sample| sample[3]).sum();
    let channel = |at: usize| square().map(|it| it[at] * it[3]).sum::<usize>() / opacity.max(1);
    [channel(0), channel(1), channel(2), opacity / SAMPLES.pow(2)].map(|it| it as u8)
}
