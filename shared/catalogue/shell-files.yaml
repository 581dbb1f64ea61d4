# Programs that list, copy, move, delete and pack files.

# These show names, sizes and dates, and no content.
ls dir vdir exa eza lsd tree stat du dust ncdu df duf file realpath readlink basename dirname pathchk namei lsattr getfacl mdls locate plocate mdfind:
  examples:
    ls -la .env: ""
    du -sh ~/.ssh: ""
fd fdfind:
  options:
    -e --extension -t --type -E --exclude -d --max-depth -S --size: text
    -x --exec -X --exec-batch: command
  cases: [{if: "-x|--exec|-X|--exec-batch=rm|unlink|shred|trash", does: "delete?"}]
  examples:
    fd -e ts login src: ""
    fd -t d . -x git push: publish
wc cksum sum md5 md5sum shasum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum b3sum cloc tokei scc:
  options: {-a --algorithm: text}
  operands: scan
  examples:
    wc -l a b: read a, read b
    wc -l "$f": ""
rm grm:
  operands: delete
  cases: [{if: -r|-R|--recursive, recursive: all}]
  examples:
    rm -rf dist a.txt: delete dist, delete a.txt
rmdir unlink:
  operands: delete
  examples:
    unlink a: delete a
rimraf del-cli del premove trash trash-put trash-cli rmtrash srm wipe:
  operands: delete
  recursive: all
  dry_run: --dry-run
  examples:
    rimraf ~/old: delete ~/old
shx:
  operands: command
  examples:
    shx rm -rf dist: delete dist
shred:
  options: {-n --iterations -s --size --random-source: text}
  operands: delete
  examples:
    shred -n 3 -u a: delete a
cp gcp:
  options: {-t --target-directory: write, -S --suffix: text}
  operands: [read..., write-into]
  cases:
    - {if: -n|--no-clobber, operands: [read..., write-new]}
    - {if: -t|--target-directory, operands: read...}
    - {if: -r|-R|-a|--recursive|--archive, recursive: all}
  examples:
    cp a b: read a, write b
    cp -t /etc a: read a, write /etc
ditto cpy cpx ncp:
  operands: [read..., write-into]
  recursive: all
  examples:
    ditto a /opt/b: read, write /opt/b
mv gmv:
  options: {-t --target-directory: write, -S --suffix: text}
  operands: [move..., write-into]
  cases: [{if: -t|--target-directory, operands: move...}]
  examples:
    mv a b: read a, delete a, write b
rename prename:
  operands: [text, write...]
  dry_run: -n --dry-run --no-act
  examples:
    rename s/a/b/ a.txt: write a.txt
install:
  options: {-m --mode -o --owner -g --group -S --suffix: text, -t --target-directory: write}
  operands: [read..., write-into]
  cases:
    - {if: -t|--target-directory, operands: read...}
    - {if: -d|--directory, operands: write...}
  examples:
    install -m 755 tool /usr/bin/tool: read tool, write /usr/bin/tool
# A symbolic link is followed when it is used. A hard link cannot be, so making one is a read.
ln link:
  options: {-t --target-directory: write, -S --suffix: text}
  operands: [read..., write-into]
  cases:
    - {if: -s|--symbolic, operands: [link..., write-into]}
    - {unless: 2=*, operands: read...}
    - {if: -s|--symbolic, unless: 2=*, operands: text}
  examples:
    ln -s ../a web/b && cat web/b: write web/b, read web/b, read? web/../a
    ln -s ~ h && rm h/a h: write h, delete h/a, delete? ~/a, delete h
    ln -sf a ~/.zshrc: write ~/.zshrc
    ln a b: read a, write b
mkdir mkdirp mkfifo mknod:
  options: {-m --mode: text}
  operands: write
  examples:
    mkdir -p -m 700 a/b: write a/b
mktemp:
  examples:
    mktemp -d: ""
touch:
  options: {-d --date -t -r --reference: text}
  operands: write
  examples:
    touch -r a b: write b
truncate fallocate:
  options: {-s --size -r --reference -l --length: text}
  operands: write
  examples:
    truncate -s 0 a: write a
tee sponge:
  operands: write
  examples:
    tee -a a b: write a, write b
