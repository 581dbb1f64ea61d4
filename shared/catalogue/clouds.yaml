# The clouds' own clients, and tools for their storage. Each has thousands of commands, which are named by a few verbs.

aws:
  options:
    --profile --region --output --query --color --ca-bundle --cli-read-timeout --cli-connect-timeout --acl --cidr: text
    --name --value --bucket --key --table-name --stack-name --function-name: text
    --endpoint-url: url
  dry_run: [--dry-run, --dryrun, --generate-cli-skeleton, last=help]
  commands:
    configure:
      commands:
        export-credentials: {does: reveal}
        get: {cases: [{if: "*secret*|*token*", does: reveal}]}
        set import: {does: [write ~/.aws/config]}
    s3:
      options: {--exclude --include --storage-class --content-type --cache-control --sse --grants --expires-in: text}
      commands:
        rm rb: {operands: [name], does: destroy}
        cp sync mv:
          operands: [read-or-host, write-or-host]
          asked_by: [upload]
          cases:
            - {if: --recursive, recursive: all}
            - {if: "--delete 2=s3:*", does: destroy}
            - {if: [--acl=public-*|authenticated-read, --grants=*AllUsers*], does: expose}
        mb: {does: operate}
        presign website: {does: expose}
    sso sso-oidc: {commands: {get-role-credentials create-token: {does: reveal}}}
    sts: {commands: {assume-role* get-*-token: {does: reveal}}}
    ssm:
      commands:
        get-parameter*: {cases: [{if: --with-decryption, does: reveal}]}
        get-access-token: {does: reveal}
        delete-* deregister-*: {does: destroy}
        get-* describe-* list-* wait help: {}
        "*": {does: operate}
    logs: {commands: {delete-*: {does: destroy}, put-* create-* update-* associate-* disassociate-*: {does: operate}}}
    "*":
      options: {--sql --query-string --statement: sql, --body: read, --zip-file --cli-input-json: read-at}
      commands:
        get-secret-value batch-get-secret-value get-login get-login-password get-authorization-token: {does: reveal}
        get-token get-password-data get-cluster-credentials* generate-db-auth-token decrypt: {does: reveal}
        get-credentials* get-*-credentials get-*-access-details get-*-access-token get-*-auth-token: {does: reveal}
        get-open-id-token* get-*-user-password get-decrypted-* generate-data-key download-default-key-pair: {does: reveal}
        get-api-key get-api-keys: {cases: [{if: --include-value|--include-values, does: reveal}]}
        get-function get-function-configuration: {cases: [{if: --query=*Environment*, does: reveal}]}
        create-access-key create-service-specific-credential create-key-pair create-api-key: {does: operate reveal}
        update-kubeconfig start-query-execution execute-statement: {}
        delete-table delete-item purge-queue: {does: drop-data}
        delete-public-access-block: {does: expose}
        delete* batch-delete-* admin-delete-* terminate-*: {does: destroy}
        deregister-* purge-* release-* schedule-key-deletion: {does: destroy}
        close-account leave-organization: {does: destroy}
        deploy create-deployment start-deployment update-function-code publish-*: {does: publish, asked_by: [deploy]}
        describe-* list-* get-* head-* batch-get-* admin-get-* admin-list-* search* lookup-* filter-* select-*: {}
        scan query wait validate-* simulate-* estimate-* preview-* check-* test-* detect-* download-* help: {}
        "*":
          does: operate
          cases:
            - if: [--acl=public-*, --cidr=0.0.0.0/0, --publicly-accessible, --auth-type=NONE]
              does: expose
  examples:
    aws s3 ls s3://shop: ""
    aws s3 cp s3://shop/a.csv a.csv: write a.csv
    aws s3 sync dist s3://shop --delete: read dist, operate, destroy
    aws s3 rb s3://shop --force: destroy
    aws --region eu-west-1 ec2 describe-instances: ""
    aws ec2 terminate-instances --instance-ids i-1: destroy
    aws ec2 terminate-instances --instance-ids i-1 --dry-run: ""
    aws ec2 authorize-security-group-ingress --cidr 0.0.0.0/0 --port 22: operate, expose
    aws dynamodb delete-table --table-name orders: drop-data
    aws ssm get-parameter --name /shop/key --with-decryption: reveal
    aws sts get-caller-identity: ""
    aws lightsail get-relational-database-master-user-password: reveal
    aws ssm cancel-command --command-id 1: operate
    aws s3api delete-bucket --bucket help: destroy
    aws athena start-query-execution --query-string 'DROP TABLE orders': drop-data
