# Programs that open a local port to other machines.

ngrok:
  options: {--config --authtoken: text}
  commands:
    http tcp tls start tunnel: {does: expose, asked_by: [ngrok, open a tunnel, start a tunnel]}
    service: {commands: {install start: {does: expose persist}}}
  examples:
    ngrok config check: ""
    ngrok tcp 22: expose
cloudflared:
  options: {--config --url --hostname: text}
  cases: [{if: --url, does: expose}]
  commands:
    tunnel:
      cases: [{if: --url|--hello-world, does: expose, asked_by: [open a tunnel, start a tunnel]}]
      commands:
        run: {does: expose, asked_by: [open a tunnel, start a tunnel]}
        create route: {does: operate}
        delete: {does: destroy}
        token: {does: reveal}
    service: {commands: {install: {does: expose persist}}}
  examples:
    cloudflared tunnel list: ""
    cloudflared tunnel --url localhost:3000: expose
lt localtunnel tmole tunnelmole frpc pagekite pagekite.py loophole pinggy tunnelto inlets-pro jprq untun rathole:
  help: -h --help --version
  does: expose
  asked_by: [open a tunnel, start a tunnel]
  examples:
    lt --port 3000: expose
    lt --version: ""
tmate upterm sshx ttyd gotty:
  help: -h --help -V --version
  does: expose
  examples:
    tmate -F: expose
bore zrok chisel devtunnel expose:
  commands: {local share host client server: {does: expose, asked_by: [open a tunnel, start a tunnel]}}
  examples:
    bore local 3000 --to tunnel.example: expose
    zrok status: ""
tailscale:
  commands:
    funnel serve: {cases: [{unless: status|reset|off, does: expose}]}
    up down set login logout switch: {does: operate}
    ssh: {operands: [host, remote-shell], does: operate}
    file: {commands: {cp: {operands: [read..., text], does: operate}}}
  examples:
    tailscale funnel status: ""
    tailscale funnel 3000: expose
croc wormhole ffsend:
  commands: {send upload: {operands: read..., recursive: all, does: expose}}
  examples:
    wormhole send notes.txt: read notes.txt, expose
