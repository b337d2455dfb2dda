//! The tests that run the real binary. They are one program, because each further one would link DataFusion again.

mod bucket;
mod harness;
mod minio;

mod browser;
#[cfg(feature = "cluster")]
mod cluster;
mod docs;
mod explain;
mod faults;
mod fetch;
mod forms;
mod layering;
mod real_api_server;
mod regressions;
mod report;
mod sql;
mod store;
