//! The two promises: a program written against a release keeps working, and a store written by one opens whole.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use crate::harness::*;

const MESSAGE: &str = r#"pods "web-6d4cf56db6-x7k2p" is forbidden: violates PodSecurity "baseline:latest": host namespaces (hostPID=true)"#;

/// A folder of `tests/stores`, with its `interface.json`.
#[derive(Deserialize)]
pub struct Release {
    #[serde(skip)]
    folder: PathBuf,
    /// By command.
    flags: BTreeMap<String, Vec<String>>,
    /// By command line, as paths such as `.suspects.repo`.
    fields: BTreeMap<String, BTreeSet<String>>,
    /// The columns of each.
    tables: BTreeMap<String, Vec<String>>,
    rows: BTreeMap<String, usize>,
    ranking: Vec<Value>,
}

impl Release {
    pub fn all() -> Vec<Self> {
        let folders = fs::read_dir(project("tests/stores")).unwrap().map(|entry| entry.unwrap().path());
        let read = |folder: PathBuf| {
            let interface = serde_json::from_slice(&fs::read(folder.join("interface.json")).unwrap()).unwrap();
            Self { folder, ..interface }
        };
        let releases: Vec<_> = folders.filter(|folder| folder.is_dir()).map(read).collect();
        assert!(!releases.is_empty());
        releases
    }

    /// Today's binary on a copy of the release's store.
    pub fn open(&self) -> Denylens {
        let denylens = Denylens::new();
        for (name, path) in files_below(&self.folder.join("store")) {
            denylens.write(&format!("denylens-store/{name}"), fs::read(path).unwrap());
        }
        denylens
    }

    /// The rows of each released table, in the released columns.
    fn content(&self, denylens: &Denylens) -> BTreeMap<&str, Vec<String>> {
        let rows = |table: &str, columns: &[String]| {
            denylens.sql(&format!("select \"{}\" from {table}", columns.join("\", \"")))
        };
        self.tables.iter().map(|(table, columns)| (table.as_str(), rows(table, columns))).collect()
    }
}

fn format_of(denylens: &Denylens) -> u64 {
    serde_json::from_str::<Value>(&denylens.read("denylens-store/snapshot.json")).unwrap()["format"].as_u64().unwrap()
}

fn fields_of(value: &Value, path: &str) -> BTreeSet<String> {
    let with_inner = |(key, inner): (&String, &Value)| {
        let path = format!("{path}.{key}");
        fields_of(inner, &path).into_iter().chain([path])
    };
    match value {
        Value::Object(fields) => fields.iter().flat_map(with_inner).collect(),
        Value::Array(items) => items.iter().flat_map(|item| fields_of(item, path)).collect(),
        _ => BTreeSet::new(),
    }
}

#[test]
fn every_command_and_flag_is_still_there() {
    let denylens = Denylens::new();
    for (command, flags) in Release::all().iter().flat_map(|release| &release.flags) {
        let help = denylens.ok(&Vec::from_iter(command.split_whitespace().chain(["--help"])));
        let offered: BTreeSet<_> = help.lines().flat_map(|line| line.split_whitespace().take(2)).collect();
        let lost: Vec<_> = flags.iter().filter(|flag| !offered.contains(flag.as_str())).collect();
        assert!(lost.is_empty(), "`denylens {command}` has lost {lost:?}");
    }
}

#[test]
fn every_json_field_is_still_there() {
    for release in Release::all() {
        let denylens = release.open();
        for (line, fields) in &release.fields {
            let answer = denylens.run_on(MESSAGE, &Vec::from_iter(line.split(' ').chain(["--format", "json"])));
            let given = fields_of(&serde_json::from_str(&answer.expect(0).out).unwrap(), "");
            let lost: Vec<_> = fields.difference(&given).collect();
            assert!(lost.is_empty(), "`denylens {line}` has lost {lost:?}");
        }
    }
}

