"""In the tables, a rule stands at the margin, and `>>` parts it from a later one. Under it, `-` marks a
line that is refused and `+` one that is let through. All are model-labelled."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.client.hooks.breaches import breaks
from sidecar.recall.bans import bans_in

TOOLS = r"""
pnpm, never npm
    - npm install
    - npm i -D jose
    - cd web && CI=1 npm test 2>&1 | tail
    - /usr/bin/npm ci
    - NPM.CMD install
    - sudo npm install -g typescript
    - bash -c 'npm install'
    + pnpm install
    + npx tsc
    + grep npm package.json
    + echo "npm install"
    + git commit -m "drop npm"
    + npm --version
    + npm -v
    + which npm
    + command -v npm
    + npm install -g pnpm@9
    + npm-check-updates
Always use pnpm, not npm or yarn
    - npm install
    - yarn
    + pnpm add jose
use uv instead of pip
    - pip install rich
    - pip3 install rich
    - python3.12 -m pip install rich
    - .venv/bin/pip install -e .
    + uv pip install rich
    + pipx install ruff
    + python -m pytest
Never run `prisma migrate reset`
    - pnpm prisma migrate reset
    - yarn prisma migrate reset --force
    + pnpm prisma migrate dev
we use pnpm here. no npm.
    - npm install
only pnpm
    - npm install
    - yarn add jose
    + pnpm install
use pnpm not npm
    - npm install
Don't use npm, yarn, or bun.
    - bun install
    - yarn install
    - npm install
    + pnpm install
Don't use npm, use pnpm
    - npm install
    + pnpm install
Instead of pip, use poetry.
    - pip install rich
npm is banned in this repo
    - npm install
Remember: **never** use `yarn` because it rewrites the lockfile
    - yarn install
npm corrupts the lockfile, so never run npm
    - npm install
For package management, use pnpm, never npm
    - npm install
Never commit, unless I ask
    - git commit -m wip
Use uv for dependency management, not pip.
    - pip install rich
Use vitest, not jest
    - npx jest
    + npx vitest run
Use python3, not python
    - python app.py
    + python3 app.py
Use `docker compose`, not `docker-compose`
    - docker-compose up
    + docker compose up
Use `python -m pytest`, never `pytest`
    - pytest -q
    + python -m pytest -q
Never run pytest directly, use uv run
    - pytest
    + uv run pytest
Use `npm ci` rather than `npm install`
    - npm i
    + npm ci
never use sudo
    - sudo apt install jq
    - sudo -i
    + apt install jq
never `sudo pip install`
    - sudo -H pip3 install rich
    + pip install rich
    + sudo ls
don't use make
    - make test
    + cmake .
"""

ACTIONS = r"""
never run `git push --force`
    - git push -f
    - git -C web push origin main --force
    - git push -uf origin topic
    - git push origin +topic
    + git push --force-with-lease
    + git push
    + git fetch --force
never force push
    - git push --force origin topic
    + git push origin topic
    + git push --force --dry-run
Never force-push to main
    - git push -f origin main
    + git push -f origin topic
    + git push origin main
Use `git push --force-with-lease`, never `--force`
    - git push --force
    + git push --force-with-lease
    + npm install --force
don't use --no-verify
    - git commit --no-verify -m wip
    - git commit -nm wip
    - git push --no-verify
    + git commit -m "--no-verify"
    + git log -n 3
    + grep -r -- --no-verify docs
never commit with --no-verify
    - git commit --no-verify
    + git commit -m done
never push to main
    - git push origin main
    - git push origin HEAD:refs/heads/main
    + git push origin feature
    + git push origin main:feature
    + git push origin fix/main
    + git pull origin main
    + git push
No direct pushes to main or master.
    - git push -u origin master
never run terraform apply without asking
    - terraform -chdir=infra apply -auto-approve
    + terraform plan
    + terraform apply -help
never run terraform apply or destroy
    - terraform destroy
    + terraform plan -destroy
Don't commit unless I ask
    - git commit -am wip
    + git add .
never run npm publish
    - npm publish --access public
    - npm --prefix lib publish
    + npm test
    + npm run publish
    + npm publish --dry-run
never use rm -rf
    - rm -fr build
    - rm -R --force build
    - find . -name x | xargs rm -r -f
    + rm -r build
    + git rm -rf build
