//! Compute shaders through the library, on each target and on Vulkan.

mod errors;
mod safety;

use std::num::NonZeroUsize;
use std::sync::{Mutex, OnceLock};

use raddle::compute::{
    Bindings, Channel, CpuProgram, CpuTarget, Error, Filter, Format, Gpu, GpuProgram, Kind,
    Options, Pointer, Program, Sampler, Texels, Wrap,
};
use raddle::glsl::Compiler;
use raddle_testkit::Need;

const ONE: [u32; 3] = [1; 3];

/// Compiles `body`, whose first line is line 2 of `test.comp`.
fn compile_with(body: &str, options: &Options) -> Result<Program, Error> {
    Program::from_glsl("test.comp", &format!("#version 460\n{body}"), options)
}

fn compile(body: &str) -> Program {
    compile_with(body, &Options::default()).unwrap_or_else(|error| panic!("{error}"))
}

fn gpu() -> Option<&'static Gpu> {
    static GPU: OnceLock<Option<Gpu>> = OnceLock::new();
    let gpu = GPU.get_or_init(|| Gpu::open_for_shaders(None).ok()).as_ref();
    gpu.or_else(|| {
        raddle_testkit::skip(Need::Vulkan);
        None
    })
}

/// `program` for each CPU target, on two threads.
fn on_cpus(program: &Program) -> Vec<CpuProgram> {
    let targets = raddle_testkit::targets().into_iter().chain([CpuTarget::Interpreter]);
    let compile = |target| CpuProgram::with_target(program, target).unwrap();
    targets.map(|target| compile(target).threads(NonZeroUsize::new(2).unwrap())).collect()
}

type Run<'a> = &'a (dyn Fn([u32; 3], &mut Bindings) -> Result<(), Error> + Sync);

/// Gives `test` a way to dispatch `program` on each CPU target.
fn on_each_cpu(program: &Program, test: impl Fn(Run)) {
    for (number, compiled) in on_cpus(program).iter().enumerate() {
        println!("on CPU target {number}");
        test(&|groups, bindings| compiled.dispatch(groups, bindings));
        assert_eq!(compiled.fallback_reason(), None);
    }
}

/// The same, and on Vulkan.
fn everywhere(program: &Program, test: impl Fn(Run)) {
    on_each_cpu(program, &test);
    if let Some(gpu) = gpu() {
        println!("on Vulkan");
        let compiled = GpuProgram::new(program, gpu).unwrap();
        test(&|groups, bindings| compiled.dispatch(groups, bindings));
    }
}

fn texels(size: [u32; 3], channel: Channel, channels: u8) -> Texels {
    Texels { size, format: Format { channel, channels } }
}

const SAXPY: &str = "layout(local_size_x = 64) in;
    layout(binding = 0) buffer X { float x[]; };
    layout(set = 9, binding = 1000) buffer Y { float y[]; };
    layout(push_constant) uniform Push { float a; };
    void main() { y[gl_GlobalInvocationID.x] += a * x[gl_GlobalInvocationID.x]; }";

#[test]
fn one_compilation_serves_many_dispatches_and_threads() {
    let program = compile(SAXPY);
    let x: Vec<f32> = (0..1000).map(|index| index as f32).collect();
    everywhere(&program, |run| {
        let work = |a: f32| {
            let (mut y, push) = (vec![1.0f32; 1000], [a]);
            let mut bindings =
                Bindings::new().buffer(0, &x).buffer_mut((9, 1000), &mut y).push(&push);
            for _ in 0..3 {
                run(program.groups_for([1000, 1, 1]), &mut bindings).unwrap();
            }
            assert!(y.iter().zip(&x).all(|(&y, &x)| y == 1.0 + 3.0 * a * x));
        };
        std::thread::scope(|scope| (1..=4).for_each(|a| _ = scope.spawn(move || work(a as f32))));
    });
}

#[test]
fn bindings_show_their_contents_between_dispatches() {
    let compiled = CpuProgram::new(&compile(SAXPY)).unwrap();
    let mut y = [0.0f32];
    let mut bindings =
        Bindings::new().buffer(0, &[2.0f32]).buffer_mut((9, 1000), &mut y).push(&[3.0f32]);
    bindings.bytes_mut((9, 1000)).unwrap().copy_from_slice(&1.0f32.to_ne_bytes());
    compiled.dispatch(ONE, &mut bindings).unwrap();
    assert_eq!(bindings.bytes((9, 1000)).unwrap(), 7.0f32.to_ne_bytes());
    assert_eq!(bindings.bytes_mut(0), None);
}

