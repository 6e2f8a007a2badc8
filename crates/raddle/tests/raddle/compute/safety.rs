//! No shader reaches outside what was bound, or hangs. Slices lie against pages that fault.

use bytemuck::cast_slice;
use raddle::compute::{Bindings, Channel, Error, Filter, Options, Pointer, Sampler, Wrap};
use raddle_testkit::{Fenced, to_words};

use super::{ONE, compile, compile_with, everywhere, on_each_cpu, texels};

/// Indices that are just outside, far outside, or inside again once a byte offset wraps.
const WILD: [u32; 12] = [
    64,
    65,
    100,
    1 << 14,
    1 << 28,
    1 << 29,
    1 << 30,
    (1 << 30) + 1,
    u32::MAX >> 1,
    1 << 31,
    u32::MAX - 20,
    u32::MAX,
];

/// Lengths in bytes around those of a scalar and of each size of vector.
const LENGTHS: [usize; 14] = [0, 1, 3, 4, 5, 8, 15, 31, 33, 60, 63, 64, 65, 130];

fn each_fence(test: impl Fn(bool)) {
    [false, true].into_iter().for_each(test);
}

#[test]
fn slices_of_any_length_and_alignment_are_used_to_their_last_whole_scalar() {
    for (ty, bytes) in [("uint8_t", 1), ("uint16_t", 2), ("uint", 4), ("uint64_t", 8)] {
        let program = compile(&format!(
            "#extension GL_EXT_shader_explicit_arithmetic_types : require
            layout(local_size_x = 48) in;
            layout(binding = 0) readonly buffer In {{ {ty} from[]; }};
            layout(binding = 1) buffer Out {{ {ty} to[]; }};
            void main() {{ to[gl_GlobalInvocationID.x] = ~from[gl_GlobalInvocationID.x]; }}"
        ));
        on_each_cpu(&program, |run| {
            each_fence(|at_end| {
                for (&short, &long) in LENGTHS.iter().zip(LENGTHS.iter().rev()) {
                    // Machine code moves 64 bits as two words, so half of one may still be used.
                    let [short, long] =
                        [short, long].map(|it| if bytes == 8 { it & !4 } else { it });
                    let from = Fenced::new(&vec![0x0F; short], at_end);
                    let mut to = Fenced::new(&vec![7; long], at_end);
                    run([4, 1, 1], &mut Bindings::new().buffer(0, &from).buffer_mut(1, &mut to))
                        .unwrap();
                    let expected = (0..long).map(|at| match (at / bytes + 1) * bytes {
                        end if end > long => 7,
                        end if end > short => 0xFF,
                        _ => 0xF0,
                    });
                    assert_eq!(*to, expected.collect::<Vec<u8>>(), "{ty} from {short} bytes");
                }
            });
        });
    }
}

#[test]
fn wild_indices_into_buffers_read_zero_and_write_nothing() {
    // Each form of index takes another path in the JIT: the same in all lanes, consecutive, with a
    // stride, and unrelated.
    for index in
        ["wild", "wild + me % 1", "wild + (me & 15)", "wild + me * 0x10000 % 7", "wild | me"]
    {
        let program = compile(&format!(
            "layout(local_size_x = 16) in;
            struct Item {{ vec3 place; uint count; }};
            layout(binding = 0) buffer Words {{ uint words[]; }};
            layout(binding = 1) buffer Items {{ Item items[]; }};
            layout(binding = 2) buffer Out {{ uint seen; }};
            layout(push_constant) uniform Push {{ uint wild; }};
            void main() {{
                uint me = gl_LocalInvocationIndex, at = {index};
                if (at < wild) return;
                Item item = items[at];
                atomicOr(seen, words[at] | item.count | uint(item.place.z) | atomicAdd(words[at], 1));
                words[at] = 5;
                items[at] = Item(vec3(me), me);
            }}"
        ));
        on_each_cpu(&program, |run| {
            each_fence(|at_end| {
                for wild in WILD {
                    let [mut words, mut items] =
                        [(); 2].map(|()| Fenced::new(&[0x41; 256], at_end));
                    let (mut seen, push) = ([0u32], [wild]);
                    let bindings =
                        Bindings::new().buffer_mut(0, &mut words).buffer_mut(1, &mut items);
                    run(ONE, &mut bindings.buffer_mut(2, &mut seen).push(&push)).unwrap();
                    assert!(
                        seen == [0] && *words == [0x41; 256] && *items == [0x41; 256],
                        "{index}: {wild}"
                    );
                }
            });
        });
    }
}

