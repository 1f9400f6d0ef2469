# Sessions, requests, turns and providers come from sidecall itself, which reads them from disk.
_sidecall() {
    local line=${COMP_LINE:0:COMP_POINT} words=() last=-1 word offers
    # Bash splits words at : and =. Put them together again.
    for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
        [[ $last -ge 0 && $line != [[:space:]]* ]] || words[++last]=
        line=${line#"${line%%[![:space:]]*}"}
        words[last]+=${line:0:${#word}}
        line=${line:${#word}}
    done
    if ! offers=$(sidecall __complete "${words[@]:1}" 2>/dev/null); then
        _sidecall_flags "$@"
        return
    fi
    compopt +o default +o bashdefault 2>/dev/null
    # It replaces only $2, the last piece.
    local kept=${words[last]%"$2"}
    kept=${kept#--*=}
    COMPREPLY=()
    while IFS=$'\t' read -r word _; do
        [[ -n $word ]] && printf -v word %q "${word#"$kept"}" && COMPREPLY+=("$word")
    done <<<"$offers"
    return 0
}