/// DataFusion has a feature for each of these families, and a build without one would still compile.
#[test]
fn every_family_of_sql_functions_is_still_there() {
    let denylens = Denylens::with_sample();
    for (query, answer) in [
        ("select date_part('year', to_timestamp('2026-10-12'))", "2026"),
        ("select array_length(array_distinct([1, 1, 2]))", "2"),
        ("select regexp_replace('psa', 's.', 'od')", "pod"),
        ("select split_part('shop/web', '/', 2)", "web"),
        ("select lpad('7', 3, '0')", "007"),
        ("select abs(-4)", "4"),
    ] {
        assert_eq!(denylens.sql(query), [answer], "{query}");
    }
}

#[test]
fn every_exit_status_keeps_its_meaning() {
    for release in Release::all() {
        let denylens = release.open();
        denylens.run(&["regressions"]).expect(0);
        denylens.run(&["regressions", "--gate"]).expect(1);
        denylens.run(&["sql", "select nothing"]).expect(2);
    }
    let denylens = Denylens::new();
    let lone_run = sample(&format!("origin-ci-test/logs/{OLM_JOB}/{OLM_GOOD}"));
    denylens.run(&["ingest", "--retries", "0", &lone_run, "gs://unreachable/logs/job/17"]).expect(3);
    denylens.run(&["regressions", "--gate"]).expect(4);
}

#[test]
fn every_store_opens_whole_and_reading_writes_nothing() {
    for release in Release::all() {
        let denylens = release.open();
        let files = || {
            Vec::from_iter(
                files_below(&denylens.path("denylens-store"))
                    .into_iter()
                    .map(|(name, path)| (name, fs::read(path).unwrap())),
            )
        };
        let before = files();
        let counts = release.content(&denylens).into_iter().map(|(table, rows)| (table.to_owned(), rows.len()));
        assert_eq!(BTreeMap::from_iter(counts), release.rows);
        let counts = "namespace blocked_runs healed_runs affected_runs observed_runs";
        assert_eq!(
            cells(&denylens.rows(&["rank", "namespaces", "--limit", "0"]), counts),
            cells(&release.ranking, counts)
        );
        for table in cells(&denylens.rows(&["store", "verify"]), "table") {
            let rows = denylens.rows(&["sql", &format!("select * from {table}")]);
            assert_eq!(rows.len(), release.rows.get(&table).copied().unwrap_or(0), "{table}");
        }
        denylens.ok(&["store", "export", "exported"]);
        assert!(files() == before, "the store was written to");
    }
}

#[test]
fn every_store_takes_new_runs_and_loses_no_row() {
    for release in Release::all() {
        let denylens = release.open();
        let before = release.content(&denylens);
        let assert_whole = || {
            for (table, rows) in release.content(&denylens) {
                assert!(before[table].iter().all(|row| rows.binary_search(row).is_ok()), "{table} has lost rows");
            }
        };
        denylens.ok(&["ingest", project("tests/data/forms/events.yaml.gz").to_str().unwrap()]);
        assert_eq!(format_of(&denylens), format_of(&Denylens::with_sample()));
        assert_whole();
        denylens.ok(&["store", "compact", "--retention", "0s"]);
        denylens.ok(&["store", "verify"]);
        assert_whole();
    }
}

#[test]
fn an_older_readers_runs_are_told_apart_and_read_again() {
    let fresh = Denylens::with_sample();
    let reader = fresh.sql("select distinct reader_version from runs").concat();
    let outdated = format!("select run_id from runs where reader_version < {reader}");
    for denylens in Release::all().iter().map(Release::open) {
        let without_workloads = "select run_id from runs where reader_version = 1 and array_has(evidence, 'workloads')";
        assert_eq!(denylens.sql(without_workloads), [""; 0]);
        let found = cells(&denylens.rows(&["ingest", &sample("")]), "run_id");
        assert_eq!(Vec::from_iter(denylens.sql(&outdated).into_iter().filter(|run| found.contains(run))), [""; 0]);
    }
}

