//! The row of tabs above every screen, and the row of hints below it.

use crate::context::{Context, Hints, Tab};
use crate::draw::{Row, put_each, put_right, text};
use crate::theme::{CHOSEN, FAINT, GOOD, HEADING, PLAIN};
use gputrace_analyzer::Progress;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use std::time::Duration;

/// Work that takes less is not worth telling of.
const NOTICEABLE: Duration = Duration::from_millis(100);

fn done(progress: &Progress) -> String {
    let (done, total) = progress.position();
    format!("{}%", (100 * done / total.max(1)).min(100))
}

/// Returns where each tab is.
pub fn draw_tabs(
    cx: &Context,
    tabs: &[(Tab, &str)],
    open: Tab,
    area: Rect,
    buffer: &mut Buffer,
) -> Vec<Rect> {
    let labels = (1..).zip(tabs).map(|(number, (tab, title))| {
        let title = if *tab == open || area.width >= 70 { title } else { &title[..2] };
        let styles = if *tab == open { [CHOSEN; 2] } else { [HEADING, PLAIN] };
        Row::from(vec![
            text(format!(" {number} "), styles[0]),
            text(format!("{title} "), styles[1]),
        ])
    });
    let areas = put_each(buffer, area, labels);
    let path = cx.traces.set().members.first().and_then(|member| member.path.file_name());
    let status = match &cx.known.pass {
        _ if cx.traces.is_growing() => text("● recording ", GOOD),
        Some((title, progress)) => text(format!("{title} {} ", done(progress)), FAINT),
        None => text(format!("{} ", path.unwrap_or_default().display()), FAINT),
    };
    if usize::from(areas.last().map_or(0, |last| last.right())) + status.width()
        <= area.width.into()
    {
        put_right(buffer, area, &status.into());
    }
    areas
}

/// What the user is waiting for, if anything. A jump shows nothing else meanwhile, so it is told
/// of at once.
pub fn slow_work(cx: &Context, is_jumping: bool) -> Option<String> {
    let job = cx.workers.running().into_iter().find(|job| {
        (is_jumping || job.began.elapsed() > NOTICEABLE)
            && !job.progress.is_cancelled()
            && !job.title.is_empty()
    })?;
    Some(format!("{} {}; esc cancels", job.title, done(&job.progress)))
}

/// As many as fit. With `has_way_out` the keys for help and for quitting always do.
pub fn draw_hints(hints: Hints, has_way_out: bool, area: Rect, buffer: &mut Buffer) {
    let hint = |(keys, what): &(&str, &str)| {
        Row::from(vec![text(keys, HEADING), text(format!(" {what}  "), FAINT)])
    };
    let last = [("?", "help"), ("q", "quit")].iter().filter(|_| has_way_out).flat_map(hint);
    let last: Row = last.collect();
    let mut used = last.width();
    let fits = |hint: &Row| {
        used += hint.width();
        used <= usize::from(area.width + 2)
    };
    let line: Row = hints.iter().map(hint).take_while(fits).flatten().chain(last).collect();
    buffer.set_line(area.x, area.y, &line, area.width);
}
