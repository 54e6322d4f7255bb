//! What a program announces besides drawing.

use std::mem::discriminant;

/// Past this many in one feed, a notice replaces the previous one of its kind.
const MAX_DISTINCT: usize = 64;

#[derive(Debug, PartialEq)]
pub enum Notice {
    Title(String),
    Cwd(String),
    Bell,
}

#[derive(Default)]
pub struct Notices(Vec<Notice>);

impl Notices {
    pub fn push(&mut self, notice: Notice) {
        match self.0.iter_mut().skip(MAX_DISTINCT).find(|earlier| discriminant(*earlier) == discriminant(&notice)) {
            Some(earlier) => *earlier = notice,
            None => self.0.push(notice),
        }
    }

    pub fn take(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.0)
    }
}
