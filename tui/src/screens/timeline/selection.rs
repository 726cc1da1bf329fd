//! A selected stretch of time, and its statistics.

use crate::context::Context;
use crate::draw::{Row, brief, cut, moment, pane, percent, put_all, share, text};
use crate::screens::halves;
use crate::study::{Gap, Subject};
use crate::task::Task;
use crate::theme::{FAINT, PLAIN, STRONG};
use gputrace_analyzer::browse::Browser;
use gputrace_analyzer::{By, Filter};
use gputrace_formats::spans::Track;
use gputrace_text::{count, counted, time};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use std::ops::Range;

pub struct Selection {
    pub window: Range<u64>,
    /// The end that stays, while the cursor moves the other.
    pub anchor_ns: Option<u64>,
    /// The idle gap that it is, and that gap's rank.
    pub gap: Option<(usize, Gap)>,
    statistics: Task<Range<u64>, [Vec<Row>; 2]>,
}

fn statistics(browser: &Browser, window: &Range<u64>) -> [Vec<Row>; 2] {
    let query = browser.query(Filter::during(window.clone()));
    [(Track::Calls, "call"), (Track::Device, "device operation")].map(|(track, noun)| {
        let groups = query.groups(track, By::Name);
        let mut title = counted(groups.iter().map(|(_, stats)| stats.count).sum(), noun);
        if track == Track::Device && !groups.is_empty() {
            let busy_ns = query.device_use().iter().map(|used| used.busy_ns).max().unwrap_or(0);
            title += &format!(", {} busy", percent(share(busy_ns, window.end - window.start)));
        }
        let counts = groups.iter().map(|(_, stats)| count(stats.count).len()).max().unwrap_or(0);
        let rows = groups.iter().take(20).map(|(name, stats)| {
            let subject = Subject::new(&brief(&name.to_string()), stats);
            Row::from(vec![
                text(format!("{:>7} ", time(subject.total_ns)), PLAIN),
                text(format!("{:>counts$}× ", count(subject.count)), FAINT),
                text(subject.name, PLAIN),
            ])
        });
        let is_recorded = browser.set.blocks(track).next().is_some();
        is_recorded.then(|| text(title, STRONG).into()).into_iter().chain(rows).collect()
    })
}

impl Selection {
    pub fn new(window: Range<u64>, anchor_ns: Option<u64>, gap: Option<(usize, Gap)>) -> Selection {
        Selection { window, anchor_ns, gap, statistics: Task::default() }
    }

    pub fn draw(&mut self, cx: &Context, area: Rect, buffer: &mut Buffer) {
        let window = self.window.clone();
        let (length, from) = (time(window.end - window.start), moment(window.start, 1000));
        let (title, remark) = match &self.gap {
            Some((rank, gap)) => (
                format!("Idle gap {} of {}: {length}", rank + 1, cx.known.figures.gaps.len()),
                format!(
                    "from {from} s until {}",
                    cut(&gap.ended_by, area.width.saturating_sub(52).into())
                ),
            ),
            None => (
                format!("Selection: {length}"),
                format!("from {from} s, with all that overlaps it"),
            ),
        };
        let area = pane(buffer, area, &title, &remark);
        self.statistics
            .ask(cx, "measuring", window.clone(), |browser, _, window| statistics(browser, window));
        let Some((asked, columns)) = self.statistics.latest() else {
            return;
        };
        halves(area).into_iter().zip(columns).for_each(|(area, rows)| put_all(buffer, area, rows));
        if *asked != window {
            buffer.set_style(area, FAINT);
        }
    }
}
