//! Interned spellings. Each is hashed where it occurs, and stored and classified only once.

use raddle_ir::entity::{Entity, Table};

use crate::syntax::word::Word;

raddle_ir::entity! {
    /// An identifier, number or string. Equal spellings are equal symbols.
    pub(crate) struct Symbol = "symbol"
}

impl Symbol {
    /// The empty spelling.
    pub(crate) const NONE: Self = Self(0);
}

/// The spellings of one compilation.
pub(crate) struct Symbols {
    text: String,
    entries: Table<Symbol, Entry>,
    /// An open-addressed table, at most half full. [`Symbol::NONE`] marks a free slot.
    slots: Vec<Symbol>,
}

struct Entry {
    hash: u64,
    start: u32,
    end: u32,
    word: Word,
}

/// Hashes a spelling. Up to 7 bytes, equal hashes and lengths mean equal spellings.
#[inline]
pub(crate) const fn hash(mut bytes: &[u8]) -> u64 {
    const ODD: u64 = 0xF135_7AEA_2E62_A9C5;
    let mut state = 0;
    while let Some((chunk, rest)) = bytes.split_first_chunk() {
        state = (state ^ u64::from_le_bytes(*chunk)).wrapping_mul(ODD).rotate_left(26);
        bytes = rest;
    }
    let tail = match (bytes.first_chunk(), bytes.last_chunk()) {
        (Some(&low), Some(&high)) => {
            u32::from_le_bytes(low) as u64 | (u32::from_le_bytes(high) as u64) << 32
        }
        _ if bytes.is_empty() => 0,
        _ => {
            let middle = bytes[bytes.len() / 2];
            let last = bytes[bytes.len() - 1];
            u32::from_le_bytes([bytes[0], middle, last, 0]) as u64
        }
    };
    (state ^ tail).wrapping_mul(ODD)
}

/// The first slot to try in a table whose length is a power of two.
#[inline]
pub(crate) const fn first_slot(hash: u64, slots: usize) -> usize {
    (hash >> (64 - slots.trailing_zeros())) as usize
}

impl Symbols {
    /// A table sized for a source of `bytes` bytes.
    pub(crate) fn for_source(bytes: usize) -> Self {
        let expected = (bytes / 16).clamp(60, 1000);
        let mut entries = Table::with_capacity(expected);
        entries.push(Entry { hash: 0, start: 0, end: 0, word: Word::Plain });
        let slots = vec![Symbol::NONE; (2 * expected).next_power_of_two()];
        Self { text: String::with_capacity(12 * expected), entries, slots }
    }

    #[inline(always)]
    pub(crate) fn intern(&mut self, text: &str) -> Symbol {
        let hash = hash(text.as_bytes());
        self.probe(text, hash).unwrap_or_else(|slot| self.insert(text, hash, slot))
    }

    /// The symbol for `text`, if it has occurred.
    pub(crate) fn find(&self, text: &str) -> Option<Symbol> {
        self.probe(text, hash(text.as_bytes())).ok()
    }

    /// The symbol for `text`, or else the free slot for it.
    #[inline(always)]
    fn probe(&self, text: &str, hash: u64) -> Result<Symbol, usize> {
        let mut slot = first_slot(hash, self.slots.len());
        loop {
            let symbol = self.slots[slot];
            if symbol == Symbol::NONE {
                return Err(slot);
            }
            let entry = &self.entries[symbol];
            if entry.hash == hash
                && (entry.end - entry.start) as usize == text.len()
                && (text.len() < 8 || self.text(symbol) == text)
            {
                return Ok(symbol);
            }
            slot = (slot + 1) & (self.slots.len() - 1);
        }
    }

    #[inline(never)]
    fn insert(&mut self, text: &str, hash: u64, slot: usize) -> Symbol {
        let start = self.text.len() as u32;
        self.text.push_str(text);
        let end = self.text.len() as u32;
        let word = Word::classify(text, hash);
        let symbol = self.entries.push(Entry { hash, start, end, word });
        self.slots[slot] = symbol;
        if 2 * self.entries.len() > self.slots.len() {
            self.slots = vec![Symbol::NONE; 4 * self.slots.len()];
            for (symbol, entry) in self.entries.iter().skip(1) {
                let mut slot = first_slot(entry.hash, self.slots.len());
                while self.slots[slot] != Symbol::NONE {
                    slot = (slot + 1) & (self.slots.len() - 1);
                }
                self.slots[slot] = symbol;
            }
        }
        symbol
    }

    #[inline]
    pub(crate) fn text(&self, symbol: Symbol) -> &str {
        let entry = &self.entries[symbol];
        &self.text[entry.start as usize..entry.end as usize]
    }

    /// What the language makes of the spelling.
    #[inline]
    pub(crate) fn word(&self, symbol: Symbol) -> Word {
        self.entries[symbol].word
    }

    /// A table with `value` for each symbol.
    pub(crate) fn side_table<V: Clone>(&self, value: V) -> Table<Symbol, V> {
        Table::filled(self.entries.len(), value)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = Symbol> + use<> {
        (1..self.entries.len()).map(Symbol::new)
    }
}
