//! The events of controllers and of the kubelet that tell how a workload fared.

use nom::branch::alt;
use nom::character::complete::{multispace0, u64 as number};
use nom::combinator::{opt, value};
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

use super::phrase::{bare_name, phrase, says};
use crate::model::EventFact;

/// What an event says, given its reason, its text and the `fieldPath` of its object.
pub fn event_fact(reason: &str, message: &str, field_path: Option<&str>) -> Option<EventFact> {
    let text = phrase("(combined from similar events):")(message).map_or(message, |(rest, ())| rest);
    match reason {
        "SuccessfulCreate" => created_pod(text).ok().map(|(_, pod)| EventFact::PodCreated { pod: pod.to_owned() }),
        "FailedCreate" if !is_about_another_kind(text) => Some(EventFact::PodNotCreated),
        "ScalingReplicaSet" => scaled(text).ok().map(|(_, fact)| fact),
        "Started" => {
            let in_path = field_path.and_then(|path| path.split_once('{')?.1.strip_suffix('}'));
            let in_text = || preceded((phrase("Started container"), opt(phrase(":"))), bare_name).parse(text).ok();
            let container = in_path.or_else(|| Some(in_text()?.1));
            Some(EventFact::ContainerStarted { container: container.map(str::to_owned) })
        }
        _ => None,
    }
}

/// `Created pod: web-x7k2p`, or `create Pod db-0 in StatefulSet db successful`. A StatefulSet's claim is no pod.
fn created_pod(input: &str) -> IResult<&str, &str> {
    preceded(alt((phrase("Created pod:"), phrase("create Pod"))), bare_name).parse(input)
}

/// A StatefulSet reports its claims, and a CronJob its Jobs, under the same reason as pods.
fn is_about_another_kind(text: &str) -> bool {
    phrase("create Claim")(text).is_ok() || says(text, "Error creating job:")
}

/// `Scaled up replica set web-6d4cf56db6 from 0 to 2`. Older releases write `to 2`, or `to 2 from 1`.
fn scaled(input: &str) -> IResult<&str, EventFact> {
    let direction = alt((value(true, phrase("up")), value(false, phrase("down"))));
    let count = |word| opt(preceded((phrase(word), multispace0), number));
    (delimited(phrase("Scaled"), direction, phrase("replica set")), bare_name, count("to"), count("from"))
        .map(|(up, name, _, from)| EventFact::Scaled {
            replica_set: name.to_owned(),
            from_zero: up && from.unwrap_or(0) == 0,
        })
        .parse(input)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_success_counts_only_if_it_is_of_a_pod() {
        for (message, pod) in [
            ("Created pod: web-x7k2p", Some("web-x7k2p")),
            ("(combined from similar events): Created pod: web-x7k2p", Some("web-x7k2p")),
            ("create Pod db-0 in StatefulSet db successful", Some("db-0")),
            ("Create Pod db-0 in StatefulSet db successful", Some("db-0")),
            ("create Claim data-db-0 Pod db-0 in StatefulSet db success", None),
            ("Created job backup-28456789", None),
        ] {
            let expected = pod.map(|pod| EventFact::PodCreated { pod: pod.to_owned() });
            assert_eq!(event_fact("SuccessfulCreate", message, None), expected, "{message}");
        }
    }

    #[test]
    fn a_failure_counts_in_any_wording_if_it_is_of_a_pod() {
        let fact = |message| event_fact("FailedCreate", message, None);
        assert_eq!(fact("Error creating: pods \"web-\" is forbidden: no nodes"), Some(EventFact::PodNotCreated));
        assert_eq!(fact("create Claim data-db-0 for Pod db-0 in StatefulSet db failed error: no"), None);
        assert_eq!(fact("Error creating job: jobs.batch \"backup-28456789\" is forbidden: no"), None);
    }

    #[test]
    fn scaling_is_read_in_each_wording() {
        for (ending, from_zero) in [
            ("up replica set web-7d9 to 2", true),
            ("up replica set web-7d9 from 0 to 2", true),
            ("up replica set web-7d9 to 3 from 1", false),
            ("down replica set web-7d9 to 0", false),
        ] {
            let expected = EventFact::Scaled { replica_set: "web-7d9".to_owned(), from_zero };
            assert_eq!(event_fact("ScalingReplicaSet", &format!("Scaled {ending}"), None), Some(expected));
        }
    }

    #[test]
    fn a_started_container_is_named_by_the_path_or_the_text() {
        for (message, path, container) in [
            ("Container started", Some("spec.containers{web}"), Some("web")),
            ("Started container web", None, Some("web")),
            ("Started container: web", None, Some("web")),
            ("Container started", None, None),
        ] {
            let expected = EventFact::ContainerStarted { container: container.map(str::to_owned) };
            assert_eq!(event_fact("Started", message, path), Some(expected));
        }
    }
}
