//! The real-agent suite: each scenario is written once and runs on every vendor's own binary, against the scripted
//! model. `tests/real-agents.sh` installs the agents and runs it.

mod adoption;
mod approvals;
mod attach;
mod background;
mod backlog;
mod budgets;
mod checks;
mod controls;
mod delivery;
mod endings;
mod fallbacks;
mod journey;
mod limits;
mod manual;
mod mcp;
mod moving;
mod only_claude;
mod person;
mod repository;
mod review;
mod rig;
mod schemas;
mod settings;
mod skill;
mod stopping;
#[path = "../support/mod.rs"]
mod support;
mod turns;
mod vendors;
mod worktrees;

/// Makes the test `VENDOR::journey`, and with the given attribute a test `VENDOR::FILE::SCENARIO` of each scenario.
macro_rules! tests {
    ($name:ident, $vendor:path, $attribute:meta, $($file:ident: [$($scenario:ident,)+],)+) => {
        mod $name {
            use crate::rig::Rig;
            use crate::vendors;

            #[test]
            fn journey() {
                crate::journey::run(&Rig::new(&$vendor));
            }

            $(mod $file {
                use super::*;
                $(#[test]
                #[$attribute]
                fn $scenario() {
                    crate::$file::$scenario(&Rig::new(&$vendor));
                })+
            })+
        }
    };
}

/// For the agents whose own clients and one-shot commands sidecall knows too.
macro_rules! suite {
    ($name:ident, $vendor:path) => {
        tests! { $name, $vendor, cfg(true),
            turns: [
                a_conversation_outlives_its_processes,
                a_session_that_was_never_prompted_comes_back,
                text_reaches_the_model_as_it_was_written,
                a_stream_adds_up_to_the_answer_and_a_key_sends_once,
                a_rate_limit_fails_the_turn_promptly,
                a_bad_key_fails_the_turn_promptly,
                a_bad_request_is_no_answer,
                an_image_reaches_the_model,
                a_schema_shapes_the_answer,
                usage_is_each_turns_own,
            ],
            endings: [
                an_answer_that_is_not_whole_is_a_failure,
            ],
            approvals: [
                an_allowed_command_runs_and_a_denied_one_does_not,
                an_edit_is_shown_before_it_is_made,
                policy_decides_what_it_can,
                always_adds_a_rule_that_fits_the_next_time,
                an_agent_knows_its_session_and_cannot_wait_for_itself,
                a_request_notifies_and_expires,
                an_agent_cannot_decide_for_itself,
                questions_are_answered_or_dismissed,
                leaving_plan_mode_takes_an_approval,
            ],
            stopping: [
                cancel_ends_a_running_tool,
                cancel_ends_a_stream_and_a_request,
                a_killed_sidecar_leaves_no_orphan,
                a_killed_agent_leaves_no_orphan,
                sleep_spares_a_tmux_server_and_nothing_of_the_agents_own,
            ],
            settings: [
                a_change_keeps_the_conversation,
                a_refused_model_changes_nothing,
                instructions_can_be_changed_and_cleared,
                a_sandbox_holds_by_every_route,
                a_fork_goes_its_own_way,
                a_switch_there_and_back_keeps_the_thread,
            ],
            adoption: [
                a_foreign_conversation_is_woken_by_both_routes,
                a_held_conversation_is_refused,
                a_headless_turn_is_supervised,
                an_id_is_never_an_option_or_a_path,
            ],
            moving: [
                a_session_goes_on_where_its_directory_has_moved,
                a_conversation_is_adopted_after_its_directory_has_moved,
            ],
            controls: [
                guidance_joins_the_running_turn,
                discarded_guidance_is_reported,
                compaction_replaces_the_history,
                rewind_restores_files,
                rewind_restores_the_conversation,
                every_topic_has_one_shape,
            ],
            limits: [
                a_prompt_that_meets_a_limit_stays_in_the_conversation,
                a_prompt_that_is_given_up_for_a_throttle_stays_too,
                a_limit_in_mid_turn_keeps_the_work_and_its_usage,
                each_note_plays_the_next_later_script,
                quota_shows_what_the_vendor_has_said,
            ],
            checks: [
                a_failed_check_goes_back_to_the_agent,
                the_answer_to_a_failed_check_fits_the_schema,
                a_headless_turn_is_checked_too,
            ],
            schemas: [
                what_zod_and_pydantic_write_is_answered,
                numbers_and_key_order_pass_through,
                an_answer_that_is_too_deep_costs_only_its_turn,
                a_large_answer_is_never_a_tree_in_the_sidecar,
            ],
            budgets: [
                a_budget_in_tokens_stops_the_work,
            ],
            worktrees: [
                a_turn_is_committed_and_rewound,
            ],
            mcp: [
                servers_are_reached_and_their_secrets_kept,
                a_server_is_switched_for_one_session,
                an_editors_file_works_as_it_is,
            ],
            background: [
                a_task_is_listed_and_stopped,
                a_finished_task_begins_a_turn,
                a_subagent_is_not_taken_for_its_parent,
            ],
        }
    };
}

/// For the agents that sidecall knows only over ACP. They are slow to start, so these tests wait for `--all`.
macro_rules! acp_suite {
    ($name:ident, $vendor:path) => {
        tests! { $name, $vendor, ignore = "run by --all",
            turns: [
                a_session_that_was_never_prompted_comes_back,
                text_reaches_the_model_as_it_was_written,
                a_stream_adds_up_to_the_answer_and_a_key_sends_once,
                foreign_text_attaches_no_file,
                a_rate_limit_fails_the_turn_promptly,
                an_image_reaches_the_model,
                a_schema_shapes_the_answer,
                usage_is_each_turns_own,
            ],
            endings: [
                an_answer_that_is_not_whole_is_a_failure,
                a_page_in_place_of_a_reply_is_no_answer,
                an_answer_may_speak_of_errors,
                a_limit_is_left_to_a_fallback,
            ],
            approvals: [
                an_edit_is_shown_before_it_is_made,
                policy_decides_what_it_can,
                questions_are_answered_or_dismissed,
                plan_mode_changes_nothing,
            ],
            stopping: [
                cancel_ends_a_stream_and_a_request,
                a_killed_sidecar_leaves_no_orphan,
            ],
            settings: [
                a_change_keeps_the_conversation,
                a_fork_goes_its_own_way,
                what_it_lacks_is_unsupported,
                a_bare_command_gets_the_dialect,
            ],
            adoption: [
                a_conversation_is_adopted_once_it_is_free,
            ],
            checks: [
                a_failed_check_goes_back_to_the_agent,
            ],
            budgets: [
                a_budget_is_kept_or_unsupported,
                a_failed_turn_counts_too,
            ],
            worktrees: [
                a_turn_is_committed_and_rewound,
            ],
            mcp: [
                servers_are_reached_and_their_secrets_kept,
            ],
        }
    };
}

suite!(claude, vendors::claude::Claude);
suite!(codex, vendors::codex::Codex);
suite!(grok, vendors::grok::Grok);
suite!(kimi, vendors::kimi::Kimi);
acp_suite!(claude_adapter, vendors::claude_adapter::ClaudeAdapter);
acp_suite!(copilot, vendors::copilot::Copilot);
acp_suite!(gemini, vendors::gemini::Gemini);
acp_suite!(kilo, vendors::opencode::Kilo);
acp_suite!(opencode, vendors::opencode::OpenCode);
acp_suite!(pi, vendors::pi::Pi);
acp_suite!(qwen, vendors::qwen::Qwen);
