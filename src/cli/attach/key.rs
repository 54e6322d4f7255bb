//! The key that detaches.

use std::str::FromStr;

use memchr::memmem;

/// The character that is pressed together with Control.
#[derive(Clone, Copy)]
pub struct DetachKey(u8);

impl FromStr for DetachKey {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        // Not `[`, which is how every arrow key begins.
        match name.to_lowercase().strip_prefix("ctrl-").map(str::as_bytes) {
            Some(&[key @ (b'a'..=b'z' | b'\\' | b']' | b'^' | b'_')]) => Ok(Self(key)),
            _ => Err("expected ctrl- and then a letter or one of \\ ] ^ _"),
        }
    }
}

impl DetachKey {
    /// A program may have asked the terminal to spell keys out, in kitty's way or in xterm's.
    pub fn find(self, keys: &[u8]) -> Option<usize> {
        let Self(key) = self;
        let spellings = [char::from(key & 0x1f).into(), format!("\x1b[{key};5u"), format!("\x1b[27;5;{key}~")];
        spellings.iter().filter_map(|spelling| memmem::find(keys, spelling.as_bytes())).min()
    }
}
