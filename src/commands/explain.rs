//! `gputrace explain`: the rules' own documentation.

use crate::config::check::rule_named;
use crate::text;
use anyhow::{Result, anyhow};
use gputrace_analyzer::rules::{self, FAMILIES, Needs, Rule};
use std::io::Write;

const WIDTH: usize = 100;

/// Say what a rule of `check` means and how to fix it, or list the rules
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  gputrace explain\n  gputrace explain use-after-free")]
pub struct Explain {
    rule: Option<String>,
    /// Print Markdown; without a rule, the whole reference
    #[arg(long)]
    markdown: bool,
}

impl Explain {
    pub fn run(self) -> Result<()> {
        let rule = self.rule.as_deref().map(rule_named).transpose();
        let output = match (
            rule.map_err(|message| anyhow!("{message} `gputrace explain` lists them all"))?,
            self.markdown,
        ) {
            (Some(rule), true) => markdown(rule),
            (Some(rule), false) => page(rule),
            (None, true) => reference(),
            (None, false) => list(),
        };
        let mut out = text::stdout();
        out.write_all(output.as_bytes())?;
        Ok(out.flush()?)
    }
}

fn list() -> String {
    let width = rules::all().map(|rule| rule.name.len()).max().unwrap_or(0);
    let row = |rule: &&Rule| {
        format!("  {:width$}  {:7}  {}\n", rule.name, rule.severity.name(), rule.summary)
    };
    let families = FAMILIES.iter().map(|family| {
        format!("{}\n{}", family.title, family.rules.iter().map(row).collect::<String>())
    });
    families.collect::<Vec<_>>().join("\n")
}

fn needs(rule: &Rule) -> &'static str {
    match rule.needs {
        Needs::OneCall => "any trace",
        Needs::History => "a trace with every earlier call",
        Needs::WholeRun => "a trace with every call, up to a normal exit",
        Needs::LastCall => "a trace that lasts as long as the process",
        Needs::DeviceTimes => "a whole trace recorded with `--device`",
    }
}

fn prose(rule: &Rule) -> String {
    let about = format!("{}. {} It is checked in {}.", rule.summary, rule.explanation, needs(rule));
    [about, format!("Fix: {}", rule.fix)]
        .map(|paragraph| {
            textwrap::fill(
                &paragraph,
                textwrap::Options::new(WIDTH).word_splitter(textwrap::WordSplitter::NoHyphenation),
            )
        })
        .join("\n\n")
}

fn page(rule: &Rule) -> String {
    let [wrong, right] = [rule.wrong, rule.right].map(|code| textwrap::indent(code, "    "));
    format!(
        "{} ({})\n\n{}\n\nWrong:\n{wrong}\n\nRight:\n{right}\n",
        rule.name,
        rule.severity.name(),
        prose(rule)
    )
}

pub fn markdown(rule: &Rule) -> String {
    let Rule { name, wrong, right, .. } = rule;
    format!(
        "### {name}\n\n{}\n\n```c++\n// Wrong\n{wrong}\n\n// Right\n{right}\n```\n",
        prose(rule)
    )
}

fn reference() -> String {
    let row = |rule: &Rule| {
        format!("| [{0}](#{0}) | {1} | {2} |\n", rule.name, rule.severity.name(), rule.summary)
    };
    let mut text = format!(
        "# Rules\n\nWhat [`gputrace check`](check.md) finds. `gputrace explain --markdown` writes this page.\n\n\
         | rule | at most | finds |\n| --- | --- | --- |\n{}",
        rules::all().map(row).collect::<String>()
    );
    for family in FAMILIES {
        text += &format!("\n## {}\n", family.title);
        text.extend(family.rules.iter().map(|rule| format!("\n{}", markdown(rule))));
    }
    text
}
