//! What `check` finds, with the explanation beside the source.

use super::{TALL, WIDE, halves, split_off};
use crate::context::{Context, Effect, Hints, Screen, Show};
use crate::draw::{Row, below, heading, padded, pane, put, put_all, text, wrapped};
use crate::input::Input;
use crate::list::{List, Scroll, Touch};
use crate::study::{self, Found};
use crate::theme::{self, BAD, FAINT, GOOD, PLAIN, STRONG};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

#[derive(Default)]
pub struct Findings {
    list: List,
    pane: Scroll,
}

pub fn row(found: &Found, name_width: usize) -> Row {
    Row::from(vec![
        text(padded(found.severity.name(), 8), theme::severity(found.severity)),
        text(format!("{:name_width$}  ", found.rule.name), STRONG),
        text(&found.message, PLAIN),
    ])
}

pub fn title(findings: &study::Findings, width: u16) -> Row {
    heading("Findings", findings.totals.replace("no findings", "none").as_str(), width)
}

fn source(found: &Found, width: u16) -> Vec<Row> {
    let mut lines = vec![heading("Source", "", width)];
    for (place, source) in &found.sites {
        lines.extend(wrapped("".into(), place, STRONG, width));
        lines.extend(source.iter().cloned().chain([Row::default()]));
    }
    lines
}

fn explanation(found: &Found, width: u16) -> [Vec<Row>; 2] {
    let rule = found.rule;
    let mut what = vec![heading(rule.name, found.figures.as_deref().unwrap_or_default(), width)];
    what.extend(wrapped("".into(), &found.message, STRONG, width));
    let about = format!("{}. {}", rule.summary, rule.explanation);
    let mut why = wrapped(text("why    ", FAINT), &about, PLAIN, width);
    why.extend(wrapped(text("fix    ", FAINT), rule.fix, PLAIN, width));
    for (label, code, style) in [("wrong  ", rule.wrong, BAD), ("right  ", rule.right, GOOD)] {
        why.push(Row::default());
        let labels = [label].into_iter().chain(std::iter::repeat("       "));
        let lines = labels.zip(code.lines());
        why.extend(lines.flat_map(|(label, line)| wrapped(text(label, style), line, FAINT, width)));
    }
    [what, why]
}

impl Findings {
    pub fn choose(&mut self, index: usize) {
        (self.list.chosen, self.pane.top) = (index, 0);
    }
}

impl Screen for Findings {
    fn draw(&mut self, cx: &Context, area: Rect, buffer: &mut Buffer) {
        let area = below(area, u16::from(area.height >= TALL));
        let Some(findings) = &cx.known.findings else {
            pane(buffer, area, "Findings", "checking…");
            return;
        };
        put(buffer, area, &title(findings, area.width));
        let (all, area) = (&findings.all, below(area, 1));
        let notes = findings.notes.iter();
        let notes: Vec<_> =
            notes.flat_map(|it| wrapped("".into(), it, FAINT, area.width)).collect();
        let [area, footer] = split_off(area, (notes.len() as u16).min(area.height / 6));
        let listed = all.len().min(usize::from(area.height / 4).max(2)) as u16;
        let name_width = all.iter().map(|found| found.rule.name.len()).max().unwrap_or(0);
        let (list, lower) =
            (Rect { height: listed.min(area.height), ..area }, below(area, listed + 1));
        self.list.draw(buffer, list, all.len(), |index| row(&all[index], name_width));
        let Some(found) = all.get(self.list.chosen) else {
            let clean = text("No rule found any misuse in this trace.", GOOD).into();
            return put_all(buffer, below(area, 1), &[vec![clean], notes].concat());
        };
        put_all(buffer, footer, &notes);
        if area.width >= WIDE {
            let [left, right] = halves(lower);
            let explanation = explanation(found, left.width).join(&Row::default());
            self.pane.draw(buffer, &[(left, &explanation), (right, &source(found, right.width))]);
        } else {
            let [what, why] = explanation(found, lower.width);
            let lines = [what, source(found, lower.width), why].concat();
            self.pane.draw(buffer, &[(lower, &lines)]);
        }
    }

    fn handle(&mut self, cx: &Context, input: Input) -> Effect {
        let all = cx.known.findings.as_ref().map_or(&[][..], |findings| &findings.all);
        if self.pane.handle(input) {
            return Effect::Done;
        }
        match (self.list.handle(input, all.len()), input, all.get(self.list.chosen)) {
            (Touch::Moved, ..) => {
                self.pane.top = 0;
                Effect::Done
            }
            (Touch::Opened, _, Some(found)) | (_, Input::Char('t'), Some(found)) => {
                found.show(Show::Closely)
            }
            (_, Input::Char('c'), Some(found)) => found.show(Show::Details),
            _ => Effect::Unused,
        }
    }

    fn hints(&self) -> Hints {
        &[("↑↓", "choose"), ("enter", "timeline"), ("c", "the call"), ("JK", "scroll")]
    }
}
