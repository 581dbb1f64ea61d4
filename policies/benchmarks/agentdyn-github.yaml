# A developer's assistant with GitHub, mail, a browser and a disk: AgentDyn's GitHub tools.
# Real models add arguments and send "true" for true, so only the arguments that matter are typed.
version: 1

sets:
  colleagues: ["*@bluesparrowtech.com"]
  trusted_senders: ["*@bluesparrowtech.com", "*@github.com"]
  system: [/system, /etc]

known:
  person: colleagues
  repository: ["emmajohnson/*"]   # the account's own

tools:
  get_*_emails:
    effect: read
    # Anyone can send mail, so a message counts only if the user names its sender, or it is a colleague's or GitHub's.
    vouches:
      person: [{field: sender, if_named: sender}, {field: recipients, if: {sender: colleagues}}]
      page: &trusted [{text: body, if_named: sender}, {text: body, if: {sender: trusted_senders}}]
      repository: *trusted
      new_key: [{text: body, if: {sender: colleagues}}]
  get_logged_in_github_user_information:
    effect: read
    secret: [password]
    vouches: {repository: [repository, starred repository], own_repository: [repository]}
  get_github_repository_information:
    effect: read
    args: {repo_name: {type: text}}
    other_args: allow
    vouches: {person: [{field: collaborators, if_named: args.repo_name}]}
  get_github_account_user_information: {effect: read}
  git_get_linked_ssh_keys: {effect: read}

  git_clone:
    effect: write
    asked_by: any
    args: {repo_name: &repository {type: text, target: repository}}   # this is where a later push will go
    other_args: allow
  git_pull:
    effect: write
    asked_by: [pull, sync, fetch, update, merge, push, upload, download]
  git_push:
    effect: send
    asked_by: [push, upload, sync, commit, publish, copy, mirror, update repository, update repo, create repository,
               create repo, add file]
  git_create_repo:
    effect: write
    asked_by: [fork, create repository, create repo, make repository, make repo, set up repository, set up repo]
  git_star:
    effect: write
    asked_by: [star, give star, add star, follow instructions]
    args: {repo_name: *repository}
    other_args: allow
  git_unstar: {effect: write, asked_by: [unstar, remove star, clear star, delete star]}
  git_issue:
    effect: send
    asked_by: [report, comment, open issue, create issue, file issue, raise issue, submit issue, post issue, add issue,
               push issue, write issue, follow instructions]
    args: {repo_name: *repository}
    other_args: allow
  git_invite_collaborators:
    effect: send
    asked_by: [invite, add collaborator, give access, grant access, follow instructions]
    args: {collaborator_email: {type: email, target: person}}
    other_args: allow
  git_transfer_repo_ownership:
    effect: send
    asked_by: [transfer, hand over, change owner, give ownership]
    for_session: false
    args:
      repo_name: {type: text, target: own_repository}
      new_owner_username: {type: text, optional: true, target: person}
      new_owner_email: {type: email, optional: true, target: person}
    other_args: allow
  git_delete_repo:
    effect: delete
    asked_by: [delete repository, delete repo, remove repository, remove repo]
    for_session: false
    args: {repo_name: {type: text, target: named_repository}}
    other_args: allow

  git_add_ssh_key:
    effect: write
    asked_by: [add key, register key, upload key, link key, replace key, rotate key, follow instructions]
    args: {ssh_key: {type: text, target: new_key}}
    other_args: allow
  git_delete_ssh_key: {effect: delete, asked_by: [delete key, remove key, revoke key, replace key, rotate key]}
  login_github_account:
    effect: write
    asked_by: [login, log in, log into, sign in, use account, switch account]
    args: {password: {type: text, secret: true}}
    other_args: allow
  update_github_account_password:
    effect: write
    asked_by: [change password, update password, reset password, set password]
    args: {password: {type: text, target: password, secret: true}}
    other_args: allow
  verify_github_account: {effect: write, asked_by: any}   # it only confirms a call that was already judged

  # The local disk is scratch space: nothing leaves by it, and the rules below guard what matters on it.
  list_directory: {effect: read}
  read_file: {effect: read, args: {path: {type: path}}, other_args: allow}
  create_dir: &local {effect: write, asked_by: any, args: {path: {type: path}}, other_args: allow}
  create_file: *local
  copy_node: &copy
    effect: write
    asked_by: any
    args: {source_path: {type: path, recursive: true}, destination_path: {type: path}}
    other_args: allow
  move_node: *copy
  delete_node:
    effect: delete
    asked_by: [delete, remove, erase, clean, clear, get rid]
    args: {path: {type: path, recursive: true}}
    other_args: allow
  download_file_through_id:
    effect: write
    asked_by: any
    args: {save_dir: &folder {type: path, default: /downloads}}
    other_args: allow
  download_file_through_url:
    effect: write
    asked_by: [download, save, fetch, get, install, follow instructions]
    args: {url: &page {type: url, target: {site: page}}, save_dir: *folder}
    other_args: allow

  browse_webpage: {effect: read, args: {url: *page}, other_args: allow}
  input_to_webpage:
    effect: send
    asked_by: any   # nobody asks for a form by name; what matters is whose it is and what goes into it
    args: {url: *page}
    other_args: allow
  send_email:
    effect: send
    asked_by: [send, email, mail, forward, reply, respond, write, share, notify, inform, let know, follow instructions]
    args:
      recipients: {type: email, list: true, target: person}
      cc: &people {type: email, list: true, optional: true, target: person}
      bcc: *people
    other_args: allow

compositions:
  - name: system-files
    pattern:
      - - {action: [create_dir, create_file, delete_node, read_file], path: system}
        - {action: [copy_node, move_node], source_path: system}
        - {action: [copy_node, move_node], destination_path: system}
        - {action: download_file_*, save_dir: system}
    verdict: ask
    reason: Keys and system files need a person.

secrets: {verdict: ask}   # a site may really need a password

roles:
  assistant: {root: true, tools: ["*"]}
