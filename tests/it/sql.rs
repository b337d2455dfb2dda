//! `rank`, `sql` and the named queries: their answers, their forms and their limits.

use crate::harness::*;

/// `INSTA_UPDATE=always` writes the snapshots again. Read the difference before committing it.
#[test]
fn every_named_query_gives_its_reviewed_answer() {
    let denylens = Denylens::with_sample();
    let novel =
        r#"pods "web-x7k2p" is forbidden: violates PodSecurity "baseline:v1.99": time travel (pod must not set it)"#;
    denylens.run_on(novel, &["ingest", "-"]).expect(0);
    denylens.ok(&["ingest", project("tests/data/forms/audit.log.gz").to_str().unwrap()]);
    for name in cells(&denylens.rows(&["query"]), "name") {
        let answer = denylens.ok(&["query", &name, "--format", "csv"]);
        assert!(answer.lines().count() > 1, "{name} has no rows to review");
        insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!(name.as_str(), answer);
        });
    }
}

#[test]
fn parameters_and_flags_are_values_and_never_sql() {
    let (denylens, hostile) = (Denylens::with_sample(), "x' or '1'='1");
    assert_eq!(denylens.rows(&["query", "owners", "--param", "signature=rabbitmq-%"]).len(), 1);
    assert!(denylens.rows(&["query", "owners", "--param", &format!("signature={hostile}")]).is_empty());
    assert!(denylens.rows(&["rank", "jobs", "--job", hostile]).is_empty());
    assert!(denylens.rows(&["rank", "jobs", "--job", "%"]).is_empty());
    assert_says(&denylens.refusal(&["query", "owners", "--param", "name=x"]), &["it takes signature"]);
}

#[test]
fn a_ranking_counts_merged_code_and_says_what_it_left_out() {
    let denylens = Denylens::with_sample();
    let ended = denylens.run(&["rank", "namespaces", "--limit", "0"]).expect(0);
    assert!(ended.err.contains("left out 1 presubmit run") && !ended.out.contains("ledger"), "{}", ended.err);
    let ledger = denylens.rows(&["rank", "namespaces", "--job-type", "presubmit"]);
    let counts = cells(&ledger, "namespace blocked_runs healed_runs affected_runs observed_runs");
    assert!(counts.contains(&"ledger 1 0 1 1".to_owned()), "three workloads in one run count once: {counts:?}");
    assert_says(&denylens.run(&["rank", "namespaces", "--release", "4.9"]).expect(0).err, &["select no run"]);
}

#[test]
fn every_format_keeps_text_as_text() {
    let (denylens, query) = (Denylens::with_sample(), "select '=1|<b>' || chr(27) as a, -1 as b, null as c");
    for (format, expected) in [
        ("csv", "a,b,c\n'=1|<b>\x1b,-1,\n"),
        ("ndjson", "{\"a\":\"=1|<b>\\u001b\",\"b\":-1,\"c\":null}\n"),
        ("markdown", "| a | b | c |\n|---|--:|---|\n| =1\\|&lt;b&gt;\\\\u{1b} | -1 |  |\n"),
    ] {
        assert_eq!(denylens.ok(&["sql", query, "--format", format]), expected);
    }
    assert_says(&denylens.ok(&["sql", query]), &["=1|<b>\\u{1b}"]);
    denylens.ok(&["sql", query, "--output", "answer.parquet"]);
    assert!(std::fs::read(denylens.path("answer.parquet")).unwrap().ends_with(b"PAR1"));
}

#[test]
fn sql_cannot_write_or_read_other_files() {
    let denylens = Denylens::with_sample();
    for statement in [
        "drop table runs",
        "copy runs to 'stolen.parquet'",
        "explain analyze copy runs to 'stolen.parquet'",
        "create external table x stored as csv location 'denylens-store/snapshot.json'",
        "set datafusion.catalog.default_schema = 'x'",
    ] {
        assert_says(&denylens.refusal(&["sql", statement]), &["read-only"]);
    }
    assert!(!denylens.path("stolen.parquet").exists());
    assert_says(&denylens.refusal(&["sql", "select outcom from breakages"]), &["did you mean outcome?"]);
    assert_says(&denylens.refusal(&["sql", "select 1 from breakage"]), &["did you mean breakages?"]);
}

#[test]
fn a_query_that_outgrows_its_memory_says_so() {
    let hungry = "select cardinality(array_agg(a.message || b.run_id)) from denials a, denials b";
    assert_says(&Denylens::with_sample().refusal(&["sql", hungry, "--memory-limit", "1M"]), &["--memory-limit"]);
}

#[test]
fn a_closed_pipe_is_a_quiet_success() {
    let line = "denylens sql 'select * from generate_series(1, 100000000)' --format csv | head -n2";
    let ended = Denylens::with_sample().shell(line).expect(0);
    assert_eq!((&*ended.out, &*ended.err), ("value\n1\n", ""));
}

#[test]
fn tables_fit_the_terminal() {
    let denylens = Denylens::with_sample().with("COLUMNS", "100");
    for command in [&["rank", "workloads"][..], &["flakes"], &["query"], &["sql", "select * from denials limit 2"]] {
        let shown = denylens.ok(command);
        assert!(shown.lines().all(|line| line.chars().count() <= 100), "{shown}");
    }
}

#[test]
fn the_catalog_describes_the_columns_that_sql_has() {
    let denylens = Denylens::with_sample();
    let mut described = Vec::new();
    for table in cells(&denylens.rows(&["sql", "\\d"]), "name") {
        let columns = denylens.rows(&["sql", &format!("\\d {table}")]);
        assert!(cells(&columns, "description").iter().all(|text| text.ends_with('.')), "{table}");
        described.extend(cells(&columns, "name").iter().map(|column| format!("{table} {column}")));
    }
    described.sort();
    let actual = "select table_name, column_name from information_schema.columns where table_schema = 'public'";
    assert_eq!(described, denylens.sql(actual));
}

#[test]
fn more_events_are_kept_on_request() {
    let types = |events| {
        let denylens = Denylens::new();
        denylens.ok(&["ingest", "--events", events, &sample(&format!("origin-ci-test/logs/{OLM_JOB}/{OLM_GOOD}"))]);
        denylens.sql("select distinct type from events").join(" ")
    };
    assert_eq!(["breakages", "warnings", "all"].map(types), ["", "Warning", "Normal Warning"]);
}
