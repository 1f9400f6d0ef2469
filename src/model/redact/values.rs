//! Guesses from its characters alone whether a value is a token, a password or a path.

use super::names::is_in_name;
use super::slices::{after, leading};

/// The prefixes that issuers document for their tokens, and the least number of characters that follow.
const TOKEN_PREFIXES: [(&[&str], usize); 14] = [
    // OpenAI, Anthropic, xAI, Groq, Perplexity, Replicate and Hugging Face.
    (&["sk-", "xai-", "gsk_", "pplx-", "r8_", "hf_"], 16),
    // GitHub.
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], 20),
    // GitLab.
    (&["glpat-", "gldt-", "glrt-", "glcbt-", "glptt-", "gloas-", "glagent-"], 16),
    // Slack.
    (&["xoxb-", "xoxp-", "xoxa-", "xoxc-", "xoxe-", "xoxr-", "xoxs-", "xapp-"], 10),
    // Stripe.
    (&["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"], 10),
    // Google.
    (&["AIza", "GOCSPX-", "ya29."], 20),
    // AWS.
    (&["AKIA", "ASIA"], 16),
    // npm, PyPI, RubyGems and Docker Hub.
    (&["npm_", "pypi-", "rubygems_", "dckr_pat_"], 24),
    // DigitalOcean, Netlify, Supabase, Pulumi and Databricks.
    (&["dop_v1_", "doo_v1_", "nfp_", "sbp_", "pul-", "dapi"], 32),
    // Shopify.
    (&["shpat_", "shpca_", "shppa_", "shpss_"], 32),
    // Vault, Doppler and age.
    (&["hvs.", "hvb.", "dp.pt.", "AGE-SECRET-KEY-1"], 24),
    // SendGrid.
    (&["SG."], 20),
    // Linear, Notion, Figma, Postman and Atlassian.
    (&["lin_api_", "ntn_", "figd_", "PMAK-", "ATATT3"], 32),
    // Grafana, Sentry and Tailscale.
    (&["glsa_", "sntrys_", "sntryu_", "tskey-"], 24),
];

/// The length of the token or JWT that `text` starts with.
pub(super) fn token_length(text: &str) -> Option<usize> {
    if text.starts_with("eyJ") {
        // A signed JWT has three parts, and an encrypted one five.
        let (parts, length) = dotted_parts(text, 5);
        return (parts >= 3 && length >= 24).then_some(length);
    }
    let first = text.as_bytes().first()?;
    let (prefix, min_length) = TOKEN_PREFIXES.iter().find_map(|(prefixes, min_length)| {
        let prefix = prefixes.iter().find(|it| it.as_bytes().first() == Some(first) && text.starts_with(**it))?;
        Some((*prefix, *min_length))
    })?;
    let rest = after(text, prefix.len());
    let body = rest.get(..dotted_parts(rest, if prefix.ends_with('.') { 2 } else { 1 }).1)?;
    // Names such as `sk-old-project-folder-2024` and `npm_config_registry` are made of short words.
    let is_generated = |part: &str| part.len() >= 16 || part.len() >= 10 && has_digit(part) || class_changes(part) >= 3;
    let is_token = body.len() >= min_length && (body.split(['-', '_']).any(is_generated) || is_random(body));
    is_token.then_some(prefix.len() + body.len())
}

pub(super) fn is_token(value: &str) -> bool {
    token_length(value) == Some(value.len())
}

/// How many parts, up to `limit`, are joined by dots at the start of `text`, and their whole length.
fn dotted_parts(text: &str, limit: usize) -> (usize, usize) {
    let (mut parts, mut length) = (1, leading(text, is_in_name).len());
    while parts < limit && after(text, length).strip_prefix('.').is_some_and(|rest| rest.starts_with(is_in_name)) {
        length += 1 + leading(after(text, length + 1), is_in_name).len();
        parts += 1;
    }
    (parts, length)
}

fn has_digit(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_digit())
}

/// How often a digit meets a letter, or a capital follows a small letter. Words and names seldom do that.
fn class_changes(value: &str) -> usize {
    let is_change = |(left, right): &(u8, u8)| {
        left.is_ascii_lowercase() && right.is_ascii_uppercase()
            || left.is_ascii_alphabetic() && right.is_ascii_digit()
            || left.is_ascii_digit() && right.is_ascii_alphabetic()
    };
    value.bytes().zip(value.bytes().skip(1)).filter(is_change).count()
}

/// Whether the value is more like a password than a word, as `hunter2` is.
pub(super) fn is_password_like(value: &str) -> bool {
    value.len() >= 6 && has_digit(value) && class_changes(value) >= 1 || is_token(value)
}

/// Whether the value is unlike anything that a person would call a file or a variable, as `hunter2hunter2` is.
pub(super) fn is_unlike_a_name(value: &str) -> bool {
    let is_long_run = |part: &str| part.len() >= 16 && has_digit(part);
    value.len() >= 8 && has_digit(value) && class_changes(value) >= 3
        || value.split(|c: char| !c.is_ascii_alphanumeric()).any(is_long_run)
        || is_token(value)
}

/// Whether the value looks like random bytes in hex or base64.
pub(super) fn is_random(value: &str) -> bool {
    value.len() >= 16 && has_digit(value) && class_changes(value) >= 5.max(value.len() / 6)
}

/// Whether this could name a file, a host or a field of an object. Base64 has slashes too.
pub(super) fn is_path_like(value: &str) -> bool {
    let is_base64 = value.len() >= 32 && is_random(value) && !value.contains('.');
    value.starts_with(['/', '.', '~']) || value.contains(['/', '.', '\\', '*']) && !is_base64 && !is_token(value)
}
