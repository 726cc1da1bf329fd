//! The `[gate]` section.

use super::{Config, Quantity, Table, Value};
use anyhow::Result;
use gputrace_analyzer::compare::{Budget, Kind, Measure, Policy, Statistic, Total, Unit, WarmUp};
use gputrace_analyzer::rules::{Options, Severity};
use gputrace_apis::{Api, FunctionId};
use gputrace_formats::Filter;
use gputrace_formats::work::WorkKind;

const KEYS: &[&str] = &[
    "threshold",
    "statistic",
    "warm-up",
    "drift",
    "jitter",
    "count-tolerance",
    "findings",
    "ignore",
    "budget",
];
const BUDGET_KEYS: &[&str] = &[
    "function",
    "kernel",
    "transfer",
    "range",
    "count",
    "typical",
    "mean",
    "p50",
    "p90",
    "p99",
    "max",
    "total",
    "synchronizations",
    "allocations",
    "failed-calls",
    "bytes-copied",
    "peak-memory",
];
const SUBJECTS: [Kind; 4] = [Kind::Function, Kind::Kernel, Kind::Transfer, Kind::Range];

pub struct Rules {
    pub policy: Policy,
    pub warm_up: WarmUp,
    /// The mildest finding that counts; `None` for none.
    pub findings: Option<Severity>,
    pub check: Options,
}

pub fn read(config: &Config) -> Result<Rules> {
    let (gate, default) = (config.section("gate", KEYS)?, Policy::default());
    let fraction = |key| gate.read(key, |value| value.quantity(Quantity::fraction));
    let statistic = |value: &Value| value.one_of("statistic", &Statistic::ALL.map(Statistic::name));
    let policy = Policy {
        threshold: gate.read("threshold", |value| value.quantity(threshold))?,
        statistic: (gate.read("statistic", statistic)?)
            .map_or(default.statistic, |index| Statistic::ALL[index]),
        drift: fraction("drift")?.unwrap_or(default.drift),
        jitter_ns: gate.read("jitter", Value::duration_ns)?.unwrap_or(default.jitter_ns),
        count_tolerance: fraction("count-tolerance")?.unwrap_or(default.count_tolerance),
        ignore: gate.list("ignore", Value::string)?,
        budgets: gate.list("budget", |value| budgets(&value.table(BUDGET_KEYS)?))?.concat(),
        functions: functions().collect(),
        ..default
    };
    let level = |value: &Value| value.one_of("level", &["error", "warning", "advice", "never"]);
    let findings = gate.read("findings", level)?;
    Ok(Rules {
        policy,
        findings: findings
            .map_or(Some(Severity::Warning), |index| Severity::ALL.get(index).copied()),
        check: Options::default(),
        warm_up: gate.read("warm-up", |value| value.quantity(warm_up))?.unwrap_or_default(),
    })
}

fn functions() -> impl Iterator<Item = (Api, &'static str)> {
    let ids = (0..gputrace_tables::count()).map(FunctionId);
    ids.map(|id| (gputrace_tables::api(id), gputrace_tables::name(id)))
}

/// Transfers have fixed names, whose words may be joined by spaces, `_` or `-`.
fn pattern(kind: Kind, value: &Value) -> Result<String> {
    let typed = value.string()?;
    if kind != Kind::Transfer {
        return Ok(typed);
    }
    let transfers = WorkKind::ALL.into_iter().filter(|kind| *kind != WorkKind::Kernel);
    let names: Vec<_> = transfers.map(WorkKind::title).collect();
    let pattern = typed.replace(['_', '-'], " ");
    if !names.iter().any(|name| Filter::matches(&pattern, name)) {
        let names = names.join(", ");
        return Err(value.error(format!("unknown transfer `{typed}`; use one of: {names}")));
    }
    Ok(pattern)
}

fn threshold(quantity: &Quantity) -> Result<f64, String> {
    Some(quantity.fraction()?)
        .filter(|fraction| *fraction >= 0.01)
        .ok_or("latencies are kept to 1%; give at least that".into())
}

fn warm_up(quantity: &Quantity) -> Result<WarmUp, String> {
    match quantity.unit() {
        "call" | "calls" => Ok(WarmUp::Calls(quantity.number() as u64)),
        _ => quantity
            .duration_ns()
            .map(WarmUp::Ns)
            .map_err(|_| "give calls or a time, as in \"5 calls\" or \"2s\"".into()),
    }
}

fn limit(value: &Value, unit: Unit) -> Result<u64> {
    value.quantity(match unit {
        Unit::Count => Quantity::count,
        Unit::Bytes => Quantity::bytes,
        Unit::Ns => Quantity::duration_ns,
    })
}

/// One `[[gate.budget]]` may set several limits for several patterns.
fn budgets(table: &Table) -> Result<Vec<Budget>> {
    let mut subjects = Vec::new();
    for kind in SUBJECTS {
        subjects.extend(table.list(kind.name(), |value| Ok((kind, pattern(kind, value)?)))?);
    }
    let mut budgets = Vec::new();
    let mut add = |kind, pattern: &str, measure, limit| {
        let is_known = || functions().any(|(_, name)| Filter::matches(pattern, name));
        budgets.push(Budget {
            place: table.place(),
            expects_none: (kind, measure, limit) == (Kind::Function, Measure::Count, 0)
                && is_known(),
            kind,
            pattern: pattern.into(),
            measure,
            limit,
        });
    };
    for measure in Statistic::ALL.map(Measure::Latency).into_iter().chain([Measure::Count]) {
        let Some(value) = table.get(measure.name()) else {
            continue;
        };
        let limit = limit(&value, if measure == Measure::Count { Unit::Count } else { Unit::Ns })?;
        if subjects.is_empty() {
            return Err(
                value.error("a limit for what? Add a line such as function = \"cudaMemcpy*\"")
            );
        }
        subjects.iter().for_each(|(kind, pattern)| add(*kind, pattern, measure, limit));
    }
    for name in Total::NAMES {
        let Some(value) = table.get(name) else {
            continue;
        };
        if !subjects.is_empty() {
            return Err(value
                .error("it is a limit for the whole run; give it a [[gate.budget]] of its own"));
        }
        add(Kind::Total, name, Measure::Count, limit(&value, Unit::of_count(Kind::Total, name))?);
    }
    if budgets.is_empty() {
        return Err(table.error("this budget has no limit; add a line such as p99 = \"50us\""));
    }
    Ok(budgets)
}
