//! Instants and lengths of time as they are stored and shown. Reading the clock is someone else's job.

use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::stored_as_text;

/// Milliseconds since the Unix epoch.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Timestamp(pub u64);

impl Timestamp {
    pub fn after(self, span: Duration) -> Self {
        Self(self.0.saturating_add(millis(span)))
    }

    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }

    pub fn utc(self) -> Utc {
        Utc::from_seconds(self.0 / 1000)
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        Self(millis(time.duration_since(UNIX_EPOCH).unwrap_or_default()))
    }
}

pub fn millis(span: Duration) -> u64 {
    span.as_millis().try_into().unwrap_or(u64::MAX)
}

/// An instant as users see it: UTC in whole seconds, which jq's `fromdate` reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Utc(u64);

impl Utc {
    /// The last second of the year 9999, which is as far as RFC 3339 goes.
    const LAST: u64 = 253_402_300_799;

    pub fn from_seconds(seconds: u64) -> Self {
        Self(seconds.min(Self::LAST))
    }

    pub fn timestamp(self) -> Timestamp {
        Timestamp(self.0 * 1000)
    }
}

impl fmt::Display for Utc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(self.0)).fmt(f)
    }
}

impl FromStr for Utc {
    type Err = humantime::TimestampError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Timestamp::from(humantime::parse_rfc3339(text)?).utc())
    }
}

stored_as_text!(Utc);

/// A length of time that may be endless: `90s`, `5m`, `2h`, plain seconds or `never`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Span(Option<Duration>);

impl Span {
    pub const NEVER: Self = Self(None);
    /// A century. Anything longer counts as `never`, so that adding a span to a clock cannot overflow.
    const LONGEST: u64 = 100 * 365 * 86_400;

    pub const fn new(length: Duration) -> Self {
        Self(if length.as_secs() > Self::LONGEST { None } else { Some(length) })
    }

    pub const fn seconds(seconds: u64) -> Self {
        Self::new(Duration::from_secs(seconds))
    }

    pub fn is_never(&self) -> bool {
        self.0.is_none()
    }

    /// `None` is `never`.
    pub fn length(self) -> Option<Duration> {
        self.0
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(length) => humantime::format_duration(length).fmt(f),
            None => f.write_str("never"),
        }
    }
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // The parser takes `5M` for five months, and knows no `2H`.
        let plain = text.trim().to_ascii_lowercase();
        if plain == "never" {
            return Ok(Self::NEVER);
        }
        let length = match plain.parse::<f64>() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => humantime::parse_duration(&plain).ok(),
        };
        length.map(Self::new).ok_or_else(|| format!("{text:?} is not a duration such as 90s, 5m, 2h, 30 or never"))
    }
}

stored_as_text!(Span);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_parse_and_print_back() {
        for (text, seconds) in [("90s", Some(90)), ("5m", Some(300)), ("7", Some(7)), ("0", Some(0)), ("never", None)] {
            let span: Span = text.parse().unwrap();
            assert_eq!(span.length().map(|length| length.as_secs()), seconds);
            assert_eq!(span.to_string().parse(), Ok(span));
        }
        assert_eq!("1e15".parse(), Ok(Span::NEVER));
        for bad in ["", "-1", "soon", "NaN", "inf"] {
            assert!(bad.parse::<Span>().is_err(), "{bad:?}");
        }
    }

    #[test]
    fn a_unit_means_the_same_in_upper_case() {
        for (typed, plain) in [("5M", "5m"), ("2H", "2h"), ("1H30M", "90m"), (" 90S ", "90"), ("Never", "never")] {
            assert_eq!(typed.parse::<Span>().unwrap(), plain.parse().unwrap());
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::model::seeded())]

        #[test]
        fn whatever_parses_is_stored_as_it_was_meant(text in "([0-9]{1,20}(\\.[0-9]{1,3})? ?([smhdwyMH]|ms|months|e9)?){1,2}") {
            if let Ok(span) = text.parse::<Span>() {
                proptest::prop_assert_eq!(span.to_string().parse(), Ok(span));
            }
        }
    }

    #[test]
    fn any_instant_can_be_shown() {
        assert_eq!(Timestamp(1_999).utc().to_string(), "1970-01-01T00:00:01Z");
        assert_eq!(Timestamp(u64::MAX).utc().to_string(), "9999-12-31T23:59:59Z");
    }
}
