//! The forms for people and for pull requests.

use serde_json::{Value, json};

use super::fixture::*;
use crate::harness::*;

fn with_a_refusal_and_a_mistake(file: &str) -> Denylens {
    let denylens = Denylens::new();
    denylens.write(file, [plain("web"), on_host_network("agent"), "a: [\n".to_owned()].join("---\n"));
    denylens
}

#[test]
fn people_get_a_compilers_lines() {
    let ended = with_a_refusal_and_a_mistake("app.yaml").run(&["check", "app.yaml", "-n", "shop"]).expect(1);
    let lines = [
        "app.yaml:1: admitted: Deployment shop/web, under restricted-v2\n",
        "app.yaml:14: refused: Deployment shop/agent\n",
        "  app.yaml:22: the pod uses the host's network\n",
        "\nAssumed\n",
    ];
    assert_says(&ended.out, &lines);
    assert_says(&ended.err, &["2 workloads: 1 admitted, 1 refused, and 1 error in the input."]);
}

#[test]
fn sarif_puts_each_result_on_the_line_of_its_field() {
    let denylens = with_a_refusal_and_a_mistake("my app.yaml");
    denylens.run(&["check", "./my app.yaml", "--output", "out.sarif"]).expect(1);
    let log: Value = serde_json::from_str(&denylens.read("out.sarif")).unwrap();
    let results = log["runs"][0]["results"].as_array().unwrap();
    assert_eq!(cells(results, "ruleId level"), ["bad_input error", "scc error"]);
    let place = json!({"artifactLocation": {"uri": "my%20app.yaml"}, "region": {"startLine": 22}});
    assert_eq!(results[1]["locations"][0]["physicalLocation"], place);
}

#[test]
fn github_gets_one_command_for_each_annotation_whatever_the_names_hold() {
    let denylens = Denylens::new();
    denylens.write("a,b.yaml", on_host_network("\"x%\\n::stop-commands::x\""));
    let out = denylens.run(&["check", "a,b.yaml", "--format", "github"]).expect(1).out;
    assert!(out.starts_with("::error file=a%2Cb.yaml,line=9,title=") && out.lines().count() == 1, "{out}");
    assert_says(&out, &["x%25%0A::stop-commands::x"]);
}

#[test]
fn what_helm_piped_in_is_annotated_on_its_template() {
    let rendered = [format!("---\n# Source: shop/templates/agent.yaml\n{}", on_host_network("agent"))];
    assert_says(&check(&rendered, "--format github").out, &["file=shop/templates/agent.yaml,line=1,"]);
    assert_says(&check(&rendered, "").out, &["<stdin>:3: refused: Deployment agent, from shop/templates/agent.yaml"]);
}
