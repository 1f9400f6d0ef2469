//! Hides values that we gave the agent ourselves. When a server fails, agents quote its address or command line, and no
//! pattern could tell which part of that is secret.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::hide::HIDDEN;

/// It holds secrets, so it cannot be serialized or printed.
#[derive(Default)]
pub struct KnownValues {
    /// By their first bytes, and the longest first.
    values: HashMap<[u8; Self::MIN_BYTES], Vec<String>>,
}

impl KnownValues {
    /// A shorter value, such as `true` or a port, is more often a common word than a secret.
    pub const MIN_BYTES: usize = 8;

    pub fn hide(&self, text: &str) -> String {
        let (mut hidden, mut rest) = (String::new(), text);
        while let Some(next) = rest.chars().next() {
            let alike = rest.as_bytes().first_chunk().and_then(|start| self.values.get(start));
            let value = alike.into_iter().flatten().find(|value| rest.starts_with(value.as_str()));
            let length = value.map_or(next.len_utf8(), String::len);
            hidden += if value.is_some() { HIDDEN } else { &rest[..length] };
            rest = &rest[length..];
        }
        hidden
    }
}

impl FromIterator<String> for KnownValues {
    fn from_iter<I: IntoIterator<Item = String>>(given: I) -> Self {
        let mut values: HashMap<_, Vec<_>> = HashMap::new();
        for value in given {
            if let Some(start) = value.as_bytes().first_chunk() {
                values.entry(*start).or_default().push(value);
            }
        }
        values.values_mut().for_each(|alike| alike.sort_by_key(|value| Reverse(value.len())));
        Self { values }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_value_is_hidden_and_short_ones_stay() {
        let known: KnownValues = ["opensesame", "opensesame-é2", "true"].map(str::to_owned).into_iter().collect();
        assert_eq!(known.hide("é/opensesame-é2?opensesame=true opens"), "é/[redacted]?[redacted]=true opens");
    }
}
