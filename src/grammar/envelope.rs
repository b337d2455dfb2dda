//! `pods "web-" is forbidden:`, which is read backwards from its last words.

use super::phrase::{last_quoted, last_word, one_line, strip_closing};
use super::site::Site;
use crate::model::Refusal;

/// Notes the resource and the name, and returns where the envelope starts. The site's anchor ends where the body starts.
pub fn read(site: &Site, refusal: &mut Refusal) -> usize {
    let before = site.before();
    let (rest, name) = last_quoted(before).map_or((before, None), |(rest, name)| (rest, Some(name)));
    let (rest, resource) = strip_closing(rest, "pods").map_or_else(|| last_word(rest), |rest| (rest, "pods"));
    refusal.name =
        name.as_deref().map(without_blanked_end).filter(|name| !["", "Unknown"].contains(name)).map(str::to_owned);
    refusal.resource = Some(resource.to_owned()).filter(|resource| !resource.is_empty());
    let start = site.anchor.start - (before.len() - rest.len());
    refusal.body_start = one_line(&site.text[start..site.anchor.end]).len();
    start
}

/// `web-` from `web-...`, `web-<hash>-*****` or `web-XXXXX`: people blank out the generated parts of a name.
fn without_blanked_end(name: &str) -> &str {
    let is_blanked = |part: &str| {
        let is_crossed_out = part.len() >= 3 && part.bytes().all(|byte| byte.eq_ignore_ascii_case(&b'x'));
        is_crossed_out
            || part.contains(['…', '*', '<', '>', '[', '{', '?'])
            || part.contains("..")
            || part == "REDACTED"
    };
    let mut start = 0;
    for part in name.split('-') {
        if start > 0 && name[start..].split('-').all(is_blanked) || part.starts_with('<') && name.ends_with('>') {
            return &name[..start];
        }
        start += part.len() + 1;
    }
    name
}
