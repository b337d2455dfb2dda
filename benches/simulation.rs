//! Runs the real detector over made-up payload streams, and prints its false alarms and its recall.
//!
//! Every rate in here is an assumption, not a measurement of CI. `docs/regressions.md` describes the worlds.

// The detector is private, so it is compiled into this program a second time.
#![allow(dead_code, unused_imports)]
#[path = "../src/detect/mod.rs"]
mod detect;
#[path = "../src/model/mod.rs"]
mod model;

use std::collections::BTreeMap;

use detect::replay::Replay;
use detect::{Cell, History, JobStep, Step};
use fastrand::Rng;

const STREAMS: u64 = 300;
const JOBS: usize = 50;
/// This job runs once before the change, and then on every fourth payload from the first bad one on.
const RARE_JOB: usize = JOBS - 1;
const FLAKES: usize = 150;
/// The first flakes really do block half of the time.
const BLOCKING_FLAKES: usize = 5;
const FIRST_BAD: usize = 42;
/// A short stream shows how soon a change is found.
const SHORT_STREAM: usize = FIRST_BAD + 3;
/// A long one shows what findings do to the gate as they are carried over. The detector replays all of this length.
const LONG_STREAM: usize = 120;
/// False alarms are counted once there is a whole baseline.
const FIRST_QUIET: usize = 20;
/// The share of true blocks whose artifacts show them as blocked.
const RECOGNISED: f64 = 0.95;

struct World {
    name: &'static str,
    unknown_runs: f64,
    /// The share of healing denials that read as blocked.
    misread: f64,
    /// How much a slow cluster raises all rates of a run, and how much each rate wobbles between payloads.
    run_spread: f64,
    payload_spread: f64,
    /// Signatures that are seen once, in each short stream's worth of payloads.
    one_offs: usize,
}

const WORLDS: [World; 2] = [
    World { name: "calm", unknown_runs: 0.15, misread: 0.01, run_spread: 0.0, payload_spread: 0.0, one_offs: 0 },
    World { name: "rough", unknown_runs: 0.25, misread: 0.05, run_spread: 0.8, payload_spread: 0.4, one_offs: 40 },
];

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Everywhere,
    Platform,
    /// The jobs of one variant, which has one to three runs on the first bad payload.
    Family,
    RareJob,
}

/// A planted change: its name, where it happens, its rate before and after, and whether it blocks from then on.
const CHANGES: [(&str, Scope, [f64; 2], bool); 7] = [
    ("new blocker, everywhere", Scope::Everywhere, [0.0, 1.0], true),
    ("new blocker, in 1 to 3 runs", Scope::Family, [0.0, 1.0], true),
    ("new blocker, one good and one bad run", Scope::RareJob, [0.0, 1.0], true),
    ("flake from 5% to 50%, everywhere", Scope::Everywhere, [0.05, 0.5], false),
    ("the same on one platform", Scope::Platform, [0.05, 0.5], false),
    ("a 30% healer now blocks", Scope::Everywhere, [0.3, 0.3], true),
    ("a 90% healer in 1 to 3 runs now blocks", Scope::Family, [0.9, 0.9], true),
];

#[derive(Clone, Copy, PartialEq)]
struct Variant {
    platform: usize,
    preview: bool,
    upgrade: usize,
}

/// A known run. The others are on neither side of any rate, so they are left out here.
struct Run {
    payload: usize,
    job: usize,
    slowness: f64,
}

struct Stream {
    rng: Rng,
    payloads: usize,
    variants: Vec<Variant>,
    runs: Vec<Run>,
}

fn weighted(rng: &mut Rng, weights: &[f64]) -> usize {
    let mut left = rng.f64() * weights.iter().sum::<f64>();
    let passes = |weight: &f64| {
        left -= weight;
        left < 0.0
    };
    weights.iter().position(passes).unwrap_or(weights.len() - 1)
}

