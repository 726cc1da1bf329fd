//! `[check]`: when `check` fails, and the findings that are not shown.

use super::{Config, Value};
use anyhow::Result;
use gputrace_analyzer::rules::{self, Options, Rule, Severity, Suppression};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum FailOn {
    #[default]
    Error,
    Warning,
    Advice,
    Never,
}

impl FailOn {
    const NAMES: [(&str, FailOn); 4] = [
        ("error", FailOn::Error),
        ("warning", FailOn::Warning),
        ("advice", FailOn::Advice),
        ("never", FailOn::Never),
    ];

    pub fn is_reached_by(self, severity: Severity) -> bool {
        match self {
            FailOn::Error => severity >= Severity::Error,
            FailOn::Warning => severity >= Severity::Warning,
            FailOn::Advice => true,
            FailOn::Never => false,
        }
    }
}

#[derive(Debug, Default)]
pub struct CheckSettings {
    pub fail_on: FailOn,
    pub options: Options,
}

impl Config {
    pub fn check(&self) -> Result<CheckSettings> {
        let section = self.section("check", &["fail-on", "ignore", "suppress"])?;
        let fail_on = section
            .read("fail-on", |value| value.one_of("level", &FailOn::NAMES.map(|(name, _)| name)))?;
        let mut suppressions = section.list("suppress", suppression)?;
        let ignored = section.list("ignore", rule)?;
        suppressions.extend(ignored.into_iter().map(Suppression::of));
        Ok(CheckSettings {
            fail_on: fail_on.map(|index| FailOn::NAMES[index].1).unwrap_or_default(),
            options: Options { suppressions, ..Options::default() },
        })
    }
}

pub fn rule_named(typed: &str) -> Result<&'static Rule, String> {
    let (rules, names): (Vec<_>, Vec<_>) = rules::all().map(|rule| (rule, rule.name)).unzip();
    Ok(rules[super::choose("rule", typed, &names)?])
}

fn rule(value: &Value) -> Result<&'static Rule> {
    rule_named(&value.string()?).map_err(|message| value.error(message))
}

fn suppression(value: &Value) -> Result<Suppression> {
    let table = value.table(&["rule", "function", "library", "file", "reason"])?;
    let suppression = Suppression {
        rules: table.list("rule", rule)?,
        functions: table.list("function", Value::string)?,
        libraries: table.list("library", Value::string)?,
        files: table.list("file", |file| Ok(file.string()?.replace('\\', "/")))?,
    };
    let Suppression { rules, functions, libraries, files } = &suppression;
    if rules.len() + functions.len() + libraries.len() + files.len() == 0 {
        return Err(table.error(
            "this would hide every finding; give it a `rule`, `function`, `library` or `file`",
        ));
    }
    Ok(suppression)
}
