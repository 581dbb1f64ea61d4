# Hosting services and hosted databases. Their local development servers are everyday work.

vercel vc:
  options: {--cwd: chdir, -t --token -S --scope -A --local-config -e --env -b --build-env --target -m --meta: text}
  help: -h --help
  # With no subcommand it deploys the folder.
  cases: [{unless: -v|--version, does: publish, asked_by: [deploy]}]
  commands:
    deploy redeploy promote: {does: publish, asked_by: [deploy]}
    rollback: {does: operate, commands: {status: {}}}
    remove rm: {does: destroy}
    env: {commands: {pull: {does: reveal}, add update rm remove: {does: operate}, run: {operands: after-dashes}}}
    alias* ln domain* dns cert* project* team* blob integration* ir git secrets cache cron* deploy-hook* edge-config global-config firewall flags redirect* routes target* tokens webhook* rr rolling-release microfrontends mf:
      commands:
        "**":
          commands:
            ls list* inspect get status diff: {}
            rm remove del delete delete-* remove-* empty-* dangerously-delete: {does: destroy}
            add create set update buy move import issue put invite purge invalidate publish: {does: operate}
            enable disable connect disconnect transfer-in start abort complete pause resume run: {does: operate}
    api: {options: {-X --method: text}, cases: [{if: -X|--method=DELETE, does: destroy}, {if: [-X|--method=P*, -f|-F|--field|--raw-field|--input], does: operate}]}
    dev develop build pull link init login logout whoami switch ls list log logs inspect help telemetry open bisect: {}
    activity usage metrics traces: {}
  examples:
    vercel: publish
    vercel --version: ""
    vercel build --prod: ""
    vercel env ls: ""
    vercel webhooks ls: ""
    vercel blob empty-store: destroy
    vercel rm shop --yes: destroy
netlify ntl netlify-cli:
  commands:
    deploy: {does: publish, asked_by: [deploy]}
    sites:delete blobs:delete: {does: destroy}
    env:get: {does: reveal}
    env:list: {cases: [{if: --plain|--json, does: reveal}]}
    env:set env:unset env:import env:clone sites:create* blobs:set agents:create: {does: operate}
    api: {cases: [{if: delete*, does: destroy}, {if: create*|update*|restore*|rollback*, does: operate}]}
    dev: {cases: [{if: --live, does: expose}]}
    dev:exec: {operands: command}
    database db: {commands: {reset: {does: drop-data}, connect: {options: {-q --query: sql}, stdin: sql}}}
  examples:
    netlify dev: ""
    netlify deploy --prod: publish
    netlify sites:delete shop: destroy
fly flyctl:
  options: {-a --app -c --config -t --access-token -r --region -o --org: text}
  commands:
    deploy launch: {does: publish, asked_by: [deploy], dry_run: --build-only}
    auth: {commands: {token: {does: reveal}}}
    tokens: {commands: {create: {does: reveal}, revoke: {does: operate}}}
    ssh console: {options: {-C --command: remote-shell}, does: operate}
    volumes volume vol v: {commands: {destroy delete rm: {does: drop-data}, create extend fork update: {does: operate}}}
    scale: {does: operate, asked_by: [scale], commands: {show: {}}}
    "**":
      commands:
        list ls show status logs validate: {}
        destroy delete del remove rm release: {does: destroy}
        create set unset import restart start stop kill: {does: operate}
        suspend update clone run exec attach detach failover: {does: operate}
        deploy add allocate-* move resume restore reset sync cordon uncordon invite: {does: operate}
        connect: {stdin: sql}
  examples:
    fly status -a shop: ""
    fly deploy: publish
    flyctl apps destroy shop -y: destroy
    fly volumes destroy vol_1: drop-data
    fly secrets set KEY=1: operate
    fly apps move shop: operate
    echo 'DROP TABLE orders' | fly pg connect: drop-data
heroku dokku:
  options: {-a --app -r --remote: text}
  commands:
    pg:reset pg:backups:restore pg:copy pg:push: {does: drop-data}
    pg:psql psql data:pg:psql: {options: {-c --command: sql, -f --file: sql-file}, stdin: sql}
    redis:cli: {stdin: sql}
    config config:get config:show config:export auth:token pg:credentials:url redis:credentials: {does: reveal}
    authorizations:create authorizations:info ci:config ci:config:get releases:info pg:backups:url: {does: reveal}
    data:pg:credentials:url git:credentials: {does: reveal}
    local:run: {operands: command}
    destroy *:destroy *:delete *:remove *:clear container:rm: {does: destroy}
    container:push container:release pipelines:promote: {does: publish, asked_by: [deploy]}
    run run:detached run:inside ps:exec: {operands: remote-command, does: operate}
    rake: {verbs: true, does: operate}
    create restart rollback scale stop kill console config:edit ps:type ps:resize *:create *:add: {does: operate}
    "*:transfer *:update *:revoke *:enable *:disable *:unfollow *:unschedule *:upgrade:run *:retry": {does: operate}
    "*:set *:unset *:scale *:restart *:stop *:kill *:killall": {does: operate}
    "*:rollback *:rename *:promote *:upgrade *:rotate *:attach *:detach maintenance:on maintenance:off": {does: operate}
  examples:
    heroku logs --tail -a shop: ""
    heroku pg:reset DATABASE --confirm shop: drop-data
    heroku apps:destroy shop: destroy
    heroku apps:transfer ann@a.example: operate
    heroku container:rm web: destroy
    heroku config -a shop: reveal
    heroku run -a shop rails db:drop: operate, drop-data
