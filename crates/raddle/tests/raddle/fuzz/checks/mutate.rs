//! Changes to an input that mostly keep it well-formed, and so get past the parser.

use fastrand::Rng;
use raddle_testkit::{to_bytes, to_words};

/// `data` with a few changes, some of which bring parts of `other`.
pub fn mutate(rng: &mut Rng, data: &[u8], other: &[u8]) -> Vec<u8> {
    if raddle::translate::is_spirv(data) && data.len() > 24 {
        return to_bytes(&module(rng, to_words(data)));
    }
    let (mut words, others) = (split(data), split(other));
    for _ in 0..rng.usize(1..3) {
        let source = if rng.u8(..4) == 0 { others.clone() } else { words.clone() };
        if !words.is_empty() && !source.is_empty() {
            change_text(rng, &mut words, &source);
        }
    }
    words.concat()
}

/// What kind of token a byte belongs to. Each mark is a token of its own.
fn class(byte: u8) -> u8 {
    match byte {
        b'0'..=b'9' => b'0',
        b'a'..=b'z' | b'A'..=b'Z' | b'_' => b'a',
        b' ' | b'\n' => byte,
        _ => b'+',
    }
}

fn split(text: &[u8]) -> Vec<&[u8]> {
    text.chunk_by(|&a, &b| class(a) == class(b) && class(a) != b'+').collect()
}

fn change_text<'a>(rng: &mut Rng, words: &mut Vec<&'a [u8]>, source: &[&'a [u8]]) {
    let line = |words: &[&[u8]], at: usize| {
        let ends = |word: &&[u8]| matches!(word[0], b'\n' | b';');
        let start = words[..at].iter().rposition(ends).map_or(0, |it| it + 1);
        start..words[at..].iter().position(ends).map_or(words.len(), |it| at + it + 1)
    };
    let (at, from) = (rng.usize(..words.len()), rng.usize(..source.len()));
    let (target, copied) = match rng.u8(..10) {
        0 => (line(words, at), 0..0),
        1 => (line(words, at).start..line(words, at).start, line(source, from)),
        2 => (
            at..words.len().min(at + rng.usize(..4)),
            from..source.len().min(from + rng.usize(..8)),
        ),
        _ => {
            let at = (at..words.len()).find(|&it| words[it][0] > b' ').unwrap_or(at);
            let mut places = (from..source.len()).chain(0..from);
            let like = places.find(|&it| class(source[it][0]) == class(words[at][0]));
            (at..at + 1, like.map_or(0..0, |it| it..it + 1))
        }
    };
    words.splice(target, source[copied].iter().copied());
}

fn module(rng: &mut Rng, words: Vec<u32>) -> Vec<u32> {
    let (header, mut rest) = words.split_at(5);
    let next = || rest.split_off(..(*rest.first()? as usize >> 16).max(1)).map(<[u32]>::to_vec);
    let mut insts: Vec<_> = std::iter::from_fn(next).collect();
    for _ in 0..rng.usize(1..3).min(insts.len()) {
        let (at, from) = (rng.usize(..insts.len()), rng.usize(..insts.len()));
        let (other, inst) = (insts[from].clone(), &mut insts[at]);
        let operand = rng.usize(..inst.len());
        match rng.u8(..10) {
            0 => _ = insts.remove(at),
            1 => insts.swap(at, from),
            2 => inst.truncate(operand + 1),
            3 => inst.push(other[rng.usize(..other.len())]),
            4 => inst[0] = rng.u32(..400),
            5 => inst[operand] = rng.u32(..header[3].clamp(1, 1 << 10)),
            6 => inst[operand] = inst[operand].wrapping_add_signed(rng.i32(-3..=3)),
            _ => inst[operand] = other[operand.min(other.len() - 1)],
        }
    }
    insts.iter_mut().for_each(|inst| inst[0] = (inst.len() as u32) << 16 | inst[0] & 0xFFFF);
    [header.to_vec(), insts.concat()].concat()
}
