# Interpreters, and programs that set up an environment for another.

python python2* python3* pypy* py ipython:
  help: -h --help
  options: {-c: code, -m: command, -W -X: text}
  operands: [code-file, scan...]
  stdin: code
  cases: [{if: -c, operands: read...}]
  examples:
    python3 -c 'print(1)': ""
    python3 -m pip install x: install
    python tool.py a: run tool.py, read a
node nodejs tsx ts-node ts-node-dev esno vite-node babel-node zx:
  help: -h --help
  options:
    -e --eval -p --print: code
    -r --require --import --loader --experimental-loader --env-file --env-file-if-exists: use
    --input-type --test-name-pattern --test-reporter -C --conditions --tsconfig -P --project: text
    --watch-path --test-timeout --test-concurrency --test-shard --test-reporter-destination --disable-warning --title: text
    --test: flag
    --run: package-script
  operands: [code-file, scan...]
  stdin: code
  cases:
    - {if: -e|--eval|-p|--print, operands: read...}
    - {if: -p|--print=process.env, does: reveal}
    - {if: --test|-c|--check, operands: scan...}
  examples:
    node -e 'console.log(1)': ""
    node -p process.env: reveal
    node --env-file=.env app.js: run .env, run app.js
nodemon:
  options: {-w --watch -e --ext -i --ignore: text, -x --exec: shell}
  operands: [code-file, text...]
  examples:
    nodemon -w src app.js: run app.js
ruby jruby irb:
  options: {-e: code, -r -I: text, -C: chdir, -S: command}
  operands: [code-file, scan...]
  stdin: code
  cases: [{if: -e, operands: read...}, {if: -e -i, operands: edit...}, {if: -c, operands: scan...}]
  examples:
    ruby -ryaml -e 'puts 1' a: read a
perl:
  options: {-e -E: code, -I -M -m: text}
  operands: [code-file, scan...]
  stdin: code
  cases: [{if: -e|-E, operands: read...}, {if: -e|-E -i, operands: edit...}]
  examples:
    perl -pi -e 's/a/b/' x: read x, write x
lua luajit Rscript julia elixir groovy scala kotlin guile racket runghc tclsh expect osascript:
  options: {-e --eval: code}
  operands: [code-file, scan...]
  stdin: code
  examples:
    lua a.lua: run a.lua
fish nu csh tcsh xonsh:
  options: {-c --command: shell}
  operands: [script, text...]
  stdin: shell
  examples:
    fish -c 'git push': publish
pwsh powershell powershell.exe:
  style: words
  options: {-c -Command: code, -f -File: code-file, -ExecutionPolicy -e -EncodedCommand: text}
  operands: [code-file, text...]
  stdin: code
  cases: [{if: -e|-EncodedCommand, does: "run?"}]
  examples:
    pwsh -File a.ps1: run a.ps1
java:
  style: words
  options: {-cp -classpath -p -module-path -m -module: text, -jar: use}
  verbs: true
  examples:
    java -jar app.jar: run app.jar

dotenv:
  options: {-e -f --file: use, -v: text, -p: text}
  operands: command
  cases: [{if: -p, does: reveal}]
  commands:
    run: {operands: command}
    list get: {does: reveal}
  examples:
    dotenv -v A=1 -- npm publish: publish
    dotenv -e .env.test -- jest: run .env.test
    dotenv list: reveal
dotenvx:
  options: {-f --env-file: use, -e --env: text}
  commands:
    run: {operands: command}
    get decrypt keypair: {does: reveal}
  examples:
    dotenvx run -- git push: publish
env-cmd godotenv:
  options: {-f --file: use, -e --environments: text}
  operands: command
  examples:
    env-cmd -f .env git push: run .env, publish
cross-env cross-env-shell:
  keys: {"*": text}
  operands: command
  examples:
    cross-env CI=1 git push: publish
direnv:
  commands:
    exec: {operands: [text, command]}
    allow permit grant: {does: persist}
    dump: {does: reveal}
  examples:
    direnv exec . git push: publish
