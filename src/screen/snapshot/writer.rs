//! Writes escape sequences, and keeps track of the style that they leave the reader's pen in.

use std::fmt::NumBuffer;

use crate::screen::buffer::{Color, Decoration, Decorations, Flag, Style};
use crate::screen::terminal::{NO_UNDERLINE_COLOR, Pen};

/// The bytes of links that one snapshot may hold. Two long links that take turns cell by cell would make gigabytes.
const LINK_BUDGET: usize = 16 << 20;

const SIMPLE_FLAGS: [(Flag, &[u8]); 8] = [
    (Flag::Bold, b"1;"),
    (Flag::Dim, b"2;"),
    (Flag::Italic, b"3;"),
    (Flag::Blink, b"5;"),
    (Flag::Inverse, b"7;"),
    (Flag::Invisible, b"8;"),
    (Flag::Strike, b"9;"),
    (Flag::Overline, b"53;"),
];

pub struct Writer<'a> {
    pub out: Vec<u8>,
    decorations: &'a Decorations,
    style: Style,
    underline_color: Color,
    link: Option<&'a str>,
    link_budget: usize,
}

impl<'a> Writer<'a> {
    pub fn new(decorations: &'a Decorations) -> Self {
        Self {
            out: Vec::new(),
            decorations,
            style: Style::default(),
            underline_color: Color::DEFAULT,
            link: None,
            link_budget: LINK_BUDGET,
        }
    }

    pub fn raw(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    /// `CSI number action`.
    pub fn csi(&mut self, number: usize, action: char) {
        self.raw("\x1b[");
        self.raw(number.format_into(&mut NumBuffer::new()));
        self.out.push(action as u8);
    }

    pub fn move_to(&mut self, x: usize, y: usize) {
        self.raw(&format!("\x1b[{};{}H", y + 1, x + 1));
    }

    pub fn move_to_column(&mut self, x: usize) {
        self.csi(x + 1, 'G');
    }

    pub fn style(&self) -> Style {
        self.style
    }

    #[inline(always)]
    pub fn set_style(&mut self, style: Style) {
        if style != self.style {
            self.change_style(style, self.decorations.get(style.decoration_id()));
        }
    }

    /// A pen has an underline colour even while it does not underline.
    pub fn set_pen(&mut self, pen: &'a Pen) {
        match pen.is_suspended() {
            true => self.set_style(pen.style),
            false => self.change_style(pen.style, Some(&pen.decoration)),
        }
    }

    /// Restores the style `saved`. That suspends the reader's underline and link, if those of `pen` are suspended.
    pub fn restore_cursor(&mut self, pen: &'a Pen, saved: Style) {
        if pen.is_suspended() {
            let mut decorated = Style::default();
            decorated.set_decoration(pen.underline_shape, 0);
            self.change_style(decorated, Some(&pen.decoration));
        } else {
            self.set_style(saved);
        }
        self.raw("\x1b8");
        self.style = saved;
    }

    fn change_style(&mut self, style: Style, decoration: Option<&'a Decoration>) {
        let underline_color = decoration.map_or(Color::DEFAULT, |decoration| decoration.underline_color);
        let start = self.out.len();
        self.raw("\x1b[");
        let mut old = self.style;
        let loses_underline_color = underline_color == Color::DEFAULT && self.underline_color != Color::DEFAULT;
        if old.flags() & !style.flags() != 0 || loses_underline_color || (style == Style::default() && style != old) {
            self.raw("0;");
            (old, self.underline_color) = (Style::default(), Color::DEFAULT);
        }
        if style.flags() != old.flags() {
            for (_, code) in SIMPLE_FLAGS.iter().filter(|(flag, _)| style.has(*flag) && !old.has(*flag)) {
                self.out.extend_from_slice(code);
            }
        }
        if style.foreground() != old.foreground() {
            self.color(30, style.foreground());
        }
        if style.background() != old.background() {
            self.color(40, style.background());
        }
        if underline_color != self.underline_color {
            match underline_color {
                NO_UNDERLINE_COLOR => self.raw("59;"),
                color => self.color(50, color),
            }
        }
        match underline_of(style) {
            shape if shape == underline_of(old) => {}
            0 => self.raw("24;"),
            1 => self.raw("4;"),
            shape => self.out.extend_from_slice(&[b'4', b':', b'0' + shape, b';']),
        }
        match self.out.pop() {
            Some(b';') => self.out.push(b'm'),
            _ => self.out.truncate(start),
        }
        if style.has(Flag::Protected) && !old.has(Flag::Protected) {
            self.raw("\x1b[1\"q");
        }
        (self.style, self.underline_color) = (style, underline_color);
        self.set_link(decoration.and_then(|decoration| decoration.link.as_deref()));
    }

    /// `base` is 30 for the foreground, 40 for the background and 50 for the underline.
    fn color(&mut self, base: u32, color: Color) {
        let value = color.value();
        let numbers: &[u32] = match color.kind() {
            Color::BASIC => &[if value < 8 { base + value } else { base + 60 + value - 8 }],
            Color::INDEXED => &[base + 8, 5, value],
            Color::RGB => &[base + 8, 2, value >> 16, value >> 8 & 0xff, value & 0xff],
            _ => &[base + 9],
        };
        for &number in numbers {
            self.raw((number as u8).format_into(&mut NumBuffer::new()));
            self.out.push(b';');
        }
    }

    fn set_link(&mut self, link: Option<&'a str>) {
        let link = link.filter(|link| link.len() <= self.link_budget);
        if link != self.link {
            self.link = link;
            self.link_budget -= link.map_or(0, str::len);
            ["\x1b]8;", link.unwrap_or(";"), "\x1b\\"].into_iter().for_each(|part| self.raw(part));
        }
    }
}

fn underline_of(style: Style) -> u8 {
    style.underline_shape().max(style.has(Flag::Underline).into())
}
