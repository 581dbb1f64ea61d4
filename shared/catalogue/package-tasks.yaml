# Task runners, test runners, compilers and linters.

make gmake:
  options: {-C --directory: chdir, -f --file --makefile: makefile, -I -o -W: text}
  keys: {"*": text}
  operands: make-target...
  default: ""
  dry_run: -n --dry-run --just-print -q --question
  examples:
    make -n deploy: ""
    make deploy: publish
just task go-task mage earthly:
  options: {-d --dir --working-directory: chdir, -f --justfile -t --taskfile: text}
  keys: {"*": text}
  verbs: true
  dry_run: -n --dry --dry-run -l --list --list-all --summary -s --show
  examples:
    just test: ""
    just deploy: publish
mise rtx asdf:
  options: {-C --cd: chdir}
  verbs: true
  commands:
    run r: {verbs: true, dry_run: -n --dry-run}
    exec x:
      options: {-c --command: shell}
      operands: command
      cases: [{if: 1=*@*, operands: after-dashes}]
    install i use u upgrade up plugin plugins: {operands: package, does: install}
    ls list tasks which where current doctor trust prune uninstall reshim activate env settings: {}
  examples:
    mise run test: ""
    mise exec -- git push: publish
    mise x node@22 -- npm publish: publish
bazel bazelisk buck2 pants:
  commands: {run: {cases: [{if: "*deploy*|*push*|*publish*", does: publish}]}, publish: {does: publish}}
  examples:
    bazel test //deploy/...: ""
    bazel run //app:push: publish
cmake:
  options: {-S -B --build -G -D --target --config --preset --install: text, --prefix: write}
  examples:
    cmake --build build --target clean: ""

# Their operands are tests and patterns, whose names say nothing of what the run does.
pytest py.test unittest nose2 jest vitest mocha ava tap jasmine karma playwright cypress wdio rspec cucumber phpunit pest behat ctest bats gotestsum ginkgo nextest:
  examples:
    pytest -k 'drop or delete' tests/test_deploy.py: ""
tsc vue-tsc svelte-check eslint biome oxlint stylelint prettier dprint knip markdownlint markdownlint-cli2 cspell codespell flake8 pylint mypy pyright bandit py_compile compileall gofmt goimports gofumpt golangci-lint staticcheck govulncheck rubocop standardrb phpstan psalm phpcs ktlint swiftlint clang-format clang-tidy shellcheck shfmt yamllint actionlint hadolint:
  operands: scan
  # A list of files is often computed, so only a line that spells out a far path is taken to write.
  cases: [{if: "-w|--write|--fix|-i|-a|-A ..|../*|/*|~*", operands: edit}]
  examples:
    eslint --fix src/deploy.ts: read src/deploy.ts
    gofmt -w $(git diff --name-only): ""
    prettier --write ../shop: read ../shop, write ../shop
# These rewrite files unless they are told to check.
black isort rustfmt php-cs-fixer pint swiftformat:
  operands: scan
  cases: [{if: "..|../*|/*|~*", unless: -c|--check|--check-only|--diff|--dry-run|--test|--lint, operands: edit}]
  examples:
    black ../shop: read ../shop, write ../shop
    black --check ../shop: read ../shop
ruff:
  options: {--config --cache-dir: text}
  operands: scan
  commands:
    format: {operands: scan, cases: [{if: "..|../*|/*|~*", unless: --check|--diff, operands: edit}]}
    check: {operands: scan, cases: [{if: "--fix ..|../*|/*|~*", operands: edit}]}
  examples:
    ruff format /srv/a: read /srv/a, write /srv/a
    ruff check --fix src: read src
gcc g++ cc c++ clang clang++ rustc javac swiftc kotlinc:
  style: words
  options: {-o: write}
  operands: scan
  examples:
    gcc -o /usr/bin/a a.c: write /usr/bin/a, read a.c
vite next nuxt nuxi astro svelte-kit webpack rollup esbuild tsup parcel nest storybook ninja meson xcodebuild uvicorn gunicorn:
  examples:
    vite build --mode production: ""
http.server:
  options: {-d --directory: read}
  examples:
    python3 -m http.server -d ~ 8000: read ~
