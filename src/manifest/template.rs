//! OpenShift Templates, filled in as `oc process` does when it is given no parameters.

use std::borrow::Cow;
use std::collections::HashMap;

use super::limits::max_copied_bytes;
use super::node::Node;
use super::problem::Fault;

/// The JSON of the Template's `objects`, each value on its line. A parameter without a default stays as `${NAME}`.
pub fn process(template: Node, objects: Node) -> Result<String, Fault> {
    let defaults: HashMap<_, _> = template
        .items_at("/parameters")
        .filter_map(|parameter| Some((parameter.text_at("/name")?, parameter.get("value")?)))
        .collect();
    let (mut json, mut rest) = (String::new(), objects.json);
    while let Some((before, after)) = rest.split_once("${") {
        json.push_str(before);
        let name = after.strip_prefix('{').unwrap_or(after);
        let (name, tail) = name.split_at(name.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(0));
        rest = match (defaults.get(name), after.starts_with('{')) {
            // `"${{NAME}}"` stands for a value of any type, and loses its quotes.
            (Some(value), true) if json.ends_with('"') && tail.starts_with("}}\"") => {
                json.pop();
                json.push_str(&as_any_type(*value));
                &tail[3..]
            }
            (Some(value), false) if tail.starts_with('}') && !value.is_map() && !value.is_list() => {
                json.push_str(
                    value.json.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(value.json),
                );
                &tail[1..]
            }
            _ => {
                json.push_str("${");
                after
            }
        };
        if json.len() > max_copied_bytes(template.json.len()) {
            return Err(Fault::new(
                objects.line,
                "parameters copy more than the limit of ten times the Template's size",
            ));
        }
    }
    Ok(json + rest)
}

fn as_any_type(value: Node<'_>) -> Cow<'_, str> {
    let parsed = value.text().and_then(|text| serde_json::from_str::<serde_json::Value>(&text).ok());
    parsed.map_or(value.json.into(), |parsed| parsed.to_string().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parameters_take_their_defaults_as_text_or_as_any_type() {
        let json = r#"{"parameters": [{"name": "A", "value": "x\"y"}, {"name": "ID", "value": "1001"}, {"name": "B"}],
            "objects": ["${A}-${ID}", "${{ID}}", "${{A}}", "${B}", "${"]}"#;
        let template = Node::new(json, 1);
        let objects = process(template, template.get("objects").unwrap()).unwrap();
        assert_eq!(objects, r#"["x\"y-1001", 1001, "x\"y", "${B}", "${"]"#);
    }
}
