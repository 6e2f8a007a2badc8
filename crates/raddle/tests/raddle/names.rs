//! Names each public item that the manual shows or once showed, by the path that it gives. This file
//! stops compiling when a program that follows the manual would. Add to it, and remove nothing.

#![expect(unused_imports, reason = "to name an item is the test")]

use std::fs;
use std::path::Path;

/// Names functions and variants. An item with `impl Trait` parameters is named by a call instead.
macro_rules! name {
    ($($item:expr),* $(,)?) => { $(let _ = $item;)* };
}

#[test]
fn glsl() {
    use raddle::glsl::{
        Compiler, Error, Included, Message, Module, Pipeline, Stage, Value, stage_extension,
    };
    use raddle::ir::intrinsic::availability::Extension;

    name!(raddle::spirv_bytes, Extension::ALL, Error::Shader, Stage::Fragment);
    name!(
        Compiler::new,
        Compiler::compile,
        Compiler::preprocess,
        Compiler::lower,
        Compiler::module
    );
    name!(Compiler::vulkan, Compiler::spirv, Compiler::stage, Compiler::version, Compiler::debug);
    name!(Compiler::optimize, Compiler::auto_bind, Compiler::auto_locate, Compiler::binding_base);
    name!(Compiler::preserve_bindings, Compiler::limit, Compiler::invert_y, Compiler::nan_clamp);
    name!(Compiler::deny_warnings, Compiler::include_files);
    name!(|it: Compiler| it.define("A", "1").entry_point("start").include_directory("shaders"));
    name!(
        |it: Compiler| it.includer(|file| Ok(Included { name: file.name.into(), text: "".into() }))
    );
    name!(|it: &Compiler| (it.compile_file("a.vert"), it.module_file("a.glsl")));
    name!(|it: &Compiler| (it.link([("a.vert", "")]), it.link_files(["a.vert"])));
    name!(Error::Link, |it: &Compiler| it.compile_joined([("a.vert", "")]));
    name!(|it: &Compiler| it.compile("", "").map(|it| (it.output, it.warnings, it.includes)));
    name!(|it: Message| (it.file, it.line, it.column, it.text));

    name!(Module::freeze, Module::compile, Module::glsl, Module::lower, Module::reflect);
    name!(Module::stages, Module::constants, Module::includes, Module::warnings);
    name!(|it: &Module| it.specialize("a", true).specialize_all([("b", 1)]));
    name!(|it: Pipeline| (it[Stage::Fragment].len(), it.into_iter()));
}

#[test]
fn compile() {
    use raddle::compile::{self, Error, Form, Output, Request, Source};

    name!(Request::new, Request::run, Source::Glsl, Form::Glsl, Error::Internal);
    name!(|| compile::observe(|_| (), || ()), |it: Output| it.bytes);
}

#[test]
fn reflect() {
    use raddle::reflect::{Attribute, Binding, DescriptorType, Member, Reflection, Stages, Type};

    name!(|shaders: &[_]| Reflection::new(shaders));
    name!(|it: &Reflection| it
        .binding("a")
        .map(|it| (it.descriptor_type as i32, it.stages.bits())));
    name!(|it: &Reflection| it.entry_points[0].workgroup_size);
}

#[test]
fn target() {
    use raddle::compile::{Form, Request};
    use raddle::target::{self, Bindings, Key, Language, Options, Refusal, Written};

    name!(Options::new, Language::Hlsl50, Bindings::packed, Bindings::bind, Key::Binding);
    name!(Form::Text, raddle::glsl::Module::write, raddle::translate::Shader::write);
    name!(|it: Request| target::write([], &it.target));
    name!(|it: Written| (it.text, it.resources[0].slot.number));
    name!(|it: Refusal| (it.text, it.stage, it.file, it.line, it.column));
    name!(raddle::reflect::Target::new(Language::Msl, []));
}

#[test]
fn translate() {
    use raddle::ir::spirv::{BuiltIn, Decoration, ExecutionModel, StorageClass};
    use raddle::ir::{
        Alu, Annotations, Builder, EntryPoint, ExecutionMode, Function, GlobalData, Member, Module,
        Op, StructData, Type, TypeData, Value,
    };
    use raddle::translate::{Dialect, Error, Graph, Shader, Step};

    name!(raddle::ir::spirv::ExecutionMode::LocalSize);
    name!(Shader::new, Shader::from_bytes, Shader::simplify, Shader::spirv, Shader::glsl);
    name!(Graph::default, Graph::structure, Dialect::C);
    name!(|it: &mut Graph| it.add_block([1]).convergent = true);
    name!(Step::Block, Step::SetLabel, Step::If, Step::Switch);
    name!(Step::Break, Step::Continue, Step::LeaveSwitch);
    name!(|it| matches!(
        it,
        Step::Edge { from: _, index: _ } | Step::Loop { body: _, continuing: _, .. }
    ));
}

