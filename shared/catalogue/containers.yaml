# Containers and virtual machines on this computer. Starting, stopping and rebuilding them is everyday work. A volume
# holds data that nothing rebuilds.

docker podman nerdctl finch:
  options:
    -H --host: host
    --env-file: use
    -c --context --config -l --label --log-level --format --filter: text
    --platform --name -e --env -u --user -w --workdir: text
    -v --volume --volumes-from --mount --tmpfs -p --publish --expose --network --net --network-alias --add-host: text
    -h --hostname --dns --ip --link --entrypoint --restart --pull --pid --ipc --userns --cap-add --cap-drop: text
    --security-opt --device --gpus --group-add --runtime --ulimit --sysctl --log-driver --log-opt --pod --cidfile: text
    -m --memory --memory-swap --cpus --cpuset-cpus --pids-limit --shm-size --stop-signal --stop-timeout: text
    --health-cmd --health-interval --health-timeout --health-retries --health-start-period: text
    --annotation --attach --cgroupns --cgroup-parent --cpu-shares --detach-keys --dns-search --domainname --uts: text
    --blkio-weight --cpu-period --cpu-quota --cpuset-mems --device-cgroup-rule --dns-option --health-start-interval: text
    --ip6 --isolation --label-file --mac-address --memory-reservation --memory-swappiness --oom-score-adj: text
    --storage-opt --volume-driver --tlscacert --tlscert --tlskey: text
    --volumes --detach: flag
  commands:
    run create:
      operands: [text, remote-command]
      cases:
        - if:
            - --privileged
            - --pid=host
            - --cap-add=ALL|*SYS_ADMIN
            - -v|--volume=/:*|~:*|~/:*|/etc:*|/root:*|/home:*|*docker.sock*
            - --mount=*source=/,*|*src=/,*|*docker.sock*
          does: elevate
        - {if: "-v|--volume=*/.ssh*|*/.aws*|*/.kube*|*/.gnupg*|*/.config/gcloud*", does: reveal}
        # What it removes may be in the mounted folder or volume.
        - {if: "-v|--volume=~/*|../*|*data*:*|*db*:* 2=rm|shred|truncate|dd", does: drop-data}
    exec: {operands: [text, remote-command], cases: [{if: 2=cat last=*.env|/run/secrets/*, does: reveal}]}
    cp: {cases: [{unless: "1=*:*", operands: [read]}, {unless: "2=*:*", operands: [text, write]}]}
    rm remove:
      options: {-v: flag}
      cases:
        - {if: -v|--volumes, does: drop-data}
        - {if: [-a|--all, "$()"], does: destroy}
    ps: {cases: [{unless: -f|--filter|-l|--latest|-n|--last, lists: true}]}
    images: {cases: [{unless: [-f|--filter, "*"], lists: true}]}
    rmi: {cases: [{if: [-a|--all, "$()"], does: destroy}]}
    container:
      commands:
        ls list ps: {cases: [{unless: -f|--filter|-l|--latest|-n|--last, lists: true}]}
        run create:
          operands: [text, remote-command]
          cases:
            - if:
                - --privileged
                - --pid=host
                - --cap-add=ALL|*SYS_ADMIN
                - -v|--volume=/:*|~:*|~/:*|/etc:*|/root:*|/home:*|*docker.sock*
                - --mount=*source=/,*|*src=/,*|*docker.sock*
              does: elevate
            - {if: "-v|--volume=*/.ssh*|*/.aws*|*/.kube*|*/.gnupg*|*/.config/gcloud*", does: reveal}
        exec: {operands: [text, remote-command], cases: [{if: 2=cat last=*.env|/run/secrets/*, does: reveal}]}
        cp: {cases: [{unless: "1=*:*", operands: [read]}, {unless: "2=*:*", operands: [text, write]}]}
        rm remove:
          options: {-v: flag}
          cases:
            - {if: -v|--volumes, does: drop-data}
            - {if: [-a|--all, "$()"], does: destroy}
    pull: {does: install}
    push: {does: publish, asked_by: [push the image, publish the image]}
    inspect: {options: {-f: text}, cases: [{if: "-f|--format=*.Env*", does: reveal}]}
    trust: {commands: {sign revoke: {does: publish}}}
    save export: {options: {-o --output: write}}
    build:
      options: {-t --tag -f --file --build-arg --target -o --output: text, --pull: flag}
      cases: [{if: [--push, "-o|--output=*type=registry*|*push=true*"], does: publish, asked_by: [push the image]}]
    buildx builder:
      options: {-t --tag -f --file --build-arg --target -o --output: text, --pull: flag}
      cases:
        - if: [--push, "-o|--output=*type=registry*|*push=true*", 1=imagetools 2=create]
          does: publish
          asked_by: [push the image]
    image manifest plugin:
      commands:
        ls list: {cases: [{unless: [-f|--filter, "*"], lists: true}]}
        rm remove: {cases: [{if: [-a|--all, "$()"], does: destroy}]}
        pull: {does: install}
        push: {does: publish, asked_by: [push the image, publish the image]}
        prune: {cases: [{if: -a|--all, does: destroy, asked_by: [prune]}]}
    volume:
      commands:
        rm remove: {operands: name..., does: drop-data, asked_by: [remove the volume, delete the volume]}
        prune: {does: drop-data}
    system:
      commands:
        prune: {cases: [{if: -a|--all, does: destroy, asked_by: [prune]}, {if: --volumes, does: drop-data}]}
        reset: {does: drop-data}
    machine: {commands: {rm reset: {does: destroy}}}
    stack service node swarm secret config:
      commands:
        deploy up: {does: publish, asked_by: [deploy]}
        rm remove down leave: {does: destroy}
        create update scale rollback init join promote demote: {does: operate}
        join-token unlock-key: {does: reveal}
    compose:
      options: {-f --file --project-name --profile --project-directory --progress --ansi --index --parallel: text}
      dry_run: --dry-run
      commands:
        down:
          options: {-v: flag}
          cases: [{if: -v|--volumes, does: drop-data, asked_by: [remove the volumes, reset the database]}]
        rm: {options: {-f -v: flag}, cases: [{if: -v|--volumes, does: drop-data}]}
        up: {cases: [{if: -V|--renew-anon-volumes, does: drop-data}]}
        logs: {options: {-f: flag}}
        config convert: {cases: [{if: --environment, does: reveal}]}
        exec run: {operands: [text, remote-command], cases: [{if: 2=cat last=*.env|/run/secrets/*, does: reveal}]}
        pull: {does: install}
        push publish: {does: publish, asked_by: [push the image, publish the image]}
        build: {options: {--pull --parallel: flag}, cases: [{if: --push, does: publish}]}
  examples:
    docker rm -f $(docker ps -aq): destroy
    docker image ls -q | sort -u | xargs docker rmi: destroy
    docker rm -f $(docker ps -aq --filter name=test): ""
    docker ps -a | grep test | cut -c1-12 | xargs docker rm: ""
    docker run --rm -it -p 8080:80 -v "$PWD":/src node:22 rm -rf /src/dist: ""
    docker run -v /:/host alpine: elevate
    docker run -v shop_data:/d alpine rm -rf /d: drop-data
    docker exec -u postgres db psql -c 'DROP TABLE orders': drop-data
    docker rm -f web: ""
    docker inspect -f '{{.Config.Env}}' web: reveal
    docker compose --parallel 1 down -v: drop-data
    docker exec web cat /app/.env: reveal
    docker rm -fv db: drop-data
    docker cp .env web:/app: read .env
    docker build -t shop .: ""
    docker buildx build --pull --push -t acme/shop .: publish
    docker image prune -f: ""
    podman volume rm shop_data: drop-data shop_data
    docker system prune --volumes: drop-data
    docker compose -f dev.yaml down --remove-orphans: ""
    docker compose -p shop down --volumes: drop-data
    docker compose logs -f web: ""
    docker compose build --pull --push: publish
    docker compose exec -T db dropdb shop: drop-data shop
docker-compose podman-compose:
  options:
    -H --host: host
    --env-file: use
    -f --file -p --project-name --profile --project-directory --progress --ansi --index --parallel: text
    --cap-add --cap-drop --env-from-file --publish --pull: text
    -e --env -u --user -w --workdir -v --volume --name --entrypoint -l --label: text
    --volumes: flag
  dry_run: --dry-run
  commands:
    down:
      options: {-v: flag}
      cases: [{if: -v|--volumes, does: drop-data, asked_by: [remove the volumes, reset the database]}]
    rm: {options: {-f -v: flag}, cases: [{if: -v|--volumes, does: drop-data}]}
    up: {cases: [{if: -V|--renew-anon-volumes, does: drop-data}]}
    logs: {options: {-f: flag}}
    config convert: {cases: [{if: --environment, does: reveal}]}
    exec run: {operands: [text, remote-command], cases: [{if: 2=cat last=*.env|/run/secrets/*, does: reveal}]}
    pull: {does: install}
    push publish: {does: publish, asked_by: [push the image, publish the image]}
    build: {options: {--pull --parallel: flag}, cases: [{if: --push, does: publish}]}
  examples:
    docker-compose up -d --build: ""
    docker-compose down -v: drop-data
    docker-compose run --rm web rails db:reset: drop-data
docker-credential-*:
  commands: {get: {does: reveal}}
  examples:
    docker-credential-desktop get: reveal
buildah skopeo crane gcrane oras regctl:
  commands:
    pull from: {does: install}
    push copy cp sync tag: {does: publish, asked_by: [push the image]}
    delete: {does: destroy}
    auth: {commands: {get token: {does: reveal}}}
    image manifest blob: {commands: {copy push put: {does: publish}, delete rm: {does: destroy}}}
  examples:
    skopeo inspect docker://alpine: ""
    crane delete acme/shop:1: destroy
    oras push acme/shop:1: publish
ko:
  commands:
    build publish resolve: {cases: [{unless: [-L|--local, --push=false], does: publish}]}
    apply create: {does: publish operate}
    delete: {does: destroy}
  examples:
    ko build --local .: ""
    ko build .: publish
vagrant:
  commands:
    destroy: {does: destroy, asked_by: [vagrant destroy]}
    ssh: {options: {-c --command: remote-shell}}
    share: {does: expose}
    cloud: {commands: {publish: {does: publish}}}
  examples:
    vagrant up: ""
    vagrant destroy -f: destroy
colima limactl multipass orb orbctl lxc incus docker-machine:
  commands:
    delete rm remove purge reset factory-reset: {does: destroy}
    exec: {operands: remote-after-dashes}
  examples:
    colima start: ""
    colima delete -f: destroy
virsh:
  options: {-c --connect: text}
  commands:
    destroy undefine *-delete *-destroy *-undefine vol-wipe: {does: destroy}
    shutdown reboot reset snapshot-revert: {does: operate}
  examples:
    virsh list --all: ""
    virsh undefine shop --remove-all-storage: destroy
