//! The verdict: what admission does with the objects that can be seen, and whether something unseen could overturn it.

use super::attempt::{Attempt, LevelSource};
use super::cluster::{Cluster, Grants};
use super::judgement::{Judgement, Verdict, Workload};
use super::namespace::Allocation;
use super::objection::Objection;
use super::scc::Scc;
use super::{syncer, wording};
use crate::model::pod::{Pod, REQUIRED_SCC};
use crate::model::{Mechanism, Rule, sorted_rules};

pub fn judge(cluster: &Cluster, workload: Workload) -> Judgement {
    let attempt = Attempt::new(cluster, workload);
    let grants = cluster.grants(&workload);
    let least = attempt.least_scc();
    let (scc, pod, refusal) = match admit(&attempt, &grants) {
        Ok((scc, pod)) => {
            let refusal = Refusal::by_pod_security(&attempt, attempt.pod_security(&pod, attempt.level));
            (scc, pod, refusal)
        }
        Err(refusal) => {
            let whatever_the_scc = unseen_scc(&attempt).and_then(|_| Refusal::under_any_scc(&attempt));
            (None, attempt.pod.clone(), whatever_the_scc.or(Some(refusal)))
        }
    };
    let is_of_sccs = refusal.as_ref().is_some_and(|refusal| refusal.mechanism == Mechanism::Scc);
    let doubt = refusal.as_ref().and_then(|_| doubt(&attempt, &grants, scc));
    let reason = match &refusal {
        Some(refusal) => refusal.reason.clone(),
        None => wording::admitted(&attempt, scc),
    };
    Judgement {
        verdict: match (&refusal, &doubt) {
            (None, _) => Verdict::Admitted,
            (Some(_), None) => Verdict::Refused,
            (Some(_), Some(_)) => Verdict::Unknown,
        },
        mechanism: refusal.as_ref().map(|refusal| refusal.mechanism),
        rules: refusal.as_ref().map(|refusal| refusal.rules.clone()).unwrap_or_default(),
        scc: scc.map(|scc| scc.name.clone()),
        level: attempt.level,
        least_level: attempt.least_level(least.as_ref().filter(|_| is_of_sccs).map_or(&pod, |(_, pod)| pod)),
        least_scc: least.map(|(scc, _)| scc.name.clone()),
        assumptions: wording::assumptions(&attempt, &grants, refusal.is_none().then_some(&pod)),
        summary: match doubt {
            Some(doubt) => format!("It depends on {doubt}; by what can be seen, {}.", wording::continued(&reason)),
            None => format!("{reason}."),
        },
        objections: refusal.map(|refusal| refusal.objections).unwrap_or_default(),
        pod,
    }
}

/// Whether [`judge`] would say `admitted`, at a fraction of its cost.
pub fn is_admitted(cluster: &Cluster, workload: Workload) -> bool {
    gets_in(&Attempt::new(cluster, workload), &cluster.grants(&workload))
}

fn gets_in(attempt: &Attempt, grants: &Grants) -> bool {
    admit(attempt, grants).is_ok_and(|(_, pod)| attempt.pod_security(&pod, attempt.level).is_empty())
}

struct Refusal {
    mechanism: Mechanism,
    rules: Vec<Rule>,
    objections: Vec<Objection>,
    /// A sentence without its full stop.
    reason: String,
}

impl Refusal {
    fn new(mechanism: Mechanism, objections: Vec<Objection>, reason: String) -> Self {
        Self { mechanism, rules: sorted_rules(objections.iter().map(|objection| objection.rule)), objections, reason }
    }

    fn by_pod_security(attempt: &Attempt, objections: Vec<Objection>) -> Option<Self> {
        let faults = (!objections.is_empty()).then(|| wording::faults(&attempt.pod, &objections))?;
        Some(Self::new(
            Mechanism::Psa,
            objections,
            format!("Pod Security ({}) refuses the pod: it {faults}", attempt.level),
        ))
    }

    /// Pod Security's objections to what the pod itself sets. An SCC only fills in what is unset, so none can lift them.
    fn under_any_scc(attempt: &Attempt) -> Option<Self> {
        let mut objections = attempt.pod_security(&attempt.pod, attempt.level);
        objections.retain(|objection| !objection.is_of_unset_field);
        Self::by_pod_security(attempt, objections)
    }

    /// SCC admission gives up before it tries any SCC.
    fn outright(objection: Objection) -> Self {
        let reason = format!("SCC admission refuses the pod: it {}", objection.phrase);
        Self::new(Mechanism::Scc, vec![objection], reason)
    }
}

