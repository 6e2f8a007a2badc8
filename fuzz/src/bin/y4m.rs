//! A Y4M stream is refused with a message, or else what is written of it reads back the same.

#![no_main]

#[path = "../../../crates/cli/src/picture/shape.rs"]
mod picture;
#[path = "../../../crates/cli/src/run/y4m.rs"]
#[expect(dead_code, reason = "the command alone looks into tags")]
mod y4m;

use std::io;

use raddle::pixel::{Family, Frame, Shape};
use y4m::Header;

/// No input holds a larger frame.
const MOST_BYTES: usize = 1 << 16;

libfuzzer_sys::fuzz_target!(init: raddle_fuzz::sow("y4m"), |data: &[u8]| {
    if let Err(error) = check(data) {
        assert_eq!(error.kind(), io::ErrorKind::InvalidData, "{error}");
    }
});

fn check(mut data: &[u8]) -> io::Result<()> {
    let (length, header) = (data.len() as u64, Header::read(&mut data)?);
    let (shape, most_frames) = (header.shape, header.frames_in(length));
    if shape.bytes() > MOST_BYTES {
        return Ok(());
    }
    let mut frames = [(); 2].map(|()| Frame::new(shape));
    let mut alpha = Frame::new(Shape { family: Family::Gray, ..shape });
    for number in 0.. {
        let Some(tags) = y4m::read_frame(&mut data, &mut frames[0])? else { break };
        if header.has_alpha {
            y4m::read_planes(&mut data, &mut alpha)?;
        }
        assert!(number < most_frames);
        let mut written = Vec::new();
        y4m::write_frame(&mut written, &Header::new(shape).line(), &tags, &frames[0])?;
        let mut written = &written[..];
        assert_eq!(Header::read(&mut written).unwrap().shape, shape);
        assert_eq!(y4m::read_frame(&mut written, &mut frames[1]).unwrap(), Some(tags));
        assert!(frames[0] == frames[1]);
    }
    Ok(())
}
