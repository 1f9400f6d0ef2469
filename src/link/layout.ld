/* Groups functions by who runs them. Linux maps code 64 KiB at a time, so mixed together nearly all of it would be
   resident in every process. The patterns match mangled names; a function that fits none is still linked. */
SECTIONS {
  .text.schemas : { *(.text.*boon* .text.*regex_automata* .text.*regex_syntax* .text.*aho_corasick* .text.*5regex*
                      .text.*3url* .text.*idna* .text.*icu_* .text.*fluent_uri*) }
  .text.rare : { *(.text.*gimli* .text.*addr2line* .text.*miniz* .text.*rustc_demangle* .text.*backtrace*
                   .text.*clap_complete* .text.*toml* .text.*winnow* .text.*dotenvy* .text.*env_file*
                   .text.*4sort* .text.*fmt..Debug*) }
  .text.redaction : { *(.text.*6redact*) }
  .text.rules : { *(.text.*6policy* .text.*globset* .text.*tree_sitter* .text.ts_* .text.*4bstr*) }
  .text.caller : { *(.text.*clap* .text.*8sidecall3cli* .text.*sidecall..cli* .text.*8sidecall6client*) }
  .text.claude : { *(.text.*claude*) }
  .text.codex : { *(.text.*codex*) }
  .text.dialects : { *(.text.*kimi* .text.*grok* .text.*3acp6cursor* .text.*acp..cursor* .text.*demo*) }
} INSERT AFTER .text;
