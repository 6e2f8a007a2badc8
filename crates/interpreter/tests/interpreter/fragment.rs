//! Quads and helper invocations, where devices differ and so cannot judge.

use raddle_interpreter::{FragmentShader, Picture};
use raddle_ir::dispatch::{Bytes, Dispatch, Resource, Settings};

/// Gives the fine and the coarse derivatives of `x * x * y`, and counts the pixels. The first is demoted.
const SHADER: &str = r#"
    struct s0 [Block] { u32 [Offset 0] }
    global g0: ptr<StorageBuffer, s0> [DescriptorSet 0, Binding 0]
    global g1: ptr<Input, f32> [Location 0]
    global g2: ptr<Output, f32x4> [Location 0]
    entry Fragment f0 "main" [] ()
    function f0 -> void {
    start:
        %value: f32 = load g1
        %is_first: bool = feq %value, 0.125
        branch %is_first, demote, rest
    demote:
        demote_to_helper_invocation
        jump rest
    rest:
        %count: ptr<StorageBuffer, u32> = access g0, 0
        %old: u32 = atomic_iincrement %count, 1:u32, 0:u32
        %across: f32 = dpdx %value
        %down: f32 = dpdy_fine %value
        %coarse_across: f32 = dpdx_coarse %value
        %coarse_width: f32 = fwidth_coarse %value
        %all: f32x4 = construct %across, %down, %coarse_across, %coarse_width
        store g2, %all
        return
    }"#;

#[test]
fn helpers_serve_derivatives_and_write_nothing() {
    let module = raddle_ir::text::parse(SHADER).unwrap();
    let shader = FragmentShader::new(&module, &Settings::default()).unwrap();
    let input = |_, [x, y]: [f32; 2]| [(x * x * y).to_bits(); 4];
    let mut picture = Picture { size: [9, 3], input: &input, attachments: vec![vec![[0; 4]; 27]] };
    let mut count = [0; 4];
    let counter = Resource { slot: 0.into(), bytes: Bytes::Writable(&mut count), texels: None };
    let mut dispatch = Dispatch { resources: vec![counter], ..Dispatch::default() };
    shader.draw(&mut picture, &mut dispatch, &mut |_| {}).unwrap();

    let pixel = |x: usize, y: usize| picture.attachments[0][9 * y + x].map(f32::from_bits);
    assert_eq!(pixel(0, 0), [0.0; 4]);
    assert_eq!(pixel(1, 1), [3.0, 2.25, 1.0, 1.25]);
    // The other three of this quad lie beyond the edges.
    assert_eq!(pixel(8, 2), [45.0, 72.25, 45.0, 117.25]);
    assert_eq!(u32::from_le_bytes(count), 26);
}
