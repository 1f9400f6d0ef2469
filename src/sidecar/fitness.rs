//! Refuses, before anything is sent or created, what would otherwise fail in the night: a fallback or a check that is
//! not installed, and an agent that cannot keep the session's sandbox, trust or budget.

use super::launcher::Launcher;
use crate::agents::registry;
use crate::model::{Code, Failure, Fallback, IfHeld, Program, Settings, TurnSettings, Unit};

pub fn check_agents(launcher: &Launcher, settings: &Settings, turn: &TurnSettings) -> Result<(), Failure> {
    check_units(settings, turn)?;
    settings.on_limit.fallbacks.iter().try_for_each(|fallback| {
        check_fallback(launcher, settings, turn, fallback).map_err(|failure| Failure {
            message: format!("--on-limit cannot fall back on {}: {failure}", fallback.name),
            ..failure
        })
    })
}

pub fn check_if_held(program: &Program, if_held: IfHeld) -> Result<(), Failure> {
    let (vendor, provider) = (registry::for_program(program)?.vendor, &program.provider);
    let (lack, hint) = match if_held {
        IfHeld::Wait | IfHeld::Deliver if !vendor.shows_holder() => {
            ("does not show whether its own client has a conversation open", "Leave out --if-held")
        }
        IfHeld::Deliver if vendor.inbox().is_none() => {
            ("takes no message into its own client", "Keep it until the client is quit: --if-held wait")
        }
        IfHeld::Refuse | IfHeld::Wait | IfHeld::Deliver => return Ok(()),
    };
    Err(Failure::new(Code::Unsupported, format!("--if-held {if_held} is not supported: {provider} {lack}"))
        .with_hint(hint))
}

/// A relative path starts at the session's directory.
pub fn check_program(launcher: &Launcher, settings: &Settings, check: &[String]) -> Result<(), Failure> {
    let Some(program) = check.first() else { return Ok(()) };
    let env = launcher.environment(&settings.program())?;
    which::which_in(program, env.get("PATH"), &launcher.cwd).map(drop).map_err(|_| no_such_check(program))
}

pub fn no_such_check(program: &str) -> Failure {
    let place = if program.contains('/') { "that the session can run" } else { "on the session's PATH" };
    Failure::new(Code::InvalidInput, format!("--check names {program}, which is not a program {place}"))
        .with_hint("No shell reads it. If it needs one: --check 'sh -c \"COMMANDS\"'")
}

fn check_fallback(
    launcher: &Launcher,
    own: &Settings,
    turn: &TurnSettings,
    fallback: &Fallback,
) -> Result<(), Failure> {
    let settings = own.with_fallback(fallback);
    let program = settings.program();
    let entry = registry::for_program(&program)?;
    entry.program(program.command.as_deref(), &launcher.environment(&program)?, &launcher.cwd)?;
    if settings.provider == own.provider
        && (&program.command, &program.env_file) != (&own.profile().command, &own.env_file)
    {
        let message = "it has another command or env file, and would take the place of the session's conversation";
        return Err(Failure::new(Code::InvalidInput, message).with_hint("Give its table in config.toml another name"));
    }
    let lacks = |what: String| {
        Err(Failure::new(Code::Unsupported, format!("it cannot keep {what}"))
            .with_hint("Name another agent, or only: --on-limit wait"))
    };
    match settings.profile().sandbox {
        Some(sandbox) if !entry.vendor.has_sandbox() => lacks(format!("--sandbox {sandbox}")),
        _ if settings.untrusted() && !entry.vendor.can_distrust() => lacks("--untrusted".to_owned()),
        _ => check_units(&settings, turn),
    }
}

fn check_units(settings: &Settings, turn: &TurnSettings) -> Result<(), Failure> {
    turn.all_budgets(settings).try_for_each(|budget| {
        let vendor = registry::for_program(&settings.program())?.vendor;
        let reports = match budget.unit {
            Unit::Tokens => vendor.reports_tokens(),
            Unit::Usd => vendor.reports_cost(),
        };
        if reports == Some(false) { Err(budget.unit.unreported_by(&settings.provider)) } else { Ok(()) }
    })
}
