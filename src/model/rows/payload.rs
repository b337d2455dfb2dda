//! The rows of a payload.

use crate::model::record::record;

record! {
    /// One image of a payload.
    Image {
        /// The payload.
        payload: String,
        /// The image's name in the payload.
        image: String,
        /// The repository that it is built from, as `org/name`.
        repo: Option<String>,
        /// The commit that it is built from.
        commit_id: Option<String>,
        /// `sha256:` and the image's digest.
        digest: Option<String>,
    }

    /// One payload, as the release controller last described it.
    Payload {
        /// The payload.
        payload: String,
        /// Its stream.
        stream: Option<String>,
        /// `Pending`, `Ready`, `Accepted`, `Rejected` or `Failed`.
        phase: Option<String>,
        /// The payload that its changelog starts from.
        previous_payload: Option<String>,
    }

    /// One attempt of a job that the release controller ran on a payload.
    PayloadJob {
        /// The payload.
        payload: String,
        /// The release controller's short name for the job.
        name: String,
        /// The payload is rejected if this job fails.
        blocking: bool,
        /// `Succeeded`, `Failed` or `Pending`. An attempt that was retried is `Failed`.
        state: Option<String>,
        /// The attempt, from 1.
        attempt: i64,
        /// The run. An aggregator has one row for each of its children.
        run_id: Option<String>,
        /// The Prow page of the attempt.
        url: Option<String>,
    }

    /// One pull request in a payload's changelog.
    PullRequest {
        /// The payload.
        payload: String,
        /// The repository, as `org/name`.
        repo: String,
        /// The pull request's number.
        number: Option<i64>,
        /// Its title.
        subject: String,
        /// Its page.
        url: Option<String>,
    }
}
