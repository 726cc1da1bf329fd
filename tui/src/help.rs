//! Every key, those of the open screen first.

use crate::context::{Hints, Tab};
use crate::draw::{Row, heading, padded, text, wrapped};
use crate::input::Input;
use crate::list::Scroll;
use crate::theme::{PLAIN, STRONG};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

type Section = (Option<Tab>, &'static str, Hints);

const SECTIONS: [Section; 5] = [
    (
        None,
        "Everywhere",
        &[
            ("1-6 tab", "change the screen"),
            ("↑↓←→ hjkl", "move; also PgUp, PgDn, Home (g), End (G) and the mouse"),
            ("enter", "open what is chosen"),
            ("esc", "cancel, clear, or go back"),
            ("s", "the slowest call"),
            ("i", "the device's longest idle gap, then the next longest"),
            ("m", "the peak of memory"),
            ("/ f", "search or filter the calls"),
            ("J K", "scroll the lower pane"),
            ("q", "quit"),
        ],
    ),
    (
        Some(Tab::Timeline),
        "Timeline",
        &[
            ("+ - wheel", "zoom in and out at the cursor"),
            ("H L", "pan"),
            ("z 0", "zoom to the selection or the span; to the whole run"),
            ("n N", "the next or previous span of the lane"),
            ("v drag", "start or end a selection, to see its statistics"),
            ("x", "from a launch to its kernel, and back"),
            ("enter", "the call in the log"),
            ("▂▄▆", "spans too short to draw: how busy the lane is"),
            ("▲ ×", "an unusually slow span; a failed call"),
        ],
    ),
    (
        Some(Tab::Tables),
        "Tables",
        &[
            ("←→", "functions, kernels or NVTX ranges"),
            ("< > r", "sort by another column; reverse the order"),
            ("enter t", "the slowest instance: its details; on the timeline"),
        ],
    ),
    (
        Some(Tab::Calls),
        "Calls",
        &[
            ("/ n N", "search; the next or previous match"),
            ("f", "show only the calls that match"),
            ("terms", "any text in a call, >1ms, <5us, name:cudaMem*, result:failed,"),
            ("", "tid:, pid:, rank:, api:, stream:, range:, from:, to:"),
            ("o", "the life of a pointer or handle of this call"),
            ("enter", "enlarge or shrink the details"),
            ("t x", "on the timeline: this call; its device work"),
        ],
    ),
    (
        Some(Tab::Findings),
        "Findings",
        &[("enter c", "the offending call: on the timeline; in the log")],
    ),
];

#[derive(Default)]
pub struct Help(Scroll);

impl Help {
    pub const HINTS: Hints = &[("↑↓", "scroll"), ("any other key", "closes this")];

    pub fn draw(&mut self, tab: Tab, area: Rect, buffer: &mut Buffer) {
        let (mut sections, mut lines) = (SECTIONS, Vec::new());
        sections.sort_by_key(|(of, ..)| *of != Some(tab));
        for (_, title, keys) in sections {
            lines.extend([Row::default(), heading(title, "", area.width)]);
            for (keys, what) in keys {
                lines.extend(wrapped(text(padded(keys, 11), STRONG), what, PLAIN, area.width));
            }
        }
        self.0.draw(buffer, &[(area, &lines)]);
    }

    /// Whether it stays open.
    pub fn handle(&mut self, input: Input) -> bool {
        let rows =
            input.rows(10).inspect(|rows| self.0.top = self.0.top.saturating_add_signed(*rows));
        rows.is_some() || self.0.handle(input)
    }
}