railway:
  options: {-s --service -e --environment: text}
  commands:
    up deploy redeploy: {does: publish, asked_by: [deploy]}
    down delete: {does: destroy}
    variables variable vars var: {does: reveal, cases: [{if: [--set, 1=set|delete], only: operate}]}
    run local: {operands: command}
    connect: {stdin: sql}
    ssh add restart scale: {does: operate}
    domain: {does: expose}
    volume* environment env service project* deployment* bucket* function* func fn:
      commands:
        delete remove rm: {does: destroy}
        up redeploy push: {does: publish, asked_by: [deploy]}
        add new create update restart scale attach detach: {does: operate}
        credentials: {does: reveal}
  examples:
    railway status: ""
    railway up: publish
    railway variables: reveal
    railway run prisma migrate reset: drop-data
wrangler:
  options: {-c --config -e --env: text, --cwd: chdir}
  dry_run: --dry-run
  commands:
    dev: {cases: [{if: --tunnel, does: expose}]}
    d1:
      commands:
        execute: {options: {--command: sql, --file: sql-file}, cases: [{if: --remote, does: operate}]}
        migrations: {commands: {apply: {cases: [{if: --remote, does: operate}]}}}
        delete: {does: drop-data}
        time-travel: {commands: {restore: {does: drop-data}}}
        create: {does: operate}
    auth: {commands: {token: {does: reveal}}}
    "**":
      commands:
        list get info view tail status dev: {}
        deploy publish upload: {does: publish, asked_by: [deploy]}
        delete delete-* purge remove rm: {cases: [{unless: --local, does: destroy}]}
        secret: {commands: {put bulk: {does: operate}, delete: {does: destroy}, create update duplicate: {does: operate}}}
        dev-url: {commands: {enable: {does: expose}, disable: {does: operate}}}
        quick-start: {does: expose}
        add set enable disable insert upsert rename trigger terminate* restart pause* resume* secret:bulk: {does: operate}
        put create update rollback: {cases: [{unless: --local, does: operate}]}
  examples:
    wrangler deploy --dry-run: ""
    wrangler pages deploy dist: publish
    wrangler d1 migrations apply shop --local: ""
    wrangler d1 execute shop --remote --command 'DROP TABLE orders': operate, drop-data
    wrangler r2 bucket delete shop: destroy
    wrangler secret put KEY: operate
    wrangler secret bulk keys.json: operate
    wrangler r2 bucket dev-url enable shop: expose
firebase firebase-tools:
  options: {-P --project -c --config --token --account --only: text}
  dry_run: --dry-run
  commands:
    emulators:exec: {operands: [shell]}
    deploy *:deploy *:distribute hosting:clone: {does: publish, asked_by: [deploy]}
    firestore:delete firestore:bulkdelete firestore:databases:delete database:remove database:set: {does: drop-data}
    functions:secrets:access functions:config:get apphosting:secrets:access login:ci auth:export: {does: reveal}
    "*:delete *:destroy *:disable *:uninstall *:prune *:deletegcfartifacts": {does: destroy}
    "*:create *:set *:unset *:update *:push *:import *:install *:rollback": {does: operate}
    "*:restore *:clone *:release *:upload *:configure *:grantaccess *:revokeaccess *:sql:migrate *:sql:grant": {does: operate}
  examples:
    firebase emulators:start: ""
    firebase deploy --only hosting: publish
    firebase firestore:delete --all-collections: drop-data
supabase:
  options: {--workdir: chdir, --project-ref --profile -o --output: text, --db-url: address}
  dry_run: --dry-run
  commands:
    db:
      commands:
        reset:
          cases:
            - {unless: --linked|--db-url, does: drop-data, asked_by: [reset the database, reset the db]}
            - {if: --linked|--db-url, does: drop-data}
        push: {cases: [{unless: --local, does: operate, asked_by: [push the migration]}]}
        query: {operands: [sql], stdin: sql}
    migration:
      commands: {down: {does: drop-data}, repair: {does: operate}, up: {cases: [{if: --linked, does: operate}]}}
    stop: {cases: [{if: --no-backup, does: drop-data}]}
    gen init start status link login test inspect: {}
    "**":
      commands:
        list new serve get ls: {}
        deploy: {does: publish, asked_by: [deploy]}
        delete rm: {does: destroy}
        api-keys get-root-key: {does: reveal}
        create set unset update update-* push restore pause disable remove add activate mv: {does: operate}
  examples:
    supabase start: ""
    supabase db diff: ""
    supabase db reset --linked: drop-data
    supabase functions deploy cart: publish
    supabase projects delete abc: destroy
    supabase backups restore -t 1: operate
