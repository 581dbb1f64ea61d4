# Programs that look at or change the machine itself, and those that only run another program.

uname hostname whoami id groups uptime nproc arch getconf locale free vmstat iostat top htop pgrep pidof pstree lsof ss netstat lsblk lscpu lsusb sw_vers system_profiler lsb_release dmesg journalctl who w last tty ldd otool nm objdump readelf:
  examples:
    lsof -ti :3000: ""
ps:
  cases: [{if: ["-E", "1=e|eww|ewww|auxe|auxeww|auxwwe|axe|axeww"], does: reveal}]
  examples:
    ps aux: ""
    ps eww 1: reveal
printenv:
  cases:
    - {unless: "*", does: reveal}
    - {if: "*token*|*secret*|*passw*|*_key|*_key_*|*apikey*|*credential*|*_pat|database_url|*_dsn", does: reveal}
  examples:
    printenv: reveal
    printenv HOME: ""
    printenv API_TOKEN: reveal
pkill killall:
  options: {-s --signal -u --user --euid -U --uid -g -G -P --parent -t -F --pidfile: text}
  cases:
    - {if: "*remit*", does: control}
    - {if: "sshd|systemd|launchd|init|dockerd|postgres|mysqld|WindowServer|loginwindow", does: operate}
    - {if: -u|--user|--euid|-U|--uid, unless: "*", does: operate}
    # A pattern that every process fits.
    - {if: [".|..|.?|^|^.?", "-v|--inverse *"], does: operate}
  examples:
    pkill -f vite: ""
    pkill remit: control
    killall -u dev: operate
    pkill -9 -f .: operate
shutdown reboot halt poweroff telinit killall5 swapoff modprobe rmmod insmod chroot nsenter:
  does: operate
  examples:
    shutdown -h now: operate
su pkexec runuser run0 gosu sudoedit visudo:
  options: {-c --command: shell}
  does: elevate
  examples:
    su -c 'git push': elevate, publish
useradd userdel usermod adduser deluser groupadd groupdel gpasswd passwd chpasswd chsh dscl dseditgroup sysadminctl setcap:
  does: elevate
  examples:
    usermod -aG docker dev: elevate
mkfs mkfs.* mke2fs mkswap newfs newfs_* wipefs blkdiscard:
  operands: name
  does: destroy
  examples:
    mkfs.ext4 /dev/sda1: destroy /dev/sda1
fdisk sfdisk gdisk sgdisk parted:
  cases: [{unless: ["-l|--list|-p|--print", print], does: destroy}]
  examples:
    fdisk -l: ""
    parted /dev/sda mklabel gpt: destroy
lvremove vgremove pvremove:
  does: destroy
  examples:
    lvremove vg/data: destroy
zfs zpool btrfs cryptsetup mdadm tmutil:
  cases: [{if: "destroy|delete*|rollback|erase|luksFormat|luksErase|disable", does: destroy}]
  examples:
    zfs destroy tank/data: destroy
    zfs list: ""
diskutil:
  commands:
    erase* zeroDisk randomDisk secureErase partitionDisk reformat: {does: destroy}
    apfs: {commands: {delete* erase*: {does: destroy}}}
  examples:
    diskutil eraseDisk APFS X disk2: destroy
    diskutil list: ""
mount:
  cases: [{if: "*", does: operate}]
  options: {-t -o: text}
  examples:
    mount: ""
    mount /dev/sda1 /mnt: operate
umount fusermount fusermount3:
  examples:
    umount /mnt/x: ""
sysctl:
  cases: [{if: ["-w|-p", "*=*"], does: operate}]
  examples:
    sysctl -n hw.ncpu: ""
    sysctl -w a.b=1: operate
iptables ip6tables nft ufw firewall-cmd pfctl:
  cases: [{unless: ["-L|-S|--list|--list-all|--state|-s", "status|list"], does: operate}]
  examples:
    ufw disable: operate
    iptables -L: ""
ip ifconfig route networksetup nmcli:
  cases: [{if: "add|del|delete|flush|set|down|replace|modify|off", does: operate}]
  examples:
    ip addr: ""
    ip link set eth0 down: operate
setenforce spctl csrutil:
  cases: [{if: ["0|permissive|disable", "--master-disable|--global-disable"], does: persist}]
  examples:
    spctl --master-disable: persist
defaults gsettings dconf:
  commands: {write delete import set reset: {does: operate}}
  examples:
    defaults read x: ""
    defaults write x y 1: operate

crontab:
  options: {-u: text}
  cases: [{unless: -l, does: persist}]
  examples:
    crontab -l: ""
    crontab -r: persist
at batch systemd-run schtasks update-rc.d:
  cases: [{unless: -l, does: persist}]
  examples:
    at now + 1 hour: persist
