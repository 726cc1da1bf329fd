//! Judges latencies.

use super::subject::Subject;
use super::waiting::Waiting;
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

pub(super) const NONE_COMPARED: &str =
    "no latency was compared: nothing ran often enough past its warm-up";

struct Judged {
    verdict: Verdict,
    /// It looks slower, so more pairs may still find something.
    is_suspect: bool,
}

/// The subjects of one kind.
#[derive(Clone, Copy)]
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
        into.notes.push(NONE_COMPARED.into());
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
        let mut judged: Vec<_> = subjects.iter().map(|subject| group.judge(subject)).collect();
        group.credit_waiting([old, new], subjects, &mut judged, &mut into.notes);
        into.has_suspect |= judged.iter().any(|it| it.is_suspect);
        into.verdicts.extend(judged.into_iter().map(|it| it.verdict));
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

    /// Judges again what looks slower, as if it had always done the waiting that others lost.
    /// That can only make an outcome milder.
    fn credit_waiting(
        &self,
        profiles: [&Profile; 2],
        subjects: &[Subject],
        judged: &mut [Judged],
        notes: &mut Vec<String>,
    ) {
        let (design, statistic) = (self.design, self.policy.statistic);
        let is_faster = |(subject, first): &(&Subject, &Judged)| {
            let [old_ns, new_ns] = subject.centres;
            first.verdict.outcome == Outcome::Improved || new_ns < old_ns / 2.0
        };
        let faster: Vec<_> =
            subjects.iter().zip(&*judged).filter(is_faster).map(|(it, _)| it.name).collect();
        let Some(waiting) = Waiting::between(profiles, subjects, &faster, design, statistic) else {
            return;
        };
        let mildness = |it: &Judged| (it.verdict.outcome.min(Outcome::Improved), !it.is_suspect);
        for (subject, first) in subjects.iter().zip(judged) {
            let Subject { kind, name, series: [_, new], .. } = *subject;
            let again = waiting.credited(subject).and_then(|old| {
                let credited =
                    Subject::new(kind, name, [&old, new], design, Measure::Latency(statistic))?;
                Some(Group { saved_ns: 0.0, gained_ns: 0.0, ..*self }.judge(&credited))
            });
            if let Some(Judged { verdict, is_suspect }) = again.filter(|again| {
                again.verdict.outcome != Outcome::Regressed && mildness(again) > mildness(first)
            }) {
                let Verdict { old, change, .. } = first.verdict;
                let outcome = match verdict.outcome {
                    Outcome::Improved => Outcome::Passed,
                    outcome => outcome,
                };
                *first =
                    Judged { verdict: Verdict { outcome, old, change, ..verdict }, is_suspect };
                notes.push(format!(
                    "{name} is credited with time that {} no longer takes; its interval is for the rest",
                    waiting.source
                ));
            }
        }
    }

    fn judge(&self, subject: &Subject) -> Judged {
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
        let is_suspect = self.design == Design::Paired
            && outcome != Outcome::Regressed
            && high >= threshold
            && change >= bar
            && estimate.difference > SUSPICIOUS * estimate.error;

        let detectable = as_change(estimate.detectable(margin)) + moved_here;
        let (measure, [old, new]) = (Measure::Latency(self.policy.statistic), subject.series);
        let sites = (outcome <= Outcome::Undecided).then(|| sites::behind(old, new, measure));
        let measured = subject.centres[1] / old_ns - 1.0;
        let verdict = Verdict {
            outcome,
            interval: Some([low.min(measured), high.max(measured)]),
            detectable: Some(detectable.max(as_change(estimate.detectable(0.0)) + bar)),
            sites: sites.unwrap_or_default(),
            time_ns: subject.time_ns() as u64,
            ..Verdict::new(subject.kind, subject.name, measure, subject.centres)
        };
        Judged { verdict, is_suspect }
    }
}
