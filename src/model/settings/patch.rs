//! What a change does to one setting. It is a `Patch` if the setting can be cleared, and otherwise an `Option`, whose
//! `None` keeps the setting. Either way, the `Default` keeps it.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// In JSON, `Keep` is null and `Clear` is the empty text, list or path.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Patch<T> {
    #[default]
    Keep,
    Set(T),
    Clear,
}

/// Reads a value as users and JSON give it: none keeps the setting, and an empty one clears it.
impl<T: Default + PartialEq> From<Option<T>> for Patch<T> {
    fn from(given: Option<T>) -> Self {
        match given {
            None => Self::Keep,
            Some(value) if value == T::default() => Self::Clear,
            Some(value) => Self::Set(value),
        }
    }
}

impl<T> Patch<T> {
    /// The value that it sets, if any.
    pub fn value(&self) -> Option<&T> {
        match self {
            Self::Set(value) => Some(value),
            Self::Keep | Self::Clear => None,
        }
    }
}

impl<T: Default + Serialize> Serialize for Patch<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Keep => serializer.serialize_none(),
            Self::Set(value) => serializer.serialize_some(value),
            Self::Clear => serializer.serialize_some(&T::default()),
        }
    }
}

impl<'de, T: Default + PartialEq + Deserialize<'de>> Deserialize<'de> for Patch<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Option::deserialize(deserializer).map(Self::from)
    }
}

/// A field of a change, for a setting that is stored as an `S`.
pub(super) trait Apply<S> {
    fn apply(&self, stored: &mut S);
}

impl<T: Clone> Apply<Option<T>> for Patch<T> {
    fn apply(&self, stored: &mut Option<T>) {
        if !matches!(self, Self::Keep) {
            *stored = self.value().cloned();
        }
    }
}

impl<T: Clone + Into<S>, S> Apply<S> for Option<T> {
    fn apply(&self, stored: &mut S) {
        if let Some(value) = self {
            *stored = value.clone().into();
        }
    }
}

/// A field of a change or of the stored settings, which may hold a `T`.
pub(super) trait Holds<T> {
    fn holds(&self, test: fn(&T) -> bool) -> bool;
}

impl<T> Holds<T> for T {
    fn holds(&self, test: fn(&T) -> bool) -> bool {
        test(self)
    }
}

impl<T> Holds<T> for Option<T> {
    fn holds(&self, test: fn(&T) -> bool) -> bool {
        self.as_ref().is_some_and(test)
    }
}

impl<T> Holds<T> for Patch<T> {
    fn holds(&self, test: fn(&T) -> bool) -> bool {
        self.value().is_some_and(test)
    }
}

pub(super) fn is_unset<T: Default + PartialEq>(field: &T) -> bool {
    *field == T::default()
}

/// `upper` if it names the setting, or else `lower`.
pub(super) fn layer<T: Default + PartialEq>(upper: T, lower: T) -> T {
    if is_unset(&upper) { lower } else { upper }
}

/// Replaces `earlier` if both it and `later` name the setting.
pub(super) fn overrule<T: Clone + Default + PartialEq>(earlier: &mut T, later: &T) {
    if !is_unset(earlier) && !is_unset(later) {
        earlier.clone_from(later);
    }
}
