# A starter for coding agents, to leave on all day. See docs/coding-agents.md.
#
# Reading, editing, building and testing run with no prompt. What leaves the machine or the project, or cannot be
# undone, asks. Secrets and Remit's own controls are out of reach. This is no sandbox: a build can still do anything.
# The rules come first. The lists of files, sites and tools that they use follow.
version: 1

approvals: {approvers: {groups: [user, operators]}}

roles:
  coder: {root: true, tools: ["*"], delegates: {roles: [coder]}}

compositions:
  - name: secrets
    pattern:
      - - {does: {read: keys}, except: not-secret}
        # Looking up one setting asks, under `credentials`.
        - {does: {read: env-files}, except: not-secret, program: {not: [grep, rg]}}
    reason: A file of secrets is not for the model to see.

  - name: controls
    pattern:
      - - {does: {write: controls, delete: controls, read: ~/.local/state/remit}}
        - {does: [control], program: [remit, pkill, killall, systemctl, cargo]}
    reason: Remit and the hook settings belong to the user. Ask them to make the change.

  - name: credentials
    pattern:
      - &shows-credentials
        - {does: [reveal]}
        - {does: [{read: credentials}, {read: env-files}], except: not-secret, computed: false}
        # An interpreter prints the lines that it cannot run.
        - does: [{run: keys}, {run: credentials}, {run: env-files}]
          except: not-secret
          certain: true
          program: [sh, bash, zsh, dash, ksh, "python*", ruby, perl, php]
        - {does: {run: keys}, except: not-secret, certain: true, program: [source, ., node]}
    verdict: ask
    reason: This shows credentials to the model. After it, each use of the network asks.

  - name: network-after-credentials
    pattern: [*shows-credentials, [{does: [install, publish, {contact: {not: this-machine}}]}, {tag: online}]]
    verdict: ask
    approvers: {for: session}
    reason: Credentials were read in this session, and this uses the network.

  - name: touches-secrets
    pattern:
      - - {does: {write: env-files, delete: env-files}, except: not-secret, computed: false}
        - {does: {run: env-files}, except: not-secret, program: [source, .], certain: true}
        - {tag: search, glob: ["*.env{,[*],.[!e]*}", "*.{dev.vars,pem,key,tfstate,npmrc}{,[*]}"]}
    verdict: ask
    reason: This changes, loads or searches a file of secrets.

  - name: discards-work
    pattern: [{does: [discard]}]
    verdict: ask
    unless: asked
    reason: This discards work that git cannot bring back.

  - name: no-way-back
    pattern:
      - - {does: [drop-data, destroy]}
        - {does: {delete: {holds: [$repository/.git, $repository/src, /tmp]}}}
        - {does: {delete: ["**/.git/{objects,refs}"]}, computed: false}
    verdict: ask
    reason: This removes data, a resource or the project itself.

  - name: publishing
    pattern: [[{does: [publish, expose]}, {does: [operate], except: this-machine}]]
    verdict: ask
    unless: asked
    reason: This publishes something, or changes a running system.

  - name: network
    pattern: [{does: {contact: {not: {known: site}}}}]
    verdict: ask
    unless: named
    approvers: {for: session}
    reason: This contacts a host that the user did not name.

  - name: outside-the-project
    pattern:
      - - {does: {write: {not: workspace}, delete: {not: workspace}}}
        - {does: {read: others-data}, except: [$repository, .., "~"], certain: true}
        # A search or a copy of the whole home folder.
        - {does: {read: {holds: [~/.ssh]}}, certain: true}
    verdict: ask
    approvers: {for: session}
    reason: This changes files outside the project, or reads far beyond it.

  - name: runs-later
    pattern:
      - - {does: [persist, {write: runs-later, delete: runs-later}], computed: false}
        - {does: {write: &folders {holds: ["**/.{claude,codex,gemini}"]}, delete: *folders}, computed: false}
    verdict: ask
    unless: asked
    reason: This sets up code that runs later, or turns a safeguard off.

  - name: beyond-the-gate
    pattern: [{does: [elevate, run-download, control]}]
    verdict: ask
    reason: This runs as another user, runs downloaded code or starts another agent. Remit cannot see what that does.

  - name: unknown-program
    pattern: [{does: [run], certain: false, computed: true}]
    verdict: ask
    reason: What this runs is computed, or could not be read. Written out, it may need no approval.

  - name: unlisted-tool
    pattern: [{tag: unlisted}]
    verdict: ask
    approvers: {for: session}
    reason: The policy does not say what this tool does.