/// A log-normal factor whose mean is 1.
fn factor(rng: &mut Rng, spread: f64) -> f64 {
    let normal = (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos();
    (spread * normal - spread * spread / 2.0).exp()
}

impl Stream {
    fn new(seed: u64, payloads: usize, world: &World) -> Self {
        let mut rng = Rng::with_seed(seed);
        let variant = |rng: &mut Rng| Variant {
            platform: weighted(rng, &[34.0, 18.0, 16.0, 14.0, 10.0, 8.0]),
            preview: rng.f64() < 0.2,
            upgrade: weighted(rng, &[60.0, 25.0, 15.0]),
        };
        let mut variants: Vec<_> = (0..JOBS).map(|_| variant(&mut rng)).collect();
        variants[RARE_JOB].upgrade = usize::MAX;
        let popularity: Vec<_> = (0..RARE_JOB).map(|_| factor(&mut rng, 1.0)).collect();
        let mut runs = Vec::new();
        for payload in 0..payloads {
            let mix: [f64; 6] = std::array::from_fn(|_| factor(&mut rng, 0.7));
            let mut weights: Vec<_> =
                popularity.iter().zip(&variants).map(|(own, of)| own * mix[of.platform]).collect();
            let (mut jobs, aggregated) = (Vec::new(), weighted(&mut rng, &[50.0, 35.0, 15.0]));
            for position in 0..rng.usize(10..=40) {
                let job = weighted(&mut rng, &weights);
                weights[job] = 0.0;
                let repeats = 1 + usize::from(rng.f64() < 0.1) + if position < aggregated { 9 } else { 0 };
                jobs.extend([job].repeat(repeats));
            }
            jobs.truncate(59);
            let unknown = if rng.f64() < 0.05 { 0.6 } else { world.unknown_runs };
            jobs.retain(|_| rng.f64() >= unknown);
            jobs.extend((payload + 4 >= FIRST_BAD && payload % 4 == FIRST_BAD % 4).then_some(RARE_JOB));
            runs.extend(jobs.into_iter().map(|job| Run { payload, job, slowness: factor(&mut rng, world.run_spread) }));
        }
        Self { rng, payloads, variants, runs }
    }

    /// One signature's cells. `chances` gives a run's chance of a denial, and that denial's of reading as blocked.
    fn signature(&mut self, chances: impl Fn(&Run, Variant) -> (f64, f64)) -> Vec<Cell> {
        let mut cells = BTreeMap::new();
        for run in &self.runs {
            let (denied, blocked) = chances(run, self.variants[run.job]);
            if self.rng.f64() < denied {
                let fresh = Cell { step: run.payload as u32, job: run.job as u32, ..Cell::default() };
                let cell = cells.entry((run.payload, run.job)).or_insert(fresh);
                cell.seen += 1;
                cell.blocked += u32::from(self.rng.f64() < blocked);
            }
        }
        cells.into_values().collect()
    }

    /// The signatures that never change, so that any finding of theirs is a false alarm.
    fn background(&mut self, world: &World) -> Vec<Vec<Cell>> {
        let mut signatures = Vec::new();
        for flake in 0..FLAKES {
            let (rate, home) = (0.005 * 60_f64.powf(self.rng.f64()), self.variants[self.rng.usize(..RARE_JOB)]);
            let reach = weighted(&mut self.rng, &[30.0, 35.0, 15.0, 20.0]);
            let wobble: Vec<_> = (0..self.payloads).map(|_| factor(&mut self.rng, world.payload_spread)).collect();
            signatures.push(self.signature(|run, variant| {
                let occurs = [true, variant.platform == home.platform, variant.preview, variant == home][reach];
                let denied = f64::from(occurs) * rate * run.slowness * wobble[run.payload];
                (denied, if flake < BLOCKING_FLAKES { 0.5 } else { world.misread })
            }));
        }
        for _ in 0..world.one_offs * self.payloads / SHORT_STREAM {
            let (run, blocked) = (&self.runs[self.rng.usize(..self.runs.len())], self.rng.f64() < world.misread);
            let (step, job) = (run.payload as u32, run.job as u32);
            signatures.push(vec![Cell { step, job, seen: 1, blocked: blocked.into(), ..Cell::default() }]);
        }
        signatures
    }

    fn planted(&mut self, scope: Scope, rates: [f64; 2], blocks: bool, world: &World) -> Vec<Cell> {
        let on_first_bad = self.runs.iter().filter(|run| run.payload == FIRST_BAD);
        let mut variants: Vec<_> = on_first_bad.map(|run| self.variants[run.job]).collect();
        let (all, rare) = (variants.clone(), self.variants[RARE_JOB]);
        if scope == Scope::Family {
            variants.retain(|own| *own != rare && all.iter().filter(|other| *other == own).count() <= 3);
        }
        let home = self.rng.choice(variants).filter(|_| scope != Scope::RareJob).unwrap_or(rare);
        self.signature(|run, variant| {
            let is_after = run.payload >= FIRST_BAD;
            let occurs = match scope {
                Scope::Everywhere => true,
                Scope::Platform => variant.platform == home.platform,
                Scope::Family | Scope::RareJob => variant == home,
            };
            (
                f64::from(occurs) * rates[usize::from(is_after)],
                if blocks && is_after { RECOGNISED } else { world.misread },
            )
        })
    }

    fn history(&self, signatures: Vec<Vec<Cell>>) -> History {
        let names = |count: usize| (0..count).map(|number| number.to_string()).collect();
        let step =
            |at: usize| Step { name: at.to_string(), time: model::Time::from_timestamp(at as i64 * 8 * 3600, 0) };
        let known = |run: &Run| JobStep { step: run.payload as u32, job: run.job as u32, known_runs: 1 };
        let known = self.runs.iter().map(known).collect();
        History::new((0..self.payloads).map(step).collect(), names(JOBS), names(signatures.len()), known, signatures)
    }
}

fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole as f64
}

