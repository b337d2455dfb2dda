//! The phrases that announce a denial, and the search for them.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Input, MatchKind};

use super::phrase::squeezed;
use crate::admission::psa::wordings;
use crate::model::{Mechanism, Rule};

/// What a phrase announces.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Anchor {
    Envelope,
    /// The denial that follows was only a trial.
    Disclaimer,
    /// The error that follows was only logged.
    LoggedError,
    Exec,
    AuditAnnotation,
    Relabelling,
    Violates,
    WouldViolate,
    /// The reason of a Pod Security check, with no headline before it.
    Check,
    InlineVolume,
    /// The text of the alert `PodSecurityViolation`.
    Alert,
    List(Mechanism),
    /// An entry of an SCC list, with no headline before it.
    ListEntry,
    /// A refusal that is one sentence and breaks one rule, or none.
    Sentence(Mechanism, Option<Rule>),
    Kubelet(Rule),
    Webhook,
    GatekeeperWarning,
    Policy,
    /// An entry of the audit annotation `validation_failure`.
    PolicyAudit,
    Quota,
    LimitRange,
    ServiceAccount,
}

impl Anchor {
    /// Whether it starts a new message, wherever it stands.
    pub fn is_headline(self) -> bool {
        use Anchor::*;
        matches!(self, Envelope | Violates | WouldViolate | Relabelling | List(_) | Webhook | Policy)
    }

    /// Whether its message may quote another.
    pub fn has_free_text(self) -> bool {
        matches!(self, Self::Webhook | Self::Policy)
    }
}

const fn scc(rule: Rule) -> Anchor {
    Anchor::Sentence(Mechanism::Scc, Some(rule))
}

const PHRASES: &[(&str, Anchor)] = &[
    ("is forbidden:", Anchor::Envelope),
    ("failed to mutate object for PSA using SCC", Anchor::Disclaimer),
    ("admission.openshift.io/too-restrictive", Anchor::Disclaimer),
    ("provider creation error:", Anchor::LoggedError),
    ("security context exceeds your permissions:", Anchor::Exec),
    ("pod-security.kubernetes.io/audit-violations", Anchor::AuditAnnotation),
    ("pod-security.kubernetes.io/audit\"", Anchor::AuditAnnotation),
    ("pod-security.kubernetes.io/audit:", Anchor::AuditAnnotation),
    ("violate the new PodSecurity enforce level", Anchor::Relabelling),
    ("violates PodSecurity", Anchor::Violates),
    ("would violate", Anchor::WouldViolate),
    ("uses an inline volume provided by CSIDriver", Anchor::InlineVolume),
    ("but it did not match the PodSecurity", Anchor::Alert),
    ("unable to validate against any security context constraint", Anchor::List(Mechanism::Scc)),
    ("unable to validate against any pod security policy", Anchor::List(Mechanism::Psp)),
    ("PodSecurityPolicy: unable to admit pod", Anchor::List(Mechanism::Psp)),
    ("PodSecurityPolicy: unable to validate pod", Anchor::List(Mechanism::Psp)),
    ("not usable by user or serviceaccount", Anchor::ListEntry),
    (": .spec.", Anchor::ListEntry),
    (": .containers[", Anchor::ListEntry),
    (": .initContainers[", Anchor::ListEntry),
    ("no providers available to validate pod request", Anchor::Sentence(Mechanism::Psp, None)),
    ("unable to find annotation openshift.io/sa.scc", scc(Rule::NamespaceAnnotation)),
    ("unable to find pre-allocated", scc(Rule::NamespaceAnnotation)),
    ("failed to retrieve the required SCC", scc(Rule::RequiredScc)),
    ("required scc/", scc(Rule::RequiredScc)),
    ("invalid change of required security context constraint", scc(Rule::RequiredScc)),
    ("no SecurityContextConstraints found in", scc(Rule::NoUsableScc)),
    ("no SecurityContextConstraintsProvider available", scc(Rule::NoUsableScc)),
    ("securitycontextconstraints.security.openshift.io cache is", scc(Rule::Other)),
    ("securitycontextconstraints.security.openshift.io required check failed", scc(Rule::Other)),
    ("error creating provider for SCC", scc(Rule::Other)),
    ("error fetching namespace \"", scc(Rule::Other)),
    ("container has runAsNonRoot and", Anchor::Kubelet(Rule::RunAsNonRoot)),
    ("container's runAsUser", Anchor::Kubelet(Rule::RunAsNonRoot)),
    ("forbidden sysctl:", Anchor::Kubelet(Rule::Sysctls)),
    ("Cannot enforce AppArmor", Anchor::Kubelet(Rule::Apparmor)),
    ("admission webhook", Anchor::Webhook),
    ("ValidatingAdmissionPolicy '", Anchor::Policy),
    ("\"policy\":\"", Anchor::PolicyAudit),
    ("Warning: [", Anchor::GatekeeperWarning),
    ("warnings.go:70] [", Anchor::GatekeeperWarning),
    ("exceeded quota:", Anchor::Quota),
    ("failed quota:", Anchor::Quota),
    ("status unknown for quota:", Anchor::Quota),
    ("insufficient quota to", Anchor::Quota),
    ("usage per Container is", Anchor::LimitRange),
    ("usage per Pod is", Anchor::LimitRange),
    ("max limit to request ratio per", Anchor::LimitRange),
    ("error looking up service account", Anchor::ServiceAccount),
    ("No API token found for service account", Anchor::ServiceAccount),
    ("service account", Anchor::ServiceAccount),
];

