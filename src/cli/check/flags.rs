//! The flags of `check`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantNames;

use crate::admission::Platform;
use crate::check::{Options, Way, version};
use crate::model::Level;

/// Say whether workloads will be admitted, with no cluster, and print a fix that works
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  denylens check deploy/ -n shop --release 4.20
  helm template shop ./chart -n shop | denylens check -n shop
  denylens check must-gather.tar.gz --level restricted
  denylens check deploy.yaml -n shop --fix pod > fixed.yaml
  denylens check deploy/ -n shop --format github

Exit status:
  0  no workload is refused
  1  a workload is refused
  2  none is refused, but the input has a mistake or holds no workload")]
pub struct Args {
    /// Manifests, folders, operator bundles or dumps. Without any, or with -, standard input is read
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The namespace of objects that name none
    #[arg(long, short, value_name = "NAME", value_parser = namespace)]
    namespace: Option<String>,
    /// The OpenShift release, whose default SCCs and rules apply [default: a dump's own, else the newest]
    #[arg(long, value_name = "X.Y", value_parser = release)]
    release: Option<Platform>,
    /// Judge for this version of plain Kubernetes, which has no SCCs
    #[arg(long, value_name = "1.N", value_parser = kubernetes, conflicts_with_all = ["release", "scc"])]
    kubernetes: Option<Platform>,
    /// The SCCs that every service account may use, in place of the release's. The input's grants add to them
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    scc: Option<Vec<String>>,
    /// The Pod Security level to enforce, whatever the namespaces' labels say
    #[arg(long, value_parser = one_of::<Level>(), ignore_case = true)]
    level: Option<Level>,
    /// The level to enforce in namespaces without a label
    #[arg(long, value_name = "LEVEL", value_parser = one_of::<Level>(), ignore_case = true)]
    default_level: Option<Level>,
    /// Print the objects to apply: the changed workloads, or the namespace, RBAC and SCC that admit them as they are
    #[arg(long, value_name = "WAY", value_parser = one_of::<Way>())]
    pub fix: Option<Way>,
}

impl Args {
    pub fn options(&self) -> Options {
        let names = |list: &Vec<String>| {
            list.iter().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).collect()
        };
        Options {
            platform: self.release.or(self.kubernetes),
            namespace: self.namespace.clone(),
            default_grants: self.scc.as_ref().map(names),
            level: self.level,
            default_level: self.default_level,
        }
    }
}

pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + std::str::FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS.iter().copied()).try_map(|word| word.parse::<T>())
}

pub fn namespace(name: &str) -> Result<String, &'static str> {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let is_valid = (1..=63).contains(&name.len()) && name.chars().all(is_allowed);
    is_valid.then(|| name.to_owned()).ok_or("a namespace's name has up to 63 lower-case letters, digits and dashes")
}

fn release(version: &str) -> Result<Platform, &'static str> {
    version::openshift(version).ok_or("give an OpenShift release such as 4.20; --kubernetes takes 1.N")
}

fn kubernetes(version: &str) -> Result<Platform, &'static str> {
    version::kubernetes(version).ok_or("give a version of Kubernetes such as 1.34; --release takes OpenShift's")
}
