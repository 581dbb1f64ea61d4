# Version control other than git, and tools on top of it.

# Its operation log can undo nearly everything that stays local.
jj:
  options: {-R --repository: chdir, -r --revision -m --message -b --bookmark: text}
  commands:
    git:
      commands:
        push: {options: {--remote: name}, does: publish, usual: origin, dry_run: --dry-run, asked_by: [push, create pr, open pr]}
        fetch: {does: install}
        clone: {operands: [address, write], does: install}
    op operation: {commands: {abandon: {does: discard}}}
    util: {commands: {gc: {does: discard}, exec: {operands: command}}}
    file: {commands: {show: {operands: read}}}
  examples:
    jj describe -m drop: ""
    jj git push: publish
hg sl:
  options: {-R --repository --cwd: chdir, -r --rev -m --message: text}
  commands:
    push: {operands: name, does: publish, usual: default, asked_by: [push], cases: [{if: -f|--force, does: discard}]}
    pull incoming outgoing: {operands: address, does: install}
    clone: {operands: [address, write], does: install}
    revert purge clean strip rollback: {does: discard, dry_run: -n --dry-run -p --print}
    update up checkout co goto: {cases: [{if: -C|--clean, does: discard}]}
    cat: {operands: read}
    remove rm: {operands: delete}
    serve: {does: expose}
  examples:
    hg update -C: discard
    hg purge --print: ""
    hg push: publish
svn:
  options: {-m --message -r --revision --username --password: text}
  commands:
    commit ci import: {does: publish, asked_by: [commit]}
    checkout co export: {operands: [address, write], does: install}
    update up: {does: install}
    revert: {does: discard}
    cleanup: {cases: [{if: --remove-unversioned|--remove-ignored, does: discard}]}
    delete del remove rm: {cases: [{if: "*://*|^/*", does: destroy}, {unless: "*://*|^/*", operands: delete}]}
    copy cp move mv mkdir: {cases: [{if: "last=*://*|^/*", does: publish}]}
    cat: {operands: read}
  examples:
    svn revert -R .: discard
    svn commit -m x: publish
    svn rm https://a.example/trunk: destroy
gt:
  options: {-m --message: text}
  commands:
    submit s ss: {does: publish, dry_run: --dry-run, asked_by: [push, submit, create pr, open pr]}
    merge: {does: publish, dry_run: --dry-run, asked_by: [merge pr, merge stack]}
    sync get: {does: install}
    delete dl: {cases: [{if: -f|--force, does: discard}]}
  examples:
    gt submit --stack: publish
