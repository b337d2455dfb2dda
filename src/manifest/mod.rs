//! Manifests to objects, each with its file and line.
