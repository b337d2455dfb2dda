//! What the user says about the cluster, beside the input.

use crate::admission::Platform;
use crate::model::Level;

#[derive(Debug, Default, Clone)]
pub struct Options {
    /// Without one, a dump's own is taken, or else the newest release.
    pub platform: Option<Platform>,
    /// The namespace of objects that name none.
    pub namespace: Option<String>,
    /// The SCCs that everyone may use, in place of the release's.
    pub default_grants: Option<Vec<String>>,
    pub level: Option<Level>,
    pub default_level: Option<Level>,
}
