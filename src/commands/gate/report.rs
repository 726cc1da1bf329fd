//! Writes a comparison as text, Markdown or JSON.

use super::{junit, times, wording};
use crate::text::{Align, Table, json_document, plain};
use gputrace_analyzer::compare::{Comparison, Decision, Outcome, Times, Unit, Verdict};
use serde::Serialize;
use std::io::{self, Write};

/// A pull request's comment has a limit, and so has its reader. JSON and JUnit have everything.
const DETAILED_AT_MOST: usize = 30;
const ROWS_AT_MOST: usize = 20;
const COLUMNS: [&str; 7] = ["verdict", "before", "now", "change", "interval", "detectable", "what"];

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Markdown,
    Junit,
    Json,
}

#[derive(Serialize)]
pub struct Report<'a> {
    /// `None` for a diff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<Decision>,
    /// Only for a diff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub times: Option<&'a Times>,
    #[serde(flatten)]
    pub comparison: &'a Comparison,
}

impl Report<'_> {
    pub fn write(&self, format: Format, out: &mut impl Write) -> io::Result<()> {
        match format {
            Format::Text => self.write_text(out),
            Format::Markdown => self.write_markdown(out),
            Format::Junit => junit::write(self.comparison, out),
            Format::Json => out.write_all(&json_document(self)?),
        }
    }

    fn detailed(&self) -> impl Iterator<Item = &Verdict> {
        (self.comparison.verdicts.iter()).filter(|verdict| verdict.outcome <= Outcome::Undecided)
    }

    /// The rest, without the counts that are as they were.
    fn listed(&self) -> impl Iterator<Item = &Verdict> {
        let is_news =
            |it: &&Verdict| it.unit == Unit::Ns || it.budget.is_some() || it.old != it.new;
        let rest = self.comparison.verdicts.iter().skip(self.detailed().count());
        rest.filter(is_news)
    }

    fn rows(&self) -> impl Iterator<Item = [String; COLUMNS.len()]> {
        self.listed().take(ROWS_AT_MOST).map(|verdict| {
            let [old, new] = wording::amounts(verdict.unit, [verdict.old, verdict.new]);
            [
                wording::outcome(verdict.outcome).into(),
                if verdict.budget.is_some() { format!("budget {old}") } else { old },
                new,
                wording::change(verdict),
                wording::interval(verdict).unwrap_or_default(),
                verdict.detectable.map(wording::percent).unwrap_or_default(),
                wording::subject(verdict),
            ]
        })
    }

    fn notes(&self) -> Vec<String> {
        let unshown = self.detailed().skip(DETAILED_AT_MOST).count()
            + self.listed().skip(ROWS_AT_MOST).count();
        let mut notes = self.comparison.notes.clone();
        notes.extend(wording::remedy(self.comparison).map(String::from));
        notes.extend((unshown > 0).then(|| format!("{unshown} more are in the JSON output")));
        notes
    }

    fn headline(&self) -> String {
        wording::headline(self.comparison, self.decision, self.times)
    }

    /// Without a gate's causes, which go to standard error.
    fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        if let Some(times) = self.times {
            for cause in &self.comparison.causes {
                writeln!(out, "warning: {}\n", plain(cause))?;
            }
            text_table(times::COLUMNS, times::rows(times), out)?;
        }
        for verdict in self.detailed().take(DETAILED_AT_MOST) {
            let line = format!(
                "{}: {}: {}",
                wording::outcome(verdict.outcome),
                wording::subject(verdict),
                wording::figures(verdict)
            );
            writeln!(out, "{}", plain(&line))?;
            for site in &verdict.sites {
                writeln!(out, "    at {}", plain(&wording::site(verdict, site)))?;
            }
            writeln!(out)?;
        }
        if self.listed().next().is_some() {
            text_table(COLUMNS, self.rows(), out)?;
        }
        for note in self.notes() {
            writeln!(out, "note: {}", plain(&note))?;
        }
        writeln!(out, "{}", self.headline())
    }

    fn write_markdown(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "### gputrace: {}\n", self.headline())?;
        for cause in &self.comparison.causes {
            writeln!(out, "- **cannot judge:** {}", code(cause))?;
        }
        if let Some(times) = self.times {
            markdown_table(times::COLUMNS, times::rows(times), out)?;
            writeln!(out)?;
        }
        for verdict in self.detailed().take(DETAILED_AT_MOST) {
            let (subject, figures) =
                (code(&wording::subject(verdict)), code(&wording::figures(verdict)));
            writeln!(out, "- **{}:** {subject}: {figures}", wording::outcome(verdict.outcome))?;
            for site in &verdict.sites {
                writeln!(out, "  - at {}", code(&wording::site(verdict, site)))?;
            }
        }
        for note in self.notes() {
            writeln!(out, "- note: {}", code(&note))?;
        }
        if self.listed().next().is_some() {
            markdown_table(COLUMNS, self.rows(), out)?;
        }
        Ok(())
    }
}

/// The last column names the subject, and the others are figures or a verdict.
fn align<const N: usize>(titles: [&str; N]) -> [(&str, Align); N] {
    let is_words = |title| title == "verdict" || title == titles[N - 1];
    titles.map(|title| (title, if is_words(title) { Align::Left } else { Align::Right }))
}

fn text_table<const N: usize>(
    titles: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
    out: &mut impl Write,
) -> io::Result<()> {
    let mut table = Table::new(&align(titles));
    rows.for_each(|row| table.row(row));
    table.write(out)?;
    writeln!(out)
}

fn markdown_table<const N: usize>(
    titles: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
    out: &mut impl Write,
) -> io::Result<()> {
    let rules = align(titles).map(|(_, align)| if align == Align::Left { "---" } else { "---:" });
    writeln!(out, "\n| {} |\n| {} |", titles.join(" | "), rules.join(" | "))?;
    for mut row in rows {
        row[N - 1] = code(&row[N - 1]).replace('|', "\\|");
        writeln!(out, "| {} |", row.join(" | "))?;
    }
    Ok(())
}

/// A code span, in which a traced program's words are neither markup nor a mention of someone.
fn code(text: &str) -> String {
    format!("`{}`", plain(text).replace('`', "'"))
}