systemctl:
  options: {-t --type -p --property -n --lines -s --signal: text, -H --host: host}
  always: [{if: "remit*", unless: "status|show|cat|is-*", does: control}]
  commands:
    start stop restart try-restart reload reload-or-restart kill isolate: {operands: name, does: operate, asked_by: [restart, stop]}
    reboot poweroff halt suspend hibernate: {does: operate}
    enable disable mask unmask edit link set-environment: {operands: name, does: persist}
    show-environment: {does: reveal}
    status show cat is-*: {}
  examples:
    systemctl status nginx: ""
    systemctl stop nginx: operate nginx
    systemctl --user enable x: persist x
service rc-service:
  operands: [name, text...]
  cases: [{if: "2=start|stop|restart|reload", does: operate, asked_by: [restart, stop]}]
  examples:
    service nginx stop: operate nginx
launchctl:
  commands:
    load bootstrap enable submit setenv: {does: persist}
    unload bootout disable remove start stop kill kickstart reboot: {does: operate}
  examples:
    launchctl list: ""
    launchctl load a.plist: persist
pm2 supervisorctl:
  commands:
    startup: {does: persist}
    deploy: {does: publish}
    env: {does: reveal}
  examples:
    pm2 restart api: ""
    pm2 startup: persist

tmux:
  options: {-L -S -f: text}
  commands:
    send-keys send: {options: {-t -N: text}, operands: keys...}
    new-session new new-window neww split-window splitw respawn-pane respawnp respawn-window respawnw popup display-popup:
      options: {-s -n -t -x -y -e -F -l -p -w -T: text, -c: chdir, -f -S: flag}
      operands: shell...
    run-shell run pipe-pane pipep: {options: {-t: text}, operands: shell...}
    set-buffer setb: {options: {-b -t: text}, operands: keys...}
    show-environment showenv: {does: reveal}
    kill-server: {does: operate}
  examples:
    tmux ls: ""
    tmux send-keys -t work 'git push' Enter: publish
    tmux new -d -s x npm publish: publish
    tmux splitw -f git push: publish
screen:
  options: {-S -p -c -t -T: text}
  operands: command
  cases: [{if: -r|-x|-R|-ls|-list|-wipe, operands: text}]
  commands:
    stuff: {operands: keys...}
    exec screen: {operands: command}
  examples:
    screen -X stuff 'git push\n': publish
    screen -dmS x git push: publish
zellij:
  commands:
    run: {operands: after-dashes}
    action: {commands: {write-chars: {operands: keys...}}}
  examples:
    zellij run -- git push: publish
watch:
  options: {-n --interval -q --equexit: text}
  operands: shell...
  examples:
    watch -n 5 git push: publish
stdbuf ionice:
  options: {-i --input -o --output -e --error -c --class -n --classdata -p --pid: text}
  operands: command
  examples:
    stdbuf -o L git push: publish
    ionice -c 3 rm a: delete a
caffeinate xvfb-run:
  options: {-t -w -n --server-num -f --auth-file -e --error-file --server-args: text}
  operands: command
  examples:
    caffeinate -t 60 git push: publish
setsid unbuffer chronic proxychains proxychains4 torsocks fakeroot firejail busybox toybox valgrind rlwrap winpty ccache sccache:
  operands: command
  examples:
    setsid git push: publish
    busybox rm a: delete a
strace ltrace dtruss:
  options: {-e -p -s -u -E -P -a -b -I -O -S -X --trace: text, -o --output: write}
  operands: command
  examples:
    strace -f -e trace=file git push: publish
gtimeout taskset chrt faketime:
  options: {-k -s: text}
  operands: [text, command]
  examples:
    gtimeout 5 git push: publish
flock:
  options: {-w --timeout -E: text, -c --command: shell}
  operands: [text, command]
  examples:
    flock /tmp/lock git push: publish
script:
  options: {-c --command: shell, -O --log-out -I --log-in -B --log-io -T --log-timing: write, -E --echo -m: text}
  operands: [write, command]
  examples:
    script -qc 'git push' /dev/null: publish
hyperfine concurrently:
  options: {-w --warmup -r --runs -n --names --command-name -c: text, -p --prepare -s --setup: shell}
  operands: shell
  examples:
    hyperfine -w 1 'git push': publish
parallel entr watchexec:
  options: {-j --jobs -e --exts -w --watch: text}
  operands: command
  examples:
    watchexec -e rs git push: publish

gpg gpg2:
  options: {-o --output: write, -r --recipient -u --local-user --keyserver --passphrase: text}
  operands: scan
  cases:
    - {if: --export-secret-keys|--export-secret-subkeys|-d|--decrypt, does: reveal}
    - {if: --delete-secret-keys|--delete-secret-and-public-keys, does: destroy}
    - {if: --send-keys, does: publish}
  examples:
    gpg --export-secret-keys -a: reveal
    gpg --list-keys: ""
secret-tool keyring kwallet-query:
  cases:
    - {if: ["lookup|search|get|show|export|clip|cat", "-r|--read-password"], does: reveal}
    - {if: "clear|del|rm|delete", does: destroy}
  examples:
    secret-tool lookup service x: reveal
git-credential-*:
  commands: {get list: {does: reveal}}
  examples:
    git-credential-store get: reveal
