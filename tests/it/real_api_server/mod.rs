//! Verdicts and advice on Pod Security, put to a real API server. `tests/prove-advice.sh` installs one and runs these.

mod advice;
mod check;
mod pods;
mod server;
