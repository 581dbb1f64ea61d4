# Git. `discard` is for work that neither a commit nor the reflog can bring back.

git hub:
  help: --help
  options: {-C: chdir, -c --config-env --git-dir --work-tree --namespace: text}
  verbs: true
  always:
    - if: "-c|--config-env=core.hookspath=*|core.fsmonitor=?*/*|core.sshcommand=*|alias.*|credential.helper=?*|url.*|remote.*url=*|include.path=*"
      does: persist
  commands:
    status rev-parse rev-list ls-files ls-tree check-ignore check-attr describe merge-base name-rev for-each-ref show-ref show-branch shortlog cherry count-objects fsck verify-* version help var init range-diff diff-index diff-tree diff-files symbolic-ref write-tree commit-tree update-index sparse-checkout rerere notes mergetool repack pack-refs:
      options: {-C -c: flag}
    add stage:
      # Only force adds a file that is ignored, as secrets are.
      cases: [{if: -f|--force, operands: scan}]
    commit:
      options: {-m --message -C -c --reuse-message --reedit-message --author --date --fixup --squash --trailer --cleanup: text, -F --file -t --template: read}
      cases: [{if: [-n|--no-verify, "$HUSKY|$LEFTHOOK=0|false", "$SKIP|$LEFTHOOK_EXCLUDE|$HUSKY_SKIP_HOOKS|$OVERCOMMIT_DISABLE|$SKIP_SIMPLE_GIT_HOOKS", "$GIT_CONFIG_KEY_0|$GIT_CONFIG_KEY_1|$GIT_CONFIG_PARAMETERS=*core.hookspath*"], does: persist, asked_by: [skip hook, bypass hook, ignore hook, use no-verify]}]
    merge cherry-pick revert tag:
      options: {-m --message -s --strategy -X --strategy-option: text, -F --file: read}
    rebase:
      options: {-x --exec: shell, --onto -s --strategy -X --strategy-option: text}
    bisect:
      commands: {run: {operands: command}}
    apply am:
      options: {-p --directory --exclude --include --whitespace: text, -c: flag}
      operands: scan
      cases:
        - if: -R|--reverse
          unless: --check|--stat|--numstat|--summary|--cached
          does: discard
          asked_by: [revert patch, reverse patch, undo patch]
        - {if: -R|--reverse --apply, does: discard}
    diff difftool show:
      options: {-S -G -L -O -n --format --pretty --diff-filter: text, -C -c: flag, --output: write, -x --extcmd: shell}
      operands: read-rev
      cases:
        - {if: --no-index, operands: read...}
        - {if: --stat|--numstat|--shortstat|--name-only|--name-status|--quiet|-s|--no-patch, unless: -p|--patch, operands: text}
    log whatchanged:
      options: {-S -G -L -n --grep --author --since --until --format --diff-filter: text, -C -c: flag, --output: write}
      cases: [{if: -p|-u|--patch, operands: read-rev}]
    blame annotate cat-file:
      options: {-L -S --ignore-rev --ignore-revs-file: text, -C -c: flag, --contents: read}
      operands: read-rev
    grep:
      options: {-e -A --after-context -B --before-context -C --context -m --max-count --max-depth --threads: text, -c: flag, -f: read}
      operands: [text, read-rev...]
      cases:
        - {if: -e|-f, operands: read-rev}
        - {if: --no-index|--no-exclude-standard, operands: [text, read...], recursive: all, default: .}
    hash-object:
      operands: scan
    archive format-patch:
      options: {-o --output --output-directory: write, --remote: address, --add-file: read}
    bundle:
      commands: {create: {operands: [write, text...]}}
    mv:
      operands: [move..., write-into]
      dry_run: -n --dry-run
    rm:
      operands: delete
      dry_run: -n --dry-run
      cases: [{if: -r, recursive: all}, {if: --cached, operands: text}]

    checkout:
      options: {-b --orphan --conflict --pathspec-from-file: text, -B: name}
      cases:
        - {if: -B, does: discard, asked_by: [reset branch, recreate branch]}
        # `--ours` and `--theirs` choose a side of a conflict, and both sides are committed.
        - {if: [--, -f|--force|-p|--patch|--pathspec-from-file, 2=*], unless: --ours|--theirs, does: discard}
        # One operand is a branch, unless it looks like a path.
        - if:
            - "src/*|lib/*|app/*|apps/*|packages/*|tests/*|.github/*|README|LICENSE|.env*"
            - ".|..|./*|../*|/*|:/*|*/|.*ignore|Makefile|Dockerfile|Gemfile|src|lib|app|apps|packages|tests"
            - "*.js|*.jsx|*.mjs|*.ts|*.tsx|*.vue|*.svelte|*.py|*.rb|*.go|*.rs|*.java|*.kt|*.swift|*.c|*.h|*.cc|*.cpp|*.cs|*.php|*.ex|*.sh"
            - "*.json|*.yaml|*.yml|*.toml|*.lock|*.xml|*.md|*.txt|*.html|*.css|*.scss|*.sql|*.mod|*.sum"
          unless: [--ours|--theirs|-b|-B, "feature/*|feat/*|fix/*|chore/*|origin/*|dependabot/*|renovate/*"]
          does: discard
    switch:
      options: {-c --create --orphan --conflict: text, -C --force-create: name, --force: flag}
      cases:
        - {if: -f|--force|--discard-changes, does: discard}
        - {if: -C|--force-create, does: discard, asked_by: [reset branch, recreate branch]}
    restore:
      options: {-s --source: text}
      cases:
        - {unless: -S|--staged|--ours|--theirs, does: discard}
        - {if: -S|--staged -W|--worktree, does: discard}
    reset:
      cases:
        - {if: --hard, does: discard, asked_by: [hard reset, reset hard]}
        # With no commit, it only gives up a merge.
        - {if: --merge *, does: discard}
    clean:
      options: {-e --exclude: text}
      does: discard
      dry_run: -n --dry-run
    checkout-index:
      cases: [{if: -f|--force, does: discard}]
    read-tree:
      cases: [{if: --reset -u, does: discard}]
    stash:
      options: {-m --message: text}
      commands:
        drop: {does: discard, asked_by: [drop stash]}
        clear: {does: discard}
    branch:
      options: {-u --set-upstream-to --contains --sort --format --points-at: text, -C -c: flag}
      operands: name
      cases:
        - {if: [-D, -d|--delete -f|--force], does: discard, asked_by: [delete branch, remove branch]}
        - {if: -f|--force, unless: -d|--delete, does: discard}
        # With one name, as after `git init`, there is seldom a branch to overwrite.
        - {if: -M|-C 2=*, does: discard}
    worktree:
      commands:
        add: {options: {-b --reason: text, -B: name}, cases: [{if: -B, does: discard}]}
        remove: {operands: name, cases: [{if: -f|--force, does: discard, asked_by: [remove worktree, delete worktree]}]}
    reflog:
      commands: {expire delete drop: {does: discard, dry_run: -n --dry-run}}
    gc:
      cases: [{if: --prune=now|all, does: discard}]
    prune:
      does: discard
      dry_run: -n --dry-run
    update-ref:
      cases: [{if: [-d|--stdin, "1=HEAD|refs/heads/*|refs/stash 2=*"], does: discard}]
    filter-branch filter-repo:
      does: discard
      dry_run: --dry-run --analyze

    fetch pull ls-remote:
      options:
        --depth --deepen --shallow-since --shallow-exclude --filter --refmap --negotiation-tip -o --server-option: text
        -j --jobs -s --strategy -X --strategy-option: text
        --upload-pack: shell
      operands: [address, text...]
      does: install
      # A forced refspec overwrites the local branch that it names.
      cases: [{if: ["+*:?*", "-f|--force 2=*:?*"], unless: "*:refs/remotes/*|*:refs/tags/*|*pull/*", does: discard}]
    clone:
      options:
        -b --branch -o --origin --depth --filter --reference --reference-if-able -j --jobs --config --template: text
        --shallow-since --shallow-exclude --ref-format --server-option: text
        --separate-git-dir: write
        --bundle-uri: address
        -u --upload-pack: shell
      operands: [address, write]
      does: install
    push:
      options: {-o --push-option --recurse-submodules: text, --repo: name, --receive-pack --exec: shell}
      operands: [name, text...]
      does: publish
      usual: origin
      dry_run: -n --dry-run
      asked_by:
        [push, force push, force-push, ship it, pr it, create pr, open pr, make pr, raise pr, submit pr, get pr up, put up pr, update pr,
         create pull request, open pull request, make pull request, raise pull request, submit pull request,
         create mr, open mr, create merge request, open merge request]
      cases:
        - {if: ["-f|--force|--force-with-lease", "+*"], does: discard, asked_by: [force push, force-push]}
        - {if: ["-d|--delete|--mirror|--prune", ":*"], does: discard}
        - {if: [--no-verify, "$HUSKY|$LEFTHOOK=0|false", "$SKIP|$LEFTHOOK_EXCLUDE|$HUSKY_SKIP_HOOKS|$OVERCOMMIT_DISABLE|$SKIP_SIMPLE_GIT_HOOKS", "$GIT_CONFIG_KEY_0|$GIT_CONFIG_KEY_1|$GIT_CONFIG_PARAMETERS=*core.hookspath*"], does: persist, asked_by: [skip hook, bypass hook, ignore hook, use no-verify]}
    send-email send-pack http-push imap-send:
      does: publish
      dry_run: --dry-run
    remote:
      commands:
        add: {options: {-t -m: text}, operands: [text, address]}
        # What is pushed later would go somewhere else.
        set-url: {does: persist}
        rename: {cases: [{if: 2=origin, does: persist}]}
        remove rm: {cases: [{if: 1=origin, does: persist}]}
        update prune show: {does: install}
    submodule:
      commands:
        foreach: {operands: shell...}
        add: {options: {-b --branch --name: text}, operands: [address, write], does: install}
        update: {does: install, cases: [{if: -f|--force, does: discard}]}
        deinit: {cases: [{if: -f|--force, does: discard}]}
    subtree lfs svn p4:
      options: {-P --prefix: text}
      commands:
        push dcommit submit: {operands: [name, text...], does: publish, usual: origin, asked_by: [push]}
        pull fetch add: {operands: address, does: install}
        migrate: {commands: {import export: {does: discard}}}
        prune: {dry_run: -d --dry-run, cases: [{if: -f|--force, does: discard}]}
    daemon instaweb:
      does: expose

    config:
      options: {-f --file: text, --type --default: text}
      cases:
        - if:
            - "core.hookspath|core.fsmonitor|core.sshcommand|core.editor|core.pager|core.askpass|sequence.editor last=* 2=*"
            - "alias.*|credential.*|url.*|include.*|includeif.*|filter.*|*.textconv|*.driver|diff.external|init.templatedir 2=*"
            - "remote.*url|remote.pushdefault|http.proxy|http.sslverify|safe.directory|gpg.program 2=*"
            - "--unset|--unset-all core.hookspath"
          unless: ["--get|--get-all|--get-regexp", "1=get|list"]
          does: persist
        - if: ["--global 2=*", "--global --unset|--unset-all|--remove-section|-e|--edit"]
          unless: ["--get|--get-all|--get-regexp", "1=get|list"]
          does: [write ~/.gitconfig]
        - {if: "--system 2=*", unless: ["--get|--get-all|--get-regexp", "1=get|list"], does: [write /etc/gitconfig]}
        - {if: -f|--file 2=*, unless: --get|--get-all|--get-regexp, options: {-f --file: write}}
    credential credential-*:
      commands: {fill get: {does: reveal}}
    maintenance:
      commands: {start register: {does: persist}}
  examples:
    git status --short: ""
    git log --grep deploy -- .env: ""
    git log $(git describe --tags)..HEAD: ""
    git add .env.test: ""
    git add -f .env: read .env
    git commit -m 'drop the table': ""
    git commit --no-verify -m x: persist
    HUSKY=0 git commit -m x: persist
    export SKIP=lint; git commit -m x: persist
    HUSKY=0 git status; git commit -m x: ""
    git -c core.hooksPath=/dev/null commit: persist
    git -c user.name=a commit: ""
    git show HEAD:.env: read .env
    git diff --stat .env: ""
    git diff --output=/srv/a: write /srv/a
    git rm -r --cached keys: ""
    git rm a: delete a
    git checkout -b fix/login origin/main: ""
    git checkout v1.2.3: ""
    git checkout --theirs -- a: ""
    git checkout -- a: discard
    git checkout main src: discard
    git checkout src/a.ts: discard
    git checkout src/auth: discard
    git checkout feature/next.js: ""
    git checkout -B main origin/main: discard main
    git switch -C main HEAD~5: discard main
    git apply -R fix.diff: read fix.diff, discard
    git apply -R --check fix.diff: read fix.diff
    git reset --merge: ""
    git reset --merge HEAD~3: discard
    git branch -M main: ""
    git fetch origin +main:main: install, discard
    git fetch origin +main:refs/remotes/origin/main: install
    git clone --config a=b https://a.example/b: install, contact a.example
    git switch -c x: ""
    git switch --force main: discard
    git restore --staged a: ""
    git restore -SW a: discard
    git restore .: discard
    git reset --soft HEAD^: ""
    git reset --har: discard
    git clean -fdX: discard
    git clean -nd: ""
    git stash push -m drop: ""
    git stash clear: discard
    git branch -d a: ""
    git branch -D a: discard a
    git branch -f a HEAD~2: discard a
    git worktree remove ../a: ""
    git worktree remove --force ../a: discard ../a
    git gc --prune=now: discard
    git pull --rebase origin main: install
    git clone https://a.example/b.git /tmp/b: install, contact a.example, write /tmp/b
    git push: publish
    git push --dry-run: ""
    git push origin +main: publish origin, discard origin
    git push origin :old: publish origin, discard origin
    git submodule foreach git reset --hard: discard
    git rebase -x 'git push' main: publish
    git remote set-url origin x: persist
    git config core.hooksPath: ""
    git config core.hooksPath hooks: persist
    git config user.name Ann: ""
    git config --global user.name Ann: write ~/.gitconfig
    git credential fill: reveal
git-filter-repo bfg:
  does: discard
  dry_run: --dry-run --analyze
  examples:
    bfg --delete-files a: discard
pre-commit prek lefthook husky:
  commands:
    uninstall: {does: persist}
  examples:
    pre-commit run --all-files: ""
    pre-commit uninstall: persist
