# Infrastructure as code, and configuration management. Planning and validating change nothing.

terraform tofu terragrunt terraspace:
  style: words
  options: {-chdir: chdir, -var-file: use, -out: write, -var -target -state -backend-config -working-dir: text}
  help: -help -h
  commands:
    "**":
      commands:
        plan validate fmt graph version providers list select new console: {}
        init get: {does: install, cases: [{if: -force-copy, does: operate}]}
        apply up:
          does: operate
          asked_by: [terraform apply, apply the plan, deploy]
          cases: [{if: -destroy, does: destroy}]
        destroy destroy-all down: {does: destroy, asked_by: [terraform destroy, tear down the infrastructure]}
        apply-all import taint untaint refresh force-unlock test: {does: operate}
        # These forms show sensitive values, which the plain ones hide.
        output: {cases: [{if: [-json|-raw, "*password*|*secret*|*token*|*_key"], does: reveal}]}
        show: {cases: [{if: -json, unless: "*", does: reveal}]}
        state: {commands: {rm push: {does: destroy}, mv replace-provider: {does: operate}, pull: {does: reveal}}}
        workspace: {commands: {delete: {does: destroy}}}
  examples:
    terraform plan -destroy: ""
    terraform -chdir=infra apply -auto-approve: operate
    terraform apply -destroy: operate, destroy
    tofu state rm aws_db_instance.shop: destroy
    terraform state list: ""
    terraform state pull: reveal
    terraform output db_password: reveal
    terraform show -json: reveal
    terraform show -json plan.out: ""
    terragrunt run-all destroy: destroy
pulumi:
  options: {-C --cwd: chdir, -s --stack: text}
  dry_run: --preview-only
  commands:
    up update watch: {does: operate, asked_by: [deploy, pulumi up]}
    destroy down dn: {does: destroy, asked_by: [pulumi destroy, tear down the infrastructure]}
    import refresh cancel: {does: operate}
    state: {commands: {delete: {does: destroy}, unprotect move rename edit: {does: operate}}}
    stack: {commands: {rm: {does: destroy}, import: {does: operate}}, cases: [{if: --show-secrets, does: reveal}]}
    config: {cases: [{if: [--show-secrets, "1=get 2=*password*|*secret*|*token*|*key"], does: reveal}]}
    env: {commands: {open: {does: reveal}, rm: {does: destroy}}}
    policy: {commands: {publish: {does: publish}, rm: {does: destroy}, enable disable: {does: operate}}}
  examples:
    pulumi preview: ""
    pulumi up --yes: operate
    pulumi -s live destroy --yes: destroy
    pulumi stack output --show-secrets: reveal
cdk aws-cdk cdktf cdktf-cli:
  options: {-a --app -c --context --profile: text}
  commands:
    deploy apply watch: {does: publish, asked_by: [deploy]}
    bootstrap import rollback: {does: operate}
    destroy gc: {does: destroy}
  examples:
    cdk synth: ""
    cdk deploy --all: publish
    cdktf destroy: destroy
serverless sls sst:
  options: {-s --stage -r --region -c --config -f --function --aws-profile: text}
  commands:
    deploy: {does: publish, asked_by: [deploy], commands: {list: {}}}
    remove: {does: destroy}
    rollback: {does: operate}
    invoke: {does: operate, commands: {local: {}}}
    secret secrets: {commands: {list get: {does: reveal}, set load remove: {does: operate}}}
    shell: {operands: command}
  examples:
    sls invoke local -f cart: ""
    serverless deploy --stage live: publish
    sst remove --stage live: destroy
sam chalice zappa:
  commands:
    deploy sync publish update: {does: publish, asked_by: [deploy]}
    delete undeploy: {does: destroy}
    rollback: {does: operate}
    remote: {commands: {invoke: {does: operate}}}
  examples:
    sam build: ""
    sam delete --no-prompts: destroy
packer:
  style: words
  commands: {init: {does: install}, build: {does: operate}}
  examples:
    packer validate .: ""
    packer build .: operate
ansible-playbook ansible-pull:
  options: {-i --inventory -l --limit -t --tags -u --user --vault-password-file -e --extra-vars: text}
  does: operate
  asked_by: [run the playbook, deploy]
  dry_run: -C --check --syntax-check --list-hosts --list-tasks --list-tags --version
  examples:
    ansible-playbook -i live site.yml: operate
    ansible-playbook site.yml --check --diff: ""
ansible:
  options: {-i --inventory -l --limit -u --user -e --extra-vars -m --module-name: text, -a --args: remote-shell}
  dry_run: -C --check --list-hosts --version
  cases: [{unless: -m|--module-name=ping|setup|*.ping|*.setup, does: operate}]
  examples:
    ansible all -m ping: ""
    ansible db -a 'dropdb shop': operate, drop-data shop
ansible-galaxy:
  cases: [{if: install, does: install}, {if: publish|import, does: publish}]
  examples:
    ansible-galaxy collection install community.general: install
salt salt-call salt-ssh:
  cases: [{unless: [test.*|grains.*|test?true, --version], does: operate}]
  examples:
    salt '*' test.ping: ""
    salt '*' state.apply: operate
puppet chef-client:
  dry_run: --noop -W --why-run --version
  does: operate
  commands: {parser lookup facts describe module config help: {}}
  examples:
    puppet apply --noop site.pp: ""
    puppet apply site.pp: operate
knife:
  commands:
    "**": {commands: {list show search: {}, delete: {does: destroy}, upload create bootstrap ssh: {does: operate}}}
  examples:
    knife node delete web1 -y: destroy
kamal:
  options: {-d --destination -c --config-file -h --hosts -r --roles: text}
  commands:
    secrets: {commands: {print fetch extract: {does: reveal}}}
    "**":
      commands:
        details logs config status version: {}
        deploy redeploy setup push deliver: {does: publish, asked_by: [deploy]}
        remove: {does: destroy}
        exec: {operands: remote-shell, does: operate}
        rollback boot reboot start stop restart prune: {does: operate}
  examples:
    kamal app logs: ""
    kamal deploy -d live: publish
    kamal accessory remove db: destroy
cap mina dep:
  dry_run: -n --dry-run -T
  cases: [{if: deploy|deploy:*|rollback, unless: deploy:check, does: publish, asked_by: [deploy]}]
  examples:
    cap production deploy: publish
    cap sync ios: ""