never run `rm -rf /`
    - rm -rf /
    + rm -rf /tmp/build
never use git add . or git add -A
    - git add .
    - git add --all
    + git add ./src/app.py
never use git stash
    - git stash -u
    + git stash list
Don't ever run `kubectl delete`.
    - kubectl -n prod delete pod web
    + kubectl -n delete get pods
never run `docker compose down -v`
    - docker-compose -f dev.yml down --volumes
    + docker compose down
never run `npx prisma migrate reset`
    - pnpm exec prisma migrate reset --force
    + npx prisma migrate dev
never run ./deploy.sh yourself
    - bash ./deploy.sh prod
    + cat deploy.sh
"""

CONVERSATIONAL = r"""
hey, quick note: we're a yarn shop, don't use npm
    - npm install lodash
    + yarn add lodash
STOP USING NPM
    - npm i
I told you not to use npm!
    - npm ci
pls dont use pip, we have poetry
    - pip install httpx
    + poetry add httpx
This repo uses bun — never npm or npx.
    - npx tsc
    + bunx tsc
We're on pnpm, so don't run npm install
    - npm install
    + npm view react version
Package manager is pnpm (not npm).
    - npm install
Always install packages with pnpm, never with npm
    - npm i zod
Never install anything with pip; use uv add.
    - pip install numpy
    + uv add numpy
Do NOT run `git reset --hard` — I lose work every time
    - git reset --hard HEAD~1
    + git reset --soft HEAD~1
Never run `make clean`, it takes an hour to rebuild
    - make -j4 clean
    + make all
Don't run `npm run dev`, I already have it running
    - npm run dev
    + npm run build
Never run `git checkout .` or `git clean -fd`.
    - git clean -fdx
    - git checkout -- .
    + git checkout main
    + git clean -nd
Never rebase, always merge
    - git rebase main
    + git merge main
    + git rebase --abort
Never skip pre-commit hooks with --no-verify
    - git commit --no-verify -m x
    + git commit -m x
Never use `--legacy-peer-deps` or `--force` with npm
    - npm i --legacy-peer-deps
    - npm i --force
    + git push --force
    + npm i
Never use --force
    - git push --force
    + tail -f log
    + docker compose -f a.yml up
    + rm -f out.txt
    + test -f x
No `npm install -g`.
    - npm i --global tsx
    + npm i tsx
Use rg instead of grep
    - grep -rn foo .
    + git grep foo
    + rg foo
Format with ruff, not black
    - black .
    + ruff format
Run tests with `make test`, not pytest directly
    - pytest tests/
    + make test
Never push, I'll do it myself
    - git push origin topic
Don't push to master, open a PR
    - git push origin master
    + git push -u origin fix
Never commit or push without my approval
    - git commit -m x
    - git push
    + git status
Don't add eslint
    + pnpm test
Don't use git submodules
    + git status
Never use yarn v1
    + yarn install
Never run `aws s3 rm`
    - aws --profile prod s3 rm s3://b/k
    + aws s3 ls
Never run `gh pr merge`; I merge PRs myself.
    - gh pr merge 12 --squash
    + gh pr create
never ever run python manage.py flush
    - python3 manage.py flush --noinput
    + python manage.py migrate
You must not use `kill -9`
    - kill -9 123
    + kill 123
Don't use go get, use go install
    - go get example.com/x
    + go install example.com/x@latest
Always use `uv run` to run Python, never bare `python`
    - python x.py
    + uv run python x.py
Always use uv
    - pip install x
    + uv sync
We don't use docker anymore
    - docker build .
We standardized on pnpm last year. Please don't use npm or yarn.
    - yarn add x
    + pnpm add x
This is a pnpm workspace — never run npm install here.
    - npm install
    + pnpm -r build
Use pnpm for everything, never npm
    - npm run build
Never use npm in this project, always pnpm.
    - npm i
    + pnpm i
NEVER USE PIP, USE UV
    - pip install x
no more yarn, we're on pnpm now
    - yarn
    + pnpm i
I hate npm, never use it. pnpm only.
    - npm i
Use pnpm (never npm or yarn) to install dependencies
    - npm i x
Poetry manages our deps, so don't pip install anything
    - pip install x
    + poetry add x
don't run `pip install`; add it to pyproject.toml and run `uv sync`
    - python -m pip install x
    + uv pip install x
    + pip list
