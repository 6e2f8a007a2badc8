//! A PNG of one picture, as interleaved samples.

use std::io::{self, BufRead, Read};

use png::{BitDepth, ColorType};

use super::{MAGIC, Origin, Reader, Writer, samples};
use crate::picture::{check_size, invalid};

/// A picture, row by row from the top.
pub(crate) struct Still {
    /// The samples, in the machine's byte order.
    pub(crate) samples: Vec<u8>,
    pub(crate) size: [u32; 2],
    /// 1 for gray or 3 for RGB, and one more for alpha.
    pub(crate) channels: u8,
    /// Whether samples have 16 bits, and not 8.
    pub(crate) is_wide: bool,
    /// The rest of the file.
    pub(crate) origin: Origin,
}

impl Still {
    pub(crate) fn read(mut stream: Box<dyn BufRead + Send>) -> io::Result<Self> {
        let mut magic = Vec::new();
        stream.by_ref().take(MAGIC.len() as u64).read_to_end(&mut magic)?;
        if magic != MAGIC {
            return Err(invalid("it is not a PNG, and its name does not end in .npy"));
        }
        let mut reader = Reader::new(stream, u32::MAX);
        let (frame, alpha, origin) = reader.next()?.expect("a PNG has a frame");
        if reader.frames_left() != Some(0) {
            return Err(invalid("it holds several pictures, and an image takes one"));
        }
        let (samples, color, depth) = samples::to_pixels(&frame, alpha.as_ref());
        let size = [frame.shape().size.width, frame.shape().size.height];
        let (channels, is_wide) = (color.samples() as u8, depth == BitDepth::Sixteen);
        Ok(Self { samples, size, channels, is_wide, origin }.reordered())
    }

    /// The bytes of its file.
    pub(crate) fn encode(self) -> io::Result<Vec<u8>> {
        use ColorType::*;
        let Self { samples, size: [width, height], channels, is_wide, origin } = self.reordered();
        check_size(width, height)?;
        let color = [Grayscale, GrayscaleAlpha, Rgb, Rgba][usize::from(channels) - 1];
        let depth = if is_wide { BitDepth::Sixteen } else { BitDepth::Eight };
        let (frame, alpha) = samples::to_planes(&samples, (color, depth), (width, height));
        let mut file = Vec::new();
        Writer::default().write(&mut file, &frame, alpha.as_ref(), &origin)?;
        Ok(file)
    }

    /// Converts the samples between PNG's byte order and the machine's.
    fn reordered(mut self) -> Self {
        if self.is_wide {
            let samples = self.samples.as_chunks_mut::<2>().0.iter_mut();
            samples.for_each(|sample| *sample = samples::reorder(*sample));
        }
        self
    }
}
