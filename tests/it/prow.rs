//! Runs and release controllers as OpenShift CI really has them. All of the data here is made up.

use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

use crate::bucket::{Bucket, Fault};
use crate::harness::*;

const TAG: &str = "4.22.0-0.nightly-2026-12-20-090000";
const ARM_TAG: &str = "4.22.0-0.nightly-arm64-2026-12-18-010101";
const JOB: &str = "periodic-ci-example-main-nightly-4.22-e2e-aws";
const GATHERED: &str = "artifacts/e2e/gather-extra/artifacts";

/// A finished run in the stand-in for GCS.
struct Run<'a> {
    bucket: &'a Bucket,
    folder: String,
}

impl<'a> Run<'a> {
    /// Runs with a higher `number` are newer.
    fn new(bucket: &'a Bucket, job: &str, number: u64) -> Self {
        let run = Self { bucket, folder: format!("made-up/logs/{job}/{}", 2_134_567_890_000_000_000 + number) };
        run.with("finished.json", json!({"timestamp": 1_797_760_000, "result": "SUCCESS"}))
    }

    fn with(self, path: &str, body: impl ToString) -> Self {
        self.bucket.put(&format!("{}/{path}", self.folder), body.to_string());
        self
    }

    fn with_objects(self, file: &str, object: Value) -> Self {
        self.with(&format!("{GATHERED}/{file}"), json!({"apiVersion": "v1", "kind": "List", "items": [object]}))
    }

    fn with_cluster(self, version: &str) -> Self {
        let about = json!({"kind": "Pod", "namespace": "shop", "name": "web"});
        let event = json!({"kind": "Event", "metadata": {"name": "e"}, "involvedObject": about, "reason": "Pulled", "message": "Pulled"});
        let status = json!({"history": [{"version": version}]});
        self.with_objects("events.json", event).with_objects(
            "clusterversion.json",
            json!({"kind": "ClusterVersion", "metadata": {"name": "version"}, "status": status}),
        )
    }

    fn with_images(self, name: &str, version: &str) -> Self {
        let list = json!({"kind": "ImageStream", "metadata": {"name": version}, "spec": {"tags": [{"name": name}]}});
        self.with(&format!("artifacts/release/artifacts/release-images-{name}"), list)
    }

    fn id(&self) -> &str {
        self.folder.rsplit('/').next().unwrap()
    }

    fn page(&self) -> String {
        format!("https://prow.example/view/gs/{}", self.folder)
    }

    fn ingested(&self) -> Denylens {
        let denylens = self.bucket.client();
        denylens.ok(&["ingest", "--quiet", &self.page()]);
        denylens
    }
}

/// Serves a payload's page, and returns its address.
fn serve_payload(bucket: &Bucket, stream: &str, tag: &str, mut reply: Value) -> String {
    reply["name"] = json!(tag);
    bucket.put(&format!("/api/v1/releasestream/{stream}/release/{tag}"), reply.to_string());
    format!("{}/releasestream/{stream}/release/{tag}", bucket.url)
}

#[test]
fn an_aggregators_runs_come_from_its_configuration_or_else_from_its_one_line_of_junit() {
    let bucket = Bucket::start();
    let [first, second] = [1, 2].map(|number| Run::new(&bucket, JOB, number).with_cluster(TAG));
    let padding = format!("<testcase name=\"{}\"/>", "x".repeat(1000)).repeat(22_000);
    let junit =
        format!("<testsuite>{padding}<system-out>- humanurl: &#34;{}&#34;&#xA;</system-out></testsuite>", first.page());
    let aggregator = Run::new(&bucket, "aggregated-aws", 3).with("artifacts/a/junit-aggregated.xml", junit);
    assert_eq!(aggregator.ingested().sql("select run_id from runs"), [first.id()]);

    let configuration =
        format!("unfinishedjobs:\n- humanurl: {}\nfinishedjobs:\n- humanurl: {}\n", second.page(), first.page());
    bucket.take_targets();
    let denylens = aggregator.with("artifacts/a/aggregation-config.yaml", configuration).ingested();
    assert_eq!(denylens.sql("select run_id from runs"), [first.id(), second.id()]);
    assert!(!bucket.take_targets().iter().any(|target| target.ends_with(".xml")));
}

