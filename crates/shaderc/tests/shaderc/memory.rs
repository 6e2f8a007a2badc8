//! The library frees all that it allocates, and gives back all that the callbacks do.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use shaderc_shared::*;

use crate::includes::including;
use crate::{Compile, EMPTY, VERTEX, set};

thread_local! {
    /// The bytes that this thread has allocated, less those that it has freed.
    static HELD: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: each call is passed on to the system's allocator as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HELD.set(HELD.get() + layout.size() as isize);
        // SAFETY: the caller's promises are those that the system needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        HELD.set(HELD.get() - layout.size() as isize);
        // SAFETY: as above.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[test]
fn ten_thousand_compilations_leak_nothing() {
    let functions: [Compile; 3] = [
        shaderc_compile_into_spv,
        shaderc_compile_into_spv_assembly,
        shaderc_compile_into_preprocessed_text,
    ];
    let endings = [
        ("#include \"outer.h\"", Status::Success),
        ("#extension GL_none : enable", Status::Success),
        ("#include \"missing.h\"", Status::CompilationError),
        ("#include <broken.h>", Status::CompilationError),
        ("int x = N;", Status::Success),
    ];
    let before = HELD.get();
    for round in 0..10_000 {
        let mut session = including(std::ptr::null_mut());
        session.define("N", Some(&round.to_string()));
        set!(session, shaderc_compile_options_set_optimization_level(round as i32 % 2));
        let (ending, status) = endings[round % endings.len()];
        let made = session.clone().run(functions[round % 3], VERTEX, format!("{EMPTY}\n{ending}"));
        assert_eq!(made.status, status);
    }
    assert_eq!(HELD.get(), before);
}
