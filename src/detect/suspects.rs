//! Which of the repositories that changed between two payloads may be behind a finding. A heuristic, not a proof.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::Rule;
use crate::model::platform::Home;
use crate::model::record::record;
use crate::model::rows::{Image, PullRequest};
use crate::model::variants::platform_in;

/// What decides which pods are admitted: the API server and its configuration, the label syncer, the feature gates,
/// and what applies the manifests.
const MACHINERY: [&str; 6] = [
    "hyperkube",
    "cluster-kube-apiserver-operator",
    "cluster-policy-controller",
    "cluster-config-api",
    "cluster-config-operator",
    "cluster-version-operator",
];
const SECURITY_WORDS: [&str; 11] = [
    "pod security",
    "podsecurity",
    "psa",
    "scc",
    "sccs",
    "securitycontext",
    "security context",
    "rbac",
    "namespace manifest",
    "namespace label",
    "namespace labels",
];
/// Below this a repository is not listed.
const MIN_SCORE: i64 = 20;
const MAX_PULL_REQUESTS: usize = 10;

record! {
    /// An image that differs between two payloads.
    ImageChange {
        /// The image's name in the payload.
        image: String,
        /// Its repository.
        repo: Option<String>,
        /// Its commit in the good payload. NULL for a new image.
        from_commit: Option<String>,
        /// Its commit in the bad payload. NULL for a removed image.
        to_commit: Option<String>,
    }

    /// A repository that changed when a finding began.
    Suspect {
        /// `org/name`.
        repo: String,
        /// Its commit before.
        from_commit: Option<String>,
        /// Its commit after.
        to_commit: Option<String>,
        /// The images built from it.
        images: Vec<String>,
        /// The sum of the reasons' points.
        score: i64,
        /// Each reason with its points.
        reasons: Vec<String>,
        /// The page that lists the commits.
        compare_url: Option<String>,
        /// Its pull requests from the release controller's changelogs, likeliest first.
        pull_requests: Vec<SuspectPullRequest>,
    }

    /// A pull request of a suspect.
    SuspectPullRequest {
        /// Its title.
        subject: String,
        /// Its page.
        url: Option<String>,
    }
}

/// What is known of the workload that broke.
#[derive(Default)]
pub struct Victim<'a> {
    pub namespace: &'a str,
    pub workload: &'a str,
    pub service_account: Option<&'a str>,
    /// The payload image whose digest is in its pod template.
    pub component: Option<&'a str>,
    pub rules: &'a [Rule],
    pub platforms: BTreeSet<&'a str>,
    /// Three or more owners' blocking findings began with it.
    pub in_incident: bool,
    /// Its template or its namespace's labels differ between the last good and the first bad run.
    pub manifests_changed: bool,
    /// So does the level that the cluster enforces where there is no label.
    pub default_level_changed: bool,
}

/// The images whose commit differs. One that was only rebuilt is no change.
pub fn image_changes(good: &[&Image], bad: &[&Image]) -> Vec<ImageChange> {
    let mut sides: BTreeMap<&str, [Option<&Image>; 2]> = BTreeMap::new();
    for (side, images) in [good, bad].into_iter().enumerate() {
        images.iter().for_each(|image| sides.entry(&image.image).or_default()[side] = Some(image));
    }
    let change = |(name, [from, to]): (&str, [Option<&Image>; 2])| {
        let [from_commit, to_commit] = [from, to].map(|image| image.and_then(|image| image.commit_id.clone()));
        let repo = to.or(from).and_then(|image| image.repo.clone());
        (from_commit != to_commit || from.is_none() || to.is_none()).then(|| ImageChange {
            image: name.to_owned(),
            repo,
            from_commit,
            to_commit,
        })
    };
    sides.into_iter().filter_map(change).collect()
}

