//! The table of the platform's namespaces, `platform.tsv`.

use std::sync::LazyLock;

use glob::Pattern;

/// One row of the table.
pub struct Home {
    namespaces: Vec<Pattern>,
    workloads: Vec<Pattern>,
    /// `None` for a namespace that many parties share and nobody owns.
    pub operator: Option<&'static str>,
    images: Vec<Pattern>,
}

static TABLE: LazyLock<Vec<Home>> = LazyLock::new(|| {
    let globs = |list: &str| -> Vec<Pattern> {
        list.split(' ').map(|glob| Pattern::new(&glob.replace('~', "openshift-")).expect("a valid glob")).collect()
    };
    let rows = include_str!("platform.tsv").lines().filter(|line| !line.starts_with('#'));
    rows.map(|line| {
        let cells: Vec<_> = line.split('\t').collect();
        let operator = Some(cells[2]).filter(|name| *name != "-");
        Home { namespaces: globs(cells[0]), workloads: globs(cells[1]), operator, images: globs(cells[3]) }
    })
    .collect()
});

fn any_matches(globs: &[Pattern], name: &str) -> bool {
    globs.iter().any(|glob| glob.matches(name))
}

impl Home {
    pub fn of(namespace: &str, workload: &str) -> Option<&'static Self> {
        TABLE.iter().find(|home| any_matches(&home.namespaces, namespace) && any_matches(&home.workloads, workload))
    }

    /// Whether this payload image runs here.
    pub fn runs(&self, image: &str) -> bool {
        any_matches(&self.images, image)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shared_namespaces_go_by_workload() {
        let operator = |namespace, workload| Home::of(namespace, workload).and_then(|home| home.operator);
        assert_eq!(operator("openshift-machine-api", "metal3-image-cache"), Some("baremetal"));
        assert_eq!(operator("openshift-machine-api", "machine-api-controllers"), Some("machine-api"));
        assert_eq!(
            operator("openshift-cluster-storage-operator", "csi-snapshot-webhook"),
            Some("csi-snapshot-controller")
        );
        assert_eq!(operator("openshift-operators", "anything"), None);
    }
}