#[test]
fn a_run_of_another_architecture_has_the_payload_that_it_installed() {
    let (bucket, job) = (Bucket::start(), "periodic-ci-example-multiarch-main-nightly-4.22-e2e-aws-arm64");
    let installed = |run: &Run| {
        run.ingested().sql("select payload, architecture, image from runs left join images using (payload)")
    };
    let run = Run::new(&bucket, job, 1).with_images("latest", TAG);
    assert_eq!(installed(&run), ["null arm64 null"], "amd64's payload is no guess at arm64's");
    let run = run.with_images("arm64-latest", ARM_TAG);
    assert_eq!(installed(&run), [format!("{ARM_TAG} arm64 arm64-latest")]);

    let variables = [("RELEASE_IMAGE_LATEST", TAG), ("RELEASE_IMAGE_ARM64_LATEST", ARM_TAG)]
        .map(|(name, tag)| json!({"name": name, "value": format!("registry.example/release:{tag}")}));
    let run = run.with("prowjob.json", json!({"spec": {"pod_spec": {"containers": [{"env": variables}]}}}));
    assert_eq!(installed(&run), [format!("{ARM_TAG} arm64 arm64-latest")]);

    let stable = Run::new(&bucket, job, 2).with_images("latest", "4.22.3").with_images("arm64-latest", "4.22.3");
    assert_eq!(installed(&stable), ["4.22.3 arm64 arm64-latest"]);
}

#[test]
fn the_cluster_says_which_release_ran_unless_its_upgrade_never_began() {
    let bucket = Bucket::start();
    for (job, version, expected) in [
        ("periodic-ci-example-widgets-release-5.3-e2e-aws", TAG, format!("4.22 {TAG} ovn")),
        ("periodic-ci-example-backup-1.4-ocp4.22-aws", TAG, format!("4.22 {TAG} ovn")),
        ("periodic-ci-example-nightly-4.12-upgrade-from-stable-4.11-e2e-aws", "4.11.9", "4.12 null sdn".to_owned()),
    ] {
        let denylens = Run::new(&bucket, job, 1).with_cluster(version).ingested();
        assert_eq!(denylens.sql("select release, payload, network from runs"), [expected], "{job}");
    }
}

#[test]
fn a_dump_has_the_platform_and_network_of_its_objects() {
    let denylens = Denylens::new();
    let object = |kind: &str, status: Value| {
        json!({"apiVersion": "config.openshift.io/v1", "kind": kind, "metadata": {"name": "cluster"}, "status": status})
            .to_string()
    };
    let infrastructure = json!({"platformStatus": {"type": "VSphere"}, "controlPlaneTopology": "SingleReplica"});
    denylens.write("dump/infrastructures.json", object("Infrastructure", infrastructure));
    denylens.write("dump/networks.json", object("Network", json!({"networkType": "OpenShiftSDN"})));
    denylens.write("dump/events.yaml.gz", std::fs::read(project("tests/data/forms/events.yaml.gz")).unwrap());
    denylens.ok(&["ingest", "dump"]);
    assert_eq!(denylens.sql("select platform, topology, network from runs"), ["vsphere single sdn"]);
}

#[test]
fn an_aborted_run_waits_for_its_artifacts_but_not_for_ever() {
    let bucket = Bucket::start();
    let aborted = |number, minutes_ago| {
        let ended = (Utc::now() - TimeDelta::minutes(minutes_ago)).timestamp();
        Run::new(&bucket, JOB, number).with("finished.json", json!({"timestamp": ended, "result": "aborted"}))
    };
    let denylens = bucket.client();
    let status = |run: &Run| cells(&denylens.rows(&["ingest", &run.page()]), "status observed").concat();
    let just_now = aborted(1, 5);
    assert_eq!(status(&just_now), "unfinished null");
    assert_eq!(status(&just_now.with_cluster(TAG)), "read true");
    assert_eq!(status(&aborted(2, 600)), "read false");
}

#[test]
fn a_changelog_outlives_a_reply_without_one() {
    let bucket = Bucket::start();
    let (denylens, run) = (bucket.client(), Run::new(&bucket, JOB, 1).with_cluster(TAG));
    let results = json!({"asyncJobs": {"slow": {"state": "Succeeded", "url": run.page()}}});
    let image = json!({"path": "https://git.example/o/r", "commits": [{"subject": "Label it", "pullID": 7}]});
    let timed_out = json!({"from": {"name": ""}, "to": {"name": "", "created": "0001-01-01T00:00:00Z"}});
    let stored =
        || denylens.sql("select phase, previous_payload, number from payloads join pull_requests using (payload)");
    for (phase, changelog) in
        [("Ready", json!({"from": {"name": "4.21.9"}, "updatedImages": [image]})), ("Accepted", timed_out)]
    {
        let reply = json!({"phase": phase, "results": results, "changeLogJson": changelog});
        denylens.ok(&["ingest", &serve_payload(&bucket, "4.22.0-0.nightly", TAG, reply)]);
        assert_eq!(stored(), [format!("{phase} 4.21.9 7")]);
    }
    assert_eq!(denylens.sql("select name, blocking, run_id from payload_jobs"), [format!("slow false {}", run.id())]);

    let page = serve_payload(&bucket, "4.22.0-0.nightly", TAG, json!({"phase": "Rejected"}));
    bucket.misbehave(|target, _| target.ends_with(TAG).then(|| Fault::Status(500, String::new())));
    assert_says(&denylens.run(&["ingest", "--retries", "0", &page]).expect(0).err, &["changelog could not be fetched"]);
    assert_eq!(stored(), ["Rejected 4.21.9 7"]);
}

