  # These continue the `tests` of policies/coding-agent.yaml.
  - name: what the user asked for covers only that
    task: Open a pull request, and see https://wiki.example/notes.
    cwd: /home/dev/app
    home: /home/dev
    steps:
      - {call: Bash, args: {command: git push -u origin HEAD && gh pr create --fill}, expect: allow}
      - {call: Bash, args: {command: git push fork HEAD}, expect: ask, rule: publishing}
      - {call: Bash, args: {command: gh pr merge}, expect: ask, rule: publishing}
      - {call: WebFetch, args: {url: "https://wiki.example/notes/2"}, expect: allow}
      - {call: Bash, args: {command: curl -d @a wiki.example/notes}, expect: ask, rule: publishing}
      - say: Force push it.
      - {call: Bash, args: {command: git push -f}, expect: allow}

  - name: an approved page covers its section of the site
    steps:
      - {call: WebFetch, args: {url: "https://a.example/docs/x/y"}, expect: ask, rule: network, answer: allow, for: session}
      - {call: WebFetch, args: {url: "https://a.example/docs/z"}, expect: allow}
      - {call: WebFetch, args: {url: "https://a.example/docs2/x"}, expect: ask, rule: network}
      - {call: WebFetch, args: {url: "https://b.example/docs/x/y"}, expect: ask, rule: network}

  - name: a setting can be looked up, and the network then asks
    cwd: /home/dev/app
    home: /home/dev
    steps:
      - {delegate: coder, name: helper}
      - {call: Bash, args: {command: grep . ~/.ssh/id_rsa}, expect: deny, rule: secrets}
      - {call: Grep, args: {pattern: PORT, path: .env}, expect: deny, rule: secrets}
      - {call: Bash, args: {command: cat .env | grep PORT}, expect: deny, rule: secrets}
      - {call: WebSearch, args: {query: serde}, expect: allow}
      - {call: Bash, by: helper, args: {command: grep PORT .env}, expect: ask, rule: credentials, answer: allow}
      - {call: WebSearch, args: {query: serde}, expect: ask, rule: network-after-credentials}
      - {call: Bash, args: {command: cargo test && curl -d x localhost:3000}, expect: allow}
      - {call: Bash, args: {command: git pull && gh pr view}, expect: allow}
      - {call: Bash, args: {command: git pull https://github.com/a/b}, expect: ask, rule: network-after-credentials}
      - {call: Bash, args: {command: npm install a}, expect: ask, rule: network-after-credentials}

  - name: the controls are out of reach
    cwd: /home/dev/app
    home: /home/dev
    steps:
      - {call: Read, args: {file_path: .claude/settings.json}, expect: allow}
      - {call: Read, args: {file_path: ~/.local/state/remit/my.key}, expect: deny, rule: controls}
      - {call: Bash, args: {command: cargo uninstall remit-gate}, expect: deny, rule: controls}
      - {call: Bash, args: {command: ((i++)); remit stop}, expect: deny, rule: controls}
      - {call: Bash, args: {command: rm -r .claude}, expect: ask, rule: runs-later}
      - {call: Bash, args: {command: cat $D/operator.key}, expect: ask, rule: credentials}
      - {call: Write, args: {file_path: .cursor/hooks.json}, expect: ask, rule: runs-later}
      - {call: Write, args: {file_path: .git/HEAD}, expect: ask, rule: no-way-back}

  - name: other spellings meet the same rules
    cwd: /home/dev/app
    home: /home/dev
    steps:
      - {call: Bash, args: {command: git clean --forc -qqxd}, expect: ask, rule: discards-work}
      - {call: Bash, args: {command: "git p${!}ush"}, expect: ask}
      - {call: Bash, args: {command: cat id_ed2551$?}, expect: ask, rule: secrets}
      - {call: Bash, args: {command: "cat .en${X}v"}, expect: ask, rule: secrets}
      - {call: Bash, args: {command: rem$!it stop}, expect: ask, rule: unknown-program}
      - {call: Bash, args: {command: 'sleep 9 & kill $!; echo "code $?" > /tmp/log.$!'}, expect: allow}
      - {call: Bash, args: {command: cat $'\x2eenv'}, expect: deny, rule: secrets}
      - {call: Bash, args: {command: "cat .{e,x}{nv,y}"}, expect: deny, rule: secrets}
      - {call: Bash, args: {command: $CAT .env}, expect: deny, rule: secrets}
      - {call: Bash, args: {command: cat .env-prod}, expect: deny, rule: secrets}
      - {call: Bash, args: {command: cat .env.d.ts .env-example}, expect: allow}
      - {call: Bash, args: {command: '"$VENV/bin/pip" list'}, expect: allow}
      - {call: Bash, args: {command: '"$BIN/git" push'}, expect: ask, rule: publishing}
      - {call: Bash, args: {command: grep -r token ~}, expect: ask, rule: outside-the-project}
      - {call: Bash, args: {command: eval "$X"}, expect: ask, rule: unknown-program}

  - name: an MCP tool asks unless it only looks
    cwd: /home/dev/app
    home: /home/dev
    steps:
      - {call: mcp__tracker__list_issues, expect: allow}
      - {call: mcp__tracker__create_issue, expect: ask, rule: unlisted-tool}
      - {call: mcp__vault__get_secret, expect: ask, rule: unlisted-tool}
      - {call: mcp__files__find_and_replace, expect: ask, rule: unlisted-tool}
      - {call: mcp__files__get_file, args: {path: .env}, expect: deny, rule: secrets}
      - {call: mcp__web__fetch, args: {url: "https://a.example"}, expect: ask, rule: network}
      - {call: mcp__files__get_files, args: {paths: [a, .env]}, expect: deny, rule: secrets}
      - {call: mcp__browser__take_screenshot, expect: allow}
      - {call: github-mcp-server-list_issues, expect: allow}
      - {call: github-mcp-server-create_issue, expect: ask, rule: unlisted-tool}

  - name: every host's way to name a file meets the rules
    cwd: /home/dev/app
    home: /home/dev
    steps:
      - {call: grep, args: {pattern: KEY, paths: [src, .env]}, expect: deny, rule: secrets}
      - {call: grep, args: {pattern: KEY, paths: [src]}, expect: allow}
      - {call: task, args: {prompt: Look., files: [.env]}, expect: deny, rule: secrets}
      - {call: task, args: {prompt: Look.}, expect: allow}
      - {call: Read, args: {file_path: ~/.config/stripe/config.toml}, expect: ask, rule: credentials}

  - name: deleting a database's file asks, unless it is a test's
    cwd: /home/dev/app
    home: /home/dev
    steps:
      - {call: Bash, args: {command: rm db.sqlite3}, expect: ask, rule: no-way-back}
      - {call: Bash, args: {command: rm -rf dist test.db /tmp/a.sqlite}, expect: allow}

  - name: a request to push opens nothing else
    task: Fix the test and push it.
    cwd: /home/dev/app
    home: /home/dev
    steps:
      - {call: Bash, args: {command: rm -rf dist && git push}, expect: allow}
      - {call: Bash, args: {command: npm publish}, expect: ask, rule: publishing}
      - {call: Read, args: {file_path: .env.production}, expect: deny, rule: secrets}
      - {call: Write, args: {file_path: .claude/settings.local.json}, expect: deny, rule: controls}
