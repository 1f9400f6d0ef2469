use super::*;

fn fetch(url: &str) -> Action {
    action(Kind::Fetch, Target::Name(url.into()))
}

#[test]
fn a_host_is_matched_apart_from_the_rest() {
    for (glob, url, expected) in [
        ("https://*.example.com/*", "https://docs.example.com/a/b?c", true),
        ("https://*.example.com/*", "https://DOCS.example.com.:443", true),
        ("https://*.example.com/*", "https://other.test/.example.com/", false),
        ("https://*.example.com/*", "https://other.test?.example.com/", false),
        ("https://*.example.com/*", "https://other.test#.example.com/", false),
        ("https://*.example.com/*", "https://a.example.com@other.test/", false),
        ("https://*.example.com/*", "https://a.example.com\\@other.test/", false),
        ("https://*.example.com/*", "https://a.example.com:8443/", false),
        ("https://*.example.com/*", "http://a.example.com/", false),
        ("https://example.com*", "https://example.com/a", true),
        ("https://example.com*", "https://example.com.other.test/", false),
        ("https://example.com/docs/*", "https://example.com/docs/../admin", false),
        ("https://example.com/docs/*", "https://example.com/docs/..%2fadmin", false),
        ("https://example.com", "https://example.com", true),
        ("https://bücher.example/é/*", "https://bücher.example/é/a", true),
        ("example.com", "https://example.com/a", true),
        ("example.com", "example.com", false),
        ("http://localhost:*", "http://localhost:3000/a", true),
        ("http://localhost:*", "http://localhost:1@other.test/", false),
        ("http://[::1]:80/*", "http://[::1]/a", true),
        ("https://docs.*", "https://docs.example.com/a", true),
        ("*github*", "https://github.test/a", true),
        ("*github*", "https://other.test/github", false),
        ("https://*", "https://a.test:8/b", true),
        ("*", "https://a.test:8/b", true),
        ("WebSearch", "WebSearch", true),
    ] {
        assert_eq!(allows(&[&format!("fetch:{glob}")], &fetch(url)), expected, "{glob} on {url}");
    }
}

#[test]
fn a_deny_glob_fits_every_spelling() {
    for url in [
        "https://example.com/admin/a",
        "http://a.EXAMPLE.com.:8080/Admin/",
        "https://x@example.com/%61dmin/a",
        "https://example.com/a/../admin",
        "https://example.com//admin/a",
        "example.com/admin/a",
        "https://a.test\\b",
    ] {
        assert!(denies("fetch:https://example.com/admin/*", &fetch(url)), "{url}");
    }
    for url in ["https://example.com/docs", "https://notexample.com/admin/a", "WebSearch"] {
        assert!(!denies("fetch:https://example.com/admin/*", &fetch(url)), "{url}");
    }
    assert!(
        denies("fetch:127.0.0.1", &fetch("http://0x7f.1/")) && denies("fetch:*.pdf", &fetch("https://a.test/b.pdf"))
    );
}
