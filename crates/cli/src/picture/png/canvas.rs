//! Composes the frames of an animated PNG, each of which changes a rectangle of the one before.

use png::{BitDepth, BlendOp, ColorType, DisposeOp, FrameControl};

pub(super) struct Canvas {
    /// What the next frame is drawn on.
    pixels: Vec<u8>,
    width: usize,
    color: ColorType,
    sample_bytes: usize,
}

impl Canvas {
    /// A transparent canvas with this size in bytes.
    pub(super) fn new(bytes: usize, width: u32, (color, depth): (ColorType, BitDepth)) -> Self {
        Self {
            pixels: vec![0; bytes],
            width: width as usize,
            color,
            sample_bytes: depth as usize / 8,
        }
    }

    /// Draws `part`, and returns the whole picture to show. The decoder has checked that it fits.
    pub(super) fn draw(&mut self, part: &[u8], control: &FrameControl) -> Vec<u8> {
        let pixel_bytes = self.color.samples() * self.sample_bytes;
        let blends = control.blend_op == BlendOp::Over && self.color.samples().is_multiple_of(2);
        let mut shown = self.pixels.clone();
        let length = control.width as usize * pixel_bytes;
        for (row, new) in (0..control.height).zip(part.chunks(length)) {
            let first = (control.y_offset + row) as usize * self.width + control.x_offset as usize;
            let span = first * pixel_bytes..first * pixel_bytes + length;
            let old = &mut shown[span.clone()];
            if blends {
                let pairs = old.chunks_mut(pixel_bytes).zip(new.chunks(pixel_bytes));
                pairs.for_each(|(old, new)| self.blend(old, new));
            } else {
                old.copy_from_slice(new);
            }
            match control.dispose_op {
                DisposeOp::None => self.pixels[span].copy_from_slice(old),
                DisposeOp::Background => self.pixels[span].fill(0),
                DisposeOp::Previous => {}
            }
        }
        shown
    }

    /// Composites one pixel over another. Alpha is not premultiplied in either.
    fn blend(&self, under: &mut [u8], over: &[u8]) {
        let size = self.sample_bytes;
        let load = |bytes: &[u8]| bytes.iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte));
        let most = (1 << (8 * size)) - 1;
        let alpha = over.len() - size;
        // These are the weights of the two pixels, scaled by `most` squared.
        let upper = load(&over[alpha..]) * most;
        let lower = load(&under[alpha..]) * (most - load(&over[alpha..]));
        if upper == 0 {
            return;
        }
        for (index, (under, over)) in under.chunks_mut(size).zip(over.chunks(size)).enumerate() {
            let (sum, weight) = match index * size == alpha {
                true => (upper + lower, most),
                false => (upper * load(over) + lower * load(under), upper + lower),
            };
            under.copy_from_slice(&((sum + weight / 2) / weight).to_be_bytes()[8 - size..]);
        }
    }
}
