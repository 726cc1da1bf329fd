//! Adds pairs of runs until there is a decision.

use super::{Comparison, Decision, Design, Policy, Profile};

pub struct Paired<'a> {
    policy: &'a Policy,
    old: Profile,
    new: Profile,
    next_look: usize,
}

impl<'a> Paired<'a> {
    /// The fewest pairs from which anything is decided.
    pub const FIRST_LOOK: usize = 6;

    pub fn new(policy: &'a Policy) -> Paired<'a> {
        Paired {
            policy,
            old: Profile::default(),
            new: Profile::default(),
            next_look: Paired::FIRST_LOOK,
        }
    }

    pub fn pairs(&self) -> usize {
        self.new.runs
    }

    /// Returns the comparison once more runs would not change it.
    pub fn add(&mut self, old: &Profile, new: &Profile) -> Option<Comparison> {
        self.old.append(old);
        self.new.append(new);
        let is_flawed = !(self.old.flaws.is_empty() && self.new.flaws.is_empty());
        if self.pairs() < self.next_look && !is_flawed {
            return None;
        }
        // Each look is another chance of a false alarm, so they grow rarer.
        self.next_look += self.next_look.div_ceil(4);
        let comparison = self.comparison();
        let is_final = match comparison.decision() {
            Decision::Regression => true,
            Decision::Pass => !comparison.has_suspect,
            Decision::CannotJudge => !comparison.causes.is_empty(),
        };
        is_final.then_some(comparison)
    }

    /// The comparison as it stands, for when the runs or the time are used up.
    pub fn comparison(&self) -> Comparison {
        let mut comparison =
            Comparison::gate(Some(&self.old), &self.new, Design::Paired, self.policy);
        if self.pairs() < Paired::FIRST_LOOK && comparison.causes.is_empty() {
            comparison.causes.push(format!(
                "the limit was reached after {} of the {} pairs of runs that a decision needs; raise it",
                self.pairs(),
                Paired::FIRST_LOOK
            ));
        }
        comparison
    }
}
