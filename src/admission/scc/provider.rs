//! An SCC in one namespace: what it leaves open is filled from the namespace's allocation.

use super::definition::{GroupStrategy, Scc, Strategy};
use crate::admission::namespace::{Allocation, Ids};
use crate::admission::platform::Platform;
use crate::model::pod::SeLinuxOptions;

/// `None` stands for "any".
pub struct Provider<'a> {
    pub scc: &'a Scc,
    pub platform: Platform,
    pub users: Option<Ids>,
    pub fs_groups: Option<Vec<Ids>>,
    pub supplemental_groups: Option<Vec<Ids>>,
    pub selinux: Option<SeLinuxOptions>,
}

impl<'a> Provider<'a> {
    pub fn new(scc: &'a Scc, allocation: &Allocation, platform: Platform) -> Self {
        let user = &scc.run_as_user;
        let users = match (user.r#type, user.uid, user.uid_range_min.zip(user.uid_range_max)) {
            (Strategy::MustRunAs, Some(uid), _) => Some(uid..=uid),
            (Strategy::MustRunAsRange, _, Some((min, max))) => Some(min..=max),
            (Strategy::MustRunAs | Strategy::MustRunAsRange, ..) => Some(allocation.users.clone()),
            (Strategy::MustRunAsNonRoot | Strategy::RunAsAny, ..) => None,
        };
        let selinux = (scc.se_linux_context.r#type == Strategy::MustRunAs).then(|| {
            let own = scc.se_linux_context.se_linux_options.clone().unwrap_or_default();
            if own.level.is_empty() { SeLinuxOptions { level: allocation.mcs.clone(), ..own } } else { own }
        });
        // For fsGroup the namespace gives only the first id of its first block.
        let first_group: Vec<_> = allocation.groups.iter().take(1).map(|ids| *ids.start()..=*ids.start()).collect();
        Self {
            scc,
            platform,
            users,
            fs_groups: groups(&scc.fs_group, &first_group),
            supplemental_groups: groups(&scc.supplemental_groups, &allocation.groups),
            selinux,
        }
    }

    pub fn demands_non_root(&self) -> bool {
        self.scc.run_as_user.r#type == Strategy::MustRunAsNonRoot
    }
}

fn groups(strategy: &GroupStrategy, of_namespace: &[Ids]) -> Option<Vec<Ids>> {
    let own: Vec<_> = strategy.ranges.iter().map(|range| range.min..=range.max).collect();
    (strategy.r#type == Strategy::MustRunAs).then(|| if own.is_empty() { of_namespace.to_vec() } else { own })
}
