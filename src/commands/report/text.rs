//! A report as plain text, Markdown and CSV. In each, a traced program's words stay only words.

use super::Page;
use super::sheet::{Cell, Sheet, Unit};
use crate::text::{Align, Table, bold, plain};
use std::io::{self, Write};

pub fn write_plain(out: &mut impl Write, page: &Page) -> io::Result<()> {
    page.heading.iter().try_for_each(|line| writeln!(out, "{}", plain(line)))?;
    for sheet in &page.sheets {
        writeln!(out, "\n{}", bold(sheet.title))?;
        let columns: Vec<_> =
            sheet.columns.iter().map(|(title, unit)| (*title, unit.align())).collect();
        let mut table = Table::new(&columns);
        sheet.rows.iter().for_each(|row| table.row(sheet.shown(row)));
        table.write(out)?;
        sheet.footnote().map_or(Ok(()), |footnote| writeln!(out, "  {footnote}"))?;
    }
    for (title, log) in &page.logs {
        writeln!(out, "\n{}", bold(&plain(title)))?;
        log.lines().try_for_each(|line| writeln!(out, "  {}", plain(line)))?;
    }
    for (index, note) in page.notes.iter().enumerate() {
        writeln!(out, "{}{}", if index == 0 { "\n" } else { "" }, plain(note))?;
    }
    Ok(())
}

/// A code span, the one place where neither markup nor links nor mentions are acted on.
fn literal(text: &str) -> String {
    let text = plain(text);
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, padding) =
        ("`".repeat(longest_run + 1), if longest_run > 0 || text.is_empty() { " " } else { "" });
    format!("{fence}{padding}{text}{padding}{fence}")
}

pub fn write_markdown(out: &mut impl Write, page: &Page) -> io::Result<()> {
    writeln!(out, "## gputrace report\n")?;
    page.heading
        .iter()
        .chain(&page.notes)
        .try_for_each(|line| writeln!(out, "- {}", literal(line)))?;
    for sheet in &page.sheets {
        let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
        let rule = |unit: &Unit| if unit.align() == Align::Left { "---" } else { "---:" };
        writeln!(out, "\n### {}\n", sheet.title)?;
        writeln!(
            out,
            "{}",
            line(sheet.columns.iter().map(|(title, _)| title.to_string()).collect())
        )?;
        writeln!(
            out,
            "{}",
            line(sheet.columns.iter().map(|(_, unit)| rule(unit).into()).collect())
        )?;
        for row in &sheet.rows {
            let cells = sheet.shown(row).zip(row).map(|(shown, cell)| match cell {
                // A bar ends a cell even inside a code span, and a backslash could undo its escape.
                Cell::Text(..) => literal(&shown).replace("\\|", "\\ |").replace('|', "\\|"),
                _ => shown,
            });
            writeln!(out, "{}", line(cells.collect()))?;
        }
        sheet.footnote().map_or(Ok(()), |footnote| writeln!(out, "\n{footnote}"))?;
    }
    for (title, log) in &page.logs {
        writeln!(out, "\n{}\n", literal(title))?;
        log.lines().try_for_each(|line| writeln!(out, "    {}", plain(line)))?;
    }
    Ok(())
}

/// Numbers are exact, and their unit is in the column's name.
pub fn csv(sheet: &Sheet) -> anyhow::Result<Vec<u8>> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(sheet.columns.iter().map(|(title, unit)| {
        let ending = match unit {
            Unit::Time => "_ns",
            Unit::Bytes => "_bytes",
            Unit::Rate => "_bytes_per_second",
            Unit::Share => "_per_mille",
            Unit::Count | Unit::Text => "",
        };
        title.replace(' ', "_") + ending
    }))?;
    for row in &sheet.rows {
        csv.write_record(row.iter().map(|cell| match cell {
            Cell::Empty => String::new(),
            Cell::Number(number) => number.to_string(),
            // A spreadsheet would run it as a formula.
            Cell::Text(text, _) if text.trim_start().starts_with(['=', '+', '-', '@']) => {
                format!("'{}", plain(text))
            }
            Cell::Text(text, _) => plain(text).into(),
        }))?;
    }
    Ok(csv.into_inner()?)
}
