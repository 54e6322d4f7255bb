//! The numbers of a control sequence.

use std::io::Write;

/// Of parameters, and of all their sub-parameters together. Any more are ignored.
const MAX_COUNT: usize = 32;
const MAX_VALUE: u64 = i32::MAX as u64;

pub struct Params {
    /// An omitted parameter is 0, so there is always at least one.
    values: [u32; MAX_COUNT],
    len: usize,
    /// What follows a colon: the index of its parameter, and its value unless that was omitted.
    subs: Vec<(usize, Option<u32>)>,
    digits_go_to: Target,
}

#[derive(Clone, Copy, PartialEq)]
enum Target {
    Param,
    Sub,
    /// Past the last sub-parameter that there is room for.
    NoSub,
    /// Past the last parameter that there is room for.
    Nowhere,
}

impl Default for Params {
    fn default() -> Self {
        Self { values: [0; MAX_COUNT], len: 1, subs: Vec::new(), digits_go_to: Target::Param }
    }
}

impl Params {
    pub fn all(&self) -> &[u32] {
        &self.values[..self.len]
    }

    pub fn first(&self) -> u32 {
        self.values[0]
    }

    /// A count or a position from 1, for which both 0 and nothing mean 1.
    pub fn count(&self, index: usize) -> usize {
        self.all().get(index).map_or(1, |&value| value.max(1) as usize)
    }

    pub fn has_subs(&self) -> bool {
        !self.subs.is_empty()
    }

    pub fn subs(&self, index: usize) -> impl Iterator<Item = Option<u32>> {
        self.subs.iter().filter(move |(owner, _)| *owner == index).map(|(_, value)| *value)
    }

    pub fn clear(&mut self) {
        self.values[0] = 0;
        self.len = 1;
        self.subs.clear();
        self.digits_go_to = Target::Param;
    }

    /// Takes a digit, a colon or a semicolon.
    pub fn push(&mut self, byte: u8) {
        let append = |value: u32| (u64::from(value) * 10 + u64::from(byte - b'0')).min(MAX_VALUE) as u32;
        match (byte, self.digits_go_to) {
            (_, Target::Nowhere) => {}
            (b';', _) if self.len == MAX_COUNT => self.digits_go_to = Target::Nowhere,
            (b';', _) => {
                self.values[self.len] = 0;
                self.len += 1;
                self.digits_go_to = Target::Param;
            }
            (b':', _) if self.subs.len() == MAX_COUNT => self.digits_go_to = Target::NoSub,
            (b':', _) => {
                self.subs.push((self.len - 1, None));
                self.digits_go_to = Target::Sub;
            }
            (_, Target::Param) => self.values[self.len - 1] = append(self.values[self.len - 1]),
            (_, Target::Sub) => {
                if let Some((_, value)) = self.subs.last_mut() {
                    *value = Some(append(value.unwrap_or(0)));
                }
            }
            (_, Target::NoSub) => {}
        }
    }

    /// Reads a whole `ESC [ prefix? numbers final` from the start of `input`: its prefix, final byte and length.
    #[inline(always)]
    pub fn read_plain_csi(&mut self, input: &[u8]) -> Option<(u32, u8, usize)> {
        let (prefix, mut at) = match *input {
            [_, b'[', prefix @ b'<'..=b'?', ..] => (prefix, 3),
            [_, b'[', ..] => (0, 2),
            _ => return None,
        };
        let (mut index, mut value) = (0, 0);
        loop {
            let byte = *input.get(at)?;
            at += 1;
            if byte.is_ascii_digit() && value < 100_000_000 {
                value = value * 10 + u32::from(byte - b'0');
                continue;
            }
            *self.values.get_mut(index)? = std::mem::take(&mut value);
            index += 1;
            match byte {
                b';' => {}
                b'@'..=b'~' => {
                    self.len = index;
                    self.subs.clear();
                    return Some((prefix.into(), byte, at));
                }
                _ => return None,
            }
        }
    }

    /// Writes bytes that bring another parser to this state.
    pub fn write(&self, out: &mut Vec<u8>) {
        for (index, value) in self.all().iter().enumerate() {
            _ = write!(out, "{}{value}", if index > 0 { ";" } else { "" });
            for sub in self.subs(index) {
                _ = write!(out, ":{}", sub.map_or_default(|value| value.to_string()));
            }
        }
        match self.digits_go_to {
            Target::NoSub => out.push(b':'),
            Target::Nowhere => out.push(b';'),
            Target::Param | Target::Sub => {}
        }
    }
}
