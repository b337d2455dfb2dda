//! The tests that run the real binary. They are one program, because each further one would link DataFusion again.

mod bucket;
mod harness;
mod marks;
mod minio;

mod browser;
mod cases;
mod check;
#[cfg(feature = "cluster")]
mod cluster;
mod docs;
mod explain;
mod faults;
mod fetch;
mod forecast;
mod forms;
mod gate;
mod histories;
mod layering;
mod nightly;
mod prow;
mod readers;
mod real_api_server;
mod recipes;
mod regressions;
mod released;
mod report;
mod run_folder;
mod sql;
mod store;
