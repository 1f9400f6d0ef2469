//! Reads the project's own pages, so that what they print is what is tested.

/// The text under a heading, such as `## Events`, up to the next heading of the same rank or above.
#[track_caller]
pub fn section<'a>(page: &'a str, heading: &str) -> &'a str {
    let Some((_, rest)) = page.split_once(&format!("\n{heading}\n")) else { panic!("there is no {heading}") };
    let own_rank = format!("\n{} ", heading.split(' ').next().unwrap());
    &rest[..[own_rank.as_str(), "\n## "].iter().filter_map(|next| rest.find(next)).min().unwrap_or(rest.len())]
}

/// The cells of the first table in `text`, without its header.
pub fn table(text: &str) -> Vec<Vec<&str>> {
    let rows = text.lines().skip_while(|line| !line.starts_with('|')).take_while(|line| line.starts_with('|'));
    rows.skip(2).map(|row| row.trim_matches('|').split(" | ").map(str::trim).collect()).collect()
}

/// Each fenced block in `text`.
pub fn blocks(text: &str) -> Vec<&str> {
    text.split("```").skip(1).step_by(2).filter_map(|block| Some(block.split_once('\n')?.1)).collect()
}
