//! `pods "web-" is forbidden:`, which is read backwards from its last words.

use super::Site;
use super::phrase::{last_quoted, last_word, strip_closing};
use crate::model::Refusal;

/// Notes the resource and the name, and returns where the envelope starts.
pub fn read(site: &Site, refusal: &mut Refusal) -> usize {
    let before = site.before();
    let (rest, name) = last_quoted(before).map_or((before, None), |(rest, name)| (rest, Some(name)));
    let (rest, resource) = strip_closing(rest, "pods").map_or_else(|| last_word(rest), |rest| (rest, "pods"));
    refusal.name = name.filter(|name| !name.is_empty() && name != "Unknown");
    refusal.resource = Some(resource.to_owned()).filter(|resource| !resource.is_empty());
    site.anchor.start - (before.len() - rest.len())
}
