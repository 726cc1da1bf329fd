//! A comparison in words, for every format that has words.

use crate::text::{bytes, count, counted, time};
use gputrace_analyzer::compare::{
    Comparison, Decision, Kind, Outcome, SiteChange, Times, Unit, Verdict,
};

fn amount(unit: Unit, value: u64) -> String {
    match unit {
        Unit::Count => count(value),
        Unit::Bytes => bytes(value),
        Unit::Ns => time(value),
    }
}

/// Two amounts that differ never look the same.
pub fn amounts(unit: Unit, values: [u64; 2]) -> [String; 2] {
    let rounded = values.map(|value| amount(unit, value));
    if rounded[0] != rounded[1] || values[0] == values[1] {
        return rounded;
    }
    values.map(|value| format!("{} {}", count(value), if unit == Unit::Ns { "ns" } else { "B" }))
}

pub fn percent(change: f64) -> String {
    match 100.0 * change {
        0.0 => "0%".into(),
        percent @ -9.95..9.95 => format!("{percent:+.1}%"),
        percent => format!("{percent:+.0}%"),
    }
}

pub fn change(verdict: &Verdict) -> String {
    verdict.change.map_or_else(|| if verdict.new > 0 { "new" } else { "0%" }.into(), percent)
}

pub fn interval(verdict: &Verdict) -> Option<String> {
    (verdict.interval).map(|[low, high]| format!("{} to {}", percent(low), percent(high)))
}

/// "cudaMemcpy p99", "kernel scale typical", "bytes-copied".
pub fn subject(verdict: &Verdict) -> String {
    let Verdict { kind, name, measure, .. } = verdict;
    match kind {
        Kind::Total => name.clone(),
        Kind::Function => format!("{name} {measure}"),
        Kind::Finding => format!("finding {name}"),
        _ => format!("{} {name} {measure}", kind.name()),
    }
}

pub fn outcome(outcome: Outcome) -> &'static str {
    ["regressed", "undecided", "improved", "passed", "varies"][outcome as usize]
}

/// The figures of a verdict, and how sure they are.
pub fn figures(verdict: &Verdict) -> String {
    let [old, new] = amounts(verdict.unit, [verdict.old, verdict.new]);
    if let Some(place) = &verdict.budget {
        let side = if verdict.outcome == Outcome::Regressed { "over" } else { "within" };
        return format!("{new} is {side} the budget of {old} ({place})");
    }
    let certainty = match (interval(verdict), verdict.detectable) {
        (Some(interval), Some(least)) => {
            format!("interval {interval}; these runs can detect {}", percent(least))
        }
        _ if verdict.change.is_some() => "exact".into(),
        _ => return format!("{old} -> {new}"),
    };
    format!("{old} -> {new}, {} ({certainty})", change(verdict))
}

pub fn site(verdict: &Verdict, site: &SiteChange) -> String {
    let [old, new] = amounts(verdict.unit, [site.old.unwrap_or(0), site.new]);
    match site.old {
        Some(_) => format!("{}: {old} -> {new}", site.place.at),
        None if verdict.budget.is_some() => format!(
            "{}: {new}{}",
            site.place.at,
            if verdict.unit == Unit::Ns { " typical" } else { "" }
        ),
        None => format!("{}: {new}, a new site", site.place.at),
    }
}

pub fn headline(
    comparison: &Comparison,
    decision: Option<Decision>,
    times: Option<&Times>,
) -> String {
    let number = |outcome| comparison.with(outcome).count() as u64;
    let mut verdict = match decision {
        None if !comparison.causes.is_empty() => "these runs are not fit to be compared".into(),
        None => {
            format!(
                "beyond noise, {} worse and {} better",
                number(Outcome::Regressed),
                number(Outcome::Improved)
            )
        }
        Some(Decision::Pass) => "passed".into(),
        Some(Decision::Regression) => {
            format!("failed with {}", counted(number(Outcome::Regressed), "regression"))
        }
        Some(Decision::CannotJudge) => "cannot judge".into(),
    };
    if let Some(times) = times.filter(|_| comparison.causes.is_empty()) {
        let ([old, new], change) =
            (times.duration_ns.map(time), super::times::change(times.duration_ns));
        verdict = format!("the run took {new} against {old}, {change}; {verdict}");
    }
    if let Some(window) = comparison.window.as_ref().filter(|_| !comparison.verdicts.is_empty()) {
        verdict += &format!(", judging only the window that {window} recorded");
    }
    let [old, new] =
        [comparison.old_runs, comparison.new_runs].map(|runs| counted(runs as u64, "run"));
    let runs = match comparison.old_runs {
        _ if comparison.verdicts.is_empty() => return verdict,
        0 => new,
        _ if comparison.is_paired => format!("{new} of each, in pairs"),
        _ => format!("{new} against {old}"),
    };
    format!("{verdict} ({}; {runs})", counted(comparison.verdicts.len() as u64, "figure"))
}

/// What to do about latencies that the runs could not settle.
pub fn remedy(comparison: &Comparison) -> Option<&'static str> {
    let worst = comparison.verdicts.first()?;
    (worst.outcome == Outcome::Undecided).then_some(())?;
    Some(if comparison.is_paired {
        "the runs differ too much to decide; raise --max-pairs, --time-limit or `threshold`, or use a quieter machine"
    } else {
        "the runs cannot tell this from noise; give more traces, or run both versions with `gate --old --new`"
    })
}
