//! A workload's revisions: which is the present one, how it stands, and which of two is the newer.

use super::decision::{is_after, is_at_or_after};
use crate::judge::group::DenialGroup;
use crate::model::evidence::{ObjectRef, Workload};
use crate::model::{EventFact, ObjectKind};

/// The controller of the workload's present template, as the dump found it.
pub struct Present<'a> {
    pub object: &'a ObjectRef,
    pub state: &'a Workload,
    pub standing: Standing,
}

#[derive(PartialEq)]
pub enum Standing {
    /// It lacks pods, as this sentence says.
    Short(String),
    /// It has enough pods, but of an older template.
    Outdated(String),
    Full,
    /// It wants no pods, as this sentence says.
    Idle(&'static str),
}

/// `None` where no status says how the present revision stands.
pub fn present<'a>(group: &DenialGroup<'a>) -> Option<Present<'a>> {
    let own = group.own_object();
    let dumped = group.members.controllers.iter().filter_map(|object| Some((*object, group.state_of(object)?)));
    let newest = dumped.max_by_key(|(object, state)| (state.revision, state.created, &object.name));
    let newest = newest.filter(|(_, state)| own.is_none_or(|(_, own)| is_of_present_template(state, own)));
    let (object, state) = newest.or(own)?;
    let standing = if state.deleting || own.is_some_and(|(_, own)| own.deleting) {
        Standing::Idle("it is being deleted, and got no pod")
    } else {
        standing(object, state)?
    };
    Some(Present { object, state, standing })
}

fn is_of_present_template(controller: &Workload, owner: &Workload) -> bool {
    // A DeploymentConfig's newest controller wants no pods until its deployer has run.
    let waits = controller.wanted == Some(0) && owner.wanted > Some(0);
    // The dump may lack the newest ReplicaSet, since its lists are taken one after another.
    !waits && (controller.revision.is_none() || owner.revision <= controller.revision)
}

fn standing(object: &ObjectRef, state: &Workload) -> Option<Standing> {
    let (kind, wanted, current) = (&object.kind, state.wanted?, state.current?);
    let rolls_out = object.is(ObjectKind::Deployment) || object.is(ObjectKind::DeploymentConfig);
    Some(match state.updated {
        _ if wanted == 0 => Standing::Idle("scaled to zero without getting a pod"),
        // Its counts are those of an earlier spec.
        _ if state.status_is_stale => return None,
        _ if state.replica_failure && (rolls_out || current < wanted) => {
            Standing::Short(format!("the {kind} has a ReplicaFailure condition"))
        }
        _ if current < wanted && (!rolls_out || current == 0) => {
            Standing::Short(format!("the {kind} has {current} of {wanted} pods"))
        }
        Some(updated) if updated >= wanted => Standing::Full,
        // A rollout that is under way or paused is short of new pods by design.
        _ if state.paused => return None,
        Some(1..) | None if rolls_out => return None,
        Some(updated) => {
            Standing::Outdated(format!("the {kind} has {updated} of {wanted} pods of its present template"))
        }
        None => Standing::Full,
    })
}

/// Whether `controller` is known to be the refused revision of the workload or a later one.
pub fn is_same_or_newer(group: &DenialGroup, controller: &str, refused: &str) -> bool {
    let number = |name: &str| name.rsplit('-').next()?.parse::<u64>().ok();
    match (group.controller(controller), group.controller(refused)) {
        _ if controller == refused => true,
        (Some(this), Some(other)) => (this.revision, this.created) > (other.revision, other.created),
        // A CronJob's Jobs are named for their time, and a DeploymentConfig's controllers for their revision.
        _ if group.is(ObjectKind::CronJob) || group.is(ObjectKind::DeploymentConfig) => {
            number(controller) > number(refused)
        }
        _ if group.is(ObjectKind::Deployment) => was_rolled_out_later(group, controller, refused),
        _ => true,
    }
}

/// Without the ReplicaSets, only the Deployment's events order them: it scales none but its newest up from zero.
fn was_rolled_out_later(group: &DenialGroup, controller: &str, refused: &str) -> bool {
    let last_start = |name: &str| {
        let starts = group.members.events.iter().filter(|member| {
            matches!(&member.event.fact, Some(EventFact::Scaled { replica_set, from_zero: true }) if replica_set == name)
        });
        starts.filter_map(|member| member.event.last_seen).max()
    };
    let of_refused = group.of_own_pods().filter(|denial| denial.controller.as_deref() == Some(refused));
    let first_refusal = of_refused.filter_map(|denial| denial.sighting.first_seen).min();
    last_start(controller).zip(first_refusal).is_some_and(|(start, first_refusal)| {
        is_at_or_after(start, first_refusal) && last_start(refused).is_none_or(|other| is_after(start, other))
    })
}
