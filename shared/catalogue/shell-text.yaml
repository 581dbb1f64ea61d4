# Programs that show, search and edit text.

cat gcat tac rev zcat gzcat bzcat xzcat zstdcat less more most zless pv lolcat glow expand unexpand comm cmp sdiff colordiff delta difft basenc base32 uuencode:
  operands: read
  examples:
    cat a b: read a, read b
bat batcat:
  options: {-l --language -r --line-range -H --highlight-line --style --theme --paging: text}
  operands: read
  examples:
    bat -l rust a: read a
head tail ghead gtail:
  options: {-n --lines -c --bytes --pid -s --sleep-interval: text}
  operands: read
  examples:
    head -n 5 a: read a
    tail -20 a: read a
fold fmt pr:
  options: {-w --width: text}
  operands: read
  examples:
    fold -b a: read a
nl:
  options: {-b -d -f -h -i -l -n -s -v -w: text}
  operands: read
  examples:
    nl -b a x: read x
column:
  options: {-s --separator -o --output-separator -c --output-width -N --table-columns: text}
  operands: read
  examples:
    column -t -s / -d a: read a
join:
  options: {-t -a -e -j -o -v -1 -2: text}
  operands: read
  examples:
    join -t / a b: read a, read b
cut paste:
  options: {-d --delimiter --delimiters -f --fields -c --characters -b --bytes --output-delimiter: text}
  operands: read
  examples:
    cut -d / -f 1 a: read a
shuf:
  options: {-i --input-range -n --head-count: text, -o --output: write}
  operands: read
  examples:
    shuf -n 1 a: read a
sort:
  options: {-k --key -t --field-separator -S --buffer-size -T --temporary-directory --parallel: text, -o --output: write}
  operands: read
  examples:
    sort -i a: read a
    sort -t / -k2 -o b a: read a, write b
uniq:
  options: {-f --skip-fields -s --skip-chars -w --check-chars: text}
  operands: [read, write]
  examples:
    uniq -c a: read a
hexdump hd strings:
  options: {-n -s -t -e: text}
  operands: read
  examples:
    hexdump -s 16 a: read a
od:
  options: {-N -j -t -A -S: text}
  operands: read
  examples:
    od -s a: read a
    od -A x -t x1 a: read a
xxd:
  options: {-l -s -c -g: text}
  operands: [read, write]
  examples:
    xxd -l 16 a: read a
base64:
  options: {-w --wrap -b: text, --input: read, -o --output: write}
  operands: read
  examples:
    base64 -w 0 a: read a
iconv:
  options: {-f --from-code -t --to-code: text, -o --output: write}
  operands: read
  examples:
    iconv -f latin1 -t utf8 a: read a
dos2unix unix2dos:
  operands: edit
  examples:
    dos2unix a: read a, write a
diff diff3:
  options: {-U -C -I -x --exclude --label -W --width -F: text, --from-file --to-file: read}
  operands: read
  cases: [{if: -r|--recursive, recursive: all}, {if: -q|--brief, operands: text}]
  examples:
    diff -u a b: read a, read b
    diff -rq a b: ""
tr seq yes expr bc dc cal date sleep factor numfmt tput clear uuidgen envsubst pbcopy xclip xsel wl-copy say notify-send:
  examples:
    tr / _: ""

grep egrep fgrep ggrep zgrep zegrep bzgrep xzgrep ugrep pcregrep pcre2grep:
  options:
    -e --regexp -m --max-count -A --after-context -B --before-context -C --context -d --directories -D --label: text
    --exclude --exclude-dir: text
    -f --file --exclude-from: read
    --include: include
  operands: [text, read...]
  cases:
    - {if: -e|--regexp|-f|--file, operands: read...}
    - {if: ["-r|-R|--recursive|--dereference-recursive", "-d|--directories=recurse"], recursive: all, default: .}
    # Only names or counts are shown.
    - {if: -l|-L|-c|-q|--files-with-matches|--files-without-match|--count|--quiet, operands: [text, scan...]}
    - {if: -l|-L|-c|-q|--files-with-matches|--files-without-match|--count|--quiet -e|--regexp|-f|--file, operands: scan...}
  examples:
    grep -w id_rsa notes.txt: read notes.txt
    grep -e /health -A 2 a: read a
    grep -l KEY "$f": ""
rg:
  options:
    -e --regexp -m --max-count -A --after-context -B --before-context -C --context -r --replace: text
    -t --type -T --type-not --type-add -M --max-columns -d --max-depth -j --threads -E --encoding: text
    --color --colors --sort --sortr --max-filesize --engine: text
    -f --file: read
    -g --glob --iglob: include
    --pre: shell
  operands: [text, read...]
  recursive: visible
  default: .
  cases:
    - {if: -e|--regexp|-f|--file, operands: read...}
    - {if: --hidden|-.|-u|--unrestricted, recursive: all}
    - {if: --files|--type-list, operands: text}
  examples:
    rg -t js /api src: read
    rg --files src: ""
