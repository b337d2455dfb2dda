//! Roles and bindings, as far as they let someone use an SCC.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::pod::kubernetes_fields;

kubernetes_fields! {
    /// A Role or a ClusterRole.
    Role {
        rules: Vec<PolicyRule>,
        aggregation_rule: Option<Aggregation>,
    }

    Aggregation {}

    PolicyRule {
        api_groups: Vec<String>,
        resources: Vec<String>,
        resource_names: Vec<String>,
        verbs: Vec<String>,
    }

    /// A RoleBinding or a ClusterRoleBinding.
    Binding {
        role_ref: Reference,
        subjects: Vec<Reference>,
    }

    Reference {
        kind: String,
        name: String,
        namespace: String,
    }
}

/// Someone to whom a role can be bound.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    /// Its namespace and name.
    Account(String, String),
    User(String),
    Group(String),
}

/// A role's name, and its namespace unless it is a ClusterRole.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RoleName {
    pub namespace: Option<String>,
    pub name: String,
}

/// The SCCs that may be used.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Usable {
    pub all: bool,
    pub names: BTreeSet<String>,
}

impl Usable {
    pub fn contains(&self, scc: &str) -> bool {
        self.all || self.names.contains(scc)
    }

    pub fn add(&mut self, other: &Self) {
        self.all |= other.all;
        self.names.extend(other.names.iter().cloned());
    }
}

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Rbac {
    roles: BTreeMap<RoleName, Usable>,
    /// By subject, and by the namespace in which the binding holds; `None` is all of them.
    bound: BTreeMap<Subject, BTreeMap<Option<String>, BTreeSet<RoleName>>>,
}

impl Rbac {
    pub fn add_role(&mut self, name: RoleName, role: &Role) {
        // Until a controller fills it in, an aggregated role does not show what it grants.
        if role.aggregation_rule.is_some() && role.rules.is_empty() {
            return;
        }
        let has = |list: &[String], wanted: &str| list.iter().any(|item| item == wanted || item == "*");
        let mut usable = Usable::default();
        for rule in &role.rules {
            if has(&rule.api_groups, "security.openshift.io")
                && has(&rule.resources, "securitycontextconstraints")
                && has(&rule.verbs, "use")
            {
                usable.all |= rule.resource_names.is_empty();
                usable.names.extend(rule.resource_names.iter().cloned());
            }
        }
        self.roles.insert(name, usable);
    }

    /// `namespace` is `None` for a ClusterRoleBinding. A service account without a namespace is in `home`.
    pub fn add_binding(&mut self, namespace: Option<&str>, home: &str, binding: Binding) {
        let role_namespace = namespace.filter(|_| binding.role_ref.kind == "Role");
        let role = RoleName { namespace: role_namespace.map(str::to_owned), name: binding.role_ref.name };
        for Reference { kind, name, namespace: own } in binding.subjects {
            let subject = match kind.as_str() {
                "ServiceAccount" => Subject::Account(if own.is_empty() { home.to_owned() } else { own }, name),
                "Group" | "SystemGroup" => Subject::Group(name),
                _ => Subject::User(name),
            };
            let by_namespace = self.bound.entry(subject).or_default();
            by_namespace.entry(namespace.map(str::to_owned)).or_default().insert(role.clone());
        }
    }

    pub fn role(&self, name: &RoleName) -> Option<&Usable> {
        self.roles.get(name)
    }

    /// The roles that `subject` has in `namespace`.
    pub fn roles_of(&self, subject: &Subject, namespace: &str) -> impl Iterator<Item = &RoleName> {
        let bound = self.bound.get(subject);
        let scopes = bound.map(|bound| [bound.get(&None), bound.get(&Some(namespace.to_owned()))]);
        scopes.into_iter().flatten().flatten().flatten()
    }

    /// The service accounts of `namespace` that some binding names.
    pub fn accounts_in<'a>(&'a self, namespace: &'a str) -> impl Iterator<Item = &'a Subject> {
        let from = self.bound.range(Subject::Account(namespace.to_owned(), String::new())..);
        from.map(|(subject, _)| subject)
            .take_while(move |subject| matches!(subject, Subject::Account(own, _) if own == namespace))
    }
}

/// What a role that every cluster has grants. `None` for any other role.
pub fn built_in(role: &RoleName) -> Option<Usable> {
    const WITHOUT_SCCS: [&str; 8] = [
        "admin",
        "edit",
        "view",
        "basic-user",
        "cluster-reader",
        "cluster-monitoring-view",
        "extension-apiserver-authentication-reader",
        "self-provisioner",
    ];
    let name = role.name.as_str();
    match name.strip_prefix("system:openshift:scc:").filter(|_| role.namespace.is_none()) {
        Some(scc) => Some(Usable { all: false, names: [scc.to_owned()].into() }),
        None if name == "cluster-admin" && role.namespace.is_none() => Some(Usable { all: true, ..Usable::default() }),
        None => (WITHOUT_SCCS.contains(&name) || name.starts_with("system:")).then(Usable::default),
    }
}
