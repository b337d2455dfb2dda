//! Workloads to verdicts.
