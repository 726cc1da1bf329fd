//! The screens, one for each tab.

mod calls;
mod details;
mod findings;
mod histogram;
mod output;
mod overview;
mod tables;
mod timeline;

pub use calls::Calls;
pub use findings::Findings;
pub use output::Output;
pub use overview::Overview;
pub use tables::Tables;
pub use timeline::Timeline;

use ratatui::layout::{Layout, Rect};

/// From this width on, panes stand side by side.
const WIDE: u16 = 100;
/// From this height on, there is room for blank rows.
const TALL: u16 = 26;

fn halves(area: Rect) -> [Rect; 2] {
    Layout::horizontal([ratatui::layout::Constraint::Fill(1); 2]).spacing(3).areas(area)
}

/// An area without its last rows, and those.
fn split_off(area: Rect, rows: u16) -> [Rect; 2] {
    let height = area.height.saturating_sub(rows);
    [Rect { height, ..area }, crate::draw::below(area, height)]
}
