//! A `*.npy` file is refused with a message, or else what is written of it reads back the same.

#![no_main]

#[path = "../../../crates/cli/src/dispatch/memory.rs"]
mod memory;
#[path = "../../../crates/cli/src/dispatch/npy.rs"]
mod npy;
#[path = "../../../crates/cli/src/dispatch/npy_header.rs"]
mod npy_header;
#[path = "../../../crates/cli/src/picture/shape.rs"]
#[expect(dead_code, reason = "an array is no picture")]
mod picture;

use std::io::ErrorKind;

raddle_fuzz::target!(npy, check);

fn check(data: &[u8]) {
    let (layout, memory) = match npy::read(data, Some(data.len() as u64)) {
        Ok(array) => array,
        Err(error) => return assert_eq!(error.kind(), ErrorKind::InvalidData, "{error}"),
    };
    let plain = layout.scalar().map(|scalar| npy::Layout::new(scalar, layout.shape.clone()));
    for layout in [layout].into_iter().chain(plain) {
        let file = npy::encode(&layout, &memory).unwrap();
        let (again, same) = npy::read(&file[..], None).unwrap();
        assert_eq!((again.dtype, again.shape, &*same), (layout.dtype, layout.shape, &*memory));
    }
}
