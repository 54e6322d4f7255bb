//! The style that text is written in.

use std::sync::Arc;

use crate::screen::buffer::{Cell, Color, Decoration, Decorations, Flag, Style};
use crate::screen::params::Params;

/// What xterm.js stores for SGR 59, the default underline colour.
pub const NO_UNDERLINE_COLOR: Color = Color::new(Color::RGB, 0xff_ffff);

/// As in xterm.js, the underline's shape and colour and the link are kept apart from the rest: saving the cursor
/// saves only whether they apply.
#[derive(Default)]
pub struct Pen {
    pub style: Style,
    pub underline_shape: u8,
    pub decoration: Decoration,
}

/// The functions that may look a decoration up return the work that this took.
impl Pen {
    pub fn erased(&self) -> Cell {
        Cell::empty(self.style.erased())
    }

    pub fn saved(&self) -> Style {
        let mut style = self.style;
        style.set_decoration(0, 0);
        style
    }

    /// Whether restoring the cursor has switched off an underline or a link, which the pen still remembers.
    pub fn is_suspended(&self) -> bool {
        self.is_decorated() && !self.style.has(Flag::Decorated)
    }

    fn is_decorated(&self) -> bool {
        self.underline_shape != 0 || self.decoration.link.is_some()
    }

    pub fn restore(&mut self, saved: Style, table: &mut Decorations) -> usize {
        self.style = saved;
        self.apply_decoration(table)
    }

    /// DECSCA.
    pub fn protect(&mut self, choice: u32) {
        if choice <= 2 {
            self.style.set(Flag::Protected, choice == 1);
        }
    }

    pub fn set_link(&mut self, link: Option<Arc<str>>, table: &mut Decorations) -> usize {
        self.decoration.link = link;
        self.review_decoration();
        self.apply_decoration(table)
    }

    /// SGR.
    #[inline]
    pub fn select(&mut self, params: &Params, table: &mut Decorations) -> usize {
        let codes = params.all();
        let mut decoration_changed = false;
        let mut index = 0;
        while let Some(&code) = codes.get(index) {
            let style = &mut self.style;
            match code {
                0 => {
                    *style = Style::default();
                    self.underline_shape = 0;
                    self.decoration.underline_color = Color::DEFAULT;
                    if self.decoration.link.is_some() {
                        style.set(Flag::Decorated, true);
                        decoration_changed = true;
                    }
                }
                1 => style.set(Flag::Bold, true),
                2 => style.set(Flag::Dim, true),
                22 => [Flag::Bold, Flag::Dim].into_iter().for_each(|flag| style.set(flag, false)),
                3 | 23 => style.set(Flag::Italic, code == 3),
                5 | 25 => style.set(Flag::Blink, code == 5),
                7 | 27 => style.set(Flag::Inverse, code == 7),
                8 | 28 => style.set(Flag::Invisible, code == 8),
                9 | 29 => style.set(Flag::Strike, code == 9),
                53 | 55 => style.set(Flag::Overline, code == 53),
                30..=37 => style.set_foreground(Color::new(Color::BASIC, code - 30)),
                40..=47 => style.set_background(Color::new(Color::BASIC, code - 40)),
                90..=97 => style.set_foreground(Color::new(Color::BASIC, code - 90 + 8)),
                100..=107 => style.set_background(Color::new(Color::BASIC, code - 100 + 8)),
                39 => style.set_foreground(Color::DEFAULT),
                49 => style.set_background(Color::DEFAULT),
                38 => read_color(params, &mut index).into_iter().for_each(|color| style.set_foreground(color)),
                48 => read_color(params, &mut index).into_iter().for_each(|color| style.set_background(color)),
                4 | 21 | 24 | 58 | 59 => {
                    self.select_underline(code, params, &mut index);
                    decoration_changed = true;
                }
                _ => {}
            }
            index += 1;
        }
        if decoration_changed { self.apply_decoration(table) } else { 0 }
    }

    fn select_underline(&mut self, code: u32, params: &Params, index: &mut usize) {
        let color = &mut self.decoration.underline_color;
        match code {
            58 => return *color = read_color(params, index).unwrap_or(*color),
            59 => *color = NO_UNDERLINE_COLOR,
            _ => {
                self.underline_shape = match code {
                    4 => params.subs(*index).next().flatten().filter(|&shape| shape <= 5).unwrap_or(1) as u8,
                    21 => 2,
                    _ => 0,
                };
                self.style.set(Flag::Underline, self.underline_shape != 0);
            }
        }
        self.review_decoration();
    }

    fn review_decoration(&mut self) {
        self.style.set(Flag::Decorated, self.is_decorated());
    }

    fn apply_decoration(&mut self, table: &mut Decorations) -> usize {
        if !self.style.has(Flag::Decorated) {
            self.style.set_decoration(0, 0);
            return 0;
        }
        self.style.set_decoration(self.underline_shape, table.id(&self.decoration));
        self.decoration.link.as_ref().map_or(0, |link| link.len())
    }
}

/// Reads the colour after the 38, 48 or 58 at `index`, and moves `index` to its last parameter.
#[inline(always)]
fn read_color(params: &Params, index: &mut usize) -> Option<Color> {
    let (color, taken) = match params.all()[*index + 1..] {
        [5, number, ..] if !params.has_subs() => (Some(indexed(number)), 2),
        [2, red, green, blue, ..] if !params.has_subs() => (Some(rgb(red, green, blue)), 4),
        _ => read_unusual_color(params, *index),
    };
    *index += taken;
    color
}

/// Colons may take over from semicolons at any point. One right after the 2 brings a colour space with it.
fn read_unusual_color(params: &Params, start: usize) -> (Option<Color>, usize) {
    let mut fields = Vec::new();
    let mut taken = 0;
    for (index, &value) in params.all().iter().enumerate().skip(start) {
        taken = index - start;
        fields.push(value);
        fields.extend(params.subs(index).map(|sub| sub.unwrap_or(0)));
        let needed = match fields.get(1) {
            Some(5) => 2,
            Some(2) => 4,
            Some(1..) => 5,
            _ => 6,
        };
        if fields.len() > taken + 1 || taken == needed || (taken + 1 == needed && needed > 4) {
            taken += usize::from(fields.len() == taken + 1 && needed > 4);
            break;
        }
    }
    let field = |index: usize| fields.get(index).copied().unwrap_or(0);
    let red = if taken < 2 { 3 } else { 2 };
    let color = match field(1) {
        5 => Some(indexed(field(2))),
        2 => Some(rgb(field(red), field(red + 1), field(red + 2))),
        _ => None,
    };
    (color, taken)
}

fn indexed(number: u32) -> Color {
    Color::new(Color::INDEXED, number & 0xff)
}

fn rgb(red: u32, green: u32, blue: u32) -> Color {
    Color::new(Color::RGB, u32::from_be_bytes([0, red as u8, green as u8, blue as u8]))
}
