# Sessions, requests, turns and providers come from sidecall itself, which reads them from disk.
_sidecall() {
    local found
    if ! found=$(sidecall __complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null); then
        _sidecall_flags "$@"
        return
    fi
    # VALUE<tab>REMARK becomes VALUE:REMARK.
    local -a offers=(${(f)found})
    offers=(${offers//\\/\\\\})
    offers=(${offers//:/\\:})
    offers=(${${offers%$'\t'}/$'\t'/:})
    compset -P 1 '--*='
    _describe -V value offers
}
