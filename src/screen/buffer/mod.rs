//! What is on the screen: cells, in rows, in a grid.

mod cell;
mod grid;
mod interner;
mod resize;
mod row;
mod tabs;

pub use cell::{Cell, Color, Content, Flag, Stamp, Style};
pub use grid::{Grid, SavedCursor};
pub use interner::{Clusters, Decoration, Decorations};
pub use row::Row;
pub use tabs::Tabs;