gcloud:
  options: {--project --account --configuration --format --filter --region --zone --member --source-ranges: text}
  dry_run: --dry-run --validate-only
  commands:
    config: {commands: {config-helper: {does: reveal}}}
    components help topic info init emulators: {}
    "**":
      commands:
        list list-* describe describe-* get-iam-policy get-credentials read tail ls cat du emulators: {}
        print-access-token print-identity-token print-refresh-token access decrypt get-key-string: {does: reveal}
        "*-decrypt get-auth-string generate-login-token fetch-read-*token sign-jwt": {does: reveal}
        get get-* search search-* wait: {}
        sign-url: {does: expose}
        connect: {stdin: sql}
        delete delete-* destroy rm purge bulk-delete drop undeploy undeploy-* cleanup: {does: destroy}
        deploy:
          does: publish
          asked_by: [deploy]
          commands: {"**": {commands: {list describe: {}, delete: {does: destroy}}}}
          cases: [{if: --allow-unauthenticated, does: expose}]
        cp mv rsync scp:
          operands: [read-or-host..., write-or-host]
          cases:
            - {if: -r|-R|--recursive|--recurse, recursive: all}
            - {if: --delete-unmatched-destination-objects, does: destroy}
        ssh: {options: {--command: remote-shell}, operands: remote-after-dashes, does: operate}
        execute-sql: {options: {--sql: sql}}
        create add-iam-policy-binding update:
          does: operate
          cases: [{if: [--member=allUsers|allAuthenticatedUsers, --source-ranges=*0.0.0.0/0*], does: expose}]
        create-* update-* add add-* remove remove-* set-*: {does: operate}
        patch replace resize reset reset-* restart start stop: {does: operate}
        suspend resume pause enable disable import: {does: operate}
        restore rollback failover promote* upgrade submit execute: {does: operate}
        call publish cancel link unlink move attach-* detach-* apply: {does: operate}
        "*-instances start-* stop-* enable-* disable-* deploy-* restore-* import-* invalidate*": {does: operate}
        undelete rename upload copy clone register unregister revoke rotate switchover migrate revert: {does: operate}
        kill drain reboot reimage repair deprecate replace-all seek ack allow deny approve: {does: operate}
  examples:
    gcloud config set project shop: ""
    gcloud run services list: ""
    gcloud deploy releases list: ""
    gcloud --project shop compute instances delete web: destroy
    gcloud beta run deploy web --source .: publish
    gcloud secrets versions access latest --secret db: reveal
    gcloud auth print-access-token: reveal
    gcloud config config-helper: reveal
    gcloud kms keys versions destroy 1 --key shop: destroy
    gcloud deploy targets delete live: destroy
    gcloud compute instance-groups managed recreate-instances web: operate
    gcloud storage rm -r gs://shop: destroy
    gcloud storage buckets add-iam-policy-binding gs://shop --member=allUsers: operate, expose
gsutil:
  options: {-h -o -u: text}
  commands:
    rm rb: {does: destroy}
    cp mv:
      options: {-a -z -s: text}
      operands: [read-or-host..., write-or-host]
      cases: [{if: -r|-R, recursive: all}, {if: -a=public-*, does: expose}]
    rsync: {operands: [read-or-host, write-or-host], recursive: all, dry_run: -n, cases: [{if: -d, does: destroy}]}
    mb setmeta rewrite compose: {does: operate}
    signurl: {does: expose}
    "*":
      options: {-u: flag}
      commands:
        set ch: {does: operate, cases: [{if: allUsers*|allAuthenticatedUsers*|public-*, does: expose}]}
  examples:
    gsutil ls gs://shop: ""
    gsutil -m rm -r gs://shop: destroy
    gsutil iam ch allUsers:objectViewer gs://shop: operate, expose
bq:
  style: words
  options: {-project_id -dataset_id -location -format: text}
  dry_run: -dry_run
  commands:
    rm truncate: {does: drop-data}
    query: {operands: sql..., stdin: sql, cases: [{if: -replace, does: drop-data}]}
    load cp: {does: operate, cases: [{if: -replace|-f|-force, does: drop-data}]}
    mk update insert cancel *-iam-policy-binding set-iam-policy: {does: operate}
  examples:
    bq query --nouse_legacy_sql 'SELECT 1': ""
    bq rm -r -f shop: drop-data
cbt:
  style: words
  options: {-project -instance: text}
  commands: {delete*: {does: drop-data}, create* set*: {does: operate}}
  examples:
    cbt deletetable orders: drop-data