#[test]
fn descriptors_say_what_the_code_does_and_not_what_it_declares() {
    let program = compile(
        "layout(binding = 0) buffer Read { uint a; uint rest[]; };
        layout(binding = 1) buffer Counter { uint b; };
        layout(binding = 2) buffer Unused { uint c; };
        layout(binding = 3, r32ui) uniform uimage2D loaded;
        layout(binding = 4, r32ui) uniform uimage2DArray stored;
        void count() { atomicAdd(b, a + rest.length()); }
        void never() { c = 1; }
        void main() { count(); imageStore(stored, ivec3(0), imageLoad(loaded, imageSize(loaded))); }",
    );
    let facts = program.descriptors().iter().map(|it| (&*it.name, it.is_used, it.is_written));
    let expected = [
        ("Read", true, false),
        ("Counter", true, true),
        ("Unused", false, false),
        ("loaded", true, false),
        ("stored", true, true),
    ];
    assert_eq!(facts.collect::<Vec<_>>(), expected);
    assert_eq!(program.descriptor(0).unwrap().kind, Kind::Buffer { least_bytes: 4 });
    assert!(matches!(program.descriptor(4).unwrap().kind, Kind::Image(it) if it.coordinates == 3));
}

#[test]
fn constants_are_read_as_their_declared_types() {
    let options = Options::default().constant(0, 3).constant("SHIFT", -2).constant(2, true);
    let source = "layout(local_size_x_id = 3) in;
        layout(constant_id = 0) const float SCALE = 1.0;
        layout(constant_id = 1) const int SHIFT = 0;
        layout(constant_id = 2) const bool IS_ON = false;
        layout(constant_id = 4) const double FINE = 0.0;
        layout(binding = 0) buffer Out { float results[]; };
        void main() {
            uint me = gl_LocalInvocationIndex;
            if (IS_ON) results[me] = SCALE * me + SHIFT + float((FINE - 1.0lf) * 1099511627776.0lf);
        }";
    let options = options.constant(3, 3).constant(4, 1.0 + 0.5f64.powi(40));
    let program = compile_with(source, &options).unwrap();
    assert_eq!(program.workgroup_size(), [3, 1, 1]);
    everywhere(&program, |run| {
        let mut results = [9.0f32; 4];
        run(ONE, &mut Bindings::new().buffer_mut(0, &mut results)).unwrap();
        assert_eq!(results, [-1.0, 2.0, 5.0, 9.0]);
    });
}

#[test]
fn spirv_from_any_producer_and_modules_run() {
    let source = format!("#version 460\n{SAXPY}");
    let ours = Compiler::new().optimize(true).compile("a.comp", &source).unwrap().output;
    let theirs =
        ["vulkan1.0", "vulkan1.3"].map(|target| raddle_testkit::glslc(&source, "comp", target));
    let read =
        |words: Vec<u32>| Program::from_spirv(&raddle::spirv_bytes(&words), &Options::default());
    let module = Program::from_glsl(
        "a.glsl",
        &format!("#pragma MSP stage(compute)\n{SAXPY}"),
        &Options::default(),
    );
    for program in theirs.into_iter().flatten().chain([ours]).map(read).chain([module]) {
        everywhere(&program.unwrap(), |run| {
            let mut y = [1.0f32, 2.0];
            let bindings = Bindings::new().buffer(0, &[3.0f32, 4.0]).push(&[2.0f32]);
            run(ONE, &mut bindings.buffer_mut((9, 1000), &mut y)).unwrap();
            assert_eq!(y, [7.0, 10.0]);
        });
    }
}

#[test]
fn code_follows_the_format_and_sampler_of_each_dispatch() {
    let program = compile(
        "layout(binding = 0) uniform sampler2D picture;
        layout(binding = 1) buffer Out { vec4 color; };
        void main() { color = textureLod(picture, vec2(1.125, 0.5), 0.0); }",
    );
    everywhere(&program, |run| {
        let sample = |image: &[u8], texels, filter, wrap| {
            let mut color = [9.0f32; 4];
            let bindings =
                Bindings::new().image(0, image, texels).sampler(0, Sampler { filter, wrap });
            run(ONE, &mut bindings.buffer_mut(1, &mut color)).unwrap();
            color
        };
        let floats = (bytemuck::cast_slice(&[4.0f32, 8.0]), texels([2, 1, 1], Channel::Float32, 1));
        let bytes = texels([2, 1, 1], Channel::Unorm8, 2);
        for _ in 0..2 {
            assert_eq!(
                sample(floats.0, floats.1, Filter::Linear, Wrap::Clamp),
                [8.0, 0.0, 0.0, 1.0]
            );
            assert_eq!(sample(floats.0, floats.1, Filter::Linear, Wrap::Repeat)[0], 5.0);
            assert_eq!(sample(floats.0, floats.1, Filter::Nearest, Wrap::Repeat)[0], 4.0);
            assert_eq!(
                sample(&[0, 0, 0, 255], bytes, Filter::Nearest, Wrap::Mirror),
                [0.0, 1.0, 0.0, 1.0]
            );
        }
    });
}

