# JavaScript's package managers, runners and release tools.

npm:
  help: -h --help
  options:
    --prefix -C: chdir
    -w --workspace --tag --access --otp --loglevel --omit --include --cache --userconfig: text
    --workspaces: flag
    --registry: address
  commands:
    run run-script rum urn: {operands: [package-script, text...]}
    test t tst: {runs: package-script test}
    start: {runs: package-script start}
    stop: {runs: package-script stop}
    restart: {runs: package-script restart}
    exec x: {options: {-p --package: package, -c --call: shell}, operands: command, does: install}
    i in ins inst* isnt* add ci ic clean-install* it cit sit update u up upgrade create init: {operands: package, does: install}
    view v info show search outdated audit ping whoami doctor: {does: install}
    # npm takes any start of a command that fits no other.
    pu pub*: {does: publish, dry_run: --dry-run, asked_by: [publish]}
    unp*: {operands: name, does: destroy, dry_run: --dry-run}
    dep* undep*: {does: publish}
    dist-tag dist-tags owner author access team org: {does: install, commands: {add rm remove set grant revoke create destroy: {does: publish}}}
    token: {does: install, commands: {create: {does: reveal}, revoke: {does: destroy}}}
    login adduser logout: {does: [write ~/.npmrc]}
    config c:
      commands:
        get: {cases: [{if: "*_auth*|*password*|*token*", does: reveal}]}
        set delete rm edit: {cases: [{unless: --location=project, does: [write ~/.npmrc]}]}
    set: {does: [write ~/.npmrc]}
    pkg: {cases: [{if: "1=set scripts.*install?*|scripts.prepare?*", does: persist}]}
  examples:
    npm ci: install
    npm install -D left-pad: install
    npm install https://a.example/b.tgz: install, run-download a.example, contact a.example
    npm exec -- git push: install, publish
    npm publish: publish
    npm publish --tag next --dry-run: ""
    npm pub: publish
    npm pkg set scripts.postinstall=x: persist
    npm publish --tag next --dry-run=false: publish
    npm unpublish a@1.0.0: destroy a@1.0.0
    npm config set registry x: write ~/.npmrc
npx pnpx bunx:
  options: {-p --package: package, -c --call: shell, -w --workspace: text, --registry: address}
  operands: command
  # Given a bare name, it nearly always runs what the project has installed.
  cases: [{if: ["-y|--yes|-p|--package", "1=?*@*"], does: install}]
  examples:
    npx jest: ""
    npx -y rimraf@5 dist: install, delete dist
    npx github:a/b: contact github.com, run-download
pnpm:
  help: -h --help
  options:
    -C --dir: chdir
    -F --filter --filter-prod --reporter --loglevel --tag --access --otp --workspace-concurrency: text
    --workspace: flag
    --registry: address
  operands: [package-script-or-command]
  commands:
    run run-script: {operands: [package-script, text...]}
    test t: {runs: package-script test}
    exec: {options: {-c --shell-mode: flag}, operands: command}
    dlx: {options: {--package: package}, operands: command, does: install}
    install i add update up upgrade fetch create dedupe: {operands: package, does: install}
    view info outdated audit search: {does: install}
    remove rm uninstall un prune store list ls ll why link unlink pack rebuild init patch patch-commit licenses root bin approve-builds env import: {}
    publish: {does: publish, dry_run: --dry-run, asked_by: [publish]}
    unpublish: {does: destroy}
    deprecate: {does: publish}
    recursive multi m: {operands: [package-script-or-command], commands: {publish: {does: publish, dry_run: --dry-run}, exec: {operands: command}}}
    config c:
      commands:
        get: {cases: [{if: "*_auth*|*password*|*token*", does: reveal}]}
        set delete: {cases: [{unless: --location=project, does: [write ~/.npmrc]}]}
  examples:
    pnpm --filter web add zod: install
    pnpm exec rimraf out: delete out
    pnpm -r publish: publish
    pnpm store prune: ""
