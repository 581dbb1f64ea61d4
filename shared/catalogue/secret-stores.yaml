# Secret stores. Listing names shows no secret, and nor does passing secrets to a command.

vault bao:
  style: words
  options: {-address: url, -namespace -mount -field -format: text}
  help: -help -h
  commands:
    "**":
      commands:
        list status metadata-get path-help lookup capabilities: {}
        policy: {commands: {write: {does: operate}, delete: {does: destroy}}}
        metadata: {commands: {delete: {does: destroy}, put patch: {does: operate}}}
        get read unwrap print: {does: reveal}
        create init generate-root: {does: operate reveal}
        delete destroy disable revoke remove-peer: {does: destroy}
        put patch write enable move tune seal rekey rotate rollback restore: {does: operate}
  examples:
    vault kv list secret/: ""
    vault kv get -field=password secret/db: reveal
    vault kv metadata delete secret/db: destroy
    vault policy read shop: ""
op:
  options: {--account --vault --format --fields: text, --env-file: use}
  commands:
    run: {operands: after-dashes, cases: [{if: --no-masking, does: reveal}]}
    read inject: {does: reveal}
    item document:
      commands:
        get: {does: reveal}
        share: {does: expose}
        delete rm: {does: destroy}
        create edit move: {does: operate}
    vault user group: {commands: {delete rm remove: {does: destroy}, create edit: {does: operate}}}
  examples:
    op item list: ""
    op read op://shop/db/password: reveal
    op run -- dropdb shop: drop-data shop
bw bws rbw lpass:
  cases:
    - {if: [1=get|export|show|unlock|code, 1=list 2=items, 1=secret 2=get|list], does: reveal}
    - {if: [1=delete|rm|remove, 2=delete], does: destroy}
    - {if: 1=send|share, does: expose}
  examples:
    bw status: ""
    bw get password shop: reveal
pass gopass passage:
  # An operand that is no subcommand is an entry to show.
  cases: [{if: "*", does: reveal}]
  commands:
    ls list find search init help version: {}
    rm remove delete: {does: destroy}
    insert add edit generate mv cp: {does: operate}
    git: {commands: {push: {does: publish}}}
  examples:
    pass ls: ""
    pass shop/db: reveal
    pass show shop/db: reveal
keepassxc-cli:
  commands: {show clip export attachment-export: {does: reveal}, rm rmdir: {does: destroy}}
  examples:
    keepassxc-cli show -s keys.kdbx shop: reveal
security:
  commands:
    find-generic-password find-internet-password: {options: {-a -s -l: text}, cases: [{if: -w|-g, does: reveal}]}
    dump-keychain export: {does: reveal}
    delete-*: {does: destroy}
    add-trusted-cert authorizationdb: {does: persist}
  examples:
    security find-identity -v: ""
    security find-generic-password -s shop -w: reveal
doppler:
  options: {-p --project -c --config -t --token: text}
  commands:
    run: {options: {--command: shell}, operands: after-dashes}
    secrets:
      cases: [{unless: --only-names, does: reveal}]
      commands: {set upload: {does: operate}, delete: {does: destroy}}
    configure: {cases: [{if: token, unless: 1=set|unset, does: reveal}]}
    projects configs environments: {commands: {delete: {does: destroy}, tokens: {commands: {create: {does: reveal}, revoke: {does: destroy}}}}}
  examples:
    doppler run -- true: ""
    doppler secrets --only-names: ""
    doppler secrets download --no-file: reveal
infisical:
  options: {-e --env --path --projectId --token: text}
  commands:
    run: {options: {-c --command: shell}, operands: after-dashes}
    export: {does: reveal}
    secrets: {does: reveal, commands: {set: {does: operate}, delete: {does: destroy}, folders generate-example-env: {}}}
  examples:
    infisical export: reveal
    infisical run --env dev -- true: ""
sops:
  options: {--output: write, --config --input-type --output-type --extract -a --age: text}
  cases: [{if: -d|--decrypt, does: reveal}]
  commands:
    decrypt: {does: reveal}
    exec-env exec-file: {operands: [text, shell]}
    publish: {does: publish}
  examples:
    sops -e keys.yaml: ""
    sops -d keys.enc.yaml: reveal
ansible-vault:
  commands: {view decrypt: {does: reveal}}
  examples:
    ansible-vault view group_vars/vault.yml: reveal
age rage:
  options: {-o --output: write, -i --identity -r --recipient -R: text}
  operands: [read]
  cases: [{if: -d|--decrypt, does: reveal}]
  examples:
    age -d -i key.txt keys.age: read keys.age, reveal
git-crypt git-secret:
  commands: {export-key cat reveal: {does: reveal}}
  examples:
    git-crypt status: ""
    git-crypt export-key -: reveal
aws-vault chamber berglas teller:
  commands:
    exec run: {operands: after-dashes}
    export env read access show: {does: reveal}
    remove rm delete: {does: destroy}
    write import rotate put: {does: operate}
  examples:
    aws-vault exec live -- aws s3 rb s3://shop: destroy
    chamber read shop db: reveal