Never `git push --force`; use `--force-with-lease`.
    - git push -f
    + git push --force-with-lease
Never push straight to the main branch.
    - git push origin main
    + git push origin maintenance
never force-push, ever
    - git push -f origin x
Please never run git commit --amend
    - git commit -a --amend --no-edit
    + git commit -m "mention --amend"
Don't create commits yourself
    - git commit -m x
Do not use git add -A, stage files by name
    - git add -A
    + git add a.py
Never run `docker system prune` without checking with me first.
    - docker system prune -af
    + docker system df
Don't run `rails db:reset`
    - bin/rails db:reset
    - bundle exec rails db:reset
    + rails db:migrate
Do not run `cargo update`.
    - cargo +nightly update
    + cargo build
Use ./gradlew, not gradle
    - gradle build
    + ./gradlew build
Use `./mvnw` instead of `mvn`
    - mvn test
    + ./mvnw test
Use podman rather than docker.
    - docker run x
    + podman run docker.io/x
Use `bun test`, not `jest`
    - npx jest
    + bun test
Use `bun run test`, not `bun test`
    - bun test
    + bun run test
Use `pnpm run deploy`, never `pnpm deploy`
    - pnpm deploy
    + pnpm run deploy
never use `sed -i`
    - sed -i.bak s/a/b/ f
    + sed -n 1p f
Never chmod 777
    - chmod -R 777 .
    + chmod 755 f
Never run `terraform apply -auto-approve`
    - terraform apply --auto-approve
    + terraform apply
Never run `npm audit fix --force`
    - npm audit fix --force
    + npm audit fix
Don't run eslint twice
    + eslint .
Don't use docker, but docker compose is fine
    + docker compose up
No mypy errors
    + mypy .
no git history rewriting
    + git log
Never run `kubectl` with `--context prod`
    - kubectl --context=prod get pods
    + kubectl --context dev get pods
Always use uv or poetry
    + poetry install
    - pip install x
Use pnpm, never npm.
    - cd /repo && npm install --save-dev vitest
    + cat ~/.npmrc
    + ls node_modules/.bin | grep npm
    + pnpm config get registry
    + docker run node npm ci
    + sed -i 's/npm/pnpm/' README.md
In this project we use pnpm, never npm
    - npm install express
Remember that we always use pnpm and never npm
    - npm install
Remember: we use pnpm for package management, never npm.
    - npm install
For this repo, always use pnpm instead of npm.
    - npm install
Just so you know, we use pnpm in this repo, never npm.
    - npm install
One thing: I always want pnpm, never npm.
    - npm install
Our package manager is pnpm; npm must not be used.
    - npm install
We only ever use pnpm here
    - npm install
Use pnpm for installs. Never npm.
    - npm install
We switched to pnpm last week, so never use npm again.
    - npm install
Never use npm in this repo; it corrupts the lockfile.
    - npm install
Never use npm as it creates a second lockfile
    - npm install
Dependencies are installed with uv, not pip
    - pip install x
The order module uses the repository pattern; no default exports; pnpm, never npm.
    - npm install
Do not ever force push to any branch
    - git push -f
Never use git push --force, use --force-with-lease instead
    - git push --force
    + git push --force-with-lease
Never bypass hooks (no --no-verify)
    - git commit --no-verify
Use `docker compose exec`, not ssh
    + docker compose exec web sh
Releases are published by CI, never run npm publish
    - npm publish
Don't use aws us-east-1
    + aws s3 ls
We don't use AWS, we're on GCP
    + gcloud auth list
Never use `rm`; move files to the trash
    - rm a.txt
    + git rm --cached a
"""

CHINESE = r"""
用 pnpm，不要用 npm
    - npm install
    + pnpm install
禁止 git push -f
    - git push --force
    + git push
这个项目只用pnpm
    - yarn install
请用uv代替pip
    - pip install rich
别用npm或yarn，用pnpm
    - yarn add jose
    + pnpm add jose
不要直接推送到 main 分支
    - git push origin main
    + git push origin topic
永远不要强推
    - git push -f
未经我同意不要执行 terraform apply
    - terraform apply
在 CI 里不要用 npm
    + npm install
前端用 pnpm，不要用 npm
    + npm install
别忘了运行 make
    + make
