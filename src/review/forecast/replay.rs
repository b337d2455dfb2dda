//! One stored cluster before and after the change.

use super::stored::StoredCluster;
use crate::admission::{
    self, Change, Cluster, ENFORCE, Judgement, Namespace, Objects, Settings, Verdict, Workload, syncer,
};
use crate::model::Level;

pub struct Replay {
    today: Cluster,
    /// As an update leaves it: a namespace keeps the labels that its manifest omits.
    updated: Cluster,
    /// As a new installation would be, if the change has a Namespace: that has only its manifest's labels.
    installed: Option<Cluster>,
}

/// What the change does to one template.
pub enum Effect {
    /// It is admitted, or was no better off before.
    Harmless,
    /// With the cluster that refuses it.
    Refused(Box<Judgement>, Cluster),
    /// Why it cannot be known, in a sentence.
    Unknown(String),
}

impl Replay {
    pub fn new(stored: &StoredCluster, change: &Change) -> Self {
        let settings = Settings {
            platform: stored.platform,
            default_level: stored.default_level,
            is_dump: true,
            ..Settings::default()
        };
        let today = Cluster::new(settings.clone(), objects(stored, |_| true));
        let changed =
            Settings { level: change.level, default_level: change.default_level.or(stored.default_level), ..settings };
        let mut updated = today.with(change.objects.clone());
        updated.settings = changed.clone();
        let is_untouched =
            |namespace: &Namespace| change.objects.namespaces().all(|manifest| manifest.name != namespace.name);
        let installed = (!stored.namespaces.iter().all(is_untouched))
            .then(|| Cluster::new(changed, objects(stored, is_untouched)).with(change.objects.clone()));
        Self { today, updated, installed }
    }

    pub fn has_namespace(&self, name: &str) -> bool {
        self.updated.namespace(name).is_some()
    }

    /// `running` is the workload as it is today, if it is there. `workload` may be the same.
    pub fn effect(&self, workload: Workload, running: Option<Workload>) -> Effect {
        if admission::is_admitted(&self.updated, workload) {
            return self.effect_on_new_installation(workload).map_or(Effect::Harmless, Effect::Unknown);
        }
        let mut cluster = self.updated.clone();
        // No grant can hide in a namespace that the change itself creates.
        cluster.settings.is_dump = cluster.namespace(workload.namespace).is_none_or(|namespace| namespace.live);
        let after = admission::judge(&cluster, workload);
        let before = running.map(|running| admission::judge(&self.today, running));
        match before {
            Some(before) if before.verdict == Verdict::Refused => Effect::Harmless,
            _ if after.verdict == Verdict::Refused => Effect::Refused(Box::new(after), cluster),
            Some(before)
                if before.summary == after.summary && before.level <= after.level && before.pod == after.pod =>
            {
                Effect::Harmless
            }
            _ => Effect::Unknown(after.summary),
        }
    }

    /// A manifest that omits a label may be a patch or the namespace's whole definition, and nothing says which.
    fn effect_on_new_installation(&self, workload: Workload) -> Option<String> {
        self.installed.as_ref().filter(|installed| !admission::is_admitted(installed, workload))?;
        let (kept, own) =
            (self.updated.namespace(workload.namespace)?, self.installed.as_ref()?.namespace(workload.namespace)?);
        let omitted: Vec<_> = kept.labels.keys().filter(|key| !own.labels.contains_key(*key)).collect();
        let omitted = admission::listed(&omitted);
        Some(format!(
            "The Namespace's manifest omits {omitted}, which an update keeps; a new installation may not admit the pod without."
        ))
    }
}

/// The objects of the stored cluster. A namespace has its labels only if `keeps_labels`.
fn objects(stored: &StoredCluster, keeps_labels: impl Fn(&Namespace) -> bool) -> Objects {
    let syncer_enforces = stored.default_level.unwrap_or(stored.platform.default_level()) != Level::Privileged;
    let mut objects = Objects::default();
    for mut namespace in stored.namespaces.iter().cloned() {
        if !keeps_labels(&namespace) {
            namespace.labels.clear();
        } else if syncer_enforces && syncer::wrote_enforce(&namespace) {
            // The syncer writes it again, and follows any grant of the change.
            namespace.labels.remove(ENFORCE);
        }
        objects.add_namespace(namespace);
    }
    stored.sccs.iter().cloned().for_each(|scc| objects.add_scc(scc));
    for workload in &stored.workloads {
        if let Some((scc, pod)) = workload.scc.as_ref().zip(workload.pod.as_ref()) {
            objects.prove(&workload.namespace, pod.service_account(), scc);
        }
    }
    objects
}
