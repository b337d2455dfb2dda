//! `denylens check`. All manifests here are made up.

mod bad_input;
mod fixes;
mod fixture;
mod formats;
mod inputs;
mod verdicts;
