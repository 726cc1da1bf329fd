//! OpenCL program builds: their options, their time, and the logs of those that failed.

use crate::{Block, Location, Query};
use gputrace_apis::Function;
use gputrace_formats::Fact;
use gputrace_formats::spans::{Spans, Template, Track};
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Recipe<'a> {
    pub options: String,
    pub site: Option<Location<'a>>,
    pub failed: bool,
    pub logs: Vec<&'a str>,
}

#[derive(Serialize)]
pub struct Build<'a> {
    #[serde(flatten)]
    pub recipe: Recipe<'a>,
    pub count: u64,
    pub total_ns: u64,
}

type Builds<'a> = BTreeMap<Recipe<'a>, (u64, u64)>;

fn builds(function: &Function) -> bool {
    matches!(function.name.as_str(), "clBuildProgram" | "clCompileProgram" | "clLinkProgram")
}

fn recipe<'a>(block: Block<'a>, call: &Template) -> Option<Recipe<'a>> {
    let ((_, decoded), failed) = (block.member.decode(call)?, block.failed(call));
    let handle = decoded.arg("program").unwrap_or(&decoded.result).as_u64();
    let mut logs: Vec<_> = (block.process()?.facts.iter())
        .filter_map(|fact| match fact {
            Fact::BuildLog { program, log } if failed && Some(*program) == handle => {
                Some(log.as_str())
            }
            _ => None,
        })
        .collect();
    logs.dedup();
    let options = decoded.arg("options")?.as_str().unwrap_or_default().into();
    Some(Recipe { options, site: block.location(call), failed, logs })
}

fn count<'a>(all: &mut Builds<'a>, (recipe, (count, total_ns)): (Recipe<'a>, (u64, u64))) {
    let row = all.entry(recipe).or_default();
    *row = (row.0 + count, row.1.saturating_add(total_ns));
}

impl<'a> Query<'a> {
    /// Failures first, then the longest.
    pub(super) fn builds(&self) -> Vec<Build<'a>> {
        let add = |all: &mut Builds<'a>, block: Block<'a>, spans: &Spans| {
            let builders = block.subjects_where(builds);
            let is_build: Vec<_> =
                spans.templates().map(|call| builders.contains(&call.key.subject)).collect();
            for span in spans.spans.iter().filter(|span| is_build[span.template as usize]) {
                if let Some(recipe) = recipe(block, &spans.template(span.template)) {
                    count(all, (recipe, (1, span.duration_ns)));
                }
            }
        };
        let blocks = self.blocks(Track::Calls).filter(|block| block.calls_any(builds));
        let all = self
            .fold_blocks(blocks, add, |all, more| more.into_iter().for_each(|row| count(all, row)));
        let mut rows: Vec<_> = all
            .into_iter()
            .map(|(recipe, (count, total_ns))| Build { recipe, count, total_ns })
            .collect();
        rows.sort_by_key(|row| std::cmp::Reverse((row.recipe.failed, row.total_ns)));
        rows
    }
}