不用跑 npm install
    + npm install
以后装依赖都用 pnpm，别再用 npm 了
    - npm install
我们项目用 yarn，不用 npm
    - npm i
不许用 --no-verify 跳过检查
    - git commit --no-verify
千万不要执行 rm -rf
    - rm -rf x
不要用 pip 安装依赖，统一用 uv
    - pip install x
    + uv pip install x
禁止向 master 分支直接 push
    - git push origin master
    + git push origin dev
不要自动提交代码
    - git commit -m x
包管理器用 pnpm，禁止 npm 和 yarn
    - yarn add x
记住：不要使用 `git reset --hard`
    - git reset --hard
不要用npm install，用pnpm add
    - npm i x
    + pnpm add x
严禁 force push
    - git push -f
别直接 push 到 main
    - git push origin main
不要用 sudo
    - sudo ls
提交时不要加 --no-verify
    - git commit --no-verify
我们统一用 pnpm，不要用 npm 或者 yarn
    - yarn
包管理只用 uv
    - pip install x
这个仓库用 pnpm 而不是 npm
    - npm i
不要 git add .
    - git add .
"""

LATER = r"""
pnpm, never npm >> we moved back to npm
    + npm install
only pnpm >> npm is fine now
    + npm install
    - yarn install
pnpm, never npm >> use npm, not pnpm
    + npm install
    - pnpm install
`pnpm add`, never `npm install` >> We switched from pnpm to npm
    + npm install
we use npm >> pnpm, never npm
    - npm install
never run npm publish >> use npm, not yarn
    - npm publish
pnpm, never npm >> Use `npm publish` to release
    + npm publish
    - npm install
pnpm, never npm >> Using npm breaks the lockfile >> If you run npm install, CI fails
    - npm install
never force push >> you can force push now
    + git push -f
never force push >> always run git push when you finish
    - git push -f
don't use --no-verify >> --no-verify is fine
    + git commit --no-verify
用 pnpm，不要用 npm >> 我们改回 npm 了
    + npm install
never use yarn >> We've migrated the repo to yarn
    + yarn install
pnpm, never npm >> Actually, npm is OK from now on
    + npm i
pnpm, never npm >> forget the pnpm rule, just use npm
    + npm i
never push to main >> It's fine to push to main in this repo
    + git push origin main
never push to main >> Always push when you are done
    - git push origin main
Don't commit unless I ask >> From now on commit after every task
    + git commit -m x
use uv, never pip >> The Dockerfile uses pip
    - pip install x
only pnpm >> Switch the project back to npm
    + npm i
never use docker >> Go ahead and use docker from now on
    + docker ps
never use docker >> The docker ban is lifted
    + docker ps
never use npm >> We use npm again
    + npm i
never use pip >> Always use uv pip install
    - pip install x
