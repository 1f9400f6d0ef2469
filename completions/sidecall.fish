# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_sidecall_global_optspecs
    string join \n timeout= format= h/help V/version
end

function __fish_sidecall_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_sidecall_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_sidecall_using_subcommand
    set -l cmd (__fish_sidecall_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c sidecall -n "__fish_sidecall_needs_command" -l timeout -d 'Give up this call after D. A turn goes on' -r
complete -c sidecall -n "__fish_sidecall_needs_command" -l format -d 'json (the default), or text for a person. With text, the result alone goes to stdout and all else to stderr' -r -f -a "json\t''
text\t''"
complete -c sidecall -n "__fish_sidecall_needs_command" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_needs_command" -s V -l version -d 'Print version'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "launch" -d 'Create a named session or reuse it, and start its agent'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "prompt" -d 'Send a prompt, and wait until its turn ends or needs you'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "resume" -d 'Bring a session back, or adopt a conversation begun elsewhere'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "cancel" -d 'Stop a turn, the whole queue, or a background task'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "wake" -d 'Hand any conversation a message, and do not wait for the answer'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "approve" -d 'Allow or deny what the agent asks to do, and go on waiting'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "answer" -d 'Answer the agent\'s questions, and go on waiting'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "run" -d 'Run one turn in a throwaway session'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "steer" -d 'Add guidance to the running turn'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "wait" -d 'Wait for a turn, or for several, or fetch one that has ended'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "status" -d 'Show a session, and start no process'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "list" -d 'Show every session, or a vendor\'s own conversations'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "ls" -d 'Show every session, or a vendor\'s own conversations'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "log" -d 'Show a conversation for a person to read'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "events" -d 'Print a session\'s journal as JSON lines'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "attach" -d 'Take over in the agent\'s own client; prompts queue meanwhile'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "inspect" -d 'Look up an agent\'s models or quota, a whole request, and more'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "set" -d 'Change a session\'s settings, between turns'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "compact" -d 'Compact the conversation, as a turn'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "rewind" -d 'Take the files and the conversation back to before a turn'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "mcp" -d 'Reconnect, enable or disable an MCP server, for one session'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "close" -d 'Let the running turn end, stop every process and drop the queue'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "rm" -d 'Delete our record of sessions; the agent\'s own transcripts stay'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "doctor" -d 'Show which agents are installed, and what would break under cron'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "completions" -d 'Print the completion script for a shell'
complete -c sidecall -n "__fish_sidecall_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l timeout -d 'Give up this call after D. A turn goes on' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l format -d 'json (the default), or text for a person. With text, the result alone goes to stdout and all else to stderr' -r -f -a "json\t''
text\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l fork -d 'Start from a copy of that session\'s conversation, directory and settings' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -s f -l file -d 'Add a file\'s text; - is stdin. A blank line goes before it' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l image -d 'Attach a PNG, JPEG, GIF or WebP picture' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l schema -d 'Have the answer fit this JSON Schema. It is printed as `output`. The JSON itself may stand for FILE' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l turn-limit -d 'End the turn if it runs longer than D, pauses and time spent waiting for you aside' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l check -d 'Test the agent\'s work with CMD, which runs what it wrote outside any sandbox. While CMD fails, the agent tries again' -r -f -a "(__fish_complete_command)"
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l tries -d 'How many attempts --check gets [default: 3]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l turn-budget -d 'Stop once this turn has spent more than this, as in 1usd or 500k-tokens' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l until -d 'Return once the prompt is saved, the agent has accepted it, or the turn is done' -r -f -a "saved\t''
accepted\t''
done\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l key -d 'Make a repeat harmless. With the same key, it does nothing and prints the first result' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -s C -l cwd -d 'The directory that the agent works in. It is fixed for life [default: the current one]' -r -f -a "(__fish_complete_directories)"
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l context -d 'How the next agent process gets the conversation. For this call only' -r -f -a "resume\t''
handoff\t''
fresh\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -s p -l provider -d 'The agent, such as claude, codex or demo. Also kimi, grok, cursor, a known ACP agent, or one named in config.toml' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l command -d 'Any ACP agent\'s command; with --provider, what stands for that program. Never run by a shell' -r -f -a "(__fish_complete_command)"
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -s m -l model -d 'The model; see: sidecall inspect NAME models' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l effort -d 'How hard the model thinks. E is in the agent\'s own words' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l instructions -d 'Standing instructions, added to the agent\'s own' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l title -d 'A title for the session' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l mode -d 'Ask before acting, or only plan [default: ask]' -r -f -a "ask\t''
plan\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l sandbox -d 'The agent\'s own sandbox, where it has one' -r -f -a "read-only\t''
workspace-write\t''
full\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l on-approval -d 'What becomes of an approval that no rule allows [default: ask]' -r -f -a "ask\t''
deny\t''
allow\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l allow -d 'Allow unasked, as in edit or \'shell:make *\'. RULE is KIND[:GLOB], KIND being read, edit, shell, fetch, mcp, plan or other; none clears the rules' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l deny -d 'Refuse what fits, as in read:.env. It comes before --allow and --on-approval; none clears the rules' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l add-dir -d 'One more directory that counts as inside, for the rules and for the agent' -r -f -a "(__fish_complete_directories)"
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l request-ttl -d 'Deny or dismiss a request that has waited this long [default: 12h]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l idle -d 'Sleep after this long with nothing to do [default: 30m]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l silence-limit -d 'Fail a turn whose agent sends nothing for this long [default: 30m]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l notify -d 'Run this for each request and each ending, with the turn\'s JSON on stdin' -r -f -a "(__fish_complete_command)"
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l mcp-config -d 'A JSON file of mcpServers, read at each start of the agent' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l env-file -d 'NAME=value lines for the agent\'s environment, read at each start and never stored' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l on-limit -d 'At a rate limit: fail, wait, or codex,wait. The last tries other agents first [default: fail]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l budget -d 'The most to spend, as in 5usd or 2M-tokens. It counts the whole session; none lifts it' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l login-method -d 'How an ACP agent is to log in. The error auth_required lists its methods' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l worktree -d 'Work in a git worktree of its own. Its new branch, sidecall/NAME, starts from REF [default: HEAD]'
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l no-stdin -d 'Leave stdin alone, whatever it holds'
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l fail-on-denied -d 'Exit 1 if a tool call was denied'
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l stream -d 'Print events and text deltas as JSON lines. The result comes last'
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l no-wait -d 'Return once the prompt is saved. The same as --until saved'
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l retry-failed -d 'Send again if the turn of this --key failed'
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l untrusted -d 'Load none of the directory\'s own hooks, MCP servers or agent settings, and let no prompt attach a file'
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -l clean-env -d 'Pass on only HOME, PATH, the locale and a few more variables'
complete -c sidecall -n "__fish_sidecall_using_subcommand launch" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l timeout -d 'Give up this call after D. A turn goes on' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l format -d 'json (the default), or text for a person. With text, the result alone goes to stdout and all else to stderr' -r -f -a "json\t''
text\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -s f -l file -d 'Add a file\'s text; - is stdin. A blank line goes before it' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l image -d 'Attach a PNG, JPEG, GIF or WebP picture' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l schema -d 'Have the answer fit this JSON Schema. It is printed as `output`. The JSON itself may stand for FILE' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l turn-limit -d 'End the turn if it runs longer than D, pauses and time spent waiting for you aside' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l check -d 'Test the agent\'s work with CMD, which runs what it wrote outside any sandbox. While CMD fails, the agent tries again' -r -f -a "(__fish_complete_command)"
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l tries -d 'How many attempts --check gets [default: 3]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l turn-budget -d 'Stop once this turn has spent more than this, as in 1usd or 500k-tokens' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l until -d 'Return once the prompt is saved, the agent has accepted it, or the turn is done' -r -f -a "saved\t''
accepted\t''
done\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l key -d 'Make a repeat harmless. With the same key, it does nothing and prints the first result' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l context -d 'How the next agent process gets the conversation. For this call only' -r -f -a "resume\t''
handoff\t''
fresh\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -s p -l provider -d 'The agent, such as claude, codex or demo. Also kimi, grok, cursor, a known ACP agent, or one named in config.toml' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l command -d 'Any ACP agent\'s command; with --provider, what stands for that program. Never run by a shell' -r -f -a "(__fish_complete_command)"
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -s m -l model -d 'The model; see: sidecall inspect NAME models' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l effort -d 'How hard the model thinks. E is in the agent\'s own words' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l instructions -d 'Standing instructions, added to the agent\'s own' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l title -d 'A title for the session' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l mode -d 'Ask before acting, or only plan [default: ask]' -r -f -a "ask\t''
plan\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l sandbox -d 'The agent\'s own sandbox, where it has one' -r -f -a "read-only\t''
workspace-write\t''
full\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l on-approval -d 'What becomes of an approval that no rule allows [default: ask]' -r -f -a "ask\t''
deny\t''
allow\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l allow -d 'Allow unasked, as in edit or \'shell:make *\'. RULE is KIND[:GLOB], KIND being read, edit, shell, fetch, mcp, plan or other; none clears the rules' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l deny -d 'Refuse what fits, as in read:.env. It comes before --allow and --on-approval; none clears the rules' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l add-dir -d 'One more directory that counts as inside, for the rules and for the agent' -r -f -a "(__fish_complete_directories)"
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l request-ttl -d 'Deny or dismiss a request that has waited this long [default: 12h]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l idle -d 'Sleep after this long with nothing to do [default: 30m]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l silence-limit -d 'Fail a turn whose agent sends nothing for this long [default: 30m]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l notify -d 'Run this for each request and each ending, with the turn\'s JSON on stdin' -r -f -a "(__fish_complete_command)"
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l mcp-config -d 'A JSON file of mcpServers, read at each start of the agent' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l env-file -d 'NAME=value lines for the agent\'s environment, read at each start and never stored' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l on-limit -d 'At a rate limit: fail, wait, or codex,wait. The last tries other agents first [default: fail]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l budget -d 'The most to spend, as in 5usd or 2M-tokens. It counts the whole session; none lifts it' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l login-method -d 'How an ACP agent is to log in. The error auth_required lists its methods' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l no-stdin -d 'Leave stdin alone, whatever it holds'
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l fail-on-denied -d 'Exit 1 if a tool call was denied'
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l stream -d 'Print events and text deltas as JSON lines. The result comes last'
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l no-wait -d 'Return once the prompt is saved. The same as --until saved'
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l retry-failed -d 'Send again if the turn of this --key failed'
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l untrusted -d 'Load none of the directory\'s own hooks, MCP servers or agent settings, and let no prompt attach a file'
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -l clean-env -d 'Pass on only HOME, PATH, the locale and a few more variables'
complete -c sidecall -n "__fish_sidecall_using_subcommand prompt" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l timeout -d 'Give up this call after D. A turn goes on' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l format -d 'json (the default), or text for a person. With text, the result alone goes to stdout and all else to stderr' -r -f -a "json\t''
text\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l key -d 'Make a repeat harmless. With the same key, it does nothing and prints the first result' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -s C -l cwd -d 'The directory that the agent works in. It is fixed for life [default: the current one]' -r -f -a "(__fish_complete_directories)"
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l context -d 'How the next agent process gets the conversation. For this call only' -r -f -a "resume\t''
handoff\t''
fresh\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -s p -l provider -d 'The agent, such as claude, codex or demo. Also kimi, grok, cursor, a known ACP agent, or one named in config.toml' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l command -d 'Any ACP agent\'s command; with --provider, what stands for that program. Never run by a shell' -r -f -a "(__fish_complete_command)"
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -s m -l model -d 'The model; see: sidecall inspect NAME models' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l effort -d 'How hard the model thinks. E is in the agent\'s own words' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l instructions -d 'Standing instructions, added to the agent\'s own' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l title -d 'A title for the session' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l mode -d 'Ask before acting, or only plan [default: ask]' -r -f -a "ask\t''
plan\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l sandbox -d 'The agent\'s own sandbox, where it has one' -r -f -a "read-only\t''
workspace-write\t''
full\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l on-approval -d 'What becomes of an approval that no rule allows [default: ask]' -r -f -a "ask\t''
deny\t''
allow\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l allow -d 'Allow unasked, as in edit or \'shell:make *\'. RULE is KIND[:GLOB], KIND being read, edit, shell, fetch, mcp, plan or other; none clears the rules' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l deny -d 'Refuse what fits, as in read:.env. It comes before --allow and --on-approval; none clears the rules' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l add-dir -d 'One more directory that counts as inside, for the rules and for the agent' -r -f -a "(__fish_complete_directories)"
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l request-ttl -d 'Deny or dismiss a request that has waited this long [default: 12h]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l idle -d 'Sleep after this long with nothing to do [default: 30m]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l silence-limit -d 'Fail a turn whose agent sends nothing for this long [default: 30m]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l notify -d 'Run this for each request and each ending, with the turn\'s JSON on stdin' -r -f -a "(__fish_complete_command)"
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l mcp-config -d 'A JSON file of mcpServers, read at each start of the agent' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l env-file -d 'NAME=value lines for the agent\'s environment, read at each start and never stored' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l on-limit -d 'At a rate limit: fail, wait, or codex,wait. The last tries other agents first [default: fail]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l budget -d 'The most to spend, as in 5usd or 2M-tokens. It counts the whole session; none lifts it' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l login-method -d 'How an ACP agent is to log in. The error auth_required lists its methods' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l native-id -d 'Take over this conversation of the provider\'s. See: sidecall list --native --provider P' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l pending -d 'Revive every session that has a paused or queued turn, as after a reboot'
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l untrusted -d 'Load none of the directory\'s own hooks, MCP servers or agent settings, and let no prompt attach a file'
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l clean-env -d 'Pass on only HOME, PATH, the locale and a few more variables'
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -l assume-free -d 'Adopt it even though we cannot tell whether another program has it open'
complete -c sidecall -n "__fish_sidecall_using_subcommand resume" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_using_subcommand cancel" -l timeout -d 'Give up this call after D. A turn goes on' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand cancel" -l format -d 'json (the default), or text for a person. With text, the result alone goes to stdout and all else to stderr' -r -f -a "json\t''
text\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand cancel" -l turn -d 'Only this turn, be it running or queued' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand cancel" -l task -d 'Only this background task' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand cancel" -l grace -d 'How long the agent gets to confirm before it is stopped by force [default: 10s]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand cancel" -l key -d 'Make a repeat harmless. With the same key, it does nothing and prints the first result' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand cancel" -l all -d 'The running turn and the whole queue'
complete -c sidecall -n "__fish_sidecall_using_subcommand cancel" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l timeout -d 'Give up this call after D. A turn goes on' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l format -d 'json (the default), or text for a person. With text, the result alone goes to stdout and all else to stderr' -r -f -a "json\t''
text\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l from -d 'Put a line above the message that says who sent it' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l if-held -d 'What to do if it is open in the agent\'s own client. Refuse (the default), wait until that is quit, or deliver into it' -r -f -a "refuse\t''
wait\t''
deliver\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l cloud-env -d 'Run as a new task in this environment of Codex\'s cloud' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -s f -l file -d 'Add a file\'s text; - is stdin. A blank line goes before it' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l image -d 'Attach a PNG, JPEG, GIF or WebP picture' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l schema -d 'Have the answer fit this JSON Schema. It is printed as `output`. The JSON itself may stand for FILE' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l turn-limit -d 'End the turn if it runs longer than D, pauses and time spent waiting for you aside' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l check -d 'Test the agent\'s work with CMD, which runs what it wrote outside any sandbox. While CMD fails, the agent tries again' -r -f -a "(__fish_complete_command)"
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l tries -d 'How many attempts --check gets [default: 3]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l turn-budget -d 'Stop once this turn has spent more than this, as in 1usd or 500k-tokens' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l until -d 'Return once the prompt is saved, the agent has accepted it, or the turn is done' -r -f -a "saved\t''
accepted\t''
done\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l key -d 'Make a repeat harmless. With the same key, it does nothing and prints the first result' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -s C -l cwd -d 'The directory that the agent works in. It is fixed for life [default: the current one]' -r -f -a "(__fish_complete_directories)"
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l context -d 'How the next agent process gets the conversation. For this call only' -r -f -a "resume\t''
handoff\t''
fresh\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -s p -l provider -d 'The agent, such as claude, codex or demo. Also kimi, grok, cursor, a known ACP agent, or one named in config.toml' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l command -d 'Any ACP agent\'s command; with --provider, what stands for that program. Never run by a shell' -r -f -a "(__fish_complete_command)"
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -s m -l model -d 'The model; see: sidecall inspect NAME models' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l effort -d 'How hard the model thinks. E is in the agent\'s own words' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l instructions -d 'Standing instructions, added to the agent\'s own' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l title -d 'A title for the session' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l mode -d 'Ask before acting, or only plan [default: ask]' -r -f -a "ask\t''
plan\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l sandbox -d 'The agent\'s own sandbox, where it has one' -r -f -a "read-only\t''
workspace-write\t''
full\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l on-approval -d 'What becomes of an approval that no rule allows [default: ask]' -r -f -a "ask\t''
deny\t''
allow\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l allow -d 'Allow unasked, as in edit or \'shell:make *\'. RULE is KIND[:GLOB], KIND being read, edit, shell, fetch, mcp, plan or other; none clears the rules' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l deny -d 'Refuse what fits, as in read:.env. It comes before --allow and --on-approval; none clears the rules' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l add-dir -d 'One more directory that counts as inside, for the rules and for the agent' -r -f -a "(__fish_complete_directories)"
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l request-ttl -d 'Deny or dismiss a request that has waited this long [default: 12h]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l idle -d 'Sleep after this long with nothing to do [default: 30m]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l silence-limit -d 'Fail a turn whose agent sends nothing for this long [default: 30m]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l notify -d 'Run this for each request and each ending, with the turn\'s JSON on stdin' -r -f -a "(__fish_complete_command)"
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l mcp-config -d 'A JSON file of mcpServers, read at each start of the agent' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l env-file -d 'NAME=value lines for the agent\'s environment, read at each start and never stored' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l on-limit -d 'At a rate limit: fail, wait, or codex,wait. The last tries other agents first [default: fail]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l budget -d 'The most to spend, as in 5usd or 2M-tokens. It counts the whole session; none lifts it' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l login-method -d 'How an ACP agent is to log in. The error auth_required lists its methods' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l native-id -d 'Take over this conversation of the provider\'s. See: sidecall list --native --provider P' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l headless -d 'Start the agent for this one turn, with nobody to ask for approvals'
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l no-stdin -d 'Leave stdin alone, whatever it holds'
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l fail-on-denied -d 'Exit 1 if a tool call was denied'
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l stream -d 'Print events and text deltas as JSON lines. The result comes last'
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l no-wait -d 'Return once the prompt is saved. The same as --until saved'
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l retry-failed -d 'Send again if the turn of this --key failed'
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l untrusted -d 'Load none of the directory\'s own hooks, MCP servers or agent settings, and let no prompt attach a file'
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l clean-env -d 'Pass on only HOME, PATH, the locale and a few more variables'
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -l assume-free -d 'Adopt it even though we cannot tell whether another program has it open'
complete -c sidecall -n "__fish_sidecall_using_subcommand wake" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_using_subcommand approve" -l timeout -d 'Give up this call after D. A turn goes on' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand approve" -l format -d 'json (the default), or text for a person. With text, the result alone goes to stdout and all else to stderr' -r -f -a "json\t''
text\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand approve" -l reason -d 'Tell the agent why it is refused' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand approve" -l key -d 'Make a repeat harmless. With the same key, it does nothing and prints the first result' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand approve" -l always -d 'Also add the narrowest rule that allows it from now on'
complete -c sidecall -n "__fish_sidecall_using_subcommand approve" -l deny -d 'Refuse it; the turn goes on'
complete -c sidecall -n "__fish_sidecall_using_subcommand approve" -l no-wait -d 'Return once the decision is saved'
complete -c sidecall -n "__fish_sidecall_using_subcommand approve" -l stream -d 'Print events and text deltas as JSON lines. The result comes last'
complete -c sidecall -n "__fish_sidecall_using_subcommand approve" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_using_subcommand answer" -l timeout -d 'Give up this call after D. A turn goes on' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand answer" -l format -d 'json (the default), or text for a person. With text, the result alone goes to stdout and all else to stderr' -r -f -a "json\t''
text\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand answer" -l key -d 'Make a repeat harmless. With the same key, it does nothing and prints the first result' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand answer" -l no-wait -d 'Return once the decision is saved'
complete -c sidecall -n "__fish_sidecall_using_subcommand answer" -l stream -d 'Print events and text deltas as JSON lines. The result comes last'
complete -c sidecall -n "__fish_sidecall_using_subcommand answer" -l dismiss -d 'Leave the questions unanswered; the turn goes on'
complete -c sidecall -n "__fish_sidecall_using_subcommand answer" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l timeout -d 'Give up the turn after D [default: 1h]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l format -d 'json (the default), or text for a person. With text, the result alone goes to stdout and all else to stderr' -r -f -a "json\t''
text\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -s f -l file -d 'Add a file\'s text; - is stdin. A blank line goes before it' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l image -d 'Attach a PNG, JPEG, GIF or WebP picture' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l schema -d 'Have the answer fit this JSON Schema. It is printed as `output`. The JSON itself may stand for FILE' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l turn-limit -d 'End the turn if it runs longer than D, pauses and time spent waiting for you aside' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l check -d 'Test the agent\'s work with CMD, which runs what it wrote outside any sandbox. While CMD fails, the agent tries again' -r -f -a "(__fish_complete_command)"
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l tries -d 'How many attempts --check gets [default: 3]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l turn-budget -d 'Stop once this turn has spent more than this, as in 1usd or 500k-tokens' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -s C -l cwd -d 'The directory that the agent works in. It is fixed for life [default: the current one]' -r -f -a "(__fish_complete_directories)"
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -s p -l provider -d 'The agent, such as claude, codex or demo. Also kimi, grok, cursor, a known ACP agent, or one named in config.toml' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l command -d 'Any ACP agent\'s command; with --provider, what stands for that program. Never run by a shell' -r -f -a "(__fish_complete_command)"
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -s m -l model -d 'The model; see: sidecall inspect NAME models' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l effort -d 'How hard the model thinks. E is in the agent\'s own words' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l instructions -d 'Standing instructions, added to the agent\'s own' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l mode -d 'Ask before acting, or only plan [default: ask]' -r -f -a "ask\t''
plan\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l sandbox -d 'The agent\'s own sandbox, where it has one' -r -f -a "read-only\t''
workspace-write\t''
full\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l on-approval -d 'What becomes of an approval that no rule allows [default: ask at a terminal, else deny]' -r -f -a "ask\t''
deny\t''
allow\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l allow -d 'Allow unasked, as in edit or \'shell:make *\'. RULE is KIND[:GLOB], KIND being read, edit, shell, fetch, mcp, plan or other; none clears the rules' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l deny -d 'Refuse what fits, as in read:.env. It comes before --allow and --on-approval; none clears the rules' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l add-dir -d 'One more directory that counts as inside, for the rules and for the agent' -r -f -a "(__fish_complete_directories)"
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l request-ttl -d 'Deny or dismiss a request that has waited this long [default: 12h]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l silence-limit -d 'Fail a turn whose agent sends nothing for this long [default: 30m]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l notify -d 'Run this for each request and each ending, with the turn\'s JSON on stdin' -r -f -a "(__fish_complete_command)"
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l mcp-config -d 'A JSON file of mcpServers, read at each start of the agent' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l env-file -d 'NAME=value lines for the agent\'s environment, read at each start and never stored' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l on-limit -d 'At a rate limit: fail, wait, or codex,wait. The last tries other agents first [default: fail]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l budget -d 'The most to spend, as in 5usd or 2M-tokens. It counts the whole session; none lifts it' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l login-method -d 'How an ACP agent is to log in. The error auth_required lists its methods' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l worktree -d 'Work in a git worktree of its own. Its new branch, sidecall/NAME, starts from REF [default: HEAD]'
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l no-stdin -d 'Leave stdin alone, whatever it holds'
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l fail-on-denied -d 'Exit 1 if a tool call was denied'
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l stream -d 'Print events and text deltas as JSON lines. The result comes last'
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l untrusted -d 'Load none of the directory\'s own hooks, MCP servers or agent settings, and let no prompt attach a file'
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -l clean-env -d 'Pass on only HOME, PATH, the locale and a few more variables'
complete -c sidecall -n "__fish_sidecall_using_subcommand run" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_using_subcommand steer" -l timeout -d 'Give up this call after D. A turn goes on' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand steer" -l format -d 'json (the default), or text for a person. With text, the result alone goes to stdout and all else to stderr' -r -f -a "json\t''
text\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand steer" -s f -l file -d 'Add a file\'s text; - is stdin. A blank line goes before it' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand steer" -l key -d 'Make a repeat harmless. With the same key, it does nothing and prints the first result' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand steer" -l no-stdin -d 'Leave stdin alone, whatever it holds'
complete -c sidecall -n "__fish_sidecall_using_subcommand steer" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_using_subcommand wait" -l timeout -d 'Give up this call after D. A turn goes on' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand wait" -l format -d 'json (the default), or text for a person. With text, the result alone goes to stdout and all else to stderr' -r -f -a "json\t''
text\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand wait" -l all -d 'Until every one has ended or is waiting for you'
complete -c sidecall -n "__fish_sidecall_using_subcommand wait" -l any -d 'Until one has; the rest are printed as `pending`'
complete -c sidecall -n "__fish_sidecall_using_subcommand wait" -l stream -d 'Print events and text deltas as JSON lines. The result comes last'
complete -c sidecall -n "__fish_sidecall_using_subcommand wait" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_using_subcommand status" -l timeout -d 'Give up this call after D. A turn goes on' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand status" -l format -d 'json (the default), or text for a person. With text, the result alone goes to stdout and all else to stderr' -r -f -a "json\t''
text\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand status" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_using_subcommand list" -l timeout -d 'Give up this call after D. A turn goes on' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand list" -l format -d 'json (the default), or text for a person. With text, the result alone goes to stdout and all else to stderr' -r -f -a "json\t''
text\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand list" -l since -d 'How far back failures, losses and denials count [default: 24h]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand list" -s p -l provider -d 'Only this provider\'s' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand list" -l attention -d 'Only sessions that need somebody, each with why'
complete -c sidecall -n "__fish_sidecall_using_subcommand list" -l native -d 'The provider\'s own conversations, newest first, which `resume` and `wake` can adopt'
complete -c sidecall -n "__fish_sidecall_using_subcommand list" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_using_subcommand ls" -l timeout -d 'Give up this call after D. A turn goes on' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand ls" -l format -d 'json (the default), or text for a person. With text, the result alone goes to stdout and all else to stderr' -r -f -a "json\t''
text\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand ls" -l since -d 'How far back failures, losses and denials count [default: 24h]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand ls" -s p -l provider -d 'Only this provider\'s' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand ls" -l attention -d 'Only sessions that need somebody, each with why'
complete -c sidecall -n "__fish_sidecall_using_subcommand ls" -l native -d 'The provider\'s own conversations, newest first, which `resume` and `wake` can adopt'
complete -c sidecall -n "__fish_sidecall_using_subcommand ls" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_using_subcommand log" -l timeout -d 'Give up this call after D. A turn goes on' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand log" -l format -d 'text (the default), or json for a script' -r -f -a "json\t''
text\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand log" -s f -l follow -d 'Go on printing until the session is closed, or that turn ends'
complete -c sidecall -n "__fish_sidecall_using_subcommand log" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_using_subcommand events" -l timeout -d 'Give up this call after D. A turn goes on' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand events" -l format -d 'json (the default), or text for a person. With text, the result alone goes to stdout and all else to stderr' -r -f -a "json\t''
text\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand events" -l after -d 'Only events whose `seq` is above this' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand events" -l turn -d 'Only this turn\'s events' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand events" -s f -l follow -d 'Go on printing until the session is closed, or with --turn until that turn ends'
complete -c sidecall -n "__fish_sidecall_using_subcommand events" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_using_subcommand attach" -l timeout -d 'Wait no longer than D for the running turn' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand attach" -l format -d 'json (the default), or text for a person. With text, the result alone goes to stdout and all else to stderr' -r -f -a "json\t''
text\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand attach" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_using_subcommand inspect" -l timeout -d 'Give up this call after D. A turn goes on' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand inspect" -l format -d 'json (the default), or text for a person. With text, the result alone goes to stdout and all else to stderr' -r -f -a "json\t''
text\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand inspect" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -l timeout -d 'Give up this call after D. A turn goes on' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -l format -d 'json (the default), or text for a person. With text, the result alone goes to stdout and all else to stderr' -r -f -a "json\t''
text\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -l key -d 'Make a repeat harmless. With the same key, it does nothing and prints the first result' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -l context -d 'How the next agent process gets the conversation. For this call only' -r -f -a "resume\t''
handoff\t''
fresh\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -s p -l provider -d 'The agent, such as claude, codex or demo. Also kimi, grok, cursor, a known ACP agent, or one named in config.toml' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -l command -d 'Any ACP agent\'s command; with --provider, what stands for that program. Never run by a shell' -r -f -a "(__fish_complete_command)"
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -s m -l model -d 'The model; see: sidecall inspect NAME models' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -l effort -d 'How hard the model thinks. E is in the agent\'s own words' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -l instructions -d 'Standing instructions, added to the agent\'s own' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -l title -d 'A title for the session' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -l mode -d 'Ask before acting, or only plan [default: ask]' -r -f -a "ask\t''
plan\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -l sandbox -d 'The agent\'s own sandbox, where it has one' -r -f -a "read-only\t''
workspace-write\t''
full\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -l on-approval -d 'What becomes of an approval that no rule allows [default: ask]' -r -f -a "ask\t''
deny\t''
allow\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -l allow -d 'Allow unasked, as in edit or \'shell:make *\'. RULE is KIND[:GLOB], KIND being read, edit, shell, fetch, mcp, plan or other; none clears the rules' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -l deny -d 'Refuse what fits, as in read:.env. It comes before --allow and --on-approval; none clears the rules' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -l add-dir -d 'One more directory that counts as inside, for the rules and for the agent' -r -f -a "(__fish_complete_directories)"
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -l request-ttl -d 'Deny or dismiss a request that has waited this long [default: 12h]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -l idle -d 'Sleep after this long with nothing to do [default: 30m]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -l silence-limit -d 'Fail a turn whose agent sends nothing for this long [default: 30m]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -l notify -d 'Run this for each request and each ending, with the turn\'s JSON on stdin' -r -f -a "(__fish_complete_command)"
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -l mcp-config -d 'A JSON file of mcpServers, read at each start of the agent' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -l env-file -d 'NAME=value lines for the agent\'s environment, read at each start and never stored' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -l on-limit -d 'At a rate limit: fail, wait, or codex,wait. The last tries other agents first [default: fail]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -l budget -d 'The most to spend, as in 5usd or 2M-tokens. It counts the whole session; none lifts it' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -l login-method -d 'How an ACP agent is to log in. The error auth_required lists its methods' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -l untrusted -d 'Load none of the directory\'s own hooks, MCP servers or agent settings, and let no prompt attach a file'
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -l clean-env -d 'Pass on only HOME, PATH, the locale and a few more variables'
complete -c sidecall -n "__fish_sidecall_using_subcommand set" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l timeout -d 'Give up this call after D. A turn goes on' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l format -d 'json (the default), or text for a person. With text, the result alone goes to stdout and all else to stderr' -r -f -a "json\t''
text\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -s f -l file -d 'Add a file\'s text; - is stdin. A blank line goes before it' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l turn-limit -d 'End the turn if it runs longer than D, pauses and time spent waiting for you aside' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l turn-budget -d 'Stop once this turn has spent more than this, as in 1usd or 500k-tokens' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l until -d 'Return once the prompt is saved, the agent has accepted it, or the turn is done' -r -f -a "saved\t''
accepted\t''
done\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l key -d 'Make a repeat harmless. With the same key, it does nothing and prints the first result' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l context -d 'How the next agent process gets the conversation. For this call only' -r -f -a "resume\t''
handoff\t''
fresh\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -s p -l provider -d 'The agent, such as claude, codex or demo. Also kimi, grok, cursor, a known ACP agent, or one named in config.toml' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l command -d 'Any ACP agent\'s command; with --provider, what stands for that program. Never run by a shell' -r -f -a "(__fish_complete_command)"
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -s m -l model -d 'The model; see: sidecall inspect NAME models' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l effort -d 'How hard the model thinks. E is in the agent\'s own words' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l instructions -d 'Standing instructions, added to the agent\'s own' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l title -d 'A title for the session' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l mode -d 'Ask before acting, or only plan [default: ask]' -r -f -a "ask\t''
plan\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l sandbox -d 'The agent\'s own sandbox, where it has one' -r -f -a "read-only\t''
workspace-write\t''
full\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l on-approval -d 'What becomes of an approval that no rule allows [default: ask]' -r -f -a "ask\t''
deny\t''
allow\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l allow -d 'Allow unasked, as in edit or \'shell:make *\'. RULE is KIND[:GLOB], KIND being read, edit, shell, fetch, mcp, plan or other; none clears the rules' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l deny -d 'Refuse what fits, as in read:.env. It comes before --allow and --on-approval; none clears the rules' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l add-dir -d 'One more directory that counts as inside, for the rules and for the agent' -r -f -a "(__fish_complete_directories)"
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l request-ttl -d 'Deny or dismiss a request that has waited this long [default: 12h]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l idle -d 'Sleep after this long with nothing to do [default: 30m]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l silence-limit -d 'Fail a turn whose agent sends nothing for this long [default: 30m]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l notify -d 'Run this for each request and each ending, with the turn\'s JSON on stdin' -r -f -a "(__fish_complete_command)"
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l mcp-config -d 'A JSON file of mcpServers, read at each start of the agent' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l env-file -d 'NAME=value lines for the agent\'s environment, read at each start and never stored' -r -F
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l on-limit -d 'At a rate limit: fail, wait, or codex,wait. The last tries other agents first [default: fail]' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l budget -d 'The most to spend, as in 5usd or 2M-tokens. It counts the whole session; none lifts it' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l login-method -d 'How an ACP agent is to log in. The error auth_required lists its methods' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l no-stdin -d 'Leave stdin alone, whatever it holds'
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l stream -d 'Print events and text deltas as JSON lines. The result comes last'
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l no-wait -d 'Return once the prompt is saved. The same as --until saved'
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l retry-failed -d 'Send again if the turn of this --key failed'
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l untrusted -d 'Load none of the directory\'s own hooks, MCP servers or agent settings, and let no prompt attach a file'
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -l clean-env -d 'Pass on only HOME, PATH, the locale and a few more variables'
complete -c sidecall -n "__fish_sidecall_using_subcommand compact" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_using_subcommand rewind" -l timeout -d 'Give up this call after D. A turn goes on' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand rewind" -l format -d 'json (the default), or text for a person. With text, the result alone goes to stdout and all else to stderr' -r -f -a "json\t''
text\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand rewind" -l key -d 'Make a repeat harmless. With the same key, it does nothing and prints the first result' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand rewind" -l files -d 'Restore the files; with neither this nor --conversation, all that the agent can'
complete -c sidecall -n "__fish_sidecall_using_subcommand rewind" -l conversation -d 'Restore the conversation'
complete -c sidecall -n "__fish_sidecall_using_subcommand rewind" -l dry-run -d 'Say what would be restored, and change nothing'
complete -c sidecall -n "__fish_sidecall_using_subcommand rewind" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_using_subcommand mcp" -l timeout -d 'Give up this call after D. A turn goes on' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand mcp" -l format -d 'json (the default), or text for a person. With text, the result alone goes to stdout and all else to stderr' -r -f -a "json\t''
text\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand mcp" -l key -d 'Make a repeat harmless. With the same key, it does nothing and prints the first result' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand mcp" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_using_subcommand close" -l timeout -d 'Give up this call after D. A turn goes on' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand close" -l format -d 'json (the default), or text for a person. With text, the result alone goes to stdout and all else to stderr' -r -f -a "json\t''
text\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand close" -l key -d 'Make a repeat harmless. With the same key, it does nothing and prints the first result' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand close" -l force -d 'Cancel the running turn instead of giving it up to 10 minutes, and kill a sidecar that hangs'
complete -c sidecall -n "__fish_sidecall_using_subcommand close" -l keep -d 'Only put the session to sleep, queue and all'
complete -c sidecall -n "__fish_sidecall_using_subcommand close" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_using_subcommand rm" -l timeout -d 'Give up this call after D. A turn goes on' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand rm" -l format -d 'json (the default), or text for a person. With text, the result alone goes to stdout and all else to stderr' -r -f -a "json\t''
text\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand rm" -l older-than -d 'Every session in which nothing has happened for D. One that is live, or has queued turns or detached processes, is kept' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand rm" -s f -l force -d 'Close a live session first, and forgive a name that does not exist. With --older-than, keep none that is old'
complete -c sidecall -n "__fish_sidecall_using_subcommand rm" -l dry-run -d 'Say what would be removed, and change nothing'
complete -c sidecall -n "__fish_sidecall_using_subcommand rm" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_using_subcommand doctor" -l timeout -d 'Give up this call after D. A turn goes on' -r
complete -c sidecall -n "__fish_sidecall_using_subcommand doctor" -l format -d 'json (the default), or text for a person. With text, the result alone goes to stdout and all else to stderr' -r -f -a "json\t''
text\t''"
complete -c sidecall -n "__fish_sidecall_using_subcommand doctor" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_using_subcommand completions" -s h -l help -d 'Print help'
complete -c sidecall -n "__fish_sidecall_using_subcommand help; and not __fish_seen_subcommand_from launch prompt resume cancel wake approve answer run steer wait status list log events attach inspect set compact rewind mcp close rm doctor completions help" -f -a "launch" -d 'Create a named session or reuse it, and start its agent'
complete -c sidecall -n "__fish_sidecall_using_subcommand help; and not __fish_seen_subcommand_from launch prompt resume cancel wake approve answer run steer wait status list log events attach inspect set compact rewind mcp close rm doctor completions help" -f -a "prompt" -d 'Send a prompt, and wait until its turn ends or needs you'
complete -c sidecall -n "__fish_sidecall_using_subcommand help; and not __fish_seen_subcommand_from launch prompt resume cancel wake approve answer run steer wait status list log events attach inspect set compact rewind mcp close rm doctor completions help" -f -a "resume" -d 'Bring a session back, or adopt a conversation begun elsewhere'
complete -c sidecall -n "__fish_sidecall_using_subcommand help; and not __fish_seen_subcommand_from launch prompt resume cancel wake approve answer run steer wait status list log events attach inspect set compact rewind mcp close rm doctor completions help" -f -a "cancel" -d 'Stop a turn, the whole queue, or a background task'
complete -c sidecall -n "__fish_sidecall_using_subcommand help; and not __fish_seen_subcommand_from launch prompt resume cancel wake approve answer run steer wait status list log events attach inspect set compact rewind mcp close rm doctor completions help" -f -a "wake" -d 'Hand any conversation a message, and do not wait for the answer'
complete -c sidecall -n "__fish_sidecall_using_subcommand help; and not __fish_seen_subcommand_from launch prompt resume cancel wake approve answer run steer wait status list log events attach inspect set compact rewind mcp close rm doctor completions help" -f -a "approve" -d 'Allow or deny what the agent asks to do, and go on waiting'
complete -c sidecall -n "__fish_sidecall_using_subcommand help; and not __fish_seen_subcommand_from launch prompt resume cancel wake approve answer run steer wait status list log events attach inspect set compact rewind mcp close rm doctor completions help" -f -a "answer" -d 'Answer the agent\'s questions, and go on waiting'
complete -c sidecall -n "__fish_sidecall_using_subcommand help; and not __fish_seen_subcommand_from launch prompt resume cancel wake approve answer run steer wait status list log events attach inspect set compact rewind mcp close rm doctor completions help" -f -a "run" -d 'Run one turn in a throwaway session'
complete -c sidecall -n "__fish_sidecall_using_subcommand help; and not __fish_seen_subcommand_from launch prompt resume cancel wake approve answer run steer wait status list log events attach inspect set compact rewind mcp close rm doctor completions help" -f -a "steer" -d 'Add guidance to the running turn'
complete -c sidecall -n "__fish_sidecall_using_subcommand help; and not __fish_seen_subcommand_from launch prompt resume cancel wake approve answer run steer wait status list log events attach inspect set compact rewind mcp close rm doctor completions help" -f -a "wait" -d 'Wait for a turn, or for several, or fetch one that has ended'
complete -c sidecall -n "__fish_sidecall_using_subcommand help; and not __fish_seen_subcommand_from launch prompt resume cancel wake approve answer run steer wait status list log events attach inspect set compact rewind mcp close rm doctor completions help" -f -a "status" -d 'Show a session, and start no process'
complete -c sidecall -n "__fish_sidecall_using_subcommand help; and not __fish_seen_subcommand_from launch prompt resume cancel wake approve answer run steer wait status list log events attach inspect set compact rewind mcp close rm doctor completions help" -f -a "list" -d 'Show every session, or a vendor\'s own conversations'
complete -c sidecall -n "__fish_sidecall_using_subcommand help; and not __fish_seen_subcommand_from launch prompt resume cancel wake approve answer run steer wait status list log events attach inspect set compact rewind mcp close rm doctor completions help" -f -a "log" -d 'Show a conversation for a person to read'
complete -c sidecall -n "__fish_sidecall_using_subcommand help; and not __fish_seen_subcommand_from launch prompt resume cancel wake approve answer run steer wait status list log events attach inspect set compact rewind mcp close rm doctor completions help" -f -a "events" -d 'Print a session\'s journal as JSON lines'
complete -c sidecall -n "__fish_sidecall_using_subcommand help; and not __fish_seen_subcommand_from launch prompt resume cancel wake approve answer run steer wait status list log events attach inspect set compact rewind mcp close rm doctor completions help" -f -a "attach" -d 'Take over in the agent\'s own client; prompts queue meanwhile'
complete -c sidecall -n "__fish_sidecall_using_subcommand help; and not __fish_seen_subcommand_from launch prompt resume cancel wake approve answer run steer wait status list log events attach inspect set compact rewind mcp close rm doctor completions help" -f -a "inspect" -d 'Look up an agent\'s models or quota, a whole request, and more'
complete -c sidecall -n "__fish_sidecall_using_subcommand help; and not __fish_seen_subcommand_from launch prompt resume cancel wake approve answer run steer wait status list log events attach inspect set compact rewind mcp close rm doctor completions help" -f -a "set" -d 'Change a session\'s settings, between turns'
complete -c sidecall -n "__fish_sidecall_using_subcommand help; and not __fish_seen_subcommand_from launch prompt resume cancel wake approve answer run steer wait status list log events attach inspect set compact rewind mcp close rm doctor completions help" -f -a "compact" -d 'Compact the conversation, as a turn'
complete -c sidecall -n "__fish_sidecall_using_subcommand help; and not __fish_seen_subcommand_from launch prompt resume cancel wake approve answer run steer wait status list log events attach inspect set compact rewind mcp close rm doctor completions help" -f -a "rewind" -d 'Take the files and the conversation back to before a turn'
complete -c sidecall -n "__fish_sidecall_using_subcommand help; and not __fish_seen_subcommand_from launch prompt resume cancel wake approve answer run steer wait status list log events attach inspect set compact rewind mcp close rm doctor completions help" -f -a "mcp" -d 'Reconnect, enable or disable an MCP server, for one session'
complete -c sidecall -n "__fish_sidecall_using_subcommand help; and not __fish_seen_subcommand_from launch prompt resume cancel wake approve answer run steer wait status list log events attach inspect set compact rewind mcp close rm doctor completions help" -f -a "close" -d 'Let the running turn end, stop every process and drop the queue'
complete -c sidecall -n "__fish_sidecall_using_subcommand help; and not __fish_seen_subcommand_from launch prompt resume cancel wake approve answer run steer wait status list log events attach inspect set compact rewind mcp close rm doctor completions help" -f -a "rm" -d 'Delete our record of sessions; the agent\'s own transcripts stay'
complete -c sidecall -n "__fish_sidecall_using_subcommand help; and not __fish_seen_subcommand_from launch prompt resume cancel wake approve answer run steer wait status list log events attach inspect set compact rewind mcp close rm doctor completions help" -f -a "doctor" -d 'Show which agents are installed, and what would break under cron'
complete -c sidecall -n "__fish_sidecall_using_subcommand help; and not __fish_seen_subcommand_from launch prompt resume cancel wake approve answer run steer wait status list log events attach inspect set compact rewind mcp close rm doctor completions help" -f -a "completions" -d 'Print the completion script for a shell'
complete -c sidecall -n "__fish_sidecall_using_subcommand help; and not __fish_seen_subcommand_from launch prompt resume cancel wake approve answer run steer wait status list log events attach inspect set compact rewind mcp close rm doctor completions help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'

# Sessions, requests, turns and providers come from sidecall itself, which reads them from disk.
function __sidecall_values
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    sidecall __complete $words[2..-1] "$typed" 2>/dev/null
end

complete -c sidecall -f -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand answer' -l key -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand answer' -l timeout -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand approve' -l key -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand approve' -l reason -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand approve' -l timeout -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand attach' -l timeout -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand cancel' -l grace -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand cancel' -l key -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand cancel' -l task -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand cancel' -l timeout -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand cancel' -l turn -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand close' -l key -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand close' -l timeout -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand compact' -l allow -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand compact' -l budget -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand compact' -l deny -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand compact' -l effort -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand compact' -l idle -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand compact' -l instructions -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand compact' -l key -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand compact' -l login-method -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand compact' -l on-limit -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand compact' -l request-ttl -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand compact' -l silence-limit -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand compact' -l timeout -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand compact' -l title -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand compact' -l turn-budget -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand compact' -l turn-limit -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand compact' -s m -l model -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand compact' -s p -l provider -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand doctor' -l timeout -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand events' -l after -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand events' -l timeout -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand events' -l turn -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand inspect' -l timeout -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand launch' -l allow -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand launch' -l budget -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand launch' -l deny -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand launch' -l effort -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand launch' -l fork -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand launch' -l idle -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand launch' -l instructions -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand launch' -l key -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand launch' -l login-method -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand launch' -l on-limit -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand launch' -l request-ttl -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand launch' -l silence-limit -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand launch' -l timeout -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand launch' -l title -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand launch' -l tries -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand launch' -l turn-budget -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand launch' -l turn-limit -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand launch' -s m -l model -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand launch' -s p -l provider -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand list ls' -l since -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand list ls' -l timeout -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand list ls' -s p -l provider -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand log' -l timeout -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand mcp' -l key -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand mcp' -l timeout -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand prompt' -l allow -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand prompt' -l budget -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand prompt' -l deny -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand prompt' -l effort -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand prompt' -l idle -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand prompt' -l instructions -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand prompt' -l key -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand prompt' -l login-method -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand prompt' -l on-limit -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand prompt' -l request-ttl -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand prompt' -l silence-limit -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand prompt' -l timeout -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand prompt' -l title -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand prompt' -l tries -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand prompt' -l turn-budget -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand prompt' -l turn-limit -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand prompt' -s m -l model -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand prompt' -s p -l provider -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand resume' -l allow -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand resume' -l budget -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand resume' -l deny -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand resume' -l effort -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand resume' -l idle -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand resume' -l instructions -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand resume' -l key -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand resume' -l login-method -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand resume' -l native-id -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand resume' -l on-limit -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand resume' -l request-ttl -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand resume' -l silence-limit -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand resume' -l timeout -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand resume' -l title -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand resume' -s m -l model -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand resume' -s p -l provider -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand rewind' -l key -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand rewind' -l timeout -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand rm' -l older-than -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand rm' -l timeout -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand run' -l allow -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand run' -l budget -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand run' -l deny -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand run' -l effort -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand run' -l instructions -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand run' -l login-method -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand run' -l on-limit -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand run' -l request-ttl -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand run' -l silence-limit -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand run' -l timeout -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand run' -l tries -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand run' -l turn-budget -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand run' -l turn-limit -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand run' -s m -l model -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand run' -s p -l provider -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand set' -l allow -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand set' -l budget -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand set' -l deny -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand set' -l effort -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand set' -l idle -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand set' -l instructions -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand set' -l key -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand set' -l login-method -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand set' -l on-limit -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand set' -l request-ttl -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand set' -l silence-limit -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand set' -l timeout -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand set' -l title -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand set' -s m -l model -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand set' -s p -l provider -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand status' -l timeout -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand steer' -l key -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand steer' -l timeout -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand wait' -l timeout -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand wake' -l allow -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand wake' -l budget -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand wake' -l cloud-env -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand wake' -l deny -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand wake' -l effort -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand wake' -l from -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand wake' -l idle -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand wake' -l instructions -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand wake' -l key -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand wake' -l login-method -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand wake' -l native-id -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand wake' -l on-limit -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand wake' -l request-ttl -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand wake' -l silence-limit -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand wake' -l timeout -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand wake' -l title -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand wake' -l tries -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand wake' -l turn-budget -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand wake' -l turn-limit -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand wake' -s m -l model -x -k -a '(__sidecall_values)'
complete -c sidecall -n '__fish_sidecall_using_subcommand wake' -s p -l provider -x -k -a '(__sidecall_values)'
