# Programs that talk to other machines.

curl curlie:
  help: -h --help
  options:
    -X --request -A --user-agent -e --referer -u --user -U --proxy-user -w --write-out -r --range -C --continue-at: text
    -m --max-time --connect-timeout --retry --retry-delay --retry-max-time --max-redirs --max-filesize --limit-rate: text
    -y --speed-time -Y --speed-limit -z --time-cond --keepalive-time --expect100-timeout --parallel-max --rate: text
    -b --cookie --data-raw --form-string --oauth2-bearer --aws-sigv4 --request-target --noproxy --interface: text
    -E --cert --cert-type --key --key-type --pass --cacert --capath --ciphers --tls-max --pinnedpubkey --netrc-file: text
    --proto --proto-default --proto-redir --mail-from --mail-rcpt -Q --quote --resolve --connect-to: text
    --unix-socket --abstract-unix-socket: text
    --head --netrc --parallel: flag
    -H --header -d --data --data-ascii --data-binary --data-urlencode --json -F --form --url-query --variable: read-at
    -T --upload-file -K --config: read
    -o --output --output-dir -D --dump-header -c --cookie-jar --trace --trace-ascii --stderr --etag-save: write
    --url --doh-url: url
    -x --proxy --preproxy --socks4 --socks4a --socks5 --socks5-hostname: host
  operands: url
  cases:
    - if:
        - -X|--request=POST|PUT|PATCH|DELETE
        - -d|--data|--data-ascii|--data-binary|--data-raw|--data-urlencode|--json|-F|--form|--form-string|-T|--upload-file
      unless: -G|--get
      does: operate
    # Databases that speak HTTP: Elasticsearch, CouchDB, Qdrant and ClickHouse.
    - if:
        - "-X|--request=DELETE *:9200/*|*:5984/*|*:6333/*"
        - "*/_delete_by_query*"
        - -d|--data|--data-binary|--data-raw=drop?table*|drop?database*|truncate?table*|delete?from*
      does: drop-data
    # The real address is then not the one in the URL.
    - {if: --resolve|--connect-to|-K|--config, does: "contact?"}
  examples:
    curl -s http://localhost:3000/a https://b.example/x: contact localhost, contact b.example
    curl --head a.example: contact a.example
    curl -X DELETE https://a.example/v1: contact a.example, operate
    curl -X DELETE localhost:9200/orders: contact localhost, operate, drop-data
    curl -F f=@notes.txt -o out a.example: contact a.example, operate, read notes.txt, write out
wget wget2:
  options:
    -t --tries -T --timeout -w --wait -U --user-agent --header --user --password --method --post-data --body-data: text
    -l --level -A --accept -R --reject -D --domains -e --execute --referer --limit-rate --progress: text
    --connect-timeout --read-timeout --dns-timeout --waitretry --retry-on-http-error --cut-dirs --http-user: text
    --http-password --certificate --private-key --ca-certificate --secure-protocol --load-cookies: text
    --post-file --body-file -i --input-file: read
    -O --output-document -o --output-file -a --append-output -P --directory-prefix: write
  operands: url
  cases:
    - {if: ["--post-data|--post-file|--body-data|--body-file", "--method=POST|PUT|PATCH|DELETE"], does: operate}
    - {if: -i|--input-file, does: "contact?"}
  examples:
    wget -qO- a.example: contact a.example
    wget --post-file=a https://b.example: read a, contact b.example, operate
http https xh xhs httpie:
  options: {-a --auth -A --auth-type -p --print --timeout --session --verify --raw: text, -o --output: write}
  operands: [url, read-at...]
  cases: [{if: "2=*=*|*@*", unless: "2=*==*", does: operate}]
  commands:
    GET HEAD OPTIONS get head options: {operands: [url, read-at...]}
    POST PUT PATCH DELETE post put patch delete: {operands: [url, read-at...], does: operate}
  examples:
    http :3000/health: contact localhost
    http POST a.example/x @notes.txt: contact a.example, operate, read notes.txt
aria2c axel lynx w3m links elinks yt-dlp youtube-dl websocat wscat ab wrk hey siege autocannon oha lighthouse wait-on:
  operands: address
  examples:
    ab -n 100 https://a.example/: contact a.example
grpcurl:
  style: words
  options: {-d -H -proto -import-path -protoset -cacert -cert -key -max-time: text}
  operands: [host, text...]
  examples:
    grpcurl -plaintext localhost:50051 list: contact localhost
open xdg-open wslview:
  options: {-a -b: text}
  operands: address
  examples:
    open https://a.example/x: contact a.example
    open coverage/index.html: ""

ssh mosh:
  options:
    -B -b -c -D -E -e -F -I -i -L -l -m -O -o -p -Q -R -S -W -w: text
    -J: host
  operands: [host, remote-shell]
  stdin: remote-shell
  cases:
    - {if: 2=*, does: operate}
    - {if: -R, does: expose}
    - {if: "-o=ProxyCommand*|LocalCommand*", does: "run?"}
  examples:
    ssh -i ~/.ssh/key me@box.example: contact box.example
    ssh -M box.example: contact box.example
    ssh box.example 'rm -rf /var/www': contact box.example, operate
    ssh -R 80:localhost:3000 box.example: contact box.example, expose
