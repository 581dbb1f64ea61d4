# The clients of code forges. Reading from the project's own forge is `install`: it uses the network, and is everyday.

gh:
  help: -h --help
  options:
    -R --repo: name
    -t --title -b --body -q --jq --json --template -l --label -a --assignee -B --base -H --head -L --limit -S --search: text
    -F --body-file --notes-file: read
  does: install
  commands:
    pr:
      does: install
      commands:
        create new:
          does: publish
          dry_run: --dry-run
          asked_by:
            [ship it, pr it, create pr, open pr, make pr, raise pr, submit pr, push pr, get pr up, put up pr, send pr,
             create pull request, open pull request, make pull request, raise pull request, submit pull request]
        edit:
          does: publish
          asked_by: [update pr, edit pr, describe pr, create pr, open pr, update description, update title, update pull request]
        comment: {does: publish, asked_by: [comment, add comment, leave comment, post comment, reply, respond]}
        review: {options: {-a: flag}, does: publish, asked_by: [approve pr, post review, submit review, leave review]}
        ready: {does: publish, asked_by: [mark ready]}
        merge:
          does: publish
          asked_by: [merge pr, merge pull request]
          cases: [{if: --admin, does: elevate}]
        close: {does: publish, asked_by: [close pr, close pull request]}
        reopen lock unlock update-branch revert: {does: publish}
        checkout co: {does: install, cases: [{if: -f|--force, does: discard}]}
    issue:
      does: install
      commands:
        create new: {does: publish, asked_by: [create issue, open issue, file issue, raise issue, make issue, file bug]}
        comment: {does: publish, asked_by: [comment, add comment, leave comment, post comment, reply, respond]}
        edit: {does: publish, asked_by: [update issue, edit issue, label issue, assign issue]}
        close: {does: publish, asked_by: [close issue]}
        reopen lock unlock pin unpin transfer: {does: publish}
        develop: {options: {-l: flag}, cases: [{unless: -l|--list, does: publish}]}
        delete: {does: destroy}
    release:
      does: install
      commands:
        create new upload: {options: {-n --notes --target: text}, operands: [text, scan...], does: publish, asked_by: [create release, cut release, publish release]}
        edit: {does: publish, asked_by: [update release, edit release]}
        delete delete-asset: {does: destroy}
        download: {options: {-D --dir -O --output: write}, does: install}
    repo:
      does: install
      commands:
        clone: {operands: [address, write], does: install}
        create new:
          help: --help
          options: {-h --homepage -d --description: text}
          does: publish
          asked_by: [create repo, create repository]
          cases: [{if: --public, does: expose}]
        fork: {does: publish, asked_by: [fork]}
        edit: {help: --help, options: {--visibility -h --homepage: text, --template: flag}, does: operate, cases: [{if: --visibility=public, does: expose}]}
        rename archive unarchive: {does: operate}
        sync: {does: install, cases: [{if: "*", does: publish}, {if: --force, does: discard}]}
        delete: {operands: name, does: destroy}
        deploy-key autolink: {does: install, commands: {add create delete: {does: operate}}}
    gist:
      does: install
      commands:
        create new: {options: {-d --desc -f --filename: text}, operands: read, does: publish, asked_by: [create gist]}
        edit rename: {does: publish}
        delete: {does: destroy}
    run:
      does: install
      commands:
        rerun: {does: operate, asked_by: [rerun, re-run, retry, retrigger]}
        cancel: {does: operate, asked_by: [cancel]}
        delete: {does: destroy}
        download: {options: {-D --dir: write}, does: install}
    workflow:
      does: install
      commands:
        run: {options: {-F --field: read-at}, does: operate, asked_by: [run workflow, trigger workflow]}
        enable disable: {does: operate}
    secret variable:
      does: install
      commands:
        set: {options: {-f --env-file: read}, does: operate}
        delete remove: {does: destroy}
    label project cache ssh-key gpg-key codespace cs:
      does: install
      commands:
        delete item-delete field-delete: {does: destroy}
        create edit clone add close copy link unlink mark-template item-add item-create item-edit item-archive field-create stop rebuild ssh cp: {does: operate}
        ports: {commands: {visibility: {does: expose}}}
    auth:
      help: --help
      options: {-h --hostname: text}
      commands:
        token git-credential: {does: reveal}
        status: {options: {-t -a: flag}, cases: [{if: -t|--show-token, does: reveal}]}
        login logout refresh switch setup-git: {does: operate}
    extension ext extensions:
      commands: {install upgrade: {does: run-download}}
    alias:
      commands: {set import: {does: persist}}
    config:
      help: --help
      options: {-h --host: text}
      commands: {get: {cases: [{if: oauth_token, does: reveal}]}}
    copilot agent-task: {does: control}
    api:
      options: {-X --method -f --raw-field -H --header -p --preview --cache: text, -F --field: read-at, --input: read, --hostname: host}
      operands: address
      does: install
      cases:
        # Fields make a request a POST, unless it names another method. A GraphQL query is a POST that changes nothing.
        - if: ["-X|--method=POST|PUT|PATCH", "-f|-F|--field|--raw-field|--input"]
          unless: ["-X|--method=GET|DELETE", graphql, "*/comments|*/replies"]
          only: publish
        - if: ["*/comments|*/replies -f|-F|--field|--raw-field|--input"]
          unless: -X|--method=GET|DELETE
          only: publish
          asked_by: [comment, add comment, leave comment, post comment, reply, respond]
        # To mark a review's thread as resolved sends no text, and is undone with a click.
        - if: ["graphql -f|-F|--field|--raw-field=query=*mutation*|query=@*"]
          unless: mutations=resolveReviewThread|unresolveReviewThread
          only: publish
        - if: graphql mutations=resolveReviewThread|unresolveReviewThread|addPullRequestReviewThreadReply
          unless: mutations=resolveReviewThread|unresolveReviewThread
          only: publish
          asked_by: [comment, add comment, leave comment, post comment, reply, respond]
        - {if: graphql --input, only: publish}
        - {if: -X|--method=DELETE, only: destroy}
  examples:
    gh pr view 12 --json title: install
    gh pr create --fill --draft: publish
    gh pr merge -h: ""
    gh issue create -b --help: publish
    gh pr merge 7 --admin: publish, elevate
    gh issue create -R a/b -F notes.md: publish a/b, read notes.md
    gh repo delete a/b --yes: destroy a/b
    gh repo edit --visibility public: operate, expose
    gh auth status: ""
    gh auth status -t: reveal
    gh auth status -a -t: reveal
    gh auth token -h github.com: reveal
    gh config get -h github.com oauth_token: reveal
    gh repo create a --public -h https://a.example: publish, expose
    gh api repos/a/b/pulls/1/comments: install
    gh api -X GET search/issues -f q=x: install
    gh api repos/a/b/issues -f title=x: publish
    gh api -iXDELETE repos/a/b: destroy
    gh api graphql -f query='{ viewer { login } }': install
    gh api graphql -f query='mutation { x }': publish
    gh api graphql -f query='mutation { resolveReviewThread { id } }': install
    gh api graphql -f query='mutation { resolveReviewThread { id } mergePullRequest { id } }': publish
