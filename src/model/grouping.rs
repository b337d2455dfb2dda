//! Items by a key.

use std::collections::HashMap;
use std::hash::Hash;

/// The items of each key, in the order in which the keys first appear.
pub fn in_order<'a, T, K: Eq + Hash>(items: &'a [T], key: impl Fn(&'a T) -> K) -> Vec<Vec<&'a T>> {
    let (mut groups, mut positions) = (Vec::<Vec<_>>::new(), HashMap::new());
    for item in items {
        let position = *positions.entry(key(item)).or_insert(groups.len());
        groups.resize_with(positions.len(), Vec::new);
        groups[position].push(item);
    }
    groups
}

/// The items of each name.
pub fn by_name<T>(items: Vec<T>, name: impl Fn(&T) -> &String) -> HashMap<String, Vec<T>> {
    let mut groups: HashMap<_, Vec<_>> = HashMap::new();
    for item in items {
        groups.entry(name(&item).clone()).or_default().push(item);
    }
    groups
}
