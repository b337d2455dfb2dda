//! The fields of a workload that admission reads: where each belongs, and what its value must be.

use Shape::{Any, Boolean, List, Map, Number, OneOf, Text, TextMap};

/// What a value must be.
#[derive(Clone, Copy)]
pub enum Shape {
    /// Anything, because admission does not read it.
    Any,
    Boolean,
    /// A user id, a group id or a port.
    Number,
    Text,
    OneOf(&'static [&'static str]),
    List(&'static Shape),
    /// Labels or annotations.
    TextMap,
    Map(&'static Place),
}

/// A map with named fields.
pub struct Place {
    /// How a message names it.
    pub name: &'static str,
    pub fields: &'static [(&'static str, Shape)],
    /// Whether these are all its fields. Elsewhere, a field that is not listed is taken to be valid.
    pub is_complete: bool,
}

impl Place {
    pub fn field(&self, name: &str) -> Option<Shape> {
        self.fields.iter().find(|(field, _)| *field == name).map(|(_, shape)| *shape)
    }
}

const fn complete(name: &'static str, fields: &'static [(&'static str, Shape)]) -> Place {
    Place { name, fields, is_complete: true }
}

const fn partial(name: &'static str, fields: &'static [(&'static str, Shape)]) -> Place {
    Place { name, fields, is_complete: false }
}

/// The places whose fields get misplaced, in the order in which a message offers them.
pub const HOMES: [&Place; 4] = [&CONTAINER_CONTEXT, &POD_CONTEXT, &POD_SPEC, &CONTAINER];

pub const CRON_JOB: Place = partial("the workload", &[("metadata", Map(&METADATA)), ("spec", Map(&CRON_JOB_SPEC))]);
const CRON_JOB_SPEC: Place = partial("the CronJob's spec", &[("jobTemplate", Map(&CONTROLLER))]);

pub const CONTROLLER: Place = partial("the workload", &[("metadata", Map(&METADATA)), ("spec", Map(&CONTROLLER_SPEC))]);
const CONTROLLER_SPEC: Place = partial("the workload's spec", &[("template", Map(&TEMPLATE))]);
pub const TEMPLATE: Place = complete("the pod's template", &[("metadata", Map(&METADATA)), ("spec", Map(&POD_SPEC))]);

pub const POD: Place = partial("the Pod", &[("metadata", Map(&METADATA)), ("spec", Map(&POD_SPEC))]);

/// Any object that is no workload.
pub const OBJECT: Place = partial("the object", &[("metadata", Map(&METADATA))]);

const METADATA: Place =
    partial("metadata", &[("name", Text), ("namespace", Text), ("labels", TextMap), ("annotations", TextMap)]);

pub const POD_SPEC: Place = partial(
    "the pod's spec",
    &[
        ("automountServiceAccountToken", Boolean),
        ("containers", List(&Map(&CONTAINER))),
        ("ephemeralContainers", List(&Map(&CONTAINER))),
        ("hostIPC", Boolean),
        ("hostNetwork", Boolean),
        ("hostPID", Boolean),
        ("hostUsers", Boolean),
        ("initContainers", List(&Map(&CONTAINER))),
        ("os", Map(&complete("os", &[("name", OneOf(&["linux", "windows"]))]))),
        ("securityContext", Map(&POD_CONTEXT)),
        ("serviceAccount", Text),
        ("serviceAccountName", Text),
        ("volumes", List(&Map(&VOLUME))),
    ],
);

/// A volume without a source is an `emptyDir`, so a misspelt `hostPath` would pass for one.
const VOLUME: Place = partial(
    "a volume",
    &[("name", Text), ("configMap", Any), ("emptyDir", Any), ("hostPath", Any), ("persistentVolumeClaim", Any)],
);

const CONTAINER: Place = partial(
    "a container",
    &[("name", Text), ("image", Text), ("ports", List(&Map(&PORT))), ("securityContext", Map(&CONTAINER_CONTEXT))],
);

const PORT: Place = complete(
    "a port",
    &[("containerPort", Number), ("hostIP", Any), ("hostPort", Number), ("name", Any), ("protocol", Any)],
);

const POD_CONTEXT: Place = complete(
    "the pod's securityContext",
    &[
        ("appArmorProfile", Map(&APPARMOR)),
        ("fsGroup", Number),
        ("fsGroupChangePolicy", Text),
        ("runAsGroup", Number),
        ("runAsNonRoot", Boolean),
        ("runAsUser", Number),
        ("seLinuxChangePolicy", Text),
        ("seLinuxOptions", Map(&SELINUX)),
        ("seccompProfile", Map(&SECCOMP)),
        ("supplementalGroups", List(&Number)),
        ("supplementalGroupsPolicy", Text),
        ("sysctls", List(&Map(&complete("a sysctl", &[("name", Text), ("value", Text)])))),
        ("windowsOptions", Map(&WINDOWS)),
    ],
);

pub const CONTAINER_CONTEXT: Place = complete(
    "a container's securityContext",
    &[
        ("allowPrivilegeEscalation", Boolean),
        ("appArmorProfile", Map(&APPARMOR)),
        ("capabilities", Map(&complete("capabilities", &[("add", List(&Text)), ("drop", List(&Text))]))),
        ("privileged", Boolean),
        ("procMount", OneOf(&["Default", "Unmasked"])),
        ("readOnlyRootFilesystem", Boolean),
        ("runAsGroup", Number),
        ("runAsNonRoot", Boolean),
        ("runAsUser", Number),
        ("seLinuxOptions", Map(&SELINUX)),
        ("seccompProfile", Map(&SECCOMP)),
        ("windowsOptions", Map(&WINDOWS)),
    ],
);

const PROFILE: &[(&str, Shape)] =
    &[("type", OneOf(&["RuntimeDefault", "Localhost", "Unconfined"])), ("localhostProfile", Text)];
const SECCOMP: Place = complete("seccompProfile", PROFILE);
const APPARMOR: Place = complete("appArmorProfile", PROFILE);

const SELINUX: Place = complete("seLinuxOptions", &[("level", Text), ("role", Text), ("type", Text), ("user", Text)]);

const WINDOWS: Place = complete(
    "windowsOptions",
    &[
        ("gmsaCredentialSpec", Text),
        ("gmsaCredentialSpecName", Text),
        ("hostProcess", Boolean),
        ("runAsUserName", Text),
    ],
);