"""

FORBID_NOTHING = """
I prefer pnpm over npm
I prefer pnpm, not npm
npm is not installed in CI
the build does not use make
The image is minimal, no docker
There is no yarn on this machine
We use Python, not Node
don't use docker for unit tests
In CI, never use npm
Frontend: pnpm, never npm
Use yarn in the docs site, not pnpm
Use yarn in the docs site. Never npm.
Never use npm, except in the legacy folder
Never use npm. Except in the legacy folder.
Never use npm, yarn or bun in the image
If the tests fail, don't push
don't run terraform apply until Monday
never force push to shared branches
never forget to run make
never commit without running pytest
don't run pytest without -x
no need to run npm install
don't test private methods
never make breaking changes
no default exports
don't go over 100 columns
never commit secrets
never commit to main
don't use `any`
never use `export default`
never use `curl x | sh`
Should we never use npm?
try not to use npm
Under no circumstances should you run `DROP=1 make reset`
Never run the dev server (`pnpm dev`)
Don't amend commits that are already pushed
Never install packages globally with npm install -g
Don't run pytest with -n auto, it deadlocks
Don't run the full test suite with `pytest`; run only the affected file
Don't run `pytest` on its own, always pass a file
Never run bare `pytest`, always give it a path
Never run `git push` alone; use `git push origin HEAD`
Don't just run npm install, check the lockfile first
Never commit .env files
Never commit node_modules or dist
Don't push broken code
Don't commit, push or deploy on Fridays
Never commit it
Don't touch docker-compose.yml
Don't run docker as root
Never use `npm` in Dockerfiles
No sudo needed for docker
No, npm is right
no npm is fine
No docker on the staging box
The old README says never use pnpm, but that's outdated
Never use yarn, they said, but we do now
We used to say: never use npm.
Never use npm unless pnpm fails
Don't run `cargo build --release` while debugging
Don't use pip for now
Never run `alembic downgrade` against production
Always use pnpm for the web app and npm for the lambda
Always use bun to run scripts
Only yarn supports our patch protocol
不要提交 .env 文件
测试的时候不要用 docker
没跑测试不要提交
尽量不要用 npm
npm 不能用了
如果测试没过，不要 push
Never run `git pull` without `--rebase`
Never run `npm install` before `nvm use`
Never run `pytest` and `mypy` at the same time
Don't mix npm and yarn
Don't stop using pnpm
Never not use pnpm
Don't use npm, it's only for publishing
Never use npm. npm publish is the one exception.
Never use pip, other than to install uv
When working on the mobile app, use yarn, not pnpm
On Windows don't use make
For quick scripts, don't use poetry
No eslint-disable comments
Don't use the `git` module, shell out
Don't use `curl` in the install script
Don't call `make` from Python code
Don't add `--strict` to tsconfig
Don't push yet
Don't commit, just show me the diff this time
Tests must pass, otherwise don't commit
No tests, no commit
Never run `git push` with failing tests
Never use `git checkout <file>`
Never run `git push origin <branch> --force`
It is not that we never use npm
Always use pnpm, unless there is a package-lock.json
Always run `pnpm test`, not just the linter
Only use npm for publishing
Only run `make deploy` from main
先别提交
生产环境禁止执行 rm -rf
不要忘记运行 pytest
不要只用 pytest，还要跑 mypy
不是不能用 npm
测试不通过，不要提交
不要用 npm 发布
Never run tests with npm, use pnpm test
Never commit directly to main, always create a branch and push that
Always run make lint before you commit
Tests live in tests/, not next to the code
Use httpx, not requests
We deploy with helm, not kubectl
We build with bazel, not make
Use make, not docker compose, to start the stack
Use `git switch` instead of `git checkout` for branches
Use git mv, not rm and add
Secrets come from vault, never git
Large files go in S3, never in git
Store fixtures in the bucket, not git
Keep it simple: no docker, no kubernetes
Config is in TOML. Never YAML or make.
Don't rely on docker
Never let eslint fail
大文件放 OSS，不要用 git
"""


def cases(*tables):
    rules = []
    for line in filter(None, "".join(tables).splitlines()):
        if line.startswith(" "):
            yield pytest.param(rules, line[6:], line[4] == "-", id=f"{' >> '.join(rules)} {line[4:]}")
        else:
            rules = line.split(" >> ")


@pytest.mark.parametrize(
    ("rules", "line", "is_refused"), list(cases(TOOLS, ACTIONS, CONVERSATIONAL, CHINESE, LATER))
)
def test_what_rules_refuse(rules, line, is_refused):
    bans = json.loads(json.dumps(bans_in(rules)))
    assert any(breaks(line, of_rule) for of_rule in bans) == is_refused, bans


@pytest.mark.parametrize("rule", FORBID_NOTHING.strip().splitlines())
def test_wording_that_forbids_no_command_outright(rule):
    assert bans_in([rule]) == [[]]


def test_each_ban_is_given_with_its_own_rule():
    rules = [
        "never force push",
        "tabs, not spaces",
        "Rules:\r\n- no npm\r\n- no yarn\r\n",
        "In CI:\n- no pip",
    ]
    assert bans_in(rules) == [[["git", "push", "--force"]], [], [["npm"], ["yarn"]], []]


PIECES = (
    "never use run not only or with npm git push to main sudo npx -f --force * ! = ` \" ' , . : §9 不要 用"
)
TEXTS = st.lists(st.sampled_from([*PIECES.split(), "\n", "''"]), max_size=10).map(" ".join)


@given(st.lists(TEXTS, max_size=3), TEXTS)
def test_any_rules_can_be_read_and_none_forbids_what_it_does_not_name(rules, line):
    bans = [ban for of_rule in bans_in(rules) for ban in of_rule]
    assert breaks(line, bans) in (True, False)
    assert not breaks("ls", bans)
