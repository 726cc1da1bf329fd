//! A report as one page with no script and no outside resource, as CI artifact viewers require.

use super::sheet::{Cell, Sheet, Unit};
use super::{Page, Topic, plots};
use crate::config::Config;
use crate::text::findings::{figures, place};
use crate::text::{count, plain};
use gputrace_analyzer::rules::{Checked, Options};
use gputrace_analyzer::{Profile, Query};
use std::fmt::{Result, Write};
use std::sync::Arc;
use std::time::Duration;

const CHECK_TIME: Duration = Duration::from_secs(10);
const FINDINGS_SHOWN: usize = 50;

/// Safe between tags and in a quoted attribute.
pub fn escape(text: impl AsRef<str>) -> String {
    let text = plain(text.as_ref());
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// For gputrace's own prose, in which backticks come in pairs.
fn with_code(prose: &str) -> String {
    let prose = escape(prose.replace('\n', " "));
    let parts = prose.split('`').zip([false, true].into_iter().cycle());
    parts
        .map(|(part, is_code)| if is_code { format!("<code>{part}</code>") } else { part.into() })
        .collect()
}

pub fn render(query: &Query, profile: &Profile, page: &Page) -> anyhow::Result<String> {
    let mut html = String::from(include_str!("page.html"));
    page.heading
        .iter()
        .try_for_each(|line| writeln!(html, "<p class=about>{}</p>", escape(line)))?;
    page.notes.iter().try_for_each(|note| writeln!(html, "<p class=note>{}</p>", escape(note)))?;
    plots::timeline(&mut html, query)?;
    // Rules need the whole history, so no filter applies to them.
    let options = Options {
        time_limit: Some(CHECK_TIME),
        progress: Arc::clone(&query.progress),
        ..Config::load(None)?.check()?.options
    };
    findings(&mut html, &query.set.check(&options))?;
    for sheet in &page.sheets {
        writeln!(html, "<h2>{}</h2>", sheet.title)?;
        match sheet.topic {
            Topic::Function => plots::latencies(
                &mut html,
                profile.calls.iter().map(|((name, _), stats)| (*name, stats)),
            )?,
            Topic::Kernel if profile.has_device_times => plots::latencies(
                &mut html,
                profile.kernels.iter().map(|(name, stats)| (*name, stats)),
            )?,
            Topic::Transfer => plots::bandwidth(&mut html, &profile.transfers)?,
            Topic::Memory => plots::memory(&mut html, &profile.memory, query.set.extent())?,
            _ => {}
        }
        table(&mut html, sheet)?;
    }
    for (title, log) in &page.logs {
        let lines: Vec<_> = log.lines().map(escape).collect();
        writeln!(html, "<h2>{}</h2>\n<pre>{}</pre>", escape(title), lines.join("\n"))?;
    }
    Ok(html + "</body>\n</html>\n")
}

fn table(html: &mut String, sheet: &Sheet) -> Result {
    let class = |unit: Unit| if unit == Unit::Text { " class=text" } else { "" };
    html.push_str("<table>\n<tr>");
    sheet
        .columns
        .iter()
        .try_for_each(|(title, unit)| write!(html, "<th{}>{title}</th>", class(*unit)))?;
    for row in &sheet.rows {
        html.push_str("</tr>\n<tr>");
        for (cell, (_, unit)) in row.iter().zip(&sheet.columns) {
            let in_full = match cell {
                Cell::Text(full, Some(brief)) if full != brief => {
                    format!(" title=\"{}\"", escape(full))
                }
                _ => String::new(),
            };
            write!(html, "<td{}{in_full}>{}</td>", class(*unit), escape(unit.show(cell)))?;
        }
    }
    html.push_str("</tr>\n</table>\n");
    let footnote = sheet.footnote().map(|footnote| with_code(&footnote));
    footnote.map_or(Ok(()), |footnote| writeln!(html, "<p class=about>{footnote}</p>"))
}

fn findings(html: &mut String, checked: &Checked) -> Result {
    html.push_str("<h2>Findings</h2>\n");
    for finding in checked.findings.iter().take(FINDINGS_SHOWN) {
        let (severity, rule) = (finding.severity.name(), finding.rule);
        let times = figures(finding).map(|figures| format!(" ({figures})")).unwrap_or_default();
        let at = finding.sites.first().and_then(|site| site.location);
        let at = at.map(|at| format!(" at {}", Unit::Text.show(&at.into())));
        writeln!(
            html,
            "<details class=\"finding {severity}\"><summary><b>{severity}: {}</b>{times}{}<br>{}</summary>",
            rule.name,
            escape(at.unwrap_or_default()),
            escape(&finding.message)
        )?;
        for site in &finding.sites {
            writeln!(html, "<p><code>{}</code></p>", escape(place(site)))?;
        }
        let [explanation, fix] = [rule.explanation, rule.fix].map(with_code);
        writeln!(html, "<p>{explanation}</p><p>{fix}</p></details>")?;
    }
    let remark = match checked.findings.len() {
        _ if checked.is_cut_short => format!(
            "Only the first {} calls were checked; run <code>gputrace check</code>.",
            count(checked.calls)
        ),
        0 => "None.".into(),
        1..=FINDINGS_SHOWN => return Ok(()),
        all => format!("<code>gputrace check</code> lists all {all}."),
    };
    writeln!(html, "<p class=about>{remark}</p>")
}
