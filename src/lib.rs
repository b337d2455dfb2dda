//! denylens finds, ranks and explains the pods that Pod Security Admission and security context constraints refuse in
//! OpenShift CI. It is a command-line tool; its one library function is the grammar of denial messages, [`parse`].
//!
//! ```
//! use denylens::{Mechanism, Rule};
//!
//! let log = r#"err="pods \"agent-\" is forbidden: unable to validate against any security context constraint:
//!     [provider \"anyuid\": Forbidden: not usable by user or serviceaccount, provider restricted-v2:
//!     .containers[0].runAsUser: Invalid value: 999: must be in the ranges: [1000620000, 1000629999]]" worker=3"#;
//!
//! let [refusal] = &denylens::parse(log)[..] else { panic!("one denial") };
//! assert_eq!(refusal.mechanism, Mechanism::Scc);
//! assert_eq!(refusal.name.as_deref(), Some("agent-"));
//! assert_eq!(refusal.unusable_sccs, ["anyuid"]);
//! assert_eq!(refusal.violations[0].rule, Rule::RunAsUser);
//! assert_eq!(refusal.violations[0].value.as_deref(), Some("999"));
//! assert!(refusal.message.ends_with("1000629999]]"));
//! ```
//!
//! Everything else is private, because what is public is promised. Inside, data flows one way:
//!
//! ```text
//! source → extract (with grammar) → judge → store → query → review (with detect) → report → cli
//! manifest → check (with admission and advice, which judge and review use too) → cli
//! ```
//!
//! `docs/architecture.md` says what each stage does and may import.

mod admission;
mod advice;
mod check;
mod cli;
mod detect;
mod extract;
mod grammar;
mod ingest;
mod judge;
mod manifest;
mod model;
mod query;
mod report;
mod review;
mod schema;
mod source;
mod store;
mod text;

#[doc(hidden)]
pub use cli::main;
pub use grammar::parse;
pub use model::{Level, Mechanism, Mode, Refusal, Rule, Violation};