#[test]
fn every_earlier_format_has_a_store() {
    let formats: BTreeSet<_> = Release::all().iter().map(|release| format_of(&release.open())).collect();
    let missing: Vec<_> = (1..format_of(&Denylens::with_sample())).filter(|format| !formats.contains(format)).collect();
    assert!(missing.is_empty(), "tests/stores has no store of format {missing:?}");
}

/// Most of this test is that it compiles.
#[test]
fn the_public_rust_items_are_still_there() {
    use denylens::{Level, Mechanism, Mode, Refusal, Rule, Violation};
    type Text = Option<String>;

    fn is_word<T>(variants: &[T], words: &str)
    where
        T: Copy + Ord + std::hash::Hash + std::fmt::Debug + std::fmt::Display + std::str::FromStr + Into<&'static str>,
        T: serde::Serialize + serde::de::DeserializeOwned,
    {
        assert_eq!(Vec::from_iter(variants.iter().map(T::to_string)), Vec::from_iter(words.split_whitespace()));
        assert!(variants.iter().all(|variant| variant.to_string().parse().ok() == Some(*variant)));
    }

    let parse: fn(&str) -> Vec<Refusal> = denylens::parse;
    let refusal = parse(MESSAGE).remove(0);
    assert_eq!(refusal.rules(), [Rule::HostPid]);
    let Refusal {
        mechanism,
        mode,
        level,
        level_version,
        denied_by,
        namespace,
        resource,
        name,
        violations,
        unusable_sccs,
        truncated,
        message,
        ..
    } = refusal.clone();
    assert_eq!((mechanism, mode, level, truncated), (Mechanism::Psa, Mode::Enforce, Some(Level::Baseline), false));
    let _: ([Text; 5], Vec<String>, String) =
        ([level_version, denied_by, namespace, resource, name], unusable_sccs, message);
    let Violation { rule, container, provider, field, value, detail, least_level, provider_inferred, .. } =
        violations[0].clone();
    assert_eq!((rule, least_level, provider_inferred), (Rule::HostPid, Some(Level::Privileged), false));
    let _: [Text; 5] = [container, provider, field, value, detail];
    // It was released without `#[non_exhaustive]`, so it may not even gain a variant.
    let (Level::Restricted | Level::Baseline | Level::Privileged) = level.unwrap();

    is_word(&[Level::Restricted, Level::Baseline, Level::Privileged], "restricted baseline privileged");
    is_word(&[Mode::Enforce, Mode::Warn, Mode::Audit], "enforce warn audit");
    use Mechanism::*;
    is_word(
        &[Psa, Scc, Psp, Kubelet, Webhook, Policy, Quota, ServiceAccount],
        "psa scc psp kubelet webhook policy quota service_account",
    );
    use Rule::*;
    #[rustfmt::skip]
    let rules = [
        HostNetwork, HostPid, HostIpc, HostPorts, HostPath, VolumeType, Privileged, PrivilegeEscalation, CapabilitiesAdd,
        CapabilitiesDrop, RunAsNonRoot, RunAsUser, RunAsGroup, FsGroup, SupplementalGroups, Selinux, Seccomp, Apparmor,
        Sysctls, ProcMount, HostProcess, HostProbes, ReadOnlyRootFs, HostUsers, NamespaceAnnotation, RequiredScc,
        NoUsableScc, Other,
    ];
    is_word(
        &rules,
        "host_network host_pid host_ipc host_ports host_path volume_type privileged privilege_escalation capabilities_add
        capabilities_drop run_as_non_root run_as_user run_as_group fs_group supplemental_groups selinux seccomp apparmor
        sysctls proc_mount host_process host_probes read_only_root_fs host_users namespace_annotation required_scc
        no_usable_scc other",
    );
}
