//! Opens, keeps and closes findings, one payload after another.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use super::compare::PAST_PAYLOADS;
use super::history::{History, Measure};
use super::rules::Samples;
use super::tracked::Tracked;

/// The findings after some payload, by signature. A signature may have one of each kind.
#[derive(Debug, Clone, Default)]
pub struct Replay {
    blockers: BTreeMap<usize, Tracked>,
    rising_flakes: BTreeMap<usize, Tracked>,
    /// The oldest recent blocker that did not hold. One that blocks a third of a few jobs' runs lapses while the evidence
    /// is thin, and would be its own baseline by the time that it is not.
    lapsed: BTreeMap<usize, Tracked>,
}

impl Replay {
    /// Applies the blocks of `signatures` on `step`.
    pub fn follow_blocks(&mut self, history: &History, step: usize, signatures: &[usize]) {
        self.lapsed.retain(|_, finding| step - finding.opened < PAST_PAYLOADS);
        let openings = LazyCell::new(|| Samples::ending_at(history, step).blockers(signatures));
        let blocks = |signature: &usize| history.has_hit(*signature, Measure::Blocked, step..step + 1);
        for signature in signatures.iter().copied().filter(blocks) {
            let finding = self
                .continued(history, signature, step)
                .or_else(|| Some(Tracked::open(history, signature, *(*openings).get(&signature)?, step)))
                .or_else(|| self.resumed(history, signature, step));
            if let Some(mut finding) = finding {
                finding.confirm(history, step);
                self.blockers.insert(signature, finding);
            }
        }
        close(&mut self.blockers, history, step);
    }

    /// Takes the finding of a signature that blocks on `step`, and gives it back if it holds or returns.
    fn continued(&mut self, history: &History, signature: usize, step: usize) -> Option<Tracked> {
        let finding = self.blockers.remove(&signature)?;
        if !finding.is_open() {
            self.lapsed.remove(&signature);
            finding.returning(history, step)
        } else if finding.holds(history, step) {
            Some(finding)
        } else {
            self.lapsed.entry(signature).or_insert(finding);
            None
        }
    }

    fn resumed(&mut self, history: &History, signature: usize, step: usize) -> Option<Tracked> {
        self.lapsed.get(&signature).filter(|finding| finding.is_beyond_doubt(history, step))?;
        self.lapsed.remove(&signature)
    }

    /// Applies the sightings of `signatures` on `step`, after their blocks.
    pub fn follow_sightings(&mut self, history: &History, step: usize, signatures: &[usize]) {
        for (signature, opening) in Samples::ending_at(history, step).rising_flakes(signatures) {
            // A wide sample still holds the hits of a finding that was just fixed.
            let covers = |finding: &Tracked| finding.fixed_at.is_none_or(|fixed_at| fixed_at >= opening.sample_start);
            let blocker = self.blockers.get(&signature).filter(|blocker| blocker.confirmed);
            if !blocker.into_iter().chain(self.rising_flakes.get(&signature)).any(covers) {
                self.rising_flakes.insert(signature, Tracked::open(history, signature, opening, step));
            }
        }
        // A blocker is also seen more often, which needs no finding of its own.
        let is_blocker =
            |signature: &usize| self.blockers.get(signature).is_some_and(|it| it.confirmed && it.is_open());
        self.rising_flakes.retain(|signature, _| !is_blocker(signature));
        close(&mut self.rising_flakes, history, step);
    }

    pub fn blocker(&self, signature: usize) -> Option<&Tracked> {
        self.blockers.get(&signature)
    }

    pub fn rising_flake(&self, signature: usize) -> Option<&Tracked> {
        self.rising_flakes.get(&signature)
    }

    /// The finding that says most about a signature at `step`. That is its blocker, unless the blocker is fixed or may
    /// be a stray, and its flakes are still on the rise.
    pub fn leading(&self, history: &History, signature: usize, step: usize) -> Option<&Tracked> {
        let is_pressing =
            |blocker: &&Tracked| blocker.is_open() && (blocker.confirmed || blocker.has_hit(history, step));
        let (blocker, flake) = (self.blocker(signature), self.rising_flake(signature));
        let is_flaking =
            |flake: &&Tracked| flake.is_open() && blocker.is_none_or(|blocker| flake.outlasts(blocker, history, step));
        blocker.filter(is_pressing).or(flake.filter(is_flaking)).or(blocker).or(flake)
    }
}

/// Marks the findings that are fixed at `step`, and drops those that have subsided.
fn close(findings: &mut BTreeMap<usize, Tracked>, history: &History, step: usize) {
    findings.retain(|_, finding| {
        if finding.is_open() && finding.is_fixed(history, step) {
            finding.fixed_at = Some(step);
        }
        !(finding.is_open() && finding.has_subsided(history, step))
    });
}
