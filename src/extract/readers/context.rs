//! Whose a message is, by the words and the manifests around it.

use std::sync::{Arc, LazyLock, OnceLock};

use regex::{Captures, Regex};

use crate::extract::collector::identity;
use crate::model::evidence::{Carrier, ObjectKey, ObjectRef, Sighting};
use crate::model::names::generated_prefix;
use crate::model::{Mode, ObjectKind, Refusal};

/// How much text on either side of a message is looked at.
pub const CONTEXT_LEN: usize = 1024;
/// What starts an event that stands for several.
pub const COMBINED: &str = "(combined from similar events)";

/// A pattern in which `NS`, `NAME`, `KIND` and `COUNT` are captured, and `_` is spacing.
pub fn pattern(template: &str) -> Regex {
    let pattern = template
        .replace("NS", "(?<namespace>[a-z0-9-]+)")
        .replace("NAME", "(?<name>[a-z0-9.-]+)")
        .replace("KIND", "(?<kind>[A-Za-z]+)")
        .replace("COUNT", "(?<count>[0-9]+)")
        .replace('_', "[ \n]+");
    Regex::new(&pattern).expect("a valid pattern")
}

/// Words beside a message that say whose it is: a text that they must hold, their pattern, and the object's kind if the
/// pattern has none. The first that gives a fact wins.
type Clue = (&'static str, &'static str, Option<ObjectKind>);