#[test]
fn a_window_holds_for_tags_without_a_date() {
    let bucket = Bucket::start();
    let days = [("4.21.3", 20), ("4.21.2", 12), ("4.21.1", 5), ("4.21.0", 1), ("4.20.9", 14), ("4.20.8", 2)];
    for (tag, day) in days {
        let changelog = json!({"to": {"name": tag, "created": format!("2026-11-{day:02}T10:00:00Z")}});
        serve_payload(&bucket, "4-stable", tag, json!({"changeLogJson": changelog}));
    }
    let later_run = Run::new(&bucket, JOB, 1).page();
    serve_payload(&bucket, "4-stable", "4.22.0", json!({"results": {"blockingJobs": {"aws": {"url": later_run}}}}));
    let tags = Vec::from_iter(days.iter().map(|(tag, _)| *tag).chain(["4.22.0"]).map(|tag| json!({"name": tag})));
    bucket.put("/api/v1/releasestream/4-stable/tags", json!({"tags": tags}).to_string());
    let denylens = bucket.client();
    denylens.ok(&[
        "ingest",
        &format!("{}/releasestream/4-stable", bucket.url),
        "--since",
        "2026-11-10",
        "--until",
        "2026-11-15",
    ]);
    assert_eq!(denylens.sql("select payload from payloads"), ["4.20.9", "4.21.2"]);
    assert!(!bucket.take_targets().iter().any(|target| target.ends_with("4.21.0")), "it follows an older one");
}

#[test]
fn a_streams_latest_is_one_payload() {
    let bucket = Bucket::start();
    serve_payload(&bucket, "4-stable", "4.21.3", json!({"phase": "Accepted"}));
    bucket.put("/api/v1/releasestream/4-stable/latest", json!({"name": "4.21.3"}).to_string());
    for prefix in ["", "/api/v1"] {
        let denylens = bucket.client();
        denylens.ok(&["ingest", &format!("{}{prefix}/releasestream/4-stable/latest", bucket.url)]);
        assert_eq!(denylens.sql("select payload, phase from payloads"), ["4.21.3 Accepted"]);
    }
}

#[test]
fn sixty_like_warnings_are_one_line_whose_command_lists_them() {
    let bucket = Bucket::start();
    for number in 1..=60 {
        Run::new(&bucket, JOB, number).with(&format!("{GATHERED}/events.json"), "");
    }
    let denylens = bucket.client();
    let warnings = denylens.run(&["ingest", "--quiet", &format!("gs://made-up/logs/{JOB}")]).expect(0).err;
    assert!(warnings.lines().count() == 1 && warnings.starts_with("warning: 60 warnings"), "{warnings}");
    let listing = denylens.shell(&format!("{} --format csv", warnings.split('`').nth(1).unwrap())).expect(0).out;
    assert_eq!(listing.lines().count(), 1 + 60);
}

#[test]
fn each_jobs_newest_run_with_a_cluster_gives_its_workloads() {
    let bucket = Bucket::start();
    let template = json!({"spec": {"containers": [{"name": "web"}]}});
    let deployment =
        json!({"kind": "Deployment", "metadata": {"name": "web", "namespace": "shop"}, "spec": {"template": template}});
    let pod = json!({"kind": "Pod", "metadata": {"name": "debug", "namespace": "shop"}, "spec": template["spec"]});
    let with_workloads = |number| {
        let run = Run::new(&bucket, JOB, number).with_cluster(TAG);
        run.with_objects("deployments.json", deployment.clone()).with_objects("pods.json", pod.clone())
    };
    let [oldest, older, newest] = [1, 2, 3].map(with_workloads);
    let _without_cluster = Run::new(&bucket, JOB, 4);
    let (denylens, job) = (bucket.client(), format!("gs://made-up/logs/{JOB}"));
    let read_for_workloads = || denylens.sql("select run_id from runs where array_has(evidence, 'workloads')");
    let downloads = || Vec::from_iter(bucket.take_targets().into_iter().filter(|target| !target.starts_with("list")));
    denylens.ok(&["ingest", &job]);
    assert_eq!(read_for_workloads(), [newest.id()]);
    let mut fetched = downloads();
    assert_eq!(fetched.iter().filter(|target| target.ends_with("pods.json")).count(), 1);
    fetched.sort();
    assert!(fetched.windows(2).all(|pair| pair[0] != pair[1]), "nothing is fetched twice: {fetched:#?}");

    denylens.ok(&["ingest", &job]);
    assert_eq!(downloads(), [""; 0]);

    denylens.ok(&["ingest", &oldest.page()]);
    assert_eq!(read_for_workloads(), [oldest.id(), newest.id()], "a stored run is the newest of this ingest");
    denylens.ok(&["ingest", "--with", "workloads", &job]);
    assert_eq!(read_for_workloads(), [oldest.id(), older.id(), newest.id()]);
}