pub struct Hit {
    pub anchor: Anchor,
    pub span: Range<usize>,
}

/// A search for some of the phrases, in squeezed text.
struct Phrases {
    searcher: AhoCorasick,
    anchors: Vec<Anchor>,
}

impl Phrases {
    fn of(is_wanted: fn(Anchor) -> bool) -> Self {
        let reasons = wordings().map(|wording| (wording.reason, Anchor::Check));
        let mut phrases: Vec<_> =
            PHRASES.iter().copied().chain(reasons).filter(|(_, anchor)| is_wanted(*anchor)).collect();
        phrases.dedup();
        let anchors = phrases.iter().map(|(_, anchor)| *anchor).collect();
        let patterns = phrases.iter().map(|(phrase, _)| squeezed(phrase));
        // The default match kind cannot use the vectorised search, and is several times slower.
        let searcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(patterns);
        Self { searcher: searcher.expect("a small set of phrases"), anchors }
    }

    /// The first that starts at or after `from`, which must not fall from call to call.
    fn first(&self, squeezed: &[u8], from: usize, places: &mut Places) -> Option<Hit> {
        let found = self.searcher.find(Input::new(squeezed).range(places.offset_of(from)..))?;
        Some(Hit {
            anchor: self.anchors[found.pattern()],
            span: places.of(found.start())..places.of(found.end() - 1) + 1,
        })
    }
}

/// Finds the phrases of a text, from its start to its end, in any letter case and with whitespace even inside a word.
///
/// Within a message only the few headlines are looked for, which is several times as fast.
pub struct Anchors<'a> {
    squeezed: Vec<u8>,
    places: Places<'a>,
    headline_places: Places<'a>,
    /// The last answer about headlines.
    headline: Option<Option<Hit>>,
}

impl<'a> Anchors<'a> {
    pub fn of(text: &'a str) -> Self {
        let places = || Places { text: text.as_bytes(), at: 0, visible: 0 };
        Self { squeezed: squeezed(text), places: places(), headline_places: places(), headline: None }
    }

    pub fn first_from(&mut self, from: usize) -> Option<Hit> {
        static ALL: LazyLock<Phrases> = LazyLock::new(|| Phrases::of(|_| true));
        ALL.first(&self.squeezed, from, &mut self.places)
    }

    /// Where the next new message starts.
    pub fn headline_from(&mut self, from: usize) -> Option<usize> {
        static HEADLINES: LazyLock<Phrases> = LazyLock::new(|| Phrases::of(Anchor::is_headline));
        self.headline.take_if(|last| last.as_ref().is_some_and(|hit| hit.span.start < from));
        let headline =
            self.headline.get_or_insert_with(|| HEADLINES.first(&self.squeezed, from, &mut self.headline_places));
        headline.as_ref().map(|hit| hit.span.start)
    }
}

/// Maps rising places between the text and its squeezed form.
struct Places<'a> {
    text: &'a [u8],
    at: usize,
    /// How many bytes before `at` are not whitespace.
    visible: usize,
}

impl Places<'_> {
    /// From the squeezed text to the text.
    fn of(&mut self, offset: usize) -> usize {
        while self.visible < offset {
            self.offset_of(self.at + offset - self.visible);
        }
        while self.text[self.at] <= b' ' {
            self.at += 1;
        }
        self.at
    }

    /// The other way. A place that has been passed stands for the present one.
    fn offset_of(&mut self, place: usize) -> usize {
        let stride = self.text.get(self.at..place).unwrap_or_default();
        // A sum in a byte is vectorised far better than one in a word.
        let visible = |chunk: &[u8]| usize::from(chunk.iter().map(|byte| u8::from(*byte > b' ')).sum::<u8>());
        self.visible += stride.chunks(u8::MAX.into()).map(visible).sum::<usize>();
        self.at += stride.len();
        self.visible
    }
}