/// The words after a message.
const TAILS: [Clue; 7] = [
    ("happened", r"^_for_KIND\.[!-~]*/NAME_-n_NS_happened_COUNT_times", None),
    (" times)", r"^ \(COUNT times\)", None),
    ("pod=", r#"^[^\n]* pod="NS/NAME""#, Some(ObjectKind::Pod)),
    // The structured logs of controllers.
    ("=\"", r#"^[^\n]* (?<kind>(?i-u:replicaset|deployment|daemonset|statefulset|job|cronjob))="NS/NAME""#, None),
    (" key=", r#"^[^\n]* key="NS/[a-z0-9.-]+""#, None),
    // What `oc apply` prints after its warnings.
    (
        "/",
        r"^ *\n(?:Warning: [^\n]*\n)*KIND(?:\.[a-z0-9.]+)?/NAME (?:created|configured|unchanged|patched|replaced|restarted|serverside-applied)",
        None,
    ),
    ("objectRef", r#"^[^{}]*"objectRef": ?"NS/KIND/NAME""#, None),
];

/// The words before it.
const LEADS: [Clue; 18] = [
    // A row of a must-gather's `event-filter.html`, and an event as the web console shows it.
    ("<tr>", r"<tr>\s*<td>[^\n]*</td>\s*<td>\s*(?:<p[^>]*>)?NS<", None),
    ("Generated from", r"[A-Z]\s*NAME\s*Namespace\s*N[S]\s*NS\s(?s:.*)Generated from (?<source>[a-z-]+)", None),
    ("Namespace", r"Namespace\s*N[S]\s*NS", None),
    (" times in the last", "COUNT times in the last", None),
    ("replica", "deployment_NS/NAME_has_a_replica_failure", Some(ObjectKind::Deployment)),
    ("sync", r#"sync_"NS/NAME"_failed_with"#, Some(ObjectKind::ReplicaSet)),
    ("failed", "NS/NAME_failed_with_:", Some(ObjectKind::DaemonSet)),
    ("StatefulSet", "StatefulSet_(?:NS/)?NAME(?:,|_failed)", Some(ObjectKind::StatefulSet)),
    ("object=", r#"object="NS/NAME".* kind="KIND""#, None),
    ("ObjectReference", r#"Kind:"KIND", Namespace:"NS", Name:"NAME""#, None),
    ("event for", r"event for NAME: \{(?<source>[a-z-]+)", None),
    (" - ", ": KIND NS/NAME: (?<user>[!-~]+) - (?:would|$)", None),
    ("objectRef", r#""objectRef": ?"NS/KIND/NAME""#, None),
    ("/", "(?:^|[ \n])(?:ns|namespace)/NS", None),
    (
        "/",
        "(?:^|[ \n])(?<kind>(?i-u:replicaset|deployment|daemonset|statefulset|job|replicationcontroller|pod))/NAME(?:_[a-z]+/|_- |_-n|  )",
        None,
    ),
    ("count/", " count/COUNT", None),
    ("happened", "event happened COUNT times", None),
    (" -n ", " -n NS(?: because|:)", None),
];

/// The text from the start of a message's record, or from the message before it, up to the message.
pub fn lead(text: &str, floor: usize, start: usize) -> &str {
    let lead = &text[text.ceil_char_boundary(start.saturating_sub(CONTEXT_LEN)).max(floor)..start];
    // After an earlier message, the rest of its line is still that message's.
    if floor > 0 { lead.split_once('\n').map_or(lead, |(_, later)| later) } else { lead }
}

/// Fills in the namespace and the object from the words around a message, and gives the count that they state.
pub fn place(sighting: &mut Sighting, lead: &str, tail: &str) -> Option<u64> {
    static PATTERNS: [OnceLock<Regex>; LEADS.len() + TAILS.len()] = [const { OnceLock::new() }; _];
    let sides = TAILS.iter().map(|row| (row, tail)).chain(LEADS.iter().map(|row| (row, lead)));
    let (mut count, mut object) = (None, None);
    for (((marker, template, kind), text), compiled) in sides.zip(&PATTERNS) {
        if !text.contains(marker) {
            continue;
        }
        let Some(found) = compiled.get_or_init(|| pattern(template)).captures_iter(text).last() else { continue };
        let cell = |name| found.name(name).map(|cell| cell.as_str());
        sighting.namespace = sighting.namespace.take().or(cell("namespace").map(str::to_owned));
        count = count.or(cell("count").and_then(|count| count.parse().ok()));
        object = object.or_else(|| object_in(&found, *kind));
        // The audit analysis of openshift-tests quotes annotations.
        if cell("user").is_some() && sighting.refusal.mode == Mode::Warn {
            Arc::make_mut(&mut sighting.refusal).mode = Mode::Audit;
        }
    }
    sighting.object = object.or(sighting.object.take());
    count
}

/// Forgets the carrier's object if the refused pod is not its own, as when an operator reports on its operand.
pub fn disown_unrelated(sighting: &mut Sighting) {
    let Some(pod) = sighting.refusal.pod() else { return };
    let prefix = generated_prefix(pod).unwrap_or(pod);
    sighting.object.take_if(|object| {
        !pod.contains(&object.name) && !object.name.starts_with(prefix) || object.is(ObjectKind::Namespace)
    });
}

fn object_in(found: &Captures, implied: Option<ObjectKind>) -> Option<ObjectRef> {
    let name = found.name("name")?.as_str();
    if let Some(kind) = found.name("kind") {
        return Some(ObjectRef::from_word(kind.as_str(), name));
    }
    let of_source = found.name("source").and_then(|source| ObjectKind::of_source(source.as_str()));
    Some(ObjectRef::new(of_source.or(implied)?.name(), name))
}

/// The `namespace` field of a structured log line.
pub fn namespace_field(lead: &str, tail: &str) -> Option<String> {
    static FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"[" {]namespace"?[=:] ?"NS""#));
    let sides = [lead.rsplit('\n').next()?, tail.split('\n').next()?];
    let found = sides.into_iter().filter(|side| side.contains("namespace")).find_map(|side| FIELD.captures(side))?;
    Some(found["namespace"].to_owned())
}

pub fn is_line_of_scc_test(tail: &str) -> bool {
    let words: Vec<&str> = tail.split_ascii_whitespace().take(5).collect();
    matches!(words[..], ["for", _, "-n", _, "happened"])
}

/// The identity of an event that has no UID: its object and text, with all combined texts of an object as one.
pub fn event_identity(namespace: Option<&str>, object: Option<&ObjectRef>, refusal: &Refusal, lead: &str) -> u64 {
    let pod = refusal.name.as_deref();
    let controller = pod.and_then(generated_prefix).or(pod).or(object.map(|object| &*object.name));
    identity((namespace, controller, Some(&refusal.message).filter(|_| !lead.contains(COMBINED))))
}

/// Gives a message in running text the workload and the namespace of the manifest beside it, if only one fits.
pub fn place_by_manifests(sighting: &mut Sighting, manifests: &[ObjectKey]) {
    let name = sighting.refusal.name.as_deref();
    let fits = |manifest: &&ObjectKey| {
        let is_named = match (&sighting.object, name) {
            (Some(object), _) => {
                object.name == manifest.object.name && object.kind.eq_ignore_ascii_case(&manifest.object.kind)
            }
            (None, Some(name)) => {
                name.strip_prefix(&manifest.object.name).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
            }
            (None, None) => true,
        };
        is_named
            && sighting.namespace.as_ref().is_none_or(|own| manifest.namespace.is_empty() || *own == manifest.namespace)
    };
    let fitting: Vec<&ObjectKey> = manifests.iter().filter(fits).collect();
    let ([manifest], Carrier::Log(_) | Carrier::EventCopy) = (&fitting[..], &sighting.carrier) else { return };
    if name.is_none() {
        sighting.object.get_or_insert_with(|| manifest.object.clone());
    }
    if !manifest.namespace.is_empty() {
        sighting.namespace = Some(manifest.namespace.clone());
    }
}