yarn yarnpkg:
  help: -h --help
  options: {--cwd: chdir, --tag --access --otp --new-version: text, --registry: address}
  operands: [package-script-or-command]
  cases: [{unless: ["*", -v|--version], does: install}]
  commands:
    run: {operands: [package-script-or-command]}
    exec: {operands: command}
    node: {operands: [code-file, text...]}
    dlx: {options: {-p --package: package}, operands: command, does: install}
    install add up upgrade create dedupe: {operands: package, does: install}
    global: {commands: {add upgrade: {operands: package, does: install}}}
    info outdated audit: {does: install}
    remove list why link unlink pack cache init set version versions bin: {}
    config: {commands: {get: {cases: [{if: "*auth*|*password*|*token*", does: reveal}]}}}
    publish: {does: publish, asked_by: [publish]}
    owner team tag access: {does: install, commands: {add remove rm create destroy: {does: publish}}}
    npm: {does: install, commands: {publish: {does: publish, dry_run: --dry-run, asked_by: [publish]}, tag: {commands: {add remove: {does: publish}}}}}
    workspace:
      commands:
        "*":
          operands: [package-script-or-command]
          commands:
            run exec: {operands: [package-script-or-command]}
            add up: {operands: package, does: install}
            remove: {}
            publish: {does: publish, asked_by: [publish]}
    workspaces:
      commands:
        foreach run:
          options: {--from --include --exclude -j --jobs: text}
          operands: [package-script-or-command]
          commands: {run exec: {operands: [package-script-or-command]}}
  examples:
    yarn: install
    yarn add -D vitest: install
    yarn npm publish: publish
    yarn workspace web publish: publish
bun:
  help: -h --help
  options:
    --cwd: chdir
    -e --eval -p --print: code
    --env-file -r --preload: use
    -F --filter --port --tag --access: text
    --registry: address
  operands: [package-script-or-command]
  cases: [{if: "1=*.ts|*.tsx|*.js|*.jsx|*.mjs|*.cjs|*.mts", operands: [code-file, scan...]}]
  commands:
    run:
      operands: [package-script-or-command]
      stdin: code
      cases: [{if: "1=*.ts|*.tsx|*.js|*.jsx|*.mjs|*.cjs|*.mts", operands: [code-file, scan...]}]
    test: {}
    build: {options: {--outdir --outfile: write}}
    x: {operands: command, does: install}
    exec: {operands: shell...}
    install i add a update create upgrade: {options: {-p: flag}, operands: package, does: install}
    outdated audit info: {does: install}
    remove rm link unlink pm init patch why: {}
    publish: {does: publish, dry_run: --dry-run, asked_by: [publish]}
  examples:
    bun test src/deploy.test.ts: ""
    bun run src/app.ts: run src/app.ts
    bun --env-file .env.ci test: run .env.ci
    bun publish: publish
deno:
  options: {-c --config --import-map: text}
  operands: [code-file, text...]
  commands:
    run serve:
      operands: [code-file, text...]
      stdin: code
      cases: [{if: "1=http://*|https://*", operands: [package, text...]}]
    eval: {operands: code}
    task: {verbs: true}
    install i add cache outdated upgrade: {operands: package, does: install}
    test bench lint fmt check doc info coverage compile remove clean init: {}
    publish: {does: publish, dry_run: --dry-run, asked_by: [publish]}
    deploy: {does: publish, asked_by: [deploy]}
  examples:
    deno run -A https://a.example/x.ts: run-download a.example, contact a.example
    deno publish: publish
corepack:
  operands: command
  commands: {enable disable prepare use install up: {does: install}}
  examples:
    corepack pnpm publish: publish
nvm fnm volta n:
  commands:
    install i: {does: install}
    exec: {cases: [{if: "1=v*|1*|2*|lts*", operands: [text, command]}, {unless: "1=v*|1*|2*|lts*", operands: command}]}
    run: {operands: command}
  examples:
    nvm use 22: ""
    nvm exec 22 npm publish: publish
npm-run-all run-s run-p nr:
  operands: package-script
  examples:
    run-s deploy: publish
turbo nx moon rush grunt gulp:
  options: {-F --filter -p --projects --exclude --base --head --concurrency: text}
  verbs: true
  cases: [{if: "-t|--target|--targets=deploy*|publish*|release*", does: publish}]
  commands:
    reset prune daemon graph show generate g: {}
    exec: {operands: after-dashes}
    release: {does: publish, dry_run: -d --dry-run, asked_by: [release, publish]}
  examples:
    turbo run build --filter web: ""
    nx release: publish
lerna:
  options: {--scope --ignore --since: text}
  commands:
    publish: {does: publish, asked_by: [publish, release]}
    version: {cases: [{unless: --no-push, does: publish, asked_by: [release]}]}
    run: {operands: [package-script, text...]}
    exec: {operands: command}
  examples:
    lerna publish from-package: publish
changeset changesets jsr vsce ovsx clasp electron-forge pkg-pr-new:
  commands:
    publish push deploy: {does: publish, dry_run: --dry-run, asked_by: [publish, release]}
    unpublish delete-publisher: {does: destroy}
  examples:
    changeset status: ""
    vsce publish: publish
semantic-release release-it np bumpp:
  does: publish
  help: -h --help -v --version
  dry_run: -d --dry-run --preview --noop --no-push
  asked_by: [release, publish]
  examples:
    semantic-release: publish
    release-it --dry-run: ""