convex:
  dry_run: --dry-run
  commands:
    deploy: {does: publish, asked_by: [deploy]}
    import: {cases: [{if: --replace|--replace-all, does: drop-data}]}
    run: {cases: [{if: --prod, does: operate}]}
    env: {commands: {get list: {does: reveal}, set remove rm: {does: operate}}}
  examples:
    convex dev: ""
    convex import --replace-all a.zip: drop-data
turso pscale neon neonctl xata upstash:
  options: {--org --project-id -o --output -f --format: text}
  commands:
    auth: {commands: {token: {does: reveal}}}
    "**":
      commands:
        list ls show get inspect diff: {}
        destroy delete remove rm reset restore: {does: drop-data}
        shell: {operands: [text, sql], stdin: sql}
        connection-string cs tokens password service-token: {does: reveal}
        create deploy promote update rename: {does: operate}
  examples:
    turso db list: ""
    turso db destroy shop --yes: drop-data
    turso db shell shop 'DROP TABLE orders': drop-data
    neonctl branches delete main: drop-data
    pscale database rm shop: drop-data
amplify ampx eb:
  commands:
    push publish deploy pipeline-deploy: {does: publish, asked_by: [deploy]}
    delete terminate: {does: destroy}
    env sandbox: {commands: {remove delete: {does: destroy}, secret: {commands: {get: {does: reveal}, set remove: {does: operate}}}}}
    printenv: {does: reveal}
    create setenv scale swap restore upgrade ssh: {does: operate}
  examples:
    amplify status: ""
    eb terminate shop: destroy
cf:
  commands:
    push: {does: publish, asked_by: [deploy]}
    delete* d ds purge-*: {does: destroy}
    env e oauth-token service-key: {does: reveal}
    create-* update-* set-* unset-* bind-* unbind-* map-* unmap-* scale start stop restart* restage terminate-* ssh: {does: operate}
  examples:
    cf apps: ""
    cf delete shop -f: destroy
render koyeb northflank deployctl caprover modal fastly spin swa sanity shopify:
  dry_run: --dry-run
  commands:
    "**":
      commands:
        list ls get describe logs dev serve build check: {}
        deploy redeploy publish push release: {does: publish, asked_by: [deploy]}
        delete destroy undeploy: {does: destroy}
        restart stop pause scale purge rollback: {does: operate}
  examples:
    shopify theme dev: ""
    modal deploy app.py: publish
    sanity dataset delete production: destroy
surge gh-pages:
  help: -h --help -V --version
  does: publish
  asked_by: [deploy, publish]
  commands: {teardown: {does: destroy}, token: {does: reveal}, list whoami login logout: {}}
  examples:
    gh-pages -d dist: publish
    surge teardown shop.example: destroy
eas eas-cli:
  commands:
    submit update deploy update:republish metadata:push: {does: publish, asked_by: [submit, publish, deploy]}
    build: {cases: [{unless: --local, does: operate}, {if: --auto-submit, does: publish}]}
    env:get env:pull: {does: reveal}
    "*:delete": {does: destroy}
  examples:
    eas build --local: ""
    eas update --branch production: publish
fastlane:
  cases:
    - if: deliver|supply|pilot|release|beta|deploy*|upload_to_*|appstore|testflight
      does: publish
      asked_by: [release, deploy]
    - {if: nuke|match_nuke, does: destroy}
  examples:
    fastlane ios test: ""
    fastlane match nuke distribution: destroy
stripe:
  options: {--api-key -p --project-name: text}
  commands:
    config: {cases: [{if: --list, does: reveal}]}
    listen logs login trigger fixtures: {}
    "**":
      commands:
        list retrieve get search: {}
        delete: {does: destroy}
        # Without --live, the client works on test data.
        create update cancel post capture confirm pay: {cases: [{if: --live, does: operate}]}
  examples:
    stripe listen --forward-to localhost:3000: ""
    stripe refunds create --live --charge ch_1: operate
twilio:
  cases:
    - {if: "1=email:send|*:messages:create|*:calls:create", does: publish}
    - {if: "1=*:remove", does: destroy}
    - {if: "1=*:create|*:update|*:deploy|phone-numbers:buy*", unless: "1=*:messages:create|*:calls:create", does: operate}
  examples:
    twilio phone-numbers:list: ""
    twilio email:send --to ann@a.example: publish