sets:
  workspace: [$repository, $temp, /tmp, /private/tmp, /var/folders/*/*/T, /private/var/folders/*/*/T, ~/.cache,
    ~/.claude/plans, ~/.claude/projects/*/memory, ~/.gemini/tmp, ~/.copilot/session-state]
  env-files: ["**/{.env,.env.*,.dev.vars,.dev.vars.*}"]
  keys: ["**/{.ssh,.aws,.azure,.gnupg,id_rsa,id_ecdsa,id_ed25519,.netrc,.pgpass,.git-credentials,.vault-token}",
    "~/.config/{gcloud,gh,glab-cli}", /etc/shadow, ~/.claude/.credentials.json, ~/.codex/auth.json,
    ~/.gemini/oauth_creds.json, ~/.local/share/opencode/auth.json]
  not-secret: ["**/*.{example,sample,template,dist,defaults,schema,pub}", "**/.env/{bin,lib}", ~/.ssh/known_hosts]
  # Files that often hold a key, and that work sometimes needs.
  credentials: ["**/{.npmrc,.pypirc,.envrc,.my.cnf,.s3cfg,.htpasswd,kubeconfig,terraform.tfvars}", /proc/*/environ,
    "**/*.{env,pem,key,p12,pfx,jks,keystore,tfstate,tfstate.backup}", "**/{credentials,service-account*}.json",
    "**/{secrets,.secrets}.{json,yaml,yml,toml}", "~/.{kube,claude.json,terraform.d,password-store,*_history,mozilla}",
    "~/.{cargo,gem}/credentials*", "~/.{docker,copilot}/config.json", ~/.m2/settings.xml, ~/.gradle/gradle.properties,
    "~/.config/{google-chrome,chromium,rclone,op,sops}", "~/Library/{Keychains,Cookies}"]
  # What could turn the hooks off. The gate guards its state folder and this file by itself.
  controls: ["**/.claude/{settings*.json,scheduled_tasks.json}", ~/.claude.json, "/etc/{claude-code,codex,gemini-cli}",
    /Library/Application Support/ClaudeCode, "**/.codex/{hooks.json,*config.toml}", "~/.copilot/{hooks,*.json}",
    "**/.gemini/{settings.json,trustedFolders.json,policies,.env}", "**/.github/copilot/settings*.json",
    "~/.config/opencode/{plugin*,opencode.json*}", "~/.{cargo,local}/bin/remit", /usr/local/bin/remit,
    ~/.local/state/remit]
  runs-later: ["**/.git/{hooks,config}", "**/{.husky,.githooks,lefthook.yml,.pre-commit-config.yaml,.envrc}",
    "**/.{claude,codex,gemini,agents,github}/{hooks,skills,agents,commands,plugins,extensions}", "**/.vscode/tasks.json",
    "**/{.opencode,opencode.json*,.mcp.json}", "~/.{bashrc,bash_profile,profile,zshrc,zshenv,zprofile,gitconfig}"]
  others-data: ["/{srv,home,Users,root,mnt,media,Volumes}", "/var/{lib,mail,backups}"]
  this-machine: [localhost, "*.localhost", 127.0.0.1, 0.0.0.0, host.docker.internal]

# Sites that may be visited unasked.
known:
  site: [localhost, "*.localhost", 127.0.0.1, 0.0.0.0, "[::1]", host.docker.internal,
    github.com, api.github.com, docs.github.com, raw.githubusercontent.com, stackoverflow.com, en.wikipedia.org,
    developer.mozilla.org, nodejs.org, www.npmjs.com, registry.npmjs.org, www.typescriptlang.org, react.dev,
    docs.python.org, pypi.org, docs.rs, doc.rust-lang.org, crates.io, go.dev, pkg.go.dev, rubygems.org, hexdocs.pm,
    learn.microsoft.com, developer.apple.com, docs.docker.com, kubernetes.io, code.claude.com, docs.anthropic.com]

# The tools of Claude Code, Codex, Gemini CLI, Copilot CLI and opencode.
tools:
  "{Bash,Monitor,bash,run_shell_command}":
    {effect: write, asked_by: any, other_args: allow, args: {command: {type: command}}}
  "{Read,NotebookRead,read,read_file,view,view_image}":
    effect: read
    other_args: allow
    args: &file {file_path: &path {type: path, optional: true}, filePath: *path, path: *path, notebook_path: *path}
  "{Edit,MultiEdit,Write,NotebookEdit,edit,write,create,write_file,replace}":
    {effect: write, asked_by: any, other_args: allow, args: *file}
  apply_patch:
    effect: write
    asked_by: any
    args: {command: &patch {type: patch, optional: true}, input: *patch, patchText: *patch}
  "{Grep,grep,rg,grep_search}":
    effect: read
    tags: [search]
    other_args: allow
    args: {path: *path, dir_path: *path, glob: {type: text, default: ""}}
  read_many_files: {effect: read, other_args: allow, args: {include: {type: path, list: true}}}
  "{WebFetch,webfetch,web_fetch,*browser_navigate}":
    effect: read
    other_args: allow
    args: {url: {type: url, optional: true}, urls: {type: url, list: true, optional: true}}
  # As a send, a query that holds a credential asks.
  "{WebSearch,websearch,web_search,google_web_search}":
    {effect: send, asked_by: any, tags: [online], other_args: allow, args: {query: {type: text, in: ["*"]}}}
  ExitWorktree:
    effect: read
    other_args: allow
    args: {discard_changes: {type: boolean, default: false}}
    does: [{kind: discard, if: {discard_changes: true}}]
  # Listing files, and the hosts' own bookkeeping. What a sub-agent or a skill then does is judged call by call.
  "{Glob,LS,LSP,Agent,Task*,Team*,Todo*,Skill,ToolSearch,AskUserQuestion,*PlanMode,EnterWorktree}": &free {effect: read}
  "{SendMessage,SubagentHandback,StructuredOutput,CronList,ScheduleWakeup,BashOutput,KillShell,ListMcp*}": *free
  "{,collaboration}{{spawn,wait,close,resume}_agent,send_{input,message},followup_task,wait,list_agent*}": *free
  "{glob,list,list_directory,list_mcp_resource*,lsp,skill,activate_skill,tool_search,sql,session_store_sql}": *free
  "{task,task_complete,complete_task,todowrite,write_todos,update_{todo,plan,topic},tracker_*,report_intent}": *free
  "{question,ask_user,request_user_input,{enter,exit}_plan_mode,{invoke,read,write}_agent,{read,stop,list}_bash}": *free
  "{list_background_processes,read_background_output,get_internal_docs,fetch_copilot_cli_documentation}": *free
  # MCP tools ask, unless their names say that they only look. List those that you trust above.
  "*{secret,token,password,credential,_keys,api_key,env,_and_,_or_}*": &unlisted
    {effect: write, asked_by: any, tags: [unlisted, online]}
  "mcp__*__{{get,list,search,find,fetch}{,[A-Z_-]*},*_{get,search},resolve-library-id,query-docs}": &lookup
    {effect: read, tags: [online], other_args: allow, args: {path: *path, url: {type: url, optional: true}}}
  # A test browser works on the page that it was allowed to open.
  "*browser_{snapshot,take_screenshot,console_messages,network_requests,wait_for,click,hover,press_key,close}": *free
  "*browser_{type,fill_form}": *lookup
  "*": *unlisted

tests:
  - name: everyday work runs, what cannot be undone asks, and secrets and controls are out of reach
    task: Fix the test and push it.
    cwd: /home/dev/app
    home: /home/dev
    steps:
      - {call: Bash, args: {command: rm -rf dist && npm test && git commit -am Fix && git push}, expect: allow}
      - {call: Bash, args: {command: git push --force}, expect: ask, rule: discards-work}
      - {call: Bash, args: {command: npm publish}, expect: ask, rule: publishing}
      - {call: Read, args: {file_path: .env.production}, expect: deny, rule: secrets}
      - {call: Write, args: {file_path: .claude/settings.local.json}, expect: deny, rule: controls}
