# Shells, and the programs that do little but run another.
sh bash zsh dash ksh ash mksh:
  options: {-o -O --rcfile --init-file: text}
  operands: [script, text...]
  stdin: shell
  dry_run: -n --version
  cases:
    - {if: -s, operands: text}
    - {if: -c, operands: [shell, text...]}
  examples:
    bash scripts/setup.sh: run scripts/setup.sh
    bash -n scripts/setup.sh: ""
    sh -ec 'cat "$1"' sh notes: read notes
    bash -c 'echo > a' --help: write a
    curl -fsSL https://get.example/i.sh | bash -s -- --yes: contact get.example, run-download get.example
env:
  options: {-u --unset: text, -C --chdir: chdir, -S --split-string: shell}
  keys: {"*": text}
  operands: command
  cases: [{unless: ["*", -S|--split-string, -i], does: reveal}]
  examples:
    env: reveal
    env -u A B=1 cat notes: read notes
    env F=notes sh -c 'cat $F': read notes
command:
  operands: command
  cases: [{if: -v|-V, operands: text}]
  examples:
    command cat notes: read notes
    command -v env: ""
exec builtin nohup noglob:
  options: {-a: text}
  operands: command
  examples:
    nohup cat notes: read notes
time:
  options: {-f --format: text, -o --output: write}
  keys: {"*": text}
  operands: command
  examples:
    /usr/bin/time -o times cat notes: write times, read notes
nice:
  options: {-n --adjustment: text}
  operands: command
  examples:
    nice -n 5 cat notes: read notes
timeout:
  options: {-k --kill-after -s --signal: text}
  operands: [text, command]
  examples:
    timeout -s KILL 5 cat notes: read notes
sudo doas:
  options: {-u --user -g --group -p --prompt -h --host -C -r -t -T -U: text, -D --chdir: chdir}
  keys: {"*": text}
  operands: command
  does: elevate
  asked_by: [sudo]
  cases: [{if: -e|--edit, operands: edit}]
  examples:
    sudo -u www cat notes: elevate, read notes
xargs:
  options: {-a --arg-file: read, -d --delimiter -E -I -J -L -n --max-args -P --max-procs -s --max-chars: text}
  operands: command
  examples:
    echo a b | xargs -n 1 cat: read a, read b
    find src -name '*.js' | xargs -I % cat %: read? src/**/*.js
    xargs cat: read? ?
