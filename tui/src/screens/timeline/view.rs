//! The stretch of time in view, as columns of equal width.

use gputrace_analyzer::Grid;
use gputrace_formats::spans::MAX_TIME_NS;
use std::ops::Range;

/// The index has cells of a power of two. A column is made of at most so many of them, which lets
/// the whole run fill the screen.
const MAX_PARTS: u64 = 12;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct View {
    pub start_ns: u64,
    pub column_ns: u64,
    pub columns: u64,
}

fn shift_of(column_ns: u64) -> u32 {
    column_ns.div_ceil(MAX_PARTS).next_power_of_two().trailing_zeros()
}

impl View {
    /// With columns of about `column_ns`, and `at_ns` in the column given.
    pub fn placing(at_ns: u64, column: u64, column_ns: u64, columns: u64) -> View {
        let column_ns = column_ns.clamp(1, 2 * MAX_TIME_NS / columns.max(1));
        let column_ns = column_ns.next_multiple_of(1 << shift_of(column_ns));
        let start_ns = (at_ns / column_ns).saturating_sub(column) * column_ns;
        View { start_ns, column_ns, columns }
    }

    /// The closest that has all of `window`, in its middle.
    pub fn around(window: Range<u64>, columns: u64) -> View {
        let width_ns = window.end.saturating_sub(window.start);
        let column_ns = width_ns.div_ceil(columns.saturating_sub(2).max(1));
        View::placing(window.start + width_ns / 2, columns / 2, column_ns, columns)
    }

    pub fn at_ns(&self, column: u64) -> u64 {
        self.start_ns + column * self.column_ns
    }

    pub fn window(&self) -> Range<u64> {
        self.start_ns..self.at_ns(self.columns)
    }

    pub fn column_of(&self, ns: u64) -> Option<u64> {
        self.window().contains(&ns).then(|| (ns - self.start_ns) / self.column_ns)
    }

    /// The columns that some of `window` is in.
    pub fn columns_of(&self, window: Range<u64>) -> Range<u64> {
        let since = |ns: u64| ns.saturating_sub(self.start_ns);
        let end = since(window.end.max(window.start + 1)).div_ceil(self.column_ns.max(1));
        since(window.start) / self.column_ns.max(1)..end.min(self.columns)
    }

    /// The index's cells, and how many of them make a column.
    pub fn grid(&self) -> (Grid, usize) {
        let shift = shift_of(self.column_ns);
        let parts = (self.column_ns >> shift) as usize;
        (Grid { shift, first: self.start_ns >> shift, cells: parts * self.columns as usize }, parts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_window_fits_and_its_grid_is_exactly_the_view() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..10_000 {
            let [start_ns, width_ns] =
                [(); 2].map(|()| random.u64(..MAX_TIME_NS / 2) >> random.u32(..60));
            let view = View::around(start_ns..start_ns + width_ns, random.u64(20..400));
            let window = view.window();
            assert!(window.start <= start_ns && start_ns + width_ns <= window.end, "{view:?}");
            assert!(window.end - window.start <= width_ns / 3 * 4 + 2 * view.columns, "{view:?}");
            assert_eq!(view.grid().0.window(), window);
        }
    }
}
