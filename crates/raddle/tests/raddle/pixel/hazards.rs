//! What a real GPU would punish and a software driver forgives, as the SPIR-V and the commands show it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use raddle::pixel::vulkan::{GpuKernel, Surface, Traits};
use raddle::pixel::{
    CpuTarget, Error, Family, Filter, Frame, Gpu, GpuFilter, Inputs, Options, Sample, Shape,
};

use super::spy::{self, Event};
use super::{difference, gpu, run_cpu, run_gpu};

/// The trips of this loop depend on the sample, so nothing bounds them.
const UNBOUNDED: &str = "x X + Y + v! 0 n! #l n@ 1 + n! v@ 0.5 * dup v! 1 > l# n@";

fn gray(width: u32, height: u32) -> Shape {
    Shape::new(Family::Gray, Sample::Integer(8), width, height)
}

fn filter(text: &str, shape: Shape) -> Filter {
    Filter::new(&[text], &[shape], shape.sample, &Options::default()).unwrap()
}

/// Runs `text`, checks its samples, and returns what it asked of the driver.
fn events(gpu: &Gpu, text: &str, shape: Shape) -> Vec<Event> {
    let (filter, frames) = (filter(text, shape), [Frame::new(shape)]);
    let inputs = Inputs { number: 0, frames: &frames };
    let (found, events) = spy::watch(|| run_gpu(&filter, &inputs, gpu).unwrap());
    let expected = run_cpu(&filter, &inputs, CpuTarget::best(), 1).unwrap();
    assert_eq!(difference(&found, &expected), None, "{text}");
    events
}

/// The workgroups of each submission.
fn submissions(events: &[Event]) -> Vec<u32> {
    let groups = |event: &Event| if let Event::Dispatch([x, y]) = event { x * y } else { 0 };
    let each = events.split_inclusive(|event| *event == Event::Submit);
    each.map(|events| events.iter().map(groups).sum()).collect()
}

/// The SPIR-V of the last pass of `text`, as text.
fn assembly(text: &str, traits: Traits) -> Option<String> {
    let passes = filter(text, gray(64, 64)).shaders(0, traits).unwrap().unwrap().passes;
    raddle_testkit::disassemble(passes.last()?.kernel.words())
}

/// The instruction that defines `id`, word by word.
fn definition<'a>(assembly: &'a str, id: &str) -> Vec<&'a str> {
    let mut lines = assembly.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    lines.find(|words| words.starts_with(&[id, "="])).expect(id).split_off(2)
}

#[test]
fn light_work_is_one_submission() {
    let Some(gpu) = gpu() else { return };
    let bounded = "0 i! x #l i@ + i@ 1 + dup i! 9 < l#";
    for text in ["x 1 +", "X Y 1 + %", bounded] {
        let events = events(gpu, text, gray(1920, 1080));
        assert_eq!(events.iter().filter(|it| matches!(it, Event::Dispatch(_))).count(), 1);
        assert_eq!(submissions(&events).len(), 1, "{text}");
    }
}

#[test]
fn costly_work_is_submitted_in_pieces_that_start_small() {
    let Some(gpu) = gpu() else { return };
    let scatters = format!("{UNBOUNDED} dup Y X @[]");
    let long_array = "a{}^65536 Y X a{}! 5 a{}@";
    let bounded = "0 i! X #l 0 j! #m j@ 1 + dup j! 2000 < x and m# i@ 1 + dup i! 2000 < l#";
    for (text, shape, total) in [
        (UNBOUNDED, gray(650, 203), 21 * 26),
        (&scatters, gray(300, 100), 2 * 10 * 13),
        (long_array, gray(64, 24), 2 * 3),
        (bounded, gray(128, 32), 4 * 4),
    ] {
        let groups = submissions(&events(gpu, text, shape));
        assert!(groups.len() > 1 && groups[0] <= 20, "{text}: {groups:?}");
        assert!(groups.windows(2).all(|it| it[1] <= 8 * it[0]), "{text}: {groups:?}");
        // A kernel that scatters comes after one that fills the plane.
        assert!((total..total + 16).contains(&groups.iter().sum::<u32>()), "{text}: {groups:?}");
    }
}

#[test]
fn a_trap_is_still_known_after_later_submissions() {
    let Some(gpu) = gpu() else { return };
    let (shape, options) = (gray(320, 64), Options { max_jumps: Some(50), ..Options::default() });
    for (x, y) in [(0, 32), (319, 0), (100, 63)] {
        let text = format!("#l X {x} = Y {y} = and l# x");
        let filter = Filter::new(&[&text], &[shape], shape.sample, &options).unwrap();
        let result = run_gpu(&filter, &Inputs { number: 0, frames: &[Frame::new(shape)] }, gpu);
        assert_eq!(result, Err(Error::TooManyJumps(50)));
    }
}

#[test]
fn indices_are_clamped_whatever_their_ranges() {
    for (length, last) in [(300, "%int_301"), (3000, "%int_3001")] {
        let text = format!("a{{}}^{length} 1 x 1 + a{{}}! x a{{}}@");
        let Some(assembly) = assembly(&text, Traits::default()) else { return };
        let clamps = assembly.lines().filter(|it| it.contains(" UMin ") && it.ends_with(last));
        let accesses = assembly.lines().filter(|it| it.contains("Chain") && it.contains("_float "));
        assert_eq!((clamps.count(), accesses.clone().count()), (3, 3), "{assembly}");
        for access in accesses.filter(|_| length == 300) {
            let index = definition(&assembly, access.split(' ').next_back().unwrap());
            assert!(index.contains(&"UMin"), "{assembly}");
        }
    }
}

