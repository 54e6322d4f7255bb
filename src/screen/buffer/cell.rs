//! One cell, in 16 bytes.

#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C, align(16))]
pub struct Cell {
    pub content: Content,
    pub style: Style,
}

impl Cell {
    pub fn empty(style: Style) -> Self {
        Self { content: Content::EMPTY, style }
    }
}

/// Says when a cell was written, so that a watch can tell new text from old. Later text has a higher stamp.
pub type Stamp = u8;

/// A character or the id of a cluster, its width, and its [`Stamp`].
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Content(u32);

impl Content {
    /// Never written, or erased. That is not a space: reflow drops it from the end of a line.
    pub const EMPTY: Self = Self(0);
    /// The right half of a wide character.
    pub const SPACER: Self = Self(Self::ZERO_WIDTH);
    pub const MAX_CODE: u32 = (1 << 21) - 1;

    const CLUSTER: u32 = 1 << 21;
    const WIDE: u32 = 1 << 22;
    const ZERO_WIDTH: u32 = 1 << 23;
    const STAMP_SHIFT: u32 = 24;

    pub fn new(code: u32, width: usize, stamp: Stamp) -> Self {
        let width = match width {
            0 => Self::ZERO_WIDTH,
            1 => 0,
            _ => Self::WIDE,
        };
        Self(code | width | u32::from(stamp) << Self::STAMP_SHIFT)
    }

    pub fn cluster(id: u32, width: usize, stamp: Stamp) -> Self {
        Self::new(id | Self::CLUSTER, width, stamp)
    }

    pub fn code(self) -> u32 {
        self.0 & Self::MAX_CODE
    }

    pub fn is_cluster(self) -> bool {
        self.0 & Self::CLUSTER != 0
    }

    pub fn has_text(self) -> bool {
        self.0 & (Self::CLUSTER | Self::MAX_CODE) != 0
    }

    /// Whether this is one narrow ASCII character.
    pub fn is_ascii(self) -> bool {
        (self.unstamped().wrapping_sub(1)) < 0x7f
    }

    pub fn is_blank(self) -> bool {
        !self.has_text() || self.unstamped() == u32::from(b' ')
    }

    pub fn is_wide(self) -> bool {
        self.0 & Self::WIDE != 0
    }

    pub fn width(self) -> usize {
        if self.0 & Self::ZERO_WIDTH != 0 { 0 } else { 1 + usize::from(self.is_wide()) }
    }

    pub fn stamp(self) -> Stamp {
        (self.0 >> Self::STAMP_SHIFT) as Stamp
    }

    pub fn with_stamp(self, stamp: Stamp) -> Self {
        Self(self.unstamped() | u32::from(stamp) << Self::STAMP_SHIFT)
    }

    fn unstamped(self) -> u32 {
        self.0 & ((1 << Self::STAMP_SHIFT) - 1)
    }
}

/// A colour as it was asked for, in 26 bits. `SGR 31` and `SGR 38;5;1` differ: only the first brightens when bold.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Color(u32);

impl Color {
    pub const DEFAULT: Self = Self(0);
    pub const BASIC: u32 = 1;
    pub const INDEXED: u32 = 2;
    pub const RGB: u32 = 3;
    const MASK: u32 = (1 << 26) - 1;

    pub const fn new(kind: u32, value: u32) -> Self {
        Self(kind << 24 | value)
    }

    pub fn kind(self) -> u32 {
        self.0 >> 24
    }

    pub fn value(self) -> u32 {
        self.0 & 0xff_ffff
    }
}

/// Each flag is a bit that the two colours of a [`Style`] leave free.
#[derive(Clone, Copy)]
pub enum Flag {
    Bold = 26,
    Dim,
    Italic,
    Blink,
    Inverse,
    Invisible,
    Strike = 58,
    Overline,
    Underline,
    Protected,
    /// The pen's underline shape, underline colour and link apply.
    Decorated,
}

#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C, packed(4))]
pub struct Style {
    /// The underline's shape in the low three bits, the id of a `Decoration` above them.
    decoration: u32,
    bits: u64,
}

impl Style {
    const COLORS: u64 = Color::MASK as u64 | (Color::MASK as u64) << 32;

    pub fn foreground(self) -> Color {
        Color(self.bits as u32 & Color::MASK)
    }

    pub fn background(self) -> Color {
        Color((self.bits >> 32) as u32 & Color::MASK)
    }

    pub fn set_foreground(&mut self, color: Color) {
        self.bits = self.bits & !u64::from(Color::MASK) | u64::from(color.0);
    }

    pub fn set_background(&mut self, color: Color) {
        self.bits = self.bits & !(u64::from(Color::MASK) << 32) | u64::from(color.0) << 32;
    }

    pub fn has(self, flag: Flag) -> bool {
        self.bits & 1 << flag as u32 != 0
    }

    pub fn set(&mut self, flag: Flag, on: bool) {
        self.bits = self.bits & !(1 << flag as u32) | u64::from(on) << flag as u32;
    }

    pub fn flags(self) -> u64 {
        self.bits & !Self::COLORS
    }

    /// What erasing with this style leaves behind: its background alone.
    pub fn erased(self) -> Self {
        Self { decoration: 0, bits: self.bits & u64::from(Color::MASK) << 32 }
    }

    pub fn underline_shape(self) -> u8 {
        (self.decoration & 7) as u8
    }

    pub fn decoration_id(self) -> u32 {
        self.decoration >> 3
    }

    pub fn set_decoration(&mut self, underline_shape: u8, id: u32) {
        self.decoration = id << 3 | u32::from(underline_shape);
    }
}
