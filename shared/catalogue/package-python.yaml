# Python's package managers, runners and release tools.

pip pip2* pip3*:
  help: -h --help
  options:
    -r --requirement -c --constraint -e --editable: package
    -i --index-url --extra-index-url -f --find-links: address
    -t --target -d --dest --prefix --root: write
    --python --proxy --timeout --retries --trusted-host --cache-dir --log: text
  commands:
    install download wheel: {operands: package, does: install, dry_run: --dry-run}
    index search: {does: install}
    config: {commands: {set unset edit: {does: [write ~/.config/pip/pip.conf]}}}
  examples:
    pip install -r requirements.txt: install
    pip install git+https://a.example/b.git: install, run-download a.example, contact a.example
    pip uninstall -y x: ""
uv:
  help: -h --help
  options:
    --directory: chdir
    --project -p --python --package --extra --group --only-group --no-group --token: text
    --with --from -r --requirements --with-requirements: package
    --env-file: use
    --index --default-index --index-url --extra-index-url: address
  commands:
    run:
      options: {-m --module: command}
      operands: command
      stdin: code
      cases:
        - {if: 1=*.py, operands: [code-file, scan...]}
        - {if: "1=http://*|https://*", operands: [package, text...]}
    add sync lock: {operands: package, does: install}
    pip: {commands: {install sync compile: {options: {-e --editable: package}, operands: package, does: install}}}
    tool: {commands: {run: {operands: command, does: install}, install upgrade: {operands: package, does: install}}}
    python: {commands: {install: {does: install}}}
    auth: {commands: {token: {does: reveal}}}
    publish: {does: publish, dry_run: --dry-run, asked_by: [publish]}
  examples:
    uv run --with x git push: publish
    uv run tool.py: run tool.py
    uv sync: install
    uv publish: publish
uvx:
  options: {-p --python: text, --with --from: package, --index --index-url: address}
  operands: command
  does: install
  cases: [{if: "1=http://*|https://*|git+*", does: run-download}]
  examples:
    uvx twine upload dist/a.whl: install, publish
pipx:
  options: {--python: text, --spec: package}
  commands:
    run: {operands: command, does: install, cases: [{if: "1=http://*|https://*|git+*", does: run-download}]}
    install inject upgrade upgrade-all reinstall: {operands: package, does: install}
  examples:
    pipx install ruff: install
poetry pdm pipenv hatch rye flit pixi maturin:
  options: {-C --directory: chdir, -G --group -E --extras -e --env --environment: text}
  commands:
    run: {operands: command}
    add install update sync lock upgrade: {operands: package, does: install}
    publish upload: {options: {-r --repository --repo: name}, does: publish, dry_run: --dry-run, asked_by: [publish]}
  examples:
    poetry run git push: publish
    poetry publish --build: publish
    pipenv install: install
twine anaconda devpi:
  options: {-r --repository --repository-url: name, -u --username -p --password: text}
  commands: {upload register: {does: publish, usual: pypi, asked_by: [publish, upload]}}
  examples:
    twine check dist/a.whl: ""
    twine upload -r testpypi dist/a.whl: publish testpypi
setup.py:
  cases: [{if: upload|register, does: publish}]
  examples:
    ./setup.py sdist upload: run, publish
conda mamba micromamba:
  options: {-n --name -p --prefix -f --file: text, -c --channel: address}
  commands:
    run: {operands: command}
    install create update upgrade search: {operands: package, does: install}
    env: {commands: {create update: {does: install}}}
    init: {does: persist}
  examples:
    conda run -n x git push: publish
pyenv rbenv nodenv goenv:
  commands:
    exec: {operands: command}
    install: {does: install}
  examples:
    rbenv exec git push: publish
venv virtualenv:
  options: {-p --python --prompt: text}
  operands: write
  examples:
    python3 -m venv .venv: write .venv
coverage:
  commands: {run: {options: {-m: command, --source --omit --include --rcfile: text}, operands: [code-file, text...]}}
  examples:
    coverage run -m pytest: ""
tox nox invoke inv fab poe doit:
  options: {-k: text}
  verbs: true
  cases: [{if: "-e|-s=publish|release|deploy", does: publish}]
  examples:
    tox -e py312: ""
    invoke deploy: publish
huggingface-cli hf:
  commands:
    download: {does: install}
    upload upload-large-folder: {operands: [name, read, text...], does: publish}
    repo repo-files: {commands: {create: {does: publish}, delete: {does: destroy}}}
  examples:
    hf upload a/b model.bin: publish a/b, read model.bin
