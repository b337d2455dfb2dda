//! The one table of the files that matter: their names, their reader, what they are evidence of, and when to fetch them.
//!
//! A file's content decides how it is parsed. Its name must say the rest, because a file that is empty, removed or not
//! yet fetched has no content to go by.

use std::sync::LazyLock;

use glob::Pattern;

use super::paths::{self, file_name, folders};
use super::prow;
use crate::model::ArtifactKind::{self, Audit, Intervals, Junit, Logs, MustGather, Workloads};

/// One row of the table.
pub struct Artifact {
    place: Place,
    /// Patterns for the file's name, without `.gz`.
    names: &'static [&'static str],
    pub reader: Reader,
    /// The kinds that the file stands for, whatever it turns out to hold.
    pub evidence_of: &'static [ArtifactKind],
    pub events: Events,
    pub fetch: Fetch,
}

enum Place {
    Anywhere,
    /// The run's own folder.
    Root,
    /// This folder of a gather-extra step.
    Gathered(&'static str),
    /// Somewhere below a folder or an archive whose name starts with this.
    Below(&'static str),
    /// Somewhere below a must-gather's `namespaces/NAME/`, at a path that starts with this.
    InNamespace(&'static str),
    /// A must-gather's `namespaces/NAME/NAME.yaml`.
    NamespaceItself,
}

#[derive(Clone, Copy)]
pub enum Reader {
    /// By its content.
    Content,
    /// By its content, and after the other files: most of it matters only in namespaces that have a denial.
    AfterEvents,
    /// By its content. Its denials count only where the events that it repeats are not there.
    RepeatOfEvents,
    /// As one of the files in which Prow describes a run.
    Run(prow::File),
    /// As a payload's list of images.
    Images(prow::File),
    Ignore,
}

/// How much of a cluster's events the file is meant to hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Events {
    /// All of them.
    Cluster,
    /// Together with the files like it, those of the namespaces that the dump covers.
    Namespaces,
    /// Its name does not say.
    Unknown,
    /// Some at most.
    Sample,
}

/// When a remote run's file is fetched.
#[derive(Clone, Copy, PartialEq)]
pub enum Fetch {
    Always,
    /// With `--with` and this kind.
    With(ArtifactKind),
    /// With `--with workloads`, and for a run that has a denial or whose events are not whole.
    WithWorkloads,
    IfEventsAreNotWhole,
    IfImagesAreMissing,
    Never,
}

/// The row of a file that no other row matches.
const OTHER: Artifact = Artifact {
    place: Place::Anywhere,
    names: &[],
    reader: Reader::Content,
    evidence_of: &[],
    events: Events::Unknown,
    fetch: Fetch::Never,
};

/// A row that is fetched for, and is evidence of, one `--with` kind.
const fn with(kind: &'static [ArtifactKind], place: Place, names: &'static [&'static str]) -> Artifact {
    Artifact { place, names, evidence_of: kind, events: Events::Sample, fetch: Fetch::With(kind[0]), ..OTHER }
}

const fn gathered(fetch: Fetch, names: &'static [&'static str]) -> Artifact {
    Artifact { place: Place::Gathered(""), names, fetch, ..OTHER }
}

const fn of_run(file: prow::File, names: &'static [&'static str]) -> Artifact {
    Artifact { place: Place::Root, names, reader: Reader::Run(file), fetch: Fetch::Always, ..OTHER }
}

const EVENT_LISTS: &[&str] = &["events", "events.json", "events.yaml", "events.yml"];
const WORKLOAD_LISTS: &[&str] = &[
    "cronjobs.[jy]*",
    "daemonsets.[jy]*",
    "deploymentconfigs.[jy]*",
    "deployments.[jy]*",
    "jobs.[jy]*",
    "pods.[jy]*",
    "replicasets.[jy]*",
    "replicationcontrollers.[jy]*",
    "statefulsets.[jy]*",
];

/// The first row that matches a path is its row.
static TABLE: &[Artifact] = &[
    // These describe the cluster that ran the job's own pods, not the one under test.
    Artifact { place: Place::Below("build-resources"), names: &["*"], reader: Reader::Ignore, ..OTHER },
    Artifact { names: &["podinfo.json"], reader: Reader::Ignore, ..OTHER },
    // Prow and ci-operator.
    of_run(prow::File::Started, &[prow::STARTED]),
    of_run(prow::File::Finished, &[prow::FINISHED]),
    of_run(prow::File::ProwJob, &[prow::PROW_JOB]),
    Artifact {
        names: &["release-images-*latest"],
        reader: Reader::Images(prow::File::Images),
        fetch: Fetch::Always,
        ..OTHER
    },
    Artifact {
        names: &["releaseinfo.json"],
        reader: Reader::Images(prow::File::ReleaseInfo),
        fetch: Fetch::IfImagesAreMissing,
        ..OTHER
    },
    // gather-extra. A CatalogSource's denial may be in its status alone, so the events cannot say whether it is needed.
    Artifact { events: Events::Cluster, ..gathered(Fetch::Always, &["events.json"]) },
    gathered(
        Fetch::Always,
        &["clusterversion.json", "clusteroperators.json", "namespaces.json", "catalogsources.json"],
    ),
    gathered(Fetch::Always, &["infrastructures.json", "networks.json"]),
    gathered(Fetch::WithWorkloads, &["subscriptions.json", "featuregate.json"]),
    Artifact {
        reader: Reader::AfterEvents,
        evidence_of: &[Workloads],
        ..gathered(Fetch::WithWorkloads, WORKLOAD_LISTS)
    },
    // The table is a separate request to the cluster, so it may be whole where the JSON is not.
    Artifact {
        place: Place::Gathered("oc_cmds/"),
        names: &["events"],
        events: Events::Cluster,
        fetch: Fetch::IfEventsAreNotWhole,
        ..OTHER
    },
    // Its `inspect/` has the events of the operators' namespaces only.
    with(&[MustGather], Place::Gathered("inspect/"), EVENT_LISTS),
    // HyperShift's tests have no gather-extra: each guest cluster is in an archive of its own.
    Artifact { names: &["hostedcluster.tar"], fetch: Fetch::Always, ..OTHER },
    // The files of `--with`.
    with(&[Audit], Place::Anywhere, &["audit-logs*.tar", "audit-logs*.tar.xz", "audit-logs*.zip"]),
    with(&[Audit], Place::Below("audit_logs/kube-apiserver/"), &["*"]),
    with(&[Intervals], Place::Anywhere, &["e2e-events*.json", "resource-events*.zip", "resource-events*.tar"]),
    Artifact { place: Place::Below("resource-events"), names: &["*"], events: Events::Sample, ..OTHER },
    with(&[Junit], Place::Anywhere, &["junit*.xml", "e2e-monitor-tests*.xml"]),
    with(&[Logs], Place::Anywhere, &["build-log.txt"]),
    // The pods whose logs repeat denials. A run has hundreds of others.
    with(
        &[Logs],
        Place::Below("pods/"),
        &["openshift-*controller-manager_*.log", "openshift-operator-lifecycle-manager_*.log"],
    ),
    with(&[MustGather], Place::Anywhere, &["must-gather*.tar", "must-gather*.tar.xz", "must-gather*.zip"]),
    with(&[MustGather], Place::Anywhere, &["hypershift-dump*.tar", "hostedcluster*.tar"]),
    with(&[MustGather], Place::Below("dump"), &["*.tar", "*.tar.xz", "*.zip"]),
    // The files of a must-gather's tree that are worth fetching. It has thousands of others.
    Artifact { events: Events::Namespaces, ..with(&[MustGather], Place::InNamespace(""), EVENT_LISTS) },
    Artifact { place: Place::InNamespace("core/events/"), names: &["*.yaml"], events: Events::Namespaces, ..OTHER },
    Artifact { reader: Reader::AfterEvents, ..with(&[MustGather, Workloads], Place::InNamespace(""), WORKLOAD_LISTS) },
    with(&[MustGather], Place::NamespaceItself, &["*.yaml"]),
    with(&[MustGather], Place::InNamespace("operators.coreos.com/catalogsources"), &["*.yaml"]),
    with(&[MustGather], Place::Below("config.openshift.io/cluster"), &["*.yaml"]),
    with(
        &[MustGather],
        Place::Below("config.openshift.io/"),
        &["clusteroperators.yaml", "clusterversions.yaml", "infrastructures.yaml", "networks.yaml"],
    ),
    Artifact { names: &["event-filter.html"], reader: Reader::RepeatOfEvents, events: Events::Sample, ..OTHER },
    // Local files, and the members of archives.
    Artifact { place: Place::Below("must-gather"), names: EVENT_LISTS, events: Events::Namespaces, ..OTHER },
    Artifact { names: EVENT_LISTS, events: Events::Cluster, ..OTHER },
    Artifact { names: WORKLOAD_LISTS, reader: Reader::AfterEvents, evidence_of: &[Workloads], ..OTHER },
    // What dumps hold beside their objects.
    Artifact {
        names: &["logs.txt", "*.logs", "timestamp", "version", "gathers.json"],
        events: Events::Sample,
        ..OTHER
    },
    Artifact { place: Place::InNamespace("pods/"), names: &["*.log"], events: Events::Sample, ..OTHER },
];

/// The row of the file at this path.
pub fn at(path: &str) -> &'static Artifact {
    static NAMES: LazyLock<Vec<Vec<Pattern>>> = LazyLock::new(|| {
        let compile = |name: &&str| Pattern::new(name).expect("a valid pattern");
        TABLE.iter().map(|row| row.names.iter().map(compile).collect()).collect()
    });
    let name = file_name(path);
    let mut rows = TABLE.iter().zip(&*NAMES);
    let found = rows.find(|(row, names)| names.iter().any(|pattern| pattern.matches(name)) && row.place.holds(path));
    found.map_or(&OTHER, |(row, _)| row)
}

