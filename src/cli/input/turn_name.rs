//! The argument `NAME[:TURN]`.

use std::str::FromStr;

use crate::model::{SessionName, TurnNumber};

#[derive(Clone)]
pub struct TurnName(pub SessionName, pub Option<TurnNumber>);

impl FromStr for TurnName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some((name, turn)) = text.split_once(':') else { return Ok(Self(text.parse()?, None)) };
        Ok(Self(name.parse()?, Some(turn.parse().map_err(|_| format!("{turn:?} is not a turn's number"))?)))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_turn_is_named_only_by_a_name_and_a_number(name in "[aé.:]{0,3}", turn in "[0-9:x-]{0,21}") {
            let parsed = format!("{name}:{turn}").parse().ok().map(|TurnName(name, turn)| (name, turn));
            prop_assert_eq!(parsed, name.parse().ok().zip(turn.parse().ok().map(Some)));
        }
    }
}
