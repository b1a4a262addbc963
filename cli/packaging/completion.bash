# Completion for rankline. The build adds _rankline_describe, which sets $commands, $options and $values.
_rankline() {
    local current=${COMP_WORDS[COMP_CWORD]} commands options pending='' place word
    local -A values=()
    _rankline_describe "${COMP_WORDS[1]}"
    if ((COMP_CWORD == 1)); then
        mapfile -t COMPREPLY < <(compgen -W "$commands --help --version" -- "$current")
        return
    fi

    for ((place = 2; place < COMP_CWORD; place++)); do
        word=${COMP_WORDS[place]}
        if [[ $word == = ]]; then
            pending=${pending:-VALUE}
        elif [[ $pending ]]; then
            pending=''
        elif [[ $word == -* ]]; then
            pending=${values[$word]-}
        elif [[ ${COMP_WORDS[1]} == run ]]; then
            # The rest is the user's own command line.
            COMPREPLY=()
            return
        fi
    done

    [[ $current == = ]] && current=''
    if [[ $pending == *'|'* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "${pending//|/ }" -- "$current")
    elif [[ $pending ]]; then
        COMPREPLY=()
    elif [[ $current == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$options" -- "$current")
    elif [[ ${COMP_WORDS[1]} == run && $current && $current != */* ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$current")
    else
        COMPREPLY=()
    fi
}
complete -o default -F _rankline rankline