chmod chown chgrp chattr chflags:
  options: {--reference --from: text}
  operands: [text, write...]
  cases:
    - {if: -R|--recursive, recursive: all}
    # A mode such as `-x` looks like an option.
    - {if: -x|-w|-r|-i|--reference, operands: write...}
    - {if: "1=u+s|g+s|+s|4???|6???", does: elevate}
  examples:
    chmod +x a: write a
    chmod -x a: write a
    chmod u+s a: write a, elevate
setfacl:
  options: {-m --modify -x --remove --set: text}
  operands: write
  examples:
    setfacl -m u:ann:r a: write a
xattr:
  cases: [{if: -d|-c|-w, operands: [text..., write]}]
  examples:
    xattr -d com.apple.quarantine a: write a
dd:
  keys: {if: read, of: write, "*": text}
  examples:
    dd if=a of=/dev/sda bs=1M: read a, write /dev/sda
split csplit:
  options: {-b --bytes -l --lines -n --number -a --suffix-length: text, --filter: shell}
  operands: [read, text...]
  examples:
    split -l 10 a: read a
patch:
  options: {-i --input: read, -o --output: write, -d --directory: chdir, -p --strip -F --fuzz: text}
  operands: [write, read]
  dry_run: --dry-run
  cases: [{if: -R|--reverse, does: discard, asked_by: [revert patch, reverse patch, undo patch]}]
  examples:
    patch -R -p1 -i fix.diff: read fix.diff, discard
    patch /etc/hosts fix.diff: write /etc/hosts, read fix.diff

tar gtar bsdtar:
  style: bundled
  options:
    -f --file: read
    -C --directory: text
    -T --files-from -X --exclude-from: read
    --exclude --strip-components --transform --owner --group --mode --mtime --format: text
    -H -b --blocking-factor -N --newer --newer-mtime --sort --xform --warning: text
    -g --listed-incremental --index-file: write
    -I --use-compress-program --to-command: shell
  cases:
    - {if: -c|--create|-r|--append|-u|--update, options: {-f --file: write, -C --directory: source-folder}, operands: read..., recursive: all}
    - {if: -x|--extract|--get, options: {-C --directory: write}}
    - {if: --remove-files, operands: move...}
  examples:
    tar -czf a.tgz -C ~/.ssh .: write a.tgz, read ~/.ssh
    tar xzf a.tgz -C /usr/local: read a.tgz, write /usr/local
    tar -czf /tmp/a.tgz src: write /tmp/a.tgz, read
    tar tf a.tar: read a.tar
zip:
  options: {-x --exclude -i --include -P --password: text}
  operands: [write, read...]
  cases: [{if: -r|-R|--recurse-paths, recursive: all}, {if: -m|--move, operands: [write, move...]}]
  examples:
    zip a.zip b: write a.zip, read b
unzip:
  options: {-d: write, -x -P: text}
  operands: [read, text...]
  examples:
    unzip -o a.zip -d ~/x: read a.zip, write ~/x
7z 7za 7zz rar unrar:
  commands:
    a u: {operands: [write, read...], recursive: all}
    x e: {options: {-o: write}, operands: [read, text...]}
  examples:
    7z x a.7z -o/opt/x: read a.7z, write /opt/x
gzip gunzip pigz bzip2 bunzip2 xz unxz zstd unzstd lz4 brotli compress uncompress:
  options: {-S --suffix -T --threads: text, -o --output: write}
  operands: edit
  cases: [{if: -c|--stdout|-l|--list|-t|--test, operands: read...}]
  examples:
    gzip a: read a, write a
    gunzip -c a.gz: read a.gz

pandoc:
  options: {-o --output --extract-media: write, -f --from -t --to -M --metadata -V --variable --template: text}
  operands: read
  examples:
    pandoc a.md -t html -o ~/a.html: read a.md, write ~/a.html
ffmpeg:
  style: words
  options: {-i: scan}
  # The other operands are the values of its many options.
  cases: [{if: "last=*.*|/*", operands: [text..., write]}]
  examples:
    ffmpeg -y -i a.mov -c:v libx264 ~/a.mp4: read a.mov, write ~/a.mp4
convert magick:
  style: words
  cases: [{if: 2=*, unless: 1=identify, operands: [text..., write]}]
  examples:
    magick a.png -resize 50% ~/b.png: write ~/b.png
