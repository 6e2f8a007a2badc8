//! Splits a PNG into chunks, and decides which of them stay valid when its pixels change.
//!
//! The decoder forgets the chunks that it does not know and the encoder writes only some of the
//! others, so they pass from input to output as bytes.

use std::io::{self, Read, Write};

use crate::picture::{check_size, invalid};

/// The size in bytes of each of a chunk's length, type and checksum.
const FIELD: usize = 4;

/// A chunk as it is stored.
#[derive(Clone, Copy)]
pub(super) struct Chunk<'a>(pub(super) &'a [u8]);

/// What becomes of a chunk when the pixels are written anew.
#[derive(PartialEq, Eq)]
pub(super) enum Fate {
    Copied,
    /// It is part of the pixels or describes how they were stored, and is replaced or has no use.
    Superseded,
    /// It may depend on the pixels in a way that we do not know, and PNG forbids copying it.
    Lost,
}

impl<'a> Chunk<'a> {
    pub(super) fn kind(self) -> &'a [u8] {
        &self.0[FIELD..2 * FIELD]
    }

    pub(super) fn data(self) -> &'a [u8] {
        &self.0[2 * FIELD..self.0.len() - FIELD]
    }

    pub(super) fn fate(self) -> Fate {
        match self.kind() {
            b"IHDR" | b"PLTE" | b"IDAT" | b"IEND" | b"tRNS" | b"bKGD" | b"sBIT" | b"hIST"
            | b"iDOT" | b"acTL" | b"fcTL" | b"fdAT" => Fate::Superseded,
            b"gAMA" | b"cHRM" | b"sRGB" | b"iCCP" | b"cICP" | b"mDCV" | b"cLLI" | b"tIME"
            | b"sPLT" | b"pCAL" | b"sCAL" | b"sTER" => Fate::Copied,
            // A lower-case last letter marks a chunk as safe to copy, as for text and Exif.
            [.., last] if last.is_ascii_lowercase() => Fate::Copied,
            _ => Fate::Lost,
        }
    }
}

/// The chunks of a file that [`read_file`] gave, or that the encoder wrote.
pub(super) fn of(file: &[u8]) -> impl Iterator<Item = Chunk<'_>> {
    let mut rest = &file[super::MAGIC.len()..];
    std::iter::from_fn(move || {
        let length = u32::from_be_bytes(*rest.first_chunk()?) as usize;
        rest.split_off(..length + 3 * FIELD).map(Chunk)
    })
}

/// Reads one PNG, whose signature has been consumed, and leaves the stream just after its end.
pub(super) fn read_file(stream: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut file = super::MAGIC.to_vec();
    let mut append = |file: &mut Vec<u8>, count: u64| match stream.take(count).read_to_end(file)? {
        read if read as u64 == count => Ok(()),
        _ => Err(invalid("the PNG ends too soon")),
    };
    loop {
        let start = file.len();
        append(&mut file, 2 * FIELD as u64)?;
        let length = u32::from_be_bytes(*file[start..].first_chunk().expect("it was just read"));
        append(&mut file, u64::from(length) + FIELD as u64)?;
        let chunk = Chunk(&file[start..]);
        if chunk.kind() == b"IEND" {
            return Ok(file);
        } else if let (b"IHDR", [width, height, ..]) = (chunk.kind(), chunk.data().as_chunks().0) {
            check_size(u32::from_be_bytes(*width), u32::from_be_bytes(*height))?;
        }
    }
}

/// Writes a chunk whose data are these parts, one after the other.
pub(super) fn write(output: &mut impl Write, kind: &[u8; 4], parts: &[&[u8]]) -> io::Result<()> {
    let length: usize = parts.iter().map(|part| part.len()).sum();
    output.write_all(&(length as u32).to_be_bytes())?;
    let mut checksum = crc32fast::Hasher::new();
    for part in [&kind[..]].iter().chain(parts) {
        checksum.update(part);
        output.write_all(part)?;
    }
    output.write_all(&checksum.finalize().to_be_bytes())
}