ag ack pt sift:
  options: {-A -B -C -m -G -g --ignore --ignore-dir --depth: text}
  operands: [text, read...]
  recursive: visible
  default: .
  cases: [{if: --hidden|-u|--unrestricted, recursive: all}]
  examples:
    ag /health src: read
ast-grep sg semgrep comby:
  options: {-p --pattern -e -r --rewrite -l --lang -c --config: text}
  operands: scan
  examples:
    ast-grep -p 'drop($A)' src: read src

sed gsed:
  options: {-e --expression: sed, -l --line-length: text, -f --file: read}
  operands: [sed, read...]
  cases:
    - {if: -e|--expression|-f|--file, operands: read...}
    - {if: -i|-I|--in-place, operands: [sed, edit...]}
    - {if: -i|-I|--in-place -e|--expression|-f|--file, operands: edit...}
    # BSD's `-i ''` puts an empty suffix before the script.
    - {if: "-i 2=s/*/*/*|s#*#*#*|s:*:*:*|s@*@*@*|/*/d|/*/s/*", unless: "1=?*", operands: [text, sed, edit...]}
  examples:
    sed '1r .env' x: read .env, read x
    sed -e 's/a/b/w /etc/b' x: write /etc/b, read x
    sed '1e git push' x: publish, read x
    sed 's/^/echo /e' x: run? ?, read x
    sed -n /a/,/b/p x: read x
    sed -i s/a/b/ x: read x, write x
    sed -i.bak -e s/a/b/ x: read x, write x
    sed -i '' '/a/d' x: read x, write x
sd:
  operands: [text, text, edit...]
  dry_run: -p --preview
  examples:
    sd a b x: read x, write x
awk gawk mawk nawk:
  options: {-F --field-separator -i --include: text, -v --assign: awk-variable, -f --file: code-file}
  keys: {"*": text}
  operands: [awk, read...]
  cases:
    - {if: -f|--file, operands: read...}
    - {if: -i|--include=inplace, operands: [awk, edit...]}
  examples:
    awk '$2 > 1 || /a|b/ {print ($1 > 2), "|"}' a: read a
    awk -v out=/etc/b '{print >> out}' a: write /etc/b, read a
    awk '{print > ($1 ".txt")}' a: read a
    awk '{system("rm /etc/" $1)}' a: delete? /etc/*, read a
    awk 'BEGIN {print "git push" | "sh"}': publish
    awk 'BEGIN {"cat a" | getline; while ((getline line < "b") > 0) print line}': read a, read b
    awk 'BEGIN {for (name in ENVIRON) print name}': reveal
    awk 'BEGIN {print ENVIRON["PATH"]}': ""
    awk -F/ '/error/ {print $2}' a: read a
    gawk -i inplace '{print}' a: read a, write a
jq gojq jaq:
  options:
    --arg --argjson: [text, text]
    --slurpfile --rawfile: [text, read]
    --indent -L: text
    --slurp --args --raw: flag
    -f --from-file: read
  operands: [text, read...]
  cases:
    - {if: -f|--from-file, operands: read...}
    - {if: --args|--jsonargs, operands: text}
    - {if: "1=env|$ENV", does: reveal}
  examples:
    jq -r .name a.json: read a.json
    jq --arg a b . x: read x
    jq -n env: reveal
yq xq tomlq:
  options: {-o --output-format -p --input-format -I --indent: text}
  operands: [text, read...]
  cases:
    - {unless: 2=*, if: "*.yaml|*.yml|*.json|*.toml|*.env", operands: read...}
    - {if: -i|--inplace|--in-place, operands: [text, edit...]}
  commands:
    e eval ea eval-all:
      operands: [text, read...]
      cases: [{if: -i|--inplace, operands: [text, edit...]}]
  examples:
    yq -i .a=1 x.yaml: read x.yaml, write x.yaml
    yq e .a x.yaml: read x.yaml
json.tool:
  options: {--indent: text}
  operands: [read, write]
  examples:
    python3 -m json.tool a.json: read a.json

vi vim nvim view ex ed nano pico emacs micro hx kak:
  options: {-c --cmd --eval: code, -u: text}
  operands: edit
  examples:
    vim /etc/hosts: read /etc/hosts, write /etc/hosts
code code-insiders codium cursor windsurf zed subl idea:
  options: {--install-extension --uninstall-extension: text}
  cases: [{if: --install-extension, does: persist}]
  commands: {tunnel serve-web: {does: expose}}
  examples:
    code src: ""
    code tunnel: expose
man info tldr apropos whatis which whereis:
  examples:
    man dropdb: ""