autossh:
  options: {-M -D -F -i -L -l -o -p -R: text, -J: host}
  operands: [host, remote-shell]
  cases: [{if: 2=*, does: operate}, {if: -R, does: expose}]
  examples:
    autossh -M 0 -R 80:localhost:3000 box.example: contact box.example, expose
sshpass:
  options: {-p -d -P: text, -f: use}
  operands: command
  examples:
    sshpass -p x ssh box.example: contact box.example
scp:
  options: {-c -F -i -l -o -P -S: text, -J: host}
  operands: [read-or-host..., write-or-host]
  cases: [{if: -r, recursive: all}]
  examples:
    scp -P 22 a me@box.example:/tmp/: read a, contact box.example, operate
rsync:
  options:
    -e --rsh --exclude --include -f --filter --exclude-from --include-from --files-from --chmod --chown: text
    --bwlimit --timeout --port --rsync-path --max-size --min-size --link-dest --password-file: text
    -B -M --remote-option --suffix --max-delete --compare-dest --copy-dest --out-format --info --contimeout: text
    --backup-dir --log-file -T --temp-dir --partial-dir: write
  operands: [read-or-host..., write-or-host]
  dry_run: -n --dry-run --list-only
  cases:
    - {if: -r|-a|--recursive|--archive, recursive: all}
    - {if: "--del|--delete|--delete-after|--delete-before|--delete-during|--delete-delay|--delete-excluded last=.|./", does: [delete .]}
    - {if: --remove-source-files, unless: "1=*:*", operands: [move..., write-or-host]}
  examples:
    rsync a box.example:b: read a, contact box.example, operate
    rsync a /srv/b: read a, write /srv/b
    rsync --remove-source-files a b: read a, delete a, write b
sftp ftp lftp tftp ncftp smbclient sshfs:
  options: {-b -c -e -F -i -o -P -u -U: text}
  operands: [host, text...]
  does: operate
  examples:
    sftp me@box.example: contact box.example, operate
ssh-copy-id:
  options: {-i -o -p: text}
  operands: host
  does: operate
  examples:
    ssh-copy-id box.example: contact box.example, operate
ssh-keygen:
  options: {-t -b -C -N -P -F -E -m: text, -R: text, -f: write}
  cases: [{if: -l|-y|-F|-e, options: {-f: text}}]
  examples:
    ssh-keygen -t ed25519 -f ~/.ssh/id: write ~/.ssh/id
    ssh-keygen -l -f ~/.ssh/id: ""
ssh-add ssh-agent:
  examples:
    ssh-add -l: ""
nc ncat netcat:
  options: {-w -p -s -i -q -G -X: text, -x: host, -e --exec -c --sh-exec: text}
  operands: [host, text...]
  cases:
    - {unless: -z|-l|--listen|-U, does: operate}
    - {if: -l|--listen|-U, operands: text}
    - {if: -e|--exec|-c|--sh-exec, does: expose}
  examples:
    nc -z -w3 db.example 5432: contact db.example
    nc box.example 9 < a: contact box.example, operate, read a
    nc -l 4444 -e /bin/sh: expose
socat:
  cases:
    - {if: "tcp*|udp*|openssl*|ssl*|socks*|proxy*", does: "contact?"}
    - {if: "*-listen:*|exec:*|system:*", does: expose}
  examples:
    socat TCP-LISTEN:80,fork EXEC:sh: contact? ?, expose
telnet whois ssh-keyscan traceroute tracepath mtr ping ping6:
  options: {-c -i -t -T -W -w -s -p -m: text}
  operands: [host, text...]
  examples:
    ping -c 1 a.example: contact a.example
dig nslookup host drill:
  options: {-t -p -c: text, -x: host}
  operands: [host, text...]
  commands:
    "@* +* A AAAA MX TXT NS CNAME": {operands: [host, text...]}
  examples:
    dig a.example TXT: contact a.example
    dig +short a.example: contact a.example
nmap masscan:
  options: {-p: text}
  operands: host
  examples:
    nmap -p 80 a.example: contact a.example
mail mailx sendmail mutt neomutt msmtp swaks:
  options: {-s -c -b -r -f: text, -a -A --attach: read}
  operands: name
  does: publish
  examples:
    mail -s Hi ann@a.example < notes.txt: publish ann@a.example, read notes.txt
pastebinit wgetpaste gist:
  operands: read
  does: publish
  examples:
    pastebinit notes.txt: read notes.txt, publish
openssl:
  style: words
  options: {-in -inkey: read, -out -keyout: write, -connect: host, -key -CAkey -signkey: use, -subj -days -newkey: text}
  commands:
    # A certificate is public, and a digest shows nothing.
    x509 verify crl req dgst: {options: {-in: text}}
  examples:
    openssl rand -hex 16: ""
    openssl rsa -in a.key: read a.key
    openssl x509 -in a.pem -noout -dates: ""
    openssl s_client -connect a.example:443: contact a.example
