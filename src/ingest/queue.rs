//! The order in which runs are read, and which of them are read with their workloads.
//!
//! Each job's workloads are wanted from its newest run that has any. Which run that is shows only by reading: the newest
//! may still be running, or may never have had a cluster. So a job's newest few runs take turns, and none is read twice.

use std::collections::{BTreeMap, HashMap, VecDeque};

use crate::source::RunAddress;

/// Beyond so many of its newest runs, a job's workloads are too old to say much.
const MAX_TURNS: usize = 6;

#[derive(Debug, PartialEq)]
pub struct Turn {
    pub address: RunAddress,
    /// No newer run of its job has workloads. [`Queue::settle`] must be told whether this one has.
    pub for_workloads: bool,
}

pub struct Queue {
    ready: VecDeque<Turn>,
    /// By job, oldest first: the runs that wait for the result of a newer one.
    waiting: HashMap<Option<String>, Vec<RunAddress>>,
}

impl Queue {
    /// `runs` are oldest first, and mostly stay so, so that each batch covers a short range of ids.
    pub fn new(runs: Vec<RunAddress>) -> Self {
        let mut queue = Self { ready: VecDeque::new(), waiting: HashMap::new() };
        let mut newest: BTreeMap<_, Vec<RunAddress>> = BTreeMap::new();
        for address in runs.into_iter().rev() {
            let of_job = address.is_remote().then(|| newest.entry(address.job.clone()).or_default());
            match of_job.filter(|of_job| of_job.len() < MAX_TURNS) {
                Some(of_job) => of_job.insert(0, address),
                None => queue.ready.push_front(Turn { address, for_workloads: false }),
            }
        }
        for (job, runs) in newest {
            queue.waiting.insert(job.clone(), runs);
            queue.settle(&job, false);
        }
        queue
    }

    /// `None` while all that is left waits for a result.
    pub fn next(&mut self) -> Option<Turn> {
        self.ready.pop_front()
    }

    /// Takes the result of the job's turn for workloads.
    pub fn settle(&mut self, job: &Option<String>, has_workloads: bool) {
        let Some(waiting) = self.waiting.get_mut(job) else { return };
        if has_workloads {
            self.ready.extend(waiting.drain(..).map(|address| Turn { address, for_workloads: false }));
        } else if let Some(address) = waiting.pop() {
            self.ready.push_front(Turn { address, for_workloads: true });
        }
    }

    /// The runs that may yet be read for their workloads.
    pub fn candidates(&self) -> impl Iterator<Item = &RunAddress> {
        let first = self.ready.iter().filter(|turn| turn.for_workloads).map(|turn| &turn.address);
        first.chain(self.waiting.values().flatten())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Place;

    fn remote(job: &str, id: u32) -> RunAddress {
        let place = Place::Unlisted { bucket: "bucket".to_owned() };
        RunAddress { job: Some(job.to_owned()), build_id: Some(id.to_string()), place }
    }

    /// The ids in the order of their turns, with `+` on those for workloads.
    fn turns(runs: Vec<RunAddress>, with_workloads: &[&str]) -> String {
        let (mut queue, mut turns) = (Queue::new(runs), Vec::new());
        while let Some(Turn { address, for_workloads }) = queue.next() {
            let id = address.build_id.unwrap();
            if for_workloads {
                queue.settle(&address.job, with_workloads.contains(&id.as_str()));
            }
            turns.push(if for_workloads { id + "+" } else { id });
        }
        turns.join(" ")
    }

    #[test]
    fn each_jobs_newest_run_is_read_for_workloads() {
        let runs = vec![remote("a", 1), remote("b", 2), remote("a", 3), remote("b", 4)];
        assert_eq!(turns(runs, &["1", "2", "3", "4"]), "4+ 3+ 2 1");
    }

    #[test]
    fn older_runs_stand_in_for_one_without_workloads_up_to_a_limit() {
        let runs = || (1..=8).map(|id| remote("a", id)).collect();
        assert_eq!(turns(runs(), &["6"]), "8+ 7+ 6+ 1 2 3 4 5");
        assert_eq!(turns(runs(), &[]), "8+ 7+ 6+ 5+ 4+ 3+ 1 2");
    }

    #[test]
    fn runs_on_disk_take_no_turns() {
        let on_disk = |id| RunAddress { place: Place::Folder("run".into()), ..remote("a", id) };
        assert_eq!(turns(vec![on_disk(1), on_disk(2)], &[]), "1 2");
    }
}
