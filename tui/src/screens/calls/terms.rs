//! What the user types to search or filter the log.

use gputrace_analyzer::browse::{Life, Wanted};
use gputrace_analyzer::{Block, Filter};
use gputrace_apis::Api;
use gputrace_formats::spans::{Template, Track};
use gputrace_text::typed::{duration, handle, id, moment, pattern, result};

/// A call matches if it meets every term.
#[derive(Clone, Default, PartialEq)]
pub struct Terms {
    pub typed: String,
    filter: Filter,
    /// In lower case.
    words: Vec<String>,
}

impl Terms {
    pub fn parse(typed: &str) -> Result<Terms, String> {
        let mut terms = Terms { typed: typed.trim().into(), ..Terms::default() };
        for term in typed.split_whitespace() {
            terms.add(term).map_err(|why| format!("{term}: {why}"))?;
        }
        Ok(terms)
    }

    fn add(&mut self, term: &str) -> Result<(), Box<dyn std::error::Error>> {
        let filter = &mut self.filter;
        let (key, value) = match term.split_once(':') {
            _ if term.starts_with(['>', '<']) => term.split_at(1),
            pair => pair.unwrap_or_default(),
        };
        match key {
            ">" => filter.min_ns = duration(value)?,
            "<" => filter.max_ns = Some(duration(value)?),
            "from" => filter.window.get_or_insert(0..u64::MAX).start = moment(value)?,
            "to" => filter.window.get_or_insert(0..u64::MAX).end = moment(value)?,
            "rank" => filter.ranks.push(id(value)?),
            "pid" => filter.pids.push(id(value)?),
            "tid" => filter.tids.push(id(value)?),
            "name" => filter.names.push(pattern(value)?),
            "stream" => filter.streams.push(handle(value)?),
            "range" => filter.ranges.push(pattern(value)?),
            "result" => filter.result = Some(result(value)?),
            "api" => {
                let api = Api::ALL.into_iter().find(|api| api.name().eq_ignore_ascii_case(value));
                filter.apis.push(api.ok_or("use cudart, cuda, npp or opencl")?);
            }
            _ => self.words.push(term.to_lowercase()),
        }
        Ok(())
    }

    fn has_words(&self, block: Block, call: &Template) -> bool {
        if self.words.is_empty() {
            return true;
        }
        let all = super::page::Call::of(block, call).searched().to_lowercase();
        self.words.iter().all(|word| all.contains(word))
    }
}

/// Which calls the log shows.
#[derive(Clone, Default, PartialEq)]
pub enum Scope {
    #[default]
    All,
    Matching(Terms),
    Life(Life),
}

impl Scope {
    pub fn wanted(&self) -> Wanted<impl Fn(Block, &Template) -> bool> {
        let filter = match self {
            Scope::All => Filter::default(),
            Scope::Matching(terms) => terms.filter.clone(),
            Scope::Life(life) => life.filter.clone(),
        };
        let test = move |block: Block, call: &Template| match self {
            Scope::All => true,
            Scope::Matching(terms) => terms.has_words(block, call),
            Scope::Life(life) => life.role(block, call).is_some(),
        };
        Wanted { track: Track::Calls, filter, test }
    }
}