#[test]
fn images_of_each_shape_are_read_and_written() {
    let program = compile(
        "layout(local_size_x = 2) in;
        layout(binding = 0) uniform utexture3D volume;
        layout(binding = 1) uniform sampler nearest;
        layout(binding = 2, r16ui) uniform uimage1DArray lines;
        layout(binding = 3, r32ui) uniform uimageBuffer list;
        layout(binding = 4, rg8ui) uniform uimage2DArray layers;
        void main() {
            int x = int(gl_LocalInvocationIndex);
            uint sum = texelFetch(usampler3D(volume, nearest), ivec3(x, 0, 1), 0).r;
            sum += imageLoad(lines, ivec2(x, 2)).r + imageLoad(list, x).r;
            imageStore(list, x, uvec4(sum));
            imageStore(layers, ivec3(0, x, 1), uvec4(sum, x, 0, 0));
        }",
    );
    everywhere(&program, |run| {
        let (mut list, mut layers) = ([100u32, 200], [7u8; 8]);
        let mut bindings = Bindings::new()
            .image(0, &[1u8, 2, 3, 4], texels([2, 1, 2], Channel::Uint8, 1))
            .sampler(1, Sampler { filter: Filter::Nearest, wrap: Wrap::Clamp })
            .image(2, &[0u16, 0, 0, 0, 10, 20], texels([2, 3, 1], Channel::Uint16, 1))
            .image_mut(3, &mut list, texels([2, 1, 1], Channel::Uint32, 1))
            .image_mut(4, &mut layers, texels([1, 2, 2], Channel::Uint8, 2));
        run(ONE, &mut bindings).unwrap();
        assert_eq!((list, layers), ([113, 224], [7, 7, 7, 7, 113, 0, 224, 1]));
    });
}

#[test]
fn references_lead_through_push_constants_and_buffers() {
    let program = compile(
        "#extension GL_EXT_buffer_reference : require
        #extension GL_EXT_buffer_reference_uvec2 : require
        layout(buffer_reference) buffer Node;
        layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; uint value; };
        layout(buffer_reference, row_major) buffer Result { mat2 turn; uint sum; };
        layout(push_constant) uniform Push { Node first; Result result; };
        void main() {
            for (Node node = first; uvec2(node) != uvec2(0); node = node.next) {
                atomicAdd(result.sum, node.value * uint(result.turn[1][0]));
            }
        }",
    );
    everywhere(&program, |run| {
        // The list starts at the third node, goes on at the first, and ends at the second.
        let mut nodes = [[16u64, 1], [0, 20], [0, 300]];
        let mut result = [0, 2.0f32.to_bits(), 0, 0, 5];
        let mut bindings = Bindings::new()
            .buffer_mut(7, &mut nodes)
            .buffer_mut(8, &mut result)
            .push(&[32u64, 0])
            .address(Pointer::Push(0), 7)
            .address(Pointer::Push(8), 8)
            .address(Pointer::Buffer(7.into(), 32), 7)
            .address(Pointer::Buffer(7.into(), 0), 7);
        (0..2).for_each(|_| run(ONE, &mut bindings).unwrap());
        assert_eq!(result[4], 5 + 2 * 2 * 321);
        assert_eq!(nodes, [[16, 1], [0, 20], [0, 300]]);
    });
}

#[test]
fn printf_goes_to_the_callback() {
    let program = compile(
        "#extension GL_EXT_debug_printf : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(local_size_x = 4) in;
        void main() {
            int me = int(gl_LocalInvocationIndex);
            if (me % 2 == 1) {
                debugPrintfEXT(\"%d: %.1v2f %lx %d\", -me, vec2(me, 0.5), 1ul << 40, int16_t(-2));
            }
        }",
    );
    everywhere(&program, |run| {
        let lines = Mutex::new(Vec::new());
        let print = |text: &str| lines.lock().unwrap().push(text.to_owned());
        run(ONE, &mut Bindings::new().print(&print)).unwrap();
        let mut lines = lines.into_inner().unwrap();
        lines.sort();
        assert_eq!(lines, ["-1: 1.0, 0.5 10000000000 -2", "-3: 3.0, 0.5 10000000000 -2"]);
    });
}

#[test]
fn a_check_names_each_fault_with_its_lines() {
    let program = compile(
        "layout(local_size_x = 2) in;
        layout(binding = 0) buffer Out { uint results[]; };
        shared uint last;
        void main() {
            last = gl_LocalInvocationIndex;
            results[gl_LocalInvocationIndex] = 1;
        }",
    );
    let mut results = [0u32];
    let problems = program.check(ONE, &mut Bindings::new().buffer_mut(0, &mut results)).unwrap();
    let places: Vec<_> = problems.iter().map(|it| it.place.as_ref().unwrap().line).collect();
    assert_eq!((places, results), (vec![6, 7], [1]));
    assert!(problems[0].to_string().contains("test.comp:6:13: note: the other access is here"));
    assert!(problems[1].text.starts_with("access out of range: invocation (1, 0, 0)"));
}

#[test]
fn only_machine_code_has_a_listing() {
    let mut all = on_cpus(&compile(SAXPY));
    assert!(all.pop().unwrap().listing(&Bindings::new()).is_err());
    for compiled in all {
        let listing = compiled.listing(&Bindings::new()).unwrap();
        assert!(listing.contains("vfmadd") || listing.contains("fmla"), "{listing}");
    }
}
