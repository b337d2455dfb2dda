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

use detect::{Cell, History, Step, Verdict};
use fastrand::Rng;

const STREAMS: u64 = 300;
const JOBS: usize = 50;
/// This job runs twice only: once before the change, and once on the first bad payload.
const RARE_JOB: usize = JOBS - 1;
const FLAKES: usize = 150;
/// The first flakes really do block half of the time.
const BLOCKING_FLAKES: usize = 5;
const FIRST_BAD: usize = 42;
const PAYLOADS: usize = FIRST_BAD + 3;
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
    fn new(seed: u64, world: &World) -> Self {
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
        for payload in 0..PAYLOADS {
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
            jobs.extend([FIRST_BAD - 4, FIRST_BAD].contains(&payload).then_some(RARE_JOB));
            runs.extend(jobs.into_iter().map(|job| Run { payload, job, slowness: factor(&mut rng, world.run_spread) }));
        }
        Self { rng, variants, runs }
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
            let wobble: Vec<_> = (0..PAYLOADS).map(|_| factor(&mut self.rng, world.payload_spread)).collect();
            signatures.push(self.signature(|run, variant| {
                let occurs = [true, variant.platform == home.platform, variant.preview, variant == home][reach];
                let denied = f64::from(occurs) * rate * run.slowness * wobble[run.payload];
                (denied, if flake < BLOCKING_FLAKES { 0.5 } else { world.misread })
            }));
        }
        for _ in 0..world.one_offs {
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
        let known = self.runs.iter().map(|run| (run.payload as u32, run.job as u32, 1)).collect();
        History::new((0..PAYLOADS).map(step).collect(), names(JOBS), names(signatures.len()), known, signatures)
    }
}

/// The signatures that the rules call a regression at a payload, and whether each fails the gate.
fn alarms(history: &History, payload: usize) -> BTreeMap<usize, bool> {
    let findings = detect::judge(history, payload).findings.into_iter();
    let raised = findings.filter(|finding| finding.verdict.is_blocking() || finding.verdict == Verdict::FlakesMore);
    raised.map(|finding| (finding.signature, finding.fails_gate())).collect()
}

fn simulate(world: &World) {
    let (mut raised, mut shown, mut failed_gates, mut found) = (0, 0, 0, [[0; 2]; CHANGES.len()]);
    for seed in 0..STREAMS {
        let mut stream = Stream::new(seed, world);
        let background = stream.background(world);
        let quiet = stream.history(background.clone());
        for payload in FIRST_BAD..PAYLOADS {
            let (before, now) = (detect::judge(&quiet, payload - 1).tracked, alarms(&quiet, payload));
            let was_open = |signature| before.get(signature).is_some_and(|finding| finding.fixed_at.is_none());
            raised += now.keys().filter(|signature| !was_open(*signature)).count();
            shown += now.len();
            failed_gates += usize::from(now.values().any(|fails| *fails));
        }
        // Each change is judged as if it were the only one.
        for ((_, scope, rates, blocks), found) in CHANGES.into_iter().zip(&mut found) {
            let change = stream.planted(scope, rates, blocks, world);
            let broken = stream.history([&background[..], &[change]].concat());
            let first =
                (FIRST_BAD..PAYLOADS).position(|payload| alarms(&broken, payload).contains_key(&background.len()));
            found[0] += usize::from(first == Some(0));
            found[1] += usize::from(first.is_some());
        }
    }
    let quiet_payloads = STREAMS as f64 * (PAYLOADS - FIRST_BAD) as f64;
    println!("\n{} world: {quiet_payloads} quiet payloads, and {STREAMS} broken ones of each kind", world.name);
    println!("{:>6.3}  false alarms raised per payload", raised as f64 / quiet_payloads);
    println!("{:>6.3}  shown per payload, with those that stay open", shown as f64 / quiet_payloads);
    println!("{:>5.1}%  of quiet payloads fail the gate", 100.0 * failed_gates as f64 / quiet_payloads);
    for ((name, ..), found) in CHANGES.into_iter().zip(found) {
        let [first, third] = found.map(|count| 100.0 * count as f64 / STREAMS as f64);
        println!("{first:>5.0}%  found at once, {third:>3.0}% by the third payload: {name}");
    }
}

fn main() {
    WORLDS.iter().for_each(simulate);
}