/// SCC admission: the first usable SCC without objections, and the pod as it leaves it.
fn admit<'a>(attempt: &Attempt<'a>, grants: &Grants) -> Result<(Option<&'a Scc>, Pod), Refusal> {
    if attempt.skips_sccs() {
        return Ok((None, attempt.pod.clone()));
    }
    if let Some(pin) = attempt.pin().filter(|pin| attempt.cluster.scc(pin).is_none()) {
        let phrase = format!("is pinned to the SCC {pin}, which is not among the cluster's");
        return Err(Refusal::outright(Objection::at_annotation(REQUIRED_SCC, Rule::RequiredScc, phrase)));
    }
    if let Some(flaw) = flaw_of_namespace(attempt) {
        let phrase = format!("is in a namespace that {flaw}");
        return Err(Refusal::outright(Objection::general(Rule::NamespaceAnnotation, phrase)));
    }
    let usable = || attempt.candidates().filter(|scc| grants.usable.contains(&scc.name));
    if let Some(admitted) = usable().find_map(|scc| Some((Some(scc), attempt.admitted_under(scc)?))) {
        return Ok(admitted);
    }
    let tried: Vec<_> = usable().map(|scc| (scc, attempt.under(scc).1)).collect();
    let rules = sorted_rules(tried.iter().flat_map(|(_, objections)| objections).map(|objection| objection.rule));
    let account = attempt.pod.service_account();
    // An SCC that is only for pods with a user namespace of their own says little about any other pod.
    let distance = |(_, objections): &(_, Vec<Objection>)| {
        (objections.iter().any(|objection| objection.rule == Rule::HostUsers), objections.len())
    };
    let Some((closest, objections)) = tried.into_iter().min_by_key(distance) else {
        return Err(Refusal::outright(match attempt.pin() {
            Some(pin) => {
                let phrase = format!("is pinned to the SCC {pin}, which the service account {account} may not use");
                Objection::at_annotation(REQUIRED_SCC, Rule::NoUsableScc, phrase)
            }
            None => Objection::general(
                Rule::NoUsableScc,
                format!("runs as {account}, a service account that may use no SCC"),
            ),
        }));
    };
    let (name, faults) = (&closest.name, wording::faults(&attempt.pod, &objections));
    let reason = match attempt.pin() {
        Some(_) => format!("The pod is pinned to the SCC {name}, which refuses it: it {faults}"),
        None => {
            format!("No SCC that the service account {account} may use admits the pod: {name} objects that it {faults}")
        }
    };
    Err(Refusal { mechanism: Mechanism::Scc, rules, objections, reason })
}

fn flaw_of_namespace(attempt: &Attempt) -> Option<String> {
    attempt.namespace.allocation().err().filter(|_| !attempt.namespace.awaits_allocation())
}

/// For a refused pod, the unseen thing that could let it in. It completes "It depends on …".
fn doubt(attempt: &Attempt, grants: &Grants, chosen: Option<&Scc>) -> Option<String> {
    let (cluster, name) = (attempt.cluster, attempt.workload.namespace);
    // Such a namespace exists already, and its labels may lower the level or turn SCC admission off.
    let is_of_payload = cluster.platform().has_sccs() && syncer::is_system_namespace(name);
    let is_overruled = attempt.level_source == LevelSource::Flag && Refusal::under_any_scc(attempt).is_some();
    if !attempt.sees_namespace && (cluster.settings.is_dump || is_of_payload) && !is_overruled {
        return Some(format!("the labels of the namespace {name}, which cannot be seen"));
    }
    if attempt.skips_sccs() || flaw_of_namespace(attempt).is_some() {
        return None;
    }
    let of_scc = unseen_scc(attempt).filter(|_| Refusal::under_any_scc(attempt).is_none());
    (of_scc.map(|name| format!("the SCC {name}, which cannot be seen")))
        .or_else(|| unseen_grant(attempt, grants, chosen))
        .or_else(|| unseen_range(attempt, grants))
}

/// An SCC that the pod is pinned to or ran under, and that the dump lacks.
fn unseen_scc<'a>(attempt: &Attempt<'a>) -> Option<&'a str> {
    let cluster = attempt.cluster;
    let is_unseen = |name: &&str| cluster.scc(name).is_none();
    let mut proven = cluster.proven(attempt.workload.namespace, attempt.workload.pod.service_account());
    match attempt.pin() {
        Some(pin) => Some(pin).filter(is_unseen).filter(|_| cluster.settings.is_dump),
        None => proven.find_map(|name| Some(name.as_str()).filter(is_unseen)),
    }
}

/// An SCC that would be tried first and get the pod through both steps, if a grant that cannot be seen makes it usable.
fn unseen_grant(attempt: &Attempt, grants: &Grants, chosen: Option<&Scc>) -> Option<String> {
    let (cluster, account) = (attempt.cluster, attempt.pod.service_account());
    let ran_under_it =
        |chosen: &Scc| cluster.proven(attempt.workload.namespace, account).any(|name| *name == chosen.name);
    if !cluster.settings.is_dump && grants.unseen_role.is_none() || chosen.is_some_and(ran_under_it) {
        return None;
    }
    let mut earlier = attempt.candidates().take_while(|scc| chosen.is_none_or(|chosen| chosen.name != scc.name));
    let helpful = earlier.find(|scc| {
        // The label syncer would follow the grant.
        let synced = (attempt.level_source == LevelSource::Syncer).then(|| syncer::level_of(scc, &attempt.allocation));
        let level = synced.map_or(attempt.level, |synced| synced.max(attempt.level));
        attempt.admitted_under(scc).is_some_and(|pod| attempt.pod_security(&pod, level).is_empty())
    })?;
    let place = grants.unseen_role.as_ref().map_or(String::new(), |role| format!(" in the role {role}"));
    Some(format!("a grant{place} that cannot be seen, such as one of the SCC {}", helpful.name))
}

/// A pod that names an id of the kind that clusters allocate may have been written for this very namespace.
fn unseen_range(attempt: &Attempt, grants: &Grants) -> Option<String> {
    let contexts = attempt.pod.contexts().map(|(_, context)| context);
    let id = contexts
        .clone()
        .flat_map(|context| context.run_as_user.or(context.fs_group))
        .find(|id| *id >= Allocation::FIRST_ID);
    let id = id.filter(|_| attempt.namespace.awaits_allocation())?;
    let mcs = contexts.filter_map(|context| context.se_linux_options.as_ref()).map(|options| &options.level).next();
    let allocation = Allocation::around(id, mcs.unwrap_or(&attempt.allocation.mcs));
    let fitted = Attempt { allocation, ..Attempt::new(attempt.cluster, attempt.workload) };
    gets_in(&fitted, grants).then(|| format!("whether the namespace's range of ids holds {id}"))
}
