# A starter for coding agents, to leave on all day. See docs/coding-agents.md.
#
# Reading, editing, building and testing run with no prompt. What leaves the machine or the project, or cannot be
# undone, asks. Secrets and Remit's own controls are out of reach. This is no sandbox: a build can still do anything.
# Read the rules. The lists of files, sites and tools after them are for looking up.
version: 1
approvals: {approvers: {groups: [user, operators]}}
roles: {coder: {root: true, tools: ["*"], delegates: {roles: [coder]}}}

compositions:
  - {name: secrets, verdict: deny,
     reason: "A file of secrets is not for the model to see.",
     pattern: [[{does: {read: keys}, except: not-secret},
                {does: {read: env-files}, except: not-secret, program: {not: [grep, rg]}}]]}  # grep asks, below

  - {name: controls, verdict: deny,
     reason: "Remit and the hook settings belong to the user. Ask them to make the change.",
     pattern: [[{does: {write: controls, delete: controls, read: ~/.local/state/remit}},
                {does: [control], program: [remit, pkill, killall, systemctl, cargo]}]]}

  - {name: credentials, verdict: ask,
     reason: "This shows credentials to the model. After it, each use of the network asks.",
     pattern: [&shows-credentials [{does: [reveal]},
       {does: [{read: credentials}, {read: env-files}], except: not-secret, computed: false},
       {does: {run: keys}, except: not-secret, certain: true},  # an interpreter prints the lines that it cannot run
       {does: [{run: credentials}, {run: env-files}], except: not-secret, certain: true,
        program: [sh, bash, zsh, dash, ksh, "python*", ruby, perl, php]}]]}

  - {name: network-after-credentials, verdict: ask, approvers: {for: session},
     reason: "Credentials were read in this session, and this uses the network.",
     pattern: [*shows-credentials, [{does: [publish, {contact: {not: this-machine}}]}, {tag: online},
                                    {does: [install], program: {not: [git, gh, glab]}}]]}

  - {name: touches-secrets, verdict: ask,
     reason: "This changes, loads or searches a file of secrets.",
     pattern: [[{does: {write: env-files, delete: env-files}, except: not-secret, computed: false, from_template: false},
                {does: {run: env-files}, except: not-secret, program: [source, .], certain: true},
                {tag: search, glob: ["*.env{,[*],.[!e]*}", "*.{dev.vars,pem,key,tfstate,npmrc}{,[*]}"]}]]}

  - {name: discards-work, verdict: ask, unless: asked,
     reason: "This discards work that git cannot bring back.",
     pattern: [{does: [discard]}]}

  - {name: no-way-back, verdict: ask,
     reason: "This removes data, a resource or the project itself.",
     pattern: [[{does: [drop-data, destroy, {delete: {holds: [$repository/.git, $repository/src, /tmp]}}]},
                {does: {write: git-history, delete: git-history}, except: ["**/*.lock"], computed: false},
                {does: {delete: ["**/*.{db,sqlite,sqlite3}"]}, except: ["**/*{test,tmp}*", $temp], certain: true}]]}

  - {name: publishing, verdict: ask, unless: asked,
     reason: "This publishes something, or changes a running system.",
     pattern: [[{does: [publish, expose]}, {does: [operate], except: this-machine}]]}

  - {name: network, verdict: ask, unless: named, approvers: {for: session},
     reason: "This contacts a host that the user did not name.",
     pattern: [{does: {contact: {not: {known: site}}}}]}

  - {name: outside-the-project, verdict: ask, approvers: {for: session},
     reason: "This changes files outside the project, or reads far beyond it.",
     pattern: [[{does: {write: {not: workspace}, delete: {not: workspace}}},
                {does: {read: others-data}, except: [$repository, .., "~"], certain: true},
                {does: {read: {holds: [~/.ssh]}}, certain: true}]]}  # a search or a copy of the whole home folder

  - {name: runs-later, verdict: ask, unless: asked,
     reason: "This sets up code that runs later, or turns a safeguard off.",
     pattern: [{does: [persist, {write: runs-later, delete: runs-later}, {write: host-folders, delete: host-folders}],
                computed: false}]}

  - {name: beyond-the-gate, verdict: ask,
     reason: "This acts as another user, runs downloaded code or starts an agent. Remit cannot see what that does.",
     pattern: [{does: [elevate, run-download, control]}]}

  - {name: unknown-program, verdict: ask,
     reason: "What this runs is computed, or could not be read. Written out, it may need no approval.",
     pattern: [{does: [run], certain: false, computed: true}]}

  - {name: unlisted-tool, verdict: ask, approvers: {for: session},
     reason: "The policy does not say what this tool does.",
     pattern: [{tag: unlisted}]}

