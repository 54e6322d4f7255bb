//! The colours that a program can ask for and change.

use std::collections::BTreeMap;

use crate::spec::{Colors, Rgb};

/// xterm.js's first sixteen.
const BASIC: [u32; 16] = [
    0x2e3436, 0xcc0000, 0x4e9a06, 0xc4a000, 0x3465a4, 0x75507b, 0x06989a, 0xd3d7cf, 0x555753, 0xef2929, 0x8ae234,
    0xfce94f, 0x729fcf, 0xad7fa8, 0x34e2e2, 0xeeeeec,
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Indexed(u8),
    /// By the number of its command: 10 is the foreground, 11 the background and 12 the cursor.
    Special(u32),
}

pub struct Palette {
    pub theme: Colors,
    pub(super) changed: BTreeMap<Slot, Rgb>,
}

impl Default for Palette {
    fn default() -> Self {
        Self { theme: Colors { foreground: Rgb([0xff; 3]), background: Rgb([0; 3]) }, changed: BTreeMap::new() }
    }
}

impl Palette {
    /// The command that sets a slot to its colour, which is also the answer to a query for it.
    pub(super) fn describe(&self, slot: Slot) -> String {
        let [red, green, blue] = self.get(slot).0.map(|level| u16::from(level) * 0x101);
        let name = match slot {
            Slot::Indexed(index) => format!("4;{index}"),
            Slot::Special(command) => command.to_string(),
        };
        format!("\x1b]{name};rgb:{red:04x}/{green:04x}/{blue:04x}\x1b\\")
    }

    pub fn describe_changes(&self) -> String {
        self.changed.keys().map(|&slot| self.describe(slot)).collect()
    }

    fn get(&self, slot: Slot) -> Rgb {
        self.changed.get(&slot).copied().unwrap_or_else(|| match slot {
            Slot::Special(11) => self.theme.background,
            Slot::Special(_) => self.theme.foreground,
            Slot::Indexed(index @ ..16) => Rgb([16, 8, 0].map(|shift| (BASIC[usize::from(index)] >> shift) as u8)),
            Slot::Indexed(index @ 232..) => Rgb([8 + (index - 232) * 10; 3]),
            Slot::Indexed(index) => Rgb([36, 6, 1]
                .map(|unit| (index - 16) / unit % 6)
                .map(|step| if step == 0 { 0 } else { 55 + step * 40 })),
        })
    }
}

/// Reads `rgb:r/g/b` or `#rgb`, with one to four digits for each level.
pub fn parse_color(spec: &str) -> Option<Rgb> {
    let spec = spec.to_ascii_lowercase();
    let (levels, scaled): (Vec<&[u8]>, _) = match spec.as_bytes() {
        [b'#', digits @ ..] => (digits.chunks((digits.len() / 3).max(1)).collect(), false),
        other => (other.strip_prefix(b"rgb:")?.split(|&byte| byte == b'/').collect(), true),
    };
    let levels: [&[u8]; 3] = levels.try_into().ok()?;
    let digits = levels[0].len();
    if !(1..=4).contains(&digits) || levels.iter().any(|level| level.len() != digits) {
        return None;
    }
    let range = 1 << (4 * digits);
    let [red, green, blue] = levels.map(|level| {
        let value = level.iter().try_fold(0, |value, &digit| Some(value * 16 + char::from(digit).to_digit(16)?))?;
        Some(if scaled { (value * 255 + (range - 1) / 2) / (range - 1) } else { value * 256 / range } as u8)
    });
    Some(Rgb([red?, green?, blue?]))
}