/// The suspects, best first. `pull_requests` are those of the payloads that the changes span.
pub fn rank(victim: &Victim, changes: &[ImageChange], pull_requests: &[&PullRequest]) -> Vec<Suspect> {
    let mut by_range: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for change in changes {
        by_range
            .entry((change.repo.as_ref().unwrap_or(&change.image), &change.from_commit, &change.to_commit))
            .or_default()
            .push(&change.image);
    }
    let mut suspects = Vec::new();
    for ((repo, from, to), images) in by_range {
        let mut changes: Vec<_> = pull_requests
            .iter()
            .filter(|change| change.repo == *repo)
            .map(|change| (victim.named_in(&change.subject), *change))
            .collect();
        changes.sort_by_key(|(named, change)| {
            (std::cmp::Reverse(named.as_ref().map(|(points, _)| *points)), change.number, &change.subject)
        });
        changes.dedup_by_key(|(_, change)| (change.number, &change.subject));
        let reasons = [
            victim.owned_by(&images),
            changes.first().and_then(|(named, _)| named.clone()),
            victim.admitted_by(&images),
            victim.changed_by(&images),
            victim.platform_of(&images),
        ];
        let (commits, reasons) = (changes.len(), reasons.into_iter().flatten());
        let suspect = Suspect {
            repo: repo.clone(),
            from_commit: from.clone(),
            to_commit: to.clone(),
            images: images.into_iter().map(str::to_owned).collect(),
            score: reasons.clone().map(|(points, _)| points).sum(),
            reasons: reasons.map(|(points, reason)| format!("{points:+} {reason}")).collect(),
            compare_url: from
                .as_ref()
                .zip(to.as_ref())
                .filter(|_| repo.contains('/'))
                .map(|(from, to)| format!("https://github.com/{repo}/compare/{from}...{to}")),
            pull_requests: changes
                .iter()
                .take(MAX_PULL_REQUESTS)
                .map(|(_, change)| SuspectPullRequest { subject: change.subject.clone(), url: change.url.clone() })
                .collect(),
        };
        suspects.extend((suspect.score >= MIN_SCORE).then_some((commits, suspect)));
    }
    suspects.sort_by_key(|(commits, suspect)| (-suspect.score, *commits, suspect.repo.clone()));
    suspects.into_iter().map(|(_, suspect)| suspect).collect()
}

type Reason = Option<(i64, String)>;

/// The text's words in lower case, with a space at either end, so that `contains` finds whole words.
fn spaced(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    format!(" {} ", words.collect::<Vec<_>>().join(" ").to_lowercase())
}

impl Victim<'_> {
    fn owned_by(&self, images: &[&str]) -> Reason {
        match self.component {
            Some(component) => {
                images.contains(&component).then(|| (40, format!("the workload runs its image {component}")))
            }
            None => {
                let home = Home::of(self.namespace, self.workload)?;
                images
                    .iter()
                    .find(|image| home.runs(image))
                    .map(|image| (40, format!("its image {image} runs in {}", self.namespace)))
            }
        }
    }

    fn named_in(&self, subject: &str) -> Reason {
        let subject = spaced(subject);
        let checks = self.rules.iter().filter(|rule| **rule != Rule::Other).map(|rule| rule.to_string());
        let checks = checks.flat_map(|rule| [rule.replace('_', ""), format!("{}profile", rule.replace('_', "")), rule]);
        let own =
            [self.namespace, self.workload, self.service_account.filter(|name| *name != "default").unwrap_or_default()];
        let mut names = own.into_iter().map(str::to_owned).chain(checks).filter(|name| name.len() > 2);
        match names.find(|name| subject.contains(&spaced(name))) {
            Some(name) => Some((40, format!("a pull request names {name}"))),
            None => SECURITY_WORDS
                .iter()
                .find(|words| subject.contains(&spaced(words)))
                .map(|words| (20, format!("a pull request mentions {words}"))),
        }
    }

    fn admitted_by(&self, images: &[&str]) -> Reason {
        images.iter().any(|image| MACHINERY.contains(image)).then(|| match self.in_incident {
            true => (50, "admission machinery, and three or more owners broke together".to_owned()),
            false => (20, "admission machinery".to_owned()),
        })
    }

    /// What differs between the runs points at whoever ships it. In an incident the label syncer may have written labels.
    fn changed_by(&self, images: &[&str]) -> Reason {
        if self.default_level_changed && images.iter().any(|image| MACHINERY.contains(image)) {
            return Some((30, "the cluster's default level changed".to_owned()));
        }
        let is_owners = self.manifests_changed && !self.in_incident && self.owned_by(images).is_some();
        is_owners.then(|| (20, "the workload's template or namespace changed".to_owned()))
    }

    fn platform_of(&self, images: &[&str]) -> Reason {
        let platforms: BTreeSet<&str> = images
            .iter()
            .map(|image| platform_in(image))
            .collect::<Option<_>>()
            .filter(|_| !self.platforms.is_empty())?;
        let managed = |platform: &'_ &str| match *platform {
            "rosa" => "aws".to_owned(),
            "aro" => "azure".to_owned(),
            other => other.trim_start_matches("osd-").to_owned(),
        };
        let names = Vec::from_iter(platforms.iter().copied()).join(", ");
        Some(match self.platforms.iter().map(managed).all(|platform| platforms.contains(platform.as_str())) {
            true => (10, format!("it is for {names}, like the affected jobs")),
            false => (-30, format!("it is for {names}, and other platforms are affected")),
        })
    }
}
