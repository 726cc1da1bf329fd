//! Findings that the user does not want to hear of.

use super::{Finding, Rule};
use gputrace_formats::Filter;

/// Hides the findings that fit all of its parts. A part fits if it is empty or any item does.
#[derive(Clone, Debug, Default)]
pub struct Suppression {
    pub rules: Vec<&'static Rule>,
    /// Patterns, for the function that was called or one in its recorded stack.
    pub functions: Vec<String>,
    pub libraries: Vec<String>,
    pub files: Vec<String>,
}

impl Suppression {
    pub fn of(rule: &'static Rule) -> Self {
        Suppression { rules: vec![rule], ..Suppression::default() }
    }

    pub fn hides(&self, finding: &Finding) -> bool {
        let site = &finding.sites[0];
        let frames = || site.stack.iter();
        let is_function = |pattern: &String| {
            let callers = frames().filter_map(|frame| frame.function);
            let mut names = callers
                .flat_map(|name| {
                    [name, crate::sites::without_parameters(name), crate::sites::base_name(name)]
                })
                .chain([site.call]);
            names.any(|name| Filter::matches(pattern, name))
        };
        // `libfoo.so` also means `libfoo.so.1`.
        let is_library = |pattern: &String| {
            frames().any(|frame| {
                fits_path(pattern, frame.module) || fits_path(&format!("{pattern}.*"), frame.module)
            })
        };
        let is_file = |pattern: &String| {
            frames().filter_map(|frame| frame.file).any(|file| fits_path(pattern, file))
        };
        fits(&self.rules, |rule| rule.name == finding.rule.name)
            && fits(&self.functions, is_function)
            && fits(&self.libraries, is_library)
            && fits(&self.files, is_file)
    }
}

fn fits<T>(items: &[T], is_match: impl Fn(&T) -> bool) -> bool {
    items.is_empty() || items.iter().any(is_match)
}

/// A pattern names the end of a path, or with a final slash a folder in it.
fn fits_path(pattern: &str, path: &str) -> bool {
    let pattern = pattern.trim_start_matches("./");
    let rest = if pattern.ends_with('/') { "*" } else { "" };
    ["", "*/"].iter().any(|start| Filter::matches(&format!("{start}{pattern}{rest}"), path))
}
