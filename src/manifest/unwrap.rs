//! Takes the objects that admission depends on out of a file's lists and Templates.

use super::document::{self, Part};
use super::kinds;
use super::limits::{MAX_OBJECT_BYTES, MAX_PROBLEMS};
use super::node::Node;
use super::object::Object;
use super::problem::{Fault, Location, Problem, excerpt};
use super::template;
use crate::model::ObjectKind;

/// Lists and Templates inside each other.
const MAX_WRAPPERS: usize = 4;

/// What one file holds.
#[derive(Default)]
pub struct Contents {
    pub objects: Vec<Object>,
    pub problems: Vec<Problem>,
    /// The kind of each custom object that has containers, but no pod template in the usual place.
    pub unjudged_kinds: Vec<String>,
}

/// With `is_named`, the user asked for this very file, so a mistake in any of its documents is told.
pub fn read(file: &str, text: &str, is_named: bool) -> Contents {
    let (mut contents, start) = (Contents::default(), Location::start_of(file));
    for document in document::split(text).filter(|document| is_named || document.may_matter()) {
        let location = Location { chart_template: document.chart_template().map(Into::into), ..start.clone() };
        let mut unwrapper = Unwrapper { location, contents: &mut contents };
        document.read(&mut |part| match part {
            Part::Whole(value) => unwrapper.value(value, None, 0),
            Part::Damaged(value, fault) => {
                unwrapper.items_before_damage(value);
                unwrapper.report(fault);
            }
        });
    }
    contents
}

struct Unwrapper<'a> {
    location: Location,
    contents: &'a mut Contents,
}

/// The API's own lists, such as a PodList, leave these two out of their items.
struct ItemType {
    api_version: String,
    kind: String,
}

impl ItemType {
    fn of_list(list: Node) -> Option<Self> {
        let kind = list.text_at("/kind")?.strip_suffix("List").filter(|kind| !kind.is_empty())?.to_owned();
        Some(Self { api_version: list.text_at("/apiVersion")?.into_owned(), kind })
    }

    fn written_into(&self, item: Node) -> String {
        let [api_version, kind] = [&self.api_version, &self.kind].map(|text| serde_json::Value::from(text.as_str()));
        let version =
            if item.get("apiVersion").is_some() { String::new() } else { format!("\"apiVersion\":{api_version},") };
        format!("{{{version}\"kind\":{kind},{}", &item.json[1..])
    }
}

