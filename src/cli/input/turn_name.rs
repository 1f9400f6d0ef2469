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
