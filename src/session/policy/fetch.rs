//! Matching `fetch` rules against URLs. Scheme, host, port and path are matched apart, so that no `*` of the host can
//! reach into the path.

use percent_encoding::percent_decode_str;
use url::{Host, Position, Url};

use super::glob::{Glob, escape};

/// `[SCHEME://]HOST[:PORT][/PATH]`
pub struct UrlGlob<'a> {
    scheme: Option<&'a str>,
    pub host: String,
    pub port: Option<&'a str>,
    path: &'a str,
}

impl<'a> UrlGlob<'a> {
    pub fn new(glob: &'a str) -> Self {
        let (scheme, rest) = glob.split_once("://").map_or((None, glob), |(scheme, rest)| (Some(scheme), rest));
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (host, port) = match authority.rsplit_once(':') {
            Some((host, port)) if !authority.ends_with(']') => (host, Some(port)),
            _ => (authority, None),
        };
        // The author of `https://example.com*` means all of that site, and not `example.com.other.test`.
        let open_ended = if path.is_empty() && port.is_none() { host.strip_suffix('*') } else { None };
        let is_a_name = |site: &&str| {
            !site.is_empty() && !site.ends_with(['.', '-']) && (site.contains('.') || !site.contains('*'))
        };
        let (host, port) = (open_ended.filter(is_a_name).unwrap_or(host), port.or(open_ended.map(|_| "*")));
        let is_whole_site = scheme.is_none() || port.is_some_and(|port| port.ends_with('*'));
        let path = match path {
            "" if is_whole_site => "*",
            "" => "/",
            path => path,
        };
        let host = Host::parse(host).map_or_else(|_| host.to_lowercase(), |host| host.to_string());
        Self { scheme, host: host.trim_end_matches('.').to_owned(), port, path }
    }

    fn has_port_of(&self, url: &Url) -> bool {
        let port = url.port_or_known_default().map(|port| port.to_string()).unwrap_or_default();
        self.port.map_or(url.port().is_none(), |glob| Glob::text(glob).fits(&port))
    }
}

pub fn fits(glob: &str, target: &str) -> bool {
    let Some(url) = parse(target) else { return glob == "*" || is_tool_name(target) && Glob::text(glob).fits(target) };
    let (rule, [path, decoded]) = (UrlGlob::new(glob), paths(&url));
    let path_glob = Glob::text(rule.path);
    rule.scheme
        .map_or(["http", "https"].contains(&url.scheme()), |it| Glob::text(&it.to_lowercase()).fits(url.scheme()))
        && Glob::text(&rule.host).fits(host(&url))
        && rule.has_port_of(&url)
        && (path_glob.fits(&path) || path_glob.fits(&decoded))
        && (!decoded.contains("/../") || path_glob.fits("/"))
}

/// The glob for this one URL, less its user and its fragment, which rules do not see.
pub fn exact_glob(target: &str) -> String {
    let Some(url) = parse(target) else { return escape(target) };
    let host = if url.domain().is_some() { escape(host(&url)) } else { host(&url).to_owned() };
    let (port, [path, _]) = (url.port().map(|port| format!(":{port}")).unwrap_or_default(), paths(&url));
    format!("{}://{host}{port}{}", url.scheme(), escape(&path))
}

/// A deny glob covers any scheme, any port unless it names one, subdomains, and what is below its path.
pub fn may_fit(glob: &str, target: &str) -> bool {
    let Some(url) = parse(target) else { return !is_tool_name(target) || Glob::text(glob).may_fit(target) };
    let rule = UrlGlob::new(glob);
    let domain = rule.host.trim_start_matches("*.");
    let has_host = [domain, &format!("*.{domain}")].iter().any(|glob| Glob::text(glob).may_fit(host(&url)));
    let folder = rule.path.trim_end_matches('/').to_lowercase();
    let path_globs = [folder.clone(), format!("{folder}/*"), format!("{folder}[?]*")].map(|glob| Glob::text(&glob));
    let has_path = |path: &String| {
        let path = path.to_lowercase();
        let is_disguised = path.contains("/../") || path.contains("//");
        is_disguised || path_globs.iter().any(|glob| glob.may_fit(&path) || glob.may_fit(&format!("{path}/")))
    };
    has_host && (rule.port.is_none() || rule.has_port_of(&url)) && paths(&url).iter().any(has_path)
        || Glob::text(glob).may_fit(target)
}

/// `None` also where programs disagree about the host, as they do at a backslash.
fn parse(target: &str) -> Option<Url> {
    let is_plain = !target.contains(|c: char| c == '\\' || c.is_control());
    Url::parse(target).ok().filter(|url| is_plain && url.has_host())
}

/// A search has no URL, and goes by its tool's name.
fn is_tool_name(target: &str) -> bool {
    target.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn host(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_end_matches('.')
}

/// The path and query, as they are sent and as the server reads them.
fn paths(url: &Url) -> [String; 2] {
    let path = &url[Position::BeforePath..Position::AfterQuery];
    [path.to_owned(), percent_decode_str(path).decode_utf8_lossy().into_owned()]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_rule_for_a_site_fits_by_the_host_alone(
            user in "((a\\.test|x)(:a\\.test)?@)?",
            host in "(www\\.)?(a\\.test|b\\.test|a\\.test\\.b\\.test|xa\\.test)",
            rest in "([/?#](a\\.test|\\.a\\.test/|@|:|\\*|x){0,3})?",
        ) {
            let url = format!("https://{user}{host}{rest}");
            prop_assert_eq!(fits("https://*.a.test/*", &url), host.ends_with(".a.test"));
            prop_assert_eq!(fits("a.test", &url), host == "a.test");
            prop_assert_eq!(may_fit("a.test", &url), host == "a.test" || host.ends_with(".a.test"));
            prop_assert!(fits(&exact_glob(&url), &url));
        }
    }
}