#[test]
fn the_status_is_atomic_and_is_copied_out_once() {
    let Some(gpu) = gpu() else { return };
    let events = events(gpu, UNBOUNDED, gray(320, 64));
    assert_eq!(events.iter().filter(|it| matches!(it, Event::Fill(4) | Event::Copy(4))).count(), 2);
    assert!(events.ends_with(&[Event::Copy(4), Event::Submit]));
    let Some(assembly) = assembly(UNBOUNDED, Traits::default()) else { return };
    assert!(assembly.contains("OpAtomicLoad") && assembly.contains("OpAtomicStore"), "{assembly}");
    // The one plain store is that of the sample.
    assert_eq!(assembly.matches("OpStore").count(), 1, "{assembly}");
}

#[test]
fn the_driver_may_contract_nothing() {
    let Some(assembly) = assembly("x 0.3 * X 0.7 * - Y /", Traits::default()) else { return };
    let arithmetic =
        ["OpFMul", "OpFAdd", "OpFSub", "OpFDiv"].map(|it| assembly.matches(it).count());
    assert_eq!(
        assembly.matches("NoContraction").count(),
        arithmetic.iter().sum::<usize>(),
        "{assembly}"
    );
}

#[test]
fn memory_does_not_grow_with_threads_planes_or_stages() {
    let Some(gpu) = spy::open(u32::MAX) else { return };
    let shape = Shape::new(Family::Rgb, Sample::Integer(8), 32, 8);
    let text = "a{}^3000 1 X a{}! x a{}@ ## b{}^5000 buf0 X b{}! Y b{}@";
    let (filter, frames) = (filter(text, shape), [Frame::new(shape)]);
    let compiled = GpuFilter::new(&filter, gpu.device()).unwrap();
    let run = || compiled.run(gpu, &Inputs { number: 0, frames: &frames }, &mut Frame::new(shape));
    std::thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| run().and_then(|()| run()).unwrap());
        }
    });
    spy::assert_silent();
    let sizes = spy::allocations(gpu);
    assert!(sizes.len() <= 3 * 3 && sizes.iter().sum::<u64>() <= 3 * (67 << 20), "{sizes:?}");
}

#[test]
fn a_device_is_asked_only_for_what_kernels_use() {
    let (Some(gpu), events) = spy::watch(|| spy::open(u32::MAX)) else { return };
    assert!(events.iter().any(|it| matches!(it, Event::Features(2..=3))), "{:?}", events[0]);
    for sample in [Sample::Integer(8), Sample::Integer(16)] {
        for text in ["7 Y X @[] 3", "X 9 7 ? Y X @[] ^exit^"] {
            self::events(gpu, text, Shape { sample, ..gray(9, 9) });
        }
    }
    let asks_for = |name: &std::ffi::CStr| events.contains(&Event::Find(name.to_owned()));
    assert!(asks_for(c"vkCmdPushDescriptorSetKHR") && !asks_for(c"vkCmdPushDescriptorSet"));
}

#[test]
fn workgroups_fit_a_small_device() {
    let Some(gpu) = spy::open(128) else { return };
    for text in ["x X + Y +", UNBOUNDED, "a{}^3000 X Y a{}! 3 a{}@", "X Y X @[] ^exit^"] {
        events(gpu, text, gray(700, 21));
    }
    let usual = filter("x", gray(8, 8)).shaders(0, Traits::default()).unwrap().unwrap();
    assert!(GpuKernel::new(gpu.device(), &usual.passes[0].kernel).is_err());
    for (traits, size) in [(gpu.device().traits(), "32 4 1"), (Traits::default(), "32 8 1")] {
        let Some(assembly) = assembly("x", traits) else { return };
        assert!(assembly.contains(&format!("LocalSize {size}")), "{assembly}");
    }
}

#[test]
fn surfaces_that_a_shader_could_leave_are_refused() {
    let Some(gpu) = gpu() else { return };
    let compiled = GpuFilter::new(&filter("x 1 +", gray(64, 4)), gpu.device()).unwrap();
    let frames = Inputs { number: 0, frames: &[] };
    // The last stride wraps to 0 when it is multiplied by the height.
    for (stride, is_in_place) in
        [(64, true), (32, false), (80, false), (128, false), (1 << 62, false)]
    {
        let record = || {
            gpu.session(|session| {
                let input = Surface::scratch(session, 64, 4)?;
                let output = if is_in_place { input } else { Surface::scratch(session, 64, 4)? };
                compiled.record(session, 0, &frames, &|_| input, Surface { stride, ..output })
            })
        };
        assert!(catch_unwind(AssertUnwindSafe(record)).is_err(), "a stride of {stride}");
    }
    for (row_bytes, height) in [(0, 1), (1, 0), (1 << 62, 4), (usize::MAX, 1), (1 << 50, 1)] {
        assert!(gpu.session(|it| Surface::scratch(it, row_bytes, height).map(drop)).is_err());
    }
    spy::assert_silent();
}
