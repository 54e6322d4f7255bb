//! The 7-bit character sets: line drawing and the national ones.

/// The characters that national sets replace, in the order of the tables in `Charset::replacements`.
const NATIONAL: &[u8] = b"#@[\\]^_`{|}~";
/// What line drawing has for `` ` `` to `~`.
const LINE_DRAWING: [char; 31] = [
    '◆', '▒', '␉', '␌', '␍', '␊', '°', '±', '␤', '␋', '┘', '┐', '┌', '└', '┼', '⎺', '⎻', '─', '⎼', '⎽', '├', '┤', '┴',
    '┬', '│', '≤', '≥', 'π', '≠', '£', '·',
];

/// A set, by the byte that designates it.
#[derive(Clone, Copy, PartialEq)]
pub struct Charset(pub u8);

impl Default for Charset {
    fn default() -> Self {
        Self(b'B')
    }
}

impl Charset {
    pub fn is_ascii(self) -> bool {
        self == Self::default()
    }

    pub fn translate(self, byte: u8) -> char {
        let replaced = match self.0 {
            b'0' => LINE_DRAWING.get(usize::from(byte.wrapping_sub(b'`'))).copied(),
            _ => memchr::memchr(byte, NATIONAL).and_then(|index| self.replacements()?.chars().nth(index)),
        };
        replaced.unwrap_or(byte.into())
    }

    fn replacements(self) -> Option<&'static str> {
        Some(match self.0 {
            b'A' => "£@[\\]^_`{|}~",
            b'4' => "£¾i½|^_`¨f¼´",
            b'C' | b'5' => "#@ÄÖÅÜ_éäöåü",
            b'R' => "£à°ç§^_`éùè¨",
            b'Q' => "#àâçêî_ôéùèû",
            b'K' => "#§ÄÖÜ^_`äöüß",
            b'Y' => "£§°çé^_ùàòèì",
            b'E' | b'6' => "#ÄÆØÅÜ_äæøåü",
            b'Z' => "£§¡Ñ¿^_`°ñç~",
            b'H' | b'7' => "#ÉÄÖÅÜ_éäöåü",
            b'=' => "ùàéçêîèôäöüû",
            _ => return None,
        })
    }
}

#[derive(Default)]
pub struct Charsets {
    /// G0 to G3.
    pub slots: [Charset; 4],
    pub shifted_to: usize,
    /// That of the slot shifted to, unless restoring the cursor has brought another one back.
    pub active: Charset,
}

impl Charsets {
    pub fn shift_to(&mut self, slot: usize) {
        self.shifted_to = slot;
        self.active = self.slots[slot];
    }

    pub fn designate(&mut self, slot: usize, name: u8) {
        if matches!(name, b'B' | b'0') || Charset(name).replacements().is_some() {
            self.slots[slot] = Charset(name);
            if slot == self.shifted_to {
                self.shift_to(slot);
            }
        }
    }
}
