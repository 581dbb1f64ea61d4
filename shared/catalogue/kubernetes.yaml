# Kubernetes. The line does not say which cluster is current, so every change counts as one to a remote system.

kubectl oc kubecolor k:
  options:
    -n --namespace --context --cluster --user --kubeconfig --as --as-group --token --request-timeout: text
    -o --output -l --selector -c --container --field-selector --template --address: text
    -v --v --cache-dir --certificate-authority --client-certificate --client-key --username --password --as-uid: text
    -k --kustomize -L --label-columns --sort-by --chunk-size --timeout --grace-period --pod-running-timeout --image: text
    -s --server: url
    -f --filename: read-or-host
    --from-file --from-env-file: read
    --all: flag
  dry_run: [--dry-run, --dry-run=client|server, --local]
  commands:
    get:
      cases:
        - if: "1=secret|secrets|secret/*|secrets/*|secret*,*|*,secret* -o|--output=json*|yaml|go-*|template*|custom-*"
          does: reveal
        - {if: ["1=secret|secrets|secret/*|secrets/* --template", "--raw */secrets*"], does: reveal}
    logs: {options: {-f: flag}}
    delete: {does: destroy}
    apply:
      does: operate
      asked_by: [deploy, apply the manifest, kubectl apply]
      commands: {view-last-applied: {}}
      cases: [{if: --prune|--force, does: destroy}]
    replace: {does: operate, cases: [{if: --force, does: destroy}]}
    create: {does: operate, commands: {token: {does: reveal}}}
    scale autoscale: {does: operate, asked_by: [scale]}
    patch edit set label annotate taint cordon uncordon drain certificate attach: {does: operate}
    new-app new-project start-build rollback adm policy: {does: operate}
    run debug exec: {operands: remote-after-dashes, does: operate}
    rsh: {operands: [text, remote-command], does: operate}
    cp:
      cases: [{if: "2=*:*", operands: [read], does: operate}, {unless: "2=*:*", operands: [text, write]}]
    expose: {does: operate, cases: [{if: --type=LoadBalancer|NodePort, does: expose}]}
    rollout: {commands: {restart undo pause resume: {does: operate}}}
    auth: {commands: {reconcile: {does: operate}}}
    port-forward proxy: {cases: [{if: "--address=0.0.0.0*|::", does: expose}]}
    config: {commands: {view: {cases: [{if: --raw|--flatten, does: reveal}]}, delete-* set set-cluster set-credentials unset: {does: [write ~/.kube/config]}}}
    whoami: {cases: [{if: -t|--show-token, does: reveal}]}
    view-secret extract: {does: reveal}
  examples:
    kubectl -n shop get pods -o wide: ""
    kubectl get secrets: ""
    kubectl get secret db --template '{{.data}}': reveal
    kubectl get --raw /api/v1/secrets: reveal
    kubectl delete ns shop --dry-run=none: destroy
    kubectl get secret db -o jsonpath='{.data}': reveal
    kubectl logs -f deploy/web: ""
    kubectl apply -f web.yaml --dry-run=client: read web.yaml
    kubectl apply -f web.yaml: read web.yaml, operate
    kubectl --context live delete ns shop: destroy
    kubectl rollout status deploy/web: ""
    kubectl exec db-0 -- psql -c 'DROP TABLE orders': operate, drop-data
    kubectl port-forward svc/web 8080:80: ""
microk8s k3s k0s:
  commands: {reset: {does: destroy}}
  cases: [{if: 1=kubectl|helm, operands: command}]
  examples:
    microk8s kubectl delete pvc data: destroy
helm:
  options: {-n --namespace --kube-context --kubeconfig --set --set-string --version -o --output: text, -f --values: use}
  dry_run: [--dry-run, --dry-run=client|server]
  commands:
    install upgrade: {does: operate, asked_by: [deploy, helm install, helm upgrade]}
    rollback test: {does: operate}
    uninstall delete del un: {does: destroy}
    push: {does: publish}
    pull fetch: {does: install}
    dependency dependencies dep repo: {commands: {update up build add: {does: install}}}
    plugin: {commands: {install add: {operands: package...}}}
    secrets: {commands: {decrypt view: {does: reveal}, install upgrade: {does: operate}}}
  examples:
    helm template shop ./chart: ""
    helm upgrade --install shop ./chart --dry-run: ""
    helm upgrade --install shop ./chart: operate
    helm -n shop del web: destroy
