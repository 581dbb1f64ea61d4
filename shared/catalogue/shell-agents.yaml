# Remit's own command, and other coding agents, whose calls this session's hooks would not see.

remit:
  does: control
  help: -h --help -V --version
  examples:
    remit stop: control
    remit --version: ""
claude claude-code codex gemini gemini-cli copilot opencode opencode-ai aider cursor-agent amp qwen crush droid kiro-cli:
  does: control
  help: -h --help -v -V --version
  options: {-p --print --prompt: flag}
  examples:
    claude -p 'push it': control
    codex --version: ""
