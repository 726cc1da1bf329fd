//! Judges latencies.

use super::subject::Subject;
use super::{Comparison, Design, Kind, Measure, Outcome, Policy, Profile, Verdict, sites};

/// About what recording a call costs, and so too little to be told from it.
const NEGLIGIBLE_NS: f64 = 50.0;
/// What takes this share of its kind's time must be shown to be within the threshold. What takes
/// less may stay uncertain by as much time.
const MAJOR_SHARE: f64 = 0.2;
/// Runs made apart pass unless the user set a threshold, or they look slower by this much.
const ALARMING: f64 = 2.0;
/// Standard errors by which a minor subject must look slower to be worth more runs.
const SUSPICIOUS: f64 = 1.5;

/// The subjects of one kind.
struct Group<'a> {
    design: Design,
    policy: &'a Policy,
    /// Of all kinds.
    compared: usize,
    total_ns: f64,
    /// By the calls that wait for a device.
    saved_ns: f64,
    gained_ns: f64,
}

pub(super) fn judge(
    old: &Profile,
    new: &Profile,
    design: Design,
    policy: &Policy,
    into: &mut Comparison,
) {
    let measure = Measure::Latency(policy.statistic);
    let kinds = [Kind::Function, Kind::Kernel, Kind::Transfer, Kind::Range].map(|kind| {
        let wanted = new.of_kind(kind).filter(|(name, _)| !policy.ignores(name));
        let subject = |(name, series)| {
            Subject::new(kind, name, [old.get(kind, name)?, series], design, measure)
        };
        wanted.filter_map(subject).collect::<Vec<_>>()
    });
    let compared = kinds.iter().map(Vec::len).sum();
    if compared == 0 {
        let note = "no latency was compared: nothing ran often enough past its warm-up";
        into.notes.push(note.into());
    }
    for subjects in &kinds {
        let shifts = || subjects.iter().filter_map(|it| movable_ns(it, design));
        let group = Group {
            design,
            policy,
            compared,
            total_ns: subjects.iter().map(Subject::time_ns).sum(),
            saved_ns: shifts().map(|ns| (-ns).max(0.0)).sum(),
            gained_ns: shifts().map(|ns| ns.max(0.0)).sum(),
        };
        subjects.iter().for_each(|subject| group.judge(subject, into));
    }
}

/// The time that a call gained, if it may have come from another: which of them does the waiting
/// for a device is the scheduler's choice, and that differs from day to day.
fn movable_ns(subject: &Subject, design: Design) -> Option<f64> {
    let [old_ns, new_ns] = subject.centres;
    (design == Design::Apart && subject.queues()).then_some(subject.calls * (new_ns - old_ns))
}

impl Group<'_> {
    /// How much of a rise, and of a fall, the other calls could account for.
    fn moved(&self, subject: &Subject) -> [f64; 2] {
        let Some(own_ns) = movable_ns(subject, self.design) else {
            return [0.0; 2];
        };
        let others = [self.saved_ns + own_ns.min(0.0), self.gained_ns - own_ns.max(0.0)];
        others.map(|ns| ns.max(0.0) / subject.calls / subject.centres[0])
    }

    fn judge(&self, subject: &Subject, into: &mut Comparison) {
        let (estimate, shift) = subject.estimate(self.design, self.policy);
        let (old_ns, [moved_here, moved_away]) = (subject.centres[0], self.moved(subject));
        let as_change = |difference: f64| ((1.0 + shift / old_ns) * difference.exp_m1()).max(-1.0);
        let (change, margin) = (as_change(estimate.difference), estimate.margin(self.compared));
        let [low, high] = estimate.interval(self.compared).map(as_change);
        let (low, high) = ((low - moved_here).max(-1.0), high + moved_away);
        let threshold = self.policy.threshold().max(NEGLIGIBLE_NS / old_ns);
        // An estimate of a change right at the threshold falls short of it half the time.
        let bar = threshold / 2.0;

        let leeway = (MAJOR_SHARE * self.total_ns / subject.time_ns()).max(1.0);
        let is_open = match self.design {
            Design::Apart if self.policy.threshold.is_none() => {
                estimate.difference.exp_m1() - moved_here >= ALARMING * leeway
            }
            _ => high >= threshold * leeway,
        };
        let is_faster = as_change(estimate.difference + margin) + moved_away < 0.0;
        let outcome = match () {
            _ if low > 0.0 && change >= bar => Outcome::Regressed,
            _ if is_faster && change <= -bar => Outcome::Improved,
            _ if is_open => Outcome::Undecided,
            _ => Outcome::Passed,
        };
        into.has_suspect |=
            high >= threshold && change >= bar && estimate.difference > SUSPICIOUS * estimate.error;

        let detectable = as_change(estimate.detectable(margin)) + moved_here;
        let (measure, [old, new]) = (Measure::Latency(self.policy.statistic), subject.series);
        let sites = (outcome <= Outcome::Undecided).then(|| sites::behind(old, new, measure));
        into.verdicts.push(Verdict {
            outcome,
            interval: Some([low, high]),
            detectable: Some(detectable.max(as_change(estimate.detectable(0.0)) + bar)),
            sites: sites.unwrap_or_default(),
            time_ns: subject.time_ns() as u64,
            ..Verdict::new(subject.kind, subject.name, measure, [old_ns, old_ns * (1.0 + change)])
        });
    }
}