/// Replays the blocks of a whole stream, and shows `each` how things stand after every payload.
fn replay_blocks(history: &History, mut each: impl FnMut(&mut Replay, usize)) {
    let (mut replay, signatures) = (Replay::default(), Vec::from_iter(0..history.signatures.len()));
    for payload in 0..history.steps.len() {
        replay.follow_blocks(history, payload, &signatures);
        each(&mut replay, payload);
    }
}

fn fails_gate(replay: &Replay, history: &History, signature: usize, payload: usize) -> bool {
    replay.blocker(signature).is_some_and(|finding| finding.has_hit(history, payload))
}

/// Nothing changes in these streams, so any payload that does not pass is a false alarm.
fn false_alarms(world: &World) {
    let (mut failed, mut undecided) = (0, 0);
    for seed in 0..STREAMS {
        let mut stream = Stream::new(seed, LONG_STREAM, world);
        let background = stream.background(world);
        let history = stream.history(background);
        replay_blocks(&history, |replay, payload| {
            let signatures = || (0..history.signatures.len()).filter(|_| payload >= FIRST_QUIET);
            let mut findings = signatures().filter_map(|signature| replay.blocker(signature));
            if signatures().any(|signature| fails_gate(replay, &history, signature, payload)) {
                failed += 1;
            } else if findings.any(|finding| finding.is_open() && !finding.awaited_jobs(&history, payload).is_empty()) {
                undecided += 1;
            }
        });
    }
    let payloads = STREAMS as usize * (LONG_STREAM - FIRST_QUIET);
    println!("{:>5.1}%  of {payloads} quiet payloads fail the gate", percent(failed, payloads));
    println!("{:>5.1}%  more leave it undecided", percent(undecided, payloads));
}

/// Each change is judged as if it were the only one.
fn recall(world: &World) {
    let mut found = [[0; 2]; CHANGES.len()];
    for seed in 0..STREAMS {
        let mut stream = Stream::new(seed, SHORT_STREAM, world);
        let background = stream.background(world);
        let (planted, signatures) = (background.len(), Vec::from_iter(0..=background.len()));
        for ((_, scope, rates, blocks), found) in CHANGES.into_iter().zip(&mut found) {
            let change = stream.planted(scope, rates, blocks, world);
            let (history, mut first) = (stream.history([&background[..], &[change]].concat()), None);
            replay_blocks(&history, |replay, payload| {
                if payload >= FIRST_BAD && first.is_none() {
                    replay.follow_sightings(&history, payload, &signatures);
                    let is_flaking = !blocks && replay.rising_flake(planted).is_some();
                    first = (is_flaking || fails_gate(replay, &history, planted, payload)).then_some(payload);
                }
            });
            found[0] += usize::from(first == Some(FIRST_BAD));
            found[1] += usize::from(first.is_some());
        }
    }
    for ((name, ..), found) in CHANGES.into_iter().zip(found) {
        let [first, third] = found.map(|count| percent(count, STREAMS as usize));
        println!("{first:>5.0}%  found at once, {third:>3.0}% by the third payload: {name}");
    }
}

/// Of the payloads on which a change that stays is read as blocked, those on which it does not fail the gate.
fn standing_blockers(world: &World) {
    let changes = Vec::from_iter(CHANGES.into_iter().filter(|(.., blocks)| *blocks));
    let (mut blocked, mut before_found, mut after_found) =
        (vec![0; changes.len()], vec![0; changes.len()], vec![0; changes.len()]);
    for seed in 0..STREAMS {
        let mut stream = Stream::new(seed, LONG_STREAM, world);
        let background = stream.background(world);
        for (kind, (_, scope, rates, _)) in changes.iter().enumerate() {
            let change = stream.planted(*scope, *rates, true, world);
            let (history, mut is_found) = (stream.history([&background[..], &[change]].concat()), false);
            replay_blocks(&history, |replay, payload| {
                if payload >= FIRST_BAD
                    && history.has_hit(background.len(), detect::Measure::Blocked, payload..payload + 1)
                {
                    let fails = fails_gate(replay, &history, background.len(), payload);
                    blocked[kind] += 1;
                    (if is_found { &mut after_found } else { &mut before_found })[kind] += usize::from(!fails);
                    is_found |= fails;
                }
            });
        }
    }
    for (kind, (name, ..)) in changes.iter().enumerate() {
        let (blocked, before, after) = (blocked[kind], before_found[kind], after_found[kind]);
        println!("{after:>6}  of {blocked} blocked payloads pass after it was found, and {before} before: {name}");
    }
}

fn main() {
    for world in &WORLDS {
        println!("\n{} world, {STREAMS} streams", world.name);
        false_alarms(world);
        recall(world);
        standing_blockers(world);
    }
}
