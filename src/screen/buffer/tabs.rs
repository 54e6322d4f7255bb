//! Tab stops.

const SPACING: usize = 8;

/// Whether each column is a stop. Stops beyond the right edge are kept for when the screen grows again.
pub struct Tabs(Vec<bool>);

impl Tabs {
    pub fn new(cols: usize) -> Self {
        Self((0..cols).map(|x| x.is_multiple_of(SPACING)).collect())
    }

    pub fn has(&self, x: usize) -> bool {
        self.0.get(x) == Some(&true)
    }

    pub fn set(&mut self, x: usize, stop: bool) {
        if x >= self.0.len() {
            self.0.resize(x + 1, false);
        }
        self.0[x] = stop;
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn are_default(&self, cols: usize) -> bool {
        (1..cols).all(|x| self.has(x) == x.is_multiple_of(SPACING))
    }

    pub fn after(&self, x: usize, cols: usize) -> usize {
        (x + 1..cols).find(|&x| self.has(x)).unwrap_or(cols - 1)
    }

    pub fn before(&self, x: usize) -> usize {
        (0..x).rfind(|&x| self.has(x)).unwrap_or(0)
    }

    /// Carries on from the last stop to the edge of a resized screen.
    pub fn extend_to(&mut self, cols: usize) {
        for x in (self.before(cols + 1)..cols).step_by(SPACING) {
            self.set(x, true);
        }
    }
}