#[test]
fn strided_accesses_that_straddle_either_end_touch_only_the_slice() {
    for stride in [-3, -1, 1, 2, 3, 4, 16] {
        let program = compile(&format!(
            "layout(local_size_x = 32) in;
            layout(binding = 0) buffer Words {{ uint words[]; }};
            layout(push_constant) uniform Push {{ int first; }};
            void main() {{ words[first + int(gl_LocalInvocationIndex) * {stride}] += 1; }}"
        ));
        on_each_cpu(&program, |run| {
            each_fence(|at_end| {
                for first in [-40, -17, -1, 0, 5, 20, 21, 60] {
                    let (mut words, push) = (Fenced::new(&[0; 4 * 21], at_end), [first]);
                    run(ONE, &mut Bindings::new().buffer_mut(0, &mut words).push(&push)).unwrap();
                    let is_hit = |at| (0..32).any(|me| first + me * stride == at);
                    let expected: Vec<u32> = (0..21).map(|at| is_hit(at).into()).collect();
                    assert_eq!(to_words(&words), expected, "from {first} by {stride}");
                }
            });
        });
    }
}

#[test]
fn wild_indices_into_variables_are_clamped() {
    let program = compile(
        "layout(local_size_x = 4) in;
        layout(binding = 0) buffer Out { uint results[]; };
        layout(push_constant) uniform Push { uint wild; };
        const uint TABLE[3] = uint[](1, 2, 3);
        shared uint common_[5][6];
        uint own[7];
        void main() {
            uint me = gl_LocalInvocationIndex, at = wild | me, local[40];
            if (me == 0) common_[at][at] = 4000;
            own[at] = 500;
            local[at] = 60;
            barrier();
            results[me] = common_[4][5] + own[6] + local[39] + TABLE[at] + uvec2(0, 70000)[at];
        }",
    );
    everywhere(&program, |run| {
        for wild in WILD {
            let (mut results, push) = ([0u32; 4], [wild]);
            run(ONE, &mut Bindings::new().buffer_mut(0, &mut results).push(&push)).unwrap();
            assert_eq!(results, [74563; 4], "{wild}");
        }
    });
}

#[test]
fn forged_references_reach_nothing() {
    let program = compile(
        "#extension GL_EXT_buffer_reference : require
        #extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
        layout(local_size_x = 8) in;
        layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; };
        layout(binding = 0) buffer Out { uint seen; };
        layout(push_constant) uniform Push { uint64_t base; uint64_t offset; uint64_t fixed_; };
        void main() {
            Words it = Words(base + offset);
            uint me = gl_LocalInvocationIndex;
            atomicOr(seen, it.words[me] | atomicExchange(it.words[0], 3));
            it.words[me] = 9;
            Words(fixed_).words[me] = 9;
        }",
    );
    everywhere(&program, |run| {
        each_fence(|at_end| {
            let [mut words, fixed] = [(); 2].map(|()| Fenced::new(&[0x41; 64], at_end));
            // Among them is the slice's real address, less the one that the shader is given.
            let real = (words.as_ptr().addr() as u64).wrapping_sub(1 << 32);
            for offset in
                [64, 1 << 16, 1 << 31, 3 << 32, 1 << 48, 1 << 63, 64u64.wrapping_neg(), real]
            {
                let (mut seen, push) = ([0u32], [0, offset, 0]);
                let bindings =
                    Bindings::new().buffer_mut(1, &mut words).buffer(2, &fixed).push(&push);
                let bindings = bindings.address(Pointer::Push(0), 1).address(Pointer::Push(16), 2);
                run(ONE, &mut bindings.buffer_mut(0, &mut seen)).unwrap();
                assert!(seen == [0] && *words == [0x41; 64] && *fixed == [0x41; 64], "{offset:#x}");
            }
        });
    });
}

#[test]
fn wild_coordinates_stay_inside_images() {
    let program = compile(
        "layout(local_size_x = 16) in;
        layout(binding = 0) uniform sampler2D picture;
        layout(binding = 1, r8) uniform image2D target;
        layout(binding = 2) buffer Out { vec2 results[]; };
        layout(push_constant) uniform Push { uint wild; };
        void main() {
            uint me = gl_LocalInvocationIndex;
            ivec2 at = me < 8 ? ivec2(wild | me, 0) : ivec2(me & 1, wild);
            float far = me < 4 ? uintBitsToFloat(wild) : me < 6 ? 1.0 / float(me - 4) : float(int(wild));
            results[me].x = texelFetch(picture, at, 0).r + imageLoad(target, at).r;
            results[me].y = textureLod(picture, vec2(far, -far), 0.0).r + textureGather(picture, vec2(far)).w;
            imageStore(target, at, vec4(0.0));
        }",
    );
    let texels = texels([3, 3, 1], Channel::Unorm8, 1);
    on_each_cpu(&program, |run| {
        each_fence(|at_end| {
            for (wild, wrap) in
                WILD.into_iter().zip([Wrap::Clamp, Wrap::Repeat, Wrap::Mirror].into_iter().cycle())
            {
                let [picture, mut target] = [(); 2].map(|()| Fenced::new(&[255; 9], at_end));
                let (mut results, push) = ([[9.0f32; 2]; 16], [wild]);
                let bindings =
                    Bindings::new().image(0, &picture, texels).image_mut(1, &mut target, texels);
                let bindings =
                    bindings.sampler(0, Sampler { filter: Filter::Linear, wrap }).push(&push);
                run(ONE, &mut bindings.buffer_mut(2, &mut results)).unwrap();
                assert!(
                    results.iter().all(|result| result[0] == 0.0) && *target == [255; 9],
                    "{wild}"
                );
            }
        });
    });
}