impl Artifact {
    /// Whether some row of the table names the file.
    pub fn is_known(&self) -> bool {
        !self.names.is_empty()
    }

    pub fn is_ignored(&self) -> bool {
        matches!(self.reader, Reader::Ignore)
    }

    pub fn is_gathered(&self) -> bool {
        matches!(self.place, Place::Gathered(_))
    }

    pub fn is_named_for_events(&self) -> bool {
        matches!(self.events, Events::Cluster | Events::Namespaces)
    }

    /// False where the name says that the file holds something other than workloads and the objects around them.
    pub fn may_hold_objects(&self) -> bool {
        let is_of_objects = |kind: &ArtifactKind| matches!(kind, MustGather | Workloads);
        matches!(self.reader, Reader::Content | Reader::AfterEvents)
            && !self.is_named_for_events()
            && self.evidence_of.iter().all(is_of_objects)
            && (self.events != Events::Sample || !self.evidence_of.is_empty())
    }

    /// Whether a must-gather has the file only for a namespace whose events it gathered too.
    pub fn implies_events(&self, path: &str) -> bool {
        match self.place {
            Place::NamespaceItself => true,
            Place::InNamespace(_) => path.ends_with("/core/pods.yaml"),
            _ => false,
        }
    }
}

impl Place {
    fn holds(&self, path: &str) -> bool {
        match *self {
            Self::Anywhere => true,
            Self::Root => folders(path).next().is_none(),
            Self::Gathered(folder) => paths::in_step(path).is_some_and(|(_, step, rest)| {
                // Runs of 2020 have no inner `artifacts/`.
                let rest = rest.strip_prefix("artifacts/").unwrap_or(rest);
                let is_there = if folder.is_empty() { !rest.contains(['/', '!']) } else { rest.starts_with(folder) };
                paths::is_gather_step(step) && is_there
            }),
            Self::Below(start) => {
                let above = &path[..path.rfind(['/', '!']).map_or(0, |at| at + 1)];
                above.match_indices(start).any(|(at, _)| at == 0 || above[..at].ends_with(['/', '!']))
            }
            Self::InNamespace(start) => {
                paths::split_at_namespace(path).is_some_and(|(_, rest)| rest.starts_with(start))
            }
            Self::NamespaceItself => {
                let mut above = folders(path);
                above.next() == file_name(path).strip_suffix(".yaml") && above.next() == Some("namespaces")
            }
        }
    }
}
