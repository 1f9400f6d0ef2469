//! The macro that turns the table of settings into types. It knows no setting but the provider; `table.rs` explains
//! the entries.
//!
//! Each `$($( ... )?)*` below repeats for the entries that have the line whose variables it uses: `$own` for the
//! settings that are kept per provider, and `$change` or `$stored` for those of the whole session.

macro_rules! define_settings {
    ($($name:ident {
        $($(#[$flag_attribute:meta])* flag: $flag:ty $(=> $resolve:path)?,)?
        $(per_provider: $own_change:ty => $own:ty, $(if_set_needs: $own_feature:ident,)?)?
        $(change: $change:ty,)?
        $(stored: $stored:ty = $initial:expr, $(default: $effective:ty = $default:expr,)? $(shown: $show:expr,)?)?
        $(needs: $feature:ident if $is_used:expr,)?
        in_first_release: $in_first_release:tt,
    })*) => {
        /// The settings that a call names. The default changes nothing.
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default)]
        pub struct Change {
            pub provider: Option<Provider>,
            $($(
                #[cfg_attr(not($in_first_release), serde(skip_serializing_if = "is_unset"))]
                pub $name: $own_change,
            )?)*
            $($(
                #[cfg_attr(not($in_first_release), serde(skip_serializing_if = "is_unset"))]
                pub $name: $change,
            )?)*
            /// For this call only.
            pub context: Option<ContextChoice>,
            /// Not a change but a check: the directory, with links resolved, that the session must have.
            pub cwd: Option<PathBuf>,
            /// Not a change but a check: the conversation that the provider must be on.
            pub native_id: Option<NativeId>,
            /// For a new session only, so no sidecar is told of it.
            #[serde(skip)]
            pub worktree: Option<WorktreeChoice>,
        }

        /// The settings that are kept for each provider apart, so that none is given another's.
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default)]
        pub struct Profile {
            $($(
                #[cfg_attr(not($in_first_release), serde(skip_serializing_if = "is_unset"))]
                pub $name: $own,
            )?)*
        }

        /// A session's settings, as the journal stores them.
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        pub struct Settings {
            pub provider: Provider,
            /// The provider that drives the agent, where `provider` is the name of a fallback. No record has one.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pub driven_as: Option<Provider>,
            pub profiles: BTreeMap<Provider, Profile>,
            $($(
                #[cfg_attr(not($in_first_release), serde(default, skip_serializing_if = "is_unset"))]
                pub $name: $stored,
            )?)*
        }

        /// The `settings` that `status` shows: the current provider's and the session's, with defaults filled in.
        #[derive(Debug, Clone, PartialEq)]
        pub struct ShownSettings<'a>(&'a Settings);

        impl Change {
            /// Each setting of this change, or else that of `lower`.
            pub fn over(self, lower: Self) -> Self {
                Self {
                    provider: self.provider.or(lower.provider),
                    $($($name: layer::<$own_change>(self.$name, lower.$name),)?)*
                    $($($name: layer::<$change>(self.$name, lower.$name),)?)*
                    context: self.context.or(lower.context),
                    cwd: self.cwd.or(lower.cwd),
                    native_id: self.native_id.or(lower.native_id),
                    worktree: self.worktree.or(lower.worktree),
                }
            }

            /// This change without the settings that are kept per provider.
            pub fn without_profile(self) -> Self {
                Self { $($($name: <$own_change>::default(),)?)* ..self }
            }

            /// This change as a queued turn is to make it, once a `later` call has named some of the same settings.
            /// `current` is the session's provider after that call. A turn that was sent to another provider stays
            /// with it, and keeps the settings that are that provider's own.
            pub fn overruled_by(&self, later: &Self, current: &Provider) -> Self {
                let mut change = self.clone();
                $($(overrule::<$change>(&mut change.$name, &later.$name);)?)*
                if self.provider.as_ref().is_none_or(|provider| provider == current) {
                    $($(overrule::<$own_change>(&mut change.$name, &later.$name);)?)*
                }
                change
            }

            pub fn needs(&self) -> Vec<Feature> {
                let mut features = Vec::new();
                $($(features.extend(self.$name.holds($is_used).then_some(Feature::$feature));)?)*
                $($($(features.extend(self.$name.value().map(|_| Feature::$own_feature));)?)?)*
                features
            }
        }

        impl Settings {
            pub fn new(provider: Provider) -> Self {
                Self { provider, driven_as: None, profiles: BTreeMap::new(), $($($name: $initial,)?)* }
            }

            pub fn changed(&self, change: &Change) -> Self {
                let mut next = self.clone();
                change.provider.apply(&mut next.provider);
                let profile = next.profiles.entry(next.provider.clone()).or_default();
                $($(<$own_change>::apply(&change.$name, &mut profile.$name);)?)*
                $($(<$change>::apply(&change.$name, &mut next.$name);)?)*
                next.profiles.retain(|_, profile| !is_unset(profile));
                next
            }

            pub fn needs(&self) -> Vec<Feature> {
                let mut features = Vec::new();
                $($(features.extend(self.$name.holds($is_used).then_some(Feature::$feature));)?)*
                for profile in self.profiles.values() {
                    $($($(features.extend(profile.$name.as_ref().map(|_| Feature::$own_feature));)?)?)*
                }
                features
            }

            $($($(
                /// What the user has set, or else the default.
                pub fn $name(&self) -> $effective {
                    self.$name.clone().unwrap_or($default)
                }
            )?)?)*
        }

        impl Serialize for ShownSettings<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let (settings, profile) = (self.0, self.0.profile());
                let mut map = serializer.serialize_map(None)?;
                map.serialize_entry("provider", &settings.provider)?;
                $($(map.serialize_entry::<_, $own>(stringify!($name), &profile.$name)?;)?)*
                $($(
                    let _value: &$stored = &settings.$name;
                    $(let _value: &$effective = &settings.$name();)?
                    $(let _value = &$show(_value);)?
                    map.serialize_entry(stringify!($name), _value)?;
                )?)*
                map.end()
            }
        }

        /// Hands the table's flags to the macro `$then`. That macro's module resolves the names in them, so the model
        /// does not depend on the parsers.
        macro_rules! with_setting_flags {
            ($then:ident) => {
                $then! { $($($(#[$flag_attribute])* $name: $flag $(=> $resolve)?,)?)* }
            };
        }
        pub(crate) use with_setting_flags;
    };
}
pub(super) use define_settings;
