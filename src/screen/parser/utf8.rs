//! UTF-8 as xterm.js reads it: what is invalid, and the byte order mark, vanish without a replacement character.

const BYTE_ORDER_MARK: char = '\u{feff}';

/// The bytes so far of a character.
#[derive(Default)]
pub struct Partial {
    bytes: [u8; 4],
    len: usize,
}

impl Partial {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    /// Returns the character that `byte` completes.
    pub fn push(&mut self, byte: u8) -> Option<char> {
        if !is_continuation(byte) {
            self.len = 0;
        }
        if byte.is_ascii() {
            return Some(byte.into());
        }
        self.bytes[self.len] = byte;
        self.len += 1;
        let needed = self.bytes[0].leading_ones() as usize;
        if needed <= 4 && self.len < needed {
            return None;
        }
        let len = std::mem::take(&mut self.len);
        str::from_utf8(&self.bytes[..len]).ok()?.chars().next().filter(|&ch| ch != BYTE_ORDER_MARK)
    }
}

pub fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// The printable non-ASCII character that `bytes` starts with, and its length.
#[inline(always)]
pub fn decode_printable(bytes: &[u8]) -> Option<(char, usize)> {
    let bits = |byte: u8| u32::from(byte & 0x3f);
    let (code, len, least) = match *bytes {
        [a @ 0xe0..=0xef, b @ 0x80..=0xbf, c @ 0x80..=0xbf, ..] => {
            (bits(a & 0xf) << 12 | bits(b) << 6 | bits(c), 3, 0x800)
        }
        [a @ 0xc0..=0xdf, b @ 0x80..=0xbf, ..] => (bits(a & 0x1f) << 6 | bits(b), 2, 0xa0),
        [a @ 0xf0..=0xf7, b @ 0x80..=0xbf, c @ 0x80..=0xbf, d @ 0x80..=0xbf, ..] => {
            (bits(a & 7) << 18 | bits(b) << 12 | bits(c) << 6 | bits(d), 4, 0x1_0000)
        }
        _ => return None,
    };
    char::from_u32(code).filter(|&ch| code >= least && ch != BYTE_ORDER_MARK).map(|ch| (ch, len))
}