#[test]
fn compute() {
    use raddle::compute::{
        Bindings, Channel, CpuProgram, CpuTarget, Descriptor, Error, Format, Gpu, GpuProgram,
        Options, Pointer, Problem, Program, Sampler, Texels,
    };

    name!(Program::from_glsl, Program::from_spirv, Program::new, Program::check, Program::validate);
    name!(Program::descriptors, Program::workgroup_size, Program::groups_for);
    name!(|it: Options| it.constant(0, 1).max_jumps, Error::Arguments, Pointer::Push);
    name!(CpuProgram::new, CpuProgram::with_target, CpuProgram::threads, CpuProgram::prepare);
    name!(CpuProgram::dispatch, CpuProgram::listing, CpuProgram::fallback_reason);
    name!(Gpu::open_for_shaders, GpuProgram::new, GpuProgram::dispatch);
    let texels = Texels { size: [1; 3], format: Format { channel: Channel::Uint8, channels: 1 } };
    let [mut buffer, mut image] = [[0u8]; 2];
    let mut bindings = Bindings::new().buffer(0, &[0]).buffer_mut(1, &mut buffer).push(&[0]);
    bindings = bindings.image(2, &[0u8], texels).image_mut(3, &mut image, texels);
    bindings = bindings.sampler(2, Sampler::default()).address(Pointer::Push(0), 0).print(&|_| ());
    name!(bindings.bytes(0), bindings.bytes_mut(1), |it: Problem| (it.text, it.place));
}

#[test]
fn graph() {
    use raddle::graph::{Graph, Operation, Schedule};
    use raddle::pixel::Filter;

    name!(Graph::input, Graph::apply, Graph::compile, Operation::Median, Schedule::placement);
    name!(|it: &Filter, graph, image| it.add_to(graph, 0, |_, _| image));
    name!(|it: &Filter| it.uniforms(0, &0).count(), |it: &Schedule| it.run(&[], &[], &mut [], 1));
}

#[test]
fn hooks() {
    use raddle::hooks::{Clip, CpuFilter, Filter, GpuFilter, Options, Shader};

    name!(Shader::new, Clip::new, Options::default, Filter::new, Filter::warnings, Filter::storage);
    name!(CpuFilter::new, GpuFilter::new, GpuFilter::record);
}

#[test]
fn pixel() {
    use raddle::pixel::vulkan::{self, Batch, Layout, Recorder, Traits};
    use raddle::pixel::{
        CpuFilter, CpuTarget, Error, Family, Filter, Formula, Frame, FrameFilter, Frames, Gpu,
        GpuFilter, Inputs, Options, Plane, PlaneMut, Sample, Shape,
    };

    name!(Shape::new, Family::Gray, Sample::Integer, Options::default, Frame::new, Frame::bytes);
    name!(Filter::new, Filter::fuse, Filter::shaders, CpuFilter::new, CpuTarget::best);
    name!(|it: &CpuFilter, frames, output| it.run(&Inputs { number: 0, frames }, output, 1));
    name!(|it: &CpuFilter, inputs: &dyn Frames, output| it.run_plane(0, inputs, output, 1));
    name!(GpuFilter::run, GpuFilter::record, GpuFilter::record_in, vulkan::Device::borrow);
    name!(Gpu::open, Gpu::open_with, Gpu::open_with_all_features, Gpu::compute);
    name!(Layout::groups, Traits::default().small_groups, |it: &mut dyn Recorder| Recorder::flush(
        it
    ));
}

#[test]
fn each_path_in_the_manual_is_named_here() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let pages = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|path| path.is_file()).chain([root.join("README.md")]);
    let is_in_path = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | ':');
    let words = include_str!("names.rs").split(|letter: char| !is_in_path(letter) || letter == ':');
    let named: Vec<_> = words.collect();
    for page in pages {
        let text = fs::read_to_string(&page).unwrap();
        // The examples in fences are doctests, and the other crates are no part of the public interface.
        let spans =
            text.split("```").step_by(2).flat_map(|prose| prose.split('`').skip(1).step_by(2));
        let paths = spans.map(|span| span.split('(').next().unwrap());
        let paths = paths.filter(|span| span.contains("::") && span.chars().all(is_in_path));
        for path in paths.filter(|path| !path.starts_with("raddle_")) {
            let is_named = path.split("::").all(|part| named.contains(&part));
            assert!(is_named, "{} shows `{path}`, so name it in names.rs", page.display());
        }
    }
}