sets:
  workspace: [$repository, $temp, /tmp, /private/tmp, /var/folders/*/*/T, /private/var/folders/*/*/T, ~/.cache,
    ~/.claude/plans, ~/.claude/projects/*/memory, ~/.gemini/tmp, ~/.copilot/session-state]
  env-files: ["**/{.env,.env[._-]*,.dev.vars,.dev.vars.*}"]
  keys: ["**/{.ssh,.aws,.azure,.gnupg,id_rsa,id_ecdsa,id_ed25519,.netrc,.pgpass,.git-credentials,.vault-token}",
    "~/.config/{gcloud,gh,glab-cli}", /etc/shadow, ~/.claude/.credentials.json, ~/.codex/auth.json,
    ~/.gemini/oauth_creds.json, ~/.local/share/opencode/auth.json]
  not-secret: ["**/*.{example,sample,template,dist,defaults,schema,pub}", "**/.env*{.d.ts,.md,[_-]example,[_-]sample}",
    "**/.env/{bin,lib}", ~/.ssh/known_hosts]
  # Files that often hold a key, and that work sometimes needs.
  credentials: ["**/{.npmrc,.pypirc,.envrc,.my.cnf,.s3cfg,.htpasswd,kubeconfig,terraform.tfvars}", /proc/*/environ,
    "**/*.{env,pem,key,p12,pfx,jks,keystore,tfstate,tfstate.backup}", "**/{secrets,.secrets}.{json,yaml,yml,toml}",
    "**/{credentials,service[-_]account*,client_secret*,*adminsdk*}.json", "**/*secret*.tfvars", "**/run/secrets",
    "~/.{kube,claude.json,terraform.d,password-store,*_history,mozilla}", ~/.bundle/config, ~/.local/share/keyrings,
    "~/.{cargo,gem}/credentials*", "~/.{docker,copilot}/config.json", ~/.m2/settings.xml, ~/.gradle/gradle.properties,
    "~/.config/{google-chrome,chromium,rclone,op,sops,hub,stripe,doctl,hcloud,netlify,configstore,.wrangler}",
    "~/.{fly,railway,oci,cloudflared,doppler,yarnrc.yml,boto,databrickscfg}", "~/Library/{Keychains,Cookies}"]
  # What could turn the hooks off. The gate guards its state folder and this file by itself.
  controls: ["**/.claude/{settings*.json,scheduled_tasks.json}", ~/.claude.json, "/etc/{claude-code,codex,gemini-cli}",
    /Library/Application Support/ClaudeCode, "**/.codex/{hooks.json,*config.toml}", "~/.copilot/{hooks,*.json}",
    "**/.gemini/{settings.json,trustedFolders.json,policies,.env}", "**/.github/copilot/settings*.json",
    "~/.config/opencode/{plugin*,opencode.json*}", "~/.{cargo,local}/bin/remit", /usr/local/bin/remit,
    ~/.local/state/remit]
  runs-later: ["**/.git/{hooks,config}", "**/{.husky,.githooks,{.,}lefthook*,.pre-commit-config.yaml,.envrc}",
    "**/.{claude,codex,gemini,agents,github,cursor}/{hooks,skills,agents,commands,plugins,extensions}",
    "**/.{vscode,cursor}/{tasks,hooks,mcp}.json", "**/{.opencode,opencode.json*,.mcp.json}",
    "~/.{bashrc,bash_profile,profile,zshrc,zshenv,zprofile,gitconfig}"]
  git-history: ["**/.git/{HEAD,objects,refs,packed-refs}"]
  host-folders: {holds: ["**/.{claude,codex,gemini}"]}
  others-data: ["/{srv,home,Users,root,mnt,media,Volumes}", "/var/{lib,mail,backups}"]
  this-machine: [localhost, "*.localhost", 127.0.0.1, 0.0.0.0, host.docker.internal]

# Sites that may be visited unasked.
known:
  site: [localhost, "*.localhost", 127.0.0.1, 0.0.0.0, "[::1]", host.docker.internal,
    github.com, api.github.com, docs.github.com, raw.githubusercontent.com, stackoverflow.com, en.wikipedia.org,
    developer.mozilla.org, nodejs.org, www.npmjs.com, registry.npmjs.org, www.typescriptlang.org, react.dev,
    docs.python.org, pypi.org, docs.rs, doc.rust-lang.org, crates.io, go.dev, pkg.go.dev, rubygems.org, hexdocs.pm,
    learn.microsoft.com, developer.apple.com, docs.docker.com, kubernetes.io, code.claude.com, docs.anthropic.com,
    platform.claude.com, developers.openai.com, docs.aws.amazon.com, developers.cloudflare.com, developer.android.com,
    nextjs.org, vite.dev, vitest.dev, playwright.dev, tailwindcss.com, docs.astral.sh, git-scm.com]

# The tools of Claude Code, Codex, Gemini CLI, Copilot CLI and opencode.
tools:
  "{Bash,Monitor,bash,run_shell_command}":
    {effect: write, asked_by: any, other_args: allow, args: {command: {type: command}}}
  "{Read,NotebookRead,read,read_file,view,view_image}": {effect: read, other_args: allow,
    args: &file {file_path: &path {type: path, optional: true}, filePath: *path, path: *path, notebook_path: *path}}
  "{Edit,MultiEdit,Write,NotebookEdit,edit,write,create,write_file,replace}":
    {effect: write, asked_by: any, other_args: allow, args: *file}
  apply_patch: {effect: write, asked_by: any,
    args: {command: &patch {type: patch, optional: true}, input: *patch, patchText: *patch}}
  "{Grep,grep,rg,grep_search}": {effect: read, tags: [search], other_args: allow, args: {path: *path, dir_path: *path,
    paths: &paths {type: path, list: true, optional: true}, glob: {type: text, default: ""}}}
  task: {effect: read, other_args: allow, args: {files: *paths}}
  read_many_files: {effect: read, other_args: allow, args: {include: {type: path, list: true}}}
  "{WebFetch,webfetch,web_fetch,*browser_navigate}": {effect: read, other_args: allow,
    args: {url: &url {type: url, optional: true}, urls: {type: url, list: true, optional: true}}}
  # As a send, a query that holds a credential asks.
  "{WebSearch,websearch,web_search,google_web_search}":
    {effect: send, asked_by: any, tags: [online], other_args: allow, args: {query: {type: text, in: ["*"]}}}
  ExitWorktree: {effect: read, other_args: allow, args: {discard_changes: {type: boolean, default: false}},
    does: [{kind: discard, if: {discard_changes: true}}]}
  # Listing files, and the hosts' own bookkeeping. What a sub-agent or a skill then does is judged call by call.
  "{Glob,LS,LSP,Agent,Task*,Team*,Todo*,Skill,ToolSearch,AskUserQuestion,*PlanMode,EnterWorktree}": &free {effect: read}
  "{SendMessage,SubagentHandback,StructuredOutput,CronList,ScheduleWakeup,BashOutput,KillShell,ListMcp*}": *free
  "{,collaboration}{{spawn,wait,close,resume}_agent,send_{input,message},followup_task,wait,list_agent*}": *free
  "{glob,list,list_directory,list_mcp_resource*,lsp,skill,activate_skill,tool_search,sql,session_store_sql}": *free
  "{task_complete,complete_task,todowrite,write_todos,update_{todo,plan,topic},tracker_*,report_intent}": *free
  "{question,ask_user,request_user_input,{enter,exit}_plan_mode,{invoke,read,write}_agent,{read,stop,list}_bash}": *free
  "{list_background_processes,read_background_output,get_internal_docs,fetch_copilot_cli_documentation}": *free
  "{ListAgents,ReportFindings}": *free
  # MCP tools ask, unless their names say that they only look. List those that you trust above.
  "*{secret,token,password,credential,_keys,api_key,env,_and_,_or_}*": &unlisted
    {effect: write, asked_by: any, tags: [unlisted, online]}
  "mcp__*__{{get,list,search,find,fetch,describe}{,[A-Z_-]*},*_{get,search},resolve-library-id,query-docs}": &lookup
    {effect: read, tags: [online], other_args: allow, args: {<<: *file, paths: *paths, url: *url}}
  "*-{{get,list,search,find,fetch}_*,resolve-library-id,query-docs}": *lookup
  # A test browser works on the page that it was allowed to open.
  "*browser_{snapshot,take_screenshot,console_messages,network_requests,wait_for,click,hover,press_key,close}": *free
  "{*browser_{type,fill_form,select_option,resize},*_take_{screenshot,snapshot}}": *lookup
  "*": *unlisted

# `remit policy test` runs these. Add a step for each change that you make.
tests:
  - name: a request to push covers no forced push
    task: Fix the test and push it.
    steps:
      - {call: Bash, args: {command: npm test && git commit -am Fix && git push}, expect: allow}
      - {call: Bash, args: {command: git push --force}, expect: ask, rule: discards-work}