helmfile:
  options: {-f --file -e --environment -l --selector -n --namespace --kube-context: text}
  commands: {apply sync: {does: operate, asked_by: [deploy]}, destroy delete: {does: destroy}}
  examples:
    helmfile diff: ""
    helmfile -e live destroy: destroy
kustomize kubectx kubens stern k9s kubeconform kubeval kube-linter kube-score:
  operands: text
  examples:
    kustomize edit remove resource deploy.yaml: ""
kind k3d minikube:
  options: {-p --profile -n --name: text}
  commands:
    delete: {does: destroy, asked_by: [delete the cluster, recreate the cluster]}
    cluster node registry:
      commands: {delete del rm: {does: destroy, asked_by: [delete the cluster, recreate the cluster]}}
  examples:
    kind create cluster: ""
    kind delete cluster: destroy
    k3d cluster delete shop: destroy
kubeadm talosctl:
  options: {-n --nodes -e --endpoints: text}
  dry_run: --dry-run
  commands:
    reset wipe: {does: destroy}
    init join apply-config bootstrap reboot shutdown upgrade-k8s patch: {does: operate}
    upgrade: {does: operate, commands: {plan diff: {}}}
    token: {does: reveal}
  examples:
    kubeadm upgrade plan: ""
    kubeadm reset -f: destroy
eksctl kops clusterctl:
  options: {--region --profile --name --state: text}
  dry_run: --dry-run
  commands:
    delete: {does: destroy}
    create update upgrade scale drain set unset enable rolling-update replace move: {does: operate}
  examples:
    eksctl get clusters: ""
    eksctl delete cluster --name shop: destroy
argocd argo kubectl-argo-rollouts:
  options: {--server: host, -n --namespace --auth-token: text}
  dry_run: --dry-run
  commands:
    "**":
      commands:
        list get diff history logs manifests wait lint: {}
        delete delete-* rm: {does: destroy}
        sync: {does: operate, asked_by: [deploy], cases: [{if: --prune|--force, does: destroy}]}
        create add set unset patch* rollback submit terminate* stop promote abort restart undo: {does: operate}
        generate-token initial-password token: {does: reveal}
  examples:
    argocd app diff shop: ""
    argocd app sync shop: operate
    argocd app delete shop --cascade: destroy
flux:
  options: {-n --namespace --context: text}
  dry_run: --export --dry-run
  commands:
    delete uninstall: {does: destroy}
    bootstrap install create reconcile suspend resume: {does: operate}
    push tag: {does: publish}
  examples:
    flux get all: ""
    flux uninstall --silent: destroy
skaffold tilt devspace garden okteto werf:
  options: {-p --profile -f --filename -n --namespace: text}
  commands:
    pipeline preview stack namespace ns:
      commands: {deploy: {does: publish, asked_by: [deploy]}, destroy delete: {does: destroy}}
    deploy run apply converge: {does: publish, asked_by: [deploy]}
    delete purge destroy dismiss cleanup: {does: destroy}
    build: {cases: [{if: --push, does: publish}]}
  examples:
    skaffold render: ""
    skaffold delete: destroy
    okteto preview destroy shop: destroy
istioctl cilium kapp kn tkn velero:
  options: {-n --namespace --context: text}
  dry_run: --dry-run
  commands:
    manifest analyze: {}
    "**":
      commands:
        list get describe logs status inspect: {}
        delete rm uninstall: {does: destroy}
        install upgrade deploy create update apply start: {does: operate}
  examples:
    velero backup get: ""
    velero backup delete nightly: destroy
    istioctl uninstall --purge: destroy
nomad consul:
  style: words
  commands:
    var: {commands: {get: {does: reveal}, put: {does: operate}, purge: {does: destroy}}}
    "**":
      commands:
        status plan validate list get logs inspect: {}
        delete purge deregister force-leave: {does: destroy}
        stop: {does: operate, cases: [{if: -purge, does: destroy}]}
        run restart scale revert drain put write restore leave exec: {does: operate}
  examples:
    nomad job plan web.hcl: ""
    nomad job stop -purge web: operate, destroy
    consul kv delete -recurse shop/: destroy
