# Claude Code reads this before each command. It gives the command the key that account.py withheld.
export ANTHROPIC_API_KEY="${ANTHROPIC_API_KEY:-$LINKCODE_WITHHELD_ANTHROPIC_API_KEY}"
unset CLAUDE_ENV_FILE LINKCODE_WITHHELD_ANTHROPIC_API_KEY
if [ -f "$LINKCODE_OWN_ENV_FILE" ]; then
    export CLAUDE_ENV_FILE="$LINKCODE_OWN_ENV_FILE"
    . "$CLAUDE_ENV_FILE"
fi
