//! Operating system commands: the title, the working directory, links and colours.

use percent_encoding::percent_decode_str;

use super::Terminal;
use super::palette::{Slot, parse_color};
use crate::screen::notice::Notice;

impl Terminal {
    /// If the command held a query, returns what views get in its place.
    pub fn osc(&mut self, payload: &str) -> Option<Vec<u8>> {
        let (number, text) = payload.split_once(';').unwrap_or((payload, ""));
        match decimal(number)? {
            0 | 2 => {
                text.clone_into(&mut self.title);
                self.notices.push(Notice::Title(text.to_owned()));
            }
            7 => self.notices.push(Notice::Cwd(path_of(text)?)),
            8 => self.link(text),
            4 => {
                let fields: Vec<_> = text.split(';').collect();
                let (pairs, _) = fields.as_chunks::<2>();
                return self.colors(payload, pairs.iter().filter_map(|[index, spec]| Some((indexed(index)?, *spec))));
            }
            first @ 10..=12 => return self.colors(payload, (first..=12).map(Slot::Special).zip(text.split(';'))),
            104 if text.is_empty() => self.palette.changed.retain(|slot, _| matches!(slot, Slot::Special(_))),
            104 => text.split(';').filter_map(indexed).for_each(|slot| _ = self.palette.changed.remove(&slot)),
            reset @ 110..=112 => _ = self.palette.changed.remove(&Slot::Special(reset - 100)),
            _ => {}
        }
        None
    }

    fn link(&mut self, text: &str) {
        let link = match text.split_once(';') {
            Some((parameters, "")) if parameters.trim().is_empty() => None,
            None | Some((_, "")) => return,
            Some(_) => Some(text.into()),
        };
        self.work += self.pen.set_link(link, &mut self.decorations);
    }

    fn colors<'a>(&mut self, payload: &str, requests: impl Iterator<Item = (Slot, &'a str)>) -> Option<Vec<u8>> {
        let (mut asked, mut changed) = (false, false);
        for (slot, spec) in requests {
            if spec == "?" {
                self.reply(&self.palette.describe(slot));
                asked = true;
            } else if let Some(color) = parse_color(spec) {
                self.palette.changed.insert(slot, color);
                changed = true;
            }
        }
        // A command that both asks and sets still has to set the colours of views.
        asked.then(|| if changed { format!("\x1b]{}\x07", payload.replace(";?", ";")).into() } else { Vec::new() })
    }
}

fn decimal(text: &str) -> Option<u32> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

fn indexed(text: &str) -> Option<Slot> {
    Some(Slot::Indexed(decimal(text)?.try_into().ok()?))
}

/// The path of `file://host/path`, or of kitty's variant, which is not percent-encoded.
fn path_of(url: &str) -> Option<String> {
    let (scheme, rest) = url.split_once("://")?;
    let path = &rest[rest.find('/')?..];
    let path = match path.as_bytes() {
        [_, drive, b':', b'/', ..] if cfg!(windows) && drive.is_ascii_alphabetic() => &path[1..],
        _ => path,
    };
    match scheme {
        "file" => Some(percent_decode_str(path).decode_utf8_lossy().into_owned()),
        "kitty-shell-cwd" => Some(path.to_owned()),
        _ => None,
    }
}
