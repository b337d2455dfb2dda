//! prow
