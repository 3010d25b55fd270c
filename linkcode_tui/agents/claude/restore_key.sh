#!/bin/sh
# Claude Code starts each command, hook and MCP server through this, with its line as $1.
# They are the user's own programs, so they get back the key that account.py withheld.

# Sets _text to $1 with the key wherever its stand-in was.
restore() {
    _text='' _rest=$1
    while [ "${_rest#*"$_stand_in"}" != "$_rest" ]; do
        _text=$_text${_rest%%"$_stand_in"*}$_key _rest=${_rest#*"$_stand_in"}
    done
    _text=$_text$_rest
}

_key=$LINKCODE_WITHHELD_ANTHROPIC_API_KEY _stand_in=$LINKCODE_STAND_IN _line=$1
if [ -n "$LINKCODE_KEY_FILE" ]; then
    _key=$(tr -d ' \t\r\n' <"$LINKCODE_KEY_FILE" |
        sed -n 's/.*"ANTHROPIC_API_KEY":"\([^"]*\)".*/\1/p')
fi
if [ -n "$_stand_in" ]; then
    for _name in $(awk 'BEGIN { for (name in ENVIRON)
        if (name ~ /^[A-Za-z_][A-Za-z0-9_]*$/ && index(ENVIRON[name], ENVIRON["LINKCODE_STAND_IN"]))
            print name }'); do
        eval "restore \"\$$_name\""
        export "$_name=$_text"
    done
fi
export ANTHROPIC_API_KEY="${ANTHROPIC_API_KEY:-$_key}"

# Only hooks and servers are told the project's folder. A command comes with the shell it needs.
_shell=/bin/sh
if [ -z "$CLAUDE_PROJECT_DIR" ]; then
    case $SHELL in *bash* | *zsh*) _shell=$SHELL ;; esac
elif [ -n "$_stand_in" ]; then
    restore "$_line"
    _line=$_text
fi

_own=$LINKCODE_OWN_SHELL_PREFIX
unset CLAUDE_CODE_SHELL_PREFIX LINKCODE_OWN_SHELL_PREFIX LINKCODE_KEY_FILE LINKCODE_STAND_IN \
    LINKCODE_WITHHELD_ANTHROPIC_API_KEY
if [ -z "$_own" ]; then
    exec "$_shell" -c "$_line"
fi
export CLAUDE_CODE_SHELL_PREFIX="$_own"
if [ -x "$_own" ]; then
    exec "$_own" "$_line"
fi
exec $_own "$_line" # It has options of its own.