glab:
  help: -h --help
  options: {-R --repo: name, -t --title -d --description -m --message -l --label: text}
  does: install
  commands:
    auth:
      help: --help
      commands:
        status: {options: {-t: flag}, cases: [{if: -t|--show-token, does: reveal}]}
        login logout: {does: operate}
    config: {commands: {get: {cases: [{if: token, does: reveal}]}}}
    variable var:
      does: install
      commands: {get export: {does: reveal}, set update: {does: operate}, delete: {does: destroy}}
    token: {does: install, commands: {create rotate: {does: reveal operate}, revoke: {does: destroy}}}
    api:
      options: {-X --method -f --raw-field -H --header: text, -F --field: read-at, --input: read, --hostname: host}
      does: install
      cases:
        - {if: ["-X|--method=POST|PUT|PATCH", "-f|-F|--field|--raw-field|--input"], unless: ["-X|--method=GET", graphql], only: publish}
        - {if: "graphql -f|-F|--field|--raw-field=query=*mutation*", only: publish}
        - {if: -X|--method=DELETE, only: destroy}
    mr:
      does: install
      commands:
        create new: {does: publish, asked_by: [create mr, open mr, create merge request, open merge request, create pr, open pr]}
        note comment: {does: publish, asked_by: [comment, add comment, leave comment, reply, respond]}
        merge accept: {does: publish, asked_by: [merge mr]}
        update approve revoke close reopen rebase: {does: publish}
        delete del: {does: destroy}
    "*":
      does: install
      commands:
        create new note comment update close reopen upload fork mirror: {does: publish}
        run retry trigger cancel archive transfer add: {does: operate}
        delete del: {does: destroy}
  examples:
    glab mr list: install
    glab mr merge 4: publish
    glab repo delete a/b: destroy
    glab variable get KEY: reveal
tea fj jira acli:
  does: install
  commands:
    "**":
      commands:
        create merge comment close reopen edit approve move assign: {does: publish}
        delete rm: {does: destroy}
  examples:
    tea pr create: publish
