
# Sessions, requests, turns and providers come from sidecall itself, which reads them from disk.
function __sidecall_values
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    sidecall __complete $words[2..-1] "$typed" 2>/dev/null
end

complete -c sidecall -f -k -a '(__sidecall_values)'