impl Unwrapper<'_> {
    fn report(&mut self, fault: Fault) {
        let problems = &mut self.contents.problems;
        match problems.len() {
            ..MAX_PROBLEMS => problems.push(self.location.problem(fault)),
            MAX_PROBLEMS => {
                problems
                    .push(self.location.problem(Fault::new(fault.line, "this file has more problems from here on")));
            }
            _ => {}
        }
    }

    /// The last item is left out even if it looks whole, because a mistake in YAML can end it early.
    fn items_before_damage(&mut self, value: Node) {
        let list = if value.is_list() { Some(value) } else { value.get("items") };
        let (mut items, item_type) = (list.into_iter().flat_map(Node::items).peekable(), ItemType::of_list(value));
        while let Some(item) = items.next().filter(|_| items.peek().is_some()) {
            self.value(item, item_type.as_ref(), 1);
        }
    }

    fn value(&mut self, value: Node, item_type: Option<&ItemType>, wrappers: usize) {
        if wrappers > MAX_WRAPPERS {
            return self.report(Fault::new(value.line, format!("lists nest more than {MAX_WRAPPERS} deep")));
        } else if value.is_list() {
            return value.items().for_each(|item| self.value(item, None, wrappers + 1));
        }
        let members: Vec<_> = value.members().collect();
        let all = |name: &'static str| members.iter().filter(move |(key, _)| key == name).map(|(_, member)| *member);
        let get = |name| all(name).next();
        if let Some(second) = all("kind").nth(1).or_else(|| all("items").nth(1)) {
            return self
                .report(Fault::new(second.line, "a second object starts here; put a `---` line between the two"));
        }
        let kind = get("kind").and_then(Node::text).filter(|kind| !kind.is_empty());
        match (kind.as_deref(), get("items").filter(|items| items.is_list())) {
            (Some(kind), Some(items)) if kind.ends_with("List") => self.list(value, items, kind, wrappers),
            (Some(kinds::TEMPLATE), _) => self.template(value, wrappers),
            (Some(kind), _) => self.object(kind, value),
            (None, Some(items)) => {
                self.list(value, items, "List", wrappers);
                // `oc` sorts keys, so a list's kind follows its items.
                if get("apiVersion").is_some() {
                    let end = value.skip(value.json.len()).line;
                    self.report(Fault::new(end, "the list ends before its `kind`, so it was probably cut short"));
                }
            }
            (None, None) => match (item_type, get("object")) {
                (Some(item_type), _) if get("metadata").is_some() => {
                    self.object(&item_type.kind, Node { json: &item_type.written_into(value), ..value });
                }
                // A notice of `oc get --watch --output-watch-events`.
                (_, Some(object)) => self.value(object, None, wrappers + 1),
                _ if get("metadata").is_some() && get("spec").is_some_and(speaks_of_containers) => {
                    self.report(Fault::new(value.line, "this object has containers, but no `kind`"));
                }
                _ => {}
            },
        }
    }

    fn list(&mut self, list: Node, items: Node, kind: &str, wrappers: usize) {
        if kinds::only_quotes_pods(kind) {
            return;
        }
        let item_type = if kind == "List" { None } else { ItemType::of_list(list) };
        items.items().for_each(|item| self.value(item, item_type.as_ref(), wrappers + 1));
    }

    fn template(&mut self, value: Node, wrappers: usize) {
        // A Template that is stored in a cluster runs nothing.
        let Some(objects) = value.get("objects").filter(|_| value.at("/metadata/uid").is_none()) else { return };
        match template::process(value, objects) {
            Ok(json) => {
                let before = self.contents.objects.len();
                self.value(Node::new(&json, objects.line), None, wrappers + 1);
                self.contents.objects[before..].iter_mut().for_each(|object| object.is_from_template = true);
            }
            Err(fault) => self.report(fault),
        }
    }

    fn object(&mut self, kind_name: &str, value: Node) {
        let api_version = value.text_at("/apiVersion");
        let kind = ObjectKind::of(kind_name, api_version.as_deref()).filter(|kind| kinds::is_read(*kind));
        if kind.is_none() {
            if kinds::only_quotes_pods(kind_name) || !value.get("spec").is_some_and(speaks_of_containers) {
                return;
            } else if let Some(fault) = misnamed_workload(kind_name, api_version.as_deref(), value) {
                return self.report(fault);
            } else if value.at("/spec/template/spec/containers").is_none() {
                return self.contents.unjudged_kinds.push(excerpt(kind_name));
            }
        }
        if value.json.len() > MAX_OBJECT_BYTES {
            let message = format!("this object is over the limit of {} MiB", MAX_OBJECT_BYTES >> 20);
            return self.report(Fault::new(value.line, message));
        }
        self.contents.objects.push(Object::new(kind, kind_name, value, &self.location));
    }
}

fn speaks_of_containers(value: Node) -> bool {
    memchr::memmem::find(value.json.as_bytes(), b"\"containers\"").is_some()
}

/// A custom kind has a dot in its API group, so one without is a mistake in the kind or in the group.
fn misnamed_workload(kind: &str, api_version: Option<&str>, object: Node) -> Option<Fault> {
    let api_version = api_version.unwrap_or_default();
    let meant = kinds::similar_workload(kind).filter(|_| !api_version.contains('.'))?;
    Some(if meant == kind {
        Fault::new(object.nearest("/apiVersion").line, format!("`{}` has no kind `{kind}`", excerpt(api_version)))
    } else {
        let message = format!("there is no kind `{}`; did you mean `{meant}`?", excerpt(kind));
        Fault::new(object.nearest("/kind").line, message)
    })
}