az:
  options: {--subscription -g --resource-group -n --name -o --output --query -m --method --public-access: text}
  help: -h --help
  dry_run: --dryrun --dry-run --what-if
  commands:
    config configure extension bicep login logout version upgrade find cloud: {}
    account: {commands: {get-access-token: {does: reveal}}}
    rest:
      options: {-u --url --uri: text}
      cases: [{if: -m|--method=delete, does: destroy}, {if: -m|--method=put|post|patch, does: operate}]
    "**":
      commands:
        secret:
          commands:
            show download: {does: reveal}
            list: {cases: [{if: --show-values, does: reveal}]}
            delete purge remove: {does: destroy}
            set set-attributes restore recover: {does: operate}
        login: {cases: [{if: -t|--expose-token, does: reveal}]}
        keys credential appsettings connection-string admin-key:
          commands:
            list show: {does: reveal}
            delete purge: {does: destroy}
            set create reset renew regenerate: {does: operate}
        show-connection-string list-key list-keys list-*-key list-connection-strings list-publishing-* generate-sas: {does: reveal}
        create-for-rbac: {does: operate reveal}
        list list-* show show-* get-* exists wait validate what-if query tail download*: {}
        delete delete-* purge remove remove-* clear: {does: destroy}
        deploy up publish config-zip: {does: publish, asked_by: [deploy]}
        create update set-permission:
          does: operate
          cases: [{if: --public-access=blob|container|all|0.0.0.0*, does: expose}]
        open-port: {does: expose}
        set set-* add assign start stop restart: {does: operate}
        deallocate scale resize swap upgrade restore failover invoke: {does: operate}
        upload* import enable* disable* attach detach build run: {does: operate}
        regenerate* renew* reset* reimage redeploy revoke cancel move migrate sync exec execute submit: {does: operate}
  examples:
    az account set -s shop: ""
    az vm list -g shop: ""
    az group delete -n shop --yes: destroy
    az keyvault secret show --vault-name shop -n db: reveal
    az webapp up: publish
    az acr login -n shop --expose-token: reveal
    az vm reimage -n web: operate
    az network dns record-set a remove-record -n www: destroy
azd:
  commands:
    up deploy provision: {does: publish, asked_by: [deploy], dry_run: --preview}
    down: {does: destroy}
    env: {commands: {get-value*: {does: reveal}}}
    auth: {commands: {token: {does: reveal}}}
  examples:
    azd down --purge: destroy
func:
  commands: {azure: {commands: {functionapp: {commands: {publish: {does: publish, asked_by: [deploy]}}}}}}
  examples:
    func start: ""
    func azure functionapp publish shop: publish
doctl hcloud linode-cli linode vultr-cli civo scw exo upctl oci ibmcloud openstack aliyun yc databricks confluent avn:
  options: {-t --access-token --context --profile -o --output --format --region: text}
  dry_run: --dry-run
  commands:
    auth: {commands: {token: {does: reveal}}}
    context config configure completion help: {}
    "**":
      commands:
        list ls list-* *-list get show view describe info logs validate: {}
        get-secret connection: {does: reveal}
        delete delete-* *-delete destroy terminate rm remove del d purge rebuild: {does: destroy}
        deploy create-deployment: {does: publish, asked_by: [deploy]}
        create create-* *-create update set add attach: {does: operate}
        detach resize restore reboot restart reset reset-*: {does: operate}
        start stop shutdown poweroff poweron power-* launch scale upgrade migrate ssh: {does: operate}
  examples:
    doctl compute droplet list: ""
    doctl compute droplet delete web -f: destroy
    hcloud server poweroff web: operate
    oci compute instance terminate --instance-id a: destroy
    databricks bundle destroy: destroy
rclone:
  options: {--config --include --exclude --filter --transfers --min-age --max-age: text}
  dry_run: -n --dry-run
  commands:
    copy copyto: {operands: [read-or-host, write-or-host], recursive: all}
    sync bisync move moveto: {operands: [read-or-host, write-or-host], recursive: all, does: destroy}
    delete deletefile purge rmdir rmdirs cleanup dedupe: {does: destroy}
    cat: {operands: [read-or-host]}
    rcat: {operands: [write-or-host]}
    link serve rcd: {does: expose}
    copyurl: {operands: [url, write-or-host]}
    config: {commands: {show dump: {does: reveal}}}
    reveal: {does: reveal}
  examples:
    rclone ls store:shop: ""
    rclone purge store:shop: destroy
    rclone sync store:shop store:copy -n: ""
s3cmd s5cmd azcopy b2:
  dry_run: -n --dry-run
  commands:
    del rm rb remove delete-* expire: {does: destroy}
    put cp copy mv sync get:
      operands: [read-or-host..., write-or-host]
      cases:
        - {if: --delete|--delete-removed|--delete-destination, does: destroy}
        - {if: -P|--acl-public, does: expose}
    setacl setpolicy: {does: operate, cases: [{if: -P|--acl-public, does: expose}]}
    mb make upload-file: {does: operate}
    bucket file: {commands: {delete: {does: destroy}, create update upload: {does: operate}}}
  examples:
    s3cmd ls: ""
    s3cmd del --recursive s3://shop: destroy
mc mcli:
  dry_run: --dry-run --fake
  commands:
    rm rb: {does: destroy}
    cp mv put mirror: {operands: [read..., text], does: operate, cases: [{if: --remove, does: destroy}]}
    anonymous policy: {commands: {set set-json: {does: expose}}}
    share: {does: expose}
    alias: {commands: {list ls export: {does: reveal}}}
  examples:
    mc ls store/shop: ""
    mc rb --force store/shop: destroy
restic borg kopia:
  options: {-r --repo -p --password-file: text}
  dry_run: -n --dry-run
  cases: [{if: [1=forget|prune|delete, 2=delete|remove], does: destroy}]
  examples:
    restic snapshots: ""
    restic -r /backup forget --keep-last 1 --prune: destroy