#[test]
fn an_empty_buffer_and_an_empty_dispatch_do_nothing() {
    let program = compile(
        "layout(binding = 0) buffer In { uint from[]; };
        layout(binding = 1) buffer Out { uint result; };
        void main() { from[0] = 1; result = 1 + from.length(); }",
    );
    everywhere(&program, |run| {
        let mut result = [0u32];
        let mut bindings = Bindings::new().buffer_mut(0, &mut [0u32; 0]).buffer_mut(1, &mut result);
        run([5, 0, 5], &mut bindings).unwrap();
        assert_eq!(bindings.bytes(1).unwrap(), cast_slice::<u32, u8>(&[0]));
        run(ONE, &mut bindings).unwrap();
        assert_eq!(result, [1]);
    });
}

#[test]
fn an_endless_loop_is_an_error_that_names_its_line() {
    let mut options = Options::default();
    options.max_jumps = 1000;
    let source = "layout(local_size_x = 32) in;
        layout(binding = 0) buffer State { uint trips; uint result; };
        uint spin(uint x) {
            for (uint i = 0; i != trips; i += 1) x = x * 3 + 1;
            return x;
        }
        void main() { if (gl_LocalInvocationIndex == 5) result = spin(1) | 1; }";
    everywhere(&compile_with(source, &options).unwrap(), |run| {
        let mut state = [1000u32, 0];
        run(ONE, &mut Bindings::new().buffer_mut(0, &mut state)).unwrap();
        assert_ne!(state[1], 0);
        for (trips, groups) in [(1001, 1), (u32::MAX, 60_000)] {
            let result = run([groups, 1, 1], &mut Bindings::new().buffer_mut(0, &mut [trips, 0]));
            let Err(Error::TooManyJumps(problem)) = result else { panic!("{result:?}") };
            assert_eq!(problem.place.unwrap().line, 5);
        }
    });
}

#[test]
fn loops_without_an_exit_end_too() {
    let mut options = Options::default();
    options.max_jumps = 100;
    for body in [
        "for (;;) { count++; }",
        "while (true) { count++; barrier(); }",
        "if (count == 0) goto b; a: count++; b: count += 2; goto a;",
    ] {
        let source = format!(
            "#extension GL_RADDLE_control_flow : require
            layout(local_size_x = 32) in;
            layout(binding = 0) buffer State {{ uint count; }};
            void main() {{ {body} }}"
        );
        everywhere(&compile_with(&source, &options).unwrap(), |run| {
            let result = run([2, 1, 1], &mut Bindings::new().buffer_mut(0, &mut [0u32]));
            assert!(matches!(result, Err(Error::TooManyJumps(_))), "{body}: {result:?}");
        });
    }
}

#[test]
fn a_barrier_that_only_some_reach_does_not_hang() {
    let program = compile(
        "layout(local_size_x = 64) in;
        layout(binding = 0) buffer Out { uint finished; };
        void main() {
            for (uint i = 0; i < gl_LocalInvocationIndex / 7; i++) barrier();
            atomicAdd(finished, 1);
        }",
    );
    on_each_cpu(&program, |run| {
        let mut finished = [0u32];
        run([3, 1, 1], &mut Bindings::new().buffer_mut(0, &mut finished)).unwrap();
        assert_eq!(finished, [3 * 64]);
    });
}

#[test]
fn a_workgroup_may_wait_for_an_earlier_one() {
    let program = compile(
        "layout(local_size_x = 16) in;
        layout(binding = 0) coherent buffer Chain { uint sums[]; };
        void main() {
            uint group = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x, before = 0;
            if (gl_LocalInvocationIndex != 0) return;
            while (group > 0 && before == 0) before = atomicOr(sums[group - 1], 0);
            atomicExchange(sums[group], before + group + 1);
        }",
    );
    on_each_cpu(&program, |run| {
        let mut sums = [0u32; 60];
        run([20, 3, 1], &mut Bindings::new().buffer_mut(0, &mut sums)).unwrap();
        assert!(sums.into_iter().eq((1..=60).map(|count| count * (count + 1) / 2)));
    });
}
